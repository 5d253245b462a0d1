//! Computes a whole expression in the type that it is cast to.

use smallvec::SmallVec;
use theriac_analysis::Query;
use theriac_base::{ApInt, Flags, Op};
use theriac_ir::{Context, Type, Value, View};

use crate::instcombine::Combiner;

/// The most instructions that one cast may take with it.
const BUDGET: u32 = 32;

/// Whether a computation may move from one integer type to another. It never moves from a legal or
/// common width to an illegal one, unless that is a narrower common width.
#[doc(alias = "shouldChangeType")]
pub(crate) fn prefers_type(cx: &Context, from: Type, to: Type) -> bool {
    let (Some(from), Some(to)) = (from.int_width(), to.int_width()) else {
        return from.is_vector();
    };
    let is_legal = |width| width == 1 || cx.layout().is_legal_integer(width);
    let is_common = |width| matches!(width, 8 | 16 | 32);
    match is_legal(to) || to < from && is_common(to) {
        true => true,
        false => !is_legal(from) && !is_common(from) && to <= from,
    }
}

struct Retyping<'a> {
    view: View<'a>,
    query: Query<'a>,
    to: Type,
    from_width: u32,
    to_width: u32,
    budget: u32,
}

impl Retyping<'_> {
    /// Whether the value exists in the new type without a new instruction.
    fn is_available(&self, value: Value) -> bool {
        match self.view.op(value) {
            Op::NotLocal => self.view.cx.as_expr(value).is_none(),
            Op::ZExt | Op::SExt | Op::Trunc => self.view.ty(self.view.operand(value, 0)) == self.to,
            _ => false,
        }
    }

    /// Charges the budget for an instruction that would be rebuilt, and gives its opcode.
    fn enter(&mut self, value: Value) -> Option<Op> {
        self.budget = self.budget.checked_sub(1)?;
        self.view.has_one_use(value).then(|| self.view.op(value))
    }

    /// The operands of an instruction, without the condition of a select.
    fn inputs(&self, value: Value) -> SmallVec<[Value; 4]> {
        self.view.operands(value)[usize::from(self.view.op(value) == Op::Select)..].into()
    }

    /// Whether the low bits can be computed from the low bits of the inputs.
    #[doc(alias = "canEvaluateTruncated")]
    fn can_truncate(&mut self, value: Value) -> bool {
        if self.is_available(value) {
            return true;
        }
        let Some(op) = self.enter(value) else { return false };
        // A division must not trap where it did not, so only what holds at its own place counts.
        let (q, dropped) = (self.query.at(value), self.from_width - self.to_width);
        let operand = |index| self.view.operand(value, index);
        let is_narrow = |index| q.known_bits(operand(index)).min_leading_zeros() >= dropped;
        let most_shift = || {
            Some((!q.known_bits(operand(1)).zeros()).limited(self.to_width))
                .filter(|&most| most < self.to_width)
        };
        let fits = match op {
            Op::Trunc | Op::ZExt | Op::SExt => return true,
            Op::Add | Op::Sub | Op::Mul | Op::And | Op::Or | Op::Xor | Op::Select | Op::Phi => true,
            Op::UDiv | Op::URem => is_narrow(0) && is_narrow(1),
            Op::Shl => most_shift().is_some(),
            Op::LShr => most_shift().is_some_and(|most| {
                let shifted_in = ApInt::low_bits(self.from_width, most).shl(self.to_width);
                q.bits_are_zero(operand(0), &shifted_in)
            }),
            Op::AShr => most_shift().is_some() && q.sign_bits(operand(0)) > dropped,
            _ => false,
        };
        fits && self.inputs(value).into_iter().all(|input| self.can_truncate(input))
    }

    /// Whether a wide copy has the right low bits. If so, how many of the top ones among those are
    /// wrong in the copy but zero in the original.
    #[doc(alias = "canEvaluateZExtd")]
    fn can_widen(&mut self, value: Value) -> Option<u32> {
        if self.is_available(value) {
            return Some(0);
        }
        let (op, view) = (self.enter(value)?, self.view);
        let operand = |index| view.operand(value, index);
        let amount = || view.cx.splat_int(operand(1))?.shift_amount();
        match op {
            Op::Trunc | Op::ZExt | Op::SExt => Some(0),
            Op::Shl => Some(self.can_widen(operand(0))?.saturating_sub(amount()?)),
            Op::LShr => Some((self.can_widen(operand(0))? + amount()?).min(self.from_width)),
            Op::And | Op::Or | Op::Xor => {
                let (wrong, 0) = (self.can_widen(operand(0))?, self.can_widen(operand(1))?) else {
                    return None;
                };
                let is_masked =
                    wrong == 0 || self.query.known_bits(operand(1)).min_leading_zeros() >= wrong;
                is_masked.then_some(if op == Op::And { 0 } else { wrong })
            }
            Op::Add | Op::Sub | Op::Mul | Op::Select | Op::Phi => self
                .inputs(value)
                .into_iter()
                .all(|input| self.can_widen(input) == Some(0))
                .then_some(0),
            _ => None,
        }
    }
}

