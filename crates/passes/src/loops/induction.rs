//! Values that change by a constant in each iteration.

use super::SimpleLoop;
use super::expander::{MAX_DEPTH, is_computable_ahead, is_invariant_ahead};
use smallvec::SmallVec;
use theriac_analysis::Query;
use theriac_base::{Flags, Op};
use theriac_ir::{Detail, Value, View};

/// A phi of the header to which each iteration adds `step`, which for a pointer is in bytes.
#[derive(Clone, Copy)]
pub(super) struct Induction {
    pub phi: Value,
    pub start: Value,
    pub next: Value,
    pub step: i64,
    /// Passing the greatest or least signed value gives poison.
    pub no_signed_wrap: bool,
    /// Passing between zero and the greatest unsigned value gives poison.
    pub no_unsigned_wrap: bool,
}

impl Induction {
    pub fn of(view: View, simple: SimpleLoop, phi: Value) -> Option<Induction> {
        let (start, next) = simple.recurrence(view, phi)?;
        let (cx, flags) = (view.cx, view.flags(next));
        let (step, no_unsigned_wrap) = match (view.op(next), view.operands(next), view.detail(next))
        {
            (Op::Add, &[left, right], _) if left == phi || right == phi => {
                let step = cx.signed_value(if left == phi { right } else { left })?;
                (step, step > 0 && flags.contains(Flags::NUW))
            }
            (Op::Sub, &[left, right], _) if left == phi => {
                let step = cx.signed_value(right)?.checked_neg()?;
                (step, step < 0 && flags.contains(Flags::NUW))
            }
            (_, [base, indices @ ..], Detail::Gep(source))
                if *base == phi && view.ty(phi).is_pointer() =>
            {
                let offsets =
                    cx.gep_offsets(source, indices).filter(|all| all.variable.is_empty())?;
                let step = i32::try_from(offsets.constant).ok()?;
                (step.into(), flags.contains(Flags::NUSW) || step > 0 && flags.contains(Flags::NUW))
            }
            _ => return None,
        };
        let no_signed_wrap = flags.contains(Flags::NSW);
        Some(Induction { phi, start, next, step, no_signed_wrap, no_unsigned_wrap })
    }

    pub fn all(view: View, simple: SimpleLoop) -> SmallVec<[Induction; 4]> {
        view.phis(simple.header).filter_map(|phi| Induction::of(view, simple, phi)).collect()
    }

    /// The induction whose phi or next value is `value`.
    pub fn behind(view: View, simple: SimpleLoop, value: Value) -> Option<Induction> {
        let candidates = [value].into_iter().chain(view.operands(value).iter().copied().take(2));
        let mut inductions = candidates.filter_map(|phi| Induction::of(view, simple, phi));
        inductions.find(|induction| induction.phi == value || induction.next == value)
    }
}

/// How a narrower value is read as part of a sum.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Extension {
    /// It is at least as wide as the sum, so only its low bits matter.
    None,
    Signed,
    Unsigned,
}

#[derive(Clone, Copy, PartialEq, Eq)]
struct Term {
    value: Value,
    extension: Extension,
    factor: i64,
}

/// An integer or address as `offset + Σ factor × value`, modulo its width, wherever it is not
/// poison. Each value is an invariant or an induction.
#[derive(Clone)]
pub(super) struct Affine {
    terms: SmallVec<[Term; 4]>,
    offset: i64,
    /// The amount that each iteration adds.
    pub stride: i64,
}

struct Decomposer<'a, 'f> {
    view: View<'a>,
    simple: SimpleLoop<'f>,
    /// Whether an induction is known not to wrap, signed or not, beyond what its flags say.
    stays_in_range: &'f dyn Fn(Induction, bool) -> bool,
    sum: Affine,
    budget: u32,
}

impl Affine {
    /// `None` unless [`Expander::first_value`](super::expander::Expander::first_value) can build it
    /// too.
    pub fn of(
        view: View,
        simple: SimpleLoop,
        value: Value,
        stays_in_range: &dyn Fn(Induction, bool) -> bool,
    ) -> Option<Affine> {
        let ty = view.ty(value);
        let ty = if ty.is_pointer() { view.cx.index_type(ty) } else { ty };
        let unused = 64u32.checked_sub(ty.int_width()?)?;
        let sum = Affine { terms: SmallVec::new(), offset: 0, stride: 0 };
        let mut decomposer =
            Decomposer { view, simple, stays_in_range, sum, budget: 4 * MAX_DEPTH };
        decomposer.add(value, Extension::None, 1, 64 - unused)?;
        let mut sum = decomposer.sum;
        sum.stride = sum.stride << unused >> unused;
        sum.offset = sum.offset << unused >> unused;
        is_computable_ahead(view, simple, value).then_some(sum)
    }

