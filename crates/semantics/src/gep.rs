//! The address that a `getelementptr` computes, and when its flags make it poison.

use theriac_base::Flags;

use crate::{BitsOp, Comparison, Domain, DomainExt, FlagSet, Lane, LaneOf, Wrapping};

/// One index, and the number of bytes that it counts. A struct field is its offset in bytes with
/// a stride of one.
#[derive(Clone, Debug)]
pub struct Step<Bits, Bool> {
    pub index: Lane<Bits, Bool>,
    pub stride: u64,
}

/// Computes one lane of the result. `base` is an address of at least `index_width` bits.
///
/// `in_bounds` is asked, under `inbounds`, whether the object that the base points into holds or
/// ends at the base plus a signed offset of `index_width` bits. It is given that offset and the
/// low `index_width` bits of the address there, and may use either.
pub fn address<D: Domain>(
    d: &mut D,
    flags: &FlagSet<D::Bool>,
    base: &LaneOf<D>,
    index_width: u32,
    steps: &[Step<D::Bits, D::Bool>],
    mut in_bounds: impl FnMut(&mut D, &D::Bits, &D::Bits) -> D::Bool,
) -> LaneOf<D> {
    let inbounds = flags.get(d, Flags::INBOUNDS);
    let signed = match (flags.get(d, Flags::NUSW), &inbounds) {
        (Some(nusw), Some(inbounds)) => Some(d.or(&nusw, inbounds)),
        (nusw, inbounds) => nusw.or(inbounds.clone()),
    };
    let no_wrap = [(true, signed), (false, flags.get(d, Flags::NUW))];

    let mut poison = base.poison.clone();
    let mut address = d.resize(&base.bits, index_width, false);
    let mut total = d.number(index_width, 0);
    let mut moves = d.boolean(false);
    let mut inside = inbounds.as_ref().map(|_| in_bounds(d, &total, &address));
    for step in steps {
        poison = d.or(&poison, &step.index.poison);
        let index = d.resize(&step.index.bits, index_width, true);
        let stride = d.number(index_width, step.stride);
        let offset = d.binary(BitsOp::Mul, &index, &stride);
        let next = d.binary(BitsOp::Add, &address, &offset);
        for (signed, present) in &no_wrap {
            let Some(present) = present else { continue };
            let wraps = [
                d.truncation_loses(&step.index.bits, index_width, *signed),
                if step.stride > 1 {
                    d.overflows(Wrapping::Mul, *signed, &index, &stride)
                } else {
                    d.boolean(false)
                },
                d.overflows(Wrapping::Add, *signed, &total, &offset),
                address_wraps(d, *signed, &address, &offset, &next),
            ];
            for wraps in wraps {
                let violated = d.and(present, &wraps);
                poison = d.or(&poison, &violated);
            }
        }
        total = d.binary(BitsOp::Add, &total, &offset);
        address = next;
        if let Some(inside) = &mut inside {
            // This tests the offset and not the index, because stepping over a type of size zero
            // does not move.
            let (nonzero, here) = (d.is_nonzero(&offset), in_bounds(d, &total, &address));
            moves = d.or(&moves, &nonzero);
            *inside = d.and(inside, &here);
        }
    }
    if let (Some(inbounds), Some(inside)) = (inbounds, inside) {
        let strays = d.unless(&moves, &inside);
        let violated = d.and(&inbounds, &strays);
        poison = d.or(&poison, &violated);
    }
    let width = d.width(&base.bits);
    if width > index_width {
        let high = d.extract(&base.bits, index_width, width - index_width);
        address = d.concat(&high, &address);
    }
    Lane::new(address, poison)
}

/// Returns whether the step from `address` to `next` leaves the unsigned range.
fn address_wraps<D: Domain>(
    d: &mut D,
    signed: bool,
    address: &D::Bits,
    offset: &D::Bits,
    next: &D::Bits,
) -> D::Bool {
    let lower = d.compare(Comparison::Ult, next, address);
    if !signed {
        return lower;
    }
    let backwards = d.is_negative(offset);
    d.exactly_one(&lower, &backwards)
}
