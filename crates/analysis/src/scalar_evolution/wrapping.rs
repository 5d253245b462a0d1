//! Reads instructions as sums, and says in which sense a sum is exact where it is not poison.

use super::ScalarEvolution;
use smallvec::{SmallVec, smallvec};
use theriac_base::{Flags, Op};
use theriac_ir::{Block, Detail, Loop, Value, View};

/// The longest chain of additions from a phi to its next value.
const MAX_CHAIN: usize = 16;

/// An instruction as `offset + Σ factor × operand`.
pub(super) struct Sum {
    /// An index that is narrower than its pointer's offsets is sign-extended.
    pub parts: SmallVec<[(Value, i128); 2]>,
    pub offset: i64,
    /// `nsw` and `nuw` say that the sum is exact over signed and unsigned operands. `nusw` says so
    /// for an unsigned pointer and signed indices.
    pub flags: Flags,
}

/// A phi of a loop's header to which each iteration adds `step`.
pub(super) struct Induction {
    pub id: Loop,
    pub start: Value,
    pub step: Sum,
}

pub(super) fn wrap_flag(signed: bool) -> Flags {
    if signed { Flags::NSW } else { Flags::NUW }
}

/// Matches field `index` of a checked addition or subtraction. Returns that call, the plain
/// operation, and whether it is signed.
pub(super) fn checked_field(view: View, value: Value, index: u64) -> Option<(Value, Op, bool)> {
    let [pair, field] = view.matches(value, Op::ExtractValue)?;
    let (op, signed) = match view.op(pair) {
        Op::UAddWithOverflow => (Op::Add, false),
        Op::SAddWithOverflow => (Op::Add, true),
        Op::USubWithOverflow => (Op::Sub, false),
        Op::SSubWithOverflow => (Op::Sub, true),
        _ => return None,
    };
    (view.cx.unsigned_value(field) == Some(index)).then_some((pair, op, signed))
}

impl Sum {
    pub fn of(view: View, value: Value) -> Option<Sum> {
        let (cx, flags) = (view.cx, view.flags(value));
        let sum = |parts, flags| Some(Sum { parts, offset: 0, flags });
        match (view.op(value), view.operands(value)) {
            (Op::Add, &[a, b]) => sum(smallvec![(a, 1), (b, 1)], flags),
            (Op::Sub, &[a, b]) => sum(smallvec![(a, 1), (b, -1)], flags),
            (Op::Or, &[a, b]) if flags.contains(Flags::DISJOINT) => {
                sum(smallvec![(a, 1), (b, 1)], Flags::WRAP)
            }
            (Op::Xor, &[a, ones]) if cx.signed_value(ones) == Some(-1) => {
                sum(smallvec![(ones, 1), (a, -1)], Flags::WRAP)
            }
            (Op::Mul, &[a, b]) => {
                let (a, b) = if a.is_constant() { (b, a) } else { (a, b) };
                let factor = cx.signed_value(b)?;
                let signed_only = Flags::NSW.when(flags.contains(Flags::NSW));
                sum(smallvec![(a, factor.into())], if factor < 0 { signed_only } else { flags })
            }
            (Op::Shl, &[a, amount]) => {
                let width = view.ty(value).int_width()?;
                let amount = cx.unsigned_value(amount).filter(|&it| it < width.min(64).into())?;
                sum(smallvec![(a, 1 << amount)], flags)
            }
            (Op::ExtractValue, _) => {
                let (pair, op, _) = checked_field(view, value, 0)?;
                let sign = if op == Op::Add { 1 } else { -1 };
                let parts = smallvec![(view.operand(pair, 0), 1), (view.operand(pair, 1), sign)];
                sum(parts, Flags::NONE)
            }
            (Op::GetElementPtr, [base, indices @ ..]) => {
                let Detail::Gep(source) = view.detail(value) else { return None };
                let offsets = cx.gep_offsets(source, indices)?;
                let width = cx.index_type(view.ty(value)).int_width()?;
                let mut parts = smallvec![(*base, 1)];
                let mut flags = flags;
                for (index, stride) in offsets.variable {
                    let bits = view.ty(index).int_width().filter(|&bits| bits <= 64)?;
                    if bits != width || stride >> 31 != 0 {
                        flags = Flags::NONE;
                    }
                    parts.push((index, stride.into()));
                }
                if offsets.constant < 0 {
                    flags = Flags::NUSW.when(flags.contains(Flags::NUSW));
                }
                // A larger offset may have been reduced to the width of the pointer.
                let is_small = offsets.constant.unsigned_abs() >> (width - 1).min(31) == 0;
                Some(Sum { parts, offset: offsets.constant, flags: flags.when(is_small) })
            }
            _ => None,
        }
    }
}

