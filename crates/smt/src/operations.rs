//! The operations from which terms are built. All are total, as in SMT-LIB.

use theriac_base::{ApInt, FloatKind, IntPredicate};

use crate::term::{Kind, Node};
use crate::{FloatOp, Function, Term, Terms};

macro_rules! unary {
    ($($(#[$doc:meta])* $name:ident: $kind:expr;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self, a: Term) -> Term {
            self.make(Node::new($kind, self.width(a), &[a]))
        }
    )*};
}

macro_rules! binary {
    ($($(#[$doc:meta])* $name:ident: $kind:ident;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self, a: Term, b: Term) -> Term {
            self.make(Node::new(Kind::$kind, self.common_width(a, b), &[a, b]))
        }
    )*};
}

macro_rules! predicates {
    ($($name:ident: $kind:ident;)*) => {$(
        pub fn $name(&self, a: Term, b: Term) -> Term {
            self.common_width(a, b);
            self.make(Node::new(Kind::$kind, 1, &[a, b]))
        }
    )*};
}

impl Terms {
    #[track_caller]
    fn common_width(&self, a: Term, b: Term) -> u32 {
        let width = self.width(a);
        assert_eq!(width, self.width(b), "operands differ in width");
        width
    }

    /// Truncates `value`.
    pub fn int(&self, width: u32, value: u64) -> Term {
        self.constant(ApInt::from_u64(width, value))
    }

    pub fn zero(&self, width: u32) -> Term {
        self.int(width, 0)
    }

    pub fn ones(&self, width: u32) -> Term {
        self.constant(ApInt::all_ones(width))
    }

    pub fn bool(&self, value: bool) -> Term {
        if value { Term::TRUE } else { Term::FALSE }
    }

    unary! {
        not: Kind::Not;
        count_ones: Kind::CountOnes;
        /// The width for zero.
        leading_zeros: Kind::LeadingZeros;
        /// The width for zero.
        trailing_zeros: Kind::TrailingZeros;
        reverse_bits: Kind::Reverse { unit: 1 };
        /// The width must be a multiple of 8.
        swap_bytes: Kind::Reverse { unit: 8 };
    }

    binary! {
        and: And;
        xor: Xor;
        add: Add;
        sub: Sub;
        mul: Mul;
        /// All ones if `b` is zero.
        udiv: UDiv;
        /// `a` if `b` is zero.
        urem: URem;
        /// Zero if `b` is the width or more.
        shl: Shl;
        /// Zero if `b` is the width or more.
        lshr: LShr;
        /// Copies of the sign if `b` is the width or more.
        ashr: AShr;
    }

    predicates! {
        eq: Eq;
        ult: Ult;
        slt: Slt;
        umul_overflows: UMulOverflow;
        smul_overflows: SMulOverflow;
    }

    pub fn or(&self, a: Term, b: Term) -> Term {
        self.not(self.and(self.not(a), self.not(b)))
    }

    pub fn implies(&self, a: Term, b: Term) -> Term {
        self.not(self.and(a, self.not(b)))
    }

    pub fn and_all(&self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(Term::TRUE, |all, next| self.and(all, next))
    }

    pub fn or_all(&self, conditions: impl IntoIterator<Item = Term>) -> Term {
        conditions.into_iter().fold(Term::FALSE, |any, next| self.or(any, next))
    }

    pub fn ite(&self, condition: Term, then: Term, other: Term) -> Term {
        self.common_width(condition, Term::TRUE);
        self.make(Node::new(Kind::Ite, self.common_width(then, other), &[condition, then, other]))
    }

    pub fn ne(&self, a: Term, b: Term) -> Term {
        self.not(self.eq(a, b))
    }

    pub fn ule(&self, a: Term, b: Term) -> Term {
        self.not(self.ult(b, a))
    }

    pub fn sle(&self, a: Term, b: Term) -> Term {
        self.not(self.slt(b, a))
    }

    pub fn compare(&self, predicate: IntPredicate, a: Term, b: Term) -> Term {
        match predicate {
            IntPredicate::Eq => self.eq(a, b),
            IntPredicate::Ne => self.ne(a, b),
            IntPredicate::Ugt => self.ult(b, a),
            IntPredicate::Uge => self.ule(b, a),
            IntPredicate::Ult => self.ult(a, b),
            IntPredicate::Ule => self.ule(a, b),
            IntPredicate::Sgt => self.slt(b, a),
            IntPredicate::Sge => self.sle(b, a),
            IntPredicate::Slt => self.slt(a, b),
            IntPredicate::Sle => self.sle(a, b),
        }
    }

