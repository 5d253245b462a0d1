//! Cheap truths about products and quotients, tried before their circuits.
//!
//! Each function takes variables that stand for an operation's operands and results, and gives
//! conditions that hold whenever those have the right values. Cheaper ones come first.

use theriac_base::ApInt;

use crate::{Term, Terms};

/// A count of bits, in a width in which a few can be added.
fn small(t: &Terms, count: Term) -> Term {
    t.zext_or_trunc(count, t.width(count).ilog2() + 3)
}

fn active_bits(t: &Terms, a: Term) -> Term {
    let zeros = small(t, t.leading_zeros(a));
    t.sub(t.int(t.width(zeros), t.width(a).into()), zeros)
}

fn plus(t: &Terms, count: Term, added: u64) -> Term {
    t.add(count, t.int(t.width(count), added))
}

pub(crate) fn product(t: &Terms, a: Term, b: Term, product: Term) -> Vec<Term> {
    let width = t.width(a);
    let mut lemmas = Vec::new();
    for (a, b) in [(a, b), (b, a)] {
        lemmas.extend([
            t.implies(t.is_zero(a), t.is_zero(product)),
            t.implies(t.eq(a, t.int(width, 1)), t.eq(product, b)),
            t.implies(t.eq(a, t.ones(width)), t.eq(product, t.neg(b))),
        ]);
    }
    let [zeros_a, zeros_b, zeros] = [a, b, product].map(|x| small(t, t.trailing_zeros(x)));
    let (sum, all) = (t.add(zeros_a, zeros_b), t.int(t.width(zeros), width.into()));
    lemmas.push(t.eq(zeros, t.ite(t.ult(sum, all), sum, all)));
    for (a, b) in [(a, b), (b, a)] {
        let shifted = t.shl(b, t.trailing_zeros(a));
        lemmas.push(t.implies(t.is_power_of_two(a), t.eq(product, shifted)));
    }
    let (bits, actual) = (t.add(active_bits(t, a), active_bits(t, b)), active_bits(t, product));
    let fits = t.and_all([t.ule(bits, all), t.not(t.is_zero(a)), t.not(t.is_zero(b))]);
    lemmas.push(t.implies(fits, t.and(t.ule(actual, bits), t.ule(bits, plus(t, actual, 1)))));
    lemmas
}

pub(crate) fn unsigned_overflow(
    t: &Terms,
    a: Term,
    b: Term,
    product: Term,
    overflows: Term,
) -> Vec<Term> {
    let width = t.width(a);
    let fits = t.not(overflows);
    let bits = t.add(active_bits(t, a), active_bits(t, b));
    let all = t.int(t.width(bits), width.into());
    let mut lemmas = Vec::new();
    for (a, b) in [(a, b), (b, a)] {
        lemmas.push(t.implies(t.ule(a, t.int(width, 1)), fits));
        lemmas.push(t.implies(t.and(fits, t.not(t.is_zero(a))), t.ule(b, product)));
    }
    lemmas.push(t.implies(t.ule(bits, all), fits));
    lemmas.push(t.implies(t.ult(plus(t, all, 1), bits), overflows));
    lemmas.push(t.implies(t.eq(plus(t, all, 1), bits), t.implies(fits, t.is_negative(product))));
    lemmas
}

pub(crate) fn signed_overflow(
    t: &Terms,
    a: Term,
    b: Term,
    product: Term,
    overflows: Term,
) -> Vec<Term> {
    let width = t.width(a);
    let fits = t.not(overflows);
    let is_trivial = t.or(t.is_zero(a), t.is_zero(b));
    let signs_differ = t.xor(t.is_negative(a), t.is_negative(b));
    let sign_is_right =
        t.and(t.not(t.is_zero(product)), t.eq(t.is_negative(product), signs_differ));
    let mut lemmas =
        vec![t.implies(is_trivial, fits), t.or_all([overflows, is_trivial, sign_is_right])];
    for (a, b) in [(a, b), (b, a)] {
        let is_min = t.eq(b, t.constant(ApInt::signed_min(width)));
        lemmas.push(t.implies(t.and(t.eq(a, t.int(width, 1)), t.not(t.is_negative(a))), fits));
        lemmas.push(t.implies(t.eq(a, t.ones(width)), t.eq(overflows, is_min)));
        lemmas.push(t.or_all([overflows, is_trivial, t.ule(t.abs(b), t.abs(product))]));
    }
    // Unless these make it too large for certain, the magnitude is at most `2^width`, and so
    // overflow shows in the sign.
    let [bits_a, bits_b] = [a, b].map(|x| active_bits(t, t.ite(t.is_negative(x), t.not(x), x)));
    let (bits, all) = (t.add(bits_a, bits_b), t.int(t.width(bits_a), width.into()));
    lemmas.push(t.implies(t.ult(plus(t, bits, 1), all), fits));
    lemmas.push(t.eq(fits, t.or(is_trivial, t.and(t.ule(bits, all), sign_is_right))));
    lemmas
}

pub(crate) fn division(t: &Terms, a: Term, b: Term, quotient: Term, remainder: Term) -> Vec<Term> {
    let width = t.width(a);
    let (one, by_zero) = (t.int(width, 1), t.is_zero(b));
    let results_are = |q, r| t.and(t.eq(quotient, q), t.eq(remainder, r));
    let half = t.lshr(a, one);
    let shifted = t.lshr(a, t.trailing_zeros(b));
    let (bits, actual) = (t.add(active_bits(t, quotient), active_bits(t, b)), active_bits(t, a));
    vec![
        t.implies(by_zero, results_are(t.ones(width), a)),
        t.or(by_zero, t.ult(remainder, b)),
        t.implies(t.eq(b, one), results_are(a, t.zero(width))),
        t.implies(t.ult(a, b), results_are(t.zero(width), a)),
        t.implies(t.ule(b, a), t.not(t.is_zero(quotient))),
        t.ule(remainder, a),
        t.or(by_zero, t.ule(quotient, a)),
        t.implies(t.ult(one, b), t.ule(quotient, half)),
        t.implies(t.and(t.ule(b, a), t.ult(half, b)), results_are(one, t.sub(a, b))),
        t.or_all([by_zero, t.ult(half, b), t.ult(one, quotient)]),
        t.implies(t.is_power_of_two(b), results_are(shifted, t.and(a, t.sub(b, one)))),
        t.is_zero(t.and(t.xor(a, remainder), t.and(t.not(b), t.sub(b, one)))),
        t.or_all([
            by_zero,
            t.ult(a, b),
            t.and(t.ule(actual, bits), t.ule(bits, plus(t, actual, 1))),
        ]),
    ]
}
