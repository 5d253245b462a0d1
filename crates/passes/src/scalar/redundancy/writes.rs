//! Whether a read would see what an earlier instruction saw or left.

use smallvec::{SmallVec, smallvec};
use theriac_analysis::{AliasAnalysis, MemoryLocation};
use theriac_base::Op;
use theriac_ir::{Block, MemoryEffects, MemoryKind, ModRef, Value, View};

const MAX_INSTRUCTIONS: usize = 500;
const MAX_BLOCKS: usize = 50;

fn disturbs(view: View, aliases: &mut AliasAnalysis, writer: Value, reader: Value) -> bool {
    if matches!(view.op(writer), Op::Assume | Op::NoAliasScopeDecl | Op::SideEffect) {
        return false;
    }
    if let Some(location) = MemoryLocation::of(view, reader) {
        return aliases.mod_ref(view, writer, &location).writes();
    }
    if view.op(writer) == Op::Store
        && view.access(writer).is_some_and(|access| access.is_unordered())
        && let Some(stored) = MemoryLocation::of(view, writer)
    {
        return aliases.mod_ref(view, reader, &stored).reads();
    }
    if view.call_effects(reader).with(MemoryKind::Argument, ModRef::NONE) != MemoryEffects::NONE {
        return true;
    }
    view.call_arguments(reader).iter().any(|&argument| match view.ty(argument) {
        ty if ty.is_pointer() => {
            aliases.mod_ref(view, writer, &MemoryLocation::new(argument, None)).writes()
        }
        ty => view.cx.scalar_type(ty).is_pointer(),
    })
}

/// Whether nothing on any path from `earlier`, which dominates `later`, writes the memory that
/// `later` accesses. Returns false too if the paths are long.
pub(crate) fn is_unchanged_between(
    view: View,
    aliases: &mut AliasAnalysis,
    earlier: Value,
    later: Value,
) -> bool {
    let mut visited: SmallVec<[Block; 16]> = SmallVec::new();
    let Some(start) = view.block_of(later) else { return false };
    let mut pending: SmallVec<[(Block, Option<Value>); 16]> =
        smallvec![(start, view.previous_inst(later))];
    let mut budget = MAX_INSTRUCTIONS;
    'blocks: while let Some((block, last)) = pending.pop() {
        for inst in std::iter::successors(last, |&inst| view.previous_inst(inst)) {
            if inst == earlier {
                continue 'blocks;
            }
            if budget == 0 || view.may_write_memory(inst) && disturbs(view, aliases, inst, later) {
                return false;
            }
            budget -= 1;
        }
        for predecessor in view.predecessors(block) {
            if visited.len() == MAX_BLOCKS {
                return false;
            }
            if !visited.contains(&predecessor) {
                visited.push(predecessor);
                pending.push((predecessor, Some(view.terminator(predecessor))));
            }
        }
    }
    true
}
