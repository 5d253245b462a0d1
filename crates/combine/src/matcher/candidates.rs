//! Walks a decision tree to the forms of rules that might match.

use std::cell::RefCell;

use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Value, View};
use theriac_rules::{BranchId, Form, Obstacles, Table};

use super::shapes::{Origin, Shapes};
use super::terms::{Seen, Sieve, Terms, is_wide};
use crate::{Expression, builtin_rules};

type Forms = SmallVec<[Form; 8]>;

thread_local! {
    /// For the built-in table. It holds nothing of any module, and never changes a result.
    static SHAPES: RefCell<Shapes> = RefCell::default();
}

struct Walk<'w, 'a> {
    table: &'w Table,
    obstacles: Obstacles,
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
fn obstacles(view: View, root: Expression, seen: Seen) -> Obstacles {
    let first = view.ty(seen.operands()[0]);
    Obstacles::lacking(root.flags)
        | Obstacles::WIDE_RESULT.when(is_wide(root.ty))
        | Obstacles::WIDE_OPERAND.when(is_wide(first))
        | Obstacles::NO_VECTORS.when(!root.ty.is_vector() && !first.is_vector())
}

/// Shows `try_forms` the forms in the order in which to try them. It must not match rules itself.
#[inline(always)]
pub(super) fn with_forms<T>(
    table: &Table,
    tree: BranchId,
    view: View,
    root: Expression,
    sieve: Sieve,
    try_forms: impl Fn(&[Form]) -> Option<T>,
) -> Option<T> {
    let seen = Seen::new(root.op, root.detail, root.operands)?;
    let obstacles = obstacles(view, root, seen).when(sieve == Sieve::Fine);
    let is_remembered = sieve == Sieve::Fine && std::ptr::eq(table, builtin_rules());
    let origin = Origin::root(tree, seen, obstacles);
    SHAPES.with_borrow_mut(|shapes| {
        match is_remembered.then(|| shapes.recall(origin, view, seen)).flatten() {
            Some([]) => return None,
            Some(forms) => return try_forms(forms),
            None => {}
        }
        let (terms, found) = (&mut Terms::new(view, sieve), &mut Forms::new());
        Walk { table, obstacles, terms, found }.run(tree, root.op, seen);
        if is_remembered {
            shapes.note(origin, view, seen, terms, found);
        }
        try_forms(found)
    })
}

pub(super) fn list(
    table: &Table,
    tree: BranchId,
    view: View,
    root: Expression,
    sieve: Sieve,
) -> Vec<Form> {
    with_forms(table, tree, view, root, sieve, |forms| Some(forms.to_vec())).unwrap_or_default()
}

impl Walk<'_, '_> {
    #[inline(never)]
    fn run(&mut self, tree: BranchId, op: Op, root: Seen) {
        let table = self.table;
        self.terms.list_root(root);
        // Nothing repeats the root, so any value holds its place.
        let path = Path { value: Value::FALSE, position: 0, earlier: None };
        for next in table.branch(tree).following(self.terms.operation_keys(op, root)) {
            self.visit(next, 0, &path);
        }
        self.found.sort_unstable();
        if op == Op::Select {
            // Exchanging the arms is tried before exchanging what is compared, whose order then stays.
            self.found
                .sort_by_key(|form| (form.rule, form.swaps & !(1 << table.rule(form.rule).root.0)));
        }
    }

    fn visit(&mut self, id: BranchId, index: u32, path: &Path) {
        let branch = self.table.branch(id);
        if branch.is_closed(self.obstacles) {
            return;
        }
        branch.forms(self.obstacles).for_each(|form| self.found.push(form));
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
