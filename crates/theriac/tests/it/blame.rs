//! `blame`, and the other ways to check what LLVM's opt does.

use std::path::Path;
use std::process::Command;

use expect_test::expect;
use serde_json::json;

use crate::support::{Finished, THERIAC, entries, finish, llvm_tool, theriac};

/// instcombine of LLVM 22 reads `%a` twice, which it may not do if that is undef.
const MASKED: &str = "define i16 @pick(i16 %a, i16 noundef %b, i16 noundef %m, i16 noundef %other, ptr %p) {\n  \
    %square = mul i16 %other, %other\n  store i16 %square, ptr %p\n  %not = xor i16 %m, -1\n  %differ = xor i16 %a, %b\n  \
    %masked = and i16 %differ, %not\n  %r = xor i16 %masked, %b\n  ret i16 %r\n}\n";

pub fn blame(opt: &Path, flags: &[&str], stdin: &str) -> Finished {
    theriac(
        &[&["blame", "--json", "--timeout=60", "--opt", opt.to_str().unwrap()][..], flags].concat(),
        stdin,
    )
}

#[test]
fn it_names_the_pass_and_gives_a_pair_that_opt_reproduces() {
    let Some(opt) = llvm_tool("opt") else { return };
    let finished =
        blame(&opt, &["-passes=sroa,instcombine,gvn", "--reduce-timeout=60", "-"], MASKED);
    let found = &finished.objects()[0];
    assert_eq!(
        (finished.status, &found["function"], &found["pass"]),
        (Some(1), &"pick".into(), &"instcombine".into())
    );
    assert!(found["command"].as_str().unwrap().ends_with("-S -passes=instcombine pair.ll"));
    assert!(!found["module"].as_str().unwrap().contains("store"));
    assert_eq!(theriac(&["verify"], found["module"].as_str().unwrap()).status, Some(1));
}

