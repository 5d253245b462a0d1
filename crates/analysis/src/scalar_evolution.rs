//! Scalar evolution: integers and pointers as closed forms over the iterations of loops.
//!
//! An expression equals its value wherever that value is not poison. Expressions wrap and carry no
//! flags, since one expression stands for many instructions. What `nsw` and `nuw` say is used only
//! for the instruction that has them, and all other no-wrap facts are proven from [`Facts`].
//!
//! Integers of more than 64 bits, and everything but integers and pointers, are unknowns.

mod algebra;
mod exhaustive;
mod exit_count;
mod exit_test;
mod facts;
mod iteration;
mod linear;
mod prover;
#[cfg(test)]
mod tests;
mod translate;
mod wrapping;

pub use exit_count::{Exit, ExitLimit, must_progress};
pub use exit_test::Test;
pub use facts::Facts;

use crate::Range;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Block, Context, DominatorTree, Loop, LoopForest, Type, Value};

/// How deep the analysis recurses, through operands and through the counts of other loops.
const MAX_DEPTH: u32 = 32;
/// An instruction whose expression has more nodes is an unknown.
const MAX_SIZE: u32 = 48;

/// An expression of one [`ScalarEvolution`]. Equal expressions have equal handles.
#[doc(alias = "SCEV")]
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub struct Scev(u32);

/// Expressions with their constant factors.
pub type Terms = SmallVec<[(Scev, i64); 2]>;

/// The form of a [`Scev`]. Constants and factors are sign-extended from the type's width.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Expr {
    Constant(i64),
    Unknown(Value),
    /// A constant plus multiples of other expressions. In a pointer, one of them is the base.
    Add(i64, Terms),
    /// `mul`, `udiv`, or one of the four minima and maxima.
    Binary(Op, Scev, Scev),
    /// `trunc`, `zext`, `sext` or `ptrtoint`, or a `freeze` of an operand that may be poison where
    /// it cannot affect the result.
    Cast(Op, Scev),
    /// `start + step × k` in iteration `k` of the loop. A pointer's step is in bytes.
    #[doc(alias = "SCEVAddRecExpr")]
    AddRec {
        start: Scev,
        step: Scev,
        id: Loop,
    },
}

impl Expr {
    pub fn operands(&self) -> SmallVec<[Scev; 4]> {
        match *self {
            Expr::Constant(_) | Expr::Unknown(_) => SmallVec::new(),
            Expr::Add(_, ref terms) => terms.iter().map(|term| term.0).collect(),
            Expr::Cast(_, operand) => SmallVec::from_slice(&[operand]),
            Expr::Binary(_, first, second) | Expr::AddRec { start: first, step: second, .. } => {
                SmallVec::from_slice(&[first, second])
            }
        }
    }
}

struct Node {
    expr: Expr,
    ty: Type,
    /// The deepest block in the dominator tree that defines a part of it.
    home: Option<Block>,
    range: Range,
    trailing_zeros: u32,
    size: u32,
    /// The first instruction that was found to compute it.
    value: Option<Value>,
}

/// The expressions of one function, computed on demand. Making one allocates nothing.
///
/// It stays valid while instructions are added or erased, and while uses are replaced by equal
/// values, though an unknown may then name an erased instruction. After an instruction that it has
/// seen loses a flag, or a block is added, call [`ScalarEvolution::clear`] or make a new one.
pub struct ScalarEvolution<'a> {
    cx: &'a Context,
    pub forest: &'a LoopForest,
    pub dominators: &'a DominatorTree,
    nodes: Vec<Node>,
    interned: FxHashMap<(Expr, Type), Scev>,
    values: FxHashMap<Value, Scev>,
    exits: FxHashMap<Loop, exit_count::LoopExits>,
    entry_facts: FxHashMap<Loop, Facts>,
    depth: u32,
}

