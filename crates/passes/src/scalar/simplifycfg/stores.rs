//! Conditional stores that can be made unconditional, or merged with the next.

use super::Simplifier;
use super::edges::{Branch, body, jump_target};
use super::speculate::{MAX_ARM_LENGTH, cost};
use smallvec::SmallVec;
use theriac_analysis::{Query, may_be_captured, underlying_object};
use theriac_base::{Flags, Op};
use theriac_ir::{Block, Position, Value};

/// How far before a branch an earlier access is looked for.
const MAX_SCAN: usize = 10;
/// What may stay in an arm beside its store, for the arm to be flattened afterwards.
const ARM_BUDGET: u32 = 2;

/// An `if` with one store in its arms.
struct GuardedStore {
    branch: Branch,
    join: Block,
    /// The predecessors of `join`, for each side of the branch.
    sources: [Block; 2],
    store: Value,
    side: usize,
}

impl Simplifier<'_, '_> {
    /// What the memory that `store` writes holds at `branch`, if writing that back there is
    /// harmless: no other thread can be using it, and it is writable.
    pub(super) fn value_overwritten_by(&self, store: Value, branch: Value) -> Option<Value> {
        let view = self.ir.view();
        let [value, pointer] =
            view.matches(store, Op::Store).filter(|_| view.may_speculate_accesses())?;
        let align = view.access(store).filter(|access| access.is_simple())?.align;
        for earlier in view.insts_before(branch).take(MAX_SCAN) {
            let is_alike = view.accessed_pointer(earlier) == Some(pointer)
                && view
                    .access(earlier)
                    .is_some_and(|access| access.is_simple() && access.align >= align);
            match view.op(earlier) {
                Op::Store if is_alike => {
                    return Some(view.operand(earlier, 0))
                        .filter(|&old| view.ty(old) == view.ty(value));
                }
                Op::Load if is_alike && view.ty(earlier) == view.ty(value) => {
                    // Loading and storing back would spread the poison of one byte to the others.
                    let is_exact = Query::new(view).is_not_poison(earlier);
                    let object = underlying_object(view, pointer);
                    if is_exact && view.op(object) == Op::Alloca && !may_be_captured(view, object) {
                        return Some(earlier);
                    }
                }
                _ if view.may_write_memory(earlier) => return None,
                _ => {}
            }
        }
        None
    }

    /// Moves the store on one `side` of a branch before it, to write `old` on the other side.
    pub(super) fn store_unconditionally(
        &mut self,
        store: Value,
        old: Value,
        branch: &Branch,
        side: usize,
    ) {
        let mut values = [self.ir.operand(store, 0), old];
        values.swap(0, side);
        let chosen = self.select_like(branch, values, Flags::NONE, branch.inst);
        self.ir.set_operand(store, 0, chosen);
        self.ir.insert(store, Position::Before(branch.inst));
        self.mark_speculated(store, branch.inst);
    }

    fn guarded_store(&self, head: Block) -> Option<GuardedStore> {
        let (view, branch) = (self.ir.view(), Branch::ending(self.ir, head)?);
        let [first, second] = branch.targets;
        let join = if jump_target(self.ir, second) == Some(first) {
            first
        } else {
            jump_target(self.ir, first)?
        };
        let (_, sources) = self.enclosing_if(join).filter(|found| found.0 == head)?;
        let mut found = None;
        for side in (0..2).filter(|&side| sources[side] != head) {
            let mut total = 0;
            for (index, inst) in body(self.ir, sources[side]).enumerate() {
                let op = view.op(inst);
                if op == Op::Store && found.is_none() && view.access(inst)?.is_simple() {
                    found = Some((inst, side));
                    continue;
                }
                total += cost(view, inst);
                if !(op.is_binary() || op == Op::GetElementPtr)
                    || total > ARM_BUDGET
                    || index > MAX_ARM_LENGTH
                {
                    return None;
                }
            }
        }
        found.map(|(store, side)| GuardedStore { branch, join, sources, store, side })
    }

    /// The value that a guarded store wrote, or else `otherwise`, for use after its `if`.
    fn stored_or(&mut self, guarded: &GuardedStore, otherwise: Option<Value>) -> Value {
        let value = self.ir.operand(guarded.store, 0);
        let ty = self.ir.ty(value);
        if otherwise.is_none() && self.ir.block_of(value) != Some(guarded.sources[guarded.side]) {
            return value;
        }
        let otherwise = otherwise.unwrap_or(self.ir.cx.poison(ty));
        let incoming = [
            (value, guarded.sources[guarded.side]),
            (otherwise, guarded.sources[1 - guarded.side]),
        ];
        self.ir.at(Position::Start(guarded.join)).phi(ty, &incoming)
    }

    /// Two `if`s in a row that store to one address become one store, under either condition.
    pub(super) fn merge_conditional_stores(&mut self, middle: Block) -> bool {
        let Some((head, _)) = self.enclosing_if(middle) else { return false };
        let Some((first, second)) =
            self.guarded_store(head).and_then(|first| Some((first, self.guarded_store(middle)?)))
        else {
            return false;
        };
        let view = self.ir.view();
        let pointer = view.operand(first.store, 1);
        let is_inert = |inst| !view.may_read_memory(inst) && !view.may_have_side_effects(inst);
        let between: SmallVec<[Value; 8]> =
            body(self.ir, middle).take(MAX_ARM_LENGTH + 1).collect();
        if pointer != view.operand(second.store, 1)
            || !view.is_same_operation(first.store, second.store)
            || second.join == head
            || !view.may_restructure(second.join)
            || view.block_of(pointer) == Some(second.join)
            || between.len() > MAX_ARM_LENGTH
            || !between.into_iter().all(is_inert)
        {
            return false;
        }
        let earlier = self.stored_or(&first, None);
        let value = self.stored_or(&second, Some(earlier));
        let Some(rest) = self.ir.first_non_phi(second.join) else { return false };
        let builder = &mut self.ir.before(rest);
        let [did_first, did_second] = [&first, &second].map(|guarded| match guarded.side {
            0 => guarded.branch.condition,
            _ => builder.not(guarded.branch.condition),
        });
        let did_either = builder.binary(Op::Or, Flags::NONE, did_first, did_second);
        let tail = self.ir.split_block(rest);
        let arm = self.ir.add_block(Some(tail));
        self.ir.at(Position::End(arm)).br(tail);
        self.replace_terminator(second.join, &[arm], |builder| {
            builder.cond_br(did_either, arm, tail)
        });
        self.ir.merge_into(second.store, first.store, true);
        self.ir.erase(first.store);
        self.ir.set_operand(second.store, 0, value);
        self.ir.insert(second.store, Position::Start(arm));
        self.scratch.changed.extend([head, middle]);
        true
    }
}
