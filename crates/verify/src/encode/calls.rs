//! Calls of functions whose bodies are not looked at.

use theriac_base::{Flags, Op};
use theriac_ir::Detail;
use theriac_ir::classes::Class;
use theriac_ir::{
    Attr, AttrKind, Captures, Constant, MemoryEffects, MemoryKind, MetadataKind, ModRef, TailKind,
    Type,
};
use theriac_smt::Term;

use super::attributes::{CallPromises, ParameterPromises};
use super::compute::Computation;
use super::contract::Contract;
use super::frame::Leak;
use super::state::COUNTER_BITS;
use super::{Call, Callee, Encoder, Leaf, Passed, Role, allocation};
use crate::Stop;
use crate::interface::Feature;
use crate::model::{Change, Escapes, Lanes, Provenance, Scope, Symbol, global_name};
use crate::refinement::{Comparison, Witness};

/// Events count up from one, and queries from here.
const FIRST_QUERY: u64 = 1 << (COUNTER_BITS - 1);
const MAX_CALLS: usize = 8000;
/// The lanes of a reply from here on are those of the exception.
pub const EXCEPTION_LANE: u64 = 1 << 15;

/// The function that returns its argument. An expansion calls it to keep what attributes say.
pub const COPY: &str = "llvm.ssa.copy";

pub fn is_copy(view: theriac_ir::View, inst: theriac_ir::Value) -> bool {
    let callee = view.callee(inst).and_then(|callee| view.cx.constant(callee));
    matches!(callee, Some(Constant::Undeclared { name, .. }) if **name == *COPY)
}

/// The scalars of the result and then of each argument.
pub type Signature = Vec<Vec<Type>>;

pub(super) struct Request {
    pub callee: Callee,
    signature: Signature,
    arguments: Vec<Passed>,
    pub promises: CallPromises,
    contract: Contract,
    result_type: Type,
}

fn is_event(promises: &CallPromises) -> bool {
    let beyond_arguments = promises.effects.with(MemoryKind::Argument, ModRef::NONE);
    let is_tame = promises.has(AttrKind::WillReturn) && promises.has(AttrKind::NoUnwind);
    beyond_arguments.overall().writes()
        || promises.effects.overall().writes() && !is_tame
        || promises.has(AttrKind::NoReturn)
        || promises.has_fresh_result
        || promises.keeps_its_place
}

impl Encoder<'_, '_> {
    /// A `call` or an `invoke`. What follows is where it has returned.
    pub(super) fn call(&mut self) -> Result<Lanes, Stop> {
        let (view, inst) = (self.view, self.inst);
        if view.call_has(inst, AttrKind::ReturnsTwice) {
            return Err(Stop::unsupported("`returns_twice`"));
        }
        let arguments = self.call_arguments()?;
        let calls_before = self.out.calls.len();
        let built_in = match (allocation::request(view, inst), view.other_intrinsic_name(inst)) {
            _ if is_copy(view, inst) => arguments.first().cloned(),
            (_, Some(name)) => self.other_intrinsic(name, &arguments)?,
            _ if self.must_stay_a_call() => None,
            (Some(request), _) => Some(self.allocation_call(request, arguments.clone())?),
            _ => self.library_call(&arguments)?,
        };
        let mut result = match built_in {
            Some(result) => result,
            None => self.call_unknown(&arguments, |_| ())?,
        };
        let returned = match self.out.calls.get(calls_before) {
            Some(call) => call.promises.returned,
            None => view.first_param_with(inst, AttrKind::Returned),
        };
        if let Some(index) = returned.filter(|&index| index < arguments.len()) {
            let is_copied = view.param_attr(inst, index, AttrKind::ByVal).is_some();
            self.unmodelled_if(self.t.bool(is_copied), "`returned` on a `byval` argument");
            let operands = &view.call_arguments(inst)[index..=index];
            let (ty, flags, detail) = (view.ty(inst), Flags::NONE, Detail::None);
            result = arguments[index].clone();
            if view.ty(operands[0]) != ty {
                result = self.compute(
                    Computation { op: Op::BitCast, ty, flags, detail, operands },
                    vec![result],
                )?;
            }
            let at = self.site();
            self.out.choices.refresh(
                self.t,
                result.iter_mut().flat_map(crate::model::Lane::terms_mut),
                at,
            );
        }
        let result = self.apply_fast_math(result)?;
        self.apply_result_promises(result)
    }

