//! Decides whether a loop's blocks can become one, and its instructions can work lane by lane.

use crate::loops::SimpleLoop;
use smallvec::SmallVec;
use std::cmp::Reverse;
use theriac_analysis::{Query, ScalarEvolution};
use theriac_base::{FloatKind, IntPredicate, Op};
use theriac_ir::{Block, MetadataKind, Type, Value, View};

/// Larger loops are left alone. This also bounds every recursion over a loop's operands.
const MAX_INSTRUCTIONS: usize = 256;
const MAX_CASES: usize = 8;
/// A counter that is compared with a number this close to the largest is tested for overflow.
const OVERFLOW_MARGIN: i64 = 256;

#[doc(alias = "LoopVectorizationLegality")]
pub(super) struct Body<'a> {
    pub view: View<'a>,
    pub simple: SimpleLoop<'a>,
    /// The blocks that the vector loop runs, each after its predecessors.
    pub blocks: SmallVec<[Block; 4]>,
    /// Those of them that an iteration can go around.
    conditional: SmallVec<[Block; 4]>,
    /// The edges inside the loop that are left to the scalar loop, as exits are.
    rare_edges: SmallVec<[(Block, Block); 1]>,
}

/// Returns whether vector registers have lanes of this type, with no padding in memory.
pub(super) fn is_memory_lane(view: View, ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16 | Type::I32 | Type::I64)
        || matches!(ty.float_kind(), Some(FloatKind::Float | FloatKind::Double))
        || is_plain_pointer(view, ty)
}

fn is_plain_pointer(view: View, ty: Type) -> bool {
    ty == Type::PTR && view.cx.is_plain_address(ty) && view.cx.index_type(ty) == Type::I64
}

fn is_lane(view: View, ty: Type) -> bool {
    ty.int_width().is_some_and(|width| width <= 64) || is_memory_lane(view, ty)
}

#[doc(alias = "isTriviallyVectorizable")]
fn works_lane_by_lane(op: Op) -> bool {
    use Op::*;
    (Add..=GetElementPtr).contains(&op) && op != AddrSpaceCast
        || (Ctpop..=SShlSat).contains(&op)
        || (Fabs..=Round).contains(&op)
        || (MinNum..=FMulAdd).contains(&op)
        || matches!(op, UMin | UMax | SMin | SMax | UAddSat | SAddSat | Fshl | Fshr)
        || matches!(op, RoundEven | CopySign | FPToUISat | FPToSISat | IsFPClass)
}

/// Returns where a block goes if it finds that a counter is about to overflow. Rust's `i - 1..i + 2`
/// leaves such a test.
fn successor_on_overflow(
    view: View,
    simple: SimpleLoop,
    evolution: &mut ScalarEvolution,
    block: Block,
) -> Option<Block> {
    let [condition, if_true, if_false] = view.matches(view.terminator(block), Op::CondBr)?;
    let [counter, bound] = view.matches(condition, Op::ICmp)?;
    let width = view.ty(bound).int_width().filter(|width| (32..=64).contains(width))?;
    let (usual, rare) = match view.int_predicate(condition)? {
        IntPredicate::Ult | IntPredicate::Slt => (if_true.as_block()?, if_false.as_block()?),
        IntPredicate::Ugt | IntPredicate::Sgt => (if_false.as_block()?, if_true.as_block()?),
        _ => return None,
    };
    let is_signed = view.int_predicate(condition)?.is_signed();
    let largest = if is_signed { i64::MAX >> (64 - width) } else { -1 };
    let margin = largest.checked_sub(view.cx.signed_value(bound)?)?;
    let is_fork = usual != rare && simple.contains(usual) && simple.contains(rare);
    (is_fork && (0..OVERFLOW_MARGIN).contains(&margin)).then_some(())?;
    let counter = evolution.of(view, counter);
    evolution.strided(counter, simple.id).map(|_| rare)
}

