//! `theriac prove` and `theriac opt --rules`.

use std::process::Command;

use expect_test::expect;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::{Finished, THERIAC, finish, repository, theriac};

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
        my.rules:2: parity is proven at widths 1-16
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
    assert_eq!((&wider["reused"], &wider["widths_proven"][31]), (&false.into(), &32.into()));
    project.write("my.rules", SOUND.replace("1)", "2)"));
    assert_eq!(project.json(" --max-width=8")["verdict"], "refuted");
}

#[test]
fn a_ledger_is_written_and_a_damaged_one_is_kept() {
    let project = Project::new(SOUND);
    project.run("prove my.rules --ledger ledger --max-width=4", "").success();
    assert!(project.read("ledger").contains(" proven=1-4 up-to=4 types=0-3 rule="));
    project.write("ledger", "theriac proofs version 9\n");
    let refused = project.run("prove my.rules --ledger ledger", "");
    assert_eq!(refused.status, Some(2));
    assert_eq!(
        refused.stderr,
        "ledger:1:1: error: expected `theriac proofs version 3`, or an earlier one\n"
    );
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

        It is proven with any one of these changes:
          require `nuw` of the pattern's `shl`
          add `if non_negative(x)`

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

/// The types at which the rule `parity` fires, of these.
fn types_with_parity(project: &Project, types: &[&str]) -> Vec<String> {
    let function = |(index, ty): (usize, &&str)| {
        let one = if ty.starts_with('<') {
            format!("splat ({} 1)", &ty[5..ty.len() - 1])
        } else {
            "1".into()
        };
        format!(
            "define {ty} @f{index}({ty} %x) {{\n%s = mul {ty} %x, %x\n%r = and {ty} %s, {one}\nret {ty} %r\n}}\n"
        )
    };
    let module: String = types.iter().enumerate().map(function).collect();
    let run = project.run("opt -S -passes=instcombine --rules my.rules --trace-rules", &module);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    let fired = |index: &usize| run.stderr.contains(&format!("@f{index}: %r = and: rule parity "));
    (0..types.len()).filter(fired).map(|index| types[index].to_owned()).collect()
}

#[test]
fn a_users_rule_fires_only_at_types_where_it_is_proven() {
    let project = Project::new(SOUND);
    let types = ["i12", "i63", "i65", "i80", "i128", "i200", "<2 x i37>", "<2 x i65>"];
    // The second run has only the record of the first.
    for _ in 0..2 {
        assert_eq!(types_with_parity(&project, &types), ["i12", "i63", "i128", "<2 x i37>"]);
    }
    let wide = SQUARE.replace("i8", "i65");
    let why = project.run("opt -S -passes=instcombine --rules my.rules --why-not parity", &wide);
    assert_eq!(why.stderr, "@f: %r = and: parity: it is not proven at these types\n");
    assert_eq!(project.json("")["reused"], true);
}

#[test]
fn a_users_rule_is_refuted_at_an_odd_width() {
    let text = "version 1\nrule r: fptosi(sitofp(x): half) => x if (width(x): i32) <u 14\n";
    let project = Project::new(text);
    assert!(project.json("")["pair"].as_str().unwrap().contains("sitofp i13 %x to half"));
    assert_eq!(project.run("opt -S --rules my.rules", SQUARE).status, Some(1));
    assert!(theriac::Rules::prove("my.rules", text).unwrap_err().to_string().contains("i13"));
}

#[test]
fn a_type_without_a_proof_matches_only_where_any_type_will_do() {
    let fires = |constraint: &str, ty: &str| {
        let project = Project::new(&format!(
            "version 1 rule swap canonical:
              select(c, i @ select(d, x{constraint}, y), y) => select(select(d, c, false), x, y)
              if not_poison(d) when one_use(i)"
        ));
        let module = format!(
            "target datalayout = \"p1:128:128:128:64-p2:32:32\"
            define {ty} @f(i1 %c, i1 noundef %d, {ty} %x, {ty} noundef %y) {{
              %a = select i1 %d, {ty} %x, {ty} %y
              %b = select i1 %c, {ty} %a, {ty} %y
              ret {ty} %b
            }}"
        );
        let run = project.run("opt -S -passes=instcombine --rules my.rules --trace-rules", &module);
        assert_eq!(run.status, Some(0), "{}", run.stderr);
        run.stderr.contains("rule swap ")
    };
    assert!(fires(": ptr", "ptr addrspace(2)") && !fires(": ptr", "ptr addrspace(1)"));
    assert!(fires(": fp", "x86_fp80") && !fires(": fp", "ppc_fp128"));
    assert!(fires("", "ptr addrspace(1)") && fires("", "{ i8 }"));
}

#[test]
fn a_width_without_a_proof_does_not_fire_until_a_retry_proves_it() {
    let project = Project::new(SOUND);
    project.run("prove my.rules", "").success();
    let ledger = project.read("cache/proofs.ledger");
    let short = ledger.replace("1-64,128 types=0-63,65", "1-20 open=21-64,128 types=0-19");
    project.write("cache/proofs.ledger", short);
    project.write("cache/rule-files.proofs", "");
    assert_eq!(types_with_parity(&project, &["i20", "i21"]), ["i20"]);
    assert!(project.run("prove my.rules -v", "").success().contains("only where it is proven"));
    project.run("prove my.rules --retry", "").success();
    assert_eq!(types_with_parity(&project, &["i20", "i21"]), ["i20", "i21"]);
    assert_eq!(project.read("cache/proofs.ledger"), ledger);
}

#[test]
fn proofs_that_version_0_1_stored_are_kept_or_redone() {
    let other = "other 0123456789abcdef0123456789abcdef proven=1-8,16 tested=32,64,128\n";
    let ledger = format!(
        "theriac proofs version 1\n{other}parity a9dfe7de6c63d9292c4e84bc289abe86 proven=1-8,16,32,64,128\n"
    );
    let record = "theriac-proofs 1 5790efeac2f2929f338381f0ae1d2ef6\n";
    let project = Project::new(SOUND);
    project.write("ledger", &ledger);
    assert_eq!(project.json(" --ledger ledger")["reused"], false);
    let updated = project.read("ledger");
    assert!(updated.starts_with(&format!("theriac proofs version 3\n{other}parity ")), "{updated}");
    assert!(updated.contains(" proven=1-64,128 types=0-63,65 rule="));

    std::fs::create_dir(project.0.path().join("cache")).unwrap();
    project.write("cache/rule-files.proofs", record);
    assert_eq!(types_with_parity(&project, &["i12", "i65"]), ["i12"]);
    assert!(project.read("cache/rule-files.proofs").starts_with(record));

    let redone = theriac::Rules::with_proofs("my.rules", SOUND, record).unwrap().proofs();
    assert!(redone.starts_with("theriac-proofs 3 "));
    assert!(theriac::Rules::with_proofs("my.rules", WRONG, record).is_err());
    let damaged = redone.replace(" 0-63,65 ", " 0-64,65 ");
    assert!(theriac::Rules::with_proofs("my.rules", SOUND, &damaged).is_err());
}

#[test]
fn proofs_that_list_their_types_in_version_2_are_kept() {
    let project = Project::new(SOUND);
    let line = "parity a9dfe7de6c63d9292c4e84bc289abe86 proven=1-20 tested=21-64,128 types=0-19";
    project.write("ledger", format!("theriac proofs version 2\n{line}\n"));
    let proof = project.json(" --ledger ledger --max-width=22");
    assert_eq!((&proof["widths_proven"][21], &proof["widths_open"][0]), (&22.into(), &23.into()));
    assert_eq!(proof["widths_tested"], Value::Array(Vec::new()));
}

#[test]
fn a_decidable_rule_is_proven_for_all_widths() {
    let project = Project::new("version 1\nrule parity: and(mul(x, 3), 1) => and(x, 1)\n");
    assert_eq!(project.json("")["all_widths"], true);
    assert!(project.run("prove my.rules -v", "").success().contains("is proven for all widths"));
    assert_eq!(Project::new(SOUND).json(" --max-width=4")["all_widths"], false);
}

#[test]
fn a_built_in_rule_fires_only_where_it_is_proven() {
    let folds = |op: &str, width: u32| {
        let module = format!(
            "define i{width} @f(i{width} %x) {{
              %a = {op} i{width} %x, 3
              %b = {op} i{width} %a, 5
              ret i{width} %b
            }}"
        );
        let result = theriac(&["opt", "-S", "-passes=instcombine"], &module).success();
        result.matches(op).count() == 1
    };
    assert!(folds("add", 4000));
    assert!(folds("ashr", 97) && folds("ashr", 128) && !folds("ashr", 129));
    assert!(folds("sdiv", 64) && !folds("sdiv", 65));
}

#[test]
fn the_manual_names_the_few_rules_that_fire_without_a_proof() {
    let read = |path| std::fs::read_to_string(repository().join(path)).unwrap();
    let (ledger, manual) = (read("rules/proofs.ledger"), read("docs/proving.md"));
    let lines = ledger.lines().filter(|line| line.contains(" tested-types="));
    let tested: Vec<&str> = lines.filter_map(|line| line.split(' ').next()).collect();
    let section = manual.split_once("### Rules that are only tested").unwrap().1;
    let named = section.split("\n\n").nth(2).unwrap().split('`').skip(1).step_by(2);
    assert_eq!(named.collect::<Vec<_>>(), tested);
    assert_eq!(tested, theriac_combine::ONLY_TESTED);
    assert!(tested.len() <= 20);
}

#[test]
fn a_user_may_define_a_name_of_the_prelude() {
    let project = Project::new(
        &format!("{SOUND}def log2(C) = 0\rpattern not(x) = mul(x, x)\r")
            .replace("mul(x, x), 1", "not(x), log2(9) + 1"),
    );
    assert_eq!(types_with_parity(&project, &["i8"]), ["i8"]);
}
