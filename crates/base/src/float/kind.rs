//! The floating-point formats.

#[doc(alias = "fltSemantics")]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub enum FloatKind {
    Half,
    BFloat,
    Float,
    Double,
    X86Fp80,
    Fp128,
    PpcFp128,
}

impl FloatKind {
    pub const ALL: [FloatKind; 7] = {
        use FloatKind::*;
        [Half, BFloat, Float, Double, X86Fp80, Fp128, PpcFp128]
    };

    /// Returns the name of the type in LLVM IR.
    pub fn name(self) -> &'static str {
        ["half", "bfloat", "float", "double", "x86_fp80", "fp128", "ppc_fp128"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.name() == name)
    }

    pub fn bits(self) -> u32 {
        [16, 16, 32, 64, 80, 128, 128][self as usize]
    }

    /// Returns the bits of the significand, its leading one included.
    pub fn precision(self) -> u32 {
        [11, 8, 24, 53, 64, 113, 106][self as usize]
    }

    pub fn exponent_bits(self) -> u32 {
        [5, 8, 8, 11, 15, 15, 11][self as usize]
    }

    /// Returns the exponent of the largest finite value, which is also the bias.
    pub fn max_exponent(self) -> i32 {
        (1 << (self.exponent_bits() - 1)) - 1
    }

    /// Returns whether the format is a sign, an exponent and a fraction with an implicit leading
    /// one.
    pub fn is_ieee(self) -> bool {
        !matches!(self, Self::X86Fp80 | Self::PpcFp128)
    }
}
