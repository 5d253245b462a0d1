//! `num-bigint`'s unbounded integers are the oracle.

use num_bigint::BigInt;

use super::ApInt;

const WIDTHS: [u32; 11] = [1, 2, 3, 8, 63, 64, 65, 127, 128, 129, 200];

fn samples(width: u32) -> Vec<ApInt> {
    let mut rng = fastrand::Rng::with_seed(width.into());
    let edges = [ApInt::zero, ApInt::one, ApInt::all_ones, ApInt::signed_min, ApInt::signed_max];
    let mut values: Vec<_> = edges.iter().map(|make| make(width)).collect();
    for _ in 0..5 {
        let value = ApInt::from_word_fn(width, |_| rng.u64(..));
        values.extend([value.ashr(rng.u32(..width)), value]);
    }
    values
}

fn unsigned(value: &ApInt) -> BigInt {
    value.to_big().into()
}

fn signed(value: &ApInt) -> BigInt {
    unsigned(value) - (BigInt::from(u8::from(value.is_negative())) << value.width())
}

#[track_caller]
fn assert_wraps_to(actual: ApInt, exact: BigInt) {
    assert_eq!(unsigned(&actual), exact & ((BigInt::from(1) << actual.width()) - 1));
}

fn for_each_pair(check: impl Fn(&ApInt, &ApInt)) {
    for values in WIDTHS.map(samples) {
        values.iter().for_each(|a| values.iter().for_each(|b| check(a, b)));
    }
}

#[test]
fn arithmetic_and_logic() {
    for_each_pair(|a, b| {
        assert_wraps_to(a + b, unsigned(a) + unsigned(b));
        assert_wraps_to(a - b, unsigned(a) - unsigned(b));
        assert_wraps_to(a * b, unsigned(a) * unsigned(b));
        assert_wraps_to(a & !b, unsigned(a) & !unsigned(b));
        assert_wraps_to(a | b, unsigned(a) | unsigned(b));
        assert_wraps_to(a ^ -b, unsigned(a) ^ -unsigned(b));
        assert_wraps_to(a.concat(b), (unsigned(a) << b.width()) + unsigned(b));
        assert_eq!(a.cmp_unsigned(b), unsigned(a).cmp(&unsigned(b)));
        assert_eq!(a.cmp_signed(b), signed(a).cmp(&signed(b)));
        if !b.is_zero() {
            assert_wraps_to(a.udiv(b), unsigned(a) / unsigned(b));
            assert_wraps_to(a.urem(b), unsigned(a) % unsigned(b));
            assert_wraps_to(a.sdiv(b), signed(a) / signed(b));
            assert_wraps_to(a.srem(b), signed(a) % signed(b));
        }
    });
}

#[test]
fn overflow_and_saturation() {
    for_each_pair(|a, b| {
        let width = a.width();
        let (ua, ub, sa, sb) = (unsigned(a), unsigned(b), signed(a), signed(b));
        let amount = (b.low_u64() % u64::from(width)) as u32;
        for ((_, overflow), saturated, exact) in [
            (a.uadd_overflow(b), a.uadd_sat(b), &ua + &ub),
            (a.usub_overflow(b), a.usub_sat(b), &ua - &ub),
            (a.umul_overflow(b), a.umul_sat(b), &ua * &ub),
            (a.ushl_overflow(amount), a.ushl_sat(amount), &ua << amount),
        ] {
            let clamped = exact.clone().clamp(0.into(), unsigned(&ApInt::all_ones(width)));
            assert_eq!((overflow, unsigned(&saturated)), (clamped != exact, clamped));
        }
        for ((_, overflow), saturated, exact) in [
            (a.sadd_overflow(b), a.sadd_sat(b), &sa + &sb),
            (a.ssub_overflow(b), a.ssub_sat(b), &sa - &sb),
            (a.smul_overflow(b), a.smul_sat(b), &sa * &sb),
            (a.sshl_overflow(amount), a.sshl_sat(amount), &sa << amount),
        ] {
            let [min, max] = [ApInt::signed_min, ApInt::signed_max].map(|end| signed(&end(width)));
            let clamped = exact.clone().clamp(min, max);
            assert_eq!((overflow, signed(&saturated)), (clamped != exact, clamped));
        }
    });
}

#[test]
fn shifts_and_widths() {
    for a in WIDTHS.into_iter().flat_map(samples) {
        for n in [0, 1, 7, 63, 64, 65, 127, 128, 130, 300] {
            assert_wraps_to(a.shl(n), unsigned(&a) << n);
            assert_wraps_to(a.lshr(n), unsigned(&a) >> n);
            assert_wraps_to(a.ashr(n), signed(&a) >> n);
            assert_wraps_to(a.zext_or_trunc(n + 1), unsigned(&a));
            assert_wraps_to(a.sext_or_trunc(n + 1), signed(&a));
            let turn = n % a.width();
            let rotated = unsigned(&a) << turn | unsigned(&a) >> (a.width() - turn);
            assert_wraps_to(a.rotate_left(n), rotated);
            assert_eq!(a.rotate_left(n).rotate_right(n), a);
        }
    }
}

#[test]
fn counts_and_text() {
    for a in WIDTHS.into_iter().flat_map(samples) {
        let width = a.width();
        let digits = format!("{:0>1$}", unsigned(&a).to_str_radix(2), width as usize);
        let removed = |rest: &str| width - rest.len() as u32;
        assert_eq!(a.leading_zeros(), removed(digits.trim_start_matches('0')));
        assert_eq!(a.leading_ones(), removed(digits.trim_start_matches('1')));
        assert_eq!(a.trailing_zeros(), removed(digits.trim_end_matches('0')));
        assert_eq!(a.count_ones(), removed(&digits.replace('1', "")));
        assert_eq!(a.is_power_of_two(), a.count_ones() == 1);
        assert_eq!(a.is_mask(), digits.ends_with('1') && !digits.contains("10"));
        assert!((0..width).all(|bit| a.reverse_bits().bit(bit) == a.bit(width - 1 - bit)));
        assert_eq!(a.to_i64(), signed(&a).try_into().ok());
        assert_eq!(a.to_u64(), unsigned(&a).try_into().ok());
        assert_eq!(a.to_string(), signed(&a).to_string());
        assert_eq!(ApInt::parse_decimal(width, &a.to_string()), Some(a.clone()));
        assert_eq!(ApInt::parse_hex(width, &format!("{a:x}")), Some(a.clone()));
        let product = a.multiplicative_inverse().map(|inverse| inverse * &a);
        assert_eq!(product, a.bit(0).then(|| ApInt::one(width)));
        if width.is_multiple_of(8) {
            assert!(a.swap_bytes().to_le_bytes().iter().eq(a.to_le_bytes().iter().rev()));
        }
    }
    let long = ApInt::signed_max(20_000);
    assert_eq!(ApInt::parse_decimal(20_000, &long.to_string()), Some(long));
    assert_eq!(ApInt::parse_decimal(8, "1_0"), None);
}
