//! The cost of whole functions.

use crate::{Error, Module};
use rayon::prelude::*;
use std::borrow::Cow;
use std::iter::Sum;
use theriac_cost::{Model, Target, TargetError};
use theriac_ir::View;

pub use theriac_cost::CostKind;

/// The target of a module that names none.
const DEFAULT_TRIPLE: &str = "x86_64--";

/// Estimates what functions cost on an x86-64 CPU, in the units of LLVM's cost model.
///
/// ```
/// use theriac::{CostKind, CostModel, Module};
///
/// let module = Module::parse("bits.ll", "
///     define i64 @bits(i64 %x) {
///       %r = call i64 @llvm.ctpop.i64(i64 %x)
///       ret i64 %r
///     }")?;
/// let plain = CostModel::new().function_costs(&module)?;
/// let with_popcnt = CostModel::new().features("+popcnt").function_costs(&module)?;
/// assert_eq!(plain[0].0, "@bits");
/// assert!(with_popcnt[0].1.get(CostKind::Throughput) < plain[0].1.get(CostKind::Throughput));
/// # Ok::<(), theriac::Error>(())
/// ```
#[doc(alias = "TargetTransformInfo")]
#[derive(Clone, Debug, Default)]
pub struct CostModel {
    cpu: Option<String>,
    features: String,
}

/// The sum of the costs of some instructions, each counted once.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Cost {
    priced: theriac_cost::Cost,
    unpriced: usize,
}

impl Cost {
    /// The cost of one kind.
    pub fn get(self, kind: CostKind) -> i64 {
        self.priced.get(kind)
    }

    /// How many of the instructions x86 cannot run. They add nothing to the cost.
    pub fn unpriced(self) -> usize {
        self.unpriced
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Cost>>(costs: I) -> Cost {
        costs.fold(Cost::default(), |sum, cost| Cost {
            priced: sum.priced + cost.priced,
            unpriced: sum.unpriced + cost.unpriced,
        })
    }
}

impl CostModel {
    /// A model that prices each function for the CPU and the features that the function names.
    pub fn new() -> CostModel {
        CostModel::default()
    }

    /// Prices every function for this CPU, whatever CPU and features it names.
    pub fn cpu(mut self, cpu: &str) -> CostModel {
        self.cpu = Some(cpu.to_owned());
        self
    }

    /// Adds or removes features, with a list such as `+popcnt,-avx`.
    pub fn features(mut self, features: &str) -> CostModel {
        self.features = features.to_owned();
        self
    }

    /// The name, with its `@`, and the cost of each function that has a body. It is an error if the
    /// module is for another architecture, or if a CPU is unknown.
    pub fn function_costs(&self, module: &Module) -> Result<Vec<(String, Cost)>, Error> {
        let (mut cx, functions) = (Cow::Borrowed(&module.ir.context), &module.ir.functions);
        if cx.triple.is_empty() {
            cx.to_mut().triple = DEFAULT_TRIPLE.into();
        }
        let mut unnamed = 0..;
        let names = functions.iter().map(|function| match &*cx.global(function.id()).name {
            b"" => format!("@{}", unnamed.next().unwrap_or(0)),
            name => format!("@{}", name.escape_ascii()),
        });
        let costs: Vec<_> =
            functions.par_iter().map(|function| self.price(View::new(&cx, function))).collect();
        let costs = costs.into_iter().map(|cost| cost.map_err(|error| Error::new(error, None)));
        names.zip(costs).map(|(name, cost)| Ok((name, cost?))).collect()
    }

    fn price(&self, function: View) -> Result<Cost, TargetError> {
        let model = Model::new(Target::overriding(function, self.cpu.as_deref(), &self.features)?);
        let cost = |inst| {
            let priced = model.instruction(function, inst);
            Cost { priced: priced.unwrap_or_default(), unpriced: usize::from(priced.is_none()) }
        };
        Ok(function.all_insts().map(cost).sum())
    }
}
