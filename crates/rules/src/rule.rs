//! A checked rule: what the prover proves and the matcher runs.

use std::hash::Hasher;

use siphasher::sip128::{Hasher128, SipHasher};
use smallvec::SmallVec;
use theriac_base::{Flags, FloatKind, FloatPredicate, IntPredicate, Op, prefetch};

use crate::{Fact, TypeSet};

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
        pub struct $name(pub u16);

        impl $name {
            #[inline]
            pub fn index(self) -> usize {
                self.0.into()
            }
        }
    )*};
}

ids! {
    /// An index into [`Rule::nodes`].
    NodeId;
    /// An index into [`Rule::exprs`].
    ExprId;
    /// An index into [`Rule::types`].
    TypeId;
}

/// One rewrite, with families and named patterns expanded. Commuted forms are not written out.
///
/// A rule speaks of one lane. It claims: for every choice of types that meets the constraints, and
/// all values for which the legality conditions hold, `result` refines `root`.
#[derive(Clone, PartialEq, Debug)]
pub struct Rule {
    pub name: String,
    /// Which member of its family this is, such as `op=and #2`. Empty if it is the only one.
    pub instance: String,
    pub file: String,
    pub line: u32,
    /// The rule set named by `in`. It is empty for that of instsimplify and instcombine.
    pub set: String,
    pub marks: Marks,
    pub types: Vec<TypeVariable>,
    pub constraints: Vec<Constraint>,
    /// If there is a set, the rule fires only at these choices of its open types.
    pub proven_types: Option<Box<TypeSet>>,
    /// The pattern's nodes up to `root`, then the new ones. Operands come before their users.
    pub nodes: Vec<Node>,
    pub root: NodeId,
    pub result: NodeId,
    pub exprs: Vec<Expr>,
    pub conditions: Vec<Condition>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Marks {
    /// It may leave more instructions than it removes.
    pub grows: bool,
    /// It leaves as many instructions as it removes.
    pub canonical: bool,
    /// instsimplify must not use it.
    pub combine: bool,
    /// It is tried after the rules without this mark.
    pub late: bool,
    /// Its proof must let each read of a variable see another value, as the reads of `undef` do.
    pub rereads: bool,
}

/// The kinds of lane that a type variable may stand for.
///
/// Where pointers are allowed, the checker has made sure that provenance cannot matter, so a proof
/// for integers covers them. [`Kinds::OTHER`] values are only passed along.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Kinds(pub u8);

impl Kinds {
    pub const INT: Kinds = Kinds(1);
    pub const FLOAT: Kinds = Kinds(2);
    pub const POINTER: Kinds = Kinds(4);
    pub const OTHER: Kinds = Kinds(8);
    pub const INT_OR_POINTER: Kinds = Kinds(1 | 4);
    pub const NUMBER: Kinds = Kinds(1 | 2);
    pub const SCALAR: Kinds = Kinds(1 | 2 | 4);
    pub const ANY: Kinds = Kinds(15);

