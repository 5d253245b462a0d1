//! Reads instructions into the nodes of a fold.

use rustc_hash::FxHashMap;
use theriac_base::{ApInt, Op};
use theriac_ir::{Context, Detail, Type, Value, View};
use theriac_rules::{gives_pair, is_lane_wise};
use theriac_semantics::{Predicate, Scalar};

use super::{Kind, Node};
use crate::editing::label;

/// No rule has more nodes than this.
const MAX_DEPTH: usize = 64;
const MAX_WIDTH: u32 = 128;

#[derive(Default)]
pub(crate) struct Lifter {
    pub nodes: Vec<Node>,
    /// The node of each value so far.
    pub known: FxHashMap<Value, usize>,
}

fn scalar(cx: &Context, ty: Type) -> Option<Scalar> {
    let lane = cx.scalar_type(ty);
    let address = || lane.address_space().map(|space| cx.layout().pointer(space).bits);
    let width = lane.int_width().or_else(address).filter(|&width| width <= MAX_WIDTH);
    width.map(Scalar::Int).or(lane.float_kind().map(Scalar::Float))
}

/// Whether a pattern can name the instruction.
pub(crate) fn is_liftable(view: View, inst: Value) -> bool {
    match view.op(inst) {
        Op::ExtractValue => {
            let pair = view.operand(inst, 0);
            pair.is_local() && gives_pair(view.op(pair))
        }
        op => is_lane_wise(op) && !view.has_bundles(inst),
    }
}

fn constant(cx: &Context, value: Value, ty: Scalar) -> Option<Kind> {
    if cx.is_poison(value) {
        return Some(Kind::Poison);
    }
    let lane = cx.splat_value_allowing_poison(value).unwrap_or(value);
    let zero = || cx.is_zero(value).then(|| ApInt::zero(ty.width()));
    cx.int_value(lane).or_else(|| cx.float_bits(lane).cloned()).or_else(zero).map(Kind::Constant)
}

impl Lifter {
    /// The node of `value`, in which what passes `is_leaf` is a variable. The error says what a rule
    /// cannot state.
    pub fn lift(
        &mut self,
        view: View,
        value: Value,
        is_leaf: &dyn Fn(Value) -> bool,
    ) -> Result<usize, String> {
        self.lift_at(0, view, value, is_leaf)
    }

    fn lift_at(
        &mut self,
        depth: usize,
        view: View,
        value: Value,
        is_leaf: &dyn Fn(Value) -> bool,
    ) -> Result<usize, String> {
        if let Some(&index) = self.known.get(&value) {
            return Ok(index);
        }
        if depth.max(self.nodes.len() / 4) > MAX_DEPTH {
            return Err("it has more instructions than a rule can".into());
        }
        let is_operation = value.is_local() && !is_leaf(value);
        let is_pair = is_operation && gives_pair(view.op(value));
        let whole = view.ty(if is_pair { view.operand(value, 0) } else { value });
        if is_operation && !is_liftable(view, value) {
            let (label, op) = (label(view, value), view.op(value).name());
            return Err(format!("{label} = {op} does not work on each lane by itself"));
        }
        let ty = scalar(view.cx, whole)
            .ok_or("it has a type that is no pointer, float or integer of up to 128 bits")?;
        let mut node = Node::new(Kind::Variable, &[], ty);
        node.is_pointer = view.cx.scalar_type(whole).is_pointer();
        if is_operation {
            let (kind, operands) = operation(view, value);
            (node.kind, node.flags) = (kind, view.flags(value));
            for &operand in operands {
                node.operands.push(self.lift_at(depth + 1, view, operand, is_leaf)?);
            }
        } else if !value.is_local() {
            node.kind = constant(view.cx, value, ty)
                .ok_or("it has a constant that is neither a number nor a splat of one")?;
        }
        self.nodes.push(node);
        if value.is_local() {
            self.known.insert(value, self.nodes.len() - 1);
        }
        Ok(self.nodes.len() - 1)
    }
}

fn operation(view: View<'_>, inst: Value) -> (Kind, &[Value]) {
    let (op, operands) = (view.op(inst), view.function.operands(inst));
    let predicate = match view.detail(inst) {
        _ if op == Op::ExtractValue => {
            let is_overflow = view.cx.unsigned_value(operands[1]) == Some(1);
            return (Kind::Field(is_overflow.into()), &operands[..1]);
        }
        Detail::IntCompare(predicate) => Predicate::Int(predicate),
        Detail::FloatCompare(predicate) => Predicate::Float(predicate),
        _ => Predicate::None,
    };
    (Kind::Operation(op, predicate), operands)
}
