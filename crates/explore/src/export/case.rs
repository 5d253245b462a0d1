//! One test of a rule: a function with its pattern, or with something near it.

use std::collections::BTreeSet;

use fastrand::Rng;
use theriac_base::{ApInt, Flags, Op};
use theriac_ir::{Builder, Context, Module, Type, Value};
use theriac_rules::{
    ExprKind, NodeId, NodeKind, Operation, Rule, ends_with_immediate, swapped_code,
};
use theriac_semantics::Scalar;

use super::function::{Parameter, Types, constant, define, detail, node_name, view};
use crate::generalize::applies_to_result;
use crate::instance::{Instance, nodes_of_kind};
use crate::learn::sampler::any_constant;

#[derive(Clone, Default, PartialEq)]
pub(super) enum Lanes {
    #[default]
    Scalar,
    Splat,
    /// The second lane of each constant is poison, unless that would be undefined behaviour.
    Poison,
    /// The second lane has the constants of this instance.
    Mixed(Instance),
}

/// An instruction between an argument and the pattern, from which the analyses learn something.
#[derive(Clone, PartialEq)]
pub(super) enum Origin {
    WithConstant(Op, ApInt),
    /// The other operand is the variable before this one.
    WithPrevious(Op, Flags),
    PowerOfTwo,
    Constant(ApInt),
}

/// What the function says of one of the pattern's variables.
#[derive(Clone, Default, PartialEq)]
pub(super) struct Knowledge {
    pub is_noundef: bool,
    /// A `range` or a `nofpclass`.
    pub attribute: Option<String>,
    pub origin: Option<Origin>,
}

#[derive(Clone, PartialEq)]
pub(super) struct Case<'a> {
    pub rule: &'a Rule,
    pub instance: Instance,
    pub lanes: Lanes,
    /// These two have an entry for each node of the pattern.
    pub flags: Vec<Flags>,
    pub knowledge: Vec<Knowledge>,
    /// The operation whose operands are exchanged.
    pub commuted: Option<NodeId>,
    /// The operations that have another use.
    pub used: Vec<NodeId>,
    /// An operation, and which of its operands is a new argument instead.
    pub mismatch: Option<(NodeId, usize)>,
}

/// For each node of the pattern.
pub(super) fn required_flags(rule: &Rule) -> Vec<Flags> {
    let flags = |id| match &rule.node(id).kind {
        NodeKind::Operation(operation) => operation.flags,
        _ => Flags::NONE,
    };
    rule.pattern_ids().map(flags).collect()
}

impl Knowledge {
    fn random(ty: Scalar, rng: &mut Rng) -> Knowledge {
        let (width, is_noundef) = (ty.width(), rng.bool());
        let [a, b] = [(); 2].map(|()| any_constant(ty, rng));
        let (mut attribute, mut origin) = (None, None);
        match (ty, rng.u8(..10)) {
            (_, 0) => origin = Some(Origin::Constant(a)),
            (_, 1 | 2) => {}
            (Scalar::Float(_), _) => {
                attribute = Some(format!("nofpclass({})", (rng.u16(..) | rng.u16(..) | 3) & 0x2ff));
            }
            (_, 3..=5) if a != b && width > 1 => {
                let low = if rng.bool() && !b.is_zero() { ApInt::zero(width) } else { a };
                attribute = Some(format!("range(i{width} {low}, {b})"));
            }
            (_, 6) => origin = Some(Origin::PowerOfTwo),
            (_, 7) => {
                let ways = [(Op::And, Flags::NONE), (Op::Or, Flags::NONE), (Op::Add, Flags::WRAP)];
                origin = rng.choice(ways).map(|(op, flags)| Origin::WithPrevious(op, flags));
            }
            _ => origin = rng.choice([Op::And, Op::Or]).map(|op| Origin::WithConstant(op, a)),
        }
        Knowledge { is_noundef, attribute, origin }
    }
}

