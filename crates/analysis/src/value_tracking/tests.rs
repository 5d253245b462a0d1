//! Tests every query against execution, on random functions of two 4-bit arguments.

use super::Query;
use crate::{fold_constant, operation_of};
use fastrand::Rng;
use theriac_base::{ApInt, Flags, IntPredicate, Op};
use theriac_ir::{
    Attr, AttrKind, Builder, CallAttrs, Context, DominatorTree, Editor, Function, FunctionHeader,
    Global, GlobalKind, Position, Type, Value, View,
};
use theriac_semantics::{ConcreteLane, fold};

const I4: Type = Type::int(4);
const OPERATIONS: [Op; 33] = {
    use Op::*;
    [
        Add, Add, Add, Sub, Sub, Mul, Shl, LShr, AShr, UDiv, SDiv, URem, SRem, And, And, And, Or,
        Or, Xor, Xor, UMin, UMax, SMin, SMax, UAddSat, USubSat, SAddSat, SSubSat, Ctpop, Abs, Cttz,
        Ctlz, Fshl,
    ]
};

struct Generator {
    rng: Rng,
    numbers: Vec<Value>,
    booleans: Vec<Value>,
}

impl Generator {
    fn local(&mut self) -> Value {
        self.numbers[self.rng.usize(..self.numbers.len())]
    }

    fn operand(&mut self, cx: &Context) -> Value {
        match self.rng.u8(..6) {
            0 => cx.small_int(I4, self.rng.i64(-1..=2)),
            1 => cx.small_int(I4, self.rng.i64(..)),
            _ => self.local(),
        }
    }

    fn flags(&mut self, op: Op) -> Flags {
        Flags::from_bits(self.rng.u16(..)) & op.allowed_flags()
    }

    fn boolean(&mut self, builder: &mut Builder) -> Value {
        let (left, right) = (self.local(), self.operand(builder.editor.cx));
        let predicate = IntPredicate::ALL[self.rng.usize(..10)];
        let mut test = builder.icmp(predicate, left, right);
        builder.editor.set_flags(test, Flags::SAMESIGN.when(self.rng.u8(..6) == 0));
        self.booleans.push(test);
        let other = self.booleans[self.rng.usize(..self.booleans.len())];
        test = match self.rng.u8(..12) {
            0 => builder.binary(Op::And, Flags::NONE, test, other),
            1 => builder.select(test, Value::TRUE, other),
            2 => builder.not(test),
            3 => builder.op(Op::Trunc, Type::I1, self.flags(Op::Trunc), &[left]),
            _ => return test,
        };
        self.booleans.push(test);
        test
    }

    fn number(&mut self, builder: &mut Builder) -> Value {
        let cx = builder.editor.cx;
        let (a, b) =
            (if self.rng.u8(..5) == 0 { self.operand(cx) } else { self.local() }, self.operand(cx));
        let value = match (self.rng.u8(..8), OPERATIONS[self.rng.usize(..OPERATIONS.len())]) {
            (0, _) => {
                let condition = self.boolean(builder);
                builder.select(condition, a, b)
            }
            (1, _) => {
                let narrow = builder.op(Op::Trunc, Type::int(2), self.flags(Op::Trunc), &[a]);
                let op = if self.rng.bool() { Op::ZExt } else { Op::SExt };
                builder.op(op, I4, self.flags(op), &[narrow])
            }
            (_, op @ (Op::Abs | Op::Ctlz | Op::Cttz)) => {
                builder.op(op, I4, Flags::NONE, &[a, Value::bool(self.rng.bool())])
            }
            (_, op) => {
                builder.op(op, I4, self.flags(op), &[a, b, self.operand(cx)][..op.arity().unwrap()])
            }
        };
        self.numbers.push(value);
        value
    }
}

/// Generates some arithmetic, a branch, a loop with a phi and perhaps an `assume`. The `ret` is the
/// context instruction.
fn generate(cx: &mut Context, seed: u64) -> (Function, Generator, Value) {
    let defined = cx.attr_set(vec![Attr::Flag(AttrKind::NoUndef)]);
    let attributes = cx.attr_list(CallAttrs { params: vec![defined; 2], ..CallAttrs::default() });
    let header = GlobalKind::Function(FunctionHeader { attributes, ..FunctionHeader::default() });
    let id =
        cx.add_global(Global::new(b"", cx.function_type(Type::VOID, &[I4, I4], false), header));
    let mut function = Function::new(id, &[I4, I4]);
    let mut editor = Editor::new(cx, &mut function);
    let mut generator = Generator {
        rng: Rng::with_seed(seed),
        numbers: editor.arguments().collect(),
        booleans: Vec::new(),
    };
    let [entry, body, exit, other] = [(); 4].map(|()| editor.add_block(None));
    let builder = &mut editor.at(Position::End(entry));
    let start = (0..3).map(|_| generator.number(builder)).last().unwrap();
    let condition = generator.boolean(builder);
    let [if_true, if_false] = if generator.rng.bool() { [body, other] } else { [other, body] };
    builder.cond_br(condition, if_true, if_false);
    let builder = &mut editor.at(Position::End(body));
    let phi = builder.phi(I4, &[(start, entry)]);
    generator.numbers.extend([phi; 3]);
    let next = generator.number(builder);
    builder.editor.add_incoming(phi, next, body);
    generator.number(builder);
    let condition = generator.boolean(builder);
    if generator.rng.u8(..4) == 0 {
        builder.op(Op::Assume, Type::VOID, Flags::NONE, &[condition]);
    }
    let condition = generator.boolean(builder);
    builder.cond_br(condition, body, exit);
    editor.at(Position::End(other)).unreachable();
    let builder = &mut editor.at(Position::End(exit));
    generator.boolean(builder);
    let end = builder.op(Op::Ret, Type::VOID, Flags::NONE, &[]);
    generator.numbers.dedup();
    (function, generator, end)
}

