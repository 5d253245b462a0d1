//! Targets that rest on what the other functions of their module do.

use theriac_verify::Verdict::{Correct, Unknown, Unsupported, Wrong};
use theriac_verify::{Options, Verdict, verify};

use crate::support::{check_modules, parse, patient, side};

fn verdicts<const N: usize>(source: &str, target: &str, names: [&str; N]) -> [Verdict; N] {
    let (source, target) = (parse(source), parse(target));
    names.map(|name| verify(side(&source, name), side(&target, name), &patient()).verdict)
}

/// `@f` returns `result`, and `@caller` passes it `argument`.
fn called_with(linkage: &str, result: &str, argument: &str) -> String {
    format!(
        "define {linkage} i8 @f(i8 %x) {{\n ret i8 {result}\n}}
        define i8 @caller(i8 %y) {{\n %r = call i8 @f(i8 {argument})\n ret i8 %r\n}}"
    )
}

#[test]
fn a_local_function_is_refuted_only_through_its_callers() {
    let folded = |linkage, argument, more: &str| {
        let [source, target] = ["%x", "3"].map(|x| called_with(linkage, x, argument) + more);
        verdicts(&source, &target, ["f", "caller"])
    };
    assert_eq!(folded("internal", "3", ""), [Unknown, Correct]);
    assert_eq!(folded("internal", "%y", ""), [Unknown, Wrong]);
    assert_eq!(folded("", "3", ""), [Wrong, Correct]);
    assert_eq!(folded("internal", "3", "\n@table = global ptr @f"), [Wrong, Correct]);
    let passed = "\ndefine void @lend() {\n call void @f(ptr @f)\n ret void\n}";
    assert_eq!(folded("internal", "3", passed), [Wrong, Correct]);
}

#[test]
fn a_pass_that_sees_one_function_may_not_count_on_its_callers() {
    let [source, target] = ["%x", "3"].map(|result| called_with("internal", result, "3"));
    let options = Options { across_functions: false, ..patient() };
    assert_eq!(check_modules(&source, &target, &options).verdict, Wrong);
}

#[test]
fn a_local_function_with_no_caller_is_refuted_unless_it_is_emptied() {
    let [source, changed, emptied] = ["ret i8 1", "ret i8 2", "unreachable"]
        .map(|body| format!("define internal i8 @f() {{\n {body}\n}}"));
    assert_eq!(verdicts(&source, &changed, ["f"]), [Wrong]);
    assert_eq!(verdicts(&source, &emptied, ["f"]), [Unknown]);
}

#[test]
fn a_local_variable_is_only_known_to_hold_its_initializer() {
    let folded = |global: &str, result: &str| {
        let [source, target] = ["%small", result].map(|result| {
            format!(
                "{global}\ndefine void @set() {{\n store i8 2, ptr @g\n ret void\n}}
                define i1 @f() {{\n %v = load i8, ptr @g\n %small = icmp ult i8 %v, 9
                ret i1 {result}\n}}"
            )
        });
        verdicts(&source, &target, ["f"])[0]
    };
    assert_eq!(folded("@g = internal global i8 1", "true"), Unknown);
    assert_eq!(folded("@g = internal global i8 77", "true"), Wrong);
    assert_eq!(folded("@g = internal global i8 1\n@p = global ptr @g", "true"), Wrong);
    assert_eq!(folded("@g = global i8 1", "true"), Wrong);
}

#[test]
fn a_caller_is_not_refuted_over_a_variable_that_its_callee_has_lost() {
    let source = "@g = internal global i8 1
        define i8 @get() {\n %v = load i8, ptr @g\n ret i8 %v\n}
        define i8 @f() {\n %v = call i8 @get()\n ret i8 %v\n}";
    let target = "define i8 @get() {\n ret i8 1\n}
        define i8 @f() {\n %v = call i8 @get()\n ret i8 1\n}";
    assert_eq!(verdicts(source, target, ["f"]), [Unsupported]);
}
