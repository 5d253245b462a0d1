//! `always-inline` and `globaldce`, beyond their cases: whole programs must print the same, and an
//! inlined function must refine one that was written without calls.

use crate::support::{check_choices, finish, llvm_tool, optimized, repository, theriac};
use std::process::Command;

const CLEANED_UP: &str =
    "always-inline,globaldce,sroa,early-cse<memssa>,gvn,instcombine,simplifycfg";

fn case(name: &str) -> String {
    std::fs::read_to_string(repository().join("crates/theriac/tests/cases").join(name)).unwrap()
}

#[test]
fn programs_print_the_same() {
    // The interpreter also finds undefined behaviour, but it has no C++ runtime.
    for (name, printed, is_interpreted) in [
        ("always-inline/frames.ll", "40 1\n42 2\n40 3\n44 4\n", true),
        ("always-inline/scopes.ll", "15\n14\n", true),
        ("always-inline/exceptions.ll", "200\n100\n-1\n100\n4\n", false),
        ("globaldce/liveness.ll", "3\n", true),
    ] {
        for passes in ["", "always-inline", "globaldce", CLEANED_UP] {
            let program = optimized(passes, &case(name));
            if is_interpreted {
                let run = theriac(&["run", "-"], &program).success();
                assert!(run.starts_with(printed), "{name} after '{passes}': {run}");
            }
            if let Some(lli) = llvm_tool("lli") {
                let run = finish(&mut Command::new(lli), &program).success();
                assert_eq!(run, printed, "{name} after '{passes}'");
            }
        }
    }
}

#[test]
fn only_the_dead_globals_go() {
    let source = optimized("", &case("globaldce/liveness.ll"));
    let result = optimized("globaldce", &source);
    for word in
        source.split([' ', '(', '\n', ',', ']', ')', '}']).filter(|word| word.starts_with('@'))
    {
        let is_dead = word.contains("dead") || word.contains("bswap");
        assert_eq!(result.contains(word), !is_dead, "{word} in\n{result}");
    }
    assert!(result.contains("!{null, ptr @main}") && !result.contains("$dead_group"), "{result}");
}

/// In each, `@tgt` does through a call what `@src` does without one.
#[cfg(feature = "verify")]
const PAIRS: [&str; 3] = [
    "define internal i8 @clamp(i8 %x) alwaysinline {
     entry: %low = icmp slt i8 %x, 0
            br i1 %low, label %zero, label %same
     zero:  ret i8 0
     never: br label %same
     same:  %kept = phi i8 [%x, %entry], [1, %never]
            ret i8 %kept
     }
     define i8 @src(i8 noundef %x, i8 noundef %y) {
       %a = call i8 @llvm.smax.i8(i8 %x, i8 0)
       %d = sub i8 %a, %y
       %r = call i8 @llvm.smax.i8(i8 %d, i8 0)
       ret i8 %r
     }
     define i8 @tgt(i8 noundef %x, i8 noundef %y) {
       %a = call i8 @clamp(i8 %x)
       %d = sub i8 %a, %y
       %r = call i8 @clamp(i8 %d)
       ret i8 %r
     }",
    "define internal i8 @take(ptr byval(i8) %p) alwaysinline {
       %old = load i8, ptr %p
       store i8 0, ptr %p
       ret i8 %old
     }
     define i8 @src(ptr %p) {\n %r = load i8, ptr %p\n ret i8 %r\n}
     define i8 @tgt(ptr %p) {\n %r = call i8 @take(ptr byval(i8) %p)\n ret i8 %r\n}",
    "declare void @observe(i8)
     define void @both(i8 %x, i8 %y) {
       call void @observe(i8 %y)
       call void @observe(i8 %x)
       ret void
     }
     define void @src(i8 %x, i8 %y) {
       call void @observe(i8 %x)
       call void @observe(i8 %y)
       ret void
     }
     define void @tgt(i8 %x, i8 %y) {\n call void @both(i8 %y, i8 %x) alwaysinline\n ret void\n}",
];

