//! Decides what each declaration of an intrinsic is upgraded to.

use crate::intrinsics::{Intrinsic, is_uniquely_named};
use crate::{Context, Global, Type};
use theriac_base::Op;

/// How the arguments of a call change.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Rewrite {
    None,
    /// The new parameters at the end get zero.
    Pad,
    /// The size argument is removed, and the pointer must be an `alloca`.
    Lifetime,
    /// The argument at `index` becomes an `align` attribute on each pointer.
    Alignment {
        index: usize,
    },
    /// The sign of the offset chooses between two intrinsics.
    Splice,
    /// The result is a literal struct, and is copied into the named one that was expected.
    LiteralResult,
    Record(Op),
    /// A `dbg.addr` becomes a value record that dereferences its location.
    Address,
    Delete,
}

#[derive(Clone)]
pub struct Plan {
    /// The new name, which is empty if no declaration is left.
    pub name: Vec<u8>,
    pub ty: Type,
    pub rewrite: Rewrite,
}

const TARGETS: [&str; 17] = [
    "aarch64",
    "amdgcn",
    "arm",
    "bpf",
    "dx",
    "hexagon",
    "loongarch",
    "mips",
    "nvvm",
    "ppc",
    "r600",
    "riscv",
    "s390",
    "spv",
    "ve",
    "wasm",
    "x86",
];

/// The old and new prefixes of renamed intrinsics.
const RENAMED: [(&str, &str); 8] = [
    ("experimental.vector.reduce.v2.", "vector.reduce."),
    ("experimental.vector.partial.", "vector.partial."),
    ("experimental.stepvector", "stepvector"),
    ("experimental.vector.", "vector."),
    ("flt.rounds", "get.rounding"),
    ("invariant.group.barrier", "launder.invariant.group"),
    ("arm.thread.pointer", "thread.pointer"),
    ("aarch64.thread.pointer", "thread.pointer"),
];

/// Returns the name without `llvm.`, with an old prefix replaced by LLVM 22's.
fn current_name(name: &[u8]) -> Option<String> {
    let short = str::from_utf8(name.strip_prefix(b"llvm.")?).ok()?;
    let renamed =
        || RENAMED.iter().find_map(|(old, new)| Some(format!("{new}{}", short.strip_prefix(old)?)));
    Some(Intrinsic::lookup(name).map_or_else(renamed, |_| None).unwrap_or_else(|| short.to_owned()))
}

