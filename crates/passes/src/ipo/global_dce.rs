//! `globaldce`: deletes the functions, variables, aliases and declarations that nothing needs.
//!
//! A definition that the module may not discard is live, and so is whatever a live global uses.
//! `llvm.used` and `llvm.global_ctors` are such definitions, since their linkage is `appending`.

use crate::PassContext;
use theriac_ir::{Context, Global, GlobalId, GlobalKind, GlobalUses, Module};

pub(crate) fn run(module: &mut Module, context: &mut PassContext) {
    context.count("globals removed", remove_discardable(module));
}

/// Deletes every global that the module neither needs nor has to keep, and counts them.
pub(super) fn remove_discardable(module: &mut Module) -> usize {
    let is_discardable =
        |global: &Global| global.is_declaration() || global.linkage.is_discardable_if_unused();
    remove_unused(module, |_, global| is_discardable(global))
}

/// An alias belongs to the comdat of the object that it names.
fn comdat_of(cx: &Context, uses: &GlobalUses, id: GlobalId) -> Option<u32> {
    let aliasee = |&id: &GlobalId| match cx.global(id).kind {
        GlobalKind::Alias { .. } => uses.used_by(id).first().copied(),
        _ => None,
    };
    cx.global(std::iter::successors(Some(id), aliasee).last()?).comdat
}

/// Deletes the globals that `may_remove` picks and that no other global needs, and counts them.
pub(super) fn remove_unused(
    module: &mut Module,
    may_remove: impl Fn(&Context, &Global) -> bool,
) -> usize {
    let cx = &module.context;
    let present = cx.global_ids().filter(|&id| !matches!(cx.global(id).kind, GlobalKind::Removed));
    let (candidates, mut pending): (Vec<_>, Vec<_>) =
        present.partition(|&id| may_remove(cx, cx.global(id)));
    if candidates.is_empty() {
        return 0;
    }
    let uses = GlobalUses::new(module);
    let mut members = vec![Vec::new(); cx.comdats.len()];
    for &id in &candidates {
        if let Some(comdat) = comdat_of(cx, &uses, id) {
            members[comdat as usize].push(id);
        }
    }
    let mut is_dead = vec![false; cx.globals.len()];
    candidates.iter().for_each(|id| is_dead[id.0 as usize] = true);
    while let Some(live) = pending.pop() {
        // The linker keeps or drops a comdat as a whole, so one live member keeps them all.
        let fellows = comdat_of(cx, &uses, live)
            .map_or(Vec::new(), |comdat| std::mem::take(&mut members[comdat as usize]));
        let needed = uses.used_by(live).iter().copied().chain(fellows);
        pending.extend(needed.filter(|id| std::mem::take(&mut is_dead[id.0 as usize])));
    }
    let removed = is_dead.iter().filter(|&&is_dead| is_dead).count();
    if removed > 0 {
        module.remove_globals(|id| is_dead[id.0 as usize]);
    }
    removed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_users_of_a_global_are_those_that_name_it_outside_metadata() {
        let text = b"@g = global [2 x i8] zeroinitializer
            @table = constant {ptr} {ptr getelementptr (i8, ptr @g, i64 1)}
            @other = alias i8, ptr @g
            define ptr @returns() {\n ret ptr @g\n}
            define void @mentions() {\n ret void, !note !{ptr @g}\n}";
        let module = theriac_text::parse("uses.ll", text).unwrap();
        let id = |name: &str| module.context.global_named(name.as_bytes()).unwrap();
        assert_eq!(GlobalUses::new(&module).users(id("g")), ["table", "other", "returns"].map(id));
    }
}
