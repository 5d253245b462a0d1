//! Local variables of which a module shows every access. The target may keep them in another form.
//!
//! No other module can name such a variable, and its own never gives away its address. So the loads
//! and stores in the text are all that there are, and these rewrites of the source keep what it does:
//!
//! - A variable that nothing writes becomes `constant`.
//! - A variable whose accesses are each to one whole field becomes one variable for each field.
//! - A field that is never loaded goes, and so does one that is only ever given its initial value.
//! - A field that is given just one other constant becomes a flag.
//!
//! They only drop promises of the accesses, so the result refines the source. The target guides which
//! rewrites are made, and the proofs of the functions then show whether it agrees.
//!
//! A variable that nothing reads is left as it is. Like a local function that nothing calls, it may
//! be there for a test, whose point a proof would miss.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use theriac_base::Op;
use theriac_ir::{
    Access, Align, Context, Detail, Global, GlobalId, GlobalKind, Module, Type, Value,
};
use theriac_ir::{Variable, View};

use super::call_graph::is_local;
use super::{CallGraph, Usage, edit};
use crate::model::{find_global, global_name};
use crate::pointers::base_and_offset;
use crate::running::Start;
use crate::same::Comparer;

/// Whether code outside can get at a variable only if the module's own code gives it away.
fn is_private(cx: &Context, id: GlobalId, usage: &Usage) -> bool {
    is_local(cx, id)
        && cx.definitive_initializer(cx.global(id)).is_some()
        && !usage.is_held_by_export(id)
}

fn is_mutable(global: &Global) -> bool {
    global.as_variable().is_some_and(|variable| !variable.is_constant)
}

/// A variable that is private in each module that has it, and the functions that access it in either.
pub(super) struct Private {
    name: Box<[u8]>,
    pub readers: Vec<usize>,
    pub writers: Vec<usize>,
}

pub(super) fn private(
    modules: [&Module; 2],
    usage: &[Usage; 2],
    graph: &CallGraph,
) -> Vec<Private> {
    let contexts = modules.map(|module| &module.context);
    let names = contexts.into_iter().flat_map(|cx| {
        cx.global_ids().filter(|&id| is_mutable(cx.global(id))).map(|id| global_name(cx, id))
    });
    let describe = |name: Box<[u8]>| {
        let (mut readers, mut writers) = (Vec::new(), Vec::new());
        for (cx, usage) in contexts.into_iter().zip(usage) {
            let Some(id) = find_global(cx, &name) else { continue };
            is_private(cx, id, usage).then_some(())?;
            for &(function, found) in usage.uses(id) {
                let node = graph.find(&global_name(cx, function));
                readers.extend(node.filter(|_| found.access.reads()));
                writers.extend(node.filter(|_| found.access.writes()));
            }
        }
        Some(Private { name, readers, writers })
    };
    names.collect::<BTreeSet<_>>().into_iter().filter_map(describe).collect()
}

/// Returns how a run of the two modules may begin.
pub(super) fn start(modules: [&Module; 2], variables: &[Private], graph: &CallGraph) -> Start {
    let contexts = modules.map(|module| &module.context);
    let is_inner = |node: usize| {
        let ids = graph.nodes[node].ids;
        [0, 1].iter().any(|&x| ids[x].is_none_or(|id| contexts[x].global(id).linkage.is_local()))
    };
    let writers = variables.iter().flat_map(|variable| &variable.writers).copied().collect();
    let entries = graph.outermost(writers, is_inner).into_iter();
    Start {
        variables: variables.iter().map(|variable| variable.name.clone()).collect(),
        writers: entries.map(|entry| graph.nodes[entry].name.clone()).collect(),
        has_constructors: contexts.iter().any(|cx| cx.global_named(b"llvm.global_ctors").is_some()),
        merged: Vec::new(),
    }
}

