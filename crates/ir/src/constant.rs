//! Constants. The constructors give each value one form, so equal constants are equal handles.

use crate::value::Pooled;
use crate::{Context, Detail, GlobalId, Type, TypeData, Value, ValueKind};
use std::hint::cold_path;
use theriac_base::{ApInt, Flags, Op};

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum Constant {
    /// An integer that is too large for the handle. Read integers with [`Context::int_value`].
    Int(ApInt),
    /// The bits of a float.
    Float(ApInt),
    /// `null`, `none` or `zeroinitializer`. Never a scalar integer or float.
    Zero,
    Undef,
    Poison,
    /// A vector whose lanes are all this value, which is not zero, undef or poison.
    Splat(Value),
    /// An array of `i8` integers that are not all zero.
    Bytes(Box<[u8]>),
    /// Any other vector, array or struct.
    Aggregate(Box<[Value]>),
    Expr(Box<ConstantExpr>),
    /// The block is the one whose [`Function::block_address`](crate::Function::block_address) is
    /// this constant. `label` is how the input spelt it.
    BlockAddress {
        function: GlobalId,
        label: Box<[u8]>,
    },
    DsoLocalEquivalent(GlobalId),
    NoCfi(GlobalId),
    /// The pointer, key, discriminator, address discriminator and deactivation symbol of a
    /// `ptrauth`.
    PtrAuth(Box<[Value]>),
    InlineAsm(Box<InlineAsm>),
    /// A function that a pass wants to call and the module does not declare yet.
    Undeclared {
        name: Box<str>,
        function_type: Type,
    },
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct ConstantExpr {
    pub op: Op,
    pub flags: Flags,
    pub detail: Detail,
    pub operands: Box<[Value]>,
    pub in_range: Option<(ApInt, ApInt)>,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct InlineAsm {
    pub text: Box<[u8]>,
    pub constraints: Box<[u8]>,
    pub side_effects: bool,
    pub align_stack: bool,
    pub intel_dialect: bool,
    pub unwinds: bool,
}

impl Context {
    /// Interns `constant` as it is. Integers, zeros and aggregates have constructors of their own.
    pub fn intern_constant(&self, ty: Type, constant: Constant) -> Value {
        self.constant_at(self.constants.intern((ty, constant)))
    }

    pub(crate) fn constant_at(&self, index: u32) -> Value {
        let kind = match &self.constants.get(index).1 {
            Constant::Int(bits) | Constant::Float(bits) if bits.is_zero() => Pooled::Zero,
            Constant::Zero => Pooled::Zero,
            Constant::Undef => Pooled::Undef,
            Constant::Poison => Pooled::Poison,
            _ => Pooled::Other,
        };
        Value::pooled(index, kind)
    }

    /// Returns the table entry of a constant. Globals, small integers and other values have none.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<&Constant> {
        Some(self.pooled(value.as_pooled()?))
    }

    #[cold]
    #[inline(never)]
    fn pooled(&self, index: u32) -> &Constant {
        &self.constants.get(index).1
    }

    /// Returns a dense index below [`Context::constant_count`], for the values that have a
    /// [`Constant`].
    pub fn constant_index(&self, value: Value) -> Option<usize> {
        value.as_pooled().map(|index| index as usize)
    }

    pub fn constant_count(&self) -> usize {
        self.constants.len() as usize
    }

    /// Returns the type of any value but a local.
    #[inline]
    pub fn constant_type(&self, value: Value) -> Type {
        if let Some((ty, _)) = value.as_inline_int() {
            return ty;
        }
        self.stored_constant_type(value)
    }

    #[cold]
    #[inline(never)]
    fn stored_constant_type(&self, value: Value) -> Type {
        match value.kind() {
            ValueKind::Global(global) => Type::pointer(self.global(global).address_space),
            ValueKind::Block(_) => Type::LABEL,
            ValueKind::Metadata(_) => Type::METADATA,
            _ => self.constants.get(value.as_pooled().expect("a local's type is its function's")).0,
        }
    }

    /// Returns a scalar integer as wide as `value`.
    pub fn scalar_int(&self, value: &ApInt) -> Value {
        let inline = value.to_i64().and_then(|signed| Value::inline_int(value.width(), signed));
        inline.unwrap_or_else(|| {
            self.intern_constant(Type::int(value.width()), Constant::Int(value.clone()))
        })
    }

    /// Returns an integer, or a splat of it if `ty` is a vector.
    pub fn int(&self, ty: Type, value: &ApInt) -> Value {
        debug_assert_eq!(self.scalar_width(ty), Some(value.width()));
        self.splat(ty, self.scalar_int(value))
    }

    /// Works like [`Context::int`], with `value` truncated or sign-extended to the type.
    #[inline]
    pub fn small_int(&self, ty: Type, value: i64) -> Value {
        let width = self.scalar_width(ty).expect("an integer type");
        let unused = 64u32.saturating_sub(width);
        match Value::inline_int(width, value << unused >> unused) {
            Some(scalar) => self.splat(ty, scalar),
            None => {
                cold_path();
                self.int(ty, &ApInt::from_i64(width, value))
            }
        }
    }

    /// Returns the float with these bits, or a splat of it if `ty` is a vector.
    pub fn float(&self, ty: Type, bits: ApInt) -> Value {
        self.splat(ty, self.intern_constant(self.scalar_type(ty), Constant::Float(bits)))
    }

    pub fn zero(&self, ty: Type) -> Value {
        if ty.is_int() {
            self.small_int(ty, 0)
        } else if let Some(kind) = ty.float_kind() {
            self.float(ty, ApInt::zero(kind.bits()))
        } else {
            self.intern_constant(ty, Constant::Zero)
        }
    }

    pub fn undef(&self, ty: Type) -> Value {
        self.intern_constant(ty, Constant::Undef)
    }

    pub fn poison(&self, ty: Type) -> Value {
        self.intern_constant(ty, Constant::Poison)
    }

    /// Returns a vector with `lane` in every lane, or `lane` itself if `ty` is not a vector.
    #[inline]
    pub fn splat(&self, ty: Type, lane: Value) -> Value {
        if ty.is_vector() { self.vector_splat(ty, lane) } else { lane }
    }

    #[cold]
    #[inline(never)]
    fn vector_splat(&self, ty: Type, lane: Value) -> Value {
        self.intern_constant(ty, self.uniform_kind(lane).unwrap_or(Constant::Splat(lane)))
    }

    fn uniform_kind(&self, value: Value) -> Option<Constant> {
        match self.constant(value) {
            Some(Constant::Undef) => Some(Constant::Undef),
            Some(Constant::Poison) => Some(Constant::Poison),
            _ => self.is_zero(value).then_some(Constant::Zero),
        }
    }

    pub fn bytes(&self, bytes: Box<[u8]>) -> Value {
        let ty = self.array_type(Type::I8, bytes.len() as u64);
        let is_zero = bytes.iter().all(|&byte| byte == 0);
        self.intern_constant(ty, if is_zero { Constant::Zero } else { Constant::Bytes(bytes) })
    }

    /// Returns a vector, array or struct of constants.
    pub fn aggregate(&self, ty: Type, elements: &[Value]) -> Value {
        let Some((&first, rest)) = elements.split_first() else { return self.zero(ty) };
        if let Some(kind) = self.uniform_kind(first)
            && rest
                .iter()
                .all(|&other| other == first || self.uniform_kind(other).as_ref() == Some(&kind))
        {
            return self.intern_constant(ty, kind);
        }
        if ty.is_vector() && rest.iter().all(|&other| other == first) {
            return self.intern_constant(ty, Constant::Splat(first));
        }
        if ty.is_array() && self.constant_type(first) == Type::I8 {
            let byte = |element: &Value| element.as_inline_int().map(|(_, byte)| byte as u8);
            if let Some(bytes) = elements.iter().map(byte).collect() {
                return self.intern_constant(ty, Constant::Bytes(bytes));
            }
        }
        self.intern_constant(ty, Constant::Aggregate(elements.into()))
    }

    /// Interns a constant expression exactly as given, without folding.
    pub fn expr(
        &self,
        op: Op,
        ty: Type,
        flags: Flags,
        detail: Detail,
        operands: &[Value],
    ) -> Value {
        let expr = ConstantExpr { op, flags, detail, operands: operands.into(), in_range: None };
        self.intern_constant(ty, Constant::Expr(Box::new(expr)))
    }

    pub fn as_expr(&self, value: Value) -> Option<&ConstantExpr> {
        match self.constant(value)? {
            Constant::Expr(expr) => Some(expr),
            _ => None,
        }
    }

    /// Returns the value of a scalar integer constant.
    #[inline]
    pub fn int_value(&self, value: Value) -> Option<ApInt> {
        if let Some((ty, signed)) = value.as_inline_int() {
            return Some(ApInt::from_i64(ty.int_width()?, signed));
        }
        self.pooled_int(value).cloned()
    }

    #[inline]
    fn pooled_int(&self, value: Value) -> Option<&ApInt> {
        match self.constant(value)? {
            Constant::Int(int) => Some(int),
            _ => None,
        }
    }

    /// Returns a scalar integer constant read as signed, if it fits.
    #[inline]
    pub fn signed_value(&self, value: Value) -> Option<i64> {
        match value.as_inline_int() {
            Some((_, signed)) => Some(signed),
            None => self.pooled_int(value)?.to_i64(),
        }
    }

    /// Returns a scalar integer constant read as unsigned, if it fits.
    #[inline]
    pub fn unsigned_value(&self, value: Value) -> Option<u64> {
        match value.as_inline_int() {
            Some((_, signed)) if signed >= 0 => Some(signed as u64),
            _ => self.int_value(value)?.to_u64(),
        }
    }

    /// Returns the bits of a scalar float constant.
    pub fn float_bits(&self, value: Value) -> Option<&ApInt> {
        match self.constant(value)? {
            Constant::Float(bits) => Some(bits),
            _ => None,
        }
    }

    /// Returns the lane of a constant vector whose lanes are all equal, or a scalar constant
    /// itself.
    #[inline]
    pub fn splat_value(&self, value: Value) -> Option<Value> {
        match value.as_pooled() {
            Some(_) => self.pooled_splat_value(value),
            None => value.is_constant().then_some(value),
        }
    }

    #[cold]
    #[inline(never)]
    fn pooled_splat_value(&self, value: Value) -> Option<Value> {
        match self.constant(value)? {
            _ if !self.constant_type(value).is_vector() => Some(value),
            Constant::Aggregate(_) => None,
            _ => self.element(value, 0),
        }
    }

    /// Works like [`Context::splat_value`], but poison lanes match anything. Undef lanes do not.
    #[inline]
    pub fn splat_value_allowing_poison(&self, value: Value) -> Option<Value> {
        match value.as_pooled() {
            Some(_) => self.pooled_splat_value_allowing_poison(value),
            None => value.is_constant().then_some(value),
        }
    }

    #[cold]
    #[inline(never)]
    fn pooled_splat_value_allowing_poison(&self, value: Value) -> Option<Value> {
        match self.constant(value) {
            Some(Constant::Aggregate(lanes)) if self.constant_type(value).is_vector() => {
                let mut defined = lanes.iter().filter(|&&lane| !self.is_poison(lane));
                let first = defined.next()?;
                defined.all(|lane| lane == first).then_some(*first)
            }
            _ => self.splat_value(value),
        }
    }

    /// Returns a scalar integer constant, or the lane of an exact splat of one.
    #[inline]
    pub fn splat_int(&self, value: Value) -> Option<ApInt> {
        self.int_value(self.splat_value(value)?)
    }

    /// Returns a field, element or lane of a constant, or `None` out of range or for an expression.
    pub fn element(&self, value: Value, index: u64) -> Option<Value> {
        let (ty, constant) = self.constants.get(value.as_pooled()?);
        let count = match self.type_data(*ty)? {
            TypeData::Vector { lanes, .. } => u64::from(*lanes),
            _ => self.element_count(*ty)?,
        };
        let element_type = self.element_type(*ty, index).filter(|_| index < count)?;
        match constant {
            Constant::Zero => Some(self.zero(element_type)),
            Constant::Undef => Some(self.undef(element_type)),
            Constant::Poison => Some(self.poison(element_type)),
            Constant::Splat(lane) => Some(*lane),
            Constant::Bytes(bytes) => Some(self.small_int(Type::I8, bytes[index as usize].into())),
            Constant::Aggregate(elements) => Some(elements[index as usize]),
            _ => None,
        }
    }

    /// Returns the source lane of each lane of a `shufflevector`, `None` where it is poison.
    pub fn shuffle_mask(&self, mask: Value) -> Vec<Option<u32>> {
        let lanes = self.min_lanes(self.constant_type(mask)).unwrap_or(0);
        let source = |lane| Some(self.unsigned_value(self.element(mask, lane)?)? as u32);
        (0..u64::from(lanes)).map(source).collect()
    }

    /// Returns whether every bit is zero: 0, `+0.0`, `null` or `zeroinitializer`.
    #[inline]
    pub fn is_zero(&self, value: Value) -> bool {
        if let Some((_, signed)) = value.as_inline_int() {
            return signed == 0;
        }
        value.is_pooled_as(Pooled::Zero)
    }

    #[inline]
    pub fn is_poison(&self, value: Value) -> bool {
        value.is_pooled_as(Pooled::Poison)
    }

    /// Returns whether `value` is `undef`. This is false for `poison`.
    #[inline]
    pub fn is_undef(&self, value: Value) -> bool {
        value.is_pooled_as(Pooled::Undef)
    }

    #[inline]
    pub fn is_undef_or_poison(&self, value: Value) -> bool {
        self.is_undef(value) | self.is_poison(value)
    }

    /// Returns the constants that this one is built from.
    pub fn constant_operands(&self, value: Value) -> &[Value] {
        match self.constant(value) {
            Some(Constant::Splat(lane)) => std::slice::from_ref(lane),
            Some(Constant::Aggregate(operands) | Constant::PtrAuth(operands)) => operands,
            Some(Constant::Expr(expr)) => &expr.operands,
            _ => &[],
        }
    }
}
