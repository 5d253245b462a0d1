//! Reads what attributes and metadata say about a value.

use super::Query;
use crate::Range;
use theriac_base::Op;
use theriac_ir::{Attachment, Attr, AttrKind, Detail, MetadataKind, Value};

impl<'a> Query<'a> {
    /// Returns an attribute of an argument, or of a call's result.
    #[inline]
    pub(super) fn attribute(self, value: Value, kind: AttrKind) -> Option<&'a Attr> {
        match self.view.detail(value) {
            Detail::Call(_) => self.view.result_attr(value, kind),
            Detail::None => self.view.argument_attrs(value)?.get(kind),
            _ => None,
        }
    }

    /// Returns whether `value` is a load about which neither its metadata nor its uses say
    /// anything.
    #[inline(always)]
    pub(super) fn is_opaque_load(self, value: Value) -> bool {
        let is_silent =
            |found: &Attachment| matches!(found.kind, MetadataKind::TBAA | MetadataKind::NOUNDEF);
        self.view.op(value) == Op::Load
            && !self.has_context(value)
            && self.view.attachments(value).iter().all(is_silent)
    }

    /// Returns the number in an attribute, or in the equivalent metadata of a load.
    pub(super) fn annotated_number(
        self,
        value: Value,
        attribute: AttrKind,
        metadata: MetadataKind,
    ) -> Option<u64> {
        if let Some(&Attr::Int(_, number)) = self.attribute(value, attribute) {
            return Some(number);
        }
        let cx = self.view.cx;
        cx.unsigned_value(cx.metadata.tuple_constant(self.view.attachment(value, metadata)?, 0)?)
    }

    pub(super) fn has_annotation(
        self,
        value: Value,
        attribute: AttrKind,
        metadata: MetadataKind,
    ) -> bool {
        match self.view.op(value) {
            Op::Load => self.view.attachment(value, metadata).is_some(),
            _ => self.attribute(value, attribute).is_some(),
        }
    }

    /// Maps each interval of a `range` attribute or `!range` with `read`, and merges the results.
    #[inline]
    pub(crate) fn annotated_ranges<T>(
        self,
        value: Value,
        read: impl Fn(Range) -> T,
        merge: impl Fn(T, T) -> T,
    ) -> Option<T> {
        if let Some(Attr::Range(lower, upper)) = self.attribute(value, AttrKind::Range) {
            return Some(read(Range::half_open(lower, upper)));
        }
        let cx = self.view.cx;
        let bounds = cx.metadata.tuple(self.view.attachment(value, MetadataKind::RANGE)?)?;
        let bound = |bound: Option<_>| cx.int_value(cx.metadata.constant(bound?)?);
        let mut parts = bounds
            .chunks_exact(2)
            .map(|pair| Some(read(Range::half_open(&bound(pair[0])?, &bound(pair[1])?))));
        let first = parts.next()??;
        parts.try_fold(first, |all, part| Some(merge(all, part?)))
    }

    /// Returns the values that `vscale` may have in this function.
    pub(super) fn vscale(self, width: u32) -> Range {
        let Some(bounds) = self.view.function_attrs().int(AttrKind::VScaleRange) else {
            return Range::unsigned(width, 1, u128::MAX);
        };
        let most = if bounds as u32 == 0 { u128::MAX } else { (bounds as u32).into() };
        Range::unsigned(width, (bounds >> 32).into(), most)
    }
}
