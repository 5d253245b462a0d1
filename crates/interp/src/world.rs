//! Everything outside the function that runs: its caller's memory, and the functions it calls.

use theriac_base::Rounding;
use theriac_ir::{Context, MemoryEffects, ModRef, Type, View};

use crate::{Byte, Memory, ObjectId, ObjectKind, Place, Pointer, Val};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Layout {
    pub size: u64,
    pub align: u64,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct OuterObject {
    pub address: u64,
    pub size: u64,
    pub kind: ObjectKind,
    pub alive: bool,
    /// A constant global is never writable, whatever this says.
    pub writable: bool,
}

/// The first load that needs a byte, for a world that makes up memory as it is read.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Wanted {
    /// The offset and size of the scalar that the byte is in.
    pub start: u64,
    pub size: u64,
    pub is_pointer: bool,
}

/// Two runs are comparable if the world gives both the same answers. A run may ask twice.
pub trait World {
    /// The outer object that is the global variable or function with this name. One without a
    /// name is called by its rank among those.
    fn global(&mut self, name: &[u8], layout: Layout) -> u32;

    /// Whether the variable with this name is a local object, which starts with its initializer.
    fn is_private(&self, _name: &[u8]) -> bool {
        false
    }

    /// The functions that run first, by name, and their arguments. Each must return.
    fn earlier_calls(&self) -> Vec<(Box<[u8]>, Vec<Val>)> {
        Vec::new()
    }

    fn object(&mut self, object: u32) -> OuterObject;

    /// The outer object that holds an address, for wild pointers.
    fn object_at(&mut self, address: u64) -> Option<u32>;

    /// What a byte holds at the start. Not asked of a global whose initializer counts.
    fn initial_byte(&mut self, object: u32, offset: u64, wanted: Wanted) -> Byte;

    fn call(&mut self, call: &Call) -> Answer;

    /// What a byte holds after a call whose answer had this [`Answer::clobber`].
    fn clobbered_byte(&mut self, _token: u32, _object: ObjectId, _offset: u64, _: Wanted) -> Byte {
        Byte::Undef
    }

    /// The rounding mode in which the run starts. Only constrained operations heed it.
    fn rounding(&mut self) -> Rounding {
        Rounding::NearestEven
    }

    /// Whether the run ends at a volatile `store` to memory that is not its own, after `earlier`
    /// such stores. The LangRef does not promise that execution goes on after one.
    fn stops_at_volatile_store(&mut self, _earlier: usize) -> bool {
        false
    }

    /// What a `landingpad` gives after the call of this event unwound. `None` is zero.
    fn exception(&mut self, _event: usize, _: &Context, _: Type) -> Option<Val> {
        None
    }

    /// The address of a local object, which must be aligned and overlap no live object. `None`
    /// takes the next free one from [`Options::local_addresses`](crate::Options).
    fn place(&mut self, _local: u32, _at: Place, _layout: Layout) -> Option<u64> {
        None
    }
}

#[derive(Clone, PartialEq, Debug)]
pub enum Callee {
    Named(Box<[u8]>),
    /// Inline assembly, known by its text and constraints.
    Assembly(Box<[u8]>),
    Indirect(Pointer),
}

/// A call that the world must answer.
pub struct Call<'a> {
    /// The function that makes the call.
    pub view: View<'a>,
    pub at: Place,
    /// The index that it gets in [`Outcome::events`](crate::Outcome).
    pub event: usize,
    pub callee: &'a Callee,
    pub arguments: &'a [Val],
    pub result_type: Type,
    /// Narrowed by the attributes of the calls in progress.
    pub effects: MemoryEffects,
    /// What the calls in progress allow through each argument.
    pub limits: &'a [ModRef],
    pub may_unwind: bool,
    pub may_exit: bool,
    pub may_return: bool,
    pub may_free: bool,
    /// [`Object::access`](crate::Object) says what it may do to each object that the run has met.
    pub memory: &'a Memory,
}

impl Call<'_> {
    /// What it may do to an object.
    pub fn access(&self, object: ObjectId) -> ModRef {
        self.memory.object(object).map_or(self.memory.access_to_others, |object| object.access)
    }
}

