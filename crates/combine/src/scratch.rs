//! What one thread keeps from function to function: buffers, and answers that it may need again.

use theriac_analysis::{AliasAnalysis, Query, QueryCache};
use theriac_ir::{DominatorTree, Type, Value, View};

use crate::instcombine::{AnnotatedSites, Due, Moves, NonNullMarks, Scopes};
use crate::{Expression, Simplifier, builtin_rules};

/// For the functions of one module. What it held before never changes a result.
#[derive(Default)]
pub struct Scratch {
    queries: QueryCache,
    pub(crate) non_null_marks: NonNullMarks,
    pub(crate) annotated_sites: AnnotatedSites,
    pub(crate) stack: Vec<Value>,
    /// By value.
    pub(crate) due: Vec<Due>,
    pub(crate) moves: Moves,
    pub(crate) journal: Vec<Value>,
    pub(crate) changed: Vec<Value>,
    /// By block: whether some path from the entry, following constant branches, reaches it.
    pub(crate) is_live: Vec<bool>,
    /// By block: whether it needs a look at the start.
    pub(crate) is_changed: Vec<bool>,
    pub(crate) aliases: AliasAnalysis,
    /// Found when the first scope is declared.
    pub(crate) useful_scopes: Option<Scopes>,
}

impl Scratch {
    /// Must be called before [`Scratch::simplify`] gets another function or dominator tree.
    pub fn start_function(&mut self) {
        self.queries.clear();
    }

    /// As [`simplify_instruction`](crate::simplify_instruction), but quicker over many.
    #[inline]
    pub fn simplify(&self, view: View, dominators: &DominatorTree, inst: Value) -> Option<Value> {
        if view.local_type(inst) == Type::VOID {
            return None;
        }
        let query = self.query(view, dominators).at(inst);
        Simplifier::new(query, builtin_rules()).simplify(Expression::of(view, inst))
    }

    #[inline]
    pub(crate) fn query<'a>(&'a self, view: View<'a>, dominators: &'a DominatorTree) -> Query<'a> {
        Query::new(view).with_dominators(dominators).with_cache(&self.queries)
    }
}
