//! Sizes, alignments and offsets of types under the module's data layout.

use crate::{Align, Context, Global, Type, TypeData, Value};
use smallvec::SmallVec;

/// Where a struct's fields start, in bytes.
pub type StructLayout = [u64];

#[derive(Clone)]
pub(crate) struct AggregateLayout {
    bytes: u64,
    scalable: bool,
    /// The alignment that the contents ask for.
    align: Align,
    offsets: Box<StructLayout>,
}

/// A `getelementptr` as `constant + Σ index × stride` bytes. Sums wrap; the pointer's index width
/// is the caller's to apply.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct GepOffsets {
    pub constant: i64,
    /// The indices that are not scalar or splat constants, with their strides.
    pub variable: SmallVec<[(Value, u64); 2]>,
}

impl Context {
    fn aggregate_layout(&self, ty: Type) -> Option<&AggregateLayout> {
        self.type_entry(ty)?.layout.get_or_init(|| self.compute_layout(ty)).as_ref()
    }

    fn compute_layout(&self, ty: Type) -> Option<AggregateLayout> {
        if let Some(&TypeData::Array { element, len }) = self.type_data(ty) {
            return Some(AggregateLayout {
                bytes: self.min_alloc_size(element)?.wrapping_mul(len),
                scalable: self.is_scalable(element),
                align: self.abi_align(element),
                offsets: Box::new([]),
            });
        }
        let body = self.struct_body(ty)?;
        let (mut bytes, mut align) = (0, Align::ONE);
        let mut offsets = Vec::with_capacity(body.fields.len());
        for &field in &body.fields {
            let field_align = if body.packed { Align::ONE } else { self.abi_align(field) };
            align = align.max(field_align);
            bytes = field_align.round_up(bytes);
            offsets.push(bytes);
            bytes = bytes.wrapping_add(self.min_alloc_size(field)?);
        }
        let scalable = body.fields.iter().any(|&field| self.is_scalable(field));
        Some(AggregateLayout {
            bytes: align.round_up(bytes),
            scalable,
            align,
            offsets: offsets.into(),
        })
    }

    /// Returns the type that a target extension type is stored as, where we know it.
    fn storage_type(&self, ty: Type) -> Option<Type> {
        let TypeData::Target { name, types, ints } = self.type_data(ty)? else { return None };
        let scalable =
            |element, lanes| self.intern_type(TypeData::Vector { element, lanes, scalable: true });
        match &**name {
            b"aarch64.svcount" => Some(scalable(Type::I1, 16)),
            b"riscv.vector.tuple" => {
                let lanes = self.min_lanes(*types.first()?)?.max(8).checked_mul(*ints.first()?)?;
                Some(scalable(Type::I8, lanes))
            }
            b"amdgcn.named.barrier" => Some(self.vector_type(Type::I32, 4)),
            b"llvm.test.vectorelement" => Some(Type::I32),
            _ if name.starts_with(b"spirv.") || name.starts_with(b"dx.") => Some(Type::PTR),
            _ => None,
        }
    }

    /// Returns whether its size is a multiple of `vscale`.
    #[inline]
    pub fn is_scalable(&self, ty: Type) -> bool {
        ty.table_index().is_some() && self.is_scalable_composite(ty)
    }

    fn is_scalable_composite(&self, ty: Type) -> bool {
        if ty.is_aggregate() {
            return self.aggregate_layout(ty).is_some_and(|layout| layout.scalable);
        }
        ty.is_scalable_vector() || self.storage_type(ty).is_some_and(Type::is_scalable_vector)
    }

    pub fn is_sized(&self, ty: Type) -> bool {
        self.min_size_in_bits(ty).is_some()
    }

