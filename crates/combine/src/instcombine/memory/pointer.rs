//! Turns comparisons and differences of pointers into arithmetic on their offsets.

use smallvec::SmallVec;
use theriac_analysis::Definition;
use theriac_base::{Flags, IntPredicate, Op};
use theriac_ir::{Type, Value, View};

use super::gep::{SimpleGep, arithmetic_flags};
use crate::instcombine::Combiner;

const MAX_STEPS: usize = 6;

/// The GEPs that lead from a base to a pointer, last first.
struct Path {
    steps: SmallVec<[(Value, SimpleGep); 4]>,
}

impl Path {
    fn to(view: View, mut pointer: Value) -> Path {
        let mut steps = SmallVec::new();
        while let Some(step) = SimpleGep::of(view, pointer)
            .filter(|step| steps.len() < MAX_STEPS && view.cx.alloc_size(step.source).is_some())
        {
            steps.push((pointer, step));
            pointer = step.base;
        }
        Path { steps }
    }

    /// The paths to two pointers from the last pointer that both are computed from.
    fn from_common_base(view: View, left: Value, right: Value) -> Option<[Path; 2]> {
        let mut paths = [left, right].map(|pointer| Path::to(view, pointer));
        let stops = |path: &Path, end: Value| -> SmallVec<[Value; 8]> {
            [end].into_iter().chain(path.steps.iter().map(|step| step.1.base)).collect()
        };
        let (first, second) = (stops(&paths[0], left), stops(&paths[1], right));
        let lengths = first.iter().enumerate().find_map(|(length, stop)| {
            Some([length, second.iter().position(|other| other == stop)?])
        })?;
        paths.iter_mut().zip(lengths).for_each(|(path, length)| path.steps.truncate(length));
        Some(paths)
    }

    /// The flags that one GEP for the whole path would have.
    fn flags(&self) -> Flags {
        let shared = self.steps.iter().fold(Flags::GEP, |shared, step| shared & step.1.flags);
        if self.steps.len() > 1 && !shared.contains(Flags::INBOUNDS) {
            shared - Flags::NUSW
        } else {
            shared
        }
    }

    /// How many GEPs with variable indices stay in use, so that their arithmetic would be done
    /// twice.
    fn shared_work(&self, view: View) -> usize {
        let kept = self.steps.iter().skip_while(|step| view.has_one_use(step.0));
        kept.filter(|step| step.1.index.is_local()).count()
    }

    #[doc(alias = "EmitGEPOffset")]
    fn emit_offset(&self, c: &mut Combiner, ty: Type) -> Value {
        let mut sum = c.cx.zero(ty);
        for &(gep, step) in self.steps.iter().rev() {
            let stride = c.cx.small_int(ty, c.cx.alloc_size(step.source).unwrap_or(1) as i64);
            let scale = |c: &mut Combiner| {
                c.binary(Op::Mul, arithmetic_flags(step.flags), step.index, stride)
            };
            // A GEP that stays in use shares the product, so that it is computed once.
            let shares = gep.is_local()
                && step.source != Type::I8
                && step.index.is_local()
                && !c.editor.has_one_use(gep);
            let bytes = if shares { c.at(gep, scale) } else { scale(c) };
            if shares {
                c.editor.set_detail(gep, theriac_ir::Detail::Gep(Type::I8));
                c.editor.set_operand(gep, 1, bytes);
            }
            sum = c.binary(Op::Add, arithmetic_flags(self.flags()), sum, bytes);
        }
        sum
    }
}

pub(crate) fn compare(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (predicate, [left, right]) =
        (c.editor.int_predicate(inst)?, c.editor.matches(inst, Op::ICmp)?);
    if !c.cx.scalar_type(c.ty(left)).is_pointer() {
        return compare_addresses(c, predicate, left, right);
    }
    compare_offsets(c, predicate, left, right)
        .or_else(|| compare_same_address(c, inst))
        .or_else(|| super::allocation::compare_hidden(c, inst))
        .or_else(|| compare_sources(c, predicate, left, right))
}

/// Looks through what changes only the provenance of an operand, which a comparison ignores.
fn compare_same_address(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let (index, source) =
        view.operands(inst).iter().enumerate().find_map(|(index, &pointer)| {
            let Some([address]) = view.matches(pointer, Op::IntToPtr) else {
                let source = super::barrier::before_group_barrier(view, pointer)?;
                let is_null_test = cx.is_zero(view.operand(inst, 1 - index));
                return (is_null_test && !view.null_is_valid(view.ty(pointer)))
                    .then_some((index, source));
            };
            let ([source], ty) = (view.matches(address, Op::PtrToInt)?, view.ty(pointer));
            (view.ty(source) == ty
                && view.ty(address) == cx.int_pointer_type(ty)
                && cx.is_plain_address(ty))
            .then_some((index, source))
        })?;
    c.set_operand(inst, index, source)
}

