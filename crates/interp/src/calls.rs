//! Calls: who is called, what the attributes ask, and the answers of the world.

use theriac_ir::{
    Attr, AttrKind, AttrList, Attrs, CallAttrs, CallSite, Captures, Constant, Context, Function,
    GlobalId, LibFunc, MemoryEffects, MemoryKind, MetadataKind, ModRef, TailKind, Type, Value,
    View,
};

use crate::aliasing::{parameter_access, parameter_captures};
use crate::escape::pointers_in;
use crate::machine::{Flow, Machine};
use crate::{
    Action, Answer, Call, Callee, Doubt, Ending, Event, Layout, Memory, ObjectId, ObjectKind,
    Pointer, Provenance, Reply, Undefined, Val,
};

/// A call whose arguments have been passed.
pub(crate) struct Invocation<'a> {
    cx: &'a Context,
    pub inst: Value,
    site: &'a CallSite,
    /// The attributes of the call, and those of the callee.
    lists: [&'a CallAttrs; 2],
    pub arguments: Vec<Val>,
    pub types: Vec<Type>,
    pub result_type: Type,
}

impl<'a> Invocation<'a> {
    pub fn attr(&self, kind: AttrKind) -> Option<&'a Attr> {
        self.function_sets().into_iter().find_map(|set| set.get(kind))
    }

    pub fn has(&self, kind: AttrKind) -> bool {
        self.attr(kind).is_some()
    }

    pub fn function_sets(&self) -> [&'a Attrs; 2] {
        self.lists.map(|list| self.cx.attrs(list.function))
    }

    pub fn result_sets(&self) -> [&'a Attrs; 2] {
        self.lists.map(|list| self.cx.attrs(list.result))
    }

    pub fn parameter_sets(&self, index: usize) -> [&'a Attrs; 2] {
        self.lists.map(|list| self.cx.attrs(list.param(index)))
    }

    pub fn parameter_with(&self, kind: AttrKind) -> Option<usize> {
        (0..self.arguments.len())
            .find(|&index| self.parameter_sets(index).iter().any(|set| set.has(kind)))
    }

    pub fn is_tail(&self) -> bool {
        matches!(self.site.tail, TailKind::Tail | TailKind::MustTail)
    }
}

