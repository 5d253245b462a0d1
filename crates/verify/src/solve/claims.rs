//! Which of many claims hold together, under one way of making the source's choices.

use std::cell::{LazyCell, RefCell};

use rustc_hash::FxHashSet;
use theriac_semantics::Choice;
use theriac_smt::{Model, Term};

use super::{EXTRA_SLICE, Finding, Lemmas, Problem, is_ruled_out, preferences, synthesis};
use crate::Stop;
use crate::model::{Chosen, Family, Symbol};
use crate::refinement::Difference;

/// How often the source may try another way to choose.
const MAX_INSTANCES: usize = 8;
/// A claim gets this part of the time for one question.
const CLAIM_SHARE: u32 = 10;
/// The numbers of bits within which a failure is looked for, so that a run can get there.
const SMALL_WIDTHS: [u32; 5] = [6, 10, 14, 17, 20];

/// How much is spent on a claim.
#[derive(Clone, Copy, PartialEq)]
pub enum Care {
    /// It is dropped unless it holds wherever the objects lie, which is quick to find out.
    Least,
    /// It is dropped unless it holds under the source's first way to choose.
    Some,
    Most,
}

/// How to treat the differences of a problem. The first are required to be impossible, and each of
/// the rest is the failure of a claim. Claims are counted from zero.
pub struct Sieve {
    pub required: usize,
    pub claims: Vec<Care>,
    /// Whether the source may look for other ways to choose.
    pub may_search: bool,
    /// Whether to prove anything. If not, only the claims that fail are looked for.
    pub is_final: bool,
}

pub enum Sifted {
    Holds,
    /// These claims are not proven, and the models show some of them to fail.
    Drops(Vec<usize>, Vec<Model>),
    /// The model shows these required differences.
    Fails(Vec<usize>, Model),
}

impl Problem<'_, '_> {
    pub fn sift(&self, sieve: &Sieve, lemmas: &mut Lemmas) -> Result<Sifted, Stop> {
        let may_search = !self.freezes_before_looks()? && sieve.may_search;
        let sieve = &Sieve { may_search, claims: sieve.claims.clone(), ..*sieve };
        match self.try_claims(sieve, lemmas)? {
            Sifted::Holds if sieve.is_final => {}
            sifted => return Ok(sifted),
        }
        let last = RefCell::new(None);
        let pursue = |part: &Self, _, model: Model| {
            last.replace(Some(model.clone()));
            let is_matched = sieve.may_search && part.can_choose_otherwise(model)?;
            is_matched.then_some(Finding::Proven).ok_or(Stop::Doubt(String::new()))
        };
        match (self.decide(lemmas, &pursue), last.take()) {
            (Ok(_), _) => Ok(Sifted::Holds),
            (Err(Stop::Doubt(_)), Some(model)) => {
                let (required, claims) = self.shown(sieve, &model);
                Ok(match claims.is_empty() {
                    true => Sifted::Fails(required, model),
                    false => Sifted::Drops(claims, Vec::new()),
                })
            }
            (Err(stop), _) => Err(stop),
        }
    }

    /// Whether the source freezes something while the target leaves something open. Later segments
    /// may look at that any number of times, so what is frozen may depend on none of the looks here.
    fn freezes_before_looks(&self) -> Result<bool, Stop> {
        let t = self.env.t;
        if !self.source.freezes {
            return Ok(false);
        }
        let is_fixed = |x: &&Chosen| !x.varies && !x.is_probe;
        let fixed: FxHashSet<Term> =
            self.source.choices.all.iter().filter(is_fixed).map(|x| x.variable).collect();
        let chosen = self.first.choices.iter().filter(|choice| fixed.contains(&choice.0));
        let chosen: Vec<Term> = chosen.map(|choice| choice.1).collect();
        let looks = self.target.choices.all.iter().filter(|x| x.varies).map(|x| x.variable);
        let looks: FxHashSet<Term> = looks.collect();
        if t.variables(&chosen).iter().any(|variable| looks.contains(variable)) {
            return Err(Stop::Unknown("the source freezes what the target leaves open".into()));
        }
        Ok(!chosen.is_empty() && self.formula.chosen(t, self.target).iter().any(|x| x.varies))
    }

    /// The required differences and the claims that fail in `model`.
    fn shown(&self, sieve: &Sieve, model: &Model) -> (Vec<usize>, Vec<usize>) {
        let (required, claims) = self.first.formula.differences.split_at(sieve.required);
        let shown = |all: &[Difference]| {
            (0..all.len()).filter(|&index| model.holds(self.env.t, all[index].1)).collect()
        };
        (shown(required), shown(claims))
    }

