//! A rule at one choice of types and constants.

mod run;

pub(crate) use run::{Inputs, run, small_or_large, violation};

use theriac_base::{ApInt, Flags, Float, FloatPredicate, IntPredicate, Op};
use theriac_prove::Counterexample;
use theriac_rules::{
    Evaluator, Expr, ExprId, ExprKind, Fact, FixedType, Kinds, NodeId, NodeKind, Rule, TypeId,
    TypeVariable, concrete,
};
use theriac_semantics::{Concrete, ConcreteLane, Operation, Predicate, Scalar, eval};

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Instance {
    pub types: Vec<Scalar>,
    /// By node. Only those of constants and literals mean anything.
    pub values: Vec<ApInt>,
}

pub(crate) fn fixed_type(ty: &TypeVariable) -> Option<Scalar> {
    Some(match ty.fixed? {
        FixedType::Int(width) => Scalar::Int(width),
        FixedType::Float(kind) => Scalar::Float(kind),
    })
}

pub(crate) fn nodes_of_kind(rule: &Rule, kind: NodeKind) -> Vec<NodeId> {
    rule.pattern_ids().filter(|&id| rule.node(id).kind == kind).collect()
}

/// Whether an expression is a function of the constants alone.
pub(crate) fn is_constant(rule: &Rule, expr: ExprId) -> bool {
    let kind = rule.expr(expr).kind;
    let mut is_such = !matches!(kind, ExprKind::Fact(..) | ExprKind::Flag(..));
    kind.for_each_operand(|operand| is_such &= is_constant(rule, operand));
    is_such
}

/// The bits of a float operation or a cast, whether or not they are poison.
pub(crate) fn compute(operation: Operation, operands: &[ApInt]) -> ApInt {
    let lanes: Vec<_> = operands.iter().cloned().map(ConcreteLane::defined).collect();
    eval(&mut <Concrete>::default(), &operation, &Flags::NONE.into(), &lanes).bits
}

impl Instance {
    /// All its constants are zero.
    pub fn new(rule: &Rule, types: Vec<Scalar>) -> Instance {
        let values = rule.nodes.iter().map(|node| ApInt::zero(types[node.ty.index()].width()));
        Instance { values: values.collect(), types }
    }

    /// The counterexample may be to any rule with the same pattern.
    pub fn of(rule: &Rule, example: &Counterexample) -> Instance {
        let types = rule.types.iter().enumerate();
        let types = types.map(|(index, ty)| fixed_type(ty).unwrap_or_else(|| example.types[index]));
        let mut instance = Instance::new(rule, types.collect());
        for (slot, value) in instance.values.iter_mut().zip(&example.values) {
            value.iter().for_each(|value| slot.clone_from(value));
        }
        instance.evaluate_literals(rule);
        instance
    }

    pub fn ty(&self, rule: &Rule, id: NodeId) -> Scalar {
        self.types[rule.node(id).ty.index()]
    }

    /// The pattern has no more flags than it requires, and each fact has the answer zero.
    pub fn evaluate(&self, rule: &Rule, expr: ExprId) -> ApInt {
        rule.evaluate(&mut Numbers { rule, instance: self }, expr)
    }

    pub fn evaluate_literals(&mut self, rule: &Rule) {
        for id in rule.node_ids() {
            if let NodeKind::Literal(expr) | NodeKind::Undef(expr) = rule.node(id).kind {
                self.values[id.index()] = self.evaluate(rule, expr);
            }
        }
    }

    /// The indices of the conditions that these constants are enough to make false.
    pub fn false_conditions<'a>(&'a self, rule: &'a Rule) -> impl Iterator<Item = usize> + 'a {
        let is_false = |expr| is_constant(rule, expr) && self.evaluate(rule, expr).is_zero();
        (0..rule.conditions.len()).filter(move |&index| is_false(rule.conditions[index].expr))
    }

