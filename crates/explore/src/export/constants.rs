//! Computes a rule's constant expressions with instructions.

use rustc_hash::FxHashMap;
use theriac_base::{ApInt, Flags, Float, FloatPredicate, IntPredicate, Op};
use theriac_ir::{Builder, Context, Detail, Type, Value};
use theriac_rules::{Evaluator, Fact, NodeId, TypeId, concrete};
use theriac_semantics::{Operation, Scalar};

use super::function::{Types, constant, detail};
use crate::instance::compute;

/// A fact, and the nodes that it is about.
pub(super) type Question = (Fact, [NodeId; 2]);

/// Its values are integers, floats or pointers, whichever they were made as.
pub(super) struct Constants<'c, 'e, 'a> {
    pub builder: &'c mut Builder<'e, 'a>,
    pub types: Types<'c>,
    /// The value of each node so far.
    pub values: FxHashMap<NodeId, Value>,
    pub answers: FxHashMap<Question, Value>,
    /// The flags of each matched operation.
    pub flags: &'c [Flags],
    /// Whether shifting too far and dividing by zero give the rule language's results. Otherwise
    /// the instructions are plain, and give poison or undefined behaviour there.
    pub is_total: bool,
    pub made: FxHashMap<(Op, Type, Detail, Vec<Value>), Value>,
}

impl<'a> Constants<'_, '_, 'a> {
    pub fn cx(&self) -> &'a Context {
        self.builder.editor.cx
    }

    fn ty(&self, value: Value) -> Type {
        self.builder.editor.ty(value)
    }

    pub fn known(&self, value: Value) -> Option<ApInt> {
        let cx = self.cx();
        cx.int_value(value).or_else(|| cx.float_bits(value).cloned())
    }

    fn make_with(&mut self, op: Op, ty: Type, detail: Detail, operands: &[Value]) -> Value {
        let build = || self.builder.build(op, ty, Flags::NONE, detail, operands);
        *self.made.entry((op, ty, detail, operands.into())).or_insert_with(build)
    }

    pub fn make(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.make_with(op, ty, detail(op, 0).expect("it is no comparison"), operands)
    }

    /// The same bits as a value of another type.
    pub fn reinterpret(&mut self, value: Value, ty: Type) -> Value {
        match self.known(value) {
            _ if self.ty(value) == ty => value,
            Some(bits) => constant(self.cx(), ty, &bits),
            None if self.ty(value).is_pointer() => self.make(Op::PtrToInt, ty, &[value]),
            None if ty.is_pointer() => self.make(Op::IntToPtr, ty, &[value]),
            None => self.make(Op::BitCast, ty, &[value]),
        }
    }

    pub fn integer(&mut self, value: Value) -> Value {
        let ty = self.ty(value);
        let width = ty.int_width().or(ty.float_kind().map(|kind| kind.bits()));
        self.reinterpret(value, Type::int(width.unwrap_or(self.cx().layout().pointer(0).bits)))
    }

    fn shift(&mut self, op: Op, a: Value, amount: Value) -> Value {
        let (cx, ty) = (self.cx(), self.ty(a));
        let last = cx.small_int(ty, i64::from(cx.scalar_width(ty).unwrap_or(1)) - 1);
        let is_too_far = self.compare(IntPredicate::Ugt, &amount, &last);
        if op == Op::AShr {
            let amount = self.select(&is_too_far, &last, &amount);
            return self.make(op, ty, &[a, amount]);
        }
        let shifted = self.make(op, ty, &[a, amount]);
        self.select(&is_too_far, &cx.zero(ty), &shifted)
    }

    fn divide(&mut self, op: Op, a: Value, b: Value) -> Value {
        let (cx, ty) = (self.cx(), self.ty(a));
        let [zero, one, minus_one] = [0, 1, -1].map(|number| cx.small_int(ty, number));
        let by_zero = self.compare(IntPredicate::Eq, &b, &zero);
        let mut divisor = self.select(&by_zero, &one, &b);
        let mut fallback = if op == Op::UDiv { minus_one } else { a };
        if matches!(op, Op::SDiv | Op::SRem) {
            let least = self.literal(ApInt::signed_min(cx.scalar_width(ty).unwrap_or(1)));
            let is_least = self.compare(IntPredicate::Eq, &a, &least);
            let negates = self.compare(IntPredicate::Eq, &divisor, &minus_one);
            let overflows = self.select(&negates, &is_least, &Value::FALSE);
            divisor = self.select(&overflows, &one, &divisor);
        }
        if op == Op::SDiv {
            let is_negative = self.compare(IntPredicate::Slt, &a, &zero);
            fallback = self.select(&is_negative, &one, &minus_one);
        }
        let quotient = self.make(op, ty, &[a, divisor]);
        self.select(&by_zero, &fallback, &quotient)
    }
}

