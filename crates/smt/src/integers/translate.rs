//! Terms as constraints on their unsigned values, in the case that an assignment picks.

use num_bigint::BigUint;
use rustc_hash::FxHashMap;
use theriac_base::ApInt;

use super::algebra::{Sum, Variable};
use super::system::{Constraint, Guards, System};
use crate::blast::{Blaster, Lit, Word};
use crate::solver::Assignment;
use crate::term::Kind;
use crate::{Term, Terms, Unknown};

/// Wider terms are left as unknowns without constraints.
const MAX_WIDTH: u32 = 1024;

/// The later a kind of variable is listed, the sooner it is eliminated.
#[derive(Clone, Copy)]
enum Rank {
    Power,
    Remainder,
    Quotient,
    Term,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Divisor {
    Term(Term),
    /// Two to the power of a term.
    Power(Term),
    Bits(u32),
}

pub(super) struct Translator<'a> {
    t: &'a Terms,
    blaster: &'a mut Blaster,
    assignment: &'a mut Assignment,
    system: System,
    guards: Vec<Lit>,
    /// Whether signs matter to any of the terms.
    is_signed: bool,
    values: FxHashMap<Term, Sum>,
    powers: FxHashMap<Term, Sum>,
    divisions: FxHashMap<(Term, Divisor), [Sum; 2]>,
}

/// A step that is left out, for want of room for another guard or because a limit was met.
struct Skipped;

type Step<T = ()> = Result<T, Skipped>;

fn number(value: &ApInt) -> Sum {
    Sum::constant(BigUint::from_bytes_le(&value.to_le_bytes()))
}

fn one() -> Sum {
    Sum::constant(1)
}

impl<'a> Translator<'a> {
    /// The constraints, and the gate for each guard.
    pub fn translate(
        t: &'a Terms,
        blaster: &'a mut Blaster,
        assignment: &'a mut Assignment,
        terms: &[Term],
    ) -> Result<(System, Vec<Lit>), Unknown> {
        let is_signed = terms.iter().map(|&term| t.node(term)).any(|node| match node.kind {
            Kind::Extract { low } => low == t.width(node.args[0]) - 1,
            kind => matches!(kind, Kind::Slt | Kind::SMulOverflow | Kind::SignExtend | Kind::AShr),
        });
        let (system, guards, values, powers, divisions) = Default::default();
        let mut this = Translator {
            t,
            blaster,
            assignment,
            system,
            guards,
            is_signed,
            values,
            powers,
            divisions,
        };
        for &term in terms {
            let node = t.node(term);
            let is_narrow = node.operands().iter().chain([&term]).all(|&x| t.width(x) <= MAX_WIDTH);
            if is_narrow && this.define(term).is_err() {
                break;
            }
        }
        this.blaster.gates.check_limits()?;
        Ok((this.system, this.guards))
    }

    fn variable(&mut self, rank: Rank) -> Sum {
        self.system.ranks.push(rank as u8);
        Sum::variable(self.system.ranks.len() as Variable - 1)
    }

    fn at_least(&mut self, a: &Sum, b: &Sum, guards: Guards) {
        self.system.inequalities.push(Constraint { sum: a - b, guards });
    }

    fn equal(&mut self, a: &Sum, b: &Sum, guards: Guards) {
        self.system.equations.push(Constraint { sum: a - b, guards });
    }

    /// `a < b` if `is_less`, else `a >= b`.
    fn order(&mut self, a: &Sum, b: &Sum, (is_less, guards): (bool, Guards)) {
        if is_less { self.at_least(b, &(a + one()), guards) } else { self.at_least(a, b, guards) }
    }

    fn value(&mut self, term: Term) -> Sum {
        if let Some(value) = self.values.get(&term) {
            return value.clone();
        }
        let (least, greatest) = self.t.unsigned_bounds(term);
        let value = if least == greatest { number(&least) } else { self.variable(Rank::Term) };
        self.at_least(&value, &number(&least), 0);
        self.at_least(&number(&greatest), &value, 0);
        self.values.insert(term, value.clone());
        value
    }

    fn word(&mut self, term: Term) -> Step<Word> {
        self.blaster.blast(self.t, term).map_err(|_| Skipped)
    }

