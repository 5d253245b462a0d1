//! Finds the folds that optimized IR still lacks, as `theriac mine` does.
//!
//! ```
//! use theriac::{Module, mine::Miner};
//!
//! let module = Module::parse("halves.ll", "
//!     define i8 @whole(i8 %x) {
//!       %odd = and i8 %x, 1
//!       %even = and i8 %x, -2
//!       %sum = add i8 %odd, %even
//!       ret i8 %sum
//!     }")?;
//! let mined = Miner::new().min_count(1).mine(&[&module], |_| ());
//! assert_eq!((mined.rules[0].fires, mined.rules[0].saves), (1, 3));
//! assert_eq!(mined.rules[0].place.instruction, "%sum");
//! # Ok::<(), theriac::Error>(())
//! ```

use std::fmt;
use std::time::Duration;

use serde_json::json;
use theriac_explore::MiningOptions;
use theriac_ir::View;
use theriac_rules::FORMAT_VERSION;
use theriac_text::FunctionText;

use crate::Module;
use crate::generalize::commented;

/// Searches modules for expressions that have cheaper equivalents.
#[derive(Clone, Debug)]
pub struct Miner(MiningOptions);

/// How far a run has come.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Progress {
    /// What it is doing: `collecting`, `searching`, `generalizing` or `counting`.
    pub stage: &'static str,
    /// How many modules, expressions, folds or rules of this stage are done.
    pub done: usize,
    /// How many the stage has.
    pub total: usize,
}

/// An instruction in one of the modules.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Place {
    /// The name that the module was read under.
    pub file: String,
    /// The function, as in `@main`.
    pub function: String,
    /// The instruction's value, as in `%sum` or `%7`.
    pub instruction: String,
}

/// A proven rule. It displays as a part of a rule file, under a comment with its counts.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct MinedRule {
    /// Its name, which no other rule of the run has.
    pub name: String,
    /// The rule, under a comment that says where it is proven.
    pub text: String,
    /// False if it is only for the constants and types that it was found at.
    pub is_general: bool,
    /// At how many instructions it applies, of those that no rule before it takes.
    pub fires: usize,
    /// How many instructions that removes, if each place is taken by itself.
    pub saves: isize,
    /// A place where it saves the most.
    pub place: Place,
}

/// The rules of a run, the one that fires most first. It displays as a rule file.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Mined {
    /// The rules.
    pub rules: Vec<MinedRule>,
    /// Whether some expressions were not searched, or some folds not generalized, for lack of time.
    pub is_cut_short: bool,
}

impl Default for Miner {
    fn default() -> Self {
        Miner(MiningOptions { timeout: Duration::from_secs(600), min_count: 3, shard: (0, 1) })
    }
}

impl Miner {
    /// With ten minutes, for rules that fire three times or more.
    pub fn new() -> Miner {
        Miner::default()
    }

    /// After about this long, gives the rules so far.
    pub fn timeout(self, timeout: Duration) -> Miner {
        Miner(MiningOptions { timeout, ..self.0 })
    }

    /// Leaves out the rules that fire less often than this.
    pub fn min_count(self, min_count: usize) -> Miner {
        Miner(MiningOptions { min_count, ..self.0 })
    }

    /// Searches only one of `count` parts of the expressions. The counts are still over all modules.
    ///
    /// # Panics
    /// If `number` is not between 1 and `count`.
    pub fn shard(self, number: usize, count: usize) -> Miner {
        assert!((1..=count).contains(&number), "there is no shard {number} of {count}");
        Miner(MiningOptions { shard: (number - 1, count), ..self.0 })
    }

    /// `on_progress` is called often, from any thread.
    pub fn mine(&self, modules: &[&Module], on_progress: impl Fn(Progress) + Sync) -> Mined {
        let modules: Vec<_> = modules.iter().map(|module| &module.ir).collect();
        let report = |stage, done, total| on_progress(Progress { stage, done, total });
        let (found, is_cut_short) = theriac_explore::mine(&modules, &self.0, &report);
        let rules = found.into_iter().map(|found| {
            let (module, place) = (modules[found.place.module as usize], found.place);
            let view = View::new(&module.context, &module.functions[place.function as usize]);
            let names = FunctionText::new(view);
            MinedRule {
                name: found.rule.rule.name.clone(),
                text: commented(&found.rule),
                is_general: found.is_general,
                fires: found.fires,
                saves: found.saves,
                place: Place {
                    file: module.context.identifier.to_string(),
                    function: names.value(view.id()),
                    instruction: names.value(place.inst),
                },
            }
        });
        Mined { rules: rules.collect(), is_cut_short }
    }
}

impl MinedRule {
    /// The object that `theriac mine --json` prints, on one line.
    pub fn to_json(&self) -> String {
        let MinedRule { name, text, is_general, fires, saves, place } = self;
        let Place { file, function, instruction } = place;
        let place = json!({ "file": file, "function": function, "instruction": instruction });
        json!({
            "rule": name, "fires": fires, "saves": saves, "general": is_general, "place": place,
            "text": text,
        })
        .to_string()
    }
}

impl fmt::Display for MinedRule {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let MinedRule { text, fires, saves, place: Place { file, function, instruction }, .. } =
            self;
        // A line break in a file's name must not end the comment.
        let file = file.replace(['\n', '\r'], " ");
        writeln!(out, "# Fires: {fires}. Instructions saved: {saves}.")?;
        write!(out, "# As at {instruction} of {function} in {file}\n{text}")
    }
}

impl fmt::Display for Mined {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(out, "version {FORMAT_VERSION}")?;
        self.rules.iter().try_for_each(|rule| write!(out, "\n{rule}"))
    }
}
