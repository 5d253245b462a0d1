//! Says what a refuted rule lacks. Each suggestion is proven before it is made.

use std::time::Duration;

use fastrand::Rng;
use theriac_base::{Flags, FloatKind, Op};
use theriac_prove::{Counterexample, Verdict};
use theriac_rules::{Node, NodeId, NodeKind, Operation, Rule, Source, end_of_rule};

use crate::fold::with_prelude;
use crate::generalize::{Budget, possible_facts};
use crate::instance::{Instance, fixed_type, nodes_of_kind};
use crate::learn::bank::Vocabulary;
use crate::learn::sampler::{Sampler, any_constant, draw_types, must_be_float};
use crate::learn::{Judge, Label, Learner, predicate_name};

const MAX_SUGGESTIONS: usize = 3;
const MAX_DRAWS: usize = 2000;
/// The example to learn from is the least special of this many instances that hold.
const EXAMPLES: usize = 16;

/// Advice, and the family once it is followed.
type Change = (String, Option<Vec<Rule>>);

struct Mender<'a> {
    file: Source<'a>,
    family: &'a [Rule],
    /// The member that is refuted.
    rule: &'a Rule,
    budget: Budget,
}

/// Changes to a family of `file` of which each alone makes it hold, those that cost least first.
pub fn mend(
    file: Source,
    family: &[Rule],
    fault: &Counterexample,
    timeout: Duration,
) -> Vec<String> {
    let Some(rule) = family.iter().find(|rule| rule.full_name() == fault.member) else {
        return Vec::new();
    };
    let mender = Mender { file, family, rule, budget: Budget::new(timeout) };
    let kinds: [&dyn Fn() -> Option<String>; 5] = [
        &|| mender.first_proven(mender.weakenings()),
        &|| mender.first_proven(mender.flag_changes(false)),
        &|| mender.learnt_condition(fault),
        &|| mender.first_proven(mender.flag_changes(true)),
        &|| mender.first_proven(mender.facts()),
    ];
    kinds.iter().filter_map(|kind| kind()).take(MAX_SUGGESTIONS).collect()
}

fn operation_mut(node: &mut Node, op: Op) -> Option<&mut Operation> {
    match &mut node.kind {
        NodeKind::Operation(operation) if operation.op == op => Some(operation),
        _ => None,
    }
}

/// Has the result read `weaken(name)` wherever it reads `name`.
fn weaken(rule: &mut Rule, name: &str) {
    let is_wanted = |node: &Node| node.name == name && matches!(node.kind, NodeKind::Operation(_));
    let Some(kept) = rule.pattern_ids().find(|&id| is_wanted(rule.node(id))) else { return };
    let (root, ty) = (rule.root, rule.node(kept).ty);
    let renumber = |id: &mut NodeId| match *id {
        old if old == kept => id.0 = root.0 + 1,
        old if old > root => id.0 += 1,
        _ => {}
    };
    for node in &mut rule.nodes[root.index() + 1..] {
        match &mut node.kind {
            NodeKind::Operation(x) => {
                x.operands.iter_mut().chain(&mut x.predicate).for_each(renumber)
            }
            NodeKind::Field(pair, _) => renumber(pair),
            NodeKind::Pair(value, overflow) => [value, overflow].into_iter().for_each(renumber),
            _ => {}
        }
    }
    renumber(&mut rule.result);
    rule.nodes
        .insert(root.index() + 1, Node { kind: NodeKind::Weaken(kept), ty, name: String::new() });
}

