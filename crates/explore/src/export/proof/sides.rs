//! One form of a rule as two functions, whose arguments stand for its variables and constants.

use theriac_base::{ApInt, Flags, IntPredicate, Op};
use theriac_ir::{Builder, Module, Type, Value};
use theriac_rules::{
    Evaluator, ExprId, ExprKind, Fact, NodeId, NodeKind, Operation, Promise, Rule, TypeId,
};

use crate::export::constants::{Constants, Question};
use crate::export::function::{Parameter, Types, constant, define, detail, node_name};
use crate::instance::{Instance, nodes_of_kind};

const FLOAT_CLASSES: u32 = 10;

/// A rule at one choice of what cannot be an argument.
pub(super) struct Form<'a> {
    pub rule: &'a Rule,
    /// It has the types, and the values of the `fixed` constants.
    pub instance: Instance,
    pub fixed: &'a [NodeId],
    /// The flags of each matched operation.
    pub flags: &'a [Flags],
}

/// Adds the facts that an expression asks for, each with the type of its answer.
fn add_questions(rule: &Rule, expr: ExprId, questions: &mut Vec<(Question, TypeId)>) {
    match rule.expr(expr).kind {
        ExprKind::Fact(fact, a, b) => {
            let asked = ((fact, [a, b]), rule.expr(expr).ty);
            questions.extend(Some(asked).filter(|asked| !questions.contains(asked)));
        }
        kind => kind.for_each_operand(|operand| add_questions(rule, operand, questions)),
    }
}

/// The expressions that must all be true for the rule to be legal, with each `&&` taken apart.
fn conjuncts(rule: &Rule) -> Vec<ExprId> {
    let legal = rule.conditions.iter().rev().filter(|condition| condition.is_legality);
    let (mut pending, mut found): (Vec<_>, _) = (legal.map(|x| x.expr).collect(), Vec::new());
    while let Some(expr) = pending.pop() {
        match rule.expr(expr).kind {
            ExprKind::Select(a, b, no) if rule.expr(no).kind == ExprKind::Int(0) => {
                pending.extend([b, a]);
            }
            _ => found.push(expr),
        }
    }
    found
}

impl Form<'_> {
    fn types(&self) -> Types<'_> {
        Types { rule: self.rule, scalars: &self.instance.types, lanes: None }
    }

    /// The facts that the proof depends on.
    pub fn questions(&self) -> Vec<(Question, TypeId)> {
        let mut exprs = conjuncts(self.rule);
        for node in &self.rule.nodes {
            match &node.kind {
                NodeKind::Literal(expr) => exprs.push(*expr),
                NodeKind::Operation(x) => exprs.extend(x.flags_if.iter().map(|entry| entry.1)),
                _ => {}
            }
        }
        let mut questions = Vec::new();
        exprs.into_iter().for_each(|expr| add_questions(self.rule, expr, &mut questions));
        questions
    }

    /// Whether the rule is legal only if the answer is yes.
    fn requires(&self, (fact, [a, b]): Question) -> bool {
        conjuncts(self.rule).iter().any(|&x| self.rule.expr(x).kind == ExprKind::Fact(fact, a, b))
    }

    fn is_noundef(&self, id: NodeId) -> bool {
        let kind = &self.rule.node(id).kind;
        let is_required = |fact| self.requires((fact, [id, id]));
        *kind == NodeKind::Constant
            || *kind == NodeKind::Variable
                && [Fact::NotUndef, Fact::NotPoison].into_iter().any(is_required)
    }

    /// The source and the target. Any answer of an analysis that is not required is an argument too.
    pub fn sides(&self, names: [&str; 2], is_total: bool) -> Option<[Module; 2]> {
        let (rule, types) = (self.rule, self.types());
        let kinds = [NodeKind::Variable, NodeKind::Constant];
        let mut inputs: Vec<NodeId> = kinds.map(|kind| nodes_of_kind(rule, kind)).concat();
        inputs.retain(|id| !self.fixed.contains(id));
        let (required, open): (Vec<_>, Vec<_>) =
            self.questions().into_iter().partition(|asked| self.requires(asked.0));
        let of_input = |&id: &NodeId| Parameter {
            text: types.text(id) + if self.is_noundef(id) { " noundef" } else { "" },
            name: node_name(rule, id),
        };
        let of_answer = |&((fact, [about, _]), ty): &(Question, TypeId)| Parameter {
            text: format!("i{} noundef", types.scalars[ty.index()].width()),
            name: format!("{}.{}", fact.name(), node_name(rule, about)),
        };
        let parameters: Vec<_> =
            inputs.iter().map(of_input).chain(open.iter().map(of_answer)).collect();

        let side = |name, build: fn(&mut Side, &Form) -> Option<Value>| {
            let body = |builder: &mut Builder, arguments: &[Value]| {
                let (cx, arguments) = (builder.editor.cx, &mut arguments.iter().copied());
                let fixed = self.fixed.iter().map(|&id| {
                    (id, constant(cx, types.of(cx, id), &self.instance.values[id.index()]))
                });
                let values = inputs.iter().copied().zip(&mut *arguments).chain(fixed).collect();
                let answers = open.iter().map(|asked| asked.0).zip(arguments);
                let answers = answers.chain(required.iter().map(|x| (x.0, Value::TRUE))).collect();
                let (flags, made) = (self.flags, Default::default());
                let constants =
                    Constants { builder, types, values, answers, flags, is_total, made };
                build(&mut Side { rule, constants }, self)
            };
            define((&types.text(rule.root), name), &parameters, "", body)
        };
        Some([
            side(names[0], |side, form| side.source(form))?,
            side(names[1], |side, form| side.node(form.rule.result))?,
        ])
    }
}

