//! Replaces the uses of aliases by the globals that they name.

use crate::ipo::replace_globals::Replacements;
use theriac_ir::{Context, Global, GlobalId, GlobalKind, Module, UnnamedAddr, Visibility};

/// A longer chain of aliases is left alone.
const MAX_CHAIN: usize = 8;

/// Returns the number of aliases that are no longer used.
pub(super) fn resolve(module: &mut Module) -> usize {
    let (cx, mut replacements) = (&module.context, Replacements::default());
    for alias in cx.global_ids() {
        let chain = std::iter::successors(target_of(cx, alias), |&id| target_of(cx, id));
        let is_object = |&id: &GlobalId| !matches!(cx.global(id).kind, GlobalKind::Alias { .. });
        if let Some(object) = chain.take(MAX_CHAIN).find(is_object) {
            replacements.insert(alias, object);
        }
    }
    if !replacements.is_empty() {
        replacements.apply_everywhere(module);
    }
    replacements.len()
}

/// Returns the global that can stand for an alias in every use.
fn target_of(cx: &Context, alias: GlobalId) -> Option<GlobalId> {
    let alias = cx.global(alias);
    let id = cx.definitive_aliasee(alias)?.as_global()?;
    let target = cx.global(id);
    let is_unnamed = |global: &Global| global.unnamed_addr == Some(UnnamedAddr::Global);
    // The linker may take one of two `odr` symbols from another module, at another address.
    let has_same_address =
        cx.has_exact_definition(alias) && cx.has_exact_definition(target) && !is_unnamed(target);
    // A local member of a comdat is gone if the linker picks another module's copy of that.
    let may_be_discarded = target.comdat.is_some() && target.linkage.is_local();
    let is_equivalent = is_bound_locally(alias)
        && is_bound_locally(target)
        && (has_same_address || is_unnamed(alias))
        && !may_be_discarded
        && alias.thread_local == target.thread_local;
    is_equivalent.then_some(id)
}

fn is_bound_locally(global: &Global) -> bool {
    global.dso_local || global.linkage.is_local() || global.visibility != Visibility::Default
}
