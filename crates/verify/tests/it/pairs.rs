//! Checks the pairs in `pairs/`. Above each `@src_NAME` a comment gives the verdict and, after a
//! colon, part of the reason.
//!
//! Each pair is checked twice, the second time by the solver alone, so that a mistake in the
//! encoding cannot hide behind a counterexample that running finds first.

use std::time::Duration;

use theriac_verify::{Options, Verdict, verify};

use crate::support::{check_modules, parse, patient, side};

fn check_file(text: &str) {
    let (module, mut failures, mut count) = (parse(text), Vec::new(), 0);
    let lines: Vec<&str> = text.lines().collect();
    for pair in
        lines.windows(2).filter(|pair| pair[1].starts_with("define") && pair[1].contains("@src_"))
    {
        let name = pair[1].split("@src_").nth(1).and_then(|rest| rest.split('(').next()).unwrap();
        let expected =
            pair[0].strip_prefix("; ").unwrap_or_else(|| panic!("{name} has no verdict"));
        let (verdict, reason) = expected.split_once(": ").unwrap_or((expected, ""));
        for runs_first in [true, false] {
            let options = Options { runs_first, always_verify: true, ..patient() };
            let [source, target] =
                ["src", "tgt"].map(|role| side(&module, &format!("{role}_{name}")));
            let report = verify(source, target, &options);
            if report.verdict.name() != verdict || !report.reason.contains(reason) {
                failures.push(format!(
                    "{name} (running first: {runs_first}): {:?} {}",
                    report.verdict, report.reason
                ));
            }
            assert_eq!(report.counterexample.is_some(), report.verdict == Verdict::Wrong);
        }
        count += 1;
    }
    assert!(count > 0 && failures.is_empty(), "{}", failures.join("\n"));
}

macro_rules! files {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check_file(include_str!(concat!("../pairs/", stringify!($name), ".ll")));
        }
    )*};
}

files!(x86, index_width, frames);
files!(values, undef, undef_inputs, memory, aliasing, calls, loops);
files!(threads, volatile, constraints, promises, definitions, expansion);

#[test]
fn a_constant_that_differs_between_modules_is_never_correct() {
    let with = |value| {
        format!(
            "@c = constant i8 {value}\ndeclare void @g(ptr)\ndefine void @f() {{\n call void @g(ptr @c)\n ret void\n}}"
        )
    };
    assert!(check_modules(&with(1), &with(1), &patient()).is_identical);
    assert_eq!(check_modules(&with(1), &with(2), &patient()).verdict, Verdict::Unsupported);
}

#[test]
fn a_promise_added_to_a_declaration_is_a_difference() {
    let with = |attribute| {
        format!(
            "declare void @g() {attribute}\ndefine void @f() {{\n call void @g()\n ret void\n}}"
        )
    };
    assert_eq!(check_modules(&with(""), &with("nounwind"), &patient()).verdict, Verdict::Wrong);
    assert_eq!(check_modules(&with("nounwind"), &with(""), &patient()).verdict, Verdict::Correct);
}

#[test]
fn a_callee_need_not_return_its_argument() {
    let with = |attribute| {
        format!(
            "declare i8 @g(i8)\ndefine void @f(i8 %x) {{\n call i8 @g(i8 {attribute} %x)\n ret void\n}}"
        )
    };
    assert_eq!(check_modules(&with(""), &with("returned"), &patient()).verdict, Verdict::Wrong);
}

#[test]
fn a_callee_may_return_the_local_that_it_is_given() {
    let [source, target] = ["%same", "false"].map(|result| {
        format!(
            "declare ptr @g(ptr)\ndefine i1 @f() {{\n %own = alloca i32\n %back = call ptr @g(ptr %own)
            %same = icmp eq ptr %back, %own\n ret i1 {result}\n}}"
        )
    });
    assert_eq!(check_modules(&source, &target, &patient()).verdict, Verdict::Wrong);
}

#[test]
fn undef_and_poison_inputs_can_be_ruled_out() {
    let frozen = "define i8 @f(i8 %x) {\n %r = freeze i8 %x\n ret i8 %r\n}";
    let verdict = |undef_inputs, poison_inputs| {
        let options = Options { undef_inputs, poison_inputs, ..patient() };
        check_modules(frozen, "define i8 @f(i8 %x) {\n ret i8 %x\n}", &options).verdict
    };
    let verdicts = [verdict(true, false), verdict(false, true), verdict(false, false)];
    assert_eq!(verdicts, [Verdict::Wrong, Verdict::Wrong, Verdict::Correct]);
}

#[test]
fn ruling_out_undef_covers_memory_and_results_too() {
    let options = Options { undef_inputs: false, ..patient() };
    for read in ["load i8, ptr %p", "call i8 %p()"] {
        let [source, target] = ["mul i8 %x, 2", "add i8 %x, %x"].map(|twice| {
            format!("define i8 @f(ptr %p) {{\n %x = {read}\n %r = {twice}\n ret i8 %r\n}}")
        });
        assert_eq!(check_modules(&source, &target, &patient()).verdict, Verdict::Wrong);
        assert_eq!(check_modules(&source, &target, &options).verdict, Verdict::Correct);
    }
}

