//! Recognizes writes of what the memory holds already.

use super::Dse;
use crate::utils::memory_walk::{Walk, leaves_undefined};
use theriac_analysis::{
    Alias, AliasTags, MemoryLocation, alloc_kind, allocation_kind, repeated_byte,
};
use theriac_base::{IntPredicate, Op};
use theriac_ir::{Value, View};

impl Dse<'_, '_> {
    /// Notes a write. Returns false if nothing earlier can have written the same, which saves most
    /// searches.
    fn may_repeat(&mut self, write: Value, location: &MemoryLocation) -> bool {
        let view = self.editor.view();
        let contents = written_byte(view, write).unwrap_or(view.operand(write, 0));
        if view.has_one_use(contents) || MemoryLocation::source(view, write).is_some() {
            return false;
        }
        let object = self.aliases.object(view, location.pointer);
        !self.written.insert((object, contents))
            || view.cx.is_undef(contents)
            || view.cx.is_zero(contents) && view.op(object).has_callee()
    }

    pub(super) fn is_redundant(&mut self, write: Value, location: &MemoryLocation) -> bool {
        let may_repeat = self.may_repeat(write, location);
        let mut walk = self.walk();
        let view = walk.view;
        match view.op(write) {
            Op::Store if view.access(write).is_some_and(|access| access.is_simple()) => {
                let value = view.operand(write, 0);
                stores_back(&mut walk, value, write, location)
                    || follows_test(&mut walk, write, location)
                    || may_repeat && repeats_writes(&mut walk, write, location)
            }
            Op::Store => stores_back(&mut walk, view.operand(write, 0), write, location),
            Op::Memset => may_repeat && repeats_writes(&mut walk, write, location),
            Op::Memcpy | Op::Memmove => copies_again(&mut walk, write, location),
            _ => false,
        }
    }
}

/// Returns whether the location still holds what `load` read when `store` runs.
fn stores_back(walk: &mut Walk, load: Value, store: Value, location: &MemoryLocation) -> bool {
    let view = walk.view;
    view.op(load) == Op::Load
        && MemoryLocation::of(view, load)
            .is_some_and(|read| walk.aliases.alias(view, &read, location) == Alias::Must)
        && walk.all_clobbers(store, location, Some(load), |_, writer| writer == store)
}

/// Matches `if (*p == v) *p = v`. Equal pointers may differ in provenance, so `v` is an integer.
fn follows_test(walk: &mut Walk, store: Value, location: &MemoryLocation) -> bool {
    let (view, tree, value) = (walk.view, walk.tree, walk.view.operand(store, 0));
    let tested = || {
        let block = view.block_of(store)?;
        let above = tree.immediate_dominator(block)?;
        let [condition, if_true, if_false] = view.matches(view.terminator(above), Op::CondBr)?;
        let [left, right] = view.matches(condition, Op::ICmp)?;
        let if_equal = match view.int_predicate(condition)? {
            IntPredicate::Eq => if_true,
            IntPredicate::Ne => if_false,
            _ => return None,
        };
        tree.edge_dominates(&view, above, if_equal.as_block()?, block).then_some(())?;
        if right == value { Some(left) } else { (left == value).then_some(right) }
    };
    view.ty(value).is_int() && tested().is_some_and(|load| stores_back(walk, load, store, location))
}

fn written_byte(view: View, write: Value) -> Option<Value> {
    match view.op(write) {
        Op::Store => repeated_byte(view, view.operand(write, 0)),
        Op::Memset => Some(view.operand(write, 1)),
        _ => None,
    }
}

/// Returns whether on every path the last write to the location left the same contents.
fn repeats_writes(walk: &mut Walk, write: Value, location: &MemoryLocation) -> bool {
    let (view, byte) = (walk.view, written_byte(walk.view, write));
    let object = walk.aliases.object(view, location.pointer);
    let contents = view.operand(write, usize::from(view.op(write) == Op::Memset));
    // A value of the function has one meaning only where no cycle computes it anew.
    let is_lasting = |walk: &Walk, earlier| {
        !view.is_instruction(contents) || walk.tree.is_available(&view, earlier, write)
    };
    walk.all_clobbers(write, location, None, |walk, earlier| match view.op(earlier) {
        Op::Store | Op::Memset => {
            // A later load must not be able to pass the earlier write by its type.
            let tbaa = AliasTags::of(view, earlier).tbaa;
            let is_same_store = view.op(write) == Op::Store
                && view.matches(earlier, Op::Store).is_some_and(|[value, _]| value == contents);
            // The store of an aggregate leaves its padding undefined.
            let is_same_fill = byte.is_some()
                && written_byte(view, earlier) == byte
                && !view.ty(view.operand(earlier, 0)).is_aggregate();
            (is_same_store || is_same_fill)
                && earlier != write
                && (tbaa.is_none() || tbaa == location.tags.tbaa)
                && is_lasting(walk, earlier)
                && walk.offset_in(earlier, location).is_some()
        }
        _ if view.cx.is_undef(contents) => leaves_undefined(view, earlier, object),
        _ => {
            let is_zeroed =
                |kind| kind & (alloc_kind::ZEROED | alloc_kind::REALLOCATES) == alloc_kind::ZEROED;
            earlier == object
                && byte.is_some_and(|byte| view.cx.is_zero(byte))
                && allocation_kind(view, earlier).is_some_and(is_zeroed)
        }
    })
}

/// Matches a copy to its own source, or one that has just been made.
fn copies_again(walk: &mut Walk, copy: Value, location: &MemoryLocation) -> bool {
    let view = walk.view;
    let Some(source) = MemoryLocation::source(view, copy) else { return false };
    // The earlier copy would be another use of the source.
    source.pointer == location.pointer
        || !view.has_one_use(source.pointer)
            && walk.clobber(copy, location).is_some_and(|earlier| {
                view.op(earlier) == Op::Memcpy
                    && view.operands(earlier) == view.operands(copy)
                    && view.attachments(earlier) == view.attachments(copy)
                    && !walk.is_written_between(earlier, copy, &source)
            })
}
