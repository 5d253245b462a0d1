//! Running LLVM's `opt`, which may crash, hang or print without end.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::PathBuf;
use std::process::Command;
use std::time::{Duration, Instant};

const MAX_OUTPUT: u64 = 1 << 30;

/// How to run LLVM's `opt`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Opt {
    /// The program. A plain name is looked up in `PATH`.
    pub path: PathBuf,
    /// The flags for every run.
    pub flags: Vec<String>,
    /// Flags such as `-mtriple`. They leave their mark in the module, so they are given only with
    /// the input file.
    pub target_flags: Vec<String>,
    /// The time for one run.
    pub timeout: Duration,
}

pub(super) struct Finished {
    pub stdout: Vec<u8>,
    pub stderr: Vec<u8>,
    pub trouble: Option<Trouble>,
}

/// Why a run of opt gave no result.
#[derive(Clone, Debug)]
pub enum Trouble {
    /// It could not be started, or it refused its input or flags.
    Refused(String),
    /// It crashed, hung or printed too much.
    Failed(String),
}

impl Finished {
    pub fn output(self) -> Result<Vec<u8>, Trouble> {
        self.trouble.map_or(Ok(self.stdout), Err)
    }
}

fn contents(mut file: &File) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// The line in which it says what went wrong.
fn complaint(stderr: &[u8]) -> String {
    let text = String::from_utf8_lossy(&stderr[stderr.len().saturating_sub(1 << 14)..]);
    let telling = text
        .lines()
        .find(|line| ["error:", "ERROR:", "Assertion"].iter().any(|word| line.contains(word)));
    telling.or(text.lines().next()).unwrap_or_default().chars().take(300).collect()
}

fn quoted(word: &str) -> String {
    let is_plain =
        |character: char| character.is_ascii_alphanumeric() || "+,-./:=_".contains(character);
    if word.chars().all(is_plain) && !word.is_empty() {
        word.into()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

impl Opt {
    /// With no flags, and a minute for each run.
    pub fn new(path: impl Into<PathBuf>) -> Opt {
        let (flags, target_flags) = Default::default();
        Opt { path: path.into(), flags, target_flags, timeout: Duration::from_secs(60) }
    }

    pub(super) fn run(&self, arguments: &[&str], input: &[u8]) -> Finished {
        self.try_run(arguments, input).unwrap_or_else(|error| {
            let trouble =
                Some(Trouble::Refused(format!("could not run '{}': {error}", self.path.display())));
            Finished { stdout: Vec::new(), stderr: Vec::new(), trouble }
        })
    }

    pub(super) fn run_on_input(&self, arguments: &[&str], input: &[u8]) -> Finished {
        self.run(
            &self
                .target_flags
                .iter()
                .map(|flag| &**flag)
                .chain(arguments.iter().copied())
                .collect::<Vec<_>>(),
            input,
        )
    }

    /// Its streams are files: a pipe could be held open by a child of a wrapper script.
    fn try_run(&self, arguments: &[&str], input: &[u8]) -> io::Result<Finished> {
        let [mut stdin, stdout, stderr] =
            [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
        stdin.write_all(input)?;
        stdin.rewind()?;
        let mut command = Command::new(&self.path);
        // Symbolizing a crash takes seconds.
        command.args(&self.flags).args(arguments).env("LLVM_DISABLE_SYMBOLIZATION", "1");
        let mut child =
            command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?).spawn()?;
        let start = Instant::now();
        let ending = loop {
            if let Some(status) = child.try_wait()? {
                break Ok(status);
            }
            let is_late = start.elapsed() > self.timeout;
            if is_late || stdout.metadata()?.len().max(stderr.metadata()?.len()) > MAX_OUTPUT {
                child.kill()?;
                child.wait()?;
                break Err(if is_late {
                    format!("opt did not finish in {:?}", self.timeout)
                } else {
                    "opt printed over 1 GiB".into()
                });
            }
            std::thread::sleep(
                (start.elapsed() / 16).clamp(Duration::from_millis(1), Duration::from_millis(50)),
            );
        };
        let (stdout, stderr) = (contents(&stdout)?, contents(&stderr)?);
        let trouble = match ending {
            Ok(status) if status.success() => None,
            Ok(status) if status.code() == Some(1) => {
                Some(Trouble::Refused(format!("opt refuses it: {}", complaint(&stderr))))
            }
            Ok(status) => Some(Trouble::Failed(
                format!("opt crashed ({status}) {}", complaint(&stderr)).trim_end().into(),
            )),
            Err(why) => Some(Trouble::Failed(why)),
        };
        Ok(Finished { stdout, stderr, trouble })
    }

    /// The shell command that runs `passes` on `file`.
    pub fn command_line(&self, passes: &str, file: &str) -> String {
        let (path, passes) = (self.path.display().to_string(), format!("-passes={passes}"));
        let words = [&*path, "-S"]
            .into_iter()
            .chain(self.flags.iter().map(|flag| &**flag))
            .chain([&*passes, file]);
        words.map(quoted).collect::<Vec<_>>().join(" ")
    }
}
