//! Pure operations, lane by lane through the semantics.

use smallvec::SmallVec;
use theriac_base::{ApInt, Flags, Float, Op};
use theriac_ir::{AttrKind, Detail, Type};
use theriac_semantics::gep::{self, Step};
use theriac_semantics::{
    ChooseZero, Concrete, ConcreteLane, FloatEnvironment, Lane, Operation, Predicate, Scalar,
    Shape, eval, eval_pair, eval_reduction, shape, vector,
};

use crate::attributes::Promise;
use crate::machine::{Flow, Machine};
use crate::undef::Source;
use crate::{Birth, Cause, Doubt, ObjectId, Place, Pointer, Provenance, Undefined, Val};

/// An instruction or constant expression without its operands.
#[derive(Clone, Debug)]
pub(crate) struct Pure {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub detail: Detail,
    pub operand_types: SmallVec<[Type; 4]>,
    pub environment: FloatEnvironment,
    pub at: Place,
    /// Which of a shuffle's two vectors are written as constants.
    pub is_literal: [bool; 2],
}

type Lanes = SmallVec<[ConcreteLane; 3]>;

/// A scalar serves every lane.
fn lane_of(val: &Val, index: usize) -> &Val {
    if let Val::List(lanes) = val { &lanes[index] } else { val }
}

fn index_of(val: &Val) -> Option<usize> {
    val.as_bits().map(|index| index.to_u64().map_or(usize::MAX, |index| index as usize))
}

impl Pure {
    /// Why a result is poison: that of an operand, or else the first flag that is to blame.
    fn birth<'v>(
        &self,
        mut operands: impl Iterator<Item = &'v Val>,
        poisons: impl Fn(Flags) -> bool,
    ) -> Birth {
        operands.find_map(Val::poison).unwrap_or_else(|| {
            // `inbounds` comes first, and implies the flag after it.
            let mut single =
                std::iter::once(Flags::NONE).chain(self.flags.iter().map(|flag| flag.0));
            let blamed = single.find(|&flag| poisons(flag)).filter(|flag| !flag.is_empty());
            Birth { at: Some(self.at), cause: blamed.map_or(Cause::Operation, Cause::Flag) }
        })
    }
}

