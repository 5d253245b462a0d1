//! Finds the branch conditions and `assume`s that hold at the context instruction.
//!
//! They are found through the uses of the value in question, so there is no assumption cache to
//! keep up to date.

use super::Query;
use smallvec::SmallVec;
use theriac_base::{IntPredicate, Op};
use theriac_ir::{Block, Type, Value};

/// At most this many uses of one value are examined.
pub(super) const MAX_USERS: usize = 24;
const MAX_NESTING: u32 = 4;
const MAX_SCAN: usize = 16;

/// The comparison `left predicate right`, which is known to hold.
#[derive(Clone, Copy)]
pub(super) struct Comparison {
    pub predicate: IntPredicate,
    pub left: Value,
    pub right: Value,
}

impl Comparison {
    pub fn swapped(self) -> Comparison {
        Comparison { predicate: self.predicate.swapped(), left: self.right, right: self.left }
    }
}

/// How many tests of a value have a known outcome, and the first few with their outcomes.
#[derive(Clone, Copy)]
pub(super) struct FirstTests {
    count: usize,
    first: [(Value, bool); 4],
}

impl FirstTests {
    const NONE: FirstTests = FirstTests { count: 0, first: [(Value::FALSE, false); _] };

    fn add(&mut self, test: Value, holds: bool) {
        if let Some(slot) = self.first.get_mut(self.count) {
            *slot = (test, holds);
        }
        self.count += 1;
    }
}

impl<'a> Query<'a> {
    /// Matches `and` or `or` on booleans, also in the `select` form. Returns whether it is `and`,
    /// and the operands.
    pub fn match_logical_op(self, value: Value) -> Option<(bool, [Value; 2])> {
        let view = self.view;
        match (view.op(value), view.operands(value)) {
            (op @ (Op::And | Op::Or), &[a, b]) => Some((op == Op::And, [a, b])),
            (Op::Select, &[a, ..]) if view.ty(a) != view.ty(value) => None,
            (Op::Select, &[a, b, no]) if self.number(no) == Some(0) => Some((true, [a, b])),
            (Op::Select, &[a, yes, b]) if self.number(yes) == Some(1) => Some((false, [a, b])),
            _ => None,
        }
    }

    /// Calls `visit` on each simple condition that follows from `condition` being `holds`.
    pub(crate) fn split(self, condition: Value, holds: bool, visit: &mut impl FnMut(Value, bool)) {
        let Some(deeper) = self.deeper() else { return visit(condition, holds) };
        match (self.match_logical_op(condition), self.not_of(condition)) {
            (Some((is_and, parts)), _) if is_and == holds => {
                parts.into_iter().for_each(|part| deeper.split(part, holds, visit));
            }
            (_, Some(inverse)) => deeper.split(inverse, !holds, visit),
            _ => visit(condition, holds),
        }
    }

    /// Returns the comparison that holds when an `icmp` has this value.
    pub(super) fn comparison(self, condition: Value, holds: bool) -> Option<Comparison> {
        let predicate = self.view.int_predicate(condition)?;
        let [left, right] = self.view.matches(condition, Op::ICmp)?;
        Some(Comparison {
            predicate: if holds { predicate } else { predicate.inverse() },
            left,
            right,
        })
    }

    /// Returns the branch condition, and its value, under which control goes from one block to
    /// another.
    pub(super) fn edge_condition(self, from: Block, to: Option<Block>) -> Option<(Value, bool)> {
        let [condition, if_true, if_false] =
            self.view.matches(self.view.last_node(from)?, Op::CondBr)?;
        (if_true != if_false).then(|| (condition, if_true.as_block() == to))
    }

    /// Returns whether to look for conditions on `value`. With a single use, no condition mentions
    /// it.
    #[inline]
    pub(super) fn has_context(self, value: Value) -> bool {
        self.at.is_some()
            && value.is_local()
            && (!self.view.has_one_use(value) || self.depth == 0 && !self.is_compared_here(value))
    }

    /// Returns whether the newest use of `value` is the context instruction, and that is a
    /// comparison.
    #[inline]
    pub(super) fn is_compared_here(self, value: Value) -> bool {
        let user = self.view.users(value).next();
        user == self.at && user.is_some_and(|user| self.view.op(user) == Op::ICmp)
    }

    /// Calls `visit` on each test of `value`, or of one operation on it, whose outcome is known.
    #[inline]
    pub(super) fn known_tests(self, value: Value, mut visit: impl FnMut(Value, bool)) {
        let find = || {
            let mut tests = FirstTests::NONE;
            self.find_tests(value, &mut |test, holds| tests.add(test, holds));
            tests
        };
        let tests = Query { depth: 0, ..self }.cached(|cache| &cache.tests, value, find);
        match tests.first.get(..tests.count) {
            Some(all) => all.iter().for_each(|&(test, holds)| visit(test, holds)),
            None => self.find_tests(value, &mut visit),
        }
    }

