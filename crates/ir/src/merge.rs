//! Drops and intersects the flags, attributes and metadata of instructions, for speculating and
//! merging them.

use crate::{
    Access, Attachment, Attr, AttrKind, AttrSet, CallAttrs, CallSite, Captures, Context, Detail,
    Editor, MemoryEffects, Metadata, MetadataKind, TailKind, Value, View,
};
use smallvec::SmallVec;
use theriac_base::{ApInt, Flags, Op};

/// Violating one of these attributes makes the value poison.
const POISON_ATTRS: [AttrKind; 4] =
    [AttrKind::Align, AttrKind::NonNull, AttrKind::Range, AttrKind::NoFPClass];
const POISON_METADATA: [MetadataKind; 3] =
    [MetadataKind::RANGE, MetadataKind::NONNULL, MetadataKind::ALIGN];
/// Violating one of these attributes is immediate undefined behaviour.
const UB_ATTRS: [AttrKind; 3] =
    [AttrKind::NoUndef, AttrKind::Dereferenceable, AttrKind::DereferenceableOrNull];

/// Returns whether the attribute is only a guarantee or a hint. The others change what a call does.
fn is_droppable(kind: AttrKind) -> bool {
    use AttrKind::*;
    matches!(
        kind,
        Align
            | AllocAlign
            | AllocPtr
            | Captures
            | Cold
            | DeadOnReturn
            | DeadOnUnwind
            | Dereferenceable
            | DereferenceableOrNull
            | Hot
            | Initializes
            | InlineHint
            | Memory
            | MustProgress
            | NoAlias
            | NoCallback
            | NoCreateUndefOrPoison
            | NoFPClass
            | NoFree
            | NoRecurse
            | NoReturn
            | NoSync
            | NoUndef
            | NoUnwind
            | NonNull
            | Range
            | ReadNone
            | ReadOnly
            | Returned
            | Speculatable
            | WillReturn
            | Writable
            | WriteOnly
    )
}

/// Returns the smallest wrapping range that holds both; `None` if that is every value.
fn range_union(first: (&ApInt, &ApInt), second: (&ApInt, &ApInt)) -> Option<(ApInt, ApInt)> {
    let covers = |lower: &ApInt, upper: &ApInt, (from, to): (&ApInt, &ApInt)| {
        let (size, start, length) = (upper - lower, from - lower, to - from);
        length.is_zero() || start.ult(&size) && !(&size - &start).ult(&length)
    };
    [first, second, (first.0, second.1), (second.0, first.1)]
        .into_iter()
        .filter(|&(lower, upper)| covers(lower, upper, first) && covers(lower, upper, second))
        .reduce(|best, next| if (next.1 - next.0).ult(&(best.1 - best.0)) { next } else { best })
        .map(|(lower, upper)| (lower.clone(), upper.clone()))
}

fn weaker_attr(first: &Attr, second: &Attr) -> Option<Attr> {
    match (first, second) {
        _ if first == second => Some(first.clone()),
        (Attr::Range(a, b), Attr::Range(c, d)) => {
            range_union((a, b), (c, d)).map(|(a, b)| Attr::Range(a, b))
        }
        (&Attr::Int(kind, a), &Attr::Int(_, b)) => {
            let (merged, unconstrained) = match kind {
                AttrKind::Memory => (a | b, MemoryEffects::ANY.0.into()),
                AttrKind::Captures => (a | b, Captures::ALL.0.into()),
                AttrKind::NoFPClass => (a & b, 0),
                _ => (a.min(b), 0),
            };
            (merged != unconstrained).then_some(Attr::Int(kind, merged))
        }
        _ => None,
    }
}

impl Context {
    /// Intersects two sets. Returns `None` if they differ in an attribute that cannot be dropped.
    fn common_attrs(&self, first: AttrSet, second: AttrSet) -> Option<AttrSet> {
        if first == second {
            return Some(first);
        }
        let (first, second) = (self.attrs(first), self.attrs(second));
        // The alignment of a `byval` copy is part of the calling convention.
        let fixed_align = first.has(AttrKind::ByVal);
        let is_fixed = |attr: &&Attr| {
            attr.kind()
                .is_none_or(|kind| !is_droppable(kind) || fixed_align && kind == AttrKind::Align)
        };
        if !first.all().iter().filter(is_fixed).eq(second.all().iter().filter(is_fixed)) {
            return None;
        }
        let common = first.all().iter().filter_map(|attr| match attr.kind() {
            Some(kind) => weaker_attr(attr, second.get(kind)?),
            None => Some(attr.clone()),
        });
        Some(self.attr_set(common.collect()))
    }

