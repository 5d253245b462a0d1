//! What a match binds, as variables, and constant expressions over them.

use rustc_hash::FxHashMap;
use theriac_base::{ApInt, Flags, Float, FloatPredicate, IntPredicate, Op};
use theriac_rules::{Evaluator, ExprKind, Fact, NodeId, NodeKind, Rule, TypeId};
use theriac_semantics::{Lane, Operation, Predicate, Scalar, eval};
use theriac_smt::{Term, Terms};

use super::typing::Typing;
use theriac_verify::Symbolic;

pub(super) struct Bindings<'a> {
    terms: &'a Terms,
    rule: &'a Rule,
    typing: &'a Typing,
    constants: FxHashMap<NodeId, Term>,
    flags: FxHashMap<(NodeId, Flags), Term>,
    facts: FxHashMap<(Fact, [NodeId; 2]), Term>,
    floats: FxHashMap<(Operation, Vec<Term>), Term>,
}

impl<'a> Bindings<'a> {
    pub fn new(terms: &'a Terms, rule: &'a Rule, typing: &'a Typing) -> Self {
        let (constants, flags, facts, floats) = Default::default();
        Bindings { terms, rule, typing, constants, flags, facts, floats }
    }

    /// The flags that the operation can carry at its type.
    pub fn possible_flags(&self, node: NodeId) -> Flags {
        let node = self.rule.node(node);
        match (node.kind.op(), self.typing.of(node.ty)) {
            (None, _) | (Some(Op::Select), Scalar::Int(_)) => Flags::NONE,
            (Some(op), _) => op.allowed_flags(),
        }
    }

    fn must_be_power_of_two(&self, node: NodeId) -> bool {
        let legal = self.rule.conditions.iter().filter(|condition| condition.is_legality);
        legal.map(|condition| self.rule.expr(condition.expr).kind).any(|kind| {
            matches!(kind, ExprKind::IsPowerOfTwo(of) if self.rule.expr(of).kind == ExprKind::Constant(node))
        })
    }

    /// Where the operation gives poison or has a choice, the result is any value.
    fn float(&mut self, operation: Operation, operands: &[Term]) -> Term {
        let t = self.terms;
        *self.floats.entry((operation, operands.to_vec())).or_insert_with(|| {
            let lanes: Vec<_> = operands.iter().map(|&bits| Lane::new(bits, Term::FALSE)).collect();
            let lane = eval(&mut Symbolic::new(t), &operation, &Flags::NONE.into(), &lanes);
            t.ite(lane.poison, t.var("any", operation.result.width()), lane.bits)
        })
    }
}

