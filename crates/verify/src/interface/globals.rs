//! The properties of a global, and how they may differ between two modules.

use theriac_ir::classes::{Class, Subject};
use theriac_ir::{Context, FunctionHeader, Global, GlobalKind, Linkage, Symbol};
use theriac_ir::{UnnamedAddr, Variable};

use super::{Feature, Item, Numbering, attachment, attributes, difference};
use crate::pair::Role;
use crate::same::Comparer;

fn property(name: &str, value: impl std::fmt::Debug) -> Feature {
    let label = format!("its {}", name.replace('_', " "));
    Feature::new(Class::of(Subject::Global, name.as_bytes()), label, format!("{value:?}"))
}

fn keyword(name: &str) -> Feature {
    Feature::new(Class::of(Subject::Global, name.as_bytes()), format!("`{name}`"), "")
}

fn text(cx: &Context, symbol: Option<Symbol>) -> Option<&[u8]> {
    symbol.map(|symbol| cx.symbol_text(symbol))
}

pub fn section(cx: &Context, global: &Global) -> Option<Feature> {
    text(cx, global.section).map(|name| property("section", name))
}

/// What a function's callers and the code generator see of it, but for its symbol and personality.
pub fn header(numbering: &Numbering, role: Role, global: &Global) -> Vec<Feature> {
    let cx = numbering.context(role);
    let Some(header) = global.as_function() else { return Vec::new() };
    let FunctionHeader {
        has_body: _,
        attributes: list,
        calling_convention,
        gc,
        prefix,
        prologue,
        personality: _,
    } = *header;
    let number = |data: Option<_>| data.map(|data| numbering.number(role, Item::Constant(data)));
    let mut features = vec![
        property("calling_convention", calling_convention),
        property("gc", text(cx, gc)),
        property("prefix", number(prefix)),
        property("prologue", number(prologue)),
    ];
    features
        .extend(attributes(numbering, role, cx.call_attrs(list)).into_iter().map(|x| x.feature));
    features.extend(global.attachments.iter().filter_map(|x| attachment(numbering, role, x)));
    features
}

/// Without a body to hold them to, the attributes that are modelled are promises like any other.
pub fn count_as_promises(headers: &mut [Vec<Feature>; 2]) {
    for feature in headers.iter_mut().flatten().filter(|x| x.class == Some(Class::Modelled)) {
        feature.class = Some(Class::Promise);
    }
}

/// What the code that names a global may rely on, but for its alignment and contents.
fn relied_properties(cx: &Context, global: &Global) -> Vec<Feature> {
    let variable = global.as_variable();
    let is_weak = global.linkage == Linkage::ExternWeak;
    let mut features = vec![
        property("kind", (std::mem::discriminant(&global.kind), cx.has_known_size(global))),
        property("linkage", (is_weak, !global.is_declaration() && cx.is_interposable(global))),
        property("addrspace", global.address_space),
        Feature { label: "`thread_local`".into(), ..property("thread_local", global.thread_local) },
    ];
    features.extend(section(cx, global));
    let is_external = variable.is_some_and(|x| x.externally_initialized);
    features.extend(is_external.then(|| keyword("externally_initialized")));
    let is_mergeable = variable.is_some() && global.unnamed_addr == Some(UnnamedAddr::Global);
    features.extend(is_mergeable.then(|| keyword("unnamed_addr")));
    features
}

/// A difference in what the code that names a global may rely on, but for its contents.
pub fn relied_difference(contexts: [&Context; 2], globals: [&Global; 2]) -> Option<String> {
    let [source, target] = [0, 1].map(|side| relied_properties(contexts[side], globals[side]));
    let [before, after] = [0, 1].map(|side| contexts[side].global_align(globals[side]));
    // Others may rely on the alignment, and only its owner can raise it.
    let can_raise = contexts[1].has_exact_definition(globals[1]) && globals[1].section.is_none();
    let [was_constant, is_constant] = globals.map(|x| x.as_variable().map(|x| x.is_constant));
    difference(&source, &target).or_else(|| {
        let change = match () {
            _ if after < before => "lowers its alignment",
            _ if after > before && !can_raise => "raises an alignment that is not its own to set",
            _ if was_constant != is_constant => "changes whether it is `constant`",
            _ => return None,
        };
        Some(format!("the target {change}"))
    })
}

/// A difference in its type, or in what it starts with or stands for.
pub fn contents_difference(comparer: &mut Comparer, globals: [&Global; 2]) -> Option<String> {
    let contents = globals.map(|global| match global.kind {
        GlobalKind::Variable(Variable { initializer, .. }) => initializer,
        GlobalKind::Alias { aliasee: other } | GlobalKind::IFunc { resolver: other } => Some(other),
        GlobalKind::Function(_) | GlobalKind::Removed => None,
    });
    let what = match contents {
        _ if !comparer.same_types(globals[0].value_type, globals[1].value_type) => "its type",
        [None, None] => return None,
        [Some(a), Some(b)] if comparer.same_constants(a, b) => return None,
        _ if globals[0].as_variable().is_some() => "its initializer",
        _ => "what it stands for",
    };
    Some(format!("the target changes {what}"))
}

/// What only the linker, the loader and the code generator see.
pub fn symbol_properties(numbering: &Numbering, role: Role, global: &Global) -> Vec<Feature> {
    let cx = numbering.context(role);
    // Every field is named, so that a new one cannot go uncompared.
    let Global {
        name: _,
        kind,
        value_type: _,
        address_space: _,
        thread_local: _,
        section: _,
        align: _,
        linkage,
        visibility,
        dso_local,
        dll_storage,
        unnamed_addr,
        partition,
        comdat,
        attachments,
    } = global;
    // A copy that is only there to be inlined may become a declaration.
    let linkage = Some(*linkage).filter(|&x| x != Linkage::AvailableExternally);
    let mut features = vec![
        property("linkage", linkage.unwrap_or(Linkage::External)),
        property("kind", global.is_declaration() || linkage.is_none()),
        property("visibility", visibility),
        property("dll_storage", dll_storage),
        property("partition", text(cx, *partition)),
        property("comdat", comdat.map(|index| &cx.comdats[index as usize])),
    ];
    features.extend(dso_local.then(|| keyword("dso_local")));
    features.extend(unnamed_addr.map(|_| keyword("local_unnamed_addr")));
    features.extend(unnamed_addr.filter(|&x| x == UnnamedAddr::Global).map(|x| keyword(x.name())));
    if let GlobalKind::Variable(variable) = kind {
        let Variable {
            initializer: _,
            is_constant: _,
            externally_initialized: _,
            code_model,
            sanitizers,
            attributes: function,
        } = variable;
        features.push(property("code_model", text(cx, *code_model)));
        features.push(property("sanitizers", sanitizers));
        let list = theriac_ir::CallAttrs { function: *function, ..Default::default() };
        features.extend(attributes(numbering, role, &list).into_iter().map(|x| x.feature));
        features.extend(attachments.iter().filter_map(|x| attachment(numbering, role, x)));
    }
    features
}