fn compare_offsets(
    c: &mut Combiner,
    predicate: IntPredicate,
    left: Value,
    right: Value,
) -> Option<Value> {
    let view = c.view();
    let paths = Path::from_common_base(view, left, right).filter(|_| !predicate.is_signed())?;
    let flags = paths[0].flags() & paths[1].flags();
    let predicate = match flags {
        _ if predicate.is_equality() || flags.contains(Flags::NUW) => predicate,
        _ if flags.contains(Flags::NUSW) => predicate.flipped_signedness(),
        _ => return None,
    };
    if let ([(_, first)], [(_, second)]) = (&paths[0].steps[..], &paths[1].steps[..])
        && first.source == second.source
        && c.cx.alloc_size(first.source) > Some(0)
        && (!flags.is_empty() || first.source == Type::I8)
    {
        return Some(c.icmp(predicate, first.index, second.index));
    }
    if paths[0].shared_work(view) + paths[1].shared_work(view) > 1 {
        return None;
    }
    let ty = c.cx.index_type(view.ty(left));
    let [left, right] = paths.map(|path| path.emit_offset(c, ty));
    Some(c.icmp(predicate, left, right))
}

/// Compares the bases of two GEPs that have the same offset, or the operands of two `inttoptr`s.
fn compare_sources(
    c: &mut Combiner,
    predicate: IntPredicate,
    left: Value,
    right: Value,
) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let ty = view.ty(left);
    if let Some(step) = SimpleGep::of(view, left) {
        if cx.is_zero(right)
            && predicate.is_equality()
            && step.flags.contains(Flags::INBOUNDS)
            && !view.null_is_valid(ty)
        {
            return Some(c.icmp(predicate, step.base, right));
        }
        let other = SimpleGep::of(view, right)
            .filter(|other| (other.source, other.index) == (step.source, step.index))?;
        let keeps_order = predicate.is_equality()
            || step.base == other.base
            || predicate.is_unsigned() && !(step.flags & other.flags).is_empty();
        return keeps_order.then(|| c.icmp(predicate, step.base, other.base));
    }
    let address_type = cx.int_pointer_type(ty);
    let address = |pointer| match Definition::of(view, pointer) {
        Definition { op: Op::IntToPtr, operands: &[address], .. } => {
            (view.ty(address) == address_type).then_some(address)
        }
        _ => cx.is_zero(pointer).then(|| cx.zero(address_type)),
    };
    let (left, right) = (address(left)?, address(right)?);
    cx.is_plain_address(ty).then(|| c.icmp(predicate, left, right))
}

/// `icmp (ptrtoint p), (ptrtoint q) -> icmp p, q`
fn compare_addresses(
    c: &mut Combiner,
    predicate: IntPredicate,
    left: Value,
    right: Value,
) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let [pointer] = view.matches(left, Op::PtrToInt)?;
    let ty = Some(view.ty(pointer))
        .filter(|&ty| cx.int_pointer_type(ty) == view.ty(left) && cx.is_plain_address(ty))?;
    let other = match Definition::of(view, right) {
        Definition { op: Op::PtrToInt, operands: &[other], .. } if view.ty(other) == ty => other,
        _ if right.is_constant() => c.op(Op::IntToPtr, ty, Flags::NONE, &[right]),
        _ => return None,
    };
    Some(c.icmp(predicate, pointer, other))
}

/// `ptrtoint (p + a) - ptrtoint (p + b) -> a - b`
#[doc(alias = "OptimizePointerDifference")]
pub(crate) fn difference(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let pointer = |address| {
        let address = view.matches(address, Op::Trunc).map_or(address, |[wide]| wide);
        let cast = Definition::of(view, address);
        matches!(cast.op, Op::PtrToInt | Op::PtrToAddr).then(|| cast.operands[0])
    };
    if view.op(view.operand(inst, 0)) == Op::ZExt {
        return wide_difference(c, inst);
    }
    let (left, right) = (pointer(view.operand(inst, 0))?, pointer(view.operand(inst, 1))?);
    let index_type = cx.index_type(view.ty(left));
    let paths = Path::from_common_base(view, left, right)
        .filter(|_| cx.scalar_width(ty) <= cx.scalar_width(index_type))?;
    if paths[0].shared_work(view) + paths[1].shared_work(view) > 2 {
        return None;
    }
    let shared = paths[0].flags() & paths[1].flags();
    let is_forwards = view.flags(inst).contains(Flags::NUW)
        && shared.contains(Flags::NUW)
        && ty == cx.int_pointer_type(view.ty(left));
    let flags = Flags::NSW.when(shared.contains(Flags::INBOUNDS)) | Flags::NUW.when(is_forwards);
    let distance = if let ([(_, first)], [(_, second)]) = (&paths[0].steps[..], &paths[1].steps[..])
        && first.source == second.source
        && paths.iter().all(|path| path.shared_work(view) == 0)
        && let Some(stride @ 1..) = cx.alloc_size(first.source)
        && Some(stride.ilog2() + 1) < cx.scalar_width(index_type)
    {
        let count = c.binary(Op::Sub, flags, first.index, second.index);
        c.binary(Op::Mul, flags, count, cx.small_int(index_type, stride as i64))
    } else {
        let [left, right] = paths.map(|path| path.emit_offset(c, index_type));
        c.binary(Op::Sub, flags, left, right)
    };
    Some(c.resize(Op::SExt, distance, ty))
}