impl<'a> Machine<'a> {
    pub fn invocation(&mut self, inst: Value, callee: Option<GlobalId>) -> Flow<Invocation<'a>> {
        let (cx, view) = (self.cx, self.view());
        let site = view.call_site(inst).unwrap_or(cx.call_site(theriac_ir::CallSiteId::PLAIN));
        let header = callee.and_then(|id| cx.global(id).as_function());
        let lists = [site.attributes, header.map_or(AttrList::EMPTY, |header| header.attributes)]
            .map(|list| cx.call_attrs(list));
        let mut call = Invocation {
            cx,
            inst,
            site,
            lists,
            arguments: Vec::new(),
            types: Vec::new(),
            result_type: view.ty(inst),
        };
        for &argument in view.call_arguments(inst) {
            call.types.push(view.ty(argument));
            call.arguments.push(self.operand(argument)?);
        }
        if let Some(id) = callee {
            self.check_signature(&call, id)?;
        }
        for index in 0..call.arguments.len() {
            let sets = call.parameter_sets(index);
            call.arguments[index] =
                self.apply_attributes(call.arguments[index].clone(), call.types[index], &sets)?;
        }
        Ok(call)
    }

    fn check_signature(&self, call: &Invocation, callee: GlobalId) -> Flow<()> {
        let global = self.cx.global(callee);
        let (Some(header), Some(signature)) =
            (global.as_function(), self.cx.signature(global.value_type))
        else {
            return self.undefined(Undefined::NotAFunction);
        };
        let fits = signature.result == call.result_type
            && call.types.starts_with(&signature.params)
            && (signature.variadic || call.types.len() == signature.params.len())
            && header.calling_convention == call.site.calling_convention;
        self.require(fits, Undefined::SignatureMismatch)
    }

    fn resolve_callee(&mut self, inst: Value) -> Flow<(Callee, Option<GlobalId>)> {
        let (cx, view) = (self.cx, self.view());
        let value = view.callee(inst).expect("a call has a callee");
        let id = match cx.constant(value) {
            Some(Constant::InlineAsm(asm)) => {
                return Ok((
                    Callee::Assembly([&*asm.text, b"\0", &*asm.constraints].concat().into()),
                    None,
                ));
            }
            Some(Constant::Undeclared { name, .. }) => {
                return Ok((Callee::Named(name.as_bytes().into()), None));
            }
            _ => match value.as_global().filter(|&id| cx.global(id).as_function().is_some()) {
                Some(id) => id,
                None => {
                    let pointer = self.pointer_operand(value, "the callee")?;
                    let is_outer = |id| matches!(id, ObjectId::Outer(_));
                    let object =
                        self.resolve(pointer).filter(|&id| is_outer(id)).map(|id| self.object(id));
                    match object.map(|object| (object.global, object.address == pointer.address)) {
                        Some((Some(id), true)) => id,
                        Some((None, _)) => return Ok((Callee::Indirect(pointer), None)),
                        None if pointer.provenance == Provenance::Wild => {
                            return Ok((Callee::Indirect(pointer), None));
                        }
                        _ => return self.undefined(Undefined::NotAFunction),
                    }
                }
            },
        };
        Ok((Callee::Named(cx.global(id).name.clone()), Some(id)))
    }

    pub fn call(&mut self, inst: Value) -> Flow<()> {
        let (callee, id) = self.resolve_callee(inst)?;
        if let Some(listed) = self.view().attachment(inst, MetadataKind::CALLEES) {
            let mut listed =
                (0..).map_while(|index| self.cx.metadata.tuple_constant(listed, index));
            self.require(
                listed.any(|function| function.as_global() == id),
                Undefined::Metadata(MetadataKind::CALLEES),
            )?;
        }
        let mut call = self.invocation(inst, id)?;
        let signature = self.cx.signature(call.site.function_type);
        if call.site.tail == TailKind::MustTail
            && signature.is_some_and(|x| x.variadic)
            && self.frames.len() > 1
        {
            return self.unsupported("a `musttail` call that passes on variadic arguments");
        }
        let body = id.and_then(|id| self.body_to_run(inst, id));
        if let Some(body) = body {
            self.doubt_unchecked_promises(&call, id);
            let fixed = body.arguments().len();
            let mut variadic = Vec::new();
            for index in fixed..call.arguments.len() {
                if call.parameter_sets(index)[0].has(AttrKind::ByVal) {
                    return self.unsupported("a variadic `byval` argument");
                }
                variadic.push((call.arguments[index].clone(), call.types[index]));
            }
            call.arguments.truncate(fixed);
            return self.enter(
                View::new(self.cx, body),
                call.arguments,
                &variadic,
                Some(call.site),
            );
        }
        let built_in = match &callee {
            Callee::Named(name) => match name.strip_prefix(b"llvm.") {
                Some(name) => self.other_intrinsic(&String::from_utf8_lossy(name), &call)?,
                None => self.library(name, &call)?,
            },
            _ => self.declared_allocator(&call)?,
        };
        match built_in {
            Some(result) => self.complete(&call, result),
            None => {
                self.doubt_unchecked_promises(&call, id);
                self.ask_world(callee, call)
            }
        }
    }

    /// The body of a callee, unless the call is to the library or to whatever replaces it.
    fn body_to_run(&mut self, call: Value, callee: GlobalId) -> Option<&'a Function> {
        let is_library =
            !self.options.whole_program && self.view().library_function(call).is_some();
        if self.cx.global(callee).is_declaration() || is_library || !self.is_final(callee) {
            return None;
        }
        // The function under test may be a later version than the module's.
        let first = self.frames[0].view.function;
        let body = if first.id() == callee { Some(first) } else { self.module.body(callee) };
        if body.is_none() {
            self.doubt(Doubt::Body);
        }
        body
    }

    /// Notes what is known of a callee that the run does not hold it to.
    fn doubt_unchecked_promises(&mut self, call: &Invocation, callee: Option<GlobalId>) {
        use AttrKind::{AllocKind, AllocSize, DeadOnReturn, Initializes};
        let (view, inst) = (self.view(), call.inst);
        let tags = [MetadataKind::TBAA, MetadataKind::ALIAS_SCOPE, MetadataKind::NOALIAS];
        if [AllocKind, AllocSize].into_iter().any(|kind| call.has(kind))
            || [DeadOnReturn, Initializes].into_iter().any(|x| call.parameter_with(x).is_some())
            || tags.into_iter().any(|kind| view.attachment(inst, kind).is_some())
        {
            self.doubt(Doubt::Unchecked);
        }
        let constant = view.callee(inst).and_then(|callee| self.cx.constant(callee));
        if matches!(constant, Some(Constant::InlineAsm(_))) {
            self.doubt(Doubt::Assembly);
        }
        // An optimizer may take a visible definition, or a callee that it finds, for the library's.
        // And where a module names no target, it is open which functions the library has.
        let is_direct = view.callee(inst).and_then(Value::as_global) == callee;
        let global = callee.map(|id| self.cx.global(id)).filter(|x| !x.linkage.is_local());
        let by_name = global.and_then(|global| {
            let function = LibFunc::named(&global.name)?;
            let is_open = self.cx.triple.is_empty() && !function.is_available(self.cx);
            (!global.is_declaration() || !is_direct || is_open).then_some(function)
        });
        if let Some(function) = view.library_function(inst).or(by_name) {
            self.doubt(Doubt::Library(function.name()));
        }
        // An optimizer may drop a handler that does nothing.
        let is_called = |name: &&str| global.is_some_and(|x| *x.name == *name.as_bytes());
        if let Some(name) = ["atexit", "__cxa_atexit"].into_iter().find(is_called) {
            self.doubt(Doubt::Library(name));
        }
    }

    /// The result of a function that was entered, whose own attributes have been applied.
    pub fn finish_call(&mut self, inst: Value, result: Val) -> Flow<()> {
        let site = self.view().call_attr_lists(inst)[0];
        self.deliver(inst, result, &[self.cx.attrs(site.result)])
    }

    pub fn complete(&mut self, call: &Invocation, result: Val) -> Flow<()> {
        self.require(!call.has(AttrKind::NoReturn), Undefined::Attribute(AttrKind::NoReturn))?;
        self.deliver(call.inst, result, &call.result_sets())
    }

    fn deliver(&mut self, inst: Value, mut result: Val, sets: &[&Attrs]) -> Flow<()> {
        let view = self.view();
        if !view.op(inst).is_pure() {
            result = self.apply_fast_math(result, view.ty(inst), view.flags(inst), self.at)?;
        }
        let result = self.apply_metadata(result, inst)?;
        let result = self.apply_attributes(result, view.ty(inst), sets)?;
        self.proceed(inst, result)
    }

    /// Works out what the callee can reach. Gives its effects, narrowed by the calls in progress.
    fn hand_over(&mut self, call: &mut Invocation) -> Flow<MemoryEffects> {
        let mut effects = self.view().call_effects(call.inst);
        if call.has(AttrKind::Speculatable) {
            effects = effects.intersect(MemoryEffects::everywhere(ModRef::READ));
        }
        if self.view().has_bundles(call.inst) {
            self.doubt(Doubt::Unchecked);
        } else {
            effects = effects.intersect(call.function_sets()[1].memory());
        }
        // A callee that writes nothing has nowhere to keep a pointer.
        let before = (!effects.overall().writes()).then(|| self.escape_state());
        let mut readable = Vec::new();
        let (mut lent, mut captured, mut copies) = (Vec::new(), Vec::new(), Vec::new());
        for index in 0..call.arguments.len() {
            let sets = call.parameter_sets(index);
            let is_copy = sets.iter().any(|set| set.has(AttrKind::ByVal));
            let passed = self.copy_by_value(&call.arguments[index], call.types[index], &sets)?;
            call.arguments[index] = self.publish(&passed, call.types[index])?;
            for pointer in pointers_in(&call.arguments[index]) {
                let access = parameter_access(&sets);
                if access.reads() {
                    self.escape_contents(pointer);
                }
                if is_copy {
                    copies.extend(pointer.object());
                    continue;
                }
                if call.is_tail() && self.is_own_stack(pointer) && self.harshly() {
                    return self.undefined(Undefined::TailCallUsesStack);
                }
                // `argmem` does not cover the pointers inside an aggregate.
                let is_inside = call.types[index].is_aggregate();
                let limit = if is_inside { effects.get(MemoryKind::Other) } else { access };
                lent.push((pointer, access.intersect(limit)));
                let captures = parameter_captures(&sets);
                let kept = (captures.other() | captures.returned()) & Captures::PROVENANCE;
                if kept == Captures::READ_PROVENANCE {
                    readable.push(pointer);
                } else if kept != 0 {
                    let broken = self.promises.is_uncaptured(pointer) && self.harshly();
                    self.require(!broken, Undefined::Attribute(AttrKind::Captures))?;
                    captured.push(Val::Pointer(pointer));
                }
            }
        }
        // What it captures now it reaches through the argument, and only later otherwise.
        self.mark_escaped(&[]);
        self.grant_access(effects, &lent, call.is_tail());
        match before {
            Some(state) => self.restore_escape_state(state),
            None => {
                self.mark_escaped(&captured);
                readable.into_iter().for_each(|pointer| self.escape_for_reading(pointer));
            }
        }
        for copy in copies {
            self.object(copy).access = ModRef::READ;
        }
        for &depth in &self.promises.restricted {
            let frame = self.frames[depth].effects;
            effects = effects.intersect(frame.with(MemoryKind::Argument, ModRef::READ_WRITE));
        }
        Ok(effects)
    }

    pub fn is_own_stack(&mut self, pointer: Pointer) -> bool {
        matches!(pointer.object(), Some(ObjectId::Local(index)) if self.frame().stack.contains(&index))
    }

    pub fn ask_world(&mut self, callee: Callee, mut call: Invocation) -> Flow<()> {
        let passed = call.arguments.clone();
        let limit = |val: &Val| {
            let pointer = val.as_pointer()?;
            Some(self.allowed_through(pointer.object()?, &self.promises.bases_of(pointer)))
        };
        let limits: Vec<_> =
            passed.iter().map(|x| limit(x).unwrap_or(ModRef::READ_WRITE)).collect();
        let effects = self.hand_over(&mut call)?;
        let memory = if self.options.whole_program {
            None
        } else {
            self.spend(self.memory.objects().count() as u64 / 4)?;
            Some(self.publish_memory(|object| object.access != ModRef::NONE)?)
        };
        let view = self.view();
        let is_trap = view.op(call.inst) == theriac_base::Op::Trap;
        let is_plain_assembly = matches!(
            view.callee(call.inst).and_then(|callee| self.cx.constant(callee)),
            Some(Constant::InlineAsm(asm)) if !asm.unwinds
        );
        let is_speculatable = call.has(AttrKind::Speculatable);
        let may_unwind =
            !is_speculatable && !call.has(AttrKind::NoUnwind) && !is_trap && !is_plain_assembly;
        let may_exit = !is_speculatable && !call.has(AttrKind::WillReturn);
        let may_free = !call.has(AttrKind::NoFree) && effects.overall().writes();
        let mut answer = self.world.call(&Call {
            view,
            at: self.at,
            event: self.events.len(),
            callee: &callee,
            arguments: &call.arguments,
            result_type: call.result_type,
            effects,
            limits: &limits,
            may_unwind,
            may_exit,
            may_return: !call.has(AttrKind::NoReturn) && !is_trap,
            may_free,
            memory: memory.as_ref().unwrap_or(&self.memory),
        });
        if is_trap {
            answer = Reply::Exit.into();
        }
        self.changes += 1;
        let reply = answer.reply.clone();
        let removable = !may_unwind && !may_exit && !effects.overall().writes();
        let (arguments, memory) = (call.arguments.clone(), memory.unwrap_or_else(Memory::default));
        self.events.push(Event {
            at: self.at,
            action: Action::Call {
                callee,
                arguments,
                effects,
                removable,
                memory,
                reply: reply.clone(),
            },
        });
        self.carry_out(answer, may_free, &call);
        match reply {
            Reply::Return(result) => {
                let mut result = self.returned_value(&call, &result)?;
                if call.has(AttrKind::NoCreateUndefOrPoison) {
                    result = self.defined_result(result, call.result_type, &passed)?;
                }
                self.complete(&call, result)
            }
            Reply::Unwind => {
                self.require(may_unwind, Undefined::Attribute(AttrKind::NoUnwind))?;
                if call.parameter_with(AttrKind::DeadOnUnwind).is_some() {
                    self.doubt(Doubt::Unchecked);
                }
                self.exception = None;
                self.unwind()
            }
            Reply::Exit => {
                self.require(
                    may_exit && !self.any_frame_has(AttrKind::WillReturn),
                    Undefined::Attribute(AttrKind::WillReturn),
                )?;
                self.record(call.inst, None);
                Err(Ending::Exited.into())
            }
            Reply::Undefined => self.undefined(Undefined::Call),
            Reply::Refuse(what) => self.unsupported(what),
        }
    }

    fn may_write(&mut self, id: ObjectId) -> bool {
        match (self.memory.object(id), id) {
            (Some(object), _) => object.access.writes(),
            (None, ObjectId::Local(_)) => false,
            (None, _) => self.memory.access_to_others.writes() && self.object(id).writable,
        }
    }

    fn carry_out(&mut self, answer: Answer, may_free: bool, call: &Invocation) {
        for &id in &answer.spared {
            if matches!(id, ObjectId::Outer(_)) || self.memory.object(id).is_some() {
                self.object(id).access = ModRef::NONE;
            }
        }
        for &index in &answer.trespassed {
            let object = self.object(ObjectId::Outer(index));
            if object.alive && object.writable {
                object.access = ModRef::READ_WRITE;
            }
        }
        if answer.spares_others {
            self.memory.access_to_others = ModRef::NONE;
        }
        if let Some(token) = answer.clobber {
            for (_, object) in
                self.memory.objects_mut().filter(|(_, object)| object.access.writes())
            {
                object.clobber(token);
            }
            if self.memory.access_to_others.writes() {
                self.memory.others_clobbered = Some(token);
            }
        }
        for (id, offset, bytes) in answer.writes {
            if self.may_write(id) {
                let object = self.object(id);
                object.access = ModRef::READ_WRITE;
                let room = object.size.saturating_sub(offset);
                object.write(offset, bytes.into_iter().take(room as usize));
            }
        }
        let is_kept = |id| {
            call.arguments.iter().enumerate().any(|(index, val)| {
                val.as_pointer().and_then(Pointer::object) == Some(id)
                    && call.parameter_sets(index).iter().any(|set| set.has(AttrKind::NoFree))
            })
        };
        for id in answer.frees {
            if may_free
                && self.may_write(id)
                && self.frames_may_free(id)
                && !is_kept(id)
                && self.object(id).kind == ObjectKind::Heap
            {
                self.release(id);
            }
        }
    }

    fn returned_value(&mut self, call: &Invocation, result: &Val) -> Flow<Val> {
        if let Some(index) = call.parameter_with(AttrKind::Returned) {
            let argument = self.operand(self.view().call_arguments(call.inst)[index])?;
            let cast = self.pure(
                theriac_base::Op::BitCast,
                call.result_type,
                theriac_base::Flags::NONE,
                &[call.types[index]],
            );
            return self.apply(cast, &[argument]);
        }
        let result = self.admit(result, call.result_type)?;
        if call.parameter_with(AttrKind::AllocAlign).is_some() {
            self.require(result != Val::Undef, Undefined::Attribute(AttrKind::AllocAlign))?;
        }
        let Some(pointer) = result.as_pointer() else { return Ok(result) };
        if let Some(ObjectId::Local(index)) = pointer.object()
            && index >= self.memory.next_local
        {
            return self.unsupported("an answer that points to no object of this run");
        }
        if let Some(index) = call.parameter_with(AttrKind::AllocAlign) {
            let align = call.arguments[index].as_bits().map_or(1, |bits| bits.low_u64());
            let is_aligned = align.is_power_of_two() && pointer.address % align == 0;
            let why = Undefined::Attribute(AttrKind::AllocAlign);
            self.require(is_aligned || pointer.address == 0, why)?;
        }
        if call.result_sets().iter().any(|set| set.has(AttrKind::NoAlias)) && pointer.address != 0 {
            let size = pointer.object().map_or(0, |id| self.object(id).size);
            let layout = Layout { size, align: 1 << pointer.address.trailing_zeros().min(12) };
            let fresh =
                self.allocate(ObjectKind::Heap, layout, call.result_type, self.uninitialized())?;

            return fresh.map_or_else(
                || self.unsupported("a `noalias` result too large to place"),
                |fresh| Ok(Val::Pointer(fresh)),
            );
        }
        // A pointer handed back is based on the argument that it came in by.
        let origin = call
            .arguments
            .iter()
            .filter_map(Val::as_pointer)
            .find(|argument| argument.provenance == pointer.provenance);
        Ok(Val::Pointer(Pointer { address: pointer.address, ..origin.unwrap_or(pointer) }))
    }
}
