//! Computes in narrower lanes what the source language promoted to `int`, so that more fit in a
//! register. A tree under a `trunc` or an `icmp` narrows if all its leaves are narrow or invariant.

use super::Builder;
use crate::loops::vectorize::plan::{Id, Kind};
use smallvec::SmallVec;
use theriac_analysis::Query;
use theriac_base::{Flags, Op};
use theriac_ir::{Detail, Type, Value};

const LANE_WIDTHS: [u32; 3] = [8, 16, 32];
/// How many instructions are examined for one root and width.
const BUDGET: u32 = 96;

impl Builder<'_, '_> {
    pub(super) fn resize(&mut self, extension: Op, id: Id, to: Type) -> Id {
        match self.ty(id).int_width().cmp(&to.int_width()) {
            std::cmp::Ordering::Less => self.operation(extension, to, &[id]),
            std::cmp::Ordering::Equal => id,
            std::cmp::Ordering::Greater => self.operation(Op::Trunc, to, &[id]),
        }
    }

    fn narrower_widths(&self, value: Value) -> impl Iterator<Item = u32> + use<> {
        let own = self.view.ty(value).int_width().unwrap_or(0);
        LANE_WIDTHS.into_iter().filter(move |&width| width < own)
    }

    #[doc(alias = "computeMinimumValueSizes")]
    pub(super) fn truncation(&mut self, trunc: Value) -> Option<Id> {
        let (source, ty) = (self.view.operand(trunc, 0), self.view.ty(trunc));
        let demanded = ty.int_width()?;
        let mut widths = self.narrower_widths(source).filter(|&width| width >= demanded);
        let Some(width) = widths.find(|&it| self.can_narrow(source, demanded, it, &mut { BUDGET }))
        else {
            return self.lane_by_lane(trunc);
        };
        let narrow = self.narrow(source, Type::int(width))?;
        Some(self.resize(Op::ZExt, narrow, ty))
    }

    pub(super) fn comparison(&mut self, icmp: Value) -> Option<Id> {
        let sides: [Value; 2] = self.view.matches(icmp, Op::ICmp)?;
        let mut predicate = self.view.int_predicate(icmp)?;
        for width in self.narrower_widths(sides[0]) {
            if !sides.iter().all(|&side| self.can_narrow(side, width, width, &mut { BUDGET })) {
                continue;
            }
            // Sign extension keeps both orders. After zero extension, both are the unsigned one.
            if !self.all_fit(&sides, width, true) {
                if !self.all_fit(&sides, width, false) {
                    continue;
                }
                if predicate.is_signed() {
                    predicate = predicate.flipped_signedness();
                }
            }
            let ty = Type::int(width);
            let operands = [self.narrow(sides[0], ty)?, self.narrow(sides[1], ty)?];
            let kind = Kind::Operation(Op::ICmp, Flags::NONE, Detail::IntCompare(predicate));
            return Some(self.add(kind, Type::I1, &operands));
        }
        self.lane_by_lane(icmp)
    }

    /// Returns whether each value is the extension of its lowest `width` bits.
    fn all_fit(&self, values: &[Value], width: u32, signed: bool) -> bool {
        values.iter().all(|&value| {
            let range = Query::new(self.view).range(value);
            match signed {
                true => {
                    range.signed_min() >= -1 << (width - 1) && range.signed_max() < 1 << (width - 1)
                }
                false => range.unsigned_max() >> width == 0,
            }
        })
    }

    /// Returns whether [`Builder::narrow`] gets the lowest `demanded` bits right at this width.
    fn can_narrow(&mut self, value: Value, demanded: u32, width: u32, budget: &mut u32) -> bool {
        use Op::*;
        let (view, op) = (self.view, self.view.op(value));
        if self.body.is_invariant(value) || matches!(op, Phi | Trunc) && self.is_linear(value) {
            return true;
        }
        let Some(left) = budget.checked_sub(1) else { return false };
        *budget = left;
        let operands = view.operands(value);
        let amount = || view.cx.unsigned_value(operands[1]).filter(|&amount| amount < width.into());
        let (sources, demanded) = match op {
            ZExt | SExt if view.ty(operands[0]).int_width() <= Some(width) => return true,
            ZExt | SExt | Trunc | Add | Sub | Mul | And | Or | Xor => (operands, demanded),
            Phi if view.block_of(value) != Some(self.body.simple.header) => (operands, demanded),
            Select => (&operands[1..], demanded),
            Shl if amount().is_some() => (&operands[..1], demanded),
            LShr | AShr => match amount().map(|amount| demanded + amount as u32) {
                Some(needed) if needed <= width => (&operands[..1], needed),
                Some(_) if self.all_fit(&operands[..1], width, op == AShr) => {
                    (&operands[..1], width)
                }
                _ => return false,
            },
            UDiv | URem if operands[1].is_constant() && self.all_fit(operands, width, false) => {
                (operands, width)
            }
            UMin | UMax if self.all_fit(operands, width, false) => (operands, width),
            SMin | SMax if self.all_fit(operands, width, true) => (operands, width),
            Abs if self.all_fit(&operands[..1], width, true) => (&operands[..1], width),
            _ => return false,
        };
        sources.iter().all(|&source| self.can_narrow(source, demanded, width, budget))
    }

    fn narrow(&mut self, value: Value, ty: Type) -> Option<Id> {
        let (view, op) = (self.view, self.view.op(value));
        self.memoized(value, ty, |this| {
            let operands = view.operands(value);
            let narrowed: SmallVec<[Id; 3]> = match op {
                _ if this.body.is_invariant(value) => {
                    let wide = this.invariant(value);
                    return Some(this.resize(Op::ZExt, wide, ty));
                }
                Op::Phi | Op::Trunc if this.is_linear(value) => return this.induction(value, ty),
                Op::Phi => return this.blend(value, |this, value| this.narrow(value, ty)),
                Op::ZExt | Op::SExt if view.ty(operands[0]).int_width() <= ty.int_width() => {
                    let source = this.widen(operands[0])?;
                    return Some(this.resize(op, source, ty));
                }
                Op::ZExt | Op::SExt | Op::Trunc => return this.narrow(operands[0], ty),
                Op::Select => smallvec::smallvec![
                    this.widen(operands[0])?,
                    this.narrow(operands[1], ty)?,
                    this.narrow(operands[2], ty)?,
                ],
                Op::Abs => {
                    smallvec::smallvec![this.narrow(operands[0], ty)?, this.invariant(Value::FALSE)]
                }
                _ => operands.iter().map(|&it| this.narrow(it, ty)).collect::<Option<_>>()?,
            };
            Some(this.operation(op, ty, &narrowed))
        })
    }
}
