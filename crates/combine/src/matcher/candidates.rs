//! Walks a decision tree to the forms of rules that might match.

use std::cell::RefCell;

use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Value, View};
use theriac_rules::{BranchId, Form, Keys, Obstacles, Table};

use super::shapes::Shapes;
use super::terms::{Seen, Sieve, Terms, is_wide};
use crate::{Expression, builtin_rules};

pub(super) type Forms = SmallVec<[Form; 8]>;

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

/// Lists them, in the order in which to try them, in `found`, which starts empty.
#[inline]
pub(super) fn find(
    table: &Table,
    tree: BranchId,
    view: View,
    root: Expression,
    sieve: Sieve,
    found: &mut Forms,
) {
    let Some(seen) = Seen::new(root.op, root.detail, root.operands) else { return };
    let obstacles = obstacles(view, root, seen).when(sieve == Sieve::Fine);
    let mut terms = Terms::new(view, sieve);
    let keys = terms.operation_keys(root.op, seen);
    terms.list_root(seen);
    if !std::ptr::eq(table, builtin_rules()) {
        return Walk { table, obstacles, terms: &mut terms, found }.run(tree, root.op, keys);
    }
    SHAPES.with_borrow_mut(|shapes| {
        let origin = [tree.code(), keys.code(), obstacles.code()];
        if let Some(forms) = shapes.recall(origin, &mut terms) {
            return forms.iter().for_each(|&form| found.push(form));
        }
        Walk { table, obstacles, terms: &mut terms, found }.run(tree, root.op, keys);
        shapes.note(origin, &terms, found);
    });
}

impl Walk<'_, '_> {
    #[inline(never)]
    fn run(&mut self, tree: BranchId, op: Op, keys: Keys) {
        let table = self.table;
        // Nothing repeats the root, so any value holds its place.
        let path = Path { value: Value::FALSE, position: 0, earlier: None };
        for next in table.branch(tree).following(keys) {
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
