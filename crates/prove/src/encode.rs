//! A rule at one choice of types, as terms.
//!
//! The result is evaluated first. What it reads and chooses is beyond the rule's control, and so
//! is a `freeze` inside the pattern, which other instructions may see. The pattern is evaluated
//! next, and its choices are free unless others see them: the rule holds if some of them match the
//! result.
//!
//! A variable that may be undef stands for a set of values. Each read in the result takes a value
//! of its own, and each read in the pattern chooses among those.

use rustc_hash::FxHashMap;
use smallvec::{SmallVec, smallvec};
use theriac_base::{Flags, FloatKind, FloatPredicate, IntPredicate, Op};
use theriac_rules::{
    Evaluator, ExprKind, Fact, NodeId, NodeKind, Promise, Rule, gives_pair, int_predicate,
    int_predicate_code,
};
use theriac_semantics::{
    Choice, Domain, DomainExt, FlagSet, FloatClasses, Inexact, Operation, Predicate, Scalar, eval,
    eval_pair,
};
use theriac_smt::{Function, Term, Terms};

use super::constants::Bindings;
use super::intervals::Comparison;
use super::observers::{InnerChoice, observe};
use super::typing::Typing;
use theriac_verify::Symbolic;

pub(super) type Lane = theriac_semantics::Lane<Term, Term>;
/// One lane, or two for a value with an overflow bit.
type Value = SmallVec<[Lane; 2]>;

/// Reads multiply through shared nodes, as in a tree.
const MAX_EVALUATIONS: usize = 2000;

#[derive(Clone)]
pub(super) struct Encoding {
    /// The conditions that a proof may assume.
    pub legal: Term,
    /// The other conditions, and that the facts are about values that are not poison.
    pub is_example: Term,
    /// What the analyses promise.
    pub promises: Term,
    pub source_is_undefined: Term,
    pub target_is_undefined: Term,
    pub refines: Term,
    /// The variables that the source is free to choose.
    pub choices: Vec<(Term, Choice)>,
    /// The source's choices that other instructions may see.
    pub inner_choices: Vec<InnerChoice>,
    /// The nodes through which they would, and when each has another use.
    pub shared: Vec<(NodeId, Term)>,
    pub comparisons: Vec<Comparison>,
    pub source: Lane,
    pub result: Lane,
    /// Whether it uses a function of the math library, of which nothing is known.
    pub is_inexact: bool,
    /// The terms of each node, for showing a counterexample.
    pub nodes: Vec<NodeTerms>,
}

#[derive(Clone, Default)]
pub(super) struct NodeTerms {
    /// The values that a variable can take, the one of a constant, or an operation's last.
    pub lanes: Vec<Lane>,
    pub flags: Vec<(Flags, Term)>,
    /// For each evaluation of a matched call, this has its bits and whether attributes make them
    /// poison.
    pub attribute_poison: Vec<Lane>,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Result,
    Pattern,
}

struct Encoder<'a> {
    t: &'a Terms,
    rule: &'a Rule,
    typing: &'a Typing,
    domain: Symbolic<'a>,
    bindings: Bindings<'a>,
    phase: Phase,
    /// For each node, this says whether two reads of it can differ.
    varies: Vec<bool>,
    /// For each node, this is the condition under which the matcher builds it.
    is_built: Vec<Term>,
    shared_values: Vec<Option<Value>>,
    attributes: FxHashMap<NodeId, Function>,
    nodes: Vec<NodeTerms>,
    /// The choices of the pattern's operations, each with the node that makes it.
    makers: Vec<(Term, NodeId)>,
    comparisons: Vec<Comparison>,
    valid_predicates: Term,
    source_is_undefined: Term,
    target_is_undefined: Term,
    evaluations: usize,
}

