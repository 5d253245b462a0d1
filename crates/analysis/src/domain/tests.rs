//! Tests each transfer function against the semantics. Small widths are tested exhaustively, which
//! also records how many answers are optimal. Large widths are tested at random.

use super::*;
use expect_test::expect;
use fastrand::Rng;
use std::fmt::Write;
use theriac_base::{ApInt, Flags, Float, FloatKind, FloatPredicate, IntPredicate, Op};
use theriac_semantics::{
    Choice, Chooser, Concrete, ConcreteLane, FloatEnvironment, Operation, Scalar, eval, fold,
};

#[derive(Clone, Copy)]
struct Case {
    op: Op,
    flags: Flags,
    width: u32,
}

impl Case {
    /// Returns a case for every combination of flags.
    fn all(op: Op, width: u32) -> impl Iterator<Item = Case> {
        let allowed = op.allowed_flags().bits();
        let subsets = (0..=allowed).filter(move |bits| bits & !allowed == 0);
        let cases = subsets.map(move |bits| Case { op, flags: Flags::from_bits(bits), width });
        cases.filter(|case| {
            (1..=128).contains(&case.result_width())
                && (case.op != Op::Bswap || case.width % 16 == 0)
        })
    }

    fn result_width(self) -> u32 {
        match self.op {
            Op::Trunc => self.width - 1,
            Op::ZExt | Op::SExt => self.width + 2,
            Op::UCmp | Op::SCmp => 3,
            _ => self.width,
        }
    }

    fn operand_widths(self) -> Vec<u32> {
        match self.op {
            Op::Abs | Op::Ctlz | Op::Cttz => vec![self.width, 1],
            op => vec![self.width; op.arity().unwrap()],
        }
    }

    /// Evaluates the case. Poison and undefined behaviour give `None`.
    fn run(self, operands: &[u128]) -> Option<u128> {
        let operation = Operation::converting(
            self.op,
            Scalar::Int(self.width),
            Scalar::Int(self.result_width()),
        );
        let lane = |(&value, width)| ConcreteLane::defined(ApInt::from_u128(width, value));
        let lanes: Vec<_> = operands.iter().zip(self.operand_widths()).map(lane).collect();
        fold(&operation, self.flags, &lanes)?.value().map(ApInt::low_u128)
    }

    /// Tabulates the result for every tuple of operands.
    fn table(self) -> impl Fn(&[u128]) -> Option<u128> {
        let values: Vec<Vec<u128>> =
            self.operand_widths().iter().map(|&width| (0..1 << width).collect()).collect();
        let index = |operands: &[u128]| {
            operands.iter().fold(0, |index, &value| index << 4 | value as usize)
        };
        let mut table = vec![None; 1 << (4 * values.len())];
        for_each_tuple(&values.iter().map(Vec::as_slice).collect::<Vec<_>>(), |tuple| {
            table[index(tuple)] = self.run(tuple)
        });
        move |operands| table[index(operands)]
    }
}

fn for_each_tuple<T: Copy>(sets: &[&[T]], mut visit: impl FnMut(&[T])) {
    let mut tuple = [sets[0][0]; 3];
    for mut rest in 0..sets.iter().map(|set| set.len()).product() {
        for (slot, set) in tuple.iter_mut().zip(sets) {
            (*slot, rest) = (set[rest % set.len()], rest / set.len());
        }
        visit(&tuple[..sets.len()]);
    }
}

/// A set of integers, as the tests see it.
trait Set: Copy + std::fmt::Debug {
    fn all(width: u32) -> Vec<Self>;
    /// Returns a random set that has `value`.
    fn around(rng: &mut Rng, width: u32, value: u128) -> Self;
    fn has(self, value: u128) -> bool;
    fn apply(case: Case, operands: &[Self]) -> Self;
}

impl Set for KnownBits {
    fn all(width: u32) -> Vec<Self> {
        let pairs = (0..1 << width)
            .flat_map(|zero| (0..1 << width).map(move |one| KnownBits::new(width, zero, one)));
        pairs.filter(|bits| !bits.is_impossible()).collect()
    }

    fn around(rng: &mut Rng, width: u32, value: u128) -> Self {
        let known = !interesting(rng, width);
        KnownBits::new(width, !value & known, value & known)
    }

    fn has(self, value: u128) -> bool {
        self.contains(value)
    }

    fn apply(case: Case, operands: &[Self]) -> Self {
        KnownBits::transfer(case.op, case.flags, case.result_width(), operands)
    }
}

impl Set for Range {
    fn all(width: u32) -> Vec<Self> {
        let pairs = (0..1 << width)
            .flat_map(|first| (0..1 << width).map(move |last| Range::new(width, first, last)));
        pairs.filter(|range| !range.is_full()).chain([Range::full(width)]).collect()
    }

