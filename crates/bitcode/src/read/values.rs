//! The numbered values: the module's globals and constants, and then those of one body.

use crate::error::{Read, entry, fail, require};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_base::{ApInt, Flags, Op};
use theriac_ir::{Block, Detail, Editor, GlobalId, Type, Value};

#[derive(Clone, Copy)]
pub struct Slot {
    /// It is `None` for a [`Compound`].
    pub value: Option<Value>,
    pub ty: Type,
}

/// A constant that is not a [`Value`] that any operand can be.
pub struct Compound {
    pub form: Form,
    /// The ids of its operands.
    pub operands: SmallVec<[u32; 4]>,
}

pub enum Form {
    Aggregate,
    /// LLVM 22 has few constant expressions left. A body computes the others with instructions.
    Operation {
        op: Op,
        flags: Flags,
        detail: Detail,
        in_range: Option<Box<(ApInt, ApInt)>>,
    },
    PtrAuth,
    /// Inline assembly or an outdated intrinsic, which can only be called.
    Callee(Value),
}

/// How deep a constant is nested, and how many constants its spelling has.
#[derive(Clone, Copy, Default)]
pub struct Extent {
    pub depth: u32,
    pub size: u32,
}

/// A `blockaddress`, with the index of its block.
#[derive(Clone, Copy)]
pub struct BlockAddress {
    pub function: GlobalId,
    pub block: usize,
    pub constant: Value,
}

impl BlockAddress {
    /// Tells the block its address. The file has declared the function's first `block_count` blocks.
    pub fn bind(self, editor: &mut Editor, block_count: usize) -> Read<()> {
        require!(self.block < block_count, "a 'blockaddress' names no block of its function");
        editor.set_block_address(Block::from_index(self.block), Some(self.constant));
        Ok(())
    }
}

#[derive(Default)]
pub struct ValueTable {
    pub slots: Vec<Slot>,
    /// The compounds, by their ids.
    pub compounds: FxHashMap<u32, Compound>,
    /// The extents of the constants that have operands, by their ids.
    pub extents: FxHashMap<u32, Extent>,
    pub addresses: Vec<BlockAddress>,
}

impl ValueTable {
    pub fn clear(&mut self) {
        self.slots.clear();
        self.addresses.clear();
        // Clearing takes time in proportion to the capacity, and most bodies need neither map.
        (self.compounds, self.extents) = Default::default();
    }

    /// Returns a value that a global or metadata names.
    pub fn constant(&self, id: u64) -> Read<Value> {
        match entry(&self.slots, id, "value")?.value {
            Some(value) => Ok(value),
            None => self.compounds[&(id as u32)].refuse(),
        }
    }
}

impl Compound {
    /// Says why it cannot stand where only a constant can.
    pub fn refuse<T>(&self) -> Read<T> {
        match self.form {
            Form::Callee(_) => fail!("an intrinsic or inline assembly can only be called"),
            _ => fail!(
                "a global or metadata has a kind of constant expression that LLVM 22 no longer has"
            ),
        }
    }
}

/// The values that are in scope. Those of `own` are numbered after those of `outer`.
pub struct Values<'a> {
    pub outer: &'a ValueTable,
    pub own: &'a mut ValueTable,
}

impl Values<'_> {
    /// Returns the id of the next value.
    #[inline(always)]
    pub fn count(&self) -> u32 {
        (self.outer.slots.len() + self.own.slots.len()) as u32
    }

    #[inline(always)]
    pub fn get(&self, id: u32) -> Option<Slot> {
        match (id as usize).checked_sub(self.outer.slots.len()) {
            Some(index) => self.own.slots.get(index).copied(),
            None => self.outer.slots.get(id as usize).copied(),
        }
    }

    #[inline(always)]
    pub fn push(&mut self, value: Value, ty: Type) {
        self.own.slots.push(Slot { value: Some(value), ty });
    }

    pub fn push_compound(&mut self, compound: Compound, ty: Type) {
        self.own.compounds.insert(self.count(), compound);
        self.own.slots.push(Slot { value: None, ty });
    }

    pub fn set(&mut self, id: u32, value: Value) {
        self.own.slots[id as usize - self.outer.slots.len()].value = Some(value);
        self.own.compounds.remove(&id);
    }

    fn table_of(&self, id: u32) -> &ValueTable {
        if (id as usize) < self.outer.slots.len() { self.outer } else { self.own }
    }

    /// Returns what stands in a slot that has no value.
    pub fn compound(&self, id: u32) -> &Compound {
        &self.table_of(id).compounds[&id]
    }

    pub fn extent(&self, id: u32) -> Extent {
        self.table_of(id).extents.get(&id).copied().unwrap_or(Extent { depth: 0, size: 1 })
    }
}
