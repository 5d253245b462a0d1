//! Attributes and metadata: what they promise, and what becomes of a value that breaks them.

use theriac_base::ApInt;
use theriac_ir::{
    Attr, AttrKind, Attrs, Captures, MemoryEffects, MemoryKind, MetadataKind, ModRef,
};
use theriac_ir::{TailKind, Type, Value, View};
use theriac_semantics::{FloatClasses, Scalar, attributes};
use theriac_smt::Term;

use super::{Encoder, Role};
use crate::Stop;
use crate::model::{Lane, Lanes, Provenance, Snapshot};

/// What is promised about the use of one pointer parameter.
#[derive(Clone, PartialEq, Debug)]
pub struct ParameterPromises {
    pub access: ModRef,
    pub captures: Captures,
    pub is_noalias: bool,
    /// The attributes that are only compared.
    others: Vec<Attr>,
}

fn is_within(access: ModRef, allowed: ModRef) -> bool {
    access.intersect(allowed) == access
}

impl ParameterPromises {
    pub fn new(sets: &[&Attrs]) -> Self {
        use AttrKind::*;
        let has = |kind| sets.iter().any(|set| set.has(kind));
        let limits =
            [(ReadNone, ModRef::NONE), (ReadOnly, ModRef::READ), (WriteOnly, ModRef::WRITE)];
        let limits = limits.into_iter().filter(|limit| has(limit.0));
        let others = [NoFree, DeadOnReturn, DeadOnUnwind, Initializes, Writable];
        ParameterPromises {
            access: limits.fold(ModRef::READ_WRITE, |all, limit| all.intersect(limit.1)),
            captures: theriac_ir::Captures(
                sets.iter().fold(0xff, |all, set| all & set.captures().0),
            ),
            is_noalias: has(NoAlias),
            others: others
                .iter()
                .filter_map(|&kind| sets.iter().find_map(|set| set.get(kind).cloned()))
                .collect(),
        }
    }

    pub fn of_argument(view: View, call: Value, index: usize) -> Self {
        Self::new(&view.call_attr_lists(call).map(|list| view.cx.attrs(list.param(index))))
    }

    /// The attributes of a pointer that is accessed only as `access` says, and is not captured.
    pub fn uncaptured(access: ModRef) -> Self {
        ParameterPromises { access, captures: Captures::NONE, ..ParameterPromises::new(&[]) }
    }

    pub fn has(&self, kind: AttrKind) -> bool {
        self.others.iter().any(|attr| attr.kind() == Some(kind))
    }

    /// Whether it matters which accesses go through it, however far apart they are.
    pub fn is_exclusive(&self) -> bool {
        self.is_noalias || self.has(AttrKind::DeadOnReturn) || self.has(AttrKind::DeadOnUnwind)
    }

    /// The bits of [`Captures::PROVENANCE`] that may outlive the call.
    pub fn kept_provenance(&self) -> u8 {
        (self.captures.other() | self.captures.returned()) & Captures::PROVENANCE
    }

    /// Whether whatever keeps these promises keeps `other`.
    pub fn implies(&self, other: &Self) -> bool {
        is_within(self.access, other.access)
            && self.captures.0 & !other.captures.0 == 0
            && (self.is_noalias || !other.is_noalias)
            && other.others.iter().all(|attr| self.others.contains(attr))
    }
}

/// What is promised about a call, or about the function that is encoded.
#[derive(Clone, PartialEq, Debug)]
pub struct CallPromises {
    pub effects: MemoryEffects,
    pub parameters: Vec<ParameterPromises>,
    pub is_tail: bool,
    pub has_fresh_result: bool,
    /// The argument that is also the result.
    pub returned: Option<usize>,
    /// Whether a constraint makes it an event, whatever it does to memory.
    pub keeps_its_place: bool,
    pub flags: Vec<AttrKind>,
}

/// A violation of one of the first three shows in how the call ends, so those are never compared.
const FLAGS: [AttrKind; 10] = {
    use AttrKind::*;
    [
        NoUnwind,
        WillReturn,
        NoReturn,
        NoFree,
        NoSync,
        NoCallback,
        NoRecurse,
        Speculatable,
        MustProgress,
        NoCreateUndefOrPoison,
    ]
};

impl CallPromises {
    pub fn of_call(view: View, call: Value) -> Self {
        let callee = view.library_function(call).and(view.callee(call)).and_then(Value::as_global);
        let known = callee.and_then(|id| view.cx.library_attributes(id)).unwrap_or_default();
        let [written, declared] = view.call_attr_lists(call);
        let parameter = |index| {
            ParameterPromises::new(
                &[written, declared, &known].map(|x| view.cx.attrs(x.param(index))),
            )
        };
        let tail = view.call_site(call).map_or(TailKind::None, |site| site.tail);
        // A speculatable function does nothing but compute its result.
        let is_speculatable = view.call_has(call, AttrKind::Speculatable);
        let allowed = MemoryEffects::everywhere(if is_speculatable {
            ModRef::READ
        } else {
            ModRef::READ_WRITE
        });
        CallPromises {
            effects: view.call_effects(call).intersect(allowed),
            parameters: (0..view.call_arguments(call).len()).map(parameter).collect(),
            is_tail: matches!(tail, TailKind::Tail | TailKind::MustTail),
            has_fresh_result: view.result_attr(call, AttrKind::NoAlias).is_some(),
            returned: view.first_param_with(call, AttrKind::Returned),
            keeps_its_place: false,
            flags: FLAGS.into_iter().filter(|&kind| view.call_has(call, kind)).collect(),
        }
    }

