//! Matches a pattern's shape, and binds its nodes and types.

use theriac_analysis::float_environment;
use theriac_base::{Flags, FloatKind, Op};
use theriac_ir::{Constant, Type, Value};
use theriac_rules::{
    ExprKind, Fact, FixedType, Kinds, NodeId, NodeKind, Operation, TypeId, gives_pair,
};
use theriac_semantics::FloatEnvironment;

use super::candidates::Seen;
use super::{Match, Miss};
use crate::Expression;

/// Constants with more lanes match only if all are alike.
const MAX_LANES: usize = 64;

/// What the path from the root says about a node.
#[derive(Clone, Copy)]
struct Path {
    /// It is the comparison of an inverted select.
    inverted: bool,
    /// Poison here is poison in the root.
    reaches_root: bool,
}

fn require(holds: bool, miss: Miss) -> Result<(), Miss> {
    if holds { Ok(()) } else { Err(miss) }
}

impl Match<'_, '_> {
    pub(super) fn bind_pattern(&mut self) -> Result<(), Miss> {
        let (rule, root) = (self.rule, self.root);
        if let Some(inst) = root.inst {
            self.set(rule.root, inst);
        }
        self.instruction(rule.root, root, Path { inverted: false, reaches_root: true })?;
        for (slot, variable) in self.types.iter_mut().zip(&rule.types) {
            let fixed = match variable.fixed {
                Some(FixedType::Int(width)) => Type::int(width),
                Some(FixedType::Float(kind)) => Type::float(kind),
                None => continue,
            };
            require(*slot == Type::VOID || *slot == fixed, Miss::Types)?;
            *slot = fixed;
        }
        let holds =
            rule.constraints.iter().all(|constraint| constraint.holds(|ty| self.width_of(ty)));
        require(holds && !self.depends_on_flushing(), Miss::Types)
    }

    pub(super) fn is_bound(&self, node: NodeId) -> bool {
        self.bound >> node.0 & 1 != 0
    }

    fn set(&mut self, node: NodeId, value: Value) {
        self.values[node.index()] = value;
        self.bound |= 1 << node.0;
    }

    fn node(&mut self, id: NodeId, value: Value, path: Path) -> Result<(), Miss> {
        if self.is_bound(id) {
            return require(self.values[id.index()] == value, Miss::Shape);
        }
        self.set(id, value);
        let (node, cx) = (self.rule.node(id), self.view.cx);
        match node.kind {
            NodeKind::Variable => {}
            NodeKind::Constant | NodeKind::Literal(_) => self.constant_lanes(id, value, path)?,
            NodeKind::Undef(_) => require(cx.is_undef(value), Miss::Shape)?,
            NodeKind::Poison => require(cx.is_poison(value), Miss::Shape)?,
            _ if value.is_local() => {
                return self.instruction(id, Expression::of(self.view, value), path);
            }
            _ => return Err(Miss::Shape),
        }
        self.ty(node.ty, self.view.ty(value))
    }

    fn instruction(&mut self, id: NodeId, found: Expression, path: Path) -> Result<(), Miss> {
        let (node, cx) = (self.rule.node(id), self.view.cx);
        require(node.kind.op() == Some(found.op), Miss::Shape)?;
        let seen = Seen::new(found.op, found.detail, found.operands).ok_or(Miss::Shape)?;
        match &node.kind {
            NodeKind::Operation(operation) => self.operation(id, operation, found, seen, path)?,
            &NodeKind::Field(pair, index) => {
                require(cx.unsigned_value(found.operands[1]) == Some(index.into()), Miss::Shape)?;
                self.node(pair, found.operands[0], path)?;
            }
            _ => return Err(Miss::Shape),
        }
        self.ty(
            node.ty,
            if gives_pair(found.op) { self.view.ty(found.operands[0]) } else { found.ty },
        )
    }

