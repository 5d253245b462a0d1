use fastrand::Rng;
use theriac_base::{ApInt, Float, FloatKind, Rounding};

use super::{effort, model_of, random_value, solve};
use crate::{Answer, FloatOp, Term, Terms, Unknown};

const KINDS: [FloatKind; 6] = {
    use FloatKind::*;
    [Half, BFloat, Float, Double, X86Fp80, Fp128]
};

/// Special values, and values near 1 whose sums cancel and whose products tie.
fn random_float(rng: &mut Rng, kind: FloatKind) -> ApInt {
    let bits = kind.exponent_bits();
    let exponent = match rng.u8(..4) {
        0 => random_value(rng, bits),
        1 => ApInt::from_i64(bits, rng.i64(-2..3)),
        2 => ApInt::signed_max(bits) + ApInt::from_i64(bits, rng.i64(-2..3)),
        _ => ApInt::signed_max(bits) + ApInt::from_u64(bits, rng.u64(..70)),
    };
    let mut above = ApInt::from_bool(rng.bool()).concat(&exponent);
    if kind == FloatKind::X86Fp80 {
        let is_canonical = rng.u8(..8) > 0;
        above = above.concat(&ApInt::from_bool(exponent.is_zero() != is_canonical));
    }
    above.concat(&random_value(rng, kind.precision() - 1))
}

fn operations(kind: FloatKind) -> Vec<(FloatOp, usize)> {
    use {FloatOp::*, Rounding::*};
    let mut all = vec![(Add, 2), (Sub, 2), (Mul, 2), (Div, 2), (Fma, 3), (Sqrt, 1), (Scale, 2)];
    all.extend((kind.bits() <= 64).then_some((Rem, 2)));
    all.extend([NearestEven, NearestAway, Up, Down, TowardZero].map(|mode| (Round(mode), 1)));
    all.extend(KINDS.map(|to| (Convert(to), 1)));
    for signed in [false, true] {
        all.extend([1, 8, 64].map(|width| (ToInt { signed, width }, 1)));
        all.extend([(FromInt { signed }, 1); 3]);
    }
    all
}

#[test]
fn circuits_and_lemmas_agree_with_soft_float() {
    let mut rng = Rng::with_seed(7);
    for kind in KINDS {
        for (index, (op, arity)) in operations(kind).into_iter().enumerate() {
            let integer_width = |position| match op {
                FloatOp::FromInt { .. } => Some([1, 17, 130][index % 3]),
                FloatOp::Scale if position == 1 => Some(32),
                _ => None,
            };
            let t = Terms::new();
            let operands = [0, 1, 2].map(|i| t.var("x", integer_width(i).unwrap_or(kind.bits())));
            let circuit = t.float_circuit(op, kind, operands).unwrap();
            let result = t.var("r", op.result_width(kind));
            let lemmas = t.float_lemmas(op, kind, &operands[..arity], result);
            for _ in 0..effort() * 600 * arity as u64 / u64::from(kind.bits()) {
                let value = |position| match integer_width(position) {
                    Some(width) => random_value(&mut rng, width),
                    None => random_float(&mut rng, kind),
                };
                let values: Vec<ApInt> = (0..arity).map(value).collect();
                let actual = model_of(&operands, &values).eval(&t, circuit);
                let expected = op.evaluate(kind, &values);
                assert_eq!(actual, expected, "{op:?} of {kind:?} {values:x?}");
                let mut model = model_of(&operands, &values);
                model.set(result, expected);
                let broken = lemmas.iter().position(|&lemma| !model.holds(&t, lemma));
                assert_eq!(broken, None, "{op:?} of {kind:?} {values:x?}");
            }
        }
    }
}

#[test]
fn lemmas_hold_for_all_special_values() {
    let kind = FloatKind::Half;
    let specials = [
        Float::zero,
        Float::smallest,
        Float::one,
        Float::largest,
        Float::infinity,
        Float::signaling_nan,
    ];
    let specials: Vec<ApInt> =
        specials.iter().flat_map(|make| [make(kind), -make(kind)]).map(Float::to_apint).collect();
    for (op, arity) in operations(kind).into_iter().filter(|&(op, _)| op != FloatOp::Scale) {
        let t = Terms::new();
        let variables = [16, 16, 16, op.result_width(kind)].map(|width| t.var("x", width));
        let lemmas = t.and_all(t.float_lemmas(op, kind, &variables[..arity], variables[3]));
        for index in 0..specials.len().pow(arity as u32) {
            let mut values = [0, 1, 2]
                .map(|place| specials[index / specials.len().pow(place) % specials.len()].clone())
                .to_vec();
            values.push(op.evaluate(kind, &values));
            assert!(model_of(&variables, &values).holds(&t, lemmas), "{op:?} of {values:x?}");
        }
    }
}

