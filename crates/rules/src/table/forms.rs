//! The forms in which a pattern can appear: commuted operands, swapped predicates and inverted
//! selects.

use rustc_hash::FxHashSet;
use theriac_base::Op;

use super::Key;
use crate::{ExprKind, Fact, NodeId, NodeKind, Operation, Rule};

const MAX_SWAPS: usize = 10;

/// A rule, and the nodes of its pattern that appear the other way round. A commutative operation
/// or a comparison then has its operands exchanged; a `select` has its arms exchanged, and its
/// comparison the inverse predicate.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Form {
    pub rule: u32,
    pub swaps: u64,
}

/// The code of the predicate that gives the same result for exchanged operands.
#[inline]
pub fn swapped_code(code: u8) -> u8 {
    code & 9 | (code & 2) << 1 | (code & 4) >> 1
}

impl Form {
    /// All the forms of `rule`, which has this index in its table.
    pub fn all_of(index: u32, rule: &Rule) -> impl Iterator<Item = Form> + use<> {
        distinct_swaps(rule).into_iter().map(move |swaps| Form { rule: index, swaps })
    }

    #[inline]
    pub fn swaps(self, node: NodeId) -> bool {
        self.swaps >> node.0 & 1 != 0
    }

    /// The operand of a pattern's node that the instruction has in this position.
    #[inline]
    pub fn operand(self, node: NodeId, operation: &Operation, index: usize) -> NodeId {
        let first = usize::from(operation.op == Op::Select);
        let is_moved = self.swaps(node) && (first..first + 2).contains(&index);
        operation.operands[if is_moved { 2 * first + 1 - index } else { index }]
    }

    /// Turns a comparison's code as the pattern has it into the instruction's, and the reverse.
    #[inline]
    pub fn translate(self, node: NodeId, op: Op, inverted: bool, code: u8) -> u8 {
        let code = if self.swaps(node) { swapped_code(code) } else { code };
        match op {
            _ if !inverted => code,
            Op::ICmp => code ^ 7,
            _ => code ^ 15,
        }
    }

    /// Whether the first operand of this node appears with the inverse predicate.
    #[inline]
    pub fn inverts(self, node: NodeId, op: Op) -> bool {
        op == Op::Select && self.swaps(node)
    }
}

/// For each node, the constant expressions that mention it, and as which operand if that matters.
fn mentions(rule: &Rule) -> Vec<Vec<(usize, bool)>> {
    let mut mentions = vec![Vec::new(); rule.nodes.len()];
    for (index, expr) in rule.exprs.iter().enumerate() {
        let mut add = |node: NodeId, is_second| mentions[node.index()].push((index, is_second));
        match expr.kind {
            ExprKind::Constant(node) | ExprKind::Flag(node, _) => add(node, false),
            ExprKind::Fact(fact, a, b) => {
                add(a, false);
                add(b, fact != Fact::NoCommonBits);
            }
            _ => {}
        }
    }
    mentions
}

fn swappable(rule: &Rule) -> Vec<NodeId> {
    let is_constant = |id: NodeId| {
        let kind = &rule.node(id).kind;
        kind.op().is_none() && *kind != NodeKind::Variable
    };
    // Only then may the comparison stand for its inverse: nothing else sees its value.
    let is_private_comparison = |id: NodeId| {
        let uses =
            rule.nodes.iter().flat_map(|node| node.kind.operands()).filter(|&used| used == id);
        let is_asked_about = rule.exprs.iter().any(|expr| {
            matches!(expr.kind, ExprKind::Fact(fact, a, b) if (a == id || b == id) && !fact.ignores_value())
        });
        matches!(rule.node(id).kind.op(), Some(Op::ICmp | Op::FCmp))
            && uses.count() == 1
            && !is_asked_about
            && !rule.needed_nodes()[id.index()]
    };
    let can_swap = |&id: &NodeId| match &rule.node(id).kind {
        NodeKind::Operation(Operation { op: Op::Select, operands, .. }) => {
            is_private_comparison(operands[0])
        }
        // The matcher sees a constant operand on the right, wherever it is.
        NodeKind::Operation(Operation { op, operands, predicate, .. }) => {
            (op.is_commutative() || predicate.is_some()) && !is_constant(operands[1])
        }
        _ => false,
    };
    rule.pattern_ids().filter(can_swap).collect()
}

pub(crate) fn has_few_enough_forms(rule: &Rule) -> bool {
    swappable(rule).len() <= MAX_SWAPS
}

