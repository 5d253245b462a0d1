//! Turns the expressions of scalar evolution into instructions, which get no flags.

use super::Expander;
use crate::loops::SimpleLoop;
use smallvec::{SmallVec, smallvec};
use theriac_analysis::{Expr, Query, ScalarEvolution, Scev};
use theriac_base::{Flags, Op};
use theriac_ir::{Detail, Loop, Position, Type, Value, View};

/// The [`expansion_cost`] up to which an expression is worth computing for a small gain.
pub(crate) const CHEAP: u32 = 5;
const DIVISION_COST: u32 = 3;
const NEW_INDUCTION_COST: u32 = 2;

/// Returns about how many instructions an expression takes before `at`, or `None` if it cannot be
/// computed there.
#[doc(alias("isHighCostExpansion", "isSafeToExpandAt"))]
pub(crate) fn expansion_cost(
    view: View,
    scev: &ScalarEvolution,
    expr: Scev,
    at: Value,
) -> Option<u32> {
    let (mut parts, mut cost): (SmallVec<[Scev; 16]>, _) = (smallvec![expr], 0);
    let mut done = 0;
    while let Some(&part) = parts.get(done) {
        done += 1;
        if existing(view, scev, part, at).is_some() {
            continue;
        }
        cost += match *scev.expr(part) {
            Expr::Constant(_) | Expr::Cast(Op::Trunc | Op::PtrToInt | Op::Freeze, _) => 0,
            Expr::Unknown(value) if !value.is_local() || view.argument_index(value).is_some() => 0,
            Expr::Unknown(value) => {
                view.block_of(value)?;
                scev.dominators.is_available(&view, value, at).then_some(0)?
            }
            Expr::Add(constant, ref terms) => {
                let products = terms.iter().filter(|term| term.1.unsigned_abs() != 1).count();
                (terms.len() + products) as u32 - u32::from(constant == 0)
            }
            Expr::Binary(Op::UDiv, _, divisor)
                if !scev.unsigned_value(divisor)?.is_power_of_two() =>
            {
                DIVISION_COST
            }
            Expr::Binary(..) | Expr::Cast(..) => 1,
            Expr::AddRec { start, step, id } => {
                let simple = SimpleLoop::new(view, scev.forest, scev.dominators, id)?;
                simple.contains(view.block_of(at)?).then_some(())?;
                let entering = view.terminator(simple.preheader);
                expansion_cost(view, scev, start, entering)?;
                expansion_cost(view, scev, step, entering)?;
                cost += NEW_INDUCTION_COST;
                continue;
            }
        };
        for operand in scev.expr(part).operands() {
            if !parts.contains(&operand) {
                parts.push(operand);
            }
        }
    }
    Some(cost)
}

/// Returns an instruction that has computed `expr` before `at`, and that is not poison there.
fn existing(view: View, scev: &ScalarEvolution, expr: Scev, at: Value) -> Option<Value> {
    let value = scev.known_value(expr).filter(|_| !matches!(scev.expr(expr), Expr::Unknown(_)))?;
    let id = scev.forest.loop_of(view.block_of(value)?);
    let query = Query::new(view).with_dominators(scev.dominators).at(at);
    (id.is_none_or(|id| !scev.forest.is_invariant(&view, id, at))
        && scev.dominators.is_available(&view, value, at)
        && query.is_well_defined(value))
    .then_some(value)
}

/// The state of one expansion.
#[derive(Default)]
struct Parts {
    built: SmallVec<[(Scev, Value); 16]>,
    /// The expressions that are read more than once, so that all must see the same undef.
    shared: SmallVec<[Scev; 4]>,
}

impl Expander<'_, '_> {
    /// Computes an expression that has an [`expansion_cost`] here. The result is poison or undef
    /// only if one of its unknowns is. To branch on it, or to read it twice, freeze it.
    #[doc(alias = "expandCodeFor")]
    pub fn expand(&mut self, scev: &ScalarEvolution, expr: Scev) -> Value {
        let mut parts = Parts::default();
        let (mut seen, mut done): (SmallVec<[Scev; 16]>, _) = (smallvec![expr], 0);
        while let Some(&part) = seen.get(done) {
            done += 1;
            for operand in scev.expr(part).operands() {
                match seen.contains(&operand) {
                    true => parts.shared.push(operand),
                    false => seen.push(operand),
                }
            }
        }
        self.part(scev, expr, &mut parts)
    }

    fn part(&mut self, scev: &ScalarEvolution, expr: Scev, parts: &mut Parts) -> Value {
        if let Some(known) = parts.built.iter().find(|it| it.0 == expr) {
            return known.1;
        }
        let mut value = existing(self.editor.view(), scev, expr, self.before)
            .unwrap_or_else(|| self.new_part(scev, expr, parts));
        if parts.shared.contains(&expr) {
            value = self.frozen(value);
        }
        parts.built.push((expr, value));
        value
    }

