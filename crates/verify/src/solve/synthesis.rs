//! Finds how the source can match the target on one input, in a form likely to serve for others.
//!
//! Each choice is offered a menu of terms. The solver picks from the menus so as to match on all the
//! recent inputs at once, and only if it cannot are the choices given plain values.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_smt::{Model, Term};

use super::instance::Instance;
use super::{EXTRA_SLICE, Problem};
use crate::Stop;

use crate::model::{Chosen, Family, Symbol};

const REMEMBERED_MODELS: usize = 6;
const MAX_PLACEMENTS: usize = 8;
const MAX_MENU: usize = 64;
/// With more choices than this, the menus hold only the likeliest terms.
const FEW_CHOICES: usize = 12;

pub struct Search<'s, 'p, 'a> {
    problem: &'s Problem<'p, 'a>,
    choices: Vec<Chosen>,
    targets: Vec<Chosen>,
    /// Terms of the target that a choice might have to equal, and the inputs.
    results: Vec<Term>,
    inputs: Vec<Term>,
    /// The terms of the latest instance, for each choice.
    latest: FxHashMap<Term, Term>,
    /// Each instance has its own.
    witnesses: Vec<Vec<Term>>,
    models: Vec<Model>,
    /// How many instances have put an object at a fixed address.
    placements: usize,
    /// The variables that no choice may depend on.
    barred: FxHashSet<Term>,
    /// Whether the source has failed on the last model only because a set has too few members.
    pub lacks_members: bool,
}

impl<'s, 'p, 'a> Search<'s, 'p, 'a> {
    pub fn new(problem: &'s Problem<'p, 'a>) -> Self {
        let (t, formula, target) = (problem.env.t, &problem.formula, problem.target);
        let mut choices = formula.chosen(t, problem.source);
        // Where nothing looks at an address, one place is as good as another.
        let observed = problem.env.observed_reach();
        choices.retain(
            |chosen| !matches!(chosen.family, Family::Address(number) if !observed.has(number)),
        );
        let passed = target.passed();
        let returned = target.returned.iter().flat_map(|exit| &exit.value);
        let mut results: Vec<Term> = returned
            .chain(passed)
            .take(if choices.is_empty() { 0 } else { 256 })
            .map(|lane| lane.bits)
            .collect();
        results = formula.with_first_uses(t, &results);
        // A choice may depend neither on another nor on where memories are compared.
        let own = problem.source.choices.all.iter().map(|chosen| chosen.variable);
        let barred: FxHashSet<Term> = own.chain(problem.first.witnesses.iter().copied()).collect();
        results.retain(|&x| !t.variables(&[x]).iter().any(|variable| barred.contains(variable)));
        let defined =
            |bits| problem.source.choices.partly_undef(bits).map_or(bits, |parts| parts[0]);
        let inputs = problem.source.arguments.iter().flatten().map(|lane| defined(lane.bits));
        let inputs = inputs.filter(|x| t.is_var(*x) && !barred.contains(x)).collect();
        Search {
            problem,
            targets: formula.chosen(t, target),
            results,
            inputs,
            latest: problem.first.choices.iter().copied().collect(),
            witnesses: vec![problem.first.witnesses.clone()],
            models: Vec::new(),
            placements: 0,
            choices,
            barred,
            lacks_members: false,
        }
    }

