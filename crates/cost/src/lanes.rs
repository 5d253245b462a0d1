//! Prices moving single lanes in and out of vectors, which is the scalarization overhead.

use crate::{Cost, Element, Feature, Model, Shape};
use theriac_base::Op;
use theriac_ir::{Value, View};

/// What a lane is inserted into.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Destination {
    Vector,
    /// The other lanes do not matter, so lane 0 takes a plain move of this many instructions.
    Undefined {
        moves: u32,
    },
}

impl Model<'_> {
    pub(crate) fn lane_instruction(self, view: View<'_>, inst: Value) -> Option<Cost> {
        let (cx, operands) = (view.cx, view.operands(inst));
        let shape = Shape::of(cx, view.ty(operands[0]))?;
        let is_insert = view.op(inst) == Op::InsertElement;
        let index = cx.unsigned_value(*operands.last()?).and_then(|index| index.try_into().ok());
        let Some(index) = index else {
            // The lane is moved through the stack.
            let (whole, lane) = (self.transfer(shape), self.transfer(shape.scalar()));
            return Some(match is_insert {
                true => whole.store + lane.store + whole.load,
                false => whole.store + lane.load,
            });
        };
        if !is_insert {
            return Some(self.extract(shape, index));
        }
        let moves = match operands[1] {
            scalar if view.op(scalar) == Op::Load => 0,
            scalar if scalar.is_constant() && !self.has_lane_moves(shape.element) => 2,
            _ => 1,
        };
        let into = match cx.is_undef_or_poison(operands[0]) {
            true => Destination::Undefined { moves },
            false => Destination::Vector,
        };
        Some(self.insert(shape, index, into))
    }

    /// Returns whether `pinsr` and `pextr` exist for this element.
    fn has_lane_moves(self, element: Element) -> bool {
        element == Element::I16 || !element.is_float() && self.has(Feature::Sse41)
    }

    /// Returns the register's element type, the lane's index within its 128 bits, and whether those
    /// are above the first 128.
    fn locate(self, shape: Shape, index: u32) -> Option<(Element, u32, bool)> {
        let register = Some(self.legal(shape).register).filter(|register| register.is_vector())?;
        let (index, per_xmm) = (index % register.lanes, 128 / register.element.bits());
        Some((register.element, index % per_xmm, index >= per_xmm))
    }

    pub(crate) fn extract(self, shape: Shape, index: u32) -> Cost {
        if shape.element == Element::I1 && shape.is_vector() {
            return Cost::BASIC;
        }
        let Some((element, index, is_upper)) = self.locate(shape, index) else { return Cost::FREE };
        let shuffles = index != 0 && !self.has_lane_moves(element);
        Cost::flat(i64::from(is_upper) + i64::from(shuffles) + i64::from(!element.is_float()))
    }

    fn insert(self, shape: Shape, index: u32, into: Destination) -> Cost {
        let Some((element, index, is_upper)) = self.locate(shape, index) else { return Cost::FREE };
        let has_insertps = element == Element::F32 && (index == 0 || self.has(Feature::Sse41));
        let within_xmm = match into {
            Destination::Undefined { .. } if index == 0 && element.is_float() => Cost::FREE,
            Destination::Undefined { moves } if index == 0 => Cost::BASIC * moves,
            _ if has_insertps || self.has_lane_moves(element) => Cost::BASIC,
            _ => {
                let is_narrow = shape.element == element && shape.bits() < 128;
                let xmm = if is_narrow { shape } else { Shape::new(element, 128 / element.bits()) };
                self.permute(xmm, 2) + Cost::flat((!element.is_float()).into())
            }
        };
        within_xmm + Cost::flat(2 * i64::from(is_upper))
    }

    /// Counts the 128-bit pieces of `shape` that are not the first in their register.
    fn upper_pieces(self, shape: Shape) -> u32 {
        let register = self.legal(shape).register;
        let per_xmm = (128 / register.element.bits()).clamp(1, register.lanes);
        shape.lanes.div_ceil(per_xmm) - shape.lanes.div_ceil(register.lanes)
    }

    /// Returns, for each lane, the shape of its 128-bit piece and its index there.
    fn xmm_lanes(self, shape: Shape) -> impl Iterator<Item = (Shape, u32)> {
        let register = self.legal(shape).register;
        let xmm = match register.bits() > 128 {
            true => shape.with_lanes(128 / register.element.bits()),
            false => shape,
        };
        (0..shape.lanes).map(move |lane| (xmm, lane % xmm.lanes))
    }

    pub(crate) fn extract_all(self, shape: Shape) -> Cost {
        if !shape.is_vector() {
            return Cost::FREE;
        }
        if shape.element == Element::I1 && !self.has(Feature::Avx512) {
            let per_movmsk = if self.has(Feature::Avx2) { 32 } else { 16 };
            return Cost::BASIC * shape.lanes.div_ceil(per_movmsk);
        }
        let lanes: Cost = self.xmm_lanes(shape).map(|(xmm, index)| self.extract(xmm, index)).sum();
        lanes + Cost::BASIC * self.upper_pieces(shape)
    }

    pub(crate) fn insert_all(self, shape: Shape) -> Cost {
        let legal = self.legal(shape);
        let element = legal.register.element;
        if !legal.register.is_vector() {
            return Cost::FREE;
        }
        if self.has_lane_moves(element) || element == Element::F32 && self.has(Feature::Sse41) {
            let into = Destination::Undefined { moves: 1 };
            let lanes = self.xmm_lanes(shape).map(|(xmm, index)| self.insert(xmm, index, into));
            // The first piece of a register is inserted too, unless all of them are being built.
            let (left_over, per_xmm) = (shape.lanes % legal.register.lanes, 128 / element.bits());
            let is_partial = left_over > 0 && left_over + per_xmm <= legal.register.lanes;
            return lanes.sum::<Cost>()
                + Cost::BASIC * (self.upper_pieces(shape) + u32::from(is_partial));
        }
        // Each integer is moved to a register of its own, and a tree of unpacks joins them.
        let moves = if element.is_float() { 0 } else { shape.lanes };
        Cost::BASIC * (moves + (legal.part.lanes - 1) * legal.parts)
    }

    /// Returns the overhead of taking `operands` apart and putting `result` together.
    pub(crate) fn scalarized(self, result: Shape, operands: &[Shape]) -> Cost {
        self.insert_all(result) + operands.iter().map(|&shape| self.extract_all(shape)).sum()
    }
}
