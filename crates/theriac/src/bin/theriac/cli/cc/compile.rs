//! One optimizing job of `clang -cc1`, run as clang's front end, our passes and clang's back end.

use super::{Ending, Job, note_fallback};
use crate::cli::Failure;
use crate::cli::failure::to_stderr;
use crate::cli::llvm::level;
use std::error::Error;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use theriac::{Module, Pipeline};

/// What a job that runs LLVM's passes may produce.
const ACTIONS: [&str; 4] = ["-emit-obj", "-S", "-emit-llvm", "-emit-llvm-bc"];

const NO_LLVM_PASSES: &str = "-disable-llvm-passes";

/// The front end's outputs and messages, which the back end must not replace or repeat. Each flag
/// is listed with the number of values after it.
const FRONT_END_FLAGS: [(&str, usize); 5] = [
    ("-dependency-file", 1),
    ("-ftime-trace=", 0),
    ("-serialize-diagnostic-file", 1),
    ("-v", 0),
    ("-verify", 0),
];

/// The front end has warned of the flags. The back end has no source to point into, and would show
/// a place in the bitcode.
const BACK_END_FLAGS: [&str; 3] =
    ["-Wno-unknown-warning-option", "-fno-caret-diagnostics", "-fno-show-source-location"];

pub struct Compile<'a> {
    pub job: &'a Job,
    level: &'static str,
    /// The places, among the job's arguments, of its action and of its output's name.
    action: usize,
    output: usize,
}

impl<'a> Compile<'a> {
    /// `None` for a job in which LLVM would not optimize.
    pub fn of(job: &'a Job) -> Option<Compile<'a>> {
        // The driver ends such a job with `-x`, the language and the input.
        let is_compile = job.arguments.first()? == "-cc1"
            && job.position_of_value("-x")? + 2 == job.arguments.len();
        let level = job.arguments.iter().rev().find_map(|argument| level(argument.to_str()?))?;
        let is_action = |argument: &OsString| ACTIONS.iter().any(|action| argument == action);
        let action = job.arguments.iter().rposition(is_action)?;
        let optimizes =
            level != "O0" && !job.has(NO_LLVM_PASSES) && !job.has("-disable-llvm-optzns");
        let output = job.position_of_value("-o")?;
        (is_compile && optimizes).then_some(Compile { job, level, action, output })
    }

    /// The job, changed to write unoptimized bitcode. It keeps its level, on which clang's
    /// attributes and metadata depend.
    fn front_end(&self, bitcode: &Path) -> Job {
        let mut job = self.job.clone();
        job.arguments[self.action] = "-emit-llvm-bc".into();
        job.arguments[self.output] = bitcode.into();
        job.arguments.insert(1, NO_LLVM_PASSES.into());
        job
    }

    /// The job, changed to read bitcode. It keeps all that bears on code generation.
    fn back_end(&self, bitcode: &Path, extra_flags: &[&str]) -> Job {
        let mut flags = self.job.arguments[..self.job.arguments.len() - 3].iter();
        let mut arguments = Vec::new();
        while let Some(flag) = flags.next() {
            let is_named = |name: &str| match name.ends_with('=') {
                true => flag.as_encoded_bytes().starts_with(name.as_bytes()),
                false => flag == name,
            };
            match FRONT_END_FLAGS.iter().find(|(name, _)| is_named(name)) {
                Some(&(_, values)) => flags.by_ref().take(values).for_each(drop),
                None => arguments.push(flag.clone()),
            }
        }
        let added = BACK_END_FLAGS.iter().chain(extra_flags).chain(&["-x", "ir"]);
        arguments.extend(added.map(OsString::from));
        arguments.push(bitcode.into());
        Job { program: self.job.program.clone(), arguments }
    }

    fn pipeline(&self) -> Result<Pipeline, theriac::Error> {
        let mut pipeline: Pipeline = format!("default<{}>", self.level).parse()?;
        if !self.job.has("-vectorize-loops") {
            pipeline = pipeline.with_parameter("loop-vectorize", "vectorize-forced-only")?;
        }
        if self.job.has("-fno-unroll-loops") {
            pipeline = pipeline.without_pass("loop-unroll")?.without_pass("loop-unroll-full")?;
        }
        Ok(pipeline)
    }

    fn optimize(&self, bitcode: Vec<u8>) -> Result<Vec<u8>, Box<dyn Error>> {
        let source = self.job.arguments.last().expect("a compile has an input");
        let mut module = Module::parse(&source.to_string_lossy(), bitcode)?;
        module.warnings().iter().for_each(|warning| to_stderr(&format!("{warning}\n")));
        self.pipeline()?.with_log(to_stderr).run(&mut module)?;
        let mut optimized = Vec::new();
        module.write_bitcode_to(&mut optimized)?;
        Ok(optimized)
    }
}

/// Runs the compiles of one command.
pub struct Compiler {
    bitcode: PathBuf,
    has_noted_fallback: bool,
}

impl Compiler {
    pub fn new(scratch: &Path) -> Compiler {
        Compiler { bitcode: scratch.join("module.bc"), has_noted_fallback: false }
    }

    pub fn run(&mut self, compile: &Compile) -> Result<Ending, Failure> {
        if let failed @ Ending::Failed(_) = compile.front_end(&self.bitcode).run()? {
            return Ok(failed);
        }
        let unusable = |error| {
            Failure::new(format_args!("could not use '{}': {error}", self.bitcode.display()))
        };
        match compile.optimize(fs::read(&self.bitcode).map_err(unusable)?) {
            Ok(optimized) => {
                fs::write(&self.bitcode, optimized).map_err(unusable)?;
                compile.back_end(&self.bitcode, &[NO_LLVM_PASSES]).run()
            }
            // Coroutines show only in the IR. The front end's work serves LLVM's passes as well.
            Err(error) => {
                if !std::mem::replace(&mut self.has_noted_fallback, true) {
                    // What follows the cause is advice for the user of `theriac opt`.
                    note_fallback(error.to_string().split([';', '\n']).next().unwrap_or_default());
                }
                compile.back_end(&self.bitcode, &[]).run()
            }
        }
    }
}
