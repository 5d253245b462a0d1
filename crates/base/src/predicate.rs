//! The predicates of `icmp` and `fcmp`.

#[doc(alias("ICmpInst", "CmpPredicate"))]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub enum IntPredicate {
    Eq,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

impl IntPredicate {
    pub const ALL: [IntPredicate; 10] = {
        use IntPredicate::*;
        [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle]
    };

    pub fn name(self) -> &'static str {
        ["eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|predicate| predicate.name() == name)
    }

    /// Returns the predicate that holds exactly when `self` does not.
    #[doc(alias = "getInversePredicate")]
    pub fn inverse(self) -> Self {
        use IntPredicate::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    /// Returns the same comparison with its operands exchanged.
    #[doc(alias = "getSwappedPredicate")]
    pub fn swapped(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    /// Swaps signed and unsigned. Equalities are unchanged.
    pub fn flipped_signedness(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Sgt, Sge, Slt, Sle, Ugt, Uge, Ult, Ule][self as usize]
    }

    /// Swaps strict and non-strict, such as `<` and `<=`. Equalities are unchanged.
    pub fn flipped_strictness(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Uge, Ugt, Ule, Ult, Sge, Sgt, Sle, Slt][self as usize]
    }

    pub fn is_equality(self) -> bool {
        self <= Self::Ne
    }

    pub fn is_signed(self) -> bool {
        self >= Self::Sgt
    }

    pub fn is_unsigned(self) -> bool {
        !self.is_equality() && !self.is_signed()
    }

    pub fn is_true_when_equal(self) -> bool {
        matches!(self, Self::Eq | Self::Uge | Self::Ule | Self::Sge | Self::Sle)
    }
}

/// The discriminant is the set of outcomes for which the comparison holds:
/// 1 equal, 2 greater, 4 less, 8 unordered.
#[doc(alias = "FCmpInst")]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub enum FloatPredicate {
    False,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Uno,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    True,
}

impl FloatPredicate {
    pub const EQUAL: u8 = 1;
    pub const GREATER: u8 = 2;
    pub const LESS: u8 = 4;
    pub const UNORDERED: u8 = 8;

    pub const ALL: [FloatPredicate; 16] = {
        use FloatPredicate::*;
        [False, Oeq, Ogt, Oge, Olt, Ole, One, Ord, Uno, Ueq, Ugt, Uge, Ult, Ule, Une, True]
    };

    pub fn name(self) -> &'static str {
        [
            "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge",
            "ult", "ule", "une", "true",
        ][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|predicate| predicate.name() == name)
    }

    pub fn outcomes(self) -> u8 {
        self as u8
    }

    pub fn from_outcomes(outcomes: u8) -> Self {
        Self::ALL[usize::from(outcomes & 15)]
    }

    /// Returns the predicate that holds exactly when `self` does not.
    pub fn inverse(self) -> Self {
        Self::from_outcomes(!self.outcomes())
    }

    /// Returns the same comparison with its operands exchanged.
    pub fn swapped(self) -> Self {
        let outcomes = self.outcomes();
        let kept = outcomes & (Self::EQUAL | Self::UNORDERED);
        Self::from_outcomes(kept | (outcomes & Self::GREATER) << 1 | (outcomes & Self::LESS) >> 1)
    }
}
