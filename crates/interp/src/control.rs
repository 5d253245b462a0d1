//! Frames, and the instructions that move between blocks and functions.

use std::ops::Range;

use smallvec::SmallVec;
use theriac_base::{Op, OpClass};
use theriac_ir::{
    Attr, AttrKind, Attrs, Block, CallAttrs, MemoryEffects, MetadataKind, TailKind, Type, Value,
    View,
};
use theriac_semantics::FloatEnvironment;

use crate::aliasing::{Log, Scopes};
use crate::compute::Pure;
use crate::machine::{Flow, Machine};
use crate::{Ending, ObjectId, Place, Undefined, Val};

const MAX_CALL_DEPTH: usize = 10_000;

pub(crate) struct Frame<'a> {
    pub view: View<'a>,
    pub values: Vec<Val>,
    block: Block,
    /// The instruction to execute, or the call in progress.
    current: Value,
    pub environment: FloatEnvironment,
    /// The attributes of the definition, and those of the call.
    attributes: [&'a CallAttrs; 2],
    pub effects: MemoryEffects,
    /// The number of the first local object allocated since it began.
    pub first_local: u32,
    pub stack: Vec<u32>,
    /// If this function or a caller is `nofree`, only local objects from this number on may be
    /// freed.
    pub frees_from: Option<u32>,
    /// The caller's local objects, if this is a tail call.
    out_of_reach: Range<u32>,
    pub scopes: Log<Scopes>,
    pub variadic: Vec<(Val, Type)>,
}

/// Brent's search for a state that repeats.
#[derive(Default)]
pub(crate) struct Cycles {
    next_snapshot: u64,
    /// The block, the number of frames, the count of changes, and the registers.
    snapshot: Option<(Block, usize, u64, Vec<Val>)>,
    /// Whether a loop that must make progress was taken since.
    must_progress: bool,
}

impl<'a> Machine<'a> {
    /// Whether a function in progress has this attribute.
    pub fn any_frame_has(&self, kind: AttrKind) -> bool {
        self.frames.iter().any(|frame| self.frame_has(frame, kind))
    }

    fn frame_has(&self, frame: &Frame, kind: AttrKind) -> bool {
        frame.attributes.iter().any(|list| self.cx.attrs(list.function).has(kind))
    }

    pub fn is_out_of_reach(&self, object: ObjectId) -> bool {
        self.allocation_number(object).is_some_and(|x| self.frame().out_of_reach.contains(&x))
    }

