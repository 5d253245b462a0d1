//! The loop passes. Before each, the pass manager gives every loop the canonical form of
//! [`simplify`] and [`lcssa`]. The pass then visits the loops from the inside out.

#[doc(alias = "LoopDeletionPass")]
pub(crate) mod deletion;
#[doc(alias = "SCEVExpander")]
mod expander;
#[doc(alias = "LoopFullUnrollPass")]
pub(crate) mod full_unroll;
#[doc(alias = "LoopIdiomRecognizePass")]
pub(crate) mod idiom;
#[doc(alias = "SCEVAddRecExpr")]
mod induction;
#[doc(alias = "IndVarSimplifyPass")]
pub(crate) mod indvars;
#[doc(alias = "LCSSAPass")]
pub(crate) mod lcssa;
#[doc(alias = "LICMPass")]
pub(crate) mod licm;
#[doc(alias = "LoopRotatePass")]
pub(crate) mod rotate;
#[doc(alias = "LoopSimplifyPass")]
pub(crate) mod simplify;
#[doc(alias = "getBackedgeTakenCount")]
mod trip_count;
#[doc(alias = "LoopUnrollPass")]
pub(crate) mod unroll;
#[doc(alias = "SimpleLoopUnswitchPass")]
pub(crate) mod unswitch;
#[doc(alias = "LoopVectorizePass")]
pub(crate) mod vectorize;

use crate::PassContext;
use std::sync::Arc;
use theriac_ir::{
    AttrKind, Block, DominatorTree, Editor, Loop, LoopForest, MetadataKind, Value, View,
};

/// The loops of a function in canonical form, as a loop pass is given them.
pub struct Loops {
    pub forest: LoopForest,
    pub dominators: Arc<DominatorTree>,
}

impl Loops {
    /// Puts a function's loops into canonical form. `None` if it has no loop.
    #[doc(alias = "FunctionToLoopPassAdaptor")]
    pub(crate) fn canonical(editor: &mut Editor, context: &mut PassContext) -> Option<Loops> {
        let forest = simplify::simplify_loops(editor, context)?;
        let dominators = context.dominators(editor);
        lcssa::close_loops(editor, &forest, &dominators);
        Some(Loops { forest, dominators })
    }

    fn simple(&self, view: View, id: Loop) -> Option<SimpleLoop<'_>> {
        SimpleLoop::new(view, &self.forest, &self.dominators, id)
    }
}

/// A loop with a preheader and one latch.
#[derive(Clone, Copy)]
struct SimpleLoop<'a> {
    forest: &'a LoopForest,
    dominators: &'a DominatorTree,
    id: Loop,
    preheader: Block,
    header: Block,
    latch: Block,
}

impl<'a> SimpleLoop<'a> {
    fn new(
        view: View,
        forest: &'a LoopForest,
        dominators: &'a DominatorTree,
        id: Loop,
    ) -> Option<Self> {
        let (preheader, latch) = (forest.preheader(&view, id)?, forest.latch(&view, id)?);
        Some(SimpleLoop { forest, dominators, id, preheader, header: forest.header(id), latch })
    }

    fn contains(self, block: Block) -> bool {
        self.forest.contains(self.id, block)
    }

    fn is_invariant(self, view: View, value: Value) -> bool {
        self.forest.is_invariant(&view, self.id, value)
    }

    /// The loop's instructions, including those of its inner loops.
    fn insts(self, view: View<'a>) -> impl Iterator<Item = Value> + Clone {
        self.forest.blocks(self.id).flat_map(move |block| view.function.insts(block))
    }

    /// What a phi of the header starts as, and what it becomes.
    fn recurrence(self, view: View, phi: Value) -> Option<(Value, Value)> {
        if view.op(phi) != theriac_base::Op::Phi || view.block_of(phi) != Some(self.header) {
            return None;
        }
        view.incoming_value(phi, self.preheader).zip(view.incoming_value(phi, self.latch))
    }

    fn is_used_outside(self, view: View, value: Value) -> bool {
        view.users(value).any(|user| self.is_invariant(view, user))
    }

    /// Whether running for ever without a side effect is undefined behaviour.
    fn must_progress(self, view: View) -> bool {
        let metadata = &view.cx.metadata;
        let properties = view.attachment(view.terminator(self.latch), MetadataKind::LOOP);
        let properties = properties.and_then(|node| metadata.tuple(node)).unwrap_or_default();
        let name = |property| metadata.string(metadata.tuple_operand(property, 0)?);
        view.function_attrs().has(AttrKind::MustProgress)
            || properties
                .iter()
                .flatten()
                .any(|&node| name(node) == Some(b"llvm.loop.mustprogress"))
    }

    fn has_side_effects(self, view: View) -> bool {
        self.insts(view).any(|inst| view.may_have_side_effects(inst))
    }

    /// Whether this loop and all inside it end, or else have undefined behaviour.
    fn nest_ends(self, view: View) -> bool {
        let ends = |id| {
            SimpleLoop::new(view, self.forest, self.dominators, id).is_some_and(|inner| {
                trip_count::is_bounded(view, inner)
                    || inner.must_progress(view) && !inner.has_side_effects(view)
            })
        };
        let mut nest =
            self.forest.nest(self.id).filter(|&id| view.has_block(self.forest.header(id)));
        !self.forest.is_irreducible() && nest.all(ends)
    }
}
