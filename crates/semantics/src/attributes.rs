//! The attributes and metadata that constrain a value. Each function returns the lane, made poison
//! where the constraint is violated.

use theriac_base::{ApInt, Flags, FloatKind};

use crate::format::Format;
use crate::{
    BitsOp, Choice, Comparison, Domain, DomainExt, FlagSet, FloatClasses, Inexact, Lane, LaneOf,
};

fn poison_if<D: Domain>(d: &mut D, broken: &D::Bool, lane: LaneOf<D>) -> LaneOf<D> {
    Lane::new(lane.bits, d.or(&lane.poison, broken))
}

/// Applies the `range` attribute or `!range`: the value must be in one of the half-open, possibly
/// wrapping `ranges`. Equal bounds make an empty range.
pub fn range<D: Domain>(d: &mut D, ranges: &[(ApInt, ApInt)], lane: LaneOf<D>) -> LaneOf<D> {
    let mut outside = d.boolean(true);
    for (low, high) in ranges {
        let (low, high) = (d.constant(low.clone()), d.constant(high.clone()));
        let distance = d.binary(BitsOp::Sub, &lane.bits, &low);
        let size = d.binary(BitsOp::Sub, &high, &low);
        let inside = d.compare(Comparison::Ult, &distance, &size);
        outside = d.unless(&outside, &inside);
    }
    poison_if(d, &outside, lane)
}

pub fn nofpclass<D: Domain>(
    d: &mut D,
    kind: FloatKind,
    excluded: FloatClasses,
    mut lane: LaneOf<D>,
) -> LaneOf<D> {
    if kind == FloatKind::X86Fp80 {
        let odd = Format::of(kind).is_noncanonical(d, &lane.bits);
        lane.bits = d.inexact_if(odd, Inexact::Format, lane.bits);
    }
    let broken = d.in_classes(kind, &lane.bits, excluded);
    poison_if(d, &broken, lane)
}

pub fn nonnull<D: Domain>(d: &mut D, address: LaneOf<D>) -> LaneOf<D> {
    let null = d.is_zero(&address.bits);
    poison_if(d, &null, address)
}

/// Applies `align`. `alignment` must be a power of two.
pub fn align<D: Domain>(d: &mut D, alignment: u64, address: LaneOf<D>) -> LaneOf<D> {
    let mask = ApInt::from_u64(d.width(&address.bits), alignment - 1);
    let low = d.with_constant(BitsOp::And, &address.bits, mask);
    let misaligned = d.is_nonzero(&low);
    poison_if(d, &misaligned, address)
}

/// Applies `nnan`, `ninf` and `nsz` to a result, such as that of a `phi`, `select` or `call`.
pub fn fast_math<D: Domain>(
    d: &mut D,
    kind: FloatKind,
    flags: &FlagSet<D::Bool>,
    lane: LaneOf<D>,
) -> LaneOf<D> {
    let Lane { bits, mut poison } = lane;
    poison_unless_finite(d, kind, flags, &bits, &mut poison);
    if d.known(&poison) == Some(true) {
        return Lane::new(bits, poison);
    }
    Lane::new(any_zero_sign(d, kind, flags, bits), poison)
}

pub(crate) fn poison_unless_finite<D: Domain>(
    d: &mut D,
    kind: FloatKind,
    flags: &FlagSet<D::Bool>,
    bits: &D::Bits,
    poison: &mut D::Bool,
) {
    flags.poison_if_violated(d, Flags::NNAN, poison, |d| {
        d.in_classes(kind, bits, FloatClasses::NAN)
    });
    flags.poison_if_violated(d, Flags::NINF, poison, |d| {
        d.in_classes(kind, bits, FloatClasses::INFINITE)
    });
}

pub(crate) fn any_zero_sign<D: Domain>(
    d: &mut D,
    kind: FloatKind,
    flags: &FlagSet<D::Bool>,
    bits: D::Bits,
) -> D::Bits {
    let Some(nsz) = flags.get(d, Flags::NSZ) else { return bits };
    let zero = d.in_classes(kind, &bits, FloatClasses::ZERO);
    let free = d.and(&nsz, &zero);
    d.replace_if(&free, bits, |d, bits| {
        let negated = Format::of(kind).negate(d, bits);
        d.pick(&[bits.clone(), negated], Choice::ZeroSign)
    })
}
