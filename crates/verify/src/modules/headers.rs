//! Gives the source's globals what the target adds to their headers, where that changes nothing.
//!
//! - An address that the module never looks at nor gives away is not significant in it.
//! - The calling convention of a function whose calls are all in sight changes together with theirs.
//! - A declaration gets what the table of library functions says of it.
//! - An exact definition gets the attributes that `inference` proves of it.
//!
//! An attribute that is left over is shown to the callers on both sides, and the function itself is
//! checked without it. If that proof holds, the target's function refines the source's, so the
//! source's callers may as well be calling the target's. On a cycle of calls this would be circular
//! for attributes that are not inductive, so those are not shown there.
//!
//! A hidden function may instead gain promises about its arguments. It is then checked with them on
//! both sides, and its callers with them in the target alone. Their proofs show that an argument
//! which is held to the promises still refines the source's, and a function is monotone in it.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use theriac_ir::classes::Class;
use theriac_ir::{Attr, AttrKind, AttrList, CallAttrs, Context, Editor, Function, FunctionHeader};
use theriac_ir::{GlobalId, GlobalKind, Linkage, MemoryEffects, Module, Remapper, UnnamedAddr};
use theriac_ir::{ValueMap, View};

use super::{CallGraph, Usage, edit};
use crate::expansion::is_about_value;
use crate::inference::is_readable;
use crate::interface::{Position, positioned};
use crate::model::{find_global, global_name};
use crate::same::Comparer;
use crate::{Side, inference};

/// Returns the globals of one name, the source's first.
pub(super) fn partners(source: &Context, target: &Context) -> Vec<[GlobalId; 2]> {
    let is_present = |&id: &GlobalId| !matches!(source.global(id).kind, GlobalKind::Removed);
    let partner = |id| Some([id, find_global(target, &global_name(source, id))?]);
    source.global_ids().filter(is_present).filter_map(partner).collect()
}

/// Returns the functions of one name and type whose attributes differ.
fn changed_headers(source: &Context, target: &Context) -> Vec<[GlobalId; 2]> {
    let mut comparer = Comparer::by_name([source, target]);
    let mut pairs = partners(source, target);
    pairs.retain(|&[own, other]| {
        let [own, other] = [source.global(own), target.global(other)];
        let Some((before, after)) = own.as_function().zip(other.as_function()) else {
            return false;
        };
        let [before, after] =
            [(source, before), (target, after)].map(|(cx, header)| modelled(cx, header.attributes));
        before != after && comparer.same_types(own.value_type, other.value_type)
    });
    pairs
}

type Claim = (Position, Attr);

/// Returns the attributes that are promises of some kind. None of them names a type.
fn modelled(cx: &Context, list: AttrList) -> Vec<Claim> {
    let is_promise = |attr: &Attr| match Class::of_attribute(attr) {
        Some(Class::Modelled) => attr.kind().is_some(),
        class => class == Some(Class::Promise),
    };
    let all = positioned(cx, cx.call_attrs(list)).filter(|found| is_promise(found.1));
    all.map(|(position, attr)| (position, attr.clone())).collect()
}

fn attributes(cx: &Context, id: GlobalId) -> AttrList {
    cx.global(id).as_function().map_or(AttrList::EMPTY, |header| header.attributes)
}

pub(super) fn header_mut(cx: &mut Context, id: GlobalId) -> &mut FunctionHeader {
    let GlobalKind::Function(header) = &mut cx.global_mut(id).kind else {
        unreachable!("only functions have headers")
    };
    header
}

/// Returns `list` with the attributes that `keep` picks, and then with `claims`.
fn rebuilt(
    cx: &Context,
    list: AttrList,
    keep: impl Fn(&Attr) -> bool,
    claims: &[Claim],
) -> AttrList {
    let mut sets: FxHashMap<Position, Vec<Attr>> = FxHashMap::default();
    let kept = positioned(cx, cx.call_attrs(list)).filter(|found| keep(found.1));
    for (position, attr) in kept.chain(claims.iter().map(|claim| (claim.0, &claim.1))) {
        sets.entry(position).or_default().push(attr.clone());
    }
    let mut attrs = CallAttrs::default();
    for (position, set) in sets.into_iter().map(|(position, set)| (position, cx.attr_set(set))) {
        match position {
            Position::Function => attrs.function = set,
            Position::Result => attrs.result = set,
            Position::Parameter(index) => attrs.set_param(index, set),
        }
    }
    cx.attr_list(attrs)
}

