//! Simplifies the clauses of a `landingpad`.

use smallvec::SmallVec;
use theriac_ir::{Detail, Value};

use crate::instcombine::Combiner;

const MAX_CLAUSES: usize = 32;

/// Drops repeated clauses, and all that comes after an empty filter, which takes every exception.
pub(crate) fn needless_clauses(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, old) =
        (c.cx, Some(c.editor.operands(inst)).filter(|old| (1..=MAX_CLAUSES).contains(&old.len()))?);
    let (mut clauses, mut detail) = (SmallVec::<[Value; 4]>::new(), c.editor.detail(inst));
    for &clause in old {
        if !clauses.contains(&clause) {
            clauses.push(clause);
        }
        if cx.element_count(c.ty(clause)) == Some(0) {
            detail = Detail::None;
            break;
        }
    }
    (clauses[..] != *old || detail != c.editor.detail(inst))
        .then(|| c.editor.set_operands(inst, &clauses))?;
    c.editor.set_detail(inst, detail);
    Some(inst)
}
