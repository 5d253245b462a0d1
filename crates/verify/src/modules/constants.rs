//! Merges a local constant that the target has lost into an equal one that it has kept.
//!
//! The LangRef allows this if one of the two is `unnamed_addr`, and the address of the result is
//! significant if either's was. So the merged source is one that the source allows.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use theriac_ir::{Context, Global, GlobalId, GlobalKind, Module, UnnamedAddr, Value};

fn mergeable_contents(cx: &Context, global: &Global) -> Option<(Value, u32)> {
    let is_plain = global.linkage.is_local()
        && global.section.is_none()
        && global.thread_local.is_none()
        && !global.name.is_empty();
    cx.constant_initializer(global).filter(|_| is_plain).map(|x| (x, global.address_space))
}

/// Returns the constants that were merged away. Each is now an alias.
pub(super) fn merge(source: &mut Cow<Module>, target: &Context) -> Vec<GlobalId> {
    let (cx, mut kept, mut lost) = (&source.context, FxHashMap::default(), Vec::new());
    for id in cx.global_ids() {
        let Some(contents) = mergeable_contents(cx, cx.global(id)) else { continue };
        match target.global_named(&cx.global(id).name) {
            Some(_) => drop(kept.entry(contents).or_insert(id)),
            None => lost.push((id, contents)),
        }
    }
    let pairs = lost.into_iter().filter_map(|(id, contents)| Some([id, *kept.get(&contents)?]));
    pairs.filter(|&pair| merge_pair(source, pair)).map(|[id, _]| id).collect()
}

fn merge_pair(module: &mut Cow<Module>, [lost, kept]: [GlobalId; 2]) -> bool {
    let globals = [lost, kept].map(|id| module.context.global(id));
    let [first, second] = globals.map(|global| global.unnamed_addr);
    if first.max(second) != Some(UnnamedAddr::Global) {
        return false;
    }
    let [own, other] = globals.map(|global| module.context.global_align(global));
    let cx = &mut module.to_mut().context;
    cx.global_mut(lost).kind = GlobalKind::Alias { aliasee: kept.into() };
    let merged = cx.global_mut(kept);
    (merged.unnamed_addr, merged.align) = (first.min(second), Some(own.max(other)));
    true
}
