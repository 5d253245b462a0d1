//! The shapes of types, and the values of constants.

use theriac_base::ApInt;
use theriac_ir::{Constant, GlobalKind, Type, Value};

use crate::compute::Pure;
use crate::machine::{Flow, Machine};
use crate::{Byte, Cause, Pointer, Provenance, Val};

const MAX_LANES: u64 = 1 << 16;
/// Aliases may form a cycle, and expressions nest.
const MAX_CONSTANT_DEPTH: u32 = 100;
/// Block addresses point to no object; this sets them apart from null.
const BLOCK_ADDRESSES: u64 = 0x100;

impl Machine<'_> {
    fn scale(&self, ty: Type) -> u64 {
        if self.cx.is_scalable(ty) { self.options.vscale.into() } else { 1 }
    }

    /// The number of lanes or fields; `None` for a scalar.
    pub fn count(&self, ty: Type) -> Option<u64> {
        if ty.is_vector() {
            return Some(u64::from(self.cx.min_lanes(ty)?) * self.scale(ty));
        }
        if ty.is_aggregate() { self.cx.element_count(ty) } else { None }
    }

    pub fn element_type(&self, ty: Type, index: usize) -> Type {
        self.cx.element_type(ty, index as u64).unwrap_or(ty)
    }

    /// The type and offset of an element of an aggregate.
    pub fn field(&self, ty: Type, index: u64) -> Flow<(Type, u64)> {
        let field = self.element_type(ty, index as usize);
        match self.cx.struct_layout(ty) {
            Some(offsets) => Ok((field, offsets[index as usize])),
            // The fields of a scalable struct are all of one type.
            None => Ok((field, self.alloc_size(field)?.wrapping_mul(index))),
        }
    }

    /// The bits of a scalar.
    pub fn width(&self, ty: Type) -> Flow<u32> {
        match (ty.int_width(), ty.float_kind(), ty.address_space()) {
            (Some(width), ..) => Ok(width),
            (_, Some(kind), _) => Ok(kind.bits()),
            (.., Some(space)) => match self.cx.layout().pointer(space).bits {
                width @ 8..=64 if width % 8 == 0 => Ok(width),
                width => self.unsupported(format!("a pointer of {width} bits")),
            },
            _ => self.unsupported("a value of a token or target type"),
        }
    }

    pub fn index_width(&self, pointer: Type) -> u32 {
        self.cx.layout().pointer(pointer.address_space().unwrap_or(0)).index_bits
    }

    pub fn store_size(&self, ty: Type) -> Flow<u64> {
        match self.cx.min_size_in_bits(ty) {
            Some(bits) => Ok(bits.saturating_mul(self.scale(ty)).div_ceil(8)),
            None => self.unsupported("a type without a size"),
        }
    }

    pub fn alloc_size(&self, ty: Type) -> Flow<u64> {
        match self.cx.min_alloc_size(ty) {
            Some(bytes) => Ok(bytes.saturating_mul(self.scale(ty))),
            None => self.unsupported("a type without a size"),
        }
    }

    /// Refuses a type whose values have too many lanes to hold.
    pub fn check_size(&self, ty: Type) -> Flow<()> {
        let mut budget = MAX_LANES;
        if self.fits(ty, 1, &mut budget) {
            Ok(())
        } else {
            self.unsupported(format!("a value of over {MAX_LANES} elements"))
        }
    }

    fn fits(&self, ty: Type, copies: u64, budget: &mut u64) -> bool {
        let Some(count) = self.count(ty) else { return true };
        let elements = copies.saturating_mul(count);
        let Some(left) = budget.checked_sub(elements) else { return false };
        *budget = left;
        match self.cx.struct_body(ty) {
            Some(body) => body.fields.iter().all(|&field| self.fits(field, copies, budget)),
            None => elements == 0 || self.fits(self.element_type(ty, 0), elements, budget),
        }
    }

    /// The value whose every lane is what `lane` gives for its type.
    fn uniform(&self, ty: Type, lane: &impl Fn(Type) -> Flow<Val>) -> Flow<Val> {
        let Some(count) = self.count(ty) else { return lane(ty) };
        let elements =
            (0..count as usize).map(|index| self.uniform(self.element_type(ty, index), lane));
        Ok(Val::List(elements.collect::<Flow<_>>()?))
    }

    pub fn splat(&self, ty: Type, lane: &Val) -> Flow<Val> {
        self.check_size(ty)?;
        self.uniform(ty, &|_| Ok(lane.clone()))
    }

    pub fn zero(&self, ty: Type) -> Flow<Val> {
        self.check_size(ty)?;
        self.uniform(ty, &|ty| match ty {
            Type::TOKEN => Ok(Val::void()),
            _ if ty.is_pointer() => Ok(Val::Pointer(self.null(ty))),
            _ => Ok(Val::Bits(ApInt::zero(self.width(ty)?))),
        })
    }

    pub fn null(&self, ty: Type) -> Pointer {
        let valid = self.frames.last().is_some_and(|frame| frame.view.null_is_valid(ty));
        if valid { Pointer::new(0, Provenance::Wild) } else { Pointer::NULL }
    }

    /// Checks a value from outside against its type, and spells out its lanes.
    pub fn admit(&self, val: &Val, ty: Type) -> Flow<Val> {
        match (val, self.count(ty)) {
            _ if ty == Type::VOID => Ok(Val::void()),
            (Val::Poison(_) | Val::Undef, _) => self.splat(ty, val),
            (Val::List(elements), Some(count)) if elements.len() as u64 == count => {
                let admit = |(index, element)| self.admit(element, self.element_type(ty, index));
                Ok(Val::List(elements.iter().enumerate().map(admit).collect::<Flow<_>>()?))
            }
            (Val::Bits(bits), None) if !ty.is_pointer() && bits.width() == self.width(ty)? => {
                Ok(val.clone())
            }
            (Val::Varying(_), None)
                if !ty.is_pointer()
                    && val.as_partly_undef().map(|x| x.0.width()) == Some(self.width(ty)?) =>
            {
                Ok(val.clone())
            }
            (Val::Pointer(pointer), None) if ty.is_pointer() => {
                Ok(Val::Pointer(Pointer::new(pointer.address, pointer.provenance)))
            }
            _ => self.unsupported("a value from outside that does not have its type"),
        }
    }

    pub fn constant(&mut self, value: Value) -> Flow<Val> {
        if let Some(bits) = self.cx.int_value(value) {
            return Ok(Val::Bits(bits));
        }
        if self.constant_depth == MAX_CONSTANT_DEPTH {
            return self.unsupported("a constant that is nested too deeply");
        }
        self.constant_depth += 1;
        let val = self.compound_constant(value);
        self.constant_depth -= 1;
        val
    }

    fn compound_constant(&mut self, value: Value) -> Flow<Val> {
        let (cx, ty) = (self.cx, self.cx.constant_type(value));
        if let Some(id) = value.as_global() {
            return match cx.global(id).kind {
                GlobalKind::Alias { .. } if !self.is_final(id) => {
                    self.unsupported("an alias that can be replaced")
                }
                GlobalKind::Alias { aliasee } => self.constant(aliasee),
                GlobalKind::IFunc { .. } => self.unsupported("an ifunc"),
                _ => Ok(Val::Pointer(self.global(id))),
            };
        }
        let Some(constant) = cx.constant(value) else { return Ok(Val::void()) };
        match constant {
            Constant::Int(bits) | Constant::Float(bits) => Ok(Val::Bits(bits.clone())),
            Constant::Zero => self.zero(ty),
            Constant::Undef => self.splat(ty, &Val::Undef),
            Constant::Poison => self.splat(ty, &Val::Poison(self.birth(Cause::Constant))),
            Constant::Splat(lane) => {
                let lane = self.constant(*lane)?;
                self.splat(ty, &lane)
            }
            Constant::Bytes(bytes) => {
                Ok(Val::list(bytes.iter().map(|&byte| Val::int(8, byte.into()))))
            }
            Constant::Aggregate(elements) => {
                self.check_size(ty)?;
                Ok(Val::List(
                    elements.iter().map(|&element| self.constant(element)).collect::<Flow<_>>()?,
                ))
            }
            Constant::Expr(expr) => {
                self.spend(1)?;
                let types: Vec<Type> =
                    expr.operands.iter().map(|&operand| cx.constant_type(operand)).collect();
                let operands = expr
                    .operands
                    .iter()
                    .map(|&operand| self.constant(operand))
                    .collect::<Flow<Vec<_>>>()?;
                self.apply(
                    Pure { detail: expr.detail, ..self.pure(expr.op, ty, expr.flags, &types) },
                    &operands,
                )
            }
            Constant::DsoLocalEquivalent(id) | Constant::NoCfi(id) => self.constant((*id).into()),
            Constant::BlockAddress { function, .. } => {
                // Its value is made up, and differs between two modules.
                self.doubt(crate::Doubt::Target);
                let mut blocks = self
                    .module
                    .body(*function)
                    .into_iter()
                    .flat_map(|body| body.blocks().map(|block| body.block_address(block)));
                let rank = blocks.position(|address| address == Some(value)).unwrap_or(0) as u64;
                Ok(Val::Pointer(Pointer::new(BLOCK_ADDRESSES + rank, Provenance::None)))
            }
            Constant::PtrAuth(_) => self.unsupported("a signed pointer"),
            Constant::InlineAsm(_) | Constant::Undeclared { .. } => {
                self.unsupported("a callee as a value")
            }
        }
    }

    /// One byte of a global's initializer, found without spelling out the rest.
    pub fn initializer_byte(&mut self, mut constant: Value, mut offset: u64) -> Flow<Byte> {
        let cx = self.cx;
        loop {
            let ty = cx.constant_type(constant);
            match cx.constant(constant) {
                Some(Constant::Zero) => return Ok(Byte::Bits(0)),
                Some(Constant::Undef) => return Ok(Byte::Undef),
                Some(Constant::Poison) => return Ok(Byte::Poison(self.birth(Cause::Constant))),
                Some(Constant::Bytes(bytes)) => {
                    return Ok(Byte::Bits(bytes.get(offset as usize).copied().unwrap_or(0)));
                }
                Some(Constant::Aggregate(elements)) if ty.is_aggregate() => {
                    let index = match cx.struct_layout(ty) {
                        Some(offsets) => offsets
                            .partition_point(|&start| start <= offset)
                            .saturating_sub(1) as u64,
                        None => offset / self.alloc_size(self.element_type(ty, 0))?.max(1),
                    };
                    let Some(&element) = elements.get(index as usize) else { break };
                    (constant, offset) = (element, offset - self.field(ty, index)?.1);
                }
                _ => {
                    let val = self.constant(constant)?;
                    let Some(byte) = self.encode(&val, ty)?.into_iter().nth(offset as usize) else {
                        break;
                    };
                    return Ok(byte);
                }
            }
        }
        // Padding is emitted as zeros, but nothing promises that.
        Ok(if self.options.whole_program { Byte::Bits(0) } else { Byte::Undef })
    }
}