    fn around(rng: &mut Rng, width: u32, value: u128) -> Self {
        let mut reach = || interesting(rng, width) >> 1;
        Range::new(width, value.wrapping_sub(reach()), value.wrapping_add(reach()))
    }

    fn has(self, value: u128) -> bool {
        self.contains(value)
    }

    fn apply(case: Case, operands: &[Self]) -> Self {
        Range::transfer(case.op, case.flags, case.result_width(), operands)
    }
}

fn interesting(rng: &mut Rng, width: u32) -> u128 {
    let value = match rng.u8(..7) {
        0 | 1 => 0,
        2 => rng.u128(..70),
        3 => 1 << rng.u32(..width),
        4 => sign_bit(width) ^ rng.u128(..3),
        _ => rng.u128(..) & low_mask(rng.u32(..=width)),
    };
    (if rng.u8(..4) == 0 { !value } else { value }) & low_mask(width)
}

fn members<S: Set>(set: S, width: u32) -> Vec<u128> {
    (0..1 << width).filter(|&value| set.has(value)).collect()
}

fn bitmap(values: impl IntoIterator<Item = u128>) -> u64 {
    values.into_iter().fold(0, |map, value| map | 1 << value)
}

/// Checks soundness, and returns the number of optimal answers and the number of all answers.
fn check_exhaustively<S: Set>(case: Case) -> (usize, usize) {
    let table = case.table();
    let with_members =
        |width| S::all(width).into_iter().map(|set| (set, members(set, width))).collect::<Vec<_>>();
    let sets: Vec<_> = case.operand_widths().into_iter().map(with_members).collect();
    let references: Vec<Vec<_>> = sets.iter().map(|sets| sets.iter().collect()).collect();
    let answers: Vec<u64> =
        with_members(case.result_width()).into_iter().map(|(_, members)| bitmap(members)).collect();
    let mut smallest = rustc_hash::FxHashMap::default();
    let (mut best, mut total) = (0, 0);
    for_each_tuple(&references.iter().map(Vec::as_slice).collect::<Vec<_>>(), |inputs| {
        let operands: Vec<S> = inputs.iter().map(|input| input.0).collect();
        let mut results = 0;
        for_each_tuple(&inputs.iter().map(|input| &input.1[..]).collect::<Vec<_>>(), |values| {
            results |= bitmap(table(values))
        });
        let answer = bitmap(members(S::apply(case, &operands), case.result_width()));
        assert_eq!(results & !answer, 0, "{:?} {:?} on {operands:?}", case.op, case.flags);
        if results != 0 {
            let sizes = || {
                answers
                    .iter()
                    .filter(|&&answer| results & !answer == 0)
                    .map(|answer| answer.count_ones())
                    .min()
            };
            best += usize::from(
                *smallest.entry(results).or_insert_with(sizes) == Some(answer.count_ones()),
            );
            total += 1;
        }
    });
    (best, total)
}

fn precision<S: Set>(understands: fn(Op) -> bool, widest: impl Fn(Op) -> u32) -> String {
    let mut report = String::new();
    for &op in Op::ALL.iter().filter(|&&op| understands(op) && op != Op::Bswap) {
        let counts =
            (1..=widest(op)).flat_map(|width| Case::all(op, width)).map(check_exhaustively::<S>);
        let (best, total) = counts.fold((0, 0), |sum, counts| (sum.0 + counts.0, sum.1 + counts.1));
        writeln!(report, "{} {}%", op.name(), 100 * best / total).unwrap();
    }
    report
}

