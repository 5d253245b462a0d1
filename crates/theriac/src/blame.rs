//! Finding the first pass of LLVM's `opt` that miscompiles each function of a file.
//!
//! ```no_run
//! use theriac::blame::{Blame, Opt};
//! use theriac::{Checker, Verdict};
//!
//! let blame = Blame::new(Opt::new("opt-22"), "default<O2>", Checker::new())?;
//! let (findings, _trouble) = blame.run(&std::fs::read("input.ll")?);
//! for finding in findings.iter().filter(|finding| finding.verdict == Some(Verdict::Wrong)) {
//!     println!("{} breaks {}", finding.pass, finding.function);
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod evidence;
mod opt;
mod passes;

use std::collections::HashMap;
use std::time::Duration;

use rayon::prelude::*;
use theriac_ir::Module;
use theriac_verify::{Options, Side, same_signatures, verify};

use crate::checker::pair::spelled;
use crate::{Checker, Error, Verdict};
pub use evidence::Evidence;
use evidence::gather;
pub use opt::{Opt, Trouble};
use passes::{Pass, dumps, name_of};

/// Runs one of opt's pipelines, and checks each change that each of its passes makes.
#[derive(Clone, Debug)]
pub struct Blame {
    opt: Opt,
    pipeline: String,
    /// This is empty if opt cannot list its passes.
    passes: Vec<Pass>,
    options: Options,
    reduce_time: Duration,
}

/// The worst that the pipeline does to a function.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Finding {
    /// The function as the IR spells it, such as `@f`.
    pub function: String,
    /// `None` if the function is not changed.
    pub verdict: Option<Verdict>,
    /// The pass whose change got that verdict, or nothing.
    pub pass: String,
    /// The grounds for the verdict, for people.
    pub reason: String,
    /// The passes whose changes to it depend on other functions.
    pub not_checked: Vec<String>,
    /// For a wrong change, a small pair that shows it.
    pub evidence: Option<Evidence>,
}

/// A module as opt printed it.
struct Stage {
    module: Module,
    /// The text of each function.
    bodies: Vec<String>,
    /// The attribute groups and the metadata.
    tables: String,
}

impl Stage {
    fn read(text: &[u8]) -> Result<Stage, Trouble> {
        let module = theriac_text::parse("opt's output", text).map_err(|error| {
            Trouble::Failed(format!(
                "opt's output cannot be read, at line {}: {}",
                error.line, error.message
            ))
        })?;
        let text = String::from_utf8_lossy(text);
        // Comments list predecessors, in an order that changes for no reason.
        let code = |line: &'_ str| {
            line.split("  ; preds = ").next().unwrap_or(line).trim_end().to_owned() + "\n"
        };
        let body =
            |rest: &str| rest.split("\n}\n").next().unwrap_or(rest).lines().map(code).collect();
        let tables = text
            .lines()
            .filter(|line| line.starts_with('!') || line.starts_with("attributes "))
            .collect();
        Ok(Stage { module, bodies: text.split("\ndefine ").skip(1).map(body).collect(), tables })
    }

    fn sides(&self) -> impl Iterator<Item = (Side<'_>, &str)> {
        let sides =
            self.module.functions.iter().map(|function| Side { module: &self.module, function });
        sides.zip(self.bodies.iter().map(|body| &**body))
    }
}

/// Without the numbers of attribute groups and metadata, which shift when other functions change.
fn unnumbered(body: &str) -> String {
    let pieces = body.split_inclusive(['#', '!']);
    pieces
        .map(|piece| piece.trim_start_matches(|character: char| character.is_ascii_digit()))
        .collect()
}

/// One pass's change to a module.
struct Change<'c> {
    pass: &'c str,
    is_on_functions: bool,
    /// Whether to check functions whose text is the same but for what their numbers refer to.
    is_thorough: bool,
    before: &'c Stage,
    after: &'c Stage,
}

impl Blame {
    /// It is an error if opt cannot be run, or if it refuses the pipeline or its flags.
    pub fn new(opt: Opt, pipeline: &str, checker: Checker) -> Result<Blame, Error> {
        let flag = format!("-passes={pipeline}");
        let dry_run = |more: &[&str]| {
            opt.run_on_input(&[&[&*flag, "-disable-output"], more].concat(), b"").output()
        };
        let passes = match dry_run(&["-print-pipeline-passes"]) {
            Ok(printed) => passes::listed(&String::from_utf8_lossy(&printed)),
            Err(_) => match dry_run(&[]) {
                Ok(_) => Vec::new(),
                Err(Trouble::Refused(why) | Trouble::Failed(why)) => {
                    return Err(Error::new(why, None));
                }
            },
        };
        // Only passes that see one function at a time are checked.
        let options = Options { across_functions: false, ..checker.options };
        let reduce_time = Duration::from_secs(2);
        Ok(Blame { opt, pipeline: pipeline.into(), passes, options, reduce_time })
    }

    /// Spends this long on reducing each wrong change. The default is two seconds.
    pub fn reduce_timeout(mut self, limit: Duration) -> Blame {
        self.reduce_time = limit;
        self
    }

