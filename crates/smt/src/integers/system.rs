//! Shows that polynomial constraints have no integer solution.
//!
//! Equations eliminate variables. Inequalities are multiplied with each other, as far as that
//! makes no new monomials, and handed to the simplex. Where that is not enough, integers help: if
//! some `g` can be neither at least 1 nor at most -1, then `g = 0` is a new equation.

use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};
use rustc_hash::{FxHashMap, FxHashSet};

use super::algebra::{Monomial, Sum, Variable};
use super::simplex::Tableau;
use crate::Limits;

/// A set of guards, by their indices.
pub(super) type Guards = u128;

const MAX_SUMMANDS: usize = 40;
const MAX_DEGREE: usize = 6;
const MAX_PRODUCTS: usize = 500;
const MAX_PROBES: usize = 60;

#[derive(Clone, Debug)]
pub(super) struct Constraint {
    pub sum: Sum,
    pub guards: Guards,
}

#[derive(Clone, Default)]
pub(super) struct System {
    /// Each sum is zero.
    pub equations: Vec<Constraint>,
    /// Each sum is at least zero.
    pub inequalities: Vec<Constraint>,
    /// Sums that are likely to be zero, or to have one sign.
    pub probes: Vec<Sum>,
    /// Their multiples in the constraints make more probes.
    pub divisors: Vec<Sum>,
    /// The rank of each variable. Of those that an equation could eliminate, the highest goes.
    pub ranks: Vec<u8>,
}

/// `Err` is a contradiction, with the guards that it rests on.
type Progress<T> = Result<T, Guards>;

fn is_small(sum: &Sum) -> bool {
    sum.summands().len() <= MAX_SUMMANDS && sum.degree() <= MAX_DEGREE
}

impl System {
    /// Guards under which there is no solution.
    pub fn refute(mut self, limits: &Limits) -> Option<Guards> {
        self.search(limits).err()
    }

    fn search(&mut self, limits: &Limits) -> Progress<()> {
        let mut budget = MAX_PROBES;
        let mut failed: FxHashSet<Sum> = FxHashSet::default();
        let mut has_learnt = false;
        'restart: loop {
            self.simplify()?;
            let closure = Closure::of(self)?;
            for probe in self.all_probes() {
                let bounds = [&probe - Sum::constant(1), -&probe - Sum::constant(1)];
                if failed.contains(&probe) {
                    continue;
                }
                if budget == 0 || limits.check_bytes(0).is_err() {
                    return Ok(());
                }
                budget -= 1;
                let refuted = bounds.map(|bound| closure.suppose(bound).err());
                failed.insert(probe.clone());
                match refuted {
                    [Some(above), Some(below)] => {
                        self.equations.push(Constraint { sum: probe, guards: above | below });
                        has_learnt = true;
                        continue 'restart;
                    }
                    [Some(guards), None] => has_learnt |= self.learn(-&probe, guards),
                    [None, Some(guards)] => has_learnt |= self.learn(probe, guards),
                    [None, None] => {}
                }
            }
            if !std::mem::take(&mut has_learnt) {
                return Ok(());
            }
            failed.clear();
        }
    }

    /// Returns whether the inequality is new.
    fn learn(&mut self, sum: Sum, guards: Guards) -> bool {
        let implies = |old: &Constraint| {
            old.sum.variable_part() == sum.variable_part()
                && old.sum.constant_part() <= sum.constant_part()
        };
        let is_new = !self.inequalities.iter().any(implies);
        if is_new {
            self.inequalities.push(Constraint { sum, guards });
        }
        is_new
    }

    fn simplify(&mut self) -> Progress<()> {
        loop {
            self.eliminate_variables()?;
            if !self.tighten()? {
                return Ok(());
            }
        }
    }

    fn eliminate_variables(&mut self) -> Progress<()> {
        let mut index = 0;
        while index < self.equations.len() {
            let Constraint { sum, guards } = self.equations.remove(index);
            let (sum, is_exact) = sum.reduced();
            if !is_exact || sum.degree() == 0 && !sum.constant_part().is_zero() {
                return Err(guards);
            }
            match self.solve(&sum) {
                Some((variable, value)) => {
                    self.substitute(variable, &value, guards);
                    index = 0;
                }
                None if sum.degree() == 0 => {}
                None => {
                    self.equations.insert(index, Constraint { sum, guards });
                    index += 1;
                }
            }
        }
        Ok(())
    }

    /// A variable, and the value that it has if `sum` is zero.
    fn solve(&self, sum: &Sum) -> Option<(Variable, Sum)> {
        let solvable = sum.summands().iter().filter_map(|(monomial, coefficient)| {
            let &[variable] = &monomial.0[..] else { return None };
            let is_alone =
                sum.summands().iter().filter(|other| other.0.0.contains(&variable)).count() == 1;
            (is_alone && coefficient.abs().is_one()).then_some((variable, coefficient))
        });
        let (variable, sign) =
            solvable.max_by_key(|&(variable, _)| (self.ranks[usize::from(variable)], variable))?;
        Some((variable, Sum::variable(variable) - sum * Sum::constant(sign.clone())))
    }

    fn substitute(&mut self, variable: Variable, value: &Sum, guards: Guards) {
        for constraints in [&mut self.equations, &mut self.inequalities] {
            for constraint in
                constraints.iter_mut().filter(|constraint| constraint.sum.mentions(variable))
            {
                constraint.sum = constraint.sum.substitute(variable, value);
                constraint.guards |= guards;
            }
            constraints.retain(|constraint| is_small(&constraint.sum));
        }
        for sums in [&mut self.probes, &mut self.divisors] {
            for sum in sums.iter_mut().filter(|sum| sum.mentions(variable)) {
                *sum = sum.substitute(variable, value);
            }
            sums.retain(is_small);
        }
    }

    /// Keeps the strongest of parallel inequalities. Returns whether two made an equation.
    fn tighten(&mut self) -> Progress<bool> {
        let mut kept: Vec<Constraint> = Vec::new();
        let mut positions: FxHashMap<Sum, usize> = FxHashMap::default();
        let direction = |sum: &Sum| sum - Sum::constant(sum.constant_part());
        for Constraint { sum, guards } in self.inequalities.drain(..) {
            let new = Constraint { sum: sum.reduced().0, guards };
            if new.sum.degree() == 0 {
                (new.sum.constant_part() >= BigInt::ZERO).then_some(()).ok_or(guards)?;
                continue;
            }
            let position = *positions.entry(direction(&new.sum)).or_insert(kept.len());
            let weakness = |constraint: &Constraint| {
                (constraint.sum.constant_part(), constraint.guards.count_ones())
            };
            match kept.get_mut(position) {
                Some(old) if weakness(&new) < weakness(old) => *old = new,
                Some(_) => {}
                None => kept.push(new),
            }
        }
        let mut has_equation = false;
        for (position, constraint) in kept.iter().enumerate() {
            let Some(&opposite) = positions.get(&-&direction(&constraint.sum)) else { continue };
            let guards = constraint.guards | kept[opposite].guards;
            let room = constraint.sum.constant_part() + kept[opposite].sum.constant_part();
            if room < BigInt::ZERO {
                return Err(guards);
            }
            if room.is_zero() && position < opposite && self.solve(&constraint.sum).is_some() {
                self.equations.push(Constraint { sum: constraint.sum.clone(), guards });
                has_equation = true;
            }
        }
        self.inequalities = kept;
        Ok(has_equation)
    }

    fn all_probes(&self) -> Vec<Sum> {
        let mut multiples = Vec::new();
        for Constraint { sum, .. } in self.equations.iter().chain(&self.inequalities) {
            for divisor in self.divisors.iter().cloned().chain(sum.common_factors()) {
                let quotient = sum.quotient(&divisor);
                if quotient.variable_part().len() > 1 && sum.degree() > divisor.degree() {
                    multiples.push(quotient.without_small_constant());
                }
            }
        }
        multiples.sort_by_key(|sum| (sum.degree(), sum.summands().len()));
        let mut seen = FxHashSet::default();
        let reduced = self.probes.iter().cloned().chain(multiples).map(|sum| sum.reduced().0);
        reduced
            .filter(|sum| sum.degree() > 0 && !seen.contains(&-sum) && seen.insert(sum.clone()))
            .collect()
    }
}

