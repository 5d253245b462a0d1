//! Decomposes a pointer into a base, a constant offset and a sum of scaled indices.

use super::object::{constant_offset, wrap_offset};
use crate::{Definition, Query};
use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::{Detail, Value, View};

const MAX_STEPS: usize = 8;
const MAX_TERMS: usize = 6;
const MAX_INDEX_DEPTH: usize = 4;

/// A variable index: `value`, extended to the index width, times `scale`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct VariableIndex {
    pub value: Value,
    pub signed: bool,
    pub scale: i64,
}

/// A decomposed pointer. All its sums and products wrap at the index width.
#[derive(Clone, PartialEq, Eq)]
pub(super) struct DecomposedGep {
    pub base: Value,
    pub offset: i64,
    pub terms: SmallVec<[VariableIndex; 2]>,
    /// Whether each step was `inbounds`, and no arithmetic on an index can have wrapped.
    pub is_exact: bool,
}

impl DecomposedGep {
    pub fn new(view: View, pointer: Value) -> DecomposedGep {
        let mut sum =
            DecomposedGep { base: pointer, offset: 0, terms: SmallVec::new(), is_exact: true };
        let (cx, ty) = (view.cx, view.ty(pointer));
        for _ in 0..MAX_STEPS {
            let gep = Definition::of(view, sum.base);
            let (Detail::Gep(source), Some(_)) = (gep.detail, wrap_offset(cx, ty, 0)) else {
                break;
            };
            if let Some(step) = constant_offset(cx, gep) {
                sum.offset = sum.offset.wrapping_add(step);
            } else {
                let width = cx.index_type(ty).int_width();
                let Some(offsets) = cx.gep_offsets(source, &gep.operands[1..]) else { break };
                let is_wide = |&(index, _): &(Value, u64)| view.ty(index).int_width() > width;
                if sum.terms.len() + offsets.variable.len() > MAX_TERMS
                    || offsets.variable.iter().any(is_wide)
                {
                    break;
                }
                sum.offset = sum.offset.wrapping_add(offsets.constant);
                for (value, stride) in offsets.variable {
                    sum.add_index(
                        view,
                        VariableIndex { value, signed: true, scale: stride as i64 },
                        width,
                    );
                }
            }
            sum.is_exact &= gep.flags.contains(Flags::INBOUNDS);
            sum.base = gep.operands[0];
        }
        sum
    }

    /// Adds a term, after moving the constants in its value out to the offset and the scale.
    fn add_index(&mut self, view: View, mut term: VariableIndex, index_width: Option<u32>) {
        for _ in 0..MAX_INDEX_DEPTH {
            let inst = Definition::of(view, term.value);
            let is_full_width = view.ty(term.value).int_width() == index_width;
            match inst.op {
                Op::SExt if term.signed || is_full_width => term.signed = true,
                Op::ZExt => term.signed = inst.flags.contains(Flags::NNEG),
                Op::Add | Op::Sub | Op::Or | Op::Mul | Op::Shl => {
                    let needed = if term.signed { Flags::NSW } else { Flags::NUW };
                    let is_exact = inst.flags.intersects(needed | Flags::DISJOINT);
                    let constant = match term.signed {
                        true => view.cx.signed_value(inst.operands[1]),
                        false => view.cx.unsigned_value(inst.operands[1]).map(|value| value as i64),
                    };
                    let Some(constant) =
                        constant.filter(|_| is_exact || is_full_width && inst.op != Op::Or)
                    else {
                        break;
                    };
                    let product = term.scale.wrapping_mul(constant);
                    match inst.op {
                        Op::Mul => term.scale = product,
                        Op::Shl if (0..63).contains(&constant) => term.scale <<= constant,
                        Op::Shl => break,
                        Op::Sub => self.offset = self.offset.wrapping_sub(product),
                        _ => self.offset = self.offset.wrapping_add(product),
                    }
                    self.is_exact &=
                        is_exact && (term.scale.unsigned_abs() | constant.unsigned_abs()) < 1 << 28;
                }
                _ => break,
            }
            term.value = inst.operands[0];
        }
        self.add_term(term);
    }

    fn add_term(&mut self, term: VariableIndex) {
        match self
            .terms
            .iter_mut()
            .find(|known| (known.value, known.signed) == (term.value, term.signed))
        {
            Some(known) => known.scale = known.scale.wrapping_add(term.scale),
            None => self.terms.push(term),
        }
        self.terms.retain(|term| term.scale != 0);
    }

    /// Subtracts `other`, which has the same base, leaving the distance between the two.
    pub fn subtract(&mut self, other: &DecomposedGep) {
        self.offset = self.offset.wrapping_sub(other.offset);
        self.is_exact &= other.is_exact;
        for &term in &other.terms {
            self.add_term(VariableIndex { scale: term.scale.wrapping_neg(), ..term });
        }
    }

    /// Returns whether this distance, which has variables, always leaves room for `before` bytes at
    /// its start and `after` bytes at its end.
    pub fn keeps_apart(&self, view: View, index_width: u32, before: u64, after: u64) -> bool {
        let (before, after, offset) =
            (i128::from(before), i128::from(after), i128::from(self.offset));
        let common =
            self.terms.iter().fold(0, |common, term| gcd(common, term.scale.unsigned_abs()));
        // If the sum may wrap, only the power of two in the GCD still divides it.
        let modulus = match self.is_exact {
            true => i128::from(common),
            false => 1 << common.trailing_zeros().min(index_width),
        };
        let remainder = offset.rem_euclid(modulus.max(1));
        if remainder >= before && modulus - remainder >= after {
            return true;
        }
        let (mut low, mut high) = (offset, offset);
        for term in &self.terms {
            let range = Query::new(view).shallow().range(term.value);
            let (least, most) = match term.signed {
                true => (range.signed_min(), range.signed_max()),
                false => (range.unsigned_min() as i128, range.unsigned_max() as i128),
            };
            let ends = [least, most].map(|end| end.saturating_mul(term.scale.into()));
            low = low.saturating_add(ends[0].min(ends[1]));
            high = high.saturating_add(ends[0].max(ends[1]));
        }
        let limit = 1i128 << (index_width - 1);
        let never_wraps = self.is_exact || -limit <= low && high < limit;
        never_wraps && (low >= before || high <= -after)
    }
}

fn gcd(mut a: u64, mut b: u64) -> u64 {
    while b != 0 {
        (a, b) = (b, a % b);
    }
    a
}
