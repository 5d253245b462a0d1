//! What is compared rather than encoded: the attributes and metadata whose class in
//! [`theriac_ir::classes`] is not `Modelled`, and everything outside the bodies.

mod features;
mod globals;
mod modules;
mod numbering;
mod shape;

use theriac_interp::ObjectId;
use theriac_ir::{AttrKind, Context, Global, LibFunc, Linkage, View};

pub(crate) use features::{
    Attribute, Feature, Position, attachment, attributes, difference, positioned,
};
pub(crate) use globals::relied_difference;
pub use modules::OutsideDifference;
pub(crate) use modules::outside_differences;
pub(crate) use numbering::{Item, Numbering};
pub(crate) use shape::parallel_loops;

use crate::Counterexample;
use crate::model::{find_global, global_name};
use crate::pair::Role;
use crate::same::Comparer;

/// Why the target may not stand in for the source, whatever the two compute.
pub(crate) fn pair_difference(views: [View; 2]) -> Option<String> {
    let numbering = Numbering::new(views.map(|view| view.cx));
    let [source, target] = Role::BOTH.map(|role| {
        let (view, global) = (views[role as usize], views[role as usize].global());
        let mut features = globals::header(&numbering, role, global);
        features.extend(globals::section(view.cx, global));
        features
    });
    difference(&source, &target)
        .or_else(|| shape::difference(&numbering, views))
        .or_else(|| mentioned_difference(&numbering, views))
}

/// A difference between the two modules in a global that either function names.
fn mentioned_difference(numbering: &Numbering, views: [View; 2]) -> Option<String> {
    let contexts = views.map(|view| view.cx);
    if std::ptr::eq(contexts[0], contexts[1]) {
        return None;
    }
    let mut names: Vec<Box<[u8]>> = Vec::new();
    for view in views {
        let mentioned = crate::scalable::values(view).into_iter().filter_map(|x| x.as_global());
        names.extend(mentioned.map(|id| global_name(view.cx, id)));
    }
    names.sort_unstable();
    names.dedup();
    let mut comparer = Comparer::by_name(contexts);
    names.iter().filter(|name| !name.starts_with(b"llvm.")).find_map(|name| {
        let found = match contexts.map(|cx| Some(cx.global(find_global(cx, name)?))) {
            [Some(source), Some(target)] => relied_difference(contexts, [source, target])
                .or_else(|| globals::contents_difference(&mut comparer, [source, target]))
                .or_else(|| callee_difference(numbering, [source, target])),
            [None, Some(new)] if has_attribute(numbering, new, AttrKind::Speculatable) => {
                Some("the target alone declares it, as `speculatable`".into())
            }
            [None, Some(_)] if is_unfounded_allocator(contexts[1], name) => {
                Some("the target alone has it, with an `allockind` that nothing backs".into())
            }
            _ => None,
        };
        Some(format!("@{} differs between the modules: {}", String::from_utf8_lossy(name), found?))
    })
}

/// Whether a function says that it allocates or frees, and the table of library functions does not.
/// A call of it would be taken for that and no more.
fn is_unfounded_allocator(cx: &Context, name: &[u8]) -> bool {
    let Some(id) = find_global(cx, name) else { return false };
    let Some(header) = cx.global(id).as_function() else { return false };
    let own = cx.attrs(cx.call_attrs(header.attributes).function);
    let known = cx.attrs(cx.library_attributes(id).unwrap_or_default().function);
    let is_unknown = |kind: AttrKind| own.has(kind) && own.get(kind) != known.get(kind);
    own.has(AttrKind::AllocKind)
        && [AttrKind::AllocKind, AttrKind::AllocSize].into_iter().any(is_unknown)
}

/// Why a run that tells the two apart proves nothing: it may break a promise that the source makes
/// or is given, and that the interpreter does not know.
pub(crate) fn unknown_promise(source: View) -> Option<String> {
    let (cx, calls) = (source.cx, || source.function.all_insts());
    let sites = calls().filter_map(|call| Some(source.call_site(call)?.attributes));
    let callees = calls().filter_map(|call| source.called_function(call)?.as_function());
    let headers = callees.chain([source.header()]).map(|header| header.attributes);
    let lists = sites.chain(headers).map(|list| cx.call_attrs(list));
    let sets = lists.flat_map(|list| list.params.iter().chain([&list.result]));
    let name = sets.flat_map(|&set| cx.attrs(set).all()).find_map(features::newer_promise)?;
    Some(format!("nothing is known about `\"{name}\"`"))
}

/// Why a run that tells the two apart proves nothing: the source uses a global that was changed on
/// the strength of the whole module. A run takes a local variable to hold anything and to be seen
/// by anyone, though only the module's other functions decide that.
pub(crate) fn whole_module_change(
    [source, target]: [View; 2],
    found: &Counterexample,
) -> Option<String> {
    if std::ptr::eq(source.cx, target.cx) {
        return None;
    }
    // A variable that the run kept to the module has held only what it can.
    let outer = found.source.memory.objects().filter(|met| matches!(met.0, ObjectId::Outer(_)));
    outer.filter_map(|(_, object)| object.global).find_map(|id| {
        let (old, name) = (source.cx.global(id), global_name(source.cx, id));
        let new = find_global(target.cx, &name).map(|id| target.cx.global(id));
        let is_written = |global: &Global| global.as_variable().is_some_and(|x| !x.is_constant);
        let is_same = |new: &Global| is_written(new) && new.unnamed_addr == old.unnamed_addr;
        let why = match old.linkage {
            _ if old.name.is_empty() && unnamed_count(source) != unnamed_count(target) => {
                "its number may now be another's"
            }
            linkage if linkage.is_local() && is_written(old) && !new.is_some_and(is_same) => {
                "what it holds depends on the other functions"
            }
            linkage if linkage.is_local() && old.as_function().is_some() && new.is_none() => {
                "another function may have taken its address"
            }
            Linkage::AvailableExternally if new?.is_declaration() => {
                "the target leaves its definition to another module"
            }
            _ => return None,
        };
        Some(format!("@{} differs between the modules: {why}", String::from_utf8_lossy(&name)))
    })
}

fn unnamed_count(view: View) -> usize {
    view.cx.globals.iter().filter(|global| global.name.is_empty()).count()
}

fn has_attribute(numbering: &Numbering, global: &Global, kind: AttrKind) -> bool {
    let cx = numbering.context(Role::Target);
    global.as_function().is_some_and(|x| cx.attrs(cx.call_attrs(x.attributes).function).has(kind))
}

fn callee_difference(numbering: &Numbering, globals: [&Global; 2]) -> Option<String> {
    let mut headers = Role::BOTH.map(|x| globals::header(numbering, x, globals[x as usize]));
    // A call of one of these need not match a call of the source, where promises are compared.
    let is_understood = LibFunc::named(&globals[1].name).is_some()
        || has_attribute(numbering, globals[1], AttrKind::Speculatable)
        || has_attribute(numbering, globals[1], AttrKind::AllocKind);
    if is_understood {
        globals::count_as_promises(&mut headers);
    }
    difference(&headers[0], &headers[1])
}
