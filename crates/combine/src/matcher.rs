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
#[cfg(test)]
mod tests;

pub use explain::why_not;
pub(crate) use plan::Rewrite;

use smallvec::SmallVec;
use theriac_analysis::Query;
use theriac_base::{Flags, Op};
use theriac_ir::{Type, Value, View};
use theriac_rules::{Form, NodeId, Rule, RuleSet, Table};

use crate::Expression;
use facts::Facts;

/// Why a rule does not apply, in the order in which that is found out.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
enum Miss {
    Shape,
    Flags(NodeId, Flags),
    Types,
    Literal(NodeId),
    Condition(usize),
    Result,
    Cost { added: usize, removed: usize },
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
    facts: &'m mut Facts<'a>,
    /// By node. A predicate's code is kept as an `i8`.
    values: [Value; 64],
    bound: u64,
    /// The lane type of each type variable; `void` until it is bound.
    types: SmallVec<[Type; 8]>,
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
    let mut forms = candidates::find(table.tree(set, root.op)?, query.view, root);
    if root.op == Op::Select {
        // Exchanging the arms is tried before exchanging what is compared, whose order then stays.
        forms.sort_by_key(|form| (form.rule, form.swaps & !(1 << table.rule(form.rule).root.0)));
    }
    let mut facts = Facts::new(query);
    forms.iter().find_map(|&form| attempt(table.rule(form.rule), form, root, &mut facts).ok())
}

fn attempt(rule: &Rule, form: Form, root: Expression, facts: &mut Facts) -> Result<Rewrite, Miss> {
    let mut attempt = Match::new(rule, form, root, facts);
    attempt.bind_pattern()?;
    attempt.check_lanes()?;
    attempt.plan()
}

impl<'m, 'a> Match<'m, 'a> {
    #[inline]
    fn new(rule: &'m Rule, form: Form, root: Expression<'m>, facts: &'m mut Facts<'a>) -> Self {
        Match {
            view: facts.query.view,
            root,
            rule,
            form,
            facts,
            values: [Value::FALSE; 64],
            bound: 0,
            types: SmallVec::from_elem(Type::VOID, rule.types.len()),
            lanes: Lanes::default(),
            poisoned: 0,
        }
    }
}
