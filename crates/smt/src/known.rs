//! The bits of a term that are the same under every assignment.

use theriac_base::ApInt;

use crate::term::{Kind, Node};

#[derive(Clone, Debug)]
pub(crate) struct Known {
    pub zeros: ApInt,
    pub ones: ApInt,
    /// At least this many of the highest bits are equal.
    pub sign_bits: u32,
}

impl Known {
    fn new(zeros: ApInt, ones: ApInt) -> Known {
        let sign_bits = zeros.leading_ones().max(ones.leading_ones()).max(1);
        Known { zeros, ones, sign_bits }
    }

    pub fn nothing(width: u32) -> Known {
        Known { zeros: ApInt::zero(width), ones: ApInt::zero(width), sign_bits: 1 }
    }

    pub fn exact(value: &ApInt) -> Known {
        Known::new(!value, value.clone())
    }

    fn with_zeros(width: u32, leading: u32, trailing: u32) -> Known {
        let zeros = ApInt::high_bits(width, leading) | ApInt::low_bits(width, trailing);
        Known::new(zeros, ApInt::zero(width))
    }

    fn truth(holds: bool, fails: bool) -> Known {
        Known::new(ApInt::from_bool(fails), ApInt::from_bool(holds))
    }

    fn with_sign_bits(mut self, sign_bits: u32) -> Known {
        self.sign_bits = self.sign_bits.max(sign_bits);
        self
    }

    fn map(&self, change: impl Fn(&ApInt) -> ApInt) -> Known {
        Known::new(change(&self.zeros), change(&self.ones))
    }

    fn not(&self) -> Known {
        Known { zeros: self.ones.clone(), ones: self.zeros.clone(), sign_bits: self.sign_bits }
    }

    pub fn is_exact(&self) -> bool {
        (&self.zeros | &self.ones).is_all_ones()
    }

    pub fn min(&self) -> ApInt {
        self.ones.clone()
    }

    pub fn max(&self) -> ApInt {
        !&self.zeros
    }

    fn signed_min(&self) -> ApInt {
        let width = self.ones.width();
        let by_sign_bits = ApInt::high_bits(width, self.sign_bits);
        self.min().with_bit(width - 1, !self.zeros.is_negative()).smax(&by_sign_bits)
    }

    fn signed_max(&self) -> ApInt {
        !self.not().signed_min()
    }

    pub fn leading_zeros(&self) -> u32 {
        self.zeros.leading_ones()
    }

    pub fn trailing_zeros(&self) -> u32 {
        self.zeros.trailing_ones()
    }

    /// A carry is known where the least and the greatest sum agree on it.
    fn sum(a: &Known, b: &Known, carry: bool) -> Known {
        let carry = ApInt::from_u64(a.ones.width(), carry.into());
        let (least, greatest) = (a.min() + b.min() + &carry, a.max() + b.max() + &carry);
        let carries_differ = (&least ^ a.min() ^ b.min()) ^ (&greatest ^ a.max() ^ b.max());
        let known = ((&a.zeros | &a.ones) & (&b.zeros | &b.ones)).and_not(&carries_differ);
        Known::new(known.and_not(&least), known & least)
            .with_sign_bits(a.sign_bits.min(b.sign_bits) - 1)
    }

    fn product(a: &Known, b: &Known) -> Known {
        let width = a.ones.width();
        if let Some(amount) = b.ones.exact_log2().filter(|_| b.is_exact()) {
            let zeros = a.zeros.shl(amount) | ApInt::low_bits(width, amount);
            return Known::new(zeros, a.ones.shl(amount))
                .with_sign_bits(a.sign_bits.saturating_sub(amount));
        }
        let leading = (a.leading_zeros() + b.leading_zeros()).saturating_sub(width);
        Known::with_zeros(width, leading, a.trailing_zeros() + b.trailing_zeros())
            .with_sign_bits((a.sign_bits + b.sign_bits).saturating_sub(width + 1))
    }

    pub fn of(node: &Node, [a, b, c]: [&Known; 3]) -> Known {
        let width = node.width;
        let operand_width = a.ones.width();
        let shared_sign_bits = a.sign_bits.min(b.sign_bits);
        match node.kind {
            Kind::Not => a.not(),
            Kind::And => {
                Known::new(&a.zeros | &b.zeros, &a.ones & &b.ones).with_sign_bits(shared_sign_bits)
            }
            Kind::Xor => {
                let zeros = (&a.zeros & &b.zeros) | (&a.ones & &b.ones);
                let ones = (&a.zeros & &b.ones) | (&a.ones & &b.zeros);
                Known::new(zeros, ones).with_sign_bits(shared_sign_bits)
            }
            Kind::Ite => Known::new(&b.zeros & &c.zeros, &b.ones & &c.ones)
                .with_sign_bits(b.sign_bits.min(c.sign_bits)),
            Kind::Eq => {
                Known::truth(false, a.ones.intersects(&b.zeros) || a.zeros.intersects(&b.ones))
            }
            Kind::Ult => Known::truth(a.max().ult(&b.min()), a.min().uge(&b.max())),
            Kind::Slt => Known::truth(
                a.signed_max().slt(&b.signed_min()),
                a.signed_min().sge(&b.signed_max()),
            ),
            Kind::Add => Known::sum(a, b, false),
            Kind::Sub => Known::sum(a, &b.not(), true),
            Kind::Mul => Known::product(a, b),
            Kind::UDiv if !b.ones.is_zero() => {
                Known::with_zeros(width, a.leading_zeros() + b.ones.active_bits() - 1, 0)
            }
            Kind::URem => {
                let by_divisor = if b.ones.is_zero() { 0 } else { b.leading_zeros() };
                let trailing = a.trailing_zeros().min(b.trailing_zeros());
                Known::with_zeros(width, a.leading_zeros().max(by_divisor), trailing)
            }
            Kind::UMulOverflow => {
                Known::truth(false, a.leading_zeros() + b.leading_zeros() >= operand_width)
            }
            Kind::SMulOverflow => {
                Known::truth(false, a.sign_bits + b.sign_bits > operand_width + 1)
            }
            Kind::Shl => {
                let leading = a.leading_zeros().saturating_sub(b.max().limited(width));
                Known::with_zeros(width, leading, a.trailing_zeros() + b.min().limited(width))
            }
            Kind::LShr => Known::with_zeros(width, a.leading_zeros() + b.min().limited(width), 0),
            Kind::AShr => Known::nothing(width).with_sign_bits(a.sign_bits),
            Kind::Extract { low } => a
                .map(|bits| bits.extract(low, width))
                .with_sign_bits(a.sign_bits.saturating_sub(operand_width - low - width).min(width)),
            Kind::Concat => Known::new(a.zeros.concat(&b.zeros), a.ones.concat(&b.ones)),
            Kind::SignExtend => {
                a.map(|bits| bits.sext(width)).with_sign_bits(a.sign_bits + width - operand_width)
            }
            Kind::CountOnes | Kind::LeadingZeros | Kind::TrailingZeros => {
                Known::with_zeros(width, width - (width.ilog2() + 1), 0)
            }
            Kind::Reverse { unit: 1 } => a.map(ApInt::reverse_bits),
            Kind::Reverse { .. } => a.map(ApInt::swap_bytes),
            Kind::Const | Kind::Var { .. } | Kind::UDiv | Kind::Apply(_) | Kind::Float(..) => {
                Known::nothing(width)
            }
        }
    }
}
