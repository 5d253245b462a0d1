//! The value of a term under an assignment.

use std::cell::RefCell;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_base::ApInt;

use crate::term::{Kind, Node};
use crate::{Function, Term, Terms};

/// Values of variables and functions. Whatever is not set is zero.
#[derive(Clone, Default, Debug)]
pub struct Model {
    variables: FxHashMap<Term, ApInt>,
    applications: FxHashMap<(Function, ApInt), ApInt>,
    evaluated: RefCell<FxHashMap<Term, ApInt>>,
}

impl Model {
    pub fn set(&mut self, variable: Term, value: ApInt) {
        self.variables.insert(variable, value);
        self.evaluated.get_mut().clear();
    }

    pub fn set_application(&mut self, function: Function, argument: ApInt, value: ApInt) {
        self.applications.insert((function, argument), value);
        self.evaluated.get_mut().clear();
    }

    pub fn holds(&self, terms: &Terms, condition: Term) -> bool {
        self.eval(terms, condition).is_one()
    }

    pub fn eval(&self, terms: &Terms, root: Term) -> ApInt {
        let mut evaluated = self.evaluated.borrow_mut();
        terms.fill_bottom_up(root, &mut evaluated, |term, node, evaluated| {
            let operands: SmallVec<[ApInt; 3]> =
                node.operands().iter().map(|operand| evaluated[operand].clone()).collect();
            let value = match node.kind {
                Kind::Const => terms.as_const(term),
                Kind::Var { .. } => self.variables.get(&term).cloned(),
                Kind::Apply(f) => self.applications.get(&(f, operands[0].clone())).cloned(),
                _ => evaluate(node, &operands),
            };
            value.unwrap_or_else(|| ApInt::zero(node.width))
        });
        evaluated[&root].clone()
    }
}

/// What each kind of node means. `None` if its operands do not determine it.
pub(crate) fn evaluate(node: &Node, operands: &[ApInt]) -> Option<ApInt> {
    let width = node.width;
    let (a, b) = (operands.first()?, operands.get(1).unwrap_or(&operands[0]));
    let count = |count: u32| ApInt::from_u64(width, count.into());
    Some(match node.kind {
        Kind::Const | Kind::Var { .. } | Kind::Apply(_) => return None,
        Kind::Not => !a,
        Kind::And => a & b,
        Kind::Xor => a ^ b,
        Kind::Ite => operands[if a.is_one() { 1 } else { 2 }].clone(),
        Kind::Eq => ApInt::from_bool(a == b),
        Kind::Ult => ApInt::from_bool(a.ult(b)),
        Kind::Slt => ApInt::from_bool(a.slt(b)),
        Kind::Add => a + b,
        Kind::Sub => a - b,
        Kind::Mul => a * b,
        Kind::UDiv if b.is_zero() => ApInt::all_ones(width),
        Kind::UDiv => a.udiv(b),
        Kind::URem if b.is_zero() => a.clone(),
        Kind::URem => a.urem(b),
        Kind::UMulOverflow => ApInt::from_bool(a.umul_overflow(b).1),
        Kind::SMulOverflow => ApInt::from_bool(a.smul_overflow(b).1),
        Kind::Shl => a.shl(b.limited(width)),
        Kind::LShr => a.lshr(b.limited(width)),
        Kind::AShr => a.ashr(b.limited(width)),
        Kind::Extract { low } => a.extract(low, width),
        Kind::Concat => a.concat(b),
        Kind::SignExtend => a.sext(width),
        Kind::CountOnes => count(a.count_ones()),
        Kind::LeadingZeros => count(a.leading_zeros()),
        Kind::TrailingZeros => count(a.trailing_zeros()),
        Kind::Reverse { unit: 1 } => a.reverse_bits(),
        Kind::Reverse { .. } => a.swap_bytes(),
        Kind::Float(op, kind) => op.evaluate(kind, operands),
    })
}
