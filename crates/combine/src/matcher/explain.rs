//! Says why a rule does not apply: which operand fails, and where it is.

use std::fmt::Write;

use rustc_hash::FxHashMap;
use theriac_analysis::Query;
use theriac_base::{ApInt, Float, Op};
use theriac_ir::{DominatorTree, Type, Value, View};
use theriac_rules::{Evaluator, ExprId, ExprKind, Form, NodeId, NodeKind, Rule, Table};

use super::{Match, Miss};
use crate::Expression;

/// Gives a line for each instruction whose opcode the pattern of the rule `name` starts with.
pub fn why_not(view: View, dominators: &DominatorTree, table: &Table, name: &str) -> String {
    let members = table.rules().filter(|rule| rule.name == name);
    let forms: Vec<(&Rule, Form)> =
        members.flat_map(|rule| Form::all_of(0, rule).map(move |form| (rule, form))).collect();
    let (labels, mut text) = (Labels::new(view), String::new());
    for inst in dominators.reverse_postorder().iter().flat_map(|&block| view.function.insts(block))
    {
        let (query, op) = (Query::new(view).with_dominators(dominators).at(inst), view.op(inst));
        let fitting = forms.iter().filter(|(rule, _)| rule.node(rule.root).kind.op() == Some(op));
        let attempts = fitting.rev().map(|&(rule, form)| {
            let mut found = Match::new(rule, form, Expression::of(view, inst), query);
            (found.run(rule, form).err(), found)
        });
        let nearest = attempts.max_by_key(|(miss, found)| found.progress(*miss));
        if let Some((miss, mut found)) = nearest {
            let (function, label) = (view.global().name.escape_ascii(), labels.of(inst));
            let reason = match miss {
                Some(miss) => found.describe(miss, &labels),
                None => "it applies, but this pass does not use it".into(),
            };
            let _ = writeln!(text, "@{function}: {label} = {}: {name}: {reason}", op.name());
        }
    }
    text
}

/// What the printed function calls its values.
struct Labels<'a> {
    view: View<'a>,
    numbers: FxHashMap<Value, usize>,
}

impl<'a> Labels<'a> {
    fn new(view: View<'a>) -> Self {
        let with_insts = |block| [Value::from(block)].into_iter().chain(view.function.insts(block));
        let all = view.arguments().chain(view.blocks().flat_map(with_insts));
        let numbered = all.filter(|&x| view.name(x).is_none() && view.ty(x) != Type::VOID);
        Labels { view, numbers: numbered.zip(0..).collect() }
    }

    fn of(&self, value: Value) -> String {
        let cx = self.view.cx;
        match self.numbers.get(&value) {
            Some(number) => format!("%{number}"),
            None if value.is_local() => {
                format!("%{}", self.view.name(value).unwrap_or_default().escape_ascii())
            }
            None if value.as_global().is_some() => "a global".into(),
            None if cx.is_poison(value) => "poison".into(),
            None if cx.is_undef(value) => "undef".into(),
            None => {
                let lane = cx.splat_value(value).unwrap_or(value);
                let bits = cx.int_value(lane).or_else(|| cx.float_bits(lane).cloned());
                bits.map_or("a constant".into(), |bits| number(&bits, self.view.ty(lane)))
            }
        }
    }
}

fn number(bits: &ApInt, ty: Type) -> String {
    match ty.float_kind() {
        Some(kind) => format!("{:?}", Float::from_apint(kind, bits).to_f64()),
        None if bits.width() == 1 => bits.is_one().to_string(),
        None => bits.to_string(),
    }
}

/// Adds the constants of the pattern that an expression reads.
fn add_constants(rule: &Rule, expr: ExprId, constants: &mut Vec<NodeId>) {
    match rule.expr(expr).kind {
        ExprKind::Constant(node) if !constants.contains(&node) => constants.push(node),
        kind => kind.for_each_operand(|operand| add_constants(rule, operand, constants)),
    }
}

impl Match<'_, '_> {
    /// How near an attempt came. The nearest is the one to explain.
    fn progress(&self, miss: Option<Miss>) -> (u8, usize) {
        let bound = self.bound.count_ones() as usize;
        match miss {
            Some(Miss::Shape(_) | Miss::Repeat(..)) => (0, 2 * bound),
            Some(Miss::Flags(..) | Miss::Type(_)) => (0, 2 * bound + 1),
            Some(Miss::Types) => (1, 0),
            Some(Miss::Literal(id)) => (2, usize::from(self.comparison_with(id).is_none())),
            Some(Miss::Condition(index)) => (3, index),
            Some(Miss::Unproven | Miss::Forbidden | Miss::Result) => (4, 0),
            Some(Miss::Cost { .. }) => (5, 0),
            None => (6, 0),
        }
    }

