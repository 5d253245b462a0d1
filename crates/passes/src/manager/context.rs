//! What a pass is given beside the IR.

use super::{Analysis, Params, Settings, Worker};
use std::sync::Arc;
use theriac_ir::{DominatorTree, Fixpoint, Function, View};

/// Gives a pass its options and its analyses, and takes what it has to say.
pub struct PassContext<'a> {
    pub params: &'a Params,
    pub settings: &'a Settings,
    pub(crate) pass: &'static str,
    pub(crate) worker: &'a mut Worker,
}

impl PassContext<'_> {
    /// The dominator tree as the function is now; rebuilt only if a block or an edge has changed.
    pub fn dominators(&mut self, function: &Function) -> Arc<DominatorTree> {
        self.worker.analyses.dominators.tree(function).clone()
    }

    /// An analysis of the function as it is now; computed only if the cached one is out of date.
    #[doc(alias = "getResult")]
    pub fn analysis<A: Analysis>(&mut self, function: View) -> Arc<A> {
        self.worker.analyses.get(function)
    }

    /// The point at which `instcombine` last finished with this function in this stage.
    pub fn fixpoint(&mut self) -> &mut Fixpoint {
        &mut self.worker.fixpoint
    }

    /// Lends this thread's one `T`, as the last borrower left it, to save allocating it anew.
    pub fn with_scratch<T: Default + Send + 'static, R>(
        &mut self,
        work: impl FnOnce(&mut Self, &mut T) -> R,
    ) -> R {
        let kept = self.worker.scratch.iter().position(|scratch| scratch.is::<T>());
        let kept = kept.and_then(|index| self.worker.scratch.swap_remove(index).downcast().ok());
        let mut scratch: Box<T> = kept.unwrap_or_default();
        let result = work(self, &mut scratch);
        self.worker.scratch.push(scratch);
        result
    }

    /// Adds to a line of `-stats`, such as "instructions erased".
    #[inline]
    pub fn count(&mut self, what: &str, amount: usize) {
        if self.settings.stats && amount > 0 {
            *self.worker.report.counts.entry((self.pass, what.to_owned())).or_default() +=
                amount as u64;
        }
    }

    /// Text for the user. It comes out in the order of the functions.
    pub fn messages(&mut self) -> &mut String {
        &mut self.worker.report.messages
    }

    /// Makes the run fail, with the first such cause in the order of the functions.
    pub fn fail(&mut self, cause: String) {
        self.worker.report.error.get_or_insert(cause);
    }
}
