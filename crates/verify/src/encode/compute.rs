//! Operations that only compute a value. What each means is the semantics' to say.

use theriac_base::{ApInt, Flags, IntPredicate, Op};
use theriac_ir::{Detail, Type, Value};
use theriac_semantics::{self as semantics, FlagSet, Operation, Predicate, Scalar, Shape};
use theriac_semantics::{attributes, gep, vector};
use theriac_smt::Term;

use super::Encoder;
use super::frame::Leak;
use crate::Stop;
use crate::model::{Lane, Lanes, Provenance};

type Plain = semantics::Lane<Term, Term>;

/// An instruction or a constant expression.
#[derive(Clone, Copy)]
pub struct Computation<'c> {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub detail: Detail,
    pub operands: &'c [Value],
}

fn plain(lanes: &[Lane]) -> Vec<Plain> {
    lanes.iter().map(|lane| lane.plain()).collect()
}

/// A scalar operand of a vector operation serves every lane.
fn lane_of(lanes: &[Lane], index: usize) -> Lane {
    lanes[if lanes.len() == 1 { 0 } else { index }]
}

impl Encoder<'_, '_> {
    pub(super) fn pure_instruction(&mut self) -> Result<Lanes, Stop> {
        let (view, inst) = (self.view, self.inst);
        let (op, operands) = (view.op(inst), view.call_arguments(inst));
        let lanes = if op.is_intrinsic() {
            self.call_arguments()?
        } else {
            let values = if op == Op::ShuffleVector { &operands[..2] } else { operands };
            values.iter().map(|&operand| self.operand(operand)).collect::<Result<_, _>>()?
        };
        let (ty, flags, detail) = (view.ty(inst), view.flags(inst), view.detail(inst));
        let result = self.compute(Computation { op, ty, flags, detail, operands }, lanes)?;
        if op.is_intrinsic() {
            self.mark_built_in_call(&[], |_| theriac_ir::ModRef::NONE)?;
        }
        let has_promises = op.is_intrinsic() || !view.function.attachments(inst).is_empty();
        if has_promises { self.apply_result_promises(result) } else { Ok(result) }
    }

    pub(super) fn compute(
        &mut self,
        what: Computation,
        mut operands: Vec<Lanes>,
    ) -> Result<Lanes, Stop> {
        match what.op {
            Op::Freeze => {
                let t = self.t;
                let varies = |lane: &Lane| {
                    [lane.bits, lane.poison].iter().any(|&x| self.out.choices.varies(t, x))
                };
                let freezes = operands[0].iter().any(|lane| lane.poison != Term::FALSE)
                    || operands[0].iter().any(varies);
                self.out.freezes |= freezes;
                operands[0] = self.fixed(operands[0].clone());
            }
            Op::PtrToInt | Op::IntToPtr | Op::PtrMask if self.env.index_width < self.env.width => {
                return Err(Stop::unsupported("the bits of a pointer that are not its address"));
            }
            Op::ICmp if self.view.cx.scalar_type(self.view.ty(what.operands[0])).is_pointer() => {
                // Only addresses are compared, and extending the sign keeps either order.
                let (t, env) = (self.t, self.env);
                for lane in operands.iter_mut().flatten().filter(|_| env.index_width < env.width) {
                    lane.bits = t.sext(t.trunc(lane.bits, env.index_width), env.width);
                }
            }
            op if op.is_division() => {
                // A divisor that may be zero at one use is undefined, but one that merely varies is not.
                let sample = [self.fixed(operands[0].clone()), self.fixed(operands[1].clone())];
                if sample[..] != operands[..] {
                    self.lanewise(what, &sample)?;
                    self.drain_domain();
                    let result = self.lanewise(what, &operands);
                    self.domain.ub = Term::FALSE;
                    return result;
                }
            }
            _ => {}
        }
        let result = match semantics::shape(what.op) {
            Shape::Lanewise if what.op == Op::Freeze => self.freeze(what, &operands[0])?,
            Shape::Lanewise if what.op == Op::Select && what.ty.is_aggregate() => {
                let (t, test) = (self.t, operands[0][0]);
                let pick = |(&a, &b)| Lane::ite(t, test.bits, a, b).poisoned_if(t, test.poison);
                self.apply_fast_math(operands[1].iter().zip(&operands[2]).map(pick).collect())?
            }
            Shape::Lanewise => self.lanewise(what, &operands)?,
            Shape::Pair => self.pair(what, &operands)?,
            Shape::Reduction => {
                let operation = self.operation(what, what.ty)?;
                let lanes = operands.iter().flatten().map(|lane| lane.plain()).collect::<Vec<_>>();
                let result =
                    semantics::eval_reduction(self.domain, &operation, &what.flags.into(), &lanes);
                self.scalars([result])
            }
            Shape::Structural => self.structural(what, operands)?,
            Shape::Impure => return Err(self.unsupported_instruction()),
        };
        self.drain_domain();
        Ok(result)
    }

