//! Proves an integer rule for all widths at once.
//!
//! The rule is encoded as usual, but over verbatim terms, in which a few large widths stand for the
//! open ones. Sums, bitwise operations, comparisons and casts can be computed a bit at a time with
//! finite memory. So the query becomes an automaton that reads its inputs from the lowest bit up,
//! and the rule holds if that accepts nothing. Any other operation may give any value that meets
//! some lemmas. Shifts mostly need more. For those, the solver takes the same query as one about
//! the positions of bits, which covers all widths up to 128.
//!
//! All of this is trusted. It never refutes a rule: what it cannot prove is left to the solver.

mod automaton;
mod lemmas;
mod positions;
mod serial;
#[cfg(test)]
mod tests;

use std::time::Duration;

use theriac_base::{ApInt, Op};
use theriac_rules::{Constraint, ExprKind, FixedType, Kinds, Rule, TypeId, TypeVariable};
use theriac_smt::{Kind, Limits, Term, Terms};

use super::encode::encode;
use super::query::{Query, limits};
use super::shortcuts;
use super::typing::{Typing, distinct_integers};
use lemmas::Lowering;
pub(crate) use positions::MAX_BOUND;

/// These stand for the open widths. Each suits `bswap`.
const STAND_INS: [u32; 4] = [1040, 1072, 1104, 1136];
/// Every width that LLVM allows is a positive number of this many bits.
const WIDTH_BITS: u32 = 32;
const MAX_PREDICATES: u32 = 2;
/// The part of the time limit for the searches that need lemmas.
const LEMMA_SHARE: u32 = 20;

/// What a constant of a type with any width means.
#[derive(Clone, Copy, PartialEq, Debug)]
enum Constant {
    /// Truncated or sign-extended.
    Number(i64),
    SignedMin,
    SignedMax,
    /// The width that this number stands for.
    Width(u32),
    /// One less than the width of its own type.
    LastBit,
}

impl Constant {
    fn of(value: &ApInt) -> Option<Constant> {
        let own_width = Some(value.width()).filter(|width| STAND_INS.contains(width));
        Some(match value.to_u32() {
            _ if value.is_signed_min() => Constant::SignedMin,
            _ if value.is_signed_max() => Constant::SignedMax,
            Some(number) if STAND_INS.contains(&number) => Constant::Width(number),
            Some(number) if own_width.is_some_and(|own| own - 1 == number) => Constant::LastBit,
            _ => Constant::Number(value.to_i64()?),
        })
    }
}

/// Whether the rule holds wherever each of its open types is an integer, of whatever width. `false`
/// says nothing of it.
pub(super) fn proves(rule: &Rule, timeout: Duration) -> bool {
    let limits = limits(timeout);
    holds_if(rule, |t, typing, query| {
        let search = Search { t, limits, time_for_lemmas: timeout / LEMMA_SHARE };
        search.refutes(t.and(assumptions(t, rule, typing), query))
    })
}

/// As [`proves`], for the widths up to `bound`, which is at most [`MAX_BOUND`].
pub(super) fn proves_up_to(rule: &Rule, bound: u32, timeout: Duration) -> bool {
    let limits = limits(timeout);
    holds_if(rule, |t, typing, query| positions::refutes(t, query, (rule, typing), bound, limits))
}

/// Whether the rule holds at the widths at which `never_holds` can rule a query out.
fn holds_if(rule: &Rule, never_holds: impl Fn(&Terms, &Typing, Term) -> bool) -> bool {
    let Some(typing) = stand_ins(rule) else { return false };
    let t = Terms::verbatim();
    let plain = match shortcuts::steps(&t, rule, &typing) {
        Ok(Some((differs, plain))) if never_holds(&t, &typing, differs) => Some(plain),
        _ => None,
    };
    let violation = violation(&t, plain.as_ref().unwrap_or(rule), &typing);
    violation.is_some_and(|violation| never_holds(&t, &typing, violation))
}

fn stand_ins(rule: &Rule) -> Option<Typing> {
    distinct_integers(rule, &STAND_INS).filter(|typing| is_uniform(rule, typing))
}

/// A condition that every counterexample meets.
fn violation(t: &Terms, rule: &Rule, typing: &Typing) -> Option<Term> {
    let encoding = encode(t, rule, typing).ok()?;
    Some(Query::new(t, &encoding, Duration::ZERO).violation_of_simple_choices())
}

struct Search<'a> {
    t: &'a Terms,
    limits: Limits,
    /// Each lemma multiplies the states, and even with all of them the search may prove nothing.
    time_for_lemmas: Duration,
}

