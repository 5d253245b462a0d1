//! The host's `f32` and `f64` are the oracle.

use super::*;

const DOUBLE: FloatKind = FloatKind::Double;

fn doubles() -> Vec<f64> {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut values = vec![0.0, 0.5, 1.0, 1.5, 2.5, 4.0, 128.0, 255.5, 5e-324, f64::MIN_POSITIVE];
    values.extend([f64::MAX, f64::INFINITY, f64::NAN, 2f64.powi(63), 2f64.powi(64)]);
    values.extend((0..20).map(|_| f64::from_bits(rng.u64(..))));
    values.extend((0..20).map(|_| rng.f64() * 1000.0));
    values.iter().flat_map(|&value| [value, -value]).collect()
}

fn double(value: f64) -> Float {
    Float::from_f64(DOUBLE, value)
}

#[track_caller]
fn assert_same(actual: Float, expected: f64) {
    let same = actual == double(expected) || (actual.is_nan() && expected.is_nan());
    assert!(same, "{actual:?} is not {expected:e}");
}

#[test]
fn arithmetic_matches_the_host() {
    for a in doubles() {
        for b in doubles() {
            let (x, y) = (double(a), double(b));
            assert_same(x + y, a + b);
            assert_same(x - y, a - b);
            assert_same(x * y, a * b);
            assert_same(x / y, a / b);
            assert_same(x.fma(y, x), a.mul_add(b, a));
            assert_eq!(x.order(y), a.partial_cmp(&b));
            assert_eq!(x.compare(FloatPredicate::Une, y), a != b);
        }
        assert_same(double(a) % double(3.5), a % 3.5);
    }
}

#[test]
fn rounding_and_roots_match_the_host() {
    for a in doubles() {
        let x = double(a);
        assert_same(x.sqrt(), a.sqrt());
        assert_same(x.round_to_integral(Rounding::Down), a.floor());
        assert_same(x.round_to_integral(Rounding::Up), a.ceil());
        assert_same(x.round_to_integral(Rounding::TowardZero), a.trunc());
        assert_same(x.round_to_integral(Rounding::NearestAway), a.round());
        assert_same(x.round_to_integral(Rounding::NearestEven), a.round_ties_even());
        assert_same(x.convert(FloatKind::Float).sqrt().convert(DOUBLE), (a as f32).sqrt().into());
        assert_same(x.convert(FloatKind::PpcFp128).convert(DOUBLE), a);
    }
}

#[test]
fn roots_of_every_half_and_of_wide_formats() {
    for bits in (0..0x7c00).step_by(3) {
        let x = Float::from_bits(FloatKind::Half, bits);
        assert_eq!(x.sqrt(), Float::from_f64(FloatKind::Half, x.to_f64().sqrt()));
    }
    let root_of_two = |kind| Float::from_f64(kind, 2.0).sqrt().bits();
    assert_eq!(root_of_two(FloatKind::X86Fp80), 0x3fff_b504_f333_f9de_6484);
    assert_eq!(root_of_two(FloatKind::Fp128), 0x3fff_6a09_e667_f3bc_c908_b2fb_1366_ea95);
}

#[test]
fn integer_conversions_match_the_host() {
    for a in doubles() {
        let x = double(a);
        assert_eq!(x.to_int_saturating(64, true).to_i64(), Some(a as i64));
        assert_eq!(x.to_int_saturating(64, false).to_u64(), Some(a as u64));
        assert_eq!(x.to_int(8, true).is_some(), a > -129.0 && a < 128.0);
        assert_eq!(x.to_int(8, false).is_some(), a > -1.0 && a < 256.0);
        let bits = ApInt::from_u64(64, a.to_bits());
        assert_same(Float::from_int(DOUBLE, &bits, true), a.to_bits() as i64 as f64);
        assert_same(Float::from_int(DOUBLE, &bits, false), a.to_bits() as f64);
    }
}

#[test]
fn a_far_low_bit_breaks_the_tie_of_a_wide_integer() {
    let tie = ApInt::one_bit(300, 253) | ApInt::one_bit(300, 200);
    assert_same(Float::from_int(DOUBLE, &tie, false), 2f64.powi(253));
    assert_same(Float::from_int(DOUBLE, &tie.incremented(), false), 2f64.powi(253).next_up());
}

#[test]
fn classes_are_those_of_is_fpclass() {
    for kind in FloatKind::ALL {
        let ascending = [Float::zero, Float::smallest, Float::one, Float::infinity];
        for (step, make) in ascending.into_iter().enumerate() {
            assert_eq!(make(kind).class_bit(), 64 << step);
            assert_eq!((-make(kind)).class_bit(), 32 >> step);
        }
        assert_eq!(Float::signaling_nan(kind).class_bit(), 1);
        assert_eq!(Float::signaling_nan(kind).quieted().class_bit(), 2);
    }
}

#[test]
fn pairs_of_doubles_overflow_to_infinity() {
    let kind = FloatKind::PpcFp128;
    let halves =
        [0.0, 1.0, -1.0, 1.0 - f64::EPSILON, 2f64.powi(970), f64::MAX, -f64::MAX, f64::INFINITY];
    let pair = |high: f64, low: f64| {
        Float::from_bits(kind, u128::from(low.to_bits()) << 64 | u128::from(high.to_bits()))
    };
    let values: Vec<Float> =
        halves.iter().flat_map(|&high| halves.map(|low| pair(high, low))).collect();
    for &a in &values {
        let results = [a.next_up(), a.next_down(), a.round_to_integral(Rounding::Up)];
        let binary = values.iter().flat_map(|&b| [a / b, a % b, a.fma(b, a)]);
        assert!(results.into_iter().chain(binary).all(|result| result.kind() == kind));
    }
    assert!((pair(f64::MAX, 2f64.powi(969)) / pair(1.0, -f64::EPSILON / 4.0)).is_infinite());
    assert!(pair(f64::NEG_INFINITY, 0.0).next_up().is_negative());
}
