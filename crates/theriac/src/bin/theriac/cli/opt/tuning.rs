//! The flags with which LLVM's tests tune its passes and analyses.

use crate::cli::Failure;
use clap::builder::BoolishValueParser;
use clap::{Arg, ArgAction, ArgMatches, Command};
use theriac::Pipeline;

const HEADING: &str = "Tuning, as in opt";

/// What a flag does to each run of a pass. A parameter that ends in `=` takes a number.
#[derive(Clone, Copy)]
enum Effect {
    /// It sets this parameter, even where the pipeline gives another value.
    Overrides(&'static str),
    /// It sets this parameter where the pipeline does not.
    Defaults(&'static str),
    /// If it is false, it turns this parameter on.
    Negates(&'static str),
}

use Effect::*;

/// Each flag, with the pass that it tunes. Whether the flag or the pipeline wins is as in opt.
const FLAGS: &[(&str, &str, Effect)] = &[
    ("bonus-inst-threshold", "simplifycfg", Overrides("bonus-inst-threshold=")),
    ("forward-switch-cond", "simplifycfg", Overrides("forward-switch-cond")),
    ("hoist-common-insts", "simplifycfg", Overrides("hoist-common-insts")),
    (
        "hoist-loads-stores-with-cond-faulting",
        "simplifycfg",
        Overrides("hoist-loads-stores-with-cond-faulting"),
    ),
    ("keep-loops", "simplifycfg", Overrides("keep-loops")),
    ("sink-common-insts", "simplifycfg", Overrides("sink-common-insts")),
    ("speculate-unpredictables", "simplifycfg", Overrides("speculate-unpredictables")),
    ("switch-range-to-icmp", "simplifycfg", Overrides("switch-range-to-icmp")),
    ("switch-to-lookup", "simplifycfg", Overrides("switch-to-lookup")),
    ("enable-gvn-memdep", "gvn", Defaults("memdep")),
    ("enable-gvn-memoryssa", "gvn", Defaults("memoryssa")),
    ("enable-load-pre", "gvn", Defaults("load-pre")),
    ("enable-pre", "gvn", Defaults("pre")),
    ("enable-split-backedge-in-load-pre", "gvn", Defaults("split-backedge-load-pre")),
    ("inline-threshold", "inline", Overrides("threshold=")),
    ("rotation-prepare-for-lto", "loop-rotate", Defaults("prepare-for-lto")),
    ("enable-nontrivial-unswitch", "simple-loop-unswitch", Defaults("nontrivial")),
    ("unroll-allow-partial", "loop-unroll", Defaults("partial")),
    ("unroll-allow-peeling", "loop-unroll", Defaults("peeling")),
    ("unroll-full-max-count", "loop-unroll", Defaults("full-unroll-max=")),
    ("unroll-runtime", "loop-unroll", Defaults("runtime")),
    ("interleave-loops", "loop-vectorize", Negates("interleave-forced-only")),
    ("vectorize-loops", "loop-vectorize", Negates("vectorize-forced-only")),
];

/// These make LLVM check its own data structures. They never change its output, so they are
/// accepted and do nothing.
const SELF_CHECKS: &[&str] = &[
    "earlycse-debug-hash",
    "instcombine-verify-known-bits",
    "scev-verify-ir",
    "simplifycfg-require-and-preserve-domtree",
    "unroll-verify-domtree",
    "unroll-verify-loopinfo",
    "verify-analysis-invalidation",
    "verify-assumption-cache",
    "verify-dom-info",
    "verify-loop-info",
    "verify-loop-lcssa",
    "verify-memoryssa",
    "verify-predicateinfo",
    "verify-region-info",
    "verify-scev",
    "verify-scev-strict",
    "vplan-verify-each",
];

#[derive(clap::Args)]
#[command(next_help_heading = HEADING)]
pub struct Tuning {
    /// Remove debug info before the passes run
    #[arg(long)]
    strip_debug: bool,
    /// Do not take this function for the C library's (repeatable)
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    disable_builtin: Vec<String>,
    /// Take no function for the C library's
    #[arg(long)]
    disable_simplify_libcalls: bool,
    /// The alias analyses to use, as in basic-aa,tbaa
    #[arg(long, value_name = "LIST")]
    aa_pipeline: Option<String>,
    #[command(flatten)]
    passes: PassFlags,
}

impl Tuning {
    pub fn apply(&self, mut pipeline: Pipeline) -> Result<Pipeline, Failure> {
        if self.strip_debug {
            pipeline = pipeline.without_debug_info();
        }
        if self.disable_simplify_libcalls {
            pipeline = pipeline.without_builtins();
        }
        for name in &self.disable_builtin {
            pipeline = pipeline.without_builtin(name);
        }
        if let Some(analyses) = &self.aa_pipeline {
            pipeline = pipeline.with_alias_analyses(analyses)?;
        }
        Ok(self.passes.apply(pipeline)?)
    }
}

/// The values of the flags in [`FLAGS`].
struct PassFlags(ArgMatches);

impl PassFlags {
    fn apply(&self, mut pipeline: Pipeline) -> Result<Pipeline, theriac::Error> {
        for &(flag, pass, effect) in FLAGS.iter().filter(|(flag, ..)| self.0.contains_id(flag)) {
            pipeline = match effect {
                Overrides(name) => pipeline.with_parameter(pass, &self.parameter(flag, name))?,
                Defaults(name) => {
                    pipeline.with_default_parameter(pass, &self.parameter(flag, name))?
                }
                Negates(_) if self.0.get_flag(flag) => pipeline,
                Negates(name) => pipeline.with_parameter(pass, name)?,
            };
        }
        Ok(pipeline)
    }

    /// The flag's value, as `-passes=` would spell it.
    fn parameter(&self, flag: &str, name: &str) -> String {
        match name.ends_with('=') {
            true => format!("{name}{}", self.0.get_one::<u32>(flag).expect("the flag is given")),
            false if self.0.get_flag(flag) => name.to_owned(),
            false => format!("no-{name}"),
        }
    }
}

/// A flag that is true alone, and also takes `=false` or `=0`.
fn switch(name: &'static str) -> Arg {
    let flag = Arg::new(name).long(name).action(ArgAction::Set).value_name("BOOL");
    let flag = flag.num_args(0..=1).require_equals(true).default_missing_value("true");
    flag.value_parser(BoolishValueParser::new()).hide_possible_values(true)
}

fn argument(&(name, pass, effect): &(&'static str, &str, Effect)) -> Arg {
    let flag = match effect {
        Overrides(parameter) | Defaults(parameter) if parameter.ends_with('=') => {
            let flag = Arg::new(name).long(name).action(ArgAction::Set).value_name("N");
            flag.value_parser(clap::value_parser!(u32)).help(format!("As {pass}<{parameter}N>"))
        }
        Overrides(parameter) | Defaults(parameter) => {
            switch(name).help(format!("As {pass}<{parameter}>"))
        }
        Negates(parameter) => switch(name).help(format!("If false, as {pass}<{parameter}>")),
    };
    flag.help_heading(HEADING).hide_short_help(true)
}

impl clap::Args for PassFlags {
    fn augment_args(command: Command) -> Command {
        let self_checks = SELF_CHECKS.iter().map(|name| switch(name).hide(true));
        command.args(FLAGS.iter().map(argument)).args(self_checks)
    }

    fn augment_args_for_update(command: Command) -> Command {
        PassFlags::augment_args(command)
    }
}

impl clap::FromArgMatches for PassFlags {
    fn from_arg_matches(matches: &ArgMatches) -> Result<PassFlags, clap::Error> {
        Ok(PassFlags(matches.clone()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0 = matches.clone();
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::{Args, FromArgMatches};

    #[test]
    fn every_flag_changes_its_pass() {
        for &(flag, pass, effect) in FLAGS {
            let value = if matches!(effect, Negates(_)) { 0 } else { 1 };
            let command = PassFlags::augment_args(Command::new("opt"));
            let matches = command.get_matches_from(["opt".to_owned(), format!("--{flag}={value}")]);
            let plain: Pipeline = pass.parse().unwrap();
            let tuned = PassFlags::from_arg_matches(&matches).unwrap().apply(plain.clone());
            assert_ne!(tuned.unwrap().to_string(), plain.to_string(), "{flag}");
        }
    }
}
