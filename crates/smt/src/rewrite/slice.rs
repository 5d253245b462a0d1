//! Extraction, concatenation and sign extension.

use crate::term::{Kind, Node};
use crate::{Term, Terms};

impl Terms {
    pub(super) fn rewrite_extract(&self, a: Term, low: u32, width: u32) -> Option<Term> {
        let node = self.node(a);
        let [x, y, z] = node.args;
        if width == node.width {
            return Some(a);
        }
        let part = |term| self.extract(term, low, width);
        let is_uniform = |term| {
            self.is_const(term)
                && self.as_const(part(term)).is_some_and(|bits| bits.sign_bits() == width)
        };
        let in_parts = || self.make(Node::new(node.kind, width, &[part(x), part(y)]));
        Some(match node.kind {
            Kind::Extract { low: offset } => self.extract(x, offset + low, width),
            Kind::Concat => self.extract_from_concat(a, low, width),
            Kind::Not => self.not(part(x)),
            Kind::SignExtend => {
                let low = low.min(self.width(x) - 1);
                self.sext(self.extract(x, low, width.min(self.width(x) - low)), width)
            }
            Kind::And | Kind::Xor if low == 0 || is_uniform(y) => in_parts(),
            Kind::Add | Kind::Sub | Kind::Mul if low == 0 => in_parts(),
            Kind::Mul => {
                let shift = self.as_const(y)?.exact_log2()?;
                part(self.concat(self.trunc(x, node.width - shift), self.zero(shift)))
            }
            Kind::Ite if low == 0 && (self.is_const(y) || self.is_const(z)) => {
                self.ite(x, part(y), part(z))
            }
            Kind::Reverse { unit } if low / unit == (low + width - 1) / unit => {
                self.extract(x, node.width - (low / unit + 1) * unit + low % unit, width)
            }
            _ => return None,
        })
    }

    fn extract_from_concat(&self, mut whole: Term, mut low: u32, width: u32) -> Term {
        while let Some([upper, lower, _]) = self.operands_of(Kind::Concat, whole) {
            let split = self.width(lower);
            if low + width <= split {
                whole = lower;
            } else if low >= split {
                (whole, low) = (upper, low - split);
            } else if width == self.width(whole) {
                return whole;
            } else {
                let upper = self.trunc(upper, low + width - split);
                return self.concat(upper, self.extract(lower, low, split - low));
            }
        }
        self.extract(whole, low, width)
    }

    pub(super) fn rewrite_concat(&self, high: Term, low: Term) -> Option<Term> {
        if let Some(joined) = self.join(high, low) {
            return Some(joined);
        }
        if let Some([upper, lower, _]) = self.operands_of(Kind::Concat, low)
            && let Some(joined) = self.join(high, upper)
        {
            return Some(self.concat(joined, lower));
        }
        if let Some([upper, lower, _]) = self.operands_of(Kind::Concat, high)
            && let Some(joined) = self.join(lower, low)
        {
            return Some(self.concat(upper, joined));
        }
        if self.width(low) == 1 && self.is_const(high) {
            let [then, other] = [Term::TRUE, Term::FALSE].map(|bit| self.concat(high, bit));
            return Some(self.ite(low, then, other));
        }
        match (self.negated(high), self.negated(low), self.as_ite(high), self.as_ite(low)) {
            (Some(high), Some(low), ..) => Some(self.not(self.concat(high, low))),
            (.., Some([c, a, b]), Some([d, x, y])) if c == d => {
                Some(self.ite(c, self.concat(a, x), self.concat(b, y)))
            }
            _ => None,
        }
    }

    /// One term for two constants, or for two adjacent parts of the same term.
    fn join(&self, high: Term, low: Term) -> Option<Term> {
        let node = self.node(high);
        match node.kind {
            Kind::Const => Some(self.constant(self.as_const(high)?.concat(&self.as_const(low)?))),
            Kind::Extract { low: split } => {
                let (whole, low_width) = (node.args[0], self.width(low));
                let start = split.checked_sub(low_width)?;
                (self.extract(whole, start, low_width) == low)
                    .then(|| self.extract(whole, start, low_width + node.width))
            }
            _ => None,
        }
    }

    pub(super) fn rewrite_sext(&self, a: Term, width: u32) -> Option<Term> {
        let node = self.node(a);
        match node.kind {
            _ if width == node.width => Some(a),
            _ if node.width == 1 => Some(self.ite(a, self.ones(width), self.zero(width))),
            _ if self.known(a).zeros.is_negative() => Some(self.zext(a, width)),
            Kind::SignExtend => Some(self.sext(node.args[0], width)),
            Kind::Not => Some(self.not(self.sext(node.args[0], width))),
            _ => None,
        }
    }
}