    pub fn is_zero(&self, a: Term) -> Term {
        self.eq(a, self.zero(self.width(a)))
    }

    pub fn is_power_of_two(&self, a: Term) -> Term {
        if let Some(exponent) = self.exponent_of(a) {
            return self.in_range(exponent);
        }
        let lowest_cleared = self.and(a, self.sub(a, self.int(self.width(a), 1)));
        self.and(self.not(self.is_zero(a)), self.is_zero(lowest_cleared))
    }

    pub fn is_negative(&self, a: Term) -> Term {
        self.bit(a, self.width(a) - 1)
    }

    pub fn neg(&self, a: Term) -> Term {
        self.sub(self.zero(self.width(a)), a)
    }

    pub(crate) fn negate_if(&self, condition: Term, a: Term) -> Term {
        self.ite(condition, self.neg(a), a)
    }

    pub fn abs(&self, a: Term) -> Term {
        self.negate_if(self.is_negative(a), a)
    }

    pub fn sdiv(&self, a: Term, b: Term) -> Term {
        let signs_differ = self.xor(self.is_negative(a), self.is_negative(b));
        self.negate_if(signs_differ, self.udiv(self.abs(a), self.abs(b)))
    }

    pub fn srem(&self, a: Term, b: Term) -> Term {
        let remainder = self.negate_if(self.is_negative(a), self.urem(self.abs(a), self.abs(b)));
        self.note_remainder(remainder, a, self.sdiv(a, b), b);
        remainder
    }

    pub fn uadd_overflows(&self, a: Term, b: Term) -> Term {
        // Against a constant this is one comparison, which needs no adder.
        let (a, b) = self.ordered(a, b);
        if self.is_const(b) { self.ult(self.not(b), a) } else { self.ult(self.add(a, b), a) }
    }

    pub fn usub_overflows(&self, a: Term, b: Term) -> Term {
        self.ult(a, b)
    }

    pub fn sadd_overflows(&self, a: Term, b: Term) -> Term {
        self.sign_is_lost(self.add(a, b), a, b)
    }

    pub fn ssub_overflows(&self, a: Term, b: Term) -> Term {
        self.sign_is_lost(self.sub(a, b), a, self.not(b))
    }

    fn sign_is_lost(&self, sum: Term, a: Term, b: Term) -> Term {
        if !self.is_verbatim && self.known(a).sign_bits > 1 && self.known(b).sign_bits > 1 {
            return Term::FALSE;
        }
        let [sum, a, b] = [sum, a, b].map(|term| self.is_negative(term));
        self.and(self.xor(sum, a), self.xor(sum, b))
    }

    /// The `width` bits from bit `low` up.
    pub fn extract(&self, a: Term, low: u32, width: u32) -> Term {
        assert!(width > 0 && low + width <= self.width(a), "no such bits");
        self.make(Node::new(Kind::Extract { low }, width, &[a]))
    }

    pub fn bit(&self, a: Term, index: u32) -> Term {
        self.extract(a, index, 1)
    }

    pub fn trunc(&self, a: Term, width: u32) -> Term {
        self.extract(a, 0, width)
    }

    pub fn concat(&self, high: Term, low: Term) -> Term {
        self.make(Node::new(Kind::Concat, self.width(high) + self.width(low), &[high, low]))
    }

    pub fn zext(&self, a: Term, width: u32) -> Term {
        match width.checked_sub(self.width(a)).expect("an extension does not narrow") {
            0 => a,
            added => self.concat(self.zero(added), a),
        }
    }

    pub fn sext(&self, a: Term, width: u32) -> Term {
        assert!(width >= self.width(a), "an extension does not narrow");
        self.make(Node::new(Kind::SignExtend, width, &[a]))
    }

    pub fn zext_or_trunc(&self, a: Term, width: u32) -> Term {
        if width < self.width(a) { self.trunc(a, width) } else { self.zext(a, width) }
    }

    pub fn sext_or_trunc(&self, a: Term, width: u32) -> Term {
        if width < self.width(a) { self.trunc(a, width) } else { self.sext(a, width) }
    }

    pub fn apply(&self, function: Function, arguments: &[Term]) -> Term {
        let joined = arguments.iter().copied().reduce(|high, low| self.concat(high, low));
        self.make(Node::new(
            Kind::Apply(function),
            function.width,
            &[joined.unwrap_or(Term::FALSE)],
        ))
    }

    /// Arithmetic on bit patterns of format `kind`. A NaN result is always `Float::nan`.
    pub fn float(&self, op: FloatOp, kind: FloatKind, operands: &[Term]) -> Term {
        self.make(Node::new(Kind::Float(op, kind), op.result_width(kind), operands))
    }
}
