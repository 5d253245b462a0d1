//! Finds a formula for each constant of a rule's result.
//!
//! Many formulas give the right value in the example. To tell them apart, the solver finds the
//! result's constants for other constants of the pattern, and the formula that gives most of those
//! wins.

use std::collections::BTreeSet;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::ApInt;
use theriac_rules::{NodeId, NodeKind, Rule, TypeId};
use theriac_semantics::Scalar;
use theriac_smt::{Answer, Limits, Solver, Term, Terms};
use theriac_verify::Symbolic;

use crate::instance::{Instance, nodes_of_kind, run, violation};
use crate::learn::bank::{Bank, Vocabulary, literal_formula};
use crate::learn::formula::Formula;
use crate::learn::sampler::Sampler;
use crate::learn::{Judge, Label};

const SAMPLES: usize = 40;
const MAX_DRAWS: usize = 1500;
const MAX_ROUNDS: usize = 40;
const SOLVING_TIME: Duration = Duration::from_millis(300);
/// A formula must fit this many more samples for each unit of its cost.
const PRICE: f64 = 0.8;
/// Larger formulas are looked at only while the best fits less than this share of the samples.
const GOOD_FIT: f64 = 0.85;
/// How many of the cheapest formulas, and of those that agree best, are tried in the rule itself.
const FINALISTS: usize = 10;
/// The sizes of the formulas that are always looked at, and of the largest.
const FIRST_SIZE: usize = 3;
const LAST_SIZE: usize = 5;
/// A bank of more formulas than this is not combined with itself again.
const MAX_BANK: usize = 100_000;

/// Changes the holes of `instance` so that no defined input tells the two sides apart.
fn solve(rule: &Rule, holes: &[NodeId], mut instance: Instance) -> Option<Instance> {
    let t = &Terms::new();
    let unknown = |&id: &NodeId| (id, t.var("", instance.ty(rule, id).width()));
    let inputs: Vec<_> = nodes_of_kind(rule, NodeKind::Variable).iter().map(unknown).collect();
    let holes: Vec<(NodeId, Term)> = holes.iter().map(unknown).collect();
    let (given, last) = ([&inputs[..], &holes].concat(), rule.node_ids().next_back()?);
    let (domain, lanes) = (&mut Symbolic::new(t), &mut Vec::new());
    run(domain, (rule, &instance), &given, rule.root, lanes)?;
    let is_undefined = std::mem::replace(&mut domain.ub, Term::FALSE);
    run(domain, (rule, &instance), &given, last, lanes)?;
    let sides = [rule.root, rule.result].map(|id| &lanes[id.index()]);
    let violation = violation(t, [is_undefined, domain.ub], sides);

    let limits = Limits { deadline: Some(Instant::now() + SOLVING_TIME), ..Limits::default() };
    let (mut checker, mut guesser) = (Solver::new(limits), Solver::new(limits));
    checker.assert(violation);
    for _ in 0..MAX_ROUNDS {
        let guess = |&(id, hole): &(NodeId, Term)| {
            t.eq(hole, t.constant(instance.values[id.index()].clone()))
        };
        let fault = match checker.check(t, &holes.iter().map(guess).collect::<Vec<_>>()) {
            Answer::Sat(fault) => fault,
            Answer::Unsat => return Some(instance),
            Answer::Unknown(_) => return None,
        };
        let input: Vec<_> =
            inputs.iter().map(|&(_, x)| (x, t.constant(fault.eval(t, x)))).collect();
        guesser.assert(t.not(t.substitute(&[violation], &input)[0]));
        let Answer::Sat(better) = guesser.check(t, &[]) else { return None };
        holes.iter().for_each(|&(id, hole)| instance.values[id.index()] = better.eval(t, hole));
    }
    None
}

struct Banks<'a> {
    words: &'a Vocabulary<'a>,
    points: Vec<Instance>,
    by_type: FxHashMap<TypeId, Bank>,
}

impl Banks<'_> {
    /// The formulas of about this size that have this value in the example.
    fn matches(&mut self, ty: TypeId, value: &ApInt, size: usize) -> Vec<Rc<Formula>> {
        let (words, sort) = (self.words, Some(ty));
        let leaves = || [words.literals(sort), words.leaves(sort)].concat();
        let bank = self
            .by_type
            .entry(ty)
            .or_insert_with(|| Bank::new(sort, leaves(), &self.points, FIRST_SIZE));
        if bank.levels.len() < size - 1 {
            bank.grow();
        }
        if bank.levels.len() >= size {
            bank.matches(value).collect()
        } else if bank.levels.iter().map(Vec::len).sum::<usize>() <= MAX_BANK {
            bank.larger_matches(value)
        } else {
            Vec::new()
        }
    }

    /// Those of the hole's own type, and those of other integer types that convert to its value.
    fn formulas_for(&mut self, hole: NodeId, size: usize) -> Vec<Rc<Formula>> {
        let Vocabulary { rule, example, constants } = self.words;
        let (to, value) = (rule.node(hole).ty, &example.values[hole.index()]);
        let mut all = self.matches(to, value, size);
        let others: BTreeSet<TypeId> =
            constants.iter().map(|x| rule.node(x.0).ty).filter(|&ty| ty != to).collect();
        for from in others {
            let [Scalar::Int(width), Scalar::Int(_)] =
                [from, to].map(|ty| example.types[ty.index()])
            else {
                continue;
            };
            let mut originals = vec![value.zext_or_trunc(width), value.sext_or_trunc(width)];
            originals.dedup();
            let mut found: Vec<_> =
                originals.iter().flat_map(|x| self.matches(from, x, size)).collect();
            found.retain(|formula| formula.is_typed && !formula.is_leaf());
            for &op in self.words.conversions(from, to) {
                let converted =
                    found.iter().map(|formula| Formula::converted(op, formula.clone(), from));
                all.extend(
                    converted.filter(|x| x.value(example.ty(rule, hole), example) == *value),
                );
            }
        }
        all
    }
}