pub(super) fn encode(t: &Terms, rule: &Rule, typing: &Typing) -> Result<Encoding, String> {
    if typing.has(FloatKind::PpcFp128) {
        return Err("`ppc_fp128` is not modelled".into());
    }
    let mut encoder = Encoder::new(t, rule, typing);
    let is_freeze = |id: NodeId| rule.node(id).kind.op() == Some(Op::Freeze);
    // What replaces a `freeze` must give the same value each time it is read.
    let reads = if is_freeze(rule.root) { 2 } else { 1 };
    let results = (0..reads).map(|_| encoder.value(rule.result)).collect::<Result<Vec<_>, _>>()?;
    for id in rule.pattern_ids().filter(|&id| is_freeze(id) && id != rule.root) {
        encoder.value(id)?;
    }

    encoder.phase = Phase::Pattern;
    let fixed_choices = encoder.domain.choices.len();
    let source = encoder.value(rule.root)?;
    let lanes = results.iter().flat_map(|result| source.iter().zip(result));
    let refines = t.and_all(lanes.map(|(source, target)| {
        t.or(source.poison, t.and(t.not(target.poison), t.eq(source.bits, target.bits)))
    }));
    let (promises, facts_apply) = encoder.promises()?;
    let [legal, profitable] = [true, false].map(|is_legality| {
        let conditions = rule.conditions.iter().filter(|c| c.is_legality == is_legality);
        t.and_all(conditions.map(|condition| rule.evaluate(&mut encoder.bindings, condition.expr)))
    });
    let legal = t.and(legal, encoder.valid_predicates);
    let is_example = t.and(profitable, facts_apply);
    let (inner_choices, shared) = observe(t, rule, &mut encoder.bindings, &encoder.makers);
    Ok(Encoding {
        legal: encoder.canonical_inputs().fold(legal, |all, next| t.and(all, next)),
        is_example,
        promises,
        source_is_undefined: encoder.source_is_undefined,
        target_is_undefined: encoder.target_is_undefined,
        refines,
        choices: encoder.domain.choices.split_off(fixed_choices),
        inner_choices,
        shared,
        comparisons: encoder.comparisons,
        source: source[0].clone(),
        result: results[0][0].clone(),
        is_inexact: encoder.domain.inexact.iter().any(|(_, why)| *why == Inexact::Library),
        nodes: encoder.nodes,
    })
}

impl<'a> Encoder<'a> {
    fn new(t: &'a Terms, rule: &'a Rule, typing: &'a Typing) -> Self {
        let reread = rule.reread_variables();
        let mut varies: Vec<bool> = Vec::new();
        for id in rule.node_ids() {
            let kind = &rule.node(id).kind;
            let inherits = kind.operands().iter().any(|operand| varies[operand.index()]);
            varies.push(reread.contains(&id) || inherits && kind.op() != Some(Op::Freeze));
        }
        let mut bindings = Bindings::new(t, rule, typing);
        let mut is_built = vec![Term::FALSE; rule.nodes.len()];
        is_built[rule.result.index()] = Term::TRUE;
        for id in rule.node_ids().rev() {
            let picks_first =
                rule.choice(id).and_then(|[condition, ..]| match rule.node(condition).kind {
                    NodeKind::Literal(expr) => Some(rule.evaluate(&mut bindings, expr)),
                    _ => None,
                });
            for (position, operand) in rule.node(id).kind.operands().into_iter().enumerate() {
                let needed = match (position, picks_first) {
                    (1, Some(first)) => first,
                    (2, Some(first)) => t.not(first),
                    _ => Term::TRUE,
                };
                let here = t.and(is_built[id.index()], needed);
                is_built[operand.index()] = t.or(is_built[operand.index()], here);
            }
        }
        Encoder {
            t,
            rule,
            typing,
            domain: Symbolic::new(t),
            bindings,
            phase: Phase::Result,
            varies,
            is_built,
            shared_values: vec![None; rule.nodes.len()],
            attributes: FxHashMap::default(),
            nodes: vec![NodeTerms::default(); rule.nodes.len()],
            makers: Vec::new(),
            comparisons: Vec::new(),
            valid_predicates: Term::TRUE,
            source_is_undefined: Term::FALSE,
            target_is_undefined: Term::FALSE,
            evaluations: 0,
        }
    }

    fn scalar(&self, id: NodeId) -> Scalar {
        self.typing.of(self.rule.node(id).ty)
    }

    /// The conditions that no `x86_fp80` has a meaningless encoding, unless the rule reads its
    /// bits.
    fn canonical_inputs(&self) -> impl Iterator<Item = Term> {
        let rule = self.rule;
        let is_cast = |id| {
            let mut casts = rule.nodes.iter().filter(|node| node.kind.op() == Some(Op::BitCast));
            casts.any(|cast| cast.kind.operands()[0] == id)
        };
        let inputs = rule.pattern_ids().filter(move |&id| {
            self.scalar(id) == Scalar::Float(FloatKind::X86Fp80)
                && match rule.node(id).kind {
                    NodeKind::Variable => !is_cast(id),
                    ref kind => *kind == NodeKind::Constant,
                }
        });
        let lanes = inputs.flat_map(|id| &self.nodes[id.index()].lanes);
        lanes.map(|lane| self.t.is_canonical(FloatKind::X86Fp80, lane.bits))
    }

