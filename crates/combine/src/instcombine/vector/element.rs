//! Simplifies `extractelement` and `insertelement`.

use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::{Type, Value, View};

use crate::Expression;
use crate::instcombine::Combiner;
use crate::instsimplify::{MAX_LANES, Origin, lane_history, lane_origin, splat_source};

/// Gives a constant index the canonical type, `i64`.
pub(crate) fn index_type(c: &mut Combiner, inst: Value) -> Option<Value> {
    let position = c.editor.operands(inst).len() - 1;
    let index = c.editor.operand(inst, position);
    let lane = c.cx.unsigned_value(index).filter(|_| c.ty(index) != Type::I64)?;
    c.set_operand(inst, position, c.cx.small_int(Type::I64, lane as i64))
}

fn constant_lane(view: View, vector: Value, index: Value) -> Option<u32> {
    let count = view.cx.min_lanes(view.ty(vector))?;
    view.cx.unsigned_value(index).filter(|&lane| lane < count.into()).map(|lane| lane as u32)
}

impl Combiner<'_, '_> {
    fn extract_lane(&mut self, vector: Value, index: Value) -> Value {
        let ty = self.ty(vector);
        if ty.is_vector() {
            self.op(Op::ExtractElement, self.cx.scalar_type(ty), Flags::NONE, &[vector, index])
        } else {
            vector
        }
    }

    pub(crate) fn insert_lane(&mut self, vector: Value, scalar: Value, lane: u32) -> Value {
        let index = self.cx.small_int(Type::I64, lane.into());
        self.op(Op::InsertElement, self.ty(vector), Flags::NONE, &[vector, scalar, index])
    }
}

pub(crate) fn extract_from_source(c: &mut Combiner, inst: Value) -> Option<Value> {
    let [vector, index] = c.editor.matches(inst, Op::ExtractElement)?;
    let lane = constant_lane(c.view(), vector, index)?;
    if c.editor.op(vector) == Op::StepVector {
        return (c.ty(inst).int_width()? >= 8 && lane < 128)
            .then(|| c.cx.small_int(c.ty(inst), lane.into()));
    }
    let Origin::Lane(source, lane) = lane_history(c.view(), vector, lane).last()? else {
        return None;
    };
    c.editor.set_operands(inst, &[source, c.cx.small_int(Type::I64, lane.into())]);
    Some(inst)
}

/// Whether one lane of a vector can be computed without one more `extractelement`.
#[doc(alias = "cheapToScalarize")]
fn has_cheap_lane(view: View, vector: Value, index: Value, depth: u32) -> bool {
    let op = view.op(vector);
    match op {
        _ if splat_source(view, vector).is_some() => true,
        Op::NotLocal | Op::StepVector => index.is_constant(),
        Op::InsertElement => index.is_constant() && view.operand(vector, 2).is_constant(),
        _ if !view.has_one_use(vector) || depth > 4 => false,
        Op::Load | Op::FNeg => true,
        _ => {
            (op.is_binary() || matches!(op, Op::ICmp | Op::FCmp))
                && view
                    .operands(vector)
                    .iter()
                    .any(|&operand| has_cheap_lane(view, operand, index, depth + 1))
        }
    }
}

/// Computes only the lane that is extracted.
pub(crate) fn scalarize(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, ty) = (c.view(), c.ty(inst));
    let [vector, index] = view.matches(inst, Op::ExtractElement)?;
    let Expression { op, flags, detail, operands, .. } =
        Expression::of(view, Some(vector).filter(|&vector| view.has_one_use(vector))?);
    let is_worthwhile = match op {
        Op::BitCast | Op::Load => false,
        // With a lane that is out of range, the divisor would be poison.
        _ if op.is_division() && constant_lane(view, vector, index).is_none() => false,
        Op::Select => {
            !view.ty(operands[0]).is_vector()
                && index.is_constant()
                && operands[1..].iter().any(|arm| arm.is_constant())
        }
        Op::GetElementPtr => {
            index.is_constant()
                && operands
                    .iter()
                    .filter(|&&operand| {
                        view.ty(operand).is_vector() && !has_cheap_lane(view, operand, index, 0)
                    })
                    .count()
                    <= 1
        }
        _ => {
            op.is_cast()
                || (op.is_binary() || matches!(op, Op::ICmp | Op::FCmp | Op::FNeg))
                    && has_cheap_lane(view, vector, index, 0)
        }
    };
    let mut operands = SmallVec::<[Value; 4]>::from_slice(is_worthwhile.then_some(operands)?);
    operands.iter_mut().for_each(|operand| *operand = c.extract_lane(*operand, index));
    Some(c.build(Expression { op, ty, flags, detail, operands: &operands, inst: None }))
}

