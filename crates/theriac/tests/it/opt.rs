//! The command line of `theriac opt`, and what becomes of its output files.

use crate::support::{THERIAC, entries, finish, llvm_tool, theriac};
use std::fs;
use std::process::{Command, Stdio};

const MODULE: &str = "define i32 @f(i32 %x) {\n  %dead = add i32 %x, 1\n  ret i32 %x\n}\n";
const OPTIMIZED: &str = "define i32 @f(i32 %x) {\n  ret i32 %x\n}\n";

#[track_caller]
fn refusal(arguments: &[&str], stdin: impl AsRef<[u8]>) -> String {
    let finished = theriac(arguments, stdin);
    assert_eq!((finished.status, finished.stdout.as_str()), (Some(1), ""), "{}", finished.stderr);
    finished.stderr
}

/// Enough functions, of differing sizes, for every phase to use several threads.
fn large_module() -> String {
    let function = |index: usize| {
        let adds: String = (0..index % 40)
            .map(|step| format!("  %v{} = mul i32 %v{step}, %v0\n", step + 1))
            .collect();
        let (ty, last) = (format!("i{}", 33 + index % 7), index % 40);
        format!(
            "define {ty} @f{index}(i32 %v0, {ty} %u) {{\n{adds}  %z = zext i32 %v{last} to {ty}\n  %w = xor {ty} %z, %u\n  %c = icmp ult {ty} %w, {index}\n  \
             %r = select i1 %c, {ty} %w, {ty} {index}\n  ret {ty} %r\n}}\n"
        )
    };
    (0..600).map(function).collect()
}

#[test]
fn flags_take_one_dash_or_two() {
    for flags in [
        &["-passes=dce", "-S"][..],
        &["--passes", "function(dce)", "--S", "-"],
        &["-p", "dce", "-S", "-o=-", "-j1"],
    ] {
        assert!(
            theriac(&[&["opt"], flags].concat(), MODULE).success().ends_with(OPTIMIZED),
            "{flags:?}"
        );
    }
    assert_eq!(theriac(&["opt", "-passes=dce", "-disable-output"], MODULE).success(), "");
}

#[test]
fn mistakes_exit_with_1_and_their_cause() {
    assert!(
        refusal(&["opt", "-S", "-passes=sink"], MODULE)
            .contains("unknown pass name 'sink'; the passes are: adce, always-inline, ")
    );
    assert!(refusal(&["opt", "-S", "-frobnicate"], MODULE).contains("--frobnicate"));
    assert!(refusal(&["opt", "-S", "-j0"], MODULE).contains("1..=1024"));
    assert!(refusal(&["opt", "-S", "absent.ll"], "").contains("could not read 'absent.ll'"));
    assert!(refusal(&["opt", "-S", "-data-layout=q"], MODULE).contains("data layout"));
    assert!(
        refusal(&["opt", "-S"], MODULE.replace("ret i32 %x", "ret i32 %y"))
            .starts_with("<stdin>:3:11: error: ")
    );
}

#[test]
fn target_flags_reach_the_module() {
    let flags = [
        "opt",
        "-S",
        "-mtriple=x86_64-unknown-linux-gnu",
        "-mcpu",
        "znver4",
        "-mattr",
        "-avx2",
        "-mattr=+bmi",
    ];
    let output = theriac(&flags, MODULE).success();
    assert!(output.contains("target triple = \"x86_64-unknown-linux-gnu\""));
    assert!(output.contains("{ \"target-cpu\"=\"znver4\" \"target-features\"=\"-avx2,+bmi\" }"));
    assert!(
        theriac(&["opt", "-S", "-data-layout=E-p:32:32"], MODULE)
            .success()
            .contains("target datalayout = \"E-p:32:32\"")
    );
}

#[test]
fn the_bisect_limit_stops_later_passes() {
    let finished =
        theriac(&["opt", "-S", "-passes=no-op-function,gvn,dce", "-opt-bisect-limit=1"], MODULE);
    assert_eq!(
        finished.stderr,
        "BISECT: running pass (1) gvn on f\nBISECT: NOT running pass (2) dce on f\n"
    );
    assert!(finished.success().contains("%dead"));
}

#[test]
fn logs_name_the_pass() {
    let log = |flag| theriac(&["opt", "-disable-output", "-passes=dce,dce", flag], MODULE).stderr;
    assert_eq!(
        log("-print-changed=quiet"),
        format!("*** IR Dump After DCEPass on f ***\n{OPTIMIZED}")
    );
    assert!(
        log("-print-changed")
            .ends_with("*** IR Dump After DCEPass on f omitted because no change ***\n")
    );
    assert!(log("-stats").ends_with(" 1 dce           - unused results erased\n"));
    assert!(log("-time-passes").contains("%)  dce\n"));
}

