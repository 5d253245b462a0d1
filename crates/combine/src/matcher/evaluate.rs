//! Evaluates a rule's constant expressions on what a match has bound, lane by lane.

use theriac_base::{ApInt, Flags, Float, FloatKind, FloatPredicate, IntPredicate, Op};
use theriac_ir::{Constant, Type, Value};
use theriac_rules::{Evaluator, ExprId, Fact, NodeId, NodeKind, TypeId, concrete};

use super::bind::Nodes;
use super::word_evaluator::WordEvaluator;
use super::{Match, Miss};

impl Match<'_, '_> {
    #[inline(always)]
    pub(super) fn width_of(&self, ty: TypeId) -> u32 {
        let lane = self.types[ty.index()];
        lane.int_width().unwrap_or_else(|| self.other_width(lane))
    }

    #[inline(never)]
    fn other_width(&self, lane: Type) -> u32 {
        let pointer =
            || lane.address_space().map(|space| self.view.cx.layout().pointer(space).bits);
        lane.float_kind().map(FloatKind::bits).or_else(pointer).unwrap_or(1)
    }

    fn float_kind(&self, ty: TypeId) -> FloatKind {
        self.types[ty.index()].float_kind().expect("the rule's types make this a float")
    }

    /// The lanes in which the conditions must hold.
    pub(super) fn live_lanes(&self) -> impl Iterator<Item = u32> + use<> {
        let dead = self.lanes.dead;
        (0..self.lanes.count.unwrap_or(1)).filter(move |lane| dead >> lane & 1 == 0)
    }

    pub(super) fn in_lane(&mut self, lane: u32, expr: ExprId) -> ApInt {
        self.lanes.current = lane;
        match self.fits_in_word {
            true => self.rule.evaluate(&mut WordEvaluator(self), expr).into(),
            false => self.rule.evaluate(self, expr),
        }
    }

    #[inline]
    pub(super) fn holds_in_lane(&mut self, lane: u32, expr: ExprId) -> bool {
        self.lanes.current = lane;
        match self.fits_in_word {
            true => !self.rule.evaluate(&mut WordEvaluator(self), expr).is_zero(),
            false => !self.rule.evaluate(self, expr).is_zero(),
        }
    }

    /// Checks these literals of the pattern, and the conditions.
    pub(super) fn check_lanes(&mut self, literals: Nodes) -> Result<(), Miss> {
        let rule = self.rule;
        if let Some(count) = self.lanes.count.filter(|_| self.poisoned != 0) {
            self.find_dead_lanes(count);
        }
        for lane in self.live_lanes() {
            for id in literals {
                if let NodeKind::Literal(expr) = rule.node(id).kind
                    && self.in_lane(lane, expr) != self.constant(id)
                    && !self.is_poison_lane(id, lane)
                {
                    return Err(Miss::Literal(id));
                }
            }
            for (index, condition) in rule.conditions.iter().enumerate() {
                if !self.holds_in_lane(lane, condition.expr) {
                    return Err(Miss::Condition(index));
                }
            }
        }
        Ok(())
    }

    fn is_poison_lane(&self, id: NodeId, lane: u32) -> bool {
        let cx = self.view.cx;
        self.lanes.count.is_some()
            && cx
                .element(self.values[id.index()], lane.into())
                .is_some_and(|lane| cx.is_poison(lane))
    }

    /// Where the instruction is poison anyway any result will do, unless computing it can trap.
    #[cold]
    #[inline(never)]
    fn find_dead_lanes(&mut self, count: u32) {
        let rule = self.rule;
        if self.may_add_trap() {
            return;
        }
        let is_dead = |&lane: &u32| {
            rule.pattern_ids()
                .any(|id| self.poisoned >> id.0 & 1 != 0 && self.is_poison_lane(id, lane))
        };
        let dead = (0..count).filter(is_dead).fold(0u64, |dead, lane| dead | 1 << lane);
        self.lanes.dead = if dead.count_ones() < count { dead } else { 0 };
    }

    /// The current lane of a constant. Any value refines poison, so a poison lane takes the value
    /// of another lane.
    fn lane_of(&self, value: Value) -> Value {
        let cx = self.view.cx;
        match cx.constant(value) {
            Some(Constant::Aggregate(lanes)) => {
                let mut choices = lanes.get(self.lanes.current as usize).into_iter().chain(lanes);
                *choices.find(|&&lane| !cx.is_poison(lane)).unwrap_or(&value)
            }
            Some(&Constant::Splat(lane)) => lane,
            _ => value,
        }
    }
}

impl Evaluator for Match<'_, '_> {
    type Bits = ApInt;

    #[inline]
    fn width(&self, ty: TypeId) -> u32 {
        self.width_of(ty)
    }

