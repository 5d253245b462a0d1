//! The operations that rules can name, and their types.

use smallvec::SmallVec;
use theriac_base::{Flags, FloatPredicate, IntPredicate, Op};

use super::Lowering;
use crate::error::{Checked, Span};
use crate::{
    Constraint, ExprKind, Kinds, NodeId, NodeKind, Operation, TypeId, ends_with_immediate,
    gives_pair, int_predicate_code,
};

/// An opcode with its flags and predicate, as in `icmp.samesign.ult`.
pub(super) struct Head {
    pub op: Op,
    pub flags: Flags,
    pub predicate: Option<u8>,
}

impl Head {
    /// Whether the first argument is the predicate.
    pub fn takes_predicate(&self) -> bool {
        matches!(self.op, Op::ICmp | Op::FCmp) && self.predicate.is_none()
    }
}

/// Whether it works lane by lane, so that a proof for one lane covers vectors.
pub fn is_lane_wise(op: Op) -> bool {
    use Op::*;
    let excluded = matches!(op, PtrToAddr | IntToPtr | AddrSpaceCast | Frexp | PtrMask)
        || (GetElementPtr..=InsertValue).contains(&op)
        || (SMulFix..=UMulFixSat).contains(&op)
        || op >= Expect;
    op.is_pure() && !excluded
}

/// The name of an operation in a rule.
pub fn spelling(op: Op) -> &'static str {
    match op {
        Op::FTrunc => "ftrunc",
        Op::Log2 => "flog2",
        _ => op.name(),
    }
}

pub(super) fn predicate_code(op: Op, name: &str) -> Option<u8> {
    match op {
        Op::ICmp => IntPredicate::from_name(name).map(int_predicate_code),
        Op::FCmp => FloatPredicate::from_name(name).map(FloatPredicate::outcomes),
        _ => None,
    }
}

/// Reads a dotted name. Gives nothing if it does not start with an operation.
pub(super) fn head(path: &[&str], span: Span) -> Checked<Option<Head>> {
    let spelled_by = |op: Op| {
        let name = spelling(op);
        if !name.starts_with(path[0]) || !is_lane_wise(op) {
            return None;
        }
        let words = name.split('.').count();
        name.split('.').eq(path.iter().copied().take(words)).then_some((words, op))
    };
    let Some((words, op)) = Op::ALL.iter().filter_map(|&op| spelled_by(op)).max() else {
        return Ok(None);
    };
    let mut head = Head { op, flags: Flags::NONE, predicate: None };
    for word in &path[words..] {
        match predicate_code(op, word) {
            Some(code) if head.predicate.is_none() => head.predicate = Some(code),
            _ => head.flags |= flag_of(op, word, span)?,
        }
    }
    Ok(Some(head))
}

pub(super) fn flag_of(op: Op, word: &str, span: Span) -> Checked<Flags> {
    Flags::from_name(word).filter(|&flags| op.allowed_flags().contains(flags)).ok_or_else(|| {
        span.problem(format!("`{}` has no flag or predicate `{word}`", spelling(op)))
    })
}

/// The kinds of a cast's operand and result.
pub(super) fn conversion(op: Op) -> Option<(Kinds, Kinds)> {
    use Op::*;
    Some(match op {
        Trunc | ZExt | SExt => (Kinds::INT, Kinds::INT),
        FPTrunc | FPExt => (Kinds::FLOAT, Kinds::FLOAT),
        UIToFP | SIToFP => (Kinds::INT, Kinds::FLOAT),
        FPToUI | FPToSI | FPToUISat | FPToSISat | Lrint | Llrint | Lround | Llround => {
            (Kinds::FLOAT, Kinds::INT)
        }
        PtrToInt => (Kinds::POINTER, Kinds::INT),
        BitCast => (Kinds::NUMBER, Kinds::NUMBER),
        _ => return None,
    })
}

impl Lowering<'_, '_> {
    pub(super) fn check_arity(&self, head: &Head, found: usize, span: Span) -> Checked<()> {
        let wanted = head.op.arity().unwrap_or(0) + usize::from(head.takes_predicate());
        let name = spelling(head.op);
        match head.takes_predicate() {
            _ if found == wanted => Ok(()),
            true => span.fail(format!("write `{name}.PREDICATE(a, b)` or `{name}(P, a, b)`")),
            false => span.fail(format!("`{name}` takes {wanted} operands, not {found}")),
        }
    }

