//! Says whether an instance of a rule holds, and whether it is worth learning from.

use std::time::Duration;

use theriac_prove::{Options, Verdict, prove};
use theriac_rules::{ExprKind, Fact, NodeId, NodeKind, Rule};
use theriac_semantics::{Concrete, ConcreteLane};

use crate::instance::{Inputs, Instance, nodes_of_kind, run};

const RUNS: usize = 1 << Inputs::EXHAUSTIVE_BITS;
/// An instance that takes longer to prove is not worth it: there are many others.
const PROOF_TIME: Duration = Duration::from_millis(250);

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Label {
    Holds,
    Fails,
    /// The rule does not apply, or simpler folds take the pattern apart. No condition need admit it.
    Trivial,
    Unknown,
}

pub(crate) struct Judge<'a> {
    pub rule: &'a Rule,
    /// The constants of the result that an instance overrides.
    pub holes: Vec<NodeId>,
    /// Whether running shows real faults. It does not if the rule assumes facts about values.
    can_run: bool,
    /// A bit for each matched operation that does nothing even in the example.
    excused: u64,
}

/// Watches for matched operations that give a constant, or one of their operands.
struct Idleness {
    first: Vec<Option<ConcreteLane>>,
    /// For each node, a bit for each operand that it has always equalled, and [`Idleness::CONSTANT`].
    suspicions: Vec<u8>,
}

impl Idleness {
    const CONSTANT: u8 = 0x80;

    fn new(rule: &Rule) -> Idleness {
        let suspect = |id| match rule.node(id).kind.operands().len() {
            0 => 0,
            _ if rule.is_pair(id) => 0,
            count => Idleness::CONSTANT | ((1 << count) - 1),
        };
        let suspicions: Vec<u8> = rule.pattern_ids().map(suspect).collect();
        Idleness { first: vec![None; suspicions.len()], suspicions }
    }

    fn observe(&mut self, rule: &Rule, lanes: &[ConcreteLane]) {
        for (index, suspicion) in self.suspicions.iter_mut().enumerate() {
            let lane = &lanes[index];
            if *suspicion == 0 || lane.poison {
                continue;
            }
            if self.first[index].get_or_insert_with(|| lane.clone()) != lane {
                *suspicion &= !Idleness::CONSTANT;
            }
            for (position, operand) in rule.nodes[index].kind.operands().iter().enumerate() {
                if lanes[operand.index()] != *lane || rule.is_pair(*operand) {
                    *suspicion &= !(1 << position);
                }
            }
        }
    }

    fn idle_nodes(&self) -> u64 {
        self.suspicions.iter().rev().fold(0, |all, &next| all << 1 | u64::from(next != 0))
    }
}

impl<'a> Judge<'a> {
    pub fn new(rule: &'a Rule, holes: Vec<NodeId>, example: Option<&Instance>) -> Judge<'a> {
        let can_run = rule.exprs.iter().all(|expr| match expr.kind {
            ExprKind::Fact(fact, ..) => {
                matches!(fact, Fact::NotUndef | Fact::NotPoison | Fact::OneUse)
            }
            kind => !matches!(kind, ExprKind::Flag(..)),
        });
        let mut judge = Judge { rule, holes, can_run, excused: 0 };
        let idle = example.and_then(|example| judge.idle_nodes(example, false).ok());
        // A rule that gives a constant or an operand is about an idle root.
        judge.excused =
            idle.unwrap_or(u64::from(rule.growth() < 0 && rule.simplifies()) << rule.root.0);
        judge
    }

    /// A bit for each operation that does nothing, unless running settles the label.
    fn idle_nodes(&self, instance: &Instance, compares: bool) -> Result<u64, Label> {
        let (rule, mut idleness, mut is_ever_defined) =
            (self.rule, Idleness::new(self.rule), false);
        let (last, mut lanes) = (NodeId(rule.nodes.len() as u16 - 1), Vec::new());
        for input in Inputs::new(rule, instance).take(RUNS) {
            let domain = &mut <Concrete>::default();
            lanes.clear();
            run(domain, (rule, instance), &input, rule.root, &mut lanes).ok_or(Label::Trivial)?;
            if domain.ub.is_some() || lanes[rule.root.index()].poison {
                continue;
            }
            is_ever_defined = true;
            idleness.observe(rule, &lanes);
            if compares {
                run(domain, (rule, instance), &input, last, &mut lanes).ok_or(Label::Trivial)?;
                let differs = lanes[rule.root.index()] != lanes[rule.result.index()];
                if (differs || domain.ub.is_some())
                    && domain.choices == 0
                    && domain.inexact.is_none()
                {
                    return Err(Label::Fails);
                }
            }
        }
        if is_ever_defined { Ok(idleness.idle_nodes()) } else { Err(Label::Trivial) }
    }

    /// Whether every operation of the pattern has work to do.
    pub fn is_typical(&self, instance: &Instance) -> bool {
        self.idle_nodes(instance, false).is_ok_and(|idle| idle & !self.excused == 0)
    }

    /// The label that running alone gives, which is never [`Label::Holds`].
    pub fn run(&self, instance: &Instance) -> Label {
        if instance.false_conditions(self.rule).next().is_some() {
            return Label::Trivial;
        }
        match self.idle_nodes(instance, self.can_run) {
            Ok(idle) if idle & !self.excused != 0 => Label::Trivial,
            Ok(_) => Label::Unknown,
            Err(label) => label,
        }
    }

    fn prove(&self, instance: &Instance) -> Verdict {
        let pinned = [nodes_of_kind(self.rule, NodeKind::Constant), self.holes.clone()].concat();
        let options = Options { timeout: PROOF_TIME, ..Options::default() };
        prove(&[instance.narrow(self.rule, &pinned)], &options).verdict
    }

    pub fn label(&self, instance: &Instance) -> Label {
        match self.run(instance) {
            Label::Unknown => match self.prove(instance) {
                Verdict::Proven => Label::Holds,
                Verdict::Refuted(_) => Label::Fails,
                Verdict::Vacuous => Label::Trivial,
                Verdict::Unknown(_) => Label::Unknown,
            },
            label => label,
        }
    }
}
