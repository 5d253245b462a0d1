//! The objects that a run has met, and the bytes that it has written.

use std::collections::BTreeMap;
use std::sync::Arc;

use theriac_ir::{GlobalId, ModRef};

use crate::{Byte, ObjectId, Place};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ObjectKind {
    Global,
    Stack,
    /// It can be freed.
    Heap,
}

const CHUNK: u64 = 16;

type Chunk = [Option<Byte>; CHUNK as usize];

#[derive(Clone, Debug)]
pub struct Object {
    pub address: u64,
    pub size: u64,
    pub kind: ObjectKind,
    pub alive: bool,
    pub writable: bool,
    /// Whether code outside the run can reach it. Outer objects always are.
    pub escaped: bool,
    /// In the memory that a call is shown, this is what the callee may do to the object.
    pub access: ModRef,
    /// The global that it is, in the module that ran.
    pub global: Option<GlobalId>,
    /// The instruction that allocated it.
    pub origin: Option<Place>,
    /// What a byte holds until it is written. `None` if the world or an initializer says.
    pub fill: Option<Byte>,
    /// Whether some of its bytes are one use of a value that was computed from `undef`.
    pub varies: bool,
    /// The token of the last call that replaced its contents.
    pub clobbered: Option<u32>,
    /// Dead for good, rather than outside its lifetime markers.
    pub(crate) released: bool,
    /// Whether code outside the run has kept only the right to read it.
    pub(crate) kept_for_reading: bool,
    /// Whether a wild pointer can reach it.
    pub(crate) exposed: bool,
    /// The number in its [`ObjectId`], if it is local.
    number: u32,
    chunks: Option<Arc<BTreeMap<u64, Chunk>>>,
}

impl Object {
    pub(crate) fn new(address: u64, size: u64, kind: ObjectKind) -> Object {
        Object {
            address,
            size,
            kind,
            alive: true,
            writable: true,
            escaped: false,
            access: ModRef::NONE,
            global: None,
            origin: None,
            fill: None,
            varies: false,
            clobbered: None,
            released: false,
            kept_for_reading: false,
            exposed: false,
            number: 0,
            chunks: None,
        }
    }

    pub(crate) fn local_id(&self) -> ObjectId {
        ObjectId::Local(self.number)
    }

    /// The byte, unless it is still what the world or an initializer gave.
    pub fn byte(&self, offset: u64) -> Option<&Byte> {
        let chunk = self.chunks.as_ref().and_then(|chunks| chunks.get(&(offset / CHUNK)));
        chunk.and_then(|chunk| chunk[(offset % CHUNK) as usize].as_ref()).or(self.fill.as_ref())
    }

    /// The bytes written, by rising offset.
    pub fn written(&self) -> impl Iterator<Item = (u64, &Byte)> {
        self.chunks.iter().flat_map(|chunks| chunks.iter()).flat_map(|(index, chunk)| {
            (index * CHUNK..).zip(chunk).filter_map(|(offset, byte)| Some((offset, byte.as_ref()?)))
        })
    }

    pub(crate) fn write(&mut self, offset: u64, bytes: impl IntoIterator<Item = Byte>) {
        let chunks = Arc::make_mut(self.chunks.get_or_insert_default());
        let (mut offset, mut bytes) = (offset, bytes.into_iter().peekable());
        while bytes.peek().is_some() {
            let chunk = chunks.entry(offset / CHUNK).or_default();
            for (slot, byte) in chunk[(offset % CHUNK) as usize..].iter_mut().zip(&mut bytes) {
                *slot = Some(byte);
                offset += 1;
            }
        }
    }

    /// Forgets what was written.
    pub(crate) fn reset(&mut self, fill: Byte) {
        (self.chunks, self.fill, self.clobbered) = (None, Some(fill), None);
    }

    pub(crate) fn clobber(&mut self, token: u32) {
        (self.chunks, self.fill, self.clobbered) = (None, None, Some(token));
    }

    pub(crate) fn release(&mut self) {
        (self.alive, self.released, self.chunks) = (false, true, None);
    }

    /// Whether it holds `size` bytes from `address`.
    pub fn holds(&self, address: u64, size: u64) -> bool {
        let offset = address.wrapping_sub(self.address);
        offset <= self.size && size <= self.size - offset
    }
}

#[derive(Clone, Debug)]
pub struct Memory {
    pub(crate) outer: BTreeMap<u32, Object>,
    /// The local objects in rising order of number. Only [`Options::forgets`](crate::Options)
    /// leaves gaps.
    pub(crate) locals: Vec<Object>,
    /// The number of the next local object.
    pub(crate) next_local: u32,
    /// In the memory that a call is shown, this is what the callee may do to outer objects that are
    /// not listed.
    pub access_to_others: ModRef,
    /// The token of the last call that replaced the contents of those.
    pub others_clobbered: Option<u32>,
}

impl Default for Memory {
    fn default() -> Memory {
        Memory {
            outer: BTreeMap::new(),
            locals: Vec::new(),
            next_local: 0,
            access_to_others: ModRef::NONE,
            others_clobbered: None,
        }
    }
}

impl Memory {
    /// `None` for an outer object that the run has not met, or a dead one that it has forgotten.
    pub fn object(&self, id: ObjectId) -> Option<&Object> {
        match id {
            ObjectId::Outer(index) => self.outer.get(&index),
            ObjectId::Local(number) => self.position(number).ok().map(|at| &self.locals[at]),
        }
    }

    pub(crate) fn object_mut(&mut self, id: ObjectId) -> Option<&mut Object> {
        match id {
            ObjectId::Outer(index) => self.outer.get_mut(&index),
            ObjectId::Local(number) => self.position(number).ok().map(|at| &mut self.locals[at]),
        }
    }

    /// Where a local object is, or would go. There is no gap after a recent one.
    fn position(&self, number: u32) -> Result<usize, usize> {
        let recent = (number as usize + self.locals.len()).wrapping_sub(self.next_local as usize);
        match self.locals.get(recent) {
            Some(object) if object.number == number => Ok(recent),
            _ => self.locals.binary_search_by_key(&number, |object| object.number),
        }
    }

    pub(crate) fn add_local(&mut self, object: Object) {
        self.locals.push(Object { number: self.next_local, ..object });
        self.next_local += 1;
    }

    /// A local object. Of one that was forgotten, all that is known is that it is dead.
    pub(crate) fn recall(&mut self, number: u32) -> &mut Object {
        let at = self.position(number).unwrap_or_else(|at| {
            assert!(number < self.next_local, "a local object exists once its id does");
            let mut dead = Object { number, ..Object::new(0, u64::MAX, ObjectKind::Stack) };
            dead.release();
            self.locals.insert(at, dead);
            at
        });
        &mut self.locals[at]
    }

    /// Drops the dead local objects that are not among the `kept` newest.
    pub(crate) fn forget_dead(&mut self, kept: u32) {
        let first_kept = self.next_local.saturating_sub(kept);
        self.locals.retain(|object| !object.released || object.number >= first_kept);
    }

    pub(crate) fn objects_mut(&mut self) -> impl Iterator<Item = (ObjectId, &mut Object)> {
        let outer = self.outer.iter_mut().map(|(index, object)| (ObjectId::Outer(*index), object));
        outer.chain(self.locals.iter_mut().map(|object| (object.local_id(), object)))
    }

    /// The objects in the order of their ids.
    pub fn objects(&self) -> impl Iterator<Item = (ObjectId, &Object)> {
        let outer = self.outer.iter().map(|(index, object)| (ObjectId::Outer(*index), object));
        outer.chain(self.locals.iter().map(|object| (object.local_id(), object)))
    }
}
