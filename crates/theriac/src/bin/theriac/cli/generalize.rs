//! `theriac generalize`: makes a proven rule of one example.

use std::path::PathBuf;
use std::time::Duration;

use theriac::{Generalized, Generalizer};

use super::failure::to_stderr;
use super::threads::Threads;
use super::verify::flags::{Functions, seconds};
use super::verify::read_module;
use super::{Failure, output};

/// Turn one example of a fold into a general, proven rule
#[derive(clap::Args)]
#[command(after_help = "\
Exit status: 0 if a rule is printed, 1 if the pair is wrong, 2 for bad input, 3 if no rule is proven.

Example:
  theriac generalize pair.ll -o my.rules")]
pub struct Generalize {
    /// A module with @src and @tgt; - is standard input
    #[arg(default_value = "-")]
    file: PathBuf,
    /// Where to write the rule file; - is standard output
    #[arg(short = 'o', default_value = "-", value_name = "FILE")]
    output: PathBuf,
    /// The rule's name [default: made of the pattern's operations]
    #[arg(long)]
    name: Option<String>,
    /// After about this long, print the most general rule so far
    #[arg(long, value_name = "SECONDS", default_value = "40", value_parser = seconds)]
    timeout: Duration,
    #[command(flatten)]
    functions: Functions,
    #[command(flatten)]
    threads: Threads,
}

impl Generalize {
    pub fn run(self) -> Result<u8, Failure> {
        self.threads.start(false)?;
        let module = read_module(&self.file)?;
        let [pair] = self.functions.find(&module, None)?[..] else {
            return Err(Failure::new(
                "there are several pairs; pick one with --src-fn and --tgt-fn",
            ));
        };
        let generalizer = Generalizer::new().timeout(self.timeout);
        let generalizer = self.name.iter().fold(generalizer, |plain, name| plain.name(name));
        match generalizer.generalize(pair)? {
            Generalized::Rule(rule) => {
                rule.notes.iter().for_each(|note| to_stderr(&format!("theriac: note: {note}\n")));
                output::write(&self.output, &[&rule.to_string()]).map(|()| 0)
            }
            Generalized::Wrong(outcome) => {
                to_stderr(&format!("{pair}{outcome}"));
                Ok(1)
            }
            Generalized::NoRule(reason) => {
                to_stderr(&format!("theriac: {reason}\n"));
                Ok(3)
            }
        }
    }
}