impl Mender<'_> {
    fn changed(&self, change: impl Fn(&mut Rule)) -> Option<Vec<Rule>> {
        let mut family = self.family.to_vec();
        family.iter_mut().for_each(change);
        Some(family)
    }

    fn with_clause(&self, clause: String) -> Change {
        let (Source { name, text }, own) = (self.file, &self.rule.name);
        let rules = end_of_rule(text, own).and_then(|end| {
            with_prelude(Source {
                name,
                text: &format!("{} {clause}{}", &text[..end], &text[end..]),
            })
        });
        let family =
            rules.map(|rules| rules.into_iter().filter(|rule| rule.name == *own).collect());
        (format!("add `{clause}`"), family)
    }

    fn verdict(&self, family: &[Rule]) -> Verdict {
        match self.budget.prove_quickly(family) {
            Verdict::Proven | Verdict::Vacuous => {
                self.budget.prove_fully(family, Duration::ZERO).verdict
            }
            verdict => verdict,
        }
    }

    fn first_proven(&self, changes: impl Iterator<Item = Change>) -> Option<String> {
        let mut in_time = changes.take_while(|_| !self.budget.left().is_zero());
        let holds = |family: &Vec<Rule>| self.verdict(family) == Verdict::Proven;
        in_time.find(|(_, family)| family.as_ref().is_some_and(holds)).map(|(advice, _)| advice)
    }

    /// The matched nodes that have names and pass the test.
    fn names(&self, is_wanted: impl Fn(NodeId) -> bool) -> Vec<&str> {
        let wanted = self.rule.pattern_ids().filter(|&id| is_wanted(id));
        wanted.map(|id| &*self.rule.node(id).name).filter(|name| !name.is_empty()).collect()
    }

    fn weakenings(&self) -> impl Iterator<Item = Change> {
        let (rule, needed) = (self.rule, self.rule.needed_nodes());
        let kept = self.names(|id| needed[id.index()] && rule.node(id).kind.op().is_some());
        let all = Some(kept.clone()).filter(|kept| kept.len() > 1);
        kept.into_iter().map(|name| vec![name]).chain(all).map(|names| {
            let words: Vec<_> =
                names.iter().map(|name| format!("`weaken({name})` for `{name}`")).collect();
            let family = self.changed(|rule| names.iter().for_each(|name| weaken(rule, name)));
            (format!("write {} in the result", words.join(" and ")), family)
        })
    }

    /// Flags to require in the pattern, or else flags to drop from the result.
    fn flag_changes(&self, in_pattern: bool) -> impl Iterator<Item = Change> {
        let ids = self.rule.node_ids().filter(move |&id| self.rule.in_pattern(id) == in_pattern);
        let choices = ids.flat_map(move |id| {
            let NodeKind::Operation(operation) = &self.rule.node(id).kind else {
                return Vec::new();
            };
            let given = operation.flags_if.iter().fold(operation.flags, |all, entry| all | entry.0);
            let lacking =
                (operation.op.allowed_flags() & (Flags::POISON_GENERATING | Flags::NSZ)) - given;
            let flags = if in_pattern { lacking } else { given };
            let singles = flags.iter().map(|(flag, _)| flag);
            let all = Some(flags).filter(|flags| flags.iter().count() > 1);
            singles.chain(all).map(|flags| (id, operation.op, flags)).collect()
        });
        choices.map(move |(id, op, flags)| {
            let family = self.changed(|rule| {
                let node = rule.nodes.get_mut(id.index()).and_then(|node| operation_mut(node, op));
                let Some(operation) = node else { return };
                operation.flags =
                    if in_pattern { operation.flags | flags } else { operation.flags - flags };
                operation.flags_if.retain(|entry| !flags.contains(entry.0));
            });
            let names = flags.iter().map(|(_, name)| name).collect::<Vec<_>>().join(".");
            let advice = match in_pattern {
                true => format!("require `{names}` of the pattern's {}", self.describe(id, op)),
                false => format!("drop `{names}` from the result's {}", self.describe(id, op)),
            };
            (advice, family)
        })
    }

    /// Tells an operation from the others of its kind on its side of the rule.
    fn describe(&self, id: NodeId, op: Op) -> String {
        let (rule, name) = (self.rule, &self.rule.node(id).name);
        let is_peer = |&x: &NodeId| {
            rule.node(x).kind.op() == Some(op) && rule.in_pattern(x) == rule.in_pattern(id)
        };
        let peers: Vec<NodeId> = rule.node_ids().filter(is_peer).collect();
        match peers.iter().position(|&peer| peer == id) {
            _ if !name.is_empty() => format!("`{name}`"),
            Some(index) if peers.len() > 1 => {
                format!(
                    "`{}` number {}, counting operands before their users",
                    op.name(),
                    index + 1
                )
            }
            _ => format!("`{}`", op.name()),
        }
    }

    fn facts(&self) -> impl Iterator<Item = Change> {
        let rule = self.rule;
        let inner = self.names(|id| id != rule.root && rule.node(id).kind.op().is_some());
        let uses = inner.into_iter().map(|name| format!("when one_use({name})"));
        let facts = possible_facts(&self.names(|id| rule.node(id).kind == NodeKind::Variable));
        let facts =
            facts.into_iter().map(|(fact, names)| format!("if {fact}({})", names.join(", ")));
        uses.chain(facts).map(|clause| self.with_clause(clause))
    }

    /// An instance that holds, with constants as far from special as chance gives.
    fn example(&self, judge: &Judge) -> Option<Instance> {
        let (rule, rng, deadline) = (self.rule, &mut Rng::with_seed(1), self.budget.part(4));
        let constants = nodes_of_kind(rule, NodeKind::Constant);
        let draw = |_| {
            let widths: [&[u32]; 2] = [&[4, 6, 7, 8, 8, 8], &[8, 16, 32]];
            let floats = [FloatKind::Half, FloatKind::Float];
            let draw = |pool| draw_types(rule, (pool, &floats), |ty| must_be_float(rule, ty), rng);
            let mut instance = Instance::new(rule, widths.into_iter().find_map(draw)?);
            for &id in &constants {
                instance.values[id.index()] = any_constant(instance.ty(rule, id), rng);
            }
            instance.evaluate_literals(rule);
            Some(instance)
        };
        let draws = (0..if constants.is_empty() { EXAMPLES } else { MAX_DRAWS }).map_while(draw);
        let in_time = draws.take_while(|_| std::time::Instant::now() < deadline);
        let holding =
            in_time.filter(|instance| judge.label(instance) == Label::Holds).take(EXAMPLES);
        holding.max_by_key(|instance| {
            let mut values: Vec<_> =
                constants.iter().map(|id| &instance.values[id.index()]).collect();
            values
                .retain(|value| value.count_ones() > 1 && !value.is_mask() && !value.is_negative());
            values.dedup();
            (values.len(), instance.types.iter().map(|ty| ty.width()).sum::<u32>())
        })
    }

    fn learnt_condition(&self, fault: &Counterexample) -> Option<String> {
        let (rule, judge) = (self.rule, Judge::new(self.rule, Vec::new(), None));
        // Conditions are learnt in numbers of 128 bits.
        if rule.types.iter().filter_map(fixed_type).any(|ty| ty.width() > u128::BITS) {
            return None;
        }
        let example = self.example(&judge)?;
        let mut words = Vocabulary { rule, example: &example, constants: Vec::new() };
        let named = nodes_of_kind(rule, NodeKind::Constant).into_iter();
        let numbers = named.filter(|&id| predicate_name(&words, id).is_none());
        words.constants = numbers.map(|id| (id, rule.node(id).name.clone())).collect();
        let (sampler, deadline) = (Sampler::new(&words), self.budget.part(3));
        let mut learner = Learner::new(&judge, (&words, sampler), Vec::new(), Vec::new(), deadline);
        let (mut fault, deadline) = (fault.clone(), self.budget.part(2));
        while fault.member == rule.full_name() && learner.refute(&fault) {
            let conditions = learner.conditions(deadline)?;
            let texts: Vec<&str> = conditions.iter().map(|condition| &*condition.text).collect();
            let (advice, family) = self.with_clause(format!("if {}", texts.join(", ")));
            match self.verdict(&family?) {
                Verdict::Proven => return Some(advice),
                Verdict::Refuted(next) => fault = next,
                _ => break,
            }
        }
        None
    }
}
