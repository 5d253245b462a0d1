//! Shrinking a wrong pair.

use std::time::Instant;

use theriac_explore::{PairModule, Reduction, TimedChecker};
use theriac_verify::{Options, Side, verify};

use super::{Checker, Pair, pair_module};

/// A small pair that is wrong in the same way as a larger one.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reduced {
    /// The text of a module with both functions.
    pub module: String,
    /// How many instructions the two functions had.
    pub instructions_before: usize,
    /// How many they have now.
    pub instructions_after: usize,
    /// False if time ran out while there were edits left to try.
    pub is_complete: bool,
}

impl Checker {
    /// Shrinks a wrong pair, within the timeout. The result is `None` if the pair is not refuted
    /// once both functions share one module.
    ///
    /// ```
    /// use theriac::{Checker, Module, Pair};
    ///
    /// let module = Module::parse("pair.ll", "
    ///     define i8 @src(i8 %x) {\n %y = xor i8 %x, 5\n %r = add i8 %y, 1\n ret i8 %r\n }
    ///     define i8 @tgt(i8 %x) {\n %y = xor i8 %x, 5\n %r = add nsw i8 %y, 1\n ret i8 %r\n }")?;
    /// let reduced = Checker::new().reduce(Pair::new((&module, "src"), (&module, "tgt"))?);
    /// assert!(!reduced.unwrap().module.contains("xor"));
    /// # Ok::<(), theriac::Error>(())
    /// ```
    pub fn reduce(&self, pair: Pair) -> Option<Reduced> {
        let small = reduction(pair.source, pair.target, &self.options)?;
        Some(Reduced {
            module: pair_module::text(&small.pair),
            instructions_before: instructions([pair.source, pair.target]),
            instructions_after: instructions(small.pair.sides()),
            is_complete: small.is_complete,
        })
    }
}

/// The smallest pair found that is still wrong, or `None` if the two are not wrong in one module.
pub(crate) fn reduced(source: Side, target: Side, options: &Options) -> Option<PairModule> {
    reduction(source, target, options).map(|reduction| reduction.pair)
}

fn reduction(source: Side, target: Side, options: &Options) -> Option<Reduction> {
    let start = Instant::now();
    let whole = pair_module::of(source, target)?;
    let refute =
        |pair: &PairModule| verify(pair.sides()[0], pair.sides()[1], options).counterexample;
    let example = *refute(&whole)?;
    let mismatch = example.mismatch;
    let timeout = options.timeout.saturating_sub(start.elapsed());
    let small = theriac_explore::reduce(
        &whole,
        example,
        &TimedChecker::new(&Options { timeout, ..options.clone() }),
    );
    // The user will check the result, so it must be wrong to the verifier as it is to the reducer.
    let is_wrong = refute(&small.pair).is_some_and(|found| found.mismatch <= mismatch);
    Some(if is_wrong { small } else { Reduction { pair: whole, is_complete: false } })
}

fn instructions(sides: [Side; 2]) -> usize {
    sides.iter().map(|side| side.function.all_insts().count()).sum()
}