#[test]
fn known_bits_at_small_widths() {
    let widest = |op: Op| if op.arity() == Some(3) { 3 } else { 4 };
    expect![[r#"
        add 96%
        mul 61%
        sub 96%
        shl 100%
        udiv 70%
        sdiv 70%
        lshr 100%
        ashr 100%
        urem 61%
        srem 74%
        and 100%
        xor 100%
        or 100%
        trunc 84%
        zext 100%
        sext 100%
        ctpop 100%
        bitreverse 100%
        abs 100%
        ctlz 88%
        cttz 88%
        usub.sat 75%
        ssub.sat 69%
        umin 82%
        umax 82%
        smin 82%
        smax 82%
        uadd.sat 75%
        sadd.sat 69%
        fshl 73%
        fshr 73%
    "#]]
    .assert_eq(&precision::<KnownBits>(KnownBits::understands, widest));
}

#[test]
fn ranges_at_small_widths() {
    let widest = |op| {
        if (Case { op, flags: Flags::NONE, width: 2 }).operand_widths() == [2, 2] { 3 } else { 4 }
    };
    expect![[r#"
        add 94%
        mul 42%
        sub 94%
        shl 33%
        udiv 54%
        sdiv 59%
        lshr 55%
        ashr 70%
        urem 72%
        srem 81%
        and 76%
        or 81%
        trunc 94%
        zext 87%
        sext 100%
        ctpop 53%
        abs 77%
        ctlz 97%
        cttz 76%
        ucmp 76%
        scmp 76%
        usub.sat 88%
        ssub.sat 83%
        umin 82%
        umax 82%
        smin 82%
        smax 82%
        uadd.sat 88%
        sadd.sat 83%
    "#]]
    .assert_eq(&precision::<Range>(Range::understands, widest));
}

/// Calls `check` on random operands for which the operation gives a result.
fn for_random_cases(
    understands: fn(Op) -> bool,
    mut check: impl FnMut(&mut Rng, Case, &[u128], u128),
) {
    let mut rng = Rng::with_seed(1);
    for &op in Op::ALL.iter().filter(|&&op| understands(op)) {
        for case in [4, 5, 16, 64, 65, 126, 128].into_iter().flat_map(|width| Case::all(op, width))
        {
            for _ in 0..300 {
                let values: Vec<u128> = case
                    .operand_widths()
                    .iter()
                    .map(|&width| interesting(&mut rng, width))
                    .collect();
                if let Some(result) = case.run(&values) {
                    check(&mut rng, case, &values, result);
                }
            }
        }
    }
}

fn sets_around<S: Set>(rng: &mut Rng, case: Case, values: &[u128]) -> Vec<S> {
    values
        .iter()
        .zip(case.operand_widths())
        .map(|(&value, width)| S::around(rng, width, value))
        .collect()
}

fn check_at_random<S: Set>(understands: fn(Op) -> bool) {
    for_random_cases(understands, |rng, case, values, result| {
        let sets = sets_around::<S>(rng, case, values);
        assert!(
            S::apply(case, &sets).has(result),
            "{:?} {:?} on {values:?} in {sets:?}",
            case.op,
            case.flags
        );
    });
}

#[test]
fn known_bits_and_ranges_at_wide_widths() {
    check_at_random::<KnownBits>(KnownBits::understands);
    check_at_random::<Range>(Range::understands);
}

#[test]
fn known_bits_of_constants_are_exact_at_wide_widths() {
    let is_exact = |op| KnownBits::understands(op) && !matches!(op, Op::URem | Op::SRem);
    for_random_cases(is_exact, |_, case, values, result| {
        let constant = |(&value, width)| KnownBits::constant(width, value);
        let sets: Vec<_> = values.iter().zip(case.operand_widths()).map(constant).collect();
        assert_eq!(
            KnownBits::apply(case, &sets).value(),
            Some(result),
            "{:?} on {values:?}",
            case.op
        );
    });
}

#[test]
fn bits_that_are_not_demanded_change_nothing() {
    for_random_cases(KnownBits::understands, |rng, case, values, result| {
        let plain = Case { flags: Flags::NONE, ..case };
        let known = sets_around::<KnownBits>(rng, case, values);
        let (index, demanded) = (rng.usize(..values.len()), interesting(rng, case.result_width()));
        let needed = demanded_operand_bits(case.op, case.result_width(), demanded, index, &known);
        let mut changed = values.to_vec();
        changed[index] ^= rng.u128(..) & !needed & known[index].mask();
        assert_eq!(
            plain.run(&changed).map(|new| new & demanded),
            Some(result & demanded),
            "{:?} on {values:?}, {changed:?}",
            case.op
        );
    });
}

#[test]
fn set_operations_comparisons_and_overflow() {
    let ranges = Range::all(3);
    let map = |range| bitmap(members(range, 3));
    let int = |value| ApInt::from_u128(3, value);
    let smallest = |wanted: u64| {
        ranges
            .iter()
            .map(|&range| map(range))
            .filter(|map| wanted & !map == 0)
            .map(u64::count_ones)
            .min()
    };
    for_each_tuple(&[&ranges, &ranges], |pair| {
        let (a, b) = (pair[0], pair[1]);
        assert_eq!(map(a.complement()), !map(a) & 0xff);
        for (result, wanted) in [(a.union(b), map(a) | map(b)), (a.intersect(b), map(a) & map(b))] {
            assert_eq!(wanted & !map(result), 0, "{a:?} {b:?}");
            assert!(
                wanted == 0 && result.is_empty()
                    || Some(map(result).count_ones()) == smallest(wanted),
                "{a:?} {b:?}"
            );
        }
        let always = |test: &dyn Fn(u128, u128) -> bool| {
            let mut seen = [false; 2];
            for_each_tuple(&[&members(a, 3), &members(b, 3)], |values| {
                seen[usize::from(test(values[0], values[1]))] = true
            });
            (seen[0] != seen[1]).then_some(seen[1])
        };
        for predicate in IntPredicate::ALL {
            assert_eq!(
                a.compare(predicate, b),
                always(&|a, b| int(a).compare(predicate, &int(b))),
                "{a:?} {predicate:?} {b:?}"
            );
        }
        for op in [Op::Add, Op::Sub, Op::Mul] {
            for (signed, flags) in [(false, Flags::NUW), (true, Flags::NSW)] {
                if let Some(answer) = Range::overflows(op, signed, a, b) {
                    assert_eq!(
                        Some(answer),
                        always(&|a, b| Case { op, flags, width: 3 }.run(&[a, b]).is_none())
                    );
                }
            }
        }
    });
}

struct Random(Rng);

impl Chooser for Random {
    fn bits(&mut self, width: u32, _: Choice) -> ApInt {
        ApInt::from_u128(width, self.0.u128(..))
    }

    fn index(&mut self, count: usize, _: Choice) -> usize {
        self.0.usize(..count)
    }
}

/// Returns both ends of each class, and a few numbers between.
fn edge_floats(kind: FloatKind) -> Vec<Float> {
    let (normal, one) = (Float::smallest_normal(kind), Float::one(kind));
    let ends = [
        Float::zero(kind),
        Float::smallest(kind),
        normal.next_down(),
        normal,
        normal.next_up(),
        Float::from_f64(kind, 0.4),
    ];
    let rest = [
        one,
        one.next_up(),
        one + one,
        Float::largest(kind),
        Float::infinity(kind),
        Float::nan(kind),
        Float::signaling_nan(kind),
    ];
    ends.into_iter().chain(rest).flat_map(|value| [value, -value]).collect()
}

fn environments() -> [FloatEnvironment; 3] {
    ["ieee", "preserve-sign", "positive-zero"]
        .map(|mode| FloatEnvironment::from_attributes(Some(mode), None))
}

#[test]
fn float_classes_at_the_edges() {
    use theriac_semantics::{Shape, shape};
    let floats = edge_floats(FloatKind::Float);
    let mut chooser = Random(Rng::with_seed(2));
    let is_float = |op: Op| shape(op) == Shape::Lanewise && op.allowed_flags() == Flags::FAST;
    let has_other_types = |op| matches!(op, Op::FCmp | Op::Select | Op::Powi | Op::Ldexp);
    for &op in Op::ALL.iter().filter(|&&op| is_float(op) && !has_other_types(op)) {
        let kind = match op {
            Op::FPExt => FloatKind::Double,
            Op::FPTrunc => FloatKind::Half,
            _ => FloatKind::Float,
        };
        let operation =
            Operation::converting(op, Scalar::Float(FloatKind::Float), Scalar::Float(kind));
        let arity = op.arity().unwrap();
        for_each_tuple(&vec![&floats[..]; arity], |values| {
            for round in 0..if arity == 3 { 1 } else { 8 } {
                let flags = Flags::from_bits(chooser.0.u16(..))
                    & (Flags::NNAN | Flags::NINF | Flags::NSZ).when(round % 2 == 1);
                let operation = operation.in_environment(environments()[chooser.0.usize(..3)]);
                let lanes: Vec<_> =
                    values.iter().map(|value| ConcreteLane::defined(value.to_apint())).collect();
                let result =
                    eval(&mut Concrete::new(&mut chooser), &operation, &flags.into(), &lanes);
                let Some(result) = result.value().map(|bits| Float::from_apint(kind, bits)) else {
                    continue;
                };
                let known: Vec<_> = values.iter().copied().map(KnownFpClass::of).collect();
                let answer = KnownFpClass::transfer(
                    &operation,
                    flags,
                    &known,
                    values.get(1) == Some(&values[0]),
                );
                let is_covered =
                    answer.may_be(result.class_bit()) && answer.sign != Some(!result.is_negative());
                assert!(
                    is_covered,
                    "{operation:?} {flags:?} on {values:?} gives {result:?}, not {answer:?}"
                );
            }
        });
    }
}

#[test]
fn float_comparisons_at_the_edges() {
    let floats = edge_floats(FloatKind::Half);
    for_each_tuple(&[&floats, &floats], |values| {
        let lanes = [values[0], values[1]].map(|value| ConcreteLane::defined(value.to_apint()));
        for (predicate, environment) in FloatPredicate::ALL
            .into_iter()
            .flat_map(|predicate| environments().map(|environment| (predicate, environment)))
        {
            let operation = Operation::fcmp(predicate, FloatKind::Half).in_environment(environment);
            if fold(&operation, Flags::NONE, &lanes).unwrap().bits.is_one() {
                let classes = KnownFpClass::satisfying(
                    predicate,
                    values[1],
                    environment != FloatEnvironment::default(),
                );
                assert_ne!(
                    classes & values[0].class_bit(),
                    0,
                    "{values:?} {predicate:?} {environment:?}"
                );
            }
        }
    });
}
