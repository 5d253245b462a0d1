//! Entering and leaving the function, and the promises that it makes about itself.

use theriac_ir::classes::Class;
use theriac_ir::{Attr, AttrKind, Captures, MemoryKind, ModRef, Value, View};
use theriac_smt::Term;

use super::attributes::{CallPromises, ParameterPromises, ValuePromises};
use super::state::{State, merge};
use super::{Encoder, Exit, Role};
use crate::Stop;
use crate::interface::Feature;
use crate::model::{Change, Family, Lane, Lanes, OBJECT_BITS, Provenance, Scope, Storage, Symbol};

/// What is given away of a pointer.
#[derive(Clone, Copy, PartialEq)]
pub enum Leak<'p> {
    Nullness,
    Address,
    Stored,
    Returned,
    Passed(&'p ParameterPromises),
}

fn parameter(view: View, index: usize) -> ParameterPromises {
    ParameterPromises::new(&[view.cx.attrs(view.own_attrs().param(index))])
}

impl Encoder<'_, '_> {
    pub(super) fn own_parameter(&self, index: usize) -> ParameterPromises {
        parameter(self.view, index)
    }

    pub(super) fn source_parameter(&self, index: usize) -> ParameterPromises {
        parameter(self.env.views[0], index)
    }

    /// Whether this is the target, and it has a function attribute that the source lacks.
    pub(super) fn newly_promises(&self, kind: AttrKind) -> bool {
        self.view.function_attrs().has(kind) && !self.env.views[0].function_attrs().has(kind)
    }

    pub(super) fn enter(&mut self) -> Result<(), Stop> {
        let view = self.view;
        if self.newly_promises(AttrKind::Speculatable) {
            return Err(Stop::unsupported("`speculatable` on the target only"));
        }
        let noalias_result =
            |view: View| view.cx.attrs(view.own_attrs().result).has(AttrKind::NoAlias);
        if noalias_result(view) && !noalias_result(self.env.views[0]) {
            return Err(Stop::unsupported("a `noalias` result on the target only"));
        }
        for argument in view.function.arguments() {
            self.inst = argument;
            let lanes = self.argument(argument)?;
            self.define(argument, lanes);
        }
        Ok(())
    }

