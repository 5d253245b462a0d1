//! The optimization levels, and the choices of `inline`.

use crate::support::{check_choices, entries, finish, llvm_tool, optimized, repository, theriac};
use std::process::Command;

const LEVELS: [&str; 6] = ["O0", "O1", "O2", "O3", "Os", "Oz"];

/// The cases of any pass that are whole programs.
fn programs() -> Vec<String> {
    let folders = entries(&repository().join("crates/theriac/tests/cases"));
    let cases = folders.iter().flat_map(|folder| entries(folder));
    let sources = cases.filter(|case| case.extension().is_some_and(|extension| extension == "ll"));
    let texts = sources.map(|case| std::fs::read_to_string(case).unwrap());
    texts.filter(|text| text.contains(" @main(")).collect()
}

#[test]
fn programs_print_the_same_at_every_level() {
    let Some(lli) = llvm_tool("lli") else { return };
    let printed = |module: &str| finish(Command::new(&lli).arg("-O0"), module).success();
    let programs = programs();
    assert!(programs.len() > 10);
    for (program, other_level) in programs.iter().zip(LEVELS.iter().cycle()) {
        let expected = printed(program);
        for level in ["O2", other_level] {
            let result = optimized(&format!("default<{level}>"), program);
            assert_eq!(printed(&result), expected, "at {level}:\n{program}");
        }
    }
}

#[test]
fn a_flag_its_level_and_the_printed_pipeline_agree() {
    let example = std::fs::read_to_string(repository().join("examples/average.ll")).unwrap();
    for level in LEVELS {
        let flag = format!("-{level}");
        let passes = theriac(&["opt", &flag, "-print-pipeline-passes"], "").success();
        let result = theriac(&["opt", "-S", &flag], &example).success();
        assert_eq!(optimized(&format!("default<{level}>"), &example), result);
        assert_eq!(optimized(passes.trim(), &example), result);
        assert_eq!(result.contains("alloca"), level == "O0", "{result}");
    }
}

#[test]
fn a_level_stands_alone() {
    for flags in [["-O2", "-passes=dce"], ["-O4", "-S"]] {
        let run = theriac(&[&["opt"], &flags[..]].concat(), "");
        assert!(run.status == Some(1) && run.stderr.contains("-O"), "{}", run.stderr);
    }
}

#[test]
fn what_no_level_lowers_is_refused_by_name() {
    let declaration = "declare void @llvm.coro.resume(ptr)\n";
    let resumes = "define void @f(ptr %h) {\n call void @llvm.coro.resume(ptr %h)\n ret void\n}";
    let marked = |attribute| format!("define void @f() {attribute} {{\n ret void\n}}");
    for (module, name) in [
        (format!("{declaration}{resumes}"), "@llvm.coro.resume"),
        (marked("presplitcoroutine"), "presplitcoroutine"),
        (marked(r#""instrument-function-entry"="mcount""#), "instrument-function-entry"),
    ] {
        for level in ["-O0", "-O2"] {
            let run = theriac(&["opt", "-S", level], &module);
            assert_eq!((run.status, run.stdout.as_str()), (Some(1), ""));
            assert!(run.stderr.contains(name), "{}", run.stderr);
        }
    }
    optimized("default<O2>", declaration);
}

/// Checks with which attributes a small callee is inlined into its caller.
#[track_caller]
fn check_inlined(callee: &str, caller: &str, inlined: &[&str], left: &[&str]) {
    let module = format!(
        "define i8 @callee() {callee} {{\n ret i8 1\n}}
         define i8 @caller() {caller} {{\n %kept = call i8 @callee()\n ret i8 %kept\n}}"
    );
    check_choices("inline", &module, "%kept = call", left, inlined);
}

#[test]
fn inlining_by_choice_changes_no_instrumentation() {
    let marks = ["sanitize_address", "safestack", r#""sign-return-address"="all""#];
    check_inlined("$", "", &["", "cold"], &marks);
    check_inlined("", "$", &["", "null_pointer_is_valid"], &marks);
    check_inlined("$", "$", &marks, &["noinline"]);
    check_inlined("$", "", &[], &["null_pointer_is_valid", r#""no-builtins""#, "sspreq"]);
    check_inlined("$", "noinline optnone", &["alwaysinline"], &[""]);
}

#[test]
fn the_caller_decides_how_much_size_is_worth() {
    let body: String = (0..24).map(|i| format!("%v{} = mul i8 %v{i}, %v{i}\n", i + 1)).collect();
    let module = format!(
        "define i8 @callee(i8 %v0) {{\n{body} ret i8 %v24\n}}
         define i8 @caller(i8 %x) $ {{\n %kept = call i8 @callee(i8 %x)\n ret i8 %kept\n}}"
    );
    check_choices("inline", &module, "%kept = call", &["optsize", "minsize"], &[""]);
}

#[test]
fn a_frame_of_unknown_size_stays_out_of_its_caller() {
    let module = "declare void @fill(ptr)
        define void @callee(i32 %n) {\n %a = alloca i8, i32 %n\n call void @fill(ptr %a)\n ret void\n}
        define void @caller(i32 %n) {\n call void @callee(i32 $)\n ret void\n}";
    check_choices("inline", module, "call void @callee", &["%n"], &["16"]);
}

#[test]
fn scopes_are_made_only_where_they_keep_accesses_apart() {
    let module =
        "define i8 @callee(ptr noalias %a, ptr %b) {\n %v = load i8, ptr %a\n $\n ret i8 %v\n}
        define i8 @caller(ptr %a, ptr %b) {\n %r = call i8 @callee(ptr %a, ptr %b)\n ret i8 %r\n}";
    let useless = ["", "load i8, ptr %b", "store i8 0, ptr %a"];
    check_choices("inline", module, "!alias.scope", &["store i8 0, ptr %b"], &useless);
}

#[test]
fn large_shapes_are_not_left_as_they_are() {
    let tests: String = (0..600)
        .map(|i| {
            format!("%is{i} = icmp eq i32 %x, {}\n%any{} = or i1 %any{i}, %is{i}\n", 3 * i, i + 1)
        })
        .collect();
    let membership = format!(
        "declare void @found()\ndefine void @f(i32 %x) {{\n%any0 = icmp eq i32 %x, -1\n{tests}
         br i1 %any600, label %yes, label %no\nyes: call void @found()\nret void\nno: ret void\n}}"
    );
    assert!(!optimized("simplifycfg", &membership).contains("icmp"));

    let scopes: String = (2..5000).map(|i| format!("!{i} = distinct !{{!{i}, !0}}\n")).collect();
    let list: Vec<String> = (2..5000).map(|i| format!("!{i}")).collect();
    let reload = format!(
        "define i8 @f(ptr %p, ptr %q) {{\n%a = load i8, ptr %p, !alias.scope !{{!4999}}
         store i8 0, ptr %q, !noalias !1\n%b = load i8, ptr %p, !alias.scope !{{!4999}}
         %r = sub i8 %a, %b\nret i8 %r\n}}\n!0 = distinct !{{!0}}\n!1 = !{{{}}}\n{scopes}",
        list.join(", ")
    );
    assert!(optimized("gvn", &reload).contains("ret i8 0"));

    let fields = vec!["i8"; 1500].join(", ");
    let copy = format!(
        "%wide = type {{ {fields} }}\ndefine i8 @f(i8 %x) {{\n%a = alloca %wide\n%b = alloca %wide
         %to = getelementptr i8, ptr %a, i64 7\nstore i8 %x, ptr %to
         %all = load %wide, ptr %a\nstore %wide %all, ptr %b
         %from = getelementptr i8, ptr %b, i64 7\n%r = load i8, ptr %from\nret i8 %r\n}}"
    );
    assert!(optimized("sroa", &copy).contains("ret i8 %x"));
}

