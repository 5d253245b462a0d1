//! Looks for a cheaper equivalent of one expression.
//!
//! A guess must agree with the expression at a few dozen points. The solver then accepts it, or
//! gives one more point, and the guessing starts again.

pub(super) mod guesses;

use std::time::{Duration, Instant};

use theriac_base::{ApInt, Flags};
use theriac_combine::builtin_rules;
use theriac_rules::{Rule, gives_pair};
use theriac_semantics::{Concrete, Lane};
use theriac_smt::{Answer, Limits, Solver, Term, Terms};
use theriac_verify::Symbolic;

use super::harvest::Pattern;
use super::points::{Point, Points, point};
use crate::export::{combine, typical_pairs, view};
use crate::fold::{Draft, Fold, Kind, Node};
use crate::generalize::{ProvenRule, name_for};
use crate::instance::violation;
use guesses::Guesser;

const MAX_QUERIES: usize = 12;
const SOLVING_TIME: Duration = Duration::from_millis(200);
const PROOF_TIME: Duration = Duration::from_secs(1);

/// Why a round of guessing ends.
enum Outcome {
    Proven(Box<(Fold, ProvenRule)>),
    /// The guess is wrong at this point.
    Refuted(Point),
    GivenUp,
}

/// A fold of the pattern that leaves fewer instructions, and its rule.
pub(super) fn cheaper(pattern: &Pattern) -> Option<(Fold, ProvenRule)> {
    let (mut points, bypasses) = (Points::of(&pattern.fold), bypasses(pattern));
    let mut tried: Vec<Fold> = Vec::new();
    while !points.all.is_empty() {
        let mut judge = |guess: Fold| {
            if tried.contains(&guess) || !points.all.iter().all(|point| agrees(&guess, point)) {
                return None;
            }
            tried.push(guess.clone());
            if tried.len() > MAX_QUERIES { Some(Outcome::GivenUp) } else { decide(guess) }
        };
        let built = Guesser::new(pattern, &points).find(&mut judge);
        match built.or_else(|| bypasses.iter().cloned().find_map(judge))? {
            Outcome::Proven(found) => return Some(*found),
            Outcome::Refuted(point) => points.all.insert(0, point),
            Outcome::GivenUp => break,
        }
    }
    None
}

fn agrees(guess: &Fold, point: &Point) -> bool {
    let (domain, mut lanes) = (&mut <Concrete>::default(), point.clone());
    guess.run(domain, &mut std::iter::empty(), guess.nodes.len() - 1, &mut lanes);
    domain.ub.is_none() && lanes[guess.result] == lanes[guess.root]
}

/// `None` if the guess is wrong only for poison or undef, which no point can show, or if instcombine
/// would undo it.
fn decide(guess: Fold) -> Option<Outcome> {
    let t = &Terms::new();
    let inputs: Vec<Term> =
        guess.variables().into_iter().map(|x| t.var("", guess.nodes[x].ty.width())).collect();
    let (domain, lanes) = (&mut Symbolic::new(t), &mut Vec::new());
    let unread = &mut inputs.iter().map(|&bits| Lane::new(bits, Term::FALSE));
    guess.run(domain, unread, guess.root, lanes);
    let is_undefined = std::mem::replace(&mut domain.ub, Term::FALSE);
    guess.run(domain, unread, guess.nodes.len() - 1, lanes);
    let mut solver =
        Solver::new(Limits { deadline: Some(Instant::now() + SOLVING_TIME), ..Limits::default() });
    solver.assert(violation(
        t,
        [is_undefined, domain.ub],
        [&lanes[guess.root], &lanes[guess.result]],
    ));
    match solver.check(t, &[]) {
        Answer::Sat(model) => {
            point(&guess, inputs.iter().map(|&x| model.eval(t, x))).map(Outcome::Refuted)
        }
        Answer::Unknown(_) => Some(Outcome::GivenUp),
        Answer::Unsat => {
            let rule =
                ProvenRule::exact(&Draft::exact(&name_for(&guess), guess.clone()), PROOF_TIME)?;
            (!is_undone(&rule.rule)).then(|| Outcome::Proven((guess, rule).into()))
        }
    }
}

/// Whether instcombine makes the rule's result longer again, as where that is not the canonical form.
pub(super) fn is_undone(rule: &Rule) -> bool {
    typical_pairs(rule).into_iter().any(|[_, mut result]| {
        let before = view(&result).all_insts().count();
        combine(&mut result, builtin_rules(), rule);
        view(&result).all_insts().count() > before
    })
}

/// The pattern's instructions again, without their flags, with `new` in place of `old`.
fn replaced(mut fold: Fold, old: usize, new: usize) -> Fold {
    let mut copies: Vec<usize> = (0..=fold.root).collect();
    copies[old] = new;
    for index in old + 1..=fold.root {
        let mut node = Node { flags: Flags::NONE, ..fold.nodes[index].clone() };
        if node.operands.iter().any(|&operand| copies[operand] != operand) {
            for operand in &mut node.operands {
                let original = fold.nodes[*operand].clone();
                *operand = if original.constant().is_some() {
                    fold.push(original)
                } else {
                    copies[*operand]
                };
            }
            copies[index] = fold.push(node);
        }
    }
    Fold { result: copies[fold.root], ..fold }
}

/// The cheaper folds that put an earlier value, or 0 or -1, in place of one instruction.
fn bypasses(Pattern { fold, removable }: &Pattern) -> Vec<Fold> {
    let is_value = |index: usize| {
        fold.nodes[index].constant().is_none() && !fold.nodes[index].op().is_some_and(gives_pair)
    };
    let mut all = Vec::new();
    for old in (0..fold.root).filter(|&index| removable >> index & 1 != 0 && is_value(index)) {
        let ty = fold.nodes[old].ty;
        let is_fit = |&new: &usize| {
            is_value(new) && fold.nodes[new].ty == ty && !fold.under(new).contains(&old)
        };
        all.extend((0..fold.root).filter(is_fit).map(|new| replaced(fold.clone(), old, new)));
        for bits in [ApInt::zero(ty.width()), ApInt::all_ones(ty.width())] {
            let mut fold = fold.clone();
            let new = fold.push(Node::new(Kind::Constant(bits), &[], ty));
            all.push(replaced(fold, old, new));
        }
    }
    let cost = |guess: &Fold| {
        let is_paid = |&index: &usize| {
            if index > guess.root {
                guess.nodes[index].op().is_some()
            } else {
                removable >> index & 1 != 0
            }
        };
        guess.under(guess.result).into_iter().filter(is_paid).count() as u32
    };
    all.retain(|guess| cost(guess) < removable.count_ones());
    all.sort_by_key(cost);
    all
}
