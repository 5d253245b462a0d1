//! `inferattrs`: gives the declarations of library functions the attributes that the library table
//! promises, and gives any declaration those that follow from its others.

use crate::PassContext;
use theriac_ir::{
    Attr, AttrKind, AttrList, AttrSet, CallAttrs, Context, GlobalId, GlobalKind, MemoryEffects,
    Module,
};

/// A set may hold only one attribute of each of these groups.
const EXCLUSIVE: [&[AttrKind]; 3] = {
    use AttrKind::*;
    [&[ReadNone, ReadOnly, WriteOnly], &[ReadNone, ReadOnly, Writable], &[Hot, Cold]]
};

pub(crate) fn run(module: &mut Module, context: &mut PassContext) {
    let cx = &mut module.context;
    for id in cx.global_ids() {
        if let Some(attributes) = inferred(cx, id)
            && let GlobalKind::Function(header) = &mut cx.global_mut(id).kind
            && std::mem::replace(&mut header.attributes, attributes) != attributes
        {
            context.count("declarations annotated", 1);
        }
    }
}

fn inferred(cx: &Context, id: GlobalId) -> Option<AttrList> {
    let global = cx.global(id);
    let header = global.as_function().filter(|header| !header.has_body)?;
    let stated = cx.call_attrs(header.attributes);
    if global.name.starts_with(b"llvm.") || cx.attrs(stated.function).has(AttrKind::OptNone) {
        return None;
    }
    let mut attrs = stated.clone();
    if let Some(promised) = cx.library_attributes(id).filter(|_| !has_roles(cx, stated)) {
        attrs.function = merge(cx, attrs.function, promised.function);
        attrs.result = merge(cx, attrs.result, promised.result);
        for (index, &set) in promised.params.iter().enumerate() {
            attrs.set_param(index, merge(cx, attrs.param(index), set));
        }
    }
    attrs.function = with_consequences(cx, attrs.function);
    (attrs != *stated).then(|| cx.attr_list(attrs))
}

/// Returns whether a declaration gives a parameter a role that could contradict the library's.
fn has_roles(cx: &Context, attrs: &CallAttrs) -> bool {
    let has_role = |(index, &set): (usize, &AttrSet)| {
        cx.attrs(set).has(AttrKind::Writable) || index > 0 && cx.attrs(set).has(AttrKind::Returned)
    };
    attrs.params.iter().enumerate().any(has_role)
}

/// Adds the promised attributes that do not clash with the stated ones.
fn merge(cx: &Context, stated: AttrSet, promised: AttrSet) -> AttrSet {
    let (stated, promised) = (cx.attrs(stated), cx.attrs(promised));
    let clashes = |kind: AttrKind| {
        let mut groups = EXCLUSIVE.iter().filter(|group| group.contains(&kind));
        groups.any(|group| group.iter().any(|&other| stated.has(other)))
    };
    let added = promised.all().iter().filter(|attr| !attr.kind().is_some_and(clashes));
    let mut all: Vec<Attr> = added.chain(stated.all()).cloned().collect();
    if promised.has(AttrKind::Memory) {
        all.push(Attr::Int(
            AttrKind::Memory,
            stated.memory().intersect(promised.memory()).0.into(),
        ));
    }
    cx.attr_set(all)
}

#[doc(alias = "inferAttributesFromOthers")]
fn with_consequences(cx: &Context, set: AttrSet) -> AttrSet {
    let attrs = cx.attrs(set);
    let is_isolated = attrs.memory() == MemoryEffects::NONE && !attrs.has(AttrKind::Convergent);
    let consequences = [
        (AttrKind::NoSync, is_isolated),
        (AttrKind::NoFree, !attrs.memory().overall().writes()),
        (AttrKind::MustProgress, attrs.has(AttrKind::WillReturn)),
    ];
    let new = consequences.into_iter().filter(|&(kind, holds)| holds && !attrs.has(kind));
    new.fold(set, |set, (kind, _)| cx.with_attr(set, Attr::Flag(kind)))
}
