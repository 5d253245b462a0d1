//! Copying a function into one with another signature, or other types.

use theriac_base::Op;
use theriac_ir::{
    AttrSet, CallAttrs, Context, Detail, Editor, Function, GlobalId, Module, Remapper, Type, Value,
    ValueMap, View,
};

use super::{edit, edit_header};

/// How a copy differs from its original. `None` from a method means that it cannot be made.
pub(crate) trait Plan {
    /// The values that become the parameters: arguments, or instructions that are then left out.
    /// Any other argument must be unused.
    fn parameters(&self, view: View) -> Vec<Value> {
        view.arguments().collect()
    }

    fn ty(&self, _: &Context, ty: Type) -> Option<Type> {
        Some(ty)
    }

    /// The constant that is operand `index` of `inst`.
    fn constant(&self, view: View, inst: Value, index: usize) -> Option<Value> {
        Some(view.operand(inst, index))
    }

    /// The attributes of a value of type `ty`.
    fn attributes(&self, _: &Context, set: AttrSet, _: Type) -> AttrSet {
        set
    }

    /// Adjusts the copy of an instruction.
    fn finish(&self, _: &mut Editor, _copy: Value) {}
}

fn retyped(
    cx: &Context,
    plan: &dyn Plan,
    attrs: &CallAttrs,
    result: Type,
    parameters: &[(usize, Type)],
) -> CallAttrs {
    CallAttrs {
        function: attrs.function,
        result: plan.attributes(cx, attrs.result, result),
        params: parameters
            .iter()
            .map(|&(index, ty)| plan.attributes(cx, attrs.param(index), ty))
            .collect(),
    }
}

fn retyped_signature(cx: &Context, plan: &dyn Plan, ty: Type) -> Option<Type> {
    let signature = cx.signature(ty)?;
    let parameters: Option<Vec<Type>> =
        signature.params.iter().map(|&ty| plan.ty(cx, ty)).collect();
    Some(cx.function_type(plan.ty(cx, signature.result)?, &parameters?, signature.variadic))
}

/// Replaces the function by its copy. Its result type becomes that of what it returns. The module
/// is of no use after `None`, and the copy may be ill-formed.
pub(crate) fn rebuild(module: &mut Module, id: GlobalId, plan: &dyn Plan) -> Option<()> {
    edit(module, id, |editor| editor.remove_unreachable_blocks());
    let cx = &module.context;
    let view = View::new(cx, module.body(id)?);
    let parameters = plan.parameters(view);
    let types: Vec<Type> =
        parameters.iter().map(|&value| plan.ty(cx, view.ty(value))).collect::<Option<_>>()?;
    let mut copy = Function::new(id, &types);
    copy_body(view, &parameters, plan, &mut Editor::new(cx, &mut copy))?;

    let ret = view.all_insts().find(|&inst| view.op(inst) == Op::Ret);
    let returned = ret.map_or(view.result_type(), |ret| {
        view.operands(ret).first().map_or(Type::VOID, |&value| view.ty(value))
    });
    let origins: Vec<(usize, Type)> = parameters
        .iter()
        .map(|&value| (view.argument_index(value).unwrap_or(usize::MAX), view.ty(value)))
        .collect();
    let mut attrs = retyped(cx, plan, view.own_attrs(), returned, &origins);
    if returned != view.result_type() {
        attrs.result = AttrSet::EMPTY;
    }
    let ty = cx.function_type(
        plan.ty(cx, returned)?,
        &types,
        cx.signature(view.global().value_type)?.variadic,
    );
    module.context.global_mut(id).value_type = ty;
    edit_header(module, id, |_, own| *own = attrs);
    *module.functions.iter_mut().find(|function| function.id() == id)? = copy;
    Some(())
}

/// Gives the declared functions the types that a plan's calls have.
pub(crate) fn retype_declarations(module: &mut Module, plan: &dyn Plan) -> Option<()> {
    for id in module.context.global_ids() {
        let (cx, global) = (&module.context, module.context.global(id));
        if global.as_function().is_none_or(|header| header.has_body)
            || global.name.starts_with(b"llvm.")
        {
            continue;
        }
        let signature = cx.signature(global.value_type)?.clone();
        let parameters: Vec<(usize, Type)> = signature.params.iter().copied().enumerate().collect();
        module.context.global_mut(id).value_type = retyped_signature(cx, plan, global.value_type)?;
        edit_header(module, id, |cx, attrs| {
            *attrs = retyped(cx, plan, attrs, signature.result, &parameters)
        });
    }
    Some(())
}

fn copy_body(view: View, parameters: &[Value], plan: &dyn Plan, editor: &mut Editor) -> Option<()> {
    let mut map = ValueMap::default();
    for (index, &parameter) in parameters.iter().enumerate() {
        map.insert(parameter, Value::local(index));
        editor.names().set_name(Value::local(index), view.name(parameter).unwrap_or_default());
    }
    editor.clone_body(view, &mut map, None, &mut Planned(plan))?;
    editor.names().make_names_unique();
    Some(())
}

/// Applies a plan while a body is cloned.
struct Planned<'p>(&'p dyn Plan);

impl Remapper for Planned<'_> {
    fn keeps_debug_info(&self) -> bool {
        false
    }

    fn ty(&self, source: View, inst: Value) -> Option<Type> {
        self.0.ty(source.cx, source.ty(inst))
    }

    fn detail(&self, source: View, inst: Value) -> Option<Detail> {
        detail(source, inst, self.0)
    }

    fn constant(&self, source: View, inst: Value, index: usize) -> Option<Value> {
        self.0.constant(source, inst, index)
    }

    fn finish(&mut self, editor: &mut Editor, copy: Value) {
        self.0.finish(editor, copy);
    }
}

fn detail(view: View, inst: Value, plan: &dyn Plan) -> Option<Detail> {
    let cx = view.cx;
    Some(match view.detail(inst) {
        Detail::Gep(ty) => Detail::Gep(plan.ty(cx, ty)?),
        Detail::Alloca { ty, align, inalloca, swifterror } => {
            Detail::Alloca { ty: plan.ty(cx, ty)?, align, inalloca, swifterror }
        }
        Detail::Call(id) => {
            let mut site = cx.call_site(id).clone();
            let arguments: Vec<(usize, Type)> =
                view.call_arguments(inst).iter().map(|&value| view.ty(value)).enumerate().collect();
            site.attributes = cx.attr_list(retyped(
                cx,
                plan,
                cx.call_attrs(site.attributes),
                view.ty(inst),
                &arguments,
            ));
            if site.function_type != Type::VOID {
                site.function_type = retyped_signature(cx, plan, site.function_type)?;
            }
            Detail::Call(cx.intern_call_site(site))
        }
        other => other,
    })
}
