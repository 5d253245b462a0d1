//! Builds closed forms ahead of a loop, folding what is constant or neutral.

mod expressions;

pub(crate) use expressions::{CHEAP, expansion_cost};

use super::SimpleLoop;
use smallvec::SmallVec;
use theriac_analysis::{Query, fold_constant};
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{CallSiteId, Detail, Editor, Position, Type, Value, ValueMap, View};

/// How deep a computation in a loop is followed.
pub(super) const MAX_DEPTH: u32 = 12;

type PhiValues<'f> = &'f dyn Fn(&mut Expander, Value) -> Value;

pub(crate) struct Expander<'e, 'a> {
    pub editor: &'e mut Editor<'a>,
    /// New instructions go before this one.
    before: Value,
}

impl<'e, 'a> Expander<'e, 'a> {
    pub fn before(editor: &'e mut Editor<'a>, before: Value) -> Self {
        Expander { editor, before }
    }

    pub fn in_preheader(editor: &'e mut Editor<'a>, simple: SimpleLoop) -> Self {
        let before = editor.terminator(simple.preheader);
        Expander { editor, before }
    }

    pub fn build(&mut self, op: Op, ty: Type, detail: Detail, operands: &[Value]) -> Value {
        let cx = self.editor.cx;
        let is = |index: usize, number| cx.signed_value(operands[index]) == Some(number);
        match op {
            Op::Add | Op::Or if is(0, 0) => return operands[1],
            Op::Add | Op::Sub | Op::Or | Op::Shl | Op::LShr | Op::USubSat if is(1, 0) => {
                return operands[0];
            }
            Op::Mul | Op::UDiv if is(1, 1) => return operands[0],
            Op::GetElementPtr if (1..operands.len()).all(|index| is(index, 0)) => {
                return operands[0];
            }
            _ => {}
        }
        fold_constant(self.editor.view(), op, ty, Flags::NONE, detail, operands).unwrap_or_else(
            || self.editor.before(self.before).build(op, ty, Flags::NONE, detail, operands),
        )
    }

    pub fn op(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let detail = if op.is_intrinsic() { Detail::Call(CallSiteId::PLAIN) } else { Detail::None };
        self.build(op, ty, detail, operands)
    }

    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.op(op, self.editor.ty(left), &[left, right])
    }

    pub fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.build(Op::ICmp, Type::I1, Detail::IntCompare(predicate), &[left, right])
    }

    pub fn with_constant(&mut self, op: Op, left: Value, right: i64) -> Value {
        let cx = self.editor.cx;
        let right = cx.small_int(self.editor.ty(left), right);
        // `(x - 1) + 1` is how a trip count is made from a count of back edges.
        if op == Op::Add
            && let Some([inner, taken]) = self.editor.matches(left, Op::Sub)
            && taken == right
        {
            return inner;
        }
        self.binary(op, left, right)
    }

    /// Zero-extends or truncates.
    pub fn resize(&mut self, value: Value, to: Type) -> Value {
        match self.editor.ty(value).int_width().cmp(&to.int_width()) {
            std::cmp::Ordering::Less => self.op(Op::ZExt, to, &[value]),
            std::cmp::Ordering::Equal => value,
            std::cmp::Ordering::Greater => self.op(Op::Trunc, to, &[value]),
        }
    }

    /// Freezes a value that may be undef, so that a formula can read it twice.
    pub fn frozen(&mut self, value: Value) -> Value {
        match Query::new(self.editor.view()).is_not_undef(value) {
            true => value,
            false => self.editor.before(self.before).freeze(value),
        }
    }

    /// The number of bits of `value` that are left once its leading (`Ctlz`) or trailing (`Cttz`)
    /// zeros are taken off.
    pub fn active_bits(&mut self, count: Op, value: Value) -> Value {
        let ty = self.editor.ty(value);
        let zeros = self.binary(count, value, Value::FALSE);
        let width = self.editor.cx.small_int(ty, ty.int_width().unwrap_or(0).into());
        self.binary(Op::Sub, width, zeros)
    }

    /// What `value` is in the first iteration. It must satisfy [`is_computable_ahead`].
    pub fn first_value(&mut self, simple: SimpleLoop, value: Value) -> Value {
        self.value_given(simple, value, &|expander, phi| {
            simple.recurrence(expander.editor.view(), phi).expect("a phi of the header").0
        })
    }

    /// What `value` is if `of_phi` gives the phis of the header. It must satisfy [`is_made_of`].
    pub fn value_given(&mut self, simple: SimpleLoop, value: Value, of_phi: PhiValues) -> Value {
        self.copy(simple, value, of_phi, &mut ValueMap::default())
    }

    fn copy(
        &mut self,
        simple: SimpleLoop,
        value: Value,
        of_phi: PhiValues,
        copies: &mut ValueMap,
    ) -> Value {
        let view = self.editor.view();
        if simple.is_invariant(view, value) {
            return value;
        }
        if let Some(known) = copies.get(value) {
            return known;
        }
        let (op, ty, detail) = (view.op(value), view.ty(value), view.detail(value));
        let copy = if op == Op::Phi {
            of_phi(self, value)
        } else {
            let mut operands: SmallVec<[Value; 4]> = view.operands(value).into();
            for operand in &mut operands {
                *operand = self.copy(simple, *operand, of_phi, copies);
            }
            self.build(op, ty, detail, &operands)
        };
        copies.insert(value, copy);
        copy
    }

    /// Moves what `value` needs out of the loop. It must satisfy [`is_invariant_ahead`].
    pub fn hoist(&mut self, simple: SimpleLoop, value: Value) {
        if simple.is_invariant(self.editor.view(), value) {
            return;
        }
        for index in 0..self.editor.operands(value).len() {
            self.hoist(simple, self.editor.operand(value, index));
        }
        self.editor.insert(value, Position::Before(self.before));
    }
}

fn is_harmless(view: View, inst: Value) -> bool {
    let op = view.op(inst);
    op.is_pure() && !op.is_division() && !op.is_intrinsic() && op != Op::Freeze
}

/// Whether a few harmless instructions compute `value` from invariants and from the phis that
/// `allows` picks.
pub(super) fn is_made_of(
    view: View,
    simple: SimpleLoop,
    value: Value,
    allows: impl Fn(Value) -> bool,
) -> bool {
    let mut pending: SmallVec<[Value; 8]> = SmallVec::from_slice(&[value]);
    let mut budget = 2 * MAX_DEPTH;
    while let Some(value) = pending.pop() {
        if simple.is_invariant(view, value) || allows(value) {
            continue;
        }
        if budget == 0 || !is_harmless(view, value) {
            return false;
        }
        budget -= 1;
        pending.extend_from_slice(view.operands(value));
    }
    true
}

pub(super) fn is_computable_ahead(view: View, simple: SimpleLoop, value: Value) -> bool {
    is_made_of(view, simple, value, |phi| simple.recurrence(view, phi).is_some())
}

/// Whether it is the same in every iteration, though perhaps computed in each.
pub(super) fn is_invariant_ahead(view: View, simple: SimpleLoop, value: Value) -> bool {
    is_made_of(view, simple, value, |_| false)
}
