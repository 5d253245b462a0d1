//! Records in attributes what the summaries say, and corrects the attributes that they outdate.

use super::summaries::{Summaries, direct_callee};
use theriac_analysis::{Lattice, Range, ValueSet};
use theriac_base::ApInt;
use theriac_ir::{
    Attr, AttrKind, AttrSet, CallAttrs, Context, Editor, GlobalId, GlobalKind, MemoryEffects,
    MemoryKind, Module, Type, Value, View,
};

/// With one of these, returning poison is undefined behaviour.
const NEEDING_A_VALUE: [AttrKind; 3] =
    [AttrKind::NoUndef, AttrKind::Dereferenceable, AttrKind::DereferenceableOrNull];

/// Returns the function attributes that hold once a global has replaced a pointer argument. What
/// was argument memory may then be other memory.
fn with_global_memory(cx: &Context, summaries: &Summaries, id: GlobalId, set: AttrSet) -> AttrSet {
    let effects = cx.attrs(set).memory();
    let only = |kind| MemoryEffects::only(kind, effects.get(MemoryKind::Argument));
    let wider = effects.union(only(MemoryKind::Other)).union(only(MemoryKind::Errno));
    let is_replaced = |(index, &ty): (usize, &Type)| {
        cx.scalar_type(ty).is_pointer()
            && summaries.argument(id, index).is_some_and(Lattice::is_constant)
    };
    let params = cx.signature(cx.global(id).value_type).map_or(&[][..], |ty| &ty.params);
    match wider != effects && params.iter().enumerate().any(is_replaced) {
        true => cx.with_attr(set, Attr::Int(AttrKind::Memory, wider.0.into())),
        false => set,
    }
}

/// Corrects the attributes of a function, or of a call to it, for what was done to its body.
fn correct(view: View, summaries: &Summaries, id: GlobalId, attrs: &mut CallAttrs) {
    let cx = view.cx;
    attrs.function = with_global_memory(cx, summaries, id, attrs.function);
    if summaries.is_result_needless(view, id) {
        attrs.result = cx.without_attrs(attrs.result, &NEEDING_A_VALUE);
        for index in 0..attrs.params.len() {
            attrs.set_param(index, cx.without_attrs(attrs.param(index), &[AttrKind::Returned]));
        }
    }
}

pub(super) fn update_call(editor: &mut Editor, call: Value, summaries: &Summaries) {
    let view = editor.view();
    let Some(id) = direct_callee(view, call) else { return };
    let old = view.call_attr_lists(call)[0];
    if !summaries.is_result_needless(view, id) && !view.cx.attrs(old.function).has(AttrKind::Memory)
    {
        return;
    }
    let mut new = old.clone();
    correct(view, summaries, id, &mut new);
    if new != *old {
        editor.edit_call_attrs(call, |attrs| *attrs = new);
    }
}

/// Adds `range` or `nonnull` to the attributes of an argument or a result.
fn with_fact(cx: &Context, set: AttrSet, ty: Type, fact: Option<Lattice>) -> AttrSet {
    let fact = fact.filter(|fact| !fact.may_be_undef && !fact.is_constant() && !ty.is_struct());
    match fact.map(|fact| fact.set) {
        Some(ValueSet::Range(range)) => {
            let old = cx.attrs(set).range().map(|(lower, upper)| Range::half_open(lower, upper));
            let range = old.map_or(range, |old| old.intersect(range));
            let Some((first, last)) = range.bounds() else { return set };
            let [lower, upper] =
                [first, last.wrapping_add(1)].map(|end| ApInt::from_u128(range.width(), end));
            match old.is_none_or(|old| old.includes(range)) {
                true => cx.with_attr(set, Attr::Range(lower, upper)),
                false => set,
            }
        }
        Some(ValueSet::IsNull(false)) => cx.with_attr(set, Attr::Flag(AttrKind::NonNull)),
        _ => set,
    }
}

/// Returns how many functions got new attributes.
pub(super) fn annotate(module: &mut Module, summaries: &Summaries) -> usize {
    let mut count = 0;
    for function in &module.functions {
        let (cx, id) = (&module.context, function.id());
        if !summaries.has_arguments(id) && summaries.content(id).is_none_or(Lattice::is_overdefined)
        {
            continue;
        }
        let view = View::new(cx, function);
        let mut attrs = view.own_attrs().clone();
        correct(view, summaries, id, &mut attrs);
        attrs.result = with_fact(cx, attrs.result, view.result_type(), summaries.content(id));
        for (index, argument) in view.arguments().enumerate() {
            let set =
                with_fact(cx, attrs.param(index), view.ty(argument), summaries.argument(id, index));
            if set != attrs.param(index) {
                attrs.set_param(index, set);
            }
        }
        if attrs != *view.own_attrs() {
            let list = cx.attr_list(attrs);
            if let GlobalKind::Function(header) = &mut module.context.global_mut(id).kind {
                header.attributes = list;
                count += 1;
            }
        }
    }
    count
}