impl Search<'_> {
    /// Whether it shows that the query holds at no widths.
    fn refutes(&self, query: Term) -> bool {
        let (t, mut lowering) = (self.t, Lowering::new(self.t));
        let query = lowering.lower(query);
        if let answer @ (None | Some(false)) = self.by_cases(query) {
            return answer.is_some();
        }
        let limits = limits(self.time_for_lemmas);
        let mut lemmas = lowering.lemmas(query).to_vec();
        lemmas.retain(|&lemmas| lemmas != Term::TRUE);
        lemmas.dedup();
        let mut answers =
            lemmas.iter().map(|&x| serial::is_satisfiable(t, t.and(query, x), limits));
        answers.find(|&answer| answer != Some(true)) == Some(Some(false))
    }

    /// Where the diagrams grow too large, this takes each value of the predicates by itself.
    fn by_cases(&self, query: Term) -> Option<bool> {
        if let Some(answer) = serial::is_satisfiable(self.t, query, self.limits) {
            return Some(answer);
        }
        let t = self.t;
        let mut predicates = t.variables(&[query]);
        predicates.retain(|&variable| t.width(variable) == Terms::NARROW);
        let count =
            Some(predicates.len() as u32).filter(|count| (1..=MAX_PREDICATES).contains(count))?;
        for codes in 0..1u64 << (Terms::NARROW * count) {
            let code = |index| t.int(Terms::NARROW, codes >> (Terms::NARROW * index));
            let values: Vec<_> = predicates.iter().copied().zip((0..).map(code)).collect();
            let case = t.substitute(&[query], &values)[0];
            if case != Term::FALSE && serial::is_satisfiable(t, case, self.limits)? {
                return Some(true);
            }
        }
        Some(false)
    }
}

/// Whether the automaton lets the term have any value.
fn is_free(t: &Terms, term: Term) -> bool {
    use Kind::*;
    match t.kind(term) {
        Const => {
            matches!(t.as_const(term).and_then(|x| Constant::of(&x)), Some(Constant::Width(_)))
        }
        Not
        | And
        | Xor
        | Ite
        | Eq
        | Ult
        | Slt
        | Add
        | Sub
        | Extract { .. }
        | Concat
        | SignExtend => false,
        _ => true,
    }
}

/// Whether the terms of the rule at the stand-ins describe it at every width.
fn is_uniform(rule: &Rule, typing: &Typing) -> bool {
    let width = |ty: TypeId| typing.of(ty).width();
    let is_open = |ty| STAND_INS.contains(&width(ty));
    let is_plain_integer = |ty: &TypeVariable| match ty.fixed {
        Some(FixedType::Int(width)) => width < STAND_INS[0] - 1,
        Some(FixedType::Float(_)) => false,
        None => ty.kinds != Kinds::FLOAT,
    };
    let mut exprs = rule.exprs.iter();
    rule.types.iter().all(is_plain_integer)
        && rule.nodes.iter().filter_map(|node| node.kind.op()).all(has_uniform_meaning)
        && exprs.all(|expr| match expr.kind {
            // The number must not be taken for a width.
            ExprKind::Int(number) => {
                let number = ApInt::from_i64(width(expr.ty), number);
                !matches!(Constant::of(&number), Some(Constant::Width(_) | Constant::LastBit))
            }
            ExprKind::Width(of) => !is_open(of) || width(expr.ty) >= WIDTH_BITS,
            // A truncation is taken to fill with zeros where it turns out to widen.
            ExprKind::SignResize(a) => {
                let (from, to) = (rule.expr(a).ty, expr.ty);
                width(from) <= width(to)
                    || rule.constraints.contains(&Constraint::Narrower(to, from))
            }
            _ => true,
        })
}

/// Whether its definition takes no number from the width but the width itself, and has no case for
/// some width that the general one would get wrong.
fn has_uniform_meaning(op: Op) -> bool {
    use Op::*;
    theriac_rules::gives_pair(op)
        || op.is_division()
        || matches!(op, Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | Fshl | Fshr)
        || matches!(op, ICmp | Select | Freeze | ExtractValue | InsertValue)
        || matches!(op, Trunc | ZExt | SExt | PtrToInt | UCmp | SCmp)
        || matches!(op, Abs | UMin | UMax | SMin | SMax | Ctpop | Ctlz | Cttz | Bswap | BitReverse)
        || matches!(op, UAddSat | SAddSat | USubSat | SSubSat | UShlSat | SShlSat)
}

/// What is known of the widths. The automaton takes even a written one past [`Terms::NARROW`] to be
/// open.
fn assumptions(t: &Terms, rule: &Rule, typing: &Typing) -> Term {
    let at_least = |width: u32, least: u32| match least.min(Terms::NARROW + 1) {
        least if width > Terms::NARROW && least > 1 => {
            t.not(t.is_zero(t.int(width, 1 << (least - 1))))
        }
        _ => Term::TRUE,
    };
    let width = |ty: TypeId| typing.of(ty).width();
    let constraints = rule.constraints.iter().map(|&constraint| match constraint {
        Constraint::Narrower(a, b) if width(a) == 1 => at_least(width(b), 2),
        Constraint::Narrower(a, b) => t.ne(t.zext(t.ones(width(a)), width(b)), t.ones(width(b))),
        Constraint::AtLeast(ty, least) | Constraint::MultipleOf(ty, least) => {
            at_least(width(ty), least)
        }
        Constraint::SameWidth(..) => Term::TRUE,
    });
    let written = rule.types.iter().filter_map(|ty| match ty.fixed? {
        FixedType::Int(width) => Some(at_least(width, width)),
        FixedType::Float(_) => None,
    });
    t.and_all(constraints.chain(written))
}