    /// An instance that `model` does not fail, or `None` if the source cannot match it.
    pub fn matching_instance(
        &mut self,
        model: &Model,
        asserted: &[Term],
    ) -> Result<Option<Instance>, Stop> {
        if self.choices.is_empty() {
            return Ok(None);
        }
        let t = self.problem.env.t;
        let open: Vec<Term> = self.choices.iter().map(|chosen| chosen.variable).collect();
        let (residue, pins) = self.residue(model, &open, asserted);
        let is_seen = self.takes_seen_members(residue, model, asserted);
        let mut solver = self.problem.solver(&[&pins[..], &[residue]].concat());
        let Some(values) = solver.ask(&[is_seen], None)? else {
            self.lacks_members = is_seen != Term::TRUE && solver.ask(&[], None)?.is_some();
            return Ok(None);
        };
        self.models.insert(0, model.clone());
        self.models.truncate(if pins.is_empty() { REMEMBERED_MODELS } else { 1 });
        let mut is_laid_out = true;
        let picked = self.pick(asserted).or_else(|| {
            self.models.truncate(1);
            self.pick(asserted)
        });
        let choices = picked.unwrap_or_else(|| {
            let mut generalize = |chosen: &Chosen| {
                let value = values.eval(t, chosen.variable);
                let found =
                    self.menu(chosen, true).into_iter().find(|&x| model.eval(t, x) == value);
                is_laid_out &= !matches!(chosen.family, Family::Address(_)) || found.is_some();
                let found = found.or(self.must_copy(chosen).then(|| self.latest[&chosen.variable]));
                (chosen.variable, found.unwrap_or_else(|| t.constant(value)))
            };
            self.choices.iter().map(&mut generalize).collect()
        });
        self.latest.extend(choices.iter().copied().filter(|_| is_laid_out));
        self.placements += usize::from(!is_laid_out);
        if self.placements > MAX_PLACEMENTS {
            return Err(Stop::Unknown("it depends on where local objects are placed".into()));
        }
        let old = &self.witnesses[0];
        let witnesses: Vec<Term> = old.iter().map(|&x| t.var("witness", t.width(x))).collect();
        let replacements: Vec<_> = old
            .iter()
            .copied()
            .zip(witnesses.iter().copied())
            .chain(self.latest.iter().map(|(&from, &to)| (from, to)))
            .chain(choices.iter().copied())
            .collect();
        let formula = self.problem.formula.substitute(t, &replacements);
        self.witnesses.push(witnesses.clone());
        Ok(Some(Instance { formula, choices, witnesses, is_laid_out }))
    }

    /// That the source matches on `model`, as a condition on the `open` choices, and what `model`
    /// says of the unknown functions that this still applies.
    fn residue(&self, model: &Model, open: &[Term], asserted: &[Term]) -> (Term, Vec<Term>) {
        let (t, formula) = (self.problem.env.t, &self.problem.formula);
        let matches = t.and(formula.source_layout, t.not(formula.fails(t)));
        let known = self
            .problem
            .first
            .choices
            .iter()
            .filter(|choice| open.binary_search(&choice.0).is_err());
        let matches = t.substitute(&[matches], &known.copied().collect::<Vec<_>>())[0];
        let subterms = t.subterms(&[matches]);
        let mut dependent: FxHashSet<Term> =
            open.iter().chain(&self.witnesses[0]).copied().collect();
        let mut known = Vec::new();
        for &term in &subterms {
            let operands = t.operands(term);
            if operands.iter().any(|operand| dependent.contains(operand)) {
                dependent.insert(term);
                known.extend(operands.into_iter().filter(|operand| !dependent.contains(operand)));
            }
        }
        known.extend((!dependent.contains(&matches)).then_some(matches));
        let value = |term| t.constant(model.eval(t, term));
        let known: Vec<_> = known.into_iter().map(|term| (term, value(term))).collect();
        let uses_witnesses = self.witnesses[0].iter().any(|x| subterms.binary_search(x).is_ok());
        let at = |witnesses: &Vec<Term>| {
            let places = self.witnesses[0].iter().zip(witnesses).map(|(&x, &own)| (x, value(own)));
            t.substitute(&[matches], &known.iter().copied().chain(places).collect::<Vec<_>>())[0]
        };
        let residue = t.and_all(
            self.witnesses.iter().take(if uses_witnesses { usize::MAX } else { 1 }).map(at),
        );
        // Where the model never looked, a function is still free to be whatever lets the source match.
        let applied: FxHashSet<_> =
            t.applications(&[residue]).into_iter().map(|x| t.application(x)).collect();
        let known = if applied.is_empty() { Vec::new() } else { t.applications(asserted) };
        let pin = |x: Term| t.eq(t.rebuild(x, &[value(t.operands(x)[0])]), value(x));
        (
            residue,
            known.into_iter().filter(|&x| applied.contains(&t.application(x))).map(pin).collect(),
        )
    }

