//! Both ways to prove many widths at once, against enumeration. Masked queries stand in for that
//! where it would take too long, and are tested against it too.

mod masked;

use fastrand::Rng;
use theriac_smt::Model;

use super::*;
use crate::query::satisfy;
use crate::tests::{built_in_texts, effort, rules};
use masked::Masker;

const TIMEOUT: Duration = Duration::from_secs(600);
/// The widths of the two types of a random formula are enumerated up to this.
const SMALL: u32 = 3;

type Unary = fn(&Terms, Term) -> Term;
type Binary = fn(&Terms, Term, Term) -> Term;

/// Builds the same random formula for any two widths.
struct Generator<'a> {
    t: &'a Terms,
    rng: Rng,
    widths: [u32; 2],
    /// Two of the first type, and one of the second.
    variables: [Term; 3],
    /// Whether it keeps to what an automaton decides.
    is_decidable: bool,
}

impl<'a> Generator<'a> {
    fn new(t: &'a Terms, seed: u64, widths: [u32; 2], is_decidable: bool) -> Self {
        let variables = [0, 0, 1].map(|ty| t.var("x", widths[ty]));
        Generator { t, rng: Rng::with_seed(seed), widths, variables, is_decidable }
    }

    fn leaf(&mut self, ty: usize) -> Term {
        let (t, width) = (self.t, self.widths[ty]);
        match self.rng.u8(..if self.is_decidable { 8 } else { 11 }) {
            0 | 1 => t.constant(ApInt::from_i64(width, self.rng.i64(-2..=3))),
            2 => t.constant([ApInt::signed_min, ApInt::signed_max][self.rng.usize(..2)](width)),
            8 => t.int(width, self.widths[self.rng.usize(..2)].into()),
            9 => t.int(width, (width - 1).into()),
            10 => t.ones(width),
            _ => self.variables[if ty == 0 { self.rng.usize(..2) } else { 2 }],
        }
    }

    fn word(&mut self, ty: usize, depth: u32) -> Term {
        use Terms as T;
        let (t, width) = (self.t, self.widths[ty]);
        let Some(depth) = depth.checked_sub(1) else { return self.leaf(ty) };
        let (binary, unary): (&[Binary], &[Unary]) =
            match self.is_decidable || self.rng.u8(..3) == 0 {
                true => (&[T::add, T::sub, T::and, T::or, T::xor], &[T::not, T::neg]),
                false => (
                    &[T::shl, T::shl, T::lshr, T::lshr, T::ashr, T::mul, T::udiv, T::urem],
                    &[T::count_ones, T::leading_zeros, T::trailing_zeros, T::reverse_bits],
                ),
            };
        match self.rng.u8(..12) {
            0 => self.leaf(ty),
            1 | 2 => unary[self.rng.usize(..unary.len())](t, self.word(ty, depth)),
            3 => t.zext_or_trunc(self.word(1 - ty, depth), width),
            // The stand-ins must extend too.
            4 if ty == 1 => t.sext_or_trunc(self.word(0, depth), width),
            4 => [T::zext, T::sext][self.rng.usize(..2)](t, self.test(depth), width),
            5 => t.ite(self.test(depth), self.word(ty, depth), self.word(ty, depth)),
            _ => {
                let operation = binary[self.rng.usize(..binary.len())];
                operation(t, self.word(ty, depth), self.word(ty, depth))
            }
        }
    }

    fn test(&mut self, depth: u32) -> Term {
        use Terms as T;
        let (t, ty) = (self.t, self.rng.usize(..2));
        let (a, b) = (self.word(ty, depth), self.word(ty, depth));
        match self.rng.u8(..if self.is_decidable { 8 } else { 10 }) {
            0 => t.is_negative(a),
            1 => t.bit(a, 0),
            8 => t.umul_overflows(a, b),
            9 => t.smul_overflows(a, b),
            _ => [T::eq, T::eq, T::ne, T::ult, T::slt][self.rng.usize(..5)](t, a, b),
        }
    }

    fn formula(&mut self) -> Term {
        self.t.and_all((0..3).map(|_| self.test(2)).collect::<Vec<_>>())
    }
}

fn at_stand_ins(t: &Terms, seed: u64, is_decidable: bool) -> Term {
    Generator::new(t, seed, [STAND_INS[0], STAND_INS[1]], is_decidable).formula()
}

