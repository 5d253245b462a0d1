//! `theriac checked-opt`: stands in for LLVM's opt in a test suite, and checks what it does.

use std::fs::{File, OpenOptions};
use std::io::{self, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::Command;

use theriac::blame::{Examination, Opt, Trouble};

use super::blame::report::{Reporter, Style};
use super::blame::settings::{self, Settings};
use super::threads::Threads;
use super::{Failure, input, output};

/// The starts of the names of opt's flags that only say what it prints or writes.
const PRINTING: [&str; 11] = [
    "debug-only",
    "debug-pass",
    "disable-output",
    "filter-p",
    "ir-dump-",
    "pass-remarks",
    "print-",
    "stats",
    "thin",
    "time-",
    "unified-lto",
];
/// Flags whose value is often the next word, and must not be taken for the input.
const TAKES_VALUE: [&str; 8] = [
    "o",
    "p",
    "passes",
    "debug-only",
    "load",
    "load-pass-plugin",
    "pass-remarks-output",
    "pass-remarks",
];

/// Run LLVM's opt, and fail if one of its passes miscompiles a function
#[derive(clap::Args)]
#[command(mut_arg("timeout", settings::timeout_help))]
#[command(
    after_help = "Output and exit status are opt's, unless a change is wrong: then it is 1.\n\n\
    Example:\n  lit -Dopt='theriac checked-opt --opt /build/bin/opt --' llvm/test/Transforms"
)]
pub struct CheckedOpt {
    /// Append the lines of `blame --json` to this file, to see what was proven and what was not
    #[arg(long, value_name = "FILE")]
    log: Option<PathBuf>,
    #[command(flatten)]
    settings: Settings,
    /// The arguments of opt
    #[arg(last = true)]
    arguments: Vec<String>,
}

/// What a command line of opt's asks for, less what it prints.
#[derive(Default, PartialEq, Debug)]
struct Request {
    /// `None` for standard input.
    input: Option<PathBuf>,
    pipeline: Option<String>,
    flags: Vec<String>,
}

impl Request {
    fn of(arguments: &[String], is_file: impl Fn(&Path) -> bool) -> Request {
        let (mut request, mut words) = (Request::default(), arguments.iter());
        while let Some(word) = words.next() {
            let Some(flag) = word.strip_prefix("--").or(word.strip_prefix('-')) else {
                // Any other word is the value of the flag before it.
                match is_file(word.as_ref()) && request.input.is_none() {
                    true => request.input = Some(word.into()),
                    false => request.flags.push(word.clone()),
                }
                continue;
            };
            let (name, value) = match flag.split_once('=') {
                Some((name, value)) => (name, Some(value)),
                None => (
                    flag,
                    TAKES_VALUE.contains(&flag).then(|| words.next()).flatten().map(|x| &**x),
                ),
            };
            match name {
                "p" | "passes" => request.pipeline = value.map(String::from),
                "O0" | "O1" | "O2" | "O3" | "Os" | "Oz" => {
                    request.pipeline = Some(format!("default<{name}>"))
                }
                "" | "o" | "S" | "f" | "debug" => {}
                _ if PRINTING.iter().any(|start| name.starts_with(start)) => {}
                _ => request
                    .flags
                    .push(value.map_or(word.clone(), |value| format!("-{name}={value}"))),
            }
        }
        request
    }
}

impl CheckedOpt {
    pub fn run(self) -> Result<u8, Failure> {
        let Request { input, pipeline, flags } = Request::of(&self.arguments, Path::is_file);
        let mut opt = self.settings.opt()?;
        let mut command = Command::new(&opt.path);
        command.args(&self.arguments);
        let path = opt.path.display().to_string();
        let not_run = |error| Failure::new(format_args!("could not run '{path}': {error}"));
        // The check comes first, so that any file that the flags name is last written by the real run.
        if let Some(pipeline) = pipeline {
            // lit runs many tests at once, so each keeps to one thread.
            Threads::default().start(true)?;
            let source = input::read(input.as_deref().unwrap_or(Path::new("-")))?;
            if input.is_none() {
                command.stdin(file_with(&source.bytes).map_err(not_run)?);
            }
            opt.flags = flags;
            if self.check(&opt, &pipeline, &source)? {
                return command.status().map(|_| 1).map_err(not_run);
            }
        }
        hand_over(&mut command).map_err(not_run)
    }

    /// Returns whether there is a fault that the baseline does not accept.
    fn check(&self, opt: &Opt, pipeline: &str, source: &input::Source) -> Result<bool, Failure> {
        let reporter = Reporter::new(opt, &self.settings, Style::Faults, 1)?;
        let file = reporter.file(0, source.name.as_ref());
        let examination = match self.settings.blame(opt, pipeline) {
            Ok(blame) => blame.examine(&source.bytes, &file),
            Err(error) => Examination::from(Trouble::Refused(error.to_string())),
        };
        if let Some(path) = &self.log {
            // One write in append mode does not mix with those of other tests.
            let log = OpenOptions::new().create(true).append(true).open(path);
            let written = log.and_then(|mut log| log.write_all(file.json(&examination).as_bytes()));
            written.map_err(|error| output::failure(path, &error))?;
        }
        file.finish(&examination)?;
        Ok(reporter.into_tally().has_new_fault())
    }
}

fn file_with(bytes: &[u8]) -> io::Result<File> {
    let mut file = tempfile::tempfile()?;
    file.write_all(bytes)?;
    file.rewind().map(|()| file)
}

/// With opt in this process's place, a crash stays a crash, which `not --crash` looks for.
#[cfg(unix)]
fn hand_over(command: &mut Command) -> io::Result<u8> {
    Err(std::os::unix::process::CommandExt::exec(command))
}

#[cfg(not(unix))]
fn hand_over(command: &mut Command) -> io::Result<u8> {
    Ok(command.status()?.code().map_or(1, |code| code as u8))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn request(line: &str) -> Request {
        let words: Vec<String> = line.split(' ').map(String::from).collect();
        Request::of(&words, |path| path.extension().is_some())
    }

    #[test]
    fn what_opt_only_prints_is_left_out() {
        let line = "-o old.ll -S --passes gvn -mtriple x86_64 in.ll -print-after-all -load a.so -enable-pre";
        let flags = ["-mtriple", "x86_64", "-load=a.so", "-enable-pre"].map(String::from).into();
        assert_eq!(
            request(line),
            Request { input: Some("in.ll".into()), pipeline: Some("gvn".into()), flags }
        );
        let level = Request { pipeline: Some("default<Os>".into()), ..Request::default() };
        assert_eq!(request("- -Os -o - -debug-only=licm"), level);
    }
}
