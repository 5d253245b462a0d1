//! Tracks what changed since peepholes reached a fixpoint, so that later passes can skip the rest.
//! This is only a hint: a wrong answer loses a fold, never soundness.

use super::{Function, NIL, Node};
use crate::{Block, Type, Value};
use theriac_base::Op;

/// After an edit, at most this many users of each user count as changed.
const MAX_FAR_USERS: usize = 8;

impl Function {
    /// Notes that no peephole applies anywhere in the function as it is now.
    pub fn mark_fixpoint(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.marks &= !Node::CHANGED);
        self.blocks.iter_mut().for_each(|block| block.is_rearranged = false);
        self.fixpoint_version = Some(self.version);
    }

    /// Notes that the built-in rules simplify nothing in the function as it is now.
    pub fn mark_all_simplified(&mut self) {
        if self.fixpoint_version.is_none() {
            self.mark_fixpoint();
            self.forget_fixpoint();
        }
    }

    /// Forgets the fixpoint, as when other rules are about to be used.
    pub fn forget_fixpoint(&mut self) {
        self.fixpoint_version = None;
    }

    /// Returns whether nothing at all was edited since [`Function::mark_fixpoint`].
    pub fn is_at_fixpoint(&self) -> bool {
        self.fixpoint_version == Some(self.version)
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

    /// Returns whether `inst`, its operands and theirs are all as they were at
    /// [`Function::mark_fixpoint`].
    #[inline]
    pub fn is_unchanged(&self, inst: Value) -> bool {
        let with_operands = |&value: &Value| {
            self.is_unedited(value)
                && (self.is_opaque(value)
                    || self.operands(value).iter().take(4).all(|&inner| self.is_unedited(inner)))
        };
        self.fixpoint_version.is_some()
            && self.is_unedited(inst)
            && self.operands(inst).iter().all(with_operands)
    }

    /// Works like [`Function::is_unchanged`], but ignores the operands' operands.
    #[inline]
    pub fn is_unchanged_nearby(&self, inst: Value) -> bool {
        self.is_at_fixpoint()
            || self.fixpoint_version.is_some()
                && self.is_unedited(inst)
                && self.operands(inst).iter().all(|&operand| self.is_unedited(operand))
    }

    /// Returns whether the block has the instructions that it had at [`Function::mark_fixpoint`].
    #[inline]
    pub fn is_block_unchanged(&self, block: Block) -> bool {
        self.fixpoint_version.is_some() && !self.blocks[block.index()].is_rearranged
    }

    /// Marks each block that may hold an instruction that has changed, is unused, or is accepted by
    /// `also`. One pass over the arena is far faster than asking about each instruction.
    pub fn find_changed_blocks(&self, blocks: &mut Vec<bool>, also: impl Fn(Op, Type) -> bool) {
        blocks.clear();
        if self.fixpoint_version.is_none() {
            return blocks.resize(self.block_count(), true);
        }
        blocks.extend(self.blocks.iter().map(|block| block.is_rearranged));
        let mut note = |inst: Value| {
            self.block_of(inst).into_iter().for_each(|block| blocks[block.index()] = true)
        };
        for (index, node) in self.nodes.iter().enumerate() {
            let is_unused = (node.first_use == NIL) & (node.ty != Type::VOID);
            let is_edited = node.marks & Node::EDITED != 0;
            if (is_edited | is_unused | also(node.op, node.ty)) & (node.op != Op::Erased) {
                note(Value::local(index));
                for user in self.users(Value::local(index)).take_while(|_| is_edited) {
                    note(user);
                    self.users(user).take(MAX_FAR_USERS).for_each(&mut note);
                }
            }
        }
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
