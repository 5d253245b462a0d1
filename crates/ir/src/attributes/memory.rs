//! The values of the `memory` and `captures` attributes.

/// Whether something is read, written, both or neither.
#[doc(alias = "ModRefInfo")]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct ModRef(u8);

impl ModRef {
    pub const NONE: ModRef = ModRef(0);
    pub const READ: ModRef = ModRef(1);
    pub const WRITE: ModRef = ModRef(2);
    pub const READ_WRITE: ModRef = ModRef(3);

    pub fn reads(self) -> bool {
        self.0 & 1 != 0
    }

    pub fn writes(self) -> bool {
        self.0 & 2 != 0
    }

    pub fn union(self, other: ModRef) -> ModRef {
        ModRef(self.0 | other.0)
    }

    pub fn intersect(self, other: ModRef) -> ModRef {
        ModRef(self.0 & other.0)
    }
}

#[doc(alias = "IRMemLocation")]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum MemoryKind {
    Argument,
    Inaccessible,
    Errno,
    Other,
    Target0,
    Target1,
}

impl MemoryKind {
    pub const ALL: [MemoryKind; 6] = {
        use MemoryKind::*;
        [Argument, Inaccessible, Errno, Other, Target0, Target1]
    };
}

/// A [`ModRef`] for each [`MemoryKind`]. The bits are the `memory` attribute's integer.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct MemoryEffects(pub u16);

impl MemoryEffects {
    pub const NONE: MemoryEffects = MemoryEffects(0);
    pub const ANY: MemoryEffects = MemoryEffects::everywhere(ModRef::READ_WRITE);

    pub const fn everywhere(access: ModRef) -> MemoryEffects {
        MemoryEffects(access.0 as u16 * 0b0101_0101_0101)
    }

    pub const fn only(kind: MemoryKind, access: ModRef) -> MemoryEffects {
        MemoryEffects::NONE.with(kind, access)
    }

    pub const fn with(self, kind: MemoryKind, access: ModRef) -> MemoryEffects {
        let shift = 2 * kind as u16;
        MemoryEffects(self.0 & !(3 << shift) | (access.0 as u16) << shift)
    }

    pub fn get(self, kind: MemoryKind) -> ModRef {
        ModRef((self.0 >> (2 * kind as u16)) as u8 & 3)
    }

    /// Returns the access to memory of any kind.
    pub fn overall(self) -> ModRef {
        let any = |access| u8::from(self.0 & Self::everywhere(access).0 != 0) * access.0;
        ModRef(any(ModRef::READ) | any(ModRef::WRITE))
    }

    pub fn union(self, other: MemoryEffects) -> MemoryEffects {
        MemoryEffects(self.0 | other.0)
    }

    pub fn intersect(self, other: MemoryEffects) -> MemoryEffects {
        MemoryEffects(self.0 & other.0)
    }
}

/// The components of a pointer that a call may capture. The bits are the `captures` attribute's
/// integer: the components captured through the return value are four bits above the others.
#[doc(alias = "CaptureInfo")]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Captures(pub u8);

impl Captures {
    pub const NONE: Captures = Captures(0);
    pub const ALL: Captures = Captures(0xff);

    pub const ADDRESS_IS_NULL: u8 = 0b0001;
    pub const ADDRESS: u8 = 0b0011;
    pub const READ_PROVENANCE: u8 = 0b0100;
    pub const PROVENANCE: u8 = 0b1100;

    pub fn new(other: u8, returned: u8) -> Captures {
        Captures(other | returned << 4)
    }

    /// Returns the components captured in any way but the return value.
    pub fn other(self) -> u8 {
        self.0 & 15
    }

    pub fn returned(self) -> u8 {
        self.0 >> 4
    }
}