    /// `self - other`, if that is the same constant in every iteration.
    pub fn distance_from(&self, other: &Affine) -> Option<i64> {
        let is_alike = self.terms.len() == other.terms.len()
            && self.terms.iter().all(|term| other.terms.contains(term));
        is_alike.then(|| self.offset.checked_sub(other.offset))?
    }

    /// An invariant pointer into the object that an address points into.
    pub fn base(&self, view: View, simple: SimpleLoop) -> Option<Value> {
        let base = self.terms.iter().find(|term| view.ty(term.value).is_pointer())?.value;
        let base = simple.recurrence(view, base).map_or(base, |(start, _)| start);
        simple.is_invariant(view, base).then_some(base)
    }
}

impl Decomposer<'_, '_> {
    fn add(&mut self, value: Value, extension: Extension, factor: i64, width: u32) -> Option<()> {
        let (view, cx) = (self.view, self.view.cx);
        self.budget = self.budget.checked_sub(1)?;
        let constant = |value| match extension {
            Extension::Unsigned => cx.unsigned_value(value).map(|bits| bits as i64),
            _ => cx.signed_value(value),
        };
        if let Some(constant) = constant(value) {
            self.sum.offset = self.sum.offset.wrapping_add(constant.wrapping_mul(factor));
            return Some(());
        }
        let flags = view.flags(value);
        let distributes = match extension {
            Extension::None => true,
            Extension::Signed => flags.contains(Flags::NSW),
            Extension::Unsigned => flags.contains(Flags::NUW),
        };
        let is_narrow = |value| view.ty(value).int_width().is_some_and(|bits| bits < width);
        match (view.op(value), view.operands(value)) {
            (op @ (Op::Add | Op::Sub | Op::Or), &[left, right])
                if if op == Op::Or { flags.contains(Flags::DISJOINT) } else { distributes } =>
            {
                self.add(left, extension, factor, width)?;
                self.add(
                    right,
                    extension,
                    if op == Op::Sub { factor.wrapping_neg() } else { factor },
                    width,
                )
            }
            (Op::Mul, &[scaled, scale] | &[scale, scaled])
                if distributes && constant(scale).is_some() =>
            {
                self.add(scaled, extension, factor.wrapping_mul(constant(scale)?), width)
            }
            (Op::Shl, &[shifted, amount])
                if distributes && matches!(constant(amount), Some(0..64)) =>
            {
                self.add(shifted, extension, factor << constant(amount)?, width)
            }
            (Op::Trunc, &[wide]) if extension == Extension::None => {
                self.add(wide, extension, factor, width)
            }
            (Op::SExt | Op::ZExt, &[inner]) if !is_narrow(inner) => {
                self.add(inner, extension, factor, width)
            }
            (Op::SExt, &[inner]) if extension != Extension::Unsigned => {
                self.add(inner, Extension::Signed, factor, width)
            }
            (Op::ZExt, &[inner]) => {
                let is_signed = flags.contains(Flags::NNEG);
                self.add(
                    inner,
                    if is_signed { Extension::Signed } else { Extension::Unsigned },
                    factor,
                    width,
                )
            }
            (Op::GetElementPtr, [base, indices @ ..]) => {
                let Detail::Gep(source) = view.detail(value) else { return None };
                let offsets = cx.gep_offsets(source, indices)?;
                self.sum.offset = self.sum.offset.wrapping_add(offsets.constant);
                for (index, scale) in offsets.variable {
                    let extension =
                        if is_narrow(index) { Extension::Signed } else { Extension::None };
                    self.add(index, extension, scale as i64, width)?;
                }
                self.add(*base, extension, factor, width)
            }
            _ => self.add_term(Term { value, extension, factor }),
        }
    }

    fn add_term(&mut self, term: Term) -> Option<()> {
        let (view, simple) = (self.view, self.simple);
        if !is_invariant_ahead(view, simple, term.value) {
            let induction = Induction::of(view, simple, term.value)?;
            let is_linear = match term.extension {
                Extension::None => true,
                Extension::Signed => {
                    induction.no_signed_wrap || (self.stays_in_range)(induction, true)
                }
                Extension::Unsigned => {
                    let rises = induction.no_signed_wrap && induction.step > 0;
                    induction.no_unsigned_wrap
                        || rises && Query::new(view).is_non_negative(induction.start)
                        || (self.stays_in_range)(induction, false)
                }
            };
            is_linear.then_some(())?;
            self.sum.stride =
                self.sum.stride.wrapping_add(induction.step.wrapping_mul(term.factor));
        }
        let is_same =
            |known: &&mut Term| (known.value, known.extension) == (term.value, term.extension);
        match self.sum.terms.iter_mut().find(is_same) {
            Some(known) => known.factor = known.factor.wrapping_add(term.factor),
            None => self.sum.terms.push(term),
        }
        Some(())
    }
}