impl Machine<'_> {
    pub fn pure(&self, op: Op, ty: Type, flags: Flags, operand_types: &[Type]) -> Pure {
        let environment = self.frames.last().map(|frame| frame.environment).unwrap_or_default();
        Pure {
            op,
            ty,
            flags,
            detail: Detail::None,
            operand_types: operand_types.into(),
            environment,
            at: self.at,
            is_literal: [false; 2],
        }
    }

    pub fn apply(&mut self, pure: Pure, operands: &[Val]) -> Flow<Val> {
        if let Some(count) = self.count(pure.ty) {
            self.check_size(pure.ty)?;
            self.spend(count / 16)?;
        }
        if let Some(moved) = self.rearrange(&pure, operands)? {
            return Ok(moved);
        }
        if operands.iter().all(Val::is_fixed) {
            return self.compute(&pure, operands);
        }
        if pure.op == Op::Freeze {
            return self.compute_once(&pure, operands);
        }
        if let Some(lanes) = self.apply_by_lane(&pure, operands)? {
            return Ok(lanes);
        }
        if pure.op.is_division() || matches!(pure.op, Op::SMulFix | Op::UMulFix) {
            // It may be undefined even if no one uses the result.
            self.compute_once(&pure, operands)?;
        }
        self.defer(Source::Computed { pure, operands: operands.into() })
    }

    /// A lane whose operands are fixed gives one NaN, however much the others vary.
    fn apply_by_lane(&mut self, pure: &Pure, operands: &[Val]) -> Flow<Option<Val>> {
        let is_split = |(val, ty): (&Val, &Type)| matches!(val, Val::List(_)) == ty.is_vector();
        if shape(pure.op) != Shape::Lanewise
            || pure.op == Op::BitCast
            || !pure.ty.is_vector()
            || !self.cx.scalar_type(pure.ty).is_float()
            || !operands.iter().zip(&pure.operand_types).all(is_split)
        {
            return Ok(None);
        }
        let mut scalar = pure.clone();
        scalar.ty = self.cx.scalar_type(pure.ty);
        scalar.operand_types.iter_mut().for_each(|ty| *ty = self.cx.scalar_type(*ty));
        let lanes = self.each_lane(pure.ty, |machine, lane| {
            let pick = |val: &Val| val.elements().get(lane).unwrap_or(&val.elements()[0]).clone();
            machine.apply(scalar.clone(), &operands.iter().map(pick).collect::<Vec<_>>())
        });
        lanes.map(Some)
    }

    /// Computes the operation on one use of each operand.
    pub fn compute_once(&mut self, pure: &Pure, operands: &[Val]) -> Flow<Val> {
        let mut sampled = operands.to_vec();
        let used = if pure.op == Op::ShuffleVector { 2 } else { operands.len() };
        for (operand, &ty) in sampled[..used].iter_mut().zip(&pure.operand_types) {
            *operand = self.sample(operand, ty)?;
        }
        match self.rearrange(pure, &sampled)? {
            Some(moved) => Ok(moved),
            None => self.compute(pure, &sampled),
        }
    }

    /// The operations that move lanes without looking at them, so that `undef` stays as it is.
    /// `None` for any other, and where an operand that decides the move varies.
    fn rearrange(&mut self, pure: &Pure, operands: &[Val]) -> Flow<Option<Val>> {
        let born_here = Val::Poison(Birth { at: Some(pure.at), cause: Cause::Operation });
        let moved = match (pure.op, operands) {
            (Op::Select, [poison @ Val::Poison(_), ..])
            | (Op::ExtractElement, [_, poison @ Val::Poison(_)])
            | (Op::InsertElement, [_, _, poison @ Val::Poison(_)]) => {
                self.splat(pure.ty, poison)?
            }
            (Op::Select, [Val::Bits(condition), then, other]) => {
                if condition.is_one() {
                    then.clone()
                } else {
                    other.clone()
                }
            }
            (Op::Select, [Val::List(conditions), Val::List(then), Val::List(other)])
                if operands[0].is_fixed() =>
            {
                Val::list(conditions.iter().enumerate().map(|(lane, condition)| match condition {
                    Val::Bits(bit) => {
                        if bit.is_one() {
                            then[lane].clone()
                        } else {
                            other[lane].clone()
                        }
                    }
                    poison => poison.clone(),
                }))
            }
            (Op::Expect | Op::ExpectWithProbability, [val, ..]) => val.clone(),
            (Op::BitCast, [val]) if pure.ty == pure.operand_types[0] => val.clone(),
            (Op::ExtractElement, [Val::List(lanes), index @ Val::Bits(_)]) => {
                index_of(index).and_then(|index| lanes.get(index)).unwrap_or(&born_here).clone()
            }
            (Op::InsertElement, [Val::List(lanes), element, index @ Val::Bits(_)]) => {
                match index_of(index).filter(|&index| index < lanes.len()) {
                    Some(_) => {
                        return Ok(replace(&operands[0], std::slice::from_ref(index), element));
                    }
                    None => self.splat(pure.ty, &born_here)?,
                }
            }
            (Op::ShuffleVector, [Val::List(first), Val::List(second), Val::List(mask)]) => {
                let picked = || mask.iter().filter_map(index_of);
                let varies = |index: usize| {
                    let lane = first.get(index).unwrap_or_else(|| &second[index - first.len()]);
                    !lane.is_fixed() && !pure.is_literal[usize::from(index >= first.len())]
                };
                // Copies of one lane agree within each use, but each copy of `undef` is `undef`.
                if picked().any(|index| {
                    varies(index) && picked().filter(|&other| other == index).count() > 1
                }) {
                    return Ok(None);
                }
                Val::list(vector::shuffle(first, second, mask.iter().map(index_of), &born_here))
            }
            (Op::ExtractValue, [aggregate, path @ ..]) => {
                let field = path.iter().try_fold(aggregate, |outer, index| match outer {
                    Val::List(fields) => fields.get(index_of(index)?),
                    _ => None,
                });
                return Ok(field.cloned());
            }
            (Op::InsertValue, [aggregate, element, path @ ..]) => {
                return Ok(replace(aggregate, path, element));
            }
            (Op::VectorReverse, [Val::List(lanes)]) => Val::list(lanes.iter().rev().cloned()),
            (Op::VectorExtract, [Val::List(lanes), index]) => {
                match self.window(pure.ty, index, lanes.len()) {
                    Some(window) => Val::list(lanes[window].iter().cloned()),
                    None => self.splat(pure.ty, &born_here)?,
                }
            }
            (Op::VectorInsert, [Val::List(lanes), Val::List(part), index]) => {
                let mut lanes = lanes.to_vec();
                match self.window(pure.operand_types[1], index, lanes.len()) {
                    Some(window) => lanes[window].clone_from_slice(part),
                    None => lanes.fill(born_here),
                }
                Val::list(lanes)
            }
            _ => return Ok(None),
        };
        self.apply_fast_math(moved, pure.ty, pure.flags, pure.at).map(Some)
    }

    /// The lanes that a subvector of type `part` takes at `index`, if there are that many.
    fn window(&self, part: Type, index: &Val, length: usize) -> Option<std::ops::Range<usize>> {
        let scale = if part.is_scalable_vector() { self.options.vscale as usize } else { 1 };
        let start = index_of(index)?.checked_mul(scale)?;
        Some(start..start.checked_add(self.count(part)? as usize).filter(|&end| end <= length)?)
    }

    pub fn apply_fast_math(&mut self, val: Val, ty: Type, flags: Flags, at: Place) -> Flow<Val> {
        let present =
            [Flags::NNAN, Flags::NINF, Flags::NSZ].into_iter().filter(|&flag| flags.contains(flag));
        present.into_iter().try_fold(val, |val, flag| {
            self.keep_promise(
                val,
                ty,
                &Promise::FastMath(flag),
                Birth { at: Some(at), cause: Cause::Flag(flag) },
            )
        })
    }

    /// Computes the operation on operands that do not vary.
    fn compute(&mut self, pure: &Pure, operands: &[Val]) -> Flow<Val> {
        match (pure.op, shape(pure.op)) {
            (Op::Freeze, _) => self.freeze(pure, &operands[0], pure.ty),
            (Op::GetElementPtr, _) => {
                self.each_lane(pure.ty, |machine, lane| machine.gep(pure, operands, lane))
            }
            (Op::BitCast, _) => self.bitcast(pure, &operands[0]),
            (Op::AddrSpaceCast, _) => {
                self.unsupported("`addrspacecast`, whose meaning the target decides")
            }
            (Op::VScale, _) => {
                let (vscale, width) =
                    (ApInt::from_u64(32, self.options.vscale.into()), self.width(pure.ty)?);
                let overflow = Val::Poison(Birth { at: Some(pure.at), cause: Cause::Operation });
                Ok(if vscale.active_bits() > width {
                    overflow
                } else {
                    Val::Bits(vscale.zext_or_trunc(width))
                })
            }
            (Op::StepVector, _) => {
                let width = self.width(self.cx.scalar_type(pure.ty))?;
                self.each_lane(pure.ty, |_, lane| Ok(Val::int(width, lane as u64)))
            }
            (_, Shape::Lanewise) => {
                let operation = self.operation(pure, pure.operand_types[0], pure.ty)?;
                self.each_lane(pure.ty, |machine, lane| {
                    machine.lanewise(pure, &operation, operands, lane)
                })
            }
            (_, Shape::Pair) => self.pair(pure, operands),
            (_, Shape::Reduction) => self.reduction(pure, operands),
            (op, _) => self.unsupported(format!("`{}` on these operands", op.name())),
        }
    }

    fn each_lane(
        &mut self,
        ty: Type,
        mut lane: impl FnMut(&mut Self, usize) -> Flow<Val>,
    ) -> Flow<Val> {
        match self.count(ty) {
            Some(count) => Ok(Val::List(
                (0..count as usize).map(|index| lane(self, index)).collect::<Flow<_>>()?,
            )),
            None => lane(self, 0),
        }
    }

    fn scalar(&self, ty: Type) -> Flow<Scalar> {
        let ty = self.cx.scalar_type(ty);
        ty.float_kind()
            .map_or_else(|| Ok(Scalar::Int(self.width(ty)?)), |kind| Ok(Scalar::Float(kind)))
    }

    fn operation(&self, pure: &Pure, operand: Type, result: Type) -> Flow<Operation> {
        let predicate = match pure.detail {
            Detail::IntCompare(predicate) => Predicate::Int(predicate),
            Detail::FloatCompare(predicate) => Predicate::Float(predicate),
            _ => Predicate::None,
        };
        let (operand, result) = (self.scalar(operand)?, self.scalar(result)?);
        Ok(Operation { op: pure.op, predicate, operand, result, environment: pure.environment })
    }

    /// A fixed lane of a value of type `ty`, as the semantics sees it.
    pub fn lower(&self, val: &Val, ty: Type) -> Flow<ConcreteLane> {
        if let Val::Bits(bits) = val {
            return Ok(Lane::defined(bits.clone()));
        }
        let width = self.width(self.cx.scalar_type(ty))?;
        Ok(val.as_pointer().map_or(Lane::poison(width), |pointer| {
            Lane::defined(ApInt::from_u64(width, pointer.address))
        }))
    }

    fn lower_all(&self, pure: &Pure, operands: &[Val], lane: usize) -> Flow<Lanes> {
        operands
            .iter()
            .zip(&pure.operand_types)
            .map(|(val, &ty)| self.lower(lane_of(val, lane), ty))
            .collect()
    }

    fn lanewise(
        &mut self,
        pure: &Pure,
        operation: &Operation,
        operands: &[Val],
        lane: usize,
    ) -> Flow<Val> {
        let mut lanes = self.lower_all(pure, operands, lane)?;
        if pure.op.is_division()
            && let Val::Poison(birth) = lane_of(&operands[1], lane)
        {
            return self.undefined(Undefined::Poison("the divisor", *birth));
        }
        let first = lane_of(&operands[0], lane).as_pointer();
        if let (Op::ICmp, Some(first)) = (pure.op, first) {
            let width = self.index_width(self.cx.scalar_type(pure.operand_types[0]));
            lanes.iter_mut().for_each(|lane| lane.bits = lane.bits.zext_or_trunc(width));
            if let Some(second) = lane_of(&operands[1], lane).as_pointer() {
                self.note_comparison(operation, first, second);
            }
        }
        let result = self.evaluate(|domain| eval(domain, operation, &pure.flags.into(), &lanes))?;
        if result.poison {
            let poisons = |flags: Flags| {
                eval(&mut Concrete::new(ChooseZero), operation, &flags.into(), &lanes).poison
            };
            return Ok(Val::Poison(
                pure.birth(operands.iter().map(|val| lane_of(val, lane)), poisons),
            ));
        }
        let address = result.bits.low_u64();
        match (pure.op, first) {
            (Op::IntToPtr, _) if address == 0 => {
                return Ok(Val::Pointer(self.null(self.cx.scalar_type(pure.ty))));
            }
            (Op::IntToPtr, _) => return Ok(Val::Pointer(self.pointer_to(address))),
            (Op::PtrMask, Some(pointer)) => {
                self.note_address(pointer);
                return Ok(Val::Pointer(Pointer { address, ..pointer }));
            }
            (Op::PtrToInt, Some(pointer)) => {
                let broken = self.promises.is_uncaptured(pointer) && self.harshly();
                self.require(!broken, Undefined::Attribute(AttrKind::Captures))?;
                self.expose(pointer);
            }
            (Op::PtrToAddr, Some(pointer)) => self.note_address(pointer),
            _ => {}
        }
        Ok(Val::Bits(result.bits))
    }

    fn note_address(&mut self, pointer: Pointer) {
        if let Some(ObjectId::Local(_)) = pointer.object() {
            self.doubt(Doubt::Address);
        }
    }

    /// Doubts a comparison unless it comes out the same wherever local objects are.
    fn note_comparison(&mut self, operation: &Operation, a: Pointer, b: Pointer) {
        let Predicate::Int(predicate) = operation.predicate else { return };
        let mut within = |pointer: Pointer, size| {
            pointer.object().is_some_and(|id| {
                let object = self.object(id);
                object.holds(pointer.address, size) && (size == 0 || object.alive)
            })
        };
        let is_specified = if a.provenance == b.provenance {
            predicate.is_equality() || predicate.is_unsigned() && within(a, 0) && within(b, 0)
        } else if a.address == 0 || b.address == 0 {
            !predicate.is_signed() && (within(a, 0) || within(b, 0))
        } else {
            predicate.is_equality() && within(a, 1) && within(b, 1)
        };
        if !is_specified {
            self.note_address(a);
            self.note_address(b);
        }
    }

    fn pair(&mut self, pure: &Pure, operands: &[Val]) -> Flow<Val> {
        let second = self.element_type(pure.ty, 1);
        let operation = self.operation(pure, pure.operand_types[0], second)?;
        let mut fields = [Vec::new(), Vec::new()];
        for lane in 0..operands[0].elements().len() {
            let lanes = self.lower_all(pure, operands, lane)?;
            let poison = operands.iter().find_map(|val| lane_of(val, lane).poison());
            for (field, result) in fields
                .iter_mut()
                .zip(self.evaluate(|domain| eval_pair(domain, &operation, &lanes))?)
            {
                field.push(poison.map_or(Val::Bits(result.bits), Val::Poison));
            }
        }
        Ok(Val::list(
            fields.map(
                |mut lanes| if second.is_vector() { Val::list(lanes) } else { lanes.remove(0) },
            ),
        ))
    }

    fn reduction(&mut self, pure: &Pure, operands: &[Val]) -> Flow<Val> {
        let operation = self.operation(pure, pure.ty, pure.ty)?;
        let lanes = operands
            .iter()
            .flat_map(Val::elements)
            .map(|val| self.lower(val, pure.ty))
            .collect::<Flow<Vec<_>>>()?;
        // No order of the lanes is specified, and with a signaling NaN among three it matters.
        let kind =
            pure.ty.float_kind().filter(|_| matches!(pure.op, Op::ReduceFMin | Op::ReduceFMax));
        let signals =
            |kind| lanes.iter().any(|lane| Float::from_apint(kind, &lane.bits).is_signaling());
        if lanes.len() > 2 && kind.is_some_and(signals) {
            self.doubt(crate::Doubt::Target);
        }
        let result =
            self.evaluate(|domain| eval_reduction(domain, &operation, &pure.flags.into(), &lanes))?;
        let poisons = |flags: Flags| {
            eval_reduction(&mut Concrete::new(ChooseZero), &operation, &flags.into(), &lanes).poison
        };
        Ok(if result.poison {
            Val::Poison(pure.birth(operands.iter(), poisons))
        } else {
            Val::Bits(result.bits)
        })
    }

    fn freeze(&mut self, pure: &Pure, val: &Val, ty: Type) -> Flow<Val> {
        match val {
            Val::List(elements) => self.each_lane(ty, |machine, index| {
                machine.freeze(pure, &elements[index], machine.element_type(ty, index))
            }),
            Val::Poison(_) => {
                let (operation, lane) = (self.operation(pure, ty, ty)?, self.lower(val, ty)?);
                let bits = self
                    .evaluate(|domain| eval(domain, &operation, &Flags::NONE.into(), &[lane]))?
                    .bits;
                Ok(if ty.is_pointer() {
                    Val::Pointer(Pointer::new(bits.low_u64(), Provenance::None))
                } else {
                    Val::Bits(bits)
                })
            }
            _ => Ok(val.clone()),
        }
    }

    fn bitcast(&mut self, pure: &Pure, val: &Val) -> Flow<Val> {
        let scalar = self.cx.scalar_type(pure.ty);
        if scalar.is_pointer() {
            return self.each_lane(pure.ty, |_, lane| Ok(val.elements()[lane].clone()));
        }
        let lanes = val
            .elements()
            .iter()
            .map(|lane| self.lower(lane, pure.operand_types[0]))
            .collect::<Flow<Vec<_>>>()?;
        let (width, big_endian) = (self.width(scalar)?, self.cx.layout().big_endian);
        let lanes = self.evaluate(|domain| vector::bitcast(domain, &lanes, width, big_endian))?;
        let poison = Val::Poison(val.poison().unwrap_or(Birth::INPUT));
        self.each_lane(pure.ty, |_, lane| {
            Ok(lanes[lane].value().cloned().map_or(poison.clone(), Val::Bits))
        })
    }

    fn gep(&mut self, pure: &Pure, operands: &[Val], lane: usize) -> Flow<Val> {
        let Detail::Gep(mut ty) = pure.detail else { unreachable!("a getelementptr has a type") };
        if let Some(birth) = operands.iter().find_map(|val| lane_of(val, lane).poison()) {
            return Ok(Val::Poison(birth));
        }
        let base = lane_of(&operands[0], lane).as_pointer().expect("a fixed pointer");
        let index_width = self.index_width(self.cx.scalar_type(pure.ty));
        let lanes = self.lower_all(pure, operands, lane)?;
        let mut steps = SmallVec::<[Step<ApInt, bool>; 3]>::new();
        for (position, index) in lanes[1..].iter().enumerate() {
            if position > 0 && ty.is_struct() {
                let offset;
                (ty, offset) = self.field(ty, index.bits.low_u64())?;
                steps.push(Step {
                    index: Lane::defined(ApInt::from_u64(index_width, offset)),
                    stride: 1,
                });
            } else {
                // The lanes of a vector have no padding between them.
                let is_lane = position > 0 && ty.is_vector();
                ty = if position > 0 { self.element_type(ty, 0) } else { ty };
                let stride = if is_lane { self.store_size(ty)? } else { self.alloc_size(ty)? };
                steps.push(Step { index: index.clone(), stride });
            }
        }
        let bounds = self
            .resolve(base)
            .map(|id| self.object(id))
            .map(|object| (object.address, object.size));
        let high_bits = base.address - lanes[0].bits.zext_or_trunc(index_width).low_u64();
        let holds =
            |address: u64| bounds.is_some_and(|(start, size)| address.wrapping_sub(start) <= size);
        let address = |flags: Flags| {
            let in_bounds =
                |_: &mut Concrete, _: &ApInt, address: &ApInt| holds(high_bits | address.low_u64());
            gep::address(
                &mut Concrete::new(ChooseZero),
                &flags.into(),
                &lanes[0],
                index_width,
                &steps,
                in_bounds,
            )
        };
        let mut result = address(pure.flags);
        // A wild pointer may be the end of another object, or point into one that is not known.
        if result.poison
            && base.provenance == Provenance::Wild
            && pure.flags.contains(Flags::INBOUNDS)
            && !self.harshly()
        {
            result = address(pure.flags - Flags::INBOUNDS);
        }
        if !pure.flags.is_empty()
            && !pure.flags.contains(Flags::INBOUNDS)
            && !holds(result.bits.low_u64())
        {
            self.note_address(base);
        }
        Ok(match result.value() {
            Some(address) => Val::Pointer(Pointer { address: address.low_u64(), ..base }),
            None => Val::Poison(pure.birth(std::iter::empty(), |flags| address(flags).poison)),
        })
    }
}

/// `None` if something on the path varies as a whole.
fn replace(outer: &Val, path: &[Val], element: &Val) -> Option<Val> {
    let Some((index, rest)) = path.split_first() else { return Some(element.clone()) };
    let Val::List(fields) = outer else { return None };
    let mut fields = fields.to_vec();
    let field = fields.get_mut(index_of(index)?)?;
    *field = replace(field, rest, element)?;
    Some(Val::list(fields))
}
