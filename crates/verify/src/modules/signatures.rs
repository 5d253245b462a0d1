//! Takes out of a hidden function's signature what the target has taken out.
//!
//! All calls of the function are in sight, so each of these keeps what the source does:
//!
//! - A parameter becomes a constant if each call passes that, or passes the parameter back to its
//!   own function. This holds by induction on the depth of the calls.
//! - The result of each call becomes a constant if each `ret` returns that.
//! - A parameter goes if it is only passed back, and the result goes if it is only returned again.
//!
//! An attribute of such a value could only have made it poison or undefined, so it may be lost.

use std::borrow::Cow;

use rustc_hash::FxHashSet;
use theriac_base::Op;
use theriac_ir::classes::Class;
use theriac_ir::{
    Attr, AttrKind, AttrSet, CallAttrs, Context, GlobalId, MetadataKind, Module, TailKind,
};
use theriac_ir::{Type, Value, View};

use super::headers::header_mut;
use super::{CallGraph, Usage, edit};
use crate::inference::results;
use crate::pointers::PointerUse;

/// One edit of a function and of its calls.
enum Rewrite {
    ConstantParameter(Value, Value),
    ConstantResult(Value),
    DropParameter(usize),
    /// The function returns poison, or nothing if the type is `void`.
    DropResult(Type),
}

/// A function of the source, and its calls, each after the function that it is in.
struct Called<'a> {
    view: View<'a>,
    calls: Vec<(View<'a>, Value)>,
}

/// Returns the functions that were rewritten.
pub(super) fn align(
    source: &mut Cow<Module>,
    target: &Module,
    usage: &Usage,
    graph: &CallGraph,
) -> FxHashSet<usize> {
    let (mut rewritten, mut pending) = (FxHashSet::default(), Vec::from_iter(0..graph.nodes.len()));
    while let Some(node) = pending.pop() {
        let function = &graph.nodes[node];
        let ([Some(id), Some(other)], true) = (function.ids, function.is_hidden) else { continue };
        let wanted = target.body(other).map(|body| View::new(&target.context, body));
        if let Some(rewrite) = wanted.and_then(|x| Called::new(source, id, usage)?.next_rewrite(x))
        {
            apply(source.to_mut(), id, usage, rewrite);
            rewritten.insert(node);
            pending.extend(function.callees.iter().chain(&function.callers).chain([&node]));
        }
    }
    rewritten
}

/// Returns the number, or the null, that all the values are.
fn only_constant(cx: &Context, mut values: impl Iterator<Item = Value>) -> Option<Value> {
    let is_number = |&x: &Value| cx.int_value(x).is_some() || cx.float_bits(x).is_some();
    values.next().filter(|x| is_number(x) || cx.is_zero(*x)).filter(|&x| values.all(|y| y == x))
}

fn returns_poison(view: View) -> bool {
    results(view).into_iter().all(|result| view.cx.is_poison(result))
}