#[doc(alias = "EvaluateInDifferentType")]
fn rebuild(c: &mut Combiner, value: Value, to: Type, extension: Op) -> Value {
    let op = c.editor.op(value);
    let mut operands = SmallVec::<[Value; 4]>::from_slice(c.editor.operands(value));
    match op {
        Op::NotLocal => return c.resize(extension, value, to),
        Op::ZExt | Op::SExt | Op::Trunc => {
            let extension = if op == Op::SExt { op } else { Op::ZExt };
            return c.at(value, |c| c.resize(extension, operands[0], to));
        }
        _ => {}
    }
    for operand in &mut operands[usize::from(op == Op::Select)..] {
        *operand = rebuild(c, *operand, to, extension);
    }
    let rebuilt = match op {
        Op::Phi => {
            let incoming: Vec<_> = operands
                .into_iter()
                .zip(c.editor.incoming(value).map(|(_, block)| block))
                .collect();
            c.editor.before(value).phi(to, &incoming)
        }
        _ => {
            let flags = (c.editor.flags(value) & Flags::EXACT).when(op.is_shift());
            c.editor.before(value).op(op, to, flags, &operands)
        }
    };
    if op == Op::Select {
        c.editor.copy_attachments(rebuilt, value);
    }
    c.editor.names().take_name(rebuilt, value);
    rebuilt
}

pub(crate) fn compute_in_result_type(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, op, source) = (c.cx, c.editor.op(inst), c.editor.operand(inst, 0));
    let (from, to) = (c.ty(source), c.ty(inst));
    let feeds_truncation = c.editor.has_one_use(inst)
        && c.editor.users(inst).all(|user| c.editor.op(user) == Op::Trunc);
    if !c.editor.has_one_use(source)
        || c.editor.op(source).is_cast()
        || !prefers_type(cx, from, to)
        || op != Op::Trunc && (to.is_vector() || feeds_truncation)
    {
        return None;
    }
    let (from_width, to_width) = (cx.scalar_width(from)?, cx.scalar_width(to)?);
    let mut retyping =
        Retyping { view: c.view(), query: c.query(), to, from_width, to_width, budget: BUDGET };
    if op == Op::Trunc {
        return retyping.can_truncate(source).then(|| rebuild(c, source, to, Op::ZExt));
    }
    let kept =
        from_width - retyping.can_widen(source).filter(|&wrong| wrong == 0 || op == Op::ZExt)?;
    let (wide, extra) = (rebuild(c, source, to, op), to_width - kept);
    if op == Op::ZExt {
        let is_clean = c.query().known_bits(wide).min_leading_zeros() >= extra;
        let mask = cx.int(to, &ApInt::low_bits(to_width, kept));
        return Some(if is_clean { wide } else { c.binary(Op::And, Flags::NONE, wide, mask) });
    }
    if c.query().sign_bits(wide) > extra {
        return Some(wide);
    }
    let amount = cx.small_int(to, extra.into());
    let raised = c.binary(Op::Shl, Flags::NONE, wide, amount);
    Some(c.binary(Op::AShr, Flags::NONE, raised, amount))
}

/// `(x << S) < C -> trunc(x) < C >> S`, where the bits that the shift keeps make a good type.
pub(crate) fn compare_shifted(c: &mut Combiner, inst: Value) -> Option<Value> {
    use theriac_base::IntPredicate::{Sgt, Slt, Ugt, Ult};
    let [shifted, bound] = c.editor.matches(inst, Op::ICmp)?;
    let [x, amount] = c.editor.matches(shifted, Op::Shl)?;
    let (predicate, bound) = (c.editor.int_predicate(inst)?, c.cx.splat_int(bound)?);
    let amount = c.cx.splat_int(amount)?.shift_amount()?;
    let width = bound.width().checked_sub(amount).filter(|&width| width > 1 && amount > 0)?;
    let high = bound.extract(amount, width);
    let is_largest = if predicate.is_signed() { high.is_signed_max() } else { high.is_all_ones() };
    let bound = match predicate {
        Ugt | Sgt => high,
        Ult | Slt if bound.trailing_zeros() >= amount => high,
        Ult | Slt if !is_largest => high.incremented(),
        _ => return None,
    };
    let (from, to) = (c.cx.scalar_type(c.ty(x)), Type::int(width));
    let is_usual = matches!(width, 8 | 16 | 32 | 64) && prefers_type(c.cx, from, to);
    if !is_usual || !c.editor.has_one_use(shifted) {
        return None;
    }
    let to = c.cx.with_scalar(c.ty(x), to);
    let low = c.resize(Op::ZExt, x, to);
    Some(c.icmp(predicate, low, c.cx.int(to, &bound)))
}
