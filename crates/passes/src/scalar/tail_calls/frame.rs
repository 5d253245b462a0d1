//! Finds the calls that may access a function's frame: its allocas, `byval` and variadic arguments.

use theriac_base::Op;
use theriac_ir::{Attr, AttrKind, Block, Captures, MemoryEffects, Use, Value, View};

#[derive(Default)]
pub(super) struct Frame {
    /// For each local, whether it is computed from an address in the frame, or is a call that is
    /// given one. Both tables are empty if the frame is.
    is_tainted: Vec<bool>,
    /// For each block, the first instruction that may run after such an address has escaped.
    exposed_from: Vec<Option<Value>>,
}

/// Matches what points into the frame by itself.
fn is_frame_address(view: View, value: Value) -> bool {
    use AttrKind::{ByVal, InAlloca, Preallocated};
    let names: [&[u8]; 4] =
        [b"frameaddress", b"addressofreturnaddress", b"localaddress", b"sponentry"];
    match view.op(value) {
        Op::Alloca => true,
        Op::Argument => view.argument_attrs(value).is_some_and(|attrs| {
            attrs.has(ByVal) || attrs.has(InAlloca) || attrs.has(Preallocated)
        }),
        Op::Call => view
            .other_intrinsic_name(value)
            .is_some_and(|name| names.iter().any(|prefix| name.starts_with(prefix))),
        _ => false,
    }
}

impl Frame {
    #[doc(alias = "AllocaDerivedValueTracker")]
    pub fn new(view: View) -> Frame {
        let locals = || (0..view.value_count()).map(Value::local);
        let mut pending: Vec<Value> = locals().filter(|&at| is_frame_address(view, at)).collect();
        // `va_start` stores the address of the variadic arguments wherever it is told to.
        let starts_varargs = |&at: &Value| {
            view.other_intrinsic_name(at).is_some_and(|name| name.starts_with(b"va_start"))
        };
        let is_variadic = view.cx.signature(view.global().value_type).is_some_and(|ty| ty.variadic);
        let mut escapes: Vec<Value> =
            if is_variadic { locals().filter(starts_varargs).collect() } else { Vec::new() };
        if pending.is_empty() && escapes.is_empty() {
            return Frame::default();
        }
        let mut is_tainted = vec![false; view.value_count()];
        let mut is_followed = is_tainted.clone();
        pending.iter().chain(&escapes).for_each(|value| is_tainted[value.index()] = true);
        while let Some(pointer) = pending.pop() {
            for found in view.uses(pointer) {
                let (user, effect) = (found.user, Effect::of(view, found));
                is_tainted[user.index()] |= effect != Effect::Copied;
                match effect {
                    Effect::Derives if !std::mem::replace(&mut is_followed[user.index()], true) => {
                        pending.push(user);
                    }
                    Effect::Escapes => escapes.push(user),
                    _ => {}
                }
            }
        }
        Frame { is_tainted, exposed_from: exposure(view, &escapes) }
    }

    pub fn is_out_of_reach(&self, view: View, call: Value) -> bool {
        let Some(block) = view.block_of(call).filter(|_| !self.is_tainted.is_empty()) else {
            return true;
        };
        let is_exposed = self.exposed_from[block.index()]
            .is_some_and(|first| first == call || view.comes_before(first, call));
        !self.is_tainted[call.index()]
            && (!is_exposed || view.call_effects(call) == MemoryEffects::NONE)
    }
}

/// What a use does with an address in the frame.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Effect {
    /// The call is given a copy of the memory.
    Copied,
    Accesses,
    /// The result may hold the address.
    Derives,
    Escapes,
}

impl Effect {
    fn of(view: View, Use { user, index }: Use) -> Effect {
        use Op::*;
        match view.op(user) {
            Load | ICmp | LifetimeStart | LifetimeEnd | Assume | ObjectSize => Effect::Accesses,
            Memcpy | MemcpyInline | Memmove | Memset | MemsetInline => Effect::Accesses,
            Store if index == 1 => Effect::Accesses,
            GetElementPtr | BitCast | AddrSpaceCast | Phi | Select | Freeze => Effect::Derives,
            Call | Invoke if index < view.call_arguments(user).len() => {
                let attr = |kind| view.param_attr(user, index, kind);
                match attr(AttrKind::Captures) {
                    _ if attr(AttrKind::ByVal).is_some() => Effect::Copied,
                    Some(&Attr::Int(_, bits)) if bits == Captures::NONE.0.into() => {
                        Effect::Accesses
                    }
                    _ if !view.may_write_memory(user)
                        && !view.may_throw(user)
                        && view.op(user) == Call =>
                    {
                        Effect::Derives
                    }
                    _ => Effect::Escapes,
                }
            }
            _ => Effect::Escapes,
        }
    }
}

fn exposure(view: View, escapes: &[Value]) -> Vec<Option<Value>> {
    let mut exposed_from: Vec<Option<Value>> = vec![None; view.block_count()];
    let mut pending: Vec<Block> = Vec::new();
    for &escape in escapes {
        let Some(block) = view.block_of(escape) else { continue };
        match exposed_from[block.index()] {
            Some(first) if first == escape || view.comes_before(first, escape) => continue,
            Some(_) => {}
            None => pending.extend(view.successors(block)),
        }
        exposed_from[block.index()] = Some(escape);
    }
    while let Some(block) = pending.pop() {
        if std::mem::replace(&mut exposed_from[block.index()], view.first_inst(block)).is_none() {
            pending.extend(view.successors(block));
        }
    }
    exposed_from
}