    /// Returns the size, taking `vscale` as 1, or `None` for an unsized type.
    pub fn min_size_in_bits(&self, ty: Type) -> Option<u64> {
        if let Some(width) = ty.int_width() {
            Some(width.into())
        } else if let Some(space) = ty.address_space() {
            Some(self.layout().pointer(space).bits.into())
        } else if let Some(kind) = ty.float_kind() {
            Some(kind.bits().into())
        } else if ty.is_aggregate() {
            self.aggregate_layout(ty).map(|layout| layout.bytes.wrapping_mul(8))
        } else if let Some(lanes) = self.min_lanes(ty) {
            Some(self.min_size_in_bits(self.scalar_type(ty))? * u64::from(lanes))
        } else if ty == Type::X86_AMX {
            Some(8192)
        } else {
            self.min_size_in_bits(self.storage_type(ty)?)
        }
    }

    /// Returns the size, or `None` for an unsized or scalable type.
    #[inline]
    pub fn size_in_bits(&self, ty: Type) -> Option<u64> {
        match ty.int_width() {
            Some(width) => Some(width.into()),
            None => self.min_size_in_bits(ty).filter(|_| !self.is_scalable(ty)),
        }
    }

    /// Returns how many bytes a store writes, or `None` for an unsized or scalable type.
    pub fn store_size(&self, ty: Type) -> Option<u64> {
        self.size_in_bits(ty).map(|bits| bits.div_ceil(8))
    }

    /// Returns the stride of an array of `ty`, or `None` for an unsized or scalable type.
    pub fn alloc_size(&self, ty: Type) -> Option<u64> {
        self.min_alloc_size(ty).filter(|_| !self.is_scalable(ty))
    }

    pub fn min_alloc_size(&self, ty: Type) -> Option<u64> {
        let bytes = match ty.is_aggregate() {
            true => self.aggregate_layout(ty)?.bytes,
            false => self.min_size_in_bits(ty)?.div_ceil(8),
        };
        Some(self.abi_align(ty).round_up(bytes))
    }

    pub fn abi_align(&self, ty: Type) -> Align {
        self.alignments(ty).0
    }

    pub fn preferred_align(&self, ty: Type) -> Align {
        self.alignments(ty).1
    }

    /// Returns the alignment that a global is sure to have. A variable that states none and cannot
    /// be replaced gets its type's preferred alignment, and at least 16 if it is larger than 16
    /// bytes.
    pub fn global_align(&self, global: &Global) -> Align {
        let size = global.as_variable().and_then(|_| self.alloc_size(global.value_type));
        match (global.align, size) {
            (Some(stated), _) => stated,
            (None, None) => Align::ONE,
            (None, Some(size)) if self.has_exact_definition(global) => {
                let for_size = Align::from_log2(if size > 16 { 4 } else { 0 });
                self.preferred_align(global.value_type).max(for_size)
            }
            (None, Some(_)) => self.abi_align(global.value_type),
        }
    }

    fn alignments(&self, ty: Type) -> (Align, Align) {
        let layout = self.layout();
        if let Some(width) = ty.int_width() {
            layout.int_alignments(width)
        } else if let Some(space) = ty.address_space() {
            (layout.pointer(space).abi, layout.pointer(space).preferred)
        } else if let Some(kind) = ty.float_kind() {
            layout.float_alignments(kind.bits())
        } else if ty.is_vector() {
            layout.vector_alignments(self.min_size_in_bits(ty).unwrap_or(8))
        } else if let Some(body) = self.struct_body(ty) {
            let contents = self.aggregate_layout(ty).map_or(Align::ONE, |layout| layout.align);
            let abi = if body.packed { Align::ONE } else { contents.max(layout.aggregate.0) };
            (abi, contents.max(layout.aggregate.1))
        } else if let Some(&TypeData::Array { element, .. }) = self.type_data(ty) {
            self.alignments(element)
        } else if ty == Type::X86_AMX {
            (Align::from_log2(6), Align::from_log2(6))
        } else {
            self.storage_type(ty).map_or((Align::ONE, Align::ONE), |ty| self.alignments(ty))
        }
    }

    /// Returns the offsets of the fields, if `ty` is a struct of fixed size.
    pub fn struct_layout(&self, ty: Type) -> Option<&StructLayout> {
        let layout = self.aggregate_layout(ty).filter(|layout| ty.is_struct() && !layout.scalable);
        layout.map(|layout| &*layout.offsets)
    }

