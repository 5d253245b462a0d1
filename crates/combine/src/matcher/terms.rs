//! An expression as a decision tree sees it: each place has a value, and the keys that it
//! satisfies.

use smallvec::SmallVec;
use theriac_base::Op;
use theriac_ir::{Constant, Context, Detail, Type, Value, View};
use theriac_rules::{Key, Keys, int_predicate_code, swapped_code};

/// The operands and predicate of an operation, with a constant moved to the right where that is
/// possible.
#[derive(Clone, Copy)]
pub(super) struct Normalized {
    operands: [Value; 3],
    count: usize,
    pub code: Option<u8>,
}

impl Normalized {
    #[inline]
    pub fn new(op: Op, detail: Detail, given: &[Value]) -> Option<Normalized> {
        let (mut operands, count) = match *given {
            // A pattern does not count the index as an operand.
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
        Some(Normalized { operands, count, code })
    }

    #[inline]
    pub fn operands(&self) -> &[Value] {
        &self.operands[..self.count]
    }
}

/// Which forms a walk leaves out before they are matched.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Prefilter {
    /// Leaves out only the forms of another shape.
    ShapeOnly,
    /// Also leaves out those whose flags, types or conditions plainly fail.
    Full,
}

/// This marks the end of the expression, or operands that are not listed yet.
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
    prefilter: Prefilter,
    pub all: SmallVec<[Term; 16]>,
}

impl<'a> Terms<'a> {
    #[inline]
    pub fn new(view: View<'a>, prefilter: Prefilter) -> Self {
        Terms { view, prefilter, all: SmallVec::new() }
    }

    #[inline]
    pub fn list_root(&mut self, root: Normalized) {
        self.list(root, NO_TERM);
    }

    /// Adds the terms of an operation's operands, and gives the first.
    fn list(&mut self, normalized: Normalized, after: u32) -> u32 {
        let (view, first) = (self.view, self.all.len() as u32);
        for (count, &value) in (1..).zip(normalized.operands()) {
            let keys = match value.is_local() {
                true => normalize(view, value).map_or(Keys::default(), |normalized| {
                    self.operation_keys(view.op(value), normalized)
                }),
                false => constant_keys(view.cx, value, self.prefilter),
            };
            let next = if count < normalized.count { first + count as u32 } else { after };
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
        let Some(normalized) = normalize(self.view, term.value) else { return term.next };
        let first = self.list(normalized, term.next);
        self.all[index as usize].first_operand = first;
        first
    }

    /// The term whose operands start at `first`.
    pub fn parent_of(&self, first: usize) -> Option<usize> {
        self.all.iter().position(|term| term.first_operand as usize == first)
    }

    #[inline]
    pub fn operation_keys(&self, op: Op, normalized: Normalized) -> Keys {
        let keys = Keys::only(Key::operation(op, None));
        match op {
            Op::ZExt | Op::SExt => keys.with(
                Key::extended_boolean(op),
                self.prefilter == Prefilter::ShapeOnly
                    || !is_never_boolean(self.view.ty(normalized.operands[0])),
            ),
            _ => keys.with(Key::operation(op, normalized.code), true),
        }
    }
}

/// Whether the type plainly has no lanes of `i1`.
#[inline]
pub(super) fn is_never_boolean(ty: Type) -> bool {
    ty != Type::I1 && !ty.is_vector()
}

/// Gives `None` unless a pattern can name the value's operation.
#[inline]
pub(super) fn normalize(view: View, value: Value) -> Option<Normalized> {
    let op = Some(view.op(value)).filter(|op| op.is_pure())?;
    Normalized::new(op, view.detail(value), view.operands(value))
}

#[inline(always)]
pub(super) fn constant_keys(cx: &Context, value: Value, prefilter: Prefilter) -> Keys {
    match value.as_inline_int() {
        Some((ty, signed)) => small_integer_keys(ty, signed, prefilter),
        None => stored_constant_keys(cx, value, prefilter),
    }
}

#[inline]
fn small_integer_keys(ty: Type, signed: i64, prefilter: Prefilter) -> Keys {
    let is_least =
        ty.int_width().is_none_or(|width| width <= 64 && signed == i64::MIN >> (64 - width));
    let is_power_of_two = is_least || (signed as u64).is_power_of_two();
    Keys::only(Key::CONSTANT)
        .with(Key::ZERO, signed == 0)
        .with(Key::ALL_ONES, signed == -1)
        .with(Key::SIGNED_MIN, is_least)
        .with(Key::ONE, signed == 1 || is_least && ty == Type::I1)
        .with(Key::POWER_OF_TWO, is_power_of_two || prefilter == Prefilter::ShapeOnly)
}

/// Only the commonest constants are told apart here.
#[inline(never)]
fn stored_constant_keys(cx: &Context, value: Value, prefilter: Prefilter) -> Keys {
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
        return small_integer_keys(ty, signed, prefilter);
    }
    let signed = cx.signed_value(lane);
    keys.with(Key::ZERO, cx.is_zero(lane))
        .with(Key::ALL_ONES, signed == Some(-1))
        .with(Key::SIGNED_MIN, true)
        .with(Key::ONE, signed == Some(1))
}