/// Tries every input at all the small widths.
fn has_small_solution(seed: u64, is_decidable: bool) -> bool {
    (0..SMALL * SMALL).map(|pair| [1 + pair % SMALL, 1 + pair / SMALL]).any(|widths| {
        let t = Terms::without_rewriting();
        let mut generator = Generator::new(&t, seed, widths, is_decidable);
        let formula = generator.formula();
        (0..1u64 << (2 * widths[0] + widths[1])).any(|mut bits| {
            let mut model = Model::default();
            for variable in generator.variables {
                model.set(variable, ApInt::from_u64(t.width(variable), bits));
                bits >>= t.width(variable);
            }
            model.holds(&t, formula)
        })
    })
}

/// Asks the solver, at the widths up to `bound` that the rule allows.
fn has_masked_solution(from: &Terms, query: Term, rule: &Rule, bound: u32) -> bool {
    let t = Terms::new();
    let query = Masker::new(from, &t, bound).holds(query, rule, &stand_ins(rule).unwrap());
    satisfy(&t, &[query.unwrap()], limits(TIMEOUT)).unwrap().is_some()
}

fn unconstrained() -> Rule {
    rules("rule r: and(x, x) => x").remove(0)
}

#[test]
fn an_automaton_accepts_exactly_where_there_is_a_solution() {
    let (rule, mut counts) = (unconstrained(), [0, 0]);
    for seed in 0..150 * effort() as u64 {
        let t = Terms::verbatim();
        let query = at_stand_ins(&t, seed, true);
        let accepts = serial::is_satisfiable(&t, query, limits(TIMEOUT)).unwrap();
        let solvable = has_small_solution(seed, true) || has_masked_solution(&t, query, &rule, 12);
        assert_eq!(accepts, solvable, "seed {seed}");
        counts[usize::from(accepts)] += 1;
    }
    assert!(counts.iter().all(|&count| count > 15), "{counts:?}");
}

#[test]
fn a_masked_query_has_the_solutions_that_enumeration_finds() {
    let (rule, mut counts) = (unconstrained(), [0, 0]);
    for seed in 0..150 * effort() as u64 {
        let t = Terms::verbatim();
        let solvable = has_masked_solution(&t, at_stand_ins(&t, seed, false), &rule, SMALL);
        assert_eq!(solvable, has_small_solution(seed, false), "seed {seed}");
        counts[usize::from(solvable)] += 1;
    }
    assert!(counts.iter().all(|&count| count > 15), "{counts:?}");
}

fn positions_refute(t: &Terms, query: Term, rule: &Rule, bound: u32) -> bool {
    let (typing, limits) = (stand_ins(rule).unwrap(), limits(Duration::from_millis(500)));
    positions::refutes(t, query, (rule, &typing), bound, limits)
}

/// A formula is pinned to one input, so that a wrong bit of any operation loses its only solution.
#[test]
fn positions_keep_the_solution_of_a_pinned_formula() {
    let two_types = rules("rule r: ucmp(x, x) => 0").remove(0);
    let (rule, mut refuted) = (Rule { constraints: Vec::new(), ..two_types }, 0);
    let count = 150 * effort() as u64;
    for seed in 0..count {
        let mut rng = Rng::with_seed(!seed);
        let widths = [0, 1].map(|_| rng.choice([1, 2, 5, 8, 9, 10, 11, 30, 128]).unwrap());
        let values =
            [0; 3].map(|_| rng.choice([-9..9, -9..9, -300..300]).map(|x| rng.i64(x)).unwrap());
        let pinned = |t: &Terms, at: [u32; 2]| {
            let mut generator = Generator::new(t, seed, at, false);
            let pins = generator.variables.into_iter().zip(values);
            let pins = pins.map(|(x, value)| (x, t.constant(ApInt::from_i64(t.width(x), value))));
            let (pins, tests) = (pins.collect::<Vec<_>>(), [0; 3].map(|_| generator.test(2)));
            (pins, tests)
        };
        let plain = Terms::without_rewriting();
        let (pins, tests) = pinned(&plain, widths);
        let mut model = Model::default();
        pins.iter().for_each(|&(x, value)| model.set(x, plain.as_const(value).unwrap()));
        let truths = tests.map(|test| model.holds(&plain, test));

        let (t, stand_ins) = (Terms::verbatim(), [STAND_INS[0], STAND_INS[1]]);
        let (pins, tests) = pinned(&t, stand_ins);
        let has_width =
            |(of, width): (u32, u32)| t.eq(t.int(32, of.into()), t.int(32, width.into()));
        let given = pins.into_iter().map(|(x, value)| t.eq(x, value));
        let given = t.and_all(given.chain(stand_ins.into_iter().zip(widths).map(has_width)));
        let happens = t.and_all(tests.into_iter().zip(truths).map(|(x, is)| t.eq(x, t.bool(is))));
        assert!(!positions_refute(&t, t.and(given, happens), &rule, MAX_BOUND), "seed {seed}");
        let opposite = t.ne(tests[0], t.bool(truths[0]));
        refuted += u64::from(positions_refute(&t, t.and(given, opposite), &rule, MAX_BOUND));
    }
    assert!(refuted > count / 4, "only {refuted} of the opposite results were ruled out");
}