    pub(super) fn scalars(&self, lanes: impl IntoIterator<Item = Plain>) -> Lanes {
        lanes.into_iter().map(|lane| self.env.scalar(lane.bits, lane.poison)).collect()
    }

    fn operation(&self, what: Computation, result: Type) -> Result<Operation, Stop> {
        let predicate = match what.detail {
            Detail::IntCompare(predicate) => Predicate::Int(predicate),
            Detail::FloatCompare(predicate) => Predicate::Float(predicate),
            _ => Predicate::None,
        };
        let operand = self.lane_leaf(self.view.ty(what.operands[0]))?.scalar();
        let result = self.lane_leaf(result)?.scalar();
        Ok(Operation { op: what.op, predicate, operand, result, environment: self.environment })
    }

    fn freeze(&mut self, what: Computation, lanes: &[Lane]) -> Result<Lanes, Stop> {
        let (t, nothing) = (self.t, self.env.nothing);
        let frozen = |(lane, leaf): (&Lane, super::Leaf)| {
            let operation = Operation::new(Op::Freeze, leaf.scalar());
            let result =
                semantics::eval(self.domain, &operation, &Flags::NONE.into(), &[lane.plain()]);
            Lane {
                provenance: Provenance::ite(t, lane.poison, nothing, lane.provenance),
                ..lane.with(result)
            }
        };
        let leaves = super::leaves(self.view.cx, what.ty, self.settings.vscale)?;
        Ok(lanes.iter().zip(leaves).map(frozen).collect())
    }

    fn lanewise(&mut self, what: Computation, operands: &[Lanes]) -> Result<Lanes, Stop> {
        let (operation, flags) = (self.operation(what, what.ty)?, what.flags.into());
        let mut result = Lanes::new();
        for index in 0..self.lane_count(what.ty) {
            let lanes: Vec<Lane> = operands.iter().map(|lanes| lane_of(lanes, index)).collect();
            let value = semantics::eval(self.domain, &operation, &flags, &plain(&lanes));
            let provenance = self.provenance_of(what, &lanes, value.bits);
            result.push(Lane { bits: value.bits, poison: value.poison, provenance });
        }
        Ok(result)
    }

    /// The provenance of a lane of the result. Also notes which addresses are looked at.
    fn provenance_of(&mut self, what: Computation, lanes: &[Lane], bits: Term) -> Provenance {
        let (t, env) = (self.t, self.env);
        match what.op {
            Op::Select => {
                return Provenance::ite(t, lanes[0].bits, lanes[1].provenance, lanes[2].provenance);
            }
            Op::PtrMask => return lanes[0].provenance,
            Op::IntToPtr => return self.provenance_at(bits),
            Op::PtrToInt | Op::PtrToAddr => {
                env.observe(lanes[0].provenance);
                self.leak(lanes[0], Leak::Address);
                if what.op == Op::PtrToInt {
                    self.expose(lanes[0]);
                }
            }
            Op::ICmp if lanes[0].provenance != lanes[1].provenance => {
                let is_equality =
                    matches!(what.detail, Detail::IntCompare(IntPredicate::Eq | IntPredicate::Ne));
                for (lane, other) in [(lanes[0], lanes[1]), (lanes[1], lanes[0])] {
                    let is_null_test = is_equality && other.bits == env.address(0);
                    self.leak(lane, if is_null_test { Leak::Nullness } else { Leak::Address });
                    if !t.is_const(other.bits) {
                        env.observe(lane.provenance);
                    }
                }
            }
            _ => {}
        }
        env.nothing
    }

    /// The local that holds `address` and has escaped, or else some outer object.
    fn provenance_at(&mut self, address: Term) -> Provenance {
        let (t, env) = (self.t, self.env);
        let mut found = env.incoming(address, env.object_at(address));
        for (&number, &escaped) in &self.state.snapshot.escaped {
            let local = &self.out.objects.locals[&number];
            let holds = t.ule(t.sub(address, local.base), local.size);
            found = Provenance::ite(t, t.and(escaped, holds), Provenance::of(t, number), found);
        }
        env.observe(found);
        found
    }

