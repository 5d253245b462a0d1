//! Which of the pattern's choices other instructions can see.
//!
//! A matched operation with a second use outlives the rewrite, and so do its operands. Whichever
//! NaN or zero it gives there, it must have given to the root too, so the proof cannot pick one.

use theriac_rules::{Evaluator, ExprKind, Fact, NodeId, Rule};
use theriac_smt::{Term, Terms};

use super::constants::Bindings;

/// A choice of an operation below the root, and when the proof is not free to make it.
#[derive(Clone, Copy)]
pub(super) struct InnerChoice {
    pub choice: Term,
    pub is_seen: Term,
}

/// Each of the `choices` comes with the node that makes it. Also gives each node that would show
/// one of them, and when it has another use.
pub(super) fn observe(
    t: &Terms,
    rule: &Rule,
    bindings: &mut Bindings,
    choices: &[(Term, NodeId)],
) -> (Vec<InnerChoice>, Vec<(NodeId, Term)>) {
    let mut shows_choice = vec![false; rule.nodes.len()];
    let mut shared = Vec::new();
    for id in rule.pattern_ids().filter(|&id| id != rule.root) {
        shows_choice[id.index()] = choices.iter().any(|&(_, maker)| maker == id)
            || rule.node(id).kind.operands().iter().any(|operand| shows_choice[operand.index()]);
        if shows_choice[id.index()] {
            shared.push((id, t.not(has_one_use(rule, bindings, id))));
        }
    }
    let mut is_seen = vec![Term::FALSE; rule.nodes.len()];
    for &(id, is_shared) in shared.iter().rev() {
        let here = t.or(is_seen[id.index()], is_shared);
        for node in rule.node(id).kind.operands().into_iter().chain([id]) {
            is_seen[node.index()] = t.or(is_seen[node.index()], here);
        }
    }
    let inner = choices
        .iter()
        .map(|&(choice, maker)| InnerChoice { choice, is_seen: is_seen[maker.index()] })
        .filter(|inner| inner.is_seen != Term::FALSE);
    (inner.collect(), shared)
}

/// The matcher holds a rule to a plain `one_use` after `when` as it does after `if`.
fn has_one_use(rule: &Rule, bindings: &mut Bindings, id: NodeId) -> Term {
    let question = ExprKind::Fact(Fact::OneUse, id, id);
    if rule.conditions.iter().any(|condition| rule.expr(condition.expr).kind == question) {
        return Term::TRUE;
    }
    let asked = rule.exprs.iter().find(|expr| expr.kind == question);
    asked.map_or(Term::FALSE, |expr| bindings.fact(Fact::OneUse, [id, id], expr.ty))
}