impl<'a> Called<'a> {
    fn new(module: &'a Module, id: GlobalId, usage: &Usage) -> Option<Called<'a>> {
        let view_of = |id| Some(View::new(&module.context, module.body(id)?));
        let call = |&(caller, found): &(GlobalId, PointerUse)| Some((view_of(caller)?, found.inst));
        let (view, calls) = (view_of(id)?, usage.uses(id).iter().map(call).collect::<Option<_>>()?);
        let called = Called { view, calls };
        (usage.is_only_called(id) && called.is_free_to_change()).then_some(called)
    }

    /// `musttail` ties two signatures together, and some attributes speak of the whole signature.
    fn is_free_to_change(&self) -> bool {
        use AttrKind::{AllocKind, AllocSize, Naked, NoCreateUndefOrPoison};
        let is_tied = |(view, call): (View, Value)| {
            view.call_site(call).is_some_and(|site| site.tail == TailKind::MustTail)
        };
        let is_described = |(view, call): (View, Value)| {
            [AllocKind, AllocSize, Naked, NoCreateUndefOrPoison]
                .iter()
                .any(|&x| view.call_has(call, x))
        };
        let view = self.view;
        view.cx.signature(view.global().value_type).is_some_and(|signature| !signature.variadic)
            && !view.function.all_insts().any(|inst| is_tied((view, inst)))
            && !self.calls.iter().any(|&call| is_tied(call) || is_described(call))
    }

    fn next_rewrite(&self, target: View) -> Option<Rewrite> {
        let (view, count) = (self.view, self.view.function.arguments().len());
        let has_surplus = count > target.function.arguments().len();
        let is_given_up = |&parameter: &Value| {
            has_surplus || count == target.function.arguments().len() && target.is_unused(parameter)
        };
        let of_parameter = |parameter: Value| match self.is_only_passed_back(parameter) {
            true if has_surplus => Some(Rewrite::DropParameter(parameter.index())),
            _ if view.is_unused(parameter) => None,
            _ => Some(Rewrite::ConstantParameter(parameter, self.only_argument(parameter)?)),
        };
        let found = view.function.arguments().filter(is_given_up).find_map(of_parameter);
        found.or_else(|| self.rewrite_of_result(target))
    }

    fn rewrite_of_result(&self, target: View) -> Option<Rewrite> {
        let (view, is_void) = (self.view, target.result_type() == Type::VOID);
        (view.result_type() != Type::VOID && returns_poison(target)).then_some(())?;
        let is_used = |&(caller, call): &(View, Value)| {
            caller.users(call).any(|user| caller.id() != view.id() || caller.op(user) != Op::Ret)
        };
        if self.calls.iter().any(is_used) {
            return only_constant(view.cx, results(view).into_iter()).map(Rewrite::ConstantResult);
        }
        // A bundle may use the result, and this metadata would make poison undefined.
        let needs_result = |&(caller, call): &(View, Value)| {
            let kinds = [
                MetadataKind::NOUNDEF,
                MetadataKind::DEREFERENCEABLE,
                MetadataKind::DEREFERENCEABLE_OR_NULL,
            ];
            caller.has_bundles(call)
                || kinds.into_iter().any(|x| caller.attachment(call, x).is_some())
        };
        if self.calls.iter().any(needs_result) {
            return None;
        }
        let ty = if is_void { Type::VOID } else { view.result_type() };
        (is_void || !returns_poison(view)).then_some(Rewrite::DropResult(ty))
    }

    fn is_only_passed_back(&self, parameter: Value) -> bool {
        let is_own_call = |user| self.view.callee(user) == Some(self.view.id().into());
        self.view.uses(parameter).all(|x| x.index == parameter.index() && is_own_call(x.user))
    }

    fn only_argument(&self, parameter: Value) -> Option<Value> {
        use AttrKind::{ByVal, InAlloca, Preallocated};
        let attrs = self.view.argument_attrs(parameter)?;
        let (view, ty) = (self.view, self.view.ty(parameter));
        let is_copied = [ByVal, InAlloca, Preallocated].iter().any(|&kind| attrs.has(kind));
        // An access through a constant would no longer count as one through an argument.
        let may_be_accessed =
            view.cx.scalar_type(ty).is_pointer() && view.null_is_valid(view.cx.scalar_type(ty));
        (!is_copied && !may_be_accessed).then_some(())?;
        let passed = |&(caller, call): &(View, Value)| {
            let value = caller.operand(call, parameter.index());
            ((caller.id(), value) != (self.view.id(), parameter)).then_some(value)
        };
        only_constant(self.view.cx, self.calls.iter().filter_map(passed))
    }
}

fn apply(module: &mut Module, id: GlobalId, usage: &Usage, rewrite: Rewrite) {
    let calls = || usage.uses(id).iter().map(|&(caller, found)| (caller, found.inst));
    let ty = module.context.global(id).value_type;
    let signature = module.context.signature(ty).expect("it is a function");
    let (result, mut parameters) = (signature.result, signature.params.to_vec());
    match rewrite {
        Rewrite::ConstantParameter(parameter, constant) => {
            edit(module, id).replace_all_uses(parameter, constant)
        }
        Rewrite::ConstantResult(constant) => {
            calls().for_each(|(caller, call)| edit(module, caller).replace_all_uses(call, constant))
        }
        Rewrite::DropParameter(index) => {
            for (caller, call) in calls() {
                let editor = &mut edit(module, caller);
                let mut operands = editor.operands(call).to_vec();
                operands.remove(index);
                editor.set_operands(call, &operands);
            }
            parameters.remove(index);
            let editor = &mut edit(module, id);
            for (position, old) in editor.replace_arguments(&parameters).into_iter().enumerate() {
                if position == index {
                    editor.erase_with_poison(old);
                } else {
                    let new = Value::local(position - usize::from(position > index));
                    editor.names().take_name(new, old);
                    editor.replace(old, new);
                }
            }
            retype(module, id, usage, result, &parameters, |_, attrs| {
                if index < attrs.params.len() {
                    attrs.params.remove(index);
                }
            });
        }
        Rewrite::DropResult(result) => {
            let editor = &mut edit(module, id);
            let nothing = Vec::from_iter((result != Type::VOID).then(|| editor.cx.poison(result)));
            let returns: Vec<Value> =
                editor.all_insts().filter(|&x| editor.op(x) == Op::Ret).collect();
            returns.into_iter().for_each(|ret| editor.set_operands(ret, &nothing));
            calls().for_each(|(caller, call)| edit(module, caller).set_type(call, result));
            retype(module, id, usage, result, &parameters, |cx, attrs| {
                attrs.result = kept(cx, attrs.result, |x| result != Type::VOID && is_interface(x));
                for set in &mut attrs.params {
                    *set = kept(cx, *set, |attr| attr.kind() != Some(AttrKind::Returned));
                }
            });
        }
    }
}

fn is_interface(attr: &Attr) -> bool {
    Class::of_attribute(attr) == Some(Class::Interface)
}

fn kept(cx: &Context, set: AttrSet, keep: impl Fn(&Attr) -> bool) -> AttrSet {
    cx.attr_set(cx.attrs(set).all().iter().filter(|attr| keep(attr)).cloned().collect())
}

/// Gives a function and its calls a new type, and edits the attributes of each.
fn retype(
    module: &mut Module,
    id: GlobalId,
    usage: &Usage,
    result: Type,
    parameters: &[Type],
    edit_attrs: impl Fn(&Context, &mut CallAttrs),
) {
    let ty = module.context.function_type(result, parameters, false);
    for &(caller, found) in usage.uses(id) {
        let editor = &mut edit(module, caller);
        let cx = editor.cx;
        editor.edit_call_site(found.inst, |site| site.function_type = ty);
        editor.edit_call_attrs(found.inst, |attrs| edit_attrs(cx, attrs));
    }
    let cx = &mut module.context;
    let list = header_mut(cx, id).attributes;
    let mut attrs = cx.call_attrs(list).clone();
    edit_attrs(cx, &mut attrs);
    header_mut(cx, id).attributes = cx.attr_list(attrs);
    cx.global_mut(id).value_type = ty;
}
