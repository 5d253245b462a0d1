//! Moves an instruction to the one block that uses it.

use theriac_base::Op;
use theriac_ir::{Block, MetadataKind, Position, Value, View};

use crate::instcombine::Combiner;

const MAX_USES: usize = 32;
/// How far a load looks for a write that it must not pass.
const MAX_SCAN: usize = 256;

/// How often each instruction may move, and how many more moves they may share.
const OWN_MOVES: u8 = 4;
const SHARED_MOVES: u32 = 20_000;

/// Counts the moves in one function. A running sum follows its next term from block to block and
/// takes all its earlier terms along, which without a limit takes quadratic time.
#[derive(Default)]
pub(crate) struct Moves {
    /// How often each instruction has moved, indexed by value.
    own: Vec<u8>,
    shared: u32,
}

impl Moves {
    pub fn clear(&mut self) {
        self.own.clear();
        self.shared = 0;
    }

    fn take(&mut self, inst: Value) -> Option<()> {
        if self.own.len() <= inst.index() {
            self.own.resize(inst.index() + 1, 0);
        }
        match &mut self.own[inst.index()] {
            own if *own < OWN_MOVES => *own += 1,
            _ if self.shared < SHARED_MOVES => self.shared += 1,
            _ => return None,
        }
        Some(())
    }
}

/// The block of all the uses, where a phi's use is at the end of its incoming block.
fn user_block(view: View, inst: Value, home: Block) -> Option<Block> {
    let mut only = None;
    for (count, found) in view.uses(inst).enumerate() {
        let block = match view.op(found.user) {
            Op::Phi => view.incoming_block(found.user, found.index),
            _ => view.block_of(found.user)?,
        };
        if count == MAX_USES || block == home || *only.get_or_insert(block) != block {
            return None;
        }
    }
    only
}

#[doc(alias = "tryToSinkInstruction")]
#[inline]
pub(crate) fn into_user_block(c: &mut Combiner, inst: Value) -> Option<Value> {
    let op = c.editor.op(inst);
    let home =
        c.editor.block_of(inst).filter(|_| op.is_pure() || matches!(op, Op::Load | Op::Call))?;
    let target = user_block(c.view(), inst, home)?;
    into_block(c, inst, home, target)
}

#[inline(never)]
fn into_block(c: &mut Combiner, inst: Value, home: Block, target: Block) -> Option<Value> {
    let (view, op) = (c.view(), c.editor.op(inst));
    // Either way the target runs no more often than the instruction does now.
    let follows_directly = view.unique_predecessor(target) == Some(home);
    if !op.is_pure() && view.may_have_side_effects(inst)
        || !view.may_change_control_dependence(inst)
        || !follows_directly && view.successors(target).next().is_some()
        || !c.dominators.is_reachable(target)
    {
        return None;
    }
    // Even an invariant load may pass the end of its object's life, which a sanitizer reports.
    let is_invariant = || {
        view.attachment(inst, MetadataKind::INVARIANT_LOAD).is_some()
            && view.may_speculate_accesses()
    };
    if view.may_read_memory(inst) && !is_invariant() {
        let mut later = view.insts_after(inst).enumerate();
        if !follows_directly
            || later.any(|(count, later)| count == MAX_SCAN || view.may_write_memory(later))
        {
            return None;
        }
    }
    let first = view.first_insertion_point(target)?;
    c.scratch.moves.take(inst)?;
    c.editor.salvage_debug_uses(inst);
    c.editor.insert(inst, Position::Before(first));
    for index in 0..c.editor.operands(inst).len() {
        c.revisit(c.editor.operand(inst, index));
    }
    Some(inst)
}
