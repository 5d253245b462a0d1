//! Estimates how large a loop is, and how large its copies are once constants are folded.

use crate::loops::SimpleLoop;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use theriac_analysis::{fold_constant, load_from_constant};
use theriac_base::{Flags, Op};
use theriac_ir::{Block, Detail, Value, ValueMap, View};

/// The comparison and the branch of the back edge, which copies of the body do not repeat.
pub(super) const BACK_EDGE: u32 = 2;

/// A longer `memcpy` takes more than a few moves.
const MAX_EXPANDED_BYTES: u64 = 16;

#[doc(alias = "isLoweredToCall")]
pub(super) fn is_lowered_to_call(view: View, inst: Value) -> bool {
    match view.op(inst) {
        Op::Memcpy | Op::Memmove | Op::Memset => {
            let size = view.cx.unsigned_value(view.operand(inst, 2));
            size.is_none_or(|size| size > MAX_EXPANDED_BYTES)
        }
        op => op.has_callee(),
    }
}

/// Returns about how many machine instructions `inst` takes.
fn size_of(view: View, inst: Value) -> u32 {
    match view.op(inst) {
        Op::Phi | Op::BitCast | Op::PtrToInt | Op::IntToPtr | Op::Trunc | Op::Freeze => 0,
        Op::ExtractValue | Op::Assume | Op::NoAliasScopeDecl | Op::Expect => 0,
        Op::LifetimeStart | Op::LifetimeEnd => 0,
        Op::GetElementPtr => {
            let Detail::Gep(source) = view.detail(inst) else { return 1 };
            let offsets = view.cx.gep_offsets(source, &view.operands(inst)[1..]);
            let is_address_mode =
                offsets.is_some_and(|it| matches!(*it.variable, [] | [(_, 1 | 2 | 4 | 8)]));
            u32::from(!is_address_mode)
        }
        // These take so long that copies save nothing worth their size.
        Op::AtomicRmw | Op::CmpXchg | Op::Fence => 4,
        Op::Memcpy | Op::Memmove => 2,
        Op::Switch => view.operands(inst).len() as u32 / 2,
        op if op.has_callee() => 1 + view.call_arguments(inst).len() as u32,
        _ => 1,
    }
}

/// Returns the size of a loop with its inner loops, unless it exceeds `limit`.
pub(super) fn loop_size(view: View, simple: SimpleLoop, limit: u32) -> Option<u32> {
    let add = |size: u32, inst| Some(size + size_of(view, inst)).filter(|&size| size <= limit);
    Some(simple.insts(view).try_fold(0, add)?.max(BACK_EDGE + 1))
}

/// Returns the size of `count` copies of a loop's body.
pub(super) fn unrolled_size(size: u32, count: u64) -> u64 {
    u64::from(size - BACK_EDGE).saturating_mul(count).saturating_add(BACK_EDGE.into())
}

/// What running an innermost loop on its constants shows.
#[derive(Default)]
pub(super) struct Simulation {
    /// The size of what is left in all the copies.
    pub unrolled: u32,
    /// The size of all that the loop runs.
    pub rolled: u32,
}

/// Simulates `trips` iterations. `None` once more than `limit` is left, or at a call.
#[doc(alias = "analyzeLoopUnrollCost")]
pub(super) fn simulate(
    view: View,
    simple: SimpleLoop,
    trips: u64,
    limit: u32,
) -> Option<Simulation> {
    let mut blocks = simple.forest.own_blocks(simple.id).to_vec();
    blocks.sort_by_key(|&block| simple.dominators.preorder_index(block));
    let (mut result, mut previous) = (Simulation::default(), ValueMap::default());
    for trip in 0..trips {
        let mut known = ValueMap::default();
        for phi in view.phis(simple.header) {
            let (start, next) = simple.recurrence(view, phi)?;
            let value = if trip == 0 { start } else { previous.map(next) };
            known.insert(phi, if value.is_constant() { value } else { phi });
        }
        let mut live: FxHashSet<Block> = [simple.header].into_iter().collect();
        for &block in &blocks {
            if !live.contains(&block) {
                continue;
            }
            for inst in view.insts(block) {
                (!view.op(inst).has_callee()).then_some(())?;
                let operands: SmallVec<[Value; 4]> =
                    view.operands(inst).iter().map(|&operand| known.map(operand)).collect();
                result.rolled += size_of(view, inst);
                match (view.op(inst), &*operands) {
                    (Op::CondBr, &[Value::TRUE, taken, _] | &[Value::FALSE, _, taken])
                    | (Op::Br, &[taken]) => {
                        live.extend(taken.as_block());
                    }
                    (op, _) => {
                        match fold(view, inst, &operands) {
                            Some(constant) => known.insert(inst, constant),
                            None => result.unrolled += size_of(view, inst),
                        }
                        if op.is_terminator() {
                            live.extend(view.successors(block));
                        }
                    }
                }
            }
            (result.unrolled <= limit).then_some(())?;
        }
        previous = known;
    }
    Some(result)
}

fn fold(view: View, inst: Value, operands: &[Value]) -> Option<Value> {
    match (view.op(inst), operands) {
        (Op::Phi, _) => None,
        (Op::Load, &[pointer]) if pointer.is_constant() && !view.is_volatile(inst) => {
            load_from_constant(view.cx, pointer, view.ty(inst))
        }
        (op, _) => fold_constant(view, op, view.ty(inst), Flags::NONE, view.detail(inst), operands),
    }
}
