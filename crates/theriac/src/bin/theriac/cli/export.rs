//! `theriac export`: writes rules as the proofs and the tests of a patch to LLVM.

use std::path::PathBuf;

use theriac::prover::{self, Exported};

use super::failure::to_stderr;
use super::threads::Threads;
use super::{Failure, output, prove};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Kind {
    /// @src and @tgt, with the constants as arguments and the conditions assumed
    Proof,
    /// A lit file: the basic case, its variants, and a negative test for each condition
    Tests,
}

/// Write a rule as the proof or the tests that a patch to InstCombine needs
#[derive(clap::Args)]
#[command(after_help = "\
Exit status: 0 if it is written, 1 if a rule is refuted, 2 for bad input, 3 if a rule cannot be written so.

Examples:
  theriac export --as proof my.rules
  theriac export --as tests --rule udiv-udiv")]
pub struct Export {
    /// A rule file; - is standard input [default: the built-in rules]
    #[arg(required_unless_present = "rules")]
    file: Option<PathBuf>,
    /// What to write
    #[arg(long = "as", value_name = "KIND")]
    kind: Kind,
    /// Only this rule (repeatable)
    #[arg(long = "rule", value_name = "NAME", action = clap::ArgAction::Append)]
    rules: Vec<String>,
    /// Where to write it; - is standard output
    #[arg(short = 'o', default_value = "-", value_name = "FILE")]
    output: PathBuf,
    #[command(flatten)]
    threads: Threads,
}

impl Export {
    pub fn run(self) -> Result<u8, Failure> {
        self.threads.start(true)?;
        let rules = prove::chosen(prove::load(self.file.as_slice())?, &self.rules)?;
        let kind = match self.kind {
            Kind::Proof => prover::Export::Proof,
            Kind::Tests => prover::Export::Tests,
        };
        match rules.export(kind) {
            Exported::Module(text) => output::write(&self.output, &[text]).map(|()| 0),
            Exported::Refuted(report) => {
                to_stderr(&report);
                Ok(1)
            }
            Exported::Impossible(reason) => {
                to_stderr(&format!("theriac: {reason}\n"));
                Ok(3)
            }
        }
    }
}
