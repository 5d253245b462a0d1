//! Remembers where walks of a decision tree ended, since real code has few shapes.
//!
//! A walk depends only on the keys of the terms that it lists and on which of them are equal. So
//! what it saw of one operation's operands says which it lists next, or what it has found.

use rustc_hash::FxHashMap;
use theriac_rules::Form;

use super::terms::{Term, Terms};

/// Bounds a thread's memory, at about 2 MB.
const MAX_STEPS: usize = 1 << 15;
/// A walk that lists more terms than this is not remembered.
const MAX_TERMS: usize = 64;

/// A tree with the root's keys and obstacles; or, after a first step, that step's number.
pub(super) type Origin = [u32; 3];

/// What was seen of one operation's operands.
type Sight = [u32; 3];

#[derive(Clone, Copy)]
enum Step {
    Enter { term: u32, number: u32 },
    Found { start: u32, end: u32 },
}

#[derive(Default)]
pub(super) struct Shapes {
    steps: FxHashMap<(Origin, Sight), Step>,
    forms: Vec<Form>,
}

/// No tree starts at word zero of its table.
fn after_step(number: u32) -> Origin {
    [0, number, 0]
}

/// Of the terms from `first` on: their keys, and the earliest term with the same value.
#[inline]
fn sight(terms: &[Term], first: usize) -> Sight {
    let mut sight = Sight::default();
    for (code, term) in sight.iter_mut().zip(&terms[first..]) {
        let same = terms.iter().take_while(|earlier| earlier.value != term.value).count();
        *code = term.keys.code() * MAX_TERMS as u32 + same as u32;
    }
    sight
}

impl Shapes {
    /// `terms` has only the root's operands, and gets those that the walk would list.
    #[inline]
    pub fn recall(&self, mut origin: Origin, terms: &mut Terms) -> Option<&[Form]> {
        let mut first = 0;
        while terms.all.len() <= MAX_TERMS {
            match *self.steps.get(&(origin, sight(&terms.all, first)))? {
                Step::Found { start, end } => {
                    return Some(&self.forms[start as usize..end as usize]);
                }
                Step::Enter { term, number } => {
                    (origin, first) = (after_step(number), terms.enter(term) as usize);
                }
            }
        }
        None
    }

    /// Notes a whole walk, which listed `terms`.
    pub fn note(&mut self, mut origin: Origin, terms: &Terms, found: &[Form]) {
        let (all, mut first) = (&terms.all[..], 0);
        if all.len() > MAX_TERMS || self.steps.len() >= MAX_STEPS {
            return;
        }
        for end in 1..all.len() {
            let Some(parent) = terms.parent_of(end) else { continue };
            let new = Step::Enter { term: parent as u32, number: self.steps.len() as u32 };
            let step = *self.steps.entry((origin, sight(&all[..end], first))).or_insert(new);
            let Step::Enter { number, .. } = step else { unreachable!("walks are repeatable") };
            (origin, first) = (after_step(number), end);
        }
        let start = self.forms.len() as u32;
        self.forms.extend_from_slice(found);
        let end = self.forms.len() as u32;
        self.steps.insert((origin, sight(all, first)), Step::Found { start, end });
    }
}
