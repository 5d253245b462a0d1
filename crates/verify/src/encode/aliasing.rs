//! Who can reach what: escapes, and the promises of `noalias`, alias scopes and TBAA.

use theriac_base::Op;
use theriac_interp::{scope_list, scopes_exclude, types_are_disjoint};
use theriac_ir::{AttrKind, Metadata, MetadataKind, Value, View};
use theriac_smt::Term;

use super::{Encoder, Role};
use crate::model::{Change, Escapes, Lane, Provenance, Scope};

pub struct Access {
    guard: Term,
    pointer: Lane,
    size: Term,
    writes: bool,
    tbaa: Option<Metadata>,
    /// Its `!alias.scope` and `!noalias`.
    scopes: [Option<Metadata>; 2],
    /// How often its scopes had been declared, each declaration starting them anew.
    declarations: Vec<(Metadata, u32)>,
}

impl Encoder<'_, '_> {
    /// Records the undefined behaviour of overlapping with an access that is promised not to.
    pub(super) fn check_aliasing(&mut self, pointer: Lane, size: Term, writes: bool) {
        let (t, view, inst) = (self.t, self.view, self.inst);
        let noalias: Vec<usize> = self
            .universe
            .tracked
            .iter()
            .copied()
            .filter(|&x| self.own_parameter(x).is_noalias)
            .collect();
        let scopes =
            [MetadataKind::ALIAS_SCOPE, MetadataKind::NOALIAS].map(|x| view.attachment(inst, x));
        let tbaa =
            view.attachment(inst, MetadataKind::TBAA).filter(|_| view.access(inst).is_some());
        if self.universe.tracked.is_empty() && scopes == [None, None] && tbaa.is_none() {
            return;
        }
        let declared =
            |scope: Metadata| (scope, self.times.get(&Value::from(scope)).copied().unwrap_or(0));
        let declarations =
            scopes.iter().flat_map(|&list| scope_list(view.cx, list)).map(declared).collect();
        let new = Access { guard: self.guard(), pointer, size, writes, tbaa, scopes, declarations };
        let (mut certain, mut possible) = (Term::FALSE, Term::FALSE);
        for old in self.accesses.iter().filter(|old| old.writes || writes) {
            let (a, b) = (old.pointer, pointer);
            let same_object = a.provenance.same_object(t, b.provenance);
            if same_object == Term::FALSE {
                continue;
            }
            let split =
                |&x: &usize| t.xor(a.provenance.is_based_on(t, x), b.provenance.is_based_on(t, x));
            let by_type =
                old.tbaa.zip(tbaa).is_some_and(|(a, b)| types_are_disjoint(view.cx, a, b));
            let by_scope = scopes_exclude(view.cx, old.scopes[0], scopes[1])
                || scopes_exclude(view.cx, scopes[0], old.scopes[1]);
            let is_redeclared = |&(scope, times): &(Metadata, u32)| {
                new.declarations.iter().any(|&(other, now)| other == scope && now != times)
            };
            let is_in_force = !old.declarations.iter().any(is_redeclared);
            let promised = t.or(
                t.bool(by_type || by_scope && is_in_force),
                t.or_all(noalias.iter().map(split)),
            );
            if promised == Term::FALSE && !by_scope {
                continue;
            }
            let starts_in = |a: Lane, size, b: Lane, other| {
                t.and(t.ult(t.sub(b.bits, a.bits), size), t.not(t.is_zero(other)))
            };
            let overlap = t.or(starts_in(a, old.size, b, size), starts_in(b, size, a, old.size));
            let clash = t.and_all([old.guard, same_object, overlap]);
            certain = t.or(certain, t.and(promised, clash));
            // The declaration that was encoded in between may lie on another path.
            if by_scope && !is_in_force && !super::has_loops(view.function) {
                possible = t.or(possible, clash);
            }
        }
        self.accesses.push(new);
        self.undefined_if(certain);
        self.perhaps_undefined_if(possible, "an alias scope may be broken");
    }

    pub(super) fn declare_scopes(&mut self) {
        debug_assert_eq!(self.view.op(self.inst), Op::NoAliasScopeDecl);
        let list = self.view.operand(self.inst, 0).as_metadata();
        for scope in scope_list(self.view.cx, list) {
            self.next_time(scope.into());
        }
    }

    /// Overwrites with poison whatever was written through an argument.
    pub(super) fn poison_stores_through(&mut self, argument: usize) {
        let t = self.t;
        let stores = self.accesses.iter().filter(|access| access.writes);
        let stores: Vec<_> =
            stores.map(|access| (access.guard, access.pointer, access.size)).collect();
        for (guard, pointer, size) in stores {
            let applies = t.and(guard, pointer.provenance.is_based_on(t, argument));
            if applies != Term::FALSE {
                let before = self.state.snapshot.memory;
                self.poison_range(pointer.provenance, pointer.bits, size);
                self.change(Change::Merge(t.not(applies), before));
            }
        }
    }