    /// That each set in `residue` has no members but those that `model` has given it. To match by
    /// any other is no progress, since the next model can take that one away.
    fn takes_seen_members(&self, residue: Term, model: &Model, asserted: &[Term]) -> Term {
        let (t, symbols) = (self.problem.env.t, self.problem.env.symbols);
        let members = |roots: &[Term]| -> Vec<(Term, Term)> {
            let with_argument = |x| match symbols.application(x)? {
                (Symbol::StoredMember, argument) => Some((x, argument)),
                _ => None,
            };
            t.applications(roots).into_iter().filter_map(with_argument).collect()
        };
        let taken = members(&[residue]);
        let seen = if taken.is_empty() { Vec::new() } else { members(asserted) };
        t.and_all(taken.into_iter().map(|(member, argument)| {
            let width = t.width(member);
            let alike = seen.iter().filter(|other| t.width(other.0) == width);
            let is_seen = alike.map(|other| t.eq(argument, t.constant(model.eval(t, other.1))));
            t.or(t.or_all(is_seen), t.eq(member, t.extract(argument, 2 * width, width)))
        }))
    }

    /// Terms for the choices with which the source matches on every remembered model.
    fn pick(&self, asserted: &[Term]) -> Option<Vec<(Term, Term)>> {
        let (t, formula) = (self.problem.env.t, &self.problem.formula);
        let latest: Vec<_> =
            self.choices.iter().map(|x| (x.variable, self.latest[&x.variable])).collect();
        let differences: Vec<Term> = formula.differences.iter().map(|found| found.1).collect();
        let shown = t.substitute(&differences, &latest).into_iter().zip(&differences);
        let shown: Vec<Term> =
            shown.filter(|(x, _)| self.models[0].holds(t, *x)).map(|(_, &x)| x).collect();
        let suspects: FxHashSet<Term> =
            t.variables(&[&shown[..], &formula.defined].concat()).into_iter().collect();
        let is_rich =
            self.choices.iter().filter(|x| suspects.contains(&x.variable)).count() <= FEW_CHOICES;
        let menu = |chosen: &Chosen| match suspects.contains(&chosen.variable) {
            true => self.menu(chosen, is_rich),
            false => vec![self.latest[&chosen.variable]],
        };
        let menus: Vec<(Vec<Term>, Term)> =
            self.choices.iter().map(|x| (menu(x), t.var("pick", MAX_MENU.ilog2()))).collect();
        let open: Vec<Term> = self.choices.iter().map(|chosen| chosen.variable).collect();
        let is_picked = |pick: Term, index: usize| t.eq(pick, t.int(t.width(pick), index as u64));
        let mut conditions = Vec::new();
        for model in &self.models {
            let value = |(menu, pick): &(Vec<Term>, Term)| {
                let values = menu.iter().map(|&x| t.constant(model.eval(t, x))).enumerate();
                values
                    .reduce(|rest, (index, value)| {
                        (0, t.ite(is_picked(*pick, index), value, rest.1))
                    })
                    .map(|x| x.1)
            };
            let values: Vec<_> = open.iter().copied().zip(menus.iter().filter_map(value)).collect();
            let (residue, pins) = self.residue(model, &open, asserted);
            let is_seen = self.takes_seen_members(residue, model, asserted);
            conditions.extend(t.substitute(&[residue, is_seen], &values));
            conditions.extend(pins);
        }
        let picks = self.problem.solver(&conditions).ask(&[], Some(EXTRA_SLICE)).ok()??;
        let picked = |(menu, pick): &(Vec<Term>, Term)| {
            *menu.get(picks.eval(t, *pick).low_u64() as usize).unwrap_or(&menu[0])
        };
        Some(open.into_iter().zip(menus.iter().map(picked)).collect())
    }

