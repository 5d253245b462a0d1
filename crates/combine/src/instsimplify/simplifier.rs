//! Finds a constant or an existing value that may replace an instruction. Nothing is changed.

use theriac_analysis::{Query, fold_constant, fold_instruction};
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Context, Detail, Type, Value, View};
use theriac_rules::{RuleSet, Table};

use super::table;
use crate::log::Cause;
use crate::matcher::first_rewrite;
use crate::{Expression, builtin_rules};

/// How many times one simplification may ask for another.
const MAX_DEPTH: u8 = 3;

/// Simplifies at one place in a function, which must be reachable.
#[doc(alias = "InstructionSimplify", alias = "SimplifyQuery")]
#[derive(Clone, Copy)]
pub struct Simplifier<'a> {
    pub query: Query<'a>,
    pub view: View<'a>,
    pub cx: &'a Context,
    rules: &'a Table,
    depth: u8,
}

/// Simplifies `inst` with the built-in rules, using what is known at its position.
#[doc(alias = "simplifyInstruction")]
pub fn simplify_instruction(query: Query, inst: Value) -> Option<Value> {
    simplify(query.at(inst), Expression::of(query.view, inst))
}

/// Simplifies `expression` with the built-in rules, using what is known at the position of `query`.
pub fn simplify(query: Query, expression: Expression) -> Option<Value> {
    Simplifier::new(query, builtin_rules()).simplify(expression)
}

impl<'a> Simplifier<'a> {
    #[inline]
    pub fn new(query: Query<'a>, rules: &'a Table) -> Self {
        Simplifier { query, view: query.view, cx: query.view.cx, rules, depth: 0 }
    }

    /// The simplifier for a recursive query, or `None` at the depth limit.
    pub fn deeper(self) -> Option<Self> {
        (self.depth < MAX_DEPTH).then_some(Simplifier { depth: self.depth + 1, ..self })
    }

    /// The same simplifier, using what is known at another instruction.
    pub fn at(self, inst: Value) -> Self {
        Simplifier { query: self.query.at(inst), ..self }
    }

    #[inline]
    pub fn simplify(&self, expression: Expression) -> Option<Value> {
        self.explained(expression).map(|(value, _)| value)
    }

    /// Simplifies a hypothetical operation without flags, whose result has the type of its
    /// operands.
    #[doc(alias = "simplifyBinOp")]
    pub fn binary(&self, op: Op, left: Value, right: Value) -> Option<Value> {
        self.simplify(Expression::new(op, self.view.ty(left), &[left, right]))
    }

    #[doc(alias = "simplifyICmpInst")]
    pub fn icmp(&self, predicate: IntPredicate, left: Value, right: Value) -> Option<Value> {
        let (ty, operands) = (self.cx.with_scalar(self.view.ty(left), Type::I1), [left, right]);
        let detail = Detail::IntCompare(predicate);
        self.simplify(Expression { detail, ..Expression::new(Op::ICmp, ty, &operands) })
    }

    pub(crate) fn explained(&self, expression: Expression) -> Option<(Value, Cause)> {
        if expression.ty == Type::VOID
            || expression.inst.is_some() && self.view.is_strict(expression.op)
        {
            return None;
        }
        let by_rule = || {
            let rewrite = first_rewrite(self.rules, RuleSet::SIMPLIFY, self.query, expression)?;
            Some((rewrite.existing_value()?, Cause::Rule(rewrite.rule)))
        };
        let has_constant = expression.operands.iter().any(|operand| operand.is_constant());
        let by_constants =
            if has_constant { table::on_constants(expression.op, self, expression) } else { None };
        by_constants
            .or_else(by_rule)
            .or_else(|| table::after_rules(expression.op, self, expression))
            .filter(|&(value, _)| Some(value) != expression.inst)
    }
}

#[inline]
pub(super) fn fold_constants(s: &Simplifier, expression: Expression) -> Option<Value> {
    let Expression { op, ty, flags, detail, operands, inst } = expression;
    match inst {
        _ if !operands.iter().all(|operand| operand.is_constant()) => None,
        Some(inst) => fold_instruction(s.view, inst),
        None => {
            let flags = if op == Op::GetElementPtr { flags } else { Flags::NONE };
            fold_constant(s.view, op, ty, flags, detail, operands)
        }
    }
}
