//! Old forms of metadata, and debug info that LLVM would drop.

use crate::{
    Context, Editor, Metadata, MetadataKind, MetadataNode, Module, Place, Type, Value,
    VerifierError,
};
use rustc_hash::FxHashMap;

const DEBUG_INFO_VERSION: u64 = 3;
// These numbers say how the linker merges a module flag.
const ERROR: u64 = 1;
const MAX: u64 = 7;
const MIN: u64 = 8;

/// Returns whether it is a well-formed `!tbaa` tag with a struct path.
#[inline]
pub fn is_current_tbaa_tag(cx: &Context, tag: Metadata) -> bool {
    matches!(cx.metadata.tuple(tag), Some(&[Some(first), _, _, ..]) if cx.metadata.string(first).is_none())
}

/// Upgrades an old scalar `!tbaa` tag to a struct-path tag. Other tags are unchanged.
#[inline]
pub fn upgrade_tbaa_tag(cx: &Context, tag: Metadata) -> Metadata {
    let table = &cx.metadata;
    let Some(operands @ &[Some(_), ..]) = table.tuple(tag) else { return tag };
    if is_current_tbaa_tag(cx, tag) {
        return tag;
    }
    let offset = Some(table.intern_constant(cx.zero(Type::I64)));
    match *operands {
        [name, parent, is_constant] => {
            let scalar = Some(table.intern_tuple(&[name, parent]));
            table.intern_tuple(&[scalar, scalar, offset, is_constant])
        }
        _ => table.intern_tuple(&[Some(tag), Some(tag), offset]),
    }
}

/// Relaxes the merge behaviour of the module flags that older versions merged more strictly.
pub fn upgrade_module_flags(cx: &mut Context) {
    let upgraded = |flag: Metadata| {
        let &[Some(behaviour), Some(key), value] = cx.metadata.tuple(flag)? else { return None };
        let new = match (
            cx.metadata.string(key)?,
            cx.unsigned_value(cx.metadata.constant(behaviour)?)?,
        ) {
            (b"PIC Level", ERROR | MAX) | (b"branch-target-enforcement", ERROR) => MIN,
            (b"PIE Level", ERROR) => MAX,
            (key, ERROR) if key.starts_with(b"sign-return-address") => MIN,
            _ => return None,
        };
        let behaviour = cx.metadata.intern_constant(cx.small_int(Type::I32, new as i64));
        Some(cx.metadata.intern_tuple(&[Some(behaviour), Some(key), value]))
    };
    if let Some(index) =
        cx.metadata.named().iter().position(|named| *named.name == *b"llvm.module.flags")
    {
        let flags =
            cx.metadata.named()[index].operands.iter().map(|&flag| upgraded(flag).unwrap_or(flag));
        cx.metadata.named_mut()[index].operands = flags.collect();
    }
}

/// Drops all debug info of a well-formed module if some of it is broken, and then says why.
pub fn drop_broken_debug_info(module: &mut Module) -> Option<VerifierError> {
    let VerifierError { message, place } = crate::verify_debug_info(module).err()?;
    strip_debug_info(module);
    Some(VerifierError { message: format!("ignoring invalid debug info: {message}"), place })
}

/// Drops all debug info if it is of another version or has an invalid record, and then says why.
pub fn drop_unusable_debug_info(
    module: &mut Module,
    invalid_record: Option<Place>,
) -> Option<VerifierError> {
    if let Some(place) = invalid_record {
        strip_debug_info(module);
        let message =
            "ignoring invalid debug info: this call needs a !dbg location and metadata nodes";
        return Some(VerifierError { message: message.into(), place });
    }
    (has_unusable_debug_info(&module.context) && strip_debug_info(module)).then(|| VerifierError {
        message: "ignoring debug info, since the module flag \"Debug Info Version\" is not 3"
            .into(),
        place: Place::Module,
    })
}

/// Returns whether there may be debug info, and it is of another version.
pub fn has_unusable_debug_info(cx: &Context) -> bool {
    let version = cx.metadata.module_flag("Debug Info Version");
    let version = version.and_then(|flag| cx.unsigned_value(cx.metadata.constant(flag)?));
    let is_debug = |node: Metadata| {
        matches!(
            cx.metadata.node(node),
            MetadataNode::Location(_) | MetadataNode::Debug(..) | MetadataNode::Expression(_)
        )
    };
    version != Some(DEBUG_INFO_VERSION)
        && ((0..cx.metadata.count() as u32).map(Metadata::from_index).any(is_debug)
            || cx.metadata.named().iter().any(|named| is_debug_name(&named.name)))
}

fn is_debug_name(name: &[u8]) -> bool {
    name.starts_with(b"llvm.dbg.") || name == b"llvm.gcov"
}

/// Removes all debug info, and returns whether there was any.
pub fn strip_debug_info(module: &mut Module) -> bool {
    let cx = &mut module.context;
    let count = |cx: &Context| {
        cx.metadata.named().len()
            + cx.globals.iter().map(|global| global.attachments.len()).sum::<usize>()
    };
    let before = count(cx);
    cx.metadata.named_mut().retain(|named| !is_debug_name(&named.name));
    for global in &mut cx.globals {
        global.attachments.retain(|attachment| attachment.kind != MetadataKind::DBG);
    }
    let mut found = count(cx) != before;
    let allocation_site = cx.metadata.kind(b"heapallocsite", usize::MAX);
    let mut loops = FxHashMap::default();
    for function in &mut module.functions {
        let nodes: Vec<Value> = function.blocks().flat_map(|block| function.nodes(block)).collect();
        let mut editor = Editor::new(cx, function);
        for node in nodes {
            found |= editor.debug_location(node).is_some();
            editor.set_debug_location(node, None);
            editor.retain_attachments(node, |kind| {
                kind != allocation_site && kind != MetadataKind::DI_ASSIGN_ID
            });
            if let Some(id) = editor.attachment(node, MetadataKind::LOOP) {
                let stripped = *loops.entry(id).or_insert_with(|| without_locations(cx, id));
                editor.set_attachment(node, MetadataKind::LOOP, stripped);
            }
            if editor.op(node).is_record() {
                editor.erase(node);
            }
        }
    }
    found
}

/// Removes the start and end locations from a loop's node. Returns `None` if that was all it held.
fn without_locations(cx: &Context, id: Metadata) -> Option<Metadata> {
    let Some([_, properties @ ..]) = cx.metadata.tuple(id) else { return Some(id) };
    let is_kept = |operand: &Option<Metadata>| {
        operand.is_none_or(|node| cx.metadata.location(node).is_none())
    };
    let kept: Vec<_> = properties.iter().copied().filter(is_kept).collect();
    if kept.len() == properties.len() {
        return Some(id);
    }
    let build = |own| MetadataNode::Tuple([&[Some(own)], &kept[..]].concat().into());
    (!kept.is_empty()).then(|| cx.metadata.add_distinct(build))
}