    /// The value of `gate`, and the guard that it has that value.
    fn guard(&mut self, gate: Lit) -> Step<(bool, Guards)> {
        let holds = self.assignment.word_value(&self.blaster.gates, &[gate]).is_one();
        let guard = gate.invert_if(!holds);
        if guard == Lit::TRUE {
            return Ok((holds, 0));
        }
        let index = self.guards.iter().position(|&known| known == guard).unwrap_or_else(|| {
            self.guards.push(guard);
            self.guards.len() - 1
        });
        Ok((holds, Guards::checked_shl(1, index as u32).ok_or(Skipped)?))
    }

    fn truth(&mut self, condition: Term) -> Step<(bool, Guards)> {
        let gate = self.word(condition)?[0];
        self.guard(gate)
    }

    fn is_less(&mut self, a: Term, b: Term) -> Step<(bool, Guards)> {
        let (a, b) = (self.word(a)?, self.word(b)?);
        let gate = self.blaster.gates.less(&a, &b, false);
        self.guard(gate)
    }

    /// Whether the term is zero in the assignment. This also adds that as a constraint.
    fn is_zero(&mut self, term: Term) -> Step<(bool, Guards)> {
        let (word, value) = (self.word(term)?, self.value(term));
        let gate = !self.blaster.gates.any(&word);
        let case = self.guard(gate)?;
        self.order(&value, &one(), case);
        Ok(case)
    }

    /// Whether the term is negative in the assignment. This also adds that as a constraint.
    fn is_negative(&mut self, term: Term) -> Step<(bool, Guards)> {
        let (word, value) = (self.word(term)?, self.value(term));
        let (is_negative, guards) = self.guard(word[word.len() - 1])?;
        self.order(&value, &Sum::power_of_two(word.len() as u32 - 1), (!is_negative, guards));
        Ok((is_negative, guards))
    }

    fn signed(&mut self, term: Term) -> Step<(Sum, Guards)> {
        let (is_negative, guards) = self.is_negative(term)?;
        let value = self.value(term);
        Ok((
            if is_negative { value - Sum::power_of_two(self.t.width(term)) } else { value },
            guards,
        ))
    }

    fn define(&mut self, term: Term) -> Step {
        let (t, node) = (self.t, self.t.node(term));
        let [a, b, c] = node.args;
        let modulus = Sum::power_of_two(node.width);
        let wrap = |wraps: bool| if wraps { modulus.clone() } else { Sum::default() };
        let (meaning, guards) = match node.kind {
            Kind::Eq | Kind::Ult | Kind::Slt => return self.comparison(term),
            Kind::UMulOverflow | Kind::SMulOverflow => return self.overflow(term),
            Kind::Extract { low } if low == t.width(a) - 1 => return self.is_negative(a).map(drop),
            Kind::Not => (&modulus - one() - self.value(a), 0),
            Kind::Ite => {
                let (is_true, guards) = self.truth(a)?;
                (self.value(if is_true { b } else { c }), guards)
            }
            Kind::Add => {
                let (carries, guards) = self.is_less(term, a)?;
                (self.value(a) + self.value(b) - wrap(carries), guards)
            }
            Kind::Sub => {
                let (borrows, guards) = self.is_less(a, b)?;
                (self.value(a) - self.value(b) + wrap(borrows), guards)
            }
            Kind::Mul => return self.product(term, a, b),
            Kind::UDiv | Kind::URem => {
                let (by_zero, guards) = self.is_zero(b)?;
                let results = match by_zero {
                    true => [&modulus - one(), self.value(a)],
                    false => self.division(a, Divisor::Term(b), guards),
                };
                (results[usize::from(node.kind == Kind::URem)].clone(), guards)
            }
            Kind::Shl | Kind::LShr | Kind::AShr => return self.shift(term),
            Kind::Extract { low } => (self.bits(a, low, node.width), 0),
            Kind::Concat => (self.value(a) * Sum::power_of_two(t.width(b)) + self.value(b), 0),
            Kind::SignExtend => {
                let (is_negative, guards) = self.is_negative(a)?;
                (self.signed(a)?.0 + wrap(is_negative), guards)
            }
            Kind::Xor if t.as_const(b).is_some_and(|mask| mask.is_signed_min()) => {
                let (value, guards) = self.signed(a)?;
                (value + self.value(b), guards)
            }
            Kind::Xor if node.width > 1 => {
                let both = self.value(t.and(a, b));
                (self.value(a) + self.value(b) - &both - both, 0)
            }
            Kind::And => return self.mask(term, a, b),
            _ => return Ok(()),
        };
        let value = self.value(term);
        self.equal(&value, &meaning, guards);
        if node.width == 1 {
            self.is_zero(term)?;
        }
        Ok(())
    }

