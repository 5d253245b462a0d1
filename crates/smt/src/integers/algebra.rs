//! Polynomials over the integers.

use std::cmp::Ordering;
use std::ops::{Add, Mul, Neg, Sub};

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{One, Zero};
use smallvec::{SmallVec, smallvec};

pub(super) type Variable = u16;

/// A product of variables, in ascending order. Monomials of higher degree are greater.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub(super) struct Monomial(pub SmallVec<[Variable; 8]>);

impl Ord for Monomial {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.0.len(), &self.0).cmp(&(other.0.len(), &other.0))
    }
}

impl PartialOrd for Monomial {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Monomial {
    pub fn times(&self, other: &Monomial) -> Monomial {
        let mut factors = self.0.clone();
        factors.extend_from_slice(&other.0);
        factors.sort_unstable();
        Monomial(factors)
    }

    pub fn over(&self, divisor: &[Variable]) -> Option<Monomial> {
        let mut factors = self.0.clone();
        for variable in divisor {
            factors.remove(factors.iter().position(|factor| factor == variable)?);
        }
        Some(Monomial(factors))
    }
}

/// Summands in ascending order, none of them zero.
#[derive(Clone, PartialEq, Eq, Hash, Debug, Default)]
pub(super) struct Sum(Vec<(Monomial, BigInt)>);

/// The greatest common divisor, or zero if there are no numbers.
pub(super) fn content<'a>(numbers: impl Iterator<Item = &'a BigInt>) -> BigInt {
    let mut divisor = BigInt::ZERO;
    for number in numbers {
        // The crate's own method takes a step for each bit, unless a division shortens the work.
        divisor = if divisor.is_zero() {
            number.gcd(&divisor)
        } else {
            divisor.gcd(&(number % &divisor))
        };
        if divisor.is_one() {
            break;
        }
    }
    divisor
}

impl Sum {
    fn new(mut summands: Vec<(Monomial, BigInt)>) -> Sum {
        summands.sort_by(|a, b| a.0.cmp(&b.0));
        summands.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            if same {
                kept.1 += &next.1;
            }
            same
        });
        summands.retain(|(_, coefficient)| !coefficient.is_zero());
        Sum(summands)
    }

    pub fn constant(value: impl Into<BigInt>) -> Sum {
        Sum::new(vec![(Monomial::default(), value.into())])
    }

    pub fn power_of_two(exponent: u32) -> Sum {
        Sum::constant(BigInt::one() << exponent)
    }

    pub fn variable(variable: Variable) -> Sum {
        Sum(vec![(Monomial(smallvec![variable]), BigInt::one())])
    }

    pub fn summands(&self) -> &[(Monomial, BigInt)] {
        &self.0
    }

    /// The summands without the constant one.
    pub fn variable_part(&self) -> &[(Monomial, BigInt)] {
        &self.0[self.0.first().is_some_and(|(monomial, _)| monomial.0.is_empty()).into()..]
    }

    pub fn constant_part(&self) -> BigInt {
        self.0
            .first()
            .filter(|(monomial, _)| monomial.0.is_empty())
            .map_or(BigInt::ZERO, |first| first.1.clone())
    }

    /// Keeps a constant that is more than a step of one, such as the modulus in a negative number.
    pub fn without_small_constant(&self) -> Sum {
        let constant = self.constant_part();
        let step = [-1, 1]
            .into_iter()
            .find(|&step| ((&constant - BigInt::from(step)) % BigInt::from(4)).is_zero());
        self - Sum::constant(step.unwrap_or(0))
    }

    /// The variables that divide the whole variable part.
    pub fn common_factors(&self) -> impl Iterator<Item = Sum> {
        let part = self.variable_part();
        let factors = part.first().into_iter().flat_map(|(monomial, _)| &monomial.0);
        let common = factors
            .filter(move |factor| part.iter().all(|(monomial, _)| monomial.0.contains(factor)));
        common.map(|&factor| Sum::variable(factor))
    }

    pub fn degree(&self) -> usize {
        self.0.last().map_or(0, |(monomial, _)| monomial.0.len())
    }

    pub fn mentions(&self, variable: Variable) -> bool {
        self.0.iter().any(|(monomial, _)| monomial.0.contains(&variable))
    }

    pub fn substitute(&self, variable: Variable, value: &Sum) -> Sum {
        let mut result = Vec::new();
        for (monomial, coefficient) in &self.0 {
            let others = monomial.0.iter().copied().filter(|&factor| factor != variable).collect();
            let rest = Sum(vec![(Monomial(others), coefficient.clone())]);
            let occurrences = monomial.0.iter().filter(|&&factor| factor == variable);
            result.extend(occurrences.fold(rest, |product, _| product * value).0);
        }
        Sum::new(result)
    }

    /// Divided by the common divisor of its variable part, with the constant rounded down: at
    /// least zero exactly when `self` is. Also whether the division was exact.
    pub fn reduced(self) -> (Sum, bool) {
        let divisor = content(self.variable_part().iter().map(|(_, coefficient)| coefficient));
        if divisor <= BigInt::one() {
            return (self, true);
        }
        let is_exact = (self.constant_part() % &divisor).is_zero();
        let divided =
            self.0.into_iter().map(|(monomial, value)| (monomial, value.div_floor(&divisor)));
        (Sum::new(divided.collect()), is_exact)
    }

    /// The multiple of `divisor` that long division finds in `self`.
    pub fn quotient(&self, divisor: &Sum) -> Sum {
        let Some((leading, scale)) = divisor.0.last() else { return Sum::default() };
        let (mut rest, mut quotient) = (self.clone(), Vec::new());
        while let Some((monomial, coefficient)) = rest.0.last().cloned() {
            match monomial.over(&leading.0).filter(|_| (&coefficient % scale).is_zero()) {
                Some(factor) => {
                    let step = Sum(vec![(factor, coefficient / scale)]);
                    rest = rest - &step * divisor;
                    quotient.extend(step.0);
                }
                None => drop(rest.0.pop()),
            }
        }
        Sum::new(quotient)
    }
}

macro_rules! operators {
    ($($Trait:ident $method:ident $apply:expr;)*) => {$(
        impl<T: std::borrow::Borrow<Sum>> $Trait<T> for &Sum {
            type Output = Sum;

            fn $method(self, other: T) -> Sum {
                let apply: fn(&Sum, &Sum) -> Vec<(Monomial, BigInt)> = $apply;
                Sum::new(apply(self, other.borrow()))
            }
        }

        impl<T: std::borrow::Borrow<Sum>> $Trait<T> for Sum {
            type Output = Sum;

            fn $method(self, other: T) -> Sum {
                $Trait::$method(&self, other)
            }
        }
    )*};
}

operators! {
    Add add |a, b| [&a.0[..], &b.0].concat();
    Sub sub |a, b| [&a.0[..], &(-b).0].concat();
    Mul mul |a, b| a.0.iter().flat_map(|(m, x)| b.0.iter().map(move |(n, y)| (m.times(n), x * y))).collect();
}

impl Neg for &Sum {
    type Output = Sum;

    fn neg(self) -> Sum {
        Sum(self.0.iter().map(|(monomial, value)| (monomial.clone(), -value)).collect())
    }
}
