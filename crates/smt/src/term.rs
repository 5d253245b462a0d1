//! The arena of hash-consed terms.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use theriac_base::{ApInt, FloatKind};

use crate::FloatOp;
use crate::known::Known;
use crate::polynomial::Polynomial;

/// A bit vector in some [`Terms`]. A term is greater than its operands.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, PartialOrd, Ord)]
pub struct Term(u32);

impl Term {
    pub const FALSE: Term = Term(0);
    pub const TRUE: Term = Term(1);

    /// Dense, and in the order of creation.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// An uninterpreted function. Its arguments count as one concatenated vector.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Function {
    pub(crate) name: u32,
    pub(crate) width: u32,
}

/// The operation of a term.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    Const,
    Var {
        name: u32,
    },
    Not,
    And,
    Xor,
    Ite,
    Eq,
    Ult,
    Slt,
    Add,
    Sub,
    Mul,
    UDiv,
    URem,
    UMulOverflow,
    SMulOverflow,
    Shl,
    LShr,
    AShr,
    Extract {
        low: u32,
    },
    Concat,
    SignExtend,
    CountOnes,
    LeadingZeros,
    TrailingZeros,
    /// Reverses the order of groups of `unit` bits.
    Reverse {
        unit: u32,
    },
    Apply(Function),
    Float(FloatOp, FloatKind),
}

impl Kind {
    pub fn is_commutative(self) -> bool {
        use Kind::*;
        matches!(self, And | Xor | Eq | Add | Mul | UMulOverflow | SMulOverflow)
            || matches!(self, Float(FloatOp::Add | FloatOp::Mul | FloatOp::Fma, _))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub width: u32,
    arity: u8,
    /// Padded with `FALSE`.
    pub args: [Term; 3],
}

impl Node {
    pub fn new(kind: Kind, width: u32, operands: &[Term]) -> Node {
        let mut args = [Term::FALSE; 3];
        args[..operands.len()].copy_from_slice(operands);
        Node { kind, width, arity: operands.len() as u8, args }
    }

    pub fn operands(&self) -> &[Term] {
        &self.args[..self.arity.into()]
    }
}

struct Entry {
    node: Node,
    known: Known,
    /// The number of leaves if it is a constant or a small tree of `ite`s over constants, or else
    /// 0.
    constant_leaves: u8,
    polynomial: Option<Rc<Polynomial>>,
}

/// Owns terms and builds new ones. Builders take `&self`, so that calls can nest.
pub struct Terms {
    entries: RefCell<Vec<Entry>>,
    names: RefCell<Vec<Box<str>>>,
    constants: RefCell<FxHashMap<ApInt, Term>>,
    nodes: RefCell<FxHashMap<Node, Term>>,
    /// What each node that was asked for has been rewritten to.
    pub(crate) rewritten: RefCell<FxHashMap<Node, Term>>,
    /// The first term with each polynomial, which stands for all later ones.
    pub(crate) by_polynomial: RefCell<FxHashMap<Rc<Polynomial>, Term>>,
    /// The term for `polynomial == 0`.
    pub(crate) equations: RefCell<FxHashMap<Polynomial, Term>>,
    pub(crate) rewrite_depth: Cell<u32>,
    /// Whether it was made by [`Terms::verbatim`].
    pub(crate) is_verbatim: bool,
    bytes: Cell<usize>,
}

/// An entry with its share of the hash tables, and their room to grow.
const BYTES_PER_TERM: usize = 400;
const MAX_CONSTANT_LEAVES: u8 = 8;

impl Default for Terms {
    fn default() -> Self {
        Self::new()
    }
}

impl Terms {
    pub fn new() -> Self {
        let terms = Terms {
            entries: RefCell::new(Vec::with_capacity(128)),
            names: RefCell::default(),
            constants: RefCell::default(),
            nodes: RefCell::default(),
            rewritten: RefCell::default(),
            by_polynomial: RefCell::default(),
            equations: RefCell::default(),
            rewrite_depth: Cell::new(0),
            is_verbatim: false,
            bytes: Cell::new(0),
        };
        terms.int(1, 0);
        terms.int(1, 1);
        terms
    }

    /// Terms that stay as they are built, except that constants are folded.
    pub fn without_rewriting() -> Self {
        let terms = Terms::new();
        terms.rewrite_depth.set(crate::rewrite::MAX_DEPTH);
        terms
    }

    pub fn constant(&self, value: ApInt) -> Term {
        if let Some(&term) = self.constants.borrow().get(&value) {
            return term;
        }
        let term = self.push(Node::new(Kind::Const, value.width(), &[]), Known::exact(&value), 1);
        self.constants.borrow_mut().insert(value, term);
        term
    }

    /// A new variable, distinct from all others of the same name.
    pub fn var(&self, name: &str, width: u32) -> Term {
        let kind = Kind::Var { name: self.add_name(name) };
        self.push(Node::new(kind, width, &[]), Known::nothing(width), 0)
    }

