//! `theriac export`.

use std::process::Command;

use expect_test::expect;
use serde_json::Value;

use crate::support::{finish, llvm_tool, theriac};

const SMALL_GAP: &str = "version 1
rule gap: icmp.ult(usub.sat(A, x), B) => icmp.ugt(x, A - B) if B != 0, B <=u A";

fn export(kind: &str, rules: &str) -> String {
    theriac(&["export", "--as", kind, "-"], rules).success()
}

/// What the checker says of each pair.
fn verdicts(module: &str) -> Vec<String> {
    let verdict =
        |line| serde_json::from_str::<Value>(line).unwrap()["verdict"].as_str().unwrap().into();
    theriac(&["verify", "--json", "-"], module).stdout.lines().map(verdict).collect()
}

fn function_names(module: &str) -> String {
    let headers = module.lines().filter(|line| line.starts_with("define"));
    headers.map(|line| line.split(['@', '(']).nth(1).unwrap().to_owned() + "\n").collect()
}

/// The function of this name, with its CHECK lines.
fn function<'a>(module: &'a str, name: &str) -> &'a str {
    let text = &module[module.find(&format!("@{name}(")).unwrap()..];
    &text[..text.find("\n}").unwrap()]
}

#[test]
fn a_proof_has_constants_as_arguments_and_needs_its_assumptions() {
    let proof = export("proof", SMALL_GAP);
    expect![[r#"
        ; Rule gap

        define i1 @src(i8 %x, i8 noundef %A, i8 noundef %B) {
          %icmp = icmp ne i8 %B, 0
          call void @llvm.assume(i1 %icmp)
          %icmp1 = icmp ule i8 %B, %A
          call void @llvm.assume(i1 %icmp1)
          %usub_sat = call i8 @llvm.usub.sat.i8(i8 %A, i8 %x)
          %icmp2 = icmp ult i8 %usub_sat, %B
          ret i1 %icmp2
        }

        define i1 @tgt(i8 %x, i8 noundef %A, i8 noundef %B) {
          %sub = sub i8 %A, %B
          %icmp = icmp ugt i8 %x, %sub
          ret i1 %icmp
        }
    "#]]
    .assert_eq(&proof);
    assert_eq!(verdicts(&proof), ["correct"]);
    for assumption in proof.lines().filter(|line| line.contains("llvm.assume")) {
        assert_eq!(verdicts(&proof.replace(assumption, "")), ["wrong"], "{assumption}");
    }
}

#[test]
fn a_proof_leaves_out_no_constant_that_the_rule_takes() {
    // A plain `shl` would make the assumption undefined where the amount is too large.
    let proof = export("proof", "version 1 rule r: add(and(x, A), B) => B if (A << B) | A == 0");
    assert!(proof.contains("icmp ugt i8 %B, 7"), "{proof}");
    // Here the pattern is poison for those amounts anyway.
    let proof = export("proof", "version 1 rule r: and(shl(x, B), A) => 0 if A >>u B == 0");
    assert!(!proof.contains("select"), "{proof}");
    assert_eq!(verdicts(&proof), ["correct"]);
}

#[test]
fn each_predicate_gets_a_pair_and_facts_are_assumed() {
    let rule = "version 1 rule r: icmp(P, x, y) => !if_equal(P) if is_equality(P), non_equal(x, y)";
    assert_eq!(verdicts(&export("proof", rule)), ["correct", "correct"]);
}

#[test]
fn tests_cover_each_kind_and_each_negative_one_breaks_one_condition() {
    let rule = "version 1 rule r: icmp.ult(add.nuw(m @ umax(x, y), A), B) => icmp.ult(m, B - A)
        if A <u B when A != 5";
    let tests = export("tests", rule);
    expect![[r#"
        r
        r_commuted_m
        r_multi_use_m
        r_multi_use_add
        r_multi_use_all
        r_nsw
        r_samesign
        r_vec_splat
        r_vec_poison
        r_vec_non_splat
        r_wide
        r_odd_type
        r_negative_condition
        r_negative_condition2
        r_negative_no_nuw
        r_negative_predicate
    "#]]
    .assert_eq(&function_names(&tests));
    let constants = |name| -> Vec<u8> {
        let lines = function(&tests, name).lines().filter(|line| line.starts_with("  %"));
        lines.filter_map(|line| Some(line.rsplit(' ').next()?.parse::<i8>().ok()? as u8)).collect()
    };
    let conditions = |name| (constants(name)[0] < constants(name)[1], constants(name)[0] != 5);
    assert_eq!(conditions("r"), (true, true));
    assert_eq!(conditions("r_negative_condition"), (false, true));
    assert_eq!(conditions("r_negative_condition2"), (true, false));
}

#[test]
fn the_check_lines_pass_with_the_rule_and_fail_without_it() {
    let Some(file_check) = llvm_tool("FileCheck") else { return };
    let folder = tempfile::TempDir::new().unwrap();
    let (rules, tests) = (folder.path().join("my.rules"), folder.path().join("tests.ll"));
    std::fs::write(&rules, SMALL_GAP).unwrap();
    std::fs::write(&tests, export("tests", SMALL_GAP)).unwrap();
    let status = |optimizer: &mut Command| {
        let optimizer = optimizer.args(["-passes=instcombine", "-S"]).arg(&tests);
        let output = finish(optimizer.env("THERIAC_CACHE_DIR", folder.path()), "").success();
        finish(Command::new(&file_check).arg(&tests), output).status
    };
    assert_eq!(
        status(Command::new(crate::support::THERIAC).args(["opt", "--rules"]).arg(&rules)),
        Some(0)
    );
    assert_eq!(status(&mut Command::new(llvm_tool("opt").unwrap())), Some(1));
}

#[test]
fn a_built_in_rule_is_exported_by_name() {
    let export = |kind| theriac(&["export", "--as", kind, "--rule", "udiv-udiv"], "").success();
    assert!(verdicts(&export("proof")).first().is_some_and(|verdict| verdict == "correct"));
    assert!(function(&export("tests"), "udiv_udiv").matches("udiv i8").count() > 1);
}

#[test]
fn a_wrong_or_missing_rule_gives_no_output() {
    let refused = |arguments: &[&str], rules: &str| {
        let run = theriac(&[&["export", "--as", "tests"], arguments].concat(), rules);
        assert_eq!(run.stdout, "");
        run.status
    };
    assert_eq!(refused(&["-"], &SMALL_GAP.replace("B != 0, ", "")), Some(1));
    assert_eq!(refused(&["-", "--rule", "other"], SMALL_GAP), Some(2));
    assert_eq!(refused(&[], ""), Some(2));
    assert_eq!(refused(&["-"], &format!("{SMALL_GAP}, B == 0")), Some(3));
}
