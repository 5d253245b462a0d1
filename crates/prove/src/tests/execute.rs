//! Runs an integer rule on every input, without the solver or the prover's encoding.
//!
//! A value is the set of lanes that a read of it may give.

use theriac_base::{ApInt, Flags, FloatPredicate, IntPredicate, Op};
use theriac_rules::{
    Evaluator, ExprKind, Fact, NodeId, NodeKind, Promise, Rule, TypeId, concrete, int_predicate,
};
use theriac_semantics::{ChooseZero, Concrete, ConcreteLane, Operation, Predicate, Scalar, eval};

use crate::typing::Typing;

/// Counts through every sequence of answers to a run's questions.
#[derive(Default)]
struct Odometer {
    /// Each answer, and how many there are to choose from.
    digits: Vec<(u64, u64)>,
    asked: usize,
}

impl Odometer {
    fn pick(&mut self, count: u64) -> u64 {
        if self.asked == self.digits.len() {
            self.digits.push((0, count));
        }
        self.asked += 1;
        self.digits[self.asked - 1].0
    }

    fn advance(&mut self) -> bool {
        self.asked = 0;
        while let Some((digit, count)) = self.digits.pop() {
            if digit + 1 < count {
                self.digits.push((digit + 1, count));
                return true;
            }
        }
        false
    }
}

#[derive(PartialEq)]
enum Question {
    Constant(NodeId),
    Flag(NodeId, Flags),
    Fact(Fact, [NodeId; 2]),
}

struct Run<'a> {
    rule: &'a Rule,
    typing: &'a Typing,
    odometer: &'a mut Odometer,
    answers: Vec<(Question, ApInt)>,
    values: Vec<Vec<ConcreteLane>>,
    /// Whether the source, and the target, may be undefined behaviour.
    is_undefined: [bool; 2],
}

pub fn can_run(rule: &Rule) -> bool {
    let is_plain = |id| {
        let kind = &rule.node(id).kind;
        let has_pair =
            matches!(kind, NodeKind::Pair(..)) || kind.op().is_some_and(theriac_rules::gives_pair);
        let is_matched_freeze = rule.in_pattern(id) && kind.op() == Some(Op::Freeze);
        !has_pair && !is_matched_freeze && rule.choice(id).is_none()
    };
    crate::is_integer_rule(std::slice::from_ref(rule)) && rule.node_ids().all(is_plain)
}

/// Whether some input breaks the rule. `None` if there are more than `limit` inputs to try.
pub fn finds_fault(rule: &Rule, typing: &Typing, limit: usize) -> Option<bool> {
    let mut odometer = Odometer::default();
    for _ in 0..limit {
        let (answers, values, is_undefined) = Default::default();
        let run = Run { rule, typing, odometer: &mut odometer, answers, values, is_undefined };
        if run.shows_fault() == Some(true) {
            return Some(true);
        }
        if !odometer.advance() {
            return Some(false);
        }
    }
    None
}