pub(super) fn align(modules: &mut [Cow<Module>; 2], usage: &[Usage; 2]) {
    let is_closed = |module: &Module, side: usize, id| {
        is_private(&module.context, id, &usage[side]) && usage[side].is_never_captured(id)
    };
    let is_written = |side: usize, id| usage[side].uses(id).iter().any(|x| x.1.access.writes());
    for id in modules[0].context.global_ids() {
        let [source, target] = [&modules[0].context, &modules[1].context];
        // One without a name is known by its rank, which a rewrite would change for the others.
        let global = source.global(id);
        if !is_mutable(global) || global.name.is_empty() || !is_closed(&modules[0], 0, id) {
            continue;
        }
        let partner = find_global(target, &global_name(source, id));
        let variable = partner.filter(|&other| is_mutable(target.global(other)));
        let is_alike = variable.is_some_and(|other| {
            Comparer::by_name([source, target])
                .same_types(source.global(id).value_type, target.global(other).value_type)
        });
        let stays_unwritten =
            variable.is_none_or(|x| is_closed(&modules[1], 1, x) && !is_written(1, x));
        let is_split =
            target.global_named(&[&source.global(id).name[..], b".0"].concat()).is_some();
        if !is_written(0, id) && stays_unwritten && !is_split {
            make_constant(modules[0].to_mut(), id);
            variable.into_iter().for_each(|other| make_constant(modules[1].to_mut(), other));
        } else if !is_alike && let Some(fields) = plan(&modules[0], id, &usage[0], target) {
            let [source, target] = modules;
            split(source.to_mut(), id, fields, &target.context);
        }
    }
}

fn make_constant(module: &mut Module, id: GlobalId) {
    if let GlobalKind::Variable(variable) = &mut module.context.global_mut(id).kind {
        variable.is_constant = true;
    }
}

/// A part of a variable that is only ever loaded and stored whole.
struct Field {
    ty: Type,
    initial: Value,
    /// Each load and store, after the function that it is in.
    accesses: Vec<(GlobalId, Value)>,
    form: Form,
}

#[derive(Clone, Copy)]
enum Form {
    /// It always holds its initial value, or is never loaded.
    Gone,
    /// It is kept like this variable of the target's.
    Whole(GlobalId),
    /// This variable of the target's says whether it holds its one other value.
    Flag(GlobalId, Value),
}

/// Returns the part of a constant that has this offset and type.
fn part(cx: &Context, mut constant: Value, mut offset: u64, wanted: Type) -> Option<Value> {
    while (cx.constant_type(constant), offset) != (wanted, 0) {
        let ty = Some(cx.constant_type(constant)).filter(|ty| ty.is_aggregate())?;
        let (index, start) = match cx.struct_layout(ty) {
            Some(starts) => {
                let index = starts.partition_point(|&start| start <= offset).checked_sub(1)?;
                (index as u64, starts[index])
            }
            None => {
                let size = cx.alloc_size(cx.element_type(ty, 0)?)?;
                (offset.checked_div(size)?, offset - offset % size)
            }
        };
        (index < cx.element_count(ty)?).then_some(())?;
        (constant, offset) = (cx.element(constant, index)?, offset - start);
    }
    Some(constant)
}

/// Returns the fields of a variable by their offsets, if every access is to one field.
fn fields(module: &Module, id: GlobalId, usage: &Usage) -> Option<BTreeMap<u64, Field>> {
    let (cx, mut fields) = (&module.context, BTreeMap::new());
    let initializer = cx.definitive_initializer(cx.global(id))?;
    for &(function, found) in usage.uses(id) {
        let (view, inst) = (View::new(cx, module.body(function)?), found.inst);
        view.access(inst).filter(|access| access.is_simple())?;
        let ty = view.ty(if view.op(inst) == Op::Store { view.operand(inst, 0) } else { inst });
        let (base, offset) = base_and_offset(view, view.accessed_pointer(inst)?);
        let offset =
            u64::try_from(offset?).ok().filter(|_| base == id.into() && !ty.is_aggregate())?;
        let initial = part(cx, initializer, offset, ty)?;
        let field = fields.entry(offset).or_insert(Field {
            ty,
            initial,
            accesses: vec![],
            form: Form::Gone,
        });
        field.accesses.push((function, inst));
    }
    Some(fields)
}

