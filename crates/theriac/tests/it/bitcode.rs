//! Bitcode through the binary: every command reads it, and LLVM agrees on what it means.

use crate::support::{THERIAC, finish, llvm_tool, repository, theriac};
use std::fs;
use std::path::Path;
use std::process::Command;

const MODULE: &str = "target triple = \"x86_64-unknown-linux-gnu\"\n\
                      define i8 @twice(i8 %x) {\n  %r = mul i8 %x, 2\n  ret i8 %r\n}\n";

/// Runs a program in a folder with nothing on the PATH, and returns what it prints.
#[track_caller]
fn run(program: impl AsRef<Path>, folder: &Path, arguments: &str, stdin: &str) -> String {
    let mut command = Command::new(program.as_ref());
    finish(command.args(arguments.split(' ')).env("PATH", "").current_dir(folder), stdin).success()
}

#[test]
fn every_command_reads_bitcode_without_llvm() {
    let folder = tempfile::tempdir().unwrap();
    let theriac = |arguments, stdin| run(THERIAC, folder.path(), arguments, stdin);
    theriac("opt -o in.bc", MODULE);
    theriac("opt -passes=instcombine in.bc -o out.bc", "");
    assert!(fs::read(folder.path().join("out.bc")).unwrap().starts_with(b"BC\xc0\xde"));
    assert!(theriac("opt -S out.bc", "").contains("%r = shl i8 %x, 1"));
    assert!(theriac("run out.bc 21", "").contains("42"));
    assert!(theriac("cost out.bc", "").contains("twice"));
    #[cfg(feature = "verify")]
    assert!(theriac("verify in.bc out.bc", "").contains("correct"));
}

#[test]
fn a_cut_file_leaves_the_output_as_it_was() {
    let folder = tempfile::tempdir().unwrap();
    run(THERIAC, folder.path(), "opt -o out.bc", MODULE);
    let path = folder.path().join("out.bc");
    let whole = fs::read(&path).unwrap();
    let finished = theriac(&["opt", "-o", path.to_str().unwrap()], &whole[..whole.len() / 2]);
    assert_eq!(finished.status, Some(1));
    assert!(finished.stderr.starts_with("<stdin>: error: "), "{}", finished.stderr);
    assert!(finished.stderr.contains("cut short"), "{}", finished.stderr);
    assert!(finished.stderr.contains("written by Theriac"), "{}", finished.stderr);
    assert_eq!(fs::read(&path).unwrap(), whole);
}

/// A round trip through our own reader and writer would not show a number that both have wrong.
#[test]
fn llvm_reads_what_we_write_and_we_read_what_it_writes() {
    let Some(opt) = llvm_tool("opt") else { return };
    let folder = tempfile::tempdir().unwrap();
    let llvm = |arguments, stdin: &str| run(&opt, folder.path(), arguments, stdin);
    let lines = |text: String| -> Vec<String> {
        // The first line names the file, and predecessors are listed in the order of the uses.
        let all = text.lines().skip(1);
        all.map(|line| line.split("; preds").next().unwrap().trim_end().to_owned()).collect()
    };
    for file in [
        "text/tests/canonical/globals.ll",
        "text/tests/canonical/instructions.ll",
        "text/tests/canonical/debug-info.ll",
        "bitcode/tests/modules/rare.ll",
    ] {
        let text = fs::read_to_string(repository().join("crates").join(file)).unwrap();
        // LLVM assembles this for its symbol table, and it is not real assembly.
        let text = text.replace("module asm \"", "module asm \"# ");
        llvm("-o theirs.bc", &text);
        run(THERIAC, folder.path(), "opt -o ours.bc", &text);
        let expected = lines(llvm("-S theirs.bc", ""));
        assert_eq!(lines(llvm("-S ours.bc", "")), expected, "writing {file}");
        let read = run(THERIAC, folder.path(), "opt -S theirs.bc", "");
        assert_eq!(lines(read), expected, "reading {file}");
    }
}
