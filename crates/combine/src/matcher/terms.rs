//! An expression as a decision tree sees it: each place has a value, and the keys that it satisfies.

use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Constant, Context, Detail, Type, Value, View};
use theriac_rules::{Key, Keys, int_predicate_code, swapped_code};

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

/// Which forms to leave out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sieve {
    /// Only those of another shape.
    Coarse,
    /// Also those whose flags, types or conditions plainly fail.
    Fine,
}

/// No term: the end of the expression, or operands that are not listed yet.
const NO_TERM: u32 = u32::MAX;

/// A place in the expression, described once for all the branches that test it.
#[derive(Clone, Copy)]
pub(super) struct Term {
    pub value: Value,
    pub keys: Keys,
    first_operand: u32,
    /// The term that comes after this one and all that is below it.
    pub next: u32,
}

/// The places that were looked at so far. The root's operands come first.
pub(super) struct Terms<'a> {
    view: View<'a>,
    sieve: Sieve,
    pub all: SmallVec<[Term; 16]>,
}

impl<'a> Terms<'a> {
    #[inline]
    pub fn new(view: View<'a>, sieve: Sieve) -> Self {
        Terms { view, sieve, all: SmallVec::new() }
    }

    #[inline]
    pub fn list_root(&mut self, root: Seen) {
        self.list(root, NO_TERM);
    }

    /// Adds the terms of an operation's operands, and gives the first.
    fn list(&mut self, seen: Seen, after: u32) -> u32 {
        let (view, first) = (self.view, self.all.len() as u32);
        for (count, &value) in (1..).zip(seen.operands()) {
            let keys = match value.is_local() {
                true => seen_of(view, value)
                    .map_or(Keys::default(), |seen| self.operation_keys(view.op(value), seen)),
                false => constant_keys(view.cx, value, self.sieve),
            };
            let next = if count < seen.count { first + count as u32 } else { after };
            self.all.push(Term { value, keys, first_operand: NO_TERM, next });
        }
        first
    }

    /// The term to test after one whose key was satisfied.
    #[inline]
    pub fn enter(&mut self, index: u32) -> u32 {
        let term = self.all[index as usize];
        if term.first_operand != NO_TERM {
            return term.first_operand;
        }
        let Some(seen) = seen_of(self.view, term.value) else { return term.next };
        let first = self.list(seen, term.next);
        self.all[index as usize].first_operand = first;
        first
    }

    /// The term whose operands start at `first`.
    pub fn parent_of(&self, first: usize) -> Option<usize> {
        self.all.iter().position(|term| term.first_operand as usize == first)
    }

    #[inline]
    pub fn operation_keys(&self, op: Op, seen: Seen) -> Keys {
        let keys = Keys::only(Key::operation(op, None));
        match op {
            Op::ZExt | Op::SExt => keys.with(
                Key::extended_boolean(op),
                self.sieve == Sieve::Coarse || !is_wide(self.view.ty(seen.operands[0])),
            ),
            _ => keys.with(Key::operation(op, seen.code), true),
        }
    }
}

/// Whether the type plainly has no lanes of `i1`.
#[inline]
pub(super) fn is_wide(ty: Type) -> bool {
    ty != Type::I1 && !ty.is_vector()
}

/// `None` unless a pattern can name the value's operation.
#[inline]
pub(super) fn seen_of(view: View, value: Value) -> Option<Seen> {
    let op = Some(view.op(value)).filter(|op| op.is_pure())?;
    Seen::new(op, view.detail(value), view.operands(value))
}

#[inline(always)]
pub(super) fn constant_keys(cx: &Context, value: Value, sieve: Sieve) -> Keys {
    match value.as_inline_int() {
        Some((ty, signed)) => small_integer_keys(ty, signed, sieve),
        None => stored_constant_keys(cx, value, sieve),
    }
}

#[inline]
fn small_integer_keys(ty: Type, signed: i64, sieve: Sieve) -> Keys {
    let is_least =
        ty.int_width().is_none_or(|width| width <= 64 && signed == i64::MIN >> (64 - width));
    let is_power_of_two = is_least || (signed as u64).is_power_of_two();
    Keys::only(Key::CONSTANT)
        .with(Key::ZERO, signed == 0)
        .with(Key::ALL_ONES, signed == -1)
        .with(Key::SIGNED_MIN, is_least)
        .with(Key::ONE, signed == 1 || is_least && ty == Type::I1)
        .with(Key::POWER_OF_TWO, is_power_of_two || sieve == Sieve::Coarse)
}

/// Only the commonest constants are told apart here.
#[inline(never)]
fn stored_constant_keys(cx: &Context, value: Value, sieve: Sieve) -> Keys {
    let keys = Keys::only(Key::CONSTANT).with(Key::POWER_OF_TWO, true);
    let lane = match cx.constant(value) {
        Some(Constant::Undef) => return Keys::only(Key::UNDEF),
        Some(Constant::Poison) => return Keys::only(Key::POISON),
        Some(Constant::Zero) if cx.constant_type(value).is_pointer() => {
            return Keys::only(Key::CONSTANT).with(Key::ZERO, true);
        }
        Some(_) => cx.splat_value_allowing_poison(value),
        None => Some(value),
    };
    let Some(lane) = lane else { return keys };
    if let Some((ty, signed)) = lane.as_inline_int() {
        return small_integer_keys(ty, signed, sieve);
    }
    let signed = cx.signed_value(lane);
    keys.with(Key::ZERO, cx.is_zero(lane))
        .with(Key::ALL_ONES, signed == Some(-1))
        .with(Key::SIGNED_MIN, true)
        .with(Key::ONE, signed == Some(1))
}
