//! Simplifies the operands of an instruction, ignoring the bits that it does not demand.

use smallvec::SmallVec;
use theriac_analysis::{KnownBits, MAX_WIDTH, Query, demanded_operand_bits, high_mask, low_mask};
use theriac_base::{ApInt, Flags, IntPredicate, Op};
use theriac_ir::{Value, View};

use crate::instcombine::Combiner;

const MAX_DEPTH: usize = 5;

/// A replacement that agrees with a value in the demanded bits.
enum Change {
    Value(Value),
    /// Another operation, on operands that exist.
    Operation(Op, Flags, SmallVec<[Value; 2]>),
}

/// A walk over the operands. It stops at the first change, which is for the value that `path` leads
/// to. Until then each step gives the value's known bits, so that one walk computes both.
struct Search<'a> {
    q: Query<'a>,
    view: View<'a>,
    /// Each instruction from the root on, with the operand taken and whether all of it matters.
    path: SmallVec<[(Value, usize, bool); 8]>,
}

impl Search<'_> {
    fn constant(&self, like: Value, bits: u128) -> Value {
        let (cx, ty) = (self.view.cx, self.view.ty(like));
        cx.int(ty, &ApInt::from_u128(cx.scalar_width(ty).unwrap_or(1), bits))
    }

    fn operand(
        &mut self,
        inst: Value,
        index: usize,
        demanded: u128,
        all: u128,
    ) -> Result<KnownBits, Change> {
        let value = self.view.operand(inst, index);
        if !value.is_local() {
            return Ok(self.q.known_bits(value));
        }
        self.path.push((inst, index, demanded == all));
        let known = self.visit(value, demanded)?;
        self.path.pop();
        Ok(known)
    }

    fn visit(&mut self, value: Value, demanded: u128) -> Result<KnownBits, Change> {
        let view = self.view;
        let (op, is_root) = (view.op(value), self.path.is_empty());
        let width = view.cx.scalar_width(view.ty(value)).unwrap_or(1);
        let is_whole = demanded == low_mask(width);
        let is_own = is_root || view.has_one_use(value) && self.path.len() < MAX_DEPTH;
        let looks_inside = KnownBits::understands(op)
            && view.cx.scalar_width(view.ty(view.operand(value, 0))) <= Some(MAX_WIDTH);
        let known = match op {
            // An operand whose bits are all demanded was simplified on its own visit.
            _ if is_whole && !is_root => self.q.known_bits(value),
            Op::Select if is_own => self.select(value, demanded, width)?,
            _ if is_own && looks_inside => self.operation(value, demanded, width)?,
            Op::And | Op::Or | Op::Xor | Op::Add | Op::Sub | Op::AShr => {
                let known =
                    [0, 1].map(|index| self.q.shallow().known_bits(view.operand(value, index)));
                self.bypass(value, demanded, known)?;
                self.q.known_bits(value)
            }
            _ => self.q.known_bits(value),
        };
        match demanded & !(known.zero | known.one) {
            0 => Err(Change::Value(self.constant(value, known.one))),
            _ => Ok(known),
        }
    }

    fn operation(&mut self, inst: Value, demanded: u128, width: u32) -> Result<KnownBits, Change> {
        let view = self.view;
        let (op, flags) = (view.op(inst), view.flags(inst));
        let operands = &view.operands(inst)[..op.arity().unwrap_or(0)];
        let unknown = |&operand: &Value| {
            KnownBits::unknown(view.cx.scalar_width(view.ty(operand)).unwrap_or(1))
        };
        let mut known: SmallVec<[KnownBits; 3]> = operands.iter().map(unknown).collect();
        for index in (0..operands.len()).rev() {
            let mut wanted = demanded_operand_bits(op, width, demanded, index, &known);
            // The bits that `nuw` and `nsw` speak of stay demanded, since the flags are worth more.
            if let (Op::Shl, 0, Some(amount)) = (op, index, known[known.len() - 1].value()) {
                let watched =
                    amount.min(width.into()) as u32 + u32::from(flags.contains(Flags::NSW));
                wanted |= high_mask(width, if flags.is_empty() { 0 } else { watched });
            }
            known[index] = self.operand(inst, index, wanted, known[index].mask())?;
        }
        let result = KnownBits::transfer(op, flags, width, &known);
        if demanded & !(result.zero | result.one) != 0 {
            self.bypass(inst, demanded, [known[0], known[known.len().min(2) - 1]])?;
            self.weaken(inst, demanded, width, &known)?;
        }
        Ok(result)
    }

    /// Finds an operand that already equals the result in the demanded bits.
    fn bypass(&self, inst: Value, demanded: u128, [a, b]: [KnownBits; 2]) -> Result<(), Change> {
        let view = self.view;
        let covers = |bits: u128| demanded & !bits == 0;
        let below = low_mask(128 - demanded.leading_zeros());
        let index = match view.op(inst) {
            Op::And if covers(a.zero | b.one) => 0,
            Op::And if covers(b.zero | a.one) => 1,
            Op::Or if covers(a.one | b.zero) => 0,
            Op::Or if covers(b.one | a.zero) => 1,
            Op::Xor if covers(b.zero) => 0,
            Op::Xor if covers(a.zero) => 1,
            Op::Add | Op::Sub if below & !b.zero == 0 => 0,
            Op::Add if below & !a.zero == 0 => 1,
            Op::Sub if demanded == 1 && a.zero & 1 == 1 => 1,
            Op::Abs if demanded == 1 => 0,
            Op::SRem
                if b.value()
                    .is_some_and(|divisor| divisor.is_power_of_two() && demanded < divisor) =>
            {
                0
            }
            Op::UMax
                if b.value().is_some_and(|bound| {
                    128 - bound.leading_zeros() <= demanded.trailing_zeros()
                }) =>
            {
                0
            }
            Op::UMin
                if b.value().is_some_and(|bound| {
                    128 - (!bound & b.mask()).leading_zeros() <= demanded.trailing_zeros()
                }) =>
            {
                0
            }
            Op::AShr
                if demanded & 1 == 0
                    && covers(high_mask(a.width, self.q.sign_bits(view.operand(inst, 0)))) =>
            {
                0
            }
            Op::AShr => return self.bypass_sign_extension(inst, demanded, b),
            Op::Shl
                if demanded & 1 == 0
                    && b.value().is_some_and(|amount| {
                        let copies = u128::from(self.q.sign_bits(view.operand(inst, 0)))
                            .saturating_sub(amount);
                        covers(high_mask(a.width, copies as u32))
                    }) =>
            {
                0
            }
            _ => return Ok(()),
        };
        Err(Change::Value(view.operand(inst, index)))
    }

    /// `ashr (shl x, n), n` is `x` in the low bits.
    fn bypass_sign_extension(
        &self,
        inst: Value,
        demanded: u128,
        amount: KnownBits,
    ) -> Result<(), Change> {
        let view = self.view;
        match (view.matches(view.operand(inst, 0), Op::Shl), amount.value()) {
            (Some([source, left]), Some(count))
                if left == view.operand(inst, 1)
                    && demanded & high_mask(amount.width, count.min(128) as u32) == 0 =>
            {
                Err(Change::Value(source))
            }
            _ => Ok(()),
        }
    }

    /// Finds a smaller constant or a simpler opcode that gives the same demanded bits.
    #[doc(alias = "ShrinkDemandedConstant")]
    fn weaken(
        &self,
        inst: Value,
        demanded: u128,
        width: u32,
        known: &[KnownBits],
    ) -> Result<(), Change> {
        let view = self.view;
        let (op, flags, operands) = (view.op(inst), view.flags(inst), view.operands(inst));
        let (a, b, all) = (known[0], known[known.len().min(2) - 1], low_mask(width));
        let constant =
            b.value().filter(|_| operands.len() == 2 && view.cx.splat_int(operands[1]).is_some());
        let to = |op, flags| Err(Change::Operation(op, flags, operands.into()));
        let with = |op, flags, bits| {
            Err(Change::Operation(op, flags, [operands[0], self.constant(inst, bits)].into()))
        };
        let below = low_mask(128 - demanded.leading_zeros());
        match (op, constant) {
            (Op::Xor, _) if demanded & !(a.zero | b.zero) == 0 => {
                to(Op::Or, Flags::DISJOINT.when(demanded == all))
            }
            (Op::Add, _) if demanded != all && below & !(a.zero | b.zero) == 0 => {
                to(Op::Or, Flags::NONE)
            }
            (Op::And, Some(mask)) if mask & !(demanded & !a.zero) != 0 => {
                with(op, flags, mask & demanded & !a.zero)
            }
            (Op::Or, Some(bits)) if bits & !demanded != 0 => with(op, flags, bits & demanded),
            (Op::Xor, Some(bits)) if bits & demanded & !a.one == 0 => {
                with(Op::And, Flags::NONE, !bits & demanded)
            }
            (Op::Xor, Some(bits)) if bits == all => Ok(()),
            (Op::Xor, Some(bits)) if demanded & !bits == 0 => with(op, flags, all),
            (Op::Xor, Some(bits)) if bits & !demanded != 0 => with(op, flags, bits & demanded),
            (Op::Add, Some(bits)) if bits & !below != 0 => with(op, Flags::NONE, bits & below),
            (Op::Mul, Some(bits)) if bits & !below != 0 => with(op, Flags::NONE, bits & below),
            (Op::Sub, _) => match a
                .value()
                .filter(|&bits| bits & !below != 0 && view.cx.splat_int(operands[0]).is_some())
            {
                Some(bits) => Err(Change::Operation(
                    op,
                    Flags::NONE,
                    [self.constant(inst, bits & below), operands[1]].into(),
                )),
                None => Ok(()),
            },
            (Op::SExt, _) if a.is_non_negative() => to(Op::ZExt, Flags::NNEG),
            (Op::SExt, _) if demanded <= a.mask() => to(Op::ZExt, Flags::NONE),
            (Op::AShr, _) if a.is_non_negative() => to(Op::LShr, flags),
            (Op::AShr, Some(amount))
                if amount < width.into() && demanded & high_mask(width, amount as u32) == 0 =>
            {
                to(Op::LShr, flags)
            }
            (Op::Shl | Op::LShr, Some(amount)) if amount < width.into() => {
                self.shift_constant_first(inst, demanded, width, amount as u32)?;
                self.merge_shifts(inst, demanded, width, amount as u32)
            }
            _ => Ok(()),
        }
    }

    /// `(C << x) >> S -> (C >> S) << x`, if `C` loses no bit and the top `S` are not demanded. The
    /// same goes for `x * C`, and for shifts the other way round.
    fn shift_constant_first(
        &self,
        inst: Value,
        demanded: u128,
        width: u32,
        amount: u32,
    ) -> Result<(), Change> {
        let view = self.view;
        let (is_left, inner) = (view.op(inst) == Op::Shl, view.operand(inst, 0));
        let index = match (is_left, view.op(inner)) {
            (true, Op::LShr) | (false, Op::Shl) => 0,
            (false, Op::Mul) if view.has_one_use(inner) => 1,
            _ => return Ok(()),
        };
        let Some(bits) = view.cx.splat_int(view.operand(inner, index)).map(|int| int.low_u128())
        else {
            return Ok(());
        };
        let (low, high) = (low_mask(amount), high_mask(width, amount));
        let (lost, filled, moved) =
            if is_left { (high, low, bits << amount) } else { (low, high, bits >> amount) };
        if bits & lost != 0 || demanded & filled != 0 {
            return Ok(());
        }
        let mut operands = SmallVec::from_slice(view.operands(inner));
        operands[index] = self.constant(inst, moved);
        Err(Change::Operation(view.op(inner), Flags::NONE, operands))
    }

    /// `(x >> A) << B` becomes one shift, if the bits that the first one loses are not demanded.
    fn merge_shifts(
        &self,
        inst: Value,
        demanded: u128,
        width: u32,
        amount: u32,
    ) -> Result<(), Change> {
        let view = self.view;
        let (op, inner) = (view.op(inst), view.operand(inst, 0));
        let inner_op = view.op(inner);
        let is_opposite = op == Op::Shl && matches!(inner_op, Op::LShr | Op::AShr);
        let Some(first) = is_opposite
            .then(|| view.cx.splat_int(view.operand(inner, 1))?.shift_amount())
            .flatten()
        else {
            return Ok(());
        };
        let (source, lost) =
            (view.operand(inner, 0), low_mask(amount) & !low_mask(amount.saturating_sub(first)));
        match amount.cmp(&first) {
            _ if demanded & lost != 0 || first >= width => Ok(()),
            std::cmp::Ordering::Equal => Err(Change::Value(source)),
            _ if !view.has_one_use(inner) => Ok(()),
            order => {
                let op = if order.is_gt() { Op::Shl } else { inner_op };
                Err(Change::Operation(
                    op,
                    Flags::NONE,
                    [source, self.constant(inst, amount.abs_diff(first).into())].into(),
                ))
            }
        }
    }

    fn select(&mut self, inst: Value, demanded: u128, width: u32) -> Result<KnownBits, Change> {
        let (view, all) = (self.view, low_mask(width));
        self.operand(inst, 2, demanded, all)?;
        self.operand(inst, 1, demanded, all)?;
        let number = |value| view.cx.splat_int(value).map(|int| int.low_u128());
        let bound = view
            .matches(view.operand(inst, 0), Op::ICmp)
            .filter(|&[_, bound]| view.ty(bound) == view.ty(inst))
            .and_then(|[_, bound]| number(bound));
        for index in [1, 2] {
            let Some(bits) = number(view.operand(inst, index)) else { continue };
            // An arm that repeats the compared constant may be a minimum or a maximum.
            let best =
                bound.filter(|bound| (bound ^ bits) & demanded == 0).unwrap_or(bits & demanded);
            if best != bits {
                self.path.push((inst, index, false));
                return Err(Change::Value(self.constant(inst, best)));
            }
        }
        Ok(self.q.known_bits(inst))
    }
}