#[test]
fn hooks_see_an_inlined_body_with_the_personality_that_it_needs() {
    let module = "declare void @work()\ndeclare i32 @personality(...)
        define void @callee() personality ptr @personality {
          invoke void @work() to label %done unwind label %pad
        pad: %e = landingpad {ptr, i32} catch ptr null\n ret void
        done: ret void\n}
        define void @first() {\n call void @callee()\n ret void\n}
        define void @second() {\n call void @callee() noinline\n ret void\n}";
    let run =
        theriac(&["opt", "-S", "-passes=inline", "-verify-each", "-print-changed=quiet"], module);
    assert_eq!(run.stderr.matches("IR Dump After").count(), 1, "{}", run.stderr);
    assert!(run.stderr.contains("@first() personality"), "{}", run.stderr);
    run.success();
}

#[test]
fn only_edited_code_is_combined_again_on_request() {
    let module = r#"@table = internal global [2 x i8] c"ab"
        define i1 @f(i64 %i) {
          %same = add i64 %i, 0
          %p = getelementptr inbounds i8, ptr @table, i64 %same
          %letter = load i8, ptr %p
          %r = icmp eq i8 %letter, 97
          ret i1 %r
        }"#;
    assert!(!optimized("instcombine<only-edited>", module).contains("add i64"));
    let keeps_load = |last: &str| {
        let passes = format!("function(instcombine),globalopt,function({last})");
        optimized(&passes, module).contains("load")
    };
    assert!(keeps_load("instcombine<only-edited>") && !keeps_load("instcombine"));
}

#[test]
fn a_scope_goes_when_another_pass_has_removed_its_last_access() {
    let module = "define void @f(ptr %p, ptr %q, i1 %c) {
          call void @llvm.experimental.noalias.scope.decl(metadata !0)
          store i8 1, ptr %p, !alias.scope !0
          br i1 %c, label %write, label %end
        write:
          store i8 2, ptr %q, !noalias !0
          br label %end
        end:
          store i16 3, ptr %q
          ret void
        }
        !0 = !{!1}\n!1 = distinct !{!1, !2}\n!2 = distinct !{!2}";
    assert!(optimized("instcombine,dse", module).contains("scope.decl"));
    assert!(!optimized("instcombine,dse,instcombine", module).contains("call void"));
}

#[test]
fn a_short_loop_over_a_range_unrolls_and_lets_the_outer_one_vectorize() {
    let kernels = repository().join("crates/theriac/benches/kernels/kernels.rs");
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=lib", "-O", "-Cno-prepopulate-passes"]);
    rustc.args(["--emit=llvm-ir", "-o", "-"]).arg(kernels);
    let module = finish(&mut rustc, "").success();
    let output = theriac(&["opt", "-O2", "-S"], &module).success();
    let life =
        output.split("\ndefine ").find(|body| body.lines().next().unwrap().contains("@life("));
    // Only the sum of a cell's neighbours adds vectors of bytes.
    let adds_bytes = |line: &str| line.contains("= add ") && line.contains(" x i8>");
    assert_eq!(life.unwrap().lines().any(adds_bytes), cfg!(target_arch = "x86_64"));
}
