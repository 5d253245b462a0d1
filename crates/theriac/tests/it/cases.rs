//! Each `cases/PASS/NAME.ll` goes through `-passes=PASS`, or through the flags on a first line
//! `; flags: …`. The result must be `NAME.out`, LLVM must accept it, and `theriac verify` must give
//! each function the verdict in `NAME.verdicts`, none of which is `wrong`. `UPDATE_EXPECT=1`
//! rewrites both files. A case that defines `@main` must also print the same under `lli` before and
//! after, which covers what the checker cannot decide. A line `; verify: @NAME` limits the checker to
//! one function, for a case whose other functions are right only for the calls that it makes.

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
    if source.contains(" @main(")
        && let Some(lli) = llvm_tool("lli")
    {
        let printed = |module: &str| finish(Command::new(&lli).arg("-O0"), module).success();
        let before = printed(&source);
        assert!(!before.is_empty(), "@main prints nothing");
        assert_eq!(printed(&result), before);
    }
    if cfg!(feature = "verify") {
        // The flags may set the target, which the source must then have too.
        let mut unchanged = arguments.clone();
        unchanged
            .retain(|argument| !argument.starts_with("-passes") && !argument.starts_with("-O"));
        let only = source.lines().find_map(|line| line.strip_prefix("; verify: @"));
        let source = theriac(&unchanged, &source).success();
        let recorded = expect_file![case.with_extension("verdicts")];
        let old = std::fs::read_to_string(case.with_extension("verdicts")).unwrap_or_default();
        recorded.assert_eq(&verdicts(&source, &result, &old, only));
    }
}

/// The machine's speed must decide nothing. So the bounds are given, a function that runs out of
/// time gets much more, and one that is `recorded` as too hard only has to stand unrefuted.
fn verdicts(source: &str, result: &str, recorded: &str, only: Option<&str>) -> String {
    let before = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&before, source).unwrap();
    let verify = |flags: &[&str]| {
        let files = ["verify", "--json", before.path().to_str().unwrap(), "-"];
        let bounds = ["-src-unroll=2", "-tgt-unroll=2", "--smt-to=120000"];
        let run = theriac(&[&files, &bounds[..], flags].concat(), result);
        assert!(matches!(run.status, Some(0 | 3)), "{}{}", run.stdout, run.stderr);
        run.stdout.lines().map(describe).collect::<Vec<_>>()
    };
    let with_patience = |(name, verdict): (String, String)| {
        let too_hard = format!("@{name} unknown: timeout\n");
        if recorded.contains(&too_hard) {
            return too_hard;
        }
        let line = format!("@{name} {verdict}\n");
        if !verdict.starts_with("unknown") || recorded.contains(&line) {
            return line;
        }
        format!("@{name} {}\n", verify(&["--timeout=120", &format!("-func={name}")])[0].1)
    };
    let selection = only.map(|name| format!("-func={name}"));
    let flags: Vec<&str> = ["--timeout=3"].into_iter().chain(selection.as_deref()).collect();
    verify(&flags).into_iter().map(with_patience).collect()
}

/// The name in a line of JSON, and its verdict with the cause of any that is no proof.
fn describe(line: &str) -> (String, String) {
    let object: serde_json::Value = serde_json::from_str(line).unwrap();
    let [function, global, verdict, reason] =
        ["function", "global", "verdict", "reason"].map(|key| object[key].as_str().unwrap_or(""));
    let is_proof = matches!(verdict, "correct" | "bounded");
    let verdict = if is_proof { verdict.to_owned() } else { format!("{verdict}: {reason}") };
    (format!("{function}{global}"), verdict)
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
    constmerge,
    constraint_elimination,
    correlated_propagation,
    ipsccp,
    jump_threading,
    sccp,
    elim_avail_extern,
    inferattrs,
    lower_expect,
    lower_constant_intrinsics,
    argpromotion,
    deadargelim,
    globalopt,
    reassociate,
    tailcallelim,
    function_attrs,
    globaldce,
    inline,
    switch_to_lookup,

    adce,
    dce,
    dse,
    early_cse,
    gvn,
    instcombine,
    instsimplify,

    indvars,
    lcssa,
    licm,
    loop_deletion,
    loop_idiom,
    loop_rotate,
    loop_simplify,
    loop_unroll,
    loop_unroll_full,
    loop_vectorize,

    mem2reg,
    memcpyopt,
    simple_loop_unswitch,
    simplifycfg,
    sroa,

    x86_prepare,
}
