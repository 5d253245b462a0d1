//! Regroups an expression so that its invariant operands are combined ahead of the loop.

use super::Licm;
use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::Value;

impl Licm<'_, '_> {
    pub(super) fn reassociate(&mut self, inst: Value) -> bool {
        use Op::*;
        match self.editor.op(inst) {
            GetElementPtr => self.swap_offsets(inst),
            Add | Mul | And | Or | Xor | FAdd | FMul => self.regroup(inst),
            _ => None,
        }
        .is_some()
    }

    /// Splits the operands of a commutative operation into one that varies and one that does not.
    fn variant_and_invariant(&self, inst: Value, op: Op) -> Option<(Value, Value)> {
        let [left, right] = self.editor.matches(inst, op)?;
        match (self.is_invariant(left), self.is_invariant(right)) {
            (false, true) => Some((left, right)),
            (true, false) => Some((right, left)),
            _ => None,
        }
    }

    /// (x op a) op b -> x op (a op b)
    fn regroup(&mut self, outer: Value) -> Option<()> {
        let op = self.editor.op(outer);
        let (inner, second) = self.variant_and_invariant(outer, op)?;
        let (variant, first) = self.variant_and_invariant(inner, op)?;
        let common = self.editor.flags(outer) & self.editor.flags(inner);
        let flags = match op {
            Op::FAdd | Op::FMul => {
                let is_allowed = common.contains(Flags::REASSOC | Flags::NSZ)
                    && !self.editor.view().is_strict(op);
                // The new partial result may overflow where neither old one did.
                is_allowed.then_some(common - Flags::NNAN - Flags::NINF)?
            }
            Op::Add => common.when(common.contains(Flags::NUW)),
            _ => common & Flags::DISJOINT,
        };
        // Two constants are left for `instcombine`, which folds them.
        (self.editor.has_one_use(inner) && (first.is_local() || second.is_local())).then_some(())?;
        let end = self.preheader_end();
        let invariant = self.editor.before(end).located(None).binary(op, flags, first, second);
        self.editor.names().derive_name(invariant, outer, ".invariant");
        let result = self.editor.before(outer).binary(op, flags, variant, invariant);
        self.finish_regrouping(outer, inner, result);
        Some(())
    }

    /// gep (gep p, x), a -> gep (gep p, a), x
    fn swap_offsets(&mut self, outer: Value) -> Option<()> {
        let view = self.editor.view();
        let inner = view.operand(outer, 0);
        let indices = |gep| -> SmallVec<[Value; 4]> { view.operands(gep)[1..].into() };
        (view.op(inner) == Op::GetElementPtr && view.has_one_use(inner)).then_some(())?;
        let (base, variant, invariant) = (view.operand(inner, 0), indices(inner), indices(outer));
        // A constant offset costs nothing at the end of an address.
        let is_worthwhile = view.ty(outer).is_pointer()
            && self.is_invariant(base)
            && !self.is_invariant(inner)
            && !variant.iter().all(|&index| self.is_invariant(index))
            && invariant.iter().all(|&index| self.is_invariant(index))
            && invariant.iter().any(|index| index.is_local());
        is_worthwhile.then_some(())?;
        // Only if both offsets point the same way does the new address lie between the old ones.
        let common = view.flags(outer) & view.flags(inner);
        let is_forward = common.contains(Flags::NUW)
            || variant.iter().chain(&invariant).all(|&index| self.query().is_non_negative(index));
        let flags = common.when(is_forward);
        let (ty, details) = (view.ty(outer), [outer, inner].map(|gep| view.detail(gep)));
        let end = self.preheader_end();
        let mut gep = |before, detail, base, mut operands: SmallVec<[Value; 4]>| {
            operands.insert(0, base);
            self.editor.before(before).build(Op::GetElementPtr, ty, flags, detail, &operands)
        };
        let start = gep(end, details[0], base, invariant);
        let result = gep(outer, details[1], start, variant);
        self.editor.names().derive_name(start, outer, ".invariant");
        self.finish_regrouping(outer, inner, result);
        Some(())
    }

    fn finish_regrouping(&mut self, outer: Value, inner: Value, result: Value) {
        self.editor.names().derive_name(result, outer, ".reass");
        self.editor.replace(outer, result);
        self.editor.erase(inner);
    }
}