impl<'a> Case<'a> {
    pub fn new(rule: &'a Rule, instance: Instance) -> Case<'a> {
        let (flags, (lanes, commuted, used, mismatch)) = (required_flags(rule), Default::default());
        let knowledge = vec![Knowledge::default(); flags.len()];
        Case { rule, instance, lanes, flags, knowledge, commuted, used, mismatch }
    }

    pub fn changed(&self, change: impl FnOnce(&mut Case<'a>)) -> Case<'a> {
        let mut changed = self.clone();
        change(&mut changed);
        changed
    }

    /// The same constants, with other answers to the facts and flags that the rule asks about.
    pub fn with_random_knowledge(&self, rng: &mut Rng) -> Case<'a> {
        let (rule, mut case) = (self.rule, Case::new(self.rule, self.instance.clone()));
        for id in nodes_of_kind(rule, NodeKind::Variable) {
            case.knowledge[id.index()] = Knowledge::random(self.instance.ty(rule, id), rng);
        }
        for expr in &rule.exprs {
            if let ExprKind::Flag(node, flag) = expr.kind {
                case.flags[node.index()] |= (flag & self.possible_flags(node)).when(rng.bool());
            }
        }
        case
    }

    /// The cases that say one thing less of the variables, or have one optional flag less.
    pub fn plainer(&self) -> Vec<Case<'a>> {
        let mut all = Vec::new();
        for (index, required) in required_flags(self.rule).into_iter().enumerate() {
            all.push(self.changed(|case| case.knowledge[index].origin = None));
            all.push(self.changed(|case| case.knowledge[index].attribute = None));
            all.push(self.changed(|case| case.knowledge[index].is_noundef = false));
            for (flag, _) in (self.flags[index] - required).iter() {
                all.push(self.changed(|case| case.flags[index] = case.flags[index] - flag));
            }
        }
        all.retain(|case| case != self);
        all
    }

    pub fn possible_flags(&self, id: NodeId) -> Flags {
        match (self.rule.node(id).kind.op(), self.instance.ty(self.rule, id)) {
            (None, _) | (Some(Op::Select), Scalar::Int(_)) => Flags::NONE,
            (Some(op), _) => op.allowed_flags(),
        }
    }

    /// Whether `rule`, which has this case's pattern, applies to it.
    pub fn is_matched_by(&self, rule: &Rule) -> bool {
        self.module("test").is_some_and(|module| applies_to_result(view(&module), rule))
    }

    fn types(&self) -> Types<'_> {
        let lanes = (self.lanes != Lanes::Scalar).then_some(2);
        Types { rule: self.rule, scalars: &self.instance.types, lanes }
    }

    /// The function that stands for another use of the node.
    fn user(&self, id: NodeId) -> String {
        format!("use_{}", self.types().text(id).replace(|c: char| !c.is_ascii_alphanumeric(), ""))
    }

    pub fn declarations(&self) -> BTreeSet<String> {
        let declare =
            |&id: &NodeId| format!("declare void @{}({})\n", self.user(id), self.types().text(id));
        self.used.iter().map(declare).collect()
    }

    /// `None` if the case is no valid IR.
    pub fn module(&self, name: &str) -> Option<Module> {
        let (rule, types) = (self.rule, self.types());
        let parameter = |id: NodeId| {
            let Knowledge { is_noundef, attribute, .. } = &self.knowledge[id.index()];
            let words =
                [Some(types.text(id)), is_noundef.then(|| "noundef".into()), attribute.clone()];
            let text = words.into_iter().flatten().collect::<Vec<_>>().join(" ");
            Parameter { text, name: node_name(rule, id) }
        };
        let mut parameters: Vec<_> =
            nodes_of_kind(rule, NodeKind::Variable).into_iter().map(parameter).collect();
        parameters.extend(self.mismatch.map(|(user, position)| Parameter {
            name: "other".into(),
            ..parameter(rule.node(user).kind.operands()[position])
        }));
        let declarations: String = self.declarations().into_iter().collect();
        let body = |builder: &mut Builder, arguments: &[Value]| self.body(builder, arguments);
        define((&types.text(rule.root), name), &parameters, &declarations, body)
    }

