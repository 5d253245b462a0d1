use super::formulas::{BINARY, OVERFLOWS};
use super::{all_inputs, effort, model_of, solve};
use crate::{Answer, Term, Terms};

#[test]
fn laws_of_division_at_64_bits() {
    let t = Terms::new();
    let [x, y, z] = ["x", "y", "z"].map(|name| t.var(name, 64));
    let nonzero = |term| t.not(t.is_zero(term));
    let (unsigned_fits, signed_fits) =
        (t.not(t.umul_overflows(y, z)), t.not(t.smul_overflows(y, z)));
    let reciprocal = t.int(128, 0xcccc_cccc_cccc_cccd);
    let laws = [
        (t.is_zero(t.and(x, y)), t.mul(t.or(x, y), z), t.add(t.mul(x, z), t.mul(y, z))),
        (t.and(unsigned_fits, nonzero(z)), t.udiv(t.mul(y, z), z), y),
        (t.and(signed_fits, nonzero(z)), t.srem(t.mul(y, z), z), t.zero(64)),
        (
            t.and_all([unsigned_fits, nonzero(y), nonzero(z)]),
            t.udiv(t.udiv(x, y), z),
            t.udiv(x, t.mul(y, z)),
        ),
        (t.and(nonzero(z), t.is_zero(t.urem(y, z))), t.urem(t.urem(x, y), z), t.urem(x, z)),
        (
            Term::TRUE,
            t.udiv(x, t.int(64, 10)),
            t.zext(t.extract(t.mul(t.zext(x, 128), reciprocal), 67, 61), 64),
        ),
        (
            Term::TRUE,
            t.add(t.mul(t.and(x, y), t.or(x, y)), t.mul(t.and(x, t.not(y)), t.and(t.not(x), y))),
            t.mul(x, y),
        ),
    ];
    for (index, (condition, left, right)) in laws.into_iter().enumerate() {
        assert!(matches!(solve(&t, &[condition, t.ne(left, right)]), Answer::Unsat), "law {index}");
    }
}

/// A wrong clause would most easily lose a solution where there is hardly another.
#[test]
fn rare_solutions_are_not_lost() {
    const WIDTH: u32 = 5;
    let mut rare = 0;
    for seed in 0..150 * effort() {
        let (t, mut rng) = (Terms::new(), fastrand::Rng::with_seed(seed));
        let variables = ["x", "y"].map(|name| t.var(name, WIDTH));
        let mut words = [&variables[..], &[t.int(WIDTH, rng.u64(..32))]].concat();
        let mut conditions = Vec::new();
        for _ in 0..3 {
            let [a, b] = [(); 2].map(|()| words[rng.usize(..words.len())]);
            let index = if rng.bool() { rng.usize(9..13) } else { rng.usize(..9) };
            let word = (BINARY[index].build)(&t, a, b);
            let other = words[rng.usize(..words.len())];
            let overflows = OVERFLOWS[rng.usize(..6).max(rng.usize(..6))].build;
            conditions.extend([
                t.eq(word, other),
                t.ult(word, other),
                t.slt(other, word),
                overflows(&t, a, b),
            ]);
            words.push(word);
        }
        let mut cases: Vec<Vec<bool>> = all_inputs(WIDTH, 2)
            .map(|input| model_of(&variables, &input))
            .map(|model| conditions.iter().map(|&condition| model.holds(&t, condition)).collect())
            .collect();
        cases.sort();
        for case in cases.chunk_by(PartialEq::eq).filter(|alike| alike.len() <= 2).take(4) {
            let asserted: Vec<Term> = conditions
                .iter()
                .zip(&case[0])
                .map(|(&term, &holds)| t.eq(term, t.bool(holds)))
                .collect();
            assert!(matches!(solve(&t, &asserted), Answer::Sat(_)), "seed {seed}: {:?}", case[0]);
            rare += 1;
        }
    }
    assert!(rare >= 100);
}
