//! The cache of analyses. Every edit advances a function's version, and a result is used only at
//! the version for which it was computed, so no pass has to say what it preserves.

use std::any::Any;
use std::sync::Arc;
use theriac_ir::{DominatorCache, Function, GlobalId, LoopForest, View};

/// Something that is computed from one function and can be cached.
pub trait Analysis: Any + Send + Sync {
    /// The counter that changes whenever the result may: [`Function::version`], or
    /// [`Function::cfg_version`] for a result that depends only on blocks and edges.
    fn version(function: &Function) -> u64;

    fn compute(function: View, analyses: &mut Analyses) -> Self;
}

impl Analysis for LoopForest {
    fn version(function: &Function) -> u64 {
        function.cfg_version()
    }

    fn compute(function: View, analyses: &mut Analyses) -> LoopForest {
        LoopForest::new(&function, analyses.dominators.tree(&function))
    }
}

struct Cached {
    function: GlobalId,
    version: u64,
    result: Arc<dyn Any + Send + Sync>,
}

/// The analyses of the functions in one thread's batch.
#[doc(alias = "FunctionAnalysisManager")]
#[derive(Default)]
pub struct Analyses {
    /// Dominator trees are asked for so often that they have a cache that reuses their memory.
    pub dominators: DominatorCache,
    /// The other results, for each position in the batch.
    cached: Vec<Vec<Cached>>,
    position: usize,
}

impl Analyses {
    /// Turns to the function at this position of the batch. The others keep their results.
    #[inline]
    pub(super) fn switch_to(&mut self, position: usize) {
        self.dominators.switch_to(position);
        self.position = position;
    }

    /// The result for the function as it is now.
    pub fn get<A: Analysis>(&mut self, function: View) -> Arc<A> {
        self.cached.resize_with(self.cached.len().max(self.position + 1), Vec::new);
        let (id, version) = (function.id(), A::version(&function));
        let cached = &mut self.cached[self.position];
        if let Some(index) = cached.iter().position(|entry| entry.result.is::<A>()) {
            if (cached[index].function, cached[index].version) == (id, version) {
                return cached[index].result.clone().downcast().expect("it has this type");
            }
            cached.swap_remove(index);
        }
        let result = Arc::new(A::compute(function, self));
        self.cached[self.position].push(Cached { function: id, version, result: result.clone() });
        result
    }
}