    fn argument(&mut self, argument: Value) -> Result<Lanes, Stop> {
        let (t, view, env, index) = (self.t, self.view, self.env, argument.index());
        let attrs = view.cx.attrs(view.own_attrs().param(index));
        if [AttrKind::InAlloca, AttrKind::Preallocated, AttrKind::SwiftError]
            .iter()
            .any(|&x| attrs.has(x))
        {
            return Err(Stop::unsupported("`inalloca`, `preallocated` and `swifterror` arguments"));
        }
        let source = env.views[0];
        let source_attrs = source.cx.attrs(source.own_attrs().param(index));
        // Where the source would be undefined, the target need not be looked at.
        let may_be_undefined = !ValuePromises::new(source, &[source_attrs]).is_defined;
        let mut masked = Vec::new();
        for (lane, leaf) in self.leaves(view.ty(argument))?.into_iter().enumerate() {
            let variable = |symbol: fn(usize, usize) -> Symbol, width| {
                env.symbols.variable(symbol(index, lane), width)
            };
            let mut value = env.scalar(variable(Symbol::Input, leaf.width), Term::FALSE);
            if leaf.ty.is_pointer() {
                let object = Provenance::outer(t, variable(Symbol::InputObject, OBJECT_BITS - 1));
                value.provenance = env.incoming(value.bits, object);
            }
            let mut mask = t.zero(leaf.width);
            if may_be_undefined && self.settings.undef_inputs {
                mask = variable(Symbol::InputUndefBits, leaf.width);
                self.arguments_are_defined = t.and(self.arguments_are_defined, t.is_zero(mask));
            }
            if may_be_undefined && self.settings.poison_inputs {
                value.poison = variable(Symbol::InputIsPoison, 1);
            }
            masked.push((value, mask));
        }
        let lanes = self.with_undef_bits(&masked, |_, lane, _| Family::Input(index, lane));
        self.out.arguments.push(lanes.clone());
        let promises = ValuePromises::new(view, &[attrs]);
        self.note_lasting(&promises, &lanes);
        let mut lanes = self.apply_promises(&promises, view.ty(argument), lanes)?;
        if view.function_has(AttrKind::NoCreateUndefOrPoison) {
            let is_poison = t.or_all(lanes.iter().map(|lane| lane.poison));
            let is_poison = self.out.choices.as_defined(t, is_poison);
            self.arguments_are_defined = t.and(self.arguments_are_defined, t.not(is_poison));
        }
        if let Some(ty) = attrs.ty(AttrKind::ByVal) {
            let align = attrs.int(AttrKind::Align).unwrap_or(view.cx.abi_align(ty).bytes());
            let size = env.address(self.alloc_size(ty)?);
            let copy = self.allocate(Storage::Argument, size, align)?;
            let copy = self.placed(copy);
            let (to, from, addresses) =
                (copy.provenance, lanes[0].provenance, [copy.bits, lanes[0].bits]);
            self.change(Change::Copy { to, from, addresses, length: size, align: 1 });
            lanes[0] = copy;
        } else if attrs.has(AttrKind::Writable) && promises.dereferenceable > 0 {
            self.undefined_if(t.not(self.out.objects.is_writable(env, lanes[0].provenance)));
            self.touch(lanes[0], env.address(promises.dereferenceable), true);
        } else if attrs.has(AttrKind::Writable) {
            let feature = Feature::new(Some(Class::Promise), "`writable`", index);
            self.mark_if(Term::TRUE, feature, Vec::new());
        }
        if let Some(Attr::Initializes(ranges)) = attrs.get(AttrKind::Initializes) {
            // Until it is written, such a byte reads as poison through this pointer. To make it so
            // through every pointer is too harsh, which is sound only in the target.
            self.doubt_if(Term::TRUE, "`initializes` is modelled only roughly");
            let is_poisoned = attrs.has(AttrKind::NoAlias) || self.role == Role::Target;
            for &(low, high) in ranges.iter().filter(|_| is_poisoned) {
                let start = env.displace(lanes[0].bits, env.address(low as u64));
                self.poison_range(
                    lanes[0].provenance,
                    start,
                    env.address(high.wrapping_sub(low) as u64),
                );
            }
        }
        if env.tracked.contains(&index) {
            lanes[0].provenance = lanes[0].provenance.based_on(t, index);
        }
        Ok(lanes)
    }

    pub(super) fn return_instruction(&mut self) -> Result<(), Stop> {
        let (t, view) = (self.t, self.view);
        let mut lanes = Lanes::new();
        if !view.operands(self.inst).is_empty() {
            lanes = self.operand_at(0)?;
        }
        let has_returned = |&argument: &Value| {
            view.argument_attrs(argument).is_some_and(|x| x.has(AttrKind::Returned))
        };
        if let Some(argument) = view.function.arguments().find(has_returned) {
            let expected = self.operand(argument)?;
            let is_alike = view.ty(argument) == view.result_type();
            self.unmodelled_if(t.bool(!is_alike), "`returned` on an argument of another type");
            let is_copied = view.argument_attrs(argument).is_some_and(|x| x.has(AttrKind::ByVal));
            self.unmodelled_if(t.bool(is_copied), "`returned` on a `byval` argument");
            let differs = |(a, b): (&Lane, &Lane)| {
                t.and(t.not(t.or(a.poison, b.poison)), t.ne(a.bits, b.bits))
            };
            // Two uses of an undef argument differ, and that breaks no promise.
            if is_alike && view.operand(self.inst, 0) != argument {
                self.undefined_if(t.or_all(lanes.iter().zip(&expected).map(differs)));
            }
        }
        for (number, local) in &self.out.objects.locals {
            if local.storage != Storage::Heap {
                self.state.snapshot.alive.remove(number);
            }
        }
        if view.function_has(AttrKind::NoCreateUndefOrPoison) {
            let is_broken = self.sample_and_check(lanes.clone()).1;
            self.out.depends_on_undef_bits = true;
            self.undefined_if(t.and(self.arguments_are_defined, is_broken));
        }
        let promises = ValuePromises::new(view, &[view.cx.attrs(view.own_attrs().result)]);
        let lanes = self.apply_promises(&promises, view.result_type(), lanes)?;
        for &lane in &lanes {
            self.leak(lane, Leak::Returned);
            self.escape(lane.provenance, Term::TRUE);
        }
        self.undefined_if(t.bool(view.function_attrs().has(AttrKind::NoReturn)));
        self.forget_dead_stores(&[AttrKind::DeadOnReturn]);
        self.end_if(Term::TRUE);
        self.returns.push((self.state.clone(), lanes));
        Ok(())
    }

