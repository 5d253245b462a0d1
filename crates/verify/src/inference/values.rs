//! What the text of a function shows of its result, and of its arguments' values.

use rustc_hash::FxHashSet;
use theriac_base::{Flags, Op};
use theriac_ir::{Attr, AttrKind, Global, Linkage, MetadataKind, Value, View};

use super::is_fresh;
use crate::pointers::{underlying_objects, uses_of};

/// Returns the operand of each `ret`.
pub fn results(view: View) -> Vec<Value> {
    let returns = view.function.all_insts().filter(|&inst| view.op(inst) == Op::Ret);
    returns.flat_map(|inst| view.function.operands(inst)).copied().collect()
}

/// Whether some values have a property. `premises` returns the values from which it follows for
/// one, or `None` if it does not follow. A cycle through a phi is an induction.
fn all_have(mut pending: Vec<Value>, premises: impl Fn(Value) -> Option<Vec<Value>>) -> bool {
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if seen.insert(value) {
            let Some(more) = premises(value) else { return false };
            pending.extend(more);
        }
    }
    true
}

/// Whether the argument, or the result of the call, that is `value` has an attribute.
fn is_marked(view: View, value: Value, kind: AttrKind) -> bool {
    match view.argument_attrs(value) {
        Some(attrs) => attrs.has(kind),
        None => view.call_site(value).is_some() && view.result_attr(value, kind).is_some(),
    }
}

/// Returns the values of which a phi, a `select` or a call with `returned` gives one.
fn alternatives(view: View, value: Value) -> Option<Vec<Value>> {
    match view.op(value) {
        // `nsz` may give the other zero.
        _ if !view.flags(value).is_empty() => None,
        Op::Phi => Some(view.operands(value).to_vec()),
        Op::Select => Some(view.operands(value)[1..].to_vec()),
        Op::Call | Op::Invoke => {
            let index = view.first_param_with(value, AttrKind::Returned)?;
            view.param_attr(value, index, AttrKind::ByVal).is_none().then_some(())?;
            Some(vec![*view.call_arguments(value).get(index)?])
        }
        _ => None,
    }
}

pub(super) fn holds_of_result(view: View, attr: &Attr) -> bool {
    match attr {
        Attr::Flag(AttrKind::NoUndef) => {
            // The other attributes of the result could make it poison.
            let others = view.cx.attrs(view.own_attrs().result).all().iter();
            let may_poison = |other: &&Attr| {
                use AttrKind::{Align, NoFPClass, NonNull, Range};
                matches!(other.kind(), Some(Align | NoFPClass | NonNull | Range))
            };
            others.filter(may_poison).all(|other| holds_of_result(view, other))
                && all_have(results(view), |value| defined_by(view, value))
        }
        Attr::Flag(AttrKind::NonNull) => {
            !view.null_is_valid(view.result_type())
                && all_have(results(view), |value| nonnull_by(view, value))
        }
        Attr::Flag(AttrKind::NoAlias) => {
            let objects = results(view).into_iter().flat_map(|x| underlying_objects(view, x));
            objects.filter(|&object| !view.cx.is_zero(object)).all(|object| {
                is_fresh(view, object) && !uses_of(view, object).iter().any(|x| x.escapes())
            })
        }
        Attr::Range(low, high) => all_have(results(view), |value| match view.cx.int_value(value) {
            Some(number) => (&number - low).ult(&(high - low)).then(Vec::new),
            None if view.result_attr(value, AttrKind::Range) == Some(attr) => Some(Vec::new()),
            None => alternatives(view, value),
        }),
        _ => false,
    }
}

pub(super) fn always_returns(view: View, argument: Value) -> bool {
    let premises = |value| if value == argument { Some(vec![]) } else { alternatives(view, value) };
    view.ty(argument) == view.result_type()
        && !is_marked(view, argument, AttrKind::ByVal)
        && all_have(results(view), premises)
}

fn is_placed(global: &Global) -> bool {
    let is_absolute = global.attachments.iter().any(|x| x.kind == MetadataKind::ABSOLUTE_SYMBOL);
    global.linkage != Linkage::ExternWeak && !is_absolute
}

