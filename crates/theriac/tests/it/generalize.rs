//! `theriac generalize`, and what `theriac prove` suggests for a refuted rule.

use expect_test::expect;
use serde_json::Value;

use crate::support::{Finished, theriac};

/// A module with both functions. `;` separates instructions, and each side returns its `%r`.
fn pair(signature: &str, source: &str, target: &str) -> String {
    let function = |name, body: &str| {
        let result = signature.split(' ').next().unwrap();
        let (header, body) = (signature.replace('@', name), body.replace(';', "\n"));
        format!("define {header} {{\n{body}\nret {result} %r\n}}\n")
    };
    function("@src", source) + &function("@tgt", target)
}

/// The time limit is one that no machine meets, so the result does not depend on its speed.
fn generalize(pair: &str) -> Finished {
    theriac(&["generalize", "--timeout=2000", "--name=found"], pair)
}

/// The rule, without the comments on its proof.
#[track_caller]
fn rule_of(pair: &str) -> String {
    let file = generalize(pair).success();
    file[file.find("\nrule ").unwrap() + 1..].to_owned()
}

fn small_gap(bound: u32) -> String {
    let source = "%m = call i32 @llvm.umax.i32(i32 %x, i32 100); %d = sub i32 %m, %x;
        %r = icmp ult i32 %d, 8";
    pair("i1 @(i32 %x)", source, &format!("%r = icmp ugt i32 %x, {bound}"))
}

#[test]
fn constants_become_formulas_under_a_condition_and_the_pattern_is_canonical() {
    expect![[r#"
        rule found:
          icmp.ult(usub.sat(A, x), B) => icmp.ugt(x, C)
          if C <u A
          with C = A - B
    "#]]
    .assert_eq(&rule_of(&small_gap(92)));
}

#[test]
fn only_the_flags_that_are_needed_stay() {
    let source = "%a = sub nuw nsw i8 %x, %y; %r = icmp ult i8 %a, %x";
    let rule = rule_of(&pair("i1 @(i8 %x, i8 %y)", source, "%r = icmp ne i8 %y, 0"));
    expect![[r#"
        rule found:
          icmp.ult(sub.nuw(x, y), x) => icmp.ne(y, 0)
    "#]]
    .assert_eq(&rule);
}

#[test]
fn a_kept_call_is_weakened() {
    let kept = "call i8 @llvm.umax.i8(i8 %x, i8 %y)";
    let source = format!("%c = icmp eq i8 %x, %y; %m = {kept}; %r = select i1 %c, i8 %y, i8 %m");
    let rule = rule_of(&pair("i8 @(i8 %x, i8 %y)", &source, &format!("%r = {kept}")));
    expect![[r#"
        rule found:
          select(icmp.eq(x, y), y, b @ umax(x, y)) => weaken(b)
    "#]]
    .assert_eq(&rule);
}

#[test]
fn a_form_that_other_constants_give_gets_a_second_rule() {
    let source =
        "%a = call i8 @llvm.smax.i8(i8 %x, i8 -20); %b = call i8 @llvm.smin.i8(i8 %a, i8 33);
        %r = icmp sgt i8 %b, %x";
    let rules = rule_of(&pair("i1 @(i8 %x)", source, "%r = icmp slt i8 %x, -20"));
    for rule in [
        "found:\n  icmp.sgt(smin(smax(x, A), B), x) => icmp.slt(x, A)\n  if A <=s B\n",
        "found-2:\n  icmp.sgt(umin(smax(x, A), B), x) => icmp.slt(x, A)\n  if A <=u B\n",
    ] {
        assert!(rules.contains(rule), "{rules}");
    }
}

#[test]
fn a_wrong_pair_gets_its_counterexample() {
    let run = generalize(&small_gap(93));
    assert_eq!((run.status, run.stdout.as_str()), (Some(1), ""));
    assert!(run.stderr.contains("93"), "{}", run.stderr);
}

#[test]
fn what_a_rule_cannot_state_is_named() {
    let load = "%r = load i8, ptr %p";
    let run = generalize(&pair("i8 @(ptr %p)", load, load));
    assert_eq!((run.status, run.stdout.as_str()), (Some(3), ""));
    assert_eq!(run.stderr, "theriac: a rule cannot state this fold: it has a load\n");
    assert_eq!(theriac(&["generalize", "--name=a b"], small_gap(92)).status, Some(2));
}

fn suggestions(rule: &str) -> Vec<String> {
    let folder = tempfile::TempDir::new().unwrap();
    let ledger = folder.path().join("ledger");
    let arguments =
        ["prove", "-", "--json", "--timeout=2000", "--ledger", ledger.to_str().unwrap()];
    let run = theriac(&arguments, format!("version 1 rule wrong{rule}"));
    assert_eq!(run.status, Some(1), "{}", run.stderr);
    let report: Value = serde_json::from_str(&run.stdout).unwrap();
    serde_json::from_value(report["suggestions"].clone()).unwrap()
}

#[test]
fn prove_suggests_what_a_refuted_rule_lacks() {
    for (rule, wanted) in [
        (": icmp.ult(usub.sat(A, x), B) => icmp.ugt(x, A - B)", "add `if B - 1 <u A`"),
        (
            ": select(icmp.eq(x, y), y, m @ umax(x, y)) => m",
            "write `weaken(m)` for `m` in the result",
        ),
        (": lshr(shl(x, 1), 1) => x", "require `nuw` of the pattern's `shl`"),
        (" canonical: sub(x, 1) => add.nuw(x, -1)", "drop `nuw` from the result's `add`"),
        (" canonical rereads: shl(x: i8, 1) => add(x, x)", "add `if not_undef(x)`"),
        (": lshr(shl(x: i200, A), A) => x", "require `nuw` of the pattern's `shl`"),
    ] {
        assert_eq!(suggestions(rule).first().map_or("", |first| first), wanted, "{rule}");
    }
}
