//! Who else can see an object: the caller after a return or an exception, or another thread.

use super::capture::may_outlive_function;
use super::{AliasAnalysis, is_local_object, is_noalias_call};
use theriac_base::Op;
use theriac_ir::{AttrKind, Detail, Value, View};

/// Extends [`View::may_throw`] to an `invoke` whose landing pad lets some exceptions pass.
pub fn may_unwind_to_caller(view: View, inst: Value) -> bool {
    if view.op(inst) != Op::Invoke {
        return view.may_throw(inst);
    }
    let unwind = view.operands(inst).iter().rev().find_map(|operand| operand.as_block());
    let lands_always = |pad| match view.op(pad) {
        Op::LandingPad => {
            let catches_all =
                |&clause: &Value| view.ty(clause).is_pointer() && view.cx.is_zero(clause);
            view.detail(pad) == Detail::Cleanup || view.operands(pad).iter().any(catches_all)
        }
        _ => true,
    };
    !view.call_has(inst, AttrKind::NoUnwind)
        && !unwind.and_then(|block| view.first_non_phi(block)).is_some_and(lands_always)
}

fn argument_has_any(view: View, value: Value, kinds: &[AttrKind]) -> bool {
    view.argument_attrs(value).is_some_and(|attrs| kinds.iter().any(|&kind| attrs.has(kind)))
}

/// Returns whether nothing can read what the function wrote to `object` once it has returned.
#[doc(alias = "isInvisibleToCallerAfterRet")]
pub fn is_dead_on_return(view: View, object: Value) -> bool {
    view.op(object) == Op::Alloca
        || argument_has_any(view, object, &[AttrKind::ByVal, AttrKind::DeadOnReturn])
        || is_noalias_call(view, object) && !may_outlive_function(view, object)
}

impl AliasAnalysis {
    /// Returns whether, until `inst` has run, only pointers derived from `object` can access it.
    pub fn is_private_through(&mut self, view: View, object: Value, inst: Value) -> bool {
        let is_branch = matches!(view.op(inst), Op::Br | Op::CondBr | Op::Switch);
        let end = if is_branch { Some(inst) } else { view.next_inst(inst) };
        is_local_object(view, object) && self.escapes.is_not_captured_before(view, object, end)
    }

    /// Returns whether nothing can read what the function wrote to `object` if `inst` unwinds to
    /// the caller.
    #[doc(alias = "isNotVisibleOnUnwind")]
    pub fn is_dead_on_unwind(&mut self, view: View, object: Value, inst: Value) -> bool {
        use AttrKind::{ByVal, DeadOnReturn, DeadOnUnwind};
        view.op(object) == Op::Alloca
            || argument_has_any(view, object, &[ByVal, DeadOnReturn, DeadOnUnwind])
            || is_noalias_call(view, object) && self.is_private_through(view, object, inst)
    }
}