    /// Begins a function. `site` has the attributes of the call.
    pub fn enter(
        &mut self,
        view: View<'a>,
        arguments: Vec<Val>,
        variadic: &[(Val, Type)],
        site: Option<&'a theriac_ir::CallSite>,
    ) -> Flow<()> {
        if self.frames.len() == MAX_CALL_DEPTH {
            return Err(Ending::OutOfSteps.into());
        }
        self.spend(view.value_count() as u64 / 64)?;
        let (cx, own) = (self.cx, view.function_attrs());
        let attributes = [
            view.own_attrs(),
            site.map_or(view.own_attrs(), |site| cx.call_attrs(site.attributes)),
        ];
        let text = |key| own.string(key).map(|text| std::str::from_utf8(text).unwrap_or("dynamic"));
        let relaxes_floats = |attr: &Attr| match attr {
            Attr::String(key, value) => key.ends_with(b"-fp-math") && **value == *b"true",
            _ => false,
        };
        if own.all().iter().any(relaxes_floats) {
            self.doubt(crate::Doubt::Unchecked);
        }
        let first_local = self.memory.next_local;
        let effects = own.memory().intersect(cx.attrs(attributes[1].function).memory());
        let no_free = attributes.iter().any(|list| cx.attrs(list.function).has(AttrKind::NoFree));
        let is_tail =
            site.is_some_and(|site| matches!(site.tail, TailKind::Tail | TailKind::MustTail));
        let caller = self.frames.last();
        let out_of_reach =
            caller.filter(|_| is_tail).map_or(0..0, |caller| caller.first_local..first_local);
        let frees_from =
            if no_free { Some(first_local) } else { caller.and_then(|caller| caller.frees_from) };
        self.frames.push(Frame {
            view,
            values: vec![Val::Undef; view.value_count()],
            block: view.entry(),
            current: view.first_inst(view.entry()).expect("a block has a terminator"),
            environment: FloatEnvironment::from_attributes(
                text("denormal-fp-math"),
                text("denormal-fp-math-f32"),
            ),
            attributes,
            effects: MemoryEffects::ANY,
            first_local,
            stack: Vec::new(),
            frees_from,
            out_of_reach: 0..0,
            scopes: Log::default(),
            variadic: variadic.to_vec(),
        });
        self.changes += 1;
        // `byval` copies belong to the caller, so they are made before the callee's promises hold.
        let mut passed = arguments;
        for (index, (argument, val)) in view.arguments().zip(&mut passed).enumerate() {
            self.at = Place { function: view.id(), value: argument };
            let sets = attributes.map(|list| cx.attrs(list.param(index)));
            *val = self.apply_attributes(val.clone(), view.ty(argument), &sets[..1])?;
            *val = self.copy_by_value(val, view.ty(argument), &sets)?;
        }
        (self.frame_mut().effects, self.frame_mut().out_of_reach) = (effects, out_of_reach);
        if effects != MemoryEffects::ANY {
            self.promises.restricted.push(self.frames.len() - 1);
        }
        for (index, (argument, mut val)) in view.arguments().zip(passed).enumerate() {
            if let Val::Pointer(pointer) = &mut val {
                *pointer = self
                    .watch_argument(*pointer, &attributes.map(|list| cx.attrs(list.param(index))));
            }
            self.define(argument, val);
        }
        Ok(())
    }

    /// For a `byval` argument, gives a pointer to a copy on the stack of the newest frame.
    pub fn copy_by_value(&mut self, val: &Val, ty: Type, sets: &[&Attrs]) -> Flow<Val> {
        let Some(pointee) = sets.iter().find_map(|set| set.ty(AttrKind::ByVal)) else {
            return Ok(val.clone());
        };
        let original = self.pointer(val, ty, "a `byval` pointer")?;
        let align = sets.iter().find_map(|set| set.int(AttrKind::Align));
        let layout = crate::Layout {
            size: self.alloc_size(pointee)?,
            align: align.unwrap_or(self.cx.abi_align(pointee).bytes()),
        };
        // The alignment is also promised of the original.
        if align.is_some_and(|align| original.address % align != 0) {
            self.doubt(crate::Doubt::Unchecked);
        }
        let copy = self.allocate_on_stack(layout, ty)?;
        self.copy((copy, 1), (original, 1), layout.size, false)?;
        Ok(Val::Pointer(copy))
    }

    pub fn step(&mut self) -> Flow<()> {
        let (view, inst) = (self.view(), self.frame().current);
        self.at = Place { function: view.id(), value: inst };
        let (op, operands) = (view.op(inst), view.operands(inst));
        if !self.options.whole_program {
            self.doubt_unchecked_metadata(inst);
        }
        let result = match op {
            Op::Call | Op::Invoke => return self.call(inst),
            _ if op.is_terminator() => return self.terminator(inst),
            _ if op.is_intrinsic() => return self.intrinsic(inst),
            _ if op.is_pure() => {
                let vals = operands
                    .iter()
                    .map(|&operand| self.operand(operand))
                    .collect::<Flow<SmallVec<[Val; 3]>>>()?;
                self.apply_instruction(inst, &vals)?
            }
            Op::Alloca => self.alloca(inst)?,
            Op::Load | Op::Store | Op::AtomicRmw | Op::CmpXchg => self.access(inst)?,
            Op::Fence => {
                self.changes += 1;
                Val::void()
            }
            Op::VaArg => self.va_arg(inst)?,
            Op::LandingPad => self.caught(view.ty(inst))?,
            _ => return self.unsupported(format!("`{}`", op.name())),
        };
        self.proceed(inst, result)
    }

