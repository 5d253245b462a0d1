//! Intrinsics that are more than a function of their operands.

use theriac_base::{ApInt, Op};
use theriac_ir::{AttrKind, MemoryEffects, Type, Value};

use crate::calls::Invocation;
use crate::machine::{Flow, Machine};
use crate::{Callee, Doubt, ObjectId, Pointer, Provenance, Undefined, Val, Why};

impl Machine<'_> {
    /// An intrinsic that is an [`Op`].
    pub fn intrinsic(&mut self, inst: Value) -> Flow<()> {
        let (view, call) = (self.view(), self.invocation(inst, None)?);
        let op = view.op(inst);
        let result = match op {
            _ if op.is_pure() => self.apply_instruction(inst, &call.arguments)?,
            Op::Trap => return self.ask_world(Callee::Named(b"llvm.trap".as_slice().into()), call),
            Op::ObjectSize => self.object_size(&call)?,
            Op::IsConstant => {
                let operand = view.operand(inst, 0);
                let is_manifest = operand.is_constant()
                    && !view.ty(operand).is_pointer()
                    && self.cx.as_expr(operand).is_none();
                Val::int(1, (is_manifest || self.choose(Why::Knowledge)).into())
            }
            _ => {
                self.perform(op, &call)?;
                Val::void()
            }
        };
        self.complete(&call, result)
    }

    fn perform(&mut self, op: Op, call: &Invocation) -> Flow<()> {
        match op {
            Op::Assume => self.assume(call)?,
            Op::LifetimeStart | Op::LifetimeEnd => {
                if let Some(id @ ObjectId::Local(_)) =
                    call.arguments[0].as_pointer().and_then(Pointer::object)
                {
                    let fill = self.uninitialized();
                    let object = self.object(id);
                    object.alive = op == Op::LifetimeStart && !object.released;
                    object.reset(fill);
                    self.promises.forget_types(id);
                    self.changes += 1;
                }
            }
            Op::NoAliasScopeDecl => {
                self.declare_scopes(self.view().operand(call.inst, 0).as_metadata())
            }
            Op::Memcpy | Op::MemcpyInline | Op::Memmove | Op::Memset | Op::MemsetInline => {
                self.transfer(op, call)?
            }
            Op::SideEffect => {
                self.changes += 1;
                let is_void = call.function_sets()[0].memory() == MemoryEffects::NONE;
                self.side_effects += u64::from(!is_void);
            }
            Op::DoNothing => {}
            _ => return self.unsupported(format!("`llvm.{}`", op.name())),
        }
        Ok(())
    }

    pub fn size_argument(&mut self, call: &Invocation, index: usize) -> Flow<u64> {
        Ok(self
            .integer(&call.arguments[index], call.types[index], "a size")?
            .to_u64()
            .unwrap_or(u64::MAX))
    }

    pub fn pointer_argument(&mut self, call: &Invocation, index: usize) -> Flow<Pointer> {
        let pointer = self.pointer(&call.arguments[index], call.types[index], "the address")?;
        let reaches_stack = call.is_tail() && self.is_own_stack(pointer) && self.harshly();
        self.require(!reaches_stack, Undefined::TailCallUsesStack)?;
        Ok(pointer)
    }

    /// `memcpy`, `memmove` or `memset`, as intrinsics or from the library.
    pub fn transfer(&mut self, op: Op, call: &Invocation) -> Flow<()> {
        let size = self.size_argument(call, 2)?;
        if size == 0 && (call.arguments[0].poison().is_none() || !self.harshly()) {
            return Ok(());
        }
        let to = self.pointer_argument(call, 0)?;
        let is_volatile = call.arguments.get(3).and_then(Val::as_bits).is_some_and(ApInt::is_one);
        if matches!(op, Op::Memset | Op::MemsetInline) {
            let mut byte = call.arguments[1].clone();
            if call.types[1] != Type::I8 {
                byte = self.apply(
                    self.pure(Op::Trunc, Type::I8, theriac_base::Flags::NONE, &[call.types[1]]),
                    &[byte],
                )?;
            }
            self.fill((to, 1), &byte, size)?;
        } else {
            let from = self.pointer_argument(call, 1)?;
            self.copy((to, 1), (from, 1), size, op == Op::Memmove)?;
            if is_volatile {
                self.note_volatile(from, size, false, None);
            }
        }
        if is_volatile {
            self.note_volatile(to, size, false, Some(Val::void()));
        }
        Ok(())
    }

    fn assume(&mut self, call: &Invocation) -> Flow<()> {
        let holds = self.integer(&call.arguments[0], Type::I1, "an assumption")?.is_one();
        self.require(holds, Undefined::Assumption)?;
        let view = self.view();
        for (tag, operands) in view.bundles(call.inst) {
            let holds = match (tag, operands) {
                (b"ignore" | b"cold", _) => true,
                (b"nonnull", &[pointer, ..]) => {
                    self.pointer_operand(pointer, "an assumed pointer")?.address != 0
                }
                (b"noundef", &[value, ..]) => {
                    let val = self.operand(value)?;
                    self.well_defined(&val, view.ty(value), "a `noundef` value").map(|_| true)?
                }
                (b"align", &[pointer, alignment, ref offset @ ..]) => {
                    let mut address = self.pointer_operand(pointer, "an assumed pointer")?.address;
                    let alignment = self.integer_operand(alignment, "an alignment")?.low_u64();
                    if let Some(&offset) = offset.first() {
                        address = address.wrapping_sub(
                            self.integer_operand(offset, "an offset")?.sext_or_trunc(64).low_u64(),
                        );
                    }
                    if alignment.is_power_of_two() {
                        address.is_multiple_of(alignment)
                    } else {
                        address == 0
                    }
                }
                (b"dereferenceable" | b"dereferenceable_or_null", &[pointer, size]) => {
                    let (val, size) =
                        (self.operand(pointer)?, self.integer_operand(size, "a size")?.low_u64());
                    let why = Undefined::Attribute(AttrKind::Dereferenceable);
                    self.dereferenceable(&val, view.ty(pointer), size, tag.ends_with(b"null"), why)
                        .map(|_| true)?
                }
                (b"separate_storage", &[first, second]) => {
                    let first = self.pointer_operand(first, "an assumed pointer")?.object();
                    first.is_none()
                        || first != self.pointer_operand(second, "an assumed pointer")?.object()
                }
                _ => {
                    return self.unsupported(format!(
                        "the assumption \"{}\"",
                        String::from_utf8_lossy(tag)
                    ));
                }
            };
            self.require(holds, Undefined::Assumption)?;
        }
        Ok(())
    }

    /// The exact answer, or that it is unknown. Any bound in between is allowed too.
    fn object_size(&mut self, call: &Invocation) -> Flow<Val> {
        let width = self.width(call.result_type)?;
        let is_minimum = call.arguments[1].as_bits().is_some_and(ApInt::is_one);
        self.doubt(Doubt::Unchecked);
        if let Some(pointer) = call.arguments[0].as_pointer()
            && let Some(id) = pointer.object()
            && self.choose(Why::Knowledge)
        {
            let object = self.object(id);
            let left = object.size.saturating_sub(pointer.address.wrapping_sub(object.address));
            return Ok(Val::int(width, left));
        }
        Ok(Val::Bits(if is_minimum { ApInt::zero(width) } else { ApInt::all_ones(width) }))
    }

    /// An intrinsic that is a plain call, by its name without `llvm.`. `None` if the world is to
    /// answer it.
    pub fn other_intrinsic(&mut self, name: &str, call: &Invocation) -> Flow<Option<Val>> {
        let is = |base: &str| {
            name.strip_prefix(base).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
        };
        let any = |bases: &[&str]| bases.iter().any(|base| is(base));
        let result = if any(&[
            "threadlocal.address",
            "ssa.copy",
            "arithmetic.fence",
            "annotation",
            "ptr.annotation",
        ]) || any(&["launder.invariant.group", "strip.invariant.group"])
        {
            call.arguments[0].clone()
        } else if any(&["prefetch", "var.annotation", "fake.use", "invariant.end", "pseudoprobe"]) {
            Val::void()
        } else if is("invariant.start") {
            self.doubt(Doubt::Unchecked);
            self.zero(call.result_type)?
        } else if any(&["ubsantrap", "debugtrap"]) {
            return Ok(None);
        } else if is("va_start") {
            self.va_start(call)?
        } else if is("va_end") {
            self.va_end(call)?
        } else if is("va_copy") {
            self.va_copy(call)?
        } else if is("stacksave") {
            Val::Pointer(Pointer::new(self.frame().stack.len() as u64 + 1, Provenance::None))
        } else if is("stackrestore") {
            let depth = self.pointer_argument(call, 0)?.address.saturating_sub(1) as usize;
            while self.frame().stack.len() > depth {
                let index = self.frame_mut().stack.pop().expect("not empty");
                self.release(ObjectId::Local(index));
            }
            Val::void()
        } else if any(&["masked.load", "masked.gather"]) {
            self.masked(call, 0, false)?
        } else if any(&["masked.store", "masked.scatter"]) {
            self.masked(call, 1, true)?
        } else if let Some(op) = crate::constrained_operation(self.view(), call.inst) {
            self.constrained(op, call)?
        } else if let Some(intrinsic) = crate::x86_intrinsic(self.view(), call.inst) {
            self.x86(intrinsic, call)?
        } else {
            return self.unsupported(format!("`llvm.{name}`"));
        };
        Ok(Some(result))
    }

    /// Argument `address` is the pointer or the pointers, and the mask follows it.
    fn masked(&mut self, call: &Invocation, address: usize, stores: bool) -> Flow<Val> {
        let data = if stores { 0 } else { 2 };
        let lane_type = self.cx.scalar_type(call.types[data]);
        if call.arguments.len() != 3 || self.width(lane_type)? % 8 != 0 {
            return self.unsupported("a masked access to lanes that are not whole bytes");
        }
        let mask =
            self.well_defined(&call.arguments[address + 1], call.types[address + 1], "a mask")?;
        let lanes = match &call.arguments[data] {
            varying @ Val::Varying(_) => self.sample(varying, call.types[data])?,
            lanes => lanes.clone(),
        };
        let pointers = match &call.arguments[address] {
            varying @ Val::Varying(_) => {
                self.well_defined(varying, call.types[address], "the address")?
            }
            pointers => pointers.clone(),
        };
        let mut lanes = lanes.elements().to_vec();
        let pointer_type = self.cx.scalar_type(call.types[address]);
        // It is open whether the base must be aligned, or defined, when no lane is accessed.
        if matches!(pointers, Val::Poison(_) | Val::Undef) && self.harshly() {
            self.pointer(&pointers, pointer_type, "the address")?;
        }
        for (index, lane) in lanes.iter_mut().enumerate() {
            if mask.elements()[index].as_bits().is_some_and(ApInt::is_one) {
                let pointer = match &pointers {
                    Val::List(each) => self.pointer(&each[index], pointer_type, "the address")?,
                    base => self
                        .pointer(base, pointer_type, "the address")?
                        .offset_by(index as u64 * self.store_size(lane_type)?),
                };
                if stores {
                    self.store(pointer, lane, lane_type, 1)?;
                } else {
                    *lane = self.load(pointer, lane_type, 1)?;
                }
            }
        }
        Ok(if stores { Val::void() } else { Val::list(lanes) })
    }
}
