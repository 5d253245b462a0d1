//! `constmerge`: makes constant variables with equal contents share one address, where the program
//! cannot tell.

use super::replace_globals::{Replacements, retained_globals};
use crate::PassContext;
use rustc_hash::FxHashMap;
use theriac_ir::{AttrSet, Context, Global, GlobalId, MetadataKind, Module, UnnamedAddr, Value};

pub(crate) fn run(module: &mut Module, context: &mut PassContext) {
    let cx = &mut module.context;
    let retained = retained_globals(cx);
    let mut candidates: Vec<(GlobalId, Value)> = (cx.global_ids())
        .filter(|id| retained.binary_search(id).is_err())
        .filter_map(|id| Some((id, mergeable_contents(cx, cx.global(id))?)))
        .collect();
    // The first of each kind survives, and one that other modules see has to.
    candidates.sort_by_key(|&(id, _)| cx.global(id).linkage.is_local());
    let (mut survivors, mut replacements) = (FxHashMap::default(), Replacements::default());
    for (id, contents) in candidates {
        // Front ends put a string before the constants that point to it, so those merge too.
        let contents = replacements.apply(cx, contents, &mut FxHashMap::default());
        let survivor = *survivors.entry(contents).or_insert(id);
        if survivor != id && absorb(cx, survivor, id) {
            replacements.insert(id, survivor);
        }
    }
    if !replacements.is_empty() {
        context.count("constants merged", replacements.len());
        replacements.apply_everywhere(module);
        module.remove_globals(|id| replacements.contains(id));
    }
}

/// Returns the initializer of a constant that has nothing to set it apart from an equal one.
fn mergeable_contents(cx: &Context, global: &Global) -> Option<Value> {
    let variable = global.as_variable()?;
    let is_plain = cx.has_exact_definition(global)
        && global.address_space == 0
        && (global.section, global.partition, variable.code_model) == (None, None, None)
        && (global.comdat, global.thread_local) == (None, None)
        && variable.sanitizers.is_empty()
        && variable.attributes == AttrSet::EMPTY
        && global.attachments.iter().all(|attachment| attachment.kind == MetadataKind::DBG);
    cx.constant_initializer(global).filter(|_| is_plain)
}

/// Makes `survivor` fit to stand for `duplicate`. Returns false if it cannot.
fn absorb(cx: &mut Context, survivor: GlobalId, duplicate: GlobalId) -> bool {
    let is_unnamed = |global: &Global| global.unnamed_addr == Some(UnnamedAddr::Global);
    let (kept, gone) = (cx.global(survivor), cx.global(duplicate));
    if !gone.linkage.is_local() || !is_unnamed(kept) && !is_unnamed(gone) {
        return false;
    }
    let unnamed_addr = kept.unnamed_addr.min(gone.unnamed_addr);
    let align = kept.align.or(gone.align).map(|_| cx.global_align(kept).max(cx.global_align(gone)));
    let debug_info = gone.attachments.clone();
    let kept = cx.global_mut(survivor);
    (kept.unnamed_addr, kept.align) = (unnamed_addr, align);
    kept.attachments.extend(debug_info);
    true
}
