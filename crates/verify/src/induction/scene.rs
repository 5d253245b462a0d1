//! An encoded segment, and how the values of its two functions are compared.

use theriac_smt::Term;

use super::cuts::Region;
use super::relation::Variable;
use super::start::Start;
use crate::encode::{Behaviour, Encoding, Trace};
use crate::model::{Lane, Lanes};
use crate::pair::Role;
use crate::refinement::{self, Comparison, Witness, second_looks};

pub struct Scene<'s, 'a> {
    pub start: &'s Start<'s, 'a>,
    pub regions: &'s [Region; 2],
    pub encoding: &'s mut Encoding,
}

/// A value, with the function whose choices it has.
pub type Owned = (Role, Lanes);

impl<'s> Scene<'s, '_> {
    pub fn side(&mut self, role: Role) -> &mut Behaviour {
        match role {
            Role::Source => &mut self.encoding.source,
            Role::Target => &mut self.encoding.target,
        }
    }

    /// A new use of a value, at which `user` picks among its members.
    pub fn used_by(&mut self, user: Role, (owner, mut lanes): Owned) -> Lanes {
        let (t, Encoding { source, target, .. }) = (self.start.env.t, &mut *self.encoding);
        let (own, other) = if user == Role::Source { (source, target) } else { (target, source) };
        let terms = lanes.iter_mut().flat_map(Lane::terms_mut);
        match owner == user {
            true => own.choices.refresh(t, terms, 0),
            false => own.choices.adopt(t, &other.choices, &mut terms.collect::<Vec<_>>()),
        }
        lanes
    }

    pub fn comparison(&mut self) -> Comparison<'_, 's> {
        let (env, Encoding { source, target, store }) = (self.start.env, &mut *self.encoding);
        let witness = Witness::new(env);
        target.witnesses.extend(witness.variables());
        Comparison { env, store, objects: [&source.objects, &target.objects], witness }
    }

    /// `difference`, or the same at another use of what varies.
    pub fn looked_at_twice(&mut self, difference: Term) -> Term {
        let (t, Encoding { source, target, .. }) = (self.start.env.t, &mut *self.encoding);
        t.or(difference, t.or_all(second_looks(t, [source, target], [difference].into_iter())))
    }

    /// When `after` does not refine `before`.
    fn fails_to_refine(&mut self, before: Owned, after: Owned) -> Term {
        let (before, after) =
            (self.used_by(Role::Source, before), self.used_by(Role::Target, after));
        let (env, t) = (self.start.env, self.start.env.t);
        let found = refinement::lanes(env, &before, &after).into_iter().map(|found| found.1);
        // Even null must keep its object, since a later offset can bring it back inside.
        let loses_object = |(a, b): (&Lane, &Lane)| {
            t.not(t.or(a.poison, a.provenance.is_refined_by(t, b.provenance)))
        };
        let fails = t.or_all(found.chain(before.iter().zip(&after).map(loses_object)));
        self.looked_at_twice(fails)
    }

    /// When `middle` does not lie on the right side of a variable with this value.
    pub fn fails_to_bound(&mut self, variable: Owned, middle: Owned) -> Term {
        match variable.0 {
            Role::Source => self.fails_to_refine(variable, middle),
            Role::Target => self.fails_to_refine(middle, variable),
        }
    }

    /// When two uses of a value of the target's may differ.
    pub fn may_vary(&mut self, lanes: &Lanes) -> Term {
        let (t, target) = (self.start.env.t, &mut self.encoding.target);
        let (mut first, mut second) = (lanes.clone(), lanes.clone());
        for term in first.iter_mut().flat_map(Lane::terms_mut) {
            *term = target.choices.as_defined(t, *term);
        }
        target.choices.fix(t, first.iter_mut().flat_map(Lane::terms_mut), 0);
        target.choices.probe(t, second.iter_mut().flat_map(Lane::terms_mut), 0);
        let differs = |(a, b): (&Lane, &Lane)| {
            let (ours, theirs) = (a.provenance, b.provenance);
            let parts =
                [(a.bits, b.bits), (ours.object, theirs.object), (ours.basis, theirs.basis)];
            let in_value = t.or_all(parts.map(|(a, b)| t.ne(a, b)));
            t.or(t.ne(a.poison, b.poison), t.and(t.not(a.poison), in_value))
        };
        t.or_all(first.iter().zip(&second).map(differs))
    }

    /// Adds what is known at the start to the conditions under which the source is defined.
    pub fn assume_facts(&mut self, traces: &[Trace; 2]) {
        let (t, mut premises) = (self.start.env.t, traces[1].premises.clone());
        let lanes = |x: Variable| &traces[x.side()].surveyed[&x.value];
        for fact in &self.start.relation.facts {
            if !fact.variables().any(|x| self.side(x.role).varies(t, lanes(x))) {
                // The middle state may have poison for what the target really has.
                let [ours, theirs] = Role::BOTH.map(|role| {
                    t.or_all(
                        fact.variables().filter(|x| x.role == role).map(|x| lanes(x)[0].poison),
                    )
                });
                premises.push(t.not(ours));
                premises.push(t.or(theirs, fact.holds(t, |x| lanes(x)[0].bits)));
            }
        }
        self.encoding.source.undefined.extend(premises.into_iter().map(|premise| t.not(premise)));
    }
}
