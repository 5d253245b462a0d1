//! Terms whose widths only stand for other widths.

use crate::term::{Kind, Node};
use crate::{Term, Terms};

impl Terms {
    /// The widest terms that [`Terms::verbatim`] takes to have just their width.
    pub const NARROW: u32 = 4;

    /// Terms that are simplified only in ways that hold whatever the widths past
    /// [`Terms::NARROW`] are. Even `1 + 1` stays as it is, since at one bit it is 0.
    pub fn verbatim() -> Terms {
        let mut terms = Terms::new();
        terms.is_verbatim = true;
        terms
    }

    pub fn is_verbatim(&self) -> bool {
        self.is_verbatim
    }

    pub(crate) fn make_verbatim(&self, node: Node) -> Term {
        let [a, b, c] = node.args;
        let is_narrow = |&term: &Term| self.width(term) <= Terms::NARROW;
        let simpler = match node.kind {
            Kind::Not if self.negated(a).is_some() => self.negated(a),
            Kind::And if a == b || b == Term::TRUE => Some(a),
            Kind::And if b == Term::FALSE => Some(b),
            Kind::Eq if a == b => Some(Term::TRUE),
            Kind::Eq if b == Term::TRUE => Some(a),
            Kind::Ite if b == Term::TRUE && c == Term::FALSE => Some(a),
            Kind::Ite if a == Term::TRUE || b == c => Some(b),
            Kind::Ite if a == Term::FALSE => Some(c),
            _ if node.width <= Terms::NARROW && node.operands().iter().all(is_narrow) => {
                self.fold(&node)
            }
            _ => None,
        };
        simpler.unwrap_or_else(|| self.intern(node))
    }
}
