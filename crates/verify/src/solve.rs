//! Decides whether, for all inputs and all that the target chooses, the source can choose to match.
//!
//! Any way of making the source's choices is good enough for a proof, so the first try copies the
//! target's. Where that fails, the failing input either has no matching choice, and is a
//! counterexample, or has one, which is added as a further way.

mod abstraction;
mod axiom_solver;
mod claims;
mod coverage;
mod guess;
mod instance;
mod matching;
mod preferences;
mod synthesis;

use std::cell::RefCell;
use std::time::Duration;

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_smt::{Model, Term, Terms};

pub(crate) use axiom_solver::Budget;
pub(crate) use claims::{Care, Sieve, Sifted};

use crate::encode::{Behaviour, Encoding};
use crate::model::Environment;
use crate::refinement::{Difference, differences};
use crate::{Certainty, Counterexample, Mismatch, Stop};
use axiom_solver::AxiomSolver;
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
    env: &'p Environment<'a>,
    source: &'p Behaviour,
    target: &'p Behaviour,
    budget: &'p Budget,
    /// The formula in which the source's choices are still variables.
    formula: Formula,
    first: Instance,
    /// The further instances that a proof needed.
    later: RefCell<Vec<Formula>>,
}

/// A difference that is not decided in this time waits until the others have had their turn.
const FIRST_SLICE: Duration = Duration::from_millis(150);
const MAX_SLICE: Duration = Duration::from_millis(1200);
/// With fewer comparisons than this in common, there is nothing to gain by hiding them.
const MIN_SHARED: usize = 3;
/// Up to this many terms, it is cheap to ask whether the source is ever defined.
const SMALL_FORMULA: usize = 600;
/// The time for a question that only improves an answer that is already in hand.
const EXTRA_SLICE: Duration = Duration::from_millis(250);

/// Whether a difference is known to be impossible under the sorted `premises`.
fn is_ruled_out(t: &Terms, difference: Term, premises: &[Term], lemmas: &Lemmas) -> bool {
    let is_given = |premise: &Term| premises.binary_search(premise).is_ok();
    difference == Term::FALSE
        || is_given(&t.not(difference))
        || lemmas.get(&difference).is_some_and(|needed| needed.iter().all(is_given))
}

impl<'p, 'a> Problem<'p, 'a> {
    /// With `below`, only graver mismatches than that count.
    pub fn new(
        env: &'p Environment<'a>,
        encoding: &'p mut Encoding,
        budget: &'p Budget,
        below: Option<Mismatch>,
    ) -> Result<Self, Stop> {
        let mut differences = differences(env, encoding, budget.limits())?;
        differences.retain(|found| below.is_none_or(|below| found.0 < below));
        budget.limits().check(env.t)?;
        Problem::with_differences(env, encoding, budget, differences)
    }

    pub fn with_differences(
        env: &'p Environment<'a>,
        encoding: &'p Encoding,
        budget: &'p Budget,
        differences: Vec<Difference>,
    ) -> Result<Self, Stop> {
        let (source, target) = (&encoding.source, &encoding.target);
        let formula = Formula::new(env, source, target, differences);
        let first = formula.first_instance(env.t, [source, target], budget.limits())?;
        Ok(Problem { env, source, target, budget, formula, first, later: RefCell::default() })
    }

    pub fn sides(&self) -> [&'p Behaviour; 2] {
        [self.source, self.target]
    }

    fn solver(&self, assertions: &[Term]) -> AxiomSolver<'p, 'a> {
        let mut solver = AxiomSolver::new(self.env, self.budget);
        solver.assert(assertions);
        solver
    }

    pub fn solve(&self, lemmas: &mut Lemmas, replay: &Replay) -> Result<Finding, Stop> {
        if self.formula.follows_from_defined_inputs(self.env, self.source, self.target) {
            return Ok(Finding::Proven);
        }
        self.decide(lemmas, &|part, found, model| part.pursue(found, model, replay))
    }

    /// `pursue` is given each difference that the first instance has, with the problem it is part of.
    fn decide(
        &self,
        lemmas: &mut Lemmas,
        pursue: &dyn Fn(&Self, Term, Model) -> Result<Finding, Stop>,
    ) -> Result<Finding, Stop> {
        let t = self.env.t;
        let premises = self.first.premises(t);
        let mut differences = self.first.formula.differences.clone();
        differences.sort_by_key(|found| found.0);
        let mut seen = FxHashSet::default();
        differences
            .retain(|&(_, term)| !is_ruled_out(t, term, &premises, lemmas) && seen.insert(term));
        let mut all: Vec<Term> = differences.into_iter().map(|found| found.1).collect();
        while let Some((found, model)) = self.possible_difference(&all, &premises)? {
            let (part, rest) = self.split_off(found, &all);
            if let Finding::Refuted(example) = pursue(&part, found, model)? {
                return Ok(Finding::Refuted(example));
            }
            self.later.borrow_mut().extend(part.later.into_inner());
            all = rest;
        }
        lemmas.extend(all.into_iter().map(|term| (term, premises.clone())));
        self.unless_unmodelled(Finding::Proven)
    }

