//! The bytes that an instruction accesses.

use super::AliasTags;
use theriac_base::Op;
use theriac_ir::{Value, View};

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct MemoryLocation {
    pub pointer: Value,
    /// The size in bytes. `None` means any part of the object, even before the pointer.
    pub size: Option<u64>,
    pub tags: AliasTags,
}

impl MemoryLocation {
    pub fn new(pointer: Value, size: Option<u64>) -> MemoryLocation {
        MemoryLocation { pointer, size, tags: AliasTags::default() }
    }

    /// Returns the location that a `load`, `store`, `atomicrmw` or `cmpxchg` accesses.
    pub fn of(view: View, inst: Value) -> Option<MemoryLocation> {
        let pointer = view.accessed_pointer(inst)?;
        let moved = match view.op(inst) {
            Op::Load => inst,
            Op::Store => view.operand(inst, 0),
            _ => view.operand(inst, 1),
        };
        let size = view.cx.store_size(view.ty(moved));
        Some(MemoryLocation { pointer, size, tags: AliasTags::of(view, inst) })
    }

    /// Returns the location that a `memcpy` or `memmove` reads.
    pub fn source(view: View, inst: Value) -> Option<MemoryLocation> {
        matches!(view.op(inst), Op::Memcpy | Op::MemcpyInline | Op::Memmove)
            .then(|| MemoryLocation::of_block(view, inst, 1))
    }

    /// Returns the location that a `memcpy`, `memmove` or `memset` writes.
    pub fn destination(view: View, inst: Value) -> Option<MemoryLocation> {
        use Op::*;
        matches!(view.op(inst), Memcpy | MemcpyInline | Memmove | Memset | MemsetInline)
            .then(|| MemoryLocation::of_block(view, inst, 0))
    }

    fn of_block(view: View, inst: Value, operand: usize) -> MemoryLocation {
        let size = view.cx.unsigned_value(view.operand(inst, 2));
        MemoryLocation {
            pointer: view.operand(inst, operand),
            size,
            tags: AliasTags::of(view, inst),
        }
    }

    pub fn with_pointer(self, pointer: Value) -> MemoryLocation {
        MemoryLocation { pointer, ..self }
    }
}
