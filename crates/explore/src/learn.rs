//! Finds the weakest condition under which a rule holds, from instances that hold and that fail.
//!
//! What is learnt is a guess. The caller proves it, and brings back any counterexample.

mod atoms;
pub(crate) mod bank;
mod cover;
pub(crate) mod formula;
mod judge;
pub(crate) mod sampler;

pub(crate) use atoms::{Condition, predicate_name};
pub(crate) use judge::{Judge, Label};

use std::rc::Rc;
use std::time::Instant;

use rustc_hash::FxHashSet;
use theriac_prove::Counterexample;
use theriac_rules::NodeId;

use crate::instance::Instance;
use atoms::{Atom, Atoms, Number};
use bank::Vocabulary;
use cover::{Cover, Failing, Holding, Rejected};
use formula::Formula;
use sampler::Sampler;

const MAX_DRAWS: usize = 5000;
/// The rest of the room is for the instances that later show a guess to be wrong.
const FIRST_FAILING: usize = 384;
/// Larger conditions are looked at only if the small ones lose more than this share.
const SMALL_LOSS: f64 = 0.03;
const SMALL_SIZE: usize = 3;
const MAX_HARD_PROOFS: usize = 2;

pub(crate) struct Learner<'a> {
    judge: &'a Judge<'a>,
    sampler: Sampler<'a>,
    /// The formula of each constant of the result.
    holes: Vec<(NodeId, Rc<Formula>)>,
    seen: FxHashSet<Instance>,
    holding: Vec<Instance>,
    failing: Vec<Instance>,
    atoms: Atoms,
    /// The atoms that are in the running, and what they reject.
    options: Vec<(Atom, Rejected)>,
    has_large_options: bool,
    chosen: Vec<Atom>,
}

impl<'a> Learner<'a> {
    /// Draws instances, near the example and the `seeds`, until it has enough or it is `deadline`.
    pub fn new(
        judge: &'a Judge<'a>,
        (words, sampler): (&Vocabulary, Sampler<'a>),
        holes: Vec<(NodeId, Rc<Formula>)>,
        seeds: Vec<Instance>,
        deadline: Instant,
    ) -> Learner<'a> {
        let (seen, failing, atoms, options, chosen) = Default::default();
        let (holding, has_large_options) = (vec![sampler.example.clone()], false);
        let mut learner = Learner {
            judge,
            sampler,
            holes,
            seen,
            holding,
            failing,
            atoms,
            options,
            has_large_options,
            chosen,
        };
        learner.sample(seeds, deadline);
        let points = learner.sampler.points.iter().map(|point| learner.filled(point.clone()));
        learner.atoms = Atoms::new(words, &points.collect::<Vec<_>>());
        learner.add_options(|atom| atom.size <= SMALL_SIZE, 1.0);
        learner
    }

    fn filled(&self, mut instance: Instance) -> Instance {
        for (id, formula) in &self.holes {
            instance.values[id.index()] =
                formula.value(instance.ty(self.judge.rule, *id), &instance);
        }
        instance
    }

    fn sample(&mut self, mut seeds: Vec<Instance>, deadline: Instant) {
        let mut hard_proofs = 0;
        self.seen.insert(self.sampler.example.clone());
        for _ in 0..MAX_DRAWS {
            if self.holding.len() == Holding::CAPACITY || Instant::now() >= deadline {
                break;
            }
            let drawn = seeds.pop().unwrap_or_else(|| self.sampler.draw(&self.holding));
            let instance = self.filled(drawn);
            if !self.seen.insert(instance.clone()) {
                continue;
            }
            match self.judge.label(&instance) {
                Label::Holds => self.holding.push(instance),
                Label::Fails if self.failing.len() < FIRST_FAILING => self.failing.push(instance),
                Label::Unknown => hard_proofs += 1,
                Label::Fails | Label::Trivial => {}
            }
            self.sampler.keeps_types &= hard_proofs < MAX_HARD_PROOFS;
        }
    }

    /// Adds the wanted atoms that reject no more than the share `max_loss` of what holds.
    fn add_options(&mut self, is_wanted: impl Fn(&Atom) -> bool, max_loss: f64) {
        let (holding, failing) = (self.holding.len(), &self.failing);
        let wanted: Vec<Atom> = self.atoms.all.iter().copied().filter(is_wanted).collect();
        let mut columns: Vec<Vec<Number>> = vec![Vec::new(); self.atoms.terms.len()];
        for index in wanted.iter().flat_map(|atom| atom.operands) {
            if columns[index].is_empty() {
                let all = self.holding.iter().chain(failing);
                columns[index] =
                    all.map(|instance| self.atoms.terms[index].value(instance)).collect();
            }
        }
        self.options.extend(wanted.into_iter().filter_map(|atom| {
            let ([a, b], holds) = (atom.operands.map(|x| &columns[x][..]), atom.relation.holds);
            let mut rejected = Rejected { holding: Holding::EMPTY, failing: Failing::EMPTY };
            let mut allowance = (max_loss * holding as f64) as usize;
            for number in 0..a.len() {
                if holds(a[number], b[number]) {
                } else if number < holding {
                    allowance = allowance.checked_sub(1)?;
                    rejected.holding.insert(number);
                } else {
                    rejected.failing.insert(number - holding);
                }
            }
            Some((atom, rejected))
        }));
    }

