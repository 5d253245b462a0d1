//! Remembers where walks of a decision tree ended, since real code has few shapes.
//!
//! A walk depends only on the keys of the terms that it lists and on which of them are equal. So
//! what it saw of one operation's operands says which it lists next, or what it has found.

use rustc_hash::FxHashMap;
use theriac_base::Op;
use theriac_ir::{Detail, Value, View};
use theriac_rules::{BranchId, Form, Obstacles};

use super::terms::{Seen, Sieve, Terms, constant_keys, is_wide, seen_of};

/// Bounds a thread's memory, at about 2 MB.
const MAX_STEPS: usize = 1 << 15;
/// A walk that lists more terms than this is not remembered.
const MAX_TERMS: usize = 32;

/// A tree with all that it tests of the root; or, after a first step, that step's number.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Origin(u64);

impl Origin {
    #[inline]
    pub fn root(tree: BranchId, seen: Seen, obstacles: Obstacles) -> Origin {
        let traits = obstacles.code() << 4 | u32::from(seen.code.unwrap_or(0));
        Origin(u64::from(traits) << 32 | u64::from(tree.code()))
    }

    /// No tree starts at word zero of its table.
    fn after_step(number: u32) -> Origin {
        Origin(u64::from(number) << 32)
    }
}

#[derive(Clone, Copy)]
enum Step {
    Enter { term: u16, number: u32 },
    Found { count: u16, start: u32 },
}

#[derive(Default)]
pub(super) struct Shapes {
    /// By origin and [sight](Listed::look).
    steps: FxHashMap<(Origin, u64), Step>,
    forms: Vec<Form>,
}

/// Sixteen bits that decide the keys of a term, and are quicker to find than those.
#[inline(always)]
fn traits(view: View, value: Value) -> u32 {
    const _: () = assert!(Op::ALL.len() < 0xff);
    if !value.is_local() {
        return 0xff00 | constant_keys(view.cx, value, Sieve::Fine).constant_code();
    }
    let (op, operands) = (view.op(value), view.operands(value));
    let is_swapped = || u32::from(!operands[0].is_local() && operands[1].is_local());
    let variant = match view.detail(value) {
        _ if !op.is_pure() || op == Op::GetElementPtr => return 0,
        Detail::IntCompare(predicate) => is_swapped() << 4 | predicate as u32,
        Detail::FloatCompare(predicate) => is_swapped() << 4 | u32::from(predicate.outcomes()),
        _ if matches!(op, Op::ZExt | Op::SExt) => is_wide(view.ty(operands[0])).into(),
        _ => operands.len().min(4) as u32,
    };
    (op as u32 + 1) << 8 | variant
}

/// The values of the terms so far, in the order in which a walk lists them.
struct Listed {
    values: [Value; MAX_TERMS],
    count: usize,
}

impl Listed {
    #[inline(always)]
    fn new() -> Listed {
        Listed { values: [Value::local(0); MAX_TERMS], count: 0 }
    }

    /// Lists an operation's operands. Gives the traits of each, and the earliest term equal to it.
    #[inline(always)]
    fn look(&mut self, view: View, seen: Seen) -> Option<u64> {
        let mut sight = 0;
        for &value in seen.operands() {
            *self.values.get_mut(self.count)? = value;
            let same = self.values.iter().take_while(|&&earlier| earlier != value).count();
            sight = (sight << 16 | u64::from(traits(view, value))) * MAX_TERMS as u64 + same as u64;
            self.count += 1;
        }
        Some(sight)
    }
}

impl Shapes {
    /// The forms that a walk would find.
    #[inline(always)]
    pub fn recall(&self, mut origin: Origin, view: View, mut seen: Seen) -> Option<&[Form]> {
        let mut listed = Listed::new();
        loop {
            match *self.steps.get(&(origin, listed.look(view, seen)?))? {
                Step::Found { count, start } => {
                    return Some(&self.forms[start as usize..][..count.into()]);
                }
                Step::Enter { term, number } => {
                    origin = Origin::after_step(number);
                    seen = seen_of(view, listed.values[usize::from(term)])?;
                }
            }
        }
    }

    /// Notes a whole walk from the root `seen`, which listed `terms`.
    #[inline(never)]
    pub fn note(
        &mut self,
        mut origin: Origin,
        view: View,
        mut seen: Seen,
        terms: &Terms,
        found: &[Form],
    ) -> Option<()> {
        (terms.all.len() <= MAX_TERMS && self.steps.len() < MAX_STEPS).then_some(())?;
        let mut listed = Listed::new();
        loop {
            let key = (origin, listed.look(view, seen)?);
            let Some(parent) = terms.parent_of(listed.count) else {
                let (count, start) = (found.len().try_into().ok()?, self.forms.len() as u32);
                self.forms.extend_from_slice(found);
                self.steps.insert(key, Step::Found { count, start });
                return Some(());
            };
            let new = Step::Enter { term: parent as u16, number: self.steps.len() as u32 };
            let Step::Enter { number, .. } = *self.steps.entry(key).or_insert(new) else {
                unreachable!("walks are repeatable")
            };
            (origin, seen) = (Origin::after_step(number), seen_of(view, listed.values[parent])?);
        }
    }
}
