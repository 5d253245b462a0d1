//! Interns the constants that have operands, each after its operands.

use crate::error::{Fault, Read, fail, require};
use crate::read::values::{Extent, Form, Values};
use smallvec::SmallVec;
use theriac_base::{ApInt, Op};
use theriac_ir::{
    Constant, ConstantExpr, Context, Detail, Type, Value, check_operation, constant_fold, limits,
};

/// A constant can double its spelling with each record. Its text would not fit in a file past this.
const MAX_SPELT_SIZE: u32 = 1 << 28;
/// A body repeats the instructions of an expression wherever it is used.
const MAX_EXPANDED_SIZE: u32 = 1 << 12;

#[derive(Clone, Copy, PartialEq)]
enum Progress {
    Waiting,
    /// Its operands are being built.
    Open,
    Done,
}

/// Builds the compounds from the id `first` on. Those that LLVM 22 has no constant for are left.
pub fn build_compounds(cx: &Context, values: &mut Values, first: u32) -> Read<()> {
    if values.own.compounds.is_empty() {
        return Ok(());
    }
    let count = values.count();
    let state = |id| match values.get(id).and_then(|slot| slot.value) {
        Some(_) => Progress::Done,
        None => Progress::Waiting,
    };
    let mut progress: Vec<Progress> = (first..count).map(state).collect();
    let mut pending: Vec<u32> = (first..count).rev().collect();
    while let Some(&id) = pending.last() {
        match progress[(id - first) as usize] {
            Progress::Waiting => {
                progress[(id - first) as usize] = Progress::Open;
                for &operand in values.compound(id).operands.iter().filter(|&&id| id >= first) {
                    match progress.get((operand - first) as usize) {
                        Some(Progress::Waiting) => pending.push(operand),
                        Some(Progress::Done) => {}
                        Some(Progress::Open) => fail!("a constant contains itself"),
                        None => fail!("there is no value with the number {operand}"),
                    }
                }
            }
            Progress::Open => {
                build(cx, values, id)?;
                progress[(id - first) as usize] = Progress::Done;
            }
            Progress::Done => drop(pending.pop()),
        }
    }
    Ok(())
}

fn build(cx: &Context, values: &mut Values, id: u32) -> Read<()> {
    let slot = |id| values.get(id).expect("the id was checked");
    let (compound, ty) = (values.compound(id), slot(id).ty);
    let (mut operands, mut extent) = (SmallVec::<[Value; 8]>::new(), Extent { depth: 1, size: 1 });
    for &operand in &compound.operands {
        let Extent { depth, size } = values.extent(operand);
        extent =
            Extent { depth: extent.depth.max(depth + 1), size: extent.size.saturating_add(size) };
        operands.extend(slot(operand).value);
    }
    require!(
        extent.depth <= limits::NESTING,
        "a constant is nested deeper than the limit of {} levels",
        limits::NESTING
    );
    require!(operands.iter().all(|value| value.is_constant()), "a constant names a local value");
    if let Form::Aggregate = compound.form {
        let fits = |(index, &id): (u64, &u32)| cx.element_type(ty, index) == Some(slot(id).ty);
        require!(
            cx.element_count(ty) == Some(compound.operands.len() as u64)
                && (0..).zip(&compound.operands).all(fits),
            "the elements of a constant do not fit its type"
        );
    }
    let built = match operands.len() == compound.operands.len() {
        true => constant(cx, &compound.form, ty, &operands)?,
        false => None,
    };
    let limit = if built.is_some() { MAX_SPELT_SIZE } else { MAX_EXPANDED_SIZE };
    require!(
        extent.size <= limit,
        "a constant is made of more constants than the limit of {limit}"
    );
    values.own.extents.insert(id, extent);
    built.inspect(|&value| values.set(id, value));
    Ok(())
}

fn constant(cx: &Context, form: &Form, ty: Type, operands: &[Value]) -> Read<Option<Value>> {
    use Op::*;
    let (op, flags, detail, in_range) = match *form {
        Form::Callee(_) => return Ok(None),
        Form::Aggregate => return Ok(Some(cx.aggregate(ty, operands))),
        Form::PtrAuth => return pointer_authentication(cx, ty, operands).map(Some),
        Form::Operation { op, flags, detail, ref in_range } => (op, flags, detail, in_range),
    };
    check_operation(cx, op, ty, detail, operands, |value| cx.constant_type(value))
        .map_err(Fault::new)?;
    Ok(match (op, detail) {
        (Trunc | PtrToInt | PtrToAddr | IntToPtr | BitCast | AddrSpaceCast, _) => {
            Some(constant_fold::cast(cx, op, operands[0], ty))
        }
        (Add | Sub | Xor | ExtractElement | InsertElement | ShuffleVector, _) => {
            Some(constant_fold::operation(cx, op, ty, flags, operands))
        }
        (_, Detail::Gep(source)) if !cx.is_scalable(source) => {
            let in_range = in_range.as_deref().map(|bounds| offsets(cx, ty, bounds)).transpose()?;
            let expr = ConstantExpr { op, flags, detail, operands: operands.into(), in_range };
            Some(constant_fold::gep(cx, ty, source, expr))
        }
        _ => None,
    })
}

/// Gives the bounds of an `inrange` the width of an index, as in text. Clang writes 32 bits.
fn offsets(cx: &Context, pointer: Type, (start, end): &(ApInt, ApInt)) -> Read<(ApInt, ApInt)> {
    let width = cx.scalar_width(cx.index_type(pointer)).expect("an index is an integer");
    let (start, end) = (start.sext_or_trunc(width), end.sext_or_trunc(width));
    require!(start.slt(&end), "the end of 'inrange' must be greater than its start");
    Ok((start, end))
}

fn pointer_authentication(cx: &Context, ty: Type, operands: &[Value]) -> Read<Value> {
    let mut operands = operands.to_vec();
    operands.extend((operands.len() == 4).then(|| cx.zero(Type::PTR)));
    let is_pointer = |value| cx.constant_type(value).is_pointer();
    let is_int = |value, ty| cx.constant_type(value) == ty && cx.int_value(value).is_some();
    require!(
        matches!(operands[..], [pointer, key, discriminator, address, symbol]
            if [pointer, address, symbol].into_iter().all(is_pointer)
                && cx.constant_type(pointer) == ty
                && is_int(key, Type::I32)
                && is_int(discriminator, Type::I64)),
        "'ptrauth' takes a pointer, an i32, an i64 and two pointers"
    );
    Ok(cx.intern_constant(ty, Constant::PtrAuth(operands.into())))
}
