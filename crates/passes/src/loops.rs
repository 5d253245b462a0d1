//! The loop passes. Before each, the pass manager gives every loop the canonical form of
//! [`simplify`] and [`lcssa`]. The pass then visits the loops from the inside out.

#[doc(alias = "LoopDeletionPass")]
pub(crate) mod deletion;
#[doc(alias = "SCEVExpander")]
pub(crate) mod expander;
#[doc(alias = "LoopFullUnrollPass")]
pub(crate) mod full_unroll;
#[doc(alias = "LoopIdiomRecognizePass")]
pub(crate) mod idiom;
#[doc(alias = "IndVarSimplifyPass")]
pub(crate) mod indvars;
#[doc(alias = "LCSSAPass")]
pub(crate) mod lcssa;
#[doc(alias = "LICMPass")]
pub(crate) mod licm;
pub(crate) mod metadata;
#[doc(alias = "LoopRotatePass")]
pub(crate) mod rotate;
#[doc(alias = "LoopSimplifyPass")]
pub(crate) mod simplify;
#[doc(alias = "LoopUnrollPass")]
pub(crate) mod unroll;
#[doc(alias = "SimpleLoopUnswitchPass")]
pub(crate) mod unswitch;
#[doc(alias = "LoopVectorizePass")]
pub(crate) mod vectorize;

use crate::PassContext;
use std::sync::Arc;
use theriac_analysis::ScalarEvolution;
use theriac_ir::{Block, Context, DominatorTree, Editor, GlobalId, Loop, LoopForest, Value, View};

/// The loops of a function in canonical form, as a loop pass is given them.
pub struct Loops {
    pub forest: LoopForest,
    pub dominators: Arc<DominatorTree>,
    /// The function, and its version when it was last put into canonical form.
    canonical_at: (GlobalId, u64),
}

impl Loops {
    /// Puts a function's loops into canonical form. `None` if it has no loop.
    #[doc(alias = "FunctionToLoopPassAdaptor")]
    pub(crate) fn canonical(editor: &mut Editor, context: &mut PassContext) -> Option<Loops> {
        let is_current =
            |kept: &Loops| kept.canonical_at.0 == editor.id() && kept.dominators.is_current(editor);
        let (forest, dominators) = match context.worker.loops.take().filter(is_current) {
            Some(kept) if kept.canonical_at.1 == editor.version() => return Some(kept),
            Some(kept) => (kept.forest, kept.dominators),
            None => (simplify::simplify_loops(editor, context)?, context.dominators(editor)),
        };
        context.worker.has_met_loops = true;
        lcssa::close_loops(editor, &forest, &dominators);
        Some(Loops { forest, dominators, canonical_at: (editor.id(), editor.version()) })
    }

    pub(crate) fn scalar_evolution<'a>(&'a self, cx: &'a Context) -> ScalarEvolution<'a> {
        ScalarEvolution::new(cx, &self.forest, &self.dominators)
    }

    pub(crate) fn simple(&self, view: View, id: Loop) -> Option<SimpleLoop<'_>> {
        SimpleLoop::new(view, &self.forest, &self.dominators, id)
    }
}

/// A loop with a preheader and one latch.
#[derive(Clone, Copy)]
pub(crate) struct SimpleLoop<'a> {
    pub forest: &'a LoopForest,
    pub dominators: &'a DominatorTree,
    pub id: Loop,
    pub preheader: Block,
    pub header: Block,
    pub latch: Block,
}

impl<'a> SimpleLoop<'a> {
    pub fn new(
        view: View,
        forest: &'a LoopForest,
        dominators: &'a DominatorTree,
        id: Loop,
    ) -> Option<Self> {
        let (preheader, latch) = (forest.preheader(&view, id)?, forest.latch(&view, id)?);
        Some(SimpleLoop { forest, dominators, id, preheader, header: forest.header(id), latch })
    }

    pub fn contains(self, block: Block) -> bool {
        self.forest.contains(self.id, block)
    }

    pub fn is_invariant(self, view: View, value: Value) -> bool {
        self.forest.is_invariant(&view, self.id, value)
    }

    /// The loop's instructions, including those of its inner loops.
    pub fn insts(self, view: View<'a>) -> impl Iterator<Item = Value> + Clone {
        self.forest.blocks(self.id).flat_map(move |block| view.function.insts(block))
    }

    /// What a phi of the header starts as, and what it becomes.
    pub fn recurrence(self, view: View, phi: Value) -> Option<(Value, Value)> {
        if view.op(phi) != theriac_base::Op::Phi || view.block_of(phi) != Some(self.header) {
            return None;
        }
        view.incoming_value(phi, self.preheader).zip(view.incoming_value(phi, self.latch))
    }

    pub fn is_used_outside(self, view: View, value: Value) -> bool {
        view.users(value).any(|user| self.is_invariant(view, user))
    }

    /// Whether running for ever without a side effect is undefined behaviour.
    pub fn must_progress(self, view: View) -> bool {
        theriac_analysis::must_progress(view, self.latch)
    }

    pub fn has_side_effects(self, view: View) -> bool {
        self.insts(view).any(|inst| view.may_have_side_effects(inst))
    }
}