/// The bits of its left operand that a comparison with a constant looks at.
fn compared_bits(view: View, inst: Value) -> Option<u128> {
    let bound =
        view.cx.splat_int(view.operand(inst, 1)).filter(|bound| bound.width() <= MAX_WIDTH)?;
    let width = bound.width();
    let ignored = match view.int_predicate(inst)? {
        IntPredicate::Slt if bound.is_zero() => width - 1,
        IntPredicate::Sgt if bound.is_all_ones() => width - 1,
        IntPredicate::Ugt => bound.trailing_ones(),
        IntPredicate::Ult => bound.trailing_zeros(),
        _ => 0,
    };
    (1..width).contains(&ignored).then(|| high_mask(width, width - ignored))
}

#[doc(alias = "SimplifyDemandedBits")]
pub(crate) fn simplify(c: &mut Combiner, inst: Value) -> Option<Value> {
    let (view, q) = (c.view(), c.query());
    let mut search = Search { q, view, path: SmallVec::new() };
    let change = match view.op(inst) {
        Op::ICmp => search.operand(inst, 0, compared_bits(view, inst)?, 0).err()?,
        _ => search
            .visit(
                inst,
                low_mask(c.cx.scalar_width(view.ty(inst)).filter(|&width| width <= MAX_WIDTH)?),
            )
            .err()?,
    };
    let Search { path, .. } = search;
    let old = path.last().map_or(inst, |&(user, index, _)| c.editor.operand(user, index));
    let new = match change {
        Change::Value(value) => value,
        Change::Operation(op, flags, operands) => {
            let ty = c.ty(old);
            c.editor.before(old).op(op, ty, flags, &operands)
        }
    };
    let Some(&(user, index, _)) = path.last() else { return Some(new) };
    for &(changed, _, _) in path.iter().filter(|step| !step.2) {
        c.editor.drop_poison_generating(changed);
    }
    for &(changed, ..) in &path[1..] {
        c.editor.salvage_debug_uses(changed);
        c.revisit(changed);
    }
    c.editor.set_operand(user, index, new);
    Some(inst)
}
