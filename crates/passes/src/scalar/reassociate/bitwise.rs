//! Plans a chain of `and`, of `or` or of `xor`.

use super::plan::{Operand, Plan};
use super::tree::inverted;
use smallvec::{SmallVec, smallvec};
use theriac_base::{Flags, Op};
use theriac_ir::Value;

/// An operand of a chain of `xor`, seen as `(value & mask) ^ flipped`.
#[derive(Clone, Copy)]
struct Masked {
    value: Value,
    mask: Value,
    flipped: Value,
}

impl Plan<'_> {
    pub(super) fn bitwise(&mut self, op: Op) -> Option<Operand> {
        let (view, cx) = (self.view, self.view.cx);
        let (zero, ones) = (cx.zero(self.ty), cx.small_int(self.ty, -1));
        let (neutral, absorbing) = if op == Op::And { (ones, zero) } else { (zero, ones) };
        let (mut leaves, mut constant) = (SmallVec::<[Value; 8]>::new(), neutral);
        let mut pending: SmallVec<[Value; 8]> = smallvec![self.root];
        while let Some(value) = pending.pop() {
            if view.op(value) == op && self.absorb(value) {
                pending.extend(view.operands(value).iter().rev().copied());
            } else if self.is_number(value) {
                constant = self.fold(op, &[constant, value])?;
            } else if let Some(index) = leaves.iter().position(|&leaf| leaf == value) {
                if op == Op::Xor {
                    leaves.remove(index);
                }
            } else {
                leaves.push(value);
            }
        }
        let flags = self.common_flags() & Flags::DISJOINT;
        let has_opposite =
            |&leaf: &Value| inverted(view, leaf).is_some_and(|x| leaves.contains(&x));
        let mut operands = match op {
            Op::Xor => self.merge_masks(&leaves, &mut constant)?,
            _ if constant == absorbing || leaves.iter().any(has_opposite) => {
                return Some(Operand::Value(absorbing));
            }
            _ => leaves.into_iter().map(Operand::Value).collect(),
        };
        operands.sort_by_key(|&operand| self.order(operand));
        operands.extend((constant != neutral).then_some(Operand::Value(constant)));
        let result =
            operands.into_iter().reduce(|left, right| self.build(op, flags, &[left, right]));
        Some(result.unwrap_or(Operand::Value(neutral)))
    }

    fn as_masked(&self, leaf: Value) -> Option<Masked> {
        let cx = self.view.cx;
        let (zero, ones) = (cx.zero(self.ty), cx.small_int(self.ty, -1));
        let (value, mask, flipped) = match (self.view.op(leaf), self.view.operands(leaf)) {
            (Op::And, &[value, mask] | &[mask, value]) if self.is_number(mask) => {
                (value, mask, zero)
            }
            (Op::Xor, &[value, flipped]) if self.is_number(flipped) => (value, ones, flipped),
            (Op::Or, &[value, set] | &[set, value]) if self.is_number(set) => {
                (value, self.fold(Op::Xor, &[set, ones])?, set)
            }
            _ => (leaf, ones, zero),
        };
        Some(Masked { value, mask, flipped })
    }

    /// `(x & a) ^ (x & b)` is `x & (a ^ b)`, and `x | c` is `(x & ~c) ^ c`.
    fn merge_masks(
        &mut self,
        leaves: &[Value],
        constant: &mut Value,
    ) -> Option<SmallVec<[Operand; 8]>> {
        let cx = self.view.cx;
        let parts = leaves.iter().map(|&leaf| self.as_masked(leaf));
        let parts: SmallVec<[Masked; 8]> = parts.collect::<Option<_>>()?;
        let mut operands = SmallVec::new();
        for (index, (&leaf, part)) in leaves.iter().zip(&parts).enumerate() {
            let is_alike = |&other: &usize| parts[other].value == part.value;
            let group: SmallVec<[usize; 4]> = (0..parts.len()).filter(is_alike).collect();
            let cancels_constant = part.flipped == *constant && !cx.is_zero(*constant);
            if group.len() == 1 && !(cancels_constant && self.view.has_one_use(leaf)) {
                operands.push(Operand::Value(leaf));
            } else if group[0] == index {
                let mut mask = cx.zero(self.ty);
                for member in group {
                    mask = self.fold(Op::Xor, &[mask, parts[member].mask])?;
                    *constant = self.fold(Op::Xor, &[*constant, parts[member].flipped])?;
                    if leaves[member] != part.value {
                        self.absorb(leaves[member]);
                    }
                }
                let masked = [part.value, mask].map(Operand::Value);
                if mask == cx.small_int(self.ty, -1) {
                    operands.push(masked[0]);
                } else if !cx.is_zero(mask) {
                    operands.push(self.build(Op::And, Flags::NONE, &masked));
                }
            }
        }
        Some(operands)
    }
}
