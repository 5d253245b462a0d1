//! Cutting functions out of a module.

use rustc_hash::FxHashSet;
use theriac_ir::{
    Constant, Context, Editor, Function, GlobalId, GlobalKind, Linkage, Metadata, MetadataKind,
    Module, NamedMetadata, Value,
};

/// A module with the bodies of `kept` only, the globals that they need, and no debug information.
/// Ids and values stay valid.
pub fn isolate(module: &Module, kept: &[GlobalId]) -> Module {
    let mut context = module.context.clone();
    let mut functions: Vec<Function> =
        module.functions.iter().filter(|function| kept.contains(&function.id())).cloned().collect();
    for function in &mut functions {
        strip_debug_info(&mut Editor::new(&context, function));
    }
    let needed = needed_globals(&context, &functions);
    for id in context.global_ids() {
        if !needed.contains(&id) {
            context.rename_global(id, b"");
        }
        let global = context.global_mut(id);
        (global.comdat, global.attachments) = (None, Vec::new());
        match &mut global.kind {
            kind if !needed.contains(&id) => *kind = GlobalKind::Removed,
            GlobalKind::Function(header) if header.has_body && !kept.contains(&id) => {
                (header.has_body, header.personality, header.prefix, header.prologue) =
                    (false, None, None, None);
                global.linkage = Linkage::External;
            }
            _ => {}
        }
    }
    context.comdats.clear();
    context.module_asm.clear();
    let metadata = &context.metadata;
    let is_interposition = |&flag: &Metadata| {
        let key = metadata.tuple_operand(flag, 1).and_then(|key| metadata.string(key));
        key == Some(b"SemanticInterposition")
    };
    // This flag decides what the functions may assume of the globals.
    let mut flags = metadata.named_operands("llvm.module.flags").iter().copied();
    let flag = flags.find(is_interposition);
    let name = b"llvm.module.flags".as_slice().into();
    *context.metadata.named_mut() =
        flag.map(|flag| NamedMetadata { name, operands: vec![flag] }).into_iter().collect();
    Module { context, functions }
}

fn strip_debug_info(editor: &mut Editor) {
    let nodes: Vec<Value> = editor.blocks().flat_map(|block| editor.nodes(block)).collect();
    for node in nodes {
        if editor.op(node).is_record() {
            editor.erase(node);
            continue;
        }
        editor.set_debug_location(node, None);
        editor.retain_attachments(node, |kind| kind != MetadataKind::DI_ASSIGN_ID);
        let metadata = &editor.cx.metadata;
        if let Some(operands) =
            editor.attachment(node, MetadataKind::LOOP).and_then(|node| metadata.tuple(node))
            && operands.iter().flatten().any(|&operand| metadata.location(operand).is_some())
        {
            let properties = operands[1..]
                .iter()
                .copied()
                .filter(|operand| operand.is_none_or(|node| metadata.location(node).is_none()));
            let bare = metadata.add_distinct(|own| {
                theriac_ir::MetadataNode::Tuple(
                    std::iter::once(Some(own)).chain(properties).collect(),
                )
            });
            editor.set_attachment(node, MetadataKind::LOOP, Some(bare));
        }
    }
}

fn needed_globals(cx: &Context, functions: &[Function]) -> FxHashSet<GlobalId> {
    let mut pending: Vec<Value> = Vec::new();
    for function in functions {
        let header = cx.global(function.id()).as_function().expect("a body belongs to a function");
        pending.extend(
            [Some(function.id().into()), header.personality, header.prefix, header.prologue]
                .into_iter()
                .flatten(),
        );
        for inst in function.all_insts() {
            pending.extend(function.operands(inst).iter().filter(|operand| operand.is_constant()));
            let listed = function.attachment(inst, MetadataKind::CALLEES);
            pending.extend((0..).map_while(|index| cx.metadata.tuple_constant(listed?, index)));
        }
    }
    let mut seen = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        pending.extend(cx.constant_operands(value));
        if let Some(
            &(Constant::DsoLocalEquivalent(id)
            | Constant::NoCfi(id)
            | Constant::BlockAddress { function: id, .. }),
        ) = cx.constant(value)
        {
            pending.push(id.into());
        }
        pending.extend(value.as_global().and_then(|id| match &cx.global(id).kind {
            GlobalKind::Variable(variable) => variable.initializer,
            GlobalKind::Alias { aliasee: other } | GlobalKind::IFunc { resolver: other } => {
                Some(*other)
            }
            _ => None,
        }));
    }
    seen.into_iter().filter_map(Value::as_global).collect()
}
