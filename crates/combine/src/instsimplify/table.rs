//! The simplifications that are not rules.

use theriac_base::Op;
use theriac_ir::Value;

use super::simplifier::fold_constants;
use super::{
    Simplifier, address, aggregate, equality, float, intrinsic, operands, phi, thread, vector,
};
use crate::Expression;
use crate::log::{Cause, first_change};

/// A name for traces, and a function that gives a constant or an existing value.
type Simplification = (&'static str, fn(&Simplifier, Expression) -> Option<Value>);

/// These are tried first, if some operand is a constant.
#[inline]
pub(super) fn on_constants(op: Op, s: &Simplifier, e: Expression) -> Option<(Value, Cause)> {
    first_change!(
        s,
        e,
        match op {
            _ => [
                ("fold-constants", fold_constants),
                ("undefined-operand", operands::undefined_operand),
                ("special-float-operand", float::special_operand),
            ],
        }
    )
}

const REASSOCIATE: Simplification = ("reassociate-away", operands::reassociate);
const OVER_SELECT: Simplification = ("thread-over-select", thread::over_select);
const OVER_PHI: Simplification = ("thread-over-phi", thread::over_phi);
const BITWISE: Simplification = ("truth-table", operands::bitwise);
const EQUAL_OPERANDS: Simplification = ("equal-operands", operands::equal_operands);
const UNDER_EQUALITY: Simplification = ("logic-under-equality", equality::logic);

#[inline]
pub(super) fn after_rules(op: Op, s: &Simplifier, e: Expression) -> Option<(Value, Cause)> {
    first_change!(
        s,
        e,
        match op {
            Op::Add => [REASSOCIATE],
            Op::Xor => [BITWISE, REASSOCIATE, EQUAL_OPERANDS],
            Op::Sub => [
                EQUAL_OPERANDS,
                ("reassociate-away", operands::reassociate_difference),
                ("constant-distance", address::constant_distance),
            ],
            Op::Mul => [REASSOCIATE, OVER_SELECT, OVER_PHI],
            Op::And | Op::Or =>
                [BITWISE, REASSOCIATE, UNDER_EQUALITY, OVER_SELECT, OVER_PHI, EQUAL_OPERANDS],
            Op::UCmp | Op::SCmp => [EQUAL_OPERANDS],
            Op::SMulFix | Op::SMulFixSat =>
                [("fixed-point-product", operands::fixed_point_product)],
            Op::Shl | Op::LShr | Op::AShr | Op::UDiv | Op::SDiv | Op::URem | Op::SRem =>
                [OVER_SELECT, OVER_PHI, EQUAL_OPERANDS],
            Op::ICmp => [("known-comparison", operands::known_comparison), OVER_SELECT, OVER_PHI],
            Op::FCmp =>
                [("known-float-comparison", float::known_comparison), OVER_SELECT, OVER_PHI],
            Op::Fabs => [("known-sign", float::known_sign)],
            Op::Select => [
                ("known-condition", operands::known_condition),
                ("select-under-equality", equality::select),
            ],
            Op::Phi => [("phi-of-one-value", phi::single_value)],
            Op::GetElementPtr => [("gep-goes-nowhere", address::gep)],
            Op::BitCast => [("cast-round-trip", address::round_trip)],
            Op::PtrToInt =>
                [("cast-round-trip", address::round_trip), ("known-address", address::of_end)],
            Op::PtrMask => [("needless-pointer-mask", address::mask)],
            Op::Load => [("load-of-constant", address::constant_load)],
            Op::ExtractValue => [("extract-inserted-field", aggregate::extract)],
            Op::InsertValue => [("insert-same-field", aggregate::insert)],
            Op::ExtractElement => [("extract-known-lane", vector::extract)],
            Op::InsertElement => [("insert-same-lane", vector::insert)],
            Op::ShuffleVector => [("shuffle-in-place", vector::shuffle)],
            Op::VectorReverse => [("reverse-in-place", vector::reverse)],
            Op::Call => [("other-intrinsic", intrinsic::call)],
            Op::VScale => [("known-vscale", intrinsic::vscale)],
            Op::VectorExtract | Op::VectorInsert => [("subvector-in-place", intrinsic::subvector)],
            _ => [],
        }
    )
}
