//! Keeps what `noalias` and alias scopes promise of one call, once its body is in the caller.
//!
//! Each `noalias` argument gets a scope that is declared anew at each call. An access is put within
//! it only if it is certainly based on such arguments alone, and outside it only if it is certainly
//! not based on this one. Two accesses that break the scopes thus broke the attribute. The converse
//! holds if every access is placed, which the target needs.
//!
//! The scopes get the names that LLVM's inliner gives them, by which the two sides' are paired.

use rustc_hash::FxHashMap;
use theriac_base::{Flags, Op};
use theriac_interp::scope_list;
use theriac_ir::{AttrKind, Context, Editor, MemoryEffects, MemoryKind, Metadata, MetadataKind};
use theriac_ir::{MetadataNode, ModRef, Type, Value, ValueMap, View};

use crate::pointers::{Escape, effects_with_copies, pointer_operands, underlying_objects, uses_of};

const KINDS: [MetadataKind; 2] = [MetadataKind::ALIAS_SCOPE, MetadataKind::NOALIAS];

/// An access of the callee, and which of the `noalias` arguments it is certainly within and
/// certainly outside of.
type Classified = (Value, [Vec<usize>; 2]);

fn noalias_arguments(view: View, call: Value, callee: View) -> Vec<Value> {
    let is_noalias = |&argument: &Value| {
        let sets = [view.call_attr_lists(call)[0], callee.own_attrs()];
        let sets = sets.map(|list| view.cx.attrs(list.param(argument.index())));
        sets.iter().any(|set| set.has(AttrKind::NoAlias)) && !callee.is_unused(argument)
    };
    callee.function.arguments().filter(is_noalias).collect()
}

fn classify(callee: View, arguments: &[Value]) -> Vec<Classified> {
    let uses: Vec<_> = arguments.iter().map(|&argument| uses_of(callee, argument)).collect();
    let escapes: Vec<Escape> = uses.iter().map(|uses| Escape::new(callee, uses)).collect();
    let classified = |inst: Value| {
        let effects = match callee.op(inst) {
            Op::Load | Op::Store | Op::AtomicRmw | Op::CmpXchg => {
                MemoryEffects::only(MemoryKind::Argument, ModRef::READ_WRITE)
            }
            _ => effects_with_copies(callee, inst).with(MemoryKind::Inaccessible, ModRef::NONE),
        };
        (effects != MemoryEffects::NONE).then_some(())?;
        let goes_beyond = effects.with(MemoryKind::Argument, ModRef::NONE) != MemoryEffects::NONE;
        let pointers = pointer_operands(callee, inst).into_iter();
        let objects: Vec<Value> = pointers.flat_map(|x| underlying_objects(callee, x)).collect();
        let is_named =
            |&x: &Value| x.is_constant() || matches!(callee.op(x), Op::Argument | Op::Alloca);
        let is_open = goes_beyond || !objects.iter().all(is_named);
        let is_outside = |&index: &usize| {
            uses[index].iter().all(|found| found.inst != inst)
                && !(is_open && escapes[index].reaches(callee, inst))
        };
        let is_confined = !goes_beyond && objects.iter().all(|x| arguments.contains(x));
        let within =
            (0..arguments.len()).filter(|&x| is_confined && objects.contains(&arguments[x]));
        Some((inst, [within.collect(), (0..arguments.len()).filter(is_outside).collect()]))
    };
    callee.all_insts().filter_map(classified).collect()
}

/// Whether scopes say all that the `noalias` arguments of a call do.
pub(super) fn are_exact(view: View, call: Value, callee: View) -> bool {
    let arguments = noalias_arguments(view, call, callee);
    classify(callee, &arguments).into_iter().all(|(inst, [within, outside])| {
        let is_decided = within.len() <= 1 && within.len() + outside.len() == arguments.len();
        is_decided && !callee.op(inst).has_callee()
    })
}

