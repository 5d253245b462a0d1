//! `theriac cc` and `theriac c++`: clang, with our passes in place of LLVM's mid-end.
//!
//! Only clang's driver knows what a command line means, so it is asked which jobs it would run.
//! Those jobs are then run here, with each optimizing compile split in three.

mod compile;
mod driver;
mod job;
mod needs_llvm;
mod response_files;
mod scratch;

use super::Failure;
use super::failure::to_stderr;
use super::threads::Threads;
use compile::{Compile, Compiler};
use driver::Driver;
use job::{Ending, Job};
use scratch::Scratch;
use std::ffi::{OsStr, OsString};

/// With these flags, the driver lists or checks its jobs and runs none.
const RUN_NO_JOB: [&str; 2] = ["-###", "-fdriver-only"];

#[derive(clap::Args)]
#[command(disable_help_flag = true, disable_version_flag = true)]
#[command(after_help = "Example:\n  make CC='theriac cc' CXX='theriac c++'")]
pub struct Options {
    /// The arguments of clang 22, which is $THERIAC_CLANG, or else clang-22 or clang
    arguments: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Language {
    C,
    Cxx,
}

impl Options {
    pub fn run(self, language: Language) -> Result<u8, Failure> {
        let driver = Driver::find(language, self.arguments)?;
        if let Some(status) = build(&driver)? {
            return Ok(status);
        }
        Err(driver.replace_this_process())
    }
}

/// Returns the exit status, or `None` if the command is one for clang alone.
fn build(driver: &Driver) -> Result<Option<u8>, Failure> {
    let Some(words) = response_files::all_words(driver.arguments()) else {
        note_fallback("a response file is not a regular file");
        return Ok(None);
    };
    if RUN_NO_JOB.iter().any(|flag| words.contains(OsStr::new(flag))) {
        return Ok(None);
    }
    // Only a command that is optimized here fails for want of this folder.
    let scratch = Scratch::new();
    let Some(plan) = driver.plan(scratch.as_ref().ok().map(Scratch::path))? else {
        return Ok(None);
    };
    let compiles: Vec<Option<Compile>> = plan.jobs.iter().map(Compile::of).collect();
    if compiles.iter().all(Option::is_none) {
        return Ok(None);
    }
    driver.check_version(&plan)?;
    if let Some(cause) = needs_llvm::cause(&words, compiles.iter().flatten()) {
        note_fallback(&cause);
        return Ok(None);
    }
    let scratch = scratch?;
    let mut compiler = Compiler::new(scratch.path());
    to_stderr(&plan.messages());
    // A build runs many compilers at once, so each keeps to one thread.
    Threads::default().start(true)?;
    run_jobs(&plan.jobs, |index| match &compiles[index] {
        Some(compile) => compiler.run(compile),
        None => plan.jobs[index].run(),
    })
    .map(Some)
}

fn note_fallback(cause: &str) {
    to_stderr(&format!("theriac: note: leaving this compile to clang: {cause}\n"));
}

/// As the driver does, this goes on after a failure with the jobs that do not need its output, and
/// returns the status of the first one.
fn run_jobs(
    jobs: &[Job],
    mut run: impl FnMut(usize) -> Result<Ending, Failure>,
) -> Result<u8, Failure> {
    let (mut first_failure, mut missing) = (None, Vec::<&OsStr>::new());
    for (index, job) in jobs.iter().enumerate() {
        if job.arguments.iter().any(|argument| missing.contains(&argument.as_os_str())) {
            missing.extend(job.output());
            continue;
        }
        let ending = run(index).inspect_err(|_| job.remove_output())?;
        if let Ending::Failed(status) = ending {
            job.remove_output();
            job.report_failure(status);
            missing.extend(job.output());
            first_failure.get_or_insert(status);
        }
    }
    Ok(first_failure.unwrap_or(0))
}
