//! The checker: its settings, and the verdict on one pair.

mod example;
mod explore;
mod json;
mod memory;
mod modules;
mod outcome;
pub(crate) mod pair;
pub(crate) mod pair_module;
mod reduce;
mod text;

use std::time::Duration;

pub use explore::Exploration;
pub use modules::ModulePair;
pub use outcome::{Difference, Outcome, Verdict};
pub use pair::{Pair, Selection};
pub use reduce::Reduced;
pub(crate) use reduce::reduced;

use crate::{Error, Module};

/// Checks whether one function refines another: whether all that the target can do is something
/// that the source allows.
///
/// ```
/// use theriac::{Checker, Module, Verdict};
///
/// let pair = Module::parse("halve.ll", "
///     define i8 @src(i8 %x) {
///       %r = sdiv i8 %x, 2
///       ret i8 %r
///     }
///     define i8 @tgt(i8 %x) {
///       %r = ashr i8 %x, 1
///       ret i8 %r
///     }")?;
/// let outcome = Checker::new().check((&pair, "src"), (&pair, "tgt"))?;
/// assert_eq!(outcome.verdict, Verdict::Wrong);
/// assert!(outcome.arguments[0].starts_with("i8 -"));
/// # Ok::<(), theriac::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Checker {
    pub(crate) options: theriac_verify::Options,
}

impl Checker {
    /// With the defaults of `theriac verify`: 20 seconds and 2 GiB for a pair, and loops unrolled
    /// ever deeper for about a second, or until every block is reached.
    pub fn new() -> Checker {
        Checker::default()
    }

    /// Answers [`Verdict::Unknown`] after this long.
    pub fn timeout(mut self, limit: Duration) -> Checker {
        (self.options.timeout, self.options.query_timeout) = (limit, limit);
        self
    }

    /// Gives up on one question to the solver after this long. Set it after [`Checker::timeout`].
    pub fn query_timeout(mut self, limit: Duration) -> Checker {
        self.options.query_timeout = limit;
        self
    }

    /// Answers [`Verdict::Unknown`] rather than use more memory than this, by an estimate.
    pub fn max_memory(mut self, bytes: usize) -> Checker {
        self.options.max_memory = bytes;
        self
    }

    /// Has every check in this process answer [`Verdict::Unknown`] once three quarters of `bytes`
    /// are resident. Only the first call counts.
    pub fn limit_process_memory(bytes: usize) {
        memory::cap(bytes);
    }

    /// Lets each loop go round again exactly this often.
    pub fn unroll(self, times: u32) -> Checker {
        self.unroll_each(Some(times), Some(times))
    }

    /// As [`Checker::unroll`], for each side on its own. `None` leaves the bound to the checker.
    pub fn unroll_each(mut self, source: Option<u32>, target: Option<u32>) -> Checker {
        self.options.unroll = [source, target];
        self
    }

    /// Whether arguments, the caller's memory and the results of calls may have undef bits. By
    /// default they may.
    pub fn undef_inputs(mut self, allowed: bool) -> Checker {
        self.options.undef_inputs = allowed;
        self
    }

    /// Whether arguments may be poison. By default they may.
    pub fn poison_inputs(mut self, allowed: bool) -> Checker {
        self.options.poison_inputs = allowed;
        self
    }

    /// Whether to check even two functions that differ only in the names of their values.
    pub fn always_verify(mut self, always: bool) -> Checker {
        self.options.always_verify = always;
        self
    }

    /// Whether to go straight to the solver, without first running the pair on a few inputs.
    pub fn solve_only(mut self, only: bool) -> Checker {
        self.options.runs_first = !only;
        self
    }

    /// Whether the target may rest on what other functions do. By default it may: callees are read,
    /// and a local function need only be right for its callers. A function pass may not.
    pub fn across_functions(mut self, allowed: bool) -> Checker {
        self.options.across_functions = allowed;
        self
    }

    /// Whether to fill in [`Outcome::queries`].
    pub fn keep_queries(mut self, keep: bool) -> Checker {
        self.options.keep_queries = keep;
        self
    }

    /// Each side is a module and the name of a function in it, without the `@`. It is an error if
    /// one is not defined, or if their signatures differ.
    pub fn check(
        &self,
        source: (&Module, &str),
        target: (&Module, &str),
    ) -> Result<Outcome, Error> {
        Ok(self.check_pair(Pair::new(source, target)?))
    }

    /// Checks that the target refines the source.
    pub fn check_pair(&self, pair: Pair) -> Outcome {
        Outcome::new(pair, theriac_verify::verify(pair.source, pair.target, &self.options), false)
    }

    /// Checks that the source refines the target.
    pub fn check_reverse(&self, pair: Pair) -> Outcome {
        let [source, target] = self.options.unroll;
        let options = self.clone().unroll_each(target, source).options;
        let reversed = Pair { source: pair.target, target: pair.source };
        Outcome::new(reversed, theriac_verify::verify(pair.target, pair.source, &options), true)
    }

    /// How two modules differ outside the bodies of their functions. One module can stand in for
    /// another only if there is no such difference, and each pair of functions is correct.
    ///
    /// ```
    /// use theriac::{Checker, Module};
    ///
    /// let before = Module::parse("a.ll", "@count = global i8 1")?;
    /// let after = Module::parse("b.ll", "@count = global i8 2")?;
    /// let differences = Checker::new().outside_differences(&before, &after);
    /// assert_eq!(differences[0].global.as_deref(), Some("count"));
    /// # Ok::<(), theriac::Error>(())
    /// ```
    pub fn outside_differences(&self, source: &Module, target: &Module) -> Vec<Difference> {
        self.compare(source, target).outside_differences()
    }

    /// Prepares to check many pairs of two modules, which [`Checker::check_pair`] does anew each time.
    pub fn compare<'a>(&self, source: &'a Module, target: &'a Module) -> ModulePair<'a> {
        ModulePair(theriac_verify::ModulePair::new(&source.ir, &target.ir, &self.options))
    }
}
