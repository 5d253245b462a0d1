//! What particular intrinsics ask of their arguments, beyond their signatures.

use super::Check;
use crate::intrinsics::Intrinsic;
use crate::{Attr, AttrKind, Type, Value, View};
use theriac_base::Op;

/// Checks a call whose types match the signature of `intrinsic`.
pub(super) fn check(
    view: View<'_>,
    call: Value,
    intrinsic: Intrinsic,
    arguments: &[Value],
) -> Check {
    check_immediates(view, call, arguments, |index| intrinsic.is_immediate(index))?;
    require!(
        view.op(call) != Op::Invoke || can_be_invoked(intrinsic.name()),
        "this intrinsic takes 'call', not 'invoke'"
    );
    match intrinsic.op() {
        Some(op) => check_operation(view, call, op, arguments),
        None => check_by_name(view, call, intrinsic.name(), arguments),
    }
}

fn can_be_invoked(name: &str) -> bool {
    let families = ["seh.", "coro.await.suspend.", "experimental.patchpoint"];
    matches!(name, "donothing" | "coro.resume" | "coro.destroy" | "experimental.gc.statepoint")
        || families.iter().any(|family| name.starts_with(family))
}

pub(super) fn check_immediates(
    view: View<'_>,
    call: Value,
    arguments: &[Value],
    is_immediate: impl Fn(usize) -> bool,
) -> Check {
    for (index, &argument) in arguments.iter().enumerate().filter(|(index, _)| is_immediate(*index))
    {
        let int = view.cx.int_value(argument);
        require!(
            int.is_some() || view.cx.float_bits(argument).is_some(),
            "an 'immarg' argument must be an integer or float constant"
        );
        if let Some(int) = int
            && let Some(Attr::Range(lower, upper)) = view.param_attr(call, index, AttrKind::Range)
            && lower.width() == int.width()
        {
            require!(
                (&int - lower).ult(&(upper - lower)),
                "the 'immarg' argument {int} is not in [{lower}, {upper})"
            );
        }
    }
    Ok(())
}

fn check_operation(view: View<'_>, call: Value, op: Op, arguments: &[Value]) -> Check {
    let (cx, result) = (view.cx, view.local_type(call));
    let type_of = |index: usize| view.ty(arguments[index]);
    let number = |index: usize| cx.unsigned_value(arguments[index]).unwrap_or(u64::MAX);
    let width = || cx.scalar_width(result).unwrap_or(0);
    let name = op.name();
    match op {
        Op::LifetimeStart | Op::LifetimeEnd => {
            require!(
                view.op(arguments[0]) == Op::Alloca || cx.is_poison(arguments[0]),
                "a lifetime marker must name an alloca, or poison"
            );
        }
        Op::Assume if view.has_bundles(call) => return check_assume_bundles(view, call),
        Op::Bswap => {
            require!(width() % 16 == 0, "llvm.bswap needs a width that is a multiple of 16");
        }
        Op::SCmp | Op::UCmp => {
            require!(width() >= 2, "llvm.{name} needs a result wider than i1");
            return check_same_lanes(view, name, result, type_of(0));
        }
        Op::Lrint | Op::Llrint | Op::Lround | Op::Llround | Op::FPToSISat | Op::FPToUISat => {
            return check_same_lanes(view, name, result, type_of(0));
        }
        Op::SMulFix | Op::SMulFixSat | Op::UMulFix | Op::UMulFixSat => {
            return check_scale(name, width(), number(2));
        }
        Op::IsFPClass => {
            require!(number(1) < 1 << 10, "the mask of llvm.is.fpclass must be less than 1024");
        }
        Op::PtrMask => {
            require!(cx.scalar_type(result).is_pointer(), "llvm.ptrmask can only mask pointers");
            require!(
                type_of(1) == cx.index_type(result),
                "the mask of llvm.ptrmask must have the pointer's index type"
            );
        }
        Op::ReduceAdd
        | Op::ReduceMul
        | Op::ReduceAnd
        | Op::ReduceOr
        | Op::ReduceXor
        | Op::ReduceUMin
        | Op::ReduceUMax
        | Op::ReduceSMin
        | Op::ReduceSMax => {
            require!(result.is_int(), "the type of an argument does not fit this intrinsic");
        }
        Op::ReduceFAdd | Op::ReduceFMul | Op::ReduceFMin | Op::ReduceFMax => {
            require!(result.is_float(), "the type of an argument does not fit this intrinsic");
        }
        Op::StepVector => {
            require!(width() >= 8, "llvm.stepvector needs integer lanes of 8 bits or more");
        }
        Op::VectorExtract => return check_subvector(view, name, type_of(0), result, number(1)),
        Op::VectorInsert => return check_subvector(view, name, result, type_of(1), number(2)),
        _ => {}
    }
    Ok(())
}

