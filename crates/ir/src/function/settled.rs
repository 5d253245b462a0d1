//! Which instructions a later pass need not try to rewrite again. This is only a hint: a wrong
//! answer loses a fold, never soundness.

use super::Function;
use crate::Value;

impl Function {
    /// Notes that no peephole applies anywhere in the function as it is now.
    pub fn settle(&mut self) {
        self.nodes.iter_mut().for_each(|node| node.is_edited = false);
        self.has_settled = true;
    }

    /// Forgets that note, as when other rules are about to be used.
    pub fn unsettle(&mut self) {
        self.has_settled = false;
    }

    /// Whether `inst`, its operands and theirs are all as they were at [`Function::settle`].
    #[inline]
    pub fn is_settled(&self, inst: Value) -> bool {
        let is_unedited = |value: &Value| self.node(*value).is_none_or(|node| !node.is_edited);
        let with_operands = |value: &Value| {
            is_unedited(value) && self.operands(*value).iter().take(4).all(is_unedited)
        };
        self.has_settled && is_unedited(&inst) && self.operands(inst).iter().all(with_operands)
    }
}
