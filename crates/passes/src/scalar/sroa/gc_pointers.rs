//! Pointers that a garbage collector may update. It finds only those in registers, so one must
//! leave its alloca even if it is only copied in and out.

use super::slices::{Kind, Slice, Slices};
use theriac_ir::{Detail, Type, Value, View};

/// How many fields and elements of an alloca's type are looked at.
const MAX_FIELDS: usize = 4096;

/// Adds a slice for each such field of the alloca's type that nothing loads or stores.
pub(super) fn add_fields(view: View, alloca: Value, slices: &mut Slices) {
    let cx = view.cx;
    let may_have_any = cx.layout().has_non_integral_pointers() || view.header().gc.is_some();
    let (true, Detail::Alloca { ty, .. }) = (may_have_any, view.detail(alloca)) else { return };
    if slices.is_observed || slices.ranges.is_empty() {
        return;
    }
    let count = cx.unsigned_value(view.operand(alloca, 0)).unwrap_or(0);
    let (mut fields, mut next) = (vec![(cx.array_type(ty, count), 0)], 0);
    let known = slices.accesses.len();
    while let Some(&(ty, begin)) = fields.get(next) {
        next += 1;
        if ty.is_aggregate() {
            let inner =
                (0..cx.element_count(ty).unwrap_or(0)).map_while(|index| field(view, ty, index));
            let room = MAX_FIELDS - fields.len();
            fields.extend(inner.take(room).map(|(ty, offset)| (ty, begin + offset)));
        } else if let Some(size) = cx.store_size(ty).filter(|_| view.is_collected_pointer(ty)) {
            let slice = Slice { begin, end: begin + size, user: alloca, kind: Kind::Collected(ty) };
            if slices.ranges.iter().any(|range| range.overlaps(&slice))
                && !slices.accesses[..known].iter().any(|access| access.overlaps(&slice))
            {
                slices.accesses.push(slice);
            }
        }
    }
}

/// The type and offset of a field or element.
fn field(view: View, aggregate: Type, index: u64) -> Option<(Type, u64)> {
    let ty = view.cx.element_type(aggregate, index)?;
    match view.cx.struct_layout(aggregate) {
        Some(offsets) => Some((ty, offsets[index as usize])),
        None => Some((ty, view.cx.alloc_size(ty)? * index)),
    }
}
