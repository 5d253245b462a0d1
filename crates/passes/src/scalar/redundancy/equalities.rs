//! The values that are known to equal others in the part of the dominator tree being walked.
//!
//! They come from conditions that a branch or an assumption has consumed. Either is undefined
//! behaviour on poison and undef, so the values involved are fully defined.

use super::{Expression, ScopedMap};
use smallvec::{SmallVec, smallvec};
use theriac_analysis::underlying_object;
use theriac_base::{FloatPredicate, IntPredicate, Op};
use theriac_ir::{AttrKind, Block, DominatorTree, Editor, Type, Value, View};

/// Two equal values.
pub(crate) type Equality = (Value, Value);

/// How many equalities one condition may give.
const MAX_CONSEQUENCES: usize = 64;
/// Finding a block's entry in a larger phi, from each of its predecessors, would be quadratic.
const MAX_PHI_ENTRIES: usize = 64;

#[derive(Default)]
pub(crate) struct Equalities {
    /// This is indexed by [`Value::index`].
    replacements: Vec<Option<Value>>,
    undo: Vec<(Value, Option<Value>)>,
    comparisons: ScopedMap<Expression, bool>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Mark(usize, usize);

/// Whether a float equals only itself: zeros have two signs, and denormals may count as zero.
fn is_normal_or_infinite(view: View, constant: Value) -> bool {
    let (Some(bits), Some(kind)) = (view.cx.float_bits(constant), view.ty(constant).float_kind())
    else {
        return false;
    };
    const NORMAL_OR_INFINITE: u16 = 0b11_0000_1100;
    let float = bits.to_u128().map(|bits| theriac_base::Float::from_bits(kind, bits));
    kind.bits() <= 64 && float.is_some_and(|float| float.class_bit() & NORMAL_OR_INFINITE != 0)
}

/// Whether a pointer that is null can have no object behind it that an offset could reach.
fn null_has_no_object(view: View, pointer: Value) -> bool {
    let is_whole_or_null = match view.argument_attrs(pointer) {
        Some(attrs) => attrs.has(AttrKind::DereferenceableOrNull),
        None => {
            view.call_site(pointer).is_some()
                && view.result_attr(pointer, AttrKind::NoAlias).is_some()
        }
    };
    is_whole_or_null && !view.null_is_valid(view.ty(pointer))
}

/// Equal pointers may belong to different objects, so in general only their address may be read.
fn may_replace(view: View, user: Value, old: Value, new: Value) -> bool {
    !view.ty(old).is_pointer()
        || matches!(view.op(user), Op::ICmp | Op::PtrToAddr)
        || view.cx.is_zero(new) && null_has_no_object(view, old)
        || !matches!(view.op(user), Op::LifetimeStart | Op::LifetimeEnd)
            && underlying_object(view, old) == underlying_object(view, new)
}

impl Equalities {
    pub fn mark(&self) -> Mark {
        Mark(self.undo.len(), self.comparisons.mark())
    }

    #[inline]
    pub fn rewind(&mut self, mark: Mark) {
        while self.undo.len() > mark.0
            && let Some((value, previous)) = self.undo.pop()
        {
            self.replacements[value.index()] = previous;
        }
        self.comparisons.rewind(mark.1);
    }

    #[inline]
    fn replacement(&self, value: Value) -> Option<Value> {
        *self.replacements.get(value.bits() as usize)?
    }

    /// The result of a comparison, if an equal or inverse one has decided a branch.
    pub fn decided(&self, comparison: &Expression) -> Option<Value> {
        let (known, &holds) =
            self.comparisons.find(comparison, |known| known.agrees_with(comparison).is_some())?;
        Some(Value::bool(known.agrees_with(comparison)? == holds))
    }

    /// What taking the edge says, if it is the only one between the two blocks.
    pub fn on_edge(view: View, from: Block, to: Block) -> Option<Equality> {
        let terminator = view.terminator(from);
        let operands = view.operands(terminator);
        let mut edges = view.uses(to.into()).filter(|edge| edge.user == terminator);
        match view.op(terminator) {
            Op::CondBr if operands[1] != operands[2] => {
                Some((operands[0], Value::bool(operands[1] == to.into())))
            }
            Op::Switch => {
                let edge = edges.next().filter(|edge| edge.index > 1 && edges.next().is_none())?;
                Some((operands[0], operands[edge.index - 1]))
            }
            _ => None,
        }
    }

    /// Records an equality, with the comparisons that it decides and, if `deeply`, all that
    /// follows from it for the values that a condition was made of.
    pub fn assume(&mut self, view: View, tree: &DominatorTree, equality: Equality, deeply: bool) {
        self.assume_values(view, tree, equality, deeply, |this, condition, holds| {
            this.decide(view, condition, holds)
        });
    }