    /// The matched instructions, each with its node.
    fn instructions(&self) -> impl Iterator<Item = (&NodeKind, Value)> {
        let bound = self.rule.pattern_ids().rev().filter(|&id| self.is_bound(id));
        let all = bound.map(|id| (&self.rule.node(id).kind, self.values[id.index()]));
        all.filter(|&(kind, value)| value.is_local() && kind.op() == Some(self.view.op(value)))
    }

    /// The comparison whose predicate this node is.
    fn comparison_with(&self, id: NodeId) -> Option<Value> {
        let has_it =
            |kind: &NodeKind| matches!(kind, NodeKind::Operation(x) if x.predicate == Some(id));
        self.instructions().find(|(kind, _)| has_it(kind)).map(|(_, value)| value)
    }

    /// Says where `value` was found for the node `id`, as in "operand 1 of %d is %r".
    fn operand(&self, id: NodeId, value: Value, labels: &Labels) -> String {
        let mut users = self.instructions().filter(|(kind, _)| kind.operands().contains(&id));
        let place = users.find_map(|(_, user)| {
            Some((self.view.operands(user).iter().position(|&found| found == value)?, user))
        });
        match place {
            Some((index, user)) => {
                format!("operand {index} of {} is {}", labels.of(user), labels.of(value))
            }
            None => format!("it is {}", labels.of(value)),
        }
    }

    fn wrong_shape(&self, id: NodeId, labels: &Labels) -> String {
        let value = self.values[id.index()];
        let found = match value.is_local().then(|| self.view.op(value)) {
            Some(Op::Argument) => ", an argument".into(),
            Some(op) => format!(" = {}", op.name()),
            None => String::new(),
        };
        let wanted = match &self.rule.node(id).kind {
            NodeKind::Field(_, 0) => "the value of an overflow intrinsic".into(),
            NodeKind::Field(..) => "the overflow bit of an overflow intrinsic".into(),
            NodeKind::Operation(operation) => format!("`{}`", operation.op.name()),
            NodeKind::Undef(_) => "undef".into(),
            NodeKind::Poison => "poison".into(),
            _ if value.is_local() => "a constant".into(),
            _ => "a plain constant".into(),
        };
        format!("{}{found}, but the pattern has {wanted}", self.operand(id, value, labels))
    }

    fn false_condition(&mut self, index: usize) -> String {
        let (rule, mut constants) = (self.rule, Vec::new());
        add_constants(rule, rule.conditions[index].expr, &mut constants);
        constants.retain(|&id| self.comparison_with(id).is_none());
        let values: Vec<String> = (constants.into_iter())
            .map(|id| {
                let (node, bits) = (rule.node(id), self.constant(id));
                format!("{} = {}", node.name, number(&bits, self.types[node.ty.index()]))
            })
            .collect();
        let glue = if values.is_empty() { "" } else { " for " };
        format!("`{}` is false{glue}{}", rule.conditions[index].text, values.join(", "))
    }

    fn describe(&mut self, miss: Miss, labels: &Labels) -> String {
        let value = |id: NodeId| self.values[id.index()];
        match miss {
            Miss::Literal(id) | Miss::Repeat(id, _)
                if let Some(comparison) = self.comparison_with(id) =>
            {
                format!("{} has another predicate than the pattern", labels.of(comparison))
            }
            Miss::Shape(id) => self.wrong_shape(id, labels),
            Miss::Repeat(id, found) => {
                let (name, first) = (&self.rule.node(id).name, labels.of(value(id)));
                format!("{}, but `{name}` is already {first}", self.operand(id, found, labels))
            }
            Miss::Flags(id, flags) => {
                let flags: Vec<_> = flags.iter().map(|(_, name)| name).collect();
                format!("{} lacks `{}`", labels.of(value(id)), flags.join(" "))
            }
            Miss::Type(id) => {
                format!("{}, whose type does not fit the rule", self.operand(id, value(id), labels))
            }
            Miss::Types => "the types do not fit the rule".into(),
            Miss::Literal(id) => {
                let (found, node) = (self.operand(id, value(id), labels), self.rule.node(id));
                let NodeKind::Literal(expr) = node.kind else { return found };
                let wanted = self.in_lane(self.lanes.current, expr);
                let wanted = number(&wanted, self.types[node.ty.index()]);
                format!("{found}, but the pattern has {wanted}")
            }
            Miss::Condition(index) => self.false_condition(index),
            Miss::Unproven => "it is not proven at these types".into(),
            Miss::Result => "the result cannot be built for these lanes or this predicate".into(),
            Miss::Forbidden => {
                "`strictfp`, `noimplicitfloat` or a non-integral pointer forbids it".into()
            }
            Miss::Cost { added, removed } => {
                format!("it would add {added} instructions, and other uses let only {removed} go")
            }
        }
    }
}