#[test]
fn every_kind_of_pass_is_checked_and_counted() {
    let Some(opt) = llvm_tool("opt") else { return };
    let module = "define internal i8 @one() {\n  ret i8 1\n}\n\
        define i8 @f(i8 %x) {\nentry:\n  br label %once\nonce:\n  br i1 false, label %once, label %end\n\
        end:\n  %r = call i8 @one()\n  %s = add i8 %r, 1\n  ret i8 %s\n}\n";
    let passes =
        "-passes=function(loop(loop-deletion)),cgscc(inline,function(instsimplify)),globaldce";
    let finished = blame(&opt, &[passes, "-"], module);
    let found = finished.objects();
    assert_eq!(found[0]["verdict"], "unchanged");
    assert_eq!(
        (&found[1]["verdict"], &found[1]["changes"]),
        (&"correct".into(), &json!({"correct": 3}))
    );
    assert_eq!(finished.status, Some(0));
    let text =
        theriac(&["blame", "--timeout=60", "--opt", opt.to_str().unwrap(), passes, "-"], module);
    expect![[r#"
        Changes by pass  correct  bounded  unknown  unsupported  not_checked  wrong
          inline               1        0        0            0            0      0
          instsimplify         1        0        0            0            0      0
          loop-deletion        1        0        0            0            0      0
          all                  3        0        0            0            0      0
        Summary:
          0 functions broken by a pass
          1 proven
          1 unchanged
    "#]]
    .assert_eq(&text.stdout);
}

#[test]
fn slices_show_the_changes_that_the_whole_module_does() {
    let Some(opt) = llvm_tool("opt") else { return };
    // Each calls the one before, so that a slice needs a body that an earlier one has finished.
    let link = |index: usize| {
        let call = format!("%r = call i8 @f{}(i8 %x)", index - 1);
        format!("define i8 @f{index}(i8 %x) {{\n%dead = add i8 %x, 1\n{call}\nret i8 %r\n}}\n")
    };
    let first =
        "@0 = private constant i8 7\ndefine i8 @f0(i8 %x) {\n%r = load i8, ptr @0\nret i8 %r\n}\n";
    let module = [first.into(), (1..20).map(link).collect(), MASKED.to_owned()].concat();
    let passes = "-passes=function(dce),globaldce,cgscc(inline,function(instcombine))";
    let [sliced, whole] = ["--slice-above=1K", "--slice-above=1G"].map(|size| {
        let found = blame(&opt, &[passes, size, "--reduce-timeout=0.01", "-"], &module).objects();
        found.iter().map(|x| format!("{} {}", x["function"], x["changes"])).collect::<Vec<_>>()
    });
    assert_eq!(sliced, whole);
    assert_eq!(sliced[19..], [r#""f19" {"correct":2}"#, r#""pick" {"wrong":1}"#]);
}

#[test]
fn what_only_the_whole_module_allows_is_not_taken_for_proven() {
    let Some(opt) = llvm_tool("opt") else { return };
    let filler = (0..40).map(|index| format!("define void @g{index}() {{\nret void\n}}\n"));
    // No pointer can reach @own, but a slice without @read does not show that.
    let module = format!(
        "@own = internal global i8 0\ndefine i8 @f(ptr %p) {{\n%q = load ptr, ptr %p\nstore i8 1, ptr @own\n\
         store i8 2, ptr %q\n%r = load i8, ptr @own\nret i8 %r\n}}\n{}\
         define i8 @read() {{\n%r = load i8, ptr @own\nret i8 %r\n}}\n",
        filler.collect::<String>()
    );
    let flags = ["-passes=require<globals-aa>,function(gvn,dce)", "--slice-above=1K", "-"];
    let found = &blame(&opt, &flags, &module).objects()[0];
    assert_eq!(
        (&found["verdict"], &found["not_checked"]),
        (&"unknown".into(), &json!(["slicing"]))
    );
}

#[cfg(unix)]
pub fn script(folder: &Path, text: &str) -> std::path::PathBuf {
    use std::os::unix::fs::PermissionsExt;
    let path = folder.join("opt");
    std::fs::write(&path, format!("#!/bin/sh\n{text}\n")).unwrap();
    std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755)).unwrap();
    path
}

#[cfg(unix)]
#[test]
fn an_opt_that_cannot_number_its_passes_serves_too() {
    let (Some(opt), folder) = (llvm_tool("opt"), tempfile::tempdir().unwrap()) else { return };
    let older = format!("case $* in *pass-number*) exit 1;; esac\nexec '{}' \"$@\"", opt.display());
    let flags = ["-passes=dce,instcombine,gvn", "--reduce-timeout=0.1", "-"];
    let found = blame(&script(folder.path(), &older), &flags, MASKED).objects();
    assert_eq!(
        (&found[0]["pass"], &found[0]["changes"]),
        (&"instcombine".into(), &json!({"wrong": 1}))
    );
}

#[cfg(unix)]
#[test]
fn a_fault_is_printed_at_once_and_outlasts_an_interruption() {
    use std::io::{BufRead, BufReader};
    use std::process::Stdio;
    let (Some(opt), folder) = (llvm_tool("opt"), tempfile::tempdir().unwrap()) else { return };
    // After its dumps, this opt never ends.
    let endless = format!(
        "'{}' \"$@\" || exit\ncase $* in *module-scope*) exec sleep 60;; esac",
        opt.display()
    );
    let input = folder.path().join("in.ll");
    std::fs::write(&input, MASKED).unwrap();
    let mut command = Command::new(THERIAC);
    command.args([
        "blame",
        "-passes=instcombine,dce",
        "--timeout=60",
        "--opt-timeout=600",
        "--reduce-timeout=0.1",
    ]);
    command
        .arg("-o")
        .arg(folder.path().join("pairs"))
        .arg("--opt")
        .arg(script(folder.path(), &endless));
    let mut child = command.arg(input).stdout(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(lines.next().unwrap().contains("instcombine breaks @pick"));
    finish(Command::new("sh").arg("-c").arg(format!("kill -INT {}", child.id())), "").success();
    let rest: Vec<String> = lines.collect();
    assert!(rest.contains(&"  1 functions broken by a pass".into()), "{rest:?}");
    assert_eq!(child.wait().unwrap().code(), Some(130));
}

#[cfg(unix)]
#[test]
fn a_build_is_checked_at_its_own_levels_and_left_as_it_was() {
    let (Some(opt), Some(clang)) = (llvm_tool("opt"), llvm_tool("clang")) else { return };
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    write("a b.c", "int next(int x) { return x + STEP; }\n");
    write("broken.c", "int f( {\n");
    let (directory, clang) = (folder.path().to_str().unwrap(), clang.to_str().unwrap());
    let command = format!("{clang} -O1 '-DSTEP=(1 + 1)' -MD -MF a.d -o a.o -c 'a b.c'");
    let commands = json!([
        {"directory": directory, "file": "a b.c", "command": command},
        {"directory": ".", "file": "broken.c", "arguments": ["ccache", clang, "-c", "broken.c"]},
        {"directory": directory, "file": "start.S", "command": "cc -c start.S"},
    ]);
    write("commands.json", &commands.to_string());
    let finished =
        blame(&opt, &["-j1", "--compile-commands", &format!("{directory}/commands.json")], "");
    let found = finished.objects();
    assert_eq!((&found[0]["function"], &found[0]["verdict"]), (&"next".into(), &"correct".into()));
    let reason = found.last().unwrap()["reason"].as_str().unwrap();
    assert!(reason.starts_with("it does not compile: broken.c:1:8: error:"), "{reason}");
    assert_eq!((finished.status, entries(folder.path()).len()), (Some(2), 3));

    write("commands.json", "[\n  {,");
    let refused = blame(&opt, &["--compile-commands", &format!("{directory}/commands.json")], "");
    assert!(refused.status == Some(2) && refused.stderr.contains("commands.json:2:4: error:"));
}

#[cfg(unix)]
#[test]
fn under_the_name_alive_tv_the_passes_are_llvms() {
    let (Some(opt), folder) = (llvm_tool("opt"), tempfile::tempdir().unwrap()) else { return };
    let link = folder.path().join("alive-tv");
    std::os::unix::fs::symlink(THERIAC, &link).unwrap();
    let flags = ["-passes=instcombine", "--timeout=60", "-"];
    assert_eq!(
        finish(Command::new(link).args(flags).env("THERIAC_OPT", opt), MASKED).status,
        Some(1)
    );
    assert_eq!(theriac(&[&["verify"][..], &flags].concat(), MASKED).status, Some(0));
}

#[test]
fn checked_opt_acts_as_opt_until_a_change_is_wrong() {
    let Some(opt) = llvm_tool("opt") else { return };
    let own = [
        "checked-opt",
        "--timeout=60",
        "--reduce-timeout=0.1",
        "--opt",
        opt.to_str().unwrap(),
        "--",
    ];
    for (arguments, status) in [
        (&["-S"][..], 0),
        (&["-S", "-passes=print<domtree>,reassociate", "-print-after-all"], 0),
        (&["-passes=nonsense"], 1),
    ] {
        let (ours, real) = (
            theriac(&[&own, arguments].concat(), MASKED),
            finish(Command::new(&opt).args(arguments), MASKED),
        );
        assert_eq!(
            (ours.status, ours.stdout, ours.stderr),
            (Some(status), real.stdout, real.stderr)
        );
    }
    let wrong = theriac(&[&own[..], &["-S", "-passes", "instcombine"]].concat(), MASKED);
    assert!(
        wrong.stdout.contains("define i16 @pick")
            && wrong.stderr.contains("instcombine breaks @pick")
    );
    assert_eq!(wrong.status, Some(1));
}

#[cfg(unix)]
#[test]
fn it_shards_a_folder_and_survives_its_opt() {
    let folder = tempfile::tempdir().unwrap();
    let text = "text=$(cat)\ncase $text in *crash*) kill -KILL $$;; *hang*) exec sleep 60;; esac\n\
        case $* in *print-pipeline*) echo 'function(dce)';; *) printf '\\n%s\\n' \"$text\";; esac\n";
    let opt = script(folder.path(), text);
    for name in ["crash", "fine", "hang"] {
        std::fs::write(
            folder.path().join(format!("{name}.ll")),
            format!("define void @{name}() {{\n  ret void\n}}\n"),
        )
        .unwrap();
    }
    let shard = |shard| {
        let finished = blame(
            &opt,
            &[
                "-j1",
                "-passes=dce",
                "--opt-timeout=3",
                "--shard",
                shard,
                folder.path().to_str().unwrap(),
            ],
            "",
        );
        (
            finished.status,
            finished
                .objects()
                .iter()
                .map(|found| format!("{} {}", found["verdict"], found["reason"]))
                .collect::<Vec<_>>(),
        )
    };
    let troubled = [
        r#""unknown" "opt crashed (signal: 9 (SIGKILL))""#,
        r#""unknown" "opt did not finish in 3s""#,
    ];
    assert_eq!(shard("1/2"), (Some(3), troubled.map(String::from).into()));
    assert_eq!(shard("2/2"), (Some(0), vec![r#""unchanged" """#.into()]));
}

#[test]
fn it_refuses_a_missing_opt_and_a_bad_shard() {
    let missing = blame(Path::new("no such opt"), &["-passes=dce", "-"], "");
    assert!(
        missing.status == Some(2) && missing.stderr.contains("could not run 'no such opt'"),
        "{}",
        missing.stderr
    );
    assert_eq!(blame(Path::new("opt"), &["-passes=dce", "--shard=0/2", "-"], "").status, Some(2));
}
