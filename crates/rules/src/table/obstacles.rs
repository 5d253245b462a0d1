//! What rules out a rule at a glance, before its pattern is looked at.

use std::ops::BitOr;

use theriac_base::{Flags, Op};

use crate::{ExprKind, Fact, NodeKind, Rule, gives_pair};

/// A set of traits of an instruction: the flags that it lacks, and what its types are not.
#[derive(Clone, Copy, Default)]
pub struct Obstacles(pub(super) u32);

impl Obstacles {
    pub(super) const ALL: Obstacles = Obstacles(u32::MAX);
    /// The result has no lanes of `i1`.
    pub const WIDE_RESULT: Obstacles = Obstacles(1 << u16::BITS);
    /// Nor has the first operand.
    pub const WIDE_OPERAND: Obstacles = Obstacles(2 << u16::BITS);
    pub const NO_VECTORS: Obstacles = Obstacles(4 << u16::BITS);

    #[inline]
    pub fn lacking(flags: Flags) -> Obstacles {
        Obstacles(u32::from(!flags.bits()))
    }

    #[inline]
    pub fn when(self, holds: bool) -> Obstacles {
        Obstacles(self.0 * u32::from(holds))
    }

    #[inline]
    pub fn code(self) -> u32 {
        self.0
    }

    /// Those that keep a rule from matching.
    pub(super) fn to(rule: &Rule) -> Obstacles {
        let NodeKind::Operation(root) = &rule.node(rule.root).kind else { return Obstacles(0) };
        // A pair's node has the type of its first field.
        let gives_boolean = !gives_pair(root.op) && rule.is_boolean(rule.root);
        let reads_boolean = root.op != Op::Select && rule.is_boolean(root.operands[0]);
        let needs_vector =
            rule.has_condition(|kind| matches!(kind, ExprKind::Fact(Fact::IsVector, ..)));
        Obstacles(root.flags.bits().into())
            | Obstacles::WIDE_RESULT.when(gives_boolean)
            | Obstacles::WIDE_OPERAND.when(reads_boolean)
            | Obstacles::NO_VECTORS.when(needs_vector)
    }

    #[inline]
    pub(super) fn meet(self, word: [u8; 4]) -> bool {
        self.0 & u32::from_le_bytes(word) != 0
    }
}

impl BitOr for Obstacles {
    type Output = Obstacles;

    #[inline]
    fn bitor(self, other: Obstacles) -> Obstacles {
        Obstacles(self.0 | other.0)
    }
}
