//! Constant expressions of the rule language, as a search builds, evaluates and prints them.

use std::fmt;
use std::rc::Rc;

use theriac_base::{ApInt, Float, Op};
use theriac_rules::{NodeId, TypeId, concrete};
use theriac_semantics::{Operation, Scalar};

use crate::instance::{Instance, compute};

#[derive(Clone)]
pub(crate) enum Leaf {
    Constant(NodeId),
    /// A constant of the result, which stands for a formula of its own.
    Derived(NodeId),
    /// It is truncated or sign-extended.
    Number(ApInt),
    SignedMin,
    SignedMax,
    Float(f64),
    Width(TypeId),
    Precision(TypeId),
    /// A power of two or one less, as a float: an end of the range of an integer type.
    Bound(TypeId, fn(u32) -> f64),
}

pub(crate) struct Function {
    /// `$` stands for each operand in turn.
    pub text: &'static str,
    pub commutes: bool,
    /// What it costs beyond its size, for being rare or hard to prove.
    penalty: u32,
    /// A function of one operand gets it twice.
    pub apply: fn(Scalar, &ApInt, &ApInt) -> ApInt,
}

const fn function(
    text: &'static str,
    penalty: u32,
    apply: fn(Scalar, &ApInt, &ApInt) -> ApInt,
) -> Function {
    Function { text, commutes: false, penalty, apply }
}

const fn commuting(function: Function) -> Function {
    Function { commutes: true, ..function }
}

fn shifted(op: Op, number: i64, amount: &ApInt) -> ApInt {
    concrete::binary(op, &ApInt::from_i64(amount.width(), number), amount)
}

fn float(op: Op, ty: Scalar, operands: &[&ApInt]) -> ApInt {
    compute(Operation::new(op, ty), &operands.iter().copied().cloned().collect::<Vec<_>>())
}

/// Of two formulas that give the same values, a search keeps the one that comes first here.
pub(crate) static INTEGER_FUNCTIONS: [Function; 28] = [
    commuting(function("$ + $", 0, |_, a, b| a + b)),
    function("$ - $", 0, |_, a, b| a - b),
    commuting(function("$ & $", 0, |_, a, b| a & b)),
    commuting(function("$ | $", 0, |_, a, b| a | b)),
    commuting(function("$ ^ $", 0, |_, a, b| a ^ b)),
    function("$ << $", 0, |_, a, b| concrete::binary(Op::Shl, a, b)),
    function("$ >>u $", 0, |_, a, b| concrete::binary(Op::LShr, a, b)),
    function("$ >>s $", 0, |_, a, b| concrete::binary(Op::AShr, a, b)),
    commuting(function("$ * $", 1, |_, a, b| a * b)),
    function("$ /u $", 1, |_, a, b| concrete::binary(Op::UDiv, a, b)),
    function("$ /s $", 1, |_, a, b| concrete::binary(Op::SDiv, a, b)),
    function("$ %u $", 1, |_, a, b| concrete::binary(Op::URem, a, b)),
    function("$ %s $", 1, |_, a, b| concrete::binary(Op::SRem, a, b)),
    commuting(function("umin($, $)", 1, |_, a, b| a.umin(b))),
    commuting(function("umax($, $)", 1, |_, a, b| a.umax(b))),
    commuting(function("smin($, $)", 1, |_, a, b| a.smin(b))),
    commuting(function("smax($, $)", 1, |_, a, b| a.smax(b))),
    function("-$", 0, |_, a, _| -a),
    function("~$", 0, |_, a, _| !a),
    function("$ + 1", 0, |_, a, _| a.incremented()),
    function("$ - 1", 0, |_, a, _| a.decremented()),
    function("1 << $", 0, |_, a, _| shifted(Op::Shl, 1, a)),
    function("-1 << $", 0, |_, a, _| shifted(Op::Shl, -1, a)),
    function("-1 >>u $", 0, |_, a, _| shifted(Op::LShr, -1, a)),
    function("low_bits($)", 0, |_, a, _| !&shifted(Op::Shl, -1, a)),
    function("cttz($)", 0, |_, a, _| concrete::unary(Op::Cttz, a)),
    function("ctlz($)", 1, |_, a, _| concrete::unary(Op::Ctlz, a)),
    function("ctpop($)", 1, |_, a, _| concrete::unary(Op::Ctpop, a)),
];

