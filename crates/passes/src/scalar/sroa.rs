//! `sroa`: splits allocas into the pieces that are accessed, and promotes those to SSA values.
//!
//! A register is poison or not as a whole, while memory is so byte by byte. So a piece never spans
//! the edge of a write, and bytes that are only copied in and out again stay in memory. So does a
//! pointer that would have to pass through an integer, since it would lose its provenance.

#[doc(alias = "AggLoadStoreRewriter")]
mod aggregates;
mod bits;
mod copy_web;
mod forward;
mod gc_pointers;
mod mem_intrinsics;
mod partition;
#[doc(alias = "AllocaSliceRewriter")]
mod rewrite;
mod scalable;
mod shrink;
#[doc(alias = "AllocaSlices")]
mod slices;
mod speculate;

use crate::PassContext;
use crate::scalar::mem2reg::{Promoter, entry_allocas, promotable_type};
use crate::utils::marks::Marks;
use copy_web::{CopyWeb, Side};
use partition::Partition;
use rewrite::Rewriter;
use slices::{Kind, Slices};
use std::collections::VecDeque;
use std::ops::Range;
use theriac_analysis::{fold_instruction, underlying_object};
use theriac_base::Op;
use theriac_ir::{Editor, Type, Value, View};

/// The allocas that still have to be examined.
#[derive(Default)]
struct Queue {
    allocas: VecDeque<Value>,
    queued: Marks,
}

impl Queue {
    fn push(&mut self, alloca: Value) {
        if self.queued.insert(alloca.index()) {
            self.allocas.push_back(alloca);
        }
    }

    /// Queues the alloca that a pointer leads into, if any.
    fn push_object_of(&mut self, view: View, pointer: Value) {
        let object = underlying_object(view, pointer);
        if view.op(object) == Op::Alloca && view.block_of(object) == Some(view.entry()) {
            self.push(object);
        }
    }

    fn pop(&mut self) -> Option<Value> {
        self.allocas.pop_front().inspect(|alloca| _ = self.queued.remove(alloca.index()))
    }
}

#[derive(Default)]
struct Sroa {
    queue: Queue,
    /// The allocas that the next round will promote.
    ready: Vec<Value>,
    /// The allocas that stayed, and are copied both from and to other allocas.
    copied: Vec<Value>,
    promoter: Promoter,
    slices: Slices,
    partition: Partition,
    /// The indices of the instructions that splitting made.
    created: Vec<Range<usize>>,
    /// How many more phis and selects may be rewritten. In unreachable code they can form cycles.
    fuel: usize,
}

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    if entry_allocas(editor).next().is_none() {
        return;
    }
    let may_modify_cfg = !context.params.flag("preserve-cfg", false);
    context.with_scratch(|context, sroa: &mut Sroa| {
        sroa.fuel = 4 * editor.value_count();
        sroa.ready.extend(entry_allocas(editor));
        // Splitting may change the CFG, so the two alternate and share one dominator tree a round.
        while !sroa.ready.is_empty() || !sroa.queue.allocas.is_empty() {
            sroa.promote_ready(editor, context);
            let first_new = editor.value_count();
            while let Some(alloca) = sroa.queue.pop() {
                let was_split = sroa.split(editor, alloca, may_modify_cfg, &[]);
                context.count("allocas split", was_split.into());
            }
            if sroa.ready.is_empty() {
                sroa.split_cycles_of_copies(editor, may_modify_cfg);
            }
            sroa.created.push(first_new..editor.value_count());
        }
        sroa.clean_up(editor);
    });
}

/// An aggregate that needs phis is better off as scalars.
fn type_to_promote_whole(view: View, alloca: Value) -> Option<Type> {
    let stores = || view.users(alloca).filter(|&user| view.op(user) == Op::Store);
    promotable_type(view, alloca)
        .filter(|&ty| !aggregates::is_splittable(view.cx, ty) || stores().nth(1).is_none())
}

fn is_between_allocas(view: View, slices: &Slices) -> bool {
    [(Kind::CopyIn, 1), (Kind::CopyOut, 0)].into_iter().all(|(kind, far_end)| {
        let mut copies = slices.ranges.iter().filter(|slice| slice.kind == kind);
        copies.any(|copy| {
            view.op(underlying_object(view, view.operand(copy.user, far_end))) == Op::Alloca
        })
    })
}

impl Sroa {
    fn promote_ready(&mut self, editor: &mut Editor, context: &mut PassContext) {
        for alloca in self.ready.drain(..).rev() {
            match type_to_promote_whole(editor.view(), alloca) {
                Some(ty) => self.promoter.promote(editor, context, alloca, ty),
                None => self.queue.push(alloca),
            }
        }
        self.promoter.finish(editor, context);
        for alloca in self.promoter.released.drain(..) {
            self.queue.push_object_of(editor.view(), alloca);
        }
    }

    fn split_cycles_of_copies(&mut self, editor: &mut Editor, may_modify_cfg: bool) {
        for alloca in std::mem::take(&mut self.copied) {
            if editor.is_instruction(alloca) {
                let web = |side| CopyWeb::of(editor.view(), alloca, side, &mut self.slices);
                let webs: Vec<_> =
                    [Side::Writers, Side::Readers].into_iter().filter_map(web).collect();
                if !webs.is_empty() {
                    self.split(editor, alloca, may_modify_cfg, &webs);
                }
            }
        }
    }

    /// Returns true if some of the alloca's bytes moved to allocas of their own.
    fn split(
        &mut self,
        editor: &mut Editor,
        alloca: Value,
        may_modify_cfg: bool,
        webs: &[CopyWeb],
    ) -> bool {
        let Sroa { queue, ready, slices, partition, .. } = self;
        if type_to_promote_whole(editor.view(), alloca).is_some() {
            ready.push(alloca);
            return false;
        }
        loop {
            if slices.scan(editor.view(), alloca).is_none() {
                return false;
            }
            if !slices.is_observed {
                if self.fuel > 0 && speculate::resolve(editor, slices, queue, may_modify_cfg) {
                    self.fuel -= 1;
                    continue;
                }
                if aggregates::split_accesses(editor, slices)
                    || scalable::fix_accesses(editor, slices)
                {
                    continue;
                }
            }
            gc_pointers::add_fields(editor.view(), alloca, slices);
            partition.plan(editor.view(), slices, webs);
            if partition.multiplies_accesses(slices) {
                return false;
            }
            let (count, version) = (ready.len(), editor.version());
            Rewriter { editor, alloca, slices, pieces: &mut partition.pieces, queue }.run(ready);
            if editor.is_instruction(alloca) && !slices.is_observed {
                // What is left is dealt with in a later round, once it has nothing more to split.
                if editor.version() != version
                    || forward::bypass_alloca(editor, alloca, slices, queue)
                {
                    queue.push(alloca);
                } else {
                    if webs.is_empty() && is_between_allocas(editor.view(), slices) {
                        self.copied.push(alloca);
                    }
                    shrink::trim(editor, alloca, slices);
                }
            }
            return ready.len() > count;
        }
    }

    /// Folds and erases what splitting left behind, now that the pieces' values are known.
    fn clean_up(&mut self, editor: &mut Editor) {
        let created = self.created.iter().cloned().flatten().map(Value::local);
        for inst in created.clone() {
            if editor.op(inst).is_pure()
                && let Some(simpler) = fold_instruction(editor.view(), inst)
            {
                editor.replace(inst, simpler);
            }
        }
        for inst in created.rev() {
            editor.erase_if_dead(inst);
        }
        self.created.clear();
    }
}