fn is_in_family(name: &str, family: &str) -> bool {
    name.strip_prefix(family).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn lookup(name: &str) -> Option<Intrinsic> {
    Intrinsic::lookup(format!("llvm.{name}").as_bytes())
}

/// Returns whether a call may name this function without a declaration.
pub fn can_declare(name: &str) -> bool {
    current_name(name.as_bytes()).is_some_and(|name| {
        let families = TARGETS.iter().chain(&["dbg", "vector.splice"]);
        lookup(&name).is_some() || families.into_iter().any(|family| is_in_family(&name, family))
    })
}

/// Returns whether the name begins like an intrinsic's, but is certain not to be one.
pub fn is_unknown_intrinsic(name: &[u8]) -> bool {
    name.starts_with(b"llvm.") && !str::from_utf8(name).is_ok_and(can_declare)
}

/// Plans the upgrade of a target-independent intrinsic. Returns `None` if it never had this
/// signature.
pub fn plan(cx: &Context, name: &[u8], ty: Type) -> Option<Plan> {
    let mut name = current_name(name)?;
    let signature = cx.signature(ty)?;
    let mut params = signature.params.to_vec();
    if let Some(rewrite) =
        without_declaration(&name, &params).filter(|_| signature.result == Type::VOID)
    {
        return Some(Plan { name: Vec::new(), ty, rewrite });
    }
    let (mut rewrite, mut result) = (change_signature(&mut name, &mut params), signature.result);
    let intrinsic = lookup(&name)?;
    let overloads = |result| intrinsic.overloads(cx, result, &params, signature.variadic).ok();
    if let Some(body) = cx.struct_body(result)
        && rewrite == Rewrite::None
        && overloads(result).is_none()
    {
        (rewrite, result) = (Rewrite::LiteralResult, cx.struct_type(&body.fields));
    }
    let overloads = overloads(result)?;
    let name = match is_uniquely_named(cx, &overloads) {
        true => intrinsic.mangled_name(cx, &overloads),
        false => format!("llvm.{name}").into_bytes(),
    };
    Some(Plan { name, ty: cx.function_type(result, &params, signature.variadic), rewrite })
}

fn without_declaration(name: &str, params: &[Type]) -> Option<Rewrite> {
    const M: Type = Type::METADATA;
    Some(match (name, params) {
        ("dbg.value", [M, M, M] | [M, Type::I64, M, M]) => Rewrite::Record(Op::DbgValue),
        ("dbg.declare", [M, M, M]) => Rewrite::Record(Op::DbgDeclare),
        ("dbg.assign", [M, M, M, M, M, M]) => Rewrite::Record(Op::DbgAssign),
        ("dbg.label", [M]) => Rewrite::Record(Op::DbgLabel),
        ("dbg.addr", [M, M, M]) => Rewrite::Address,
        ("stackprotectorcheck", _) => Rewrite::Delete,
        _ => return None,
    })
}

fn change_signature(name: &mut String, params: &mut Vec<Type>) -> Rewrite {
    let is = |families: &[&str]| families.iter().any(|family| is_in_family(name, family));
    let count = params.len();
    let alignment = match count {
        5 if is(&["memcpy", "memmove", "memset"]) => Some(3),
        4 if is(&["masked.load", "masked.gather"]) => Some(1),
        4 if is(&["masked.store", "masked.scatter"]) => Some(2),
        _ => None,
    };
    if let Some(index) = alignment.filter(|&index| params[index] == Type::I32) {
        params.remove(index);
        return Rewrite::Alignment { index };
    }
    match count {
        1 if is(&["ctlz", "cttz"]) => params.push(Type::I1),
        2 | 3 if is(&["objectsize"]) => params.resize(4, Type::I1),
        4 if is(&["ptr.annotation", "var.annotation"]) => params.push(Type::PTR),
        2 if name == "coro.end" => params.push(Type::TOKEN),
        2 if is(&["lifetime.start", "lifetime.end"]) => {
            params.remove(0);
            return Rewrite::Lifetime;
        }
        3 if is(&["vector.splice"]) && !is(&["vector.splice.left", "vector.splice.right"]) => {
            *name = "vector.splice.left".into();
            return Rewrite::Splice;
        }
        _ => return Rewrite::None,
    }
    Rewrite::Pad
}

/// Returns the plan for a declaration. A definition under an intrinsic's name is left to be
/// refused.
pub fn plan_for(cx: &Context, global: &Global) -> Option<Plan> {
    let is_candidate = global.name.starts_with(b"llvm.")
        && global.as_function().is_some()
        && global.is_declaration();
    is_candidate.then(|| plan(cx, &global.name, global.value_type)).flatten()
}

impl Plan {
    pub fn changes(&self, global: &Global) -> bool {
        self.rewrite != Rewrite::None || *self.name != *global.name
    }
}

/// Returns whether another declaration will take the place of this one.
pub fn is_outdated(cx: &Context, global: &Global) -> bool {
    plan_for(cx, global).is_some_and(|plan| plan.changes(global))
}

/// Returns the operation that a call to this global is.
pub fn operation(cx: &Context, global: &Global) -> Option<Op> {
    plan_for(cx, global).filter(|plan| !plan.changes(global))?;
    let (intrinsic, signature) =
        (Intrinsic::lookup(&global.name)?, cx.signature(global.value_type)?);
    let overloads =
        intrinsic.overloads(cx, signature.result, &signature.params, signature.variadic).ok()?;
    let is_plain = global.address_space == cx.layout().program_address_space;
    intrinsic.op().filter(|_| is_plain && is_uniquely_named(cx, &overloads))
}
