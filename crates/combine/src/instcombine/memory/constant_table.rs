//! Turns a comparison of an entry of a constant table into a test of the index.

use rustc_hash::FxHashMap;
use theriac_analysis::{fold_constant, reinterpret_constant, strip_constant_offsets};
use theriac_base::{ApInt, Flags, IntPredicate, Op};
use theriac_ir::{Type, Value};

use super::gep::SimpleGep;
use crate::instcombine::Combiner;

const MAX_ENTRIES: u64 = 1024;
/// A table of up to this many entries can be a mask of bits.
const MAX_BITS: u32 = 64;
/// Two exceptions split a table into this many runs of equal outcomes, and an interval into fewer.
const MAX_RUNS: usize = 5;

#[doc(alias = "foldCmpLoadFromIndexedGlobal")]
pub(crate) fn compare_entry(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (index, kept, outcomes) = outcomes(c, inst)?;
    let (cx, ty) = (c.cx, c.ty(index));
    let masked = |c: &mut Combiner| c.binary(Op::And, Flags::NONE, index, cx.int(ty, &kept));
    let number = |position: usize| cx.small_int(ty, position as i64);
    let positions = |wanted| -> Vec<usize> {
        (0..outcomes.len()).filter(|&position| outcomes[position] == wanted).collect()
    };
    let mut sides = [true, false].map(|holds| (holds, positions(holds)));
    sides.sort_by_key(|side| side.1.len().min(3));
    for (holds, positions) in &sides {
        let (equal, join) =
            if *holds { (IntPredicate::Eq, Op::Or) } else { (IntPredicate::Ne, Op::And) };
        match positions[..] {
            [] => return Some(Value::bool(!holds)),
            [only] => {
                let index = masked(c);
                return Some(c.icmp(equal, index, number(only)));
            }
            [first, second] => {
                let index = masked(c);
                let tests = [first, second].map(|position| c.icmp(equal, index, number(position)));
                return Some(c.binary(join, Flags::NONE, tests[0], tests[1]));
            }
            [first, .., last] if last - first + 1 == positions.len() => {
                let index = masked(c);
                let offset = c.binary(Op::Sub, Flags::NONE, index, number(first));
                return Some(c.icmp(
                    if *holds { IntPredicate::Ult } else { IntPredicate::Uge },
                    offset,
                    number(positions.len()),
                ));
            }
            _ => {}
        }
    }
    let bits = (outcomes.len() as u32 <= ty.int_width()?.min(MAX_BITS))
        .then(|| positions(true).into_iter().fold(0, |bits, position| bits | 1 << position))?;
    let index = masked(c);
    let shifted = c.binary(Op::LShr, Flags::NONE, cx.small_int(ty, bits), index);
    Some(c.op(Op::Trunc, Type::I1, Flags::NONE, &[shifted]))
}

/// Gives the index, the mask of its bits that affect the address, and the result of the comparison
/// for each entry.
fn outcomes(c: &Combiner, inst: Value) -> Option<(Value, ApInt, Vec<bool>)> {
    let (cx, view) = (c.cx, c.view());
    let [tested, bound] = view
        .matches(inst, view.op(inst))
        .filter(|&[_, bound]| bound.is_constant() && view.ty(inst) == Type::I1)?;
    let (load, mask) =
        view.matches(tested, Op::And).map_or((tested, None), |[load, mask]| (load, Some(mask)));
    let [pointer] = view.matches(load, Op::Load).filter(|_| !view.is_volatile(load))?;
    let (entry, field) = strip_constant_offsets(view, pointer);
    let step = SimpleGep::of(view, entry)?;
    let table = cx.constant_initializer(cx.global(step.base.as_global()?))?;
    let (ty, stride) = (view.ty(load), cx.alloc_size(step.source)?);
    // With a product that may wrap, many indices give one address.
    let may_wrap =
        step.flags.is_empty() && c.query().sign_bits(step.index) <= stride.checked_ilog2()? + 2;
    let lost = if may_wrap { stride.is_power_of_two().then(|| stride.ilog2())? } else { 0 };
    let kept = ApInt::all_ones(view.ty(step.index).int_width()?).lshr(lost);
    if u64::try_from(field).ok()? >= stride {
        return None;
    }
    let room = cx.alloc_size(view.ty(table))?.checked_sub(field as u64 + cx.store_size(ty)?)?;
    let count = Some(room / stride + 1).filter(|&count| count <= MAX_ENTRIES)?;
    let is_plain = view.ty(table).is_array()
        && cx.element_type(view.ty(table), 0) == Some(ty)
        && (field, Some(stride)) == (0, cx.alloc_size(ty));
    let read = |position: u64| match is_plain {
        true => cx.element(table, position),
        false => reinterpret_constant(cx, table, (position * stride) as i64 + field, ty),
    };
    let outcome = |mut value: Value| {
        if let Some(mask) = mask {
            value = fold_constant(
                view,
                Op::And,
                ty,
                Flags::NONE,
                theriac_ir::Detail::None,
                &[value, mask],
            )?;
        }
        let folded = fold_constant(
            view,
            view.op(inst),
            Type::I1,
            Flags::NONE,
            view.detail(inst),
            &[value, bound],
        )?;
        Some(folded == Value::TRUE)
    };
    let (mut outcomes, mut runs) = (Vec::new(), 0);
    let mut known = FxHashMap::default();
    for position in 0..count {
        let holds = (*known.entry(read(position)?).or_insert_with_key(|&entry| outcome(entry)))?;
        runs += usize::from(outcomes.last() != Some(&holds));
        if runs > MAX_RUNS && count > MAX_BITS.into() {
            return None;
        }
        outcomes.push(holds);
    }
    Some((step.index, kept, outcomes))
}
