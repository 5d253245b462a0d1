//! Variables, function headers, aliases, ifuncs, and the constants that they all share.

use super::{Check, Place, VerifierError, at, attributes, calls, operations};
use crate::intrinsics::Intrinsic;
use crate::{
    AttrKind, Constant, Context, DllStorage, FunctionHeader, Global, GlobalId, GlobalKind, Linkage,
    MetadataKind, Type, Value, Variable, Visibility,
};
use rustc_hash::{FxHashMap, FxHashSet};

pub fn verify_globals(cx: &Context) -> Result<(), VerifierError> {
    let mut checked_lists = FxHashSet::default();
    let mut alias_walk = AliasWalk::default();
    for id in cx.global_ids() {
        let global = cx.global(id);
        let checked = match &global.kind {
            GlobalKind::Removed => continue,
            GlobalKind::Variable(variable) => check_variable(cx, global, variable),
            GlobalKind::Function(header) => {
                let is_intrinsic = global.name.starts_with(b"llvm.");
                let is_new =
                    checked_lists.insert((header.attributes, global.value_type, is_intrinsic));
                check_header(cx, global, header).and_then(|()| match is_new {
                    true => check_signature(cx, global, header, is_intrinsic),
                    false => Ok(()),
                })
            }
            GlobalKind::Alias { aliasee } => {
                check_alias(cx, global, *aliasee).and_then(|()| alias_walk.check(cx, id))
            }
            GlobalKind::IFunc { resolver } => check_ifunc(cx, global, *resolver),
        };
        check_linkage(global).and(checked).map_err(at(Place::Global(id)))?;
    }
    verify_constants_from(cx, 0)
}

/// Checks the constants whose [index](Context::constant_index) is at least `first`.
pub fn verify_constants_from(cx: &Context, first: usize) -> Result<(), VerifierError> {
    // The message that sorts first is reported, because the order of constants depends on thread
    // timing.
    let faults =
        (first..cx.constant_count()).map(|index| check_constant(cx, cx.constant_at(index as u32)));
    faults.filter_map(Result::err).min().map_or(Ok(()), Err).map_err(at(Place::Module))
}

fn check_linkage(global: &Global) -> Check {
    let linkage = global.linkage;
    if global.is_declaration() {
        require!(
            matches!(linkage, Linkage::External | Linkage::ExternWeak),
            "a declaration's linkage can only be 'external' or 'extern_weak'"
        );
    }
    require!(
        global.comdat.is_none()
            || !global.is_declaration() && linkage != Linkage::AvailableExternally,
        "only a definition can have a comdat"
    );
    require!(
        linkage != Linkage::Appending
            || global.as_variable().is_some() && global.value_type.is_array(),
        "this is 'appending', but it is not a variable of array type"
    );
    require!(
        !linkage.is_local() || global.visibility == Visibility::Default,
        "a 'private' or 'internal' global cannot be 'hidden' or 'protected'"
    );
    match global.dll_storage {
        Some(DllStorage::Export) => {
            require!(
                global.visibility != Visibility::Hidden,
                "a 'dllexport' global cannot be 'hidden'"
            );
        }
        Some(DllStorage::Import) => {
            require!(
                global.visibility == Visibility::Default,
                "a 'dllimport' global cannot be 'hidden' or 'protected'"
            );
            require!(!global.dso_local, "a 'dllimport' global cannot be 'dso_local'");
            require!(
                global.is_declaration() || linkage == Linkage::AvailableExternally,
                "a 'dllimport' global cannot be defined here"
            );
        }
        None => {}
    }
    Ok(())
}