/// The function that computes what an integer instruction does.
pub(crate) fn function_of(op: Op) -> Option<&'static Function> {
    use Op::*;
    let ops = [Add, Sub, And, Or, Xor, Shl, LShr, AShr, Mul, UDiv, SDiv, URem, SRem];
    let mut in_table_order = ops.into_iter().chain([UMin, UMax, SMin, SMax]);
    Some(&INTEGER_FUNCTIONS[in_table_order.position(|known| known == op)?])
}

pub(crate) static FLOAT_FUNCTIONS: [Function; 7] = [
    function("fneg($)", 0, |ty, a, _| float(Op::FNeg, ty, &[a])),
    function("fabs($)", 0, |ty, a, _| float(Op::Fabs, ty, &[a])),
    // Only a whole number comes back as it was.
    function("sitofp(fptosi($): i64)", 1, |ty, a, _| {
        let whole = compute(
            Operation::converting(Op::FPToSI, ty, Scalar::Int(64)),
            std::slice::from_ref(a),
        );
        compute(Operation::converting(Op::SIToFP, Scalar::Int(64), ty), &[whole])
    }),
    commuting(function("fadd($, $)", 1, |ty, a, b| float(Op::FAdd, ty, &[a, b]))),
    function("fsub($, $)", 1, |ty, a, b| float(Op::FSub, ty, &[a, b])),
    commuting(function("fmul($, $)", 2, |ty, a, b| float(Op::FMul, ty, &[a, b]))),
    function("fdiv($, $)", 3, |ty, a, b| float(Op::FDiv, ty, &[a, b])),
];

enum Form {
    Leaf(Leaf, String),
    /// A formula of another type, and that type.
    Converted(Op, Rc<Formula>, TypeId),
    Call(&'static Function, Rc<Formula>, Option<Rc<Formula>>),
}

/// All its parts have one type, unless they are converted.
pub(crate) struct Formula {
    form: Form,
    /// The count of its leaves and functions, and their penalties.
    pub cost: u32,
    /// A bit for each node that it reads.
    pub reads: u64,
    /// Whether a constant of its own type tells the rule language what that type is.
    pub is_typed: bool,
    pub is_literal: bool,
}

pub(crate) fn arity(text: &str) -> usize {
    text.matches('$').count()
}

/// Puts the operands into a function's text, in parentheses where they bind more weakly.
pub(crate) fn fill(text: &str, operands: &[&Formula]) -> String {
    let is_sum = |text: &str| text.contains(" + ") || text.contains(" - ");
    let is_comparison = !text.contains('&') && text.contains(['=', '<']) && !text.contains("<<");
    let mut pieces = text.split('$');
    let mut filled = pieces.next().unwrap_or_default().to_owned();
    for (index, (operand, piece)) in operands.iter().zip(pieces).enumerate() {
        let is_bare = operand.operator().is_none_or(|inner| {
            text.ends_with(')') || is_comparison || index == 0 && is_sum(text) && is_sum(inner)
        });
        filled +=
            &if is_bare { format!("{operand}{piece}") } else { format!("({operand}){piece}") };
    }
    filled
}

impl Formula {
    pub fn leaf(leaf: Leaf, text: String) -> Rc<Formula> {
        let (reads, is_typed, is_literal) = match leaf {
            Leaf::Constant(node) | Leaf::Derived(node) => (1 << node.0, true, false),
            Leaf::Width(_) | Leaf::Precision(_) | Leaf::Bound(..) => (0, false, false),
            _ => (0, false, true),
        };
        let is_odd_number = matches!(&leaf, Leaf::Number(bits) if bits.significant_bits() > 2);
        let cost = 1 + u32::from(is_odd_number || matches!(leaf, Leaf::Derived(_)));
        Rc::new(Formula { form: Form::Leaf(leaf, text), cost, reads, is_typed, is_literal })
    }

