//! Enumerates the expressions of up to three new instructions that agree with a pattern at its points.
//!
//! The last instruction's constant is worked out from the points. Other constants come from a pool,
//! which is made of the pattern's own.

use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};
use theriac_base::{IntPredicate, Op};
use theriac_rules::gives_pair;

use crate::fold::Fold;
use crate::mine::harvest::Pattern;
use crate::mine::points::Points;
use crate::mine::terms::Operator::{self, Compare, Plain};
use crate::mine::terms::{Term, mask, signed};

/// The cheapest come first.
pub(in crate::mine) const ARITHMETIC: [Op; 14] = {
    use Op::*;
    [And, Or, Xor, Add, Sub, Shl, LShr, AShr, Mul, UMin, UMax, SMin, SMax, USubSat]
};
/// instcombine leaves only these beside a constant.
const STRICT: [IntPredicate; 6] = {
    use IntPredicate::*;
    [Eq, Ne, Ult, Ugt, Slt, Sgt]
};
const MAX_POOL: usize = 40;
/// How many terms are paired with each other under `and` and under `or`.
const MAX_PAIRED: usize = 200;

pub(super) struct Guesser<'a> {
    pattern: &'a Pattern,
    relevant: u64,
    wanted: Rc<Term>,
    /// The variables, and the instructions below the root.
    matched: Vec<Rc<Term>>,
    /// By width.
    pools: FxHashMap<u32, Vec<Rc<Term>>>,
}

/// The pattern's constants, their neighbours, and what one operation makes of two.
fn pool(fold: &Fold, width: u32) -> Vec<u64> {
    let constants = fold.nodes.iter().filter_map(|node| node.constant());
    let own: Vec<u64> =
        constants.flat_map(|x| [x.low_u64(), signed(x.low_u64(), x.width()) as u64]).collect();
    let mut all = vec![0, 1, u64::MAX];
    all.extend(own.iter().flat_map(|&a| [a, a.wrapping_neg(), !a]));
    all.extend(
        own.iter().flat_map(|&a| [a.wrapping_add(1), a.wrapping_sub(1), a.trailing_zeros().into()]),
    );
    all.extend(
        fold.nodes
            .iter()
            .map(|node| node.ty.width())
            .flat_map(|from| [mask(from), u64::from(from - 1)]),
    );
    for op in [Op::Add, Op::Sub, Op::And, Op::Or, Op::Shl, Op::LShr, Op::Xor, Op::Mul] {
        let pairs = own.iter().flat_map(|&a| own.iter().map(move |&b| (a, b)));
        all.extend(
            pairs
                .filter(|(a, b)| a != b)
                .map(|(a, b)| Plain(op).apply(width, a & mask(width), b & mask(width))),
        );
    }
    let mut seen = FxHashSet::default();
    all.into_iter()
        .map(|value| value & mask(width))
        .filter(|&value| seen.insert(value))
        .take(MAX_POOL)
        .collect()
}

/// The operators that take two values of one width to a result of another, or the same.
fn operators(
    from: u32,
    to: u32,
    predicates: &'static [IntPredicate],
) -> impl Iterator<Item = Operator> {
    // On truth values the others are the same as `and`, `or` and `xor`.
    let count = if from != to {
        0
    } else if from == 1 {
        3
    } else {
        ARITHMETIC.len()
    };
    let comparisons =
        predicates.iter().filter(move |_| to == 1 && from > 1).map(|&test| Compare(test));
    ARITHMETIC[..count].iter().map(|&op| Plain(op)).chain(comparisons)
}

fn casts(from: u32, to: u32) -> &'static [Op] {
    match from.cmp(&to) {
        std::cmp::Ordering::Less => &[Op::ZExt, Op::SExt],
        std::cmp::Ordering::Equal => &[],
        std::cmp::Ordering::Greater => &[Op::Trunc],
    }
}

fn commutes(operator: Operator) -> bool {
    !matches!(operator, Plain(op) if !op.is_commutative())
}

/// Gets an operator, the width of its result and its operands.
type Visit<'v, R> = &'v mut dyn FnMut(Operator, u32, &[&Rc<Term>]) -> Option<R>;