    /// Lets an exception leave the function if `condition` holds.
    pub(super) fn unwind_if(&mut self, condition: Term, exception: Lanes) {
        if self.view.function_attrs().has(AttrKind::NoUnwind) {
            return self.undefined_if(condition);
        }
        let before = self.state.clone();
        // Unlike two returns, this and a later exit can lie on one path of branches.
        self.state.assume(self.t, self.t.and(before.running, condition));
        self.state.running = Term::TRUE;
        self.forget_dead_stores(&[AttrKind::DeadOnReturn, AttrKind::DeadOnUnwind]);
        self.end_if(Term::TRUE);
        let state = std::mem::replace(&mut self.state, before);
        self.unwinds.push((state, exception));
    }

    fn forget_dead_stores(&mut self, kinds: &[AttrKind]) {
        for &index in &self.env.tracked {
            if kinds.iter().any(|&kind| self.own_parameter(index).has(kind)) {
                self.poison_stores_through(index);
            }
        }
    }

    pub(super) fn leave(&mut self) {
        let [returns, unwinds] = [&mut self.returns, &mut self.unwinds].map(std::mem::take);
        (self.out.returned, self.out.unwound) = (self.exit(returns), self.exit(unwinds));
    }

    fn exit(&mut self, all: Vec<(State, Lanes)>) -> Option<Exit> {
        let (state, value) = merge(self.t, self.store, all)?;
        self.state = state;
        self.close_escapes(&Scope::default());
        let is_on_heap = |number: &u64| self.out.objects.locals[number].storage == Storage::Heap;
        let escaped = self.state.snapshot.escaped.iter().filter(|entry| is_on_heap(entry.0));
        let objects =
            escaped.map(|(&number, &when)| (Provenance::of(self.t, number), when)).collect();
        let visible = Scope { all_outer: true, objects };
        Some(Exit { guard: self.guard(), value, snapshot: self.state.snapshot.clone(), visible })
    }

    /// Holds an access to what the function's own attributes allow.
    pub(super) fn check_own_access(&mut self, of: Provenance, access: ModRef, happens: Term) {
        let t = self.t;
        let effects = self.view.function_attrs().memory();
        let is_constant = match access.writes() {
            true => Term::FALSE,
            false => t.not(self.out.objects.is_writable(self.env, of)),
        };
        let counts = t.not(t.or(of.is_local(t), is_constant));
        let is_argument = t.not(t.is_zero(of.basis));
        let other = effects.get(MemoryKind::Other).union(effects.get(MemoryKind::Errno));
        let mut limits = vec![
            (effects.get(MemoryKind::Argument), t.and(counts, is_argument)),
            (other, t.and(counts, t.not(is_argument))),
        ];
        for &index in &self.env.tracked {
            limits.push((self.own_parameter(index).access, of.is_based_on(t, index)));
        }
        for (allowed, applies) in
            limits.into_iter().filter(|limit| limit.0.intersect(access) != access)
        {
            if allowed == ModRef::WRITE {
                self.perhaps_undefined_if(t.and(happens, applies), "write-only memory is read");
            } else {
                self.undefined_if(t.and(happens, applies));
            }
        }
    }