impl<'a> Body<'a> {
    pub fn of(
        view: View<'a>,
        simple: SimpleLoop<'a>,
        evolution: &mut ScalarEvolution,
    ) -> Option<Body<'a>> {
        simple.insts(view).nth(MAX_INSTRUCTIONS).is_none().then_some(())?;
        let (blocks, conditional, rare_edges) = Default::default();
        let mut body = Body { view, simple, blocks, conditional, rare_edges };
        let rank = |block| simple.dominators.preorder_index(block);
        let mut pending: SmallVec<[Block; 4]> = smallvec::smallvec![simple.header];
        while let Some(block) = pending.pop() {
            body.blocks.push(block);
            body.conditional.extend((!pending.is_empty()).then_some(block));
            let rare = successor_on_overflow(view, simple, evolution, block);
            body.rare_edges.extend(rare.map(|rare| (block, rare)));
            body.allows_edges(block).then_some(())?;
            view.insts(block).all(|inst| body.allows(inst)).then_some(())?;
            let is_ahead = |&to: &Block| to != simple.header && body.takes(block, to);
            pending.extend(view.successors(block).filter(is_ahead));
            pending.sort_unstable_by_key(|&block| Reverse(rank(block)));
            pending.dedup();
        }
        Some(body)
    }

    pub fn insts(&self) -> impl Iterator<Item = Value> + Clone {
        self.blocks.iter().flat_map(|&block| self.view.function.insts(block))
    }

    pub fn is_invariant(&self, value: Value) -> bool {
        self.simple.is_invariant(self.view, value)
    }

    /// Returns whether an iteration can reach the latch without this block.
    #[doc(alias = "blockNeedsPredication")]
    pub fn is_conditional(&self, block: Block) -> bool {
        self.conditional.contains(&block)
    }

    pub fn runs_conditionally(&self, inst: Value) -> bool {
        self.view.block_of(inst).is_some_and(|block| self.is_conditional(block))
    }

    /// Returns whether the vector loop follows an edge.
    pub fn takes(&self, from: Block, to: Block) -> bool {
        self.blocks.contains(&from)
            && self.simple.contains(to)
            && !self.rare_edges.contains(&(from, to))
    }

    /// Returns the successor of `block` to which only the scalar loop goes.
    pub fn exit_of(&self, block: Block) -> Option<Block> {
        self.view.successors(block).find(|&to| !self.takes(block, to))
    }

    /// Returns the entries of a phi for the edges that the vector loop follows.
    pub fn incoming(&self, phi: Value) -> impl Iterator<Item = (Value, Block)> {
        let block = self.view.block_of(phi).expect("a phi is in a block");
        self.view.incoming(phi).filter(move |&(_, from)| self.takes(from, block))
    }

    fn allows(&self, inst: Value) -> bool {
        let (view, op) = (self.view, self.view.op(inst));
        let has_lanes = |&value: &Value| is_lane(view, view.ty(value));
        match op {
            // The vector loop does without the two intrinsics, which only state facts.
            Op::Br | Op::CondBr | Op::Assume | Op::NoAliasScopeDecl => true,
            Op::Switch => {
                view.cases(inst).count() <= MAX_CASES && has_lanes(&view.operand(inst, 0))
            }
            Op::Phi => has_lanes(&inst),
            Op::Load | Op::Store => {
                let moved = if op == Op::Load { inst } else { view.operand(inst, 0) };
                view.access(inst).is_some_and(|access| access.is_simple())
                    && is_memory_lane(view, view.ty(moved))
                    && view
                        .accessed_pointer(inst)
                        .is_some_and(|pointer| has_lanes(&pointer) && !view.is_swifterror(pointer))
                    && view.attachment(inst, MetadataKind::NONTEMPORAL).is_none()
            }
            _ => {
                works_lane_by_lane(op)
                    && has_lanes(&inst)
                    && view.operands(inst).iter().all(has_lanes)
                    && !view.has_bundles(inst)
                    && (!self.runs_conditionally(inst) || Query::new(view).is_speculatable(inst))
            }
        }
    }

    /// Every exit must be tested in every iteration, and no cycle may miss the header.
    fn allows_edges(&self, block: Block) -> bool {
        let (view, simple) = (self.view, self.simple);
        let rank = |block| simple.dominators.preorder_index(block);
        let is_branch = view.op(view.terminator(block)) == Op::CondBr;
        view.predecessors(block).all(|from| simple.dominators.is_reachable(from))
            && view.successors(block).all(|to| match self.takes(block, to) {
                true => to == simple.header || rank(to) > rank(block),
                false => is_branch && !self.is_conditional(block),
            })
    }
}
