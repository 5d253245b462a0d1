//! Finds the plainest function that a rule folds.

use fastrand::Rng;
use theriac_base::FloatKind;
use theriac_rules::{ExprKind, Rule, Table};
use theriac_semantics::Scalar;

use crate::export::case::Case;
use crate::export::function::combine;
use crate::export::instances::{best_instances, typings};

pub(super) const FLOATS: [FloatKind; 3] = [FloatKind::Float, FloatKind::Double, FloatKind::Half];
/// How many instances are tried at one choice of types, and how many answers to the facts for each.
const INSTANCES: usize = 40;
const GUESSES: usize = 40;
/// After so many cases that another fold takes first, the first of them has to do.
const MAX_PREEMPTED: usize = 100;

/// A case with the constants of `plain` that passes the test, and says as little as it can of its
/// variables.
pub(super) fn with_knowledge<'a>(
    plain: Case<'a>,
    rng: &mut Rng,
    is_wanted: impl Fn(&Case) -> bool,
) -> Option<Case<'a>> {
    let asks = |kind| matches!(kind, ExprKind::Fact(..) | ExprKind::Flag(..));
    let count = if plain.rule.exprs.iter().any(|expr| asks(expr.kind)) { GUESSES } else { 0 };
    let guesses = std::iter::repeat_with(|| plain.with_random_knowledge(rng)).take(count);
    let found = [plain.clone()].into_iter().chain(guesses).find(&is_wanted);
    std::iter::successors(found, |case| case.plainer().into_iter().find(&is_wanted)).last()
}

/// Best is a case in which no other fold comes before the rule.
pub(super) fn find<'a>(rule: &'a Rule, table: &Table) -> Option<Case<'a>> {
    let fires = |case: &Case| case.module("test").is_some_and(|mut x| combine(&mut x, table, rule));
    let all = typings(rule, FLOATS).into_iter().flat_map(|types| matched_cases(rule, &types));
    let mut cases = all.take(MAX_PREEMPTED).peekable();
    let first = cases.peek()?.clone();
    Some(cases.find(fires).unwrap_or(first))
}

/// Cases at these types that the rule applies to, the best first.
pub(super) fn matched_cases<'a>(
    rule: &'a Rule,
    types: &[Scalar],
) -> impl Iterator<Item = Case<'a>> + use<'a> {
    let mut rng = Rng::with_seed(1);
    best_instances(rule, types, INSTANCES).into_iter().filter_map(move |instance| {
        with_knowledge(Case::new(rule, instance), &mut rng, |case| case.is_matched_by(rule))
    })
}
