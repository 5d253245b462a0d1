//! Equal operands give equal results.

use rustc_hash::FxHashMap;
use theriac_base::{ApInt, FloatKind};

use super::Solver;
use super::assignment::Assignment;
use crate::blast::Lit;
use crate::term::Kind;
use crate::{FloatOp, Term, Terms, Unknown};

/// Some bits of an operation's result, and all that they depend on.
#[derive(Clone)]
struct Dependence {
    inputs: Vec<Vec<Lit>>,
    output: Vec<Lit>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Likeness {
    Exact,
    /// Rounding to nearest is the same on both sides of zero.
    Magnitudes,
}

impl Solver {
    fn dependence(&mut self, terms: &Terms, term: Term, likeness: Likeness) -> Option<Dependence> {
        let node = terms.node(term);
        let word = |&term: &Term| self.blaster.word(term).map(|word| word.to_vec());
        let mut inputs = node.operands().iter().map(word).collect::<Option<Vec<_>>>()?;
        let mut output = word(&term)?;
        if likeness == Likeness::Magnitudes {
            let Kind::Float(op, kind) = node.kind else { return None };
            let is_sum = match op {
                _ if kind == FloatKind::PpcFp128 => return None,
                FloatOp::Add | FloatOp::Fma => true,
                FloatOp::Mul | FloatOp::Div | FloatOp::Rem => false,
                _ => return None,
            };
            let signs = inputs.iter_mut().filter_map(Vec::pop);
            let subtracts =
                signs.fold(Lit::FALSE, |parity, sign| self.blaster.gates.xor(parity, sign));
            inputs.extend(is_sum.then_some(vec![subtracts]));
            output.pop();
        } else if matches!(node.kind, Kind::Float(FloatOp::Fma, kind) if kind != FloatKind::PpcFp128)
        {
            let signs = (inputs[0].pop()?, inputs[1].pop()?);
            inputs.push(vec![self.blaster.gates.xor(signs.0, signs.1)]);
        }
        Some(Dependence { inputs, output })
    }

    /// Returns whether the assignment broke one.
    pub(super) fn add_congruences(
        &mut self,
        terms: &Terms,
        assignment: &mut Assignment,
        opaque: &[Term],
        likeness: Likeness,
    ) -> Result<bool, Unknown> {
        let mut first_with: FxHashMap<(Kind, Vec<ApInt>), (Dependence, ApInt)> =
            FxHashMap::default();
        let mut progress = false;
        for &term in opaque {
            let Some(mut this) = self.dependence(terms, term, likeness) else { continue };
            let mut value = |word: &Vec<Lit>| assignment.word_value(&self.blaster.gates, word);
            let (output, mut inputs) =
                (value(&this.output), this.inputs.iter().map(value).collect::<Vec<_>>());
            let kind = terms.node(term).kind;
            if kind.is_commutative() && inputs[1].ult(&inputs[0]) {
                inputs.swap(0, 1);
                this.inputs.swap(0, 1);
            }
            let (first, first_output) =
                first_with.entry((kind, inputs)).or_insert_with(|| (this.clone(), output.clone()));
            if *first_output != output {
                let gates = &mut self.blaster.gates;
                let mut clause = vec![gates.equal(&first.output, &this.output)];
                clause
                    .extend(first.inputs.iter().zip(&this.inputs).map(|(a, b)| !gates.equal(a, b)));
                self.add_clause(&clause)?;
                progress = true;
            }
        }
        Ok(progress)
    }
}
