//! `deadargelim`: removes the arguments, results and variadic arguments that an internal function
//! and its callers do not need. Where the signature has to stay, callers pass poison instead.
//!
//! A value is dead until a use shows otherwise, so one that only feeds itself through recursion
//! goes too.

use super::mentions::{Mentions, edit_bodies, view_of};
use super::signature::{
    NewSignature, Param, change_signatures, has_plain_arguments, may_change_signature,
};
use crate::PassContext;
use rayon::prelude::*;
use theriac_base::Op;
use theriac_ir::{
    AttrKind, CallAttrs, Context, GlobalId, GlobalKind, Module, Type, Use, Value, View,
};

/// The attributes of an argument that matters even if the body does not use it.
const ALWAYS_LIVE: [AttrKind; 4] =
    [AttrKind::SwiftError, AttrKind::SwiftAsync, AttrKind::InAlloca, AttrKind::Preallocated];

/// The attributes with which a call itself reads, writes or returns an argument.
const USED_BY_CALL: [AttrKind; 4] =
    [AttrKind::ByVal, AttrKind::ByRef, AttrKind::StructRet, AttrKind::Returned];

/// The attributes that poison does not satisfy.
const FORBID_POISON: [AttrKind; 7] = {
    use AttrKind::*;
    [
        NoUndef,
        Dereferenceable,
        DereferenceableOrNull,
        Writable,
        Initializes,
        DeadOnUnwind,
        DeadOnReturn,
    ]
};

pub(crate) fn run(module: &mut Module, context: &mut PassContext) {
    let mentions = Mentions::new(module);
    let slots = Slots::new(module, &mentions);
    let is_live = slots.liveness(module, &mentions);
    let plan = |body| new_signature(view_of(module, body), body, &slots, &is_live);
    let signatures: Vec<_> = (0..module.functions.len()).into_par_iter().filter_map(plan).collect();
    context.count("arguments replaced by poison", pass_poison(module, &mentions, &slots));
    let params = signatures.iter().flat_map(|new| &new.params);
    context.count("arguments removed", params.filter(|p| matches!(p, Param::Dropped)).count());
    context.count("results removed", signatures.iter().filter(|new| !new.keeps_result).count());
    change_signatures(module, &mentions, &signatures);
}

/// Numbers the result and then the arguments of each function whose signature may change.
struct Slots {
    /// For each global, the slot of its result.
    first: Vec<Option<usize>>,
    count: usize,
}

/// A slot that is live if another one is, or in any case.
type Dependence = (Option<usize>, usize);

impl Slots {
    fn new(module: &Module, mentions: &Mentions) -> Slots {
        let views = (0..module.functions.len()).into_par_iter().map(|body| view_of(module, body));
        let candidates: Vec<View> =
            views.filter(|&view| may_change_signature(module, mentions, view)).collect();
        let mut slots = Slots { first: vec![None; module.context.globals.len()], count: 0 };
        for view in candidates {
            slots.first[view.id().0 as usize] = Some(slots.count);
            slots.count += 1 + view.arguments().len();
        }
        slots
    }

    fn result(&self, function: GlobalId) -> Option<usize> {
        self.first[function.0 as usize]
    }

    /// Returns the slot into which a use passes its value, if it does nothing else.
    fn fed_by(&self, view: View, Use { user, index }: Use) -> Option<usize> {
        if view.op(user) == Op::Ret {
            return self.result(view.id());
        }
        let result = self.result(view.callee(user)?.as_global()?)?;
        let signature = view.cx.signature(view.call_site(user)?.function_type)?;
        (index < signature.params.len()).then_some(result + 1 + index)
    }

    fn dependences(&self, module: &Module, mentions: &Mentions, view: View) -> Vec<Dependence> {
        let Some(result) = self.result(view.id()) else { return Vec::new() };
        let mut found = Vec::new();
        let mut add = |slot, sources: &mut dyn Iterator<Item = Option<usize>>| {
            let start = found.len();
            for source in sources {
                if source.is_none() {
                    found.truncate(start);
                    return found.push((None, slot));
                }
                found.push((source, slot));
            }
        };
        let mut uses_of_result = mentions.of(view.id()).iter().flat_map(|call| {
            let (caller, call) = (view_of(module, call.body), call.operand.user);
            // An operand bundle may act on the result.
            let by_bundle = caller.has_bundles(call).then_some(None);
            caller.function.uses(call).map(move |found| self.fed_by(caller, found)).chain(by_bundle)
        });
        add(result, &mut uses_of_result);
        for argument in view.arguments() {
            let by_attribute = has_any(view, argument, &ALWAYS_LIVE).then_some(None);
            let uses = view.uses(argument).map(|found| self.fed_by(view, found));
            add(result + 1 + argument.index(), &mut uses.chain(by_attribute));
        }
        found
    }

