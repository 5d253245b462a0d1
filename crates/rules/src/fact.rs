//! The closed list of questions that a rule may ask about values.

use theriac_base::{ApInt, IntPredicate, Op};

use crate::{Evaluator, Kinds};

/// What the operands and the answer of a fact must look like.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Signature {
    /// It takes one value, and the answer has that value's type.
    Bits,
    /// It takes one float, and the answer is an `i32`.
    Classes,
    Unary(Kinds),
    /// It takes two values of one type.
    Binary(Kinds),
    /// It takes two `i1` values.
    Conditions,
    /// It takes two values of any types.
    Unrelated,
}

macro_rules! facts {
    ($($(#[$doc:meta])* $fact:ident = $name:literal, $signature:expr;)*) => {
        /// An analysis gives the answer, which is a constant. A proof knows only what the answer
        /// promises; in particular, a "no" promises nothing.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum Fact { $($(#[$doc])* $fact),* }

        impl Fact {
            pub const ALL: &[Fact] = &[$(Fact::$fact),*];

            pub fn name(self) -> &'static str {
                match self { $(Fact::$fact => $name),* }
            }

            pub(crate) fn signature(self) -> Signature {
                use Signature::*;
                match self { $(Fact::$fact => $signature),* }
            }
        }
    };
}

facts! {
    KnownZero = "known_zero", Bits;
    KnownOne = "known_one", Bits;
    UnsignedMin = "lowest", Bits;
    UnsignedMax = "highest", Bits;
    SignedMin = "signed_lowest", Bits;
    SignedMax = "signed_highest", Bits;
    /// At least this many leading bits are equal.
    SignBits = "sign_bits", Bits;
    /// The classes that a float may be in, as the mask of `llvm.is.fpclass`.
    FloatClasses = "float_classes", Classes;
    NonZero = "non_zero", Unary(Kinds::INT_OR_POINTER);
    PowerOfTwo = "known_pow2", Unary(Kinds::INT);
    PowerOfTwoOrZero = "known_pow2_or_zero", Unary(Kinds::INT);
    NotPoison = "not_poison", Unary(Kinds::ANY);
    /// Every read gives the same value, which may be poison.
    NotUndef = "not_undef", Unary(Kinds::ANY);
    NonEqual = "non_equal", Binary(Kinds::INT_OR_POINTER);
    NoCommonBits = "no_common_bits", Binary(Kinds::INT);
    AddIsNuw = "add_is_nuw", Binary(Kinds::INT);
    AddIsNsw = "add_is_nsw", Binary(Kinds::INT);
    SubIsNuw = "sub_is_nuw", Binary(Kinds::INT);
    SubIsNsw = "sub_is_nsw", Binary(Kinds::INT);
    MulIsNuw = "mul_is_nuw", Binary(Kinds::INT);
    MulIsNsw = "mul_is_nsw", Binary(Kinds::INT);
    KnownUlt = "known_ult", Binary(Kinds::INT);
    KnownUle = "known_ule", Binary(Kinds::INT);
    KnownSlt = "known_slt", Binary(Kinds::INT);
    KnownSle = "known_sle", Binary(Kinds::INT);
    TrueImpliesTrue = "true_implies_true", Conditions;
    TrueImpliesFalse = "true_implies_false", Conditions;
    FalseImpliesTrue = "false_implies_true", Conditions;
    FalseImpliesFalse = "false_implies_false", Conditions;
    /// Where the first value is poison, so is the second.
    ImpliesPoison = "implies_poison", Unrelated;
    OneUse = "one_use", Unary(Kinds::ANY);
    IsConstant = "is_constant", Unary(Kinds::ANY);
    IsVector = "is_vector", Unary(Kinds::ANY);
    /// Its complement needs no more instructions than it does.
    FreeToInvert = "free_to_invert", Unary(Kinds::INT);
    /// On this target, the type of the second value is no worse to compute in than that of the
    /// first.
    PrefersType = "prefers_type", Unrelated;
}

/// What an answer tells a proof.
pub enum Promise<Bits> {
    Nothing,
    /// Unless an operand is poison, this `i1` is 1.
    Holds(Bits),
    /// Unless the operand is poison, it is in one of the classes of the answer.
    InClasses,
    /// If the answer is 1, the operand is not poison.
    NotPoison,
    /// If the answer is 1, all reads of the operand agree.
    NotUndef,
    /// If the answer is 1 and the first operand is poison, so is the second.
    ImpliesPoison,
}

impl Fact {
    pub fn from_name(name: &str) -> Option<Fact> {
        Fact::ALL.iter().copied().find(|fact| fact.name() == name)
    }

    /// Whether it says nothing about the bits of its operands.
    pub(crate) fn ignores_value(self) -> bool {
        matches!(self.signature(), Signature::Unrelated | Signature::Unary(Kinds::ANY))
    }

    /// The meaning of `answer` for operands with the bits `a` and `b`, where `a` is `width` wide.
    pub fn promise<E: Evaluator>(
        self,
        evaluator: &mut E,
        answer: &E::Bits,
        [a, b]: [&E::Bits; 2],
        width: u32,
    ) -> Promise<E::Bits> {
        use IntPredicate::*;
        let e = evaluator;
        let is_zero = |e: &mut E, bits: &E::Bits| {
            let zero = e.literal(ApInt::zero(width));
            e.compare(Eq, bits, &zero)
        };
        let not = |e: &mut E, bit: &E::Bits| {
            let one = e.literal(ApInt::from_bool(true));
            e.binary(Op::Xor, bit, &one)
        };
        let no_overflow = |e: &mut E, op| {
            let overflows = e.overflows(op, a, b);
            not(e, &overflows)
        };
        let claim = match self {
            Fact::KnownZero => {
                let common = e.binary(Op::And, a, answer);
                return Promise::Holds(is_zero(e, &common));
            }
            Fact::KnownOne => {
                let common = e.binary(Op::And, a, answer);
                return Promise::Holds(e.compare(Eq, &common, answer));
            }
            Fact::UnsignedMin => return Promise::Holds(e.compare(Uge, a, answer)),
            Fact::UnsignedMax => return Promise::Holds(e.compare(Ule, a, answer)),
            Fact::SignedMin => return Promise::Holds(e.compare(Sge, a, answer)),
            Fact::SignedMax => return Promise::Holds(e.compare(Sle, a, answer)),
            Fact::SignBits => {
                let last = e.literal(ApInt::from_u64(width, u64::from(width - 1)));
                let sign = e.binary(Op::AShr, a, &last);
                let differing = e.binary(Op::Xor, a, &sign);
                let count = e.unary(Op::Ctlz, &differing);
                return Promise::Holds(e.compare(Uge, &count, answer));
            }
            Fact::FloatClasses => return Promise::InClasses,
            Fact::NotPoison => return Promise::NotPoison,
            Fact::NotUndef => return Promise::NotUndef,
            Fact::ImpliesPoison => return Promise::ImpliesPoison,
            Fact::OneUse
            | Fact::IsConstant
            | Fact::IsVector
            | Fact::FreeToInvert
            | Fact::PrefersType => return Promise::Nothing,
            Fact::NonZero => {
                let zero = is_zero(e, a);
                not(e, &zero)
            }
            Fact::PowerOfTwo => e.is_power_of_two(a),
            Fact::PowerOfTwoOrZero => {
                let (power, zero) = (e.is_power_of_two(a), is_zero(e, a));
                e.binary(Op::Or, &power, &zero)
            }
            Fact::NonEqual => e.compare(Ne, a, b),
            Fact::NoCommonBits => {
                let common = e.binary(Op::And, a, b);
                is_zero(e, &common)
            }
            Fact::AddIsNuw => no_overflow(e, Op::UAddWithOverflow),
            Fact::AddIsNsw => no_overflow(e, Op::SAddWithOverflow),
            Fact::SubIsNuw => no_overflow(e, Op::USubWithOverflow),
            Fact::SubIsNsw => no_overflow(e, Op::SSubWithOverflow),
            Fact::MulIsNuw => no_overflow(e, Op::UMulWithOverflow),
            Fact::MulIsNsw => no_overflow(e, Op::SMulWithOverflow),
            Fact::KnownUlt => e.compare(Ult, a, b),
            Fact::KnownUle | Fact::TrueImpliesTrue => e.compare(Ule, a, b),
            Fact::KnownSlt => e.compare(Slt, a, b),
            Fact::KnownSle => e.compare(Sle, a, b),
            Fact::TrueImpliesFalse => {
                let both = e.binary(Op::And, a, b);
                not(e, &both)
            }
            Fact::FalseImpliesTrue => e.binary(Op::Or, a, b),
            Fact::FalseImpliesFalse => e.compare(Uge, a, b),
        };
        Promise::Holds(e.compare(Ule, answer, &claim))
    }
}
