//! Simplifies a phi that has only one incoming value.

use theriac_ir::Value;

use super::Simplifier;
use crate::Expression;

pub(super) fn single_value(s: &Simplifier, e: Expression) -> Option<Value> {
    let (cx, phi) = (s.cx, e.inst?);
    let (mut only, mut has_undef, mut has_poison) = (None, false, false);
    for &value in e.operands.iter().filter(|&&value| value != phi) {
        match value {
            _ if cx.is_undef(value) => has_undef = true,
            _ if cx.is_poison(value) => has_poison = true,
            _ if *only.get_or_insert(value) != value => return None,
            _ => {}
        }
    }
    let Some(only) = only else {
        return Some(if has_undef { cx.undef(e.ty) } else { cx.poison(e.ty) });
    };
    // A value that comes in on every edge dominates the phi. An undef must not become poison.
    let is_usable = !has_undef && !has_poison
        || s.precedes_block_of(only, phi) && (!has_undef || s.query.is_not_poison(only));
    is_usable.then_some(only)
}
