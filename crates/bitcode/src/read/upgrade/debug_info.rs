//! Before LLVM 17, a compile unit listed the imports of all scopes. Those of a local scope now
//! belong to its subprogram.

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_ir::{Context, DebugKind, Field, FieldValue, Metadata, MetadataNode, MetadataTable};

/// This bound ends a cycle of scopes.
const MAX_SCOPE_DEPTH: usize = 4096;

pub fn move_local_imports(cx: &mut Context) {
    let table = &mut cx.metadata;
    for unit in table.named_operands("llvm.dbg.cu").to_vec() {
        let (mut kept, mut seen) = (Vec::new(), FxHashSet::default());
        let mut moved: FxHashMap<Metadata, Vec<_>> = FxHashMap::default();
        for &import in list(table, unit, "imports") {
            match import.and_then(|import| enclosing_subprogram(table, import)) {
                Some(owner) => {
                    moved.entry(owner).or_default().extend(seen.insert(import).then_some(import))
                }
                None => kept.push(import),
            }
        }
        if !moved.is_empty() {
            set_list(table, unit, "imports", &kept);
        }
        for (owner, imports) in moved {
            let retained = [list(table, owner, "retainedNodes"), &imports].concat();
            set_list(table, owner, "retainedNodes", &retained);
        }
    }
}

fn enclosing_subprogram(table: &MetadataTable, import: Metadata) -> Option<Metadata> {
    let parent = |&scope: &Metadata| match table.debug_kind(scope)? {
        DebugKind::LexicalBlock | DebugKind::LexicalBlockFile => table.node_field(scope, "scope"),
        _ => None,
    };
    let scopes = std::iter::successors(table.node_field(import, "scope"), parent);
    scopes
        .take(MAX_SCOPE_DEPTH)
        .find(|&scope| table.debug_kind(scope) == Some(DebugKind::Subprogram))
}

fn list<'t>(table: &'t MetadataTable, owner: Metadata, name: &str) -> &'t [Option<Metadata>] {
    table.node_field(owner, name).and_then(|list| table.tuple(list)).unwrap_or_default()
}

/// Changes a node in place, so that whatever refers to it stays as it is.
fn set_list(table: &mut MetadataTable, owner: Metadata, name: &str, list: &[Option<Metadata>]) {
    let MetadataNode::Debug(kind, fields) = table.node(owner) else { return };
    let Some(index) = kind.fields().iter().position(|field| field.name == name) else { return };
    let index = index as u8;
    let mut fields: Vec<Field> =
        fields.iter().copied().filter(|field| field.index != index).collect();
    let value = FieldValue::Metadata(table.intern_tuple(list));
    fields.insert(fields.partition_point(|field| field.index < index), Field { index, value });
    table.fill(owner, MetadataNode::Debug(*kind, fields.into()), table.is_distinct(owner));
}
