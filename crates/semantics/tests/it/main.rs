//! Tests the definitions against the host's arithmetic, which shares no code with them.

use std::collections::BTreeSet;

use theriac_base::{ApInt, Flags, FloatKind, FloatPredicate, Op};
use theriac_semantics::{
    Choice, ChooseZero, Chooser, Concrete, ConcreteLane, FloatEnvironment, Lane, Operation, Scalar,
    Shape, Ub, attributes, effects, eval, eval_pair, fold, gep, propagates_poison, shape, vector,
};

const F32: Scalar = Scalar::Float(FloatKind::Float);

fn int(width: u32, value: i128) -> ConcreteLane {
    Lane::defined(ApInt::from_i128(width, value))
}

fn float(value: f32) -> ConcreteLane {
    int(32, value.to_bits().into())
}

#[derive(PartialEq, Debug)]
enum Expected {
    Value(ApInt),
    Poison,
    Undefined,
}

fn run(operation: &Operation, flags: Flags, operands: &[ConcreteLane]) -> Expected {
    let mut domain = Concrete::new(ChooseZero);
    let lane = eval(&mut domain, operation, &flags.into(), operands);
    match domain.ub {
        Some(_) => Expected::Undefined,
        None if lane.poison => Expected::Poison,
        None => Expected::Value(lane.bits),
    }
}

/// Computes what the LangRef specifies, in unbounded integer arithmetic.
fn reference(op: Op, flag: Flags, width: u32, (a, b): (i128, i128)) -> Expected {
    let size = 1i128 << width;
    let signed = |value: i128| if value >= size / 2 { value - size } else { value };
    let (sa, sb, least, greatest) = (signed(a), signed(b), -size / 2, size / 2 - 1);
    let is_shift = matches!(op, Op::Shl | Op::LShr | Op::AShr | Op::UShlSat | Op::SShlSat);
    if op.is_division() && (b == 0 || matches!(op, Op::SDiv | Op::SRem) && (sa, sb) == (least, -1))
    {
        return Expected::Undefined;
    }
    if is_shift && b >= width.into() {
        return Expected::Poison;
    }
    let exact = |a: i128, b: i128| match op {
        Op::Add | Op::UAddSat | Op::SAddSat => a + b,
        Op::Sub | Op::USubSat | Op::SSubSat => a - b,
        _ => a * b,
    };
    let (factor, signed_factor) = if is_shift { (1 << b, 1 << b) } else { (b, sb) };
    let value = match op {
        Op::Add | Op::Sub | Op::Mul | Op::Shl => exact(a, factor),
        Op::UAddSat | Op::USubSat | Op::UShlSat => exact(a, factor).clamp(0, size - 1),
        Op::SAddSat | Op::SSubSat | Op::SShlSat => exact(sa, signed_factor).clamp(least, greatest),
        Op::UDiv | Op::LShr => a / factor,
        Op::SDiv => sa / sb,
        Op::AShr => sa.div_euclid(factor),
        Op::URem => a % b,
        Op::SRem => sa % sb,
        Op::Or => a | b,
        Op::UMin => a.min(b),
        Op::SMax => sa.max(sb),
        Op::Clmul => (0..width).filter(|bit| b >> bit & 1 != 0).fold(0, |all, bit| all ^ a << bit),
        _ => unreachable!(),
    };
    let broken = match flag {
        Flags::NUW => !(0..size).contains(&exact(a, factor)),
        Flags::NSW => !(least..=greatest).contains(&exact(sa, signed_factor)),
        Flags::EXACT if op == Op::SDiv => sa % sb != 0,
        Flags::EXACT => a % factor != 0,
        Flags::DISJOINT => a & b != 0,
        _ => false,
    };
    if broken { Expected::Poison } else { Expected::Value(ApInt::from_i128(width, value)) }
}