    fn liveness(&self, module: &Module, mentions: &Mentions) -> Vec<bool> {
        let mut dependences: Vec<Dependence> = (0..module.functions.len())
            .into_par_iter()
            .flat_map_iter(|body| self.dependences(module, mentions, view_of(module, body)))
            .collect();
        dependences.par_sort_unstable();
        let (mut is_live, mut pending) = (vec![false; self.count], vec![None]);
        while let Some(source) = pending.pop() {
            let rest = &dependences[dependences.partition_point(|&(other, _)| other < source)..];
            for &(_, slot) in rest.iter().take_while(|&&(other, _)| other == source) {
                if !std::mem::replace(&mut is_live[slot], true) {
                    pending.push(Some(slot));
                }
            }
        }
        is_live
    }
}

fn has_any(view: View, argument: Value, kinds: &[AttrKind]) -> bool {
    view.argument_attrs(argument).is_some_and(|attrs| kinds.iter().any(|&kind| attrs.has(kind)))
}

fn new_signature(view: View, body: usize, slots: &Slots, is_live: &[bool]) -> Option<NewSignature> {
    let result = slots.result(view.id())?;
    let arguments = &is_live[result + 1..][..view.arguments().len()];
    let keeps_result = is_live[result] || view.result_type() == Type::VOID;
    let starts_varargs =
        |inst| view.other_intrinsic_name(inst).is_some_and(|name| name.starts_with(b"va_start"));
    let keeps_varargs = !view.cx.signature(view.global().value_type)?.variadic
        || view.all_insts().any(starts_varargs);
    let param = |&is_live: &bool| if is_live { Param::Kept } else { Param::Dropped };
    (!keeps_result || !keeps_varargs || arguments.contains(&false)).then(|| NewSignature {
        body,
        params: arguments.iter().map(param).collect(),
        keeps_result,
        keeps_varargs,
    })
}

/// Makes direct calls pass poison for the arguments that their callee ignores, and counts those.
fn pass_poison(module: &mut Module, mentions: &Mentions, slots: &Slots) -> usize {
    let with_ignored = |body| {
        let view = view_of(module, body);
        let ignored = ignored_arguments(module, mentions, view);
        (slots.result(view.id()).is_none() && !ignored.is_empty()).then_some((body, ignored))
    };
    let callees: Vec<(usize, Vec<usize>)> =
        (0..module.functions.len()).into_par_iter().filter_map(with_ignored).collect();
    let mut edits = Vec::new();
    for (body, ignored) in &callees {
        let id = module.functions[*body].id();
        let calls = mentions.of(id).iter().filter(|call| call.is_direct_call(module));
        edits.extend(calls.map(|call| (call.body, (Some(call.operand.user), ignored))));
        edits.push((*body, (None, ignored)));
        let cx = &mut module.context;
        let mut attrs = View::new(cx, &module.functions[*body]).own_attrs().clone();
        allow_poison(cx, &mut attrs, ignored);
        let attributes = cx.attr_list(attrs);
        if let GlobalKind::Function(header) = &mut cx.global_mut(id).kind {
            header.attributes = attributes;
        }
    }
    edit_bodies(module, edits, |editor, (call, ignored)| {
        let cx = editor.cx;
        for (index, argument) in ignored.iter().map(|&index| (index, Value::local(index))) {
            match call {
                Some(call) => editor.set_operand(
                    call,
                    index,
                    cx.poison(editor.ty(editor.operand(call, index))),
                ),
                None => editor.replace_debug_uses(argument, cx.poison(editor.ty(argument))),
            }
        }
        if let Some(call) = call {
            editor.edit_call_attrs(call, |attrs| allow_poison(cx, attrs, ignored));
        }
    });
    callees.iter().map(|(_, ignored)| ignored.len()).sum()
}

/// Returns the unused arguments of an exact definition for which some call computes a value.
fn ignored_arguments(module: &Module, mentions: &Mentions, view: View) -> Vec<usize> {
    let calls = || {
        let calls = mentions.of(view.id()).iter().filter(|call| call.is_direct_call(module));
        calls.map(|call| (view_of(module, call.body), call.operand.user))
    };
    let is_ignored = |&index: &usize| {
        let is_special = |(caller, call): (View, Value)| {
            let mut kinds = ALWAYS_LIVE.iter().chain(&USED_BY_CALL);
            kinds.any(|&kind| caller.param_attr(call, index, kind).is_some())
        };
        view.is_unused(Value::local(index))
            && view.cx.has_exact_definition(view.global())
            && has_plain_arguments(view)
            && view.header().prologue.is_none()
            && calls().any(|(caller, call)| !view.cx.is_poison(caller.operand(call, index)))
            && !calls().any(is_special)
    };
    (0..view.arguments().len()).filter(is_ignored).collect()
}

fn allow_poison(cx: &Context, attrs: &mut CallAttrs, indices: &[usize]) {
    for &index in indices {
        attrs.set_param(index, cx.without_attrs(attrs.param(index), &FORBID_POISON));
    }
}
