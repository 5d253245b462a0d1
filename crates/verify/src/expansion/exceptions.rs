//! Sends the exceptions of an expanded body where those of its call went.
//!
//! Under an `invoke`, each call that may throw becomes an `invoke` of the same landing pad, each inner
//! pad also gets the outer one's clauses, and `resume` goes on in the outer pad. This is how LLVM's
//! "Exception Handling" defines inlining, for which every pad must be ready for any exception. Under
//! `nounwind`, an exception that leaves the body stays undefined.

use theriac_base::{Flags, Op};
use theriac_ir::{Attr, AttrKind, Block, Detail, Editor, Position, TailKind, Value, View};

use super::inline::{block_of, call_site, split_after};

/// Afterwards the call's own block is no predecessor of a landing pad.
pub(super) fn redirect(editor: &mut Editor, call: Value, callee: View, body: &[Value]) {
    let (cx, head) = (editor.cx, block_of(editor, call));
    let with_op = |op| body.iter().copied().filter(|&x| editor.op(x) == op).collect::<Vec<_>>();
    let [mut calls, resumes, pads] = [Op::Call, Op::Resume, Op::LandingPad].map(with_op);
    calls.retain(|&inner| editor.view().may_throw(inner));
    let pad = unwind_destination(editor, call);
    let written = cx.attrs(cx.call_attrs(call_site(editor, call).attributes).function);
    if written.has(AttrKind::NoUnwind) || callee.function_has(AttrKind::NoUnwind) {
        for inner in calls {
            editor.edit_call_attrs(inner, |attrs| {
                attrs.function = cx.with_attr(attrs.function, Attr::Flag(AttrKind::NoUnwind))
            });
        }
        for resume in resumes {
            editor.before(resume).unreachable();
            editor.erase(resume);
        }
    } else if let Some(pad) = pad {
        let outer = editor.first_non_phi(pad).expect("a block has a terminator");
        for inner in pads {
            let clauses = [editor.operands(inner), editor.operands(outer)].concat();
            editor.set_operands(inner, &clauses);
            if editor.detail(outer) == Detail::Cleanup {
                editor.set_detail(inner, Detail::Cleanup);
            }
        }
        calls.into_iter().for_each(|inner| make_invoke(editor, inner, pad, head));
        resume_after(editor, outer, head, &resumes);
    }
    pad.into_iter().for_each(|pad| editor.remove_phi_entries(pad, head));
}

pub(super) fn unwind_destination(editor: &Editor, call: Value) -> Option<Block> {
    let operands = editor.operands(call);
    (editor.op(call) == Op::Invoke).then(|| operands[operands.len() - 2].as_block())?
}

/// Gives the phis of `block`, for a new edge, the values that they have for the one from `like`.
pub(super) fn add_edge(editor: &mut Editor, block: Block, from: Block, like: Block) {
    editor.for_each_phi(block, |editor, phi| {
        let value = editor.incoming_value(phi, like).expect("a phi has an entry for each edge");
        editor.add_incoming(phi, value, from);
    });
}

fn make_invoke(editor: &mut Editor, call: Value, pad: Block, head: Block) {
    let (block, next) = (block_of(editor, call), split_after(editor, call));
    let mut operands = editor.operands(call).to_vec();
    operands.splice(operands.len() - 1..operands.len() - 1, [next.into(), pad.into()]);
    editor.edit_call_site(call, |site| site.tail = TailKind::None);
    editor.erase(editor.terminator(block));
    let (ty, detail) = (editor.ty(call), editor.detail(call));
    let invoke = editor.before(call).build(Op::Invoke, ty, Flags::NONE, detail, &operands);
    editor.copy_attachments(invoke, call);
    editor.names().take_name(invoke, call);
    editor.replace(call, invoke);
    add_edge(editor, pad, block, head);
}

/// Turns each `resume` into a branch to just after the caller's `landingpad`.
fn resume_after(editor: &mut Editor, landing_pad: Value, head: Block, resumes: &[Value]) {
    if resumes.is_empty() {
        return;
    }
    let (pad, rest) = (block_of(editor, landing_pad), split_after(editor, landing_pad));
    for value in editor.phis(pad).chain([landing_pad]).collect::<Vec<_>>() {
        let ty = editor.ty(value);
        let merged = editor.at(Position::Start(rest)).phi(ty, &[]);
        editor.replace_all_uses(value, merged);
        editor.add_incoming(merged, value, pad);
        for &resume in resumes {
            let incoming = match value == landing_pad {
                true => editor.operand(resume, 0),
                false => editor.incoming_value(value, head).expect("a phi covers each edge"),
            };
            editor.add_incoming(merged, incoming, block_of(editor, resume));
        }
    }
    for &resume in resumes {
        editor.before(resume).br(rest);
        editor.erase(resume);
    }
}
