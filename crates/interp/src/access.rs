//! Instructions that read and write memory.

use smallvec::SmallVec;
use theriac_base::{ApInt, Flags, IntPredicate, Op};
use theriac_ir::{Access, Detail, RmwOp, Type, Value};

use crate::bytes::Bytes;
use crate::compute::Pure;
use crate::machine::{Flow, Machine};
use crate::{Byte, Cause, Layout, ObjectId, ObjectKind, Pointer, Undefined, Val, Wanted, Why};

/// A byte of an object that an access has been allowed to touch.
#[derive(Clone, Copy)]
pub(crate) struct Spot {
    pointer: Pointer,
    object: ObjectId,
    offset: u64,
}

impl Spot {
    pub fn plus(self, bytes: u64) -> Spot {
        Spot { offset: self.offset + bytes, ..self }
    }
}

/// A step moves this many bytes, so that the step limit bounds memory too.
const BYTES_PER_STEP: u64 = 8;

impl Machine<'_> {
    /// Checks bounds and lifetime, but lets a stack object outside its lifetime markers pass.
    pub fn locate(&mut self, pointer: Pointer, size: u64) -> Flow<Spot> {
        let Some(id) = self.resolve(pointer) else {
            return self.undefined(if pointer.address == 0 {
                Undefined::NullAccess
            } else {
                Undefined::NoProvenance
            });
        };
        let object = self.object(id);
        let (offset, object_size) = (pointer.address.wrapping_sub(object.address), object.size);
        let (inside, released) = (object.holds(pointer.address, size), object.released);
        let is_excused = released && self.may_be_speculated() && !self.harshly();
        self.require(!released || is_excused, Undefined::DeadObject)?;
        self.require(inside, Undefined::OutOfBounds { offset: offset as i64, size, object_size })?;
        Ok(Spot { pointer, object: id, offset })
    }

    /// Checks all that an access must satisfy.
    pub fn open(
        &mut self,
        pointer: Pointer,
        Layout { size, align }: Layout,
        writes: bool,
    ) -> Flow<Spot> {
        let spot = self.locate(pointer, size)?;
        self.require(
            pointer.address.is_multiple_of(align),
            Undefined::Misaligned { alignment: align },
        )?;
        let object = self.object(spot.object);
        let (alive, writable, is_stack) =
            (object.alive, object.writable, object.kind == ObjectKind::Stack);
        if writes {
            self.require(alive, Undefined::DeadObject)?;
            self.require(writable, Undefined::WriteToConstant)?;
            self.changes += 1;
        }
        self.require(
            !(is_stack && self.is_out_of_reach(spot.object)),
            Undefined::TailCallUsesStack,
        )?;
        if size > 0 {
            self.check_promises(pointer, spot.object, spot.offset..spot.offset + size, writes)?;
        }
        Ok(spot)
    }

    pub fn read(
        &mut self,
        spot: Spot,
        size: u64,
        scalar_size: u64,
        is_pointer: bool,
    ) -> Flow<Bytes> {
        self.spend(size / BYTES_PER_STEP)?;
        if !self.object(spot.object).alive {
            return Ok(SmallVec::from_elem(
                Byte::Poison(self.birth(Cause::DeadObject)),
                size as usize,
            ));
        }
        let mut bytes = Bytes::new();
        for index in 0..size {
            let start = spot.offset + index - index % scalar_size;
            let wanted = Wanted { start, size: scalar_size, is_pointer };
            bytes.push(self.byte(spot.object, spot.offset + index, wanted)?);
        }
        self.hide_uninitialized(spot.pointer, spot.offset, &mut bytes);
        Ok(bytes)
    }

    fn byte(&mut self, id: ObjectId, offset: u64, wanted: Wanted) -> Flow<Byte> {
        let object = self.object(id);
        if let Some(byte) = object.byte(offset) {
            return Ok(byte.clone());
        }
        let (clobbered, global) = (object.clobbered, object.global);
        let initializer = global.map(|global| self.cx.global(global)).and_then(|global| {
            if self.options.whole_program {
                global.as_variable()?.initializer
            } else {
                self.cx.constant_initializer(global)
            }
        });
        match (clobbered, initializer, id) {
            (Some(token), ..) => Ok(self.world.clobbered_byte(token, id, offset, wanted)),
            (_, Some(initializer), _) => self.initializer_byte(initializer, offset),
            (_, _, ObjectId::Outer(index)) => Ok(self.world.initial_byte(index, offset, wanted)),
            _ => Ok(Byte::Undef),
        }
    }

    pub fn write(&mut self, spot: Spot, bytes: impl IntoIterator<Item = Byte>) {
        self.object(spot.object).write(spot.offset, bytes);
    }

    pub fn load(&mut self, pointer: Pointer, ty: Type, align: u64) -> Flow<Val> {
        self.check_size(ty)?;
        let layout = Layout { size: self.store_size(ty)?, align };
        if layout.size == 0 {
            return self.zero(ty);
        }
        let spot = self.open(pointer, layout, false)?;
        let bytes = self.read_value(spot, ty)?;
        self.decode(&bytes, ty)
    }

    /// The bytes that a load of a `ty` finds, with zeros for the padding between fields.
    fn read_value(&mut self, spot: Spot, ty: Type) -> Flow<Bytes> {
        if ty.is_aggregate() {
            let mut bytes = Bytes::new();
            for index in 0..self.count(ty).unwrap_or(0) {
                let (field, offset) = self.field(ty, index)?;
                bytes.resize(offset as usize, Byte::Bits(0));
                bytes.extend(self.read_value(spot.plus(offset), field)?);
            }
            bytes.resize(self.store_size(ty)? as usize, Byte::Bits(0));
            return Ok(bytes);
        }
        let scalar = self.cx.scalar_type(ty);
        let bytes =
            self.read(spot, self.store_size(ty)?, self.store_size(scalar)?, scalar.is_pointer())?;
        if let Some(spare) = ty.int_width().map(|width| width % 8).filter(|&spare| spare != 0) {
            let top = if self.cx.layout().big_endian { 0 } else { bytes.len() as u64 - 1 };
            let is_foreign = match self.object(spot.object).byte(spot.offset + top) {
                Some(Byte::Partial { poison, .. }) => *poison != 0xff << spare,
                other => matches!(other, Some(Byte::Bits(_))),
            };
            if is_foreign && self.harshly() {
                let poison = Byte::Poison(self.birth(Cause::Padding));
                return Ok(SmallVec::from_elem(poison, bytes.len()));
            }
        }
        Ok(bytes)
    }

    pub fn store(&mut self, pointer: Pointer, val: &Val, ty: Type, align: u64) -> Flow<()> {
        let layout = Layout { size: self.store_size(ty)?, align };
        if layout.size > 0 {
            let spot = self.open(pointer, layout, true)?;
            self.spend(layout.size / BYTES_PER_STEP)?;
            let bytes = self.encode(val, ty)?;
            self.write(spot, bytes);
        }
        Ok(())
    }

    pub fn copy(
        &mut self,
        to: (Pointer, u64),
        from: (Pointer, u64),
        size: u64,
        may_overlap: bool,
    ) -> Flow<()> {
        if size == 0 {
            return Ok(());
        }
        let source = self.open(from.0, Layout { size, align: from.1 }, false)?;
        let target = self.open(to.0, Layout { size, align: to.1 }, true)?;
        let distance = source.offset.abs_diff(target.offset);
        let overlaps = source.object == target.object && distance != 0 && distance < size;
        self.require(may_overlap || !overlaps, Undefined::OverlappingCopy)?;
        let bytes = self.read(source, size, 1, false)?;
        self.write(target, bytes);
        Ok(())
    }

    pub fn fill(&mut self, to: (Pointer, u64), byte: &Val, size: u64) -> Flow<()> {
        if size > 0 {
            let target = self.open(to.0, Layout { size, align: to.1 }, true)?;
            self.spend(size / BYTES_PER_STEP)?;
            let byte = self.encode(byte, Type::I8)?.remove(0);
            self.write(target, std::iter::repeat_n(byte, size as usize));
        }
        Ok(())
    }

    pub fn alloca(&mut self, inst: Value) -> Flow<Val> {
        let view = self.view();
        let Detail::Alloca { ty, align, .. } = view.detail(inst) else { unreachable!("an alloca") };
        let count = self.integer_operand(view.operand(inst, 0), "the size of an alloca")?;
        let size = count.to_u64().unwrap_or(u64::MAX).saturating_mul(self.alloc_size(ty)?);
        let pointer =
            self.allocate_on_stack(Layout { size, align: align.bytes() }, view.ty(inst))?;
        let is_marked = view.users(inst).any(|user| view.op(user) == Op::LifetimeStart);
        self.memory.locals.last_mut().expect("just allocated").alive = !is_marked;
        Ok(Val::Pointer(pointer))
    }

    /// `load`, `store`, `atomicrmw` or `cmpxchg`.
    pub fn access(&mut self, inst: Value) -> Flow<Val> {
        let view = self.view();
        let (op, operands) = (view.op(inst), view.operands(inst));
        let access = view.access(inst).expect("an access");
        let pointer =
            self.pointer_operand(operands[usize::from(op == Op::Store)], "the address")?;
        let align = access.align.bytes();
        let value = match op {
            Op::Load => inst,
            Op::Store => operands[0],
            _ => operands[operands.len() - 1],
        };
        let ty = view.ty(value);
        if access.volatile && !self.is_plain_memory(pointer, self.store_size(ty)?, op != Op::Load) {
            return self.access_device(inst, pointer, ty, align);
        }
        let (result, stored) = match op {
            Op::Load => {
                let loaded = self.load(pointer, ty, align)?;
                (self.apply_metadata(loaded, inst)?, None)
            }
            Op::Store => (Val::void(), Some(self.operand(value)?)),
            Op::AtomicRmw => {
                let (old, operand) = (self.load(pointer, ty, align)?, self.operand(value)?);
                (old.clone(), Some(self.modify(access.rmw, ty, old, operand)?))
            }
            _ => self.exchange(pointer, ty, access, operands)?,
        };
        if let Some(stored) = &stored {
            self.store(pointer, stored, ty, align)?;
        }
        if access.volatile {
            self.volatile_access(op, pointer, ty, stored.as_ref())?;
        }
        // Another thread could end a loop that waits on an atomic.
        self.changes += u64::from(access.is_atomic());
        Ok(result)
    }

    fn exchange(
        &mut self,
        pointer: Pointer,
        ty: Type,
        access: Access,
        operands: &[Value],
    ) -> Flow<(Val, Option<Val>)> {
        let (old, expected) =
            (self.load(pointer, ty, access.align.bytes())?, self.operand(operands[1])?);
        let equal = self.compare(IntPredicate::Eq, ty, &old, &expected)?;
        let equal = self.integer(&equal, Type::I1, "the comparison of a cmpxchg")?.is_one();
        let succeeds = equal && !(access.weak && self.choose(Why::WeakExchange));
        let stored = succeeds.then(|| self.operand(operands[2])).transpose()?;
        Ok((Val::list([old, Val::int(1, succeeds.into())]), stored))
    }

    pub fn compare(&mut self, predicate: IntPredicate, ty: Type, a: &Val, b: &Val) -> Flow<Val> {
        let compare =
            self.pure(Op::ICmp, self.cx.with_scalar(ty, Type::I1), Flags::NONE, &[ty, ty]);
        self.apply(
            Pure { detail: Detail::IntCompare(predicate), ..compare },
            &[a.clone(), b.clone()],
        )
    }

    fn modify(&mut self, op: RmwOp, ty: Type, old: Val, operand: Val) -> Flow<Val> {
        let binary = |machine: &mut Self, op, a: &Val, b: &Val| {
            machine.apply(machine.pure(op, ty, Flags::NONE, &[ty, ty]), &[a.clone(), b.clone()])
        };
        let number = |value| Val::Bits(ApInt::from_i64(ty.int_width().unwrap_or(1), value));
        let simple = match op {
            RmwOp::Xchg => return Ok(operand),
            RmwOp::Nand => {
                let both = binary(self, Op::And, &old, &operand)?;
                return binary(self, Op::Xor, &both, &number(-1));
            }
            // Subtracting wraps to above the operand exactly when the operand is to be stored.
            RmwOp::UDecWrap => {
                let less = binary(self, Op::Sub, &old, &number(1))?;
                return binary(self, Op::UMin, &less, &operand);
            }
            RmwOp::UIncWrap | RmwOp::USubCond => {
                let reached = self.compare(IntPredicate::Uge, ty, &old, &operand)?;
                let arms = match op {
                    RmwOp::UIncWrap => {
                        [reached, number(0), binary(self, Op::Add, &old, &number(1))?]
                    }
                    _ => [reached, binary(self, Op::Sub, &old, &operand)?, old],
                };
                return self
                    .apply(self.pure(Op::Select, ty, Flags::NONE, &[Type::I1, ty, ty]), &arms);
            }
            _ => op.operation().expect("the others are one operation"),
        };
        binary(self, simple, &old, &operand)
    }
}
