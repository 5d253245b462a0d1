//! What is claimed where both functions arrive at a place, as questions for the solver.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};
use theriac_base::ApInt;
use theriac_smt::{Model, Term, Terms};

use super::pair::Pair;
use super::relation::{Class, Fact, Formula, Relation, Variable};
use super::scene::{Owned, Scene};
use super::{Place, guesses};
use crate::encode::{Arrival, Definedness, Secret};
use crate::model::{Lanes, Provenance, Scope, Storage};
use crate::pair::Role;
use crate::solve::Care;

pub struct Meeting<'m> {
    pub place: Place,
    arrivals: [&'m Arrival; 2],
    guard: Term,
    /// `None` while it is claimed that the two never come here together.
    pub relation: Option<Relation>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Claim {
    Unreached,
    /// A variable has its class's value.
    Member(Variable),
    /// The class with this index is as well defined as that.
    Level(usize, Definedness),
    Formula(usize),
    Fact(usize),
    CurrentCell(usize),
}

/// What each of `roots` and its parts comes to on one made-up input.
fn sample_values(t: &Terms, roots: &[Term]) -> FxHashMap<Term, Term> {
    let mut values = FxHashMap::default();
    for term in t.subterms(roots) {
        let operands: Vec<Term> = t.operands(term).iter().map(|operand| values[operand]).collect();
        let mut value = if operands.is_empty() { term } else { t.rebuild(term, &operands) };
        if !t.is_const(value) {
            let (mut random, width) =
                (fastrand::Rng::with_seed(FxBuildHasher.hash_one(value)), t.width(term));
            let words: Vec<u64> = (0..width.div_ceil(64)).map(|_| random.u64(..)).collect();
            value = t.constant(ApInt::from_words(width, &words));
        }
        values.insert(term, value);
    }
    values
}

impl<'m> Meeting<'m> {
    pub fn new(t: &Terms, arrivals: [&'m Arrival; 2]) -> Self {
        let (place, guard) =
            (arrivals.map(|x| x.block), t.and(arrivals[0].guard, arrivals[1].guard));
        Meeting { place, arrivals, guard, relation: None }
    }

    pub fn care(&self, pair: &Pair, claim: Claim) -> Care {
        let is_of_integers = |index: usize| {
            let facts = self.relation.iter().map(|relation| &relation.facts[index]);
            facts.flat_map(Fact::variables).all(|variable| pair.ty(variable).is_int())
        };
        match claim {
            Claim::Fact(index) if is_of_integers(index) => Care::Least,
            Claim::Fact(_) | Claim::Level(..) | Claim::Unreached => Care::Some,
            Claim::Member(_) | Claim::Formula(_) | Claim::CurrentCell(_) => Care::Most,
        }
    }

    fn value(&self, variable: Variable) -> Option<Owned> {
        let arrival = self.arrivals[variable.side()];
        let lanes = arrival.carried.get(&variable.value).or(arrival.surveyed.get(&variable.value));
        Some((variable.role, lanes?.clone()))
    }

    fn carried(&self, variable: Variable) -> Owned {
        self.value(variable).expect("a relation speaks of what is carried or surveyed")
    }

    /// The bits of a variable, in terms that leave out which function has made a choice.
    fn shared_bits(&self, scene: &mut Scene, variable: Variable) -> Vec<Term> {
        let (symbols, choices) = (scene.start.env.symbols, &mut scene.side(variable.role).choices);
        self.carried(variable).1.iter().map(|lane| choices.as_shared(symbols, lane.bits)).collect()
    }

    /// Starts with the likely part of the relation. Returns the ways in which the memories can differ.
    pub fn reach(&mut self, scene: &mut Scene) -> Vec<Term> {
        let (step, t) = (scene.start.step, scene.start.env.t);
        let known = step.relations.get(&self.place).cloned();
        let is_new = known.is_none();
        let mut relation =
            known.unwrap_or_else(|| step.pair.strongest_relation(step.cuts, self.place));
        let variables: Vec<Variable> = relation.variables().collect();
        let permanent = |&variable: &Variable| {
            let values = guesses::permanent_values(step.pair.flow(variable), variable.value);
            values.into_iter().map(move |value| (variable, Variable { value, ..variable }))
        };
        let mut candidates: Vec<_> =
            variables.iter().filter(|_| is_new).flat_map(permanent).collect();
        candidates.retain(|&(_, other)| self.value(other).is_some());
        let all = variables.iter().copied().chain(candidates.iter().map(|candidate| candidate.1));
        let bits: FxHashMap<_, _> = all.map(|x| (x, self.shared_bits(scene, x))).collect();
        let samples = sample_values(t, &bits.values().flatten().copied().collect::<Vec<_>>());
        let sample = |x: Variable| bits[&x].iter().map(|term| samples[term]).collect::<Vec<_>>();
        relation.separate_pairs(sample);
        if is_new {
            let same = candidates.into_iter().filter(|&(a, b)| sample(a) == sample(b));
            relation.formulas.extend(same.map(|(variable, x)| (variable, Formula::Same(x.value))));
            if step.pair.is_guessing(step.cuts, self.place) {
                guesses::add_to(&mut relation, step.pair, step.cuts, self.place);
            }
        }
        self.relation = Some(relation);
        let mut found = self.memory_differences(scene);
        found.iter_mut().for_each(|term| *term = t.and(self.guard, scene.looked_at_twice(*term)));
        found
    }

    fn memory_differences(&self, scene: &mut Scene) -> Vec<Term> {
        let (env, t, [ours, theirs]) = (scene.start.env, scene.start.env.t, self.arrivals);
        let mut comparison = scene.comparison();
        let [source, target] = comparison.objects;
        let objects = source.locals.keys().map(|&x| (Provenance::of(t, x), Term::TRUE)).collect();
        let scope = Scope { all_outer: true, objects };
        let mut found = comparison.memories(&scope, [&ours.outside_cells, &theirs.snapshot]);
        for (&number, local) in &source.locals {
            let Some(other) = target.locals.get(&number) else { continue };
            let of = Provenance::of(t, number);
            let is_lost = t.not(target.is_alive(env, &theirs.snapshot, of));
            found.push(t.and(source.is_alive(env, &ours.snapshot, of), is_lost));
            if local.storage == Storage::Heap {
                let differs = t.or(t.ne(local.base, other.base), t.ult(other.size, local.size));
                found.push(t.and_all([local.guard, other.guard, differs]));
            }
        }
        for (secret, &when) in &theirs.revealed {
            let matters = match *secret {
                Secret::Local(number) => source.locals.contains_key(&number),
                Secret::Basis(index) => env.is_noalias(index),
            };
            let in_source = ours.revealed.get(secret).copied().unwrap_or(Term::FALSE);
            found.push(t.and_all([t.bool(matters), when, t.not(in_source)]));
        }
        found
    }

    /// Each claim that is left, with the condition that it fails.
    pub fn claims(&mut self, scene: &mut Scene) -> Vec<(Claim, Term)> {
        let (step, t) = (scene.start.step, scene.start.env.t);
        let Some(mut relation) = self.relation.take() else {
            return vec![(Claim::Unreached, self.guard)];
        };
        let is_guessing = step.pair.is_guessing(step.cuts, self.place);
        relation.dissolve_one_sided();
        relation.formulas.retain(|(variable, formula)| match *formula {
            Formula::Same(value) => self.value(Variable { value, ..*variable }).is_some(),
            Formula::Load(cell) => self.arrivals[0].cells[cell].is_some(),
            Formula::Combined(..) => true,
        });
        let (mut claims, mut middles) = (Vec::new(), FxHashMap::default());
        for (index, class) in relation.classes.iter_mut().enumerate() {
            if let Some(level) = inherited_level(scene, class).filter(|_| !is_guessing) {
                class.definedness = class.definedness.max(level);
                continue;
            }
            let middle = self.middle(scene, class.members[0]);
            for &member in &class.members[1..] {
                claims.push((
                    Claim::Member(member),
                    scene.fails_to_bound(self.carried(member), middle.clone()),
                ));
            }
            let is_poison =
                t.or_all(scene.used_by(Role::Target, middle.clone()).iter().map(|x| x.poison));
            let varies =
                if middle.0 == Role::Target { scene.may_vary(&middle.1) } else { Term::FALSE };
            let levels = [(Definedness::Defined, is_poison), (Definedness::MayBePoison, varies)];
            for (level, fails) in levels.into_iter().rev() {
                if class.definedness <= level && fails != Term::FALSE {
                    match is_guessing {
                        true => claims.push((Claim::Level(index, level), fails)),
                        false => class.definedness = level.weaker(),
                    }
                }
            }
            middles.extend(class.members.iter().map(|&member| (member, middle.clone())));
        }
        for (index, (variable, formula)) in relation.formulas.iter().enumerate() {
            claims.push((
                Claim::Formula(index),
                self.formula_fails(scene, *variable, formula, &middles),
            ));
        }
        claims.extend(self.fact_claims(scene, &relation.facts));
        for &index in &relation.current_cells {
            claims.push((Claim::CurrentCell(index), self.cell_differs(scene, index)));
        }
        self.relation = Some(relation);
        claims.into_iter().map(|(claim, fails)| (claim, t.and(self.guard, fails))).collect()
    }

    /// The value of the class that `first` leads: all that the target may have there, or else one
    /// value that the source may have.
    fn middle(&self, scene: &mut Scene, first: Variable) -> Owned {
        let (t, source, (role, lanes)) =
            (scene.start.env.t, &mut scene.encoding.source, self.carried(first));
        if role == Role::Target || !source.varies(t, &lanes) {
            return (role, lanes);
        }
        source.freezes = true;
        (role, source.sample_and_check(t, lanes, 0).0)
    }

    fn formula_fails(
        &self,
        scene: &mut Scene,
        variable: Variable,
        formula: &Formula,
        middles: &FxHashMap<Variable, Owned>,
    ) -> Term {
        let (env, t, own) = (scene.start.env, scene.start.env.t, self.carried(variable));
        match formula {
            &Formula::Same(value) => {
                scene.fails_to_bound(own, self.carried(Variable { value, ..variable }))
            }
            &Formula::Load(index) => {
                let arrival = self.arrivals[0];
                let cell =
                    arrival.cells[index].as_ref().expect("the other formulas have been dropped");
                let is_alive = scene.encoding.source.objects.is_alive(
                    env,
                    &arrival.snapshot,
                    cell.pointer.provenance,
                );
                let differs = scene.fails_to_bound(own, (Role::Source, cell.contents.clone()));
                t.or(t.not(t.and(cell.is_named, is_alive)), differs)
            }
            Formula::Combined(combination, operands) => {
                let user = Role::BOTH[1 - variable.side()];
                let lanes: Lanes =
                    operands.iter().flat_map(|x| scene.used_by(user, middles[x].clone())).collect();
                scene.fails_to_bound(own, (user, [combination.apply(t, &lanes)].into()))
            }
        }
    }

    fn fact_claims(&self, scene: &mut Scene, facts: &[Fact]) -> Vec<(Claim, Term)> {
        let (t, mut samples) = (scene.start.env.t, FxHashMap::default());
        for variable in facts.iter().flat_map(Fact::variables) {
            samples.entry(variable).or_insert_with(|| {
                // Every use counts, even in the source, so the target is the one that picks.
                let lanes = scene.used_by(Role::Target, self.carried(variable));
                scene.encoding.target.sample_and_check(t, lanes, 0)
            });
        }
        let claim = |(index, fact): (usize, &Fact)| {
            let is_broken = t.or_all(fact.variables().map(|x| samples[&x].1));
            (Claim::Fact(index), t.or(is_broken, t.not(fact.holds(t, |x| samples[&x].0[0].bits))))
        };
        facts.iter().enumerate().map(claim).collect()
    }

    fn cell_differs(&self, scene: &mut Scene, index: usize) -> Term {
        // A cell that has no name here has been compared with the rest of memory.
        let Some(cell) = &self.arrivals[0].cells[index] else { return Term::FALSE };
        let differs = scene.comparison().ranges(
            self.arrivals.map(|x| &x.snapshot),
            [cell.pointer; 2],
            cell.size,
        );
        scene.start.env.t.and(cell.is_named, scene.looked_at_twice(differs))
    }

    /// The members that have failed go on together, unless one of the `models` tells them apart.
    pub fn drop_claims(&mut self, scene: &mut Scene, failed: &[Claim], models: &[Model]) {
        let t = scene.start.env.t;
        let Some(mut relation) = self.relation.take() else { return };
        for &claim in failed {
            if let Claim::Level(index, level) = claim {
                let class = &mut relation.classes[index];
                class.definedness = class.definedness.max(level.weaker());
            }
        }
        fn keep<T>(all: &mut Vec<T>, has_failed: impl Fn(usize) -> bool) {
            let mut indices = 0..;
            all.retain(|_| !indices.next().is_some_and(&has_failed));
        }
        keep(&mut relation.formulas, |index| failed.contains(&Claim::Formula(index)));
        keep(&mut relation.facts, |index| failed.contains(&Claim::Fact(index)));
        relation.current_cells.retain(|&index| !failed.contains(&Claim::CurrentCell(index)));
        let strays: Vec<Variable> =
            relation.variables().filter(|&x| failed.contains(&Claim::Member(x))).collect();
        // The bits of poison mean nothing.
        let is_telling = |model: &&Model| {
            let is_poison =
                |&x: &Variable| self.carried(x).1.iter().any(|lane| model.holds(t, lane.poison));
            model.holds(t, self.guard) && !strays.iter().any(is_poison)
        };
        let models: Vec<&Model> = models.iter().filter(is_telling).collect();
        relation.split(|variable| {
            let bits = strays.contains(&variable).then(|| self.shared_bits(scene, variable))?;
            Some(
                bits.iter()
                    .flat_map(|&x| models.iter().map(move |model| model.eval(t, x)))
                    .collect::<Vec<_>>(),
            )
        });
        self.relation = Some(relation);
    }
}

/// How well defined a class is that the segment has left alone, and whose value is what it was.
fn inherited_level(scene: &Scene, class: &Class) -> Option<Definedness> {
    let start = scene.start;
    let index = start.classes.get(&class.members[0])?;
    let is_kept = |member: &Variable| {
        start.classes.get(member) == Some(index)
            && start.is_untouched(*member, &scene.regions[member.side()])
    };
    class.members.iter().all(is_kept).then(|| start.relation.classes[*index].definedness)
}