    /// Whether the current call says more than the meaning of a known callee covers.
    pub(super) fn must_stay_a_call(&self) -> bool {
        let (view, inst) = (self.view, self.inst);
        let is_musttail = view.call_site(inst).is_some_and(|site| site.tail == TailKind::MustTail);
        view.has_bundles(inst)
            || self.settings.is_strict && (is_musttail || self.is_tied_to_place())
    }

    /// Leaves the call to the world, once `describe` has added what is known of it.
    pub(super) fn call_unknown(
        &mut self,
        arguments: &[Lanes],
        describe: impl FnOnce(&mut Request),
    ) -> Result<Lanes, Stop> {
        let mut request = self.request(arguments)?;
        describe(&mut request);
        let result = self.ask_world(request)?;
        let (t, view, inst) = (self.t, self.view, self.inst);
        let is_alignment =
            |&index: &usize| view.param_attr(inst, index, AttrKind::AllocAlign).is_some();
        if let Some(index) = (0..arguments.len()).find(is_alignment)
            && view.ty(inst).is_pointer()
        {
            let (asked, pointer) = (self.fixed(arguments[index].clone())[0], result[0]);
            let align = t.zext_or_trunc(asked.bits, self.env.width);
            let is_valid = t.not(t.or(asked.poison, pointer.poison));
            self.undefined_if(t.and(is_valid, t.not(self.is_aligned_or_null(pointer.bits, align))));
        }
        Ok(result)
    }

    fn callee(&mut self) -> Result<Callee, Stop> {
        let (t, view, inst) = (self.t, self.view, self.inst);
        let callee = view.callee(inst).ok_or_else(|| self.unsupported_instruction())?;
        if let Some(Constant::InlineAsm(asm)) = view.cx.constant(callee) {
            self.doubt_if(Term::TRUE, "what inline assembly does is not known");
            return Ok(Callee::Special(format!("{asm:?}").into_bytes().into()));
        }
        let function =
            callee.as_global().and_then(|id| Some((id, view.cx.global(id).as_function()?)));
        if let Some((id, header)) = function {
            let convention = view.call_site(inst).map_or(0, |site| site.calling_convention);
            let fits =
                view.called_function(inst).is_some() && header.calling_convention == convention;
            self.doubt_if(t.bool(!fits), "a call does not match its callee's type or convention");
            let label = "a call that does not match its callee's type or convention";
            let mismatch = Feature::new(Some(Class::Promise), label, "");
            self.mark_if(t.bool(!fits), mismatch, vec![self.state.events]);
            let name = global_name(view.cx, id);
            let (global, shown) = (view.cx.global(id), String::from_utf8_lossy(&name));
            if view.library_function(inst).is_some() || name.starts_with(b"llvm.") {
                self.doubt_if(Term::TRUE, format!("what @{shown} does is not known"));
            } else if header.has_body && !view.cx.is_interposable(global) {
                self.doubt_if(Term::TRUE, format!("the body of @{shown} was not read"));
            }
            return Ok(Callee::Named(name));
        }
        let pointer = self.operand(callee)?;
        let pointer = self.require_defined(pointer)[0];
        self.undefined_if(t.and(t.bool(!self.env.null_is_valid), t.is_zero(pointer.bits)));
        if let Some(list) = view.attachment(inst, MetadataKind::CALLEES) {
            let (mut is_listed, mut has_object) = (Term::FALSE, Term::FALSE);
            for listed in (0..).map_while(|index| view.cx.metadata.tuple_constant(list, index)) {
                let listed = self.constant(listed)?[0];
                let is_it = t.eq(listed.bits, pointer.bits);
                let is_derived = listed.provenance.same_object(t, pointer.provenance);
                is_listed = t.or(is_listed, is_it);
                has_object = t.or(has_object, t.and(is_it, is_derived));
            }
            self.undefined_if(t.not(is_listed));
            // A run finds the callee by the pointer's object.
            self.doubt_if(t.not(has_object), "a callee has the address of a function, and no more");
        }
        Ok(Callee::Pointer(pointer))
    }