    /// The problem of the differences that share choices of the source with `found`, and those of
    /// `open` that are left. The source can match on each part separately, as with lanes of a vector.
    fn split_off(&self, found: Term, open: &[Term]) -> (Problem<'p, 'a>, Vec<Term>) {
        let (mut formula, mut first) = (self.formula.clone(), self.first.clone());
        let start = first.formula.differences.iter().map(|entry| entry.1 == found).collect();
        let is_related = formula.related(self.env.t, self.source, start);
        let outside = first.formula.differences.iter().zip(&is_related).filter(|entry| !entry.1);
        let outside: FxHashSet<Term> = outside.map(|entry| entry.0.1).collect();
        for list in [&mut formula.differences, &mut first.formula.differences] {
            let mut is_related = is_related.iter();
            list.retain(|_| is_related.next() == Some(&true));
        }
        let rest = open.iter().copied().filter(|term| outside.contains(term)).collect();
        (Problem { formula, first, later: RefCell::default(), ..*self }, rest)
    }

    fn possible_difference(
        &self,
        all: &[Term],
        premises: &[Term],
    ) -> Result<Option<(Term, Model)>, Stop> {
        let (t, mut open) = (self.env.t, all.to_vec());
        if open.is_empty() {
            return Ok(None);
        }
        let shared = abstraction::shared_comparisons(t, &self.first, &open);
        if shared.len() >= MIN_SHARED {
            open = self.rule_out_abstractly(&open, premises, &shared)?;
            let unrelated = abstraction::unrelated(t, &shared, &open);
            if (MIN_SHARED..shared.len()).contains(&unrelated.len()) {
                open = self.rule_out_abstractly(&open, premises, &unrelated)?;
            }
        }
        self.rule_out(open, premises.to_vec())
    }

    /// Most differences between two large functions are impossible whatever the comparisons that
    /// both make come to. Returns the others.
    fn rule_out_abstractly(
        &self,
        all: &[Term],
        premises: &[Term],
        hidden: &[Term],
    ) -> Result<Vec<Term>, Stop> {
        let t = self.env.t;
        let unknowns: Vec<_> = hidden.iter().map(|&term| (term, t.var("shared", 1))).collect();
        let abstracted = t.substitute(&[all, premises].concat(), &unknowns);
        let (differences, premises) = abstracted.split_at(all.len());
        let (mut solver, mut open, mut slice) = (self.solver(premises), Vec::new(), FIRST_SLICE);
        for (&exact, &abstracted) in all.iter().zip(differences) {
            match solver.ask(&[abstracted], Some(slice)) {
                Ok(None) => {}
                Ok(Some(_)) => open.push(exact),
                Err(_) => {
                    self.budget.limits().check(t)?;
                    open.push(exact);
                    slice = MAX_SLICE.min(2 * slice);
                }
            }
            // What is open is proven later or ends the search, so it may be assumed from here on.
            solver.assert(&[t.not(abstracted)]);
        }
        Ok(open)
    }

    /// Returns a difference that is possible, if one is. Hard ones wait until the rest have had a turn.
    fn rule_out(
        &self,
        mut open: Vec<Term>,
        mut shown: Vec<Term>,
    ) -> Result<Option<(Term, Model)>, Stop> {
        let t = self.env.t;
        if open.len() > 1 {
            let (mut solver, mut slice) = (self.solver(&shown), FIRST_SLICE);
            for term in std::mem::take(&mut open) {
                match solver.ask(&[term], Some(slice)) {
                    Ok(Some(model)) => return Ok(Some((term, model))),
                    Ok(None) => {
                        solver.assert(&[t.not(term)]);
                        shown.push(t.not(term));
                    }
                    Err(_) => {
                        self.budget.limits().check(t)?;
                        open.push(term);
                        slice = MAX_SLICE.min(2 * slice);
                    }
                }
            }
        }
        let mut failure = None;
        for term in open {
            match self.solver(&[&shown[..], &[term]].concat()).ask(&[], None) {
                Ok(Some(model)) => return Ok(Some((term, model))),
                Ok(None) => shown.push(t.not(term)),
                Err(reason) => failure = Some(reason),
            }
        }
        failure.map_or(Ok(None), Err)
    }

    fn unless_unmodelled(&self, finding: Finding) -> Result<Finding, Stop> {
        if matches!(finding, Finding::Proven) {
            let names = self.source.unmodelled.iter().chain(&self.target.unmodelled);
            for (index, (_, what)) in names.enumerate() {
                if self
                    .is_possible(self.in_any_instance(|formula| formula.unmodelled[index]), None)?
                {
                    return Err(Stop::unsupported(what));
                }
            }
        }
        Ok(finding)
    }

    fn in_any_instance(&self, condition: impl Fn(&Formula) -> Term) -> Term {
        self.env
            .t
            .or_all([&self.first.formula].into_iter().chain(&*self.later.borrow()).map(condition))
    }