    /// Returns the integer type of offsets from a pointer, or a vector of it for a vector of
    /// pointers.
    #[inline]
    pub fn index_type(&self, pointer: Type) -> Type {
        match pointer {
            Type::PTR => Type::int(self.layout().pointer(0).index_bits),
            _ => self.other_index_type(pointer),
        }
    }

    #[inline(never)]
    fn other_index_type(&self, pointer: Type) -> Type {
        let space = self.scalar_type(pointer).address_space().unwrap_or(0);
        self.with_scalar(pointer, Type::int(self.layout().pointer(space).index_bits))
    }

    /// Returns the integer type as wide as a pointer, or a vector of it for a vector of pointers.
    pub fn int_pointer_type(&self, pointer: Type) -> Type {
        let space = self.scalar_type(pointer).address_space().unwrap_or(0);
        self.with_scalar(pointer, Type::int(self.layout().pointer(space).bits))
    }

    pub fn is_non_integral_pointer(&self, ty: Type) -> bool {
        let space = self.scalar_type(ty).address_space();
        space.is_some_and(|space| self.layout().pointer(space).non_integral)
    }

    /// Returns whether such a pointer consists of its address alone, so that it compares as its
    /// integer does.
    pub fn is_plain_address(&self, pointer: Type) -> bool {
        let spec = self.layout().pointer(self.scalar_type(pointer).address_space().unwrap_or(0));
        !spec.non_integral && spec.index_bits == spec.bits
    }

    /// Splits the offset of a `getelementptr` into its parts. Returns `None` if a stride is
    /// scalable, or an index does not fit the type.
    pub fn gep_offsets(&self, source: Type, indices: &[Value]) -> Option<GepOffsets> {
        let mut offsets = GepOffsets::default();
        let mut ty = source;
        for (position, &index) in indices.iter().enumerate() {
            let constant = self.splat_value(index).and_then(|lane| self.signed_value(lane));
            if position > 0 && ty.is_struct() {
                let field = usize::try_from(constant?).ok()?;
                let offset = *self.struct_layout(ty)?.get(field)?;
                offsets.constant = offsets.constant.wrapping_add(offset as i64);
                ty = self.element_type(ty, field as u64)?;
                continue;
            }
            let into_vector = position > 0 && ty.is_vector();
            if position > 0 {
                ty = self.element_type(ty, 0)?;
            }
            if constant == Some(0) {
                continue;
            }
            let stride = if into_vector { self.store_size(ty)? } else { self.alloc_size(ty)? };
            match constant {
                Some(index) => {
                    offsets.constant =
                        offsets.constant.wrapping_add(index.wrapping_mul(stride as i64));
                }
                None => offsets.variable.push((index, stride)),
            }
        }
        Some(offsets)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Context, DataLayout, Type};

    #[test]
    fn fields_are_padded_as_the_layout_says() {
        let mut cx = Context::default();
        let record = cx.struct_type(&[Type::I8, Type::I64, Type::PTR, Type::int(17)]);
        assert_eq!(
            (cx.struct_layout(record), cx.alloc_size(record)),
            (Some(&[0, 4, 16, 24][..]), Some(32))
        );
        cx.set_layout(DataLayout::parse("e-p:16:16-i64:64").unwrap());
        assert_eq!(
            (cx.struct_layout(record), cx.alloc_size(record)),
            (Some(&[0, 8, 16, 20][..]), Some(24))
        );
        let indices = [cx.small_int(Type::I64, -2), cx.small_int(Type::I32, 3)];
        assert_eq!(cx.gep_offsets(record, &indices).unwrap().constant, -28);
    }

    #[test]
    fn malformed_layouts_are_refused() {
        for text in [
            "q",
            "e-",
            "i8:16",
            "p:0:8",
            "p:32:32:16",
            "p:32:32:32:64",
            "i32:24",
            "ni:0",
            "é",
            "Fé",
        ] {
            assert!(DataLayout::parse(text).is_err(), "{text}");
        }
    }
}
