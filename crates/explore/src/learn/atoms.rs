//! The conditions to choose from: each relates two small formulas, and holds in the example.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::rc::Rc;

use theriac_base::{ApInt, Float, FloatPredicate, Op};
use theriac_rules::{NodeId, NodeKind, TypeId, concrete, int_predicate};
use theriac_semantics::Scalar;

use super::bank::{Bank, Sort, Vocabulary, literal_formula, scalar};
use super::formula::{Formula, Leaf, arity, fill};
use crate::instance::Instance;

/// A value whose bits are moved to the top of a word, where comparing them needs no width.
#[derive(Clone, Copy)]
pub(crate) struct Number {
    top: u128,
    ty: Scalar,
}

impl Number {
    fn signed(self) -> i128 {
        self.top as i128
    }

    fn bits(self) -> ApInt {
        ApInt::from_u128(self.ty.width(), self.top >> (u128::BITS - self.ty.width()))
    }

    fn float(self) -> Option<Float> {
        let Scalar::Float(kind) = self.ty else { return None };
        Some(Float::from_apint(kind, &self.bits()))
    }

    fn order(self, other: Number) -> Option<Ordering> {
        self.float()?.order(other.float()?)
    }

    fn overflows(self, op: Op, other: Number) -> bool {
        concrete::overflows(op, &self.bits(), &other.bits())
    }

    /// Whether shifting left by `amount` and back with `op` gives it again.
    fn survives_shift(self, op: Op, amount: Number) -> bool {
        let (bits, amount) = (self.bits(), amount.bits());
        concrete::binary(op, &concrete::binary(Op::Shl, &bits, &amount), &amount) == bits
    }
}

pub(crate) struct Relation {
    /// `$` stands for each operand in turn.
    text: &'static str,
    is_symmetric: bool,
    /// The largest size of its operands together.
    max_size: usize,
    /// A test of one operand gets it twice.
    pub holds: fn(Number, Number) -> bool,
}

const fn relation(
    text: &'static str,
    max_size: usize,
    holds: fn(Number, Number) -> bool,
) -> Relation {
    Relation { text, is_symmetric: false, max_size, holds }
}

const fn symmetric(relation: Relation) -> Relation {
    Relation { is_symmetric: true, ..relation }
}

const EQUAL: &str = "$ == $";

/// Of two conditions that are equally good, the one that comes first here is taken.
static INTEGER_RELATIONS: [Relation; 20] = [
    symmetric(relation(EQUAL, 4, |a, b| a.top == b.top)),
    symmetric(relation("$ != $", 4, |a, b| a.top != b.top)),
    relation("$ <=u $", 4, |a, b| a.top <= b.top),
    relation("$ <u $", 4, |a, b| a.top < b.top),
    relation("$ <=s $", 3, |a, b| a.signed() <= b.signed()),
    relation("$ <s $", 3, |a, b| a.signed() < b.signed()),
    symmetric(relation("$ & $ == 0", 4, |a, b| a.top & b.top == 0)),
    symmetric(relation("$ & $ != 0", 4, |a, b| a.top & b.top != 0)),
    relation("subset($, $)", 4, |a, b| a.top & !b.top == 0),
    relation("pow2($)", 3, |a, _| a.top.is_power_of_two()),
    relation("!pow2($)", 2, |a, _| !a.top.is_power_of_two()),
    relation("is_mask($)", 3, |a, _| a.top == 0 || a.bits().is_mask()),
    relation("is_shifted_mask($)", 2, |a, _| a.bits().is_shifted_mask()),
    symmetric(relation("!uadd_overflows($, $)", 3, |a, b| a.top.checked_add(b.top).is_some())),
    symmetric(relation("!sadd_overflows($, $)", 3, |a, b| {
        a.signed().checked_add(b.signed()).is_some()
    })),
    relation("!ssub_overflows($, $)", 3, |a, b| a.signed().checked_sub(b.signed()).is_some()),
    symmetric(relation("!umul_overflows($, $)", 3, |a, b| !a.overflows(Op::UMulWithOverflow, b))),
    symmetric(relation("!smul_overflows($, $)", 2, |a, b| !a.overflows(Op::SMulWithOverflow, b))),
    relation("!ushl_overflows($, $)", 3, |a, b| a.survives_shift(Op::LShr, b)),
    relation("!sshl_overflows($, $)", 3, |a, b| a.survives_shift(Op::AShr, b)),
];