    pub fn converted(op: Op, inner: Rc<Formula>, from: TypeId) -> Rc<Formula> {
        let (cost, reads) = (inner.cost, inner.reads);
        Rc::new(Formula {
            form: Form::Converted(op, inner, from),
            cost,
            reads,
            is_typed: false,
            is_literal: false,
        })
    }

    pub fn call(
        function: &'static Function,
        a: &Rc<Formula>,
        b: Option<&Rc<Formula>>,
    ) -> Rc<Formula> {
        let other = b.unwrap_or(a);
        Rc::new(Formula {
            cost: 1 + function.penalty + a.cost + b.map_or(0, |b| b.cost),
            reads: a.reads | other.reads,
            is_typed: a.is_typed || other.is_typed,
            is_literal: false,
            form: Form::Call(function, a.clone(), b.cloned()),
        })
    }

    pub fn is_leaf(&self) -> bool {
        match &self.form {
            Form::Leaf(..) => true,
            Form::Converted(_, inner, _) => inner.is_leaf(),
            Form::Call(..) => false,
        }
    }

    /// The constant that it consists of.
    pub fn as_constant(&self) -> Option<NodeId> {
        if let Form::Leaf(Leaf::Constant(node), _) = self.form { Some(node) } else { None }
    }

    /// The text of its outermost function, if that is an infix operator.
    fn operator(&self) -> Option<&'static str> {
        let Form::Call(function, ..) = self.form else { return None };
        Some(function.text).filter(|text| text.contains(' ') && !text.ends_with(')'))
    }

    /// Whether a pattern would take it for an instruction.
    pub fn looks_like_instruction(&self) -> bool {
        match &self.form {
            Form::Leaf(..) => false,
            Form::Converted(..) => true,
            Form::Call(function, ..) => {
                function.text.ends_with(')') && !function.text.starts_with("low_bits")
            }
        }
    }

    pub fn value(&self, ty: Scalar, instance: &Instance) -> ApInt {
        let (leaf, width) = match &self.form {
            Form::Leaf(leaf, _) => (leaf, ty.width()),
            &Form::Converted(op, ref inner, from) => {
                let from = instance.types[from.index()];
                let bits = inner.value(from, instance);
                return match op {
                    Op::ZExt | Op::SExt | Op::Trunc => {
                        concrete::resize(&bits, ty.width(), op == Op::SExt)
                    }
                    _ => compute(Operation::converting(op, from, ty), &[bits]),
                };
            }
            Form::Call(function, a, b) => {
                let (a, b) = (a.value(ty, instance), b.as_ref().map(|b| b.value(ty, instance)));
                return (function.apply)(ty, &a, b.as_ref().unwrap_or(&a));
            }
        };
        match (leaf, ty) {
            (Leaf::Constant(node) | Leaf::Derived(node), _) => {
                instance.values[node.index()].clone()
            }
            (Leaf::Number(bits), _) => bits.sext_or_trunc(width),
            (Leaf::SignedMin, _) => ApInt::signed_min(width),
            (Leaf::SignedMax, _) => ApInt::signed_max(width),
            (&Leaf::Float(number), Scalar::Float(kind)) => Float::from_f64(kind, number).to_apint(),
            (Leaf::Precision(of), _) if let Scalar::Float(kind) = instance.types[of.index()] => {
                ApInt::from_u64(width, kind.precision().into())
            }
            (Leaf::Width(of) | Leaf::Precision(of), _) => {
                ApInt::from_u64(width, instance.types[of.index()].width().into())
            }
            (Leaf::Bound(of, bound), Scalar::Float(kind)) => {
                Float::from_f64(kind, bound(instance.types[of.index()].width())).to_apint()
            }
            (Leaf::Float(_) | Leaf::Bound(..), Scalar::Int(_)) => ApInt::zero(width),
        }
    }
}

impl fmt::Display for Formula {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.form {
            Form::Leaf(_, text) => out.write_str(text),
            Form::Converted(op, inner, _) => write!(out, "{}({inner})", op.name()),
            Form::Call(function, a, b) => {
                out.write_str(&fill(function.text, &[a, b.as_ref().unwrap_or(a)]))
            }
        }
    }
}
