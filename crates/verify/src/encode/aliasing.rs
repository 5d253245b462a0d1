//! The promises of `noalias`, alias scopes and TBAA.

use theriac_base::Op;
use theriac_interp::{scope_list, scopes_exclude, types_are_disjoint};
use theriac_ir::{Metadata, MetadataKind, Value};
use theriac_smt::Term;

use super::Encoder;
use crate::model::{Change, Lane};

pub struct Access {
    guard: Term,
    pointer: Lane,
    size: Term,
    writes: bool,
    tbaa: Option<Metadata>,
    /// The access's `!alias.scope` and `!noalias` lists.
    scopes: [Option<Metadata>; 2],
    /// How often its scopes had been declared, each declaration starting them anew.
    declarations: Vec<(Metadata, u32)>,
}

impl Encoder<'_, '_> {
    /// Records the undefined behaviour of overlapping with an access that is promised not to.
    pub(super) fn check_aliasing(&mut self, pointer: Lane, size: Term, writes: bool) {
        let (t, view, inst) = (self.t, self.view, self.inst);
        let noalias: Vec<usize> = self
            .env
            .tracked
            .iter()
            .copied()
            .filter(|&x| self.own_parameter(x).is_noalias)
            .collect();
        let scopes =
            [MetadataKind::ALIAS_SCOPE, MetadataKind::NOALIAS].map(|x| view.attachment(inst, x));
        let tbaa =
            view.attachment(inst, MetadataKind::TBAA).filter(|_| view.access(inst).is_some());
        if self.env.tracked.is_empty() && scopes == [None, None] && tbaa.is_none() {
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
}
