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

use exceptions::UnwindDestination;
use theriac_base::Op;
use theriac_ir::{
    Block, Editor, FunctionHeader, MetadataKind, Position, Remapper, TailKind, Type, Value,
    ValueMap, View,
};

/// Inlines calls into one caller.
///
/// Inlining can change the caller's attributes and give it a personality. The context is shared
/// among threads, so the client must put [`Inliner::into_header`] in place before anything else
/// looks at the caller.
#[doc(alias = "InlineFunction")]
pub(crate) struct Inliner {
    header: FunctionHeader,
    /// The type of the caller's `landingpad`s and `resume`s, on which they must all agree.
    exception_type: Option<Type>,
}

/// A copy of the callee's body that is in the caller, but not yet connected to it.
struct Body {
    entry: Block,
    /// The instructions and debug records, in order.
    nodes: Vec<Value>,
    returns: Vec<Value>,
}

struct InlinedNames;

impl Remapper for InlinedNames {
    fn name_suffix(&self) -> &str {
        ".i"
    }
}

fn tail_kind(view: View, call: Value) -> TailKind {
    view.call_site(call).map_or(TailKind::None, |site| site.tail)
}

impl Inliner {
    pub fn new(caller: View) -> Inliner {
        let exception_type = exceptions::exception_type(caller);
        Inliner { header: caller.header().clone(), exception_type }
    }

    pub fn into_header(self) -> FunctionHeader {
        self.header
    }

    /// Inlines a call of `callee`, or changes nothing and returns false if it cannot.
    pub fn inline(&mut self, editor: &mut Editor, call: Value, callee: View) -> bool {
        if !self.can_inline(editor.view(), call, callee) {
            return false;
        }
        attributes::merge(editor.cx, &mut self.header, callee);
        if exceptions::handles_exceptions(callee) {
            self.header.personality = callee.header().personality;
            self.exception_type = self.exception_type.or(exceptions::exception_type(callee));
        }
        // This may split the call's own block, and replace its arguments, so it comes first.
        let unwind = UnwindDestination::prepare(editor, call, callee);

        let mut map = ValueMap::default();
        let byval_copies = allocas::pass_arguments(editor, call, callee, &mut map);
        let head = editor.block_of(call).expect("the call is in a block");
        let blocks =
            (editor.clone_body(callee, &mut map, editor.next_block(head), &mut InlinedNames))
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
        connect(editor, call, callee, &body);
        true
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

/// Erases the call, and leads control through the body in its place.
fn connect(editor: &mut Editor, call: Value, callee: View, body: &Body) {
    let head = editor.block_of(call).expect("the call is in a block");
    let location = editor.debug_location(call);
    let mut exit = None;
    if tail_kind(editor.view(), call) == TailKind::MustTail {
        // Only a `ret` of the result follows, so the callee's returns become the caller's. That
        // keeps each `musttail` call in the body next to its own.
        while let Some(last) = editor.last_node(head).filter(|&last| last != call) {
            editor.erase_with_poison(last);
        }
    } else if editor.op(call) == Op::Call && body.returns == [editor.terminator(body.entry)] {
        return connect_single_block(editor, call, body);
    } else {
        let block = *exit.insert(split_after(editor, call, body));
        if editor.name(head).is_some() {
            editor.names().set_name(block, &[&callee.global().name[..], b".exit"].concat());
        }
        return_to(editor, call, body, block);
    }
    editor.erase_with_poison(call);
    editor.at(Position::End(head)).located(location).br(body.entry);
    editor.merge_into_predecessor(body.entry);
    exit.map(|exit| editor.merge_into_predecessor(exit));
}

/// Most callees are one block, for which the caller's block need not be split.
fn connect_single_block(editor: &mut Editor, call: Value, body: &Body) {
    let ret = body.returns[0];
    while let Some(node) = editor.first_node(body.entry).filter(|&node| node != ret) {
        editor.insert(node, Position::Before(call));
    }
    match editor.operands(ret).first() {
        Some(&result) => editor.replace(call, result),
        None => editor.erase(call),
    }
    editor.erase_block(body.entry);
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

/// Turns the body's returns into branches to `exit`, and gives the call's users their result.
fn return_to(editor: &mut Editor, call: Value, body: &Body, exit: Block) {
    let result = |&ret: &Value| editor.operands(ret).first().copied().zip(editor.block_of(ret));
    match &body.returns.iter().filter_map(result).collect::<Vec<_>>()[..] {
        [] => {}
        &[(only, _)] => editor.replace_all_uses(call, only),
        results => {
            let ty = editor.ty(call);
            let phi = editor.at(Position::Start(exit)).phi(ty, results);
            editor.names().take_name(phi, call);
            editor.replace_all_uses(call, phi);
        }
    }
    for &ret in &body.returns {
        editor.before(ret).br(exit);
        editor.erase(ret);
    }
}
