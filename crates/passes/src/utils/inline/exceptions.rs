//! Where exceptions go once a callee's body is in its caller.

use super::{Body, Callee};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Block, Bundle, Constant, Detail, Editor, Position, TailKind, Type, Value, View};

/// Whether the function has an instruction that needs its personality.
pub(super) fn handles_exceptions(Callee { view, personality }: Callee) -> bool {
    let needs_personality =
        |block| view.is_exception_pad(block) || view.op(view.terminator(block)) == Op::Resume;
    personality.is_some() && view.blocks().any(needs_personality)
}

/// The type that the function's `landingpad`s give and its `resume`s take, if it has any.
pub(super) fn exception_type(view: View) -> Option<Type> {
    view.all_insts().find_map(|inst| match view.op(inst) {
        Op::LandingPad => Some(view.ty(inst)),
        Op::Resume => Some(view.ty(view.operand(inst, 0))),
        _ => None,
    })
}

/// The exception pad to which an invoke unwinds. `None` for any other call.
pub(super) fn unwind_pad(view: View, call: Value) -> Option<Value> {
    let block = view.block_of(call).filter(|_| view.op(call) == Op::Invoke)?;
    view.first_non_phi(view.successors(block).nth(1)?)
}

/// Puts the body's calls into the funclet that the call was in, if any.
pub(super) fn join_funclet(editor: &mut Editor, call: Value, body: &Body) {
    let Some((tag, &[funclet])) = editor.view().bundles(call).next() else { return };
    let bundle = Bundle { tag: editor.cx.symbol(tag), operand_count: 1 };
    for &node in &body.nodes {
        let view = editor.view();
        let is_harmless = view.other_intrinsic_name(node).is_some() && !view.may_throw(node);
        if view.op(node) == Op::Call && !is_harmless {
            insert_before_callee(editor, node, &[funclet]);
            editor.edit_call_site(node, |site| site.bundles.push(bundle));
        }
    }
}

fn insert_before_callee(editor: &mut Editor, call: Value, added: &[Value]) {
    let mut operands = SmallVec::<[Value; 8]>::from_slice(editor.operands(call));
    operands.insert_from_slice(operands.len() - 1, added);
    editor.set_operands(call, &operands);
}

fn may_unwind(view: View, inst: Value) -> bool {
    let callee = view.callee(inst).and_then(|callee| view.cx.constant(callee));
    view.op(inst) == Op::Call
        && view.may_throw(inst)
        && !matches!(callee, Some(Constant::InlineAsm(asm)) if !asm.unwinds)
}

/// For each landing pad that has been split from its handler, the handler's block. Its phis are one
/// for each phi of the pad's block, and then one for the exception.
pub(super) type Handlers = FxHashMap<Value, Block>;

/// Moves what follows a landing pad into a block that branches may enter.
fn split_off_handler(editor: &mut Editor, pad: Value) -> Block {
    let block = editor.block_of(pad).expect("the pad is in a block");
    let handler = editor.split_block(editor.next_node(pad).expect("a pad is no terminator"));
    editor.names().derive_name(handler, block, ".body");
    let mut position = Position::Start(handler);
    for outer in editor.phis(block).chain([pad]).collect::<Vec<_>>() {
        let ty = editor.ty(outer);
        let inner = editor.at(position).phi(ty, &[]);
        editor.replace_all_uses(outer, inner);
        editor.add_incoming(inner, outer, block);
        editor.names().derive_name(inner, outer, ".lpad-body");
        position = Position::After(inner);
    }
    handler
}

/// The handler of the invoke that is being inlined.
pub(super) struct UnwindDestination {
    pad: Value,
    /// What came after the landing pad, if the callee has a `resume`. That must branch here,
    /// because only an invoke may enter the pad's own block.
    handler: Option<Block>,
}

impl UnwindDestination {
    /// `None` unless the call is an invoke.
    pub fn prepare(
        editor: &mut Editor,
        call: Value,
        callee: View,
        handlers: &mut Handlers,
    ) -> Option<UnwindDestination> {
        let pad = unwind_pad(editor.view(), call)?;
        let resumes = callee.blocks().any(|it| callee.op(callee.terminator(it)) == Op::Resume);
        let handler =
            resumes.then(|| *handlers.entry(pad).or_insert_with(|| split_off_handler(editor, pad)));
        Some(UnwindDestination { pad, handler })
    }

    /// Sends to the invoke's handler every exception that would have left the callee.
    pub fn redirect(self, editor: &mut Editor, invoke: Value, body: &Body) {
        let block_of = |editor: &Editor, inst| editor.block_of(inst).expect("it is in a block");
        let (head, pad_block) = (block_of(editor, invoke), block_of(editor, self.pad));
        let incoming =
            |phi| (phi, editor.incoming_value(phi, head).expect("an entry for each edge"));
        let incoming: Vec<(Value, Value)> = editor.phis(pad_block).map(incoming).collect();
        // From the last call up, no instruction moves twice as the blocks are split.
        for &node in body.nodes.iter().rev() {
            if editor.op(node) == Op::LandingPad {
                self.add_clauses_to(editor, node);
            } else if may_unwind(editor.view(), node) {
                make_invoke(editor, node, pad_block);
                let from = block_of(editor, node);
                incoming.iter().for_each(|&(phi, value)| editor.add_incoming(phi, value, from));
            } else if let Some(([exception], handler)) =
                editor.matches(node, Op::Resume).zip(self.handler)
            {
                let values = incoming.iter().map(|entry| entry.1).chain([exception]);
                for (phi, value) in editor.phis(handler).zip(values).collect::<Vec<_>>() {
                    editor.add_incoming(phi, value, block_of(editor, node));
                }
                editor.before(node).br(handler);
                editor.erase(node);
            }
        }
        editor.remove_phi_entries(pad_block, head);
        editor.for_each_phi(pad_block, |editor, phi| {
            if editor.operands(phi).is_empty() {
                editor.erase_with_poison(phi);
            }
        });
    }

    /// The unwinder must now stop at an inlined pad for whatever the outer one catches.
    fn add_clauses_to(&self, editor: &mut Editor, inner: Value) {
        let clauses = [editor.operands(inner), editor.operands(self.pad)].concat();
        editor.set_operands(inner, &clauses);
        if editor.detail(self.pad) == Detail::Cleanup {
            editor.set_detail(inner, Detail::Cleanup);
        }
    }
}

#[doc(alias = "changeToInvokeAndSplitBasicBlock")]
fn make_invoke(editor: &mut Editor, call: Value, unwind: Block) {
    let block = editor.block_of(call).expect("the call is in a block");
    let normal = editor.add_block(editor.next_block(block));
    editor.move_tail(editor.next_node(call).expect("a block ends in a terminator"), normal);
    editor.names().derive_name(normal, call, ".noexc");
    editor.edit_call_site(call, |site| site.tail = TailKind::None);
    editor.set_op(call, Op::Invoke);
    insert_before_callee(editor, call, &[normal.into(), unwind.into()]);
}
