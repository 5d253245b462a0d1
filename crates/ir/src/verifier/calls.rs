//! Calls: arguments against signatures, attributes, operand bundles and `musttail`.

use super::{Check, attributes, intrinsic_calls};
use crate::intrinsics::Intrinsic;
use crate::{
    AttrKind, AttrList, CallAttrs, CallSite, Constant, FunctionType, Global, TailKind, Type, Value,
    View,
};
use smallvec::SmallVec;
use theriac_base::Op;

const SWIFT_TAIL_CONVENTION: u16 = 20;
const TAIL_CONVENTION: u16 = 18;

pub(super) fn check(view: View<'_>, call: Value, site: &CallSite) -> Check {
    let (cx, op, result) = (view.cx, view.op(call), view.local_type(call));
    check_operand_count(view, call, site)?;
    let arguments = view.call_arguments(call);
    let types: SmallVec<[Type; 8]> = arguments.iter().map(|&argument| view.ty(argument)).collect();
    let mut is_intrinsic = true;
    let mut is_asm = false;
    if let Some(callee) = view.callee(call) {
        require!(view.ty(callee).is_pointer(), "the callee is not a pointer");
        let signature = cx.signature(site.function_type).ok_or("this call has no function type")?;
        check_arguments(signature, result, &types)?;
        match (callee.as_global().map(|id| cx.global(id)), cx.constant(callee)) {
            (Some(global), _) if global.name.starts_with(b"llvm.") => {
                check_named_intrinsic(view, call, global, site, signature)?;
            }
            (_, Some(Constant::Undeclared { name, .. })) if name.starts_with("llvm.") => {}
            (_, constant) => {
                (is_intrinsic, is_asm) = (false, matches!(constant, Some(Constant::InlineAsm(_))));
                require!(
                    op != Op::CallBr || is_asm,
                    "callbr can only call inline assembly or an intrinsic"
                );
                check_ordinary_signature(signature)?;
            }
        }
    } else {
        let intrinsic = Intrinsic::of(op).ok_or("this is not a call, but it has a call site")?;
        intrinsic.overloads(cx, result, &types, false)?;
        intrinsic_calls::check(view, call, intrinsic, arguments)?;
    }
    if site.attributes != AttrList::EMPTY {
        let list = cx.call_attrs(site.attributes);
        attributes::check_list(cx, list, result, &types, is_intrinsic)?;
        check_site_attributes(view, call, list, is_intrinsic || is_asm)?;
    }
    if !site.bundles.is_empty() {
        check_bundles(view, call)?;
    }
    if site.tail == TailKind::MustTail {
        require!(!is_asm, "a call to inline assembly cannot be 'musttail'");
        check_must_return(view, call)?;
        if !is_intrinsic {
            check_tail_convention(view, site)?;
        }
    }
    Ok(())
}

pub(super) fn is_checked_by_form(view: View<'_>, call: Value, site: &CallSite) -> bool {
    use AttrKind::{ImmArg, Speculatable, SwiftError};
    let (cx, list) = (view.cx, view.cx.call_attrs(site.attributes));
    let is_ordinary = |callee: Value| {
        callee.is_local()
            || callee.as_global().is_some_and(|id| !cx.global(id).name.starts_with(b"llvm."))
    };
    let is_plain = match view.callee(call) {
        Some(callee) => is_ordinary(callee),
        None => matches!(
            view.op(call),
            Op::Memcpy
                | Op::Memmove
                | Op::Memset
                | Op::Assume
                | Op::LifetimeStart
                | Op::LifetimeEnd
        ),
    };
    let needs_more =
        |set| [ImmArg, Speculatable, SwiftError].iter().any(|&kind| cx.attrs(set).has(kind));
    is_plain
        && site.bundles.is_empty()
        && site.tail != TailKind::MustTail
        && !list.params.iter().copied().chain([list.function]).any(needs_more)
}

