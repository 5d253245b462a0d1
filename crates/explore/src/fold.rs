//! A fold with concrete types and constants, as one graph for its pattern and its result.

mod draft;
mod lift;
mod run;

pub(crate) use draft::{Draft, Guard, Written, literal, mentions, with_prelude};
pub(crate) use lift::{Lifter, is_liftable};

use theriac_base::{ApInt, Flags, Op};
use theriac_semantics::{Predicate, Scalar};

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(crate) enum Kind {
    Variable,
    Constant(ApInt),
    Poison,
    Operation(Op, Predicate),
    /// `extractvalue` of an overflow intrinsic.
    Field(u8),
    /// Its operand, without whatever makes that poison.
    Weaken,
}

#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub flags: Flags,
    pub operands: Vec<usize>,
    /// The type of a lane. For an overflow intrinsic, that of its value.
    pub ty: Scalar,
    pub is_pointer: bool,
}

/// Operands come before their users. Each use of a constant is a node of its own, so that each can
/// become a symbol of its own. Nodes that neither side reaches mean nothing.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Fold {
    pub nodes: Vec<Node>,
    pub root: usize,
    pub result: usize,
}

impl Node {
    pub fn new(kind: Kind, operands: &[usize], ty: Scalar) -> Node {
        Node { kind, flags: Flags::NONE, operands: operands.into(), ty, is_pointer: false }
    }

    pub fn op(&self) -> Option<Op> {
        match self.kind {
            Kind::Operation(op, _) => Some(op),
            Kind::Field(_) => Some(Op::ExtractValue),
            _ => None,
        }
    }

    pub fn constant(&self) -> Option<&ApInt> {
        match &self.kind {
            Kind::Constant(bits) => Some(bits),
            _ => None,
        }
    }
}

impl Fold {
    pub fn push(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// `top` and the nodes that it reads, operands first.
    pub fn under(&self, top: usize) -> Vec<usize> {
        let mut is_reached = vec![false; self.nodes.len()];
        let mut pending = vec![top];
        while let Some(index) = pending.pop() {
            if !std::mem::replace(&mut is_reached[index], true) {
                pending.extend(&self.nodes[index].operands);
            }
        }
        (0..self.nodes.len()).filter(|&index| is_reached[index]).collect()
    }

    pub fn pattern(&self) -> Vec<usize> {
        self.under(self.root)
    }

    /// The nodes that only the result has.
    pub fn new_nodes(&self) -> Vec<usize> {
        let pattern = self.pattern();
        self.under(self.result).into_iter().filter(|index| !pattern.contains(index)).collect()
    }

    pub fn variables(&self) -> Vec<usize> {
        let is_variable = |&index: &usize| self.nodes[index].kind == Kind::Variable;
        self.pattern().into_iter().filter(is_variable).collect()
    }

    /// How many instructions `top` takes.
    pub fn size(&self, top: usize) -> usize {
        self.under(top).into_iter().filter(|&index| self.nodes[index].op().is_some()).count()
    }

    /// Has the result read `new` wherever it reads `old`.
    fn redirect(&mut self, old: usize, new: usize) {
        for user in self.new_nodes().into_iter().filter(|&user| user != new) {
            let operands = self.nodes[user].operands.iter_mut();
            operands.filter(|operand| **operand == old).for_each(|operand| *operand = new);
        }
        if self.result == old {
            self.result = new;
        }
    }

    /// Whether two operations compute the same, flags aside.
    fn are_alike(&self, a: &Node, b: &Node) -> bool {
        let is_same = |(&a, &b): (&usize, &usize)| {
            a == b || self.nodes[a].constant().is_some() && self.nodes[a] == self.nodes[b]
        };
        let commutes = a.operands.len() == 2 && a.op().is_some_and(Op::is_commutative);
        (&a.kind, a.ty) == (&b.kind, b.ty)
            && (a.operands.iter().zip(&b.operands).all(is_same)
                || commutes && a.operands.iter().zip(b.operands.iter().rev()).all(is_same))
    }

    /// The same fold, whose result keeps the instructions that the pattern already has.
    pub fn shared(mut self) -> Fold {
        let inner: Vec<usize> = self.pattern().into_iter().filter(|&x| x != self.root).collect();
        for new in self.new_nodes() {
            let node = &self.nodes[new];
            let is_twin = |&&old: &&usize| self.are_alike(&self.nodes[old], node);
            if let Some(&old) = inner.iter().find(is_twin).filter(|_| node.op().is_some()) {
                self.redirect(new, old);
            }
        }
        self
    }

    /// The matched operations that the result reads directly.
    pub fn kept(&self) -> Vec<usize> {
        let new = self.new_nodes();
        let is_read = |index| {
            self.result == index || new.iter().any(|&x| self.nodes[x].operands.contains(&index))
        };
        let is_operation = |index: usize| matches!(self.nodes[index].kind, Kind::Operation(..));
        self.pattern().into_iter().filter(|&index| is_operation(index) && is_read(index)).collect()
    }

    pub fn weakened(mut self, kept: &[usize]) -> Fold {
        for &index in kept {
            let weak = self.push(Node::new(Kind::Weaken, &[index], self.nodes[index].ty));
            self.redirect(index, weak);
        }
        self
    }
}