impl<'a> Guesser<'a> {
    pub fn new(pattern: &'a Pattern, points: &Points) -> Guesser<'a> {
        let fold = &pattern.fold;
        let term = |index: usize| {
            Term::matched(
                fold,
                index,
                points.all.iter().map(|point| point[index].bits.low_u64()).collect(),
            )
        };
        let is_value = |&index: &usize| {
            fold.nodes[index].constant().is_none()
                && !fold.nodes[index].op().is_some_and(gives_pair)
        };
        let matched = (0..fold.root).filter(is_value).map(term).collect();
        Guesser {
            pattern,
            relevant: points.relevant,
            wanted: term(fold.root),
            matched,
            pools: FxHashMap::default(),
        }
    }

    /// How many instructions a new one with these operands takes, counting those that it keeps.
    fn cost(&self, operands: &[&Rc<Term>]) -> u32 {
        let (needs, size) =
            operands.iter().fold((0, 1), |(needs, size), x| (needs | x.needs, size + x.size));
        size + (needs & self.pattern.removable).count_ones()
    }

    fn constant(&self, width: u32, value: u64) -> Rc<Term> {
        Term::constant(width, value, self.wanted.values.len())
    }

    /// Offers each guess to `judge`, the cheapest first, until that gives an answer.
    pub fn find<R>(mut self, judge: &mut impl FnMut(Fold) -> Option<R>) -> Option<R> {
        let (pattern, wanted) = (self.pattern, self.wanted.clone());
        let mut offer = |term: &Term| {
            let mut fold = pattern.fold.clone();
            fold.result = term.add_to(&mut fold);
            judge(fold)
        };
        let constant = self.constant(wanted.width, wanted.values[0]);
        let mut existing = [&constant].into_iter().chain(&self.matched);
        let mut found = existing.find_map(|x| {
            (x.width == wanted.width && x.values == wanted.values).then(|| offer(x))?
        });
        let limit = pattern.removable.count_ones() - 1;
        if found.is_some() || limit == 0 {
            return found;
        }
        for width in self.matched.iter().chain([&wanted]).map(|term| term.width) {
            let constants = || {
                pool(&pattern.fold, width)
                    .into_iter()
                    .map(|x| Term::constant(width, x, wanted.values.len()))
                    .collect()
            };
            self.pools.entry(width).or_insert_with(constants);
        }
        let inner = self.inner_terms(limit - 1);
        for cost in 1..=limit {
            let visit = &mut |operator, width, operands: &[&Rc<Term>]| {
                let needs = operands.iter().fold(0, |all, operand| all | operand.needs);
                let fits = self.relevant & !needs == 0
                    && self.cost(operands) == cost
                    && Term::values_of(operator, width, operands).eq(wanted.values.iter().copied());
                fits.then(|| offer(&Term::new(operator, width, operands)))?
            };
            let mut firsts =
                self.matched.iter().chain(&inner).filter(|term| self.cost(&[term]) <= cost);
            found = firsts.find_map(|term| self.for_each_last(term, cost, visit));
            found = found.or_else(|| (cost >= 3).then(|| self.for_each_pair(&inner, visit))?);
            if found.is_some() {
                break;
            }
        }
        found
    }

    /// One instruction on matched values and constants, for each meaning the first that costs no
    /// more than `limit`.
    fn inner_terms(&self, limit: u32) -> Vec<Rc<Term>> {
        let mut seen: FxHashSet<(u32, u64)> = FxHashSet::default();
        let (mut all, mut cheap) = (Vec::new(), self.matched.clone());
        cheap.retain(|term| self.cost(&[term]) <= limit);
        cheap.sort_by_key(|term| self.cost(&[term]));
        let mut add = |operator, width, operands: &[&Rc<Term>]| {
            if self.cost(operands) <= limit {
                let values = Term::values_of(operator, width, operands);
                if seen.insert((width, digest(values))) {
                    all.push(Term::new(operator, width, operands));
                }
            }
            None::<()>
        };
        let mut widths: Vec<u32> = self.pools.keys().copied().chain([1]).collect();
        widths.sort_unstable();
        widths.dedup();
        for (term, &width) in
            cheap.iter().flat_map(|term| widths.iter().map(move |width| (term, width)))
        {
            self.for_each_with_matched(term, width, &mut add);
            for operator in operators(term.width, width, &STRICT) {
                for constant in &self.pools[&term.width] {
                    let is_too_far = matches!(operator, Plain(op) if op.is_shift())
                        && constant.values[0] >= width.into();
                    let operands = if operator == Plain(Op::Sub) {
                        [constant, term]
                    } else {
                        [term, constant]
                    };
                    if !is_too_far {
                        add(operator, width, &operands);
                    }
                }
            }
        }
        all
    }

    /// Visits the instructions of this width that read `term`, and otherwise only matched values.
    fn for_each_with_matched<R>(&self, term: &Rc<Term>, width: u32, visit: Visit<R>) -> Option<R> {
        let of_width = |width| self.matched.iter().filter(move |other| other.width == width);
        let mut found =
            casts(term.width, width).iter().find_map(|&op| visit(Plain(op), width, &[term]));
        for operator in operators(term.width, width, &IntPredicate::ALL) {
            found = found.or_else(|| {
                of_width(term.width).find_map(|other| {
                    visit(operator, width, &[term, other]).or_else(|| {
                        (!commutes(operator)).then(|| visit(operator, width, &[other, term]))?
                    })
                })
            });
        }
        let select = Plain(Op::Select);
        for (a, b) in of_width(width).flat_map(|a| self.matched.iter().map(move |b| (a, b))) {
            if term.width == 1 && b.width == width {
                found = found.or_else(|| visit(select, width, &[term, a, b]));
            }
            if term.width == width && b.width == 1 {
                found = found
                    .or_else(|| visit(select, width, &[b, term, a]))
                    .or_else(|| visit(select, width, &[b, a, term]));
            }
        }
        found
    }

    /// Visits the instructions that could give the wanted values from `term`.
    fn for_each_last<R>(&self, term: &Rc<Term>, cost: u32, visit: Visit<R>) -> Option<R> {
        let width = self.wanted.width;
        let is_enough = self.relevant & !term.needs == 0 && self.cost(&[term]) == cost;
        let mut found = self.for_each_with_matched(term, width, visit);
        for operator in operators(term.width, width, &STRICT).filter(|_| is_enough) {
            let is_swapped = operator == Plain(Op::Sub);
            let fits = |constant: &u64| {
                let pairs = term
                    .values
                    .iter()
                    .map(|&x| if is_swapped { (*constant, x) } else { (x, *constant) });
                pairs.zip(&self.wanted.values).all(|((a, b), &wanted)| {
                    operator.apply(term.width, a, b) & mask(width) == wanted
                })
            };
            let pool = self.pools[&term.width].iter().map(|constant| constant.values[0]);
            // A threshold may lie anywhere between two points, and is most likely one of the pool's.
            let solved = self.solve(operator, term).map(|value| value & mask(term.width));
            let value = match solved {
                Some(solved) if matches!(operator, Compare(_)) && fits(&solved) => {
                    pool.chain([solved]).find(fits)
                }
                Some(solved) => Some(solved).filter(fits),
                None => pool.into_iter().find(fits),
            };
            if let Some(constant) = &value.map(|value| self.constant(term.width, value)) {
                found = found.or_else(|| {
                    visit(
                        operator,
                        width,
                        &if is_swapped { [constant, term] } else { [term, constant] },
                    )
                });
            }
        }
        found.or_else(|| self.for_each_select_of_constant(term, visit))
    }

    /// The constant that the operator must have beside `term`, if the points tell.
    fn solve(&self, operator: Operator, term: &Term) -> Option<u64> {
        let (given, wanted, width) = (&term.values, &self.wanted.values, term.width);
        let outputs = wanted.iter().copied();
        let inputs_where = |output| {
            given.iter().zip(wanted).filter(move |pair| *pair.1 == output).map(|pair| *pair.0)
        };
        Some(match operator {
            Plain(Op::Add) => wanted[0].wrapping_sub(given[0]),
            Plain(Op::Sub) => wanted[0].wrapping_add(given[0]),
            Plain(Op::Xor) => wanted[0] ^ given[0],
            Plain(Op::And) => outputs.fold(0, |all, next| all | next),
            Plain(Op::Or) => outputs.fold(u64::MAX, |all, next| all & next),
            Plain(Op::UMin) => outputs.max()?,
            Plain(Op::UMax) => outputs.min()?,
            Plain(Op::SMin) => outputs.max_by_key(|&value| signed(value, width))?,
            Plain(Op::SMax) => outputs.min_by_key(|&value| signed(value, width))?,
            Compare(IntPredicate::Eq) => inputs_where(1).next()?,
            Compare(IntPredicate::Ne) => inputs_where(0).next()?,
            Compare(IntPredicate::Ult) => inputs_where(0).min()?,
            Compare(IntPredicate::Ugt) => inputs_where(0).max()?,
            Compare(IntPredicate::Slt) => {
                inputs_where(0).min_by_key(|&value| signed(value, width))?
            }
            Compare(IntPredicate::Sgt) => {
                inputs_where(0).max_by_key(|&value| signed(value, width))?
            }
            _ => return None,
        })
    }

    /// The constant that is wanted wherever the condition has this value, if there is one.
    fn constant_where(&self, condition: &Term, value: u64) -> Option<Rc<Term>> {
        let pairs = condition.values.iter().zip(&self.wanted.values);
        let mut outputs = pairs.filter(|pair| *pair.0 == value).map(|pair| *pair.1);
        let first = outputs.next()?;
        outputs.all(|output| output == first).then(|| self.constant(self.wanted.width, first))
    }

    /// Visits the selects with a constant arm that have `term` as their condition or their other arm.
    fn for_each_select_of_constant<R>(&self, term: &Rc<Term>, visit: Visit<R>) -> Option<R> {
        let (width, select) = (self.wanted.width, Plain(Op::Select));
        let with_term = self.matched.iter().flat_map(|other| [(term, other), (other, term)]);
        let mut pairs =
            with_term.filter(|(condition, arm)| condition.width == 1 && arm.width == width);
        let found = pairs.find_map(|(condition, arm)| {
            let first = self
                .constant_where(condition, 1)
                .and_then(|x| visit(select, width, &[condition, &x, arm]));
            first.or_else(|| {
                visit(select, width, &[condition, arm, &self.constant_where(condition, 0)?])
            })
        });
        found.or_else(|| {
            let condition = Some(term).filter(|term| term.width == 1 && width > 1)?;
            visit(
                select,
                width,
                &[
                    condition,
                    &self.constant_where(condition, 1)?,
                    &self.constant_where(condition, 0)?,
                ],
            )
        })
    }

    /// Visits the sums, differences and bitwise operations of two new instructions that could fit.
    fn for_each_pair<R>(&self, inner: &[Rc<Term>], visit: Visit<R>) -> Option<R> {
        let (width, wanted) = (self.wanted.width, &self.wanted.values);
        let terms = inner.iter().filter(|term| term.width == width);
        let by_values: FxHashMap<u64, &Rc<Term>> =
            terms.clone().map(|x| (digest(x.values.iter().copied()), x)).collect();
        let undoings = [(Op::Add, Op::Sub), (Op::Sub, Op::Add), (Op::Xor, Op::Xor)];
        let found = undoings.into_iter().filter(|&(op, _)| width > 1 || op == Op::Xor).find_map(
            |(op, inverse)| {
                terms.clone().find_map(|right| {
                    let left = by_values.get(&digest(Term::values_of(
                        Plain(inverse),
                        width,
                        &[&self.wanted, right],
                    )))?;
                    visit(Plain(op), width, &[left, right])
                })
            },
        );
        found.or_else(|| {
            [Op::And, Op::Or].into_iter().find_map(|op| {
                let is_part = |term: &&Rc<Term>| {
                    Term::values_of(Plain(op), width, &[term, &self.wanted])
                        .eq(wanted.iter().copied())
                };
                let parts: Vec<&Rc<Term>> =
                    terms.clone().filter(is_part).take(MAX_PAIRED).collect();
                let mut pairs = (0..parts.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
                pairs.find_map(|(a, b)| visit(Plain(op), width, &[parts[a], parts[b]]))
            })
        })
    }
}

/// Two terms with one digest count as one, which at worst loses a guess.
fn digest(values: impl Iterator<Item = u64>) -> u64 {
    values
        .fold(0, |all: u64, next| (all.rotate_left(23) ^ next).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}
