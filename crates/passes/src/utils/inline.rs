//! Replaces a call by a copy of its callee's body. Whether that pays is for the pass to decide.
//!
//! The attributes of the call's arguments and result are dropped, which is always sound, except for
//! `byval`, which becomes a copy, and `noalias`, which becomes alias scopes.

mod alias_scopes;
mod allocas;
mod attributes;
mod debug_info;
mod exceptions;
mod legality;

pub(crate) use legality::{is_mandatory, may_inline_by_choice};

use exceptions::UnwindDestination;
use rustc_hash::FxHashMap;
use theriac_base::{Flags, Op};
use theriac_ir::{
    AttrList, AttrSet, Block, Detail, Editor, FunctionHeader, MetadataKind, Position, Remapper,
    TailKind, Type, Value, ValueMap, View,
};

/// Inlines calls into one caller.
///
/// Inlining can change the caller's attributes and give it a personality. The context is shared
/// among threads, so [`Inliner::finish`] returns a new header. The client must call it, and put that
/// header in place, before anything else looks at the caller.
#[doc(alias = "InlineFunction")]
pub(crate) struct Inliner {
    header: FunctionHeader,
    /// The type of the caller's `landingpad`s and `resume`s, on which they must all agree.
    exception_type: Option<Type>,
    /// The nodes that stand for the results of the inlined calls until the end. Where each call
    /// returns the result of the one before, replacing them at once would move the uses gathered so
    /// far at every call.
    placeholders: Vec<Value>,
    /// What the caller's attributes become with those of a callee. Most callees have the same few.
    merged: FxHashMap<(AttrList, AttrSet), AttrList>,
    handlers: exceptions::Handlers,
}

/// A function to inline. Its personality may be newer than its header, if it has just had its own
/// calls inlined.
#[derive(Clone, Copy)]
pub(crate) struct Callee<'a> {
    pub view: View<'a>,
    pub personality: Option<Value>,
}

impl<'a> From<View<'a>> for Callee<'a> {
    fn from(view: View<'a>) -> Self {
        Callee { view, personality: view.header().personality }
    }
}

/// A copy of the callee's body that is in the caller, but not yet connected to it.
struct Body {
    entry: Block,
    /// The instructions and debug records, in order.
    nodes: Vec<Value>,
    returns: Vec<Value>,
}

/// What a call's arguments decide in its callee. The copy leaves it out.
#[derive(Default)]
pub(crate) struct Folded {
    /// The instructions that have no effect and a constant result.
    pub constants: Vec<(Value, Value)>,
    /// The successor that each of these blocks always goes to.
    pub branches: FxHashMap<Block, Block>,
}

impl Remapper for &Folded {
    fn name_suffix(&self) -> &str {
        ".i"
    }

    fn taken_successor(&self, block: Block) -> Option<Block> {
        self.branches.get(&block).copied()
    }
}

fn tail_kind(view: View, call: Value) -> TailKind {
    view.call_site(call).map_or(TailKind::None, |site| site.tail)
}

impl Inliner {
    pub fn new(caller: View) -> Inliner {
        let personality = caller.header().personality;
        let exception_type = personality.and_then(|_| exceptions::exception_type(caller));
        let (placeholders, merged, handlers) = Default::default();
        Inliner { header: caller.header().clone(), exception_type, placeholders, merged, handlers }
    }

    /// Completes the caller's body, and returns its new header.
    pub fn finish(mut self, editor: &mut Editor) -> FunctionHeader {
        self.resolve_placeholders(editor);
        self.header
    }

    /// Gives the users of the calls inlined so far the values that those return.
    pub fn resolve_placeholders(&mut self, editor: &mut Editor) {
        while let Some(placeholder) = self.placeholders.pop() {
            match editor.operand(placeholder, 0) {
                // A call can be its own argument in unreachable code.
                result if result == placeholder => editor.erase_with_poison(placeholder),
                result => editor.replace(placeholder, result),
            }
        }
    }

