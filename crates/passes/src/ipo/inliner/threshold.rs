//! What the attributes and the place of a call say about inlining it. The numbers are LLVM's, which
//! front ends and their libraries are tuned for.

use crate::Params;
use crate::utils::inline::{is_mandatory, may_inline_by_choice};
use theriac_base::Op;
use theriac_ir::{AttrKind, Value, View};

const DEFAULT: i64 = 225;
const HINTED: i64 = 325;
const OPTSIZE: i64 = 50;
const COLD: i64 = 45;
const MINSIZE: i64 = 5;
/// Inlining the only call of an internal function deletes the function.
const LAST_CALL_BONUS: i64 = 15_000;
/// Every level of a recursion would pay for the callee's frame.
const MAX_STACK_IN_RECURSION: u64 = 1024;

pub(super) enum Verdict {
    Always,
    Never,
    IfCheap,
}

/// What a callee may cost at one call.
#[derive(Clone, Copy)]
pub(super) struct Limits {
    /// The cost must be below this, once the bonuses that apply are added.
    pub threshold: i64,
    /// This is added if the copy has no branch left.
    pub single_block_bonus: i64,
    /// This is added if most of the copy works on vectors.
    pub vector_bonus: i64,
    /// The most bytes of allocas.
    pub stack: u64,
}

impl Limits {
    pub fn halved(self, times: u32) -> Limits {
        Limits {
            threshold: self.threshold >> times,
            single_block_bonus: self.single_block_bonus >> times,
            vector_bonus: self.vector_bonus >> times,
            ..self
        }
    }

    pub fn for_caller(self, is_recursive: bool) -> Limits {
        if is_recursive { Limits { stack: MAX_STACK_IN_RECURSION, ..self } } else { self }
    }
}

pub(super) struct Policy {
    threshold: i64,
    is_only_mandatory: bool,
}

impl Policy {
    pub fn new(params: &Params) -> Policy {
        Policy {
            threshold: params.number("threshold").map_or(DEFAULT, i64::from),
            is_only_mandatory: params.flag("only-mandatory", false),
        }
    }

    #[doc(alias = "getAttributeBasedInliningDecision")]
    pub fn verdict(&self, caller: View, call: Value, callee: View) -> Verdict {
        if is_mandatory(caller, call) {
            Verdict::Always
        } else if self.is_only_mandatory || !may_inline_by_choice(caller, call, callee) {
            Verdict::Never
        } else {
            Verdict::IfCheap
        }
    }

    #[doc(alias = "updateThreshold")]
    pub fn limits(
        &self,
        caller: View,
        call: Value,
        callee: View,
        is_last_call: bool,
        is_cold: impl FnOnce() -> bool,
    ) -> Limits {
        let plain = |threshold| {
            let threshold = threshold + if is_last_call { LAST_CALL_BONUS } else { 0 };
            Limits { threshold, single_block_bonus: 0, vector_bonus: 0, stack: u64::MAX }
        };
        if leads_to_unreachable(caller, call) {
            return Limits { threshold: 1, ..plain(0) };
        }
        if caller.function_has(AttrKind::MinSize) {
            return plain(self.threshold.min(MINSIZE));
        }
        let threshold = if callee.function_has(AttrKind::InlineHint) {
            self.threshold.max(HINTED)
        } else if caller.function_has(AttrKind::OptSize) {
            self.threshold.min(OPTSIZE)
        } else {
            self.threshold
        };
        // Cold code is better kept out of its caller, even if that saves no size.
        if caller.call_has(call, AttrKind::Cold) || is_cold() {
            return Limits { threshold: threshold.min(COLD), ..plain(0) };
        }
        Limits {
            single_block_bonus: threshold / 2,
            vector_bonus: threshold * 3 / 2,
            ..plain(threshold)
        }
    }
}

/// Such a call runs at most once, so only its size counts.
fn leads_to_unreachable(caller: View, call: Value) -> bool {
    let block = caller.block_of(call).expect("the call is in a block");
    let normal = caller.successors(block).next().filter(|_| caller.op(call) == Op::Invoke);
    caller.op(caller.terminator(normal.unwrap_or(block))) == Op::Unreachable
}
