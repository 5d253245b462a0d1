//! The instructions that allocate and access memory.

use theriac_base::{Flags, Op};
use theriac_ir::{Access, Align, AtomicOrdering, Detail, RmwOp, Type};

use super::body::{Body, Shape};
use super::cursor::as_str;
use super::llvm23;
use crate::error::{Parsed, fail};

fn accessing(op: Op, ty: Type, access: Access) -> Shape {
    Shape { op, ty, flags: Flags::NONE, detail: Detail::Access(access) }
}

impl Body<'_, '_, '_> {
    /// Reads `, align N`, if it is here.
    #[inline]
    fn alignment(&mut self) -> Parsed<Option<Align>> {
        if let [
            b',',
            b' ',
            b'a',
            b'l',
            b'i',
            b'g',
            b'n',
            b' ',
            digit @ (b'1' | b'2' | b'4' | b'8'),
            b'\n' | b',',
            ..,
        ] = *self.rest()
        {
            self.advance(9);
            return Ok(Align::from_bytes(u64::from(digit - b'0')));
        }
        if !self.eat_inner_comma() {
            return Ok(None);
        }
        self.expect_keyword("align")?;
        self.alignment_value().map(Some)
    }

    fn check_sized(&self, at: usize, ty: Type) -> Parsed<()> {
        if !ty.is_int() && !ty.is_pointer() && !self.cx.is_sized(ty) {
            fail!(at, "the type '{}' has no size, so it cannot be in memory", self.type_text(ty));
        }
        Ok(())
    }

    pub fn alloca(&mut self) -> Parsed<Shape> {
        let (inalloca, swifterror) = (self.eat_keyword("inalloca"), self.eat_keyword("swifterror"));
        let (at, ty) = (self.at, self.ty()?);
        self.check_sized(at, ty)?;
        let (mut align, mut space) = (None, None);
        while space.is_none() && self.eat_inner_comma() {
            if align.is_none() && self.eat_keyword("align") {
                align = Some(self.alignment_value()?);
            } else if self.is_at("addrspace") {
                space = self.address_space()?;
            } else if align.is_none() && self.scratch.operands.is_empty() {
                self.operand()?;
            } else {
                return Err(self.expected("'align', 'addrspace' or metadata"));
            }
        }
        if self.scratch.operands.is_empty() {
            self.scratch.operands.push(self.parser.cx.small_int(Type::I32, 1));
        }
        let align = align.unwrap_or_else(|| self.cx.preferred_align(ty));
        let detail = Detail::Alloca { ty, align, inalloca, swifterror };
        Ok(Shape { detail, ..Shape::plain(Op::Alloca, Type::pointer(space.unwrap_or(0))) })
    }

    /// Reads `atomic` and `volatile`. An atomic access gets a placeholder ordering until the real
    /// one is read.
    #[inline]
    fn qualifiers(&mut self) -> Access {
        let mut access = Access::simple(Align::ONE);
        if self.eat_keyword("atomic") {
            access.ordering = AtomicOrdering::Unordered;
        }
        access.volatile = self.eat_keyword("volatile");
        access
    }

    /// Reads the ordering and the alignment that end a load or store of `ty`.
    #[inline]
    fn finish_access(&mut self, at: usize, ty: Type, access: &mut Access) -> Parsed<()> {
        if access.is_atomic() {
            self.scope_and_ordering(access)?;
        }
        access.align = match self.alignment()? {
            Some(align) => align,
            None if access.is_atomic() => fail!(at, "an atomic load or store needs an alignment"),
            None => self.check_sized(at, ty).map(|()| self.cx.abi_align(ty))?,
        };
        Ok(())
    }

    #[inline]
    pub fn load(&mut self) -> Parsed<Shape> {
        let mut access = self.qualifiers();
        let (at, ty) = (self.at, self.value_type()?);
        self.expect_gep_comma()?;
        self.operand()?;
        self.finish_access(at, ty, &mut access)?;
        Ok(accessing(Op::Load, ty, access))
    }

    #[inline]
    pub fn store(&mut self) -> Parsed<Shape> {
        let mut access = self.qualifiers();
        let (at, ty) = (self.at, self.operand()?);
        self.next_operand()?;
        self.finish_access(at, ty, &mut access)?;
        Ok(accessing(Op::Store, Type::VOID, access))
    }

    fn ordering(&mut self) -> Parsed<AtomicOrdering> {
        self.expect_one_of("an ordering, such as 'seq_cst'", |word| {
            AtomicOrdering::from_name(as_str(word)).filter(|_| !word.is_empty())
        })
    }

    fn scope_and_ordering(&mut self, access: &mut Access) -> Parsed<()> {
        let at = self.at;
        if self.eat_keyword("syncscope") {
            let name = self.parenthesized(|parser| parser.string())?;
            let Some(scope) = self.cx.sync_scope(&name) else {
                fail!(at, "there are more synchronization scopes than the limit of 256");
            };
            access.scope = scope;
        }
        access.ordering = self.ordering()?;
        Ok(())
    }

    /// Reads `atomicrmw`, `cmpxchg` or `fence`.
    pub fn atomic(&mut self, op: Op) -> Parsed<Shape> {
        let mut access = Access::simple(Align::ONE);
        if op == Op::Fence {
            return self
                .scope_and_ordering(&mut access)
                .map(|()| accessing(op, Type::VOID, access));
        }
        access.weak = op == Op::CmpXchg && self.eat_keyword("weak");
        access.volatile = self.eat_keyword("volatile");
        if op == Op::AtomicRmw {
            let operation = self.expect_one_of("an operation, such as 'add'", |word| {
                RmwOp::from_name(as_str(word))
            });
            access.rmw = operation.map_err(|fault| llvm23::explain(self, fault))?;
        }
        self.operand()?;
        self.expect(b',')?;
        let (at, ty) = (self.at, self.operand()?);
        self.check_sized(at, ty)?;
        let mut result = ty;
        if op == Op::CmpXchg {
            self.next_operand()?;
            self.scope_and_ordering(&mut access)?;
            access.failure_ordering = self.ordering()?;
            result = self.cx.struct_type(&[ty, Type::I1]);
        } else {
            self.scope_and_ordering(&mut access)?;
        }
        let natural = self.cx.store_size(ty).and_then(Align::from_bytes);
        let Some(align) = self.alignment()?.or(natural.filter(|&align| align <= Align::MAX)) else {
            fail!(at, "the size of an atomic access must be a power of two");
        };
        Ok(accessing(op, result, Access { align, ..access }))
    }
}