    pub fn apply_instruction(&mut self, inst: Value, operands: &[Val]) -> Flow<Val> {
        let view = self.view();
        debug_assert_ne!(view.op(inst).class(), OpClass::EffectIntrinsic);
        let types: SmallVec<[Type; 4]> =
            view.operands(inst)[..operands.len()].iter().map(|&operand| view.ty(operand)).collect();
        let pure = self.pure(view.op(inst), view.ty(inst), view.flags(inst), &types);
        let is_literal = [0, 1]
            .map(|index| pure.op == Op::ShuffleVector && view.operand(inst, index).is_constant());
        self.apply(Pure { detail: view.detail(inst), is_literal, ..pure }, operands)
    }

    /// Completes an instruction normally.
    pub fn proceed(&mut self, inst: Value, result: Val) -> Flow<()> {
        let view = self.view();
        self.define(inst, result);
        if view.op(inst) == Op::Invoke {
            let operands = view.operands(inst);
            return self.jump(operands[operands.len() - 3]);
        }
        self.frame_mut().current = view.next_inst(inst).expect("a block ends in a terminator");
        Ok(())
    }

    fn terminator(&mut self, inst: Value) -> Flow<()> {
        let view = self.view();
        let operands = view.operands(inst);
        let destination = match view.op(inst) {
            Op::Br => operands[0],
            Op::CondBr => {
                let condition = self.integer_operand(operands[0], "the branch condition")?;
                operands[if condition.is_one() { 1 } else { 2 }]
            }
            Op::Switch => {
                let value = self.integer_operand(operands[0], "the switch condition")?;
                let case = operands[2..]
                    .chunks(2)
                    .find(|case| self.cx.int_value(case[0]).as_ref() == Some(&value));
                case.map_or(operands[1], |case| case[1])
            }
            Op::IndirectBr => self.indirect_destination(operands)?,
            Op::Ret => {
                let result =
                    operands.first().map_or(Ok(Val::void()), |&result| self.operand(result))?;
                return self.leave(inst, result);
            }
            Op::Resume => {
                self.exception = Some((self.operand(operands[0])?, view.ty(operands[0])));
                self.record(inst, None);
                return self.unwind();
            }
            Op::Unreachable => return self.undefined(Undefined::Unreachable),
            op => return self.unsupported(format!("`{}`", op.name())),
        };
        self.record(inst, None);
        self.jump(destination)
    }

    fn indirect_destination(&mut self, operands: &[Value]) -> Flow<Value> {
        let address = self.pointer_operand(operands[0], "the branch address")?.address;
        for &destination in &operands[1..] {
            if let Some(constant) =
                destination.as_block().and_then(|block| self.view().block_address(block))
                && self
                    .constant(constant)?
                    .as_pointer()
                    .is_some_and(|pointer| pointer.address == address)
            {
                return Ok(destination);
            }
        }
        self.undefined(Undefined::BadIndirectBranch)
    }

    fn jump(&mut self, destination: Value) -> Flow<()> {
        let (view, from, branch) = (self.view(), self.frame().block, self.frame().current);
        let block = destination.as_block().expect("a destination is a block");
        let mut incoming = SmallVec::<[(Value, Val); 4]>::new();
        for phi in view.phis(block) {
            let val =
                self.operand(view.incoming_value(phi, from).expect("a phi covers each edge"))?;
            let at = Place { function: view.id(), value: phi };
            incoming.push((phi, self.apply_fast_math(val, view.ty(phi), view.flags(phi), at)?));
        }
        self.spend(incoming.len() as u64)?;
        for (phi, val) in incoming {
            self.define(phi, val);
        }
        let frame = self.frame_mut();
        (frame.block, frame.current) =
            (block, view.first_non_phi(block).expect("a block has a terminator"));
        self.look_for_cycle(branch)
    }