#[test]
fn integer_operations_match_whole_number_arithmetic_and_their_effects() {
    use Op::*;
    let ops = [
        Add, Sub, Mul, Shl, UDiv, SDiv, URem, SRem, LShr, AShr, Or, UAddSat, SAddSat, USubSat,
        SSubSat, UShlSat, SShlSat, UMin, SMax, Clmul,
    ];
    for (op, width) in ops.into_iter().flat_map(|op| (1..=4).map(move |width| (op, width))) {
        let operation = Operation::new(op, Scalar::Int(width));
        for flag in op.allowed_flags().iter().map(|flag| flag.0).chain([Flags::NONE]) {
            for (a, b) in (0..1 << (2 * width)).map(|both| (both >> width, both % (1 << width))) {
                let expected = reference(op, flag, width, (a, b));
                let case = format!("{op:?} {flag:?} i{width} {a}, {b}");
                assert_eq!(
                    run(&operation, flag, &[int(width, a), int(width, b)]),
                    expected,
                    "{case}"
                );
                let possible = effects(&operation, flag, &[None, Some(&int(width, b).bits)]);
                assert!(possible.poison || expected != Expected::Poison, "{case}");
                assert!(possible.undefined_behaviour || expected != Expected::Undefined, "{case}");
            }
        }
    }
}

#[test]
fn funnel_shifts_take_a_window_of_both_operands() {
    for width in 1..=3u32 {
        for all in 0..1i128 << (3 * width) {
            let [high, low, amount] =
                [0, 1, 2].map(|index| all >> (index * width) & ((1 << width) - 1));
            let (both, by) = (high << width | low, amount % i128::from(width));
            let operands = [high, low, amount].map(|value| int(width, value));
            for (op, expected) in [(Op::Fshl, both << by >> width), (Op::Fshr, both >> by)] {
                let result = run(&Operation::new(op, Scalar::Int(width)), Flags::NONE, &operands);
                assert_eq!(result, Expected::Value(int(width, expected).bits));
            }
        }
    }
}

#[test]
fn a_poison_dividend_may_be_the_least_value() {
    let mut domain = Concrete::new(ChooseZero);
    let operands = [Lane::poison(8), int(8, -1)];
    eval(&mut domain, &Operation::new(Op::SRem, Scalar::Int(8)), &Flags::NONE.into(), &operands);
    assert_eq!(domain.ub, Some(Ub::DivisionOverflow));
}

#[test]
fn effects_are_precise_for_constant_operands() {
    let of = |op, flags, constant: i128| {
        let found = effects(
            &Operation::new(op, Scalar::Int(8)),
            flags,
            &[None, Some(&int(8, constant).bits)],
        );
        (found.poison, found.undefined_behaviour)
    };
    assert_eq!(of(Op::Shl, Flags::NONE, 7), (false, false));
    assert_eq!(of(Op::Shl, Flags::NONE, 8), (true, false));
    assert_eq!(of(Op::Add, Flags::NSW, 1), (true, false));
    assert_eq!(of(Op::SDiv, Flags::NONE, 3), (false, false));
    assert_eq!(of(Op::SDiv, Flags::NONE, -1), (false, true));
}

#[test]
fn poison_propagates_through_every_value_operation_but_three() {
    let computed =
        Op::ALL.iter().filter(|&&op| !matches!(shape(op), Shape::Structural | Shape::Impure));
    let mut exceptions = Vec::new();
    for &op in computed {
        exceptions.extend(
            (0..op.arity().unwrap())
                .filter(|&index| !propagates_poison(op, index))
                .map(|index| (op, index)),
        );
    }
    let hints = [(Op::Expect, 1), (Op::ExpectWithProbability, 1), (Op::ExpectWithProbability, 2)];
    assert_eq!(
        exceptions,
        [&[(Op::Select, 1), (Op::Select, 2), (Op::Freeze, 0)][..], &hints].concat()
    );
}

fn floats() -> Vec<f32> {
    let edges =
        [0.0, 1e-45, 1e-39, 0.5, 0.99, 1.0, 1.5, 2.5, 127.9, 128.0, 128.9, 129.0, 255.5, 256.0];
    let large =
        [2147483520.0, 2147483648.0, 2147483904.0, 4294967296.0, f32::MAX, f32::INFINITY, f32::NAN];
    edges.into_iter().chain(large).flat_map(|value| [value, -value]).collect()
}

