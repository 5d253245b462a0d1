//! What one thread keeps from function to function: buffers, and answers that it may need again.

use theriac_analysis::{AliasAnalysis, Query, QueryCache};
use theriac_ir::{DominatorTree, Type, Value, View};

use crate::instcombine::{AnnotatedSites, Moves, NonNullMarks, Scopes, Visit};
use crate::{Expression, Simplifier, builtin_rules};

/// A thread's working memory for the functions of one module. What it held before never changes a
/// result.
#[derive(Default)]
pub struct Scratch {
    queries: QueryCache,
    pub(crate) non_null_marks: NonNullMarks,
    pub(crate) annotated_sites: AnnotatedSites,
    pub(crate) stack: Vec<Value>,
    /// The visit that each instruction is waiting for, indexed by value.
    pub(crate) pending: Vec<Visit>,
    pub(crate) moves: Moves,
    pub(crate) journal: Vec<Value>,
    pub(crate) changed: Vec<Value>,
    /// Whether each block can be reached from the entry when constant branches are followed.
    pub(crate) is_live: Vec<bool>,
    /// Whether each block must be scanned when the worklist is filled.
    pub(crate) is_changed: Vec<bool>,
    pub(crate) aliases: AliasAnalysis,
    /// These are computed at the function's first `noalias.scope.decl`.
    pub(crate) useful_scopes: Option<Scopes>,
}

impl Scratch {
    /// Must be called before [`Scratch::simplify`] gets another function or dominator tree.
    pub fn start_function(&mut self) {
        self.queries.clear();
    }

    /// Does what [`simplify_instruction`](crate::simplify_instruction) does, and caches the
    /// analyses' answers between calls.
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
