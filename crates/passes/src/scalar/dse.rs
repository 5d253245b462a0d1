//! `dse`: removes writes that nothing can read, and writes of what the memory holds already.

mod byte_set;
mod liveness;
mod redundant;
mod rewrite;

use crate::PassContext;
use crate::utils::memory_walk::{Walk, Walker, written_location};
use liveness::Liveness;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use theriac_analysis::{AliasAnalysis, MemoryLocation, is_local_object, underlying_object};
use theriac_base::Op;
use theriac_ir::{AttrKind, DominatorTree, Editor, MemoryKind, ModRef, TailKind, Value, View};

/// The name of a transform that was made, for `-stats`.
type Change = Option<&'static str>;

struct Dse<'a, 'e> {
    editor: &'a mut Editor<'e>,
    tree: &'a DominatorTree,
    aliases: AliasAnalysis,
    scratch: &'a mut Scratch,
    /// The objects that have been written so far, each with a byte or a value that it got.
    written: FxHashSet<(Value, Value)>,
}

#[derive(Default)]
struct Scratch {
    /// The searches in each direction have their own budgets.
    forward: Walker,
    backward: Walker,
    liveness: Liveness,
}

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    let view = editor.view();
    if !view.all_insts().any(|inst| removable_write(view, inst).is_some()) {
        return;
    }
    let tree = context.dominators(editor);
    context.with_scratch(|context, (scratch, writes): &mut (Scratch, Vec<Value>)| {
        scratch.forward.start_function();
        scratch.backward.start_function();
        let view = editor.view();
        let insts = tree.reverse_postorder().iter().flat_map(|&block| view.function.insts(block));
        writes.clear();
        writes.extend(insts.filter(|&inst| removable_write(view, inst).is_some()));
        let mut pass = Dse {
            editor,
            tree: &tree,
            aliases: AliasAnalysis::default(),
            scratch,
            written: FxHashSet::default(),
        };
        writes.retain(|&inst| {
            let change = pass.merge_into_earlier_store(inst);
            change.inspect(|change| context.count(change, 1)).is_none()
        });
        // Going backwards, a dead copy is gone before the writes to its source are judged.
        for &inst in writes.iter().rev() {
            if let Some(change) = pass.remove_unread_bytes(inst) {
                context.count(change, 1);
            }
        }
        for &inst in writes.iter() {
            if let Some(change) = pass.use_earlier_write(inst) {
                context.count(change, 1);
            }
        }
    });
}

/// Returns the location that `inst` writes, if it does nothing else that matters.
fn removable_write(view: View, inst: Value) -> Option<MemoryLocation> {
    match view.op(inst) {
        Op::Store if !view.access(inst)?.is_unordered() => None,
        Op::Call => written_argument(view, inst),
        _ => written_location(view, inst).filter(|_| !view.is_volatile(inst)),
    }
}

/// Matches a call whose only effect is to write somewhere in one local object, or a masked store.
fn written_argument(view: View, call: Value) -> Option<MemoryLocation> {
    let effects = view.call_effects(call);
    let is_candidate = !effects.with(MemoryKind::Argument, ModRef::NONE).overall().writes()
        && effects.overall().writes()
        && view.is_unused(call)
        && view.always_continues(call)
        && !view.has_bundles(call)
        && view.call_site(call)?.tail != TailKind::MustTail
        && !view.is_inline_asm(view.callee(call)?);
    is_candidate.then_some(())?;
    let may_write = |&(index, &argument): &(usize, &Value)| {
        let has = |kind| view.param_attr(call, index, kind).is_some();
        view.cx.scalar_type(view.ty(argument)).is_pointer()
            && !has(AttrKind::ReadOnly)
            && !has(AttrKind::ReadNone)
    };
    let mut written = view.call_arguments(call).iter().enumerate().filter(may_write);
    let &pointer = written.next()?.1;
    let is_only = written.all(|(_, &other)| other == pointer) && view.ty(pointer).is_pointer();
    (is_only
        && (is_masked_store(view, call) || is_local_object(view, underlying_object(view, pointer))))
    .then(|| MemoryLocation::new(pointer, None))
}

fn is_masked_store(view: View, call: Value) -> bool {
    view.other_intrinsic_name(call).is_some_and(|name| name.starts_with(b"masked.store"))
}

impl Dse<'_, '_> {
    fn walk(&mut self) -> Walk<'_> {
        let (aliases, walker) = (&mut self.aliases, &mut self.scratch.backward);
        Walk { view: self.editor.view(), tree: self.tree, aliases, walker }
    }

    fn remove_unread_bytes(&mut self, inst: Value) -> Change {
        let location = removable_write(self.editor.view(), inst)?;
        let Scratch { forward, liveness, .. } = &mut *self.scratch;
        let view = self.editor.view();
        let walk = Walk { view, tree: self.tree, aliases: &mut self.aliases, walker: forward };
        let needed = liveness.needed_bytes(walk, inst, location)?;
        if needed.is_empty() {
            self.erase(inst);
            return Some("dead writes erased");
        }
        self.shorten(inst, location.size?, needed)
    }

    fn use_earlier_write(&mut self, inst: Value) -> Change {
        let location = written_location(self.editor.view(), inst)?;
        if self.is_redundant(inst, &location) {
            self.erase(inst);
            return Some("redundant writes erased");
        }
        self.fold_into_calloc(inst)
    }

    /// Erases a write, and what only it needed.
    fn erase(&mut self, inst: Value) {
        let view = self.editor.view();
        let operands: SmallVec<[Value; 4]> = view.operands(inst).into();
        // If it stored a local's address, that local may no longer escape.
        if view.op(inst) == Op::Store
            && is_local_object(view, self.aliases.object(view, operands[0]))
        {
            self.aliases.forget_captures();
        }
        self.editor.erase(inst);
        for operand in operands {
            self.editor.erase_if_dead(operand);
        }
    }
}