/// Returns what the target promises of a function, and the source does not.
fn added(source: &Context, target: &Context, [own, other]: [GlobalId; 2]) -> Vec<Claim> {
    let before = modelled(source, attributes(source, own));
    let mut after = modelled(target, attributes(target, other));
    after.retain(|claim| !before.contains(claim));
    after
}

/// Takes over `unnamed_addr`, calling conventions, and the loss of a body that is only a copy.
pub(super) fn align_symbols(source: &mut Cow<Module>, target: &Module, usage: &Usage) {
    for [id, other] in partners(&source.context, &target.context) {
        let (own, other) = (source.context.global(id).clone(), target.context.global(other));
        let may_be_unnamed =
            own.linkage.is_local() || other.unnamed_addr == Some(UnnamedAddr::Local);
        if other.unnamed_addr > own.unnamed_addr && may_be_unnamed && usage.is_never_captured(id) {
            source.to_mut().context.global_mut(id).unnamed_addr = other.unnamed_addr;
        }
        let Some((before, after)) = own.as_function().zip(other.as_function()) else { continue };
        let is_hidden = own.linkage.is_local()
            && usage.is_only_called(id)
            && is_readable(&source.context, &own);
        if before.calling_convention != after.calling_convention && is_hidden {
            change_convention(source.to_mut(), id, after.calling_convention, usage);
        }
        if own.linkage == Linkage::AvailableExternally && !after.has_body {
            source.to_mut().context.global_mut(id).linkage = Linkage::External;
            *header_mut(&mut source.to_mut().context, id) =
                FunctionHeader { has_body: false, personality: None, ..before.clone() };
        }
    }
}

/// A call with another convention than its callee's is undefined, so it may change too.
fn change_convention(module: &mut Module, id: GlobalId, new: u16, usage: &Usage) {
    header_mut(&mut module.context, id).calling_convention = new;
    for &(caller, found) in usage.uses(id) {
        edit(module, caller).edit_call_site(found.inst, |site| site.calling_convention = new);
    }
}

/// Adds the target's attributes that follow from the library's table, or from the source's text.
pub(super) fn infer_attributes(source: &mut Cow<Module>, target: &Module, usage: &Usage) {
    let mut claims: Vec<(GlobalId, AttrList, Vec<Claim>)> = Vec::new();
    for ids @ [id, _] in changed_headers(&source.context, &target.context) {
        let (cx, mut new) = (&source.context, added(&source.context, &target.context, ids));
        if cx.global(id).is_declaration() {
            let known = known_attributes(cx, id);
            new.retain(|claim| follows(&known, claim));
        } else if !is_readable(cx, cx.global(id)) {
            continue;
        }
        claims.extend((!new.is_empty()).then(|| (id, attributes(cx, id), new)));
    }
    if !claims.is_empty() {
        prove(source.to_mut(), &claims, usage);
    }
}

/// Returns what is known of a function without its body, by its attributes and by its name.
fn known_attributes(cx: &Context, id: GlobalId) -> Vec<Claim> {
    let library = cx.library_attributes(id).map_or(AttrList::EMPTY, |attrs| cx.attr_list(attrs));
    let mut known = [attributes(cx, id), library].map(|list| modelled(cx, list)).concat();
    let convergent = cx.attrs(cx.call_attrs(attributes(cx, id)).function).get(AttrKind::Convergent);
    known.extend(convergent.map(|attr| (Position::Function, attr.clone())));
    known
}

