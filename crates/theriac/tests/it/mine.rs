//! `theriac mine`.

use serde_json::Value;

use crate::support::theriac;

/// One fold at three widths and with other constants, one that comes once, and an expression whose
/// shorter form instcombine would undo.
fn program() -> String {
    let gap = |(width, a, b): (u32, u32, u32)| {
        format!(
            "define i1 @gap{width}(i{width} %x) {{
              %d = call i{width} @llvm.usub.sat.i{width}(i{width} {a}, i{width} %x)
              %r = icmp ult i{width} %d, {b}
              ret i1 %r
            }}
            define i{width} @not{width}(i1 %c) {{
              %n = xor i1 %c, true
              %r = zext i1 %n to i{width}
              ret i{width} %r
            }}\n"
        )
    };
    let once = "define i8 @once(i8 %x) {
      %n = add i8 %x, -1
      %r = call i8 @llvm.umin.i8(i8 %x, i8 %n)
      ret i8 %r
    }";
    [(8, 100, 8), (16, 999, 50), (64, 70, 21)].map(gap).concat() + once
}

fn mine(flags: &[&str]) -> String {
    theriac(&[&["mine", "-", "--timeout=4000"], flags].concat(), program()).success()
}

fn counts(flags: &[&str]) -> Vec<(String, u64)> {
    let count = |line| {
        let rule: Value = serde_json::from_str(line).unwrap();
        (rule["rule"].as_str().unwrap().to_owned(), rule["fires"].as_u64().unwrap())
    };
    mine(&[&["--json", "--min-count=1"], flags].concat()).lines().map(count).collect()
}

#[test]
fn a_fold_that_recurs_becomes_one_rule_with_its_count_and_a_place() {
    let rules = mine(&[]);
    assert_eq!(rules.matches("\nrule ").count(), 1, "{rules}");
    assert!(rules.starts_with("version 1\n\n# Fires: 3. Instructions saved: 3.\n"), "{rules}");
    assert!(rules.contains("# As at %r of @gap8 in <stdin>\n"), "{rules}");
    assert!(rules.contains("icmp.ult(usub.sat(A, x), B) => icmp.ugt(x, "), "{rules}");
    theriac(&["export", "--as", "proof", "-"], rules).success();
}

#[test]
fn shards_find_each_rule_once() {
    let mut found = [counts(&["--shard=1/2"]), counts(&["--shard=2/2"])].concat();
    found.sort();
    assert_eq!(found, [("icmp-of-usub-sat".to_owned(), 3), ("umin-of-add".to_owned(), 1)]);
}

#[test]
fn bad_input_is_refused_with_its_place() {
    let run = theriac(&["mine", "-"], "define i8 @f() {\n  ret i9 0\n}");
    assert_eq!((run.status, run.stdout.as_str()), (Some(2), ""));
    assert!(run.stderr.starts_with("<stdin>:2:"), "{}", run.stderr);
}
