//! `refuse-unlowered`: fails on what opt's levels lower and ours do not. The back end would reject
//! it, or silently leave it out.

use crate::PassContext;
use theriac_ir::{AttrKind, Context, Global, GlobalUses, Module};

/// The starts of the names of such intrinsics, and what they are for.
const INTRINSICS: [(&str, &str); 2] =
    [("llvm.coro.", "coroutines"), ("llvm.alloc.token.id", "allocation tokens")];

const INSTRUMENTATION: [&str; 2] = ["instrument-function-entry", "instrument-function-exit"];

pub(crate) fn run(module: &mut Module, context: &mut PassContext) {
    let (cx, uses) = (&module.context, std::cell::OnceCell::new());
    for id in cx.global_ids() {
        let global = cx.global(id);
        let name = global.name.escape_ascii();
        let intrinsic =
            INTRINSICS.iter().find(|(start, _)| global.name.starts_with(start.as_bytes()));
        let is_used = || !uses.get_or_init(|| GlobalUses::new(module)).users(id).is_empty();
        let cause = match (intrinsic, attribute_of(cx, global)) {
            (Some((_, feature)), _) if is_used() => {
                format!("{feature}, and the module calls @{name}")
            }
            (_, Some(attribute)) => format!("{attribute}, which @{name} has"),
            _ => continue,
        };
        return context
            .fail(format!("theriac cannot lower {cause}; run LLVM's opt on this module"));
    }
}

fn attribute_of(cx: &Context, global: &Global) -> Option<&'static str> {
    let header = global.as_function().filter(|header| header.has_body)?;
    let attrs = cx.attrs(cx.call_attrs(header.attributes).function);
    let flags = [AttrKind::PresplitCoroutine, AttrKind::SanitizeAllocToken];
    let flag = flags.into_iter().find(|&kind| attrs.has(kind)).map(AttrKind::name);
    flag.or_else(|| INSTRUMENTATION.into_iter().find(|key| attrs.string(key).is_some()))
}