impl Evaluator for Bindings<'_> {
    type Bits = Term;

    fn width(&self, ty: TypeId) -> u32 {
        self.typing.of(ty).width()
    }

    fn constant(&mut self, id: NodeId) -> Term {
        let (t, node) = (self.terms, self.rule.node(id));
        let (width, is_power) = (self.width(node.ty), self.must_be_power_of_two(id));
        *self.constants.entry(id).or_insert_with(|| {
            if !is_power || width == 1 || t.is_verbatim() {
                return t.var(&node.name, width);
            }
            // As `1 << k`, products and quotients become shifts. The size of `k` needs the width.
            let exponent = t.var(&node.name, width.next_power_of_two().ilog2());
            t.shl(t.int(width, 1), t.zext(exponent, width))
        })
    }

    fn flag(&mut self, node: NodeId, flag: Flags) -> Term {
        match &self.rule.node(node).kind {
            _ if !self.possible_flags(node).contains(flag) => Term::FALSE,
            NodeKind::Operation(operation) if operation.flags.contains(flag) => Term::TRUE,
            _ => *self.flags.entry((node, flag)).or_insert_with(|| self.terms.var("flag", 1)),
        }
    }

    fn fact(&mut self, fact: Fact, operands: [NodeId; 2], ty: TypeId) -> Term {
        let width = self.width(ty);
        *self.facts.entry((fact, operands)).or_insert_with(|| self.terms.var(fact.name(), width))
    }

    fn literal(&mut self, value: ApInt) -> Term {
        self.terms.constant(value)
    }

    fn decided(&self, &bit: &Term) -> Option<bool> {
        self.terms.as_bool(bit)
    }

    fn unary(&mut self, op: Op, &a: &Term) -> Term {
        let build = match op {
            Op::Ctpop => Terms::count_ones,
            Op::Ctlz => Terms::leading_zeros,
            Op::Cttz => Terms::trailing_zeros,
            Op::Bswap => Terms::swap_bytes,
            Op::BitReverse => Terms::reverse_bits,
            _ => unreachable!("{op:?} is not a unary operation on constants"),
        };
        build(self.terms, a)
    }

    fn binary(&mut self, op: Op, &a: &Term, &b: &Term) -> Term {
        let build = match op {
            Op::Add => Terms::add,
            Op::Sub => Terms::sub,
            Op::Mul => Terms::mul,
            Op::And => Terms::and,
            Op::Or => Terms::or,
            Op::Xor => Terms::xor,
            Op::Shl => Terms::shl,
            Op::LShr => Terms::lshr,
            Op::AShr => Terms::ashr,
            Op::UDiv => Terms::udiv,
            Op::SDiv => Terms::sdiv,
            Op::URem => Terms::urem,
            Op::SRem => Terms::srem,
            _ => unreachable!("{op:?} is not a binary operation on constants"),
        };
        build(self.terms, a, b)
    }

    fn overflows(&mut self, op: Op, &a: &Term, &b: &Term) -> Term {
        let build = match op {
            Op::UAddWithOverflow => Terms::uadd_overflows,
            Op::SAddWithOverflow => Terms::sadd_overflows,
            Op::USubWithOverflow => Terms::usub_overflows,
            Op::SSubWithOverflow => Terms::ssub_overflows,
            Op::UMulWithOverflow => Terms::umul_overflows,
            Op::SMulWithOverflow => Terms::smul_overflows,
            _ => unreachable!("{op:?} is not an overflow intrinsic"),
        };
        build(self.terms, a, b)
    }

    fn compare(&mut self, predicate: IntPredicate, &a: &Term, &b: &Term) -> Term {
        self.terms.compare(predicate, a, b)
    }

    fn is_power_of_two(&mut self, &a: &Term) -> Term {
        self.terms.is_power_of_two(a)
    }

    fn select(&mut self, &bit: &Term, &a: &Term, &b: &Term) -> Term {
        self.terms.ite(bit, a, b)
    }

    fn resize(&mut self, &a: &Term, width: u32, signed: bool) -> Term {
        if signed { self.terms.sext_or_trunc(a, width) } else { self.terms.zext_or_trunc(a, width) }
    }

    fn float_literal(&mut self, value: f64, ty: TypeId) -> Term {
        let Scalar::Float(kind) = self.typing.of(ty) else {
            unreachable!("the checker gives a float literal a float type")
        };
        self.terms.constant(Float::from_f64(kind, value).to_apint())
    }

    fn float_operation(&mut self, op: Op, operands: &[Term], from: TypeId, to: TypeId) -> Term {
        let (from, to) = (self.typing.of(from), self.typing.of(to));
        if from == to && matches!(op, Op::FPExt | Op::FPTrunc) {
            return operands[0];
        }
        self.float(Operation::converting(op, from, to), operands)
    }

    fn float_compare(
        &mut self,
        predicate: FloatPredicate,
        [&a, &b]: [&Term; 2],
        ty: TypeId,
    ) -> Term {
        let compare = Operation::converting(Op::FCmp, self.typing.of(ty), Scalar::Int(1));
        self.float(Operation { predicate: Predicate::Float(predicate), ..compare }, &[a, b])
    }
}