fn check_same_lanes(view: View<'_>, name: &str, result: Type, argument: Type) -> Check {
    let shape = |ty: Type| (view.cx.min_lanes(ty), ty.is_scalable_vector());
    require!(
        shape(result) == shape(argument),
        "the argument and the result of llvm.{name} differ in their number of lanes"
    );
    Ok(())
}

fn check_scale(name: &str, width: u32, scale: u64) -> Check {
    require!(
        scale < u64::from(width) + u64::from(name.starts_with('u')),
        "the scale of llvm.{name} is too large for the width of its operands"
    );
    Ok(())
}

fn check_subvector(view: View<'_>, name: &str, whole: Type, part: Type, start: u64) -> Check {
    let cx = view.cx;
    let lanes = |ty| u64::from(cx.min_lanes(ty).unwrap_or(1));
    require!(
        cx.scalar_type(whole) == cx.scalar_type(part),
        "the vectors of llvm.{name} differ in the type of their lanes"
    );
    require!(
        start.is_multiple_of(lanes(part)),
        "the subvector's length does not divide the index of llvm.{name}"
    );
    require!(
        whole.is_scalable_vector() != part.is_scalable_vector()
            || start.saturating_add(lanes(part)) <= lanes(whole),
        "the subvector of llvm.{name} goes past the end of the vector"
    );
    Ok(())
}

fn check_assume_bundles(view: View<'_>, call: Value) -> Check {
    require!(
        view.operand(call, 0) == Value::TRUE,
        "an llvm.assume with bundles can only have the argument 'i1 true'"
    );
    for (tag, operands) in view.bundles(call) {
        let is_pointer = |value: &Value| view.ty(*value).is_pointer();
        let is_int = |value: &Value| view.ty(*value).is_int();
        let pointer_then_ints = |most: usize| {
            (2..=most).contains(&operands.len())
                && is_pointer(&operands[0])
                && operands[1..].iter().all(is_int)
        };
        let fits = match tag {
            b"ignore" => true,
            b"separate_storage" => operands.len() == 2 && operands.iter().all(is_pointer),
            b"align" => pointer_then_ints(3),
            b"dereferenceable" => pointer_then_ints(2),
            _ => {
                let kind = str::from_utf8(tag).ok().and_then(AttrKind::from_name);
                require!(
                    kind.is_some(),
                    "a bundle of this llvm.assume is not named after an attribute"
                );
                operands.len() <= 2
            }
        };
        require!(fits, "the '{}' assumption cannot have these operands", tag.escape_ascii());
    }
    Ok(())
}

fn check_by_name(view: View<'_>, call: Value, name: &str, arguments: &[Value]) -> Check {
    let cx = view.cx;
    let number = |index: usize| cx.unsigned_value(arguments[index]).unwrap_or(u64::MAX);
    match name {
        "prefetch" => {
            require!(number(1) < 2, "llvm.prefetch is for reading (0) or writing (1)");
            require!(number(2) < 4, "llvm.prefetch takes a locality from 0 to 3");
            require!(number(3) < 2, "llvm.prefetch is for instructions (0) or data (1)");
        }
        "va_start" => {
            require!(
                cx.signature(view.global().value_type).is_some_and(|own| own.variadic),
                "llvm.va_start needs a variadic function"
            );
        }
        "threadlocal.address" => {
            let global = arguments[0].as_global().map(|id| cx.global(id));
            require!(
                global.is_some_and(|global| global.thread_local.is_some()),
                "llvm.threadlocal.address takes a 'thread_local' global"
            );
        }
        "gcroot" | "gcread" | "gcwrite" | "experimental.gc.statepoint" => {
            require!(view.header().gc.is_some(), "llvm.{name} needs a 'gc' on its function");
        }
        "experimental.guard" | "experimental.deoptimize" => {
            require!(
                view.bundles(call).any(|(tag, _)| tag == b"deopt"),
                "llvm.{name} needs a 'deopt' bundle"
            );
        }
        "sdiv.fix" | "sdiv.fix.sat" | "udiv.fix" | "udiv.fix.sat" => {
            return check_scale(name, cx.scalar_width(view.ty(call)).unwrap_or(0), number(2));
        }
        _ if name.ends_with(".element.unordered.atomic") => {
            require!(
                number(3).is_power_of_two(),
                "the element size of llvm.{name} is not a power of two"
            );
        }
        _ => {}
    }
    Ok(())
}
