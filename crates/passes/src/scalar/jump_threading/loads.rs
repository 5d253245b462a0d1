//! Partially redundant loads: a load that decides a branch becomes a phi, if some predecessors have
//! just stored or loaded its value. The others load it themselves.

use super::plan::can_redirect;
use crate::scalar::simplifycfg::CfgEditor;
use smallvec::SmallVec;
use theriac_analysis::{AliasAnalysis, MemoryLocation};
use theriac_base::{Flags, Op};
use theriac_ir::{Block, Position, Value, View};

/// How many instructions are searched, before the load and in each predecessor.
const MAX_SCAN: usize = 8;
const MAX_PREDECESSORS: usize = 16;

/// Each predecessor, with the load or store there that has the value.
type Sources = SmallVec<[(Block, Option<Value>); 4]>;

/// Returns the load that a condition is, or compares with a constant, if it can be forwarded.
pub(super) fn deciding_load(view: View, block: Block, condition: Value) -> Option<Value> {
    let load = match view.matches(condition, Op::ICmp) {
        Some([left, right]) if right.is_constant() => left,
        _ => condition,
    };
    (view.op(load) == Op::Load && view.block_of(load) == Some(block)).then_some(())?;
    sources(view, block, load).map(|_| load)
}

fn pointer_in(view: View, load: Value, from: Block) -> Option<Value> {
    let pointer = view.operand(load, 0);
    match view.op(pointer) {
        _ if view.block_of(pointer) != view.block_of(load) => Some(pointer),
        Op::Phi => view.incoming_value(pointer, from),
        _ => None,
    }
}

fn sources(view: View, block: Block, load: Value) -> Option<Sources> {
    let earlier = || view.insts_before(load).take_while(|&inst| view.op(inst) != Op::Phi);
    if !view.access(load)?.is_simple()
        || view.predecessors(block).nth(MAX_PREDECESSORS).is_some()
        || earlier().nth(MAX_SCAN).is_some()
    {
        return None;
    }
    let mut aliases = None::<AliasAnalysis>;
    let mut clobbers = |inst, location: &MemoryLocation| {
        view.may_write_memory(inst)
            && aliases.get_or_insert_default().mod_ref(view, inst, location).writes()
    };
    let location = MemoryLocation::of(view, load)?;
    let mut sources = Sources::new();
    for from in view.predecessors(block) {
        if sources.iter().any(|source| source.0 == from) {
            continue;
        }
        let pointer = pointer_in(view, load, from)?;
        let has_value = |&inst: &Value| {
            let value = if view.op(inst) == Op::Store { view.operand(inst, 0) } else { inst };
            matches!(view.op(inst), Op::Load | Op::Store)
                && view.accessed_pointer(inst) == Some(pointer)
                && view.ty(value) == view.ty(load)
                && view.access(inst).is_some_and(|access| access.is_simple())
        };
        let chain = std::iter::successors(Some(from), |&below| view.single_predecessor(below));
        let backwards = chain
            .map(|block| view.terminator(block))
            .flat_map(|last| [last].into_iter().chain(view.function.insts_before(last)))
            .take(MAX_SCAN);
        let location = location.with_pointer(pointer);
        let source = backwards.clone().find(has_value).filter(|&source| {
            !backwards.take_while(|&inst| inst != source).any(|inst| clobbers(inst, &location))
        });
        sources.push((from, source));
    }
    let mut missing = sources.iter().filter(|source| source.1.is_none()).peekable();
    let can_reload = missing.peek().is_none()
        || missing.all(|source| can_redirect(view, source.0))
            && earlier().all(|inst| view.always_continues(inst));
    (can_reload
        && sources.iter().any(|source| source.1.is_some())
        && !earlier().any(|inst| clobbers(inst, &location)))
    .then_some(sources)
}

#[doc(alias = "simplifyPartiallyRedundantLoad")]
pub(super) fn forward(editor: &mut CfgEditor, block: Block, load: Value) -> bool {
    let Some(mut sources) = sources(editor.view(), block, load) else { return false };
    let missing: SmallVec<[Block; 4]> =
        sources.iter().filter(|source| source.1.is_none()).map(|source| source.0).collect();
    if !missing.is_empty() {
        let from = match missing[..] {
            [only] if editor.op(editor.terminator(only)) == Op::Br => only,
            _ => editor.split_predecessors(block, &missing, ".pre"),
        };
        let pointer = pointer_in(editor.view(), load, from).expect("it was translated before");
        let (reload, end) = (editor.duplicate(load), editor.terminator(from));
        editor.set_operand(reload, 0, pointer);
        editor.insert(reload, Position::Before(end));
        editor.names().derive_name(reload, load, ".pr");
        // The reload moves above whatever declares its scopes.
        if editor.insts_before(load).any(|inst| editor.op(inst) == Op::NoAliasScopeDecl) {
            editor.set_attachments(reload, &[]);
        }
        sources.insert(0, (from, Some(reload)));
    }
    let mut incoming = SmallVec::<[(Value, Block); 4]>::new();
    for from in editor.predecessors(block).collect::<SmallVec<[Block; 4]>>() {
        let source = sources.iter().find(|source| source.0 == from).and_then(|source| source.1);
        let source = source.expect("every predecessor has the value now");
        if editor.op(source) == Op::Store {
            incoming.push((editor.operand(source, 0), from));
        } else {
            editor.merge_into(source, load, false);
            incoming.push((source, from));
        }
    }
    let (ty, location) = (editor.ty(load), editor.debug_location(load));
    let phi = editor.create_phi(ty, Flags::NONE, &incoming);
    editor.insert(phi, Position::Start(block));
    editor.set_debug_location(phi, location);
    editor.names().take_name(phi, load);
    editor.replace(load, phi);
    true
}