#[cfg(feature = "verify")]
#[test]
fn an_inlined_function_is_proven_to_refine_one_without_calls() {
    for pair in PAIRS {
        let inlined = optimized("always-inline", pair);
        let verdict = theriac(&["verify", "--json", "-"], &inlined).success();
        assert!(verdict.contains(r#""verdict":"correct""#), "{inlined}{verdict}");
    }
}

/// Checks with which choices for the `$` the one call in `@caller` is inlined.
#[track_caller]
fn check_inlined(module: &str, inlined: &[&str], left: &[&str]) {
    check_choices("always-inline", module, "%kept = call", left, inlined);
}

fn with_callee(header: &str, body: &str, caller: &str, call: &str) -> String {
    format!(
        "declare void @other()
         define {header} {{\nentry:\n{body}\nret i8 1\n}}
         define i8 @caller() {caller} {{\n%kept = call i8 @callee() {call}\nret i8 %kept\n}}"
    )
}

#[test]
fn a_callee_that_may_be_replaced_is_not_inlined() {
    let module = with_callee("$ i8 @callee() alwaysinline", "", "", "");
    let inlined = ["", "internal", "linkonce_odr", "weak_odr", "available_externally"];
    check_inlined(&module, &inlined, &["weak", "linkonce", "fastcc"]);
    let flag = "\n!llvm.module.flags = !{!0}\n!0 = !{i32 1, !\"SemanticInterposition\", i32 1}";
    check_inlined(&(module + flag), &["dso_local"], &[""]);
}

#[test]
fn the_call_has_its_say() {
    check_inlined(&with_callee("i8 @callee()", "", "", "$"), &["alwaysinline"], &[""]);
    let module = with_callee("i8 @callee() alwaysinline", "", "", "$");
    check_inlined(&module, &[""], &["noinline", r#"["deopt"()]"#, r#"["unknown"(i8 1)]"#]);
}

#[test]
fn a_body_that_belongs_to_its_own_frame_is_not_inlined() {
    let left = [
        "call void @other() returns_twice",
        "call void @other() noduplicate",
        "call i8 @callee()",
        "%a = alloca i8\ncall void (...) @llvm.localescape(ptr %a)",
        "indirectbr ptr blockaddress(@callee, %next), [label %next]\nnext:",
    ];
    let module = with_callee("i8 @callee() alwaysinline", "$", "", "")
        + "\ndeclare void @llvm.localescape(...)";
    check_inlined(&module, &["call void @other()"], &left);
}

#[test]
fn the_caller_must_be_able_to_run_the_callees_code() {
    let module = with_callee("i8 @callee() alwaysinline $", "", r#""target-features"="+avx""#, "");
    let left =
        [r#""target-features"="+avx2""#, r#""denormal-fp-math"="preserve-sign""#, r#"gc "x""#];
    check_inlined(&module, &["", r#""target-features"="+avx,+avx2,-avx2""#], &left);
    let module = with_callee("i8 @callee() alwaysinline", "$", "strictfp", "");
    check_inlined(&module, &["add i8 1, 2"], &["fadd float 1.0, 2.0", "call void @other()"]);
}

#[test]
fn a_processor_brings_features_that_no_attribute_lists() {
    let module = |callee, caller| {
        let callee = format!(r#"i8 @callee() alwaysinline "target-features"="{callee}""#);
        with_callee(&callee, "", caller, "") + "\ntarget triple = \"x86_64-unknown-linux-gnu\""
    };
    check_inlined(&module("$", r#""target-cpu"="x86-64""#), &["+sse,+sse2"], &["+avx", "+sha"]);
    let without = r#""target-cpu"="haswell" "target-features"="-avx""#;
    check_inlined(&module("+avx2", "$"), &[r#""target-cpu"="haswell""#], &[without]);
}

#[test]
fn the_caller_takes_on_what_the_callees_code_needs() {
    let caller_attributes = |callee: &str, caller: &str| {
        let header = format!("internal i8 @callee() alwaysinline {callee}");
        let result = optimized("always-inline", &with_callee(&header, "", caller, ""));
        let group = result.lines().find_map(|line| line.strip_prefix("attributes #0 = { "));
        group.unwrap_or_default().trim_end_matches(" }").to_owned()
    };
    let width = |bits| format!(r#""min-legal-vector-width"="{bits}""#);
    for (callee, caller, merged) in [
        ("null_pointer_is_valid noimplicitfloat cold", "", "noimplicitfloat null_pointer_is_valid"),
        (r#""no-builtins""#, "", r#""no-builtins""#),
        ("", r#"mustprogress "no-nans-fp-math"="true""#, ""),
        ("mustprogress", "mustprogress", "mustprogress"),
        ("sspreq", "ssp", "sspreq"),
        ("sspreq", "", ""),
        (&width(256), &width(0), &width(256)),
        ("", &width(0), ""),
    ] {
        assert_eq!(caller_attributes(callee, caller), merged, "{callee} into {caller}");
    }
}

#[test]
fn a_cycle_through_an_unmarked_function_is_no_obstacle() {
    let module = "define internal i8 @callee() alwaysinline {\n%r = call i8 @caller()\nret i8 %r\n}
        define i8 @caller() $ {\n%kept = call i8 @callee()\nret i8 %kept\n}";
    check_inlined(module, &[""], &["alwaysinline"]);
}

#[test]
fn results_reach_their_users_through_chains_and_unreachable_cycles() {
    let module = "define internal i8 @same(i8 %x) alwaysinline {\nret i8 %x\n}
        define i8 @caller(i8 %x) {
        entry: %a = call i8 @same(i8 %x)
               %b = call i8 @same(i8 %a)
               ret i8 %b
        never: %c = call i8 @same(i8 %d)
               %d = call i8 @same(i8 %c)
               ret i8 %d
        }";
    let result = optimized("always-inline", module);
    assert!(result.contains("ret i8 %x") && result.contains("ret i8 poison"), "{result}");
    assert!(!result.contains("@same"), "{result}");
}
