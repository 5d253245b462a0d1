//! Invokes that cannot unwind, and exception pads that do nothing.

use super::edges::{Blocks, distinct_predecessors, is_dead_end, jump_target};
use super::{Simplifier, branch_weights};
use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Attr, AttrKind, Block, Detail, MetadataKind, Value, View};

/// How many other predecessors of a block are compared with a landing pad.
const MAX_SIBLINGS: usize = 64;

/// Under these personalities a fault unwinds too, even in a `nounwind` callee.
fn catches_faults(view: View) -> bool {
    let personality = view.header().personality.and_then(Value::as_global);
    personality.is_some_and(|global| {
        matches!(
            &*view.cx.global(global).name,
            b"__C_specific_handler" | b"_except_handler3" | b"_except_handler4"
        )
    }) || view.cx.metadata.module_flag("eh-asynch").is_some()
}

/// The pad of a block that does nothing else before its terminator but end lifetimes.
fn idle_pad(view: View, block: Block) -> Option<Value> {
    let pad =
        view.insts_before(view.terminator(block)).find(|&inst| view.op(inst) != Op::LifetimeEnd)?;
    view.op(pad).is_exception_pad().then_some(pad)
}

impl Simplifier<'_, '_> {
    /// Makes the invoke that ends `block` a call, which unwinds to the caller if at all.
    fn invoke_to_call(&mut self, block: Block) -> Value {
        let invoke = self.ir.terminator(block);
        let mut operands = SmallVec::<[Value; 8]>::from_slice(self.ir.operands(invoke));
        let destinations = operands.len() - 3..operands.len() - 1;
        let normal = operands.drain(destinations).next().and_then(Value::as_block);
        let (ty, flags, detail) =
            (self.ir.ty(invoke), self.ir.flags(invoke), self.ir.detail(invoke));
        let call = self.ir.before(invoke).build(Op::Call, ty, flags, detail, &operands);
        self.ir.copy_attachments(call, invoke);
        self.ir.set_attachment(call, MetadataKind::LOOP, None);
        if let Some(taken) = branch_weights::of(self.ir.view(), invoke) {
            branch_weights::set(
                self.ir,
                call,
                [taken.into_iter().map(u128::from).sum()].into_iter(),
            );
        }
        self.ir.names().take_name(call, invoke);
        self.ir.replace_all_uses(invoke, call);
        self.jump_to(block, normal);
        call
    }

    pub(super) fn simplify_invoke(&mut self, block: Block) {
        let (view, invoke) = (self.ir.view(), self.ir.terminator(block));
        if view.op(invoke) != Op::Invoke {
            return;
        }
        if view.call_has(invoke, AttrKind::NoUnwind) && !catches_faults(view) {
            let call = self.invoke_to_call(block);
            self.ir.erase_if_dead(call);
            return self.cut_where_undefined(block);
        }
        let index = view.operands(invoke).len() - 3;
        let normal = view.operand(invoke, index).as_block().expect("a normal destination");
        if view.call_has(invoke, AttrKind::NoReturn) && !is_dead_end(self.ir, normal) {
            let dead_end = self.add_dead_end(normal, b"invoke.unreachable");
            self.ir.set_operand(invoke, index, dead_end.into());
            self.remove_entries(normal, block, 1);
        }
    }

    /// Makes what unwound to `pad` unwind to the caller.
    fn unwind_to_caller(&mut self, pad: Block) {
        for from in distinct_predecessors(self.ir, pad) {
            let terminator = self.ir.terminator(from);
            if self.ir.op(terminator) == Op::Invoke {
                self.invoke_to_call(from);
                continue;
            }
            let mut operands = self.ir.operands(terminator).to_vec();
            operands.remove(1);
            self.ir.set_operands(terminator, &operands);
            self.ir.set_detail(terminator, Detail::None);
            self.remove_entries(pad, from, 1);
        }
    }