    #[inline]
    pub fn allows(self, kinds: Kinds) -> bool {
        self.0 & kinds.0 != 0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct TypeVariable {
    pub kinds: Kinds,
    /// Unless it is fixed, some node of the pattern has this type.
    pub fixed: Option<FixedType>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FixedType {
    Int(u32),
    Float(FloatKind),
}

/// What the operations of a rule ask of the widths of its types.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Constraint {
    Narrower(TypeId, TypeId),
    SameWidth(TypeId, TypeId),
    MultipleOf(TypeId, u32),
    AtLeast(TypeId, u32),
}

impl Constraint {
    pub fn holds(self, width: impl Fn(TypeId) -> u32) -> bool {
        match self {
            Constraint::Narrower(narrow, wide) => width(narrow) < width(wide),
            Constraint::SameWidth(a, b) => width(a) == width(b),
            Constraint::MultipleOf(ty, step) => width(ty).is_multiple_of(step),
            Constraint::AtLeast(ty, least) => width(ty) >= least,
        }
    }
}

#[derive(Clone, PartialEq, Debug)]
pub struct Node {
    pub kind: NodeKind,
    /// For a value with an overflow bit, the type of the value.
    pub ty: TypeId,
    /// Its name in the rule's text, or empty.
    pub name: String,
}

#[derive(Clone, PartialEq, Debug)]
pub enum NodeKind {
    /// Pattern only: any value, poison and undef included.
    Variable,
    /// Pattern only: any defined constant.
    Constant,
    /// The constant that the expression gives.
    Literal(ExprId),
    /// Pattern only: `undef`, of which the rule chooses the expression's value.
    Undef(ExprId),
    Poison,
    /// In the pattern it may carry more flags than are written, and may be poison at any time.
    Operation(Operation),
    /// `extractvalue` of an overflow intrinsic: 0 is the value, 1 the overflow bit.
    Field(NodeId, u8),
    /// Result only: the aggregate of a value and an overflow bit.
    Pair(NodeId, NodeId),
    /// Result only: a matched operation without its flags and its other sources of poison.
    Weaken(NodeId),
}

#[derive(Clone, PartialEq, Debug)]
pub struct Operation {
    pub op: Op,
    pub operands: SmallVec<[NodeId; 3]>,
    /// For a comparison: a `Constant` or `Literal` node of type `i4`, read by [`int_predicate`] or
    /// `FloatPredicate::from_outcomes`. The rule applies only where each code is a predicate.
    pub predicate: Option<NodeId>,
    /// The flags that a pattern requires, or that a new node always gets.
    pub flags: Flags,
    /// Result only: single flags, each set where its `i1` expression is 1.
    pub flags_if: Vec<(Flags, ExprId)>,
}

/// A constant expression. Truth values have type `i1`. Its meaning is [`Rule::evaluate`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub ty: TypeId,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum ExprKind {
    /// A number, sign-extended or truncated to the type.
    Int(i64),
    /// The bits of a `double`, rounded to the type.
    Float(u64),
    SignedMin,
    Width(TypeId),
    Constant(NodeId),
    Flag(NodeId, Flags),
    /// A fact about one value names it twice.
    Fact(Fact, NodeId, NodeId),
    Unary(Op, ExprId),
    Binary(Op, ExprId, ExprId),
    Overflows(Op, ExprId, ExprId),
    Compare(IntPredicate, ExprId, ExprId),
    IsPowerOfTwo(ExprId),
    Select(ExprId, ExprId, ExprId),
    /// Truncates, or extends with zeros. Also gives the bits of a float, and the reverse.
    ZeroResize(ExprId),
    SignResize(ExprId),
    /// A cast from or to a float, `fneg` or `fabs`.
    Convert(Op, ExprId),
    FloatBinary(Op, ExprId, ExprId),
    FloatCompare(FloatPredicate, ExprId, ExprId),
}

#[derive(Clone, PartialEq, Debug)]
pub struct Condition {
    pub expr: ExprId,
    /// Whether it follows `if`, so that the proof may assume it. Those after `when` are about
    /// profit.
    pub is_legality: bool,
    pub text: String,
}

impl NodeKind {
    /// The values that it reads. A comparison's predicate is not among them.
    pub fn operands(&self) -> SmallVec<[NodeId; 3]> {
        match *self {
            NodeKind::Operation(ref operation) => operation.operands.clone(),
            NodeKind::Field(node, _) | NodeKind::Weaken(node) => SmallVec::from_slice(&[node]),
            NodeKind::Pair(value, overflow) => SmallVec::from_slice(&[value, overflow]),
            _ => SmallVec::new(),
        }
    }

    /// The instruction that it matches or makes.
    #[inline]
    pub fn op(&self) -> Option<Op> {
        match self {
            NodeKind::Operation(operation) => Some(operation.op),
            NodeKind::Field(..) => Some(Op::ExtractValue),
            NodeKind::Pair(..) => Some(Op::InsertValue),
            _ => None,
        }
    }
}

impl Rule {
    /// Prefetches the tables that matching reads, so that their cache misses overlap.
    #[inline]
    pub fn prefetch(&self) {
        (0..3).for_each(|index| prefetch(self.nodes.as_ptr().wrapping_add(index)));
        prefetch(self.types.as_ptr());
        prefetch(self.exprs.as_ptr());
        prefetch(self.conditions.as_ptr());
    }

    #[inline]
    pub fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    #[inline]
    pub fn expr(&self, id: ExprId) -> Expr {
        self.exprs[id.index()]
    }