impl Evaluator for Constants<'_, '_, '_> {
    type Bits = Value;

    fn width(&self, ty: TypeId) -> u32 {
        self.types.scalars[ty.index()].width()
    }

    fn constant(&mut self, node: NodeId) -> Value {
        self.values[&node]
    }

    fn flag(&mut self, node: NodeId, flag: Flags) -> Value {
        self.literal(ApInt::from_bool(self.flags[node.index()].contains(flag)))
    }

    fn fact(&mut self, fact: Fact, operands: [NodeId; 2], _: TypeId) -> Value {
        self.answers[&(fact, operands)]
    }

    fn literal(&mut self, value: ApInt) -> Value {
        self.cx().scalar_int(&value)
    }

    fn decided(&self, &bit: &Value) -> Option<bool> {
        self.known(bit).map(|bit| bit.is_one())
    }

    fn unary(&mut self, op: Op, &a: &Value) -> Value {
        let a = self.integer(a);
        match self.known(a) {
            Some(a) => self.literal(concrete::unary(op, &a)),
            None if matches!(op, Op::Ctlz | Op::Cttz) => {
                self.make(op, self.ty(a), &[a, Value::FALSE])
            }
            None => self.make(op, self.ty(a), &[a]),
        }
    }

    fn binary(&mut self, op: Op, &a: &Value, &b: &Value) -> Value {
        let (a, b) = (self.integer(a), self.integer(b));
        match (self.known(a), self.known(b)) {
            (Some(a), Some(b)) => self.literal(concrete::binary(op, &a, &b)),
            (Some(_), None) if op.is_commutative() => self.binary(op, &b, &a),
            _ if self.is_total && op.is_shift() => self.shift(op, a, b),
            _ if self.is_total && op.is_division() => self.divide(op, a, b),
            _ => self.make(op, self.ty(a), &[a, b]),
        }
    }

    fn overflows(&mut self, op: Op, &a: &Value, &b: &Value) -> Value {
        let (cx, a, b) = (self.cx(), self.integer(a), self.integer(b));
        let pair = self.make(op, cx.struct_type(&[self.ty(a), Type::I1]), &[a, b]);
        self.make(Op::ExtractValue, Type::I1, &[pair, cx.small_int(Type::I32, 1)])
    }

    fn compare(&mut self, predicate: IntPredicate, &a: &Value, &b: &Value) -> Value {
        let (a, b) = (self.integer(a), self.integer(b));
        match (self.known(a), self.known(b)) {
            (Some(a), Some(b)) => self.literal(ApInt::from_bool(a.compare(predicate, &b))),
            // This is how a fact's promise says that a "yes" implies its claim.
            _ if a == Value::TRUE && predicate == IntPredicate::Ule => b,
            _ => self.make_with(Op::ICmp, Type::I1, Detail::IntCompare(predicate), &[a, b]),
        }
    }

    fn is_power_of_two(&mut self, a: &Value) -> Value {
        let count = self.unary(Op::Ctpop, a);
        self.compare(IntPredicate::Eq, &count, &self.cx().small_int(self.ty(count), 1))
    }

    fn select(&mut self, bit: &Value, &a: &Value, &b: &Value) -> Value {
        let b = self.reinterpret(b, self.ty(a));
        match self.decided(bit) {
            Some(true) => a,
            Some(false) => b,
            None if a == b => a,
            None if (a, b) == (Value::TRUE, Value::FALSE) => *bit,
            None => self.make(Op::Select, self.ty(a), &[*bit, a, b]),
        }
    }

    fn resize(&mut self, &a: &Value, width: u32, signed: bool) -> Value {
        let a = self.integer(a);
        match (self.known(a), self.ty(a).int_width()) {
            (Some(a), _) => self.literal(concrete::resize(&a, width, signed)),
            (_, from) if from == Some(width) => a,
            (_, from) if from > Some(width) => self.make(Op::Trunc, Type::int(width), &[a]),
            _ => self.make(if signed { Op::SExt } else { Op::ZExt }, Type::int(width), &[a]),
        }
    }

    fn float_literal(&mut self, value: f64, ty: TypeId) -> Value {
        let ty = self.types.lane(ty);
        let kind = ty.float_kind().expect("the checker gives a float literal a float type");
        self.cx().float(ty, Float::from_f64(kind, value).to_apint())
    }

    fn float_operation(&mut self, op: Op, operands: &[Value], from: TypeId, to: TypeId) -> Value {
        let (types, result) = (self.types, self.types.lane(to));
        if let Some(known) = operands.iter().map(|&x| self.known(x)).collect::<Option<Vec<_>>>() {
            let [from, to]: [Scalar; 2] = [from, to].map(|ty| types.scalars[ty.index()]);
            return constant(
                self.cx(),
                result,
                &compute(Operation::converting(op, from, to), &known),
            );
        }
        let operands: Vec<_> =
            operands.iter().map(|&x| self.reinterpret(x, types.lane(from))).collect();
        let op = match op {
            Op::FPToUI if self.is_total => Op::FPToUISat,
            Op::FPToSI if self.is_total => Op::FPToSISat,
            op => op,
        };
        self.make(op, result, &operands)
    }

    fn float_compare(&mut self, test: FloatPredicate, operands: [&Value; 2], ty: TypeId) -> Value {
        let operands = operands.map(|&operand| self.reinterpret(operand, self.types.lane(ty)));
        self.make_with(Op::FCmp, Type::I1, Detail::FloatCompare(test), &operands)
    }
}
