//! Turns `vector.extract` and `vector.insert` into shuffles, and reads adjacent lanes as one.

use theriac_base::{Flags, Op};
use theriac_ir::{Type, Value};

use super::shuffle::Shuffle;
use crate::instcombine::Combiner;
use crate::instsimplify::MAX_LANES;

/// The lanes of `whole` that a vector of type `part` covers at `index`, if both lengths are fixed.
fn covered(c: &Combiner, whole: Value, part: Type, index: Value) -> Option<std::ops::Range<u32>> {
    let count = c.cx.lanes(c.ty(whole)).filter(|&count| count <= MAX_LANES)?;
    let start = u32::try_from(c.cx.unsigned_value(index)?).ok()?;
    Some(start..start.checked_add(c.cx.lanes(part)?).filter(|&end| end <= count)?)
}

impl Combiner<'_, '_> {
    /// Appends poison lanes to a vector of a fixed length, until it has `count`.
    pub(super) fn widen(&mut self, vector: Value, count: u32) -> Value {
        let (ty, lanes) = (self.ty(vector), self.cx.lanes(self.ty(vector)));
        let mask: Vec<_> = (0..count).map(|lane| (Some(lane) < lanes).then_some(lane)).collect();
        self.shuffle(vector, self.cx.poison(ty), &mask)
    }
}

pub(crate) fn extract_to_shuffle(c: &mut Combiner, inst: Value) -> Option<Value> {
    let [whole, index] = c.editor.matches(inst, Op::VectorExtract)?;
    let mask: Vec<_> = covered(c, whole, c.ty(inst), index)?.map(Some).collect();
    Some(c.shuffle(whole, c.cx.poison(c.ty(whole)), &mask))
}

pub(crate) fn insert_to_shuffle(c: &mut Combiner, inst: Value) -> Option<Value> {
    let [whole, part, index] = c.editor.matches(inst, Op::VectorInsert)?;
    let (lanes, count) = (covered(c, whole, c.ty(part), index)?, c.cx.lanes(c.ty(whole))?);
    let source = |lane| Some(if lanes.contains(&lane) { count + lane - lanes.start } else { lane });
    let wide = c.widen(part, count);
    Some(c.shuffle(whole, wide, &(0..count).map(source).collect::<Vec<_>>()))
}

/// A `bitcast` of adjacent lanes to a scalar becomes an `extractelement` of wider lanes.
pub(crate) fn as_one_lane(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, ty) = (c.cx, Some(c.ty(inst)).filter(|ty| ty.is_int() || ty.is_float())?);
    let Shuffle { sources: [source, _], count, mask } =
        Shuffle::of(c.view(), c.editor.operand(inst, 0))?;
    let (start, length) = (mask[0]?, mask.len() as u32);
    let is_one_lane = (2..count).contains(&length)
        && cx.size_in_bits(ty)? <= 64
        && start < count
        && start.is_multiple_of(length)
        && count.is_multiple_of(length)
        && mask.iter().zip(start..).all(|(&source, lane)| source == Some(lane));
    let cast = is_one_lane.then(|| c.bitcast(source, cx.vector_type(ty, count / length)))?;
    let index = cx.small_int(Type::I64, (start / length).into());
    Some(c.op(Op::ExtractElement, ty, Flags::NONE, &[cast, index]))
}

/// A shuffle that takes exactly the bits of an inserted scalar becomes a `bitcast` of that.
pub(crate) fn of_inserted_scalar(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let [vector] = view.matches(view.operand(inst, 0), Op::BitCast)?;
    let [_, scalar, index] = view.matches(vector, Op::InsertElement)?;
    let Shuffle { count, mask, .. } = Shuffle::of(view, inst)?;
    let start = cx.unsigned_value(index)?.checked_mul(mask.len() as u64)?;
    let is_scalar = start < count.into()
        && cx.size_in_bits(ty)? == cx.size_in_bits(view.ty(scalar))?
        && mask.iter().zip(start..).all(|(source, lane)| source.map(u64::from) == Some(lane));
    is_scalar.then(|| c.bitcast(scalar, ty))
}
