//! Checks the pairs of modules in `modules/`. Each is a diff, under a line with its name and then
//! the verdict on each function, and `outside` for each difference outside the bodies.

use theriac_ir::Module;
use theriac_verify::{ModulePair, Options, Side, Verdict};

use crate::support::{check_modules, parse, patient};

/// Returns the lines of a diff that both modules have, and those with this `sign`.
fn version(diff: &str, sign: char) -> Module {
    let lines = diff.lines().filter_map(|line| line.strip_prefix([' ', sign]));
    parse(&lines.collect::<Vec<_>>().join("\n"))
}

fn verdicts(source: &Module, target: &Module) -> String {
    let modules = ModulePair::new(source, target, &patient());
    let verdict = |function| {
        let own = Side { module: source, function };
        let name = &own.view().global().name;
        let other = Side { module: target, function: target.function_named(name)? };
        Some(format!("{} {}", name.escape_ascii(), modules.verify(own, other).verdict.name()))
    };
    let outside = modules.outside_differences().into_iter().map(|_| "outside".into());
    source.functions.iter().filter_map(verdict).chain(outside).collect::<Vec<_>>().join(", ")
}

/// Whether the solver alone proves each change, so that no run can hide a mistake in a proof.
fn is_proven(source: &Module, target: &Module) -> bool {
    let modules = ModulePair::new(source, target, &Options { runs_first: false, ..patient() });
    modules.outside_differences().is_empty()
        && modules.verify_changes().iter().all(|change| change.1.verdict == Verdict::Correct)
}

fn check_file(text: &str) {
    let mut failures = Vec::new();
    for case in text.split("\n\n") {
        let (title, diff) = case.split_once('\n').unwrap();
        let (name, expected) = title.split_once(": ").unwrap();
        let [source, target] = ['-', '+'].map(|sign| version(diff, sign));
        let (found, is_proven) = (verdicts(&source, &target), is_proven(&source, &target));
        if found != expected || is_proven != expected.split(", ").all(|x| x.ends_with(" correct")) {
            failures.push(format!("{name}: {found} (proven by the solver alone: {is_proven})"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn functions() {
    check_file(include_str!("../modules/functions.diff"));
}

#[test]
fn attributes() {
    check_file(include_str!("../modules/attributes.diff"));
}

#[test]
fn variables() {
    check_file(include_str!("../modules/variables.diff"));
}

#[test]
fn traps() {
    check_file(include_str!("../modules/traps.diff"));
}

#[test]
fn a_pass_that_sees_one_function_may_not_count_on_its_callers() {
    let [source, target] = ["%x", "3"].map(|result| {
        format!(
            "define internal i8 @f(i8 %x) {{\n ret i8 {result}\n}}
            define i8 @caller() {{\n %r = call i8 @f(i8 3)\n ret i8 %r\n}}"
        )
    });
    let verdicts = [true, false].map(|across_functions| {
        check_modules(&source, &target, &Options { across_functions, ..patient() }).verdict
    });
    assert_eq!(verdicts, [Verdict::Correct, Verdict::Wrong]);
}

#[test]
fn a_callee_may_leave_single_bits_poison() {
    let [source, target] = ["%a", "%both"].map(|result| {
        format!(
            "declare void @g(ptr)
            define i1 @f(ptr noundef %p) {{\n call void @g(ptr %p)\n %v = load <8 x i1>, ptr %p
              %a = extractelement <8 x i1> %v, i32 0\n %b = extractelement <8 x i1> %v, i32 1
              %zero = and i1 %b, false\n %both = or i1 %a, %zero\n ret i1 {result}\n}}"
        )
    });
    assert_eq!(check_modules(&source, &target, &patient()).verdict, Verdict::Unknown);
}

#[test]
fn a_loop_that_must_progress_does_not_bind_its_callee() {
    let [source, target] = ["call void @spin(i1 %s)", ""].map(|call| {
        format!(
            "declare void @use()
            declare i1 @more()
            define void @spin(i1 %x) {{
            entry:
              br label %wait
            wait:
              br i1 %x, label %wait, label %over
            over:
              ret void
            }}
            define void @f(i32 noundef %x) {{
            entry:
              %m = mul i32 %x, 1234567
              %s = icmp eq i32 %m, 987654321
              br label %loop
            loop:
              %c = call i1 @more()
              br i1 %c, label %body, label %done
            body:
              call void @use()
              {call}
              br label %loop, !llvm.loop !0
            done:
              ret void
            }}
            !0 = distinct !{{!0, !1}}
            !1 = !{{!\"llvm.loop.mustprogress\"}}"
        )
    });
    let options = Options { unroll: [None; 2], runs_first: false, ..patient() };
    let verdict = check_modules(&source, &target, &options).verdict;
    assert!(matches!(verdict, Verdict::Unknown | Verdict::Wrong), "{verdict:?}");
}
