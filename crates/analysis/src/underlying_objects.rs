//! The objects that a pointer may point into, seen through phis and selects.

use crate::underlying_object;
use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Value, View};

const MAX_VISITED: usize = 16;

/// Returns `None` if there are too many. An instruction among them may stand for what it gave in an
/// earlier iteration of a loop.
#[doc(alias = "getUnderlyingObjects")]
pub fn underlying_objects(view: View, pointer: Value) -> Option<SmallVec<[Value; 4]>> {
    let mut found: SmallVec<[Value; 4]> = smallvec::smallvec![underlying_object(view, pointer)];
    let mut next = 0;
    while let Some(&value) = found.get(next) {
        next += 1;
        let choices = match view.op(value) {
            Op::Phi => view.operands(value),
            Op::Select => &view.operands(value)[1..],
            _ => continue,
        };
        (choices.len() <= MAX_VISITED && found.len() <= MAX_VISITED).then_some(())?;
        for &choice in choices {
            let object = underlying_object(view, choice);
            if !found.contains(&object) {
                found.push(object);
            }
        }
    }
    found.retain(|value| !matches!(view.op(*value), Op::Phi | Op::Select));
    Some(found)
}
