//! Changes the signatures of functions, together with their bodies and all their calls.

use super::mentions::{Mentions, edit_bodies};
use smallvec::SmallVec;
use theriac_analysis::strip_constant_offsets;
use theriac_base::{Flags, Op};
use theriac_ir::{
    Access, Align, Attr, AttrKind, AttrSet, CallAttrs, Context, Editor, Field, FieldValue,
    GlobalId, GlobalKind, MemoryKind, MetadataKind, MetadataNode, Module, Type, Value, View,
};

/// C, `fastcc` and `coldcc`. Other conventions may give meaning to an argument's position.
const PLAIN_CONVENTIONS: [u16; 3] = [0, 8, 9];
/// `DW_CC_nocall`: a debugger must not call the function in the way that its source type suggests.
const DWARF_NO_CALL: u64 = 3;

/// A load of a pointer argument that moves from a function to its callers.
#[derive(Clone, Copy)]
pub(super) struct Load {
    pub offset: i64,
    pub ty: Type,
    pub align: Align,
}

/// What becomes of one parameter.
pub(super) enum Param {
    Kept,
    /// Its uses become poison.
    Dropped,
    /// These values are passed instead. Its only uses are their loads, at constant offsets.
    Loaded(Vec<Load>),
}

pub(super) struct NewSignature {
    /// An index into [`Module::functions`].
    pub body: usize,
    pub params: Vec<Param>,
    /// If not, the uses of its calls become poison.
    pub keeps_result: bool,
    pub keeps_varargs: bool,
}

/// Returns whether a pass may rely on this body's use of its arguments, and change their
/// attributes.
pub(super) fn has_plain_arguments(function: View) -> bool {
    use AttrKind::*;
    let refer_to_arguments = [Naked, OptNone, PresplitCoroutine, AllocKind, AllocSize];
    let attachments = &function.global().attachments;
    !refer_to_arguments.into_iter().any(|kind| function.function_has(kind))
        && attachments.iter().all(|attachment| attachment.kind != MetadataKind::CALLBACK)
}

pub(super) fn may_change_signature(module: &Module, mentions: &Mentions, function: View) -> bool {
    function.global().linkage.is_local()
        && PLAIN_CONVENTIONS.contains(&function.header().calling_convention)
        && has_plain_arguments(function)
        && mentions.may_change_convention(module, function)
}

/// Every function must pass [`may_change_signature`]. Afterwards `mentions` is out of date.
pub(super) fn change_signatures(module: &mut Module, mentions: &Mentions, new: &[NewSignature]) {
    let ids: Vec<GlobalId> = new.iter().map(|new| module.functions[new.body].id()).collect();
    let calls = new.iter().zip(&ids).flat_map(|(new, &id)| {
        mentions.of(id).iter().map(move |call| (call.body, (new, Some(call.operand.user))))
    });
    // New arguments renumber instructions, so a body's calls come first.
    let edits = calls.chain(new.iter().map(|new| (new.body, (new, None))));
    edit_bodies(module, edits, |editor, (new, call)| match call {
        Some(call) => new.rewrite_call(editor, call),
        None => new.rewrite_body(editor),
    });
    for (new, id) in new.iter().zip(ids) {
        new.rewrite_header(&mut module.context, id);
    }
}

impl NewSignature {
    /// Maps a list with an item for each old argument, variadic ones included, to the new one.
    fn arrange<T: Copy>(
        &self,
        old: &[T],
        mut loaded: impl FnMut(T, Load) -> T,
    ) -> SmallVec<[T; 8]> {
        let mut new = SmallVec::new();
        for (param, &item) in self.params.iter().zip(old) {
            match param {
                Param::Kept => new.push(item),
                Param::Dropped => {}
                Param::Loaded(loads) => new.extend(loads.iter().map(|&load| loaded(item, load))),
            }
        }
        new.extend(old.iter().copied().skip(self.params.len()).filter(|_| self.keeps_varargs));
        new
    }

    fn function_type(&self, cx: &Context, old: Type) -> Type {
        let old = cx.signature(old).expect("a function type");
        let result = if self.keeps_result { old.result } else { Type::VOID };
        let params = self.arrange(&old.params, |_, load| load.ty);
        cx.function_type(result, &params, old.variadic && self.keeps_varargs)
    }

    fn attributes(&self, cx: &Context, old: &CallAttrs) -> CallAttrs {
        let mut new = old.clone();
        new.params = self.arrange(&old.params, |_, _| AttrSet::EMPTY).into_vec();
        if !self.keeps_result {
            new.result = AttrSet::EMPTY;
            new.params
                .iter_mut()
                .for_each(|set| *set = cx.without_attrs(*set, &[AttrKind::Returned]));
        }
        let mut function = cx.without_attrs(old.function, &[AttrKind::AllocSize]);
        let loads_pointer = |param: &Param| match param {
            Param::Loaded(loads) => loads.iter().any(|load| load.ty.is_pointer()),
            _ => false,
        };
        // What was accessed through a loaded pointer is now accessed through an argument.
        if cx.attrs(function).has(AttrKind::Memory) && self.params.iter().any(loads_pointer) {
            let effects = cx.attrs(function).memory();
            let effects = effects.with(MemoryKind::Argument, effects.overall());
            function = cx.with_attr(function, Attr::Int(AttrKind::Memory, effects.0.into()));
        }
        CallAttrs { function, ..new }
    }