static FLOAT_RELATIONS: [Relation; 8] = [
    symmetric(relation(EQUAL, 4, |a, b| a.top == b.top)),
    relation("is_finite($)", 3, |a, _| a.float().is_some_and(|x| !x.is_nan() && !x.is_infinite())),
    relation("!is_nan($)", 1, |a, _| a.order(a).is_some()),
    relation("is_normal($)", 3, |a, _| a.float().is_some_and(Float::is_normal)),
    symmetric(relation("fcmp.oeq($, $)", 3, |a, b| a.order(b) == Some(Equal))),
    symmetric(relation("fcmp.one($, $)", 2, |a, b| matches!(a.order(b), Some(Less | Greater)))),
    relation("fcmp.ole($, $)", 4, |a, b| matches!(a.order(b), Some(Less | Equal))),
    relation("fcmp.olt($, $)", 4, |a, b| a.order(b) == Some(Less)),
];

/// An operand of conditions.
pub(crate) struct Term {
    pub formula: Rc<Formula>,
    sort: Sort,
}

impl Term {
    pub fn value(&self, instance: &Instance) -> Number {
        let ty = scalar(self.sort, instance);
        Number { top: self.formula.value(ty, instance).low_u128() << (u128::BITS - ty.width()), ty }
    }
}

/// A relation between two terms, by their indices.
#[derive(Clone, Copy)]
pub(crate) struct Atom {
    pub relation: &'static Relation,
    pub operands: [usize; 2],
    pub size: usize,
    pub cost: u32,
}

#[derive(Default)]
pub(crate) struct Atoms {
    pub terms: Vec<Term>,
    pub all: Vec<Atom>,
}

/// One entry after `if`.
pub(crate) struct Condition {
    pub text: String,
    /// If it says that a constant is some formula of the others, those two.
    pub definition: Option<(NodeId, Rc<Formula>)>,
}

impl Atoms {
    /// The first of the `points` is the example.
    pub fn new(words: &Vocabulary, points: &[Instance]) -> Atoms {
        let (rule, example, mut atoms) = (words.rule, words.example, Atoms::default());
        let types = (0..rule.types.len() as u16).map(TypeId);
        for sort in types.clone().map(Some).chain([None]) {
            let leaves = words.leaves(sort);
            if sort.is_none() || leaves.iter().any(|leaf| leaf.is_typed) {
                let mut levels =
                    Bank::new(sort, leaves, points, if sort.is_some() { 3 } else { 1 }).levels;
                let formulas =
                    levels.iter_mut().map(|level| level.drain(..).map(|x| x.formula).collect());
                let mut formulas: Vec<Vec<Rc<Formula>>> = formulas.collect();
                formulas[0].extend(words.literals(sort));
                if let Some(level) = formulas.get_mut(1) {
                    level.extend(words.extremes(sort, points));
                }
                atoms.add_all(sort, formulas, example);
            }
        }
        // These make sure that some choice admits the example and nothing else.
        for id in rule.pattern_ids().filter(|&id| rule.node(id).kind == NodeKind::Constant) {
            let (node, bits) = (rule.node(id), &example.values[id.index()]);
            let value = match predicate_name(words, id) {
                Some(name) => Formula::leaf(Leaf::Number(bits.clone()), name),
                None => literal_formula(example.ty(rule, id), bits),
            };
            let constant = Formula::leaf(Leaf::Constant(id), node.name.clone());
            atoms.add_equality(Some(node.ty), [constant, value]);
        }
        for (ty, width) in types.filter_map(|ty| Some((ty, words.width(ty)?))) {
            let bits = ApInt::from_u64(32, example.types[ty.index()].width().into());
            atoms.add_equality(None, [width, literal_formula(Scalar::Int(32), &bits)]);
        }
        atoms.all.sort_by_key(|atom| atom.cost);
        atoms
    }