#[test]
fn comparisons_and_extremes_match_the_host() {
    for (a, b) in floats().into_iter().flat_map(|a| floats().into_iter().map(move |b| (a, b))) {
        let outcome = a.partial_cmp(&b).map_or(8, |order| [4, 1, 2][(order as i8 + 1) as usize]);
        for predicate in FloatPredicate::ALL {
            let holds = fold(
                &Operation::fcmp(predicate, FloatKind::Float),
                Flags::NONE,
                &[float(a), float(b)],
            );
            assert_eq!(
                holds,
                Some(int(1, (predicate.outcomes() & outcome != 0).into())),
                "{predicate:?} {a} {b}"
            );
        }
        let apply = |op| {
            let result =
                fold(&Operation::new(op, F32), Flags::NONE, &[float(a), float(b)]).unwrap();
            f32::from_bits(result.bits.low_u64() as u32)
        };
        let (low, high) = if a.total_cmp(&b).is_le() { (a, b) } else { (b, a) };
        if outcome == 8 {
            assert!(apply(Op::Minimum).is_nan() && apply(Op::Maximum).is_nan());
            assert_eq!(apply(Op::MinNum).is_nan(), a.is_nan() && b.is_nan());
        } else {
            assert_eq!(
                [Op::MinNum, Op::Maximum].map(|op| apply(op).to_bits()),
                [low.to_bits(), high.to_bits()]
            );
        }
    }
}

#[test]
fn conversions_to_integers_are_poison_exactly_out_of_range() {
    for (value, width) in
        floats().into_iter().flat_map(|value| [1, 8, 32].map(|width| (value, width)))
    {
        let size = 1i128 << width;
        for (op, saturating, range) in [
            (Op::FPToUI, Op::FPToUISat, 0..=size - 1),
            (Op::FPToSI, Op::FPToSISat, -size / 2..=size / 2 - 1),
        ] {
            let apply = |op| {
                fold(
                    &Operation::converting(op, F32, Scalar::Int(width)),
                    Flags::NONE,
                    &[float(value)],
                )
                .unwrap()
            };
            let fits = !value.is_nan() && range.contains(&(value as i128));
            assert_eq!(
                apply(op).value(),
                fits.then_some(&int(width, value as i128).bits),
                "{op:?} {value} i{width}"
            );
            assert_eq!(
                apply(saturating),
                int(width, (value as i128).clamp(*range.start(), *range.end()))
            );
        }
    }
}

#[test]
fn frexp_splits_exactly() {
    for value in floats().into_iter().filter(|value| value.is_finite()) {
        let operation = Operation::converting(Op::Frexp, F32, Scalar::Int(32));
        let [fraction, exponent] =
            eval_pair(&mut Concrete::new(ChooseZero), &operation, &[float(value)]);
        let fraction = f64::from(f32::from_bits(fraction.bits.low_u64() as u32));
        assert!(value == 0.0 || (0.5..1.0).contains(&fraction.abs()));
        assert_eq!(fraction * 2f64.powi(exponent.bits.low_u64() as i32), value.into());
    }
}

/// Reads its choices off the digits of a number.
struct Digits(usize);

impl Chooser for Digits {
    fn bits(&mut self, width: u32, why: Choice) -> ApInt {
        ApInt::from_u64(width, self.index(2, why) as u64)
    }

    fn index(&mut self, count: usize, _: Choice) -> usize {
        let digit = self.0 % count;
        self.0 /= count;
        digit
    }
}

fn results(operation: Operation, flags: Flags, operands: &[u32]) -> Vec<u64> {
    let operands: Vec<_> = operands.iter().map(|&bits| int(32, bits.into())).collect();
    let result = |digits| {
        eval(&mut Concrete::new(Digits(digits)), &operation, &flags.into(), &operands)
            .bits
            .low_u64()
    };
    (0..64).map(result).collect::<BTreeSet<_>>().into_iter().collect()
}

