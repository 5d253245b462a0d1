//! Having opt print the module after chosen runs of passes, and collecting what it prints.
//!
//! The modules go to files, since opt does not buffer its standard error, where printing takes fifty
//! times as long.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs;
use std::sync::atomic::AtomicBool;

use tempfile::TempDir;

use super::log::{announced, pass_run, split_banner};
use super::opt::{Opt, Running, Trouble};
use super::passes::Pipeline;

/// The numbers are in a file, because they may be too many for a command line.
const LIST: &str = "numbers";

pub struct Plan {
    /// The runs whose dumps are yet to be collected, in order.
    numbers: VecDeque<u64>,
    /// The last run that opt is known to have started.
    started: u64,
    folder: TempDir,
    /// Why the run of opt that found the numbers ended early.
    trouble: Option<Trouble>,
}

impl Plan {
    pub fn new(numbers: Vec<u64>, trouble: Option<Trouble>) -> Result<Plan, Trouble> {
        let flag = |number| format!("-print-after-pass-number={number}\n");
        let list: String = numbers.iter().map(flag).collect();
        let folder = TempDir::new().and_then(|x| fs::write(x.path().join(LIST), list).map(|()| x));
        let unwritten =
            |error| Trouble::Refused(format!("could not write a temporary file: {error}"));
        Ok(Plan {
            numbers: numbers.into(),
            started: 0,
            folder: folder.map_err(unwritten)?,
            trouble,
        })
    }

    /// The plan to print the module after each run that changes it.
    pub fn of_changes(
        opt: &Opt,
        pipeline: &Pipeline,
        input: &[u8],
        stop: &AtomicBool,
    ) -> Result<Plan, Trouble> {
        let flags =
            ["-disable-output", "-print-changed", "-print-pass-numbers", "-print-loop-func-scope"];
        let mut running = opt.start(&[&[&*pipeline.flag()], &flags[..]].concat(), input, stop)?;
        let (mut numbers, mut current) = (Vec::new(), None);
        while let Some(piece) = running.next_piece() {
            let (banner, _) = split_banner(&piece);
            // A pass that deletes its loop has no dump, and is only said to invalidate it.
            let deleted = || banner.strip_prefix("*** IR Pass ")?.strip_suffix(" invalidated ***");
            if let Some(run) = pass_run(&banner) {
                current = Some((run.number, run.class.to_owned()));
            } else if let Some(class) = announced(&banner).map(|found| found.0).or_else(deleted) {
                numbers.extend(current.take().filter(|run| run.1 == class).map(|run| run.0));
            }
        }
        Plan::new(numbers, running.finish().err())
    }

    pub fn flags(&self) -> [OsString; 3] {
        let [mut list, mut folder] = ["@", "-ir-dump-directory="].map(OsString::from);
        list.push(self.folder.path().join(LIST));
        folder.push(self.folder.path());
        ["-print-pass-numbers".into(), list, folder]
    }

    pub fn dumps_left(&self) -> usize {
        self.numbers.len()
    }

    /// The crash or hang that comes after the last dump. There is no need to wait for it again.
    pub fn coming_trouble(&mut self) -> Option<Trouble> {
        self.trouble.take_if(|_| self.numbers.is_empty())
    }

    /// Waits for the next dump. opt cannot get far ahead, since it waits once its log is not read.
    pub fn next_dump(&mut self, running: &mut Running) -> Option<Vec<u8>> {
        while let Some(number) = self.numbers.pop_front().filter(|_| !running.is_stopped()) {
            while self.started <= number
                && let Some(piece) = running.next_piece()
            {
                let run = pass_run(&split_banner(&piece).0).map(|run| run.number);
                self.started = run.unwrap_or(self.started);
            }
            if let Some(dump) = self.take_file(number) {
                return Some(dump);
            }
        }
        None
    }

    fn take_file(&self, number: u64) -> Option<Vec<u8>> {
        let (start, files) = (format!("{number}-"), self.folder.path().read_dir().ok()?);
        let is_wanted =
            |file: &fs::DirEntry| file.file_name().to_string_lossy().starts_with(&start);
        let path = files.flatten().find(is_wanted)?.path();
        fs::read(&path).and_then(|dump| fs::remove_file(&path).map(|()| dump)).ok()
    }
}
