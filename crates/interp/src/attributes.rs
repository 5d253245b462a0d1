//! Attributes and metadata that promise something about one value.

use theriac_base::{ApInt, Flags};
use theriac_ir::{Attachment, AttrKind, Attrs, Context, MetadataKind, Type, Value};
use theriac_semantics::{FloatClasses, attributes};

use crate::machine::{Flow, Machine};
use crate::undef::Source;
use crate::{Birth, Cause, Ending, Undefined, Val};

#[derive(Clone, Debug)]
pub(crate) enum Promise {
    Range(Vec<(ApInt, ApInt)>),
    NoClasses(FloatClasses),
    NonNull,
    Align(u64),
    FastMath(Flags),
}

/// An `sret` pointer is aligned for its type, unless it states an alignment.
pub fn implied_alignment(cx: &Context, sets: &[&Attrs]) -> u64 {
    let is_stated = sets.iter().any(|set| set.has(AttrKind::Align));
    let result = sets.iter().find_map(|set| set.ty(AttrKind::StructRet));
    result.filter(|_| !is_stated).map_or(1, |ty| cx.abi_align(ty).bytes())
}

impl Machine<'_> {
    /// The value, with poison in each lane that breaks the promise.
    pub fn keep_promise(
        &mut self,
        val: Val,
        ty: Type,
        promise: &Promise,
        birth: Birth,
    ) -> Flow<Val> {
        let lane = match &val {
            Val::Poison(_) => return Ok(val),
            Val::Undef | Val::Varying(_) => {
                return self.defer(Source::Promised { val, ty, promise: promise.clone(), birth });
            }
            Val::List(elements) => {
                let keep = |(index, element): (usize, &Val)| {
                    self.keep_promise(element.clone(), self.element_type(ty, index), promise, birth)
                };
                return Ok(Val::List(elements.iter().enumerate().map(keep).collect::<Flow<_>>()?));
            }
            Val::Bits(_) | Val::Pointer(_) => self.lower(&val, ty)?,
        };
        let lane = self.evaluate(|domain| match (promise, ty.float_kind()) {
            (Promise::Range(ranges), _) => attributes::range(domain, ranges, lane),
            (Promise::NonNull, _) => attributes::nonnull(domain, lane),
            (Promise::Align(alignment), _) => attributes::align(domain, *alignment, lane),
            (Promise::NoClasses(classes), Some(kind)) => {
                attributes::nofpclass(domain, kind, *classes, lane)
            }
            (Promise::FastMath(flag), Some(kind)) => {
                attributes::fast_math(domain, kind, &(*flag).into(), lane)
            }
            (_, None) => lane,
        })?;
        Ok(match val {
            _ if lane.poison => Val::Poison(birth),
            Val::Bits(_) => Val::Bits(lane.bits),
            pointer => pointer,
        })
    }

    /// Passes or returns a value under the attributes in `sets`.
    pub fn apply_attributes(&mut self, mut val: Val, ty: Type, sets: &[&Attrs]) -> Flow<Val> {
        if sets.iter().all(|set| set.all().is_empty()) {
            return Ok(val);
        }
        if let Some(result) = sets.iter().find_map(|set| set.ty(AttrKind::StructRet)) {
            let why = Undefined::Attribute(AttrKind::StructRet);
            val = self.dereferenceable(&val, ty, self.alloc_size(result)?, false, why)?;
            let align = implied_alignment(self.cx, sets);
            self.require(val.as_pointer().is_none_or(|to| to.address % align == 0), why)?;
        }
        let is_copied = sets.iter().any(|set| set.has(AttrKind::ByVal));
        for set in sets {
            let promises = [
                set.range().map(|(low, high)| {
                    (AttrKind::Range, Promise::Range(vec![(low.clone(), high.clone())]))
                }),
                set.int(AttrKind::NoFPClass).map(|mask| {
                    (AttrKind::NoFPClass, Promise::NoClasses(FloatClasses(mask as u16)))
                }),
                set.has(AttrKind::NonNull).then_some((AttrKind::NonNull, Promise::NonNull)),
                set.int(AttrKind::Align)
                    .filter(|_| !is_copied)
                    .map(|bytes| (AttrKind::Align, Promise::Align(bytes))),
            ];
            for (kind, promise) in promises.into_iter().flatten() {
                val = self.keep_promise(val, ty, &promise, self.birth(Cause::Attribute(kind)))?;
            }
        }
        for set in sets {
            if set.has(AttrKind::NoUndef) {
                val = self.well_defined(&val, ty, "a `noundef` value")?;
            }
            for (kind, or_null) in
                [(AttrKind::Dereferenceable, false), (AttrKind::DereferenceableOrNull, true)]
            {
                if let Some(size) = set.int(kind) {
                    val =
                        self.dereferenceable(&val, ty, size, or_null, Undefined::Attribute(kind))?;
                }
            }
            if let (true, Some(_), Some(id)) = (
                set.has(AttrKind::Writable),
                set.int(AttrKind::Dereferenceable),
                val.as_pointer().and_then(|p| p.object()),
            ) {
                let writable = self.object(id).writable;
                self.require(writable, Undefined::Attribute(AttrKind::Writable))?;
            }
        }
        Ok(val)
    }

    /// The result of a `nocreateundeforpoison` function that was given these arguments.
    pub fn defined_result(&mut self, result: Val, ty: Type, arguments: &[Val]) -> Flow<Val> {
        if arguments.iter().any(|val| !val.is_fixed() || val.poison().is_some()) {
            return Ok(result);
        }
        self.well_defined(&result, ty, "the result of a `nocreateundeforpoison` function")
    }

    /// Notes the metadata of an instruction that allows more than the run shows.
    pub fn doubt_unchecked_metadata(&mut self, inst: Value) {
        use MetadataKind as Kind;
        let view = self.view();
        let is_unchecked = |&Attachment { kind, node }: &Attachment| match kind {
            Kind::TBAA => crate::is_immutable(self.cx, node),
            Kind::DEREFERENCEABLE | Kind::DEREFERENCEABLE_OR_NULL => view.op(inst).is_pure(),
            Kind::INVARIANT_LOAD | Kind::INVARIANT_GROUP | Kind::FPMATH | Kind::CAPTURES => true,
            Kind::NOFREE | Kind::ACCESS_GROUP | Kind::PARALLEL_LOOP_ACCESS => true,
            _ => false,
        };
        if view.attachments(inst).iter().any(is_unchecked) {
            self.doubt(crate::Doubt::Unchecked);
        }
    }

    pub fn dereferenceable(
        &mut self,
        val: &Val,
        ty: Type,
        size: u64,
        or_null: bool,
        why: Undefined,
    ) -> Flow<Val> {
        let val = self.well_defined(val, ty, "a `dereferenceable` pointer")?;
        for pointer in val.elements().iter().filter_map(Val::as_pointer) {
            if size > 0 && !(or_null && pointer.address == 0) {
                self.locate(pointer, size)
                    .map_err(|_| Box::new(Ending::Undefined { why, at: self.at }))?;
            }
        }
        Ok(val)
    }

    /// What the metadata of a load or call says of its result.
    pub fn apply_metadata(&mut self, mut val: Val, inst: Value) -> Flow<Val> {
        let (cx, view) = (self.cx, self.view());
        let ty = view.ty(inst);
        let constant = |node, index| cx.int_value(cx.metadata.tuple_constant(node, index)?);
        let number = |node| constant(node, 0)?.to_u64();
        for attachment in view.attachments(inst) {
            let node = attachment.node;
            let promise = match attachment.kind {
                MetadataKind::RANGE => {
                    let pair = |index: usize| {
                        Some((constant(node, 2 * index)?, constant(node, 2 * index + 1)?))
                    };
                    Some(Promise::Range((0..).map_while(pair).collect()))
                }
                MetadataKind::NONNULL => Some(Promise::NonNull),
                MetadataKind::ALIGN => {
                    number(node).filter(|bytes| bytes.is_power_of_two()).map(Promise::Align)
                }
                kind if cx.metadata.kind_name(kind) == b"nofpclass" => {
                    number(node).map(|mask| Promise::NoClasses(FloatClasses(mask as u16)))
                }
                _ => None,
            };
            if let Some(promise) = promise {
                val = self.keep_promise(
                    val,
                    ty,
                    &promise,
                    self.birth(Cause::Metadata(attachment.kind)),
                )?;
            }
        }
        for attachment in view.attachments(inst) {
            val = match attachment.kind {
                MetadataKind::NOUNDEF => self.well_defined(&val, ty, "a `!noundef` value")?,
                kind @ (MetadataKind::DEREFERENCEABLE | MetadataKind::DEREFERENCEABLE_OR_NULL) => {
                    let (size, or_null) = (
                        number(attachment.node).unwrap_or(0),
                        kind != MetadataKind::DEREFERENCEABLE,
                    );
                    self.dereferenceable(&val, ty, size, or_null, Undefined::Metadata(kind))?
                }
                _ => val,
            };
        }
        Ok(val)
    }
}
