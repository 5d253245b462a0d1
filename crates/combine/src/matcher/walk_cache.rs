//! Caches the results of walks of a decision tree, since real code has few shapes of expression.
//!
//! A walk depends only on the keys of the terms that it lists, and on which of them are equal. So a
//! summary of one operation's operands decides which term the walk enters next, or what it finds.

use rustc_hash::FxHashMap;
use theriac_base::Op;
use theriac_ir::{Detail, Value, View};
use theriac_rules::{BranchId, Form, RejectMask};

use super::terms::{Normalized, Prefilter, Terms, constant_keys, is_never_boolean, normalize};

/// This bounds a thread's cache at about 2 MB.
const MAX_STEPS: usize = 1 << 15;
/// A walk that lists more terms than this is not cached.
const MAX_TERMS: usize = 32;

/// Where a walk stands: at a tree, with all that the tree tests of the root, or after a numbered
/// step.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Origin(u64);

impl Origin {
    #[inline]
    pub fn root(tree: BranchId, normalized: Normalized, reject_mask: RejectMask) -> Origin {
        let summary = reject_mask.code() << 4 | u32::from(normalized.code.unwrap_or(0));
        Origin(u64::from(summary) << 32 | u64::from(tree.code()))
    }

    /// This differs from every root, since no tree starts at word zero of its table.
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
pub(super) struct WalkCache {
    /// The next step, for each origin and each key from [`Listed::list_operands`].
    steps: FxHashMap<(Origin, u64), Step>,
    forms: Vec<Form>,
}

/// Summarizes a term in sixteen bits, which decide its keys and are quicker to compute than those.
#[inline(always)]
fn summary(view: View, value: Value) -> u32 {
    const _: () = assert!(Op::ALL.len() < 0xff);
    if !value.is_local() {
        return 0xff00 | constant_keys(view.cx, value, Prefilter::Full).constant_code();
    }
    let (op, operands) = (view.op(value), view.operands(value));
    let is_swapped = || u32::from(!operands[0].is_local() && operands[1].is_local());
    let variant = match view.detail(value) {
        _ if !op.is_pure() || op == Op::GetElementPtr => return 0,
        Detail::IntCompare(predicate) => is_swapped() << 4 | predicate as u32,
        Detail::FloatCompare(predicate) => is_swapped() << 4 | u32::from(predicate.outcomes()),
        _ if matches!(op, Op::ZExt | Op::SExt) => is_never_boolean(view.ty(operands[0])).into(),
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

    /// Lists an operation's operands, and gives a key made of the summary of each and the earliest
    /// term that equals it.
    #[inline(always)]
    fn list_operands(&mut self, view: View, normalized: Normalized) -> Option<u64> {
        let mut key = 0;
        for &value in normalized.operands() {
            *self.values.get_mut(self.count)? = value;
            let same = self.values.iter().take_while(|&&earlier| earlier != value).count();
            key = (key << 16 | u64::from(summary(view, value))) * MAX_TERMS as u64 + same as u64;
            self.count += 1;
        }
        Some(key)
    }
}

impl WalkCache {
    /// The forms that a walk would find.
    #[inline(always)]
    pub fn get(
        &self,
        mut origin: Origin,
        view: View,
        mut normalized: Normalized,
    ) -> Option<&[Form]> {
        let mut listed = Listed::new();
        loop {
            match *self.steps.get(&(origin, listed.list_operands(view, normalized)?))? {
                Step::Found { count, start } => {
                    return Some(&self.forms[start as usize..][..count.into()]);
                }
                Step::Enter { term, number } => {
                    origin = Origin::after_step(number);
                    normalized = normalize(view, listed.values[usize::from(term)])?;
                }
            }
        }
    }

    /// Records a whole walk from a root, which listed `terms` and found the forms `found`.
    #[inline(never)]
    pub fn insert(
        &mut self,
        mut origin: Origin,
        view: View,
        mut normalized: Normalized,
        terms: &Terms,
        found: &[Form],
    ) -> Option<()> {
        (terms.all.len() <= MAX_TERMS && self.steps.len() < MAX_STEPS).then_some(())?;
        let mut listed = Listed::new();
        loop {
            let key = (origin, listed.list_operands(view, normalized)?);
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
            (origin, normalized) =
                (Origin::after_step(number), normalize(view, listed.values[parent])?);
        }
    }
}
