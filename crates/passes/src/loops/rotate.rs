//! `loop-rotate`: turns `while (c) body` into `if (c) do body while (c)`, by copying the header
//! into the preheader.

use super::{Loops, SimpleLoop};
use crate::PassContext;
use theriac_analysis::fold_instruction;
use theriac_base::{Flags, Op};
use theriac_ir::{AttrKind, Block, Editor, MetadataKind, Position, Use, Value, ValueMap, View};

const MAX_HEADER_SIZE: usize = 16;

pub(crate) fn run(editor: &mut Editor, loops: &Loops, context: &mut PassContext) {
    let may_grow = context.params.flag("header-duplication", true)
        && !editor.view().function_attrs().has(AttrKind::MinSize);
    let before = editor.cfg_version();
    for id in loops.forest.innermost_first().filter(|_| may_grow) {
        if let Some(simple) = loops.simple(editor.view(), id)
            && let Some(rotation) = Rotation::plan(editor.view(), simple)
        {
            rotation.apply(editor);
            context.count("loops rotated", 1);
        }
    }
    if editor.cfg_version() != before {
        Loops::canonical(editor, context);
    }
}

struct Rotation<'a> {
    simple: SimpleLoop<'a>,
    /// The header's successor in the loop, which becomes the header.
    body: Block,
    exit: Block,
    /// For each value of the header, what it is before the first iteration.
    first_values: ValueMap,
}

impl<'a> Rotation<'a> {
    fn plan(view: View, simple: SimpleLoop<'a>) -> Option<Self> {
        let [_, first, second] = view.matches(view.terminator(simple.header), Op::CondBr)?;
        let (first, second) = (first.as_block()?, second.as_block()?);
        let (body, exit) = if simple.contains(first) { (first, second) } else { (second, first) };
        let copied = view.insts(simple.header).filter(|&inst| view.op(inst) != Op::Phi);
        let can_rotate = !simple.contains(exit)
            && view.single_predecessor(body) == Some(simple.header)
            && view.successors(simple.latch).all(|next| simple.contains(next))
            && view.block_address(simple.header).is_none()
            && copied.clone().count() <= MAX_HEADER_SIZE
            && copied.clone().all(|inst| view.may_duplicate(inst));
        can_rotate.then(|| Rotation { simple, body, exit, first_values: ValueMap::default() })
    }

    fn apply(mut self, editor: &mut Editor) {
        let SimpleLoop { preheader, header, latch, .. } = self.simple;
        let nodes: Vec<Value> = editor.nodes(header).collect();
        editor.erase(editor.terminator(preheader));
        for &node in &nodes {
            let copy = self.copy_to_preheader(editor, node);
            self.first_values.insert(node, copy);
        }
        editor.remove_phi_entries(header, preheader);
        self.enter_successors(editor);
        for &value in &nodes {
            self.join_in_body(editor, value);
        }
        let (old_branch, new_branch) = (editor.terminator(latch), editor.terminator(header));
        let properties = editor.attachment(old_branch, MetadataKind::LOOP);
        editor.set_attachment(old_branch, MetadataKind::LOOP, None);
        editor.set_attachment(new_branch, MetadataKind::LOOP, properties);
        if !editor.merge_into_predecessor(header) {
            editor.place_block(header, editor.next_block(latch));
        }
    }

    fn copy_to_preheader(&mut self, editor: &mut Editor, node: Value) -> Value {
        if editor.op(node) == Op::Phi {
            return editor
                .incoming_value(node, self.simple.preheader)
                .expect("an entry for each edge");
        }
        let end = Position::End(self.simple.preheader);
        let copy = editor.clone_inst(node, &mut self.first_values, end);
        let folded =
            editor.op(copy).is_pure().then(|| fold_instruction(editor.view(), copy)).flatten();
        folded.inspect(|_| editor.erase(copy)).unwrap_or(copy)
    }

    /// Gives the preheader's new edges their phi entries. A guard that always holds is dropped.
    fn enter_successors(&self, editor: &mut Editor) {
        let SimpleLoop { preheader, header, .. } = self.simple;
        let guard = editor.terminator(preheader);
        let entering = Value::bool(editor.operand(guard, 1) == self.body.into());
        if editor.operand(guard, 0) == entering {
            editor.before(guard).br(self.body);
            editor.erase(guard);
        }
        for successor in [self.body, self.exit] {
            if editor.successors(preheader).any(|next| next == successor) {
                editor.for_each_phi(successor, |editor, phi| {
                    let value = editor.incoming_value(phi, header).expect("an entry for each edge");
                    editor.add_incoming(phi, self.first_values.map(value), preheader);
                });
            }
        }
    }

    /// The loop is closed, so `body` dominates every use that does not read `value` in the header.
    fn join_in_body(&self, editor: &mut Editor, value: Value) {
        let SimpleLoop { preheader, header, .. } = self.simple;
        let is_elsewhere = |found: &Use| match editor.op(found.user) {
            Op::Phi => editor.incoming_block(found.user, found.index) != header,
            _ => editor.block_of(found.user) != Some(header),
        };
        let uses: Vec<Use> = editor.uses(value).filter(is_elsewhere).collect();
        let records: Vec<Use> = editor.debug_uses(value).filter(is_elsewhere).collect();
        let unknown = editor.cx.poison(editor.ty(value));
        let mut joined = unknown;
        if !uses.is_empty() {
            let incoming = [(self.first_values.map(value), preheader), (value, header)];
            joined = editor.create_phi(editor.ty(value), Flags::NONE, &incoming);
            editor.insert(joined, Position::Start(self.body));
            editor.names().derive_name(joined, value, "");
        }
        for found in uses {
            editor.set_operand(found.user, found.index, joined);
        }
        for found in records {
            let is_inside =
                editor.block_of(found.user).is_some_and(|block| self.simple.contains(block));
            editor.set_operand(found.user, found.index, if is_inside { joined } else { unknown });
        }
    }
}