fn check_operand_count(view: View<'_>, call: Value, site: &CallSite) -> Check {
    let (op, operands) = (view.op(call), view.operands(call));
    let destinations = match op {
        Op::Invoke => 2,
        Op::CallBr => operands.iter().filter(|value| value.as_block().is_some()).count().max(1),
        _ => 0,
    };
    let bundled: usize = site.bundles.iter().map(|bundle| bundle.operand_count as usize).sum();
    let trailing = destinations + usize::from(op.has_callee());
    require!(operands.len() >= bundled + trailing, "{} cannot have these operands", op.name());
    let destinations = &operands[operands.len() - trailing..][..destinations];
    require!(
        destinations.iter().all(|to| to.as_block().is_some()),
        "a destination of this instruction is not a block"
    );
    Ok(())
}

fn check_arguments(signature: &FunctionType, result: Type, types: &[Type]) -> Check {
    let fixed = signature.params.len();
    require!(
        types.len() == fixed || signature.variadic && types.len() > fixed,
        "the number of arguments does not fit the call's function type"
    );
    require!(
        types[..fixed] == *signature.params,
        "the type of an argument does not fit the call's function type"
    );
    require!(
        result == signature.result,
        "the type of the result does not fit the call's function type"
    );
    Ok(())
}

/// Rejects `metadata` and `token`, which only intrinsics may take or return.
pub(super) fn check_ordinary_signature(signature: &FunctionType) -> Check {
    for (ty, name) in [(Type::METADATA, "metadata"), (Type::TOKEN, "token")] {
        require!(!signature.params.contains(&ty), "only an intrinsic can have a {name} parameter");
        require!(signature.result != ty, "only an intrinsic can have a {name} result");
    }
    Ok(())
}

/// Checks a call to an `llvm.*` function that is not an [`Op`].
fn check_named_intrinsic(
    view: View<'_>,
    call: Value,
    callee: &Global,
    site: &CallSite,
    signature: &FunctionType,
) -> Check {
    let cx = view.cx;
    let Some(header) = callee.as_function() else { return Ok(()) };
    require!(
        callee.value_type == site.function_type,
        "this call does not have the type that the intrinsic is declared with"
    );
    let arguments = view.call_arguments(call);
    let Some(intrinsic) = Intrinsic::lookup(&callee.name) else {
        let declared = cx.call_attrs(header.attributes);
        let is_immediate = |index| cx.attrs(declared.param(index)).has(AttrKind::ImmArg);
        return intrinsic_calls::check_immediates(view, call, arguments, is_immediate);
    };
    intrinsic.overloads(cx, signature.result, &signature.params, signature.variadic)?;
    intrinsic_calls::check(view, call, intrinsic, arguments)
}

fn check_site_attributes(view: View<'_>, call: Value, list: &CallAttrs, is_builtin: bool) -> Check {
    let cx = view.cx;
    let declared = || view.call_attr_lists(call)[1];
    if cx.attrs(list.function).has(AttrKind::Speculatable) && view.callee(call).is_some() {
        require!(
            cx.attrs(declared().function).has(AttrKind::Speculatable),
            "a call can be 'speculatable' only if its callee is"
        );
    }
    for (index, &set) in list.params.iter().enumerate() {
        let attrs = cx.attrs(set);
        require!(
            is_builtin || !attrs.has(AttrKind::ElementType),
            "'elementtype' belongs only on a call to an intrinsic or to inline assembly"
        );
        if attrs.has(AttrKind::ImmArg) {
            let is_declared = match Intrinsic::of(view.op(call)) {
                Some(intrinsic) => intrinsic.is_immediate(index),
                None => cx.attrs(declared().param(index)).has(AttrKind::ImmArg),
            };
            require!(is_declared, "an argument can be 'immarg' only if the callee's parameter is");
        }
        require!(
            !attrs.has(AttrKind::SwiftError) || view.is_swifterror(view.operand(call, index)),
            "only a 'swifterror' alloca or parameter can be passed as 'swifterror'"
        );
    }
    Ok(())
}