impl<'a> ScalarEvolution<'a> {
    pub fn new(cx: &'a Context, forest: &'a LoopForest, dominators: &'a DominatorTree) -> Self {
        ScalarEvolution {
            cx,
            forest,
            dominators,
            nodes: Vec::new(),
            interned: FxHashMap::default(),
            values: FxHashMap::default(),
            exits: FxHashMap::default(),
            entry_facts: FxHashMap::default(),
            depth: 0,
        }
    }

    /// Forgets everything, which ends the life of every [`Scev`] and of all [`Facts`].
    pub fn clear(&mut self) {
        *self = ScalarEvolution::new(self.cx, self.forest, self.dominators);
    }

    fn node(&self, scev: Scev) -> &Node {
        &self.nodes[scev.0 as usize]
    }

    pub fn expr(&self, scev: Scev) -> &Expr {
        &self.node(scev).expr
    }

    pub fn ty(&self, scev: Scev) -> Type {
        self.node(scev).ty
    }

    /// Returns the width of an integer, or of a pointer's offsets.
    pub fn width(&self, scev: Scev) -> u32 {
        self.node(scev).range.width()
    }

    /// Returns whether values of this type can be more than unknowns.
    #[doc(alias = "isSCEVable")]
    pub fn understands(&self, ty: Type) -> bool {
        self.offset_type(ty).int_width().is_some_and(|width| width <= 64)
    }

    /// Returns the type of what is added to a value of type `ty`.
    pub fn offset_type(&self, ty: Type) -> Type {
        if ty.is_pointer() { self.cx.index_type(ty) } else { ty }
    }

    /// Returns the range that holds everywhere. [`Self::bounds`] also uses guards and trip counts.
    pub fn range(&self, scev: Scev) -> Range {
        self.node(scev).range
    }

    #[doc(alias = "getMinTrailingZeros")]
    pub fn trailing_zeros(&self, scev: Scev) -> u32 {
        self.node(scev).trailing_zeros
    }

    /// Returns an instruction with this expression. It may be poison where the expression is not.
    pub fn known_value(&self, scev: Scev) -> Option<Value> {
        self.node(scev).value
    }

    pub fn signed_value(&self, scev: Scev) -> Option<i64> {
        match *self.expr(scev) {
            Expr::Constant(number) => Some(number),
            _ => None,
        }
    }

    pub fn unsigned_value(&self, scev: Scev) -> Option<u64> {
        Some(self.signed_value(scev)? as u64 & crate::low_mask(self.width(scev)) as u64)
    }

    /// Returns whether it is the same in every iteration, and can be computed before the first.
    #[doc(alias("isLoopInvariant", "isAvailableAtLoopEntry"))]
    pub fn is_invariant(&self, scev: Scev, id: Loop) -> bool {
        let header = self.forest.header(id);
        self.node(scev).home.is_none_or(|home| self.dominators.strictly_dominates(home, header))
    }

    /// Returns the start and the step of an add-recurrence of this loop.
    pub fn recurrence(&self, scev: Scev, of: Loop) -> Option<(Scev, Scev)> {
        match *self.expr(scev) {
            Expr::AddRec { start, step, id } if id == of => Some((start, step)),
            _ => None,
        }
    }

    /// Works like [`Self::recurrence`], if the step is a constant.
    pub fn strided(&self, scev: Scev, of: Loop) -> Option<(Scev, i64)> {
        let (start, step) = self.recurrence(scev, of)?;
        Some((start, self.signed_value(step)?))
    }

    /// Returns the unknown pointer that a pointer expression adds offsets to.
    #[doc(alias = "getPointerBase")]
    pub fn pointer_base(&self, mut scev: Scev) -> Option<Value> {
        self.ty(scev).is_pointer().then_some(())?;
        loop {
            if let Expr::Unknown(base) = *self.expr(scev) {
                return Some(base);
            }
            scev = self.expr(scev).operands().into_iter().find(|&it| self.ty(it).is_pointer())?;
        }
    }

    /// Runs `work` one level deeper. `None` at the limit.
    fn deeper<R>(&mut self, work: impl FnOnce(&mut Self) -> Option<R>) -> Option<R> {
        (self.depth < MAX_DEPTH).then_some(())?;
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }
}
