//! Polynomials over terms, modulo a power of two.

use smallvec::{SmallVec, smallvec};
use theriac_base::ApInt;

use crate::Term;

/// Factors in ascending order; none for the constant summand.
pub(crate) type Monomial = SmallVec<[Term; 4]>;

/// Summands in the order of their monomials, none of them zero.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Polynomial {
    width: u32,
    summands: Vec<(Monomial, ApInt)>,
}

const MAX_SUMMANDS: usize = 72;
const MAX_DEGREE: usize = 8;

impl Polynomial {
    fn new(width: u32, mut summands: Vec<(Monomial, ApInt)>) -> Polynomial {
        summands.sort_by(|a, b| a.0.cmp(&b.0));
        summands.dedup_by(|next, kept| {
            let same = next.0 == kept.0;
            if same {
                kept.1 += &next.1;
            }
            same
        });
        summands.retain(|(_, coefficient)| !coefficient.is_zero());
        Polynomial { width, summands }
    }

    pub fn constant(value: ApInt) -> Polynomial {
        Polynomial::new(value.width(), vec![(Monomial::new(), value)])
    }

    pub fn atom(term: Term, width: u32) -> Polynomial {
        Polynomial { width, summands: vec![(smallvec![term], ApInt::one(width))] }
    }

    pub fn width(&self) -> u32 {
        self.width
    }

    pub fn summands(&self) -> &[(Monomial, ApInt)] {
        &self.summands
    }

    /// The summands without the constant one.
    pub fn variable_summands(&self) -> &[(Monomial, ApInt)] {
        let has_constant = self.summands.first().is_some_and(|(factors, _)| factors.is_empty());
        &self.summands[has_constant.into()..]
    }

    pub fn constant_summand(&self) -> ApInt {
        match self.summands.first() {
            Some((factors, value)) if factors.is_empty() => value.clone(),
            _ => ApInt::zero(self.width),
        }
    }

    pub fn as_atom(&self) -> Option<Term> {
        match &self.summands[..] {
            [(factors, coefficient)] if factors.len() == 1 && coefficient.is_one() => {
                Some(factors[0])
            }
            _ => None,
        }
    }

    pub fn mentions(&self, term: Term) -> bool {
        self.summands.iter().any(|(factors, _)| factors.contains(&term))
    }

    pub fn nonlinear_count(&self) -> usize {
        self.summands.iter().filter(|(factors, _)| factors.len() > 1).count()
    }

    /// Whether it is worth keeping: expanding products could otherwise take exponential space.
    pub fn is_small(&self) -> bool {
        self.summands.len() <= MAX_SUMMANDS
            && self.summands.iter().all(|(factors, _)| factors.len() <= MAX_DEGREE)
    }

    pub fn can_multiply(&self, other: &Polynomial) -> bool {
        self.summands.len() * other.summands.len() <= 4 * MAX_SUMMANDS
    }

    pub fn filter(&self, keep: impl Fn(&Monomial, &ApInt) -> bool) -> Polynomial {
        let kept = self.summands.iter().filter(|(factors, value)| keep(factors, value));
        Polynomial { width: self.width, summands: kept.cloned().collect() }
    }

    pub fn add(&self, other: &Polynomial) -> Polynomial {
        Polynomial::new(self.width, self.summands.iter().chain(&other.summands).cloned().collect())
    }

    pub fn sub(&self, other: &Polynomial) -> Polynomial {
        self.add(&other.neg())
    }

    pub fn neg(&self) -> Polynomial {
        let negated = self.summands.iter().map(|(factors, value)| (factors.clone(), -value));
        Polynomial { width: self.width, summands: negated.collect() }
    }

    /// `-1 - self`, the bitwise complement.
    pub fn not(&self) -> Polynomial {
        Polynomial::constant(ApInt::all_ones(self.width)).sub(self)
    }

    pub fn mul(&self, other: &Polynomial) -> Polynomial {
        let mut products = Vec::with_capacity(self.summands.len() * other.summands.len());
        for (left, a) in &self.summands {
            for (right, b) in &other.summands {
                let mut factors: Monomial = left.iter().chain(right).copied().collect();
                factors.sort_unstable();
                products.push((factors, a * b));
            }
        }
        Polynomial::new(self.width, products)
    }
}
