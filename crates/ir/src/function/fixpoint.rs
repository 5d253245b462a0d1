//! Which instructions a later pass need not try to rewrite again.
//!
//! The editor marks each instruction and block that it changes. A [`Fixpoint`] says that `instcombine`
//! had finished with the function when those marks were last cleared. All of this is only a hint: a
//! wrong answer loses a fold, and cannot cause a wrong result.

use super::{Function, NIL, Node};
use crate::{Block, Type, Value};
use theriac_base::Op;

/// After an edit, at most this many users of each user count as changed.
const MAX_FAR_USERS: usize = 8;

/// The version of a function at which no peephole applied anywhere in it, if there was one.
///
/// That depends on the rules in use, so it is no part of the function. The pass manager keeps one for
/// each function, for the length of a stage.
#[derive(Clone, Copy, Default)]
pub struct Fixpoint(Option<u64>);

impl Fixpoint {
    /// Trusts the marks as they are. That suits a function after [`Function::mark_all_edited`].
    pub const BY_MARKS: Fixpoint = Fixpoint(Some(u64::MAX));

    /// Records that no peephole applies anywhere in the function as it is now.
    pub fn reached(function: &mut Function) -> Fixpoint {
        function.clear_edit_marks();
        Fixpoint(Some(function.version))
    }

    /// Records that the built-in rules simplify nothing in the function as it is now. After a
    /// fixpoint this does nothing, since the marks must then go on telling what changed since.
    pub fn note_all_simplified(self, function: &mut Function) {
        if self.0.is_none() {
            function.clear_edit_marks();
        }
    }

    /// Returns whether nothing at all was edited since the fixpoint.
    pub fn is_current(self, function: &Function) -> bool {
        self.0 == Some(function.version)
    }

    /// Returns whether `inst`, its operands and theirs are all as they were at the fixpoint.
    #[inline]
    pub fn is_unchanged(self, function: &Function, inst: Value) -> bool {
        let is_unedited = |&value: &Value| function.is_unedited(value);
        let with_operands = |value: &Value| {
            is_unedited(value)
                && (function.is_opaque(*value)
                    || function.operands(*value).iter().take(4).all(is_unedited))
        };
        self.0.is_some() && is_unedited(&inst) && function.operands(inst).iter().all(with_operands)
    }

    /// Works like [`Fixpoint::is_unchanged`], but ignores the operands' operands.
    #[inline]
    pub fn is_unchanged_nearby(self, function: &Function, inst: Value) -> bool {
        self.is_current(function)
            || self.0.is_some()
                && function.is_unedited(inst)
                && function.operands(inst).iter().all(|&operand| function.is_unedited(operand))
    }

    /// Returns whether the block has the instructions that it had at the fixpoint.
    #[inline]
    pub fn is_block_unchanged(self, function: &Function, block: Block) -> bool {
        self.0.is_some() && !function.blocks[block.index()].is_rearranged
    }

    /// Sets a flag for each block that may hold an instruction that has changed, is unused, or that
    /// `also` picks. One pass over the arena is far quicker than asking about each instruction.
    pub fn find_changed_blocks(
        self,
        function: &Function,
        blocks: &mut Vec<bool>,
        also: impl Fn(Op, Type) -> bool,
    ) {
        blocks.clear();
        if self.0.is_none() {
            return blocks.resize(function.block_count(), true);
        }
        blocks.extend(function.blocks.iter().map(|block| block.is_rearranged));
        let mut note = |inst: Value| {
            function.block_of(inst).into_iter().for_each(|block| blocks[block.index()] = true)
        };
        for (index, node) in function.nodes.iter().enumerate() {
            let is_unused = (node.first_use == NIL) & (node.ty != Type::VOID);
            let is_edited = node.marks & Node::EDITED != 0;
            if (is_edited | is_unused | also(node.op, node.ty)) & (node.op != Op::Erased) {
                note(Value::local(index));
                for user in function.users(Value::local(index)).take_while(|_| is_edited) {
                    note(user);
                    function.users(user).take(MAX_FAR_USERS).for_each(&mut note);
                }
            }
        }
    }
}

impl Function {
    /// Forgets which instructions `instcombine` has finished with.
    pub fn mark_all_edited(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.marks |= Node::CHANGED);
        self.blocks.iter_mut().for_each(|block| block.is_rearranged = true);
    }

    /// Lets a copy count as finished if its original, in another function, does.
    pub fn inherit_edit_marks(&mut self, copy: Value, source: &Function, original: Value) {
        self.nodes[copy.index()].marks &= source.node(original).marks | !Node::CHANGED;
    }

    fn clear_edit_marks(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.marks &= !Node::CHANGED);
        self.blocks.iter_mut().for_each(|block| block.is_rearranged = false);
    }

    #[inline]
    fn is_unedited(&self, value: Value) -> bool {
        self.node(value).marks & Node::EDITED == 0
    }

    /// Returns whether `value` is a load or a call. What is known about those does not depend on
    /// their operands.
    #[inline]
    fn is_opaque(&self, value: Value) -> bool {
        matches!(self.op(value), Op::Load | Op::Call | Op::Invoke)
    }

    /// Notes that no peephole applies to `inst` as it is now.
    #[inline]
    pub fn note_examined(&mut self, inst: Value) {
        self.nodes[inst.index()].marks |= Node::EXAMINED;
    }

    /// Returns whether `inst` was not edited since [`Function::note_examined`]. It may have lost
    /// uses.
    #[inline]
    pub fn is_examined(&self, inst: Value) -> bool {
        self.node(inst).marks & Node::EXAMINED != 0
    }

    /// Returns whether `inst` and its operands are as they were when simplifying it last failed.
    #[inline]
    pub fn is_simplified(&self, inst: Value) -> bool {
        let is_kept = |value| self.node(value).marks & Node::RECOMPUTED == 0;
        let is_same = |&value: &Value| is_kept(value) || self.is_opaque(value);
        let with_operands = |&value: &Value| {
            self.is_opaque(value)
                || is_kept(value) && self.operands(value).iter().take(4).all(is_same)
        };
        self.op(inst) != Op::Phi && is_kept(inst) && self.operands(inst).iter().all(with_operands)
    }
}