#[derive(Clone, PartialEq, Debug)]
pub enum Reply {
    /// If the result is `noalias`, any pointer but null stands for a new object of the same size.
    Return(Val),
    Unwind,
    /// Exits, or runs for ever.
    Exit,
    /// The callee has undefined behaviour.
    Undefined,
    /// Ends the run as unsupported, for this reason.
    Refuse(String),
}

/// A reply that the attributes forbid is undefined behaviour. Writes and frees that they forbid,
/// or that miss their object, are left out.
#[derive(Clone, PartialEq, Debug)]
pub struct Answer {
    pub reply: Reply,
    /// Replaces the contents of all that the callee may write, before `writes` apply: later reads
    /// ask [`World::clobbered_byte`] with this token.
    pub clobber: Option<u32>,
    /// Objects that the callee leaves alone, though it may write them.
    pub spared: Vec<ObjectId>,
    /// Outer objects that it writes, though a `noalias` argument keeps them from it.
    pub trespassed: Vec<u32>,
    /// Whether it also leaves alone the outer objects that the run has not met.
    pub spares_others: bool,
    /// An object, an offset, and the bytes from there on.
    pub writes: Vec<(ObjectId, u64, Vec<Byte>)>,
    pub frees: Vec<ObjectId>,
}

impl From<Reply> for Answer {
    fn from(reply: Reply) -> Answer {
        Answer {
            reply,
            clobber: None,
            spared: Vec::new(),
            trespassed: Vec::new(),
            spares_others: false,
            writes: Vec::new(),
            frees: Vec::new(),
        }
    }
}

/// A world of the objects that are put in it, which answers no call.
#[derive(Clone, Default, Debug)]
pub struct Sandbox {
    objects: Vec<(OuterObject, Vec<Byte>)>,
    globals: rustc_hash::FxHashMap<Box<[u8]>, u32>,
}

impl Sandbox {
    /// A pointer to a new object that starts with `bytes` and is zero after them.
    pub fn add(&mut self, kind: ObjectKind, layout: Layout, bytes: Vec<Byte>) -> Pointer {
        let end =
            self.objects.last().map_or(0x1000, |(last, _)| last.address.saturating_add(last.size));
        let address = end.saturating_add(16).checked_next_multiple_of(layout.align).unwrap_or(end);
        let object = OuterObject { address, size: layout.size, kind, alive: true, writable: true };
        self.objects.push((object, bytes));
        Pointer::into_object(ObjectId::Outer(self.objects.len() as u32 - 1), address)
    }

    pub fn global_name(&self, object: u32) -> Option<&[u8]> {
        self.globals.iter().find(|entry| *entry.1 == object).map(|entry| &**entry.0)
    }
}

impl World for Sandbox {
    fn global(&mut self, name: &[u8], layout: Layout) -> u32 {
        if !self.globals.contains_key(name) {
            self.globals.insert(name.into(), self.objects.len() as u32);
            self.add(ObjectKind::Global, layout, Vec::new());
        }
        self.globals[name]
    }

    fn object(&mut self, object: u32) -> OuterObject {
        self.objects[object as usize].0
    }

    fn object_at(&mut self, address: u64) -> Option<u32> {
        let index =
            self.objects.partition_point(|entry| entry.0.address <= address).checked_sub(1)?;
        let object = self.objects[index].0;
        (address - object.address < object.size).then_some(index as u32)
    }

    fn initial_byte(&mut self, object: u32, offset: u64, _: Wanted) -> Byte {
        self.objects[object as usize].1.get(offset as usize).cloned().unwrap_or(Byte::Bits(0))
    }

    fn call(&mut self, call: &Call) -> Answer {
        let callee = match call.callee {
            Callee::Named(name) => format!("@{}, which has no body", String::from_utf8_lossy(name)),
            Callee::Assembly(_) => "inline assembly".into(),
            Callee::Indirect(_) => "an unknown function".into(),
        };
        Reply::Refuse(format!("a call of {callee}")).into()
    }
}