    /// Removes the unwind edges to a block that is only a pad and `unreachable`.
    pub(super) fn remove_unwind_edges_to(&mut self, block: Block) -> bool {
        let (cx, version) = (self.ir.cx, self.ir.version());
        for from in distinct_predecessors(self.ir, block) {
            match self.ir.op(self.ir.terminator(from)) {
                Op::Invoke => {
                    let call = self.invoke_to_call(from);
                    self.ir.edit_call_attrs(call, |attrs| {
                        attrs.function =
                            cx.with_attr(attrs.function, Attr::Flag(AttrKind::NoUnwind))
                    });
                }
                Op::CleanupRet => self.jump_to(from, None),
                _ => {}
            }
        }
        self.ir.version() != version
    }

    /// Landing pads that only pass their exception on are not needed.
    pub(super) fn simplify_resume(&mut self, block: Block) -> bool {
        let (view, resume) = (self.ir.view(), self.ir.terminator(block));
        let exception = view.operand(resume, 0);
        let only_rethrows =
            |block, value| idle_pad(view, block) == Some(value) && view.op(value) == Op::LandingPad;
        let mut idle = Blocks::new();
        if only_rethrows(block, exception) {
            idle.push(block);
        } else if view.op(exception) == Op::Phi
            && view.block_of(exception) == Some(block)
            && view
                .insts_before(resume)
                .all(|inst| matches!(view.op(inst), Op::Phi | Op::LifetimeEnd))
        {
            let is_idle = |&(value, from): &(Value, Block)| {
                jump_target(self.ir, from).is_some() && only_rethrows(from, value)
            };
            idle.extend(view.incoming(exception).filter(is_idle).map(|entry| entry.1));
        }
        idle.retain(|pad| !self.ir.is_unused((*pad).into()));
        idle.iter().for_each(|&pad| self.unwind_to_caller(pad));
        !idle.is_empty()
    }

    /// Landing pads that are alike, and only jump to the same block, become one.
    pub(super) fn merge_landing_pad(&mut self, block: Block) -> bool {
        let view = self.ir.view();
        let lone_pad = |block| {
            let pad = view.previous_inst(view.terminator(block))?;
            (view.op(pad) == Op::LandingPad && view.previous_inst(pad).is_none()).then_some(pad)
        };
        let (Some(pad), Some(target)) = (lone_pad(block), jump_target(self.ir, block)) else {
            return false;
        };
        let is_alike = |&other: &Block| {
            other != block
                && jump_target(self.ir, other).is_some()
                && lone_pad(other).is_some_and(|twin| {
                    view.is_same_operation(pad, twin) && view.operands(pad) == view.operands(twin)
                })
                && view.phis(target).all(|phi| {
                    let [own, theirs] = [block, other].map(|from| self.value_from(phi, from));
                    own == theirs || own == pad && Some(theirs) == lone_pad(other)
                })
        };
        let Some(other) = view.predecessors(target).take(MAX_SIBLINGS).find(is_alike) else {
            return false;
        };
        if view.is_unused(block.into()) {
            return false;
        }
        self.ir.replace_all_uses(block.into(), other.into());
        self.scratch.bereft.push(block);
        true
    }

    pub(super) fn simplify_cleanup_return(&mut self, block: Block) -> bool {
        let (view, exit) = (self.ir.view(), self.ir.terminator(block));
        let (pad, next) = (view.operand(exit, 0), view.single_successor(block));
        // A cleanup that only this one unwinds to is its continuation.
        if let Some(next) =
            next.filter(|&next| next != block && view.single_predecessor(next).is_some())
            && let Some(next_pad) =
                view.first_inst(next).filter(|&first| view.op(first) == Op::CleanupPad)
            && view.operands(next_pad) == view.operands(pad)
            && next_pad != pad
        {
            self.ir.replace(next_pad, pad);
            self.jump_to(block, Some(next));
            return true;
        }
        if idle_pad(view, block) != Some(pad)
            || !view.has_one_use(pad)
            || view.has_phis(block)
            || next == Some(block)
            || view.is_unused(block.into())
        {
            return false;
        }
        let Some(next) = next else {
            self.unwind_to_caller(block);
            return true;
        };
        for from in distinct_predecessors(self.ir, block) {
            self.redirect(from, block, next);
            self.copy_entries(next, block, from);
        }
        self.scratch.bereft.push(block);
        true
    }
}