    fn comparison(&mut self, term: Term) -> Step {
        let node = self.t.node(term);
        let ([a, b, _], (holds, guards)) = (node.args, self.truth(term)?);
        let (x, y) = (self.value(a), self.value(b));
        match node.kind {
            Kind::Ult => self.order(&x, &y, (holds, guards)),
            Kind::Slt => {
                let ((x, first), (y, second)) = (self.signed(a)?, self.signed(b)?);
                self.order(&x, &y, (holds, guards | first | second));
            }
            _ if holds => self.equal(&x, &y, guards),
            _ => match self.is_less(a, b)? {
                (true, less) => self.order(&x, &y, (true, less)),
                (false, not_less) => self.order(&y, &x, (true, guards | not_less)),
            },
        }
        Ok(())
    }

    fn overflow(&mut self, term: Term) -> Step {
        let node = self.t.node(term);
        let ([a, b, _], (overflows, guards)) = (node.args, self.truth(term)?);
        let (wrapped, width) = (self.t.mul(a, b), self.t.width(a));
        self.is_zero(a)?;
        self.is_zero(b)?;
        if node.kind == Kind::UMulOverflow {
            let exact = self.value(a) * self.value(b);
            if overflows {
                self.at_least(&exact, &Sum::power_of_two(width), guards);
            } else {
                let wrapped = self.value(wrapped);
                self.equal(&wrapped, &exact, guards);
            }
            return Ok(());
        }
        let ((x, first), (y, second)) = (self.signed(a)?, self.signed(b)?);
        let (exact, guards, limit) = (x * y, guards | first | second, Sum::power_of_two(width - 1));
        if !overflows {
            let (wrapped, third) = self.signed(wrapped)?;
            self.equal(&wrapped, &exact, guards | third);
        } else if self.is_negative(a)?.0 == self.is_negative(b)?.0 {
            self.at_least(&exact, &limit, guards);
        } else {
            self.order(&exact, &-&limit, (true, guards));
        }
        Ok(())
    }

    /// `term` is `exact` less some multiple of its modulus.
    fn wrapped(&mut self, term: Term, exact: &Sum, guards: Guards) {
        let (value, wraps) = (self.value(term), self.variable(Rank::Quotient));
        self.at_least(&wraps, &Sum::default(), 0);
        self.equal(&value, &(exact - &wraps * Sum::power_of_two(self.t.width(term))), guards);
        self.system.probes.push(wraps);
    }

    fn product(&mut self, term: Term, a: Term, b: Term) -> Step {
        let exact = self.value(a) * self.value(b);
        self.wrapped(term, &exact, 0);
        for factor in [a, b].into_iter().filter(|&factor| !self.t.is_const(factor)) {
            self.is_zero(factor)?;
            let value = self.value(factor);
            self.system.divisors.push(value);
        }
        if self.is_signed {
            let excess = self.signed(a)?.0 * self.signed(b)?.0 - self.signed(term)?.0;
            self.system.probes.push(excess);
        }
        Ok(())
    }

    /// Quotient and remainder. Under `guards` the divisor is positive.
    fn division(&mut self, a: Term, by: Divisor, guards: Guards) -> [Sum; 2] {
        if let Some(results) = self.divisions.get(&(a, by)) {
            return results.clone();
        }
        let divisor = match by {
            Divisor::Term(b) => self.value(b),
            Divisor::Power(amount) => self.powers[&amount].clone(),
            Divisor::Bits(count) => Sum::power_of_two(count),
        };
        let dividend = self.value(a);
        let (quotient, remainder) = (self.variable(Rank::Quotient), self.variable(Rank::Remainder));
        self.at_least(&quotient, &Sum::default(), 0);
        self.at_least(&remainder, &Sum::default(), 0);
        self.order(&remainder, &divisor, (true, guards));
        self.equal(&dividend, &(&quotient * &divisor + &remainder), guards);
        self.system.divisors.push(divisor);
        self.system.probes.push(quotient.clone());
        self.divisions.entry((a, by)).or_insert([quotient, remainder]).clone()
    }

