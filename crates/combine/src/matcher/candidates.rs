//! Walks a decision tree to the forms of rules that might match.

use std::cell::RefCell;

use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Value, View};
use theriac_rules::{BranchId, Form, RejectMask, Table};

use super::terms::{Normalized, Prefilter, Terms, is_never_boolean};
use super::walk_cache::{Origin, WalkCache};
use crate::{Expression, builtin_rules};

type Forms = SmallVec<[Form; 8]>;

thread_local! {
    /// This caches walks of the built-in table. It holds nothing of any module, and never changes a
    /// result.
    static WALK_CACHE: RefCell<WalkCache> = RefCell::default();
}

struct Walk<'w, 'a> {
    table: &'w Table,
    reject_mask: RejectMask,
    terms: &'w mut Terms<'a>,
    found: &'w mut Forms,
}

/// The values that were tested on the way to a branch, last first.
struct Path<'p> {
    value: Value,
    position: usize,
    earlier: Option<&'p Path<'p>>,
}

impl Path<'_> {
    fn value_at(&self, position: usize) -> Option<Value> {
        let mut steps = std::iter::successors(Some(self), |step| step.earlier);
        steps.find(|step| step.position == position).map(|step| step.value)
    }
}

#[inline]
fn reject_mask(view: View, root: Expression, normalized: Normalized) -> RejectMask {
    let first = view.ty(normalized.operands()[0]);
    RejectMask::lacking(root.flags)
        | RejectMask::NON_BOOL_RESULT.when(is_never_boolean(root.ty))
        | RejectMask::NON_BOOL_OPERAND.when(is_never_boolean(first))
        | RejectMask::NO_VECTORS.when(!root.ty.is_vector() && !first.is_vector())
}

/// Calls `try_forms` with the candidates in the order in which to try them. The cache is borrowed
/// meanwhile, so `try_forms` must not start another match.
#[inline(always)]
pub(super) fn with_forms<T>(
    table: &Table,
    tree: BranchId,
    view: View,
    root: Expression,
    prefilter: Prefilter,
    try_forms: impl Fn(&[Form]) -> Option<T>,
) -> Option<T> {
    let normalized = Normalized::new(root.op, root.detail, root.operands)?;
    let reject_mask = reject_mask(view, root, normalized).when(prefilter == Prefilter::Full);
    let is_cached = prefilter == Prefilter::Full && std::ptr::eq(table, builtin_rules());
    let origin = Origin::root(tree, normalized, reject_mask);
    WALK_CACHE.with_borrow_mut(|cache| {
        match is_cached.then(|| cache.get(origin, view, normalized)).flatten() {
            Some([]) => return None,
            Some(forms) => return try_forms(forms),
            None => {}
        }
        let (terms, found) = (&mut Terms::new(view, prefilter), &mut Forms::new());
        Walk { table, reject_mask, terms, found }.run(tree, root.op, normalized);
        if is_cached {
            cache.insert(origin, view, normalized, terms, found);
        }
        try_forms(found)
    })
}

#[cfg(test)]
pub(super) fn list(
    table: &Table,
    tree: BranchId,
    view: View,
    root: Expression,
    prefilter: Prefilter,
) -> Vec<Form> {
    with_forms(table, tree, view, root, prefilter, |forms| Some(forms.to_vec())).unwrap_or_default()
}

impl Walk<'_, '_> {
    #[inline(never)]
    fn run(&mut self, tree: BranchId, op: Op, root: Normalized) {
        let table = self.table;
        self.terms.list_root(root);
        // Nothing repeats the root, so any value holds its place.
        let path = Path { value: Value::FALSE, position: 0, earlier: None };
        for next in table.branch(tree).following(self.terms.operation_keys(op, root)) {
            self.visit(next, 0, &path);
        }
        self.found.sort_unstable();
        if op == Op::Select {
            // Forms with exchanged arms go before those with a swapped comparison, so that the
            // compared values keep their order.
            self.found
                .sort_by_key(|form| (form.rule, form.swaps & !(1 << table.rule(form.rule).root.0)));
        }
    }

    fn visit(&mut self, id: BranchId, index: u32, path: &Path) {
        let branch = self.table.branch(id);
        if branch.rejects_all(self.reject_mask) {
            return;
        }
        branch.forms(self.reject_mask).for_each(|form| self.found.push(form));
        let Some(&term) = self.terms.all.get(index as usize) else { return };
        let longer = Path { value: term.value, position: path.position + 1, earlier: Some(path) };
        for (position, next) in branch.repeats() {
            if path.value_at(position) == Some(term.value) {
                self.visit(next, term.next, &longer);
            }
        }
        for next in branch.following(term.keys) {
            let inside = self.terms.enter(index);
            self.visit(next, inside, &longer);
        }
        if let Some(next) = branch.wildcard() {
            self.visit(next, term.next, &longer);
        }
    }
}
