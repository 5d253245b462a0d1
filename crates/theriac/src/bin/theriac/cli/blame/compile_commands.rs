//! A build's `compile_commands.json`, and the IR that each of its commands hands to LLVM's passes.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::cli::{Failure, input, llvm};

/// Programs that run the compiler which is named after them.
const LAUNCHERS: [&str; 3] = ["ccache", "sccache", "distcc"];
const SOURCES: [&str; 10] = ["c", "i", "m", "C", "cc", "cpp", "cxx", "c++", "ii", "mm"];

/// Flags that name a file for the compiler to write. The value is joined on, or is the next word.
const OUTPUTS: [&str; 7] =
    ["-o", "-MF", "-MT", "-MQ", "-MJ", "--output", "--serialize-diagnostics"];
/// The starts of other flags that would have it write into the build's folder.
const SIDE_EFFECTS: [&str; 9] = [
    "-M",
    "-Wp,-M",
    "-save-temps",
    "--save-temps",
    "-save-stats",
    "-ftime-trace",
    "-fsave-optimization-record",
    "-foptimization-record-",
    "-fmodule-output",
];
/// Debug information would make each dump many times larger, and must not change what passes do.
const UNOPTIMIZED: [&str; 10] = [
    "-c",
    "-emit-llvm",
    "-g0",
    "-w",
    "-Xclang",
    "-disable-llvm-passes",
    "-Xclang",
    "-disable-O0-optnone",
    "-o",
    "-",
];

pub struct Compile {
    pub file: PathBuf,
    directory: PathBuf,
    compiler: PathBuf,
    arguments: Vec<String>,
}

fn without_outputs(mut words: impl Iterator<Item = String>) -> Vec<String> {
    let mut kept = Vec::new();
    while let Some(word) = words.next() {
        if OUTPUTS.contains(&&*word) {
            words.next();
        } else if word == "-Xclang" || word == "-mllvm" {
            kept.extend([word].into_iter().chain(words.next()));
        } else if !OUTPUTS.iter().chain(&SIDE_EFFECTS).any(|start| word.starts_with(start)) {
            kept.push(word);
        }
    }
    kept
}

/// An entry's file, folder, compiler and arguments.
fn fields(entry: &Value) -> Option<(&str, &str, String, Vec<String>)> {
    let words: Vec<String> = match entry["arguments"].as_array() {
        Some(words) => {
            words.iter().map(|word| word.as_str().map(String::from)).collect::<Option<_>>()?
        }
        None => shlex::split(entry["command"].as_str()?)?,
    };
    let is_launcher = |word: &String| LAUNCHERS.iter().any(|name| Path::new(word).ends_with(name));
    let mut words = words.into_iter().skip_while(is_launcher);
    Some((
        entry["file"].as_str()?,
        entry["directory"].as_str()?,
        words.next()?,
        without_outputs(words),
    ))
}

/// The commands that compile C or C++. Where one names another compiler, clang stands in.
pub fn read(path: &Path) -> Result<Vec<Compile>, Failure> {
    let (name, text) = input::read_text(path)?;
    let entries: Vec<Value> =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            Failure::located(format_args!(
                "{name}:{}:{}: error: {error}",
                error.line(),
                error.column()
            ))
        })?;
    let mut compiles = Vec::new();
    for (entry, number) in entries.iter().zip(1..) {
        let Some((file, directory, compiler, mut arguments)) = fields(entry) else {
            return Err(Failure::new(format_args!(
                "entry {number} of '{name}' needs a \"file\", a \"directory\", and \"arguments\" or a \"command\" with its quotes closed"
            )));
        };
        let directory = std::path::absolute(path.with_file_name("").join(directory).join("."));
        let directory = directory.map_err(Failure::new)?;
        let file = directory.join(file);
        if !SOURCES.iter().any(|kind| file.extension() == Some(kind.as_ref())) {
            continue;
        }
        let program = compiler.rsplit('/').next().unwrap_or_default();
        arguments.splice(..0, program.contains("++").then(|| "--driver-mode=g++".into()));
        let compiler = match (program.contains("clang"), compiler.contains('/')) {
            (true, true) => directory.join(compiler),
            (true, false) => compiler.into(),
            (false, _) => llvm::clang()?,
        };
        compiles.push(Compile { file, directory, compiler, arguments });
    }
    if compiles.is_empty() {
        return Err(Failure::new(format_args!("'{name}' compiles no C or C++ source")));
    }
    Ok(compiles)
}

impl Compile {
    /// The level of optimization, as in `O2`.
    pub fn level(&self) -> &'static str {
        self.arguments.iter().rev().find_map(|flag| llvm::level(flag)).unwrap_or("O0")
    }

    /// The bitcode that the front end makes, or why it makes none.
    pub fn unoptimized(&self) -> Result<Vec<u8>, String> {
        // Whatever follows `--` is taken for a file.
        let end = self.arguments.iter().position(|word| word == "--");
        let (flags, files) = self.arguments.split_at(end.unwrap_or(self.arguments.len()));
        let mut command = Command::new(&self.compiler);
        command.args(flags).args(UNOPTIMIZED).args(files).current_dir(&self.directory);
        let output = command.stdin(Stdio::null()).output().map_err(|error| {
            let (compiler, directory) = (self.compiler.display(), self.directory.display());
            format!("could not run '{compiler}' in '{directory}': {error}")
        })?;
        if output.status.success() {
            return Ok(output.stdout);
        }
        let messages = String::from_utf8_lossy(&output.stderr);
        let error = messages.lines().find(|line| line.contains("error:"));
        Err(format!(
            "it does not compile: {}",
            error.map_or(output.status.to_string(), String::from)
        ))
    }
}