pub(super) fn add(editor: &mut Editor, call: Value, callee: View, map: &ValueMap, body: &[Value]) {
    let cx = editor.cx;
    let mut undeclared = copy_scopes(editor, body);
    let arguments = noalias_arguments(editor.view(), call, callee);
    if !arguments.is_empty() {
        let name = editor.view().called_function(call).map(|x| x.name.clone()).unwrap_or_default();
        let domain = distinct(cx, &[Some(cx.metadata.intern_string(&name))]);
        let scope = |(index, &argument): (usize, &Value)| {
            let own = match callee.name(argument) {
                Some(own) => [b": %", own].concat(),
                None => format!(": argument {index}").into_bytes(),
            };
            distinct(
                cx,
                &[Some(domain), Some(cx.metadata.intern_string(&[&name[..], &own].concat()))],
            )
        };
        let scopes: Vec<Metadata> = arguments.iter().enumerate().map(scope).collect();
        for (inst, lists) in classify(callee, &arguments) {
            let Some(copy) = map.get(inst) else { continue };
            for (kind, list) in KINDS.into_iter().zip(lists) {
                extend(editor, copy, kind, list.into_iter().map(|index| scopes[index]));
            }
        }
        undeclared.extend(scopes);
    }
    // A scope holds for one call only, even if that is made in a loop.
    for scope in undeclared {
        let list = cx.metadata.intern_tuple(&[Some(scope)]).into();
        editor.before(call).op(Op::NoAliasScopeDecl, Type::VOID, Flags::NONE, &[list]);
    }
    for kind in KINDS {
        let inherited = scope_list(cx, editor.attachment(call, kind));
        for &inst in body {
            if editor.view().memory_access(inst) != ModRef::NONE {
                extend(editor, inst, kind, inherited.clone());
            }
        }
    }
}

/// Returns a new node that starts with itself.
fn distinct(cx: &Context, rest: &[Option<Metadata>]) -> Metadata {
    cx.metadata.add_distinct(|own| MetadataNode::Tuple([&[Some(own)], rest].concat().into()))
}

fn extend(
    editor: &mut Editor,
    inst: Value,
    kind: MetadataKind,
    more: impl Iterator<Item = Metadata>,
) {
    let cx = editor.cx;
    let all: Vec<_> = scope_list(cx, editor.attachment(inst, kind)).chain(more).map(Some).collect();
    if !all.is_empty() {
        editor.set_attachment(inst, kind, Some(cx.metadata.intern_tuple(&all)));
    }
}

/// Gives a body scopes of its own. Returns those that it does not declare.
fn copy_scopes(editor: &mut Editor, body: &[Value]) -> Vec<Metadata> {
    let (cx, mut copies, mut scopes) = (editor.cx, FxHashMap::default(), Vec::new());
    let rest = |node| cx.metadata.tuple(node).and_then(|x| x.get(1..)).unwrap_or_default();
    let mut copy_list = |list: Metadata| {
        let mut copy = |scope: Metadata| {
            if !copies.contains_key(&scope) {
                let mut fields = rest(scope).to_vec();
                if let Some(Some(domain)) = fields.first_mut() {
                    *domain = *copies.entry(*domain).or_insert_with(|| distinct(cx, rest(*domain)));
                }
                copies.insert(scope, distinct(cx, &fields));
                scopes.push(copies[&scope]);
            }
            Some(copies[&scope])
        };
        cx.metadata.intern_tuple(&scope_list(cx, Some(list)).map(&mut copy).collect::<Vec<_>>())
    };
    let mut declared = Vec::new();
    for &inst in body {
        for kind in KINDS {
            if let Some(list) = editor.attachment(inst, kind) {
                editor.set_attachment(inst, kind, Some(copy_list(list)));
            }
        }
        let declaration = editor.matches(inst, Op::NoAliasScopeDecl);
        if let Some(list) = declaration.and_then(|[list]| list.as_metadata()).map(&mut copy_list) {
            editor.set_operand(inst, 0, list.into());
            declared.extend(scope_list(cx, Some(list)));
        }
    }
    scopes.retain(|scope| !declared.contains(scope));
    scopes
}