/// The formulas that give one hole's value in the example.
struct Candidates {
    hole: NodeId,
    formulas: Vec<Rc<Formula>>,
    /// Whether a sample, by its index, still holds with this value in the hole.
    verdicts: FxHashMap<(usize, ApInt), bool>,
}

impl Candidates {
    fn value(&self, formula: &Formula, rule: &Rule, sample: &Instance) -> ApInt {
        formula.value(sample.ty(rule, self.hole), sample)
    }

    /// The cheapest formulas, and those that most often give the very value that the solver found.
    fn finalists(&self, rule: &Rule, samples: &[Instance]) -> Vec<Rc<Formula>> {
        let misses = |formula: &Rc<Formula>| {
            let is_missed =
                |x: &&Instance| self.value(formula, rule, x) != x.values[self.hole.index()];
            samples.iter().filter(is_missed).count() + formula.cost as usize
        };
        let (cheapest, others) = self.formulas.split_at(FINALISTS.min(self.formulas.len()));
        let mut others = others.to_vec();
        others.sort_by_cached_key(misses);
        cheapest.iter().cloned().chain(others.into_iter().take(FINALISTS)).collect()
    }

    /// The best formula, and the share of the samples that it fits. Several values may fit one.
    fn best(&mut self, judge: &Judge, samples: &[Instance]) -> (Rc<Formula>, f64) {
        let mut best = (self.formulas[0].clone(), f64::INFINITY, 0);
        for formula in self.finalists(judge.rule, samples) {
            let (price, mut misses) = (PRICE * f64::from(formula.cost), 0);
            for (index, sample) in samples.iter().enumerate() {
                if price + f64::from(misses) >= best.1 {
                    break;
                }
                let mut changed = sample.clone();
                changed.values[self.hole.index()] = self.value(&formula, judge.rule, sample);
                let key = (index, changed.values[self.hole.index()].clone());
                let fits = || changed == *sample || judge.label(&changed) == Label::Holds;
                misses += u32::from(!*self.verdicts.entry(key).or_insert_with(fits));
            }
            if price + f64::from(misses) < best.1 {
                best = (formula, price + f64::from(misses), misses);
            }
        }
        (best.0, 1.0 - f64::from(best.2) / samples.len() as f64)
    }
}

/// Instances that hold, the example first. `guesses` gives the values that are tried first.
fn solved_samples(
    judge: &Judge,
    sampler: &mut Sampler,
    guesses: &[Candidates],
    deadline: Instant,
) -> Vec<Instance> {
    let (rule, mut samples, mut seen) =
        (judge.rule, vec![sampler.example.clone()], FxHashSet::default());
    for _ in 0..MAX_DRAWS {
        if samples.len() == SAMPLES || Instant::now() >= deadline {
            break;
        }
        let mut drawn = sampler.draw(&samples);
        for guess in guesses {
            drawn.values[guess.hole.index()] = guess.value(&guess.formulas[0], rule, &drawn);
        }
        if seen.insert(drawn.clone()) && judge.is_typical(&drawn) {
            samples.extend(solve(rule, &judge.holes, drawn));
        }
    }
    samples
}

/// A formula for each of the judge's holes, and the instances from which they were chosen.
pub(super) fn formulas(
    judge: &Judge,
    words: &Vocabulary,
    sampler: &mut Sampler,
    deadline: Instant,
) -> (Vec<(NodeId, Rc<Formula>)>, Vec<Instance>) {
    let (rule, example) = (judge.rule, words.example);
    if judge.holes.is_empty() {
        return Default::default();
    }
    let mut banks = Banks { words, points: sampler.points.clone(), by_type: FxHashMap::default() };
    let mut all = Vec::new();
    for &hole in &judge.holes {
        let mut formulas = banks.formulas_for(hole, FIRST_SIZE);
        formulas.push(literal_formula(example.ty(rule, hole), &example.values[hole.index()]));
        formulas.sort_by_key(|formula| formula.cost);
        all.push(Candidates { hole, formulas, verdicts: FxHashMap::default() });
    }
    let mut samples = solved_samples(judge, sampler, &all, deadline);
    let mut chosen = Vec::new();
    for mut candidates in all {
        let (hole, mut best) = (candidates.hole, candidates.best(judge, &samples));
        for size in FIRST_SIZE + 1..=LAST_SIZE {
            if best.1 >= GOOD_FIT || Instant::now() >= deadline {
                break;
            }
            candidates.formulas.extend(banks.formulas_for(hole, size));
            best = candidates.best(judge, &samples);
        }
        // The later holes are to go with this formula, where several values would do.
        for (index, sample) in samples.iter_mut().enumerate() {
            let value = candidates.value(&best.0, rule, sample);
            if candidates.verdicts.get(&(index, value.clone())) == Some(&true) {
                sample.values[hole.index()] = value;
            }
        }
        chosen.push((hole, best.0));
    }
    (chosen, samples)
}