    fn common_call_site(&self, first: &CallSite, second: &CallSite) -> Option<CallSite> {
        let is_hint = |tail| matches!(tail, TailKind::None | TailKind::Tail);
        let tail = match first.tail == second.tail {
            true => first.tail,
            false => (is_hint(first.tail) && is_hint(second.tail)).then_some(TailKind::None)?,
        };
        if (first.function_type, first.calling_convention, &first.bundles)
            != (second.function_type, second.calling_convention, &second.bundles)
        {
            return None;
        }
        let (a, b) = (self.call_attrs(first.attributes), self.call_attrs(second.attributes));
        let params = (0..a.params.len().max(b.params.len()))
            .map(|index| self.common_attrs(a.param(index), b.param(index)));
        let attributes = self.attr_list(CallAttrs {
            function: self.common_attrs(a.function, b.function)?,
            result: self.common_attrs(a.result, b.result)?,
            params: params.collect::<Option<_>>()?,
        });
        Some(CallSite { attributes, tail, ..first.clone() })
    }

    /// Returns the one wrapping range that covers a `!range` node's intervals.
    fn range_hull(&self, node: Metadata) -> Option<(ApInt, ApInt)> {
        let bound = |index| self.int_value(self.metadata.tuple_constant(node, index)?);
        let pairs = self.metadata.tuple(node)?.len() / 2;
        (1..pairs).try_fold((bound(0)?, bound(1)?), |hull, pair| {
            range_union((&hull.0, &hull.1), (&bound(2 * pair)?, &bound(2 * pair + 1)?))
        })
    }

    fn common_metadata(
        &self,
        kind: MetadataKind,
        first: Metadata,
        second: Metadata,
    ) -> Option<Metadata> {
        let table = &self.metadata;
        match kind {
            _ if first == second => Some(first),
            MetadataKind::RANGE => {
                let (a, b) = (self.range_hull(first)?, self.range_hull(second)?);
                let (lower, upper) = range_union((&a.0, &a.1), (&b.0, &b.1))?;
                Some(
                    table.intern_tuple(
                        &[lower, upper]
                            .map(|bound| Some(table.intern_constant(self.scalar_int(&bound)))),
                    ),
                )
            }
            MetadataKind::ALIGN
            | MetadataKind::DEREFERENCEABLE
            | MetadataKind::DEREFERENCEABLE_OR_NULL => {
                let amount = |node| self.unsigned_value(table.tuple_constant(node, 0)?);
                Some(if amount(first)? <= amount(second)? { first } else { second })
            }
            MetadataKind::NOALIAS => {
                let other = table.tuple(second)?;
                let common: Vec<_> = table
                    .tuple(first)?
                    .iter()
                    .copied()
                    .filter(|scope| other.contains(scope))
                    .collect();
                (!common.is_empty()).then(|| table.intern_tuple(&common))
            }
            _ => None,
        }
    }
}

impl View<'_> {
    fn common_detail(self, first: Value, second: Value) -> Option<Detail> {
        match (self.detail(first), self.detail(second)) {
            (a, b) if a == b => Some(a),
            (a @ Detail::Phi { .. }, Detail::Phi { .. }) => Some(a),
            (Detail::Access(a), Detail::Access(b))
                if !a.is_atomic() && a == (Access { align: a.align, ..b }) =>
            {
                Some(Detail::Access(Access { align: a.align.min(b.align), ..a }))
            }
            (Detail::Call(a), Detail::Call(b)) => {
                let site = self.cx.common_call_site(self.cx.call_site(a), self.cx.call_site(b))?;
                Some(Detail::Call(self.cx.intern_call_site(site)))
            }
            _ => None,
        }
    }

    /// Returns whether two instructions would do the same on the same operands, ignoring what can
    /// be dropped from them. The caller must compare the operands, and a phi's blocks.
    #[doc(alias = "isSameOperationAs")]
    pub fn is_same_operation(self, first: Value, second: Value) -> bool {
        let (a, b) = (self.operands(first), self.operands(second));
        self.op(first) == self.op(second)
            && self.ty(first) == self.ty(second)
            && a.len() == b.len()
            && a.iter().zip(b).all(|(&a, &b)| a == b || self.ty(a) == self.ty(b))
            && self.common_detail(first, second).is_some()
    }

    /// Returns whether a flag, call attribute or metadata can make this instruction poison.
    pub fn has_poison_generating_annotations(self, inst: Value) -> bool {
        let has_any =
            |&set: &AttrSet| POISON_ATTRS.iter().any(|&kind| self.cx.attrs(set).has(kind));
        self.flags(inst).intersects(Flags::POISON_GENERATING)
            || self.attachments(inst).iter().any(|found| POISON_METADATA.contains(&found.kind))
            || self.call_site(inst).is_some_and(|site| {
                let attrs = self.cx.call_attrs(site.attributes);
                has_any(&attrs.result)
                    || self.op(inst).is_pure() && attrs.params.iter().any(has_any)
            })
    }
}

