//! Bitcode goes in and out through the user's own `llvm-dis` and `llvm-as`.

use super::Failure;
use std::io::Write;
use std::path::PathBuf;
use std::process::{Command, Stdio};

/// The release whose text we read and print.
const LLVM_VERSION: u32 = 22;

pub fn is_bitcode(bytes: &[u8]) -> bool {
    bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b")
}

/// The copies of `tool` on the PATH, likeliest to work first: our version, the one without a
/// suffix, then the others from the newest.
fn installed(tool: &str) -> Vec<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let entries = std::env::split_paths(&path)
        .filter_map(|folder| folder.read_dir().ok())
        .flatten()
        .flatten();
    let rank = |name: &str| match name.strip_prefix(tool)?.trim_end_matches(".exe") {
        "" => Some(1),
        suffix => match suffix.strip_prefix('-')?.parse().ok()? {
            LLVM_VERSION => Some(0),
            version => Some(u32::MAX - version),
        },
    };
    let mut found: Vec<_> = entries
        .filter_map(|entry| Some((rank(entry.file_name().to_str()?)?, entry.path())))
        .collect();
    found.sort_by_key(|(rank, _)| *rank);
    found.into_iter().map(|(_, path)| path).collect()
}

fn filter_through(program: &PathBuf, input: &[u8]) -> Result<Vec<u8>, String> {
    let mut command = Command::new(program);
    command
        .args(["-", "-o", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = command.spawn().map_err(|error| error.to_string())?;
    let mut stdin = child.stdin.take().expect("stdin is piped");
    let output = std::thread::scope(|scope| {
        // If the tool stops reading early, its own message says why.
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().map_err(|error| error.to_string())
    })?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(String::from_utf8_lossy(&output.stderr).trim().to_owned()),
    }
}

/// The first copy's answer, or why there is none: `None` if the tool is not installed.
fn convert(tool: &str, input: &[u8]) -> Result<Vec<u8>, Option<String>> {
    let mut first_complaint = None;
    for program in installed(tool) {
        match filter_through(&program, input) {
            Ok(output) => return Ok(output),
            Err(complaint) => {
                first_complaint.get_or_insert(format!("{} failed: {complaint}", program.display()))
            }
        };
    }
    Err(first_complaint)
}

pub fn to_text(name: &str, bitcode: &[u8]) -> Result<Vec<u8>, Failure> {
    convert("llvm-dis", bitcode).map_err(|complaint| {
        let cause = complaint.unwrap_or_else(|| "llvm-dis is not on the PATH".to_owned());
        Failure::new(format_args!(
            "'{name}' is bitcode, and {cause}\nGive it text: `llvm-dis FILE`, `clang -S -emit-llvm` or `rustc --emit=llvm-ir`."
        ))
    })
}

pub fn from_text(text: &[u8]) -> Result<Vec<u8>, Failure> {
    convert("llvm-as", text).map_err(|complaint| {
        let cause = complaint.unwrap_or_else(|| "llvm-as is not on the PATH".to_owned());
        Failure::new(format_args!(
            "without -S the output is bitcode, and {cause}\nAdd -S to get text."
        ))
    })
}