#[test]
fn signs_move_through_wide_operations() {
    let t = Terms::new();
    let [x, y] = ["x", "y"].map(|name| t.var(name, 64));
    let sign = t.constant(ApInt::signed_min(64));
    for op in [FloatOp::Add, FloatOp::Mul, FloatOp::Div, FloatOp::Rem] {
        let plain = t.float(op, FloatKind::Double, &[x, y]);
        let negated = t.float(op, FloatKind::Double, &[t.xor(x, sign), t.xor(y, sign)]);
        assert!(matches!(
            solve(&t, &[t.ne(t.trunc(plain, 63), t.trunc(negated, 63))]),
            Answer::Unsat
        ));
    }
}

#[test]
fn rewrites_agree_with_soft_float() {
    let mut rng = Rng::with_seed(8);
    for kind in KINDS {
        let t = Terms::new();
        let x = t.var("x", kind.bits());
        let constants = [0.0, -0.0, 1.0, -1.0, 0.25, 3.0].map(|value| Float::from_f64(kind, value));
        for op in [FloatOp::Add, FloatOp::Sub, FloatOp::Mul, FloatOp::Div] {
            for other in constants.map(|value| t.constant(value.to_apint())).into_iter().chain([x])
            {
                for operands in [[x, other], [other, x]].repeat(10) {
                    let model = model_of(&[x], &[random_float(&mut rng, kind)]);
                    let values = operands.map(|operand| model.eval(&t, operand));
                    assert_eq!(
                        model.eval(&t, t.float(op, kind, &operands)),
                        op.evaluate(kind, &values)
                    );
                }
            }
        }
    }
}

#[test]
fn rewrites_of_fma_agree_with_soft_float() {
    let (t, kind, mut rng) = (Terms::new(), FloatKind::Half, fastrand::Rng::with_seed(9));
    let [x, y] = ["x", "y"].map(|name| t.var(name, 16));
    let constants =
        [0.0, -0.0, 1.0, -1.0].map(|value| t.constant(Float::from_f64(kind, value).to_apint()));
    for operands in constants.iter().flat_map(|&c| [[x, c, y], [x, y, c], [x, constants[1], c]]) {
        for _ in 0..300 {
            let model = model_of(&[x, y], &[(); 2].map(|()| random_float(&mut rng, kind)));
            let values = operands.map(|operand| model.eval(&t, operand));
            let actual = model.eval(&t, t.float(FloatOp::Fma, kind, &operands));
            assert_eq!(actual, FloatOp::Fma.evaluate(kind, &values), "{values:x?}");
        }
    }
}

#[test]
fn addition_is_commutative_but_not_associative() {
    let t = Terms::new();
    let [x, y, z] = ["x", "y", "z"].map(|name| t.var(name, 16));
    let add = |a: Term, b: Term| t.float(FloatOp::Add, FloatKind::Half, &[a, b]);
    let (low, high) = (t.ite(t.ult(x, y), x, y), t.ite(t.ult(x, y), y, x));
    assert!(matches!(solve(&t, &[t.ne(add(x, y), add(low, high))]), Answer::Unsat));
    assert!(matches!(solve(&t, &[t.ne(add(add(x, y), z), add(x, add(y, z)))]), Answer::Sat(_)));
}

#[test]
fn a_format_without_circuits_is_unknown_and_not_guessed() {
    let t = Terms::new();
    let x = t.var("x", 128);
    let root = t.float(FloatOp::Sqrt, FloatKind::PpcFp128, &[x]);
    let minus_one = t.constant((-Float::one(FloatKind::PpcFp128)).to_apint());
    assert!(matches!(solve(&t, &[t.eq(root, minus_one)]), Answer::Unknown(Unknown::Incomplete)));
}
