//! Matches a pattern's shape, and binds its nodes and types.

use theriac_analysis::float_environment;
use theriac_base::{ApInt, Flags, FloatKind, Op};
use theriac_ir::{Constant, Type, Value};
use theriac_rules::{
    ExprKind, Fact, FixedType, Kinds, NodeId, NodeKind, Operation, TypeId, TypeSet, Word,
    gives_pair,
};
use theriac_semantics::FloatEnvironment;

use super::terms::Normalized;
use super::{Match, Miss};
use crate::Expression;

/// Constants with more lanes match only if all are alike.
const MAX_LANES: usize = 64;

/// A set of a rule's nodes. It iterates from the last, so users come before their operands.
#[derive(Clone, Copy, Default)]
pub(super) struct Nodes(u64);

impl Nodes {
    #[inline]
    fn add_if(&mut self, id: NodeId, belongs: bool) {
        self.0 |= u64::from(belongs) << id.0;
    }

    #[inline]
    fn contains(self, id: NodeId) -> bool {
        self.0 >> id.0 & 1 != 0
    }
}

impl Iterator for Nodes {
    type Item = NodeId;

    #[inline]
    fn next(&mut self) -> Option<NodeId> {
        let last = self.0.checked_ilog2()?;
        self.0 ^= 1 << last;
        Some(NodeId(last as u16))
    }
}

/// What is known of the nodes of a pattern from the users that have been matched.
#[derive(Default)]
struct Progress {
    /// These nodes are bound, but not yet checked.
    pending: Nodes,
    /// The comparisons of inverted selects.
    inverted: Nodes,
    /// Poison in one of these nodes makes the root poison.
    reach_root: Nodes,
    /// The literals that must be evaluated to be checked.
    literals: Nodes,
}

#[inline]
fn require(holds: bool, miss: Miss) -> Result<(), Miss> {
    if holds { Ok(()) } else { Err(miss) }
}

/// Proofs leave out the `x86_fp80` whose explicit leading bit contradicts its exponent.
fn is_canonical(float: &ApInt) -> bool {
    float.width() != FloatKind::X86Fp80.bits() || float.bit(63) != float.extract(64, 15).is_zero()
}

impl Match<'_, '_> {
    /// Gives the literals that are still to be checked.
    pub(super) fn bind_pattern(&mut self) -> Result<Nodes, Miss> {
        let (rule, view, mut progress) = (self.rule, self.view, Progress::default());
        self.types.clear();
        self.types.extend(rule.types.iter().map(|variable| match variable.fixed {
            Some(FixedType::Int(width)) => Type::int(width),
            Some(FixedType::Float(kind)) => Type::float(kind),
            None => Type::VOID,
        }));
        if let Some(inst) = self.root.inst {
            self.set(rule.root, inst);
        }
        progress.reach_root.add_if(rule.root, true);
        self.instruction(rule.root, self.root, &mut progress)?;
        while let Some(id) = progress.pending.next() {
            let (node, value) = (rule.node(id), self.values[id.index()]);
            match node.kind {
                NodeKind::Variable => {}
                NodeKind::Constant | NodeKind::Literal(_) => {
                    if value.as_inline_int().is_none() {
                        self.constant_lanes(id, value, progress.reach_root.contains(id))?;
                    }
                    progress.literals.add_if(id, self.needs_evaluating(id, value));
                }
                NodeKind::Undef(_) => require(view.cx.is_undef(value), Miss::Shape(id))?,
                NodeKind::Poison => require(view.cx.is_poison(value), Miss::Shape(id))?,
                _ if value.is_local() => {
                    self.instruction(id, Expression::of(view, value), &mut progress)?;
                    continue;
                }
                _ => return Err(Miss::Shape(id)),
            }
            self.ty(id, node.ty, view.ty(value))?;
        }
        let holds =
            rule.constraints.iter().all(|constraint| constraint.holds(|ty| self.width_of(ty)));
        require(holds, Miss::Types)?;
        let is_word = |ty: &Type| ty.int_width().is_some_and(|width| width <= Word::MAX_WIDTH);
        self.fits_in_word = self.types.iter().all(is_word);
        if !self.fits_in_word {
            self.check_other_types()?;
        }
        Ok(progress.literals)
    }

    #[inline(never)]
    fn check_other_types(&mut self) -> Result<(), Miss> {
        let mut types = (0..self.rule.types.len() as u16).map(TypeId);
        self.fits_in_word = types.all(|ty| self.width_of(ty) <= Word::MAX_WIDTH);
        require(!self.depends_on_flushing(), Miss::Types)
    }