impl Run<'_> {
    /// `None` if the rule does not apply to this input.
    fn shows_fault(mut self) -> Option<bool> {
        let rule = self.rule;
        for condition in rule.conditions.iter().filter(|condition| condition.is_legality) {
            rule.evaluate(&mut self, condition.expr).is_one().then_some(())?;
        }
        for id in rule.node_ids() {
            let lanes = self.lanes(id)?;
            self.values.push(lanes);
        }
        for expr in &rule.exprs {
            if let ExprKind::Fact(fact, a, b) = expr.kind {
                self.is_true(fact, [a, b], expr.ty).then_some(())?;
            }
        }
        let [source, target] = [rule.root, rule.result].map(|id| &self.values[id.index()]);
        let refines = source.iter().any(|lane| lane.poison)
            || target.iter().all(|lane| source.contains(lane));
        Some(!self.is_undefined[0] && (self.is_undefined[1] || !refines))
    }

    fn any(&mut self, width: u32) -> ApInt {
        ApInt::from_u64(width, self.odometer.pick(1 << width.min(32)))
    }

    fn answer(&mut self, question: Question, width: u32) -> ApInt {
        if let Some((_, answer)) = self.answers.iter().find(|(asked, _)| *asked == question) {
            return answer.clone();
        }
        let answer = self.any(width);
        self.answers.push((question, answer.clone()));
        answer
    }

    fn lanes(&mut self, id: NodeId) -> Option<Vec<ConcreteLane>> {
        let (rule, width) = (self.rule, self.width(self.rule.node(id).ty));
        let defined = |bits| vec![ConcreteLane::defined(bits)];
        Some(match rule.node(id).kind {
            NodeKind::Variable => match self.odometer.pick(3) {
                0 => defined(self.any(width)),
                1 => vec![ConcreteLane::poison(width)],
                // The lowest bit is undef.
                _ => {
                    let high =
                        ApInt::from_u64(width, 2 * self.odometer.pick(1 << (width - 1).min(32)));
                    [high.incremented(), high].map(ConcreteLane::defined).into()
                }
            },
            NodeKind::Constant => defined(self.constant(id)),
            NodeKind::Literal(expr) | NodeKind::Undef(expr) => defined(rule.evaluate(self, expr)),
            NodeKind::Poison => vec![ConcreteLane::poison(width)],
            NodeKind::Weaken(matched) => self.operation(id, matched)?,
            _ => self.operation(id, id)?,
        })
    }

    fn operation(&mut self, id: NodeId, written: NodeId) -> Option<Vec<ConcreteLane>> {
        let rule = self.rule;
        let NodeKind::Operation(operation) = &rule.node(written).kind else { return None };
        let width = self.width(rule.node(id).ty);
        if operation.op == Op::Freeze {
            let frozen = ConcreteLane::defined(self.any(width));
            let operand = &self.values[operation.operands[0].index()];
            return operand.iter().any(|lane| lane.poison || *lane == frozen).then(|| vec![frozen]);
        }
        let mut flags = operation.flags.when(id == written);
        for (flag, _) in operation.op.allowed_flags().iter().filter(|_| rule.in_pattern(id)) {
            flags |= flag.when(self.flag(id, flag).is_one());
        }
        for &(flag, expr) in &operation.flags_if {
            flags |= flag.when(rule.evaluate(self, expr).is_one());
        }
        let from = self.typing.of(rule.node(operation.operands[0]).ty);
        let mut described = Operation::converting(operation.op, from, Scalar::Int(width));
        if let Some(node) = operation.predicate {
            let code = self.values[node.index()][0].bits.low_u64() as u8;
            let is_unusual = matches!(code, 9 | 14) && rule.node(node).kind == NodeKind::Constant;
            described.predicate = Predicate::Int(int_predicate(code).filter(|_| !is_unusual)?);
        }
        let has_range =
            rule.in_pattern(id) && operation.op.is_intrinsic() && self.odometer.pick(2) == 1;
        let excluded = has_range.then(|| self.any(width));

        let mut inputs = vec![Vec::new()];
        for lanes in operation.operands.iter().map(|operand| &self.values[operand.index()]) {
            let extend = |input: &Vec<_>| {
                lanes
                    .iter()
                    .map(|lane| [input, std::slice::from_ref(lane)].concat())
                    .collect::<Vec<_>>()
            };
            inputs = inputs.iter().flat_map(extend).collect();
        }
        let (mut domain, mut results) = (Concrete::new(ChooseZero), Vec::new());
        for input in inputs {
            let lane = eval(&mut domain, &described, &flags.into(), &input);
            let is_poison = lane.poison || excluded.as_ref() == Some(&lane.bits);
            let lane = if is_poison { ConcreteLane::poison(width) } else { lane };
            if !results.contains(&lane) {
                results.push(lane);
            }
        }
        self.is_undefined[usize::from(!rule.in_pattern(id))] |= domain.ub.is_some();
        Some(results)
    }

    /// Whether an analysis could give the answer that this run assumes.
    fn is_true(&mut self, fact: Fact, operands: [NodeId; 2], ty: TypeId) -> bool {
        let answer = self.fact(fact, operands, ty);
        let [first, second] = operands.map(|id| self.values[id.index()].clone());
        let mut pairs = first.iter().flat_map(|a| second.iter().map(move |b| (a, b)));
        pairs.all(|(a, b)| match fact.promise(self, &answer, [&a.bits, &b.bits], a.bits.width()) {
            Promise::Nothing | Promise::InClasses => true,
            Promise::Holds(holds) => a.poison || b.poison || holds.is_one(),
            Promise::NotPoison => answer.is_zero() || !a.poison,
            Promise::NotUndef => answer.is_zero() || a == b,
            Promise::ImpliesPoison => answer.is_zero() || !a.poison || b.poison,
        })
    }
}

impl Evaluator for Run<'_> {
    type Bits = ApInt;

    fn width(&self, ty: TypeId) -> u32 {
        self.typing.of(ty).width()
    }

    fn constant(&mut self, node: NodeId) -> ApInt {
        self.answer(Question::Constant(node), self.width(self.rule.node(node).ty))
    }

    fn flag(&mut self, node: NodeId, flag: Flags) -> ApInt {
        match &self.rule.node(node).kind {
            NodeKind::Operation(operation) if operation.flags.contains(flag) => ApInt::one(1),
            NodeKind::Operation(operation)
                if (operation.op.allowed_flags() - Flags::FAST).contains(flag) =>
            {
                self.answer(Question::Flag(node, flag), 1)
            }
            _ => ApInt::zero(1),
        }
    }

    fn fact(&mut self, fact: Fact, operands: [NodeId; 2], ty: TypeId) -> ApInt {
        self.answer(Question::Fact(fact, operands), self.width(ty))
    }

    fn literal(&mut self, value: ApInt) -> ApInt {
        value
    }

    fn decided(&self, bit: &ApInt) -> Option<bool> {
        Some(bit.is_one())
    }

    fn unary(&mut self, op: Op, a: &ApInt) -> ApInt {
        concrete::unary(op, a)
    }

    fn binary(&mut self, op: Op, a: &ApInt, b: &ApInt) -> ApInt {
        concrete::binary(op, a, b)
    }

    fn overflows(&mut self, op: Op, a: &ApInt, b: &ApInt) -> ApInt {
        ApInt::from_bool(concrete::overflows(op, a, b))
    }

    fn compare(&mut self, predicate: IntPredicate, a: &ApInt, b: &ApInt) -> ApInt {
        ApInt::from_bool(a.compare(predicate, b))
    }

    fn is_power_of_two(&mut self, a: &ApInt) -> ApInt {
        ApInt::from_bool(a.is_power_of_two())
    }

    fn select(&mut self, bit: &ApInt, a: &ApInt, b: &ApInt) -> ApInt {
        if bit.is_one() { a } else { b }.clone()
    }

    fn resize(&mut self, a: &ApInt, width: u32, signed: bool) -> ApInt {
        concrete::resize(a, width, signed)
    }

    fn float_literal(&mut self, _: f64, _: TypeId) -> ApInt {
        unreachable!("only integer rules are run")
    }

    fn float_operation(&mut self, _: Op, _: &[ApInt], _: TypeId, _: TypeId) -> ApInt {
        unreachable!("only integer rules are run")
    }

    fn float_compare(&mut self, _: FloatPredicate, _: [&ApInt; 2], _: TypeId) -> ApInt {
        unreachable!("only integer rules are run")
    }
}
