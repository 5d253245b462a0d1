//! Makes a function that a rule's pattern matches, from random types, constants and operands.

use fastrand::Rng;
use theriac_analysis::Query;
use theriac_base::{ApInt, Flags, Float, FloatKind, FloatPredicate, IntPredicate, Op};
use theriac_ir::{
    Access, Align, Builder, CallSiteId, Context, Detail, Editor, Function, Module, Position, Type,
    Value, View,
};
use theriac_rules::{
    ExprId, ExprKind, FixedType, Form, Kinds, NodeKind, Rule, ends_with_immediate, gives_pair,
    int_predicate,
};

use crate::Expression;
use crate::matcher::Match;

const CONSTANT_TRIES: usize = 40;

pub(super) struct Example<'a> {
    pub cx: &'a Context,
    /// It stores `root` through its last argument.
    pub function: Function,
    pub root: Value,
}

/// What types an example has.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    widths: &'static [u32],
    floats: &'static [FloatKind],
    lanes: Option<u32>,
    /// Whether some of the pattern's variables are constants next to its own.
    has_near_constants: bool,
}

impl Shape {
    pub const PLAIN: Shape = Shape {
        widths: &[2, 3, 4, 4, 4, 4, 8, 8, 16, 32, 64],
        floats: &[FloatKind::Half, FloatKind::Float, FloatKind::Double],
        lanes: None,
        has_near_constants: false,
    };

    /// The analyses know nothing past 128 bits, and less of a vector than of its lanes.
    pub fn unusual(rng: &mut Rng) -> Shape {
        use FloatKind::*;
        Shape {
            widths: &[1, 2, 4, 8, 33, 64, 65, 128, 129, 129, 129, 160, 256],
            floats: &[Half, BFloat, Float, Double, X86Fp80, Fp128],
            lanes: pick(rng, &[None, None, Some(1), Some(2), Some(3)]),
            has_near_constants: rng.bool(),
        }
    }
}

fn mentions(rule: &Rule, id: ExprId, wanted: fn(ExprKind) -> bool) -> bool {
    let mut found = wanted(rule.expr(id).kind);
    rule.expr(id).kind.for_each_operand(|operand| found = found || mentions(rule, operand, wanted));
    found
}