/// The forms of a rule, less those that only rename the variables of an earlier one.
pub(super) fn distinct_swaps(rule: &Rule) -> Vec<u64> {
    let (mut nodes, mentions) = (swappable(rule), mentions(rule));
    // Later nodes are swapped first, so that a result has the operand order of the earliest.
    let in_order = steps(rule, Form { rule: 0, swaps: 0 });
    nodes.sort_by_key(|&id| std::cmp::Reverse(in_order.iter().position(|step| step.id == id)));
    let mut seen = FxHashSet::default();
    let masks = (0..1u32 << nodes.len()).map(|choice| {
        let chosen = nodes.iter().enumerate().filter(|(index, _)| choice >> index & 1 != 0);
        chosen.fold(0, |swaps, (_, node)| swaps | 1 << node.0)
    });
    let is_new = |&swaps: &u64| {
        let form = Form { rule: 0, swaps };
        let describe = |Step { key, id, inverted }: Step| {
            let node = rule.node(id);
            let (flags, open_code) = match &node.kind {
                NodeKind::Operation(operation) => {
                    let is_open =
                        operation.predicate.filter(|&code| fixed_code(rule, code).is_none());
                    (operation.flags, is_open.map(|code| (code, form.swaps(id), inverted)))
                }
                _ => Default::default(),
            };
            let is_anonymous = matches!(node.kind, NodeKind::Variable | NodeKind::Operation(_));
            (key, node.ty, flags, open_code, &mentions[id.index()], (!is_anonymous).then_some(id))
        };
        nodes.is_empty()
            || seen.insert(steps(rule, form).into_iter().map(describe).collect::<Vec<_>>())
    };
    masks.filter(is_new).collect()
}

pub(super) fn fixed_code(rule: &Rule, predicate: NodeId) -> Option<u8> {
    match rule.node(predicate).kind {
        NodeKind::Literal(expr) if let ExprKind::Int(code) = rule.expr(expr).kind => {
            Some(code as u8 & 15)
        }
        _ => None,
    }
}

fn needs_power_of_two(rule: &Rule, constant: NodeId) -> bool {
    let is_constant = |expr| rule.expr(expr).kind == ExprKind::Constant(constant);
    rule.has_condition(|kind| matches!(kind, ExprKind::IsPowerOfTwo(inner) if is_constant(inner)))
}

struct Step {
    key: Key,
    id: NodeId,
    inverted: bool,
}

fn steps(rule: &Rule, form: Form) -> Vec<Step> {
    let mut steps: Vec<Step> = Vec::new();
    let mut pending = vec![(rule.root, false)];
    while let Some((id, inverted)) = pending.pop() {
        let key = match &rule.node(id).kind {
            _ if let Some(earlier) = steps.iter().position(|step| step.id == id) => {
                Key::same_as(earlier)
            }
            NodeKind::Operation(operation) => {
                let (op, operand) = (operation.op, |index| form.operand(id, operation, index));
                let inverts = |index| index == 0 && form.inverts(id, op);
                pending.extend(
                    (0..operation.operands.len())
                        .rev()
                        .map(|index| (operand(index), inverts(index))),
                );
                let code = operation.predicate.and_then(|predicate| fixed_code(rule, predicate));
                match op {
                    Op::ZExt | Op::SExt if rule.is_boolean(operand(0)) => Key::extended_boolean(op),
                    _ => {
                        Key::operation(op, code.map(|code| form.translate(id, op, inverted, code)))
                    }
                }
            }
            &NodeKind::Field(pair, _) => {
                pending.push((pair, false));
                Key::operation(Op::ExtractValue, None)
            }
            &NodeKind::Literal(expr) => match rule.expr(expr).kind {
                ExprKind::Int(0) => Key::ZERO,
                ExprKind::Int(1) => Key::ONE,
                ExprKind::Int(-1) => Key::ALL_ONES,
                ExprKind::SignedMin => Key::SIGNED_MIN,
                _ => Key::CONSTANT,
            },
            NodeKind::Constant if needs_power_of_two(rule, id) => Key::POWER_OF_TWO,
            NodeKind::Constant => Key::CONSTANT,
            NodeKind::Undef(_) => Key::UNDEF,
            NodeKind::Poison => Key::POISON,
            _ => Key::ANY,
        };
        steps.push(Step { key, id, inverted });
    }
    steps
}

pub(super) fn keys(rule: &Rule, form: Form) -> Vec<Key> {
    steps(rule, form).iter().map(|step| step.key).collect()
}