    fn request(&mut self, arguments: &[Lanes]) -> Result<Request, Stop> {
        let (view, inst) = (self.view, self.inst);
        use AttrKind::{ByVal, InAlloca, Preallocated, SwiftError};
        let mut signature = vec![self.scalar_types(view.ty(inst))?];
        let mut passed = Vec::new();
        for (index, lanes) in arguments.iter().enumerate() {
            let attr = |kind| view.param_attr(inst, index, kind);
            if attr(InAlloca).or(attr(Preallocated)).or(attr(SwiftError)).is_some() {
                return Err(Stop::unsupported(
                    "`inalloca`, `preallocated` or `swifterror` arguments",
                ));
            }
            signature.push(self.scalar_types(view.ty(view.operand(inst, index)))?);
            passed.push(match attr(ByVal) {
                Some(&Attr::Type(_, ty)) => Passed::Contents(lanes[0], self.alloc_size(ty)?),
                _ => Passed::Value(lanes.clone()),
            });
        }
        let (callee, mut promises) = (self.callee()?, CallPromises::of_call(view, inst));
        if let Some(Constant::InlineAsm(asm)) =
            view.callee(inst).and_then(|callee| view.cx.constant(callee))
            && asm.side_effects
        {
            promises.effects = promises.effects.with(MemoryKind::Inaccessible, ModRef::READ_WRITE);
        }
        // The callee gets the operands of bundles as further arguments, of which nothing is promised.
        for &operand in view.bundles(inst).flat_map(|bundle| bundle.1) {
            signature.push(self.scalar_types(view.ty(operand))?);
            passed.push(Passed::Value(self.operand(operand)?));
            promises.parameters.push(ParameterPromises::new(&[]));
        }
        if let Some(constraint) = self.call_constraint() {
            self.note_constraint(constraint);
            promises.keeps_its_place = true;
        }
        let (contract, result_type) = (self.contract(), view.ty(inst));
        Ok(Request { callee, signature, arguments: passed, promises, contract, result_type })
    }

    pub(super) fn scalar_types(&self, ty: Type) -> Result<Vec<Type>, Stop> {
        Ok(self.leaves(ty)?.iter().map(|leaf| leaf.ty).collect())
    }

    /// An event that touches no memory of the program's.
    pub(super) fn hidden_event(
        &mut self,
        callee: Callee,
        arguments: Vec<Lanes>,
        flags: &[AttrKind],
        result_type: Type,
    ) -> Result<Lanes, Stop> {
        let effects = MemoryEffects::only(MemoryKind::Inaccessible, ModRef::READ_WRITE);
        self.hidden_call(callee, arguments, CallPromises::new(effects, flags), result_type)
    }

    /// A call that stands for an instruction which is none.
    pub(super) fn hidden_call(
        &mut self,
        callee: Callee,
        arguments: Vec<Lanes>,
        promises: CallPromises,
        result_type: Type,
    ) -> Result<Lanes, Stop> {
        let widths =
            |lanes: &Lanes| lanes.iter().map(|lane| Type::int(self.t.width(lane.bits))).collect();
        let result = self.scalar_types(result_type)?;
        let signature = [result].into_iter().chain(arguments.iter().map(widths)).collect();
        let (arguments, contract) =
            (arguments.into_iter().map(Passed::Value).collect(), Contract::default());
        self.ask_world(Request { callee, signature, arguments, promises, contract, result_type })
    }

