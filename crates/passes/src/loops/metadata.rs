//! Reads and rewrites the `!llvm.loop` properties on a loop's latch. Names here leave out the
//! prefix `llvm.loop.`, as in `unroll.count`.

use theriac_ir::{Block, Context, Editor, Metadata, MetadataKind, MetadataNode, Value, View};

const PREFIX: &str = "llvm.loop.";

/// The properties of one loop.
#[doc(alias = "getLoopID")]
#[derive(Clone, Copy)]
pub(crate) struct LoopProperties<'a> {
    cx: &'a Context,
    /// The operands of the loop's id after the first, debug locations included.
    nodes: &'a [Option<Metadata>],
}

fn name_of(cx: &Context, property: Metadata) -> Option<&[u8]> {
    cx.metadata.string(cx.metadata.tuple_operand(property, 0)?)?.strip_prefix(PREFIX.as_bytes())
}

impl<'a> LoopProperties<'a> {
    pub fn of(view: View<'a>, latch: Block) -> Self {
        let id = view.attachment(view.terminator(latch), MetadataKind::LOOP);
        let nodes = id.and_then(|id| view.cx.metadata.tuple(id)?.get(1..)).unwrap_or_default();
        LoopProperties { cx: view.cx, nodes }
    }

    #[doc(alias = "findOptionMDForLoop")]
    pub fn find(self, name: &str) -> Option<Metadata> {
        let mut all = self.nodes.iter().flatten().copied();
        all.find(|&property| name_of(self.cx, property) == Some(name.as_bytes()))
    }

    #[doc(alias = "getOptionalIntLoopAttribute")]
    pub fn number(self, name: &str) -> Option<u64> {
        self.cx.unsigned_value(self.cx.metadata.tuple_constant(self.find(name)?, 1)?)
    }

    /// Returns a property's truth value. One without an operand is true.
    #[doc(alias = "getOptionalBoolLoopAttribute")]
    pub fn flag(self, name: &str) -> Option<bool> {
        self.find(name).map(|_| self.number(name) != Some(0))
    }

    pub fn has(self, name: &str) -> bool {
        self.flag(name) == Some(true)
    }

    /// Returns whether only the transforms that a pragma asks for may run.
    pub fn allows_only_forced(self) -> bool {
        self.has("disable_nonforced")
    }

    /// Returns the properties that a `followup` property gives to the transformed loop.
    #[doc(alias = "makeFollowupLoopID")]
    pub fn followup(self, name: &str) -> Option<Vec<Metadata>> {
        let operands = self.cx.metadata.tuple(self.find(name)?)?;
        Some(operands.iter().skip(1).flatten().copied().collect())
    }
}

/// Makes a property, with an integer constant if it takes one.
pub(crate) fn property(cx: &Context, name: &str, value: Option<Value>) -> Metadata {
    let name = Some(cx.metadata.intern_string([PREFIX, name].concat().as_bytes()));
    match value {
        Some(value) => cx.metadata.intern_tuple(&[name, Some(cx.metadata.intern_constant(value))]),
        None => cx.metadata.intern_tuple(&[name]),
    }
}

/// Gives a loop a new id, without the properties whose names start with one of `removed`, and with
/// those in `added`.
#[doc(alias("makePostTransformationMetadata", "addStringMetadataToLoop"))]
pub(crate) fn rewrite(editor: &mut Editor, latch: Block, removed: &[&str], added: &[Metadata]) {
    let cx = editor.cx;
    let stays = |&node: &Metadata| {
        let is_removed = |name: &[u8]| removed.iter().any(|it| name.starts_with(it.as_bytes()));
        !name_of(cx, node).is_some_and(is_removed) && !added.contains(&node)
    };
    let old = LoopProperties::of(editor.view(), latch).nodes.iter().flatten().copied();
    let nodes: Vec<Metadata> = old.filter(stays).chain(added.iter().copied()).collect();
    let tuple = |own| MetadataNode::Tuple([own].iter().chain(&nodes).copied().map(Some).collect());
    let id = (!nodes.is_empty()).then(|| cx.metadata.add_distinct(tuple));
    editor.set_attachment(editor.terminator(latch), MetadataKind::LOOP, id);
}
