//! Terms as gates.
//!
//! Functions, floats and costly arithmetic get free bits in place of a circuit. They are *opaque*
//! until the solver refines them.

mod gates;
mod sat;
mod words;

use std::rc::Rc;

pub(crate) use gates::{Gates, Lit};
use rustc_hash::FxHashMap;
pub(crate) use sat::{Outcome, Sat};
use theriac_base::ApInt;
use words::{active, inverted, resized, sign, signed_digits};

use crate::term::{Kind, Node};
use crate::{Limits, Term, Terms, Unknown};

pub(crate) type Word = Rc<[Lit]>;

/// The number of adder cells up to which a product or a quotient is given its circuit at once.
/// It is lower in tests, so that refinement happens at widths that they can enumerate.
const CHEAP_CELLS: usize = if cfg!(test) { 20 } else { 40 };
/// A product with a constant is built at once if that has at most this many signed digits.
const CHEAP_DIGITS: usize = 3;
/// The low bits of an opaque product that are exact.
const EXACT_LOW_BITS: usize = 3;

pub(crate) struct Blaster {
    pub gates: Gates,
    pub has_opaque_sums: bool,
    words: FxHashMap<Term, Word>,
    /// Opaque operations by the bits of their operands, with the first term that stands for each.
    opaque: FxHashMap<(Kind, Vec<Word>), Term>,
    /// Maps each opaque term to the first one with the same bits.
    representatives: FxHashMap<Term, Term>,
    word_bytes: usize,
}

impl Blaster {
    pub fn new(limits: Limits) -> Blaster {
        Blaster {
            gates: Gates::new(limits),
            has_opaque_sums: false,
            words: FxHashMap::default(),
            opaque: FxHashMap::default(),
            representatives: FxHashMap::default(),
            word_bytes: 0,
        }
    }

    /// The bits of a term that has been blasted.
    pub fn word(&self, term: Term) -> Option<&Word> {
        self.words.get(&term)
    }

    /// `None` unless `term` is opaque.
    pub fn representative(&self, term: Term) -> Option<Term> {
        self.representatives.get(&term).copied()
    }

    /// A variable with the bits of `term`, through which the rewriter cannot see.
    pub fn alias(&mut self, terms: &Terms, term: Term) -> Term {
        if terms.is_const(term) {
            return term;
        }
        let alias = terms.var("alias", terms.width(term));
        self.words.insert(alias, self.words[&term].clone());
        alias
    }

    pub fn blast(&mut self, terms: &Terms, root: Term) -> Result<Word, Unknown> {
        for term in terms.reachable(&[root], |term| self.words.contains_key(&term)) {
            let node = terms.node(term);
            self.word_bytes += 64 + node.width as usize * size_of::<Lit>();
            self.gates.other_bytes = terms.memory_bytes() + self.word_bytes;
            self.gates.check_limits()?;
            let operands = self.operands(&node);
            let is_wide_sum = matches!(node.kind, Kind::Add | Kind::Sub) && node.width > 8;
            let word = match is_opaque(&node, &operands) || is_wide_sum && self.has_opaque_sums {
                true => self.opaque_word(terms, term, operands),
                false => self.circuit(terms, term).into(),
            };
            self.words.insert(term, word);
        }
        self.gates.check_limits()?;
        Ok(self.words[&root].clone())
    }

    fn operands(&self, node: &Node) -> Vec<Word> {
        node.operands().iter().map(|operand| self.words[operand].clone()).collect()
    }

    fn opaque_word(&mut self, terms: &Terms, term: Term, mut operands: Vec<Word>) -> Word {
        let node = terms.node(term);
        if node.kind.is_commutative() {
            operands[..2].sort();
        }
        let first = *self.opaque.entry((node.kind, operands.clone())).or_insert(term);
        self.representatives.insert(term, first);
        if first != term {
            return self.words[&first].clone();
        }
        let mut word = self.free_bits(terms, term);
        if node.kind == Kind::Mul {
            let low =
                self.gates.mul(&operands[0][..EXACT_LOW_BITS], &operands[1][..EXACT_LOW_BITS]);
            word[..EXACT_LOW_BITS].copy_from_slice(&low);
        }
        word.into()
    }