/// `extractelement (bitcast x), i -> trunc (lshr x, n)`, where `x` is a scalar or its lane is
/// known.
pub(crate) fn extract_from_bits(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let [vector, index] = view.matches(inst, Op::ExtractElement)?;
    let ([source], lane) =
        (view.matches(vector, Op::BitCast)?, constant_lane(view, vector, index)?);
    let (count, source_count) =
        (cx.lanes(view.ty(vector))?, cx.lanes(view.ty(source)).unwrap_or(1));
    let parts = count.is_multiple_of(source_count).then_some(count / source_count)?;
    let whole = match view.ty(source).is_vector() {
        true => c.simplifier().simplify(Expression::new(
            Op::ExtractElement,
            cx.scalar_type(view.ty(source)),
            &[source, cx.small_int(Type::I64, (lane / parts).into())],
        ))?,
        false => source,
    };
    if parts == 1 {
        return Some(c.op(Op::BitCast, ty, Flags::NONE, &[whole]));
    }
    let width = cx.size_in_bits(ty)? as u32;
    let rank = if cx.layout().big_endian { parts - 1 - lane % parts } else { lane % parts };
    let wide = Some(view.ty(whole))
        .filter(|wide| wide.is_int() && (ty.is_int() && rank == 0 || view.has_one_use(vector)))?;
    let is_cheap = rank == 0
        || view.ty(source).is_vector()
        || matches!(width * parts, 8 | 16 | 32)
        || cx.layout().is_legal_integer(width * parts);
    let shifted = is_cheap.then(|| {
        c.binary(Op::LShr, Flags::NONE, whole, cx.small_int(wide, (rank * width).into()))
    })?;
    let part = c.resize(Op::ZExt, shifted, Type::int(width));
    Some(c.op(Op::BitCast, ty, Flags::NONE, &[part]))
}

/// For a chain of insertions that ends at `inst`, gives the scalar that it leaves in each lane and
/// the vector that it starts from.
fn inserted_lanes(view: View, inst: Value) -> Option<(Vec<Option<Value>>, Value)> {
    let is_last =
        !view.has_one_use(inst) || view.users(inst).all(|user| view.op(user) != Op::InsertElement);
    let count = view.cx.lanes(view.ty(inst)).filter(|&count| is_last && count <= MAX_LANES)?;
    let (mut lanes, mut vector) = (vec![None; count as usize], inst);
    for _ in 0..2 * count {
        let Some([rest, scalar, index]) = view
            .matches(vector, Op::InsertElement)
            .filter(|_| vector == inst || view.has_one_use(vector))
        else {
            break;
        };
        let Some(lane) = constant_lane(view, vector, index) else { break };
        lanes[lane as usize].get_or_insert(scalar);
        vector = rest;
    }
    (vector != inst).then_some((lanes, vector))
}

/// A chain that inserts lanes of at most two vectors becomes a shuffle of them.
pub(crate) fn inserts_to_shuffle(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view) = (c.cx, c.view());
    let (lanes, start) = inserted_lanes(view, inst)?;
    let mut sources = SmallVec::<[Value; 2]>::new();
    let looks_inside = view.op(start) == Op::ShuffleVector && view.has_one_use(start);
    let mut place = |(lane, scalar): (usize, &Option<Value>)| {
        let origin = match *scalar {
            Some(scalar) => {
                view.matches(scalar, Op::ExtractElement).and_then(|[source, index]| {
                    Some(Origin::Lane(source, constant_lane(view, source, index)?))
                })?
            }
            None if looks_inside || cx.is_poison(start) => lane_origin(view, start, lane as u32)?,
            None => Origin::Lane(start, lane as u32),
        };
        let Origin::Lane(source, lane) = origin else { return Some(None) };
        let position = sources.iter().position(|&known| known == source).unwrap_or(sources.len());
        sources.extend((position == sources.len()).then_some(source));
        (position < 2 && view.ty(source) == view.ty(sources[0]))
            .then_some(Some(lane + position as u32 * cx.lanes(view.ty(source))?))
    };
    let mask: Vec<_> = lanes.iter().enumerate().map(&mut place).collect::<Option<_>>()?;
    let second = sources.get(1).copied().unwrap_or(cx.poison(view.ty(sources[0])));
    Some(c.shuffle(sources[0], second, &mask))
}

