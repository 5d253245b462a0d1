//! Walks a decision tree to the forms of rules that might match.

use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Constant, Detail, Type, Value, View};
use theriac_rules::{Branch, Form, Key, int_predicate_code, swapped_code};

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

/// The values that are still to be tested, as a list that branches of the walk share.
struct Pending<'p> {
    values: &'p [Value],
    rest: Option<&'p Pending<'p>>,
}

struct Walk<'a> {
    view: View<'a>,
    /// The value at each position so far.
    path: SmallVec<[Value; 32]>,
    found: SmallVec<[Form; 16]>,
}

/// In the order in which to try them.
pub(super) fn find(tree: Branch, view: View, root: Expression) -> SmallVec<[Form; 16]> {
    let mut walk = Walk { view, path: SmallVec::new(), found: SmallVec::new() };
    // Nothing repeats the root, so any value holds its place.
    walk.path.push(Value::FALSE);
    walk.operation(tree, root.op, root.detail, root.operands, None);
    walk.found.sort_unstable();
    walk.found
}

impl Walk<'_> {
    fn visit(&mut self, branch: Branch, pending: Option<&Pending>) {
        self.found.extend(branch.forms());
        let Some(Pending { values: [value, later @ ..], rest }) = pending else { return };
        let (value, shorter) = (*value, Pending { values: later, rest: *rest });
        let rest = if later.is_empty() { *rest } else { Some(&shorter) };
        let repeats: SmallVec<[Branch; 1]> = branch.repeats(|at| self.path[at] == value).collect();
        self.path.push(value);
        for next in repeats {
            self.visit(next, rest);
        }
        if branch.has_edges() {
            if value.is_local() {
                let view = self.view;
                self.operation(
                    branch,
                    view.op(value),
                    view.detail(value),
                    view.operands(value),
                    rest,
                );
            } else {
                self.constant(branch, value, rest);
            }
        }
        if let Some(next) = branch.wildcard() {
            self.visit(next, rest);
        }
        self.path.pop();
    }

    #[inline]
    fn operation(
        &mut self,
        branch: Branch,
        op: Op,
        detail: Detail,
        operands: &[Value],
        rest: Option<&Pending>,
    ) {
        if !op.is_pure() {
            return;
        }
        let Some(seen) = Seen::new(op, detail, operands) else { return };
        let pending = Pending { values: seen.operands(), rest };
        self.follow(branch, Key::operation(op, None), Some(&pending));
        if seen.code.is_some() {
            self.follow(branch, Key::operation(op, seen.code), Some(&pending));
        }
    }

    fn constant(&mut self, branch: Branch, value: Value, rest: Option<&Pending>) {
        let cx = self.view.cx;
        let lane = match cx.constant(value) {
            Some(Constant::Undef) => return self.follow(branch, Key::UNDEF, rest),
            Some(Constant::Poison) => return self.follow(branch, Key::POISON, rest),
            Some(_) => cx.splat_value_allowing_poison(value),
            None => Some(value),
        };
        self.follow(branch, Key::CONSTANT, rest);
        let Some(lane) = lane else { return };
        let signed = cx.signed_value(lane);
        if cx.is_zero(lane) {
            self.follow(branch, Key::ZERO, rest);
        }
        if signed == Some(-1) {
            self.follow(branch, Key::ALL_ONES, rest);
        }
        if signed == Some(1) || signed == Some(-1) && cx.constant_type(lane) == Type::I1 {
            self.follow(branch, Key::ONE, rest);
        }
    }

    #[inline]
    fn follow(&mut self, branch: Branch, key: Key, pending: Option<&Pending>) {
        if let Some(next) = branch.follow(key) {
            self.visit(next, pending);
        }
    }
}
