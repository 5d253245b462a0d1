//! Simplifies `extractvalue` and `insertvalue`.

use theriac_base::Op;
use theriac_ir::Value;

use super::Simplifier;
use crate::Expression;

const MAX_CHAIN: usize = 64;

/// `extractvalue (insertvalue a, x, i), i -> x`
#[doc(alias = "simplifyExtractValueInst")]
pub(super) fn extract(s: &Simplifier, e: Expression) -> Option<Value> {
    let (&(mut aggregate), path) = e.operands.split_first()?;
    for _ in 0..MAX_CHAIN {
        if aggregate.is_constant() {
            return path.iter().try_fold(aggregate, |whole, &index| {
                s.cx.element(whole, s.cx.unsigned_value(index)?)
            });
        }
        let (Op::InsertValue, [rest, value, place @ ..]) =
            (s.view.op(aggregate), s.view.operands(aggregate))
        else {
            return None;
        };
        if place.starts_with(path) || path.starts_with(place) {
            return (place == path).then_some(*value);
        }
        aggregate = *rest;
    }
    None
}

/// `insertvalue a, (extractvalue a, i), i -> a`
#[doc(alias = "simplifyInsertValueInst")]
pub(super) fn insert(s: &Simplifier, e: Expression) -> Option<Value> {
    let (cx, [aggregate, value, place @ ..]) = (s.cx, e.operands) else { return None };
    // Poison may become anything; undef may become anything but poison.
    let yields_to = |given: Value, other| {
        cx.is_poison(given) || cx.is_undef(given) && s.query.is_not_poison(other)
    };
    if yields_to(*value, *aggregate) {
        return Some(*aggregate);
    }
    let (Op::ExtractValue, [source, path @ ..]) = (s.view.op(*value), s.view.operands(*value))
    else {
        return None;
    };
    let restores = path == place && s.view.ty(*source) == e.ty;
    (restores && (source == aggregate || yields_to(*aggregate, *source))).then_some(*source)
}