    fn look_for_cycle(&mut self, branch: Value) -> Flow<()> {
        let (metadata, frame) =
            (&self.cx.metadata, self.frames.last().expect("a function is running"));
        if let Some(properties) =
            frame.view.attachment(branch, MetadataKind::LOOP).and_then(|node| metadata.tuple(node))
        {
            let name = |property| metadata.string(metadata.tuple_operand(property, 0)?);
            self.cycles.must_progress |= properties
                .iter()
                .flatten()
                .any(|&property| name(property) == Some(b"llvm.loop.mustprogress"));
        }
        let state = (frame.block, self.frames.len(), self.changes);
        if let Some((block, depth, changes, values)) = &self.cycles.snapshot
            && (*block, *depth, *changes) == state
            && frame.view.phis(*block).all(|phi| values[phi.index()] == frame.values[phi.index()])
            && *values == frame.values
        {
            for kind in [AttrKind::WillReturn, AttrKind::MustProgress] {
                self.require(!self.any_frame_has(kind), Undefined::Attribute(kind))?;
            }
            self.require(!self.cycles.must_progress, Undefined::Metadata(MetadataKind::LOOP))?;
            return Err(Ending::Hangs.into());
        }
        if self.steps >= self.cycles.next_snapshot.max(32) {
            let snapshot = Some((state.0, state.1, state.2, frame.values.clone()));
            self.cycles = Cycles { next_snapshot: 2 * self.steps, snapshot, must_progress: false };
        }
        Ok(())
    }

    fn leave(&mut self, ret: Value, mut result: Val) -> Flow<()> {
        let view = self.view();
        let ty = view.result_type();
        self.require(
            !self.frame_has(self.frame(), AttrKind::NoReturn),
            Undefined::Attribute(AttrKind::NoReturn),
        )?;
        if self.frame_has(self.frame(), AttrKind::NoCreateUndefOrPoison) {
            let arguments = self.frame().values[..view.arguments().len()].to_vec();
            result = self.defined_result(result, ty, &arguments)?;
        }
        let result =
            self.apply_attributes(result, ty, &[self.cx.attrs(view.own_attrs().result)])?;
        if self.cx.attrs(view.own_attrs().result).has(AttrKind::Dereferenceable) {
            let dies = result.as_pointer().is_some_and(|pointer| self.is_own_stack(pointer));
            self.require(!dies, Undefined::Attribute(AttrKind::Dereferenceable))?;
        }
        let is_returned = |argument: &Value| {
            view.argument_attrs(*argument).is_some_and(|set| set.has(AttrKind::Returned))
        };
        if let Some(argument) =
            view.arguments().find(is_returned).filter(|&argument| view.ty(argument) == ty)
        {
            let promised = self.operand(argument)?;
            let comparable =
                [&promised, &result].iter().all(|val| val.is_fixed() && val.poison().is_none());
            self.require(
                !comparable || promised == result,
                Undefined::Attribute(AttrKind::Returned),
            )?;
        }
        self.record(ret, None);
        self.pop_frame(Some(&result))?;
        match self.frames.last() {
            None => Err(Ending::Returned(result).into()),
            Some(caller) => self.finish_call(caller.current, result),
        }
    }

    fn pop_frame(&mut self, result: Option<&Val>) -> Flow<()> {
        self.release_arguments(result)?;
        for index in self.frames.pop().expect("a function is running").stack {
            self.release(ObjectId::Local(index));
        }
        if let Some(caller) = self.frames.last() {
            self.at = Place { function: caller.view.id(), value: caller.current };
        }
        self.changes += 1;
        Ok(())
    }

    /// The current instruction throws.
    pub fn unwind(&mut self) -> Flow<()> {
        while let Some(frame) = self.frames.last() {
            let (view, inst) = (frame.view, frame.current);
            if view.op(inst) == Op::Invoke {
                self.record(inst, None);
                let operands = view.operands(inst);
                return self.jump(operands[operands.len() - 2]);
            }
            self.require(
                !self.frame_has(frame, AttrKind::NoUnwind),
                Undefined::Attribute(AttrKind::NoUnwind),
            )?;
            self.pop_frame(None)?;
        }
        Err(Ending::Unwound.into())
    }

    fn caught(&mut self, ty: Type) -> Flow<Val> {
        match self.exception.take() {
            Some((val, thrown)) if thrown == ty => Ok(val),
            _ => match self.world.exception(self.events.len().saturating_sub(1), self.cx, ty) {
                Some(val) => self.admit(&val, ty),
                None => self.zero(ty),
            },
        }
    }
}