/// `zext (ptrtoint (p + a)) - zext (ptrtoint p) -> ext a`, where the address does not wrap.
fn wide_difference(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let pointer = |index| {
        let address = view.operand(inst, index);
        let address = view.matches(address, Op::ZExt).map_or(address, |[narrow]| narrow);
        let cast = Some(Definition::of(view, address)).filter(|cast| cast.op == Op::PtrToInt)?;
        let full = cx.int_pointer_type(view.ty(cast.operands[0]));
        (cx.scalar_width(view.ty(address)) >= cx.scalar_width(full)).then_some(cast.operands[0])
    };
    let (left, right) = (pointer(0)?, pointer(1)?);
    let [path, rest] = Path::from_common_base(view, left, right)?;
    let index_type = cx.index_type(view.ty(left));
    if !rest.steps.is_empty()
        || path.flags().is_empty()
        || index_type != cx.int_pointer_type(view.ty(left))
    {
        return None;
    }
    let offset = path.emit_offset(c, index_type);
    Some(match path.flags().contains(Flags::NUW) {
        true => c.op(Op::ZExt, ty, Flags::NNEG.when(path.flags().contains(Flags::NUSW)), &[offset]),
        false => c.resize(Op::SExt, offset, ty),
    })
}

/// Splits a `ptrtoint` or `inttoptr` into a cast at the pointer's width and a `zext` or `trunc`.
pub(crate) fn cast_at_full_width(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (op, operand, ty) = (c.editor.op(inst), c.editor.operand(inst, 0), c.ty(inst));
    let (pointer, integer) =
        if op == Op::PtrToInt { (c.ty(operand), ty) } else { (ty, c.ty(operand)) };
    let full = Some(c.cx.int_pointer_type(pointer)).filter(|&full| full != integer)?;
    if op == Op::IntToPtr {
        let address = c.resize(Op::ZExt, operand, full);
        return c.set_operand(inst, 0, address);
    }
    let address = c.op(op, full, Flags::NONE, &[operand]);
    Some(c.resize(Op::ZExt, address, ty))
}

/// `ptrtoint (inttoptr a + b) -> a + b`, and `ptrtoint (ptrmask p, m) -> ptrtoint p & m`
pub(crate) fn address_of(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let pointer = view.operand(inst, 0);
    if !view.has_one_use(pointer)
        || cx.index_type(view.ty(pointer)) != ty
        || cx.is_non_integral_pointer(view.ty(pointer))
    {
        return None;
    }
    if let Some([vector, scalar, index]) = view.matches(pointer, Op::InsertElement) {
        let [addresses] = view.matches(vector, Op::IntToPtr)?;
        let address = (view.ty(addresses) == ty && cx.int_pointer_type(view.ty(pointer)) == ty)
            .then(|| c.op(Op::PtrToInt, cx.scalar_type(ty), Flags::NONE, &[scalar]))?;
        return Some(c.op(Op::InsertElement, ty, Flags::NONE, &[addresses, address, index]));
    }
    if let Some([source, mask]) = view.matches(pointer, Op::PtrMask) {
        let address = c.op(Op::PtrToInt, ty, Flags::NONE, &[source]);
        return Some(c.binary(Op::And, Flags::NONE, address, mask));
    }
    let path = Path::to(view, pointer);
    let base = path.steps.last()?.1.base;
    let start = match view.matches(base, Op::IntToPtr) {
        Some([address]) if view.has_one_use(base) && view.ty(address) == ty => address,
        _ => cx.is_zero(base).then(|| cx.zero(ty))?,
    };
    let offset = (path.shared_work(view) == 0).then(|| path.emit_offset(c, ty))?;
    Some(c.binary(Op::Add, path.flags() & Flags::NUW, start, offset))
}