    /// The rule for just these types, and for these values of the `pinned` constants.
    pub fn narrow(&self, rule: &Rule, pinned: &[NodeId]) -> Rule {
        let mut narrowed = rule.clone();
        for (variable, &ty) in narrowed.types.iter_mut().zip(&self.types) {
            *variable = variable_for(ty);
        }
        for &id in pinned {
            let ty = rule.node(id).ty;
            let value =
                push_value(&mut narrowed, ty, self.types[ty.index()], &self.values[id.index()]);
            let kind = narrowed.expr(value).kind;
            let reads = narrowed.exprs.iter_mut().filter(|x| x.kind == ExprKind::Constant(id));
            reads.for_each(|read| read.kind = kind);
            narrowed.nodes[id.index()].kind = NodeKind::Literal(value);
        }
        narrowed
    }
}

pub(crate) fn variable_for(ty: Scalar) -> TypeVariable {
    match ty {
        Scalar::Int(width) => {
            TypeVariable { kinds: Kinds::INT, fixed: Some(FixedType::Int(width)) }
        }
        Scalar::Float(kind) => {
            TypeVariable { kinds: Kinds::FLOAT, fixed: Some(FixedType::Float(kind)) }
        }
    }
}

/// Adds an expression of type `ty` that has this value.
fn push_value(rule: &mut Rule, ty: TypeId, scalar: Scalar, bits: &ApInt) -> ExprId {
    let push = |rule: &mut Rule, kind| {
        rule.exprs.push(Expr { kind, ty });
        ExprId(rule.exprs.len() as u16 - 1)
    };
    let kind = match (scalar, bits.to_i64()) {
        (Scalar::Float(_), _) => {
            let (int, scalar) = (TypeId(rule.types.len() as u16), Scalar::Int(bits.width()));
            rule.types.push(variable_for(scalar));
            ExprKind::ZeroResize(push_value(rule, int, scalar, bits))
        }
        (_, Some(small)) => ExprKind::Int(small),
        (_, None) => {
            let (high, amount) =
                (push_value(rule, ty, scalar, &bits.ashr(32)), push(rule, ExprKind::Int(32)));
            let high = push(rule, ExprKind::Binary(Op::Shl, high, amount));
            ExprKind::Binary(
                Op::Or,
                high,
                push(rule, ExprKind::Int((bits.low_u64() as u32).into())),
            )
        }
    };
    push(rule, kind)
}

struct Numbers<'a> {
    rule: &'a Rule,
    instance: &'a Instance,
}

impl Evaluator for Numbers<'_> {
    type Bits = ApInt;

    fn width(&self, ty: TypeId) -> u32 {
        self.instance.types[ty.index()].width()
    }

    fn constant(&mut self, node: NodeId) -> ApInt {
        self.instance.values[node.index()].clone()
    }

    fn flag(&mut self, node: NodeId, flag: Flags) -> ApInt {
        let kind = &self.rule.node(node).kind;
        ApInt::from_bool(matches!(kind, NodeKind::Operation(x) if x.flags.contains(flag)))
    }

    fn fact(&mut self, _: Fact, _: [NodeId; 2], ty: TypeId) -> ApInt {
        ApInt::zero(self.width(ty))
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

    fn float_literal(&mut self, value: f64, ty: TypeId) -> ApInt {
        let Scalar::Float(kind) = self.instance.types[ty.index()] else {
            unreachable!("the checker gives a float literal a float type")
        };
        Float::from_f64(kind, value).to_apint()
    }

    fn float_operation(&mut self, op: Op, operands: &[ApInt], from: TypeId, to: TypeId) -> ApInt {
        let [from, to] = [from, to].map(|ty| self.instance.types[ty.index()]);
        compute(Operation::converting(op, from, to), operands)
    }

    fn float_compare(&mut self, test: FloatPredicate, [a, b]: [&ApInt; 2], ty: TypeId) -> ApInt {
        let compare =
            Operation::converting(Op::FCmp, self.instance.types[ty.index()], Scalar::Int(1));
        compute(Operation { predicate: Predicate::Float(test), ..compare }, &[a.clone(), b.clone()])
    }
}
