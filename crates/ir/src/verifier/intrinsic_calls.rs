//! What particular intrinsics ask of their arguments, beyond their signatures.

use super::Check;
use crate::intrinsics::Intrinsic;
use crate::{Attr, AttrKind, Type, Value, View};
use theriac_base::Op;

/// For a call whose types match the signature of `intrinsic`.
pub(super) fn check(
    view: View<'_>,
    call: Value,
    intrinsic: Intrinsic,
    arguments: &[Value],
) -> Check {
    check_immediates(view, call, arguments, |index| intrinsic.is_immediate(index))?;
    require!(
        view.op(call) != Op::Invoke || can_be_invoked(intrinsic.name()),
        "Cannot invoke an intrinsic other than donothing, patchpoint, statepoint, coro_resume, \
         coro_destroy, clang.arc.attachedcall or wasm.(re)throw"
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
            "immarg operand has non-immediate parameter"
        );
        if let Some(int) = int
            && let Some(Attr::Range(lower, upper)) = view.param_attr(call, index, AttrKind::Range)
            && lower.width() == int.width()
        {
            require!(
                (&int - lower).ult(&(upper - lower)),
                "immarg value {int} out of range [{lower}, {upper})"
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
                "llvm.lifetime.start/end can only be used on alloca or poison"
            );
        }
        Op::Assume if view.has_bundles(call) => return check_assume_bundles(view, call),
        Op::Bswap => {
            require!(width() % 16 == 0, "bswap must be an even number of bytes");
        }
        Op::SCmp | Op::UCmp => {
            require!(width() >= 2, "result type must be at least 2 bits wide");
            return check_same_lanes(view, name, result, type_of(0));
        }
        Op::Lrint | Op::Llrint | Op::Lround | Op::Llround | Op::FPToSISat | Op::FPToUISat => {
            return check_same_lanes(view, name, result, type_of(0));
        }
        Op::SMulFix | Op::SMulFixSat | Op::UMulFix | Op::UMulFixSat => {
            return check_scale(name, width(), number(2));
        }
        Op::IsFPClass => {
            require!(number(1) < 1 << 10, "unsupported bits for llvm.is.fpclass test mask");
        }
        Op::PtrMask => {
            require!(
                cx.scalar_type(result).is_pointer(),
                "llvm.ptrmask intrinsic first argument must be pointer or vector of pointers"
            );
            require!(
                type_of(1) == cx.index_type(result),
                "llvm.ptrmask intrinsic second argument must match the pointer's index type"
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
            require!(result.is_int(), "Intrinsic has incorrect argument type!");
        }
        Op::ReduceFAdd | Op::ReduceFMul | Op::ReduceFMin | Op::ReduceFMax => {
            require!(result.is_float(), "Intrinsic has incorrect argument type!");
        }
        Op::StepVector => {
            require!(
                width() >= 8,
                "stepvector only supported for vectors of integers with a bitwidth of at least 8."
            );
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
        "llvm.{name}: argument and result must have the same number of elements"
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
        "llvm.{name}: the vectors must have the same element type."
    );
    require!(
        start.is_multiple_of(lanes(part)),
        "llvm.{name}: the index must be a constant multiple of the subvector's known minimum length."
    );
    require!(
        whole.is_scalable_vector() != part.is_scalable_vector()
            || start.saturating_add(lanes(part)) <= lanes(whole),
        "llvm.{name} would overrun."
    );
    Ok(())
}

fn check_assume_bundles(view: View<'_>, call: Value) -> Check {
    require!(
        view.operand(call, 0) == Value::TRUE,
        "assume with operand bundles must have i1 true condition"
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
                require!(kind.is_some(), "tags must be valid attribute names");
                operands.len() <= 2
            }
        };
        require!(fits, "invalid arguments for the '{}' assumption", tag.escape_ascii());
    }
    Ok(())
}

fn check_by_name(view: View<'_>, call: Value, name: &str, arguments: &[Value]) -> Check {
    let cx = view.cx;
    let number = |index: usize| cx.unsigned_value(arguments[index]).unwrap_or(u64::MAX);
    match name {
        "prefetch" => {
            require!(number(1) < 2, "rw argument to llvm.prefetch must be 0-1");
            require!(number(2) < 4, "locality argument to llvm.prefetch must be 0-3");
            require!(number(3) < 2, "cache type argument to llvm.prefetch must be 0-1");
        }
        "va_start" => {
            require!(
                cx.signature(view.global().value_type).is_some_and(|own| own.variadic),
                "va_start called in a non-varargs function"
            );
        }
        "threadlocal.address" => {
            let global = arguments[0].as_global().map(|id| cx.global(id));
            require!(
                global.is_some_and(|global| global.thread_local.is_some()),
                "llvm.threadlocal.address first argument must be a thread-local GlobalValue"
            );
        }
        "gcroot" | "gcread" | "gcwrite" | "experimental.gc.statepoint" => {
            require!(view.header().gc.is_some(), "Enclosing function does not use GC.");
        }
        "experimental.guard" | "experimental.deoptimize" => {
            require!(
                view.bundles(call).any(|(tag, _)| tag == b"deopt"),
                "llvm.{name} must have exactly one \"deopt\" operand bundle"
            );
        }
        "sdiv.fix" | "sdiv.fix.sat" | "udiv.fix" | "udiv.fix.sat" => {
            return check_scale(name, cx.scalar_width(view.ty(call)).unwrap_or(0), number(2));
        }
        _ if name.ends_with(".element.unordered.atomic") => {
            require!(
                number(3).is_power_of_two(),
                "element size of the element-wise atomic memory intrinsic must be a power of 2"
            );
        }
        _ => {}
    }
    Ok(())
}