/// The tags of the operand bundles that LLVM gives a meaning on any call.
pub const KNOWN_BUNDLES: [&str; 11] = [
    "cfguardtarget",
    "clang.arc.attachedcall",
    "convergencectrl",
    "deactivation-symbol",
    "deopt",
    "funclet",
    "gc-live",
    "gc-transition",
    "kcfi",
    "preallocated",
    "ptrauth",
];

fn check_bundles(view: View<'_>, call: Value) -> Check {
    let mut seen = SmallVec::<[&[u8]; 4]>::new();
    for (tag, operands) in view.bundles(call) {
        let types = || operands.iter().map(|&operand| view.ty(operand));
        let fits = match tag {
            b"deopt" | b"gc-transition" | b"gc-live" | b"clang.arc.attachedcall" => true,
            b"cfguardtarget" => operands.len() == 1,
            b"preallocated" | b"convergencectrl" => types().eq([Type::TOKEN]),
            b"funclet" => {
                matches!(operands, &[pad] if matches!(view.op(pad), Op::CatchPad | Op::CleanupPad))
            }
            b"kcfi" => types().eq([Type::I32]) && operands[0].is_constant(),
            b"ptrauth" => types().eq([Type::I32, Type::I64]) && operands[0].is_constant(),
            _ => continue,
        };
        require!(fits, "the '{}' bundle cannot have these operands", tag.escape_ascii());
        require!(!seen.contains(&tag), "a call can have only one '{}' bundle", tag.escape_ascii());
        require!(
            tag != b"convergencectrl"
                || !view.call_has(call, AttrKind::Convergent)
                || view.convergence_control(operands[0]).is_some(),
            "the token in 'convergencectrl' must come from a convergence intrinsic"
        );
        seen.push(tag);
    }
    Ok(())
}

fn check_must_return(view: View<'_>, call: Value) -> Check {
    let mut result = call;
    let mut next = view.next_inst(call);
    if let Some(cast) = next.filter(|&cast| view.op(cast) == Op::BitCast) {
        require!(
            view.operands(cast) == [call],
            "only the result of a 'musttail' call can be cast after it"
        );
        (result, next) = (cast, view.next_inst(cast));
    }
    let ret = next.filter(|&ret| view.op(ret) == Op::Ret);
    let ret =
        ret.ok_or("after a 'musttail' call comes 'ret', with at most a bitcast between them")?;
    require!(
        view.operands(ret)
            .iter()
            .all(|&value| value == result || view.cx.is_undef_or_poison(value)),
        "the 'ret' after a 'musttail' call returns another value"
    );
    Ok(())
}

fn check_tail_convention(view: View<'_>, site: &CallSite) -> Check {
    use AttrKind::*;
    const DIFFER: &str = "this 'musttail' call and its function differ in";
    let cx = view.cx;
    let signatures = cx.signature(view.global().value_type).zip(cx.signature(site.function_type));
    let Some((caller, callee)) = signatures else { return Ok(()) };
    require!(caller.variadic == callee.variadic, "{DIFFER} being variadic");
    require!(caller.result == callee.result, "{DIFFER} the type of the result");
    require!(
        view.header().calling_convention == site.calling_convention,
        "{DIFFER} calling convention"
    );
    if matches!(site.calling_convention, TAIL_CONVENTION | SWIFT_TAIL_CONVENTION) {
        require!(
            !caller.variadic,
            "a 'musttail' call in this calling convention cannot be variadic"
        );
        return Ok(());
    }
    require!(caller.params.len() == callee.params.len(), "{DIFFER} the number of parameters");
    require!(caller.params == callee.params, "{DIFFER} the types of the parameters");
    let lists = [view.own_attrs(), cx.call_attrs(site.attributes)];
    let abi = [
        StructRet,
        ByVal,
        InAlloca,
        InReg,
        AlignStack,
        SwiftSelf,
        SwiftAsync,
        SwiftError,
        Preallocated,
        ByRef,
    ];
    for index in 0..caller.params.len() {
        let [own, passed] = lists.map(|list| cx.attrs(list.param(index)));
        require!(
            abi.iter().all(|&kind| own.get(kind) == passed.get(kind)),
            "{DIFFER} how a parameter is passed"
        );
    }
    Ok(())
}
