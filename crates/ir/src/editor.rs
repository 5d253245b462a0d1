//! The one way to change a function. It maintains use lists, instruction order, debug records and
//! version counters, and can keep a journal for a worklist.

mod append;
mod arguments;
mod blocks;
mod placement;
#[cfg(test)]
mod tests;
mod uses;

pub use placement::Position;

use crate::function::{NIL, Node};
use crate::{
    Attachment, Builder, CallAttrs, CallSite, Context, Detail, Function, Metadata, MetadataKind,
    Type, Value, View,
};
use smallvec::SmallVec;
use std::ops::Deref;
use theriac_base::{Flags, Op};

pub struct Editor<'a> {
    pub cx: &'a Context,
    function: &'a mut Function,
    /// While it is `Some`, this receives each local that was inserted, was changed, or lost a
    /// use. Entries repeat, and may have been erased since.
    pub journal: Option<Vec<Value>>,
}

impl Deref for Editor<'_> {
    type Target = Function;

    #[inline]
    fn deref(&self) -> &Function {
        self.function
    }
}

impl<'a> Editor<'a> {
    pub fn new(cx: &'a Context, function: &'a mut Function) -> Editor<'a> {
        Editor { cx, function, journal: None }
    }

    #[inline]
    pub fn view(&self) -> View<'_> {
        View { cx: self.cx, function: self.function }
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.view().ty(value)
    }

    /// Gives access to the methods of [`Function`] that set names and hints, and reserve space.
    pub fn names(&mut self) -> &mut Function {
        self.function
    }

    /// Builds instructions at `position`, with the debug location of the instruction there.
    pub fn at(&mut self, position: Position) -> Builder<'_, 'a> {
        Builder::new(self, position)
    }

    pub fn before(&mut self, inst: Value) -> Builder<'_, 'a> {
        self.at(Position::Before(inst))
    }

    #[inline]
    fn touch(&mut self, local: Value) {
        self.function.nodes[local.index()].marks = Node::CHANGED;
        self.log_change(local);
    }

    #[inline]
    fn log_change(&mut self, local: Value) {
        self.function.version += 1;
        if let Some(journal) = &mut self.journal {
            journal.push(local);
        }
    }

    /// Runs an edit that only puts `inst` in canonical form or adds inferred flags, so that it
    /// stays [simplified](Function::is_simplified) if it was.
    #[inline]
    pub fn canonicalize(&mut self, inst: Value, edit: impl FnOnce(&mut Self)) {
        let before = self.function.nodes[inst.index()].marks;
        edit(self);
        self.function.nodes[inst.index()].marks &= before | !Node::RECOMPUTED;
    }

    /// Lets [`reverify_function`](crate::reverify_function) skip the type checks of `inst` until it
    /// is edited. [`is_checked_by_form`](crate::is_checked_by_form) must hold for `inst`, and an
    /// instruction that differs only in the locals, blocks and globals that it names must be
    /// verified no later than it.
    #[inline]
    pub fn mark_verified(&mut self, inst: Value) {
        self.function.nodes[inst.index()].marks |= Node::VERIFIED;
    }

    #[inline]
    fn clear_verified(&mut self, inst: Value) {
        self.function.nodes[inst.index()].marks &= !Node::VERIFIED;
    }

    /// Creates a node that is in no block yet. For a phi, use [`Editor::create_phi`].
    #[inline]
    pub fn create(
        &mut self,
        op: Op,
        ty: Type,
        flags: Flags,
        detail: Detail,
        operands: &[Value],
    ) -> Value {
        debug_assert!(op != Op::Phi);
        let inst = self.function.push_node(op, ty, flags, detail);
        self.append_operands(inst, operands);
        inst
    }

    /// Copies an instruction or debug record. The copy has no name and is in no block yet.
    pub fn duplicate(&mut self, inst: Value) -> Value {
        let node = self.function.nodes[inst.index()];
        let copy = if node.op == Op::Phi {
            let incoming: SmallVec<[_; 8]> = self.incoming(inst).collect();
            self.create_phi(node.ty, node.flags, &incoming)
        } else {
            let operands = SmallVec::<[Value; 8]>::from_slice(self.operands(inst));
            self.create(node.op, node.ty, node.flags, node.detail, &operands)
        };
        self.set_debug_location(copy, self.debug_location(inst));
        self.copy_attachments(copy, inst);
        copy
    }

    pub fn set_flags(&mut self, inst: Value, flags: Flags) {
        if std::mem::replace(&mut self.function.nodes[inst.index()].flags, flags) != flags {
            self.touch(inst);
        }
    }

    pub fn set_detail(&mut self, inst: Value, detail: Detail) {
        debug_assert!(self.op(inst) != Op::Phi);
        if std::mem::replace(&mut self.function.nodes[inst.index()].detail, detail) != detail {
            self.touch(inst);
        }
    }

    /// Changes the operation in place. Its operands, flags and detail must fit the new one.
    pub fn set_op(&mut self, inst: Value, op: Op) {
        debug_assert!(![op, self.op(inst)].iter().any(|&op| op == Op::Phi || op.is_record()));
        self.function.nodes[inst.index()].op = op;
        self.touch(inst);
    }

    /// Changes the type in place. The caller makes its operands and users agree.
    pub fn set_type(&mut self, local: Value, ty: Type) {
        self.function.nodes[local.index()].ty = ty;
        for user in self.users(local).collect::<SmallVec<[Value; 8]>>() {
            self.clear_verified(user);
        }
        self.touch(local);
    }

    /// Edits the call site of a call or an intrinsic; does nothing to any other instruction.
    pub fn edit_call_site(&mut self, inst: Value, edit: impl FnOnce(&mut CallSite)) {
        if let Detail::Call(id) = self.detail(inst) {
            let mut site = self.cx.call_site(id).clone();
            edit(&mut site);
            self.set_detail(inst, Detail::Call(self.cx.intern_call_site(site)));
        }
    }

    pub fn edit_call_attrs(&mut self, inst: Value, edit: impl FnOnce(&mut CallAttrs)) {
        let cx = self.cx;
        self.edit_call_site(inst, |site| {
            let mut attrs = cx.call_attrs(site.attributes).clone();
            edit(&mut attrs);
            site.attributes = cx.attr_list(attrs);
        });
    }

    #[inline]
    pub fn set_debug_location(&mut self, inst: Value, location: Option<Metadata>) {
        self.function.sides[inst.index()].debug_location = location;
    }

    /// Replaces all attachments. They are kept in the order given, which should be by kind.
    pub fn set_attachments(&mut self, inst: Value, attachments: &[Attachment]) {
        if self.attachments(inst) == attachments {
            return;
        }
        self.append_attachments(inst, attachments);
        self.clear_verified(inst);
        self.function.version += 1;
    }

    pub fn set_attachment(&mut self, inst: Value, kind: MetadataKind, node: Option<Metadata>) {
        let mut attachments = SmallVec::<[Attachment; 8]>::from_slice(self.attachments(inst));
        attachments.retain(|attachment| attachment.kind != kind);
        if let Some(node) = node {
            let position =
                attachments.iter().take_while(|attachment| attachment.kind < kind).count();
            attachments.insert(position, Attachment { kind, node });
        }
        self.set_attachments(inst, &attachments);
    }

    pub fn retain_attachments(&mut self, inst: Value, keep: impl Fn(MetadataKind) -> bool) {
        let mut attachments = SmallVec::<[Attachment; 8]>::from_slice(self.attachments(inst));
        attachments.retain(|attachment| keep(attachment.kind));
        self.set_attachments(inst, &attachments);
    }

    /// Gives `to` exactly the attachments of `from`.
    pub fn copy_attachments(&mut self, to: Value, from: Value) {
        self.function.sides[to.index()].attachments = self.function.sides[from.index()].attachments;
        self.clear_verified(to);
    }

    /// Deletes an instruction or debug record that nothing uses. Debug records that described it
    /// are rewritten in terms of its operands where possible. A terminator's successors keep
    /// their phi entries.
    #[doc(alias = "eraseFromParent")]
    pub fn erase(&mut self, inst: Value) {
        debug_assert!(self.is_unused(inst), "{:?} is still used", self.op(inst));
        if self.function.sides[inst.index()].first_debug_use != NIL {
            self.salvage_debug_uses(inst);
        }
        self.release_operands(inst);
        self.touch(inst);
        self.detach(inst);
        let node = &mut self.function.nodes[inst.index()];
        (node.op, node.detail, node.flags) = (Op::Erased, Detail::None, Flags::NONE);
    }

    /// Replaces every use of `inst` by `with`, and erases it.
    pub fn replace(&mut self, inst: Value, with: Value) {
        self.replace_all_uses(inst, with);
        self.erase(inst);
    }

    /// Erases an instruction whose remaining uses, if any, are never reached.
    pub fn erase_with_poison(&mut self, inst: Value) {
        if !self.is_unused(inst) {
            let ty = self.local_type(inst);
            let filler = if ty == Type::TOKEN { self.cx.zero(ty) } else { self.cx.poison(ty) };
            self.replace_all_uses(inst, filler);
        }
        self.erase(inst);
    }

    /// Erases `value` if it is an instruction that nothing needs, then likewise its operands.
    #[doc(alias = "RecursivelyDeleteTriviallyDeadInstructions")]
    pub fn erase_if_dead(&mut self, value: Value) -> bool {
        if !self.view().is_trivially_dead(value) {
            return false;
        }
        let mut pending: SmallVec<[Value; 16]> = smallvec::smallvec![value];
        while let Some(candidate) = pending.pop() {
            if self.view().is_trivially_dead(candidate) {
                pending.extend(
                    self.operands(candidate).iter().copied().filter(|operand| operand.is_local()),
                );
                self.erase(candidate);
            }
        }
        true
    }
}
