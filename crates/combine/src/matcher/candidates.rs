//! Walks a decision tree to the forms of rules that might match.

use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Constant, Context, Detail, Type, Value, View};
use theriac_rules::{
    BranchId, Form, Key, Keys, Obstacles, Table, int_predicate_code, swapped_code,
};

use crate::Expression;

/// An operation as rules see it: a constant operand that can be on the right is on the right.
#[derive(Clone, Copy)]
pub(super) struct Seen {
    operands: [Value; 3],
    count: usize,
    pub code: Option<u8>,
}

impl Seen {
    #[inline]
    pub fn new(op: Op, detail: Detail, given: &[Value]) -> Option<Seen> {
        let (mut operands, count) = match *given {
            // An index is no operand to a pattern.
            [a, _] if op == Op::ExtractValue => ([a; 3], 1),
            _ if op.arity() != Some(given.len()) => return None,
            [a] => ([a; 3], 1),
            [a, b] => ([a, b, b], 2),
            [a, b, c] => ([a, b, c], 3),
            _ => return None,
        };
        let mut code = match detail {
            Detail::IntCompare(predicate) => Some(int_predicate_code(predicate)),
            Detail::FloatCompare(predicate) => Some(predicate.outcomes()),
            _ => None,
        };
        if !operands[0].is_local()
            && operands[1].is_local()
            && (code.is_some() || op.is_commutative())
        {
            operands.swap(0, 1);
            code = code.map(swapped_code);
        }
        Some(Seen { operands, count, code })
    }

    #[inline]
    pub fn operands(&self) -> &[Value] {
        &self.operands[..self.count]
    }
}

pub(super) type Forms = SmallVec<[Form; 8]>;

/// No term: the end of the expression, or operands that are not listed yet.
const NO_TERM: u32 = u32::MAX;

/// A place in the expression, described once for all the branches that test it.
#[derive(Clone, Copy)]
struct Term {
    value: Value,
    keys: Keys,
    first_operand: u32,
    /// The term that comes after this one and all that is below it.
    next: u32,
}

struct Walk<'a> {
    table: &'a Table,
    view: View<'a>,
    obstacles: Obstacles,
    terms: SmallVec<[Term; 16]>,
    found: &'a mut Forms,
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
pub(super) fn obstacles(view: View, root: Expression) -> Obstacles {
    let is_wide = |ty: Type| ty != Type::I1 && !ty.is_vector();
    let first = root.operands.first().map_or(Type::I1, |&operand| view.ty(operand));
    Obstacles::new(root.flags, is_wide(root.ty), is_wide(first))
}

/// Lists them in the order in which to try them, but for those that the obstacles rule out.
pub(super) fn find(
    table: &Table,
    tree: BranchId,
    view: View,
    root: Expression,
    obstacles: Obstacles,
    found: &mut Forms,
) {
    let Some(seen) = Seen::new(root.op, root.detail, root.operands) else { return };
    let mut walk = Walk { table, view, obstacles, terms: SmallVec::new(), found };
    let first = walk.list(seen, NO_TERM);
    // Nothing repeats the root, so any value holds its place.
    let path = Path { value: Value::FALSE, position: 0, earlier: None };
    for next in table.branch(tree).following(operation_keys(root.op, seen)) {
        walk.visit(next, first, &path);
    }
    if found.len() > 1 {
        found.sort_unstable();
        if root.op == Op::Select {
            // Exchanging the arms is tried before exchanging what is compared, whose order then stays.
            found
                .sort_by_key(|form| (form.rule, form.swaps & !(1 << table.rule(form.rule).root.0)));
        }
    }
}

impl Walk<'_> {
    /// Adds the terms of an operation's operands, and gives the first.
    fn list(&mut self, seen: Seen, after: u32) -> u32 {
        let (view, first) = (self.view, self.terms.len() as u32);
        for (count, &value) in (1..).zip(seen.operands()) {
            let keys = match value.is_local() {
                true => seen_of(view, value).map(|seen| operation_keys(view.op(value), seen)),
                false => Some(constant_keys(view.cx, value)),
            };
            let next = if count < seen.count { first + count as u32 } else { after };
            self.terms.push(Term {
                value,
                keys: keys.unwrap_or_default(),
                first_operand: NO_TERM,
                next,
            });
        }
        first
    }

    /// The term to test after one whose key was satisfied.
    #[inline]
    fn enter(&mut self, index: u32) -> u32 {
        let term = self.terms[index as usize];
        if term.first_operand != NO_TERM {
            return term.first_operand;
        }
        let Some(seen) = seen_of(self.view, term.value) else { return term.next };
        let first = self.list(seen, term.next);
        self.terms[index as usize].first_operand = first;
        first
    }

    fn visit(&mut self, id: BranchId, index: u32, path: &Path) {
        let branch = self.table.branch(id);
        if branch.is_closed(self.obstacles) {
            return;
        }
        branch.forms(self.obstacles).for_each(|form| self.found.push(form));
        let Some(&term) = self.terms.get(index as usize) else { return };
        let longer = Path { value: term.value, position: path.position + 1, earlier: Some(path) };
        for (position, next) in branch.repeats() {
            if path.value_at(position) == Some(term.value) {
                self.visit(next, term.next, &longer);
            }
        }
        for next in branch.following(term.keys) {
            let inside = self.enter(index);
            self.visit(next, inside, &longer);
        }
        if let Some(next) = branch.wildcard() {
            self.visit(next, term.next, &longer);
        }
    }
}

/// `None` unless a pattern can name the value's operation.
#[inline]
fn seen_of(view: View, value: Value) -> Option<Seen> {
    let op = Some(view.op(value)).filter(|op| op.is_pure())?;
    Seen::new(op, view.detail(value), view.operands(value))
}

#[inline]
fn operation_keys(op: Op, seen: Seen) -> Keys {
    Keys::only(Key::operation(op, None)).with(Key::operation(op, seen.code), true)
}

#[inline]
fn constant_keys(cx: &Context, value: Value) -> Keys {
    let keys = Keys::only(Key::CONSTANT);
    let lane = match cx.constant(value) {
        Some(Constant::Undef) => return Keys::only(Key::UNDEF),
        Some(Constant::Poison) => return Keys::only(Key::POISON),
        Some(_) => cx.splat_value_allowing_poison(value),
        None => Some(value),
    };
    let Some(lane) = lane else { return keys };
    let signed = cx.signed_value(lane);
    keys.with(Key::ZERO, cx.is_zero(lane))
        .with(Key::ALL_ONES, signed == Some(-1))
        .with(Key::SIGNED_MIN, may_be_signed_min(lane))
        .with(Key::ONE, signed == Some(1) || lane == Value::TRUE)
}

/// Only the commonest constants are told apart here.
#[inline]
fn may_be_signed_min(lane: Value) -> bool {
    let is_least = |(ty, signed): (Type, i64)| {
        ty.int_width().is_none_or(|width| width <= 64 && signed == i64::MIN >> (64 - width))
    };
    lane.as_inline_int().is_none_or(is_least)
}
