//! `theriac prove` and `theriac opt --rules`.

use std::process::Command;

use expect_test::expect;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Finished, THERIAC, finish, theriac};

const SOUND: &str = "version 1\nrule parity: and(mul(x, x), 1) => and(x, 1)\n";
const WRONG: &str = "version 1\nrule halve-double: lshr(shl(x, 1), 1) => x\n";
const SQUARE: &str = "define i8 @f(i8 %x) {\n%s = mul i8 %x, %x\n%r = and i8 %s, 1\nret i8 %r\n}";

/// A directory with a rule file `my.rules`, and a cache of its own.
struct Project(TempDir);

impl Project {
    fn new(rules: &str) -> Project {
        let project = Project(TempDir::new().unwrap());
        project.write("my.rules", rules);
        project
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        std::fs::write(self.0.path().join(name), text).unwrap();
    }

    fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.0.path().join(name)).unwrap()
    }

    fn run(&self, arguments: &str, stdin: &str) -> Finished {
        let mut command = Command::new(THERIAC);
        command.current_dir(&self.0).env("THERIAC_CACHE_DIR", "cache");
        finish(command.args(arguments.split(' ')), stdin)
    }

    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.run(&format!("prove --json my.rules{arguments}"), "").stdout)
            .unwrap()
    }
}

#[test]
fn a_proof_is_reused_until_the_rule_changes() {
    let project = Project::new(SOUND);
    expect![[r#"
        my.rules:2: parity is proven at widths 1-8,16
        Summary:
          1 proven
          0 refuted
          0 vacuous
          0 unknown
    "#]]
    .assert_eq(&project.run("prove my.rules -v --max-width=16", "").success());
    assert_eq!(project.json(" --max-width=8")["reused"], true);
    assert_eq!(project.json(" --max-width=8 --fresh")["reused"], false);
    let wider = project.json(" --max-width=32");
    assert_eq!((&wider["reused"], &wider["widths_proven"][9]), (&false.into(), &32.into()));
    project.write("my.rules", SOUND.replace("1)", "2)"));
    assert_eq!(project.json(" --max-width=8")["verdict"], "refuted");
}

#[test]
fn a_ledger_is_written_and_a_damaged_one_is_kept() {
    let project = Project::new(SOUND);
    project.run("prove my.rules --ledger ledger --max-width=4", "").success();
    assert!(project.read("ledger").ends_with(" proven=1-4 up-to=4\n"));
    project.write("ledger", "theriac proofs version 9\n");
    let refused = project.run("prove my.rules --ledger ledger", "");
    assert_eq!(refused.status, Some(2));
    assert_eq!(refused.stderr, "ledger:1:1: error: expected `theriac proofs version 1`\n");
    assert_eq!(project.read("ledger"), "theriac proofs version 9\n");
}

#[test]
fn verify_refutes_the_pair_of_a_refuted_rule() {
    let project = Project::new(WRONG);
    let refuted = project.run("prove my.rules", "");
    assert_eq!(refuted.status, Some(1));
    expect![[r#"
        my.rules:2: halve-double is refuted
        ; Fails for %x = -128
        define i8 @src(i8 %x) {
          %v.2 = shl i8 %x, 1
          %v.4 = lshr i8 %v.2, 1
          ret i8 %v.4
        }
        define i8 @tgt(i8 %x) {
          ret i8 %x
        }

        Summary:
          0 proven
          1 refuted
          0 vacuous
          0 unknown
        Integer rules proven at both i32 and i64: 0 of 1 (0.0%)
    "#]]
    .assert_eq(&refuted.stdout);
    assert_eq!(
        theriac(&["verify", "-"], project.json("")["pair"].as_str().unwrap()).status,
        Some(1)
    );
}

#[test]
fn only_proofs_exit_with_zero() {
    let status = |rules: &str, flags: &str| {
        Project::new(&format!("version 1\n{rules}"))
            .run(&format!("prove my.rules{flags}"), "")
            .status
    };
    assert_eq!(status("rule r: and(x, C) => x if C <u 0", ""), Some(1));
    assert_eq!(status("rule r: cos(fneg(x)) => cos(x)", " --max-width=16"), Some(3));
    assert_eq!(status("rule r: and(x, => x", ""), Some(2));
    assert_eq!(status("rule r: and(x, x) => x", " --rule=other"), Some(2));
    assert_eq!(status("", ""), Some(2));
    let project = Project::new("");
    project.write("my.rules", b"version 1\n# \xff");
    assert_eq!(
        project.run("prove my.rules", "").stderr,
        "my.rules:2:3: error: this is not UTF-8 text\n"
    );
}

#[test]
fn opt_loads_a_users_rules_only_once_they_are_proven() {
    let (project, command) =
        (Project::new(SOUND), "opt -S -passes=instcombine --rules my.rules --trace-rules");
    for _ in 0..2 {
        let run = project.run(command, SQUARE);
        assert!(run.stderr.contains("parity"), "{}", run.stderr);
        assert!(run.success().contains("and i8 %x, 1"));
        assert_eq!(project.read("cache/rule-files.proofs").lines().count(), 1);
    }
    project.run(&format!("{command} --why-not parity"), SQUARE).success();
    let misspelt = project.run(&format!("{command} --why-not partiy"), SQUARE);
    assert_eq!(misspelt.stderr, "theriac: error: there is no rule `partiy`\n");
    project.write("my.rules", WRONG);
    let refused = project.run(command, SQUARE);
    assert_eq!((refused.status, refused.stdout.as_str()), (Some(1), ""));
    assert!(
        refused.stderr.starts_with("my.rules:2: halve-double is refuted"),
        "{}",
        refused.stderr
    );
}
