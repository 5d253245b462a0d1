//! Rejects a rule by the flags and types of an instruction, before its pattern is matched.

use std::ops::BitOr;

use theriac_base::{Flags, Op};

use crate::{ExprKind, Fact, NodeKind, Rule, gives_pair};

/// For an instruction, this has a bit for each flag or kind of type that it lacks. For a rule, it
/// has a bit for each that the rule needs. If the two intersect, the rule cannot match.
#[derive(Clone, Copy, Default)]
pub struct RejectMask(pub(super) u32);

impl RejectMask {
    pub(super) const ALL: RejectMask = RejectMask(u32::MAX);
    /// The result has no lanes of `i1`.
    pub const NON_BOOL_RESULT: RejectMask = RejectMask(1 << u16::BITS);
    /// The first operand has no lanes of `i1`.
    pub const NON_BOOL_OPERAND: RejectMask = RejectMask(2 << u16::BITS);
    /// Neither the result nor the first operand is a vector.
    pub const NO_VECTORS: RejectMask = RejectMask(4 << u16::BITS);

    #[inline]
    pub fn lacking(flags: Flags) -> RejectMask {
        RejectMask(u32::from(!flags.bits()))
    }

    #[inline]
    pub fn when(self, holds: bool) -> RejectMask {
        RejectMask(self.0 * u32::from(holds))
    }

    #[inline]
    pub fn code(self) -> u32 {
        self.0
    }

    /// The bits that keep this rule from matching.
    pub(super) fn of_rule(rule: &Rule) -> RejectMask {
        let NodeKind::Operation(root) = &rule.node(rule.root).kind else { return RejectMask(0) };
        // A pair's node has the type of its first field.
        let gives_boolean = !gives_pair(root.op) && rule.is_boolean(rule.root);
        let reads_boolean = root.op != Op::Select && rule.is_boolean(root.operands[0]);
        let needs_vector =
            rule.has_condition(|kind| matches!(kind, ExprKind::Fact(Fact::IsVector, ..)));
        RejectMask(root.flags.bits().into())
            | RejectMask::NON_BOOL_RESULT.when(gives_boolean)
            | RejectMask::NON_BOOL_OPERAND.when(reads_boolean)
            | RejectMask::NO_VECTORS.when(needs_vector)
    }

    #[inline]
    pub(super) fn intersects(self, word: [u8; 4]) -> bool {
        self.0 & u32::from_le_bytes(word) != 0
    }
}

impl BitOr for RejectMask {
    type Output = RejectMask;

    #[inline]
    fn bitor(self, other: RejectMask) -> RejectMask {
        RejectMask(self.0 | other.0)
    }
}