    /// Inlines a call of `callee` and returns the copied nodes, some of which may be erased again.
    /// Changes nothing if it cannot.
    pub fn inline(
        &mut self,
        editor: &mut Editor,
        call: Value,
        callee: Callee,
        mut folded: &Folded,
    ) -> Option<Vec<Value>> {
        self.can_inline(editor.view(), call, callee).then_some(())?;
        if exceptions::handles_exceptions(callee) {
            self.header.personality = callee.personality;
            self.exception_type = self.exception_type.or(exceptions::exception_type(callee.view));
        }
        let (cx, callee, attributes) = (editor.cx, callee.view, &mut self.header.attributes);
        *attributes = *(self.merged.entry((*attributes, callee.own_attrs().function)))
            .or_insert_with(|| attributes::merged(cx, *attributes, callee.function_attrs()));
        // This may split the call's own block, and replace its arguments, so it comes first.
        let unwind = UnwindDestination::prepare(editor, call, callee, &mut self.handlers);

        let mut map = ValueMap::default();
        folded.constants.iter().for_each(|&(inst, constant)| map.insert(inst, constant));
        let byval_copies = allocas::pass_arguments(editor, call, callee, &mut map);
        let head = editor.block_of(call).expect("the call is in a block");
        let blocks = (editor.clone_body(callee, &mut map, editor.next_block(head), &mut folded))
            .expect("no block of the callee has its address taken");
        editor.names().set_name(blocks[0], b"");
        let nodes: Vec<Value> = blocks.iter().flat_map(|&block| editor.nodes(block)).collect();
        let returns = nodes.iter().copied().filter(|&node| editor.op(node) == Op::Ret).collect();
        let body = Body { entry: blocks[0], nodes, returns };

        debug_info::mark_as_inlined(editor, call, callee, &body);
        alias_scopes::update(editor, call, callee, &map, &body);
        adjust_calls(editor, call, &body, !byval_copies.is_empty());
        allocas::move_to_caller(editor, call, &body, byval_copies);
        exceptions::join_funclet(editor, call, &body);
        if let Some(unwind) = unwind {
            unwind.redirect(editor, call, &body);
        }
        self.placeholders.extend(connect(editor, call, callee, &body));
        inherit_edit_marks(editor, callee, &map);
        Some(body.nodes)
    }
}

/// Spares `instcombine` the instructions that it has finished with in the callee, and that use nothing
/// that the call supplied or decided.
fn inherit_edit_marks(editor: &mut Editor, callee: View, map: &ValueMap) {
    for inst in callee.all_insts() {
        let Some(copy) = map.get(inst).filter(|&copy| editor.op(copy) == callee.op(inst)) else {
            continue;
        };
        let is_as_before = |(&old, &new): (&Value, &Value)| {
            callee.op(old) == editor.op(new) && callee.op(old) != Op::Argument
        };
        if callee.operands(inst).iter().zip(editor.operands(copy)).all(is_as_before) {
            editor.names().inherit_edit_marks(copy, &callee, inst);
        }
    }
}

/// A tail call must not access its caller's allocas. An inlined one may now reach them through the
/// arguments, unless the call that it came from was a tail call too.
fn adjust_calls(editor: &mut Editor, call: Value, body: &Body, has_byval_copies: bool) {
    let outer = if has_byval_copies { TailKind::None } else { tail_kind(editor.view(), call) };
    for &node in &body.nodes {
        let kind = match (tail_kind(editor.view(), node), outer) {
            (TailKind::MustTail, TailKind::Tail) => Some(TailKind::Tail),
            (TailKind::Tail | TailKind::MustTail, TailKind::None | TailKind::NoTail) => {
                Some(TailKind::None)
            }
            _ => None,
        };
        if let Some(kind) = kind {
            editor.edit_call_site(node, |site| site.tail = kind);
        }
        // A heap profile describes call stacks that the copy no longer has.
        if editor.op(node).has_callee() {
            let is_stale = |kind| matches!(kind, MetadataKind::MEMPROF | MetadataKind::CALLSITE);
            editor.retain_attachments(node, |kind| !is_stale(kind));
        }
    }
}

