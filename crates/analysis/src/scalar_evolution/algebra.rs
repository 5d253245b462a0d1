//! Builds expressions in canonical form. Operands must have types that the analysis understands.

use super::{Expr, Node, ScalarEvolution, Scev, Terms};
use crate::{Query, Range};
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Block, Loop, Type, Value, View};

/// Sign-extends the low `width` bits.
fn wrap(number: i64, width: u32) -> i64 {
    number << (64 - width) >> (64 - width)
}

/// Returns the comparison under which a minimum or maximum is its first operand.
pub(super) fn selecting_predicate(op: Op) -> IntPredicate {
    match op {
        Op::UMin => IntPredicate::Ule,
        Op::UMax => IntPredicate::Uge,
        Op::SMin => IntPredicate::Sle,
        _ => IntPredicate::Sge,
    }
}

impl ScalarEvolution<'_> {
    fn type_width(&self, ty: Type) -> u32 {
        self.offset_type(ty).int_width().unwrap_or(1)
    }

    fn push(&mut self, node: Node) -> Scev {
        let scev = Scev(self.nodes.len() as u32);
        self.interned.insert((node.expr.clone(), node.ty), scev);
        self.nodes.push(node);
        scev
    }

    pub(super) fn unknown(&mut self, view: View, value: Value) -> Scev {
        let (expr, ty) = (Expr::Unknown(value), view.ty(value));
        if let Some(&known) = self.interned.get(&(expr.clone(), ty)) {
            return known;
        }
        let (mut range, mut trailing_zeros) = (Range::full(self.type_width(ty)), 0);
        if ty.is_int() && self.understands(ty) {
            let query = Query::new(view).shallow();
            let bits = query.known_bits(value);
            let known = query.range_with(value, bits, false);
            if !known.is_empty() && !bits.is_impossible() {
                (range, trailing_zeros) = (known, bits.min_trailing_zeros());
            }
        }
        let home = view.block_of(value);
        self.push(Node { expr, ty, home, range, trailing_zeros, size: 1, value: None })
    }

    pub(super) fn intern(&mut self, expr: Expr, ty: Type) -> Scev {
        if let Some(&known) = self.interned.get(&(expr.clone(), ty)) {
            return known;
        }
        let operands = expr.operands();
        let size = operands.iter().fold(1u32, |sum, &it| sum.saturating_add(self.node(it).size));
        let home: Option<Block> = match expr {
            Expr::AddRec { id, .. } => Some(self.forest.header(id)),
            _ => (operands.iter().filter_map(|&operand| self.node(operand).home))
                .max_by_key(|&block| self.dominators.depth(block)),
        };
        let width = self.type_width(ty);
        let (range, zeros) = self.summarize(&expr, width);
        let range = if range.is_empty() { Range::full(width) } else { range };
        self.push(Node {
            expr,
            ty,
            home,
            range,
            trailing_zeros: zeros.min(width),
            size,
            value: None,
        })
    }

    /// Returns the range and the trailing zeros that follow from the operands.
    fn summarize(&self, expr: &Expr, width: u32) -> (Range, u32) {
        let single = |number: i64| Range::single(width, number as u128);
        let apply = |op, operands: &[Range]| Range::transfer(op, Flags::NONE, width, operands);
        let zeros = |scev| self.trailing_zeros(scev);
        match *expr {
            Expr::Constant(number) => (single(number), number.trailing_zeros()),
            Expr::Add(constant, ref terms) => {
                let start = (single(constant), constant.trailing_zeros());
                terms.iter().fold(start, |(sum, least), &(term, factor)| {
                    let size = single(factor.wrapping_abs());
                    let product = match factor {
                        1 | -1 => self.range(term),
                        _ => apply(Op::Mul, &[self.range(term), size]),
                    };
                    let sum = apply(if factor < 0 { Op::Sub } else { Op::Add }, &[sum, product]);
                    (sum, least.min(zeros(term) + factor.trailing_zeros()))
                })
            }
            Expr::Binary(op, a, b) => {
                let least = match op {
                    Op::Mul => zeros(a) + zeros(b),
                    Op::UDiv => 0,
                    _ => zeros(a).min(zeros(b)),
                };
                (apply(op, &[self.range(a), self.range(b)]), least)
            }
            Expr::Cast(Op::Freeze, operand) => (self.range(operand), 0),
            Expr::Cast(Op::PtrToInt, _) | Expr::Unknown(_) => (Range::full(width), 0),
            Expr::Cast(op, operand) => (apply(op, &[self.range(operand)]), zeros(operand)),
            Expr::AddRec { start, step, .. } => (Range::full(width), zeros(start).min(zeros(step))),
        }
    }

    /// Makes an integer constant. For a pointer type, it is an offset.
    pub fn constant(&mut self, ty: Type, number: i64) -> Scev {
        self.intern(Expr::Constant(wrap(number, self.type_width(ty))), self.offset_type(ty))
    }

    pub fn add_rec(&mut self, start: Scev, step: Scev, id: Loop) -> Scev {
        match self.signed_value(step) {
            Some(0) => start,
            _ => self.intern(Expr::AddRec { start, step, id }, self.ty(start)),
        }
    }

    /// Adds two integers, or a pointer and an offset.
    pub fn add(&mut self, a: Scev, b: Scev) -> Scev {
        self.sum(self.ty(a), 0, &[(a, 1), (b, 1)])
    }

    /// Subtracts an integer. For two pointers, use [`Self::difference`].
    pub fn sub(&mut self, a: Scev, b: Scev) -> Scev {
        self.sum(self.ty(a), 0, &[(a, 1), (b, -1)])
    }

    pub fn add_constant(&mut self, a: Scev, constant: i64) -> Scev {
        self.sum(self.ty(a), constant, &[(a, 1)])
    }

    pub fn scale(&mut self, a: Scev, factor: i64) -> Scev {
        self.sum(self.ty(a), 0, &[(a, factor)])
    }

    /// Returns `a - b` as an integer. Pointers need a common base, or plain addresses.
    #[doc(alias = "getMinusSCEV")]
    pub fn difference(&mut self, a: Scev, b: Scev) -> Option<Scev> {
        (self.ty(a) == self.ty(b) && self.understands(self.ty(a))).then_some(())?;
        let (a, b) = match self.pointer_base(a) == self.pointer_base(b) {
            true => (a, b),
            false => (self.to_integer(a)?, self.to_integer(b)?),
        };
        Some(self.sub(a, b))
    }

    /// Returns `constant + Σ factor × term`, as wide as `ty`. It is a pointer if a term is one.
    pub fn sum(&mut self, ty: Type, mut constant: i64, parts: &[(Scev, i64)]) -> Scev {
        let width = self.type_width(ty);
        let mut terms = Terms::new();
        for &(part, factor) in parts {
            match *self.expr(part) {
                Expr::Constant(number) => {
                    constant = constant.wrapping_add(number.wrapping_mul(factor));
                }
                Expr::Add(number, ref inner) => {
                    constant = constant.wrapping_add(number.wrapping_mul(factor));
                    terms.extend(inner.iter().map(|&(term, own)| (term, own.wrapping_mul(factor))));
                }
                _ => terms.push((part, factor)),
            }
        }
        terms.sort_unstable();
        terms.dedup_by(|later, kept| {
            kept.1 = kept.1.wrapping_add(if later.0 == kept.0 { later.1 } else { 0 });
            later.0 == kept.0
        });
        terms.retain(|term| {
            term.1 = wrap(term.1, width);
            term.1 != 0
        });
        let loops = terms.iter().filter_map(|term| match *self.expr(term.0) {
            Expr::AddRec { id, .. } => Some(id),
            _ => None,
        });
        match loops.max() {
            Some(id) => self.sum_in_loop(ty, constant, &terms, id),
            None => self.plain_sum(ty, wrap(constant, width), terms),
        }
    }

    /// Gathers the recurrences of a loop, and all that is invariant in it, into one recurrence.
    fn sum_in_loop(&mut self, ty: Type, constant: i64, terms: &Terms, id: Loop) -> Scev {
        let (mut starts, mut steps, mut others) = (Terms::new(), Terms::new(), Terms::new());
        for &(term, factor) in terms {
            match self.recurrence(term, id) {
                Some((start, step)) => {
                    starts.push((start, factor));
                    steps.push((step, factor));
                }
                None if self.is_invariant(term, id) => starts.push((term, factor)),
                None => others.push((term, factor)),
            }
        }
        let (start, step) = (self.sum(ty, constant, &starts), self.sum(ty, 0, &steps));
        let recurrence = self.add_rec(start, step, id);
        others.push((recurrence, 1));
        if recurrence == start {
            return self.sum(ty, 0, &others);
        }
        others.sort_unstable();
        self.plain_sum(ty, 0, others)
    }

    fn plain_sum(&mut self, ty: Type, constant: i64, terms: Terms) -> Scev {
        let pointer = terms.iter().map(|term| self.ty(term.0)).find(|ty| ty.is_pointer());
        match *terms {
            [] => self.constant(ty, constant),
            // In `i1`, a factor of one is written as minus one.
            [(only, factor)] if constant == 0 && (factor == 1 || ty == Type::I1) => only,
            _ => self.intern(Expr::Add(constant, terms), pointer.unwrap_or(self.offset_type(ty))),
        }
    }

    pub fn mul(&mut self, a: Scev, b: Scev) -> Scev {
        for (a, b) in [(a, b), (b, a)] {
            if let Some(factor) = self.signed_value(b) {
                return self.scale(a, factor);
            }
        }
        for (a, b) in [(a, b), (b, a)] {
            match *self.expr(a) {
                Expr::AddRec { start, step, id } if self.is_invariant(b, id) => {
                    let (start, step) = (self.mul(start, b), self.mul(step, b));
                    return self.add_rec(start, step, id);
                }
                // Distributing lets `(i + 1) × n` and `i × n` differ by `n`.
                Expr::Add(constant, ref terms) if terms.len() == 1 => {
                    let (term, factor) = terms[0];
                    let product = self.mul(term, b);
                    return self.sum(self.ty(a), 0, &[(product, factor), (b, constant)]);
                }
                _ => {}
            }
        }
        self.intern(Expr::Binary(Op::Mul, a.min(b), a.max(b)), self.ty(a))
    }

    /// Divides by a constant that is not zero.
    pub fn udiv(&mut self, a: Scev, divisor: u64) -> Scev {
        let (ty, range) = (self.ty(a), self.range(a));
        let [least, most] = [range.unsigned_min(), range.unsigned_max()].map(|it| it as u64);
        if divisor == 1 {
            return a;
        }
        if least / divisor == most / divisor {
            return self.constant(ty, (least / divisor) as i64);
        }
        let divisor = self.constant(ty, divisor as i64);
        self.intern(Expr::Binary(Op::UDiv, a, divisor), ty)
    }

    /// Builds a `umin`, `umax`, `smin` or `smax` of integers.
    pub fn min_max(&mut self, op: Op, a: Scev, b: Scev) -> Scev {
        let always_wins = |a, b| {
            self.range(a).compare(selecting_predicate(op), self.range(b)) == Some(true)
                || matches!(*self.expr(a), Expr::Binary(own, x, y) if own == op && (x == b || y == b))
        };
        match () {
            _ if a == b || always_wins(a, b) => a,
            _ if always_wins(b, a) => b,
            _ => self.intern(Expr::Binary(op, a.min(b), a.max(b)), self.ty(a)),
        }
    }

    /// Truncates an integer, or widens it with `extension`, which is `zext` or `sext`. To look into
    /// a recurrence, use [`Self::extend`].
    pub fn resize(&mut self, extension: Op, a: Scev, ty: Type) -> Scev {
        let (from, to) = (self.width(a), self.type_width(ty));
        if from >= to {
            return self.truncate(a, ty);
        }
        let op = if self.range(a).signed_min() >= 0 { Op::ZExt } else { extension };
        match *self.expr(a) {
            Expr::Constant(number) if op == Op::SExt => self.constant(ty, number),
            Expr::Constant(number) => self.constant(ty, number & crate::low_mask(from) as i64),
            Expr::Cast(inner, narrow) if inner == op || inner == Op::ZExt => {
                self.resize(inner, narrow, ty)
            }
            Expr::Cast(Op::Trunc, wide) if self.range(wide).unsigned_max() >> (from - 1) == 0 => {
                self.resize(op, wide, ty)
            }
            _ => self.intern(Expr::Cast(op, a), ty),
        }
    }

    fn truncate(&mut self, a: Scev, ty: Type) -> Scev {
        match self.expr(a).clone() {
            _ if self.ty(a) == ty => a,
            Expr::Constant(number) => self.constant(ty, number),
            Expr::Cast(op @ (Op::ZExt | Op::SExt | Op::Trunc), inner) => self.resize(op, inner, ty),
            Expr::Add(constant, mut terms) => {
                terms.iter_mut().for_each(|term| term.0 = self.truncate(term.0, ty));
                self.sum(ty, constant, &terms)
            }
            Expr::AddRec { start, step, id } => {
                let (start, step) = (self.truncate(start, ty), self.truncate(step, ty));
                self.add_rec(start, step, id)
            }
            _ => self.intern(Expr::Cast(Op::Trunc, a), ty),
        }
    }

    /// Returns a pointer's address, or an integer itself.
    #[doc(alias = "getLosslessPtrToIntExpr")]
    pub fn to_integer(&mut self, a: Scev) -> Option<Scev> {
        let ty = self.ty(a);
        self.understands(ty).then_some(())?;
        if !ty.is_pointer() {
            return Some(a);
        }
        self.cx.is_plain_address(ty).then_some(())?;
        Some(match self.expr(a).clone() {
            Expr::Add(constant, mut terms) => {
                for term in &mut terms {
                    term.0 = self.to_integer(term.0)?;
                }
                self.sum(ty, constant, &terms)
            }
            Expr::AddRec { start, step, id } => {
                let start = self.to_integer(start)?;
                self.add_rec(start, step, id)
            }
            Expr::Unknown(base) if self.cx.is_zero(base) => self.constant(ty, 0),
            _ => self.intern(Expr::Cast(Op::PtrToInt, a), self.offset_type(ty)),
        })
    }
}
