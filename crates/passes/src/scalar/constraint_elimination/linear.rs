//! Sums of multiples of variables. Arithmetic that would overflow gives `None`.

use smallvec::{SmallVec, smallvec};

/// Longer sums are not formed.
const MAX_TERMS: usize = 6;

/// A value, read as signed or as unsigned.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub(super) struct Variable(pub u32);

#[derive(Clone, Default, PartialEq, Debug)]
pub(super) struct Linear {
    /// Sorted by variable. No coefficient is zero.
    pub terms: SmallVec<[(Variable, i64); 3]>,
    pub constant: i128,
}

impl From<i128> for Linear {
    fn from(constant: i128) -> Linear {
        Linear { terms: SmallVec::new(), constant }
    }
}

impl From<Variable> for Linear {
    fn from(variable: Variable) -> Linear {
        Linear { terms: smallvec![(variable, 1)], constant: 0 }
    }
}

impl Linear {
    pub fn coefficient(&self, variable: Variable) -> i64 {
        self.terms.iter().find(|term| term.0 == variable).map_or(0, |term| term.1)
    }

    pub fn offset(mut self, amount: i128) -> Option<Linear> {
        self.constant = self.constant.checked_add(amount)?;
        Some(self)
    }

    pub fn scaled(&self, factor: i64) -> Option<Linear> {
        Linear::default().plus(self, factor)
    }

    pub fn minus(&self, other: &Linear) -> Option<Linear> {
        self.clone().plus(other, -1)
    }

    /// Adds `factor` times `other`.
    pub fn plus(mut self, other: &Linear, factor: i64) -> Option<Linear> {
        for &(variable, coefficient) in &other.terms {
            let added = coefficient.checked_mul(factor)?;
            match self.terms.binary_search_by_key(&variable, |term| term.0) {
                Ok(index) => self.terms[index].1 = self.terms[index].1.checked_add(added)?,
                Err(index) => self.terms.insert(index, (variable, added)),
            }
        }
        self.terms.retain(|term| term.1 != 0);
        let is_tame =
            self.terms.len() <= MAX_TERMS && self.terms.iter().all(|term| term.1 != i64::MIN);
        self.offset(other.constant.checked_mul(factor.into())?).filter(|_| is_tame)
    }

    /// Returns the sum with the smallest coefficients that is at most zero for the same integers.
    pub fn reduced(mut self) -> Linear {
        let gcd = |a: i64, b: i64| {
            let steps = std::iter::successors(Some((a, b)), |&(a, b)| (b != 0).then(|| (b, a % b)));
            steps.last().map_or(a, |last| last.0)
        };
        let divisor = self.terms.iter().map(|term| term.1.abs()).fold(0, gcd);
        if divisor > 1 {
            self.terms.iter_mut().for_each(|term| term.1 /= divisor);
            let is_inexact = self.constant.rem_euclid(divisor.into()) != 0;
            self.constant = self.constant.div_euclid(divisor.into()) + i128::from(is_inexact);
        }
        self
    }

    /// Returns a sum without `variable` that, with `fact <= 0`, is at most zero only if this one
    /// is. The variable must have the same sign in both.
    pub fn eliminate(&self, variable: Variable, fact: &Linear) -> Option<Linear> {
        let (own, theirs) = (self.coefficient(variable).abs(), fact.coefficient(variable).abs());
        // Among integers, a multiple that stays below the factor is at most zero.
        Some(self.scaled(theirs)?.plus(fact, -own)?.offset((1 - theirs).into())?.reduced())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn value(sum: &Linear, point: [i128; 2]) -> i128 {
        let term =
            |&(variable, factor): &(Variable, i64)| point[variable.0 as usize] * i128::from(factor);
        sum.constant + sum.terms.iter().map(term).sum::<i128>()
    }

    fn random(rng: &mut fastrand::Rng) -> Linear {
        let sum = Linear::from(rng.i128(-9..=9)).plus(&Variable(0).into(), rng.i64(1..=6));
        sum.and_then(|sum| sum.plus(&Variable(1).into(), rng.i64(-6..=6))).unwrap()
    }

    #[test]
    fn reducing_and_eliminating_agree_with_evaluation() {
        let (mut rng, mut implied) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..5000 {
            let (goal, fact) = (random(&mut rng), random(&mut rng));
            let point = [rng.i128(-4..=4), rng.i128(-4..=4)];
            assert_eq!(value(&goal, point) <= 0, value(&goal.clone().reduced(), point) <= 0);
            let rest = goal.eliminate(Variable(0), &fact).unwrap();
            assert_eq!(rest.coefficient(Variable(0)), 0);
            if value(&fact, point) <= 0 && value(&rest, point) <= 0 {
                assert!(value(&goal, point) <= 0, "{goal:?} from {fact:?} at {point:?}");
                implied += 1;
            }
        }
        assert!(implied > 500);
    }
}