    /// A target call is the same call as the source's, so it keeps whatever the source promised.
    fn inherited_promises(&self, request: &Request) -> Option<CallPromises> {
        let same_callee = |call: &&Call| match (&call.callee, &request.callee) {
            (Callee::Pointer(_), Callee::Pointer(_)) => call.signature == request.signature,
            (a, b) => a == b && call.signature == request.signature,
        };
        let mut calls = self.source?.calls.iter().filter(same_callee);
        let first = &calls.next()?.promises;
        let is_uniform = calls.all(|call| call.promises == *first);
        (is_uniform && first.implies(&request.promises))
            .then(|| CallPromises { is_tail: request.promises.is_tail, ..first.clone() })
    }

    /// The objects that a callee may read or write, and those that it may write.
    fn scopes(&mut self, request: &Request, promises: &CallPromises) -> [Scope; 2] {
        let (t, nothing) = (self.t, self.env.nothing);
        let [on_arguments, elsewhere] =
            [MemoryKind::Argument, MemoryKind::Other].map(|x| promises.effects.get(x));
        let elsewhere = elsewhere.union(promises.effects.get(MemoryKind::Errno));
        let (mut pointers, mut copied) = (Vec::new(), Scope::default());
        let (view, is_call) = (self.view, self.view.op(self.inst).has_callee());
        let operands = if is_call { view.call_arguments(self.inst) } else { &[] };
        for (index, (argument, own)) in
            request.arguments.iter().zip(&promises.parameters).enumerate()
        {
            // `argmem` does not cover the pointers inside an aggregate.
            let is_aggregate = operands.get(index).is_some_and(|&x| view.ty(x).is_aggregate());
            let allowed = if is_aggregate { elsewhere } else { on_arguments };
            match argument {
                Passed::Contents(pointer, size) => {
                    self.check_access(*pointer, self.env.address(*size), 1, ModRef::READ);
                    copied.objects.push((pointer.provenance, Term::TRUE));
                }
                Passed::Value(lanes) => {
                    for lane in
                        self.fixed(lanes.clone()).into_iter().filter(|x| x.provenance != nothing)
                    {
                        self.leak(lane, Leak::Passed(own));
                        match own.kept_provenance() {
                            0 => {}
                            Captures::READ_PROVENANCE => self.escape_for_reading(lane.provenance),
                            _ => self.escape(lane.provenance, Term::TRUE),
                        }
                        pointers.push((lane, own.access.intersect(allowed)));
                    }
                }
            }
        }
        self.check_own_call(promises, &pointers.iter().map(|entry| entry.0).collect::<Vec<_>>());
        let passed = |wanted: fn(ModRef) -> bool| {
            let chosen = pointers.iter().filter(move |entry| wanted(entry.1));
            chosen.map(|entry| (entry.0.provenance, Term::TRUE))
        };
        copied.objects.extend(passed(ModRef::reads));
        self.close_escapes(&copied);
        type Test = fn(ModRef) -> bool;
        let tests: [(Test, _); 2] = [
            (|access| access != ModRef::NONE, &self.state.snapshot.escaped),
            (ModRef::writes, &self.state.open_to_writes),
        ];
        tests.map(|(wanted, escaped)| {
            let escaped = escaped
                .iter()
                .filter(|entry| wanted(elsewhere) && *entry.1 != Term::FALSE)
                .map(|(&x, &when)| (Provenance::of(t, x), when));
            let is_variable = |entry: &(Provenance, Term)| {
                entry
                    .0
                    .known_object(t)
                    .and_then(|x| self.env.global(x))
                    .is_none_or(|x| !x.is_constant)
            };
            Scope {
                all_outer: wanted(elsewhere),
                objects: passed(wanted).filter(is_variable).chain(escaped).collect(),
            }
        })
    }