/// Whether lowering keeps the meaning of the query, and all its lemmas hold.
fn is_lowered_soundly(t: &Terms, query: Term, rule: &Rule) -> bool {
    let mut lowering = Lowering::new(t);
    let lowered = lowering.lower(query);
    let tests = t.subterms(&[query]).into_iter().filter(|&term| t.width(term) == 1);
    let kept: Vec<Term> = tests.map(|test| t.eq(test, lowering.lower(test))).collect();
    let claims = t.and_all(lowering.lemmas(lowered).into_iter().chain(kept));
    !has_masked_solution(t, t.not(claims), rule, 4)
}

#[test]
fn the_lemmas_of_random_formulas_hold() {
    let rule = unconstrained();
    for seed in 0..60 * effort() as u64 {
        let t = Terms::verbatim();
        assert!(is_lowered_soundly(&t, at_stand_ins(&t, seed, false), &rule), "seed {seed}");
    }
}

#[test]
fn the_lemmas_of_built_in_rules_hold() {
    let texts = built_in_texts();
    let sources: Vec<_> =
        texts.iter().map(|text| theriac_rules::Source { name: "built-in", text }).collect();
    let mut rules = theriac_rules::check(&sources).unwrap();
    rules.dedup_by(|a, b| a.name == b.name);
    // Four bits hold no bytes.
    let swaps_bytes =
        |rule: &Rule| rule.constraints.iter().any(|x| matches!(x, Constraint::MultipleOf(..)));
    rules.retain(|rule| stand_ins(rule).is_some() && !swaps_bytes(rule));
    Rng::with_seed(2).shuffle(&mut rules);
    for rule in rules.iter().take(60 * effort()) {
        let t = Terms::verbatim();
        let query = violation(&t, rule, &stand_ins(rule).unwrap()).unwrap();
        assert!(is_lowered_soundly(&t, query, rule), "{}", rule.full_name());
    }
}

#[test]
fn sums_comparisons_casts_and_simple_shifts_are_proven() {
    for text in [
        "sub(or(x, y), and(x, y)) => xor(x, y)",
        "icmp(P, add.nsw(x, z), add.nsw(y, z)) => icmp(P, x, y) if is_signed(P)",
        "trunc(add(zext(x: T), sext(y: T))): T => add(x, y)",
        "add(mul(x, 3), x) => mul(x, 4)",
        "lshr(shl.nuw(x, y), y) => x",
        "and(x, C) => x if bits_zero(x, ~C)",
    ] {
        assert!(proves(&rules(&format!("rule r: {text}"))[0], TIMEOUT), "{text}");
    }
}

#[test]
fn shifts_by_several_amounts_are_proven_up_to_a_bound() {
    let proves = |text| proves_up_to(&rules(&format!("rule r: {text}"))[0], MAX_BOUND, TIMEOUT);
    assert!(proves("lshr(lshr(x, A), B) => lshr(x, A + B) if in_range(A + B)"));
    assert!(!proves("lshr(lshr(x, A), B) => lshr(x, A + B)"));
    assert!(proves("cttz(bitreverse(x), false) => ctlz(x, false)"));
    assert!(!proves("cttz(bswap(x), false) => ctlz(x, false)"));
    assert!(proves("bswap(bswap(x)) => x"));
}

#[test]
fn a_rule_that_fails_at_only_some_widths_is_not_proven() {
    let fails_from = [
        ("icmp.slt(x, 1) => icmp.sle(x, 0)", 1),
        ("icmp.eq(and(x, 2), int_min) => false", 2),
        ("and(x, 256) => 0", 9),
        ("and(x, 0x100000) => 0", 21),
        ("and(x, y) => x if (width(x): i32) == 37", 37),
        ("and(x, y) => x if (width(x): i32) >u 64", 65),
        ("and(x, y) => x if (width(x): i32) == 1041", 1041),
        ("and(x, y) => x if (width(x): i32) != 1040", 1),
    ];
    for (text, width) in fails_from {
        let rule = &rules(&format!("rule r canonical: {text}"))[0];
        assert!(!proves(rule, TIMEOUT), "{text}");
        assert!(width > MAX_BOUND || !proves_up_to(rule, width, TIMEOUT), "{text}");
        let has_narrower = (2..=MAX_BOUND).contains(&width);
        assert!(!has_narrower || proves_up_to(rule, width - 1, TIMEOUT), "{text}");
    }
}