    pub fn new(effects: MemoryEffects, flags: &[AttrKind]) -> Self {
        let (parameters, flags) = (Vec::new(), flags.to_vec());
        CallPromises {
            effects,
            parameters,
            is_tail: false,
            has_fresh_result: false,
            returned: None,
            keeps_its_place: false,
            flags,
        }
    }

    pub fn has(&self, kind: AttrKind) -> bool {
        self.flags.contains(&kind)
    }

    /// Adds that the callee reads through its arguments and returns, and keeps none of them but in
    /// its result, if that `is_pointer`.
    pub fn only_read_arguments(&mut self, is_pointer: bool) {
        use AttrKind::{NoCallback, NoFree, NoRecurse, NoSync, NoUnwind, WillReturn};
        let known = [NoUnwind, WillReturn, NoFree, NoSync, NoCallback, NoRecurse];
        self.flags = FLAGS.into_iter().filter(|x| self.has(*x) || known.contains(x)).collect();
        let effects = MemoryEffects::only(MemoryKind::Argument, ModRef::READ);
        self.effects = self.effects.intersect(effects);
        for (index, parameter) in self.parameters.iter_mut().enumerate() {
            parameter.access = parameter.access.intersect(ModRef::READ);
            if index > 0 || !is_pointer {
                parameter.captures = Captures(0);
            }
        }
    }

    pub fn may_free(&self) -> bool {
        !self.has(AttrKind::NoFree) && self.effects.overall().writes()
    }

    /// Whether whatever keeps these promises keeps `other`, leaving aside how the call ends.
    pub fn implies(&self, other: &Self) -> bool {
        let holds = |&kind: &AttrKind| match kind {
            AttrKind::NoFree => !self.may_free(),
            AttrKind::MustProgress => self.has(kind) || self.has(AttrKind::WillReturn),
            _ => self.has(kind),
        };
        self.effects.intersect(other.effects) == self.effects
            && self.parameters.iter().zip(&other.parameters).all(|(a, b)| a.implies(b))
            && (self.has_fresh_result || !other.has_fresh_result)
            && (self.returned == other.returned || other.returned.is_none())
            && other.flags.iter().filter(|kind| !FLAGS[..3].contains(kind)).all(holds)
    }
}

/// What is promised about a value.
#[derive(Default)]
pub struct ValuePromises {
    /// It is in some range of each list.
    ranges: Vec<Vec<(ApInt, ApInt)>>,
    excluded_classes: u16,
    is_nonnull: bool,
    align: u64,
    pub is_defined: bool,
    pub dereferenceable: u64,
    dereferenceable_or_null: u64,
}

impl ValuePromises {
    pub fn new(view: View, sets: &[&Attrs]) -> Self {
        let align = theriac_interp::implied_alignment(view.cx, sets);
        let mut all = ValuePromises { align, ..ValuePromises::default() };
        for set in sets {
            let number = |kind| set.int(kind).unwrap_or(0);
            let pointee = [AttrKind::ByVal, AttrKind::StructRet, AttrKind::ByRef];
            let pointee = pointee.iter().find_map(|&kind| view.cx.alloc_size(set.ty(kind)?));
            all.ranges.extend(set.range().map(|(low, high)| vec![(low.clone(), high.clone())]));
            all.excluded_classes |= number(AttrKind::NoFPClass) as u16;
            all.is_nonnull |= set.has(AttrKind::NonNull);
            all.align = all.align.max(number(AttrKind::Align));
            all.is_defined |= set.has(AttrKind::NoUndef);
            all.dereferenceable = all
                .dereferenceable
                .max(number(AttrKind::Dereferenceable))
                .max(pointee.unwrap_or(0));
            all.dereferenceable_or_null =
                all.dereferenceable_or_null.max(number(AttrKind::DereferenceableOrNull));
        }
        all.is_defined |= all.dereferenceable > 0 || all.dereferenceable_or_null > 0;
        all
    }

    fn with_metadata(mut self, view: View, inst: Value) -> Self {
        let (cx, metadata) = (view.cx, &view.cx.metadata);
        for attachment in view.function.attachments(inst) {
            let int = |index| cx.int_value(metadata.tuple_constant(attachment.node, index)?);
            let number = || int(0).map_or(0, |number| number.low_u64());
            match attachment.kind {
                MetadataKind::RANGE => {
                    self.ranges.push((0..).map_while(|i| int(2 * i).zip(int(2 * i + 1))).collect());
                }
                MetadataKind::NONNULL => self.is_nonnull = true,
                MetadataKind::NOUNDEF => self.is_defined = true,
                MetadataKind::ALIGN => self.align = self.align.max(number()),
                MetadataKind::DEREFERENCEABLE => {
                    self.dereferenceable = self.dereferenceable.max(number())
                }
                MetadataKind::DEREFERENCEABLE_OR_NULL => {
                    self.dereferenceable_or_null = self.dereferenceable_or_null.max(number());
                }
                kind if metadata.kind_name(kind) == b"nofpclass" => {
                    self.excluded_classes |= number() as u16
                }
                _ => {}
            }
        }
        self.is_defined |= self.dereferenceable > 0 || self.dereferenceable_or_null > 0;
        self
    }
}

