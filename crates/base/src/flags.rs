//! The poison-generating and fast-math flags of instructions.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// A set of flags. Dropping any of them from an instruction is always sound.
#[doc(alias("FastMathFlags", "GEPNoWrapFlags"))]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Flags(u16);

impl Flags {
    pub const NONE: Flags = Flags(0);
    /// This flag implies [`Flags::NUSW`], which is always set with it.
    pub const INBOUNDS: Flags = Flags(1);
    pub const NUSW: Flags = Flags(1 << 1);
    pub const NUW: Flags = Flags(1 << 2);
    pub const NSW: Flags = Flags(1 << 3);
    pub const EXACT: Flags = Flags(1 << 4);
    pub const DISJOINT: Flags = Flags(1 << 5);
    pub const NNEG: Flags = Flags(1 << 6);
    pub const SAMESIGN: Flags = Flags(1 << 7);
    pub const REASSOC: Flags = Flags(1 << 8);
    pub const NNAN: Flags = Flags(1 << 9);
    pub const NINF: Flags = Flags(1 << 10);
    pub const NSZ: Flags = Flags(1 << 11);
    pub const ARCP: Flags = Flags(1 << 12);
    pub const CONTRACT: Flags = Flags(1 << 13);
    pub const AFN: Flags = Flags(1 << 14);

    pub const WRAP: Flags = Self::NUW.union(Self::NSW);
    pub const GEP: Flags = Self::INBOUNDS.union(Self::NUSW).union(Self::NUW);
    pub const FAST: Flags = Flags(0x7f00);
    /// The flags whose violation gives poison. The others only license rewrites.
    pub const POISON_GENERATING: Flags = Flags(0x00ff).union(Self::NNAN).union(Self::NINF);

    /// Each single flag with its spelling, in the order LLVM prints them.
    pub const NAMED: [(Flags, &'static str); 15] = [
        (Self::INBOUNDS, "inbounds"),
        (Self::NUSW, "nusw"),
        (Self::NUW, "nuw"),
        (Self::NSW, "nsw"),
        (Self::EXACT, "exact"),
        (Self::DISJOINT, "disjoint"),
        (Self::NNEG, "nneg"),
        (Self::SAMESIGN, "samesign"),
        (Self::REASSOC, "reassoc"),
        (Self::NNAN, "nnan"),
        (Self::NINF, "ninf"),
        (Self::NSZ, "nsz"),
        (Self::ARCP, "arcp"),
        (Self::CONTRACT, "contract"),
        (Self::AFN, "afn"),
    ];

    /// Returns the flags that a keyword stands for: `fast` and `inbounds` give several.
    pub fn from_name(name: &str) -> Option<Flags> {
        match name {
            "fast" => Some(Self::FAST),
            "inbounds" => Some(Self::INBOUNDS | Self::NUSW),
            _ => Self::NAMED.iter().find(|named| named.1 == name).map(|named| named.0),
        }
    }

    pub const fn bits(self) -> u16 {
        self.0
    }

    pub const fn from_bits(bits: u16) -> Flags {
        Flags(bits & 0x7fff)
    }

    pub const fn union(self, other: Flags) -> Flags {
        Flags(self.0 | other.0)
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    pub const fn contains(self, other: Flags) -> bool {
        self.0 & other.0 == other.0
    }

    pub const fn intersects(self, other: Flags) -> bool {
        self.0 & other.0 != 0
    }

    /// Returns these flags if `condition` holds, and none otherwise.
    pub const fn when(self, condition: bool) -> Flags {
        if condition { self } else { Self::NONE }
    }

    /// Returns the single flags in the set, with their spellings.
    pub fn iter(self) -> impl Iterator<Item = (Flags, &'static str)> {
        Self::NAMED.into_iter().filter(move |(flag, _)| self.contains(*flag))
    }
}

impl BitOr for Flags {
    type Output = Flags;
    fn bitor(self, other: Flags) -> Flags {
        self.union(other)
    }
}

impl BitOrAssign for Flags {
    fn bitor_assign(&mut self, other: Flags) {
        self.0 |= other.0;
    }
}

impl BitAnd for Flags {
    type Output = Flags;
    fn bitand(self, other: Flags) -> Flags {
        Flags(self.0 & other.0)
    }
}

impl Sub for Flags {
    type Output = Flags;
    fn sub(self, other: Flags) -> Flags {
        Flags(self.0 & !other.0)
    }
}

impl fmt::Debug for Flags {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_set().entries(self.iter().map(|(_, name)| name)).finish()
    }
}