    fn operation(
        &mut self,
        id: NodeId,
        operation: &Operation,
        found: Expression,
        seen: Seen,
        path: Path,
    ) -> Result<(), Miss> {
        let (op, cx) = (operation.op, self.view.cx);
        if let Some((predicate, code)) = operation.predicate.zip(seen.code) {
            let code = self.form.translate(id, op, path.inverted, code);
            let code = cx.small_int(Type::I8, code.into());
            require(
                !self.is_bound(predicate) || self.values[predicate.index()] == code,
                Miss::Shape,
            )?;
            self.set(predicate, code);
        }
        if op == Op::BitCast {
            let from = self.view.ty(found.operands[0]);
            require(
                cx.with_scalar(from, Type::I1) == cx.with_scalar(found.ty, Type::I1),
                Miss::Types,
            )?;
        }
        for (index, (&operand, &value)) in
            self.form.operands(id, operation).iter().zip(seen.operands()).enumerate()
        {
            let blocks_poison = op == Op::Freeze || op == Op::Select && index > 0;
            let inverted = index == 0 && self.form.inverts(id, op);
            let reaches_root = path.reaches_root && !blocks_poison;
            self.node(operand, value, Path { inverted, reaches_root })?;
        }
        let missing = operation.flags - found.flags;
        require(missing == Flags::NONE, Miss::Flags(id, missing))
    }

    /// Accepts numbers, null, and vectors of them in which some lanes may be poison.
    fn constant_lanes(&mut self, id: NodeId, value: Value, path: Path) -> Result<(), Miss> {
        let cx = self.view.cx;
        let is_plain = |lane: Value| {
            lane.as_inline_int().is_some()
                || matches!(
                    cx.constant(lane),
                    Some(Constant::Int(_) | Constant::Float(_) | Constant::Zero)
                )
        };
        let lanes = match cx.constant(value) {
            Some(Constant::Aggregate(lanes)) => lanes,
            Some(&Constant::Splat(lane)) => return require(is_plain(lane), Miss::Shape),
            _ => return require(is_plain(value), Miss::Shape),
        };
        require(lanes.iter().all(|&lane| is_plain(lane) || cx.is_poison(lane)), Miss::Shape)?;
        let is_defined = lanes.iter().all(|&lane| is_plain(lane));
        require(is_defined || self.tolerates_poison(id, path), Miss::Shape)?;
        self.poisoned |= u64::from(path.reaches_root) << id.0;
        if cx.splat_value_allowing_poison(value).is_none() {
            require(lanes.len() <= MAX_LANES, Miss::Shape)?;
            self.lanes.count = Some(lanes.len() as u32);
        }
        Ok(())
    }

    /// The rule is applied as if a poison lane of this constant had a value. That is sound if the
    /// lane of the root is poison anyway, or if nothing sees that the lane is still poison.
    fn tolerates_poison(&self, id: NodeId, path: Path) -> bool {
        let rule = self.rule;
        let asks_about_operation = rule.exprs.iter().any(|expr| {
            matches!(expr.kind, ExprKind::Fact(fact, a, b)
                if fact != Fact::OneUse && [a, b].iter().any(|&of| rule.node(of).kind.op().is_some()))
        });
        path.reaches_root && !self.may_add_trap()
            || !asks_about_operation && !rule.needed_nodes()[id.index()]
    }

    pub(super) fn may_add_trap(&self) -> bool {
        let mut new_nodes = self.rule.nodes[self.rule.root.index() + 1..].iter();
        new_nodes.any(|node| node.kind.op().is_some_and(Op::is_division))
    }

    fn ty(&mut self, id: TypeId, ty: Type) -> Result<(), Miss> {
        let lane = self.view.cx.scalar_type(ty);
        let slot = &mut self.types[id.index()];
        if *slot != Type::VOID {
            return require(*slot == lane, Miss::Types);
        }
        *slot = lane;
        let kind = match lane.float_kind() {
            _ if lane.is_int() => Kinds::INT,
            _ if lane.is_pointer() => Kinds::POINTER,
            // A pair of doubles does not round as one float does.
            Some(FloatKind::PpcFp128) | None => Kinds::OTHER,
            Some(_) => Kinds::FLOAT,
        };
        require(self.rule.types[id.index()].kinds.allows(kind), Miss::Types)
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
