//! Decides whether, for all inputs and all that the target chooses, the source can choose to match.
//!
//! Any way of making the source's choices is good enough for a proof, so the first try copies the
//! target's. Where that fails, the failing input either has no matching choice, and is a
//! counterexample, or has one, which is added as a further way.

mod asker;
mod instance;
mod preferences;
mod synthesis;

use std::time::Duration;

use rustc_hash::FxHashMap;
use theriac_smt::{Model, Term};

pub(crate) use asker::Budget;

use crate::encode::{Behaviour, Encoding};
use crate::model::Universe;
use crate::refinement::differences;
use crate::{Counterexample, Mismatch, Stop};
use asker::Asker;
use instance::{Formula, Instance};

pub enum Finding {
    Proven,
    Refuted(Box<Counterexample>),
}

/// Runs a model in the interpreter. The error says why it shows nothing.
pub type Replay<'r> = dyn Fn(&Model, &[Term]) -> Result<Counterexample, String> + 'r;

/// The differences that earlier encodings of the pair ruled out, each with the premises it took.
pub type Lemmas = FxHashMap<Term, Vec<Term>>;

pub struct Problem<'p, 'a> {
    universe: &'p Universe<'a>,
    source: &'p Behaviour,
    target: &'p Behaviour,
    budget: &'p Budget,
    /// With the source's choices open.
    formula: Formula,
    first: Instance,
}

/// A difference that is not settled in this time waits until the others have had their turn.
const FIRST_SLICE: Duration = Duration::from_millis(150);
/// For what only improves an answer that is already in hand.
const EXTRA_SLICE: Duration = Duration::from_millis(250);

impl<'p, 'a> Problem<'p, 'a> {
    /// With `below`, only graver mismatches than that count.
    pub fn new(
        universe: &'p Universe<'a>,
        encoding: &'p mut Encoding,
        budget: &'p Budget,
        below: Option<Mismatch>,
    ) -> Result<Self, Stop> {
        let mut differences = differences(universe, encoding)?;
        differences.retain(|found| below.is_none_or(|below| found.0 < below));
        budget.limits().check(universe.t)?;
        let (source, target) = (&encoding.source, &encoding.target);
        let formula = Formula::new(universe, source, target, differences);
        let first = formula.first_instance(universe.t, source, target);
        Ok(Problem { universe, source, target, budget, formula, first })
    }

    pub fn sides(&self) -> [&'p Behaviour; 2] {
        [self.source, self.target]
    }

    fn asker(&self, assertions: &[Term]) -> Asker<'p, 'a> {
        let mut asker = Asker::new(self.universe, self.budget);
        asker.assert(assertions);
        asker
    }

    pub fn solve(&self, lemmas: &mut Lemmas, replay: &Replay) -> Result<Finding, Stop> {
        let t = self.universe.t;
        let premises = self.first.premises(t);
        let mut differences = self.first.formula.differences.clone();
        differences.sort_by_key(|found| found.0);
        let mut seen = rustc_hash::FxHashSet::default();
        differences.retain(|&(_, term)| {
            let is_proven = lemmas
                .get(&term)
                .is_some_and(|needed| needed.iter().all(|x| premises.binary_search(x).is_ok()));
            term != Term::FALSE
                && !is_proven
                && premises.binary_search(&t.not(term)).is_err()
                && seen.insert(term)
        });
        let (mut asker, mut hard) = (self.asker(&premises), Vec::new());
        let mut shown = premises.clone();
        let is_alone = differences.len() == 1;
        for &(kind, term) in &differences {
            if is_alone {
                hard.push((kind, term));
                continue;
            }
            match asker.ask(&[term], Some(FIRST_SLICE)) {
                Ok(Some(model)) => return self.pursue(term, model, replay),
                Ok(None) => {
                    asker.assert(&[t.not(term)]);
                    shown.push(t.not(term));
                }
                Err(_) => hard.push((kind, term)),
            }
        }
        drop(asker);
        self.solve_hard(hard, shown, replay)
            .inspect(|finding| {
                if matches!(finding, (Finding::Proven, true)) {
                    lemmas.extend(differences.iter().map(|found| (found.1, premises.clone())));
                }
            })
            .and_then(|(finding, _)| self.unless_unmodelled(finding))
    }

