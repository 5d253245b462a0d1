//! What the vector loop computes, for any width. A plan makes no use of the scalar loop's
//! instructions, so it can be emitted into a scratch function to be priced.

use super::accesses::Memory;
use super::dependences::Check;
use super::limits::{Comparison, Limit};
use crate::loops::SimpleLoop;
use crate::loops::expander::Expander;
use smallvec::SmallVec;
use theriac_analysis::{ScalarEvolution, Scev};
use theriac_base::{Flags, Op};
use theriac_ir::{Align, Block, Detail, Editor, Metadata, Type, Value};

/// An index in [`Plan::recipes`].
pub(super) type Id = usize;

#[derive(Clone, Copy)]
pub(super) enum Kind {
    Invariant(Value),
    /// An invariant that [`Plan::expand`] has yet to compute.
    Expansion(Scev),
    Operation(Op, Flags, Detail),
    /// An integer. The operands are its start and its step.
    Induction,
    /// The partial results of the reduction at this index of [`Plan::carried`].
    Accumulator(usize),
    /// What the operand was one iteration earlier. The index is in [`Plan::carried`].
    #[doc(alias = "FirstOrderRecurrence")]
    Previous(usize),
    /// The operands are the cluster's start and any mask. If the layout is contiguous, the result is
    /// all fields in the order of memory.
    Load(Memory),
    /// One field of a contiguous load, in the order of the iterations.
    Field(Memory, u32),
    /// The operands are the cluster's start, a value for each field, and any mask.
    Store(Memory),
    /// A load for each lane. The operands are those of a `getelementptr` with this source type.
    Gather(Type, Align),
}

#[doc(alias = "VPRecipe")]
pub(super) struct Recipe {
    pub kind: Kind,
    /// The type of one lane.
    pub ty: Type,
    pub operands: SmallVec<[Id; 3]>,
    pub location: Option<Metadata>,
}

/// A scalar that enters a vector loop, and that the loop hands on.
#[derive(Clone, Copy)]
pub(super) struct Carried {
    pub start: Id,
    pub next: Id,
    /// How the lanes of `next` are combined. Without that, the last lane counts.
    pub reduction: Option<(Op, Flags)>,
}

/// `start + step × k` in iteration `k`.
#[derive(Clone, Copy)]
pub(super) struct Linear {
    pub start: Id,
    pub step: Id,
}

/// How to get the value that something had in the last iteration of the vector loop.
#[derive(Clone, Copy)]
pub(super) enum Outcome {
    Invariant(Id),
    Linear(Linear),
    /// What a phi of the header is in the iteration after the last.
    Resumed(Linear),
    Carried(usize),
    /// `with` if the carried flag is set.
    IfAny {
        flag: usize,
        with: Id,
        otherwise: Id,
    },
    /// `with` in the iteration whose number is carried, unless that is negative.
    AtLast {
        iteration: usize,
        with: Linear,
        otherwise: Id,
    },
}

/// A store to an invariant address, of which only the last iteration's matters.
pub(super) struct FinalStore {
    pub value: Outcome,
    pub cluster: Id,
    pub memory: Memory,
}

/// The way from the vector loop straight to the exit of the latch.
pub(super) struct Exit {
    pub block: Block,
    /// The scalar loop goes on if all of these hold in the last iteration.
    pub stays: Vec<Comparison<Id>>,
    /// The values of the exit's phis.
    pub results: Vec<(Value, Outcome)>,
}

#[doc(alias = "VPlan")]
#[derive(Default)]
pub(super) struct Plan {
    /// Each comes after its operands, and accesses run in this order.
    pub recipes: Vec<Recipe>,
    pub carried: Vec<Carried>,
    pub limits: Vec<Limit<Id>>,
    /// Whether one more complete iteration must follow those of the vector loop.
    pub reads_ahead: bool,
    pub max_width: u32,
    pub checks: Vec<Check<Id>>,
    pub final_stores: Vec<FinalStore>,
    /// The values with which the header's phis go on.
    pub resumes: Vec<(Value, Outcome)>,
    pub exit: Option<Exit>,
    pub location: Option<Metadata>,
}

impl Plan {
    /// Computes every expression in the preheader.
    pub fn expand(&mut self, editor: &mut Editor, simple: SimpleLoop, evolution: &ScalarEvolution) {
        let mut expander = Expander::in_preheader(editor, simple);
        for recipe in &mut self.recipes {
            if let Kind::Expansion(scev) = recipe.kind {
                recipe.kind = Kind::Invariant(expander.expand(evolution, scev));
            }
        }
    }

    /// Returns an invariant, once the plan is expanded.
    pub fn value(&self, id: Id) -> Value {
        match self.recipes[id].kind {
            Kind::Invariant(value) => value,
            _ => unreachable!("recipe {id} is not an expanded invariant"),
        }
    }
}
