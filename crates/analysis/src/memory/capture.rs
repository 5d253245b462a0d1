//! Tracks whether a pointer is captured, and from which instruction on.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Attr, AttrKind, Block, Captures, Type, Use, Value, View};

const MAX_USES: usize = 200;

enum Effect {
    None,
    /// The user's result is derived from the pointer, so its uses count too.
    Derives,
    Captures,
}

fn effect_of_call(view: View, Use { user, index }: Use) -> Effect {
    if index >= view.call_arguments(user).len() {
        let is_callee = index + 1 == view.operands(user).len();
        return if is_callee { Effect::None } else { Effect::Captures };
    }
    let is_silent = !view.may_have_side_effects(user) && view.ty(user) == Type::VOID;
    if is_silent && view.op(user) == Op::Call
        || view.param_attr(user, index, AttrKind::ByVal).is_some()
    {
        return Effect::None;
    }
    let captures = match view.param_attr(user, index, AttrKind::Captures) {
        Some(&Attr::Int(_, bits)) => Captures(bits as u8),
        _ => Captures::ALL,
    };
    match (captures.other() & Captures::PROVENANCE, captures.returned() & Captures::PROVENANCE) {
        (0, 0) => Effect::None,
        _ => Effect::Captures,
    }
}

fn effect_of(view: View, found: Use) -> Effect {
    use Op::*;
    let captures_if = |condition| if condition { Effect::Captures } else { Effect::None };
    let is_volatile = || view.is_volatile(found.user);
    match view.op(found.user) {
        Load | Memcpy | MemcpyInline | Memmove | Memset | MemsetInline => {
            captures_if(is_volatile())
        }
        Store => captures_if(found.index == 0 || is_volatile()),
        AtomicRmw | CmpXchg => captures_if(found.index != 0 || is_volatile()),
        // An address alone gives no right to access it, and a return captures only once the
        // function has ended.
        ICmp | PtrToAddr | Ret | LifetimeStart | LifetimeEnd | Assume | ObjectSize | VaArg => {
            Effect::None
        }
        GetElementPtr | BitCast | AddrSpaceCast | PtrMask | Phi | Select
            if view.ty(found.user).is_pointer() =>
        {
            Effect::Derives
        }
        Call | Invoke | CallBr => effect_of_call(view, found),
        _ => Effect::Captures,
    }
}

/// Calls `visit` on each instruction that may capture the pointer. Returns false if there are too
/// many uses.
fn visit_captures(view: View, pointer: Value, mut visit: impl FnMut(Value)) -> bool {
    let mut pointers: SmallVec<[Value; 16]> = smallvec::smallvec![pointer];
    let (mut next, mut budget) = (0, MAX_USES);
    while let Some(&current) = pointers.get(next) {
        next += 1;
        for found in view.uses(current) {
            let Some(left) = budget.checked_sub(1) else { return false };
            budget = left;
            match effect_of(view, found) {
                Effect::Derives
                    if view.op(found.user) == Op::GetElementPtr
                        || !pointers.contains(&found.user) =>
                {
                    pointers.push(found.user);
                }
                Effect::Captures => visit(found.user),
                _ => {}
            }
        }
    }
    true
}

/// Whether, while the function runs, memory may be accessed through a copy of this local pointer
/// that is not computed from it by offsets, casts, phis and selects.
#[doc(alias = "PointerMayBeCaptured")]
pub fn may_be_captured(view: View, pointer: Value) -> bool {
    let mut is_captured = !pointer.is_local();
    !visit_captures(view, pointer, |_| is_captured = true) || is_captured
}

#[derive(Clone, Copy)]
enum Escape {
    Never,
    /// The pointer is not captured before the block with this rank, nor before this instruction in
    /// it.
    From(u32, Option<Value>),
}

/// Orders blocks so that no edge leads to a lower rank.
struct Ranks {
    cfg_version: u64,
    /// Each block's rank, and whether it may be in a cycle.
    blocks: Vec<(u32, bool)>,
}

impl Ranks {
    fn new(view: View) -> Ranks {
        let order = view.reverse_postorder();
        let mut blocks = vec![(u32::MAX, true); view.block_count()];
        for (position, block) in order.iter().enumerate() {
            blocks[block.index()].0 = position as u32;
        }
        // A backward edge gives one rank to all the blocks that it spans.
        let mut lowest = u32::MAX;
        let mut ranks = vec![(0, false); order.len()];
        let mut open = order.len();
        for (position, &block) in order.iter().enumerate().rev() {
            let targets = view.successors(block).map(|next| blocks[next.index()].0);
            lowest = targets.fold(lowest, u32::min);
            if lowest >= position as u32 {
                let is_cycle = lowest == position as u32;
                ranks[position..open].fill((position as u32, is_cycle));
                (open, lowest) = (position, u32::MAX);
            }
        }
        for (block, rank) in order.iter().zip(ranks) {
            blocks[block.index()] = rank;
        }
        Ranks { cfg_version: view.cfg_version(), blocks }
    }

    fn of(&self, block: Block) -> (u32, bool) {
        self.blocks.get(block.index()).copied().unwrap_or((0, true))
    }
}

/// Caches where each local object is first captured. It stays valid while no edit adds a capture.
#[derive(Default)]
pub(super) struct EarliestEscapes {
    objects: FxHashMap<Value, Escape>,
    ranks: Option<Ranks>,
}

impl EarliestEscapes {
    fn find(&mut self, view: View, object: Value) -> Escape {
        let mut captures = SmallVec::<[Value; 8]>::new();
        if !visit_captures(view, object, |inst| captures.push(inst)) {
            return Escape::From(0, None);
        }
        let mut earliest = Escape::Never;
        for inst in captures {
            let Some(block) = view.block_of(inst) else { return Escape::From(0, None) };
            let (rank, is_cycle) = self.ranks.get_or_insert_with(|| Ranks::new(view)).of(block);
            let is_earlier = match earliest {
                Escape::Never => true,
                Escape::From(known, first) => {
                    rank < known
                        || rank == known
                            && first.is_some_and(|first| view.comes_before(inst, first))
                }
            };
            if is_earlier {
                earliest = Escape::From(rank, (!is_cycle).then_some(inst));
            }
        }
        earliest
    }

    /// Returns whether the object is certainly not captured before `inst`, or not at all if that is
    /// `None`.
    pub fn is_not_captured_before(
        &mut self,
        view: View,
        object: Value,
        inst: Option<Value>,
    ) -> bool {
        if self.ranks.as_ref().is_some_and(|ranks| ranks.cfg_version != view.cfg_version()) {
            // The blocks are not ranked again after each CFG change, which would take quadratic
            // time.
            return match self.objects.get(&object) {
                Some(escape) => matches!(escape, Escape::Never),
                None => {
                    let escapes = may_be_captured(view, object);
                    self.objects.insert(
                        object,
                        if escapes { Escape::From(0, None) } else { Escape::Never },
                    );
                    !escapes
                }
            };
        }
        let escape = self.objects.get(&object).copied().unwrap_or_else(|| {
            let escape = self.find(view, object);
            self.objects.insert(object, escape);
            escape
        });
        let Escape::From(escape_rank, first) = escape else { return true };
        let (Some(inst), Some(ranks)) = (inst, &self.ranks) else { return false };
        let Some(block) = view.block_of(inst) else { return false };
        let is_before =
            |first| view.block_of(first) == Some(block) && !view.comes_before(first, inst);
        ranks.of(block).0 < escape_rank || first.is_some_and(is_before)
    }
}