#[test]
fn a_nan_is_preferred_or_propagated_with_either_sign() {
    let (signaling, one) = (0x7f80_0005, 0x3f80_0000);
    assert_eq!(
        results(Operation::new(Op::FDiv, F32), Flags::NONE, &[0, 0]),
        [0x7fc0_0000, 0xffc0_0000]
    );
    let propagated = [0x7f80_0005, 0x7fc0_0000, 0x7fc0_0005, 0xff80_0005, 0xffc0_0000, 0xffc0_0005];
    assert_eq!(results(Operation::new(Op::FMul, F32), Flags::NONE, &[one, signaling]), propagated);
    assert_eq!(results(Operation::new(Op::FNeg, F32), Flags::NONE, &[signaling]), [0xff80_0005]);
    assert_eq!(
        results(Operation::new(Op::MinNum, F32), Flags::NONE, &[one, signaling])[..2],
        [one.into(), 0x7f80_0005]
    );
    // No payload is left, so it cannot stay signaling.
    let to_half = Operation::converting(Op::FPTrunc, F32, Scalar::Float(FloatKind::Half));
    assert_eq!(results(to_half, Flags::NONE, &[signaling]), [0x7e00, 0xfe00]);
}

#[test]
fn nsz_frees_the_sign_of_zero_operands_and_results() {
    assert_eq!(results(Operation::new(Op::FAdd, F32), Flags::NSZ, &[0, 0]), [0, 0x8000_0000]);
    assert_eq!(
        results(Operation::new(Op::FDiv, F32), Flags::NSZ, &[0x3f80_0000, 0]),
        [0x7f80_0000, 0xff80_0000]
    );
}

#[test]
fn denormal_inputs_must_be_flushed_and_outputs_may_be() {
    let multiply = |mode| {
        Operation::new(Op::FMul, F32)
            .in_environment(FloatEnvironment::from_attributes(Some(mode), None))
    };
    let operands = [0x8000_0001, 0x3f80_0000];
    assert_eq!(results(multiply("ieee,positive-zero"), Flags::NONE, &operands), [0]);
    assert_eq!(
        results(multiply("preserve-sign,ieee"), Flags::NONE, &operands),
        [0x8000_0000, 0x8000_0001]
    );
    assert_eq!(
        fold(&multiply("dynamic"), Flags::NONE, &operands.map(|bits| int(32, bits.into()))),
        None
    );
}

#[test]
fn gep_flags_check_each_step() {
    // The object spans 16..=24 in an 8-bit address space.
    let address = |flags: Flags, base, indices: &[i128], stride| {
        let steps: Vec<_> =
            indices.iter().map(|&index| gep::Step { index: int(16, index), stride }).collect();
        let in_bounds =
            |_: &mut Concrete, _: &ApInt, address: &ApInt| (16..=24).contains(&address.low_u64());
        let lane = gep::address(
            &mut Concrete::new(ChooseZero),
            &flags.into(),
            &int(8, base),
            8,
            &steps,
            in_bounds,
        );
        lane.value().map(ApInt::low_u64)
    };
    assert_eq!(address(Flags::INBOUNDS, 16, &[2], 4), Some(24));
    assert_eq!(address(Flags::INBOUNDS, 16, &[3, -3], 4), None);
    assert_eq!(address(Flags::INBOUNDS, 99, &[0], 4), Some(99));
    assert_eq!(address(Flags::NUSW, 16, &[-4], 4), Some(0));
    assert_eq!(address(Flags::NUSW, 16, &[-5], 4), None);
    assert_eq!(address(Flags::NUSW, 0, &[32], 4), None);
    assert_eq!(address(Flags::NUW, 0, &[32], 4), Some(128));
    assert_eq!(address(Flags::NUW, 16, &[-1], 1), None);
    assert_eq!(address(Flags::NONE, 16, &[257], 1), Some(17));
}

#[test]
fn bitcast_follows_the_byte_order_and_spreads_poison() {
    let lanes = [int(4, 1), int(4, 2), Lane::poison(4), int(4, 4)];
    for (big_endian, first) in [(false, 0x21), (true, 0x12)] {
        let cast = vector::bitcast(&mut Concrete::new(ChooseZero), &lanes, 8, big_endian);
        assert_eq!([cast[0].value(), cast[1].value()], [Some(&int(8, first).bits), None]);
    }
}

#[test]
fn a_range_may_wrap_or_be_empty() {
    let members = |low, high| -> Vec<i128> {
        let ranges = [(int(3, low).bits, int(3, high).bits)];
        (0..8)
            .filter(|&value| {
                !attributes::range(&mut Concrete::new(ChooseZero), &ranges, int(3, value)).poison
            })
            .collect()
    };
    assert_eq!([members(2, 4), members(7, 1), members(0, 0)], [vec![2, 3], vec![0, 7], vec![]]);
}
