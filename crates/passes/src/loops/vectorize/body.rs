//! Decides whether a loop's blocks can become one, and its instructions can work lane by lane.

use crate::loops::SimpleLoop;
use smallvec::SmallVec;
use theriac_analysis::Query;
use theriac_base::{FloatKind, Op};
use theriac_ir::{Block, MetadataKind, Type, Value, View};

/// Larger loops are left alone. This also bounds every recursion over a loop's operands.
const MAX_INSTRUCTIONS: usize = 256;
const MAX_CASES: usize = 8;

#[doc(alias = "LoopVectorizationLegality")]
pub(super) struct Body<'a> {
    pub view: View<'a>,
    pub simple: SimpleLoop<'a>,
    /// The blocks, each after its predecessors.
    pub blocks: SmallVec<[Block; 4]>,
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

impl<'a> Body<'a> {
    pub fn of(view: View<'a>, simple: SimpleLoop<'a>) -> Option<Body<'a>> {
        let mut body = Body { view, simple, blocks: SmallVec::new() };
        let mut insts = simple.insts(view).enumerate();
        insts.all(|(index, inst)| index < MAX_INSTRUCTIONS && body.allows(inst)).then_some(())?;
        body.blocks.extend(simple.forest.blocks(simple.id));
        body.blocks.sort_by_key(|&block| simple.dominators.preorder_index(block));
        body.blocks.iter().all(|&block| body.allows_edges(block)).then_some(body)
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
        !self.simple.dominators.dominates(block, self.simple.latch)
    }

    pub fn runs_conditionally(&self, inst: Value) -> bool {
        self.view.block_of(inst).is_some_and(|block| self.is_conditional(block))
    }

    /// Returns the block outside the loop that `block` may branch to.
    pub fn exit_of(&self, block: Block) -> Option<Block> {
        self.view.successors(block).find(|&to| !self.simple.contains(to))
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
            && view.successors(block).all(|to| match simple.contains(to) {
                true => to == simple.header || rank(to) > rank(block),
                false => is_branch && !self.is_conditional(block),
            })
    }
}