    /// Asks about each claim in the first instance, and lets those pass that another may rescue.
    fn try_claims(&self, sieve: &Sieve, lemmas: &mut Lemmas) -> Result<Sifted, Stop> {
        let (t, patience) = (self.env.t, Some(self.budget.query / CLAIM_SHARE));
        let premises = self.first.premises(t);
        let (is_calm, free) =
            (LazyCell::new(|| self.is_calm()), LazyCell::new(|| self.free_choices()));
        let may_be_rescued = |index: usize| sieve.may_search && sieve.claims[index] == Care::Most;
        let is_free = |index: usize| {
            let claim = self.formula.differences[sieve.required + index].1;
            !free.is_empty() && t.variables(&[claim]).iter().any(|variable| free.contains(variable))
        };
        let (mut solver, mut models) = (self.solver(&premises), Vec::new());
        let mut failed = self.try_cheap_claims(sieve, &premises, lemmas)?;
        for (index, &(_, term)) in
            self.first.formula.differences[sieve.required..].iter().enumerate()
        {
            if failed.contains(&index) || is_ruled_out(t, term, &premises, lemmas) {
                continue;
            }
            let mut answer = solver.ask(&[term], patience);
            if matches!(answer, Ok(None)) {
                lemmas.insert(term, premises.clone());
            } else if may_be_rescued(index)
                && matches!(&answer, Ok(Some(x)) if !x.holds(t, *is_calm))
            {
                answer = solver.ask(&[term, *is_calm], patience);
            }
            match answer {
                Ok(Some(model)) if !(may_be_rescued(index) && is_free(index)) => {
                    let is_calm = model.holds(t, *is_calm);
                    let is_lost = |&x: &usize| !may_be_rescued(x) || is_calm && !is_free(x);
                    failed.extend(self.shown(sieve, &model).1.into_iter().filter(is_lost));
                    models.extend(is_calm.then_some(model));
                }
                Ok(_) => {}
                Err(_) => {
                    self.budget.limits().check(t)?;
                    failed.push(index);
                }
            }
        }
        Ok(if failed.is_empty() { Sifted::Holds } else { Sifted::Drops(failed, models) })
    }

    /// Returns those that are not proven.
    fn try_cheap_claims(
        &self,
        sieve: &Sieve,
        premises: &[Term],
        lemmas: &mut Lemmas,
    ) -> Result<Vec<usize>, Stop> {
        let (t, claims) = (self.env.t, &self.first.formula.differences[sieve.required..]);
        let cheap = || (0..claims.len()).filter(|&index| sieve.claims[index] == Care::Least);
        let is_bound =
            |x| matches!(self.env.symbols.application(x), Some((Symbol::Base | Symbol::Size, _)));
        let is_light = |&premise: &Term| !t.applications(&[premise]).into_iter().any(is_bound);
        let premises: Vec<Term> =
            premises.iter().copied().filter(|x| cheap().next().is_some() && is_light(x)).collect();
        let (mut solver, mut failed) = (self.solver(&premises), Vec::new());
        for index in cheap() {
            if failed.contains(&index) || is_ruled_out(t, claims[index].1, &premises, lemmas) {
                continue;
            }
            match solver.ask(&[claims[index].1], Some(self.budget.query / CLAIM_SHARE)) {
                Ok(None) => drop(lemmas.insert(claims[index].1, premises.clone())),
                Ok(Some(model)) => failed.extend(cheap().filter(|&x| model.holds(t, claims[x].1))),
                Err(_) => failed.push(index),
            }
        }
        self.budget.limits().check(t)?;
        Ok(failed)
    }

    /// The condition that nothing from outside the segment is undef.
    fn is_calm(&self) -> Term {
        let (t, masks) = (self.env.t, preferences::undef_masks(self, &self.first.formula.terms()));
        t.and_all(masks.into_iter().map(|mask| t.is_zero(mask)))
    }

    /// The choices that the source has even then, and for which copying the target may well be wrong.
    fn free_choices(&self) -> Vec<Term> {
        let is_free = |family| matches!(family, Family::Undef | Family::Operation(Choice::Freeze));
        let chosen = self.formula.chosen(self.env.t, self.source);
        chosen.into_iter().filter(|x| is_free(x.family)).map(|x| x.variable).collect()
    }

    /// Looks for enough instances to rule out what the first one leaves in `model`.
    fn can_choose_otherwise(&self, mut model: Model) -> Result<bool, Stop> {
        let t = self.env.t;
        let mut solver = self.solver(&self.first.premises(t));
        solver.assert(&[self.first.fails(t)]);
        let is_calm = self.is_calm();
        if self.free_choices().is_empty()
            && (model.holds(t, is_calm) || solver.ask(&[is_calm], None)?.is_some())
        {
            return Ok(false);
        }
        let mut search = synthesis::Search::new(self);
        for _ in 0..MAX_INSTANCES {
            let Some(instance) = search.matching_instance(&model, solver.assertions())? else {
                break;
            };
            solver.assert(&[instance.fails(t)]);
            self.later.borrow_mut().push(instance.formula);
            match solver.ask(&[], None)? {
                Some(next) => model = next,
                None => return Ok(true),
            }
        }
        Ok(false)
    }

    /// The values of `integers` where they are small, and a difference that `model` shows is there too.
    pub fn small_failure(&self, integers: &[Term], model: &Model) -> Vec<u64> {
        let t = self.env.t;
        let shown =
            self.first.formula.differences.iter().map(|x| x.1).filter(|&x| model.holds(t, x));
        let mut solver = self.solver(&[&self.first.premises(t)[..], &[t.or_all(shown)]].concat());
        let within = |bits: u32| {
            let wide = integers.iter().filter(|&&x| t.width(x) > bits);
            let is_small =
                t.and_all(wide.map(|&x| t.is_zero(t.extract(x, bits, t.width(x) - bits))));
            solver.ask(&[is_small], Some(EXTRA_SLICE)).ok().flatten()
        };
        let small = SMALL_WIDTHS.into_iter().find_map(within);
        small
            .iter()
            .flat_map(|model| integers.iter().map(|&x| model.eval(t, x).low_u64()))
            .collect()
    }
}
