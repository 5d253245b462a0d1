//! Running LLVM's `opt`, which may crash, hang or print without end.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};

use super::log::RUNNING;
use crate::Error;

const MAX_OUTPUT: u64 = 1 << 30;
const POLL: Duration = Duration::from_millis(20);
/// How long the rest of the log may take to arrive once opt has ended.
const GRACE: Duration = Duration::from_secs(2);

const INTERRUPTED: &str = "the run was interrupted";
/// A line that starts with one of these starts a new piece of opt's log.
const BANNERS: [&str; 4] = ["*** IR ", "; *** IR ", RUNNING, "PLEASE submit a bug report"];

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
    /// How long opt may go without finishing or starting another pass.
    pub timeout: Duration,
}

/// Why a run of opt gave no result.
#[derive(Clone, Debug)]
pub enum Trouble {
    /// It could not be started, or it refused its input or flags.
    Refused(String),
    /// It crashed, hung or printed too much, or the run was stopped.
    Failed(String),
}

impl From<Trouble> for Error {
    fn from(trouble: Trouble) -> Error {
        let (Trouble::Refused(why) | Trouble::Failed(why)) = trouble;
        Error::new(why, None)
    }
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

    /// The text of what `passes` make of `input`, which is IR as text or bitcode.
    pub fn optimize(&self, passes: &str, input: &[u8]) -> Result<Vec<u8>, Error> {
        Ok(self.output(&["-S", &format!("-passes={passes}")], input)?)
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

    /// For a module that has been through opt with the target's flags already.
    pub(super) fn without_target_flags(&self) -> Opt {
        Opt { target_flags: Vec::new(), ..self.clone() }
    }

    pub(super) fn output(&self, arguments: &[&str], input: &[u8]) -> Result<Vec<u8>, Trouble> {
        self.start(arguments, input, &AtomicBool::new(false))?.finish()
    }

    pub(super) fn start<'r>(
        &self,
        arguments: &[impl AsRef<OsStr>],
        input: &[u8],
        stop: &'r AtomicBool,
    ) -> Result<Running<'r>, Trouble> {
        let start = || {
            let [mut stdin, stdout] = [tempfile::tempfile()?, tempfile::tempfile()?];
            stdin.write_all(input)?;
            stdin.rewind()?;
            let mut command = Command::new(&self.path);
            command.args(&self.flags).args(&self.target_flags).args(arguments);
            // Symbolizing a crash takes seconds.
            command.env("LLVM_DISABLE_SYMBOLIZATION", "1");
            command.stdin(stdin).stdout(stdout.try_clone()?).stderr(Stdio::piped());
            let (mut child, (sender, pieces)) = (command.spawn()?, mpsc::sync_channel(1));
            let log = child.stderr.take().expect("it is piped");
            // Nobody waits for this thread, since a child of a wrapper script may keep the pipe open.
            std::thread::spawn(move || split_log(BufReader::new(log), &sender));
            let (timeout, complaint) = (self.timeout, String::new());
            io::Result::Ok(Running {
                child,
                stdout,
                pieces,
                timeout,
                stop,
                complaint,
                ending: None,
            })
        };
        let path = self.path.display();
        start().map_err(|error| Trouble::Refused(format!("could not run '{path}': {error}")))
    }
}

/// Sends each piece of the log once it is complete, and whether it is the last.
fn split_log(mut log: impl BufRead, pieces: &SyncSender<(Vec<u8>, bool)>) -> Option<()> {
    let mut piece = Vec::new();
    loop {
        let start = piece.len();
        let read = log.by_ref().take(MAX_OUTPUT - start as u64).read_until(b'\n', &mut piece);
        if read.is_err() || piece.len() == start {
            return pieces.send((piece, true)).ok();
        }
        if start > 0 && starts_with_banner(&piece[start..]) {
            let next = piece.split_off(start);
            pieces.send((std::mem::replace(&mut piece, next), false)).ok()?;
        }
        // This line is news by itself, and the pass may never end.
        if piece.starts_with(RUNNING.as_bytes()) {
            pieces.send((std::mem::take(&mut piece), false)).ok()?;
        }
    }
}

fn starts_with_banner(text: &[u8]) -> bool {
    BANNERS.iter().any(|banner| text.starts_with(banner.as_bytes()))
}