fn follows(known: &[Claim], (position, attr): &Claim) -> bool {
    let here = || known.iter().filter(|claim| claim.0 == *position).map(|claim| &claim.1);
    let memory = here().fold(MemoryEffects::ANY, |all, attr| match attr {
        &Attr::Int(AttrKind::Memory, bits) => all.intersect(MemoryEffects(bits as u16)),
        _ => all,
    });
    let has = |kind| here().any(|attr| attr.kind() == Some(kind));
    match *attr {
        _ if here().any(|known| known == attr) => true,
        Attr::Int(AttrKind::Memory, bits) => memory.0 & !(bits as u16) == 0,
        Attr::Int(AttrKind::Captures, bits) => {
            here().any(|known| matches!(*known, Attr::Int(AttrKind::Captures, x) if x & !bits == 0))
        }
        Attr::Flag(AttrKind::MustProgress) => has(AttrKind::WillReturn),
        Attr::Flag(AttrKind::NoFree) => !memory.overall().writes(),
        Attr::Flag(AttrKind::NoSync) => memory == MemoryEffects::NONE && !has(AttrKind::Convergent),
        _ => false,
    }
}

/// Installs the claims that hold. The inductive ones are all assumed, and dropped until the rest
/// follow from each other. Any other is added only once it follows from what is there.
fn prove(module: &mut Module, claims: &[(GlobalId, AttrList, Vec<Claim>)], usage: &Usage) {
    let is_defined = |module: &Module, id| !module.context.global(id).is_declaration();
    let assumed = |(id, _, claims): &(GlobalId, AttrList, Vec<Claim>)| -> Vec<Claim> {
        let is_assumed =
            |x: &&Claim| !is_defined(module, *id) || inference::is_inductive(x.0, &x.1);
        claims.iter().filter(is_assumed).cloned().collect()
    };
    let mut installed: Vec<Vec<Claim>> = claims.iter().map(assumed).collect();
    let install = |module: &mut Module, index: usize, installed: &[Claim]| {
        let (id, original, _) = claims[index];
        let list = rebuilt(&module.context, original, |_| true, installed);
        header_mut(&mut module.context, id).attributes = list;
    };
    (0..claims.len()).for_each(|index| install(module, index, &installed[index]));
    for is_adding in [false, true] {
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (index, (id, original, all)) in claims.iter().enumerate() {
                let Some(body) = module.body(*id).filter(|_| is_defined(module, *id)) else {
                    continue;
                };
                let (cx, own) = (&module.context, &mut installed[index]);
                let (function, given) = (Side { module, function: body }, cx.call_attrs(*original));
                let holds = |(position, attr): &Claim| {
                    inference::holds(function, *position, attr, given)
                        || attr.kind() == Some(AttrKind::NoRecurse)
                            && has_no_recursive_caller(cx, *id, usage)
                };
                let count = own.len();
                if is_adding {
                    let is_open =
                        |x: &&Claim| !inference::is_inductive(x.0, &x.1) && !own.contains(x);
                    let proven: Vec<Claim> =
                        all.iter().filter(is_open).filter(|x| holds(x)).cloned().collect();
                    own.extend(proven);
                } else {
                    own.retain(holds);
                }
                if own.len() != count {
                    install(module, index, &installed[index]);
                    has_changed = true;
                }
            }
        }
    }
}

/// A cycle through a function that only its module calls goes through one of its callers.
fn has_no_recursive_caller(cx: &Context, id: GlobalId, usage: &Usage) -> bool {
    let is_marked =
        |caller| cx.attrs(cx.call_attrs(attributes(cx, caller)).function).has(AttrKind::NoRecurse);
    cx.global(id).linkage.is_local()
        && usage.is_only_called(id)
        && usage.uses(id).iter().all(|&(caller, _)| caller != id && is_marked(caller))
}

/// Finds the hidden functions of which the target only promises more about the arguments. Returns
/// for each a copy of the source's that has those promises too.
pub(super) fn assume_arguments(
    source: &mut Cow<Module>,
    target: &Context,
    graph: &CallGraph,
) -> FxHashMap<GlobalId, GlobalId> {
    let changed = changed_headers(&source.context, target);
    let assume = |ids @ [id, _]: [GlobalId; 2]| {
        let claims = added(&source.context, target, ids);
        let node = graph.find(&global_name(&source.context, id))?;
        // Any other promise would be shown to source calls whose arguments nobody checks.
        let is_about_argument =
            |claim: &Claim| matches!(claim.0, Position::Parameter(_)) && is_about_value(&claim.1);
        let is_assumed = !claims.is_empty() && claims.iter().all(is_about_argument);
        (is_assumed && graph.nodes[node].is_hidden).then_some(())?;
        let (copy, cx) = (add_copy(source.to_mut(), id)?, &mut source.to_mut().context);
        header_mut(cx, copy).attributes = rebuilt(cx, attributes(cx, id), |_| true, &claims);
        Some((id, copy))
    };
    changed.into_iter().filter_map(assume).collect()
}

