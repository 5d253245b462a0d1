//! Scalar operations with an `undef` operand.

use super::Fold;
use crate::definition::scalar_of;
use theriac_base::{ApInt, Float, FloatPredicate, Op};
use theriac_ir::{Detail, Type, Value};
use theriac_semantics::FloatEnvironment;

impl Fold<'_> {
    /// Returns the result that LLVM chooses. `None` means that each undef is to be read as zero.
    pub(super) fn with_undef(self, ty: Type, operands: &[Value]) -> Option<Value> {
        use Op::*;
        let cx = self.view.cx;
        let all_undef = operands.iter().all(|&operand| cx.is_undef(operand));
        let other = operands.iter().copied().find(|&operand| !cx.is_undef(operand));
        let other_int = other.and_then(|other| cx.int_value(other));
        let (undef, width) = (cx.undef(ty), scalar_of(cx, ty)?.width());
        let source_width = scalar_of(cx, cx.constant_type(operands[0]))?.width();
        let int = |value: ApInt| cx.int(ty, &value);
        let keeps_subnormals =
            || crate::float_environment(self.view) == FloatEnvironment::default();
        Some(match self.op {
            Xor if all_undef => cx.zero(ty),
            Add | Sub | Xor | Trunc | FNeg | FPToUI | FPToSI | Bswap | BitReverse => undef,
            PtrToInt | PtrToAddr | IntToPtr if width <= source_width => undef,
            And | Or | Mul | UMin | UMax | SMin | SMax | UAddSat | SAddSat | USubSat | SSubSat
            | Fshl | Fshr
                if all_undef =>
            {
                undef
            }
            Mul if other_int.as_ref().is_some_and(|factor| factor.bit(0)) => undef,
            And | Mul | UMin | USubSat | SSubSat | UCmp | SCmp | PtrToInt | IntToPtr => cx.zero(ty),
            Or | UMax | UAddSat | SAddSat => int(ApInt::all_ones(width)),
            SMin => int(ApInt::signed_min(width)),
            SMax => int(ApInt::signed_max(width)),
            UDiv | SDiv | URem | SRem | Shl | LShr | AShr if cx.is_undef(operands[1]) => {
                cx.poison(ty)
            }
            UDiv | SDiv if other_int.as_ref().is_some_and(ApInt::is_one) => undef,
            Shl | LShr | AShr if cx.is_zero(operands[1]) => undef,
            Ctlz | Cttz | Abs if operands[1] == Value::TRUE => cx.poison(ty),
            Ctlz | Cttz => cx.zero(ty),
            // No remainder is infinite, so `frem` cannot give every value.
            FAdd | FSub | FMul | FDiv | FPTrunc if all_undef && keeps_subnormals() => undef,
            FAdd | FSub | FMul | FDiv | FRem | Fma | FMulAdd => {
                cx.float(ty, Float::nan(ty.float_kind()?).to_apint())
            }
            MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum if keeps_subnormals() => {
                other.unwrap_or(undef)
            }
            ICmp | FCmp => match self.detail {
                Detail::IntCompare(predicate) if predicate.is_equality() || all_undef => undef,
                Detail::IntCompare(predicate) => Value::bool(predicate.is_true_when_equal()),
                Detail::FloatCompare(predicate) => {
                    Value::bool(predicate.outcomes() & FloatPredicate::UNORDERED != 0)
                }
                _ => return None,
            },
            _ => return None,
        })
    }
}