    /// Whether the rule's open types are bound to one of these choices.
    pub(super) fn has_types_in(&self, set: &TypeSet) -> bool {
        let as_proven = |lane: Type| match lane.address_space() {
            // A proof takes a pointer for an integer, so all its bits must be its address.
            Some(space) => {
                let pointer = self.view.cx.layout().pointer(space);
                (pointer.index_bits == pointer.bits).then_some(FixedType::Int(pointer.bits))
            }
            None => {
                let float = lane.float_kind().filter(|&kind| kind != FloatKind::PpcFp128);
                lane.int_width().map(FixedType::Int).or(float.map(FixedType::Float))
            }
        };
        let open = self.rule.types.iter().zip(&self.types).filter(|(ty, _)| ty.fixed.is_none());
        let has = |other: Option<FixedType>| {
            set.has(open.clone().map(|(variable, &lane)| {
                as_proven(lane).or(other.filter(|_| variable.kinds == Kinds::ANY))
            }))
        };
        // Where any type will do, the value is only passed along, so its type cannot matter. But a
        // `select` of an aggregate may have fast-math flags.
        has(None) || has(Some(FixedType::Int(64))) && has(Some(FixedType::Float(FloatKind::Double)))
    }

    #[inline]
    pub(super) fn is_bound(&self, node: NodeId) -> bool {
        self.bound >> node.0 & 1 != 0
    }

    #[inline]
    fn set(&mut self, node: NodeId, value: Value) {
        self.values[node.index()] = value;
        self.bound |= 1 << node.0;
    }

    /// Binds a node, or checks that it has this value already.
    #[inline]
    fn bind(&mut self, id: NodeId, value: Value) -> Result<(), Miss> {
        require(!self.is_bound(id) || self.values[id.index()] == value, Miss::Repeat(id, value))?;
        self.set(id, value);
        Ok(())
    }

    /// Most literals are small numbers, which can be compared without evaluating them.
    #[inline]
    fn needs_evaluating(&self, id: NodeId, found: Value) -> bool {
        let NodeKind::Literal(literal) = self.rule.node(id).kind else { return false };
        let pair = (self.rule.expr(literal).kind, found.as_inline_int());
        !matches!(pair, (ExprKind::Int(wanted), Some((_, found))) if wanted == found)
    }

    #[inline(always)]
    fn instruction(
        &mut self,
        id: NodeId,
        found: Expression,
        progress: &mut Progress,
    ) -> Result<(), Miss> {
        let (node, cx) = (self.rule.node(id), self.view.cx);
        require(node.kind.op() == Some(found.op), Miss::Shape(id))?;
        let normalized =
            Normalized::new(found.op, found.detail, found.operands).ok_or(Miss::Shape(id))?;
        self.ty(
            id,
            node.ty,
            if gives_pair(found.op) { self.view.ty(found.operands[0]) } else { found.ty },
        )?;
        match &node.kind {
            NodeKind::Operation(operation) => {
                self.operation(id, operation, found, normalized, progress)
            }
            &NodeKind::Field(pair, index) => {
                require(
                    cx.unsigned_value(found.operands[1]) == Some(index.into()),
                    Miss::Shape(id),
                )?;
                progress.pending.add_if(pair, true);
                progress.reach_root.add_if(pair, progress.reach_root.contains(id));
                self.bind(pair, found.operands[0])
            }
            _ => Err(Miss::Shape(id)),
        }
    }

    #[inline(always)]
    fn operation(
        &mut self,
        id: NodeId,
        operation: &Operation,
        found: Expression,
        normalized: Normalized,
        progress: &mut Progress,
    ) -> Result<(), Miss> {
        let (op, cx) = (operation.op, self.view.cx);
        let missing = operation.flags - found.flags;
        require(missing == Flags::NONE, Miss::Flags(id, missing))?;
        if let Some((predicate, code)) = operation.predicate.zip(normalized.code) {
            let code = self.form.translate(id, op, progress.inverted.contains(id), code);
            let code = cx.small_int(Type::I8, code.into());
            self.bind(predicate, code)?;
            progress.literals.add_if(predicate, self.needs_evaluating(predicate, code));
        }
        if op == Op::BitCast {
            let from = self.view.ty(found.operands[0]);
            require(
                cx.with_scalar(from, Type::I1) == cx.with_scalar(found.ty, Type::I1),
                Miss::Types,
            )?;
        }
        let reaches_root = progress.reach_root.contains(id);
        for (index, &value) in normalized.operands().iter().enumerate() {
            let operand = self.form.operand(id, operation, index);
            let blocks_poison = op == Op::Freeze || op == Op::Select && index > 0;
            progress.inverted.add_if(operand, index == 0 && self.form.inverts(id, op));
            progress.reach_root.add_if(operand, reaches_root && !blocks_poison);
            progress.pending.add_if(operand, true);
            self.bind(operand, value)?;
        }
        Ok(())
    }