    fn body(&self, builder: &mut Builder, arguments: &[Value]) -> Option<Value> {
        let (rule, cx, mut values) = (self.rule, builder.editor.cx, Vec::<Value>::new());
        let (mut unread, mut previous) = (arguments.iter(), None);
        for id in rule.pattern_ids() {
            let ty = self.types().of(cx, id);
            let value = match &rule.node(id).kind {
                NodeKind::Variable => {
                    *previous.insert(self.variable(builder, id, *unread.next()?, previous))
                }
                NodeKind::Undef(_) => cx.undef(ty),
                NodeKind::Poison => cx.poison(ty),
                &NodeKind::Field(pair, field) => {
                    builder.extract_value(values[pair.index()], field.into())
                }
                NodeKind::Operation(operation) => {
                    let mut operands: Vec<_> =
                        operation.operands.iter().map(|x| values[x.index()]).collect();
                    if let Some((_, position)) = self.mismatch.filter(|mismatch| mismatch.0 == id) {
                        operands[position] = *arguments.last()?;
                    }
                    self.operation(builder, id, operation, operands)?
                }
                _ => self.constant(cx, id),
            };
            if self.used.contains(&id) {
                let user = cx.global_named(self.user(id).as_bytes())?;
                builder.call(cx.function_type(Type::VOID, &[ty], false), user.into(), &[value]);
            }
            values.push(value);
        }
        values.pop()
    }

    fn variable(
        &self,
        builder: &mut Builder,
        id: NodeId,
        argument: Value,
        previous: Option<Value>,
    ) -> Value {
        let (cx, ty) = (builder.editor.cx, builder.editor.ty(argument));
        let splat = |bits| cx.splat(ty, constant(cx, cx.scalar_type(ty), bits));
        let previous = previous.filter(|&previous| builder.editor.ty(previous) == ty);
        match (&self.knowledge[id.index()].origin, previous) {
            (Some(Origin::Constant(bits)), _) => splat(bits),
            _ if !cx.scalar_type(ty).is_int() => argument,
            (Some(Origin::WithConstant(op, bits)), _) => {
                builder.binary(*op, Flags::NONE, argument, splat(bits))
            }
            (Some(Origin::PowerOfTwo), _) => {
                builder.binary(Op::Shl, Flags::NUW, cx.small_int(ty, 1), argument)
            }
            (&Some(Origin::WithPrevious(op, flags)), Some(previous)) => {
                builder.binary(op, flags, previous, argument)
            }
            _ => argument,
        }
    }

    fn constant(&self, cx: &Context, id: NodeId) -> Value {
        let (types, rule) = (self.types(), self.rule);
        let lane_type = types.lane(rule.node(id).ty);
        let lane = |instance: &Instance| constant(cx, lane_type, &instance.values[id.index()]);
        let is_divisor = || {
            let mut divisions =
                rule.nodes.iter().filter(|node| node.kind.op().is_some_and(Op::is_division));
            divisions.any(|node| node.kind.operands()[1] == id)
        };
        let second = match &self.lanes {
            Lanes::Scalar => return lane(&self.instance),
            Lanes::Poison if !is_divisor() => cx.poison(lane_type),
            Lanes::Poison | Lanes::Splat => lane(&self.instance),
            Lanes::Mixed(other) => lane(other),
        };
        cx.aggregate(types.of(cx, id), &[lane(&self.instance), second])
    }

    fn operation(
        &self,
        builder: &mut Builder,
        id: NodeId,
        operation: &Operation,
        mut operands: Vec<Value>,
    ) -> Option<Value> {
        let (cx, op) = (builder.editor.cx, operation.op);
        let mut code = operation
            .predicate
            .map_or(0, |code| self.instance.values[code.index()].low_u64() as u8);
        if self.commuted == Some(id) {
            operands.swap(0, 1);
            code = swapped_code(code);
        }
        if ends_with_immediate(op) {
            operands[1] = cx.element(operands[1], 0).unwrap_or(operands[1]);
        }
        Some(builder.build(
            op,
            self.types().of(cx, id),
            self.flags[id.index()],
            detail(op, code)?,
            &operands,
        ))
    }
}
