//! Attributes, metadata and properties in a form that can be compared by their class.

use theriac_ir::classes::{Class, Subject};
use theriac_ir::{Attachment, Attr, AttrKind, AttrSet, CallAttrs, Context};

use super::{Item, Numbering};
use crate::pair::Role;

#[derive(Clone, PartialEq, Debug)]
pub struct Feature {
    /// `None` if the table has no row for it.
    pub class: Option<Class>,
    /// What messages call it.
    pub label: String,
    /// Tells apart those of one label.
    pub value: String,
}

impl Feature {
    pub fn new(class: Option<Class>, label: impl Into<String>, value: impl ToString) -> Feature {
        Feature { class, label: label.into(), value: value.to_string() }
    }

    pub fn interface(label: impl Into<String>, value: impl ToString) -> Feature {
        Feature::new(Some(Class::Interface), label, value)
    }
}

/// The first change from `source` to `target` that its class does not allow.
pub fn difference(source: &[Feature], target: &[Feature]) -> Option<String> {
    if let Some(unknown) = source.iter().chain(target).find(|x| x.class.is_none()) {
        return Some(format!("nothing is known about {}", unknown.label));
    }
    let must_stay = |x: &&Feature| matches!(x.class, Some(Class::Interface | Class::Constraint));
    let is_compared = |x: &&Feature| must_stay(x) || x.class == Some(Class::Promise);
    let added = target.iter().filter(is_compared).find(|x| !source.contains(x));
    let dropped = source.iter().filter(must_stay).find(|x| !target.contains(x));
    let has_label = |all: &[Feature], label: &str| all.iter().any(|x| x.label == label);
    match (added, dropped) {
        (Some(Feature { label, .. }), _) if has_label(source, label) => {
            Some(format!("the target changes {label}"))
        }
        (Some(added), _) => Some(format!("the target adds {}", added.label)),
        (None, dropped) => Some(format!("the target drops {}", dropped?.label)),
    }
}

/// The name of a promise of LLVM 23 that the parser keeps as a string, and that is not modelled.
pub fn newer_promise(attr: &Attr) -> Option<&'static str> {
    let Attr::String(key, _) = attr else { return None };
    ["dead_on_return", "nofreeobj"].into_iter().find(|name| **key == *name.as_bytes())
}

/// Where an attribute stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Position {
    Function,
    Result,
    Parameter(usize),
}

pub struct Attribute {
    pub position: Position,
    /// `None` for a string attribute.
    pub kind: Option<AttrKind>,
    pub feature: Feature,
}

fn sets(list: &CallAttrs) -> impl Iterator<Item = (Position, AttrSet)> {
    let parameters = (0..).map(Position::Parameter).zip(list.params.iter().copied());
    [(Position::Function, list.function), (Position::Result, list.result)]
        .into_iter()
        .chain(parameters)
}

/// The attributes of a function or of a call, as they are written.
pub fn positioned<'a>(
    cx: &'a Context,
    list: &'a CallAttrs,
) -> impl Iterator<Item = (Position, &'a Attr)> {
    sets(list).flat_map(|(position, set)| cx.attrs(set).all().iter().map(move |x| (position, x)))
}

/// Every attribute of a function or of a call.
pub fn attributes(numbering: &Numbering, role: Role, list: &CallAttrs) -> Vec<Attribute> {
    let cx = numbering.context(role);
    let checks_noundef = cx.attrs(list.function).has(AttrKind::SanitizeMemory);
    let mut features = Vec::new();
    for (position, set) in sets(list) {
        let set = cx.attrs(set);
        let is_in_memory =
            [AttrKind::ByVal, AttrKind::ByRef, AttrKind::Preallocated].iter().any(|&x| set.has(x));
        for attr in set.all() {
            let class = match attr {
                Attr::Int(AttrKind::Align, _) if is_in_memory => Some(Class::Interface),
                Attr::Flag(AttrKind::NoUndef) if checks_noundef => Some(Class::Interface),
                _ if newer_promise(attr).is_some() => None,
                _ => Class::of_attribute(attr),
            };
            let (name, value) = match attr {
                Attr::String(_, value) if class == Some(Class::Promise) && **value == *b"false" => {
                    continue;
                }
                Attr::String(key, value) => {
                    (format!("\"{}\"", key.escape_ascii()), value.escape_ascii().to_string())
                }
                &Attr::Type(kind, ty) => {
                    (kind.name().into(), numbering.number(role, Item::Type(ty)).to_string())
                }
                _ => (attr.kind().map_or("", AttrKind::name).into(), format!("{attr:?}")),
            };
            let label = match position {
                Position::Function => format!("`{name}`"),
                Position::Result => format!("`{name}` on the result"),
                Position::Parameter(index) => format!("`{name}` on argument {index}"),
            };
            let feature = Feature { class, label, value };
            features.push(Attribute { position, kind: attr.kind(), feature });
        }
    }
    features
}

/// `None` for an attachment that is not compared.
pub fn attachment(numbering: &Numbering, role: Role, attached: &Attachment) -> Option<Feature> {
    let name = numbering.context(role).metadata.kind_name(attached.kind);
    let class = Class::of(Subject::Metadata, name);
    (!matches!(class, Some(Class::Hint | Class::Modelled))).then(|| {
        let node = numbering.number(role, Item::Node(attached.node));
        Feature::new(class, format!("`!{}`", name.escape_ascii()), node)
    })
}
