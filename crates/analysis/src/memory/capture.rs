//! Finds the uses that may capture a pointer.

use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Attr, AttrKind, Captures, Type, Use, Value, View};

const MAX_USES: usize = 200;

/// A use of a pointer, or of one derived from it, that derives no further pointer.
#[derive(Clone, Copy)]
pub struct PointerUse {
    pub user: Value,
    /// The index of the operand in the user.
    pub index: usize,
    /// The components that it may capture, as in [`Captures::other`]. A `ret` captures none while
    /// the function runs.
    pub captured: u8,
}

const NOTHING: u8 = 0;
const EVERYTHING: u8 = Captures::ADDRESS | Captures::PROVENANCE;

fn captured_by_call(view: View, Use { user, index }: Use) -> u8 {
    if index >= view.call_arguments(user).len() {
        let is_callee = index + 1 == view.operands(user).len();
        return if is_callee { NOTHING } else { EVERYTHING };
    }
    let is_silent = !view.may_have_side_effects(user) && view.ty(user) == Type::VOID;
    if is_silent && view.op(user) == Op::Call
        || view.param_attr(user, index, AttrKind::ByVal).is_some()
    {
        return NOTHING;
    }
    match view.param_attr(user, index, AttrKind::Captures) {
        Some(&Attr::Int(_, bits)) => Captures(bits as u8).other() | Captures(bits as u8).returned(),
        _ => EVERYTHING,
    }
}

/// Returns the components that a use captures, or `None` if its result is derived from the pointer.
fn captured_by(view: View, found: Use) -> Option<u8> {
    use Op::*;
    let everything_if = |condition| if condition { EVERYTHING } else { NOTHING };
    let is_volatile = || view.is_volatile(found.user);
    Some(match view.op(found.user) {
        Load | Memcpy | MemcpyInline | Memmove | Memset | MemsetInline => {
            everything_if(is_volatile())
        }
        Store => everything_if(found.index == 0 || is_volatile()),
        AtomicRmw | CmpXchg => everything_if(found.index != 0 || is_volatile()),
        ICmp if view.cx.is_zero(view.operand(found.user, 1 - found.index))
            && view.op(view.operand(found.user, found.index)) == Alloca =>
        {
            Captures::ADDRESS_IS_NULL
        }
        ICmp | PtrToAddr => Captures::ADDRESS,
        Ret | LifetimeStart | LifetimeEnd | Assume | ObjectSize | VaArg => NOTHING,
        GetElementPtr | BitCast | AddrSpaceCast | PtrMask | Phi | Select
            if view.ty(found.user).is_pointer() =>
        {
            return None;
        }
        Call | Invoke | CallBr => captured_by_call(view, found),
        _ => EVERYTHING,
    })
}

/// Calls `visit` on each use of a local pointer, looking through offsets, casts, phis and selects.
/// Returns false if there are too many.
pub fn visit_pointer_uses(view: View, pointer: Value, mut visit: impl FnMut(PointerUse)) -> bool {
    let mut pointers: SmallVec<[Value; 16]> = smallvec::smallvec![pointer];
    let (mut next, mut budget) = (0, MAX_USES);
    while let Some(&current) = pointers.get(next) {
        next += 1;
        for found @ Use { user, index } in view.uses(current) {
            let Some(left) = budget.checked_sub(1) else { return false };
            budget = left;
            match captured_by(view, found) {
                Some(captured) => visit(PointerUse { user, index, captured }),
                None if view.op(user) == Op::GetElementPtr || !pointers.contains(&user) => {
                    pointers.push(user);
                }
                None => {}
            }
        }
    }
    true
}

impl PointerUse {
    /// An address alone gives no right to access the memory.
    pub fn captures_provenance(self) -> bool {
        self.captured & Captures::PROVENANCE != 0
    }

    /// Returns whether it may tell this object from another at a different address.
    pub fn captures_address(self) -> bool {
        self.captured & Captures::ADDRESS == Captures::ADDRESS
    }
}

fn has_use(view: View, pointer: Value, is_wanted: impl Fn(PointerUse) -> bool) -> bool {
    let mut is_found = !pointer.is_local();
    !visit_pointer_uses(view, pointer, |found| is_found |= is_wanted(found)) || is_found
}

/// Whether, while the function runs, memory may be accessed through a copy of this local pointer
/// that is not computed from it by offsets, casts, phis and selects.
#[doc(alias = "PointerMayBeCaptured")]
pub fn may_be_captured(view: View, pointer: Value) -> bool {
    has_use(view, pointer, PointerUse::captures_provenance)
}

/// Works like [`may_be_captured`], but returning the pointer counts too.
pub(super) fn may_outlive_function(view: View, pointer: Value) -> bool {
    has_use(view, pointer, |found| found.captures_provenance() || view.op(found.user) == Op::Ret)
}
