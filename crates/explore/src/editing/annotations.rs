//! The flags, attributes and metadata of a function, each of which can be dropped on its own.

use theriac_base::Flags;
use theriac_ir::{
    Align, AttrKind, AttrSet, CallAttrs, Context, Detail, GlobalId, GlobalKind, MetadataKind,
    Module, Value, View,
};

use super::{edit, label};

/// The attributes that only promise something, and so are no part of the calling convention.
const DROPPABLE: [AttrKind; 26] = {
    use AttrKind::*;
    [
        Range,
        NonNull,
        NoUndef,
        Align,
        Dereferenceable,
        DereferenceableOrNull,
        NoFPClass,
        NoAlias,
        Captures,
        ReadOnly,
        ReadNone,
        WriteOnly,
        Writable,
        Initializes,
        DeadOnReturn,
        DeadOnUnwind,
        Returned,
        Memory,
        NoFree,
        NoUnwind,
        NoReturn,
        WillReturn,
        MustProgress,
        Speculatable,
        NoSync,
        NoRecurse,
    ]
};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Slot {
    Function,
    Result,
    Parameter(usize),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum Annotation {
    Flag(Value, Flags),
    /// An attribute of a call, or of the function itself.
    Attribute(Option<Value>, Slot, AttrKind),
    Metadata(Value, MetadataKind),
    /// A load or store has at least this alignment.
    Alignment(Value, Align),
}

fn slot_of(attrs: &mut CallAttrs, slot: Slot) -> Option<&mut AttrSet> {
    match slot {
        Slot::Function => Some(&mut attrs.function),
        Slot::Result => Some(&mut attrs.result),
        Slot::Parameter(index) => attrs.params.get_mut(index),
    }
}

fn attributes(cx: &Context, call: Option<Value>, attrs: &CallAttrs) -> Vec<Annotation> {
    let parameters =
        attrs.params.iter().enumerate().map(|(index, &set)| (Slot::Parameter(index), set));
    let slots = [(Slot::Result, attrs.result), (Slot::Function, attrs.function)]
        .into_iter()
        .chain(parameters);
    let present = |(slot, set)| {
        let kinds = DROPPABLE.into_iter().filter(move |&kind| cx.attrs(set).has(kind));
        kinds.map(move |kind| Annotation::Attribute(call, slot, kind))
    };
    slots.flat_map(present).collect()
}

pub(crate) fn annotations(view: View) -> Vec<Annotation> {
    let mut all = Vec::new();
    for inst in view.all_insts() {
        all.extend(view.flags(inst).iter().map(|(flag, _)| Annotation::Flag(inst, flag)));
        if let Some(site) = view.call_site(inst) {
            all.extend(attributes(view.cx, Some(inst), view.cx.call_attrs(site.attributes)));
        }
        all.extend(
            view.attachments(inst)
                .iter()
                .map(|attachment| Annotation::Metadata(inst, attachment.kind)),
        );
        if let Some(access) = view.access(inst).filter(|access| !access.is_atomic()) {
            all.extend(
                (1..=access.align.log2())
                    .rev()
                    .map(|log2| Annotation::Alignment(inst, Align::from_log2(log2))),
            );
        }
    }
    all.extend(attributes(view.cx, None, view.own_attrs()));
    all
}

impl Annotation {
    pub fn instruction(self) -> Option<Value> {
        match self {
            Annotation::Flag(inst, _)
            | Annotation::Metadata(inst, _)
            | Annotation::Alignment(inst, _) => Some(inst),
            Annotation::Attribute(call, ..) => call,
        }
    }

    /// The same annotation on another instruction.
    pub fn of(mut self, other: Value) -> Annotation {
        if let Annotation::Flag(inst, _)
        | Annotation::Metadata(inst, _)
        | Annotation::Alignment(inst, _)
        | Annotation::Attribute(Some(inst), ..) = &mut self
        {
            *inst = other;
        }
        self
    }

    /// Does nothing if the promise is not made.
    pub fn withdraw(self, module: &mut Module, function: GlobalId) {
        let remove = |cx: &Context, attrs: &mut CallAttrs, slot, kind| {
            if let Some(set) = slot_of(attrs, slot) {
                *set = cx.without_attrs(*set, &[kind]);
            }
        };
        if let Annotation::Attribute(None, slot, kind) = self {
            return edit_header(module, function, |cx, attrs| remove(cx, attrs, slot, kind));
        }
        edit(module, function, |editor| match self {
            Annotation::Flag(inst, flag) => {
                let implying = Flags::INBOUNDS.when(flag == Flags::NUSW);
                editor.set_flags(inst, editor.flags(inst) - flag - implying);
            }
            Annotation::Attribute(call, slot, kind) => {
                let cx = editor.cx;
                call.into_iter().for_each(|call| {
                    editor.edit_call_attrs(call, |attrs| remove(cx, attrs, slot, kind))
                });
            }
            Annotation::Metadata(inst, kind) => editor.set_attachment(inst, kind, None),
            Annotation::Alignment(inst, align) => {
                if let Some(mut access) = editor.access(inst) {
                    access.align = access.align.min(Align::from_log2(align.log2() - 1));
                    editor.set_detail(inst, Detail::Access(access));
                }
            }
        });
    }

    /// Withdrawing it, in words.
    pub fn describe(self, view: View) -> String {
        match self {
            Annotation::Flag(inst, flag) => {
                format!(
                    "drop `{}` from {}",
                    flag.iter().next().map_or("", |named| named.1),
                    label(view, inst)
                )
            }
            Annotation::Metadata(inst, kind) => {
                format!(
                    "drop `!{}` from {}",
                    String::from_utf8_lossy(view.cx.metadata.kind_name(kind)),
                    label(view, inst)
                )
            }
            Annotation::Alignment(inst, align) => {
                format!("lower the alignment of {} to {}", label(view, inst), align.bytes() / 2)
            }
            Annotation::Attribute(call, slot, kind) => {
                let owner = match (call, slot) {
                    (Some(call), Slot::Parameter(index)) => {
                        format!("argument {index} of {}", label(view, call))
                    }
                    (Some(call), _) => label(view, call),
                    (None, Slot::Parameter(index)) => label(view, Value::local(index)),
                    (None, Slot::Result) => "the result".into(),
                    (None, Slot::Function) => "the function".into(),
                };
                format!("drop `{}` from {owner}", kind.name())
            }
        }
    }
}

pub(crate) fn edit_header(
    module: &mut Module,
    function: GlobalId,
    change: impl FnOnce(&Context, &mut CallAttrs),
) {
    let cx = &mut module.context;
    let Some(header) = cx.global(function).as_function() else { return };
    let mut attrs = cx.call_attrs(header.attributes).clone();
    change(cx, &mut attrs);
    let list = cx.attr_list(attrs);
    if let GlobalKind::Function(header) = &mut cx.global_mut(function).kind {
        header.attributes = list;
    }
}