type State = Vec<ConcreteLane>;

/// Returns the value of each local at the `ret`, if that is soon reached without undefined
/// behaviour.
fn execute(view: View, arguments: u64) -> Option<State> {
    let mut state = vec![ConcreteLane::poison(1); view.value_count()];
    for (index, lane) in state.iter_mut().enumerate().take(2) {
        *lane = ConcreteLane::defined(ApInt::from_u64(4, arguments >> (4 * index)));
    }
    let (mut previous, mut block) = (view.entry(), view.entry());
    for _ in 0..8 {
        for inst in view.insts(block) {
            let read = |value: Value| {
                view.cx
                    .int_value(value)
                    .map_or_else(|| state[value.index()].clone(), ConcreteLane::defined)
            };
            let (op, operands) = (view.op(inst), view.operands(inst));
            match op {
                Op::Ret => return Some(state),
                Op::Unreachable => return None,
                Op::Assume => _ = read(operands[0]).value().filter(|bits| bits.is_one())?,
                Op::CondBr => {
                    (previous, block) = (
                        block,
                        operands[2 - read(operands[0]).value()?.low_u64() as usize].as_block()?,
                    )
                }
                Op::Phi => state[inst.index()] = read(view.incoming_value(inst, previous)?),
                _ => {
                    let operation = operation_of(
                        view,
                        op,
                        view.detail(inst),
                        view.ty(operands[0]),
                        view.ty(inst),
                    )?;
                    let lanes: Vec<_> = operands.iter().map(|&operand| read(operand)).collect();
                    let mut domain =
                        theriac_semantics::Concrete::new(theriac_semantics::ChooseZero);
                    let lane = theriac_semantics::eval(
                        &mut domain,
                        &operation,
                        &view.flags(inst).into(),
                        &lanes,
                    );
                    state[inst.index()] = domain.ub.is_none().then_some(lane)?;
                }
            }
        }
    }
    None
}

/// Checks claims against all the runs of one function, and counts those that were made.
struct Judge<'a> {
    view: View<'a>,
    states: Vec<State>,
    seed: u64,
    claims: &'a mut std::collections::BTreeMap<&'static str, u32>,
}

