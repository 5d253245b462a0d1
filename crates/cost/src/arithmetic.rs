//! Binary operations, comparisons and selects.

use crate::model::variable_vectors;
use crate::operand::{Operand, significant_bits};
use crate::{Cost, CostKind, Element, Feature, Model, Shape};
use theriac_base::{FloatPredicate, IntPredicate, Op};
use theriac_ir::{Value, View};

const EXPENSIVE: Cost = Cost::flat(4);
const FLOAT_LATENCY: i64 = 3;

impl Model<'_> {
    pub(crate) fn binary_instruction(self, view: View<'_>, inst: Value) -> Option<Cost> {
        let (op, shape) = (view.op(inst), Shape::of(view.cx, view.ty(inst))?);
        let [left, right] = view.matches(inst, op)?;
        if op == Op::Mul
            && let Some(cost) = self.narrow_multiply(view, shape, [left, right])
        {
            return Some(cost);
        }
        let cost = self.arithmetic(op, shape, Operand::of(view, right));
        if op == Op::FRem {
            let operands =
                variable_vectors(view, inst).into_iter().map(|shape| self.extract_all(shape));
            return Some(cost.at_throughput_of(cost + operands.sum()));
        }
        Some(cost)
    }

    /// Prices a multiplication as `pmaddwd` or `pmuludq`, if the upper halves of its lanes are
    /// known.
    fn narrow_multiply(self, view: View<'_>, shape: Shape, factors: [Value; 2]) -> Option<Cost> {
        let register = self.legal(shape).register;
        let [left, right] =
            [significant_bits(view, factors[0])?, significant_bits(view, factors[1])?];
        let bits = left.0.max(right.0);
        let fits = match register.element {
            Element::I32 => {
                let has_constant = factors.iter().any(|factor| factor.is_constant());
                bits <= 15 && (has_constant || !left.1 || !right.1 || !self.has(Feature::Sse41))
            }
            Element::I64 => bits <= 32 && !left.1 && !right.1,
            _ => false,
        };
        let is_shift = Operand::of(view, factors[1]).is_power_of_two;
        (fits && !is_shift && register.is_vector()).then(|| self.measured("mul.narrow", shape))?
    }

    /// Prices a binary operation. `right` describes the second operand.
    pub(crate) fn arithmetic(self, op: Op, shape: Shape, right: Operand) -> Cost {
        let plain = |op| self.arithmetic(op, shape, Operand::ANY);
        let by_constant = |op| self.arithmetic(op, shape, right.plain());
        match op {
            Op::Mul if right.is_power_of_two => return by_constant(Op::Shl),
            Op::Mul if right.is_negated_power_of_two => {
                return by_constant(Op::Shl) + plain(Op::Sub);
            }
            Op::UDiv if right.is_power_of_two => return by_constant(Op::LShr),
            Op::URem if right.is_power_of_two => return by_constant(Op::And),
            Op::SDiv if right.is_power_of_two => {
                return by_constant(Op::AShr) * 2 + by_constant(Op::LShr) + plain(Op::Add);
            }
            Op::SRem if right.is_power_of_two => {
                let quotient = self.arithmetic(Op::SDiv, shape, right);
                return quotient + by_constant(Op::Mul) + plain(Op::Sub);
            }
            _ => {}
        }
        let variant = if op.is_shift() || op.is_division() { right.variant() } else { "" };
        let measured = self
            .measured(&[op.name(), variant].concat(), shape)
            .filter(|_| op != Op::FRem || !shape.is_vector());
        measured.unwrap_or_else(|| self.unmeasured(op, shape, right))
    }

    fn unmeasured(self, op: Op, shape: Shape, right: Operand) -> Cost {
        let parts = self.legal(shape).parts;
        let lane = || self.arithmetic(op, shape.scalar(), Operand::ANY);
        let generic = self.per_register(shape, if shape.element.is_float() { 2 } else { 1 });
        match op {
            Op::Shl if right.is_constant && !right.is_splat => {
                self.arithmetic(Op::Mul, shape, Operand::ANY)
            }
            // Vector division is priced to keep vectorizers away from it.
            _ if op.is_division() && shape.is_vector() => {
                EXPENSIVE.at_throughput_of(lane() * (20 * parts * self.legal(shape).register.lanes))
            }
            Op::FRem if shape.is_vector() => {
                EXPENSIVE.at_throughput_of(lane() * shape.lanes + self.insert_all(shape))
            }
            Op::SRem | Op::URem => {
                let steps = [Op::UDiv, Op::Mul, Op::Sub];
                EXPENSIVE.at_throughput_of(
                    steps.map(|op| self.arithmetic(op, shape, right.plain())).into_iter().sum(),
                )
            }
            Op::UDiv | Op::SDiv | Op::FDiv | Op::FRem => EXPENSIVE.at_throughput_of(generic),
            _ if shape.element.is_float() => generic.with(CostKind::Latency, FLOAT_LATENCY),
            _ => generic,
        }
    }

    /// Prices an `icmp`. SSE compares only for equal and signed greater, so other predicates cost
    /// more.
    pub(crate) fn icmp(self, predicate: IntPredicate, shape: Shape, right: Operand) -> Cost {
        use IntPredicate::*;
        let name = match predicate {
            Eq => "icmp/eq",
            Ne => "icmp/eq/not",
            Sgt | Slt => "icmp",
            Sge | Sle => "icmp/not",
            Ugt | Ult => "icmp/unsigned",
            Uge | Ule => "icmp/unsigned/not",
        };
        let variant = if right.is_constant { "/const" } else { "" };
        let measured = self.measured(&[name, variant].concat(), shape);
        measured.unwrap_or_else(|| self.per_register(shape, 1))
    }

    pub(crate) fn fcmp(self, predicate: FloatPredicate, shape: Shape) -> Cost {
        let takes_two = matches!(predicate, FloatPredicate::One | FloatPredicate::Ueq);
        let measured = self.measured(if takes_two { "fcmp/one" } else { "fcmp" }, shape);
        measured.unwrap_or_else(|| self.per_register(shape, 1))
    }

    pub(crate) fn select(self, shape: Shape) -> Cost {
        self.measured("select", shape).unwrap_or_else(|| self.per_register(shape, 1))
    }
}
