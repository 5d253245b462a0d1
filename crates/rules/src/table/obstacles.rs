//! What rules out a rule at a glance, before its pattern is looked at.

use theriac_base::{Flags, Op};

use crate::{FixedType, NodeId, NodeKind, Rule, gives_pair};

/// A set of traits of an instruction: the flags that it lacks, and whether it works on booleans.
#[derive(Clone, Copy, Default)]
pub struct Obstacles(pub(super) u32);

/// The bits above those of the flags.
#[inline]
fn widths(result_is_wide: bool, operand_is_wide: bool) -> u32 {
    u32::from(result_is_wide) << u16::BITS | u32::from(operand_is_wide) << (u16::BITS + 1)
}

impl Obstacles {
    pub(super) const ALL: Obstacles = Obstacles(u32::MAX);

    /// Those of an instruction. A type that is said to be wide must not have lanes of `i1`.
    #[inline]
    pub fn new(flags: Flags, result_is_wide: bool, first_operand_is_wide: bool) -> Obstacles {
        Obstacles(u32::from(!flags.bits()) | widths(result_is_wide, first_operand_is_wide))
    }

    /// Those that keep a rule from matching.
    pub(super) fn to(rule: &Rule) -> Obstacles {
        let NodeKind::Operation(root) = &rule.node(rule.root).kind else { return Obstacles(0) };
        let is_boolean =
            |id: NodeId| rule.types[rule.node(id).ty.index()].fixed == Some(FixedType::Int(1));
        // A pair's node has the type of its first field.
        let result = !gives_pair(root.op) && is_boolean(rule.root);
        let operand = root.op != Op::Select && is_boolean(root.operands[0]);
        Obstacles(u32::from(root.flags.bits()) | widths(result, operand))
    }

    #[inline]
    pub(super) fn meet(self, word: [u8; 4]) -> bool {
        self.0 & u32::from_le_bytes(word) != 0
    }
}