impl Judge<'_> {
    fn check(
        &mut self,
        name: &'static str,
        claimed: bool,
        [a, b]: [Value; 2],
        holds: impl Fn(&ApInt, &ApInt) -> bool,
    ) {
        self.check_lanes(name, claimed, [a, b], |a, b| {
            a.poison || b.poison || holds(&a.bits, &b.bits)
        });
    }

    fn check_lanes(
        &mut self,
        name: &'static str,
        claimed: bool,
        values: [Value; 2],
        holds: impl Fn(&ConcreteLane, &ConcreteLane) -> bool,
    ) {
        *self.claims.entry(name).or_default() += u32::from(claimed);
        for state in self.states.iter().filter(|_| claimed) {
            let [a, b] = values.map(|value| {
                self.view
                    .cx
                    .int_value(value)
                    .map_or_else(|| state[value.index()].clone(), ConcreteLane::defined)
            });
            assert!(
                holds(&a, &b),
                "seed {}: {name} of {values:?} with {a:?}, {b:?}\n{}",
                self.seed,
                self.listing()
            );
        }
    }

    fn listing(&self) -> String {
        let view = self.view;
        let line = |inst| {
            format!(
                "{inst:?} = {:?} {:?} {:?} {:?}\n",
                view.op(inst),
                view.flags(inst),
                view.int_predicate(inst),
                view.operands(inst)
            )
        };
        view.all_insts().map(line).collect()
    }

    fn check_value(&mut self, query: Query, value: Value) {
        let (one, bits, range, signs) =
            ([value; 2], query.known_bits(value), query.range(value), query.sign_bits(value));
        self.check("known bits", !bits.is_unknown(), one, |a, _| bits.contains(a.low_u128()));
        self.check("range", !range.is_full(), one, |a, _| range.contains(a.low_u128()));
        self.check("sign bits", signs > 1, one, |a, _| a.sign_bits() >= signs);
        self.check("non-zero", query.is_non_zero(value), one, |a, _| !a.is_zero());
        self.check("power of two", query.is_power_of_two(value, false), one, |a, _| {
            a.count_ones() == 1
        });
        self.check("power of two or zero", query.is_power_of_two(value, true), one, |a, _| {
            a.count_ones() <= 1
        });
        self.check_lanes("not poison", query.is_not_poison(value), one, |a, _| !a.poison);
    }

    fn check_pair(&mut self, query: Query, pair @ [a, b]: [Value; 2]) {
        self.check("unequal", query.are_unequal(a, b), pair, |a, b| a != b);
        self.check("no common bits", query.have_no_common_bits(a, b), pair, |a, b| {
            !a.intersects(b)
        });
        self.check_lanes("implies poison", query.implies_poison(a, b), pair, |a, b| {
            !a.poison || b.poison
        });
        for predicate in IntPredicate::ALL {
            let answer = query.compare(predicate, a, b);
            self.check("compare", answer.is_some(), pair, |a, b| {
                Some(a.compare(predicate, b)) == answer
            });
        }
        for (op, (signed, flags)) in [Op::Add, Op::Sub, Op::Mul, Op::Shl]
            .into_iter()
            .flat_map(|op| [(op, (false, Flags::NUW)), (op, (true, Flags::NSW))])
        {
            let operation =
                theriac_semantics::Operation::new(op, theriac_semantics::Scalar::Int(4));
            let answer = query.overflows(op, signed, a, b);
            self.check("overflow", answer.is_some(), pair, |a, b| {
                let is_poison = |flags| {
                    fold(&operation, flags, &[a, b].map(|bits| ConcreteLane::defined(bits.clone())))
                        .unwrap()
                        .poison
                };
                is_poison(Flags::NONE) || Some(is_poison(flags)) == answer
            });
        }
    }
}

#[test]
fn answers_hold_in_every_run() {
    let rounds = std::env::var("THERIAC_ROUNDS").map_or(250, |rounds| rounds.parse().unwrap());
    let (mut cx, mut claims) = (Context::default(), Default::default());
    for seed in 0..rounds {
        let (function, mut generator, end) = generate(&mut cx, seed);
        let (view, tree) = (View::new(&cx, &function), DominatorTree::new(&function));
        let query = Query::new(view).with_dominators(&tree).at(end);
        let states = (0..256).filter_map(|arguments| execute(view, arguments)).collect();
        let mut judge = Judge { view, states, seed, claims: &mut claims };
        for value in generator.numbers.clone() {
            judge.check_value(query, value);
            judge.check_pair(query, [value, generator.operand(&cx)]);
        }
        for &first in &generator.booleans {
            let answer = query.condition_value(first);
            judge.check("condition", answer.is_some(), [first; 2], |a, _| {
                Some(a.is_one()) == answer
            });
            for (&second, holds) in
                generator.booleans.iter().flat_map(|second| [(second, false), (second, true)])
            {
                let answer = query.implies(first, holds, second).filter(|_| first != second);
                judge.check("implies", answer.is_some(), [first, second], |a, b| {
                    a.is_one() != holds || Some(b.is_one()) == answer
                });
            }
        }
    }
    assert!(
        claims.values().all(|&count| count >= 20),
        "some queries hardly ever succeed: {claims:?}"
    );
}

#[test]
fn folds_with_undef_give_a_possible_result() {
    let mut cx = Context::default();
    let (function, ..) = generate(&mut cx, 0);
    let view = View::new(&cx, &function);
    let constants: Vec<Value> =
        (0..16).map(|value| cx.small_int(I4, value)).chain([cx.undef(I4)]).collect();
    let choices = |value| if cx.is_undef(value) { constants[..16].to_vec() } else { vec![value] };
    for op in OPERATIONS
        .into_iter()
        .filter(|op| op.arity() == Some(2) && !matches!(op, Op::Abs | Op::Ctlz | Op::Cttz))
    {
        let apply = |a, b| {
            fold_constant(view, op, I4, Flags::NONE, theriac_ir::Detail::None, &[a, b]).unwrap()
        };
        for (a, b) in
            constants.iter().flat_map(|&other| [(other, constants[16]), (constants[16], other)])
        {
            let possible: Vec<Value> = choices(a)
                .into_iter()
                .flat_map(|a| choices(b).into_iter().map(move |b| apply(a, b)))
                .collect();
            let is_possible =
                |result| possible.contains(&result) || possible.contains(&cx.poison(I4));
            assert!(choices(apply(a, b)).into_iter().all(is_possible), "{op:?} on {a:?}, {b:?}");
        }
    }
}
