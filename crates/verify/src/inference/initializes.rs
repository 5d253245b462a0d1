//! Proves `initializes`: on every path the bytes are written before they are read or returned.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::Op;
use theriac_ir::{Attr, AttrKind, ModRef, Value, View};

use crate::Side;
use crate::pointers::{PointerUse, base_and_offset, uses_of};

/// Half-open ranges of offsets from the argument.
type Ranges = Vec<(i64, i64)>;

/// How many pairs of a block and the bytes that are still unwritten are looked at.
const MAX_STATES: usize = 10_000;
/// How many levels of callees are read.
const MAX_DEPTH: u32 = 3;

pub(super) fn holds(function: Side, argument: Value, ranges: &[(i64, i64)]) -> bool {
    let view = function.view();
    let mut uses: FxHashMap<Value, Vec<PointerUse>> = FxHashMap::default();
    for found in uses_of(view, argument).into_iter().filter(|x| x.access != ModRef::NONE) {
        uses.entry(found.inst).or_default().push(found);
    }
    let (mut pending, mut seen) = (vec![(view.entry(), ranges.to_vec())], FxHashSet::default());
    while let Some((block, mut unwritten)) = pending.pop() {
        if !seen.insert((block, unwritten.clone())) {
            continue;
        }
        for inst in view.function.insts(block) {
            if unwritten.is_empty() {
                break;
            }
            let uses = uses.get(&inst).map_or(&[][..], Vec::as_slice);
            if view.op(inst) == Op::Ret
                || uses.iter().any(|x| may_read(function, x, argument, &unwritten))
            {
                return false;
            }
            for found in uses {
                unwritten = without(unwritten, &written(view, found, argument));
            }
        }
        if seen.len() > MAX_STATES {
            return false;
        }
        if !unwritten.is_empty() {
            pending.extend(view.function.successors(block).map(|next| (next, unwritten.clone())));
        }
    }
    true
}

fn without(mut ranges: Ranges, removed: &[(i64, i64)]) -> Ranges {
    for &(low, high) in removed {
        let rest = |&(start, end): &(i64, i64)| [(start, end.min(low)), (start.max(high), end)];
        ranges = ranges.iter().flat_map(rest).filter(|(start, end)| start < end).collect();
    }
    ranges
}

fn offset(view: View, found: &PointerUse, argument: Value) -> Option<i64> {
    let (base, offset) = base_and_offset(view, view.operand(found.inst, found.operand));
    offset.filter(|_| base == argument)
}

/// Returns the bytes of a plain load, store, copy or fill.
fn extent(view: View, found: &PointerUse, argument: Value) -> Option<(i64, i64)> {
    let size = match view.op(found.inst) {
        Op::Load => view.cx.store_size(view.ty(found.inst)),
        Op::Store => view.cx.store_size(view.ty(view.operand(found.inst, 0))),
        op if op.is_intrinsic() => view.cx.unsigned_value(*view.operands(found.inst).get(2)?),
        _ => None,
    };
    let start = offset(view, found, argument)?;
    Some((start, start.checked_add_unsigned(size?)?))
}

fn written(view: View, found: &PointerUse, argument: Value) -> Ranges {
    if view.op(found.inst) != Op::Call {
        return extent(view, found, argument)
            .filter(|_| found.access.writes())
            .into_iter()
            .collect();
    }
    let promised = view.param_attr(found.inst, found.operand, AttrKind::Initializes);
    let (Some(Attr::Initializes(ranges)), Some(start)) = (promised, offset(view, found, argument))
    else {
        return Vec::new();
    };
    let is_copied = view.param_attr(found.inst, found.operand, AttrKind::ByVal).is_some();
    let shifted = |&(low, high): &(i64, i64)| start.checked_add(low).zip(start.checked_add(high));
    ranges.iter().filter(|_| !is_copied).filter_map(shifted).collect()
}

/// Returns all the bytes that a use may access, if they are known.
fn footprint(function: Side, found: &PointerUse, argument: Value, depth: u32) -> Option<Ranges> {
    let view = function.view();
    (!found.escapes() && depth <= MAX_DEPTH).then_some(())?;
    if !view.op(found.inst).has_callee() {
        return Some(vec![extent(view, found, argument)?]);
    }
    let is_copied = view.param_attr(found.inst, found.operand, AttrKind::ByVal).is_some();
    view.called_function(found.inst).filter(|x| super::is_readable(view.cx, x) && !is_copied)?;
    let body = function.module.body(view.callee(found.inst)?.as_global()?)?;
    let (callee, parameter) =
        (Side { function: body, ..function }, body.arguments().nth(found.operand)?);
    let (start, mut all) = (offset(view, found, argument)?, Vec::new());
    for inner in uses_of(callee.view(), parameter).iter().filter(|x| x.access != ModRef::NONE) {
        for (low, high) in footprint(callee, inner, parameter, depth + 1)? {
            all.push(start.checked_add(low).zip(start.checked_add(high))?);
        }
    }
    Some(all)
}

/// Whether a use may read an unwritten byte, or write it in a way that the attribute forbids.
fn may_read(function: Side, found: &PointerUse, argument: Value, unwritten: &Ranges) -> bool {
    let (view, inst) = (function.view(), found.inst);
    let is_plain_write = !view.op(inst).has_callee()
        && found.access == ModRef::WRITE
        && view.access(inst).is_none_or(|access| access.is_simple());
    // A callee with the attribute keeps it for its own bytes.
    let promised = if view.op(inst).has_callee() { written(view, found, argument) } else { vec![] };
    let open = without(unwritten.clone(), &promised);
    let is_elsewhere = |accessed: Ranges| without(open.clone(), &accessed) == open;
    !is_plain_write
        && !open.is_empty()
        && !footprint(function, found, argument, 0).is_some_and(is_elsewhere)
}