fn check_variable(cx: &Context, global: &Global, variable: &Variable) -> Check {
    let ty = global.value_type;
    require!(
        operations::is_data(ty) && ty != Type::TOKEN,
        "a global variable cannot have this type"
    );
    require!(!cx.is_scalable(ty), "the size of a global variable cannot depend on vscale");
    let Some(initializer) = variable.initializer else { return Ok(()) };
    require!(
        initializer.is_constant() && cx.constant_type(initializer) == ty,
        "the initializer is not a constant of the variable's type"
    );
    require!(cx.is_sized(ty), "this variable is defined, but its type has no size");
    check_not_intrinsic(cx, initializer)?;
    if global.linkage == Linkage::Common {
        require!(cx.is_zero(initializer), "a 'common' variable can only start as zero");
        require!(!variable.is_constant, "a 'common' variable is written 'global', not 'constant'");
        require!(global.comdat.is_none(), "a 'common' variable takes no comdat");
    }
    let element = cx.element_type(ty, 0).unwrap_or(Type::VOID);
    let has_its_type = match &*global.name {
        b"llvm.global_ctors" | b"llvm.global_dtors" => cx.struct_body(element).is_some_and(|body| {
            matches!(*body.fields, [Type::I32, function, data] if function.is_pointer() && data.is_pointer())
        }),
        b"llvm.used" | b"llvm.compiler.used" => element.is_pointer(),
        _ => return Ok(()),
    };
    require!(
        global.linkage == Linkage::Appending,
        "a variable with this reserved name must be 'appending'"
    );
    require!(
        has_its_type,
        "this array's elements do not have the type that its reserved name requires"
    );
    Ok(())
}

fn check_header(cx: &Context, global: &Global, header: &FunctionHeader) -> Check {
    require!(global.linkage != Linkage::Common, "only a variable can be 'common'");
    let count = |kind| global.attachments.iter().filter(|found| found.kind == kind).count();
    if header.has_body {
        require!(
            global.linkage != Linkage::ExternWeak,
            "a function with a body cannot be 'extern_weak'"
        );
        require!(
            Intrinsic::lookup(&global.name).is_none(),
            "this is the name of an intrinsic, which can have no body"
        );
        require!(count(MetadataKind::PROF) < 2, "this function has more than one !prof");
    } else {
        require!(
            header.personality.is_none(),
            "only a function with a body can have a 'personality'"
        );
        require!(count(MetadataKind::PROF) == 0, "only a function with a body can have !prof");
    }
    let attrs = cx.attrs(cx.call_attrs(header.attributes).function);
    require!(
        !attrs.has(AttrKind::JumpTable) || global.unnamed_addr == Some(crate::UnnamedAddr::Global),
        "a 'jumptable' function must also be 'unnamed_addr'"
    );
    Ok(())
}

/// Checks what depends only on a function's type and attributes, which many functions share.
fn check_signature(
    cx: &Context,
    global: &Global,
    header: &FunctionHeader,
    is_intrinsic: bool,
) -> Check {
    let signature =
        cx.signature(global.value_type).ok_or("this function's type is not a function type")?;
    require!(
        signature
            .params
            .iter()
            .all(|&ty| ty != Type::VOID && ty != Type::LABEL && !ty.is_function()),
        "a parameter cannot be void, a label or a function"
    );
    if !is_intrinsic {
        calls::check_ordinary_signature(signature)?;
    }
    let list = cx.call_attrs(header.attributes);
    attributes::check_list(cx, list, signature.result, &signature.params, is_intrinsic)?;
    let attrs = cx.attrs(list.function);
    require!(!attrs.has(AttrKind::Builtin), "'builtin' belongs on a call, not on a function");
    let on_a_parameter = |kind| list.params.iter().any(|&set| cx.attrs(set).has(kind));
    require!(
        is_intrinsic || !on_a_parameter(AttrKind::ElementType),
        "'elementtype' belongs on a call, not on a function"
    );
    require!(
        signature.result == Type::VOID || !on_a_parameter(AttrKind::StructRet),
        "this function has both an 'sret' parameter and a result"
    );
    attributes::check_strings(attrs)
}

fn has_indirect_linkage(global: &Global) -> bool {
    !matches!(global.linkage, Linkage::Appending | Linkage::Common | Linkage::ExternWeak)
}

