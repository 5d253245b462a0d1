//! Each `cases/PASS/NAME.ll` goes through `-passes=PASS`, or through the flags on a first line
//! `; flags: …`. The result must be `NAME.out`, LLVM must accept it, and `theriac verify` must not
//! refute it. `UPDATE_EXPECT=1` rewrites the `.out` files.

use crate::support::{entries, finish, llvm_tool, theriac};
use expect_test::expect_file;
use std::path::{Path, PathBuf};
use std::process::Command;

fn cases_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cases")
}

fn check_case(case: &Path, pass: &str) {
    let source = std::fs::read_to_string(case).unwrap();
    let default_flags = format!("-passes={pass}");
    let flags = source
        .lines()
        .next()
        .and_then(|line| line.strip_prefix("; flags:"))
        .unwrap_or(&default_flags);
    let arguments: Vec<&str> = ["opt", "-S"].into_iter().chain(flags.split_whitespace()).collect();
    println!("{}", case.display());
    let run = theriac(&arguments, &source);
    assert!(!run.stderr.contains("undo each other"), "{}", run.stderr);
    let result = run.success();
    let expected = case.with_extension("out");
    expect_file![&expected].assert_eq(&result);
    if let Some(opt) = llvm_tool("opt") {
        let checked = finish(Command::new(opt).arg("-disable-output"), &result);
        assert_eq!((checked.status, checked.stderr.as_str()), (Some(0), ""));
    }
    // The checker follows no calls, so `across_functions.rs` validates inlining in other ways.
    if cfg!(feature = "verify") && pass != "always-inline" {
        let verified = theriac(&["verify", "--timeout=3", case.to_str().unwrap(), "-"], &result);
        assert!(matches!(verified.status, Some(0 | 3)), "{}{}", verified.stdout, verified.stderr);
    }
}

fn check_folder(pass: &str) {
    let mut cases = entries(&cases_folder().join(pass));
    cases.retain(|case| case.extension().is_some_and(|extension| extension == "ll"));
    assert!(!cases.is_empty());
    cases.iter().for_each(|case| check_case(case, pass));
}

macro_rules! folders {
    ($($name:ident),* $(,)?) => {
        $(#[test]
        fn $name() {
            check_folder(&stringify!($name).replace('_', "-"));
        })*

        #[test]
        fn every_folder_is_listed() {
            let listed = [$(stringify!($name).replace('_', "-")),*];
            for folder in entries(&cases_folder()) {
                assert!(listed.iter().any(|name| folder.ends_with(name)), "{}", folder.display());
            }
        }
    };
}

folders! {
    always_inline,
    globaldce,

    dce,
    early_cse,
    gvn,
    instcombine,
    instsimplify,

    lcssa,
    loop_deletion,
    loop_idiom,
    loop_rotate,
    loop_simplify,

    mem2reg,
    simplifycfg,
    sroa,

    x86_prepare,
}