    /// One read of a node. The checker bounds the number of nodes, and so the depth.
    fn value(&mut self, id: NodeId) -> Result<Value, String> {
        if let Some(value) = &self.shared_values[id.index()] {
            return Ok(value.clone());
        }
        self.evaluations += 1;
        if self.evaluations > MAX_EVALUATIONS {
            return Err("it reads values that may be undef too many times".into());
        }
        let value = match self.rule.node(id).kind {
            NodeKind::Variable => smallvec![self.read_variable(id)],
            NodeKind::Constant => {
                let bits = self.bindings.constant(id);
                self.constant(id, bits, Term::FALSE)
            }
            NodeKind::Literal(expr) | NodeKind::Undef(expr) => {
                let bits = self.rule.evaluate(&mut self.bindings, expr);
                self.constant(id, bits, Term::FALSE)
            }
            NodeKind::Poison => self.constant(id, self.t.zero(self.scalar(id).width()), Term::TRUE),
            NodeKind::Operation(_) => {
                let value = self.operation(id, id)?;
                self.nodes[id.index()].lanes = value.to_vec();
                value
            }
            NodeKind::Weaken(matched) => self.operation(id, matched)?,
            NodeKind::Field(pair, field) => {
                smallvec![self.value(pair)?[usize::from(field)].clone()]
            }
            NodeKind::Pair(value, overflow) => smallvec![self.lane(value)?, self.lane(overflow)?],
        };
        if !self.varies[id.index()] {
            self.shared_values[id.index()] = Some(value.clone());
        }
        Ok(value)
    }

    fn lane(&mut self, id: NodeId) -> Result<Lane, String> {
        Ok(self.value(id)?.swap_remove(0))
    }

    fn constant(&mut self, id: NodeId, bits: Term, poison: Term) -> Value {
        self.nodes[id.index()].lanes = vec![Lane::new(bits, poison)];
        let mut value: Value = smallvec![Lane::new(bits, poison)];
        if poison == Term::TRUE {
            // In case it replaces a value with an overflow bit.
            value.push(Lane::new(Term::FALSE, poison));
        }
        value
    }

    fn read_variable(&mut self, id: NodeId) -> Lane {
        let (name, width) = (&self.rule.node(id).name, self.scalar(id).width());
        let lanes = &mut self.nodes[id.index()].lanes;
        if self.phase == Phase::Result || lanes.is_empty() {
            lanes.push(Lane::new(self.t.var(name, width), self.t.var("poison", 1)));
            return lanes[lanes.len() - 1].clone();
        }
        lanes[1..].iter().fold(lanes[0].clone(), |others, lane| {
            let takes = self.domain.choose(1, Choice::Undef);
            self.domain.lane_ite(&takes, lane, &others)
        })
    }

    /// Evaluates `id`, which is either the operation `written` or a weakening of it.
    fn operation(&mut self, id: NodeId, written: NodeId) -> Result<Value, String> {
        let (t, rule) = (self.t, self.rule);
        let NodeKind::Operation(operation) = &rule.node(written).kind else {
            return self.value(written);
        };
        let operands: Result<Vec<Lane>, _> =
            operation.operands.iter().map(|&x| self.lane(x)).collect();
        let operands = operands?;
        let mut flags = Vec::new();
        for (flag, _) in self.bindings.possible_flags(written).iter().filter(|_| id == written) {
            let condition = operation.flags_if.iter().find(|(single, _)| *single == flag);
            flags.push((
                flag,
                match condition {
                    _ if rule.in_pattern(id) => self.bindings.flag(id, flag),
                    _ if operation.flags.contains(flag) => Term::TRUE,
                    Some(&(_, expr)) => rule.evaluate(&mut self.bindings, expr),
                    None => Term::FALSE,
                },
            ));
        }
        let flag_set =
            flags.iter().fold(FlagSet::from(Flags::NONE), |set, &(flag, on)| set.with(flag, on));
        self.nodes[id.index()].flags = flags;

        let (from, to) = (self.scalar(operation.operands[0]), self.scalar(id));
        let described = Operation::converting(operation.op, from, to);
        let earlier_choices = self.domain.choices.len();
        let mut value: Value = match operation.predicate {
            Some(code) => smallvec![self.compare(id, code, described, &flag_set, &operands)?],
            None if gives_pair(operation.op) => {
                let described = Operation { result: Scalar::Int(1), ..described };
                eval_pair(&mut self.domain, &described, &operands).into()
            }
            None => smallvec![eval(&mut self.domain, &described, &flag_set, &operands)],
        };

        if self.phase == Phase::Pattern {
            let made = &self.domain.choices[earlier_choices..];
            self.makers.extend(made.iter().map(|&(choice, _)| (choice, id)));
        }
        let is_undefined = std::mem::replace(&mut self.domain.ub, Term::FALSE);
        if rule.in_pattern(id) {
            self.source_is_undefined = t.or(self.source_is_undefined, is_undefined);
        } else {
            let happens = t.and(self.is_built[id.index()], is_undefined);
            self.target_is_undefined = t.or(self.target_is_undefined, happens);
        }
        if let ([lane], true) = (&mut value[..], rule.in_pattern(id) && operation.op.is_intrinsic())
        {
            lane.poison = t.or(lane.poison, self.attribute_poison(id, lane.bits));
        }
        Ok(value)
    }