    /// What the choice would have to be, if the lanes of the result that depend on it were the choice
    /// plus, minus or xor something else.
    fn corrections(&self, chosen: &Chosen) -> Vec<Term> {
        let (problem, t) = (self.problem, self.problem.env.t);
        let (Some(ours), Some(theirs)) = (&problem.source.returned, &problem.target.returned)
        else {
            return Vec::new();
        };
        let lanes = ours
            .value
            .iter()
            .zip(&theirs.value)
            .filter(|pair| t.contains(pair.0.bits, chosen.variable));
        let joined = lanes
            .take(16)
            .map(|(a, b)| [a.bits, b.bits])
            .reduce(|low, high| [0, 1].map(|side| t.concat(high[side], low[side])));
        let Some(joined) = joined else { return Vec::new() };
        let latest: Vec<_> = self.latest.iter().map(|(&from, &to)| (from, to)).collect();
        let results = t.substitute(&problem.formula.with_first_uses(t, &joined), &latest);
        if t.variables(&results).iter().any(|variable| self.barred.contains(variable)) {
            return Vec::new();
        }
        let [ours, theirs] =
            [0, 1].map(|side| t.zext_or_trunc(results[side], t.width(chosen.variable)));
        let (latest, excess) = (self.latest[&chosen.variable], t.sub(ours, theirs));
        vec![
            theirs,
            t.sub(latest, excess),
            t.add(latest, excess),
            t.xor(latest, t.xor(ours, theirs)),
        ]
    }

    /// Whether it picks from a set of which only the members that have been seen are known.
    fn must_copy(&self, chosen: &Chosen) -> bool {
        self.problem.env.holds_sets && matches!(chosen.family, Family::Outside(_))
    }

    /// The terms that a choice may take, with the likeliest first.
    fn menu(&self, chosen: &Chosen, is_rich: bool) -> Vec<Term> {
        let (t, latest) = (self.problem.env.t, self.latest[&chosen.variable]);
        let width = t.width(chosen.variable);
        if matches!(chosen.family, Family::Address(_)) {
            return vec![latest];
        }
        let fitting = |terms: &mut dyn Iterator<Item = Term>| {
            terms.filter(|&x| t.width(x) == width).take(8).collect::<Vec<_>>()
        };
        let chosen_by_target = |related: bool| {
            fitting(
                &mut self
                    .targets
                    .iter()
                    .filter(|x| (x.family == chosen.family) == related)
                    .map(|x| x.variable),
            )
        };
        let goals = [chosen_by_target(true), fitting(&mut self.results.iter().copied())].concat();
        let inputs = fitting(&mut self.inputs.iter().copied());
        let is_free = |x: &Term| !t.variables(&[*x]).iter().any(|x| self.barred.contains(x));
        let defined = Vec::from_iter(chosen.defined.filter(is_free));
        if self.must_copy(chosen) {
            return [vec![latest], chosen_by_target(true), defined, chosen_by_target(false)]
                .concat();
        }
        let mut menu = [
            &[latest][..],
            &goals,
            &defined,
            &[t.zero(width), t.ones(width), t.not(latest)],
            &self.corrections(chosen),
        ]
        .concat();
        if is_rich {
            menu.extend([&inputs[..], &chosen_by_target(false)].concat());
            menu.extend([
                t.int(width, 1),
                t.int(width, 2),
                t.constant(theriac_base::ApInt::signed_min(width)),
            ]);
            let others =
                self.targets.iter().map(|x| x.variable).chain(self.results.iter().copied());
            for other in others.filter(|&x| t.width(x) != width).take(4) {
                let high = t.width(other).saturating_sub(width);
                menu.extend([
                    t.zext_or_trunc(other, width),
                    t.sext_or_trunc(t.extract(other, high, t.width(other) - high), width),
                ]);
            }
            menu.extend(inputs.iter().flat_map(|&x| [t.not(x), t.neg(x)]));
            for (&goal, &input) in
                goals.iter().flat_map(|goal| inputs.iter().map(move |input| (goal, input)))
            {
                menu.extend([
                    t.sub(goal, input),
                    t.xor(goal, input),
                    t.add(goal, input),
                    t.sub(input, goal),
                ]);
            }
        }
        let mut seen = FxHashSet::default();
        menu.retain(|&term| seen.insert(term));
        menu.truncate(MAX_MENU);
        menu
    }
}