    fn add_equality(&mut self, sort: Sort, sides: [Rc<Formula>; 2]) {
        let (first, cost) = (self.terms.len(), 1 + sides[0].cost + sides[1].cost);
        self.terms.extend(sides.map(|formula| Term { formula, sort }));
        let relation = &INTEGER_RELATIONS[0];
        self.all.push(Atom { relation, operands: [first, first + 1], size: 2, cost });
    }

    /// Adds the atoms over the formulas of one type, which come by their size.
    fn add_all(&mut self, sort: Sort, levels: Vec<Vec<Rc<Formula>>>, example: &Instance) {
        let mut operands: Vec<(usize, usize, Number)> = Vec::new();
        for (size, level) in (1..).zip(levels) {
            for term in level.into_iter().map(|formula| Term { formula, sort }) {
                operands.push((self.terms.len(), size, term.value(example)));
                self.terms.push(term);
            }
        }
        let relations: &[Relation] = match scalar(sort, example) {
            Scalar::Float(_) => &FLOAT_RELATIONS,
            Scalar::Int(_) if sort.is_none() => &INTEGER_RELATIONS[..4],
            Scalar::Int(_) => &INTEGER_RELATIONS,
        };
        for relation in relations {
            let is_unary = arity(relation.text) == 1;
            for (position, &(a, a_size, a_value)) in operands.iter().enumerate() {
                let partners = match is_unary {
                    true => &operands[position..=position],
                    false => &operands[if relation.is_symmetric { position + 1 } else { 0 }..],
                };
                for &(b, b_size, b_value) in partners {
                    let size = if is_unary { a_size } else { a_size + b_size };
                    if size > relation.max_size {
                        break;
                    }
                    let [left, right] = [a, b].map(|index| &self.terms[index].formula);
                    let is_typed = match sort {
                        Some(_) => left.is_typed || right.is_typed,
                        None => !left.is_literal || !right.is_literal,
                    };
                    if is_typed && (is_unary || a != b) && (relation.holds)(a_value, b_value) {
                        // A limit on the widths is a last resort.
                        let penalty = if sort.is_none() {
                            3
                        } else {
                            1 + u32::from(relation.text.contains("shl_") && size > 2)
                        };
                        let cost = penalty + left.cost + if is_unary { 1 } else { right.cost };
                        self.all.push(Atom { relation, operands: [a, b], size, cost });
                    }
                }
            }
        }
    }

    pub fn holds(&self, atom: &Atom, instance: &Instance) -> bool {
        let [a, b] = atom.operands.map(|index| self.terms[index].value(instance));
        (atom.relation.holds)(a, b)
    }

    pub fn condition(&self, atom: &Atom) -> Condition {
        let [a, b] = atom.operands.map(|index| &self.terms[index].formula);
        let defines = |(constant, formula): (&Rc<Formula>, &Rc<Formula>)| {
            let is_equality = atom.relation.text == EQUAL && constant.reads & formula.reads == 0;
            Some((constant.as_constant().filter(|_| is_equality)?, formula.clone()))
        };
        let text = match atom.relation.text {
            text if a.is_literal && text.starts_with("$ <") => {
                fill(&text.replace('<', ">"), &[b, a])
            }
            text if a.is_literal && atom.relation.is_symmetric => fill(text, &[b, a]),
            text => fill(text, &[a, b]),
        };
        Condition { text, definition: [(b, a), (a, b)].into_iter().find_map(defines) }
    }
}

/// How a rule writes the example's value of a constant, if that is a predicate.
pub(crate) fn predicate_name(words: &Vocabulary, id: NodeId) -> Option<String> {
    let code = words.example.values[id.index()].low_u64() as u8;
    words.rule.nodes.iter().find_map(|node| match &node.kind {
        NodeKind::Operation(operation) if operation.predicate == Some(id) => {
            Some(match operation.op {
                Op::FCmp => format!("fcmp.{}", FloatPredicate::from_outcomes(code).name()),
                _ => format!("icmp.{}", int_predicate(code)?.name()),
            })
        }
        _ => None,
    })
}