    /// Adds an operation. `arguments` start with the predicate if the head has none.
    pub(super) fn operation(
        &mut self,
        head: &Head,
        arguments: &[NodeId],
        span: Span,
    ) -> Checked<NodeId> {
        let Head { op, flags, .. } = *head;
        let (predicate, operands) = match head.predicate {
            Some(code) => {
                let ty = self.types.int(4);
                let code = self.add_expr(ExprKind::Int(code.into()), ty);
                (Some(self.add_node(NodeKind::Literal(code), ty, span)?), arguments)
            }
            None if head.takes_predicate() => (Some(arguments[0]), &arguments[1..]),
            None => (None, arguments),
        };
        if let Some(predicate) = predicate {
            self.require_constant(predicate, "a predicate", span)?;
            self.types.require_int(self.node_type(predicate), 4, span)?;
        }
        if ends_with_immediate(op) {
            self.require_constant(operands[1], "the last operand", span)?;
        }
        if operands.iter().any(|&operand| self.is_pair(operand)) {
            return span.fail("take an overflow intrinsic apart with `value` or `overflow`");
        }
        let types: SmallVec<[TypeId; 3]> = operands.iter().map(|&id| self.node_type(id)).collect();
        let ty = self.result_type(op, &types, span)?;
        if op == Op::Select && !flags.is_empty() {
            self.types.restrict(ty, Kinds::FLOAT, span)?;
        }
        let operands = operands.into();
        let operation = Operation { op, operands, predicate, flags, flags_if: Vec::new() };
        self.add_node(NodeKind::Operation(operation), ty, span)
    }

    fn require_constant(&self, node: NodeId, what: &str, span: Span) -> Checked<()> {
        match self.nodes[node.index()].kind {
            NodeKind::Constant | NodeKind::Literal(_) => Ok(()),
            _ => span.fail(format!("{what} must be a constant, whose name starts with a capital")),
        }
    }

    /// Lowers `value(o)` or `overflow(o)`.
    pub(super) fn field(&mut self, name: &str, pair: NodeId, span: Span) -> Checked<NodeId> {
        if !self.nodes[pair.index()].kind.op().is_some_and(gives_pair) {
            return span.fail(format!("`{name}` takes an overflow intrinsic"));
        }
        let is_overflow = name == "overflow";
        let ty = if is_overflow { self.types.int(1) } else { self.node_type(pair) };
        self.add_node(NodeKind::Field(pair, is_overflow.into()), ty, span)
    }

    fn result_type(&mut self, op: Op, operands: &[TypeId], span: Span) -> Checked<TypeId> {
        use Op::*;
        let first = operands[0];
        if let Some((from, to)) = conversion(op) {
            self.types.restrict(first, from, span)?;
            let result = self.types.fresh(to);
            self.constraints.extend(match op {
                ZExt | SExt | FPExt => Some(Constraint::Narrower(first, result)),
                Trunc | FPTrunc => Some(Constraint::Narrower(result, first)),
                BitCast => Some(Constraint::SameWidth(first, result)),
                _ => None,
            });
            return Ok(result);
        }
        let alike = match op {
            Select => &operands[1..],
            Abs | Ctlz | Cttz | IsFPClass | Powi | Ldexp => &operands[..1],
            _ => operands,
        };
        let kinds = match op {
            Select | Freeze => Kinds::ANY,
            ICmp => Kinds::INT_OR_POINTER,
            _ if op == IsFPClass || op.allowed_flags() == Flags::FAST => Kinds::FLOAT,
            _ => Kinds::INT,
        };
        self.types.restrict(alike[0], kinds, span)?;
        alike[1..].iter().try_for_each(|&ty| self.types.unify(alike[0], ty, span))?;
        match op {
            Select => self.types.require_int(first, 1, span)?,
            Abs | Ctlz | Cttz => self.types.require_int(operands[1], 1, span)?,
            IsFPClass => self.types.require_int(operands[1], 32, span)?,
            Powi | Ldexp => self.types.restrict(operands[1], Kinds::INT, span)?,
            Bswap => self.constraints.push(Constraint::MultipleOf(first, 16)),
            _ => {}
        }
        Ok(match op {
            ICmp | FCmp | IsFPClass => self.types.int(1),
            UCmp | SCmp => {
                let result = self.types.fresh(Kinds::INT);
                self.constraints.push(Constraint::AtLeast(result, 2));
                result
            }
            _ => alike[0],
        })
    }
}