/// The inequalities of a system, with their products.
struct Closure {
    /// The monomials of the system, and all that divide them.
    monomials: FxHashSet<Monomial>,
    constraints: Vec<Constraint>,
    /// A tableau with a solution of the constraints, from which each supposition starts.
    tableau: Tableau,
}

impl Closure {
    fn of(system: &System) -> Progress<Closure> {
        let mut constraints = system.inequalities.clone();
        for equation in &system.equations {
            constraints.extend([equation.clone(), Constraint { sum: -&equation.sum, ..*equation }]);
        }
        constraints.sort_by_key(|constraint| constraint.guards.count_ones());
        let mut monomials = FxHashSet::default();
        let summands = constraints.iter().flat_map(|constraint| constraint.sum.summands());
        let mut stack: Vec<Monomial> = summands.map(|summand| summand.0.clone()).collect();
        while let Some(monomial) = stack.pop() {
            if monomials.insert(monomial.clone()) {
                stack.extend(monomial.0.iter().filter_map(|&factor| monomial.over(&[factor])));
            }
        }
        let mut closure = Closure { monomials, constraints, tableau: Tableau::default() };
        let given = closure.constraints.len();
        // Each product has its given factors in ascending order, so that none comes twice.
        let mut last_factor: Vec<usize> = (0..given).collect();
        let mut next = 0;
        while next < closure.constraints.len() && closure.constraints.len() < given + MAX_PRODUCTS {
            for factor in last_factor[next]..given {
                if let Some(product) =
                    closure.product(&closure.constraints[next], &closure.constraints[factor])
                {
                    closure.constraints.push(product);
                    last_factor.push(factor);
                }
            }
            next += 1;
        }
        check(&mut closure.tableau, &closure.constraints.iter().collect::<Vec<_>>())?;
        Ok(closure)
    }

    fn product(&self, a: &Constraint, b: &Constraint) -> Option<Constraint> {
        let fits = |(m, _): &(Monomial, BigInt)| {
            b.sum.variable_part().iter().rev().all(|(n, _)| self.monomials.contains(&m.times(n)))
        };
        a.sum
            .variable_part()
            .iter()
            .rev()
            .all(fits)
            .then(|| Constraint { sum: &a.sum * &b.sum, guards: a.guards | b.guards })
    }

    /// Looks for a contradiction, supposing that `sum` is at least zero.
    fn suppose(&self, sum: Sum) -> Progress<()> {
        let supposed = Constraint { sum, guards: 0 };
        let products: Vec<_> =
            self.constraints.iter().filter_map(|other| self.product(&supposed, other)).collect();
        let all: Vec<&Constraint> =
            self.constraints.iter().chain([&supposed]).chain(&products).collect();
        check(&mut self.tableau.clone(), &all)
    }
}

fn check(tableau: &mut Tableau, constraints: &[&Constraint]) -> Progress<()> {
    let sums: Vec<&Sum> = constraints.iter().map(|constraint| &constraint.sum).collect();
    match tableau.contradiction(&sums) {
        Some(used) => {
            Err(used.into_iter().fold(0, |guards, index| guards | constraints[index].guards))
        }
        None => Ok(()),
    }
}