    fn pair(&mut self, what: Computation, operands: &[Lanes]) -> Result<Lanes, Stop> {
        let second =
            self.view.cx.element_type(what.ty, 1).ok_or_else(|| self.unsupported_instruction())?;
        let operation = self.operation(what, second)?;
        let (mut firsts, mut seconds) = (Vec::new(), Vec::new());
        for index in 0..self.lane_count(second) {
            let lanes: Vec<Plain> = operands.iter().map(|lanes| lanes[index].plain()).collect();
            let [first, second] = semantics::eval_pair(self.domain, &operation, &lanes);
            firsts.push(first);
            seconds.push(second);
        }
        Ok(self.scalars(firsts.into_iter().chain(seconds)))
    }

    /// What the current instruction's `nnan`, `ninf` and `nsz` do to its result.
    pub(super) fn apply_fast_math(&mut self, mut lanes: Lanes) -> Result<Lanes, Stop> {
        let flags = self.view.flags(self.inst);
        if flags.intersects(Flags::FAST) {
            for (lane, leaf) in lanes.iter_mut().zip(self.leaves(self.view.ty(self.inst))?) {
                if let Scalar::Float(kind) = leaf.scalar() {
                    *lane = lane.with(attributes::fast_math(
                        self.domain,
                        kind,
                        &flags.into(),
                        lane.plain(),
                    ));
                }
            }
            self.drain_domain();
        }
        Ok(lanes)
    }

    fn structural(&mut self, what: Computation, mut operands: Vec<Lanes>) -> Result<Lanes, Stop> {
        let (t, cx, env) = (self.t, self.view.cx, self.env);
        let count = self.lane_count(what.ty);
        let immediate = |index: usize| cx.unsigned_value(what.operands[index]).unwrap_or(u64::MAX);
        let is_lane = |index: &Lane, position: usize| {
            let width = t.width(index.bits);
            let fits = width >= 64 || position >> width == 0;
            t.and(t.bool(fits), t.eq(index.bits, t.int(width, position as u64)))
        };
        Ok(match what.op {
            Op::GetElementPtr => (0..count)
                .map(|lane| self.element_pointer(what, &operands, lane))
                .collect::<Result<_, _>>()?,
            Op::BitCast if cx.scalar_type(what.ty).is_pointer() => operands.remove(0),
            Op::BitCast => {
                let width = self.lane_leaf(what.ty)?.width;
                self.leaves(what.ty)?;
                let lanes =
                    vector::bitcast(self.domain, &plain(&operands[0]), width, env.big_endian);
                self.scalars(lanes)
            }
            Op::ExtractElement => {
                let (lanes, index) = (&operands[0], operands[1][0]);
                let found = vector::extract_element(self.domain, &plain(lanes), &index.plain());
                let pick = |rest, (i, lane): (usize, &Lane)| {
                    Provenance::ite(t, is_lane(&index, i), lane.provenance, rest)
                };
                let provenance = lanes.iter().enumerate().fold(lanes[0].provenance, pick);
                [Lane { bits: found.bits, poison: found.poison, provenance }].into()
            }
            Op::InsertElement => {
                let (lanes, element, index) = (&operands[0], operands[1][0], operands[2][0]);
                let result = vector::insert_element(
                    self.domain,
                    &plain(lanes),
                    &element.plain(),
                    &index.plain(),
                );
                let lane = |(i, (old, new)): (usize, (&Lane, Plain))| {
                    let provenance =
                        Provenance::ite(t, is_lane(&index, i), element.provenance, old.provenance);
                    Lane { provenance, ..old.with(new) }
                };
                lanes.iter().zip(result).enumerate().map(lane).collect()
            }
            Op::ShuffleVector => {
                let poison = env.scalar(t.zero(self.lane_leaf(what.ty)?.width), Term::TRUE);
                self.leaves(what.ty)?;
                let mask = cx.shuffle_mask(what.operands[2]);
                let mask =
                    mask.iter().cycle().take(count).map(|lane| lane.map(|lane| lane as usize));
                let mut lanes: Lanes =
                    vector::shuffle(&operands[0], &operands[1], mask.clone(), &poison).into();
                // Each copy of a constant's `undef` is `undef`, and need not equal the others.
                let length = operands[0].len();
                for (lane, index) in lanes.iter_mut().zip(mask) {
                    let Some(index) = index else { continue };
                    let vector = what.operands[usize::from(index >= length)];
                    let element =
                        vector.is_constant().then(|| cx.element(vector, (index % length) as u64));
                    if let Some(undef) = element.flatten().filter(|&lane| cx.is_undef(lane)) {
                        *lane = self.operand(undef)?[0];
                    }
                }
                lanes
            }
            Op::ExtractValue => operands[0][self.field_span(what, 1)?].into(),
            Op::InsertValue => {
                let (span, field) = (self.field_span(what, 2)?, operands[1].clone());
                operands[0][span].copy_from_slice(&field);
                operands.remove(0)
            }
            Op::VectorReverse => {
                self.apply_fast_math(operands[0].iter().rev().copied().collect())?
            }
            Op::VectorExtract | Op::VectorInsert => {
                let is_insert = what.op == Op::VectorInsert;
                let part = if is_insert { self.view.ty(what.operands[1]) } else { what.ty };
                let scale = if part.is_scalable_vector() { self.settings.vscale } else { 1 };
                let start =
                    immediate(what.operands.len() - 1).saturating_mul(scale.into()) as usize;
                let span = start..start.saturating_add(self.lane_count(part));
                if span.end > operands[0].len() {
                    return self.constant(cx.poison(what.ty));
                }
                if is_insert {
                    let part = operands[1].clone();
                    operands[0][span.clone()].copy_from_slice(&part);
                }
                self.apply_fast_math(if is_insert {
                    operands.remove(0)
                } else {
                    operands[0][span].into()
                })?
            }
            Op::VScale if self.settings.is_strict && crate::scalable::is_symbolic(env.views) => {
                self.note_constraint("they differ for some `vscale`");
                let scale = crate::scalable::any_scale(env);
                let bits = t.trunc(scale, self.leaves(what.ty)?[0].width);
                [env.scalar(bits, t.ne(t.zext(bits, t.width(scale)), scale))].into()
            }
            Op::VScale | Op::StepVector => {
                let width = self.leaves(what.ty)?[0].width;
                let first = if what.op == Op::VScale { self.settings.vscale.into() } else { 0 };
                let lane = |value: u64| {
                    let is_too_large = what.op == Op::VScale && width < 64 && value >> width != 0;
                    env.scalar(t.int(width, value), t.bool(is_too_large))
                };
                (first..first + count as u64).map(lane).collect()
            }
            _ => return Err(self.unsupported_instruction()),
        })
    }