    fn ask_world(&mut self, request: Request) -> Result<Lanes, Stop> {
        let t = self.t;
        if self.out.calls.len() >= MAX_CALLS {
            return Err(Stop::Unknown(format!("more than {MAX_CALLS} calls")));
        }
        let promises =
            self.inherited_promises(&request).unwrap_or_else(|| request.promises.clone());
        let [visible, written] = self.scopes(&request, &promises);
        if self.has_exposed_locals && visible.all_outer {
            self.doubt_if(
                Term::TRUE,
                "a callee may or may not reach a local whose address was taken",
            );
        }
        let passed_bases: Vec<Provenance> =
            request.arguments.iter().flat_map(Passed::lanes).map(|lane| lane.provenance).collect();
        let (one, position) = (t.int(COUNTER_BITS, 1), self.state.events);
        let mut call = Call {
            inst: self.inst,
            guard: self.guard(),
            id: t.add(position, one),
            is_event: is_event(&promises),
            position,
            positions: self.state.event_bounds,
            signature: request.signature,
            callee: request.callee,
            arguments: request.arguments,
            promises,
            contract: request.contract,
            visible,
            before: self.state.snapshot.clone(),
        };
        if call.promises.is_tail {
            let sees_stack = call.sees_stack(self.env, &self.out.objects);
            self.doubt_if(
                t.and(t.bool(self.role == Role::Source), sees_stack),
                "a tail call can reach its caller's stack",
            );
        }
        if call.is_event {
            self.state.events = call.id;
            self.state.event_bounds = call.positions.map(|bound| bound + 1);
        } else {
            self.identify_query(&mut call)?;
        }
        self.check_contract(&call);
        if call.is_event && call.visible.all_outer && !call.promises.has(AttrKind::NoSync) {
            self.state.barriers = t.add(self.state.barriers, one);
        }
        let (id, promises) = (call.id, call.promises.clone());
        self.out.calls.push(call);

        let escapes = self.escapes();
        if !written.is_empty() {
            let spared = self.spared_arguments(&passed_bases);
            self.change(Change::Clobber {
                epoch: id,
                scope: written,
                escapes: escapes.clone(),
                spared,
            });
        }
        if promises.may_free() && is_event(&promises) {
            self.state.snapshot.freeing_calls = t.add(self.state.snapshot.freeing_calls, one);
        }
        if !promises.has(AttrKind::Speculatable) {
            self.end_call(id, &promises, &request.promises)?;
        }
        let mut result = self.reply(id, 0, &self.leaves(request.result_type)?, &escapes);
        if promises.has_fresh_result && request.result_type.is_pointer() {
            result[0].provenance = self.fresh_result(id, result[0].bits, escapes)?;
        }
        if !self.env.undef_inputs {
            return Ok(result);
        }
        let masked = (0..).zip(result).map(|(index, lane)| {
            let (symbols, width) = (self.env.symbols, t.width(lane.bits));
            (lane, symbols.apply(Symbol::ReplyUndefBits, width, &[id, t.int(16, index)]))
        });
        Ok(self.with_outside_undef(&masked.collect::<Vec<_>>()))
    }

    /// When a callee has no pointer based on each `noalias` argument.
    fn spared_arguments(&self, passed: &[Provenance]) -> Vec<(usize, Term)> {
        let t = self.t;
        let is_unseen = |index: usize| {
            let escaped =
                self.state.escaped_arguments.get(&(index as u64)).copied().unwrap_or(Term::FALSE);
            t.not(t.or(escaped, t.or_all(passed.iter().map(|of| of.is_based_on(t, index)))))
        };
        let noalias =
            self.env.tracked.iter().filter(|&&index| self.own_parameter(index).is_noalias);
        noalias.map(|&index| (index, is_unseen(index))).collect()
    }