/// Picks a form for each field. Any pick keeps the source's behaviour, and the proof shows whether
/// it is the target's.
fn plan(module: &Module, id: GlobalId, usage: &Usage, target: &Context) -> Option<Vec<Field>> {
    usage.uses(id).iter().any(|found| found.1.access.reads()).then_some(())?;
    let (cx, name) = (&module.context, &module.context.global(id).name);
    let mut fields: Vec<Field> = fields(module, id, usage)?.into_values().collect();
    let numbered =
        (0..fields.len()).map(|rank| [&name[..], format!(".{rank}").as_bytes()].concat());
    let new_names = numbered.filter(|name| cx.global_named(name).is_none());
    let names = [name.to_vec()].into_iter().chain(new_names);
    let mut unused = names.filter_map(|name| target.global_named(&name));
    for field in &mut fields {
        let stored = |&(function, inst): &(GlobalId, Value)| {
            module.body(function)?.matches(inst, Op::Store).map(|[value, _]| value)
        };
        let mut values: Vec<Value> = field.accesses.iter().filter_map(stored).collect();
        let is_loaded = values.len() < field.accesses.len();
        values.retain(|&value| value != field.initial);
        let (true, Some(&first)) = (is_loaded, values.first()) else { continue };
        let other = unused.find(|&other| is_mutable(target.global(other)))?;
        let is_flag = target.global(other).value_type == Type::I1
            && field.ty != Type::I1
            && cx.int_value(first).is_some()
            && values.iter().all(|&value| value == first);
        field.form = if is_flag { Form::Flag(other, first) } else { Form::Whole(other) };
    }
    Some(fields)
}

fn split(module: &mut Module, id: GlobalId, fields: Vec<Field>, target: &Context) {
    let old = module.context.global(id).clone();
    module.context.rename_global(id, &[&old.name[..], b"\0"].concat());
    for field in fields {
        let mut add = |like: GlobalId, value_type, initializer| {
            let (like, initializer) = (target.global(like), Some(initializer));
            Value::from(module.context.add_global(Global {
                name: like.name.clone(),
                kind: GlobalKind::Variable(Variable { initializer, ..Variable::default() }),
                value_type,
                align: like.align,
                unnamed_addr: like.unnamed_addr,
                attachments: Vec::new(),
                ..old.clone()
            }))
        };
        let variable = match field.form {
            Form::Gone => None,
            Form::Whole(like) => Some(add(like, field.ty, field.initial)),
            Form::Flag(like, _) => Some(add(like, Type::I1, Value::FALSE)),
        };
        for &(function, inst) in &field.accesses {
            rewrite_access(&mut edit(module, function), inst, &field, variable);
        }
    }
}

fn rewrite_access(
    editor: &mut theriac_ir::Editor,
    inst: Value,
    field: &Field,
    variable: Option<Value>,
) {
    let (access, is_load) = (Access::simple(Align::ONE), editor.op(inst) == Op::Load);
    match (field.form, variable) {
        (Form::Flag(_, other), Some(variable)) if is_load => {
            let mut builder = editor.before(inst);
            let is_other = builder.load(Type::I1, variable, access);
            let value = builder.select(is_other, other, field.initial);
            editor.replace(inst, value);
        }
        (Form::Flag(_, other), Some(variable)) => {
            let is_other =
                if editor.operand(inst, 0) == other { Value::TRUE } else { Value::FALSE };
            editor.before(inst).store(is_other, variable, access);
            editor.erase(inst);
        }
        (_, Some(variable)) => {
            editor.set_operand(inst, usize::from(!is_load), variable);
            editor.set_detail(inst, Detail::Access(access));
        }
        (_, None) if is_load => editor.replace(inst, field.initial),
        (_, None) => editor.erase(inst),
    }
}
