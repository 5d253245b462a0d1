//! Finds the first rule that applies to an instruction, and plans its result.
//!
//! The prover does not see this code. What it adds to a rule: commuted forms, vectors (the rule is
//! applied to each lane), poison lanes in constants, and the count of instructions.

mod bind;
mod candidates;
mod evaluate;
mod explain;
mod facts;
mod plan;
mod probe;
mod terms;
#[cfg(test)]
mod tests;
mod walk_cache;
mod word_evaluator;

pub use explain::why_not;
pub(crate) use plan::Rewrite;
pub use probe::Probe;

use smallvec::SmallVec;
use theriac_analysis::Query;
use theriac_base::Flags;
use theriac_ir::{Type, Value, View};
use theriac_rules::{BranchId, Form, NodeId, Rule, RuleSet, Table};

use crate::Expression;
use terms::Prefilter;

/// Why a rule does not apply, in the order in which that is found out.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Miss {
    Shape(NodeId),
    /// The node is bound to another value than this one.
    Repeat(NodeId, Value),
    Flags(NodeId, Flags),
    Type(NodeId),
    Types,
    Literal(NodeId),
    Condition(usize),
    Unproven,
    Result,
    Forbidden,
    Cost {
        added: usize,
        removed: usize,
    },
}

/// How the lanes of the matched constants differ.
#[derive(Default)]
struct Lanes {
    /// The number of lanes to check, unless one stands for all.
    count: Option<u32>,
    current: u32,
    /// A bit for each lane in which the matched instruction is poison anyway.
    dead: u64,
}

/// One attempt to apply one form of a rule.
struct Match<'m, 'a> {
    view: View<'a>,
    root: Expression<'m>,
    rule: &'m Rule,
    form: Form,
    query: Query<'a>,
    /// The value that each node is bound to. A predicate's code is kept as an `i8`.
    values: [Value; 64],
    bound: u64,
    /// The lane type of each type variable, which is `void` until it is bound.
    types: SmallVec<[Type; 8]>,
    /// Whether all those types fit in a machine word.
    fits_in_word: bool,
    lanes: Lanes,
    /// The constants with poison lanes that make the matched instruction poison.
    poisoned: u64,
}

/// The result of the first rule of `set` that applies.
#[inline]
pub(crate) fn first_rewrite(
    table: &Table,
    set: RuleSet,
    query: Query,
    root: Expression,
) -> Option<Rewrite> {
    let op = Some(root.op).filter(|op| op.is_pure())?;
    first_in_tree(table, table.tree(set, op)?, query, root)
}

#[inline(never)]
fn first_in_tree(table: &Table, tree: BranchId, query: Query, root: Expression) -> Option<Rewrite> {
    let try_forms = |forms: &[Form]| first_form(table, forms, query, root);
    candidates::with_forms(table, tree, query.view, root, Prefilter::Full, try_forms)
}

#[inline(never)]
fn first_form(table: &Table, forms: &[Form], query: Query, root: Expression) -> Option<Rewrite> {
    forms.iter().for_each(|form| table.rule(form.rule).prefetch());
    let mut attempt = Match::new(table.rule(forms.first()?.rule), forms[0], root, query);
    forms.iter().find_map(|&form| attempt.run(table.rule(form.rule), form).ok())
}

impl<'m, 'a> Match<'m, 'a> {
    /// Forgets any earlier attempt on the same instruction.
    #[inline]
    fn run(&mut self, rule: &'m Rule, form: Form) -> Result<Rewrite, Miss> {
        (self.rule, self.form) = (rule, form);
        (self.bound, self.poisoned, self.lanes) = (0, 0, Lanes::default());
        let literals = self.bind_pattern()?;
        self.check_lanes(literals)?;
        if rule.proven_types.as_ref().is_some_and(|proven| !self.has_types_in(proven)) {
            return Err(Miss::Unproven);
        }
        self.plan()
    }

    #[inline]
    fn new(rule: &'m Rule, form: Form, root: Expression<'m>, query: Query<'a>) -> Self {
        Match {
            view: query.view,
            root,
            rule,
            form,
            query,
            values: [Value::FALSE; 64],
            bound: 0,
            types: SmallVec::new(),
            fits_in_word: false,
            lanes: Lanes::default(),
            poisoned: 0,
        }
    }
}
