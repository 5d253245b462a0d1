//! The scalars that a type is made of.

use theriac_ir::{Context, Type, TypeData};
use theriac_semantics::Scalar;

use super::Encoder;
use crate::Stop;

const MAX_LEAVES: usize = 1 << 12;
const MAX_WIDTH: u32 = 1 << 13;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Leaf {
    /// An integer, float or pointer type, which means the same in every module.
    pub ty: Type,
    pub width: u32,
}

impl Leaf {
    pub fn scalar(self) -> Scalar {
        self.ty.float_kind().map_or(Scalar::Int(self.width), Scalar::Float)
    }
}

/// The number of lanes, fields or elements. `None` for a scalar.
pub fn element_count(cx: &Context, ty: Type, vscale: u32) -> Option<u64> {
    match cx.type_data(ty)? {
        TypeData::Vector { lanes, scalable: true, .. } => {
            Some(u64::from(*lanes) * u64::from(vscale))
        }
        _ => cx.element_count(ty),
    }
}

pub fn leaves(cx: &Context, ty: Type, vscale: u32) -> Result<Vec<Leaf>, Stop> {
    let (mut found, mut stack, mut visited) = (Vec::new(), vec![ty], 0);
    while let Some(ty) = stack.pop() {
        let pointer = ty.address_space().map(|space| cx.layout().pointer(space).bits);
        match ty.int_width().or(ty.float_kind().map(|kind| kind.bits())).or(pointer) {
            Some(..=MAX_WIDTH) if found.len() == MAX_LEAVES => visited = u64::MAX,
            Some(width @ ..=MAX_WIDTH) => found.push(Leaf { ty, width }),
            Some(_) => {
                return Err(Stop::unsupported(format!("integers wider than {MAX_WIDTH} bits")));
            }
            None if ty == Type::VOID || ty == Type::METADATA => {}
            None => {
                let count = element_count(cx, ty, vscale);
                let count =
                    count.ok_or_else(|| Stop::unsupported("token, opaque and target types"))?;
                visited = count.saturating_add(visited);
                let limited = (0..count.min(4 * MAX_LEAVES as u64)).rev();
                stack.extend(limited.filter_map(|index| cx.element_type(ty, index)));
            }
        }
        if visited > 4 * MAX_LEAVES as u64 {
            return Err(Stop::unsupported(format!("values of more than {MAX_LEAVES} scalars")));
        }
    }
    Ok(found)
}

impl Encoder<'_, '_> {
    pub(super) fn leaves(&self, ty: Type) -> Result<Vec<Leaf>, Stop> {
        let found = leaves(self.view.cx, ty, self.settings.vscale)?;
        for space in found.iter().filter_map(|leaf| leaf.ty.address_space()) {
            let spec = self.view.cx.layout().pointer(space);
            if Type::pointer(space) != self.env.pointer {
                return Err(Stop::unsupported("pointers in more than one address space"));
            }
            if self.env.index_width != spec.index_bits
                || spec.bits > 64
                || !spec.bits.is_multiple_of(8)
                || spec.non_integral
            {
                return Err(Stop::unsupported("pointers that are not plain addresses"));
            }
        }
        Ok(found)
    }

    /// The leaf of a scalar, or of each lane of a vector.
    pub(super) fn lane_leaf(&self, ty: Type) -> Result<Leaf, Stop> {
        let found = self.leaves(self.view.cx.scalar_type(ty))?;
        found.first().copied().ok_or_else(|| self.unsupported_instruction())
    }

    pub(super) fn lane_count(&self, ty: Type) -> usize {
        element_count(self.view.cx, ty, self.settings.vscale)
            .filter(|_| ty.is_vector())
            .unwrap_or(1) as usize
    }

    /// The stride of an array of `ty`.
    pub(super) fn alloc_size(&self, ty: Type) -> Result<u64, Stop> {
        let cx = self.view.cx;
        let scale = if cx.is_scalable(ty) { self.settings.vscale } else { 1 };
        let size = cx.min_alloc_size(ty).and_then(|size| size.checked_mul(scale.into()));
        size.ok_or_else(|| Stop::unsupported("a type without a size"))
    }

    /// Where element `index` of an aggregate starts, in bytes, and its type.
    pub(super) fn field(&self, ty: Type, index: u64) -> Result<(u64, Type), Stop> {
        let cx = self.view.cx;
        let element = cx.element_type(ty, index).ok_or_else(|| self.unsupported_instruction())?;
        if !ty.is_struct() {
            return Ok((index.wrapping_mul(self.alloc_size(element)?), element));
        }
        let layout = cx.struct_layout(ty).ok_or_else(|| Stop::unsupported("scalable structs"))?;
        Ok((layout[index as usize], element))
    }
}