impl Encoder<'_, '_> {
    pub(super) fn apply_promises(
        &mut self,
        promises: &ValuePromises,
        ty: Type,
        mut lanes: Lanes,
    ) -> Result<Lanes, Stop> {
        let (t, env) = (self.t, self.env);
        for (lane, leaf) in lanes.iter_mut().zip(self.leaves(ty)?) {
            let mut value = lane.plain();
            match leaf.scalar() {
                Scalar::Float(kind) if promises.excluded_classes != 0 => {
                    value = attributes::nofpclass(
                        self.domain,
                        kind,
                        FloatClasses(promises.excluded_classes),
                        value,
                    );
                }
                Scalar::Float(_) => {}
                Scalar::Int(_) if leaf.ty.is_pointer() => {
                    if promises.is_nonnull {
                        value = attributes::nonnull(self.domain, value);
                    }
                    if promises.align > 1 {
                        value = attributes::align(self.domain, promises.align, value);
                    }
                }
                Scalar::Int(_) => {
                    for ranges in &promises.ranges {
                        value = attributes::range(self.domain, ranges, value);
                    }
                }
            }
            *lane = lane.with(value);
        }
        if promises.is_defined {
            lanes = self.require_defined(lanes);
        }
        if let ([pointer], true) = (&lanes[..], ty.is_pointer()) {
            let lacks = |encoder: &Self, bytes| match bytes {
                0 => Term::FALSE,
                _ => t.not(encoder.is_dereferenceable(*pointer, env.address(bytes))),
            };
            self.undefined_if(lacks(self, promises.dereferenceable));
            let lacks = lacks(self, promises.dereferenceable_or_null);
            self.undefined_if(t.and(t.not(t.is_zero(pointer.bits)), lacks));
        }
        Ok(lanes)
    }

    pub(super) fn is_dereferenceable(&self, pointer: Lane, size: Term) -> Term {
        let (env, objects) = (self.env, &self.out.objects);
        let holds = objects.holds(env, pointer.provenance, pointer.bits, env.address(0), size);
        self.t.and(holds, objects.is_alive(env, &self.state.snapshot, pointer.provenance))
    }

    /// The arguments of the current call or intrinsic, as their attributes leave them.
    pub(super) fn call_arguments(&mut self) -> Result<Vec<Lanes>, Stop> {
        let (view, inst) = (self.view, self.inst);
        let lists = view.call_attr_lists(inst);
        let argument = |(index, &value): (usize, &Value)| {
            let sets = lists.map(|list| view.cx.attrs(list.param(index)));
            let lanes = self.operand(value)?;
            self.apply_promises(&ValuePromises::new(view, &sets), view.ty(value), lanes)
        };
        view.call_arguments(inst).iter().enumerate().map(argument).collect()
    }

    /// The result of the current load, call or intrinsic, as its attributes and metadata leave it.
    pub(super) fn apply_result_promises(&mut self, lanes: Lanes) -> Result<Lanes, Stop> {
        let (view, inst) = (self.view, self.inst);
        let sets = view.call_attr_lists(inst).map(|list| view.cx.attrs(list.result));
        let promises = ValuePromises::new(view, &sets).with_metadata(view, inst);
        self.note_lasting(&promises, &lanes);
        self.apply_promises(&promises, view.ty(inst), lanes)
    }

    pub(super) fn note_lasting(&mut self, promises: &ValuePromises, lanes: &[Lane]) {
        if promises.dereferenceable.max(promises.dereferenceable_or_null) > 0 {
            self.lasting.extend(lanes.iter().map(|lane| lane.provenance));
        }
    }

    /// The LangRef lets a `dereferenceable` pointer be loaded from speculatively, and does not say
    /// until when. So neither a proof nor a counterexample may rest on a callee's freeing it or not.
    pub(super) fn doubt_if_lasting(&mut self, of: Provenance, is_dead: Term) {
        let (t, now) = (self.t, &self.state.snapshot);
        if self.role == Role::Source || self.lasting.is_empty() || is_dead == Term::FALSE {
            return;
        }
        let no_calls = t.zero(t.width(now.freeing_calls));
        let but_for_callees = Snapshot { freeing_calls: no_calls, ..now.clone() };
        let would_live = self.out.objects.is_alive(self.env, &but_for_callees, of);
        let is_lasting = t.or_all(self.lasting.iter().map(|other| other.same_object(t, of)));
        self.doubt_if(
            t.and_all([is_dead, would_live, is_lasting]),
            "a callee may or may not free what is `dereferenceable`",
        );
    }
}