    /// Accepts numbers, null, and vectors of them in which some lanes may be poison.
    #[inline(never)]
    fn constant_lanes(&mut self, id: NodeId, value: Value, reaches_root: bool) -> Result<(), Miss> {
        let cx = self.view.cx;
        let is_plain = |lane: Value| {
            lane.as_inline_int().is_some()
                || match cx.constant(lane) {
                    Some(Constant::Float(bits)) => is_canonical(bits),
                    other => matches!(other, Some(Constant::Int(_) | Constant::Zero)),
                }
        };
        let lanes = match cx.constant(value) {
            Some(Constant::Aggregate(lanes)) => lanes,
            Some(&Constant::Splat(lane)) => return require(is_plain(lane), Miss::Shape(id)),
            _ => return require(is_plain(value), Miss::Shape(id)),
        };
        require(lanes.iter().all(|&lane| is_plain(lane) || cx.is_poison(lane)), Miss::Shape(id))?;
        let is_defined = lanes.iter().all(|&lane| is_plain(lane));
        require(is_defined || self.tolerates_poison(id, reaches_root), Miss::Shape(id))?;
        self.poisoned |= u64::from(reaches_root) << id.0;
        if cx.splat_value_allowing_poison(value).is_none() {
            require(lanes.len() <= MAX_LANES, Miss::Shape(id))?;
            self.lanes.count = Some(lanes.len() as u32);
        }
        Ok(())
    }

    /// The rule is applied as if a poison lane of this constant had a value. That is sound if the
    /// lane of the root is poison anyway, or if nothing sees that the lane is still poison.
    fn tolerates_poison(&self, id: NodeId, reaches_root: bool) -> bool {
        let rule = self.rule;
        let asks_about_operation = rule.exprs.iter().any(|expr| {
            matches!(expr.kind, ExprKind::Fact(fact, a, b)
                if fact != Fact::OneUse && [a, b].iter().any(|&of| rule.node(of).kind.op().is_some()))
        });
        reaches_root && !self.may_add_trap()
            || !asks_about_operation && !rule.needed_nodes()[id.index()]
    }

    pub(super) fn may_add_trap(&self) -> bool {
        let mut new_nodes = self.rule.nodes[self.rule.root.index() + 1..].iter();
        new_nodes.any(|node| node.kind.op().is_some_and(Op::is_division))
    }

    #[inline]
    fn ty(&mut self, node: NodeId, id: TypeId, ty: Type) -> Result<(), Miss> {
        let lane = if ty.is_vector() { self.view.cx.scalar_type(ty) } else { ty };
        let bound = &mut self.types[id.index()];
        if *bound != Type::VOID {
            return require(*bound == lane, Miss::Type(node));
        }
        *bound = lane;
        let kind = match lane.float_kind() {
            _ if lane.is_int() => Kinds::INT,
            _ if lane.is_pointer() => Kinds::POINTER,
            // A pair of doubles does not round as one float does.
            Some(FloatKind::PpcFp128) | None => Kinds::OTHER,
            Some(_) => Kinds::FLOAT,
        };
        require(self.rule.types[id.index()].kinds.allows(kind), Miss::Type(node))
    }

    /// Rules are proven for functions that keep subnormal floats. Where those may be flushed,
    /// every operation that reads one as a number may give another result.
    fn depends_on_flushing(&self) -> bool {
        let reads_number = |op: Op| {
            op.allowed_flags() == Flags::FAST
                && !matches!(op, Op::FNeg | Op::Fabs | Op::CopySign | Op::Select)
        };
        let computes =
            |kind| matches!(kind, ExprKind::FloatBinary(..) | ExprKind::FloatCompare(..));
        self.types.iter().any(|ty| ty.is_float())
            && (self.rule.nodes.iter().any(|node| node.kind.op().is_some_and(reads_number))
                || self.rule.exprs.iter().any(|expr| computes(expr.kind)))
            && float_environment(self.view) != FloatEnvironment::default()
    }
}