    /// The part of [`Equalities::assume`] that substitution needs. `decide` gets each condition.
    #[inline]
    fn assume_values(
        &mut self,
        view: View,
        tree: &DominatorTree,
        equality: Equality,
        deeply: bool,
        decide: impl Fn(&mut Self, Value, bool),
    ) {
        let mut pending: SmallVec<[Equality; 8]> = smallvec![equality];
        for _ in 0..MAX_CONSEQUENCES {
            let Some((mut old, mut new)) = pending.pop() else { break };
            let is_older =
                |a: Value, b: Value| match (view.argument_index(a), view.argument_index(b)) {
                    _ if !a.is_local() || !b.is_local() => !a.is_local(),
                    (Some(a), Some(b)) => a < b,
                    (_, Some(_)) => false,
                    _ => tree.is_available(&view, a, b),
                };
            if is_older(old, new) {
                (old, new) = (new, old);
            }
            if old == new || !old.is_local() || view.cx.is_undef_or_poison(new) {
                continue;
            }
            if self.replacements.len() <= old.index() {
                self.replacements.resize(view.value_count(), None);
            }
            self.undo.push((old, self.replacements[old.index()].replace(new)));
            if new == Value::TRUE || new == Value::FALSE {
                decide(self, old, new == Value::TRUE);
                follow_condition(view, old, new == Value::TRUE, deeply, &mut pending);
            }
        }
    }

    fn decide(&mut self, view: View, condition: Value, holds: bool) {
        if matches!(view.op(condition), Op::ICmp | Op::FCmp) {
            self.comparisons.insert(Expression::of(view, condition), holds);
        }
    }

    #[inline]
    fn substitute_operand(&self, editor: &mut Editor, user: Value, index: usize) -> bool {
        let old = editor.operand(user, index);
        let Some(new) = self.replacement(old) else { return false };
        let new = self.replacement(new).unwrap_or(new);
        let may = editor.op(new) != Op::Erased && may_replace(editor.view(), user, old, new);
        if may {
            editor.set_operand(user, index, new);
        }
        may
    }

    #[inline]
    fn knows_an_operand(&self, editor: &Editor, inst: Value) -> bool {
        editor.operands(inst).iter().any(|&operand| self.replacement(operand).is_some())
    }

    /// Replaces the operands of an instruction that is not a phi by what they are known to equal.
    #[inline]
    pub fn substitute(&self, editor: &mut Editor, inst: Value) {
        if !self.undo.is_empty() && self.knows_an_operand(editor, inst) {
            for index in 0..editor.operands(inst).len() {
                self.substitute_operand(editor, inst, index);
            }
        }
    }

    /// Substitutes in what the phis of its successors receive from `block`. Returns true if any
    /// changed.
    pub fn substitute_outgoing(
        &mut self,
        editor: &mut Editor,
        tree: &DominatorTree,
        block: Block,
        deeply: bool,
    ) -> bool {
        let terminator = editor.terminator(block);
        let mut changed = false;
        for position in 0..editor.operands(terminator).len() {
            let Some(successor) = editor.operand(terminator, position).as_block() else { continue };
            let first_phi = editor.phis(successor).next();
            if first_phi.is_none_or(|phi| editor.operands(phi).len() > MAX_PHI_ENTRIES) {
                continue;
            }
            let mark = self.mark();
            if let Some(equality) = Equalities::on_edge(editor.view(), block, successor) {
                self.assume_values(editor.view(), tree, equality, deeply, |_, _, _| {});
            }
            if !self.undo.is_empty() {
                editor.for_each_phi(successor, |editor, phi| {
                    if !self.knows_an_operand(editor, phi) {
                        return;
                    }
                    for index in 0..editor.operands(phi).len() {
                        changed |= editor.incoming_block(phi, index) == block
                            && self.substitute_operand(editor, phi, index);
                    }
                });
            }
            self.rewind(mark);
        }
        changed
    }
}

fn follow_condition(
    view: View,
    condition: Value,
    holds: bool,
    deeply: bool,
    pending: &mut SmallVec<[Equality; 8]>,
) {
    let outcome = Value::bool(holds);
    match (view.op(condition), view.operands(condition)) {
        (Op::And, &[a, b]) | (Op::Select, &[a, b, Value::FALSE]) if holds => {
            pending.extend([(a, outcome), (b, outcome)])
        }
        (Op::Or, &[a, b]) | (Op::Select, &[a, Value::TRUE, b]) if !holds => {
            pending.extend([(a, outcome), (b, outcome)])
        }
        _ if !deeply => {}
        (Op::Xor, &[inner, Value::TRUE]) => pending.push((inner, Value::bool(!holds))),
        (Op::Trunc, &[wide]) if view.flags(condition).contains(theriac_base::Flags::NUW) => {
            pending.push((wide, view.cx.small_int(view.ty(wide), holds.into())));
        }
        (Op::ICmp, &[a, b]) => {
            let equal = if holds { IntPredicate::Eq } else { IntPredicate::Ne };
            if view.int_predicate(condition) == Some(equal) {
                pending.push((a, b));
            } else if view.int_predicate(condition) == Some(equal.inverse())
                && view.ty(a) == Type::I1
                && b.as_inline_int().is_some()
            {
                pending.push((a, Value::bool(b == Value::FALSE)));
            }
        }
        (Op::FCmp, &[a, b]) => {
            let predicate = view
                .float_predicate(condition)
                .map(|found| if holds { found } else { found.inverse() });
            let no_nans = view.flags(condition).contains(theriac_base::Flags::NNAN);
            let is_equal = predicate == Some(FloatPredicate::Oeq)
                || no_nans && predicate == Some(FloatPredicate::Ueq);
            if is_equal && (is_normal_or_infinite(view, a) || is_normal_or_infinite(view, b)) {
                pending.push((a, b));
            }
        }
        _ => {}
    }
}