    /// Holds the use of a pointer to what the attributes of the argument it is based on allow.
    /// Where both functions promise the same, the comparison of what they give away suffices.
    pub(super) fn leak(&mut self, pointer: Lane, how: Leak) {
        let (t, source) = (self.t, self.env.views[0]);
        for &index in &self.env.tracked {
            let (own, inherited) = (self.own_parameter(index), parameter(source, index));
            let (needed, allowed) = match how {
                Leak::Nullness => (Captures::ADDRESS_IS_NULL, own.captures.other()),
                Leak::Address => (Captures::ADDRESS, own.captures.other()),
                Leak::Stored => (Captures::ALL.other(), own.captures.other()),
                Leak::Returned => {
                    (Captures::ALL.other(), own.captures.returned() | own.captures.other())
                }
                Leak::Passed(callee) => (callee.captures.other(), own.captures.other()),
            };
            let is_based = t.and(t.not(pointer.poison), pointer.provenance.is_based_on(t, index));
            let is_captured = needed & !allowed != 0;
            let may_be_misused = match how {
                Leak::Passed(callee) => !callee.implies(&own) || own.is_noalias,
                _ => how == Leak::Stored,
            };
            if self.role == Role::Source {
                let is_doubtful = is_captured && !matches!(how, Leak::Nullness);
                self.doubt_if(
                    t.and(t.bool(is_doubtful), is_based),
                    "the source may break `captures`",
                );
            } else if is_captured && own.captures != inherited.captures
                || may_be_misused && !inherited.implies(&own)
            {
                self.break_promise_if(is_based, &format!("an attribute on argument {index}"));
            }
        }
    }

    /// Holds a call to what the target promises about itself, and the source does not.
    pub(super) fn check_own_call(&mut self, callee: &CallPromises, arguments: &[Lane]) {
        let (t, source) = (self.t, self.env.views[0]);
        let (own, inherited) =
            (self.view.function_attrs().memory(), source.function_attrs().memory());
        let exceeds = |access: ModRef, kind| {
            let possible = access.intersect(inherited.get(kind));
            possible.intersect(own.get(kind)) != possible
        };
        let on_arguments = callee.effects.get(MemoryKind::Argument);
        let beyond_arguments =
            MemoryKind::ALL[1..].iter().any(|&kind| exceeds(callee.effects.get(kind), kind));
        let through = |pointer: &Lane| {
            let of = pointer.provenance;
            let [as_argument, as_other] =
                [MemoryKind::Argument, MemoryKind::Other].map(|x| t.bool(exceeds(on_arguments, x)));
            let is_exempt = t.or(of.is_local(t), t.not(self.out.objects.is_writable(self.env, of)));
            t.and(t.not(is_exempt), t.ite(t.is_zero(of.basis), as_other, as_argument))
        };
        let through_arguments =
            if own == inherited { Term::FALSE } else { t.or_all(arguments.iter().map(through)) };
        let lacks = |kind| self.newly_promises(kind) && !callee.has(kind);
        let touches_memory = callee.effects.overall() != ModRef::NONE;
        let is_new_noalias = |&index: &usize| {
            self.own_parameter(index).is_noalias && !parameter(source, index).is_noalias
        };
        let flags = [AttrKind::NoSync, AttrKind::NoRecurse, AttrKind::NoCallback];
        let frees = self.newly_promises(AttrKind::NoFree) && callee.may_free();
        let shares = touches_memory && self.env.tracked.iter().any(is_new_noalias);
        let broken = (flags.into_iter().find(|&kind| lacks(kind)))
            .or(frees.then_some(AttrKind::NoFree))
            .or(shares.then_some(AttrKind::NoAlias));
        let condition = t.or(t.bool(beyond_arguments || broken.is_some()), through_arguments);
        self.break_promise_if(
            condition,
            &format!("`{}`", broken.unwrap_or(AttrKind::Memory).name()),
        );
    }

    /// Records that the current instruction may break a promise that only the target makes.
    fn break_promise_if(&mut self, condition: Term, promise: &str) {
        if self.settings.is_strict {
            self.object_if(condition, format!("the target adds {promise}, which may not hold"));
        } else {
            self.undefined_if(condition);
        }
    }
}
