use std::time::Instant;

use super::formulas::Generator;
use super::{all_inputs, effort, solve};
use crate::{Answer, Limits, Solver, Term, Terms, Unknown};

#[track_caller]
fn assert_unsat(answer: Answer) {
    assert!(matches!(answer, Answer::Unsat), "{answer:?}");
}

#[test]
fn answers_agree_with_enumeration() {
    let mut unsatisfiable = 0;
    for seed in 0..300 * effort() {
        let (width, count) = [(2, 3), (3, 2), (5, 1), (6, 1)][seed as usize % 4];
        let inputs: Vec<_> = all_inputs(width, count).collect();
        let t = Terms::new();
        let mut generator = Generator::new(&t, seed, &inputs);
        let mut solver = Solver::new(Limits::default());
        let mut alive = vec![true; inputs.len()];
        for _ in 0..3 {
            (0..5).for_each(|_| drop(generator.grow()));
            let [first, second, assumed] = [(); 3].map(|()| generator.condition());
            for asserted in [first, second] {
                solver.assert(asserted.term);
                alive.iter_mut().zip(asserted.values).for_each(|(is, value)| *is &= value.is_one());
            }
            let expected =
                alive.iter().zip(&assumed.values).any(|(&is, value)| is && value.is_one());
            match solver.check(&t, &[assumed.term]) {
                Answer::Sat(_) if expected => {}
                Answer::Unsat if !expected => unsatisfiable += 1,
                answer => panic!("seed {seed}: {answer:?}"),
            }
        }
    }
    assert!((1..900 * effort()).contains(&unsatisfiable));
}

#[test]
fn functions_give_equal_results_for_equal_arguments() {
    let t = Terms::new();
    let [x, y] = ["x", "y"].map(|name| t.var(name, 32));
    let f = t.function("f", 8);
    let twice = |x| t.apply(f, &[t.zext(t.apply(f, &[x]), 32)]);
    let mut solver = Solver::new(Limits::default());
    solver.assert(t.ne(twice(x), twice(y)));
    assert_unsat(solver.check(&t, &[t.ule(x, y), t.ule(y, x)]));
    let Answer::Sat(model) = solver.check(&t, &[t.ule(x, y)]) else { panic!("no model") };
    assert_ne!(model.eval(&t, twice(x)), model.eval(&t, twice(y)));
}

#[test]
fn a_product_is_factored() {
    let t = Terms::new();
    let [x, y] = ["x", "y"].map(|name| t.var(name, 32));
    let conditions = [t.eq(t.mul(x, y), t.int(32, 391)), t.not(t.umul_overflows(x, y))];
    let is_ordered = t.and(t.ult(t.int(32, 1), x), t.ult(x, y));
    let Answer::Sat(model) = solve(&t, &[t.and_all(conditions), is_ordered]) else { panic!() };
    assert_eq!([x, y].map(|factor| model.eval(&t, factor).low_u64()), [17, 23]);
}

#[test]
fn limits_hold_while_encoding_and_can_be_raised() {
    let t = Terms::new();
    let [x, y] = ["x", "y"].map(|name| t.var(name, 2000));
    for (limits, reason) in [
        (Limits { deadline: None, max_memory: 1 << 20 }, Unknown::Memory),
        (Limits { deadline: Some(Instant::now()), ..Limits::default() }, Unknown::Timeout),
    ] {
        let mut solver = Solver::new(limits);
        solver.assert(t.ult(x, y));
        assert!(matches!(solver.check(&t, &[]), Answer::Unknown(actual) if actual == reason));
        solver.set_limits(Limits::default());
        assert!(matches!(solver.check(&t, &[Term::TRUE]), Answer::Sat(_)));
        assert_unsat(solver.check(&t, &[t.is_zero(y)]));
    }
}

#[test]
fn shifts_by_a_variable_are_decided_amount_by_amount() {
    let t = Terms::new();
    let [x, y, k] = ["x", "y", "k"].map(|name| t.var(name, 64));
    let moved = t.ne(t.is_zero(t.and(t.shl(x, k), y)), t.is_zero(t.and(x, t.lshr(y, k))));
    assert_unsat(solve(&t, &[moved]));
    for amount in [0, 37, 63, 64, 200] {
        let is_special = t.eq(t.mul(k, t.int(64, 3)), t.int(64, amount * 3));
        let mut solver = Solver::new(Limits::default());
        solver.assert(t.xor(moved, t.and(is_special, t.eq(t.count_ones(x), t.count_ones(y)))));
        let Answer::Sat(model) = solver.check(&t, &[]) else { panic!("no model for {amount}") };
        assert_eq!(model.eval(&t, k).to_u64(), Some(amount));
    }
}

#[test]
fn bounds_on_wide_differences_add_up() {
    let t = Terms::new();
    let points = [(); 6].map(|()| t.var("p", 64));
    let is_near = |a, b, limit| t.ule(t.sub(b, a), t.int(64, limit));
    let steps = t.and_all(points.windows(2).map(|pair| is_near(pair[0], pair[1], 1_000_000_007)));
    assert_unsat(solve(&t, &[steps, t.not(is_near(points[0], points[5], 5_000_000_035))]));
    let one_less = t.not(is_near(points[0], points[5], 5_000_000_034));
    assert!(matches!(solve(&t, &[steps, one_less]), Answer::Sat(_)));
}
