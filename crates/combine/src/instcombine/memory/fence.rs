//! Removes a fence that its neighbour makes needless.

use theriac_base::Op;
use theriac_ir::{AtomicOrdering, Value};

use crate::instcombine::Combiner;

/// Erases a fence beside one of the same scope that orders at least as much.
pub(crate) fn beside_stronger(c: &mut Combiner, inst: Value) -> Option<Value> {
    use AtomicOrdering::*;
    let view = c.view();
    // Metadata such as `!mmra` may narrow what a fence orders.
    let plain = |fence: Value| {
        let is_plain = view.op(fence) == Op::Fence && view.attachments(fence).is_empty();
        is_plain.then(|| view.access(fence))?
    };
    let own = plain(inst)?;
    let neighbours = [view.insts_after(inst).next(), view.insts_before(inst).next()];
    let is_covered = neighbours.into_iter().flatten().filter_map(plain).any(|other| {
        other.scope == own.scope
            && (other.ordering == own.ordering
                || matches!(
                    (other.ordering, own.ordering),
                    (SeqCst, _) | (AcqRel, Acquire | Release)
                ))
    });
    is_covered.then(|| c.editor.erase(inst))?;
    Some(inst)
}
