//! What is known about one lane of a vector, which may be more than holds for all of them.

use super::Query;
use crate::{Definition, KnownBits, MAX_WIDTH};
use theriac_base::Op;
use theriac_ir::Value;

/// A longer vector is not taken apart to learn about all of it.
const MAX_PARTS: u32 = 16;

impl Query<'_> {
    /// Returns the known bits of one lane, or of the whole value if `lane` is `None`.
    #[inline]
    pub(super) fn bits_in(self, value: Value, lane: Option<u32>) -> KnownBits {
        lane.and_then(|lane| self.bits_of_lane(value, lane))
            .unwrap_or_else(|| self.known_bits(value))
    }

    /// Returns whether one lane is not zero, or none is if `lane` is `None`.
    #[inline]
    pub(super) fn is_non_zero_in(self, value: Value, lane: Option<u32>) -> bool {
        lane.and_then(|lane| self.lane_is_non_zero(value, lane))
            .unwrap_or_else(|| self.is_non_zero(value))
    }

    /// Returns the lane that an `extractelement` or `insertelement` names, if it is a constant.
    pub(super) fn named_lane(self, inst: Value) -> Option<u32> {
        let (cx, operands) = (self.view.cx, Definition::of(self.view, inst).operands);
        let lane = u32::try_from(cx.unsigned_value(*operands.last()?)?).ok()?;
        (lane < cx.lanes(self.view.ty(operands[0]))?).then_some(lane)
    }

    /// Returns the scalar, or the lane of another vector, that a lane is a copy of.
    fn lane_source(self, vector: Value, lane: u32) -> Option<(Value, Option<u32>)> {
        let (view, cx) = (self.view, self.view.cx);
        let count = cx.lanes(view.ty(vector))?;
        match (view.op(vector), view.operands(vector)) {
            (Op::InsertElement, &[rest, scalar, _]) => Some(if self.named_lane(vector)? == lane {
                (scalar, None)
            } else {
                (rest, Some(lane))
            }),
            (Op::ShuffleVector, &[first, second, mask]) => {
                let source = cx.unsigned_value(cx.element(mask, lane.into())?)? as u32;
                Some(match source.checked_sub(cx.lanes(view.ty(first))?) {
                    Some(source) => (second, Some(source)),
                    None => (first, Some(source)),
                })
            }
            (Op::VectorReverse, &[source]) => Some((source, Some(count - 1 - lane))),
            _ => Some((cx.element(vector, lane.into())?, None)),
        }
    }

    /// Gives `None` where a lane tells no more than the whole value.
    fn bits_of_lane(self, vector: Value, lane: u32) -> Option<KnownBits> {
        if let Some((source, lane)) = self.lane_source(vector, lane) {
            let query = if vector.is_local() { self.deeper()? } else { self };
            return Some(query.bits_in(source, lane));
        }
        let (deeper, width) = self.enter_lanes(vector)?;
        let definition @ Definition { op, flags, operands, .. } = Definition::of(self.view, vector);
        let (mut known, count) = ([KnownBits::unknown(width); 3], op.arity()?);
        for (slot, &operand) in known.iter_mut().zip(&operands[..count]) {
            *slot = deeper.bits_in(operand, Some(lane));
        }
        let bits = KnownBits::transfer(op, flags, width, &known[..count]);
        let bits = deeper.refine_by_related_operands(definition, bits, known[0], Some(lane));
        Some(bits.refine(self.annotated_bits(vector, width))).filter(|bits| !bits.is_impossible())
    }

    fn lane_is_non_zero(self, vector: Value, lane: u32) -> Option<bool> {
        if let Some((source, lane)) = self.lane_source(vector, lane) {
            let query = if vector.is_local() { self.deeper()? } else { self };
            return Some(query.is_non_zero_in(source, lane));
        }
        self.enter_lanes(vector)?;
        Some(
            self.is_non_zero_by_definition(vector, Some(lane))
                || self.bits_in(vector, Some(lane)).one != 0,
        )
    }

    /// Matches arithmetic that works lane by lane. Returns the query for its operands, and its
    /// width.
    fn enter_lanes(self, vector: Value) -> Option<(Self, u32)> {
        let is_lane_wise =
            self.view.ty(vector).is_vector() && KnownBits::understands(self.view.op(vector));
        self.deeper().zip(self.width(vector).filter(|&width| is_lane_wise && width <= MAX_WIDTH))
    }

    /// Returns how many lanes a short vector has, if they are put together from several values.
    fn assembled_lanes(self, vector: Value) -> Option<u32> {
        matches!(self.view.op(vector), Op::InsertElement | Op::ShuffleVector)
            .then(|| self.view.cx.lanes(self.view.ty(vector)))?
            .filter(|&count| count <= MAX_PARTS)
    }

    pub(super) fn each_lane_is_non_zero(self, vector: Value) -> bool {
        self.assembled_lanes(vector).is_some_and(|count| {
            (0..count).all(|lane| self.lane_is_non_zero(vector, lane) == Some(true))
        })
    }

    /// Returns the known bits of a `bitcast` that joins the lanes of `source` into words of `width`
    /// bits.
    pub(super) fn bits_of_joined_lanes(self, source: Value, width: u32) -> Option<KnownBits> {
        let count = self.assembled_lanes(source)?;
        let narrow = self.width(source).filter(|&narrow| width.is_multiple_of(narrow))?;
        let parts = width / narrow;
        let word = |first: u32| {
            (0..parts).fold(KnownBits::unknown(width), |word, part| {
                let place = if self.view.cx.layout().big_endian { parts - 1 - part } else { part };
                let bits = self.bits_in(source, Some(first + part));
                word.with_zeros(bits.zero << (place * narrow))
                    .with_ones(bits.one << (place * narrow))
            })
        };
        (parts > 1)
            .then(|| (0..count).step_by(parts as usize).map(word).reduce(KnownBits::merge))?
    }
}