    fn bits(&mut self, a: Term, low: u32, count: u32) -> Sum {
        let mut above = |position| match position {
            0 => self.value(a),
            _ if position == self.t.width(a) => Sum::default(),
            _ => self.division(a, Divisor::Bits(position), 0)[0].clone(),
        };
        above(low) - above(low + count) * Sum::power_of_two(count)
    }

    /// Two to the power of `amount`, if that is less than the width.
    fn power(&mut self, amount: Term, depth: u32) -> Step<Option<(Sum, Guards)>> {
        let (t, width) = (self.t, self.t.width(amount));
        let (true, guards) = self.is_less(amount, t.int(width, width.into()))? else {
            return Ok(None);
        };
        if let Some(known) = self.powers.get(&amount) {
            return Ok(Some((known.clone(), guards)));
        }
        let power = match t.as_const(amount) {
            Some(exponent) => Sum::power_of_two(exponent.limited(width)),
            None => self.variable(Rank::Power),
        };
        self.at_least(&power, &one(), 0);
        self.at_least(&Sum::power_of_two(width - 1), &power, guards);
        self.powers.insert(amount, power.clone());
        let node = t.node(amount);
        let [whole, first, second] = match node.kind {
            Kind::Add => [amount, node.args[0], node.args[1]],
            Kind::Sub => [node.args[0], node.args[1], amount],
            _ => return Ok(Some((power, guards))),
        };
        if depth > 0
            && let (Some(w), Some(f), Some(s)) = (
                self.power(whole, depth - 1)?,
                self.power(first, depth - 1)?,
                self.power(second, depth - 1)?,
            )
        {
            // Two amounts in range cannot wrap.
            self.equal(&w.0, &(f.0 * s.0), w.1 | f.1 | s.1);
        }
        Ok(Some((power, guards)))
    }

    fn shift(&mut self, term: Term) -> Step {
        let node = self.t.node(term);
        let [a, amount, _] = node.args;
        let Some((power, guards)) = self.power(amount, 2)? else { return Ok(()) };
        let value = self.value(term);
        match node.kind {
            Kind::Shl if self.t.exponent_of(term).is_some() => self.equal(&value, &power, guards),
            Kind::Shl => {
                let exact = self.value(a) * &power;
                self.wrapped(term, &exact, guards);
                self.is_zero(a)?;
                if self.is_signed {
                    let excess = self.signed(a)?.0 * power - self.signed(term)?.0;
                    self.system.probes.push(excess);
                }
            }
            Kind::LShr => {
                let [quotient, _] = self.division(a, Divisor::Power(amount), guards);
                self.equal(&value, &quotient, guards);
            }
            _ => {
                let ((dividend, first), (quotient, second)) = (self.signed(a)?, self.signed(term)?);
                let (remainder, guards) = (self.variable(Rank::Remainder), guards | first | second);
                self.at_least(&remainder, &Sum::default(), 0);
                self.order(&remainder, &power, (true, 0));
                self.equal(&dividend, &(quotient * &power + remainder), guards);
                self.system.divisors.push(power);
            }
        }
        Ok(())
    }

    fn mask(&mut self, term: Term, a: Term, b: Term) -> Step {
        let (t, value) = (self.t, self.value(term));
        if let Some(mask) = t.as_const(b).filter(ApInt::is_shifted_mask) {
            let low = mask.trailing_zeros();
            let kept = self.bits(a, low, mask.count_ones()) * Sum::power_of_two(low);
            self.equal(&value, &kept, 0);
            return Ok(());
        }
        for (a, b) in [(a, b), (b, a)] {
            if let Some(amount) = t.exponent_of(t.add(b, t.int(t.width(b), 1)))
                && let Some((_, guards)) = self.power(amount, 2)?
            {
                let [_, remainder] = self.division(a, Divisor::Power(amount), guards);
                self.equal(&value, &remainder, guards);
                return Ok(());
            }
        }
        let (x, y) = (self.value(a), self.value(b));
        if let (Some(a), Some(b)) = (t.negated(a), t.negated(b)) {
            let either = self.value(a) + self.value(b) - self.value(t.and(a, b));
            self.equal(&(&value + either + one()), &Sum::power_of_two(t.width(a)), 0);
        }
        self.at_least(&x, &value, 0);
        self.at_least(&y, &value, 0);
        self.order(&(x + y - value), &Sum::power_of_two(t.width(a)), (true, 0));
        Ok(())
    }
}