    fn fresh_result(
        &mut self,
        id: Term,
        address: Term,
        escapes: Escapes,
    ) -> Result<Provenance, Stop> {
        let (t, env) = (self.t, self.env);
        let size = t.zext(env.symbols.apply(Symbol::ReplySize, env.width - 2, &[id]), env.width);
        let fresh = self.adopt(address, size)?;
        let scope = Scope { all_outer: false, objects: vec![(fresh, Term::TRUE)] };
        self.change(Change::Clobber { epoch: id, scope, escapes, spared: Vec::new() });
        Ok(Provenance::ite(t, t.is_zero(address), env.null_provenance(), fresh))
    }

    /// Gives a query the answer of an equal one. The target may not ask what the source does not.
    fn identify_query(&mut self, call: &mut Call) -> Result<(), Stop> {
        let t = self.t;
        for argument in &mut call.arguments {
            if let Passed::Value(lanes) = argument {
                *lanes = self.samples(lanes.clone()).into_iter().flatten().collect();
            }
        }
        let own = if self.role == Role::Source { 0 } else { MAX_CALLS } + self.out.calls.len();
        call.id = t.int(COUNTER_BITS, FIRST_QUERY + own as u64);
        let (mut is_asked, mut witnesses) = (Term::FALSE, Vec::new());
        let earlier = self.out.calls.iter().map(|other| (other, &self.out.objects, true));
        let in_source = self
            .source
            .iter()
            .flat_map(|source| source.calls.iter().map(|other| (other, &source.objects, false)));
        for (other, objects, is_own) in
            earlier.rev().chain(in_source.rev()).filter(|entry| !entry.0.is_event)
        {
            if !other.may_be(call) || is_own && !other.contract.passes_like(&call.contract) {
                continue;
            }
            let witness = Witness::new(self.env);
            witnesses.extend(witness.variables());
            let mut same = |objects, first, second| {
                let mut comparison =
                    Comparison { env: self.env, store: self.store, objects, witness };
                Ok::<_, Stop>(t.not(
                    t.or_all(comparison.calls(first, second)?.into_iter().map(|found| found.1)),
                ))
            };
            let mut agrees = t.and(other.guard, same([objects, &self.out.objects], other, &*call)?);
            if is_own {
                agrees = t.and(agrees, same([objects, objects], &*call, other)?);
            } else {
                is_asked = t.or(is_asked, agrees);
            }
            call.id = t.ite(agrees, other.id, call.id);
            self.settings.limits.check(t)?;
        }
        self.out.witnesses.extend(witnesses);
        let at = self.site();
        self.out.choices.fix(t, [&mut call.id, &mut is_asked].into_iter(), at);
        if self.role == Role::Target && !call.promises.has(AttrKind::Speculatable) {
            self.undefined_if(t.not(is_asked));
        }
        Ok(())
    }

    /// Splits off the executions in which the call exits or unwinds.
    fn end_call(
        &mut self,
        id: Term,
        inherited: &CallPromises,
        own: &CallPromises,
    ) -> Result<(), Stop> {
        let (t, view, symbols) = (self.t, self.view, self.env.symbols);
        let has = |kind| inherited.has(kind) || own.has(kind);
        let (mut exits, unwinds) =
            (symbols.apply(Symbol::Exits, 1, &[id]), symbols.apply(Symbol::Unwinds, 1, &[id]));
        if has(AttrKind::WillReturn) || view.function_attrs().has(AttrKind::WillReturn) {
            self.undefined_if(std::mem::replace(&mut exits, Term::FALSE));
        }
        self.end_if(exits);
        self.state.running = t.and(self.state.running, t.not(exits));
        if has(AttrKind::NoUnwind) {
            self.undefined_if(unwinds);
        } else {
            let is_uncaught = self.is_uncaught(id);
            self.throw_if(unwinds, is_uncaught)?;
        }
        if has(AttrKind::NoReturn) {
            self.undefined_if(Term::TRUE);
            self.state.running = Term::FALSE;
        }
        Ok(())
    }