fn check_alias(cx: &Context, global: &Global, aliasee: Value) -> Check {
    require!(
        has_indirect_linkage(global),
        "an alias cannot be 'appending', 'common' or 'extern_weak'"
    );
    require!(
        aliasee.as_global().is_some() || cx.as_expr(aliasee).is_some(),
        "an alias must name a global or a constant expression"
    );
    require!(
        cx.constant_type(aliasee) == Type::pointer(global.address_space),
        "this alias and what it names differ in type"
    );
    Ok(())
}

/// A depth-first walk from aliases to what they name, which visits each value once per module.
#[derive(Default)]
struct AliasWalk {
    is_finished: FxHashMap<Value, bool>,
}

impl AliasWalk {
    fn check(&mut self, cx: &Context, alias: GlobalId) -> Check {
        let may_be_external = cx.global(alias).linkage == Linkage::AvailableExternally;
        let mut stack = vec![(Value::from(alias), false)];
        while let Some((value, is_leaving)) = stack.pop() {
            if is_leaving {
                self.is_finished.insert(value, true);
                continue;
            }
            let global = value.as_global().map(|id| cx.global(id));
            if let Some(global) = global.filter(|_| !stack.is_empty()) {
                let is_external = global.linkage == Linkage::AvailableExternally;
                require!(
                    may_be_external || !global.is_declaration() && !is_external,
                    "this alias names a global that is not defined here"
                );
                require!(
                    !(matches!(global.kind, GlobalKind::Alias { .. })
                        && global.linkage.allows_other_definition()),
                    "this alias names another alias that the linker may replace"
                );
            }
            if let Some(&is_finished) = self.is_finished.get(&value) {
                require!(is_finished, "this alias leads into a cycle of aliases");
                continue;
            }
            self.is_finished.insert(value, false);
            stack.push((value, true));
            match global.map(|global| &global.kind) {
                Some(GlobalKind::Alias { aliasee }) => stack.push((*aliasee, false)),
                _ => stack.extend(cx.constant_operands(value).iter().map(|&part| (part, false))),
            }
        }
        Ok(())
    }
}

fn check_ifunc(cx: &Context, global: &Global, resolver: Value) -> Check {
    require!(
        has_indirect_linkage(global),
        "an ifunc cannot be 'appending', 'common' or 'extern_weak'"
    );
    let Some(resolver) = resolver.as_global().map(|id| cx.global(id)) else { return Ok(()) };
    if matches!(resolver.kind, GlobalKind::Alias { .. }) {
        return Ok(());
    }
    let signature = cx.signature(resolver.value_type).filter(|_| resolver.as_function().is_some());
    let signature = signature.ok_or("this ifunc's resolver is not a function")?;
    require!(!resolver.is_declaration(), "this ifunc's resolver has no body");
    require!(signature.result.is_pointer(), "the result of this ifunc's resolver is not a pointer");
    Ok(())
}

fn check_not_intrinsic(cx: &Context, value: Value) -> Check {
    let global = value.as_global().map(|id| cx.global(id));
    require!(
        !global
            .is_some_and(|global| global.as_function().is_some()
                && Intrinsic::lookup(&global.name).is_some()),
        "an intrinsic can only be called"
    );
    Ok(())
}

fn check_constant(cx: &Context, value: Value) -> Check {
    let parts = cx.constant_operands(value);
    require!(
        parts.iter().all(|part| part.is_constant()),
        "a constant has an operand that is not a constant"
    );
    let ty = cx.constant_type(value);
    match cx.constant(value) {
        Some(Constant::Expr(expr)) => {
            operations::check(cx, expr.op, ty, expr.detail, parts, |part| cx.constant_type(part))
        }
        Some(Constant::Aggregate(_)) => {
            let fits = |(index, &part)| cx.element_type(ty, index) == Some(cx.constant_type(part));
            require!(
                cx.element_count(ty) == Some(parts.len() as u64) && (0..).zip(parts).all(fits),
                "the elements of a constant do not fit its type"
            );
            Ok(())
        }
        _ => Ok(()),
    }
}
