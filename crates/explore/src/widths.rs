//! A pair at another integer width.

use theriac_base::{ApInt, Op};
use theriac_ir::{
    Attr, AttrKind, AttrSet, Constant, Context, Editor, MetadataKind, Type, TypeData, Value, View,
};

use crate::editing::{PairModule, Plan};

/// Other widths keep their proportion to the main one.
struct Scaling {
    from: u32,
    to: u32,
    /// Whether constants that equal the width, or are one less, stand for it.
    counts_bits: bool,
}

/// The width that [`with_width`] sets: of the integer types wider than `i1`, the one that the
/// source's parameters have most often, or else its instructions.
pub fn main_width(pair: &PairModule) -> Option<u32> {
    let view = pair.views()[0];
    let most_common = |values: &mut dyn Iterator<Item = Value>| {
        let widths: Vec<u32> = values
            .filter_map(|value| view.cx.scalar_width(view.ty(value)))
            .filter(|&width| width > 1)
            .collect();
        let mut distinct = widths.clone();
        distinct.sort_unstable();
        distinct.dedup();
        distinct
            .into_iter()
            .max_by_key(|&width| widths.iter().filter(|&&other| other == width).count())
    };
    most_common(&mut view.arguments()).or_else(|| most_common(&mut view.all_insts()))
}

/// The pair with its [main width](main_width) changed, or `None` if that makes it ill-formed.
///
/// A constant keeps its value where that fits. The signed extremes and their neighbours, and in
/// a pair that shifts or counts bits the width and the width less one, follow the type.
pub fn with_width(pair: &PairModule, width: u32) -> Option<PairModule> {
    let counts = |view: View| {
        view.all_insts().map(|inst| view.op(inst)).any(|op| {
            op.is_shift() || matches!(op, Op::Ctlz | Op::Cttz | Op::Ctpop | Op::Fshl | Op::Fshr)
        })
    };
    let counts_bits = pair.views().into_iter().any(counts);
    pair.rebuilt(&Scaling { from: main_width(pair)?, to: width, counts_bits })
}

impl Scaling {
    fn width(&self, width: u32) -> Option<u32> {
        let scaled = (u64::from(width) * u64::from(self.to)).div_ceil(self.from.into());
        if width == 1 {
            Some(1)
        } else {
            u32::try_from(scaled).ok().filter(|&scaled| scaled <= Type::MAX_INT_WIDTH)
        }
    }

    fn integer(&self, value: &ApInt) -> Option<ApInt> {
        let (old, new) = (value.width(), self.width(value.width())?);
        let from_extreme = (value - ApInt::signed_min(old))
            .to_i64()
            .filter(|distance| old > 4 && (-2..=1).contains(distance));
        let as_width = [old, self.from]
            .into_iter()
            .filter(|&width| self.counts_bits && width > 4)
            .find_map(|width| {
                let beyond = value
                    .to_i64()?
                    .checked_sub(width.into())
                    .filter(|beyond| (-1..=0).contains(beyond))?;
                Some(i64::from(self.width(width)?) + beyond)
            });
        Some(match (from_extreme, as_width) {
            (Some(distance), _) => ApInt::signed_min(new) + ApInt::from_i64(new, distance),
            (_, Some(count)) => ApInt::from_i64(new, count),
            // The mask of a narrower type that is scaled too.
            _ if value.is_mask() && value.active_bits() == self.from && old > self.from => {
                ApInt::low_bits(new, self.to.min(new))
            }
            _ => value.sext_or_trunc(new),
        })
    }

    fn value(&self, cx: &Context, constant: Value) -> Option<Value> {
        let (old, new) = (cx.constant_type(constant), self.ty(cx, cx.constant_type(constant))?);
        if old == new {
            return Some(constant);
        }
        if let Some(value) = cx.int_value(constant) {
            return Some(cx.scalar_int(&self.integer(&value)?));
        }
        match cx.constant(constant)? {
            Constant::Zero => Some(cx.zero(new)),
            Constant::Undef => Some(cx.undef(new)),
            Constant::Poison => Some(cx.poison(new)),
            Constant::Splat(lane) => Some(cx.splat(new, self.value(cx, *lane)?)),
            Constant::Aggregate(elements) => Some(
                cx.aggregate(
                    new,
                    &elements
                        .iter()
                        .map(|&element| self.value(cx, element))
                        .collect::<Option<Vec<_>>>()?,
                ),
            ),
            _ => None,
        }
    }

    /// `None` where the range would no longer be one.
    fn range(&self, low: &ApInt, high: &ApInt) -> Option<(ApInt, ApInt)> {
        // Its last member, not its end, is what follows the type.
        let (low, high) = (self.integer(low)?, self.integer(&high.decremented())?.incremented());
        (low != high).then_some((low, high))
    }
}

/// Whether an operand is a position or a setting rather than data.
fn is_structural(view: View, inst: Value, index: usize) -> bool {
    match view.op(inst) {
        Op::ExtractValue
        | Op::ExtractElement
        | Op::GetElementPtr
        | Op::VectorExtract
        | Op::IsFPClass => index >= 1,
        Op::InsertValue | Op::InsertElement | Op::ShuffleVector | Op::VectorInsert => index >= 2,
        Op::SMulFix | Op::UMulFix | Op::SMulFixSat | Op::UMulFixSat => index == 2,
        op => op == Op::Alloca,
    }
}

impl Plan for Scaling {
    fn ty(&self, cx: &Context, ty: Type) -> Option<Type> {
        if let Some(width) = ty.int_width() {
            return self.width(width).map(Type::int);
        }
        Some(match cx.type_data(ty) {
            Some(&TypeData::Vector { element, .. }) => cx.with_scalar(ty, self.ty(cx, element)?),
            Some(&TypeData::Array { element, len }) => cx.array_type(self.ty(cx, element)?, len),
            Some(TypeData::Struct(body)) if !body.packed => cx.struct_type(
                &body.fields.iter().map(|&field| self.ty(cx, field)).collect::<Option<Vec<_>>>()?,
            ),
            _ => ty,
        })
    }

    fn constant(&self, view: View, inst: Value, index: usize) -> Option<Value> {
        let constant = view.operand(inst, index);
        if is_structural(view, inst, index) {
            Some(constant)
        } else {
            self.value(view.cx, constant)
        }
    }

    fn attributes(&self, cx: &Context, set: AttrSet, _: Type) -> AttrSet {
        match cx.attrs(set).range().and_then(|(low, high)| self.range(low, high)) {
            Some((low, high)) => cx.with_attr(set, Attr::Range(low, high)),
            None => cx.without_attrs(set, &[AttrKind::Range]),
        }
    }

    fn finish(&self, editor: &mut Editor, copy: Value) {
        let (cx, Some(node)) = (editor.cx, editor.attachment(copy, MetadataKind::RANGE)) else {
            return;
        };
        let bound = |index| cx.int_value(cx.metadata.tuple_constant(node, index)?);
        let scaled = bound(0)
            .zip(bound(1))
            .filter(|_| bound(2).is_none())
            .and_then(|(low, high)| self.range(&low, &high));
        let node = scaled.map(|(low, high)| {
            cx.metadata.intern_tuple(
                &[low, high].map(|bound| Some(cx.metadata.intern_constant(cx.scalar_int(&bound)))),
            )
        });
        editor.set_attachment(copy, MetadataKind::RANGE, node);
    }
}
