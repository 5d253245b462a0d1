//! What code outside the function can reach.

use std::collections::BTreeMap;

use theriac_base::Op;

use theriac_smt::{Term, Terms};

use super::{Encoder, Role};
use crate::model::{Escapes, Lane, Provenance, Scope};

/// What a pointer leads to that code outside cannot reach without it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Secret {
    Local(u64),
    /// The right to access memory through this tracked argument.
    Basis(usize),
}

/// Adds a case to a condition. Returns whether that changed it.
fn widen<K: Ord>(t: &Terms, conditions: &mut BTreeMap<K, Term>, key: K, case: Term) -> bool {
    let condition = conditions.entry(key).or_insert(Term::FALSE);
    let before = std::mem::replace(condition, t.or(*condition, case));
    before != *condition
}

impl Encoder<'_, '_> {
    /// `condition` with one value chosen for each undef in it, for use in the state.
    fn with_undef_chosen(&mut self, mut condition: Term) -> Term {
        let at = self.site();
        self.out.choices.fix(self.t, [&mut condition].into_iter(), at);
        condition
    }

    /// What a pointer gives access to, each with the condition under which it does.
    fn secrets(&mut self, of: Provenance, condition: Term) -> Vec<(Secret, Term)> {
        let t = self.t;
        let locals = self.out.objects.locals_in(of.reach);
        let locals = locals.map(|(number, _)| (Secret::Local(number), of.is(t, number)));
        let bases = self.env.tracked.iter().map(|&x| (Secret::Basis(x), of.is_based_on(t, x)));
        let all: Vec<_> = locals.chain(bases).collect();
        all.into_iter()
            .map(|(secret, when)| (secret, self.with_undef_chosen(t.and(condition, when))))
            .filter(|entry| entry.1 != Term::FALSE)
            .collect()
    }

    /// Returns whether that is news.
    fn reveal(&mut self, secret: Secret, when: Term) -> bool {
        let (t, state) = (self.t, &mut self.state);
        match secret {
            Secret::Local(number) => {
                widen(t, &mut state.open_to_writes, number, when);
                widen(t, &mut state.snapshot.escaped, number, when)
            }
            Secret::Basis(index) => widen(t, &mut state.escaped_arguments, index as u64, when),
        }
    }

    /// Gives code outside a pointer, if `condition` holds.
    pub(super) fn escape(&mut self, of: Provenance, condition: Term) {
        for (secret, when) in self.secrets(of, condition) {
            self.reveal(secret, when);
        }
    }

    /// Gives code outside a pointer through which it may only read.
    pub(super) fn escape_for_reading(&mut self, of: Provenance) {
        for (secret, when) in self.secrets(of, Term::TRUE) {
            match secret {
                Secret::Local(number) => {
                    widen(self.t, &mut self.state.snapshot.escaped, number, when)
                }
                Secret::Basis(_) => self.reveal(secret, when),
            };
        }
    }

    /// `ptrtoint` lets any code make a pointer to the object, unless the integer is only compared.
    pub(super) fn expose(&mut self, pointer: Lane) {
        let (view, inst) = (self.view, self.inst);
        let is_only_compared = view.op(inst) == Op::PtrToInt
            && view.operand(inst, 0).is_local()
            && view.users(inst).all(|user| view.op(user) == Op::ICmp);
        let basis = if is_only_compared { self.env.nothing } else { pointer.provenance }.basis;
        self.escape(Provenance { basis, ..pointer.provenance }, Term::TRUE);
        self.has_exposed_locals |=
            self.role == Role::Source && pointer.provenance.reach.has_locals();
    }

    /// A pointer in a local object escapes only when that object does.
    pub(super) fn note_stored(&mut self, stored: Provenance, into: Provenance, condition: Term) {
        for (secret, when) in self.secrets(stored, condition) {
            self.note_held(secret, into, when);
        }
    }

    fn note_held(&mut self, secret: Secret, into: Provenance, condition: Term) {
        let t = self.t;
        let in_the_open = self.with_undef_chosen(t.and(condition, t.not(into.is_local(t))));
        if in_the_open != Term::FALSE {
            self.reveal(secret, in_the_open);
        }
        for (holder, when) in self.secrets(into, condition) {
            if let Secret::Local(holder) = holder {
                widen(t, &mut self.state.held, (holder, secret), when);
            }
        }
    }

    pub(super) fn note_copied(&mut self, from: Provenance, into: Provenance) {
        let t = self.t;
        for ((holder, secret), when) in self.state.held.clone() {
            let condition = t.and(when, from.is(t, holder));
            if condition != Term::FALSE {
                self.note_held(secret, into, condition);
            }
        }
    }

    /// Lets escape whatever is held by an object that has escaped or is `shown`.
    pub(super) fn close_escapes(&mut self, shown: &Scope) {
        let (t, held) = (self.t, self.state.held.clone());
        let mut holders: Vec<Secret> = held.keys().map(|key| Secret::Local(key.0)).collect();
        holders.dedup();
        let is_chained = held.keys().any(|key| holders.contains(&key.1));
        for _ in 0..if is_chained { holders.len() } else { 1 } {
            let mut has_news = false;
            for (&(holder, secret), &when) in &held {
                let has_escaped = self.state.snapshot.escaped.get(&holder).copied();
                let is_shown = shown.has(t, Provenance::of(t, holder));
                let is_open = t.and(t.or(has_escaped.unwrap_or(Term::FALSE), is_shown), when);
                has_news |= is_open != Term::FALSE && self.reveal(secret, is_open);
            }
            if !has_news {
                break;
            }
        }
    }

    /// It matters only for a `noalias` argument whether a pointer from outside is based on it.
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
                .filter(|entry| self.env.is_noalias(*entry.0 as usize))
                .map(|(&x, &when)| (x as usize, when))
                .collect(),
        }
    }
}
