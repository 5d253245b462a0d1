//! Tests that cross the crate's parts.

mod blaster;
mod floats;
mod formulas;
mod integers;
mod lemmas;
mod rewriter;
mod solver;
mod z3;

use theriac_base::ApInt;

use crate::{Answer, Limits, Model, Solver, Term, Terms};

fn solve(terms: &Terms, assertions: &[Term]) -> Answer {
    let mut solver = Solver::new(Limits::default());
    assertions.iter().for_each(|&assertion| solver.assert(assertion));
    solver.check(terms, &[])
}

fn model_of(variables: &[Term], values: &[ApInt]) -> Model {
    let mut model = Model::default();
    variables.iter().zip(values).for_each(|(&variable, value)| model.set(variable, value.clone()));
    model
}

/// Every choice of `count` values of `width` bits.
fn all_inputs(width: u32, count: u32) -> impl Iterator<Item = Vec<ApInt>> {
    let split =
        move |bits: u64| (0..count).map(move |i| ApInt::from_u64(width, bits >> (i * width)));
    (0..1 << (width * count)).map(move |bits| split(bits).collect())
}

/// Often a value at some boundary.
fn random_value(rng: &mut fastrand::Rng, width: u32) -> ApInt {
    let random = ApInt::from_words(width, &[rng.u64(..), rng.u64(..), rng.u64(..)]);
    let value = match rng.u8(..6) {
        0 => ApInt::from_u64(width, rng.u64(..4)),
        1 => ApInt::one_bit(width, rng.u32(..width)),
        2 => ApInt::low_bits(width, rng.u32(..width)),
        3 => random.lshr(rng.u32(..width)),
        _ => random,
    };
    if rng.u8(..4) == 0 { !value } else { value }
}

/// Scales the number of random cases, for a longer search than the default one.
fn effort() -> u64 {
    std::env::var("THERIAC_TEST_EFFORT").map_or(1, |factor| factor.parse().expect("a number"))
}
