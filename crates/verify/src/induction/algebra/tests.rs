//! The laws are checked by working out, at three bits, every expression of up to two operations.

use super::*;

const WIDTH: u32 = 3;

/// `None` is poison.
type Outcome = Option<ApInt>;

fn calculate(op: Op, flags: Flags, a: &ApInt, b: &ApInt) -> Outcome {
    let ((result, wraps), (_, wraps_signed)) = match op {
        Op::Add => (a.uadd_overflow(b), a.sadd_overflow(b)),
        Op::Sub => (a.usub_overflow(b), a.ssub_overflow(b)),
        Op::Mul => (a.umul_overflow(b), a.smul_overflow(b)),
        Op::Shl => (a.ushl_overflow(b.shift_amount()?), a.sshl_overflow(b.shift_amount()?)),
        _ => return Some(a.xor(b)),
    };
    let is_poison =
        wraps && flags.contains(Flags::NUW) || wraps_signed && flags.contains(Flags::NSW);
    (!is_poison).then_some(result)
}

fn compared(predicate: IntPredicate, flags: Flags, a: &ApInt, b: &ApInt) -> Outcome {
    let is_defined = flags.is_empty() || a.is_negative() == b.is_negative();
    is_defined.then(|| ApInt::from_bool(a.compare(predicate, b)))
}

/// The value of a number if the one unknown is `x`.
fn value(algebra: &Algebra, number: Number, x: &ApInt) -> Outcome {
    let Some((operation, flags, operands)) = algebra.as_pure(number) else {
        return Some(algebra.as_integer(number).unwrap_or(x.clone()));
    };
    let all: Vec<ApInt> = operands.iter().map(|&n| value(algebra, n, x)).collect::<Option<_>>()?;
    match operation {
        Operation::Arithmetic(op) => {
            all[1..].iter().try_fold(all[0].clone(), |a, b| calculate(op, flags, &a, b))
        }
        Operation::Compare(predicate) => compared(predicate, flags, &all[0], &all[1]),
        _ => Some(ApInt::from_bool(all[0].is_zero())),
    }
}

fn numbers() -> Vec<ApInt> {
    (0..1 << WIDTH).map(|x| ApInt::from_u64(WIDTH, x)).collect()
}

/// A number, with what it should be for each value of the unknown.
type Sample = (Number, Vec<Outcome>);

fn leaves(algebra: &mut Algebra) -> Vec<Sample> {
    let unknown = (algebra.fresh(Definedness::Defined), numbers().into_iter().map(Some).collect());
    let constant = |c: ApInt| (algebra.integer(c.clone()), vec![Some(c); 1 << WIDTH]);
    numbers().into_iter().map(constant).chain([unknown]).collect()
}

fn lanewise(a: &Sample, b: &Sample, f: impl Fn(&ApInt, &ApInt) -> Outcome) -> Vec<Outcome> {
    a.1.iter().zip(&b.1).map(|(a, b)| f(a.as_ref()?, b.as_ref()?)).collect()
}

fn combinations(algebra: &mut Algebra, left: &[Sample], right: &[Sample]) -> Vec<Sample> {
    let mut all = Vec::new();
    for (a, b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
        for op in [Op::Add, Op::Sub, Op::Mul] {
            for flags in [Flags::NONE, Flags::NUW, Flags::NSW, Flags::NUW | Flags::NSW] {
                let number = algebra.arithmetic(op, flags, [a.0, b.0]);
                all.push((number, lanewise(a, b, |a, b| calculate(op, flags, a, b))));
            }
        }
    }
    all
}

fn assert_values(algebra: &Algebra, samples: &[Sample]) {
    for (number, expected) in samples {
        let found: Vec<Outcome> = numbers().iter().map(|x| value(algebra, *number, x)).collect();
        assert_eq!(&found, expected);
    }
}

#[test]
fn each_comparison_keeps_its_value() {
    let mut algebra = Algebra::default();
    let (leaves, mut samples) = (leaves(&mut algebra), Vec::new());
    for (a, b) in leaves.iter().flat_map(|a| leaves.iter().map(move |b| (a, b))) {
        for predicate in IntPredicate::ALL {
            for flags in [Flags::NONE, Flags::SAMESIGN] {
                let number = algebra.compare(predicate, flags, [a.0, b.0]);
                samples.push((number, lanewise(a, b, |a, b| compared(predicate, flags, a, b))));
            }
        }
    }
    assert_values(&algebra, &samples);
}

#[test]
fn arithmetic_keeps_its_value_and_what_is_said_to_refine_does() {
    let mut algebra = Algebra::default();
    let leaves = leaves(&mut algebra);
    let single = combinations(&mut algebra, &leaves, &leaves);
    assert_values(&algebra, &single);

    let on_unknown = combinations(&mut algebra, &leaves[1 << WIDTH..], &leaves[2..5]);
    let mut double = combinations(&mut algebra, &on_unknown, &leaves[3..5]);
    assert_values(&algebra, &double);

    double.extend(on_unknown);
    let mut count = 0;
    for (target, source) in double.iter().flat_map(|a| double.iter().map(move |b| (a, b))) {
        if target.0 != source.0 && algebra.refines(target.0, source.0) {
            assert!(target.1.iter().zip(&source.1).all(|(a, b)| b.is_none() || a == b));
            count += 1;
        }
    }
    assert!(count > 1000, "{count}");
}