impl Editor<'_> {
    fn drop_call_attrs(&mut self, inst: Value, kinds: &[AttrKind], from_params: bool) {
        let cx = self.cx;
        if self.view().call_site(inst).is_some_and(|site| site.attributes != crate::AttrList::EMPTY)
        {
            self.edit_call_attrs(inst, |attrs| {
                let params = attrs.params.iter_mut().filter(|_| from_params);
                params
                    .chain([&mut attrs.result])
                    .for_each(|set| *set = cx.without_attrs(*set, kinds));
            });
        }
    }

    /// Removes the flags, call attributes and metadata that can make this instruction poison.
    #[doc(alias = "dropPoisonGeneratingAnnotations")]
    pub fn drop_poison_generating(&mut self, inst: Value) {
        self.set_flags(inst, self.flags(inst) - Flags::POISON_GENERATING);
        self.retain_attachments(inst, |kind| !POISON_METADATA.contains(&kind));
        self.drop_call_attrs(inst, &POISON_ATTRS, self.op(inst).is_pure());
    }

    /// Removes the attributes and metadata whose violation is undefined behaviour, and unknown
    /// metadata. Call this before speculating the instruction.
    #[doc(alias = "dropUBImplyingAttrsAndMetadata")]
    pub fn drop_ub_implying(&mut self, inst: Value) {
        let hints = [
            MetadataKind::ANNOTATION,
            MetadataKind::PROF,
            MetadataKind::UNPREDICTABLE,
            MetadataKind::FPMATH,
        ];
        self.retain_attachments(inst, |kind| {
            POISON_METADATA.contains(&kind) || hints.contains(&kind)
        });
        self.drop_call_attrs(inst, &UB_ATTRS, true);
    }

    /// Intersects the flags, attributes and metadata of `survivor` with those of `other`, so that
    /// it can replace both. Every merge of instructions goes through here. The caller then replaces
    /// `other`.
    ///
    /// `survivor_moves` is false if it stays where it is and dominates `other`: what its own
    /// execution proves then still holds. If the two are different operations, `survivor` loses all
    /// that could make it poison.
    #[doc(alias("combineMetadata", "andIRFlags"))]
    pub fn merge_into(&mut self, survivor: Value, other: Value, survivor_moves: bool) {
        if self.op(survivor) != self.op(other) {
            return self.drop_poison_generating(survivor);
        }
        self.set_flags(survivor, self.flags(survivor) & self.flags(other));
        let keeps_detail =
            self.op(survivor) == Op::Phi || self.access(survivor).is_some() && !survivor_moves;
        match self.view().common_detail(survivor, other) {
            Some(detail) if !keeps_detail => self.set_detail(survivor, detail),
            None if self.view().call_site(survivor).is_some() => {
                self.drop_poison_generating(survivor)
            }
            _ => {}
        }
        self.merge_attachments(survivor, other, survivor_moves);
        if survivor_moves {
            let location =
                self.cx.merged_location(self.debug_location(survivor), self.debug_location(other));
            self.set_debug_location(survivor, location);
        }
    }

    fn merge_attachments(&mut self, survivor: Value, other: Value, survivor_moves: bool) {
        if self.attachments(survivor).is_empty()
            || self.attachments(survivor) == self.attachments(other)
        {
            return;
        }
        // With `!noundef`, a value that breaks `!range` is undefined behaviour, not poison.
        let is_checked = self.attachment(survivor, MetadataKind::NOUNDEF).is_some();
        let is_proven = |kind| match kind {
            MetadataKind::RANGE | MetadataKind::NONNULL | MetadataKind::ALIGN => is_checked,
            MetadataKind::FPMATH | MetadataKind::NONTEMPORAL | MetadataKind::ACCESS_GROUP => false,
            _ => (kind.0 as usize) < MetadataKind::FIXED_NAMES.len(),
        };
        let merged = self.attachments(survivor).iter().filter_map(|&Attachment { kind, node }| {
            if !survivor_moves && is_proven(kind) {
                return Some(Attachment { kind, node });
            }
            let node = self.cx.common_metadata(kind, node, self.attachment(other, kind)?)?;
            Some(Attachment { kind, node })
        });
        let merged: SmallVec<[Attachment; 8]> = merged.collect();
        self.set_attachments(survivor, &merged);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn range_union_is_the_smallest_range_that_holds_both() {
        let members = |lower: u64, upper: u64| {
            (0..8)
                .filter(|x| (x + 8 - lower) % 8 < (upper + 8 - lower) % 8)
                .fold(0u8, |set, x| set | 1 << x)
        };
        let ranges: Vec<(u64, u64)> =
            (0..64).map(|n| (n / 8, n % 8)).filter(|(a, b)| a != b).collect();
        for &(a, b) in &ranges {
            for &(c, d) in &ranges {
                let both = members(a, b) | members(c, d);
                let covering =
                    ranges.iter().map(|&(x, y)| members(x, y)).filter(|set| set & both == both);
                let [p, q, r, s] = [a, b, c, d].map(|bound| ApInt::from_u64(3, bound));
                let union =
                    range_union((&p, &q), (&r, &s)).map(|(x, y)| members(x.low_u64(), y.low_u64()));
                assert_eq!(union.map(u8::count_ones), covering.map(u8::count_ones).min());
                assert!(union.is_none_or(|set| set & both == both));
            }
        }
    }
}