    /// Whether a `range` or `nofpclass` on a matched call excludes `bits`.
    fn attribute_poison(&mut self, id: NodeId, bits: Term) -> Term {
        let t = self.t;
        let excluded = match self.varies[id.index()] {
            true => t.apply(
                *self.attributes.entry(id).or_insert_with(|| t.function("range", 1)),
                &[bits],
            ),
            false => t.var("range", 1),
        };
        self.nodes[id.index()].attribute_poison.push(Lane::new(bits, excluded));
        excluded
    }

    fn compare(
        &mut self,
        id: NodeId,
        code: NodeId,
        operation: Operation,
        flags: &FlagSet<Term>,
        operands: &[Lane],
    ) -> Result<Lane, String> {
        let (t, is_matched) = (self.t, self.rule.in_pattern(id));
        let is_bound = self.rule.node(code).kind == NodeKind::Constant;
        let code = self.lane(code)?.bits;
        let predicate_of = |value: u8| match operation.op {
            Op::FCmp => Some(Predicate::Float(FloatPredicate::from_outcomes(value))),
            _ => {
                // The matcher binds only the usual code of each predicate.
                let is_possible = |&p: &IntPredicate| !is_bound || int_predicate_code(p) == value;
                int_predicate(value).filter(is_possible).map(Predicate::Int)
            }
        };
        let (mut result, mut is_valid) = (None, Term::FALSE);
        for (value, predicate) in (0..16).filter_map(|value| Some((value, predicate_of(value)?))) {
            let applies = t.eq(code, t.int(4, value.into()));
            if applies != Term::FALSE {
                let lane =
                    eval(&mut self.domain, &Operation { predicate, ..operation }, flags, operands);
                result =
                    Some(result.map_or(lane.clone(), |other| {
                        self.domain.lane_ite(&applies, &lane, &other)
                    }));
                is_valid = t.or(is_valid, applies);
            }
        }
        let matters = if is_matched { Term::TRUE } else { self.is_built[id.index()] };
        self.valid_predicates = t.and(self.valid_predicates, t.implies(matters, is_valid));
        if let Some(lane) = result.as_ref().filter(|_| is_bound && operation.op == Op::ICmp) {
            let [subject, bound] = [0, 1].map(|index| operands[index].bits);
            let holds = lane.bits;
            self.comparisons.push(Comparison { holds, predicate: code, is_valid, subject, bound });
        }
        Ok(result.unwrap_or(Lane::new(Term::FALSE, Term::TRUE)))
    }

    /// What the answers of all facts promise, and that no promise is empty for poison alone.
    fn promises(&mut self) -> Result<(Term, Term), String> {
        let (t, rule) = (self.t, self.rule);
        let (mut promises, mut apply) = (Term::TRUE, Term::TRUE);
        for expr in &rule.exprs {
            let ExprKind::Fact(fact, first, second) = expr.kind else { continue };
            let answer = self.bindings.fact(fact, [first, second], expr.ty);
            let a = self.lane(first)?;
            let b = if first != second || fact == Fact::NotUndef {
                self.lane(second)?
            } else {
                a.clone()
            };
            let either_is_poison = t.or(a.poison, b.poison);
            let promise = match fact.promise(
                &mut self.bindings,
                &answer,
                [&a.bits, &b.bits],
                t.width(a.bits),
            ) {
                Promise::Nothing => continue,
                Promise::Holds(holds) => t.or(either_is_poison, holds),
                Promise::InClasses => t.or(a.poison, self.in_classes(first, a.bits, answer)),
                Promise::NotPoison => t.implies(answer, t.not(a.poison)),
                Promise::ImpliesPoison => t.implies(t.and(answer, a.poison), b.poison),
                Promise::NotUndef => {
                    let same =
                        t.ite(a.poison, b.poison, t.and(t.not(b.poison), t.eq(a.bits, b.bits)));
                    t.implies(answer, same)
                }
            };
            promises = t.and(promises, promise);
            apply = t.and(apply, t.not(either_is_poison));
        }
        Ok((promises, apply))
    }

    fn in_classes(&mut self, id: NodeId, bits: Term, mask: Term) -> Term {
        let (t, Scalar::Float(kind)) = (self.t, self.scalar(id)) else { return Term::TRUE };
        t.or_all((0..10).map(|class| {
            t.and(t.bit(mask, class), self.domain.in_classes(kind, &bits, FloatClasses(1 << class)))
        }))
    }
}
