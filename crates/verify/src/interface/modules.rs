//! Everything that two modules hold outside the bodies of their functions.

use rustc_hash::FxHashMap;
use theriac_ir::classes::{Class, Subject};
use theriac_ir::{Context, Global, GlobalKind, LibFunc, Linkage, Module};

use super::{Feature, Item, Numbering, difference, globals};
use crate::pair::Role;
use crate::same::Comparer;

/// Something outside the bodies that the second module may not have changed as it did.
#[derive(Clone, PartialEq, Eq, Debug)]
pub struct OutsideDifference {
    /// The name of a global, or `None` for the module as a whole.
    pub global: Option<String>,
    pub reason: String,
}

/// The headers of functions that both define are left to their pairs.
pub fn outside_differences(source: &Module, target: &Module) -> Vec<OutsideDifference> {
    let contexts = [&source.context, &target.context];
    let numbering = Numbering::new(contexts);
    let [before, after] = Role::BOTH.map(|role| module_features(&numbering, role));
    let mut labels: Vec<&str> = before.iter().chain(&after).map(|x| x.label.as_str()).collect();
    labels.sort_unstable();
    labels.dedup();
    let of_module = labels.into_iter().filter_map(|label| {
        let [before, after]: [Vec<Feature>; 2] =
            [&before, &after].map(|all| all.iter().filter(|x| x.label == label).cloned().collect());
        Some(OutsideDifference { global: None, reason: difference(&before, &after)? })
    });
    let mut found: Vec<OutsideDifference> = of_module.collect();

    let [before, after] = contexts.map(named_globals);
    let [in_source, in_target] = [&before, &after]
        .map(|all| all.iter().map(|(name, global)| (name, *global)).collect::<FxHashMap<_, _>>());
    let mut comparer = Comparer::by_name(contexts);
    let new = after.iter().filter(|entry| !in_source.contains_key(&entry.0));
    for (name, global) in before.iter().chain(new) {
        let reason = match (in_source.get(name), in_target.get(name)) {
            (Some(old), Some(new)) => global_difference(&numbering, &mut comparer, [old, new]),
            (Some(_), None) => (!may_vanish(global)).then(|| "the target lacks it".into()),
            _ => (!may_appear(global)).then(|| "the target alone has it".into()),
        };
        let global = Some(String::from_utf8_lossy(name).into_owned());
        found.extend(reason.map(|reason| OutsideDifference { global, reason }));
    }
    found
}

/// One without a name is called by its rank among those. Intrinsics are the same everywhere.
fn named_globals(cx: &Context) -> Vec<(Box<[u8]>, &Global)> {
    let mut ranks = (0..).map(|rank: usize| rank.to_string().into_bytes().into());
    let all = cx.globals.iter().filter_map(|global| {
        let name = if global.name.is_empty() { ranks.next()? } else { global.name.clone() };
        let is_intrinsic = global.as_function().is_some() && name.starts_with(b"llvm.");
        (!is_intrinsic && !matches!(global.kind, GlobalKind::Removed)).then_some((name, global))
    });
    all.collect()
}

/// Whether no other module can need it. A function that names it is checked without it.
fn may_vanish(global: &Global) -> bool {
    use Linkage::*;
    global.is_declaration()
        || matches!(
            global.linkage,
            Internal | Private | LinkOnce | LinkOnceOdr | AvailableExternally
        )
}

/// Whether it neither defines a symbol nor needs one that may be missing.
fn may_appear(global: &Global) -> bool {
    global.linkage.is_local() && global.section.is_none()
        || global.is_declaration() && LibFunc::named(&global.name).is_some()
}

fn global_difference(
    numbering: &Numbering,
    comparer: &mut Comparer,
    globals: [&Global; 2],
) -> Option<String> {
    let contexts = Role::BOTH.map(|role| numbering.context(role));
    let [source, target] =
        Role::BOTH.map(|role| globals::symbol_properties(numbering, role, globals[role as usize]));
    let of_declarations = || {
        globals.iter().any(|global| global.is_declaration()).then_some(())?;
        let mut headers = Role::BOTH.map(|x| globals::header(numbering, x, globals[x as usize]));
        globals::count_as_promises(&mut headers);
        difference(&headers[0], &headers[1])
    };
    difference(&source, &target)
        .or_else(|| globals::relied_difference(contexts, globals))
        .or_else(|| globals::contents_difference(comparer, globals))
        .or_else(of_declarations)
}

fn module_features(numbering: &Numbering, role: Role) -> Vec<Feature> {
    let (cx, metadata) = (numbering.context(role), &numbering.context(role).metadata);
    let mut features = vec![
        Feature::interface("the triple", &cx.triple),
        Feature::interface("the data layout", &cx.layout().text),
        Feature::interface("the module's inline assembly", cx.module_asm.escape_ascii()),
    ];
    let number = |node| numbering.number(role, Item::Node(node));
    for named in metadata.named() {
        let class = Class::of(Subject::NamedMetadata, &named.name);
        if !matches!(class, Some(Class::Hint | Class::Modelled)) {
            let nodes: Vec<usize> = named.operands.iter().copied().map(number).collect();
            let label = format!("`!{}`", named.name.escape_ascii());
            features.push(Feature::new(class, label, format!("{nodes:?}")));
        }
    }
    for &flag in metadata.named_operands("llvm.module.flags") {
        let key = metadata.tuple_operand(flag, 1).and_then(|key| metadata.string(key));
        let key = key.unwrap_or_default();
        let class = match Class::of(Subject::ModuleFlag, key) {
            Some(Class::Hint) => continue,
            // Each pair is checked under its own module's flag, and that does not cover the rest.
            Some(Class::Modelled) => Some(Class::Interface),
            other => other,
        };
        let label = format!("the module flag \"{}\"", key.escape_ascii());
        features.push(Feature::new(class, label, number(flag)));
    }
    features
}