    fn where_defined(&self, condition: Term) -> Vec<Term> {
        let formula = &self.first.formula;
        [&formula.given[..], &formula.defined, &[formula.source_layout, condition]].concat()
    }

    /// Whether `condition` can hold where the source is defined.
    fn is_possible(&self, condition: Term, slice: Option<Duration>) -> Result<bool, Stop> {
        let all = self.where_defined(condition);
        Ok(!all.contains(&Term::FALSE) && self.solver(&all).ask(&[], slice)?.is_some())
    }

    /// Whether some execution goes past the loop bound. Not knowing counts as yes.
    pub fn is_cut_short(&self) -> bool {
        let cut = self.in_any_instance(|formula| self.env.t.or(formula.cuts[0], formula.cuts[1]));
        self.is_possible(cut, Some(self.budget.query.min(8 * EXTRA_SLICE))).unwrap_or(true)
    }

    /// Whether no execution is defined and within the bound. Not knowing counts as no.
    pub fn is_vacuous(&self) -> bool {
        let (t, cuts) = (self.env.t, self.first.formula.cuts);
        let within = t.not(t.or(cuts[0], cuts[1]));
        let is_evident = within == Term::TRUE
            && self.first.formula.defined.iter().all(|&x| Model::default().holds(t, x));
        let is_costly =
            within == Term::TRUE && t.subterms(&self.first.formula.defined).len() > SMALL_FORMULA;
        let is_plainly_so = self.first.formula.defined.contains(&Term::FALSE);
        is_plainly_so
            || !is_evident
                && !is_costly
                && !guess::holds_among_roomy_objects(self.env, &self.where_defined(within))
                && !self.is_possible(within, Some(EXTRA_SLICE)).unwrap_or(true)
    }

    /// Why `model` may show a difference that only the strict model has.
    fn objection(&self, model: &Model) -> Option<String> {
        let holds = |&condition: &Term| model.holds(self.env.t, condition);
        if let Some(index) = self.first.formula.objections.iter().position(holds) {
            return Some(self.target.objections[index].1.clone());
        }
        let constraints = self.source.constraints.union(&self.target.constraints);
        let constraints: Vec<&str> = constraints.copied().collect();
        (!constraints.is_empty()).then(|| constraints.join(", or "))
    }

    /// Starting from a model in which the first instance has the difference `found`, looks for a
    /// counterexample, or for enough instances to prove that there is none.
    fn pursue(&self, found: Term, model: Model, replay: &Replay) -> Result<Finding, Stop> {
        let t = self.env.t;
        let mut solver = self.solver(&self.first.premises(t));
        solver.assert(&[self.first.fails(t)]);
        let wishes = preferences::wishes(self, found, solver.assertions());
        let mut search = synthesis::Search::new(self);
        let (mut level, mut reason, mut spare) = (0, None, Some(model));
        while let Some(wish) = wishes.get(level) {
            let is_last = level + 1 == wishes.len();
            let at_hand = spare.take_if(|model| wish.iter().all(|&x| model.holds(t, x)));
            let answer = match at_hand {
                Some(model) => Ok(Some(model)),
                None => solver.ask(wish, (!is_last).then_some(4 * EXTRA_SLICE)),
            };
            let model = match answer {
                Ok(Some(model)) => model,
                Ok(None) if is_last => return Ok(Finding::Proven),
                Err(stop) if is_last => return Err(stop),
                _ => {
                    level += 1;
                    continue;
                }
            };
            if let Some(instance) = search.matching_instance(&model, solver.assertions())? {
                solver.assert(&[instance.fails(t)]);
                self.later.borrow_mut().push(instance.formula);
                spare = None;
                continue;
            }
            if let Some(why) = self.objection(&model) {
                return Err(Stop::Strict(why));
            }
            let doubt = self.first.formula.doubts.iter().position(|&x| model.holds(t, x));
            let mut doubts = self.source.doubts.iter().chain(&self.target.doubts);
            let doubt = doubt.and_then(|index| doubts.nth(index)).map(|entry| entry.1.clone());
            // A run's inputs have independent undef bits, so a finding about a set may not hold of it.
            let is_vouched = doubt.is_none() && !search.lacks_members;
            match (replay(&model, solver.assertions()), doubt) {
                (Ok(example), _) if is_vouched || example.certainty == Certainty::Confirmed => {
                    let certainty = Certainty::Confirmed;
                    return Ok(Finding::Refuted(Box::new(Counterexample { certainty, ..example })));
                }
                _ if search.lacks_members => {
                    let why = "it differs if an input has undef bits that vary together";
                    return Err(Stop::Strict(why.into()));
                }
                (outcome, doubt) => {
                    reason = reason.or(doubt.map(Stop::Doubt)).or(outcome.err().map(Stop::Unknown))
                }
            }
            level += 1;
        }
        Err(reason
            .expect("the last wish is for nothing, so it has ended the search or given a reason"))
    }
}
