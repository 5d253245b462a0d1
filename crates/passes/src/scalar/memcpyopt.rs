//! `memcpyopt`: removes copies of memory, by reading from the original or by building a value where
//! it is needed, and turns runs of stores into `memset`.

mod arguments;
mod call_slot;
mod forward;
mod live_region;
mod memsets;
mod stack_move;
mod transfer;

use crate::PassContext;
use crate::utils::memory_walk::{Walk, Walker};
use theriac_analysis::AliasAnalysis;
use theriac_base::Op;
use theriac_ir::{AttrKind, DominatorTree, Editor, Value, View};

/// A change can open the way for another at an earlier copy.
const MAX_ROUNDS: usize = 3;

/// The name of a transform that was made, for `-stats`.
type Change = Option<&'static str>;

struct MemCpyOpt<'a, 'e> {
    editor: &'a mut Editor<'e>,
    tree: &'a DominatorTree,
    aliases: AliasAnalysis,
    walker: &'a mut Walker,
    /// Whether `setjmp` adds paths that the CFG does not show.
    has_hidden_edges: bool,
}

#[derive(Default)]
struct Scratch {
    walker: Walker,
    insts: Vec<Value>,
}

pub(crate) fn run(editor: &mut Editor, context: &mut PassContext) {
    let (mut has_copies, mut has_fills) = (false, false);
    for inst in editor.all_insts() {
        has_copies |= is_copy(editor.view(), inst);
        has_fills |= matches!(editor.op(inst), Op::Store | Op::Memset);
    }
    if has_fills {
        context.count("memsets formed", memsets::form_all(editor));
    }
    if !has_copies {
        return;
    }
    let (tree, first_version) = (context.dominators(editor), editor.version());
    context.with_scratch(|context, Scratch { walker, insts }| {
        walker.start_function();
        let view = editor.view();
        let has_hidden_edges =
            view.all_insts().any(|inst| view.call_has(inst, AttrKind::ReturnsTwice));
        let aliases = AliasAnalysis::default();
        let mut pass = MemCpyOpt { editor, tree: &tree, aliases, walker, has_hidden_edges };
        for _ in 0..MAX_ROUNDS {
            let (view, version) = (pass.editor.view(), pass.editor.version());
            let is_candidate = |&inst: &Value| {
                is_copy(view, inst) || view.op(inst) == Op::Memset || view.op(inst).has_callee()
            };
            insts.clear();
            for &block in tree.reverse_postorder() {
                insts.extend(view.insts(block).filter(is_candidate));
            }
            for &inst in insts.iter() {
                if let Some(change) = pass.visit(inst) {
                    context.count(change, 1);
                }
            }
            if pass.editor.version() == version {
                break;
            }
        }
    });
    if editor.version() != first_version {
        context.count("memsets formed", memsets::form_all(editor));
    }
}

/// Matches the memory intrinsics that copy, and a store of what was loaded only for it.
fn is_copy(view: View, inst: Value) -> bool {
    match view.op(inst) {
        Op::Memcpy | Op::MemcpyInline | Op::Memmove => true,
        Op::Store => {
            let value = view.operand(inst, 0);
            view.op(value) == Op::Load
                && view.has_one_use(value)
                && (view.ty(value).is_aggregate() || view.op(view.operand(value, 0)) == Op::Alloca)
        }
        _ => false,
    }
}

impl MemCpyOpt<'_, '_> {
    fn walk(&mut self) -> Walk<'_> {
        let (aliases, walker) = (&mut self.aliases, &mut *self.walker);
        Walk { view: self.editor.view(), tree: self.tree, aliases, walker }
    }

    fn visit(&mut self, inst: Value) -> Change {
        match self.editor.op(inst) {
            Op::Call | Op::Invoke => self.forward_to_arguments(inst),
            _ if self.editor.view().is_volatile(inst) => None,
            Op::Memcpy | Op::MemcpyInline => self.visit_memcpy(inst),
            Op::Memmove => self.visit_memmove(inst),
            Op::Memset => self.erase_undefined_fill(inst),
            Op::Store => self.visit_store(inst),
            _ => None,
        }
    }

    /// Erases an access, and the addresses and allocas that only it needed.
    fn erase(&mut self, inst: Value) {
        let operands: smallvec::SmallVec<[Value; 4]> = self.editor.operands(inst).into();
        self.editor.erase(inst);
        for operand in operands {
            self.editor.erase_if_dead(operand);
        }
    }
}
