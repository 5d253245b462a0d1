//! Types. Scalars live in the handle itself; the rest are interned in the [`Context`].

use crate::Context;
use crate::size::AggregateLayout;
use std::fmt;
use std::sync::OnceLock;
use theriac_base::FloatKind;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(u32);

const PAYLOAD_BITS: u32 = 24;
const PAYLOAD_MASK: u32 = (1 << PAYLOAD_BITS) - 1;
const FLOAT: u32 = 1;
const INT: u32 = 2;
const POINTER: u32 = 3;
const VECTOR: u32 = 4;
const SCALABLE_VECTOR: u32 = 5;
const ARRAY: u32 = 6;
const STRUCT: u32 = 7;
const FUNCTION: u32 = 8;
const TARGET: u32 = 9;

const FLOAT_KINDS: [FloatKind; 7] = {
    use FloatKind::*;
    [Half, BFloat, Float, Double, X86Fp80, Fp128, PpcFp128]
};

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub enum TypeData {
    Vector {
        element: Type,
        lanes: u32,
        scalable: bool,
    },
    Array {
        element: Type,
        len: u64,
    },
    Struct(StructBody),
    /// An identified struct; see [`Context::struct_body`]. `%7` has the name `7` and is `numbered`.
    Named {
        name: Box<[u8]>,
        numbered: bool,
    },
    Function(FunctionType),
    Target {
        name: Box<[u8]>,
        types: Box<[Type]>,
        ints: Box<[u32]>,
    },
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct StructBody {
    pub fields: Box<[Type]>,
    pub packed: bool,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct FunctionType {
    pub result: Type,
    pub params: Box<[Type]>,
    pub variadic: bool,
}

#[derive(Clone)]
pub(crate) struct TypeEntry {
    data: TypeData,
    named_body: OnceLock<StructBody>,
    pub layout: OnceLock<Option<AggregateLayout>>,
}

impl Type {
    pub const VOID: Type = Type(0);
    pub const LABEL: Type = Type(1);
    pub const METADATA: Type = Type(2);
    pub const TOKEN: Type = Type(3);
    pub const X86_AMX: Type = Type(4);
    pub const I1: Type = Type::int(1);
    pub const I8: Type = Type::int(8);
    pub const I16: Type = Type::int(16);
    pub const I32: Type = Type::int(32);
    pub const I64: Type = Type::int(64);
    pub const PTR: Type = Type::pointer(0);
    pub const MAX_INT_WIDTH: u32 = 1 << 23;
    pub const MAX_ADDRESS_SPACE: u32 = PAYLOAD_MASK;

    #[inline]
    const fn tagged(tag: u32, payload: u32) -> Type {
        assert!(payload <= PAYLOAD_MASK, "a width, address space or type count past 2^24");
        Type(tag << PAYLOAD_BITS | payload)
    }

    #[inline]
    fn tag(self) -> u32 {
        self.0 >> PAYLOAD_BITS
    }

    #[inline]
    fn payload_if(self, tag: u32) -> Option<u32> {
        (self.tag() == tag).then_some(self.0 & PAYLOAD_MASK)
    }

    #[inline]
    pub const fn int(width: u32) -> Type {
        Type::tagged(INT, width)
    }

    #[inline]
    pub const fn pointer(address_space: u32) -> Type {
        Type::tagged(POINTER, address_space)
    }

    pub fn float(kind: FloatKind) -> Type {
        let index = FLOAT_KINDS.iter().position(|&known| known == kind);
        Type::tagged(FLOAT, index.expect("every kind is listed") as u32)
    }

    /// Returns the width of a scalar integer.
    #[inline]
    pub fn int_width(self) -> Option<u32> {
        self.payload_if(INT)
    }

    #[inline]
    pub fn float_kind(self) -> Option<FloatKind> {
        self.payload_if(FLOAT).map(|index| FLOAT_KINDS[index as usize])
    }

    #[inline]
    pub fn address_space(self) -> Option<u32> {
        self.payload_if(POINTER)
    }

    #[inline]
    pub fn is_int(self) -> bool {
        self.tag() == INT
    }

    #[inline]
    pub fn is_float(self) -> bool {
        self.tag() == FLOAT
    }

    #[inline]
    pub fn is_pointer(self) -> bool {
        self.tag() == POINTER
    }

    /// Returns whether this is a fixed or scalable vector.
    #[inline]
    pub fn is_vector(self) -> bool {
        matches!(self.tag(), VECTOR | SCALABLE_VECTOR)
    }

    #[inline]
    pub fn is_scalable_vector(self) -> bool {
        self.tag() == SCALABLE_VECTOR
    }

    pub fn is_array(self) -> bool {
        self.tag() == ARRAY
    }

    /// Returns whether this is a literal or identified struct.
    pub fn is_struct(self) -> bool {
        self.tag() == STRUCT
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.tag(), ARRAY | STRUCT)
    }

    pub fn is_function(self) -> bool {
        self.tag() == FUNCTION
    }

    pub fn is_target_extension(self) -> bool {
        self.tag() == TARGET
    }

    /// Returns a dense index below [`Context::type_count`], for the types that have [`TypeData`].
    #[inline]
    pub fn table_index(self) -> Option<usize> {
        (self.tag() >= VECTOR).then_some((self.0 & PAYLOAD_MASK) as usize)
    }

    /// Returns the handle as a number, which means something only in its own context.
    pub fn bits(self) -> u32 {
        self.0
    }

    pub fn from_bits(bits: u32) -> Type {
        Type(bits)
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let payload = self.0 & PAYLOAD_MASK;
        match self.tag() {
            0 => out.write_str(["void", "label", "metadata", "token", "x86_amx"][payload as usize]),
            FLOAT => FLOAT_KINDS[payload as usize].fmt(out),
            INT => write!(out, "i{payload}"),
            POINTER => write!(out, "ptr({payload})"),
            _ => write!(out, "Type({payload})"),
        }
    }
}

impl Context {
    pub fn intern_type(&self, data: TypeData) -> Type {
        let tag = match data {
            TypeData::Vector { scalable: false, .. } => VECTOR,
            TypeData::Vector { scalable: true, .. } => SCALABLE_VECTOR,
            TypeData::Array { .. } => ARRAY,
            TypeData::Struct(_) | TypeData::Named { .. } => STRUCT,
            TypeData::Function(signature) => {
                return self.function_type(signature.result, &signature.params, signature.variadic);
            }
            TypeData::Target { .. } => TARGET,
        };
        let build = |data| TypeEntry { data, named_body: OnceLock::new(), layout: OnceLock::new() };
        Type::tagged(tag, self.types.intern_by(data, |entry, data| entry.data == *data, build))
    }

    pub fn type_count(&self) -> usize {
        self.types.len() as usize
    }

    pub fn vector_type(&self, element: Type, lanes: u32) -> Type {
        self.intern_type(TypeData::Vector { element, lanes, scalable: false })
    }

    pub fn array_type(&self, element: Type, len: u64) -> Type {
        self.intern_type(TypeData::Array { element, len })
    }

    /// Returns a literal struct that is not packed.
    pub fn struct_type(&self, fields: &[Type]) -> Type {
        self.intern_type(TypeData::Struct(StructBody { fields: fields.into(), packed: false }))
    }

    pub fn function_type(&self, result: Type, params: &[Type], variadic: bool) -> Type {
        let is_same = |entry: &TypeEntry, _: &_| {
            matches!(&entry.data, TypeData::Function(known)
                if known.result == result && known.variadic == variadic && *known.params == *params)
        };
        let build = |_| TypeEntry {
            data: TypeData::Function(FunctionType { result, params: params.into(), variadic }),
            named_body: OnceLock::new(),
            layout: OnceLock::new(),
        };
        Type::tagged(FUNCTION, self.types.intern_by((result, params, variadic), is_same, build))
    }

    /// Gives an identified struct its body. Returns false if it already had one.
    pub fn set_struct_body(&self, named: Type, body: StructBody) -> bool {
        self.type_entry(named).is_some_and(|entry| entry.named_body.set(body).is_ok())
    }

    #[inline]
    pub(crate) fn type_entry(&self, ty: Type) -> Option<&TypeEntry> {
        ty.table_index().map(|index| self.types.get(index as u32))
    }

    /// Returns the table entry of a type. Scalars and the other types that live in the handle have
    /// none.
    #[inline]
    pub fn type_data(&self, ty: Type) -> Option<&TypeData> {
        self.type_entry(ty).map(|entry| &entry.data)
    }

    /// Returns the body of a struct, or `None` for an opaque struct or any other type.
    pub fn struct_body(&self, ty: Type) -> Option<&StructBody> {
        let entry = self.type_entry(ty)?;
        match &entry.data {
            TypeData::Struct(body) => Some(body),
            _ => entry.named_body.get(),
        }
    }

    pub fn signature(&self, ty: Type) -> Option<&FunctionType> {
        match self.type_data(ty)? {
            TypeData::Function(signature) => Some(signature),
            _ => None,
        }
    }

    /// Returns the element type of a vector, and any other type unchanged.
    #[inline]
    pub fn scalar_type(&self, ty: Type) -> Type {
        if ty.is_vector() { self.lane_type(ty) } else { ty }
    }

    /// This is out of line, like the other vector paths, to keep the scalar paths in the
    /// instruction cache.
    #[cold]
    #[inline(never)]
    fn lane_type(&self, vector: Type) -> Type {
        self.element_type(vector, 0).unwrap_or(vector)
    }

    /// Returns the width of an integer, or of the lanes of a vector of integers.
    #[inline]
    pub fn scalar_width(&self, ty: Type) -> Option<u32> {
        self.scalar_type(ty).int_width()
    }

    /// Returns the lanes of a fixed vector.
    pub fn lanes(&self, ty: Type) -> Option<u32> {
        self.min_lanes(ty).filter(|_| !ty.is_scalable_vector())
    }

    /// Returns the lanes of a vector, taking `vscale` as 1.
    pub fn min_lanes(&self, ty: Type) -> Option<u32> {
        match self.type_data(ty)? {
            TypeData::Vector { lanes, .. } => Some(*lanes),
            _ => None,
        }
    }

    /// Returns `scalar`, or a vector of it with as many lanes as `shape`.
    #[inline]
    pub fn with_scalar(&self, shape: Type, scalar: Type) -> Type {
        if shape.is_vector() { self.with_lane_type(shape, scalar) } else { scalar }
    }

    #[cold]
    #[inline(never)]
    fn with_lane_type(&self, vector: Type, scalar: Type) -> Type {
        match self.type_data(vector) {
            Some(&TypeData::Vector { element, lanes, scalable }) if element != scalar => {
                self.intern_type(TypeData::Vector { element: scalar, lanes, scalable })
            }
            _ => vector,
        }
    }

    /// Returns the number of fields, array elements or fixed lanes.
    pub fn element_count(&self, ty: Type) -> Option<u64> {
        match self.type_data(ty)? {
            TypeData::Vector { lanes, scalable: false, .. } => Some(u64::from(*lanes)),
            TypeData::Array { len, .. } => Some(*len),
            _ => self.struct_body(ty).map(|body| body.fields.len() as u64),
        }
    }

    /// Returns the type of a field, or of any element of an array or vector.
    pub fn element_type(&self, ty: Type, index: u64) -> Option<Type> {
        match self.type_data(ty)? {
            TypeData::Vector { element, .. } | TypeData::Array { element, .. } => Some(*element),
            _ => self.struct_body(ty)?.fields.get(usize::try_from(index).ok()?).copied(),
        }
    }

    /// Returns the types that this one is directly made of. A function's result comes first.
    pub fn inner_types(&self, ty: Type) -> impl DoubleEndedIterator<Item = Type> {
        let (first, rest): (_, &[Type]) = match self.type_data(ty) {
            Some(TypeData::Vector { element, .. } | TypeData::Array { element, .. }) => {
                (Some(*element), &[])
            }
            Some(TypeData::Function(signature)) => (Some(signature.result), &signature.params),
            Some(TypeData::Target { types, .. }) => (None, types),
            _ => (None, self.struct_body(ty).map_or(&[], |body| &body.fields)),
        };
        first.into_iter().chain(rest.iter().copied())
    }

    pub fn has_identified_structs(&self) -> bool {
        (0..self.types.len())
            .any(|index| matches!(self.types.get(index).data, TypeData::Named { .. }))
    }

    /// Returns whether a call, phi or select of this type may carry fast-math flags.
    pub fn supports_fast_math(&self, mut ty: Type) -> bool {
        if let Some(TypeData::Struct(body)) = self.type_data(ty) {
            match body.fields.split_first() {
                Some((first, rest)) if rest.iter().all(|field| field == first) => ty = *first,
                _ => return false,
            }
        } else {
            while let Some(TypeData::Array { element, .. }) = self.type_data(ty) {
                ty = *element;
            }
        }
        self.scalar_type(ty).is_float()
    }
}