/// Returns the values that must be null for `value` to be null.
fn nonnull_by(view: View, value: Value) -> Option<Vec<Value>> {
    let (op, flags, operands) = match view.cx.as_expr(value) {
        Some(expr) => (expr.op, expr.flags, &*expr.operands),
        None => (view.op(value), view.flags(value), view.function.operands(value)),
    };
    let is_evident = op == Op::Alloca
        || value.as_global().is_some_and(|id| is_placed(view.cx.global(id)))
        || view.attachment(value, MetadataKind::NONNULL).is_some()
        || is_marked(view, value, AttrKind::NonNull)
        || is_marked(view, value, AttrKind::Dereferenceable);
    match op {
        _ if is_evident => Some(Vec::new()),
        Op::GetElementPtr if flags.intersects(Flags::INBOUNDS.union(Flags::NUW)) => {
            Some(vec![operands[0]])
        }
        _ => alternatives(view, value),
    }
}

/// Returns the values that must be undef or poison for `value` to be.
fn defined_by(view: View, value: Value) -> Option<Vec<Value>> {
    use Op::*;
    let cx = view.cx;
    if value.is_constant() {
        let is_plain = !cx.is_undef_or_poison(value) && cx.as_expr(value).is_none();
        return is_plain.then(|| cx.constant_operands(value).to_vec());
    }
    let is_evident = matches!(view.op(value), Alloca | Freeze)
        || view.attachment(value, MetadataKind::NOUNDEF).is_some()
        || is_marked(view, value, AttrKind::NoUndef)
        || is_marked(view, value, AttrKind::Dereferenceable)
        || is_used_strictly(view, value);
    if is_evident {
        return Some(Vec::new());
    }
    let operands = view.operands(value);
    let is_total = match view.op(value) {
        Add | Sub | Mul | UDiv | SDiv | URem | SRem | And | Or | Xor | ICmp | FCmp => true,
        Trunc | ZExt | SExt | PtrToInt | IntToPtr | BitCast | GetElementPtr => true,
        FAdd | FSub | FMul | FDiv | FNeg | FPTrunc | FPExt | SIToFP | UIToFP => true,
        Phi | Select | ExtractValue | InsertValue => true,
        UMin | UMax | SMin | SMax | Bswap | Ctpop | Fshl | Fshr | UAddSat | USubSat => true,
        Shl | LShr | AShr => {
            let amount = cx.splat_int(operands[1]).and_then(|amount| amount.to_u64());
            amount.zip(cx.scalar_width(view.ty(value))).is_some_and(|(x, width)| x < width.into())
        }
        _ => false,
    };
    let has_promises = !view.flags(value).is_empty()
        || !view.function.attachments(value).is_empty() && view.op(value).is_intrinsic()
        || view.call_site(value).is_some_and(|site| site.attributes != Default::default());
    (is_total && !has_promises).then(|| operands.to_vec())
}

/// Returns the instructions that are certain to run once `value` is defined.
fn certain_after<'a>(view: View<'a>, value: Value) -> Vec<Value> {
    let first = match view.op(value) {
        Op::Argument => view.first_inst(view.entry()),
        _ => view.next_inst(value),
    };
    let next = |&inst: &Value| view.next_inst(inst).filter(|_| view.always_continues(inst));
    std::iter::successors(first, next).take(64).collect()
}

/// Whether a call that is certain to run takes `value` as an argument with all these attributes.
fn is_passed_as(view: View, value: Value, kinds: &[AttrKind]) -> bool {
    let calls = certain_after(view, value).into_iter().filter(|&x| view.call_site(x).is_some());
    calls.into_iter().any(|call| {
        let is_marked = |index| kinds.iter().all(|&x| view.param_attr(call, index, x).is_some());
        view.call_arguments(call).iter().enumerate().any(|(at, &x)| x == value && is_marked(at))
    })
}

/// Whether the function is undefined if `value` is undef or poison.
fn is_used_strictly(view: View, value: Value) -> bool {
    let needs_it = |inst: Value| {
        view.accessed_pointer(inst) == Some(value)
            || matches!(view.op(inst), Op::CondBr | Op::Switch) && view.operand(inst, 0) == value
    };
    certain_after(view, value).into_iter().any(needs_it)
        || is_passed_as(view, value, &[AttrKind::NoUndef])
}

pub(super) fn is_undefined_if_null(view: View, argument: Value) -> bool {
    is_passed_as(view, argument, &[AttrKind::NonNull, AttrKind::NoUndef])
        || !view.null_is_valid(view.ty(argument))
            && is_passed_as(view, argument, &[AttrKind::Dereferenceable])
}
