//! Prices casts. The table lists one by its operation and source element, under the shape of its
//! result.

use crate::{Cost, CostKind, Element, Model, Shape};
use theriac_base::Op;
use theriac_ir::{Value, View};

impl Model<'_> {
    pub(crate) fn cast_instruction(self, view: View<'_>, cast: Value) -> Option<Cost> {
        let (op, source) = (view.op(cast), view.operand(cast, 0));
        let (from, to) = (Shape::of(view.cx, view.ty(source))?, Shape::of(view.cx, view.ty(cast))?);
        let folds_into_load = matches!(op, Op::ZExt | Op::SExt)
            && view.op(source) == Op::Load
            && !to.is_vector()
            && to.words == 1
            && view.cx.size_in_bits(view.ty(source)) == Some(from.bits().into());
        Some(if folds_into_load { Cost::FREE } else { self.cast(op, from, to) })
    }

    pub(crate) fn cast(self, op: Op, from: Shape, to: Shape) -> Cost {
        match op {
            Op::BitCast => self.reinterpret(from, to),
            Op::AddrSpaceCast => Cost::flat((from != to).into()),
            Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr if from == to => Cost::FREE,
            Op::PtrToInt | Op::PtrToAddr if !to.is_vector() => Cost::BASIC,
            Op::PtrToInt | Op::PtrToAddr | Op::IntToPtr => {
                self.cast(if from.bits() > to.bits() { Op::Trunc } else { Op::ZExt }, from, to)
            }
            _ => self.convert(op, from, to),
        }
    }

    fn reinterpret(self, from: Shape, to: Shape) -> Cost {
        let (source, result) = (self.legal(from), self.legal(to));
        let is_general = |shape: Shape| !shape.is_vector() && !shape.element.is_float();
        let same_registers = source.parts == result.parts
            && source.register.bits() == result.register.bits()
            && is_general(from) == is_general(to);
        match from.is_vector() == to.is_vector() || source.parts == result.parts {
            _ if same_registers => Cost::FREE,
            true => Cost::BASIC,
            false => Cost::BASIC.at_throughput_of(self.extract_all(from) + self.insert_all(to)),
        }
    }

    fn convert(self, op: Op, from: Shape, to: Shape) -> Cost {
        let lanes = to.lanes.next_power_of_two();
        let (from, to) = (from.with_lanes(lanes), to.with_lanes(lanes));
        let name = format!("{}.{}", op.name(), from.scalar());
        if let Some(cost) = self.measured_exactly(&name, to) {
            return cost;
        }
        if !to.is_vector() {
            return self.unmeasured_scalar(op, from, to);
        }
        let parts = self.legal(from).parts.max(self.legal(to).parts);
        if parts > 1 {
            let half = self.convert(op, from.with_lanes(lanes / 2), to.with_lanes(lanes / 2));
            // If one split raised only the throughput, further splits do the same.
            let only_throughput_grows = parts > 2 && half.get(CostKind::CodeSize) == 1;
            return if only_throughput_grows { half.at_throughput_of(half * 2) } else { half * 2 };
        }
        // A partly filled register costs as much as a full one.
        if from.bits().max(to.bits()) < 128 {
            return self.convert(op, from.with_lanes(2 * lanes), to.with_lanes(2 * lanes));
        }
        let ints = to.with_element(Element::I32);
        match op {
            Op::SIToFP | Op::UIToFP if from.element < Element::I32 => {
                let extension = if op == Op::SIToFP { Op::SExt } else { Op::ZExt };
                self.convert(extension, from, ints) + self.convert(Op::SIToFP, ints, to)
            }
            Op::FPToSI | Op::FPToUI if to.element < Element::I32 => {
                self.convert(Op::FPToSI, from, ints) + self.convert(Op::Trunc, ints, to)
            }
            _ => Cost::BASIC,
        }
    }

    fn unmeasured_scalar(self, op: Op, from: Shape, to: Shape) -> Cost {
        match op {
            Op::Trunc => Cost::FREE,
            Op::ZExt if from.element == Element::I32 && to.element == Element::I64 => Cost::FREE,
            Op::SIToFP | Op::UIToFP if from.words > 1 => {
                self.convert(op, from.with_element(Element::I64), to) * from.words
            }
            Op::FPToSI | Op::FPToUI if to.words > 1 => {
                self.convert(op, from, to.with_element(Element::I64)) * to.words
            }
            _ => Cost::BASIC,
        }
    }
}