/// Counts to `%n`, and runs `rare` on trip number `trip`.
fn counting(trip: u32, rare: &str) -> String {
    format!(
        "define i32 @f(i32 noundef %n) {{
        entry:\n br label %head
        head:\n %i = phi i32 [ 0, %entry ], [ %next, %latch ]\n %is = icmp eq i32 %i, {trip}
          br i1 %is, label %rare, label %latch
        rare:\n {rare}\n br label %latch
        latch:\n %next = add i32 %i, 1\n %more = icmp ult i32 %next, %n
          br i1 %more, label %head, label %done
        done:\n ret i32 %next\n}}"
    )
}

#[test]
fn a_bound_grows_until_it_reaches_every_block_or_names_those_it_does_not() {
    let options = Options { unroll: [None; 2], runs_first: false, ..patient() };
    let late = check_modules(&counting(40, ""), &counting(40, "%r = udiv i32 1, 0"), &options);
    assert_eq!(late.verdict, Verdict::Wrong);

    let report = check_modules(
        &counting(9, ""),
        &counting(9, "%r = udiv i32 1, 0"),
        &Options { runs_first: false, ..patient() },
    );
    assert_eq!(report.verdict, Verdict::Bounded);
    assert!(report.reason.ends_with("does not reach %rare in the source or %rare in the target"));
}

#[test]
fn a_loop_is_proven_with_no_bound_unless_one_is_given() {
    let [source, target] = ["", "%r = udiv i32 1, %i"].map(|rare| counting(9, rare));
    let unbounded = Options { unroll: [None; 2], ..patient() };
    let verdict = |options| check_modules(&source, &target, &options).verdict;
    assert_eq!([unbounded, patient()].map(verdict), [Verdict::Correct, Verdict::Bounded]);
}

#[test]
fn the_step_that_fails_says_how_long_to_run() {
    // No constant of either function is near 1,517, where the target divides by zero.
    let target = counting(0, "").replace(
        "%next = add",
        "%thrice = mul i32 %i, 3\n %d = add i32 %thrice, -4551\n %r = udiv i32 1, %d\n %next = add",
    );
    let report =
        check_modules(&counting(0, ""), &target, &Options { unroll: [None; 2], ..patient() });
    assert_eq!(report.verdict, Verdict::Wrong);
    assert!(report.counterexample.unwrap().source.steps > 1517);
}

#[test]
fn a_target_that_never_ends_on_one_input_is_wrong() {
    let waits = "define void @f(i32 noundef %x) {
        entry:\n %y = mul i32 %x, 40503\n %is = icmp eq i32 %y, 77\n br label %wait
        wait:\n br i1 %is, label %wait, label %done\n done:\n ret void\n}";
    let report = check_modules("define void @f(i32 noundef %x) {\n ret void\n}", waits, &patient());
    assert_eq!(report.verdict, Verdict::Wrong);
}

#[test]
fn past_a_limit_the_answer_is_unknown() {
    let twice =
        |operation| format!("define i8 @f(i8 noundef %x) {{\n %r = {operation}\n ret i8 %r\n}}");
    let (source, target) = (twice("add i8 %x, %x"), twice("shl i8 %x, 1"));
    let reason = |options| {
        let report = check_modules(&source, &target, &options);
        (report.verdict, report.reason)
    };
    assert_eq!(
        reason(Options { timeout: Duration::ZERO, ..patient() }),
        (Verdict::Unknown, "timeout".into())
    );
    assert_eq!(
        reason(Options { max_memory: 1, ..patient() }),
        (Verdict::Unknown, "out of memory".into())
    );
    assert_eq!(reason(patient()).0, Verdict::Correct);
}

#[test]
fn a_source_that_is_always_undefined_gets_a_warning() {
    let returns = "define i8 @f(i8 %x) {\n ret i8 %x\n}";
    let report = check_modules(
        "define i8 @f(i8 %x) {\n %r = udiv i8 %x, 0\n ret i8 %r\n}",
        returns,
        &patient(),
    );
    assert_eq!((report.verdict, report.warnings.len()), (Verdict::Correct, 1));
    let report = check_modules(
        "define i8 @f(i8 %x) {\n %r = udiv i8 %x, 1\n ret i8 %r\n}",
        returns,
        &patient(),
    );
    assert_eq!((report.verdict, report.warnings.len()), (Verdict::Correct, 0));
}

#[test]
fn plain_accesses_are_known_to_be_defined_without_the_solver() {
    let warnings_and_queries = |body: &str| {
        let text = format!(
            "@g = global i32 0, align 4\n@c = constant i32 0\ndeclare void @llvm.assume(i1)
            define void @f(ptr noundef %p, ptr noundef %q) {{\n{body}\n ret void\n}}"
        );
        let options = Options { always_verify: true, keep_queries: true, ..patient() };
        let report = check_modules(&text, &text, &options);
        assert_eq!(report.verdict, Verdict::Correct, "{body}");
        (report.warnings.len(), report.queries.len())
    };
    assert_eq!(warnings_and_queries("%v = load i32, ptr %p\n store i32 %v, ptr %q"), (0, 0));
    assert_eq!(warnings_and_queries("%v = load i32, ptr %p\n store i32 %v, ptr @g"), (0, 0));

    let assuming = |test: &str| {
        warnings_and_queries(&format!(
            "store i32 1, ptr %p\n %t = icmp eq ptr %p, {test}\n call void @llvm.assume(i1 %t)"
        ))
    };
    assert_eq!(assuming("%q"), (0, 1));
    assert_eq!(assuming("null").0, 1);
    assert_eq!(warnings_and_queries("%v = load i32, ptr %p\n store i32 %v, ptr @c").0, 1);
}