    /// The lanes of the first operand that the indices from operand `first` on select.
    fn field_span(&self, what: Computation, first: usize) -> Result<std::ops::Range<usize>, Stop> {
        let (cx, mut ty, mut start) = (self.view.cx, self.view.ty(what.operands[0]), 0);
        for index in what.operands[first..].iter().filter_map(|&index| cx.unsigned_value(index)) {
            for earlier in (0..index).filter_map(|earlier| cx.element_type(ty, earlier)) {
                start += self.leaves(earlier)?.len();
            }
            ty = cx.element_type(ty, index).ok_or_else(|| self.unsupported_instruction())?;
        }
        Ok(start..start + self.leaves(ty)?.len())
    }

    fn element_pointer(
        &mut self,
        what: Computation,
        operands: &[Lanes],
        lane: usize,
    ) -> Result<Lane, Stop> {
        let (t, cx, env, width) = (self.t, self.view.cx, self.env, self.env.width);
        let Detail::Gep(mut ty) = what.detail else { return Err(self.unsupported_instruction()) };
        let mut steps = Vec::new();
        for (position, index) in operands.iter().enumerate().skip(1) {
            let mut index = lane_of(index, lane).plain();
            let mut stride = 1;
            if position > 1 && ty.is_struct() {
                let field = t.as_const(index.bits).map_or(0, |field| field.low_u64());
                let offset;
                (offset, ty) = self.field(ty, field)?;
                index.bits = env.address(offset);
            } else {
                // The lanes of a vector have no padding between them.
                let is_lane = position > 1 && ty.is_vector();
                if position > 1 {
                    ty = cx.element_type(ty, 0).ok_or_else(|| self.unsupported_instruction())?;
                }
                stride = if is_lane { self.store_size(ty)? } else { self.alloc_size(ty)? };
            }
            steps.push(gep::Step { index, stride });
        }
        let (mut base, at) = (lane_of(&operands[0], lane), self.site());
        if lane > 0 && operands[0].len() == 1 {
            // Each lane is a use of its own.
            self.out.choices.refresh(t, base.terms_mut().into_iter(), at);
        }
        let objects = &self.out.objects;
        // No object wraps, so within one only the offsets matter, and any middling base will do.
        let is_plain = env.index_width == width;
        let start = match is_plain && what.flags.contains(Flags::INBOUNDS) {
            true => t.constant(ApInt::signed_min(width)),
            false => base.bits,
        };
        let in_bounds = |_: &mut crate::Symbolic, offset: &Term, _: &Term| {
            objects.holds(env, base.provenance, base.bits, *offset, env.address(0))
        };
        let (flags, from) = (FlagSet::from(what.flags), Plain::new(start, base.poison));
        let end = gep::address(self.domain, &flags, &from, env.index_width, &steps, in_bounds);
        let bits =
            if is_plain { env.displace(base.bits, t.sub(end.bits, start)) } else { end.bits };
        Ok(Lane { bits, poison: end.poison, ..base })
    }
}