    /// Returns false if there is no more room.
    fn add_failing(&mut self, instance: Instance) -> bool {
        let number = self.failing.len();
        if number == Failing::CAPACITY {
            return false;
        }
        let values: Vec<Number> =
            self.atoms.terms.iter().map(|term| term.value(&instance)).collect();
        for (Atom { relation, operands: [a, b], .. }, rejected) in &mut self.options {
            if !(relation.holds)(values[*a], values[*b]) {
                rejected.failing.insert(number);
            }
        }
        self.failing.push(instance);
        true
    }

    /// Chooses among the options, and gives the share of the holding instances that is lost.
    fn choose(&mut self) -> Option<f64> {
        let mut seen = FxHashSet::default();
        let useful = self.options.iter().filter(|(_, rejected)| rejected.failing != Failing::EMPTY);
        let distinct: Vec<_> = useful.filter(|(_, rejected)| seen.insert(rejected)).collect();
        let options: Vec<_> =
            distinct.iter().map(|(atom, rejected)| (*rejected, atom.cost)).collect();
        let cover =
            Cover { options: &options, holding: self.holding.len(), failing: self.failing.len() };
        let chosen = cover.solve()?;
        self.chosen = chosen.iter().map(|&index| distinct[index].0).collect();
        Some(cover.loss(&chosen))
    }

    /// Runs instances near the `parents` that the conditions admit. Returns whether one fails.
    fn challenge(&mut self, parents: &[Instance], draws: usize) -> bool {
        let before = self.failing.len();
        for _ in 0..draws {
            let drawn = self.sampler.draw(parents);
            let instance = self.filled(drawn);
            if self.admits(&instance)
                && self.seen.insert(instance.clone())
                && self.judge.run(&instance) == Label::Fails
                && (!self.add_failing(instance) || self.failing.len() >= before + 8)
            {
                break;
            }
        }
        self.failing.len() > before
    }

    /// The best guess so far.
    pub fn conditions(&mut self, deadline: Instant) -> Option<Vec<Condition>> {
        while Instant::now() < deadline {
            let loss = self.choose();
            if !self.has_large_options && loss.is_none_or(|loss| loss > SMALL_LOSS) {
                self.has_large_options = true;
                self.add_options(|atom| atom.size > SMALL_SIZE, loss.unwrap_or(1.0));
                self.options.sort_by_key(|(atom, _)| atom.cost);
            } else if loss.is_none() || !self.challenge(&self.holding.clone(), 200) {
                let conditions = self.chosen.iter().map(|atom| self.atoms.condition(atom));
                return loss.map(|_| conditions.collect());
            }
        }
        None
    }

    /// The instances that hold and that the last guess admits.
    pub fn admitted(&self) -> impl Iterator<Item = &Instance> {
        self.holding.iter().filter(|instance| self.admits(instance))
    }

    fn admits(&self, instance: &Instance) -> bool {
        self.chosen.iter().all(|atom| self.atoms.holds(atom, instance))
    }

    /// What the last guess costs.
    pub fn cost(&self) -> u32 {
        self.chosen.iter().map(|atom| atom.cost).sum()
    }

    /// Gives up the costliest formula of the last guess, which the prover could do nothing with.
    /// Returns false if it had only leaves.
    pub fn avoid_costliest(&mut self) -> bool {
        let formula = |index: usize| &self.atoms.terms[index].formula;
        let used = self.chosen.iter().flat_map(|atom| atom.operands);
        let costliest = used.filter(|&x| !formula(x).is_leaf()).max_by_key(|&x| formula(x).cost);
        self.options
            .retain(|(atom, _)| costliest.is_none_or(|term| !atom.operands.contains(&term)));
        costliest.is_some()
    }

    /// Learns from a counterexample to the last guess. Returns false if it cannot.
    pub fn refute(&mut self, example: &Counterexample) -> bool {
        let instance = self.filled(Instance::of(self.judge.rule, example));
        let is_new = !self.failing.contains(&instance) && self.add_failing(instance.clone());
        self.challenge(&[instance], 60);
        is_new
    }
}
