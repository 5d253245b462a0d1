//! Finds out what a module does with a variable, by following its address through the bodies.

use crate::ipo::mentions::{Mention, Mentions, view_of};
use rustc_hash::FxHashSet;
use theriac_analysis::{Definition, constant_offset, strip_constant_offsets};
use theriac_base::Op;
use theriac_ir::{Attr, AttrKind, Captures, GlobalId, Module, Use, Value, View};

/// Many variables may flow into one phi, so the uses after a phi or a select are limited.
const MAX_MERGED_USES: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AccessKind {
    /// A load that reads nothing but this variable.
    Load,
    Store,
    /// Any other read: a copy, a call, or a load that may be of another object.
    Read,
    /// A `memset` of the variable, or a copy into it.
    Fill,
}

#[derive(Clone, Copy)]
pub(super) struct Access {
    pub body: usize,
    pub inst: Value,
    pub kind: AccessKind,
    /// In bytes from the start of the variable.
    pub offset: Option<i64>,
}

impl Access {
    pub fn writes(&self) -> bool {
        matches!(self.kind, AccessKind::Store | AccessKind::Fill)
    }
}

#[doc(alias = "GlobalStatus")]
#[derive(Default)]
pub(super) struct Status {
    pub accesses: Vec<Access>,
    pub is_compared: bool,
    pub is_atomic: bool,
}

/// A use of a pointer into the variable.
#[derive(Clone, Copy)]
struct Pointer {
    at: Mention,
    offset: Option<i64>,
    /// Whether it has been through a phi or a select, and so may point elsewhere.
    is_merged: bool,
}

impl Status {
    /// Returns `None` if the address escapes, or an access is volatile.
    pub fn of(module: &Module, mentions: &Mentions, id: GlobalId) -> Option<Status> {
        if mentions.is_embedded(id) {
            return None;
        }
        let mut walk = Walk { merged_budget: MAX_MERGED_USES, ..Walk::default() };
        for &at in mentions.of(id) {
            let view = view_of(module, at.body);
            let pointer = view.operand(at.operand.user, at.operand.index);
            let (base, offset) = strip_constant_offsets(view, pointer);
            let offset = (base == id.into()).then_some(offset);
            walk.pending.push(Pointer { at, offset, is_merged: false });
            while let Some(pointer) = walk.pending.pop() {
                walk.visit(view, pointer)?;
            }
        }
        Some(walk.status)
    }
}

#[derive(Default)]
struct Walk {
    status: Status,
    pending: Vec<Pointer>,
    merges: FxHashSet<(usize, Value)>,
    merged_budget: usize,
}

impl Walk {
    fn visit(&mut self, view: View, pointer: Pointer) -> Option<()> {
        let Pointer { at: Mention { body, operand: Use { user, index } }, offset, is_merged } =
            pointer;
        if view.is_volatile(user) {
            return None;
        }
        self.status.is_atomic |= view.access(user).is_some_and(|access| access.is_atomic());
        let kind = match (view.op(user), index) {
            (Op::Load, _) if !is_merged => AccessKind::Load,
            (Op::Store, 1) if !is_merged => AccessKind::Store,
            (Op::Memcpy | Op::Memmove | Op::Memset, 0) if !is_merged => AccessKind::Fill,
            (Op::Load, _) | (Op::Memcpy | Op::Memmove, 1) => AccessKind::Read,
            (Op::GetElementPtr, 0) if view.ty(user).is_pointer() => {
                let step = constant_offset(view.cx, Definition::of(view, user));
                let offset = offset.zip(step).and_then(|(offset, step)| offset.checked_add(step));
                // A sum outside the variable may yet wrap around into it.
                let offset = offset.filter(|&offset| is_inside_index_range(view, user, offset));
                return self.follow(view, Pointer { offset, ..pointer });
            }
            (Op::Phi | Op::Select, _) if !self.merges.insert((body, user)) => return Some(()),
            (Op::Phi | Op::Select, _) => {
                return self.follow(view, Pointer { offset: None, is_merged: true, ..pointer });
            }
            (Op::ICmp, _) => {
                self.status.is_compared = true;
                return Some(());
            }
            (Op::Call, 0) if is_thread_local_address(view, user) => {
                return self.follow(view, pointer);
            }
            (Op::Call | Op::Invoke, _) if only_reads_argument(view, user, index) => {
                AccessKind::Read
            }
            _ => return None,
        };
        self.status.accesses.push(Access { body, inst: user, kind, offset });
        Some(())
    }

    /// Goes on to the uses of the result of `pointer`'s user.
    fn follow(&mut self, view: View, pointer: Pointer) -> Option<()> {
        for operand in view.uses(pointer.at.operand.user) {
            self.merged_budget = self.merged_budget.checked_sub(pointer.is_merged.into())?;
            self.pending.push(Pointer { at: Mention { operand, ..pointer.at }, ..pointer });
        }
        Some(())
    }
}

fn is_inside_index_range(view: View, pointer: Value, offset: i64) -> bool {
    let width = view.cx.index_type(view.ty(pointer)).int_width().unwrap_or(0);
    width == 64 || (1..64).contains(&width) && offset >> (width - 1) == 0
}

fn is_thread_local_address(view: View, call: Value) -> bool {
    view.other_intrinsic_name(call).is_some_and(|name| name.starts_with(b"threadlocal.address"))
}

fn only_reads_argument(view: View, call: Value, index: usize) -> bool {
    let attr = |kind| view.param_attr(call, index, kind);
    let uncaptured = Attr::Int(AttrKind::Captures, Captures::NONE.0.into());
    index < view.call_arguments(call).len()
        && (attr(AttrKind::ByVal).is_some()
            || attr(AttrKind::ReadOnly).is_some() && attr(AttrKind::Captures) == Some(&uncaptured))
}