pub(super) fn asks_about_values(rule: &Rule, id: ExprId) -> bool {
    mentions(rule, id, |kind| matches!(kind, ExprKind::Fact(..)))
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn random_constant(cx: &Context, ty: Type, rng: &mut Rng) -> Value {
    if let Some(count) = cx.lanes(ty) {
        let lanes = (0..count).map(|_| random_constant(cx, cx.scalar_type(ty), rng));
        return cx.aggregate(ty, &lanes.collect::<Vec<_>>());
    }
    if let Some(kind) = ty.float_kind() {
        let size = pick(
            rng,
            &[
                0.0,
                1.0,
                2.0,
                0.5,
                3.0,
                2.5,
                0.1,
                10.0,
                1e4,
                2f64.powi(-14),
                f64::MAX,
                f64::INFINITY,
                f64::NAN,
            ],
        );
        return cx
            .float(ty, Float::from_f64(kind, if rng.bool() { size } else { -size }).to_apint());
    }
    let Some(width) = ty.int_width() else { return cx.zero(ty) };
    let (place, any) = (rng.u32(..width), ApInt::from_u64(width, rng.u64(..)));
    let value = match rng.u8(..9) {
        5 => {
            let exponent_bits = pick(rng, &[5, 8, 11]).min(width);
            ApInt::high_bits(width, exponent_bits).lshr(1.min(width - 1))
        }
        0 => ApInt::one_bit(width, place),
        1 => ApInt::low_bits(width, place),
        2 => ApInt::high_bits(width, place + 1),
        3 => ApInt::from_u64(width, pick(rng, &[place, width, width / 2, width - 1]).into()),
        4 => ApInt::from_i64(width, rng.i64(-2..=2)),
        _ => any,
    };
    cx.int(ty, &value)
}

fn random_types(rule: &Rule, shape: Shape, rng: &mut Rng) -> Vec<Type> {
    let choose = |variable: &theriac_rules::TypeVariable| match variable.fixed {
        Some(FixedType::Int(width)) => Type::int(width),
        Some(FixedType::Float(kind)) => Type::float(kind),
        None if variable.kinds.allows(Kinds::INT) => Type::int(pick(rng, shape.widths)),
        None if variable.kinds.allows(Kinds::FLOAT) => Type::float(pick(rng, shape.floats)),
        None => Type::PTR,
    };
    rule.types.iter().map(choose).collect()
}

/// Values for the pattern's constants that meet the conditions on constants alone.
fn find_constants(view: View, rule: &Rule, types: &[Type], rng: &mut Rng) -> Option<[Value; 64]> {
    let cx = view.cx;
    let nothing = Expression::new(Op::Add, Type::VOID, &[]);
    let mut found = Match::new(rule, Form { rule: 0, swaps: 0 }, nothing, Query::new(view));
    found.types = types.into();
    if !rule.constraints.iter().all(|constraint| constraint.holds(|ty| found.width_of(ty))) {
        return None;
    }
    let is_about_code = |kind| matches!(kind, ExprKind::Fact(..) | ExprKind::Flag(..));
    let conditions = rule.conditions.iter().map(|condition| condition.expr);
    let conditions: Vec<_> =
        conditions.filter(|&expr| !mentions(rule, expr, is_about_code)).collect();
    (0..CONSTANT_TRIES).find(|_| {
        for id in rule.pattern_ids().filter(|&id| rule.node(id).kind == NodeKind::Constant) {
            found.values[id.index()] = random_constant(cx, types[rule.node(id).ty.index()], rng);
        }
        conditions.iter().all(|&condition| !found.in_lane(0, condition).is_zero())
    })?;
    for id in rule.pattern_ids() {
        if let NodeKind::Literal(expr) = rule.node(id).kind {
            let (ty, bits) = (types[rule.node(id).ty.index()], found.in_lane(0, expr));
            found.values[id.index()] = match ty {
                _ if ty.is_int() => cx.int(ty, &bits),
                _ if ty.is_float() => cx.float(ty, bits),
                _ => cx.zero(ty),
            };
        }
    }
    Some(found.values)
}

/// Calls [`find_constants`] for a vector, either once for a splat or once for each lane.
fn find_lanes(
    view: View,
    rule: &Rule,
    types: &[Type],
    count: Option<u32>,
    rng: &mut Rng,
) -> Option<[Value; 64]> {
    let (cx, mut values) = (view.cx, find_constants(view, rule, types, rng)?);
    let Some(count) = count else { return Some(values) };
    let (mut lanes, is_splat) = (vec![values; count as usize], rng.bool());
    for lane in lanes.iter_mut().skip(1).filter(|_| !is_splat) {
        *lane = find_constants(view, rule, types, rng)?;
    }
    for id in rule.pattern_ids() {
        if matches!(rule.node(id).kind, NodeKind::Constant | NodeKind::Literal(_)) {
            let elements: Vec<Value> = lanes.iter().map(|lane| lane[id.index()]).collect();
            let ty = cx.vector_type(types[rule.node(id).ty.index()], count);
            values[id.index()] = cx.aggregate(ty, &elements);
        }
    }
    Some(values)
}

/// Picks one of the constants, or a neighbour of one, since that is where rules compete.
fn near_constant(cx: &Context, ty: Type, constants: &[Value], rng: &mut Rng) -> Value {
    let alike = constants.iter().filter(|&&each| cx.constant_type(each) == ty);
    let (Some(&near), step) = (rng.choice(alike.collect::<Vec<_>>()), rng.i64(-1..=1)) else {
        return random_constant(cx, ty, rng);
    };
    let moved = |lane: Value| match cx.int_value(lane) {
        Some(int) => cx.int(cx.scalar_type(ty), &(ApInt::from_i64(int.width(), step) + int)),
        None => lane,
    };
    match cx.lanes(ty) {
        Some(count) => {
            let lanes = (0..count).map(|lane| moved(cx.element(near, lane.into()).unwrap()));
            cx.aggregate(ty, &lanes.collect::<Vec<_>>())
        }
        None => moved(near),
    }
}

/// A value of which the analyses know something, perhaps in relation to an earlier one.
fn interesting(
    b: &mut Builder,
    argument: Value,
    earlier: Option<Value>,
    byte: Value,
    rng: &mut Rng,
) -> Value {
    let (cx, ty) = (b.editor.cx, b.editor.ty(argument));
    let (constant, frozen) = (random_constant(cx, ty, rng), b.freeze(argument));
    match rng.u8(..8) {
        0 => constant,
        1 | 2 => frozen,
        _ if ty.is_pointer() || ty.is_vector() => frozen,
        _ if ty.is_float() => b.cast(pick(rng, &[Op::UIToFP, Op::SIToFP]), byte, ty),
        _ if ty == Type::I1 => {
            b.icmp(pick(rng, &IntPredicate::ALL), byte, cx.small_int(Type::I8, rng.i64(0..3)))
        }
        3 => b.binary(Op::Shl, Flags::NUW, cx.small_int(ty, 1), frozen),
        4 if let Some(earlier) = earlier.filter(|&earlier| b.editor.ty(earlier) == ty) => {
            b.binary(Op::Add, pick(rng, &[Flags::NUW, Flags::NSW]), earlier, cx.small_int(ty, 1))
        }
        _ => b.binary(
            pick(rng, &[Op::And, Op::And, Op::Or, Op::Or, Op::AShr]),
            Flags::NONE,
            frozen,
            constant,
        ),
    }
}

impl<'a> Example<'a> {
    pub fn new(
        module: &'a Module,
        rule: &Rule,
        shape: Shape,
        rng: &mut Rng,
    ) -> Option<Example<'a>> {
        let (cx, types) = (&module.context, random_types(rule, shape, rng));
        let view = View::new(cx, &module.functions[0]);
        let mut values = find_lanes(view, rule, &types, shape.lanes, rng)?;
        let shaped = |ty| shape.lanes.map_or(ty, |count| cx.vector_type(ty, count));
        let types: Vec<Type> = types.into_iter().map(shaped).collect();
        let constants = values[..rule.root.index()].to_vec();
        // Fast-math flags leave many results open, so half the examples have none but their own.
        let unwanted = Flags::FAST.when(rng.bool());
        let variables = rule.nodes.iter().filter(|node| node.kind == NodeKind::Variable);
        let params: Vec<Type> =
            variables.map(|node| types[node.ty.index()]).chain([Type::I8, Type::PTR]).collect();
        let mut function = Function::new(module.functions[0].id(), &params);
        let (mut arguments, byte) = (function.arguments(), Value::local(params.len() - 2));
        let mut editor = Editor::new(cx, &mut function);
        let block = editor.add_block(None);
        let b = &mut editor.at(Position::End(block));
        let (byte, mut earlier) = (b.freeze(byte), None);
        let needs_facts = rule.exprs.iter().any(|expr| matches!(expr.kind, ExprKind::Fact(..)));
        for id in rule.pattern_ids() {
            let ty = types[rule.node(id).ty.index()];
            values[id.index()] = match &rule.node(id).kind {
                NodeKind::Variable if shape.has_near_constants && rng.u8(..3) == 0 => {
                    arguments.next();
                    near_constant(cx, ty, &constants, rng)
                }
                NodeKind::Variable if needs_facts => {
                    *earlier.insert(interesting(b, arguments.next()?, earlier, byte, rng))
                }
                NodeKind::Variable => arguments.next()?,
                NodeKind::Undef(_) => cx.undef(ty),
                NodeKind::Poison => cx.poison(ty),
                &NodeKind::Field(pair, index) => {
                    b.extract_value(values[pair.index()], index.into())
                }
                NodeKind::Operation(operation) => {
                    let (op, mut operands): (_, Vec<_>) = (
                        operation.op,
                        operation.operands.iter().map(|id| values[id.index()]).collect(),
                    );
                    let scalar = |value| cx.element(value, 0).unwrap_or(value);
                    if let Some(last) = operands.last_mut().filter(|_| ends_with_immediate(op)) {
                        *last = Some(scalar(*last)).filter(|last| last.is_constant())?;
                    }
                    let code = operation
                        .predicate
                        .and_then(|code| cx.unsigned_value(scalar(values[code.index()])));
                    let commutes = (op.is_commutative() || code.is_some())
                        && operands.iter().any(|operand| operand.is_local())
                        && rng.bool();
                    let code = code.map(|code| {
                        if commutes { theriac_rules::swapped_code(code as u8) } else { code as u8 }
                    });
                    if commutes {
                        operands.swap(0, 1);
                    }
                    let detail = match op {
                        Op::ICmp => Detail::IntCompare(int_predicate(code?)?),
                        Op::FCmp => Detail::FloatCompare(FloatPredicate::from_outcomes(code?)),
                        _ if op.is_intrinsic() => Detail::Call(CallSiteId::PLAIN),
                        _ => Detail::None,
                    };
                    let optional =
                        op.allowed_flags().when(op != Op::Select || cx.scalar_type(ty).is_float())
                            - unwanted;
                    let flags = operation.flags | optional & Flags::from_bits(rng.u16(..));
                    let ty =
                        if gives_pair(op) { cx.struct_type(&[ty, shaped(Type::I1)]) } else { ty };
                    b.build(op, ty, flags, detail, &operands)
                }
                _ => values[id.index()],
            };
        }
        let root = values[rule.root.index()];
        b.store(
            root,
            arguments.next_back()?,
            Access { volatile: true, ..Access::simple(Align::ONE) },
        );
        b.op(Op::Ret, Type::VOID, Flags::NONE, &[]);
        Some(Example { cx, function, root })
    }

    pub fn text(&self) -> String {
        theriac_text::function_to_string(View::new(self.cx, &self.function))
    }

    pub fn random_arguments(&self, rng: &mut Rng) -> Vec<Value> {
        let types = self.function.arguments().map(|argument| self.function.local_type(argument));
        types.map(|ty| random_constant(self.cx, ty, rng)).collect()
    }
}