#[test]
fn the_output_does_not_depend_on_the_thread_count() {
    let module = large_module();
    let output = |jobs| {
        theriac(&["opt", "-S", "-passes=early-cse,instcombine,gvn", jobs], &module).success()
    };
    let serial = output("-j1");
    assert!(serial.contains("declare i39 @llvm.umin.i39("));
    assert!(serial == output("-j2") && serial == output("-j7"));
}

#[test]
fn an_inferred_flag_reopens_what_an_earlier_pass_could_not_simplify() {
    let module = "define i1 @f(ptr %base) {
  %next = getelementptr nusw i8, ptr %base, i64 8
  %missing = icmp eq ptr %next, null
  ret i1 %missing
}";
    let output = theriac(&["opt", "-S", "-passes=early-cse,instcombine"], module).success();
    assert!(output.contains("ret i1 false"), "{output}");
}

#[test]
fn a_file_is_replaced_whole_or_not_at_all() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("in place.ll");
    let name = file.to_str().unwrap();
    fs::write(&file, MODULE).unwrap();
    refusal(&["opt", "-S", "-o", name], "define");
    assert_eq!(fs::read_to_string(&file).unwrap(), MODULE);
    theriac(&["opt", "-S", "-passes=dce", name, "-o", name], "").success();
    assert!(fs::read_to_string(&file).unwrap().ends_with(OPTIMIZED));
    assert_eq!(entries(folder.path()), [file]);
}

#[cfg(unix)]
mod unix {
    use super::*;
    use std::os::unix::fs::{PermissionsExt, symlink};

    #[test]
    fn a_link_and_its_targets_permissions_survive() {
        let folder = tempfile::tempdir().unwrap();
        let (link, target) = (folder.path().join("link.ll"), folder.path().join("target.ll"));
        fs::write(&target, "old").unwrap();
        fs::set_permissions(&target, fs::Permissions::from_mode(0o640)).unwrap();
        symlink("target.ll", &link).unwrap();
        theriac(&["opt", "-S", "-passes=dce", "-o", link.to_str().unwrap()], MODULE).success();
        assert!(link.is_symlink() && fs::read_to_string(&target).unwrap().ends_with(OPTIMIZED));
        assert_eq!(target.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    }

    #[test]
    fn running_out_of_room_keeps_the_old_file() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("out.ll");
        fs::write(&file, "old").unwrap();
        let script =
            ["-c", "ulimit -f 8; exec \"$0\" opt -S -o \"$1\"", THERIAC, file.to_str().unwrap()];
        let finished = finish(Command::new("sh").args(script), large_module());
        assert_eq!(finished.status, Some(1));
        assert!(finished.stderr.contains("could not write"), "{}", finished.stderr);
        assert_eq!(fs::read_to_string(&file).unwrap(), "old");
        assert_eq!(entries(folder.path()), [file]);
    }

    #[test]
    fn a_closed_pipe_ends_the_run_quietly() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("in.ll");
        fs::write(&file, large_module()).unwrap();
        let mut command = Command::new(THERIAC);
        let mut child = command
            .args(["opt", "-S"])
            .arg(file)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        drop(child.stdout.take());
        let output = child.wait_with_output().unwrap();
        assert_eq!((output.status.code(), output.stderr.as_slice()), (Some(1), &b""[..]));
    }

    /// LLVM's own `lit` and `FileCheck` run `tests/lit`, with our binary on the PATH as `opt`.
    #[test]
    fn the_lit_suite_passes_under_the_name_opt() {
        let (Some(lit), Some(file_check)) = (llvm_tool("lit"), llvm_tool("FileCheck")) else {
            return;
        };
        let folder = tempfile::tempdir().unwrap();
        symlink(THERIAC, folder.path().join("opt")).unwrap();
        symlink(file_check.with_file_name("not"), folder.path().join("not")).unwrap();
        symlink(file_check, folder.path().join("FileCheck")).unwrap();
        let suite = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/lit");
        let mut command = Command::new(lit);
        command
            .env("PYTHONDONTWRITEBYTECODE", "1")
            .args(["-v", suite])
            .env("LIT_TOOLS", folder.path());
        assert!(finish(&mut command, "").success().contains("Passed: 3"));
    }
}