    pub fn node_ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u16).map(NodeId)
    }

    pub fn pattern_ids(&self) -> impl DoubleEndedIterator<Item = NodeId> + use<> {
        (0..=self.root.0).map(NodeId)
    }

    #[inline]
    pub fn in_pattern(&self, id: NodeId) -> bool {
        id <= self.root
    }

    /// Whether the outermost expression of some condition passes `is_such`.
    pub(crate) fn has_condition(&self, is_such: impl Fn(ExprKind) -> bool) -> bool {
        self.conditions.iter().any(|condition| is_such(self.expr(condition.expr).kind))
    }

    pub(crate) fn is_boolean(&self, id: NodeId) -> bool {
        self.types[self.node(id).ty.index()].fixed == Some(FixedType::Int(1))
    }

    /// Whether the node is a value with an overflow bit.
    pub fn is_pair(&self, id: NodeId) -> bool {
        is_pair(&self.nodes, id)
    }

    /// The name, followed by the member of the family.
    pub fn full_name(&self) -> String {
        match self.instance.as_str() {
            "" => self.name.clone(),
            instance => format!("{}[{instance}]", self.name),
        }
    }

    /// The rule as a text, without its names and marks.
    pub fn claim(&self) -> String {
        let nodes: Vec<_> = self.nodes.iter().map(|node| (&node.kind, node.ty)).collect();
        let conditions: Vec<_> = self.conditions.iter().map(|c| (c.expr, c.is_legality)).collect();
        let (types, constraints) = (&self.types, &self.constraints);
        format!(
            "{:?}",
            (types, constraints, nodes, self.root, self.result, &self.exprs, conditions)
        )
    }

    /// Whether it gives a constant or an existing value, and instsimplify may use it.
    pub fn simplifies(&self) -> bool {
        let is_constant =
            matches!(self.node(self.result).kind, NodeKind::Literal(_) | NodeKind::Poison);
        !self.marks.combine && (is_constant || self.in_pattern(self.result))
    }

    /// The flags that the pattern requires and that only license a rewrite, whatever its value.
    pub fn licence(&self) -> Flags {
        let required = self.pattern_ids().fold(Flags::NONE, |all, id| match &self.node(id).kind {
            NodeKind::Operation(operation) => all | operation.flags,
            _ => all,
        });
        required & (Flags::REASSOC | Flags::ARCP | Flags::CONTRACT | Flags::AFN)
    }
}

/// Identifies the claims of a family, so that a build without the solver can find their proof.
pub fn digest(family: &[Rule]) -> String {
    let mut hasher = SipHasher::new();
    for rule in family {
        hasher.write(rule.claim().as_bytes());
    }
    format!("{:016x}", hasher.finish128().h1)
}

pub(crate) fn is_pair(nodes: &[Node], id: NodeId) -> bool {
    match &nodes[id.index()].kind {
        NodeKind::Operation(operation) => gives_pair(operation.op),
        NodeKind::Weaken(inner) => is_pair(nodes, *inner),
        kind => matches!(kind, NodeKind::Pair(..)),
    }
}

/// Whether the operation gives a value and an overflow bit.
pub fn gives_pair(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        UAddWithOverflow
            | SAddWithOverflow
            | USubWithOverflow
            | SSubWithOverflow
            | UMulWithOverflow
            | SMulWithOverflow
    )
}

/// Whether its last operand must be a scalar constant, even where the others are vectors.
pub fn ends_with_immediate(op: Op) -> bool {
    matches!(op, Op::Abs | Op::Ctlz | Op::Cttz | Op::IsFPClass)
}

/// A predicate as a constant: 1 if it holds for equal, 2 for greater, 4 for less, 8 if signed.
pub fn int_predicate_code(predicate: IntPredicate) -> u8 {
    [1, 6, 2, 3, 4, 5, 10, 11, 12, 13][predicate as usize]
}

/// The reverse of [`int_predicate_code`]. A signed equality is an equality.
pub fn int_predicate(code: u8) -> Option<IntPredicate> {
    let code = if matches!(code, 9 | 14) { code - 8 } else { code };
    IntPredicate::ALL.into_iter().find(|&predicate| int_predicate_code(predicate) == code)
}