/// Erases the call, and leads control through the body in its place. Returns the placeholder for the
/// call's result, if it needs one.
fn connect(editor: &mut Editor, call: Value, callee: View, body: &Body) -> Option<Value> {
    let head = editor.block_of(call).expect("the call is in a block");
    if tail_kind(editor.view(), call) == TailKind::MustTail {
        // Only a `ret` of the result follows, so the callee's returns become the caller's. That
        // keeps each `musttail` call in the body next to its own.
        while let Some(last) = editor.last_node(head).filter(|&last| last != call) {
            editor.erase_with_poison(last);
        }
        enter(editor, call, body);
        return None;
    }
    if editor.op(call) == Op::Call && body.returns == [editor.terminator(body.entry)] {
        // Most callees are one block, for which the caller's block need not be split.
        let placeholder = replace_result(editor, call, body, head);
        while let Some(node) = editor.first_node(body.entry).filter(|&node| node != body.returns[0])
        {
            editor.insert(node, Position::Before(call));
        }
        editor.erase(call);
        editor.erase_block(body.entry);
        return placeholder;
    }
    let exit = split_after(editor, call, body);
    if editor.name(head).is_some() {
        editor.names().set_name(exit, &[&callee.global().name[..], b".exit"].concat());
    }
    let placeholder = replace_result(editor, call, body, exit);
    for &ret in &body.returns {
        editor.before(ret).br(exit);
        editor.erase(ret);
    }
    enter(editor, call, body);
    editor.merge_into_predecessor(exit);
    placeholder
}

/// Replaces the call, which is now the last instruction of its block, by the body's entry block.
fn enter(editor: &mut Editor, call: Value, body: &Body) {
    editor.before(call).br(body.entry);
    editor.erase_with_poison(call);
    editor.merge_into_predecessor(body.entry);
}

/// Makes the block in which the caller goes on once the call has returned.
fn split_after(editor: &mut Editor, call: Value, body: &Body) -> Block {
    let head = editor.block_of(call).expect("the call is in a block");
    let last = body.nodes.iter().rev().find_map(|&node| editor.block_of(node));
    let exit = editor.add_block(last.and_then(|last| editor.next_block(last)));
    if editor.op(call) == Op::Invoke {
        let normal = editor.successors(head).next().expect("an invoke has a normal destination");
        let location = editor.debug_location(call);
        editor.at(Position::End(exit)).located(location).br(normal);
        editor.rename_phi_entries(normal, head, exit);
    } else {
        allocas::keep_static(editor, call);
        editor.move_tail(editor.next_node(call).expect("a block ends in a terminator"), exit);
    }
    exit
}

/// Gives the call's users a phi in `exit` of what the body returns, or a placeholder if it returns
/// in one place only.
fn replace_result(editor: &mut Editor, call: Value, body: &Body, exit: Block) -> Option<Value> {
    let result = |&ret: &Value| editor.operands(ret).first().copied().zip(editor.block_of(ret));
    let results: Vec<(Value, Block)> = body.returns.iter().filter_map(result).collect();
    let ty = editor.ty(call);
    let (replacement, is_placeholder) = match results[..] {
        [] => return None,
        [(only, _)] => (editor.create(Op::Freeze, ty, Flags::NONE, Detail::None, &[only]), true),
        _ => {
            let phi = editor.at(Position::Start(exit)).phi(ty, &results);
            editor.names().take_name(phi, call);
            (phi, false)
        }
    };
    editor.replace_all_uses(call, replacement);
    is_placeholder.then_some(replacement)
}
