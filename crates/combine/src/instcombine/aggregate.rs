//! Chains of `insertvalue` and `extractvalue`.

use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::{Block, Position, Value, View};

use super::Combiner;

const MAX_CHAIN: usize = 16;
const MAX_FIELDS: u64 = 4;

/// Extracts from what an `insertvalue` was given, past the insertion or from inside it.
pub(super) fn extract_past_insert(c: &mut Combiner, inst: Value) -> Option<Value> {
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
        return c.set_operand(inst, 0, rest);
    };
    let operands = [&[rest], path].concat();
    let part = c.op(Op::ExtractValue, ty, Flags::NONE, &operands);
    Some(c.op(Op::InsertValue, ty, Flags::NONE, &[&[part, value], &inner[..]].concat()))
}

/// An insertion that a later one overwrites before anything sees it.
pub(super) fn overwritten(c: &mut Combiner, inst: Value) -> Option<Value> {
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

/// An aggregate that is put together from the fields of another is that one, also through phis.
pub(super) fn reassembled(c: &mut Combiner, inst: Value) -> Option<Value> {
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