    /// Also says whether the first instance was enough.
    fn solve_hard(
        &self,
        hard: Vec<(Mismatch, Term)>,
        mut shown: Vec<Term>,
        replay: &Replay,
    ) -> Result<(Finding, bool), Stop> {
        let mut failure = None;
        for (_, term) in hard {
            match self.asker(&[&shown[..], &[term]].concat()).ask(&[], None) {
                Ok(Some(model)) => return Ok((self.pursue(term, model, replay)?, false)),
                Ok(None) => shown.push(self.universe.t.not(term)),
                Err(reason) => failure = Some(reason),
            }
        }
        failure.map_or(Ok((Finding::Proven, true)), Err)
    }

    fn unless_unmodelled(&self, finding: Finding) -> Result<Finding, Stop> {
        if matches!(finding, Finding::Proven) {
            let names = self.source.unmodelled.iter().chain(&self.target.unmodelled);
            for (&condition, (_, what)) in self.first.formula.unmodelled.iter().zip(names) {
                if self.is_possible(condition, None)? {
                    return Err(Stop::unsupported(what));
                }
            }
        }
        Ok(finding)
    }

    /// Whether `condition` can hold where the source is defined.
    fn is_possible(&self, condition: Term, slice: Option<Duration>) -> Result<bool, Stop> {
        let (t, formula) = (self.universe.t, &self.first.formula);
        let all =
            [&formula.given[..], &formula.defined, &[formula.source_layout, condition]].concat();
        if all.iter().all(|&x| !t.is_const(x) || x == Term::TRUE) {
            return Ok(self.asker(&all).ask(&[], slice)?.is_some());
        }
        Ok(false)
    }

    /// Whether some execution goes past the loop bound. Not knowing counts as yes.
    pub fn is_cut_short(&self) -> bool {
        let cut = self.universe.t.or(self.first.formula.cuts[0], self.first.formula.cuts[1]);
        self.is_possible(cut, Some(self.budget.query.min(8 * EXTRA_SLICE))).unwrap_or(true)
    }

    /// Whether no execution is defined and within the bound. Not knowing counts as no.
    pub fn is_vacuous(&self) -> bool {
        let (t, cuts) = (self.universe.t, self.first.formula.cuts);
        let within = t.not(t.or(cuts[0], cuts[1]));
        let is_evident = within == Term::TRUE
            && self.first.formula.defined.iter().all(|&x| Model::default().holds(t, x));
        !is_evident && !self.is_possible(within, Some(EXTRA_SLICE)).unwrap_or(true)
    }

    /// Starting from a model in which the first instance has the difference `found`, looks for a
    /// counterexample, or for enough instances to prove that there is none.
    fn pursue(&self, found: Term, model: Model, replay: &Replay) -> Result<Finding, Stop> {
        let t = self.universe.t;
        let mut asker = self.asker(&self.first.premises(t));
        asker.assert(&[self.first.fails(t)]);
        let wishes = preferences::wishes(self, found, asker.assertions());
        let mut search = synthesis::Search::new(self);
        let (mut level, mut reason, mut spare) = (0, None, Some(model));
        while let Some(wish) = wishes.get(level) {
            let is_last = level + 1 == wishes.len();
            let at_hand = spare.take_if(|model| wish.iter().all(|&x| model.holds(t, x)));
            let answer = match at_hand {
                Some(model) => Ok(Some(model)),
                None => asker.ask(wish, (!is_last).then_some(4 * EXTRA_SLICE)),
            };
            let model = match answer {
                Ok(Some(model)) => model,
                Ok(None) if is_last => return self.unless_unmodelled(Finding::Proven),
                Err(stop) if is_last => return Err(stop),
                _ => {
                    level += 1;
                    continue;
                }
            };
            if let Some(instance) = search.matching_instance(&model, asker.assertions())? {
                asker.assert(&[instance.fails(t)]);
                spare = None;
                continue;
            }
            let doubt = self.first.formula.doubts.iter().position(|&x| model.holds(t, x));
            let doubts = self.source.doubts.iter().chain(&self.target.doubts);
            match doubt.and_then(|index| doubts.clone().nth(index)) {
                Some((_, why)) => reason = reason.or(Some(why.clone())),
                None => match replay(&model, asker.assertions()) {
                    Ok(example) => return Ok(Finding::Refuted(Box::new(example))),
                    Err(why) => reason = Some(why),
                },
            }
            level += 1;
        }
        Err(Stop::Unknown(reason.unwrap_or_default()))
    }
}
