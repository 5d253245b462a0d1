//! Wrapping arithmetic, and the operators on values and references.

use std::ops;

use num_bigint::BigUint;

use super::ApInt;

macro_rules! operators {
    ($($Trait:ident $method:ident $Assign:ident $assign:ident: $apply:expr;)*) => {$(
        operators!(@one $Trait $method &ApInt, &ApInt, $apply);
        operators!(@one $Trait $method &ApInt, ApInt, $apply);
        operators!(@one $Trait $method ApInt, &ApInt, $apply);
        operators!(@one $Trait $method ApInt, ApInt, $apply);

        impl<T: std::borrow::Borrow<ApInt>> ops::$Assign<T> for ApInt {
            #[inline]
            fn $assign(&mut self, other: T) {
                *self = ops::$Trait::$method(&*self, other.borrow());
            }
        }
    )*};
    (@one $Trait:ident $method:ident $Left:ty, $Right:ty, $apply:expr) => {
        impl ops::$Trait<$Right> for $Left {
            type Output = ApInt;

            #[inline]
            fn $method(self, other: $Right) -> ApInt {
                let apply: fn(&ApInt, &ApInt) -> ApInt = $apply;
                apply(std::borrow::Borrow::borrow(&self), std::borrow::Borrow::borrow(&other))
            }
        }
    };
}

operators! {
    Add add AddAssign add_assign: ApInt::wrapping_add;
    Sub sub SubAssign sub_assign: ApInt::wrapping_sub;
    Mul mul MulAssign mul_assign: ApInt::wrapping_mul;
    BitAnd bitand BitAndAssign bitand_assign: ApInt::and;
    BitOr bitor BitOrAssign bitor_assign: ApInt::or;
    BitXor bitxor BitXorAssign bitxor_assign: ApInt::xor;
}

impl ops::Neg for &ApInt {
    type Output = ApInt;

    #[inline]
    fn neg(self) -> ApInt {
        ApInt::zero(self.width()) - self
    }
}

impl ops::Neg for ApInt {
    type Output = ApInt;

    #[inline]
    fn neg(self) -> ApInt {
        -&self
    }
}

impl ApInt {
    #[inline]
    pub fn and(&self, other: &Self) -> Self {
        self.bitwise(other, |a, b| a & b)
    }

    #[inline]
    pub fn or(&self, other: &Self) -> Self {
        self.bitwise(other, |a, b| a | b)
    }

    #[inline]
    pub fn xor(&self, other: &Self) -> Self {
        self.bitwise(other, |a, b| a ^ b)
    }

    #[inline]
    pub fn wrapping_add(&self, other: &Self) -> Self {
        match self.inline_pair(other) {
            Some((a, b)) => Self::from_u128(self.width(), a.wrapping_add(b)),
            None => self.ripple(other, u64::carrying_add),
        }
    }

    #[inline]
    pub fn wrapping_sub(&self, other: &Self) -> Self {
        match self.inline_pair(other) {
            Some((a, b)) => Self::from_u128(self.width(), a.wrapping_sub(b)),
            None => self.ripple(other, u64::borrowing_sub),
        }
    }

    fn ripple(&self, other: &Self, step: fn(u64, u64, bool) -> (u64, bool)) -> Self {
        let mut carry = false;
        Self::from_word_fn(self.width(), |index| {
            let word;
            (word, carry) = step(self.word(index), other.word(index), carry);
            word
        })
    }

    #[inline]
    pub fn wrapping_mul(&self, other: &Self) -> Self {
        match self.inline_pair(other) {
            Some((a, b)) => Self::from_u128(self.width(), a.wrapping_mul(b)),
            None => Self::from_big(self.width(), &(self.to_big() * other.to_big())),
        }
    }

    /// Computes `self + 1`.
    #[inline]
    pub fn incremented(&self) -> Self {
        self + Self::one(self.width())
    }

    /// Computes `self - 1`.
    #[inline]
    pub fn decremented(&self) -> Self {
        self - Self::one(self.width())
    }

    /// Computes the absolute value. The signed minimum is unchanged, which is right when read as
    /// unsigned.
    #[inline]
    pub fn abs(&self) -> Self {
        if self.is_negative() { -self } else { self.clone() }
    }

    /// Returns the quotient and the remainder. Like every division, it panics if `divisor` is zero.
    pub fn udivrem(&self, divisor: &Self) -> (Self, Self) {
        let quotient = self.udiv(divisor);
        let remainder = self - &quotient * divisor;
        (quotient, remainder)
    }

    pub fn udiv(&self, divisor: &Self) -> Self {
        match self.inline_pair(divisor) {
            Some((a, b)) => Self::from_u128(self.width(), a / b),
            None => Self::from_big(self.width(), &(self.to_big() / divisor.to_big())),
        }
    }

    pub fn urem(&self, divisor: &Self) -> Self {
        self.udivrem(divisor).1
    }

    /// Divides, rounding towards zero. The signed minimum divided by -1 wraps.
    pub fn sdiv(&self, divisor: &Self) -> Self {
        let quotient = self.abs().udiv(&divisor.abs());
        if self.is_negative() == divisor.is_negative() { quotient } else { -quotient }
    }

    /// Computes the remainder, which has the sign of `self`.
    pub fn srem(&self, divisor: &Self) -> Self {
        self - self.sdiv(divisor) * divisor
    }

    /// Returns the value that gives 1 when multiplied by `self`, which exists if `self` is odd.
    pub fn multiplicative_inverse(&self) -> Option<Self> {
        if !self.bit(0) {
            return None;
        }
        // Newton's iteration doubles the number of correct low bits.
        let two = Self::from_u64(self.width(), 2);
        let mut inverse = self.clone();
        for _ in 0..self.width().ilog2() {
            inverse = &inverse * (&two - self * &inverse);
        }
        Some(inverse)
    }

    /// Returns the unsigned square root, rounded down.
    pub fn isqrt(&self) -> Self {
        Self::from_big(self.width(), &self.to_big().sqrt())
    }

    pub(super) fn to_big(&self) -> BigUint {
        BigUint::from_bytes_le(&self.to_le_bytes())
    }

    pub(super) fn from_big(width: u32, value: &BigUint) -> Self {
        Self::from_words(width, &value.to_u64_digits())
    }
}