    fn rewrite_call(&self, editor: &mut Editor, call: Value) {
        let (cx, old) = (editor.cx, SmallVec::<[Value; 8]>::from_slice(editor.operands(call)));
        let (arguments, rest) = old.split_at(editor.view().call_arguments(call).len());
        let mut build = editor.before(call);
        let mut operands = self.arrange(arguments, |pointer, load| {
            let address = build.byte_offset(Flags::NONE, pointer, load.offset);
            build.load(load.ty, address, Access::simple(load.align))
        });
        operands.extend_from_slice(rest);
        editor.set_operands(call, &operands);
        editor.edit_call_site(call, |site| {
            site.function_type = self.function_type(cx, site.function_type);
            site.attributes = cx.attr_list(self.attributes(cx, cx.call_attrs(site.attributes)));
        });
        if !self.keeps_result && editor.ty(call) != Type::VOID {
            editor.replace_all_uses(call, cx.poison(editor.ty(call)));
            editor.set_type(call, Type::VOID);
            editor.set_flags(call, Flags::NONE);
            editor.names().set_name(call, b"");
            editor.retain_attachments(call, |kind| !describes_result(kind));
        }
    }

    fn rewrite_body(&self, editor: &mut Editor) {
        let cx = editor.cx;
        let old_types: Vec<Type> = editor.arguments().map(|argument| editor.ty(argument)).collect();
        let old = editor.replace_arguments(&self.arrange(&old_types, |_, load| load.ty));
        let mut arguments = editor.arguments();
        for (param, old) in self.params.iter().zip(old) {
            match param {
                Param::Kept => {
                    let new = arguments.next().expect("each kept parameter has an argument");
                    editor.names().take_name(new, old);
                    editor.replace_all_uses(old, new);
                }
                Param::Dropped => {}
                Param::Loaded(loads) => {
                    let values: Vec<_> = loads.iter().copied().zip(&mut arguments).collect();
                    replace_loads(editor, old, &values);
                }
            }
            editor.replace(old, cx.poison(editor.ty(old)));
        }
        if !self.keeps_result {
            let terminators: Vec<Value> = editor.blocks().map(|at| editor.terminator(at)).collect();
            for terminator in terminators {
                if editor.op(terminator) == Op::Ret {
                    editor.set_operands(terminator, &[]);
                }
            }
        }
    }

    fn rewrite_header(&self, cx: &mut Context, id: GlobalId) {
        let global = cx.global(id);
        let Some(old) = global.as_function() else { return };
        let attributes = cx.attr_list(self.attributes(cx, cx.call_attrs(old.attributes)));
        let function_type = self.function_type(cx, global.value_type);
        let global = cx.global_mut(id);
        if let GlobalKind::Function(header) = &mut global.kind {
            (global.value_type, header.attributes) = (function_type, attributes);
        }
        forbid_calls_by_debugger(cx, id);
    }
}

fn describes_result(kind: MetadataKind) -> bool {
    use MetadataKind as Kind;
    matches!(kind, Kind::RANGE | Kind::NONNULL | Kind::NOUNDEF | Kind::ALIGN | Kind::FPMATH)
        || matches!(kind, Kind::DEREFERENCEABLE | Kind::DEREFERENCEABLE_OR_NULL)
        || matches!(kind, Kind::NOALIAS_ADDRSPACE | Kind::NOFREE)
}

/// Replaces each load at a constant offset from `pointer` by the argument for that offset.
fn replace_loads(editor: &mut Editor, pointer: Value, values: &[(Load, Value)]) {
    for (load, argument) in values {
        editor.names().derive_name(*argument, pointer, format_args!(".{}.val", load.offset));
    }
    let mut pending: Vec<Value> = editor.users(pointer).collect();
    let mut addresses = Vec::new();
    while let Some(user) = pending.pop() {
        if editor.op(user) == Op::Load {
            let (_, offset) = strip_constant_offsets(editor.view(), editor.operand(user, 0));
            let value = values.iter().find(|(load, _)| load.offset == offset);
            editor.replace(user, value.expect("every load is passed as an argument").1);
        } else {
            pending.extend(editor.users(user));
            addresses.push(user);
        }
    }
    addresses.into_iter().rev().for_each(|address| editor.erase(address));
}

fn forbid_calls_by_debugger(cx: &mut Context, id: GlobalId) -> Option<()> {
    let attachments = &cx.global(id).attachments;
    let subprogram = attachments.iter().find(|found| found.kind == MetadataKind::DBG)?.node;
    let table = &mut cx.metadata;
    let old_type = table.node_field(subprogram, "type")?;
    let MetadataNode::Debug(kind, fields) = table.node(old_type).clone() else { return None };
    let index = kind.fields().iter().position(|field| field.name == "cc")? as u8;
    let mut fields: Vec<Field> = fields.into_iter().filter(|field| field.index != index).collect();
    fields.push(Field { index, value: FieldValue::Int(DWARF_NO_CALL) });
    fields.sort_by_key(|field| field.index);
    let new_type = table.intern(MetadataNode::Debug(kind, fields.into()));
    let mut node = table.node(subprogram).clone();
    node.map_operands(|operand| if operand == old_type { new_type } else { operand });
    table.fill(subprogram, node, table.is_distinct(subprogram));
    Some(())
}