    fn new_part(&mut self, scev: &ScalarEvolution, expr: Scev, parts: &mut Parts) -> Value {
        let ty = scev.ty(expr);
        match *scev.expr(expr) {
            Expr::Constant(number) => self.editor.cx.small_int(ty, number),
            Expr::Unknown(value) => value,
            Expr::Add(constant, ref terms) => {
                let mut values: SmallVec<[(Value, i64); 4]> =
                    terms.iter().map(|term| (self.part(scev, term.0, parts), term.1)).collect();
                let base = values.iter().position(|it| self.editor.ty(it.0).is_pointer());
                let base = base.map(|index| values.remove(index).0);
                let offset = self.sum(scev.offset_type(ty), constant, values);
                base.map_or(offset, |base| self.advance(base, offset))
            }
            Expr::Binary(op, first, second) => {
                let first = self.part(scev, first, parts);
                match scev.unsigned_value(second).filter(|it| it.is_power_of_two()) {
                    Some(divisor) if op == Op::UDiv => {
                        self.with_constant(Op::LShr, first, divisor.ilog2().into())
                    }
                    _ => {
                        let second = self.part(scev, second, parts);
                        let swaps = op != Op::UDiv && first.is_constant();
                        let (first, second) = if swaps { (second, first) } else { (first, second) };
                        self.binary(op, first, second)
                    }
                }
            }
            Expr::Cast(Op::Freeze, operand) => {
                let value = self.part(scev, operand, parts);
                self.well_defined(value)
            }
            Expr::Cast(op, operand) => {
                let value = self.part(scev, operand, parts);
                self.op(op, ty, &[value])
            }
            Expr::AddRec { start, step, id } => self.induction(scev, start, step, id),
        }
    }

    fn sum(
        &mut self,
        ty: Type,
        mut constant: i64,
        mut terms: SmallVec<[(Value, i64); 4]>,
    ) -> Value {
        terms.sort_by_key(|term| term.1 < 0);
        let mut total = None;
        for (value, factor) in terms {
            let product = match factor.unsigned_abs() {
                size if size.is_power_of_two() => {
                    self.with_constant(Op::Shl, value, size.ilog2().into())
                }
                size => self.with_constant(Op::Mul, value, size as i64),
            };
            total = Some(match total {
                None if factor > 0 => product,
                None => {
                    let first = self.editor.cx.small_int(ty, std::mem::take(&mut constant));
                    self.binary(Op::Sub, first, product)
                }
                Some(sum) => self.binary(if factor > 0 { Op::Add } else { Op::Sub }, sum, product),
            });
        }
        let constant = self.editor.cx.small_int(ty, constant);
        total.map_or(constant, |total| self.binary(Op::Add, total, constant))
    }

    /// Adds to an integer, or adds bytes to a pointer.
    pub fn advance(&mut self, base: Value, offset: Value) -> Value {
        match self.editor.ty(base) {
            ty if ty.is_pointer() => {
                self.build(Op::GetElementPtr, ty, Detail::Gep(Type::I8), &[base, offset])
            }
            _ => self.binary(Op::Add, base, offset),
        }
    }

    /// Adds a new induction variable. `indvars` merges it with an equal one that may be poison.
    fn induction(&mut self, scev: &ScalarEvolution, start: Scev, step: Scev, id: Loop) -> Value {
        let simple = SimpleLoop::new(self.editor.view(), scev.forest, scev.dominators, id)
            .expect("the expansion has a cost");
        let mut ahead = Expander::in_preheader(self.editor, simple);
        let (start, step) = (ahead.expand(scev, start), ahead.expand(scev, step));
        let ty = self.editor.ty(start);
        let phi = self.editor.create_phi(ty, Flags::NONE, &[(start, simple.preheader)]);
        self.editor.insert(phi, Position::Start(simple.header));
        let end = self.editor.terminator(simple.latch);
        let next = Expander::before(self.editor, end).advance(phi, step);
        self.editor.add_incoming(phi, next, simple.latch);
        self.editor.names().set_name(phi, b"indvar");
        self.editor.names().set_name(next, b"indvar.next");
        phi
    }

    /// Freezes a value that may be undef or poison, so that a branch can depend on it.
    pub fn well_defined(&mut self, value: Value) -> Value {
        match Query::new(self.editor.view()).at(self.before).is_well_defined(value) {
            true => value,
            false => self.editor.before(self.before).freeze(value),
        }
    }
}