    /// Splits off the executions in which the current call `unwinds`.
    pub(super) fn throw_if(&mut self, mut unwinds: Term, is_uncaught: Term) -> Result<(), Stop> {
        let (t, view) = (self.t, self.view);
        if view.op(self.inst) == Op::Invoke {
            let lands = t.and(unwinds, t.not(is_uncaught));
            self.branch(lands, self.destination(view.operands(self.inst).len() - 2))?;
            self.state.assume(t, t.not(lands));
            unwinds = t.and(unwinds, is_uncaught);
        }
        if unwinds != Term::FALSE {
            let exception = self.exception(&self.exception_leaves());
            self.unwind_if(unwinds, exception);
        }
        self.state.running = t.and(self.state.running, t.not(unwinds));
        Ok(())
    }

    /// When an exception passes by the landing pad of the current `invoke`.
    fn is_uncaught(&mut self, id: Term) -> Term {
        let view = self.view;
        let is_selective = |&pad: &theriac_ir::Value| {
            // The search for a handler passes through a cleanup, which `nounwind` rules out.
            (view.detail(pad) != Detail::Cleanup || self.newly_promises(AttrKind::NoUnwind))
                && !view
                    .operands(pad)
                    .iter()
                    .any(|&x| view.ty(x).is_pointer() && view.cx.is_zero(x))
        };
        if !self.settings.is_strict || self.own_landing_pad().filter(is_selective).is_none() {
            return Term::FALSE;
        }
        self.note_constraint("an exception that a `landingpad` does not catch fares differently");
        self.env.symbols.apply(Symbol::IsUncaught, 1, &[id])
    }

    /// The scalars of an exception that leaves the function.
    pub(super) fn exception_leaves(&self) -> [Leaf; 2] {
        [Leaf { ty: self.env.pointer, width: self.env.width }, Leaf { ty: Type::I32, width: 32 }]
    }

    /// What the last event threw.
    pub(super) fn exception(&self, leaves: &[Leaf]) -> Lanes {
        let mut lanes = self.reply(self.state.events, EXCEPTION_LANE, leaves, &Escapes::default());
        lanes.iter_mut().for_each(|lane| lane.poison = Term::FALSE);
        lanes
    }

    pub(super) fn reply(
        &self,
        id: Term,
        first_lane: u64,
        leaves: &[Leaf],
        escapes: &Escapes,
    ) -> Lanes {
        let (t, env) = (self.t, self.env);
        let lane = |(lane, leaf): (u64, &Leaf)| {
            let part = |symbol, width| env.symbols.apply(symbol, width, &[id, t.int(16, lane)]);
            let mut lane =
                env.scalar(part(Symbol::Reply, leaf.width), part(Symbol::ReplyIsPoison, 1));
            if leaf.ty.is_pointer() {
                let origin = part(Symbol::ReplyOrigin, Escapes::ORIGIN_BITS);
                lane.provenance = env.incoming(lane.bits, escapes.provenance(t, origin));
            }
            lane
        };
        (first_lane..).zip(leaves).map(lane).collect()
    }
}

impl Call {
    /// Whether the two can be the same call at all.
    pub fn may_be(&self, other: &Call) -> bool {
        let is_indirect = |call: &Call| matches!(call.callee, Callee::Pointer(_));
        let needs_position =
            self.is_event || self.promises.effects.get(MemoryKind::Inaccessible).reads();
        let overlap =
            self.positions[0] <= other.positions[1] && other.positions[0] <= self.positions[1];
        self.is_event == other.is_event
            && (overlap || !needs_position)
            && (self.callee == other.callee || is_indirect(self) || is_indirect(other))
            && self.signature == other.signature
    }

    pub fn sees_stack(
        &self,
        env: &crate::model::Environment,
        objects: &crate::model::Objects,
    ) -> Term {
        let t = env.t;
        let on_stack = |&(of, when): &(Provenance, Term)| t.and(when, objects.is_in_frame(env, of));
        t.or_all(self.visible.objects.iter().map(on_stack))
    }
}
