//! `function-attrs`: gives functions, their parameters and their results the attributes that their
//! bodies show to hold.
//!
//! Only an exact definition shows anything: another copy of an `odr` function may still do what this
//! one has had optimized away. The members of a cycle are judged together, assuming the best of the
//! calls among them.

mod effects;
mod parameters;
mod results;

use crate::{PassContext, Scc};
use effects::Effects;
use rustc_hash::FxHashMap;
use theriac_ir::{
    Attr, AttrKind, AttrSet, Context, FunctionHeader, GlobalId, MemoryKind, Value, View,
};

pub(crate) const PARAMS: &[&str] = &["skip-non-recursive-function-attrs"];

/// The functions of one component whose bodies may be relied on.
struct Members<'a> {
    views: Vec<View<'a>>,
    indices: FxHashMap<GlobalId, usize>,
}

impl Members<'_> {
    /// The index of the member that a call enters, with nothing else happening on the way.
    fn called_by(&self, view: View, call: Value) -> Option<usize> {
        let index = *self.indices.get(&view.callee(call)?.as_global()?)?;
        (view.called_function(call).is_some() && !view.has_bundles(call)).then_some(index)
    }
}

fn is_analyzable(view: &View) -> bool {
    view.cx.has_exact_definition(view.global())
        && view.header().prologue.is_none()
        && ![AttrKind::OptNone, AttrKind::Naked, AttrKind::PresplitCoroutine]
            .into_iter()
            .any(|kind| view.function_has(kind))
}

pub(crate) fn run(scc: &mut Scc, context: &mut PassContext) {
    let cx = scc.cx;
    let views: Vec<View> =
        scc.functions.iter().map(|body| View::new(cx, body)).filter(is_analyzable).collect();
    if views.is_empty() {
        return;
    }
    let members = Members { indices: views.iter().map(|view| view.id()).zip(0..).collect(), views };
    let skips_functions =
        context.params.flag("skip-non-recursive-function-attrs", false) && scc.functions.len() == 1;
    let effects = (!skips_functions).then(|| Effects::of(&members));
    for (&view, usage) in members.views.iter().zip(parameters::analyze(&members)) {
        let mut attrs = view.own_attrs().clone();
        if let Some(effects) = &effects {
            attrs.function = with_all(cx, attrs.function, effects.attributes(view));
            attrs.result = with_all(cx, attrs.result, results::attributes(view));
        }
        let writes_arguments = cx.attrs(attrs.function).memory().get(MemoryKind::Argument).writes();
        let returned = results::returned_parameter(view);
        for (index, usage) in usage.into_iter().enumerate() {
            let mut set = attrs.param(index);
            if let Some(usage) = usage {
                set = usage.added_to(cx, set, writes_arguments);
            }
            let flag = (returned == Some(index)).then_some(Attr::Flag(AttrKind::Returned));
            attrs.set_param(index, with_all(cx, set, flag.into_iter().collect()));
        }
        let attributes = cx.attr_list(attrs);
        if attributes != view.header().attributes {
            context.count("functions given attributes", 1);
            scc.new_headers
                .push((view.id(), FunctionHeader { attributes, ..view.header().clone() }));
        }
    }
}

fn with_all(cx: &Context, set: AttrSet, added: Vec<Attr>) -> AttrSet {
    let old = cx.attrs(set);
    let is_present = |attr: &Attr| attr.kind().and_then(|kind| old.get(kind)) == Some(attr);
    if added.iter().all(is_present) {
        return set;
    }
    cx.attr_set(old.all().iter().cloned().chain(added).collect())
}
