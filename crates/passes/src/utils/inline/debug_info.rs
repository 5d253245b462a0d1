//! The debug locations of an inlined body, which say at which call it was inlined.

use super::Body;
use rustc_hash::FxHashMap;
use theriac_base::Op;
use theriac_ir::{
    Editor, Location, Metadata, MetadataKind, MetadataNode, MetadataTable, Value, View,
};

/// The operand of a `#dbg_assign` that ties it to its store.
const ASSIGN_ID: usize = 2;

fn subprogram(view: View) -> Option<Metadata> {
    let mut attachments = view.global().attachments.iter();
    attachments.find(|found| found.kind == MetadataKind::DBG).map(|found| found.node)
}

/// Makes the metadata for one inlined copy.
struct Relocation<'a> {
    metadata: &'a MetadataTable,
    /// The call's location. It is distinct, so that two copies on one line can be told apart.
    /// `None` if the caller has no debug info.
    call: Option<Metadata>,
    /// The copies of `inlinedAt` locations, loop properties and assignment ids.
    copies: FxHashMap<Metadata, Metadata>,
}

impl Relocation<'_> {
    /// The same location, with the call added at the end of its chain of `inlinedAt` locations.
    fn location(&mut self, node: Metadata) -> Option<Metadata> {
        let (location, mut outer) = (self.metadata.location(node)?, self.call?);
        let (mut chain, mut next) = (Vec::new(), location.inlined_at);
        while let Some(link) = next {
            if let Some(&copy) = self.copies.get(&link) {
                outer = copy;
                break;
            }
            // Until its copy is made it stands for the call, which also ends a cycle.
            self.copies.insert(link, outer);
            let caller = self.metadata.location(link)?;
            chain.push((link, caller));
            next = caller.inlined_at;
        }
        for (link, caller) in chain.into_iter().rev() {
            let copy = MetadataNode::Location(Location { inlined_at: Some(outer), ..caller });
            outer = self.metadata.add_distinct(|_| copy);
            self.copies.insert(link, outer);
        }
        Some(self.metadata.intern_location(Location { inlined_at: Some(outer), ..location }))
    }

    /// A loop's `!llvm.loop` node starts with itself, and may hold the locations of its start and
    /// end.
    fn loop_properties(&mut self, node: Metadata) -> Metadata {
        let metadata = self.metadata;
        let properties = metadata.tuple(node).and_then(|all| all.get(1..)).unwrap_or_default();
        if !properties.iter().flatten().any(|&property| metadata.location(property).is_some()) {
            return node;
        }
        if let Some(&copy) = self.copies.get(&node) {
            return copy;
        }
        let relocated = |&property: &Option<Metadata>| match property {
            Some(node) if metadata.location(node).is_some() => self.location(node).map(Some),
            other => Some(other),
        };
        let properties: Vec<_> = properties.iter().filter_map(relocated).collect();
        let copy = metadata.add_distinct(|own| {
            MetadataNode::Tuple([Some(own)].into_iter().chain(properties).collect())
        });
        self.copies.insert(node, copy);
        copy
    }

    fn assign_id(&mut self, id: Metadata) -> Metadata {
        let metadata = self.metadata;
        *self
            .copies
            .entry(id)
            .or_insert_with(|| metadata.add_distinct(|_| metadata.node(id).clone()))
    }
}

/// Gives the body the locations that it has as part of the caller. In a caller without debug info
/// it loses its own.
#[doc(alias = "fixupLineNumbers")]
pub(super) fn mark_as_inlined(editor: &mut Editor, call: Value, callee: View, body: &Body) {
    let metadata = &editor.cx.metadata;
    let line_zero = || Some(Location::new(0, 0, subprogram(editor.view())?, None));
    let at =
        editor.debug_location(call).and_then(|node| metadata.location(node)).or_else(line_zero);
    let distinct = at.map(|at| metadata.add_distinct(|_| MetadataNode::Location(at)));
    let mut relocation = Relocation { metadata, call: distinct, copies: FxHashMap::default() };
    // Code that has no debug info of its own counts as part of the call.
    let fallback =
        at.filter(|_| subprogram(callee).is_none()).map(|at| metadata.intern_location(at));
    for &node in &body.nodes {
        let (op, own) = (editor.op(node), editor.debug_location(node));
        let location = own.and_then(|own| relocation.location(own));
        if op.is_record() && location.is_none() {
            editor.erase(node);
            continue;
        }
        editor.set_debug_location(node, location.or(fallback.filter(|_| op != Op::Alloca)));
        if let Some(properties) = editor.attachment(node, MetadataKind::LOOP) {
            let properties = relocation.loop_properties(properties);
            editor.set_attachment(node, MetadataKind::LOOP, Some(properties));
        }
        if let Some(id) = editor.attachment(node, MetadataKind::DI_ASSIGN_ID) {
            let id = at.map(|_| relocation.assign_id(id));
            editor.set_attachment(node, MetadataKind::DI_ASSIGN_ID, id);
        }
        if op == Op::DbgAssign
            && let Some(id) = editor.operand(node, ASSIGN_ID).as_metadata()
        {
            editor.set_operand(node, ASSIGN_ID, relocation.assign_id(id).into());
        }
    }
}