    /// A new function whose results have `width` bits.
    pub fn function(&self, name: &str, width: u32) -> Function {
        Function { name: self.add_name(name), width }
    }

    fn add_name(&self, name: &str) -> u32 {
        let mut names = self.names.borrow_mut();
        names.push(name.into());
        names.len() as u32 - 1
    }

    pub(crate) fn name(&self, name: u32) -> Box<str> {
        self.names.borrow()[name as usize].clone()
    }

    /// The term for exactly this node, or a constant if all its bits are known.
    pub(crate) fn intern(&self, node: Node) -> Term {
        if let Some(&term) = self.nodes.borrow().get(&node) {
            return term;
        }
        let known = if self.is_verbatim {
            Known::nothing(node.width)
        } else {
            let entries = self.entries.borrow();
            Known::of(&node, node.args.map(|arg| &entries[arg.index()].known))
        };
        if known.is_exact() {
            return self.constant(known.ones);
        }
        let [_, then, other] = node.args.map(|arg| self.constant_leaves(arg));
        let is_tree = node.kind == Kind::Ite && then > 0 && other > 0;
        let leaves = if is_tree && then + other <= MAX_CONSTANT_LEAVES { then + other } else { 0 };
        let term = self.push(node, known, leaves);
        self.nodes.borrow_mut().insert(node, term);
        term
    }

    fn push(&self, node: Node, known: Known, constant_leaves: u8) -> Term {
        self.bytes.set(self.bytes.get() + BYTES_PER_TERM + node.width as usize / 4);
        let mut entries = self.entries.borrow_mut();
        entries.push(Entry { node, known, constant_leaves, polynomial: None });
        Term(entries.len() as u32 - 1)
    }

    /// An estimate of the memory in use.
    pub fn memory_bytes(&self) -> usize {
        self.bytes.get()
    }

    pub fn width(&self, term: Term) -> u32 {
        self.entries.borrow()[term.index()].node.width
    }

    pub fn as_const(&self, term: Term) -> Option<ApInt> {
        let entry = &self.entries.borrow()[term.index()];
        matches!(entry.node.kind, Kind::Const).then(|| entry.known.ones.clone())
    }

    pub fn as_bool(&self, term: Term) -> Option<bool> {
        (term <= Term::TRUE).then_some(term == Term::TRUE)
    }

    pub fn is_const(&self, term: Term) -> bool {
        self.constant_leaves(term) == 1
    }

    pub fn kind(&self, term: Term) -> Kind {
        self.node(term).kind
    }

    pub fn is_var(&self, term: Term) -> bool {
        matches!(self.node(term).kind, Kind::Var { .. })
    }

    /// The condition and the arms of an `ite`.
    pub fn as_ite(&self, term: Term) -> Option<[Term; 3]> {
        self.operands_of(Kind::Ite, term)
    }

    /// None for a variable or a constant. An application has one: its arguments, concatenated.
    pub fn operands(&self, term: Term) -> SmallVec<[Term; 3]> {
        self.node(term).operands().into()
    }

    /// The function that `term` applies.
    pub fn application(&self, term: Term) -> Option<Function> {
        match self.node(term).kind {
            Kind::Apply(function) => Some(function),
            _ => None,
        }
    }

    /// Bounds on the unsigned value, both inclusive.
    pub fn unsigned_bounds(&self, term: Term) -> (ApInt, ApInt) {
        let known = self.known(term);
        (known.min(), known.max())
    }

    pub(crate) fn node(&self, term: Term) -> Node {
        self.entries.borrow()[term.index()].node
    }

    pub(crate) fn operands_of(&self, kind: Kind, term: Term) -> Option<[Term; 3]> {
        let node = self.node(term);
        (node.kind == kind).then_some(node.args)
    }

    pub(crate) fn known(&self, term: Term) -> Known {
        self.entries.borrow()[term.index()].known.clone()
    }

    pub(crate) fn constant_leaves(&self, term: Term) -> u8 {
        self.entries.borrow()[term.index()].constant_leaves
    }

    pub(crate) fn stored_polynomial(&self, term: Term) -> Option<Rc<Polynomial>> {
        self.entries.borrow()[term.index()].polynomial.clone()
    }

    /// Records that `term` equals `polynomial`, unless something is recorded already.
    pub(crate) fn store_polynomial(&self, term: Term, polynomial: Polynomial) {
        let each = 64 + self.width(term) as usize / 8;
        self.bytes.set(self.bytes.get() + polynomial.summands().len() * each);
        let polynomial = Rc::new(polynomial);
        self.by_polynomial.borrow_mut().entry(polynomial.clone()).or_insert(term);
        self.entries.borrow_mut()[term.index()].polynomial.get_or_insert(polynomial);
    }
}
