use theriac_base::ApInt;

use super::formulas::{BINARY, Generator, OVERFLOWS};
use super::{all_inputs, effort, model_of, random_value};
use crate::{Model, Term, Terms};

fn check_random_formulas(seed: u64, inputs: &[Vec<ApInt>]) {
    let terms = Terms::new();
    let mut generator = Generator::new(&terms, seed, inputs);
    let models: Vec<Model> =
        inputs.iter().map(|input| model_of(&generator.variables, input)).collect();
    for step in 0..30 {
        let sample = generator.grow();
        let known = terms.known(sample.term);
        for (model, expected) in models.iter().zip(&sample.values) {
            let script = || terms.to_smtlib(&[sample.term]);
            assert_eq!(&model.eval(&terms, sample.term), expected, "{seed} {step}\n{}", script());
            let fits = known.ones.is_subset_of(expected) && !known.zeros.intersects(expected);
            assert!(fits && known.sign_bits <= expected.sign_bits(), "{known:?}\n{}", script());
        }
    }
}

#[test]
fn random_formulas_keep_their_value_on_every_small_input() {
    for (width, count) in [(1, 3), (2, 2), (3, 2), (4, 1)] {
        let inputs: Vec<_> = all_inputs(width, count).collect();
        (0..200 * effort()).for_each(|seed| check_random_formulas(seed, &inputs));
    }
}

#[test]
fn random_formulas_keep_their_value_on_wide_inputs() {
    for seed in 0..150 * effort() {
        let mut rng = fastrand::Rng::with_seed(seed);
        let width = [8, 16, 64, 65][seed as usize % 4];
        let mut input = || (0..3).map(|_| random_value(&mut rng, width)).collect();
        check_random_formulas(seed, &(0..12).map(|_| input()).collect::<Vec<_>>());
    }
}

#[test]
fn every_operation_on_every_pair_of_simple_operands() {
    for width in 1..=3 {
        let t = Terms::new();
        let [x, y] = ["x", "y"].map(|name| t.var(name, width));
        let mut operands =
            vec![x, y, t.not(x), t.shl(t.int(width, 1), y), t.mul(x, y), t.add(x, y)];
        operands.extend((0..1 << width).map(|value| t.int(width, value)));
        for model in all_inputs(width, 2).map(|input| model_of(&[x, y], &input)) {
            for operation in BINARY.iter().chain(OVERFLOWS) {
                for (&a, &b) in operands.iter().flat_map(|a| operands.iter().map(move |b| (a, b))) {
                    let expected = (operation.compute)(&model.eval(&t, a), &model.eval(&t, b));
                    let actual = model.eval(&t, (operation.build)(&t, a, b));
                    assert_eq!(actual, expected, "{} of {a:?} and {b:?}", operation.name);
                }
            }
        }
    }
}

#[test]
fn equal_polynomials_are_one_term() {
    let t = Terms::new();
    let [x, y, z] = ["x", "y", "z"].map(|name| t.var(name, 64));
    let n = |value| t.int(64, value);
    assert_eq!(t.mul(x, t.add(y, z)), t.add(t.mul(z, x), t.mul(x, y)));
    assert_eq!(t.sub(t.add(x, y), t.add(z, x)), t.sub(y, z));
    assert_eq!(t.add(t.not(x), n(1)), t.neg(x));
    assert_eq!(t.shl(t.add(x, x), n(2)), t.mul(x, n(8)));
    assert_eq!(t.mul(t.shl(x, z), y), t.mul(t.mul(y, x), t.shl(n(1), z)));
    assert_eq!(t.urem(x, y), t.sub(x, t.mul(t.udiv(x, y), y)));
    assert_eq!(t.srem(x, y), t.sub(x, t.mul(t.sdiv(x, y), y)));
    assert_eq!(t.eq(t.add(t.mul(x, n(3)), n(1)), n(16)), t.eq(x, n(5)));
}

#[test]
fn bytes_join_into_the_value_that_they_came_from() {
    let t = Terms::new();
    let [x, y] = ["x", "y"].map(|name| t.var(name, 32));
    for value in [x, t.add(x, y), t.not(t.and(x, y)), t.ite(t.ult(x, y), x, y)] {
        let bytes = [0, 8, 16, 24].map(|low| t.extract(value, low, 8));
        assert_eq!(bytes.into_iter().reduce(|low, high| t.concat(high, low)), Some(value));
        assert_eq!(bytes.into_iter().rev().reduce(|high, low| t.concat(high, low)), Some(value));
    }
}

#[test]
fn a_very_deep_term_needs_no_stack() {
    let t = Terms::new();
    let [x, y] = ["x", "y"].map(|name| t.var(name, 16));
    let deep = (0..10_000).fold(x, |term, _| t.add(t.xor(term, y), x));
    let low = t.trunc(deep, 8);
    let expected = (0..10_000).fold(3u8, |value, _| (value ^ 5).wrapping_add(3));
    let values = [(x, t.int(16, 3)), (y, t.int(16, 5))];
    assert_eq!(t.substitute(&[low], &values), [t.int(8, expected.into())]);
    assert_eq!(t.variables(&[low]), [x, y]);
    assert!(t.contains(deep, y) && !t.contains(deep, Term::TRUE));
}
