//! Writes a value as a sum of variables, and states what the definition of a variable says about
//! it. Both hold only if the value is not poison.

use super::linear::{Linear, Variable};
use super::system::{Prover, limits};
use theriac_base::{Flags, Op};
use theriac_ir::{Detail, Value, View};

/// How many operations deep a value is taken apart.
const MAX_DEPTH: u32 = 5;

/// Returns whether [`Prover::axioms`] may know something about a value.
pub(super) fn has_axioms(view: View, value: Value) -> bool {
    use Op::*;
    matches!(
        view.op(value),
        UMin | UMax | SMin | SMax | LShr | UDiv | URem | And | Or | USubSat | UAddSat | Abs | Trunc
    )
}

impl Prover<'_> {
    /// Takes apart the arithmetic that the flags or the facts at hand keep from wrapping.
    pub fn decompose(&mut self, value: Value, signed: bool) -> Option<Linear> {
        self.sum_of(value, signed, true, MAX_DEPTH)
    }

    /// Works like [`Prover::decompose`] without the facts, so the result holds everywhere.
    pub fn decompose_by_flags(&mut self, value: Value, signed: bool) -> Option<Linear> {
        self.sum_of(value, signed, false, MAX_DEPTH)
    }

    fn sum_of(
        &mut self,
        value: Value,
        signed: bool,
        may_prove: bool,
        depth: u32,
    ) -> Option<Linear> {
        let (view, width) = (self.view, self.width(value)?);
        if value.is_constant() {
            return match view.cx.int_value(value) {
                Some(int) if signed => int.to_i128().map(Linear::from),
                Some(int) => Some((int.low_u128() as i128).into()),
                None if view.cx.is_zero(value) => Some(0.into()),
                None if view.cx.is_undef_or_poison(value) => None,
                None => Some(self.system.variable(value, signed).into()),
            };
        }
        let exact =
            depth.checked_sub(1).and_then(|depth| self.unwrapped(value, signed, may_prove, depth));
        let sum = match exact {
            Some((sum, true)) => Some(sum),
            Some((sum, false)) if may_prove && self.fits(&sum, width, signed) => Some(sum),
            _ => None,
        };
        // A fact from where the sum was not yet known to fit has the value as a variable.
        match (sum, self.system.constrained(value, signed).filter(|_| may_prove)) {
            (Some(sum), Some(variable)) => {
                let difference = sum.minus(&variable.into())?;
                self.system.add(difference.scaled(-1)?, None);
                self.system.add(difference, None);
                Some(sum)
            }
            (Some(sum), None) => Some(sum),
            (None, _) => Some(self.system.variable(value, signed).into()),
        }
    }

    fn fits(&mut self, sum: &Linear, width: u32, signed: bool) -> bool {
        let (least, most) = limits(width, signed);
        self.is_at_most(&least.into(), sum) && self.is_at_most(sum, &most.into())
    }

    /// Returns a sum that equals the value modulo its width, and whether it is known to be equal.
    fn unwrapped(
        &mut self,
        value: Value,
        signed: bool,
        may_prove: bool,
        depth: u32,
    ) -> Option<(Linear, bool)> {
        let view = self.view;
        let (op, flags, operands) = (view.op(value), view.flags(value), view.operands(value));
        let no_wrap = if signed { Flags::NSW } else { Flags::NUW };
        let is_exact = flags.intersects(no_wrap | Flags::DISJOINT);
        let mut part =
            |index: usize, signed| self.sum_of(operands[index], signed, may_prove, depth);
        Some(match op {
            Op::Add | Op::Sub | Op::Mul | Op::Shl | Op::Trunc if !is_exact && !may_prove => {
                return None;
            }
            Op::Or if !is_exact => return None,
            // Adding a negative constant is a subtraction, in either reading.
            Op::Add if !is_exact && operands[1].is_constant() => {
                (part(0, signed)?.plus(&part(1, true)?, 1)?, false)
            }
            Op::Add | Op::Or | Op::Sub | Op::Mul | Op::Shl => {
                (combine(op, part(0, signed)?, &part(1, signed)?)?, is_exact)
            }
            Op::ZExt => (part(0, signed && flags.contains(Flags::NNEG))?, true),
            Op::SExt => (part(0, true)?, signed),
            Op::Trunc => (part(0, signed)?, is_exact),
            Op::PtrToInt if self.width(operands[0]) == self.width(value) => {
                (self.sum_of(operands[0], signed, may_prove, depth)?, true)
            }
            Op::GetElementPtr if !signed => (self.address(value, may_prove, depth)?, true),
            _ => return None,
        })
    }

    fn address(&mut self, gep: Value, may_prove: bool, depth: u32) -> Option<Linear> {
        let (view, flags) = (self.view, self.view.flags(gep));
        let Detail::Gep(source) = view.detail(gep) else { return None };
        let (base, indices) = view.operands(gep).split_first()?;
        let width = self.width(gep)?;
        let is_unsigned = flags.contains(Flags::NUW);
        // An index is truncated or sign-extended to the width of the address.
        let is_tame = |&index: &Value| match view.cx.signed_value(index) {
            Some(number) => number.unsigned_abs() < 1 << 31 && (number >= 0 || !is_unsigned),
            None => {
                self.width(index) == Some(width)
                    || self.width(index).is_some() && flags.contains(Flags::NUSW)
            }
        };
        if !flags.intersects(Flags::NUW | Flags::NUSW) || width < 32 || !indices.iter().all(is_tame)
        {
            return None;
        }
        let offsets = view.cx.gep_offsets(source, indices)?;
        let is_small = |number: u64| number < 1 << (width - 2);
        let mut sizes =
            offsets.variable.iter().map(|index| index.1).chain([offsets.constant.unsigned_abs()]);
        if !sizes.all(is_small) || is_unsigned && offsets.constant < 0 {
            return None;
        }
        drop(sizes);
        let mut sum =
            self.sum_of(*base, false, may_prove, depth)?.offset(offsets.constant.into())?;
        for (index, stride) in offsets.variable {
            let signed = !is_unsigned || self.width(index) != Some(width);
            sum =
                sum.plus(&self.sum_of(index, signed, may_prove, depth)?, stride.try_into().ok()?)?;
        }
        Some(sum)
    }

    /// Returns whether an `add`, `sub` or `mul` of these cannot overflow here.
    pub fn never_wraps(&mut self, op: Op, [left, right]: [Value; 2], signed: bool) -> bool {
        let mut sum =
            || combine(op, self.decompose(left, signed)?, &self.decompose(right, signed)?);
        sum().zip(self.width(left)).is_some_and(|(sum, width)| self.fits(&sum, width, signed))
    }

    /// Returns sums that are at most zero by a variable's definition. Each has the variable in it.
    pub fn axioms(&mut self, variable: Variable) -> &[Linear] {
        if self.system[variable].axioms.is_none() {
            let mut axioms = Vec::new();
            if has_axioms(self.view, self.system[variable].value) {
                self.find_axioms(variable, &mut axioms);
            }
            self.system.variables[variable.0 as usize].axioms = Some(axioms);
        }
        self.system[variable].axioms.as_deref().unwrap_or_default()
    }

    fn find_axioms(&mut self, variable: Variable, axioms: &mut Vec<Linear>) -> Option<()> {
        use Op::*;
        let (value, signed) = (self.system[variable].value, self.system[variable].signed);
        let (op, operands) = (self.view.op(value), self.view.function.operands(value));
        let own = Linear::from(variable);
        let first = self.decompose_by_flags(operands[0], signed)?;
        let second = self.decompose_by_flags(*operands.last()?, signed)?;
        let mut at_most = |left: &Linear, right: &Linear| axioms.extend(left.minus(right));
        match (op, signed) {
            (UMin | And, false) | (SMin, true) => {
                [first, second].iter().for_each(|other| at_most(&own, other))
            }
            (UMax | Or | UAddSat, false) | (SMax, true) => {
                [first, second].iter().for_each(|other| at_most(other, &own));
            }
            (LShr | UDiv, false) => {
                let amount = second
                    .terms
                    .is_empty()
                    .then(|| combine(if op == LShr { Shl } else { Mul }, 1.into(), &second));
                match amount.flatten().and_then(|divisor| i64::try_from(divisor.constant).ok()) {
                    Some(divisor @ 1..) => {
                        let product = own.scaled(divisor)?;
                        at_most(&product, &first);
                        at_most(&first, &product.offset((divisor - 1).into())?);
                    }
                    _ => at_most(&own, &first),
                }
            }
            (URem, false) => {
                at_most(&own, &first);
                at_most(&own.offset(1)?, &second);
            }
            (USubSat, false) => {
                at_most(&own, &first);
                at_most(&first.minus(&second)?, &own);
            }
            (Trunc, false) => at_most(&own, &first),
            (Abs, true) => at_most(&first, &own),
            _ => {}
        }
        Some(())
    }
}

/// Does arithmetic on sums, where the result is a sum too.
fn combine(op: Op, left: Linear, right: &Linear) -> Option<Linear> {
    let constant = |sum: &Linear| i64::try_from(sum.constant).ok().filter(|_| sum.terms.is_empty());
    match op {
        Op::Sub => left.plus(right, -1),
        Op::Mul => match constant(&left) {
            Some(factor) => right.scaled(factor),
            None => left.scaled(constant(right)?),
        },
        Op::Shl => left.scaled(1 << constant(right).filter(|amount| (0..63).contains(amount))?),
        _ => left.plus(right, 1),
    }
}