    /// The known bits of `term`, and new inputs for the others.
    fn free_bits(&mut self, terms: &Terms, term: Term) -> Vec<Lit> {
        let known = terms.known(term);
        let bit = |index| match (known.zeros.bit(index), known.ones.bit(index)) {
            (false, false) => self.gates.input(),
            (_, is_one) => Lit::FALSE.invert_if(is_one),
        };
        (0..terms.width(term)).map(bit).collect()
    }

    /// The exact bits of a term whose operands are blasted. Free ones for a function or a float.
    pub fn circuit(&mut self, terms: &Terms, term: Term) -> Vec<Lit> {
        let node = terms.node(term);
        let operands = self.operands(&node);
        let [a, b, c] = [0, 1, 2].map(|index| operands.get(index).map_or(&[][..], |word| word));
        let (width, gates) = (node.width as usize, &mut self.gates);
        match node.kind {
            Kind::Const | Kind::Var { .. } | Kind::Apply(_) | Kind::Float(..) => {
                self.free_bits(terms, term)
            }
            Kind::Not => inverted(a),
            Kind::And => gates.zip(a, b, Gates::and),
            Kind::Xor => gates.zip(a, b, Gates::xor),
            Kind::Ite => gates.select(a[0], b, c),
            Kind::Eq => vec![gates.equal(a, b)],
            Kind::Ult => vec![gates.less(a, b, false)],
            Kind::Slt => vec![gates.less(a, b, true)],
            Kind::Add => gates.add(a, b),
            Kind::Sub => gates.sub(a, b),
            Kind::Mul => gates.mul(a, b),
            Kind::UDiv => gates.divide(a, b).0,
            Kind::URem => gates.divide(a, b).1,
            Kind::UMulOverflow => vec![gates.umul_overflows(a, b)],
            Kind::SMulOverflow => vec![gates.smul_overflows(a, b)],
            Kind::Shl => gates.shift_left(a, b),
            Kind::LShr => gates.shift_right(a, b, Lit::FALSE),
            Kind::AShr => gates.shift_right(a, b, sign(a)),
            Kind::Extract { low } => a[low as usize..][..width].to_vec(),
            Kind::Concat => [b, a].concat(),
            Kind::SignExtend => resized(a, width, sign(a)),
            Kind::CountOnes => gates.count_ones(a),
            Kind::LeadingZeros => {
                gates.trailing_zeros(&a.iter().rev().copied().collect::<Vec<_>>())
            }
            Kind::TrailingZeros => gates.trailing_zeros(a),
            Kind::Reverse { unit } => a.rchunks(unit as usize).flatten().copied().collect(),
        }
    }
}

fn is_opaque(node: &Node, operands: &[Word]) -> bool {
    let is_costly = || {
        let [a, b] = [0, 1].map(|index| active(&operands[index]).len());
        a * b > CHEAP_CELLS && a.min(b) > 2
    };
    let has_few_digits = |word: &Word| {
        word.iter().all(|bit| bit.is_const()) && signed_digits(word).len() <= CHEAP_DIGITS
    };
    match node.kind {
        Kind::Apply(_) | Kind::Float(..) => true,
        Kind::Mul => is_costly() && !operands.iter().any(has_few_digits),
        Kind::UMulOverflow | Kind::SMulOverflow => is_costly(),
        Kind::UDiv | Kind::URem => active(&operands[0]).len().pow(2) > CHEAP_CELLS,
        _ => false,
    }
}

/// `None` if the word has gates that were made after `gate_values` were found.
pub(crate) fn value_of(word: &[Lit], gate_values: &[bool]) -> Option<ApInt> {
    let mut value = ApInt::zero(word.len() as u32);
    for (index, bit) in word.iter().enumerate() {
        value.set_bit(index as u32, *gate_values.get(bit.gate())? != bit.is_inverted());
    }
    Some(value)
}