/// Inserting one scalar into several lanes is a splat; inserting several constants is a blend.
pub(crate) fn inserts_to_splat(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let (lanes, start) = inserted_lanes(view, inst)?;
    let scalars: SmallVec<[Value; 8]> = lanes.iter().flatten().copied().collect();
    let numbered = lanes.iter().zip(0..);
    if scalars.len() > 1 && scalars.iter().all(|scalar| scalar.is_constant()) {
        let constants: Vec<_> =
            lanes.iter().map(|lane| lane.unwrap_or(cx.poison(cx.scalar_type(ty)))).collect();
        let mask: Vec<_> = numbered
            .map(|(lane, number)| Some(number + lane.map_or(0, |_| lanes.len() as u32)))
            .collect();
        return Some(c.shuffle(start, cx.aggregate(ty, &constants), &mask));
    }
    if scalars.iter().any(|&scalar| scalar != scalars[0]) {
        return None;
    }
    if let Some([first, second, mask]) = view.matches(start, Op::ShuffleVector)
        && view
            .matches(first, Op::InsertElement)
            .is_some_and(|[_, scalar, index]| scalar == scalars[0] && cx.is_zero(index))
    {
        let mask: Vec<_> = lanes
            .iter()
            .zip(cx.shuffle_mask(mask))
            .map(|(lane, old)| lane.map_or(old, |_| Some(0)))
            .collect();
        return Some(c.shuffle(first, second, &mask));
    }
    let mask: Vec<_> = lanes.iter().map(|lane| lane.map(|_| 0)).collect();
    let first = (scalars.len() > 1 && (cx.is_poison(start) || scalars.len() == lanes.len()))
        .then(|| c.insert_lane(cx.poison(ty), scalars[0], 0))?;
    Some(c.shuffle(first, cx.poison(ty), &mask))
}

/// Inserts a constant before a variable, so that it may fold into a constant vector.
pub(crate) fn insert_constant_first(c: &mut Combiner, inst: Value) -> Option<Value> {
    let view = c.view();
    let [inner, constant, index] = view.matches(inst, Op::InsertElement)?;
    let [rest, variable, inner_index] =
        view.matches(inner, Op::InsertElement).filter(|_| view.has_one_use(inner))?;
    let lanes = (constant_lane(view, inst, index)?, constant_lane(view, inst, inner_index)?);
    let first = (constant.is_constant() && variable.is_local() && lanes.0 != lanes.1)
        .then(|| c.insert_lane(rest, constant, lanes.0))?;
    Some(c.insert_lane(first, variable, lanes.1))
}

/// `insertelement (cast v), (cast x), i -> cast (insertelement v, x, i)`
pub(crate) fn insert_before_cast(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (cx, view, ty) = (c.cx, c.view(), c.ty(inst));
    let [vector, scalar, index] = view.matches(inst, Op::InsertElement)?;
    let op = Some(view.op(scalar))
        .filter(|op| matches!(op, Op::BitCast | Op::ZExt | Op::SExt | Op::FPExt))?;
    let ([source], [narrow]) =
        (view.matches(vector, op).filter(|_| view.has_one_use(vector))?, view.matches(scalar, op)?);
    let source_type = Some(view.ty(source)).filter(|&source_type| {
        !view.ty(narrow).is_vector() && source_type == cx.with_scalar(ty, view.ty(narrow))
    })?;
    let inserted = c.op(Op::InsertElement, source_type, Flags::NONE, &[source, narrow, index]);
    Some(c.op(op, ty, Flags::NONE, &[inserted]))
}

/// A reduction of `<N x i1>` becomes a test of its `bitcast` to an integer.
pub(crate) fn reduce_booleans(c: &mut Combiner, inst: Value) -> Option<Value> {
    use theriac_base::IntPredicate::{Eq, Ne};
    let (cx, op, ty, vector) = (c.cx, c.editor.op(inst), c.ty(inst), c.editor.operand(inst, 0));
    let extension = Some(c.editor.op(vector)).filter(|op| matches!(op, Op::ZExt | Op::SExt));
    let vector = extension.map_or(vector, |_| c.editor.operand(vector, 0));
    let bits =
        Type::int(cx.lanes(c.ty(vector)).filter(|_| cx.scalar_type(c.ty(vector)) == Type::I1)?);
    let packed = c.op(Op::BitCast, bits, Flags::NONE, &[vector]);
    let is_signed = extension != Some(Op::ZExt);
    let is_any = match op {
        Op::ReduceAdd | Op::ReduceXor => None,
        Op::ReduceSMin => Some(is_signed),
        Op::ReduceSMax => Some(!is_signed),
        _ => Some(matches!(op, Op::ReduceOr | Op::ReduceUMax)),
    };
    let bit = match is_any {
        Some(true) => c.icmp(Ne, packed, cx.zero(bits)),
        Some(false) => c.icmp(Eq, packed, cx.small_int(bits, -1)),
        None => {
            let count = c.op(Op::Ctpop, bits, Flags::NONE, &[packed]);
            let count = c.resize(Op::ZExt, count, if op == Op::ReduceAdd { ty } else { Type::I1 });
            if op == Op::ReduceAdd {
                return Some(if is_signed {
                    c.binary(Op::Sub, Flags::NONE, cx.zero(ty), count)
                } else {
                    count
                });
            }
            count
        }
    };
    // An even number of minus ones multiply to one.
    let is_signed = is_signed && (op != Op::ReduceMul || bits.int_width()? % 2 == 1);
    Some(c.resize(if is_signed { Op::SExt } else { Op::ZExt }, bit, ty))
}