/// The line in which opt says what went wrong, if this piece of its log has one.
fn complaint(piece: &[u8]) -> Option<String> {
    let text = String::from_utf8_lossy(&piece[piece.len().saturating_sub(1 << 10)..]);
    let is_telling =
        |line: &&str| ["error:", "ERROR:", "Assertion"].iter().any(|x| line.contains(x));
    let is_routine = starts_with_banner(piece) || piece.starts_with(b"remark:");
    let mut lines = text.lines().filter(|line| !starts_with_banner(line.as_bytes()));
    let line = lines.find(is_telling).or_else(|| text.lines().next().filter(|_| !is_routine))?;
    Some(line.chars().take(300).collect())
}

/// A run of opt, which is killed when this is dropped.
pub(super) struct Running<'r> {
    child: Child,
    stdout: File,
    pieces: Receiver<(Vec<u8>, bool)>,
    timeout: Duration,
    stop: &'r AtomicBool,
    complaint: String,
    ending: Option<Result<(), Trouble>>,
}

impl Running<'_> {
    /// The next piece of the log. `None` once opt has ended, or has to be ended.
    pub fn next_piece(&mut self) -> Option<Vec<u8>> {
        let (start, mut last, mut exit) = (Instant::now(), None, None);
        while self.ending.is_none() {
            self.ending = self.reason_to_end(start).map(|why| Err(Trouble::Failed(why)));
            // Whatever it printed before it ended is read first.
            exit = exit.or_else(|| Some((self.child.try_wait().ok()??, Instant::now())));
            let has_read_all = match self.pieces.recv_timeout(POLL) {
                Ok((piece, is_last)) => {
                    self.complaint =
                        complaint(&piece).unwrap_or(std::mem::take(&mut self.complaint));
                    if !is_last {
                        return Some(piece).filter(|_| self.ending.is_none());
                    }
                    last = Some(piece);
                    true
                }
                Err(RecvTimeoutError::Disconnected) => {
                    std::thread::sleep((start.elapsed() / 64).min(POLL));
                    true
                }
                // A child of a wrapper script may hold the pipe open after opt has ended.
                Err(RecvTimeoutError::Timeout) => exit.is_some_and(|exit| exit.1.elapsed() > GRACE),
            };
            if let Some((status, _)) = exit.filter(|_| has_read_all && self.ending.is_none()) {
                self.ending = Some(self.judge(status));
            }
        }
        // Only a run that ends well is sure to have printed all of its last piece.
        last.filter(|_| matches!(self.ending, Some(Ok(()))))
    }

    pub fn is_stopped(&self) -> bool {
        self.stop.load(Relaxed)
    }

    fn reason_to_end(&self, waiting_since: Instant) -> Option<String> {
        if self.is_stopped() {
            Some(INTERRUPTED.into())
        } else if waiting_since.elapsed() > self.timeout {
            Some(format!("opt did not finish in {:?}", self.timeout))
        } else {
            let size = self.stdout.metadata().map_or(0, |found| found.len());
            (size > MAX_OUTPUT).then(|| "opt printed over 1 GiB".into())
        }
    }

    fn judge(&self, status: ExitStatus) -> Result<(), Trouble> {
        let complaint = &self.complaint;
        match status.code() {
            Some(0) => Ok(()),
            Some(1) => Err(Trouble::Refused(format!("opt refuses it: {complaint}"))),
            _ => Err(Trouble::Failed(
                format!("opt crashed ({status}) {complaint}").trim_end().into(),
            )),
        }
    }

    /// Waits for the end, and gives the standard output.
    pub fn finish(mut self) -> Result<Vec<u8>, Trouble> {
        while self.next_piece().is_some() {}
        self.ending.take().expect("the pieces end only when the run does")?;
        let mut bytes = Vec::new();
        let read = self.stdout.rewind().and_then(|()| self.stdout.read_to_end(&mut bytes));
        read.map_err(|error| Trouble::Failed(format!("could not read opt's output: {error}")))?;
        Ok(bytes)
    }
}

impl Drop for Running<'_> {
    fn drop(&mut self) {
        // Both fail only if it has ended already.
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_banner_inside_a_line_is_text() {
        let pieces =
            ["note\n", "*** IR Dump A\nc\"*** IR Dump B\"\n", " Running pass 2 C\n", "last"];
        let (sender, receiver) = mpsc::sync_channel(pieces.len());
        split_log(pieces.concat().as_bytes(), &sender);
        let expected = pieces.map(|piece| (piece.as_bytes().to_vec(), piece.ends_with("last")));
        assert_eq!(receiver.try_iter().collect::<Vec<_>>(), expected);
    }
}
