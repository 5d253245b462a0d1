//! What running alone refutes, and what it must leave alone.

use std::time::{Duration, Instant};

use crate::{Mismatch, Side, Trial};

const DECLARATIONS: &str = "declare void @f(ptr); declare void @g(); declare i8 @peek(ptr) memory(read) nounwind willreturn; \
    declare ptr @malloc(i64); declare i32 @puts(ptr); declare i8 @pure(i8) memory(none); @x = global i8 0";

/// Both bodies are of `i8 (i8 %a, ptr %p)`, with `;` for a new line.
fn found(source: &str, target: &str) -> Option<Mismatch> {
    found_with(["", ""], source, target)
}

/// Does what `found` does, with attributes for each side's `%p`.
fn found_with(attributes: [&str; 2], source: &str, target: &str) -> Option<Mismatch> {
    let function = |name, side: usize, body| {
        format!("define i8 @{name}(i8 %a, ptr {} %p) {{; {body}; }}; ", attributes[side])
    };
    let text = (function("src", 0, source) + &function("tgt", 1, target) + DECLARATIONS)
        .replace(';', "\n");
    let module =
        theriac_text::parse("pair", text.as_bytes()).unwrap_or_else(|error| panic!("{error}"));
    let [source, target] =
        [0, 1].map(|index| Side { module: &module, function: &module.functions[index] });
    let deadline = Instant::now() + Duration::from_secs(600);
    let trial =
        Trial { source, target, vscale: 1, undef_inputs: true, poison_inputs: true, deadline };
    trial.search(10_000, 1).map(|example| example.mismatch)
}

#[test]
fn each_kind_of_mismatch_is_told_apart() {
    assert_eq!(found("ret i8 0", "%r = udiv i8 0, %a; ret i8 %r"), Some(Mismatch::Undefined));
    assert_eq!(
        found("%r = add i8 %a, 1; ret i8 %r", "%r = add nsw i8 %a, 1; ret i8 %r"),
        Some(Mismatch::Poison)
    );
    assert_eq!(found("ret i8 0", "ret i8 undef"), Some(Mismatch::Undef));
    assert_eq!(found("ret i8 0", "ret i8 1"), Some(Mismatch::Value));
    assert_eq!(found("store i8 1, ptr @x; ret i8 0", "ret i8 0"), Some(Mismatch::Memory));
}

#[test]
fn every_choice_of_the_source_is_tried() {
    assert_eq!(found("%r = freeze i8 poison; ret i8 %r", "ret i8 77"), None);
    assert_eq!(
        found("%f = freeze i8 poison; %r = or i8 %f, 2; ret i8 %r", "ret i8 77"),
        Some(Mismatch::Value)
    );
    assert_eq!(
        found(
            "%f = freeze i64 poison; %s = lshr i64 %f, 20; %r = trunc i64 %s to i8; ret i8 %r",
            "ret i8 77"
        ),
        None
    );
}

#[test]
fn a_callee_sees_and_changes_what_has_escaped() {
    let local = |rest| format!("%l = alloca i8; store i8 1, ptr %l; {rest}");
    assert_eq!(
        found(
            &local("call void @g(); %r = load i8, ptr %l; ret i8 %r"),
            "call void @g(); ret i8 1"
        ),
        None
    );
    let passed = local("call void @f(ptr %l); %r = load i8, ptr %l; ret i8 %r");
    assert!(found(&passed, &local("call void @f(ptr %l); ret i8 1")).is_some());
    assert_eq!(found(&passed, &format!("%unused = alloca i64; {passed}")), None);
    assert!(
        found(
            &local("call void @f(ptr %l); ret i8 0"),
            "%l = alloca i8; call void @f(ptr %l); ret i8 0"
        )
        .is_some()
    );
}

#[test]
fn a_call_that_only_reads_is_a_function_of_memory() {
    let twice = |between| {
        format!(
            "%b = call i8 @peek(ptr %p); {between}; %c = call i8 @peek(ptr %p); %r = sub i8 %b, %c; ret i8 %r"
        )
    };
    assert_eq!(found(&twice(""), "ret i8 0"), None);
    assert!(found(&twice("store i8 7, ptr %p"), "store i8 7, ptr %p; ret i8 0").is_some());
}

#[test]
fn a_call_may_promise_less_but_not_more() {
    let call =
        |attributes| format!("call void @f(ptr %p) {attributes}; %r = load i8, ptr @x; ret i8 %r");
    assert_eq!(found(&call("memory(argmem: readwrite)"), &call("")), None);
    assert_eq!(found(&call(""), &call("memory(argmem: readwrite)")), Some(Mismatch::Undefined));
}

#[test]
fn what_is_unspecified_or_unmodelled_refutes_nothing() {
    assert_eq!(found("%l = alloca i8; %r = load i8, ptr %l; ret i8 %r", "ret i8 poison"), None);
    assert_eq!(found("%l = alloca i8; %r = ptrtoint ptr %l to i8; ret i8 %r", "ret i8 42"), None);
    assert_eq!(found("call i32 @puts(ptr %p); ret i8 0", "ret i8 0"), None);
    assert_eq!(
        found(
            "%m = call ptr @malloc(i64 1); %c = icmp eq ptr %m, null; %r = zext i1 %c to i8; ret i8 %r",
            "ret i8 0"
        ),
        None
    );
}

#[test]
fn noalias_changes_nothing_that_a_callee_does() {
    let call = "call void @g(); ret i8 0";
    assert_eq!(
        found_with(["noalias"; 2], &format!("%i = ptrtoint ptr %p to i64; {call}"), call),
        None
    );
    assert_eq!(found_with(["", "noalias"], call, call), None);
}

#[test]
fn a_call_on_undef_may_act_as_a_call_on_any_value() {
    let calls =
        |second| format!("%b = call i8 @pure(i8 0); %c = call i8 @pure(i8 {second}); ret i8 %c");
    assert_eq!(found(&calls("undef"), &calls("0")), None);
}

#[test]
fn a_pointer_kept_for_reading_is_read_but_not_written() {
    let lent = |rest| {
        format!("%l = alloca i8; call void @f(ptr captures(address, read_provenance) %l); {rest}")
    };
    let source = lent("store i8 1, ptr %l; call void @g(); %r = load i8, ptr %l; ret i8 %r");
    assert_eq!(found(&source, &lent("store i8 1, ptr %l; call void @g(); ret i8 1")), None);
    assert!(found(&source, &lent("call void @g(); ret i8 1")).is_some());
}

#[test]
fn an_endless_target_is_wrong() {
    assert_eq!(
        found("ret i8 0", "br label %again; again: br label %again"),
        Some(Mismatch::Undefined)
    );
}
