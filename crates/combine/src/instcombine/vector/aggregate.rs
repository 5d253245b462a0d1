//! Simplifies chains of `insertvalue` and `extractvalue`.

use std::collections::BTreeMap;

use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::{Block, Position, Value, View};

use crate::instcombine::Combiner;

const MAX_CHAIN: usize = 16;
const MAX_FIELDS: u64 = 4;
/// From this many insertions on, one walk serves all the extractions near a chain.
const LONG_CHAIN: usize = 32;

/// An aggregate, and those that it was made from by `insertvalue`. Unreachable code, in which they
/// could form a cycle, dominates nothing that is visited.
fn versions(view: View, aggregate: Value) -> impl Iterator<Item = Value> {
    let earlier =
        move |&later: &Value| (view.op(later) == Op::InsertValue).then(|| view.operand(later, 0));
    std::iter::successors(Some(aggregate), earlier)
}

/// The users with the opcode `op` that have `aggregate` as their first operand.
fn users_by(view: View, aggregate: Value, op: Op) -> impl Iterator<Item = Value> {
    let uses = view.function.uses(aggregate);
    uses.filter(move |found| found.index == 0 && view.op(found.user) == op).map(|found| found.user)
}

/// Makes an `extractvalue` skip the insertions into other fields.
fn skip_other_fields(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let (&aggregate, path) = view.operands(inst).split_first()?;
    let (distance, source) = versions(view, aggregate).enumerate().find(|&(_, version)| {
        view.op(version) != Op::InsertValue
            || path.iter().zip(&view.operands(version)[2..]).all(|(own, other)| own == other)
    })?;
    if distance < LONG_CHAIN {
        return c.set_operand(inst, 0, source);
    }
    // The walk also serves as many later insertions as it passed, which keeps the total time
    // linear.
    let later = |&earlier: &Value| users_by(view, earlier, Op::InsertValue).next();
    let (above, top) =
        std::iter::successors(Some(aggregate), later).take(distance).enumerate().last()?;
    for (extract, source) in sources_of_extractions(view, top, above + distance) {
        c.editor.set_operand(extract, 0, source);
    }
    Some(inst)
}

/// Pairs each `extractvalue` of the `count` versions from `top` down with the version that last
/// wrote its field.
fn sources_of_extractions(view: View, top: Value, count: usize) -> Vec<(Value, Value)> {
    let numbers = |indices: &[Value]| -> SmallVec<[Option<u64>; 2]> {
        indices.iter().map(|&index| view.cx.unsigned_value(index)).collect()
    };
    let (mut waiting, mut found) = (BTreeMap::<_, Vec<Value>>::new(), Vec::new());
    for (position, version) in versions(view, top).enumerate() {
        if view.op(version) != Op::InsertValue || position >= count && waiting.is_empty() {
            found.extend(waiting.into_values().flatten().map(|extract| (extract, version)));
            break;
        }
        if position < count {
            for extract in users_by(view, version, Op::ExtractValue) {
                waiting.entry(numbers(&view.operands(extract)[1..])).or_default().push(extract);
            }
        }
        let place = numbers(&view.operands(version)[2..]);
        let inner = waiting.range(place.clone()..).map(|(path, _)| path);
        let inner = inner.take_while(|path| path.starts_with(&place)).cloned();
        let outer = (1..place.len()).map(|length| SmallVec::from_slice(&place[..length]));
        for path in inner.chain(outer).collect::<Vec<_>>() {
            found.extend(waiting.remove(&path).into_iter().flatten().map(|one| (one, version)));
        }
    }
    found
}

/// Makes `extractvalue (insertvalue a, x, i), j` read from `a` or from `x`, as the indices say.
pub(crate) fn extract_past_insert(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, ty) = (c.view(), c.ty(inst));
    let (&insert, path) = view.operands(inst).split_first()?;
    let (Op::InsertValue, &[rest, value, ref place @ ..]) =
        (view.op(insert), view.operands(insert))
    else {
        return None;
    };
    if let Some(inner) = path.strip_prefix(place) {
        let operands = [&[value], inner].concat();
        return Some(if inner.is_empty() {
            value
        } else {
            c.op(Op::ExtractValue, ty, Flags::NONE, &operands)
        });
    }
    let Some(inner) = place.strip_prefix(path).map(<[Value]>::to_vec) else {
        return skip_other_fields(c, inst);
    };
    let operands = [&[rest], path].concat();
    let part = c.op(Op::ExtractValue, ty, Flags::NONE, &operands);
    Some(c.op(Op::InsertValue, ty, Flags::NONE, &[&[part, value], &inner[..]].concat()))
}

/// Removes an insertion that a later one overwrites before anything reads it.
pub(crate) fn overwritten(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let only_user = |&value: &Value| {
        let user = view.users(value).next().filter(|_| view.has_one_use(value))?;
        (view.op(user) == Op::InsertValue && view.operand(user, 0) == value).then_some(user)
    };
    let mut later = std::iter::successors(only_user(&inst), only_user).take(MAX_CHAIN);
    later
        .any(|later| view.operands(later)[2..] == view.operands(inst)[2..])
        .then(|| view.operand(inst, 0))
}

/// `{ extractvalue a, 0; extractvalue a, 1 } -> a`, also where the fields come through phis.
#[doc(alias = "foldAggregateConstructionIntoAggregateReuse")]
pub(crate) fn reassembled(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let count = cx.element_count(ty).filter(|&count| count <= MAX_FIELDS)?;
    let mut fields: SmallVec<[Option<Value>; 4]> = smallvec::smallvec![None; count as usize];
    let chain = std::iter::successors(view.matches::<3>(inst, Op::InsertValue), |&[rest, ..]| {
        view.matches(rest, Op::InsertValue)
    });
    for [_, value, index] in chain.take(MAX_CHAIN) {
        fields[cx.unsigned_value(index)? as usize].get_or_insert(value);
    }
    let fields: SmallVec<[Value; 4]> = fields.into_iter().collect::<Option<_>>()?;
    let source_of = |fields: &mut dyn Iterator<Item = Option<Value>>| {
        common_source(view, fields).filter(|&source| view.ty(source) == ty)
    };
    if let Some(source) = source_of(&mut fields.iter().copied().map(Some)) {
        return Some(source);
    }
    let home = view.block_of(*fields.first()?)?;
    if !fields.iter().all(|&field| view.op(field) == Op::Phi && view.block_of(field) == Some(home))
        || view.operands(fields[0]).len() > 64
    {
        return None;
    }
    let on_edge = |(_, from): (Value, Block)| {
        Some((source_of(&mut fields.iter().map(|&phi| view.incoming_value(phi, from)))?, from))
    };
    let incoming: SmallVec<[_; 4]> =
        view.incoming(fields[0]).map(on_edge).collect::<Option<_>>()?;
    Some(c.editor.at(Position::Start(home)).phi(ty, &incoming))
}

/// The aggregate that these are the fields of, in order.
fn common_source(view: View, fields: &mut dyn Iterator<Item = Option<Value>>) -> Option<Value> {
    let mut source = None;
    for (position, field) in fields.enumerate() {
        let [whole, index] = view.matches(field?, Op::ExtractValue)?;
        (view.cx.unsigned_value(index)? == position as u64
            && *source.get_or_insert(whole) == whole)
            .then_some(())?;
    }
    source
}