impl ScalarEvolution<'_> {
    /// Returns the loop of a header's phi, its first value, its next value, and the latch.
    pub(super) fn header_phi(&self, view: View, phi: Value) -> Option<(Loop, Value, Value, Block)> {
        let values: [Value; 2] = view.matches(phi, Op::Phi)?;
        let block = view.block_of(phi)?;
        let id = self.forest.loop_of(block).filter(|&id| self.forest.header(id) == block)?;
        let inside = [0, 1].map(|index| self.forest.contains(id, view.incoming_block(phi, index)));
        let back = usize::from(inside[1]);
        (inside[0] != inside[1])
            .then(|| (id, values[1 - back], values[back], view.incoming_block(phi, back)))
    }

    pub(super) fn induction(&self, view: View, phi: Value) -> Option<Induction> {
        let (id, start, mut value, latch) = self.header_phi(view, phi)?;
        let mut exact = [Flags::NSW, Flags::NUW, Flags::NUSW];
        let mut step = Sum { parts: SmallVec::new(), offset: 0, flags: Flags::NONE };
        for _ in 0..MAX_CHAIN {
            if value == phi {
                step.flags = exact.into_iter().fold(Flags::NONE, Flags::union);
                return Some(Induction { id, start, step });
            }
            let link = Sum::of(view, value)?;
            let flags = link.flags | self.checked_before(view, value, latch);
            exact = exact.map(|flag| flag.when(flags.contains(flag)));
            let varies = |part: &(Value, i128)| !self.is_made_of_invariants(view, id, part.0, 3);
            let index = link.parts.iter().position(varies).filter(|&it| link.parts[it].1 == 1)?;
            value = link.parts[index].0;
            if link.parts[index + 1..].iter().any(varies) || view.ty(value) != view.ty(phi) {
                return None;
            }
            step.offset = step.offset.checked_add(link.offset)?;
            step.parts.extend_from_slice(&link.parts[..index]);
            step.parts.extend_from_slice(&link.parts[index + 1..]);
        }
        None
    }

    fn is_made_of_invariants(&self, view: View, id: Loop, value: Value, depth: u32) -> bool {
        let is_invariant = |&operand| self.is_made_of_invariants(view, id, operand, depth - 1);
        self.forest.is_invariant(&view, id, value)
            || depth > 0
                && (view.op(value).is_binary() || view.op(value).is_cast())
                && view.operands(value).iter().all(is_invariant)
    }

    /// Returns the flag that a checked sum has earned when `block` ends, by a branch on overflow.
    fn checked_before(&self, view: View, sum: Value, block: Block) -> Flags {
        let Some((pair, _, signed)) = checked_field(view, sum, 0) else { return Flags::NONE };
        let header = self.forest.loop_of(block).map(|id| self.forest.header(id));
        let excludes_overflow = |branch| {
            let [_, overflowed, fine] = view.matches(branch, Op::CondBr)?;
            let (from, to) = (view.block_of(branch)?, fine.as_block()?);
            let is_back_edge = from == block && Some(to) == header && overflowed != fine;
            let dominates =
                view.single_predecessor(to) == Some(from) && self.dominators.dominates(to, block);
            (is_back_edge || dominates).then_some(())
        };
        let bits = view.users(pair).take(4).filter(|&it| checked_field(view, it, 1).is_some());
        let mut branches = bits.flat_map(|bit| view.function.users(bit).take(4));
        wrap_flag(signed).when(branches.any(|branch| excludes_overflow(branch).is_some()))
    }
}
