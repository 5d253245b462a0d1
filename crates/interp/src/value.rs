//! Values in registers and in memory.

use std::sync::Arc;

use theriac_base::{ApInt, Flags};
use theriac_ir::{AttrKind, GlobalId, MetadataKind, Value};

use crate::undef::{Recipe, Stored};

/// An instruction or argument of a function.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Place {
    pub function: GlobalId,
    pub value: Value,
}

/// Where and why a poison value came to be. Births never affect behaviour, and all compare equal.
#[derive(Clone, Copy, Debug)]
pub struct Birth {
    /// `None` for poison that came from outside.
    pub at: Option<Place>,
    pub cause: Cause,
}

impl PartialEq for Birth {
    fn eq(&self, _: &Birth) -> bool {
        true
    }
}

impl Birth {
    pub const INPUT: Birth = Birth { at: None, cause: Cause::Input };
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Cause {
    Input,
    /// The constant `poison`.
    Constant,
    Flag(Flags),
    Attribute(AttrKind),
    Metadata(MetadataKind),
    /// The operation itself, as with a shift by the width.
    Operation,
    /// A load from a stack object outside its lifetime.
    DeadObject,
    Padding,
    /// Memory that was never written, under the harsh reading.
    Uninitialized,
    /// A pointer was loaded as an integer, or the reverse.
    Punning,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub enum ObjectId {
    /// Numbered by the [`World`](crate::World).
    Outer(u32),
    Local(u32),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Provenance {
    None,
    Wild,
    Object(ObjectId),
}

/// Which arguments a pointer is based on: an index into the machine's table, or zero for none.
/// It means nothing outside a run, and all compare equal.
#[derive(Clone, Copy, Debug, Default)]
pub struct Basis(pub(crate) u32);

impl PartialEq for Basis {
    fn eq(&self, _: &Basis) -> bool {
        true
    }
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub struct Pointer {
    pub address: u64,
    pub provenance: Provenance,
    pub(crate) basis: Basis,
}

impl Pointer {
    pub const NULL: Pointer = Pointer::new(0, Provenance::None);

    pub const fn new(address: u64, provenance: Provenance) -> Pointer {
        Pointer { address, provenance, basis: Basis(0) }
    }

    pub const fn into_object(object: ObjectId, address: u64) -> Pointer {
        Pointer::new(address, Provenance::Object(object))
    }

    pub fn object(self) -> Option<ObjectId> {
        if let Provenance::Object(object) = self.provenance { Some(object) } else { None }
    }

    pub fn offset_by(self, bytes: u64) -> Pointer {
        Pointer { address: self.address.wrapping_add(bytes), ..self }
    }
}

/// A value of any type. In what a run hands out, `Poison` and `Undef` are single lanes and there
/// is no `Varying`. In what it is given, they may stand for a whole vector or aggregate, and a lane
/// may be [partly undef](Val::partly_undef).
#[derive(Clone, PartialEq, Debug)]
pub enum Val {
    Poison(Birth),
    Undef,
    /// An integer, or the bits of a float.
    Bits(ApInt),
    Pointer(Pointer),
    /// The lanes of a vector or the fields of an aggregate. `void` is the empty list.
    List(Arc<[Val]>),
    /// Computed from `undef`.
    Varying(Arc<Recipe>),
}

impl Val {
    pub const POISON: Val = Val::Poison(Birth::INPUT);

    pub fn void() -> Val {
        Val::List(Arc::default())
    }

    pub fn int(width: u32, value: u64) -> Val {
        Val::Bits(ApInt::from_u64(width, value))
    }

    pub fn list(elements: impl IntoIterator<Item = Val>) -> Val {
        Val::List(elements.into_iter().collect())
    }

    pub fn as_bits(&self) -> Option<&ApInt> {
        if let Val::Bits(bits) = self { Some(bits) } else { None }
    }

    pub fn as_pointer(&self) -> Option<Pointer> {
        if let Val::Pointer(pointer) = self { Some(*pointer) } else { None }
    }

    /// The elements of a list; anything else is its own one element.
    pub fn elements(&self) -> &[Val] {
        if let Val::List(elements) = self { elements } else { std::slice::from_ref(self) }
    }

    /// The first answer of `test` on a leaf.
    pub fn find_leaf<T>(&self, test: &mut impl FnMut(&Val) -> Option<T>) -> Option<T> {
        match self {
            Val::List(elements) => elements.iter().find_map(|element| element.find_leaf(test)),
            leaf => test(leaf),
        }
    }

    /// Where the first poison lane was born.
    pub fn poison(&self) -> Option<Birth> {
        self.find_leaf(&mut |leaf| if let Val::Poison(birth) = leaf { Some(*birth) } else { None })
    }

    /// Whether every use sees the same value.
    pub fn is_fixed(&self) -> bool {
        self.find_leaf(&mut |leaf| matches!(leaf, Val::Undef | Val::Varying(_)).then_some(()))
            .is_none()
    }
}

/// What a run hands out has no `Varying`.
#[derive(Clone, PartialEq, Debug)]
pub enum Byte {
    Poison(Birth),
    Undef,
    Bits(u8),
    /// The bits in the mask `poison` are poison, and zero in `bits`.
    Partial {
        bits: u8,
        poison: u8,
    },
    /// Byte `index` of a pointer, counting from the least significant.
    Pointer {
        pointer: Pointer,
        index: u8,
    },
    /// A byte of a stored value that was computed from `undef`.
    Varying(Arc<Stored>, u32),
}