    fn find_tests(self, value: Value, visit: &mut dyn FnMut(Value, bool)) {
        use Op::*;
        let view = self.view;
        let mut test = |user: Value| {
            let is_test = matches!(view.op(user), ICmp | FCmp | IsFPClass | Trunc)
                && view.local_type(user) == Type::I1;
            if is_test
                && Some(user) != self.at
                && let Some(holds) = self.outcome(user, 0)
            {
                visit(user, holds);
            }
            is_test
        };
        for user in view.users(value).take(MAX_USERS) {
            if !test(user)
                && matches!(
                    view.op(user),
                    And | Or | Xor | Add | Shl | LShr | AShr | Trunc | Ctpop | PtrToInt | Fabs
                )
            {
                view.users(user).take(4).for_each(|user| _ = test(user));
            }
        }
    }

    /// Returns the value of a boolean, from a branch on it or an `assume` of it.
    pub(super) fn outcome(self, condition: Value, nesting: u32) -> Option<bool> {
        let view = self.view;
        let block = view.block_of(self.at?)?;
        view.users(condition).take(MAX_USERS >> nesting).find_map(|user| match view.op(user) {
            Op::CondBr => {
                let from = view.block_of(user)?;
                [true, false].into_iter().find(|&holds| {
                    let to = view.operand(user, 2 - usize::from(holds)).as_block();
                    to.is_some_and(|to| self.edge_dominates(from, to, block))
                })
            }
            Op::Assume => {
                (view.operand(user, 0) == condition && self.assume_holds(user)).then_some(true)
            }
            Op::And | Op::Or | Op::Select
                if nesting < MAX_NESTING && view.local_type(user) == Type::I1 =>
            {
                let (is_and, parts) = self.match_logical_op(user)?;
                self.outcome(user, nesting + 1)
                    .filter(|&holds| holds == is_and && parts.contains(&condition))
            }
            Op::Xor if nesting < MAX_NESTING && self.not_of(user).is_some() => {
                self.outcome(user, nesting + 1).map(|holds| !holds)
            }
            _ => None,
        })
    }

    fn edge_dominates(self, from: Block, to: Block, block: Block) -> bool {
        let view = self.view;
        match self.dominators {
            Some(tree) if !tree.dominates(to, block) || !tree.is_reachable(block) => false,
            Some(tree) if view.predecessors(to).nth(MAX_USERS).is_none() => {
                tree.edge_dominates(view.function, from, to, block)
            }
            _ => to == block && view.single_predecessor(to) == Some(from),
        }
    }

    /// Returns whether `inst` has always run when the context instruction starts.
    pub(super) fn has_run(self, inst: Value) -> bool {
        let view = self.view;
        let Some(at) = self.at else { return false };
        let (Some(home), Some(block)) = (view.block_of(inst), view.block_of(at)) else {
            return false;
        };
        match self.dominators {
            _ if home == block => view.comes_before(inst, at),
            Some(tree) => tree.is_reachable(block) && tree.dominates(home, block),
            None => home == view.entry() || view.single_predecessor(block) == Some(home),
        }
    }

    /// Returns whether `later` certainly runs once `first`, shortly before it, starts.
    pub(super) fn leads_to(self, first: Value, later: Value) -> bool {
        let view = self.view;
        let continues = |inst: &Value| *inst == later || view.always_continues(*inst);
        view.block_of(first) == view.block_of(later)
            && view.comes_before(first, later)
            && view.always_continues(first)
            && view
                .insts_after(first)
                .take(MAX_SCAN)
                .take_while(continues)
                .any(|inst| inst == later)
    }

    pub(super) fn assume_holds(self, assume: Value) -> bool {
        self.has_run(assume)
            || self
                .at
                .is_some_and(|at| self.leads_to(at, assume) && !self.is_ephemeral_to(at, assume))
    }

    /// Returns whether `inst` exists only to compute the condition of `assume`. Simplifying it by
    /// that assumption would be sound, but would lose the assumption.
    fn is_ephemeral_to(self, inst: Value, assume: Value) -> bool {
        let view = self.view;
        let mut feeders: SmallVec<[Value; 16]> = smallvec::smallvec![assume];
        for earlier in view.insts_before(assume) {
            let feeds = view.operands(assume).contains(&earlier)
                || !view.is_unused(earlier)
                    && view.users(earlier).all(|user| feeders.contains(&user));
            if earlier == inst {
                return feeds;
            }
            if feeds {
                feeders.push(earlier);
            }
        }
        false
    }

    /// Returns the arguments, after the value itself, of each `assume` bundle with this tag that
    /// holds.
    pub(super) fn assumed_bundles(
        self,
        value: Value,
        tag: &'a [u8],
    ) -> impl Iterator<Item = &'a [Value]> + use<'a> {
        let view = self.view;
        let assumes = view.function.users(value).take(MAX_USERS);
        assumes
            .filter(move |&user| view.op(user) == Op::Assume && self.assume_holds(user))
            .flat_map(move |assume| view.bundles(assume))
            .filter_map(move |(name, operands)| {
                operands.strip_prefix(&[value]).filter(|_| name == tag)
            })
    }
}
