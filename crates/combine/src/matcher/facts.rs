//! Answers the questions that rules ask, from the analyses.

use theriac_analysis::{MAX_WIDTH, Query};
use theriac_base::{ApInt, IntPredicate, Op};
use theriac_ir::Value;
use theriac_rules::Fact;

use crate::instcombine::{is_free_to_invert, prefers_type};

const ALL_FLOAT_CLASSES: u64 = 0x3ff;

/// The answer that holds of every value.
pub(super) fn unknown_answer(fact: Fact, width: u32) -> ApInt {
    match fact {
        Fact::UnsignedMax => ApInt::all_ones(width),
        Fact::SignedMin => ApInt::signed_min(width),
        Fact::SignedMax => ApInt::signed_max(width),
        Fact::FloatClasses => ApInt::from_u64(width, ALL_FLOAT_CLASSES),
        _ => ApInt::zero(width),
    }
}

pub(super) fn answer(q: Query, fact: Fact, a: Value, b: Value, width: u32) -> ApInt {
    let view = q.view;
    let holds = |predicate| q.compare(predicate, a, b) == Some(true);
    let implies = |given, then| q.implies(a, given, b) == Some(then);
    ApInt::from_bool(match fact {
        Fact::KnownZero => return q.known_bits(a).zeros(),
        Fact::KnownOne => return q.known_bits(a).ones(),
        Fact::UnsignedMin | Fact::UnsignedMax | Fact::SignedMin | Fact::SignedMax
            if width > MAX_WIDTH =>
        {
            return unknown_answer(fact, width);
        }
        Fact::UnsignedMin => return ApInt::from_u128(width, q.range(a).unsigned_min()),
        Fact::UnsignedMax => return ApInt::from_u128(width, q.range(a).unsigned_max()),
        Fact::SignedMin => return ApInt::from_i128(width, q.range(a).signed_min()),
        Fact::SignedMax => return ApInt::from_i128(width, q.range(a).signed_max()),
        Fact::SignBits => return ApInt::from_u64(width, q.sign_bits(a).into()),
        Fact::FloatClasses => return ApInt::from_u64(width, q.float_classes(a).classes.into()),
        Fact::NonZero => q.is_non_zero(a),
        Fact::PowerOfTwo => q.is_power_of_two(a, false),
        Fact::PowerOfTwoOrZero => q.is_power_of_two(a, true),
        Fact::NotPoison => q.is_not_poison(a),
        Fact::NotUndef => q.is_not_undef(a),
        Fact::ImpliesPoison => q.implies_poison(a, b),
        Fact::OneUse => view.has_one_use(a),
        Fact::IsConstant => a.is_constant(),
        Fact::IsVector => view.ty(a).is_vector(),
        Fact::FreeToInvert => is_free_to_invert(view, a),
        Fact::PrefersType => prefers_type(view.cx, view.ty(a), view.ty(b)),
        // One may be part of a scalar condition, and the other a vector.
        _ if view.ty(a) != view.ty(b) => false,
        Fact::NonEqual => q.are_unequal(a, b),
        Fact::NoCommonBits => q.have_no_common_bits(a, b),
        Fact::AddIsNuw => q.never_overflows(Op::Add, false, a, b),
        Fact::AddIsNsw => q.never_overflows(Op::Add, true, a, b),
        Fact::SubIsNuw => q.never_overflows(Op::Sub, false, a, b),
        Fact::SubIsNsw => q.never_overflows(Op::Sub, true, a, b),
        Fact::MulIsNuw => q.never_overflows(Op::Mul, false, a, b),
        Fact::MulIsNsw => q.never_overflows(Op::Mul, true, a, b),
        Fact::KnownUlt => holds(IntPredicate::Ult),
        Fact::KnownUle => holds(IntPredicate::Ule),
        Fact::KnownSlt => holds(IntPredicate::Slt),
        Fact::KnownSle => holds(IntPredicate::Sle),
        Fact::TrueImpliesTrue => implies(true, true),
        Fact::TrueImpliesFalse => implies(true, false),
        Fact::FalseImpliesTrue => implies(false, true),
        Fact::FalseImpliesFalse => implies(false, false),
    })
}
