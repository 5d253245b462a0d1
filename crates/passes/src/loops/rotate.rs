//! `loop-rotate`: turns `while (c) body` into `if (c) do body while (c)`, by copying the header
//! into the preheader.

use super::{Loops, SimpleLoop};
use crate::PassContext;
use crate::utils::clone_loop::renew_declared_scopes;
use std::borrow::Cow;
use theriac_analysis::{Query, fold_instruction};
use theriac_base::{Flags, Op};
use theriac_ir::{AttrKind, Block, Editor, MetadataKind, Position, Use, Value, ValueMap, View};

/// How many instructions that are not free may be copied, and how many in all.
const MAX_HEADER_SIZE: usize = 16;
const MAX_HEADER_INSTRUCTIONS: usize = 64;
/// A header that declares alias scopes is copied only if its loop has at most this many
/// instructions, since all of them get new scopes.
const MAX_RESCOPED: usize = 2048;

pub(crate) fn run(editor: &mut Editor, loops: &Loops, context: &mut PassContext) {
    let may_grow = context.params.flag("header-duplication", true)
        && !editor.view().function_attrs().has(AttrKind::MinSize);
    let before = editor.cfg_version();
    let mut forest = Cow::Borrowed(&loops.forest);
    for id in loops.forest.innermost_first() {
        let view = editor.view();
        let Some(simple) = SimpleLoop::new(view, &forest, &loops.dominators, id) else { continue };
        let rotation = Rotation::plan(view, simple).filter(|_| may_grow);
        // Where the header makes another test, that one usually counts and belongs in the latch.
        let is_preferred = |&exiting: &Block| exiting == simple.header || rotation.is_none();
        if let Some(exiting) = test_before_latch(view, simple).filter(is_preferred) {
            fold_latch(editor, simple, exiting);
            context.count("latches folded into a test", 1);
        } else if let Some(rotation) = rotation {
            // The loop around this one may rotate next, and must know the new block.
            let body = rotation.apply(editor);
            if forest.loop_of(body).is_none() {
                forest.to_mut().add_block(body, Some(id));
            }
            context.count("loops rotated", 1);
        }
    }
    if editor.cfg_version() != before {
        Loops::canonical(editor, context);
    }
}

fn is_free(view: View, inst: Value) -> bool {
    use Op::*;
    match view.op(inst) {
        GetElementPtr => view.operands(inst)[1..].iter().filter(|it| it.is_local()).count() <= 1,
        Phi | Trunc | BitCast | PtrToInt | IntToPtr | ExtractValue | Freeze => true,
        op => matches!(op, Assume | LifetimeStart | LifetimeEnd | NoAliasScopeDecl),
    }
}

/// Returns the exiting block before a latch that does no more than step a counter. Such a loop
/// needs no copy: the step can come before the test.
#[doc(alias = "simplifyLoopLatch")]
fn test_before_latch(view: View, simple: SimpleLoop) -> Option<Block> {
    let exiting = view.single_predecessor(simple.latch)?;
    let jump = view.terminator(simple.latch);
    let mut steps = 0;
    let is_cheap = |inst| {
        let op = view.op(inst);
        let is_step = matches!(op, Op::Add | Op::Sub | Op::Shl | Op::LShr | Op::GetElementPtr)
            && view.operands(inst)[1..].iter().all(|operand| operand.is_constant());
        steps += usize::from(is_step);
        (is_step && steps == 1 || matches!(op, Op::Trunc | Op::ZExt | Op::SExt))
            && Query::new(view).is_speculatable(inst)
    };
    let can_fold = view.op(jump) == Op::Br
        && view.op(view.terminator(exiting)) == Op::CondBr
        && simple.forest.loop_of(exiting) == Some(simple.id)
        && view.successors(exiting).any(|next| !simple.contains(next))
        && view.block_address(simple.latch).is_none()
        && view.insts(simple.latch).take_while(|&inst| inst != jump).all(is_cheap);
    can_fold.then_some(exiting)
}

fn fold_latch(editor: &mut Editor, simple: SimpleLoop, exiting: Block) {
    let (test, jump) = (editor.terminator(exiting), editor.terminator(simple.latch));
    let steps: Vec<Value> = editor.insts(simple.latch).filter(|&inst| inst != jump).collect();
    for step in steps {
        editor.insert(step, Position::Before(test));
    }
    let side = if editor.operand(test, 1) == simple.latch.into() { 1 } else { 2 };
    editor.set_operand(test, side, simple.header.into());
    editor.set_attachment(test, MetadataKind::LOOP, editor.attachment(jump, MetadataKind::LOOP));
    editor.rename_phi_entries(simple.header, simple.latch, exiting);
    editor.erase_block(simple.latch);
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
        let is_declaration = |inst| view.op(inst) == Op::NoAliasScopeDecl;
        let can_rotate = !simple.contains(exit)
            && view.successors(simple.latch).all(|next| simple.contains(next))
            && view.block_address(simple.header).is_none()
            && copied.clone().nth(MAX_HEADER_INSTRUCTIONS).is_none()
            && copied.clone().filter(|&inst| !is_free(view, inst)).count() <= MAX_HEADER_SIZE
            && copied.clone().all(|inst| view.may_duplicate(inst) || is_declaration(inst))
            && (!copied.clone().any(is_declaration)
                || simple.insts(view).nth(MAX_RESCOPED).is_none());
        can_rotate.then(|| Rotation { simple, body, exit, first_values: ValueMap::default() })
    }

    /// Returns the new header.
    fn apply(mut self, editor: &mut Editor) -> Block {
        let SimpleLoop { preheader, header, latch, .. } = self.simple;
        // An inner loop that was just rotated has no preheader.
        if editor.single_predecessor(self.body).is_none() {
            let test = editor.terminator(header);
            let side = if editor.operand(test, 1) == self.body.into() { 1 } else { 2 };
            self.body = editor.split_edge(test, side);
        }
        let nodes: Vec<Value> = editor.nodes(header).collect();
        editor.erase(editor.terminator(preheader));
        for &node in &nodes {
            let copy = self.copy_to_preheader(editor, node);
            self.first_values.insert(node, copy);
        }
        self.separate_scopes(editor, &nodes);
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
        self.body
    }

    /// The header, its copy and the body will belong to different iterations of the original loop,
    /// so they must not share the scopes that the header declares.
    fn separate_scopes(&self, editor: &mut Editor, nodes: &[Value]) {
        let is_declaration = |&node: &Value| editor.op(node) == Op::NoAliasScopeDecl;
        let declarations: Vec<Value> = nodes.iter().copied().filter(is_declaration).collect();
        if declarations.is_empty() {
            return;
        }
        let accesses =
            nodes.iter().filter(|&&node| !editor.op(node).is_pure() && editor.op(node) != Op::Phi);
        let copies: Vec<Value> = accesses.map(|&node| self.first_values.map(node)).collect();
        renew_declared_scopes(editor, &copies);
        let others =
            self.simple.forest.blocks(self.simple.id).filter(|&it| it != self.simple.header);
        let mut body: Vec<Value> = others.flat_map(|block| editor.insts(block)).collect();
        let start = editor.first_non_phi(self.body).expect("a block has a terminator");
        for declaration in declarations {
            let copy = editor.duplicate(declaration);
            editor.insert(copy, Position::Before(start));
            body.push(copy);
        }
        renew_declared_scopes(editor, &body);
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