struct Side<'c, 'e, 'a> {
    rule: &'c Rule,
    constants: Constants<'c, 'e, 'a>,
}

impl Side<'_, '_, '_> {
    fn source(&mut self, form: &Form) -> Option<Value> {
        for expr in conjuncts(self.rule) {
            let holds = self.rule.evaluate(&mut self.constants, expr);
            self.assume(holds)?;
        }
        for (question, _) in form.questions() {
            let is_stated = matches!(question.0, Fact::NotUndef | Fact::NotPoison)
                && form.is_noundef(question.1[0]);
            if !is_stated {
                let holds = self.promise(question)?;
                self.assume(holds)?;
            }
        }
        self.node(self.rule.root)
    }

    /// `None` if it is false whatever the arguments.
    fn assume(&mut self, holds: Value) -> Option<()> {
        if holds.is_local() {
            self.constants.make(Op::Assume, Type::VOID, &[holds]);
        }
        (holds != Value::FALSE).then_some(())
    }

    /// What the answer to a question says of the values that it is about.
    fn promise(&mut self, question @ (fact, [a, b]): Question) -> Option<Value> {
        if self.rule.is_pair(a) {
            return Some(Value::TRUE);
        }
        let (answer, ty) = (self.constants.answers[&question], self.rule.node(a).ty);
        let (a, b, e) = (self.node(a)?, self.node(b)?, &mut self.constants);
        let width = e.width(ty);
        Some(match fact.promise(e, &answer, [&a, &b], width) {
            Promise::Nothing => Value::TRUE,
            Promise::Holds(holds) => holds,
            Promise::InClasses => (0..FLOAT_CLASSES).fold(Value::FALSE, |others, class| {
                let (bit, zero) = (e.number(32, 1 << class), e.number(32, 0));
                let allowed = e.binary(Op::And, &answer, &bit);
                let is_allowed = e.compare(IntPredicate::Ne, &allowed, &zero);
                let is_in_class = e.make(Op::IsFPClass, Type::I1, &[a, bit]);
                e.select(&is_in_class, &is_allowed, &others)
            }),
            // Assuming that a value equals itself rules out poison and undef.
            Promise::NotPoison | Promise::NotUndef | Promise::ImpliesPoison => {
                let is_defined = e.compare(IntPredicate::Eq, &a, &a);
                e.select(&answer, &is_defined, &Value::TRUE)
            }
        })
    }

    fn node(&mut self, id: NodeId) -> Option<Value> {
        if let Some(&value) = self.constants.values.get(&id) {
            return Some(value);
        }
        let (rule, cx) = (self.rule, self.constants.cx());
        let ty = self.constants.types.of(cx, id);
        let value = match &rule.node(id).kind {
            &NodeKind::Literal(expr) => {
                let bits = rule.evaluate(&mut self.constants, expr);
                self.constants.reinterpret(bits, ty)
            }
            NodeKind::Undef(_) => cx.undef(ty),
            NodeKind::Poison if id == rule.result => {
                cx.poison(self.constants.types.of(cx, rule.root))
            }
            NodeKind::Poison => cx.poison(ty),
            &NodeKind::Field(pair, field) => {
                let pair = self.node(pair)?;
                self.constants.builder.extract_value(pair, field.into())
            }
            &NodeKind::Pair(value, overflow) => {
                let (value, overflow) = (self.node(value)?, self.node(overflow)?);
                let half = self.constants.builder.insert_value(cx.poison(ty), value, 0);
                self.constants.builder.insert_value(half, overflow, 1)
            }
            _ if let Some([condition, a, b]) = rule.choice(id) => {
                let condition = self.node(condition)?;
                let is_first = self.constants.decided(&condition);
                let a = self.node(if is_first == Some(false) { b } else { a })?;
                let b = if is_first.is_some() { a } else { self.node(b)? };
                self.constants.select(&condition, &a, &b)
            }
            NodeKind::Operation(operation) => {
                let flags =
                    self.constants.flags.get(id.index()).copied().unwrap_or(operation.flags);
                self.operation(operation, ty, flags, &operation.flags_if)?
            }
            NodeKind::Weaken(of) => {
                let NodeKind::Operation(operation) = &rule.node(*of).kind else { return None };
                self.operation(operation, ty, Flags::NONE, &[])?
            }
            NodeKind::Variable | NodeKind::Constant => return None,
        };
        self.constants.values.insert(id, value);
        Some(value)
    }

    /// A flag or a predicate that depends on the arguments takes a `select` of several instructions.
    fn operation(
        &mut self,
        operation: &Operation,
        ty: Type,
        flags: Flags,
        flags_if: &[(Flags, ExprId)],
    ) -> Option<Value> {
        if let [(flag, condition), others @ ..] = flags_if {
            let has_it = self.rule.evaluate(&mut self.constants, *condition);
            let decided = self.constants.decided(&has_it);
            let with =
                self.operation(operation, ty, flags | flag.when(decided != Some(false)), others)?;
            let without = if decided.is_some() {
                with
            } else {
                self.operation(operation, ty, flags, others)?
            };
            return Some(self.constants.select(&has_it, &with, &without));
        }
        let operands = operation.operands.iter().map(|&operand| self.node(operand));
        let (op, operands) = (operation.op, operands.collect::<Option<Vec<_>>>()?);
        let flags = flags.when(op != Op::Select || ty.is_float());
        let code = match operation.predicate {
            Some(predicate) => self.node(predicate)?,
            None => Value::FALSE,
        };
        self.for_each_code(code, &|builder, code| {
            Some(builder.build(op, ty, flags, detail(op, code)?, &operands))
        })
    }

    /// Builds an instruction for each value that `code` can have, and selects the right one.
    fn for_each_code(
        &mut self,
        code: Value,
        build: &dyn Fn(&mut Builder, u8) -> Option<Value>,
    ) -> Option<Value> {
        if let Some(known) = self.constants.known(code) {
            return build(self.constants.builder, known.low_u64() as u8);
        }
        if let Some([condition, a, b]) = self.constants.builder.editor.matches(code, Op::Select) {
            return match (self.for_each_code(a, build), self.for_each_code(b, build)) {
                (Some(a), Some(b)) => Some(self.constants.select(&condition, &a, &b)),
                (a, b) => a.or(b),
            };
        }
        let e = &mut self.constants;
        (0..16).fold(None, |others, number: u8| {
            let Some(this) = build(e.builder, number) else { return others };
            let number = e.literal(ApInt::from_u64(4, number.into()));
            let is_this = e.compare(IntPredicate::Eq, &code, &number);
            Some(e.select(&is_this, &this, &others.unwrap_or(this)))
        })
    }
}
