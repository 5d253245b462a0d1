//! Arithmetic on the constants of a tree, whether they are integers, floats or vectors.

use super::plan::Plan;
use theriac_analysis::fold_constant;
use theriac_base::{Flags, Float, Op};
use theriac_ir::{Constant, Detail, Value};

impl Plan<'_> {
    pub(super) fn is_float(&self) -> bool {
        self.view.cx.scalar_type(self.ty).is_float()
    }

    /// Returns `add`, `sub` or `mul` as it is spelt for this tree's type.
    pub(super) fn typed(&self, op: Op) -> Op {
        match op {
            Op::Add if self.is_float() => Op::FAdd,
            Op::Sub if self.is_float() => Op::FSub,
            Op::Mul if self.is_float() => Op::FMul,
            _ => op,
        }
    }

    /// Returns whether a value is a constant with a plain number in every lane. Anything else, such
    /// as `undef` or an address, is an operand like any variable.
    pub(super) fn is_number(&self, value: Value) -> bool {
        let cx = self.view.cx;
        let is_scalar = |&lane: &Value| {
            lane.as_inline_int().is_some()
                || matches!(cx.constant(lane), Some(Constant::Int(_) | Constant::Float(_)))
        };
        match cx.constant(value) {
            Some(Constant::Zero) => true,
            Some(Constant::Splat(_) | Constant::Aggregate(_)) => {
                cx.constant_operands(value).iter().all(is_scalar)
            }
            _ => is_scalar(&value),
        }
    }

    pub(super) fn one(&self) -> Value {
        let cx = self.view.cx;
        match cx.scalar_type(self.ty).float_kind() {
            Some(kind) => cx.float(self.ty, Float::one(kind).to_apint()),
            None => cx.small_int(self.ty, 1),
        }
    }

    pub(super) fn fold(&self, op: Op, operands: &[Value]) -> Option<Value> {
        fold_constant(self.view, self.typed(op), self.ty, Flags::NONE, Detail::None, operands)
    }

    pub(super) fn minus(&self, number: Value) -> Option<Value> {
        match self.is_float() {
            true => self.fold(Op::FNeg, &[number]),
            false => self.fold(Op::Sub, &[self.view.cx.zero(self.ty), number]),
        }
    }

    /// Also matches `-0.0`, since every float in a tree is `nsz`.
    pub(super) fn is_zero(&self, number: Value) -> bool {
        let cx = self.view.cx;
        cx.is_zero(number) || self.is_float() && self.minus(number).is_some_and(|n| cx.is_zero(n))
    }
}
