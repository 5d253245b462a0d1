//! The commonest operations of [`concrete`], on numbers that fit in a machine word.

use theriac_base::{ApInt, IntPredicate, Op};

use crate::concrete;

/// A number of at most [`Word::MAX_WIDTH`] bits. Those above its width are zero.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Word {
    bits: u64,
    width: u32,
}

impl Word {
    pub const MAX_WIDTH: u32 = 64;

    /// Truncates `bits`.
    #[inline]
    pub fn new(width: u32, bits: u64) -> Word {
        Word { bits: bits & u64::MAX >> (Word::MAX_WIDTH - width), width }
    }

    #[inline]
    fn signed(self) -> i64 {
        let unused = Word::MAX_WIDTH - self.width;
        (self.bits << unused) as i64 >> unused
    }

    #[inline]
    pub fn is_zero(self) -> bool {
        self.bits == 0
    }

    #[inline]
    pub fn is_power_of_two(self) -> bool {
        self.bits.is_power_of_two()
    }

    #[inline]
    pub fn binary(self, op: Op, other: Word) -> Word {
        let (a, b) = (self.bits, other.bits);
        let bits = match op {
            Op::Add => a.wrapping_add(b),
            Op::Sub => a.wrapping_sub(b),
            Op::And => a & b,
            Op::Or => a | b,
            Op::Xor => a ^ b,
            Op::Shl if b < self.width.into() => a << b,
            Op::LShr if b < self.width.into() => a >> b,
            _ => return self.rare_binary(op, other),
        };
        Word::new(self.width, bits)
    }

    #[inline(never)]
    fn rare_binary(self, op: Op, other: Word) -> Word {
        concrete::binary(op, &self.into(), &other.into()).into()
    }

    #[inline]
    pub fn compare(self, predicate: IntPredicate, other: Word) -> bool {
        match predicate {
            IntPredicate::Eq => self.bits == other.bits,
            IntPredicate::Ne => self.bits != other.bits,
            IntPredicate::Ugt => self.bits > other.bits,
            IntPredicate::Uge => self.bits >= other.bits,
            IntPredicate::Ult => self.bits < other.bits,
            IntPredicate::Ule => self.bits <= other.bits,
            IntPredicate::Sgt => self.signed() > other.signed(),
            IntPredicate::Sge => self.signed() >= other.signed(),
            IntPredicate::Slt => self.signed() < other.signed(),
            IntPredicate::Sle => self.signed() <= other.signed(),
        }
    }

    #[inline]
    pub fn resize(self, width: u32, signed: bool) -> Word {
        Word::new(width, if signed { self.signed() as u64 } else { self.bits })
    }
}

impl From<bool> for Word {
    #[inline]
    fn from(holds: bool) -> Word {
        Word { bits: holds.into(), width: 1 }
    }
}

impl From<ApInt> for Word {
    #[inline]
    fn from(number: ApInt) -> Word {
        debug_assert!(number.width() <= Word::MAX_WIDTH);
        Word { bits: number.low_u64(), width: number.width() }
    }
}

impl From<Word> for ApInt {
    #[inline]
    fn from(word: Word) -> ApInt {
        ApInt::from_u64(word.width, word.bits)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// All the numbers of a small width, and those at the edges of a larger one.
    fn samples(width: u32) -> Vec<Word> {
        let edges = [0, width.into(), 1 << (width - 1), 0x5a5a_5a5a_5a5a_5a5a];
        let near = |edge: u64| (-4..4).map(move |step| edge.wrapping_add_signed(step));
        edges.into_iter().flat_map(near).map(|bits| Word::new(width, bits)).collect()
    }

    #[test]
    fn words_agree_with_numbers_of_any_width() {
        use Op::*;
        let widths = [1, 2, 3, 4, 8, 31, 32, 63, 64];
        for a in widths.into_iter().flat_map(samples) {
            let first = ApInt::from(a);
            assert_eq!(a.is_power_of_two(), first.is_power_of_two(), "{a:?}");
            for (width, signed) in widths.into_iter().flat_map(|to| [(to, false), (to, true)]) {
                assert_eq!(a.resize(width, signed), concrete::resize(&first, width, signed).into());
            }
            for b in samples(a.width) {
                let second = ApInt::from(b);
                for op in [Add, Sub, Mul, And, Or, Xor, Shl, LShr, AShr, UDiv, SDiv, URem, SRem] {
                    let expected = concrete::binary(op, &first, &second).into();
                    assert_eq!(a.binary(op, b), expected, "{op:?} {a:?} {b:?}");
                }
                for predicate in IntPredicate::ALL {
                    let expected = first.compare(predicate, &second);
                    assert_eq!(a.compare(predicate, b), expected, "{predicate:?} {a:?} {b:?}");
                }
            }
        }
    }
}