/// Where the attributes of a definition still differ, shows the target's to the callers on both
/// sides. That is right if the function is, so it is checked as a copy with its own attributes.
/// Returns each side's copies.
pub(super) fn show_target_attributes(
    modules: &mut [Cow<Module>; 2],
    graph: &CallGraph,
    is_left_alone: impl Fn(GlobalId) -> bool,
) -> [FxHashMap<GlobalId, GlobalId>; 2] {
    let mut copies: [FxHashMap<GlobalId, GlobalId>; 2] = Default::default();
    let is_modelled =
        |attr: &Attr| attr.kind().is_some() && Class::of_attribute(attr) == Some(Class::Modelled);
    for ids in changed_headers(&modules[0].context, &modules[1].context) {
        let contexts = [&modules[0].context, &modules[1].context];
        let is_exact = |&x: &usize| is_readable(contexts[x], contexts[x].global(ids[x]));
        if is_left_alone(ids[0]) || ![0, 1].iter().all(is_exact) {
            continue;
        }
        let [before, mut shown] =
            [0, 1].map(|x| modelled(contexts[x], attributes(contexts[x], ids[x])));
        let node = graph.find(&global_name(contexts[0], ids[0]));
        let is_recursive = node.is_none_or(|node| graph.nodes[node].is_recursive);
        let may_be_shown = |claim: &Claim| {
            !is_recursive || inference::is_inductive(claim.0, &claim.1) || before.contains(claim)
        };
        shown.retain(|claim| is_modelled(&claim.1) && may_be_shown(claim));
        for (side, (module, id)) in modules.iter_mut().zip(ids).enumerate() {
            let own = attributes(&module.context, id);
            let list = rebuilt(&module.context, own, |attr| !is_modelled(attr), &shown);
            if list != own
                && let Some(copy) = add_copy(module.to_mut(), id)
            {
                header_mut(&mut module.to_mut().context, id).attributes = list;
                copies[side].insert(id, copy);
            }
        }
    }
    copies
}

struct Unchanged;

impl Remapper for Unchanged {}

/// Adds a function that nothing calls, with the header and the body of another.
fn add_copy(module: &mut Module, id: GlobalId) -> Option<GlobalId> {
    let mut global = module.context.global(id).clone();
    global.name = [&global_name(&module.context, id)[..], b"\0"].concat().into();
    let parameters = module.context.signature(global.value_type)?.params.to_vec();
    let copy = module.context.add_global(global);
    let (mut function, mut map) = (Function::new(copy, &parameters), ValueMap::default());
    function.arguments().for_each(|argument| map.insert(argument, argument));
    let original = View::new(&module.context, module.body(id)?);
    for (argument, name) in original.arguments().filter_map(|x| Some((x, original.name(x)?))) {
        function.set_name(argument, name);
    }
    Editor::new(&module.context, &mut function).clone_body(
        original,
        &mut map,
        None,
        &mut Unchanged,
    )?;
    module.functions.push(function);
    Some(copy)
}

/// Names a promise that the target adds to a definition which does not show all that it does.
pub(super) fn promise_of_inexact_definition(sides: [Side; 2]) -> Option<String> {
    let [source, target] = sides.map(Side::view);
    (!is_readable(target.cx, target.global())).then_some(())?;
    let known = known_attributes(source.cx, source.id());
    let claims = added(source.cx, target.cx, [source.id(), target.id()]);
    let kind =
        claims.iter().filter(|claim| !follows(&known, claim)).find_map(|claim| claim.1.kind())?;
    Some(format!("the target adds `{}` to a definition that is naked or replaceable", kind.name()))
}