    /// Gives a finding for each function of `input`, which is IR as text or bitcode. If the
    /// pipeline could not be followed to its end, it also says why.
    pub fn run(&self, input: &[u8]) -> (Vec<Finding>, Option<Trouble>) {
        let mut findings = Vec::new();
        let trouble = self.follow(input, &mut findings).err();
        for finding in findings
            .iter_mut()
            .filter(|finding| finding.verdict.is_none_or(|verdict| verdict >= Verdict::Bounded))
        {
            if trouble.is_some() {
                (finding.verdict, finding.reason, finding.pass) =
                    (Some(Verdict::Unknown), "the pipeline did not finish".into(), String::new());
            } else if let Some(first) = finding.not_checked.first() {
                let reason = "not checked: the change depends on other functions".into();
                (finding.verdict, finding.reason, finding.pass) =
                    (Some(Verdict::Unknown), reason, first.clone());
            }
        }
        (findings, trouble)
    }

    fn follow(&self, input: &[u8], findings: &mut Vec<Finding>) -> Result<(), Trouble> {
        // opt's own reading of the input is where the pipeline starts.
        let mut before = Stage::read(&self.opt.run_on_input(&["-S"], input).output()?)?;
        findings.extend(before.sides().map(|(side, _)| Finding {
            function: spelled(side),
            verdict: None,
            pass: String::new(),
            reason: String::new(),
            not_checked: Vec::new(),
            evidence: None,
        }));
        let passes = format!("-passes={}", self.pipeline);
        if let [only] = &self.passes[..] {
            let after = Stage::read(&self.opt.run_on_input(&["-S", &passes], input).output()?)?;
            self.check(
                &Change {
                    pass: &only.name,
                    is_on_functions: only.is_on_functions,
                    is_thorough: true,
                    before: &before,
                    after: &after,
                },
                findings,
            );
            return Ok(());
        }
        let finished = self.opt.run_on_input(
            &[&passes, "-disable-output", "-print-changed=quiet", "-print-module-scope"],
            input,
        );
        for dump in dumps(&String::from_utf8_lossy(&finished.stderr)) {
            // The last dump before a crash is followed by the crash's report.
            let after = match Stage::read(
                dump.module
                    .split("PLEASE submit a bug report")
                    .next()
                    .unwrap_or_default()
                    .as_bytes(),
            ) {
                Ok(after) => after,
                Err(unreadable) => return Err(finished.trouble.unwrap_or(unreadable)),
            };
            let is_same = |(a, b): (&String, &String)| unnumbered(a) == unnumbered(b);
            let is_thorough = before.bodies.iter().zip(&after.bodies).all(is_same);
            let pass = name_of(dump.class, &self.passes);
            self.check(
                &Change {
                    pass,
                    is_on_functions: dump.is_on_function,
                    is_thorough,
                    before: &before,
                    after: &after,
                },
                findings,
            );
            before = after;
        }
        finished.trouble.map_or(Ok(()), Err)
    }

    fn check(&self, change: &Change, findings: &mut [Finding]) {
        let [before, after] =
            [change.before, change.after].map(|stage| -> HashMap<String, (Side, &str)> {
                stage.sides().map(|entry| (spelled(entry.0), entry)).collect()
            });
        findings
            .iter_mut()
            .filter(|finding| finding.verdict != Some(Verdict::Wrong))
            .par_bridge()
            .for_each(|finding| {
                let (Some(&(source, old)), Some(&(target, new))) =
                    (before.get(&finding.function), after.get(&finding.function))
                else {
                    return;
                };
                let looks_same = unnumbered(old) == unnumbered(new);
                let refers_to_tables = old.contains(['#', '!']);
                let may_differ = change.is_thorough
                    && refers_to_tables
                    && (old != new || change.before.tables != change.after.tables);
                if looks_same && !may_differ {
                    return;
                }
                if change.is_on_functions && same_signatures(source, target) {
                    self.check_function(change.pass, [source, target], looks_same, finding);
                } else {
                    finding.skip(change.pass);
                }
            });
    }

    fn check_function(
        &self,
        pass: &str,
        [source, target]: [Side; 2],
        looks_same: bool,
        finding: &mut Finding,
    ) {
        let report = verify(source, target, &self.options);
        if looks_same && report.is_identical {
            return;
        }
        let verdict = Verdict::of(report.verdict);
        if verdict == Verdict::Wrong {
            finding.evidence = gather(self, pass, source, target);
            if finding.evidence.as_ref().is_none_or(|evidence| evidence.passes.is_none())
                && sees_other_functions(source)
            {
                finding.evidence = None;
                return finding.skip(pass);
            }
        }
        if finding.verdict.is_none_or(|worst| verdict < worst) {
            (finding.verdict, finding.reason, finding.pass) =
                (Some(verdict), report.reason, pass.into());
        }
    }
}

/// Whether a pass may know more of what the function uses than its declarations say.
fn sees_other_functions(side: Side) -> bool {
    let alone = theriac_explore::isolate(side.module, &[side.function.id()]);
    let is_used = |id: &theriac_ir::GlobalId| {
        *id != side.function.id() && !alone.context.global(*id).name.is_empty()
    };
    side.module.context.global_ids().filter(is_used).any(|id| {
        side.module.body(id).is_some() || side.module.context.global(id).linkage.is_local()
    })
}

impl Finding {
    fn skip(&mut self, pass: &str) {
        if !self.not_checked.iter().any(|known| known == pass) {
            self.not_checked.push(pass.into());
        }
    }
}
