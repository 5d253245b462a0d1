//! The instructions that allocate and access memory.

use super::{Body, Shape};
use crate::bitstream::Record;
use crate::codes::alloca;
use crate::codes::enumerations::{ORDERINGS, RMW_OPERATIONS, decode_align};
use crate::error::{Read, entry, fail, require};
use crate::read::types::pointer;
use theriac_base::Op;
use theriac_ir::{Access, Align, Detail, Type};

fn accessing(op: Op, ty: Type, access: Access) -> Shape {
    Shape { detail: Detail::Access(access), ..Shape::plain(op, ty) }
}

impl Body<'_> {
    /// Returns the alignment with this number, or else the default for the type.
    #[inline(always)]
    fn alignment(
        &self,
        number: u64,
        ty: Type,
        default: impl FnOnce() -> Option<Align>,
    ) -> Read<Align> {
        match decode_align(number)?.or_else(|| self.cx.is_sized(ty).then(default)?) {
            Some(align) if align <= Align::MAX => Ok(align),
            _ => fail!("an access has no alignment, and its type gives none"),
        }
    }

    pub(super) fn alloca(&mut self, record: &mut Record) -> Read<Shape> {
        let (cx, types) = (self.cx, &self.tables.types);
        let ty = types.take(record)?;
        self.absolute_operand(types.take_value_type(record)?, record)?;
        let bits = record.take()?;
        require!(bits & alloca::EXPLICIT_TYPE != 0, "an alloca does not say what it holds");
        let detail = Detail::Alloca {
            ty,
            align: self
                .alignment(bits & 31 | bits >> 8 << 5, ty, || Some(cx.preferred_align(ty)))?,
            inalloca: bits & alloca::INALLOCA != 0,
            swifterror: bits & alloca::SWIFT_ERROR != 0,
        };
        let space = record.optional().unwrap_or(cx.layout().alloca_address_space.into());
        Ok(Shape { detail, ..Shape::plain(Op::Alloca, pointer(space)?) })
    }

    fn ordering_and_scope(&self, access: &mut Access, record: &mut Record) -> Read<()> {
        access.ordering = ORDERINGS.decode(record.take()?)?;
        access.scope = *entry(&self.tables.scopes, record.take()?, "synchronization scope")?;
        Ok(())
    }

    /// Reads what ends a load or a store of `ty`.
    #[inline(always)]
    fn access(&self, ty: Type, is_atomic: bool, record: &mut Record) -> Read<Access> {
        let align = self.alignment(record.take()?, ty, || Some(self.cx.abi_align(ty)))?;
        let mut access = Access { volatile: record.take()? != 0, ..Access::simple(align) };
        if is_atomic {
            self.ordering_and_scope(&mut access, record)?;
        }
        Ok(access)
    }

    #[inline(always)]
    pub(super) fn load(&mut self, is_atomic: bool, record: &mut Record) -> Read<Shape> {
        self.operand(record)?;
        let ty = self.tables.types.take_value_type(record)?;
        Ok(accessing(Op::Load, ty, self.access(ty, is_atomic, record)?))
    }

    #[inline(always)]
    pub(super) fn store(&mut self, is_atomic: bool, record: &mut Record) -> Read<Shape> {
        self.operand(record)?;
        let ty = self.operand(record)?;
        self.buffers.operands.swap(0, 1);
        Ok(accessing(Op::Store, Type::VOID, self.access(ty, is_atomic, record)?))
    }

    /// Takes the alignment that ends an `atomicrmw` or a `cmpxchg` of `ty`.
    fn atomic_alignment(&self, ty: Type, record: &mut Record) -> Read<Align> {
        self.alignment(record.or_zero(), ty, || Align::from_bytes(self.cx.store_size(ty)?))
    }

    pub(super) fn compare_exchange(&mut self, record: &mut Record) -> Read<Shape> {
        self.operand(record)?;
        let ty = self.operand(record)?;
        self.operand_of(ty, record)?;
        let mut access = Access { volatile: record.take()? != 0, ..Access::simple(Align::ONE) };
        self.ordering_and_scope(&mut access, record)?;
        access.failure_ordering = ORDERINGS.decode(record.take()?)?;
        access.weak = record.take()? != 0;
        access.align = self.atomic_alignment(ty, record)?;
        Ok(accessing(Op::CmpXchg, self.cx.struct_type(&[ty, Type::I1]), access))
    }

    pub(super) fn read_modify_write(&mut self, record: &mut Record) -> Read<Shape> {
        self.operand(record)?;
        let ty = self.operand(record)?;
        let rmw = RMW_OPERATIONS.decode(record.take()?)?;
        let mut access =
            Access { rmw, volatile: record.take()? != 0, ..Access::simple(Align::ONE) };
        self.ordering_and_scope(&mut access, record)?;
        access.align = self.atomic_alignment(ty, record)?;
        Ok(accessing(Op::AtomicRmw, ty, access))
    }

    pub(super) fn fence(&mut self, record: &mut Record) -> Read<Shape> {
        let mut access = Access::simple(Align::ONE);
        self.ordering_and_scope(&mut access, record)?;
        Ok(accessing(Op::Fence, Type::VOID, access))
    }
}
