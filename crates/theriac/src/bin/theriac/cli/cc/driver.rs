//! Clang's driver, and what it answers to `-###`.

use super::{Job, Language};
use crate::cli::Failure;
use crate::cli::llvm::{self, VERSION};
use std::ffi::OsString;
use std::io::{self, IsTerminal};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Clang, with the user's arguments.
pub struct Driver {
    program: PathBuf,
    language: Language,
    arguments: Vec<OsString>,
}

/// What the driver would do.
pub struct Plan {
    pub jobs: Vec<Job>,
    /// The lines that are no jobs: the version, and any warnings.
    remarks: Vec<String>,
    /// All that the driver printed, which is what it prints under `-v`.
    whole: String,
}

/// The driver looks at its own standard error for this, which under `-###` is our pipe.
fn wants_colors() -> bool {
    let is_set = |name| std::env::var_os(name).filter(|value| !value.is_empty());
    io::stderr().is_terminal()
        && is_set("NO_COLOR").is_none()
        && is_set("TERM").is_some_and(|terminal| terminal != "dumb")
}

impl Driver {
    pub fn find(language: Language, arguments: Vec<OsString>) -> Result<Driver, Failure> {
        Ok(Driver { program: llvm::clang()?, language, arguments })
    }

    pub fn arguments(&self) -> &[OsString] {
        &self.arguments
    }

    /// `flags` come first, so that the user's own override them.
    fn command(&self, flags: &[&str]) -> Command {
        let mut command = Command::new(&self.program);
        command.args((self.language == Language::Cxx).then_some("--driver-mode=g++"));
        command.args(flags).args(&self.arguments);
        command
    }

    fn not_started(&self, error: io::Error) -> Failure {
        Failure::new(format_args!("could not run '{}': {error}", self.program.display()))
    }

    /// Lets clang do all the work. It returns only if clang cannot be started.
    pub fn replace_this_process(&self) -> Failure {
        self.not_started(self.command(&[]).exec())
    }

    /// Asks for the jobs, with their temporary files in `scratch`. Returns `None` if the driver has
    /// an error to report.
    pub fn plan(&self, scratch: Option<&Path>) -> Result<Option<Plan>, Failure> {
        let mut query = match wants_colors() {
            true => self.command(&["-###", "-fcolor-diagnostics"]),
            false => self.command(&["-###"]),
        };
        let answer = query.envs(scratch.map(|path| ("TMPDIR", path))).stdin(Stdio::null()).output();
        let answer = answer.map_err(|error| self.not_started(error))?;
        Ok(answer.status.success().then(|| Plan::parse(&answer.stderr)))
    }

    pub fn check_version(&self, plan: &Plan) -> Result<(), Failure> {
        let version = plan.remarks.iter().find_map(|line| line.split_once("clang version "));
        let found = version.and_then(|(_, rest)| rest.split(' ').next()).unwrap_or("unknown");
        if found.split('.').next() == Some(VERSION) {
            return Ok(());
        }
        Err(Failure::new(format_args!(
            "the version of '{}' is {found}, but clang {VERSION} is needed; set THERIAC_CLANG to one",
            self.program.display()
        )))
    }
}

impl Plan {
    fn parse(printed: &[u8]) -> Plan {
        let (mut jobs, mut remarks, mut rest) = (Vec::new(), Vec::new(), printed);
        while !rest.is_empty() {
            let mut words = std::iter::from_fn(|| take_word(&mut rest));
            if let Some(program) = words.next() {
                jobs.push(Job { program: program.into(), arguments: words.collect() });
            }
            let end = rest.iter().position(|&byte| byte == b'\n').map_or(rest.len(), |at| at + 1);
            remarks.push(String::from_utf8_lossy(&rest[..end]).into_owned());
            rest = &rest[end..];
        }
        Plan { jobs, remarks, whole: String::from_utf8_lossy(printed).into_owned() }
    }

    /// What the driver would have said if it had run the jobs itself.
    pub fn messages(&self) -> String {
        if self.jobs.iter().any(|job| job.has("-cc1") && job.has("-v")) {
            return self.whole.clone();
        }
        let is_diagnostic = |line: &&String| line.contains("warning: ") || line.contains("note: ");
        self.remarks.iter().filter(is_diagnostic).cloned().collect()
    }
}

/// Takes a space and a quoted word, which may hold line ends, and in which `\` escapes any byte.
fn take_word(text: &mut &[u8]) -> Option<OsString> {
    let (mut bytes, mut word) = (text.strip_prefix(b" \"")?.iter(), Vec::new());
    loop {
        match *bytes.next()? {
            b'"' => break,
            b'\\' => word.push(*bytes.next()?),
            byte => word.push(byte),
        }
    }
    *text = bytes.as_slice();
    Some(OsString::from_vec(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn jobs_keep_every_byte_of_their_arguments() {
        let plan = Plan::parse(
            b"clang version 22.1.8\nclang: warning: unused\n (in-process)\n \
              \"/bin/clang\" \"-DA=\\\"\\$x\\\\\n\" \"\" \"\xff.c\"\n \"ld\"\n",
        );
        let arguments = [&b"-DA=\"$x\\\n"[..], b"", b"\xff.c"];
        let arguments = arguments.map(|bytes| OsString::from_vec(bytes.to_vec())).to_vec();
        let linker = Job { program: "ld".into(), arguments: Vec::new() };
        assert_eq!(plan.jobs, [Job { program: "/bin/clang".into(), arguments }, linker]);
        assert_eq!(plan.messages(), "clang: warning: unused\n");
    }
}