    /// `condition` with each undef in it settled, for use in the state.
    fn settled(&mut self, mut condition: Term) -> Term {
        let at = self.site();
        self.out.choices.fix(self.t, [&mut condition].into_iter(), at);
        condition
    }

    /// Gives code outside a pointer, if `condition` holds.
    pub(super) fn escape(&mut self, of: Provenance, condition: Term) {
        let t = self.t;
        let locals: Vec<u64> = self.out.objects.locals_in(of.reach).map(|entry| entry.0).collect();
        for number in locals {
            let when = self.settled(t.and(condition, of.is(t, number)));
            let escaped = self.state.snapshot.escaped.entry(number).or_insert(Term::FALSE);
            *escaped = t.or(*escaped, when);
        }
        self.escape_basis(of, condition);
    }

    fn escape_basis(&mut self, of: Provenance, condition: Term) {
        let t = self.t;
        for &index in &self.universe.tracked {
            let when = self.settled(t.and(condition, of.is_based_on(t, index)));
            let escaped = self.state.escaped_arguments.entry(index as u64).or_insert(Term::FALSE);
            *escaped = t.or(*escaped, when);
        }
    }

    /// `ptrtoint` lets any code make a pointer to the object.
    pub(super) fn expose(&mut self, pointer: Lane) {
        self.escape(pointer.provenance, Term::TRUE);
        self.has_exposed_locals |=
            self.role == Role::Source && pointer.provenance.reach.has_locals();
    }

    /// A pointer in a local object escapes only when that object does.
    pub(super) fn note_stored(&mut self, stored: Provenance, into: Provenance, condition: Term) {
        let t = self.t;
        self.escape(stored, t.and(condition, t.not(into.is_local(t))));
        self.escape_basis(stored, condition);
        let numbers = |of: Provenance| {
            self.out.objects.locals_in(of.reach).map(|entry| entry.0).collect::<Vec<_>>()
        };
        let (holders, contents) = (numbers(into), numbers(stored));
        for (&holder, &held) in
            holders.iter().flat_map(|holder| contents.iter().map(move |held| (holder, held)))
        {
            let when = self.settled(t.and_all([condition, into.is(t, holder), stored.is(t, held)]));
            let known = self.state.held.entry((holder, held)).or_insert(Term::FALSE);
            *known = t.or(*known, when);
        }
    }

    pub(super) fn note_copied(&mut self, from: Provenance, into: Provenance) {
        let t = self.t;
        for ((holder, held), when) in self.state.held.clone() {
            let condition = t.and(when, from.is(t, holder));
            if condition != Term::FALSE {
                self.note_stored(Provenance::of(t, held), into, condition);
            }
        }
    }

    /// Lets escape whatever is held by an object that has escaped or is `shown`.
    pub(super) fn close_escapes(&mut self, shown: &Scope) {
        let t = self.t;
        let mut holders: Vec<u64> = self.state.held.keys().map(|key| key.0).collect();
        holders.dedup();
        let is_chained = self.state.held.keys().any(|key| holders.contains(&key.1));
        for _ in 0..if is_chained { holders.len() } else { 1 } {
            let escaped = &mut self.state.snapshot.escaped;
            let before = escaped.clone();
            for (&(holder, held), &when) in &self.state.held {
                let has_escaped = escaped.get(&holder).copied().unwrap_or(Term::FALSE);
                let is_open = t.or(has_escaped, shown.has(t, Provenance::of(t, holder)));
                let entry = escaped.entry(held).or_insert(Term::FALSE);
                *entry = t.or(*entry, t.and(is_open, when));
            }
            if *escaped == before {
                break;
            }
        }
    }

    /// Only for such an argument does it matter whether a pointer from outside is based on it.
    fn is_noalias_anywhere(&self, index: usize) -> bool {
        let has = |view: &View| view.cx.attrs(view.own_attrs().param(index)).has(AttrKind::NoAlias);
        self.universe.views.iter().any(has)
    }

    pub(super) fn escapes(&self) -> Escapes {
        let possible = |entry: &(&u64, &Term)| *entry.1 != Term::FALSE;
        Escapes {
            locals: self
                .state
                .snapshot
                .escaped
                .iter()
                .filter(possible)
                .map(|(&x, &when)| (x, when))
                .collect(),
            arguments: self
                .state
                .escaped_arguments
                .iter()
                .filter(possible)
                .filter(|entry| self.is_noalias_anywhere(*entry.0 as usize))
                .map(|(&x, &when)| (x as usize, when))
                .collect(),
        }
    }
}