    #[inline(never)]
    fn constant(&mut self, node: NodeId) -> ApInt {
        let (width, lane) =
            (self.width_of(self.rule.node(node).ty), self.lane_of(self.values[node.index()]));
        match (lane.as_inline_int(), self.view.cx.constant(lane)) {
            (Some((_, signed)), _) => ApInt::from_i64(width, signed),
            (_, Some(Constant::Int(bits) | Constant::Float(bits))) => bits.clone(),
            _ => ApInt::zero(width),
        }
    }

    fn flag(&mut self, node: NodeId, flag: Flags) -> ApInt {
        let is_root = node == self.rule.root;
        let flags =
            if is_root { self.root.flags } else { self.view.flags(self.values[node.index()]) };
        ApInt::from_bool(flags.contains(flag))
    }

    fn fact(&mut self, fact: Fact, nodes: [NodeId; 2], ty: TypeId) -> ApInt {
        let values = nodes.map(|node| self.is_bound(node).then_some(self.values[node.index()]));
        let width = self.width_of(ty);
        match (values, fact) {
            // The rule has chosen a value for this undef, of which an analysis knows nothing.
            _ if self.rule.nodes.iter().any(|node| matches!(node.kind, NodeKind::Undef(_)))
                && nodes.iter().any(|&node| self.rule.node(node).kind != NodeKind::Variable) =>
            {
                super::facts::unknown_answer(fact, width)
            }
            // A hypothetical root is not that one use, so the real user would see which NaN or zero
            // is chosen.
            (_, Fact::OneUse)
                if self.root.inst.is_none() && self.types.iter().any(|ty| ty.is_float()) =>
            {
                ApInt::from_bool(false)
            }
            ([Some(a), Some(b)], _) => super::facts::answer(self.query, fact, a, b, width),
            (_, Fact::IsVector) => ApInt::from_bool(self.root.ty.is_vector()),
            _ => super::facts::unknown_answer(fact, width),
        }
    }

    #[inline]
    fn literal(&mut self, value: ApInt) -> ApInt {
        value
    }

    #[inline]
    fn decided(&self, bit: &ApInt) -> Option<bool> {
        Some(!bit.is_zero())
    }

    fn unary(&mut self, op: Op, a: &ApInt) -> ApInt {
        concrete::unary(op, a)
    }

    fn binary(&mut self, op: Op, a: &ApInt, b: &ApInt) -> ApInt {
        concrete::binary(op, a, b)
    }

    fn overflows(&mut self, op: Op, a: &ApInt, b: &ApInt) -> ApInt {
        ApInt::from_bool(concrete::overflows(op, a, b))
    }

    fn compare(&mut self, predicate: IntPredicate, a: &ApInt, b: &ApInt) -> ApInt {
        ApInt::from_bool(a.compare(predicate, b))
    }

    fn is_power_of_two(&mut self, a: &ApInt) -> ApInt {
        ApInt::from_bool(a.is_power_of_two())
    }

    fn select(&mut self, bit: &ApInt, a: &ApInt, b: &ApInt) -> ApInt {
        if bit.is_zero() { b.clone() } else { a.clone() }
    }

    fn resize(&mut self, a: &ApInt, width: u32, signed: bool) -> ApInt {
        concrete::resize(a, width, signed)
    }

    fn float_literal(&mut self, value: f64, ty: TypeId) -> ApInt {
        Float::from_f64(self.float_kind(ty), value).to_apint()
    }

    fn float_operation(&mut self, op: Op, operands: &[ApInt], from: TypeId, to: TypeId) -> ApInt {
        let float = |index: usize| Float::from_apint(self.float_kind(from), &operands[index]);
        let result = match op {
            Op::FAdd => float(0) + float(1),
            Op::FSub => float(0) - float(1),
            Op::FMul => float(0) * float(1),
            Op::FDiv => float(0) / float(1),
            Op::FNeg => -float(0),
            Op::Fabs => float(0).abs(),
            Op::FPExt | Op::FPTrunc => float(0).convert(self.float_kind(to)),
            Op::UIToFP | Op::SIToFP => {
                Float::from_int(self.float_kind(to), &operands[0], op == Op::SIToFP)
            }
            Op::FPToUI | Op::FPToSI => {
                return float(0).to_int_saturating(self.width_of(to), op == Op::FPToSI);
            }
            _ => unreachable!("{op:?} is not an operation on float constants"),
        };
        result.to_apint()
    }

    fn float_compare(
        &mut self,
        predicate: FloatPredicate,
        operands: [&ApInt; 2],
        ty: TypeId,
    ) -> ApInt {
        let [a, b] = operands.map(|bits| Float::from_apint(self.float_kind(ty), bits));
        ApInt::from_bool(a.compare(predicate, b))
    }
}
