//! Finds rules that can never fire, because an earlier one always does.

use rustc_hash::FxHashMap;

use super::forms::{distinct_swaps, fixed_code};
use super::{Form, by_priority};
use crate::{Constraint, ExprKind, NodeId, NodeKind, Rule, TypeId};

/// Gives each shadowed rule with one that shadows it. A family is shadowed if all its members are.
pub(crate) fn shadowed(rules: &[Rule]) -> Vec<(&Rule, &Rule)> {
    let mut certain: FxHashMap<_, Vec<(&Rule, Vec<u64>)>> = FxHashMap::default();
    let mut verdicts: FxHashMap<&str, Option<&Rule>> = FxHashMap::default();
    for rule in by_priority(rules) {
        let earlier = certain.entry((&rule.set, rule.node(rule.root).kind.op())).or_default();
        let shadows = |(first, swaps): &&(&Rule, Vec<u64>)| {
            swaps.iter().any(|&swaps| covers(first, Form { rule: 0, swaps }, rule))
        };
        if verdicts.get(rule.name.as_str()).is_none_or(Option::is_some) {
            verdicts.insert(&rule.name, earlier.iter().find(shadows).map(|found| found.0));
        }
        if always_fires(rule) {
            earlier.push((rule, distinct_swaps(rule)));
        }
    }
    rules.iter().filter_map(|rule| Some((rule, verdicts.remove(rule.name.as_str())??))).collect()
}

/// Whether it fires wherever its pattern matches, whatever else uses the matched instructions.
fn always_fires(rule: &Rule) -> bool {
    let new = rule.nodes[rule.root.index() + 1..].iter().filter(|node| node.kind.op().is_some());
    rule.conditions.is_empty() && (rule.marks.grows || new.count() <= 1)
}

struct Cover<'a> {
    general: &'a Rule,
    form: Form,
    special: &'a Rule,
    nodes: Vec<Option<NodeId>>,
    types: Vec<Option<TypeId>>,
}

/// Whether `general` matches all that `special` does.
fn covers(general: &Rule, form: Form, special: &Rule) -> bool {
    let (nodes, types) = (vec![None; general.nodes.len()], vec![None; general.types.len()]);
    let mut cover = Cover { general, form, special, nodes, types };
    cover.node(general.root, special.root, false)
        && general.constraints.iter().all(|&constraint| cover.implies(constraint).is_some())
}

impl Cover<'_> {
    fn node(&mut self, outer: NodeId, inner: NodeId, inverted: bool) -> bool {
        if let Some(earlier) = self.nodes[outer.index()].replace(inner) {
            return earlier == inner;
        }
        let (general, special) = (self.general.node(outer), self.special.node(inner));
        if !self.ty(general.ty, special.ty) {
            return false;
        }
        match (&general.kind, &special.kind) {
            (NodeKind::Variable, _) | (NodeKind::Poison, NodeKind::Poison) => true,
            (NodeKind::Constant, NodeKind::Constant | NodeKind::Literal(_)) => true,
            (&NodeKind::Literal(a), &NodeKind::Literal(b)) => {
                let kind = self.general.expr(a).kind;
                matches!(kind, ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::SignedMin)
                    && kind == self.special.expr(b).kind
            }
            (&NodeKind::Field(a, first), &NodeKind::Field(b, second)) => {
                first == second && self.node(a, b, false)
            }
            (NodeKind::Operation(a), NodeKind::Operation(b)) => {
                let predicates_agree =
                    a.predicate.zip(b.predicate).is_none_or(|(a_code, b_code)| {
                        let wanted = fixed_code(self.general, a_code);
                        let wanted =
                            wanted.map(|code| self.form.translate(outer, a.op, inverted, code));
                        wanted.is_some() && wanted == fixed_code(self.special, b_code)
                    });
                let (form, inverts) = (self.form, self.form.inverts(outer, a.op));
                a.op == b.op
                    && b.flags.contains(a.flags)
                    && predicates_agree
                    && (0..a.operands.len()).all(|at| {
                        self.node(form.operand(outer, a, at), b.operands[at], inverts && at == 0)
                    })
            }
            _ => false,
        }
    }

    fn ty(&mut self, outer: TypeId, inner: TypeId) -> bool {
        let (general, special) =
            (self.general.types[outer.index()], self.special.types[inner.index()]);
        *self.types[outer.index()].get_or_insert(inner) == inner
            && special.kinds.0 & !general.kinds.0 == 0
            && general.fixed.is_none_or(|fixed| special.fixed == Some(fixed))
    }

    fn implies(&self, constraint: Constraint) -> Option<()> {
        let ty = |outer: TypeId| self.types[outer.index()];
        let translated = match constraint {
            Constraint::Narrower(a, b) => Constraint::Narrower(ty(a)?, ty(b)?),
            Constraint::SameWidth(a, b) => Constraint::SameWidth(ty(a)?, ty(b)?),
            Constraint::MultipleOf(a, step) => Constraint::MultipleOf(ty(a)?, step),
            Constraint::AtLeast(a, least) => Constraint::AtLeast(ty(a)?, least),
        };
        self.special.constraints.contains(&translated).then_some(())
    }
}
