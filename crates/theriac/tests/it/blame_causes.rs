//! The causes that `blame` names, and the baselines that accept them.

use expect_test::expect;

use crate::blame::blame;
use crate::support::{llvm_tool, repository};

const COPY: &str = "call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 8, i1 false)";
/// opt takes `fabs` to commute with `fpext`, though the sign of a NaN is a choice.
const SIGN: &str = "%wide = fpext float %x to double\n%size = call double @llvm.fabs.f64(double %wide)\n\
    store double %size, ptr %out";

fn function(name: &str, lines: &[&str]) -> String {
    let parameters = "ptr %to, ptr %from, ptr %out, float noundef %x";
    format!("define void @{name}({parameters}) {{\n{}\nret void\n}}\n", lines.join("\n"))
}

/// The function, the pass and the cause of each fault, a line each.
fn causes(flags: &[&str], module: &str) -> Option<String> {
    let finished = blame(&llvm_tool("opt")?, flags, module);
    let mut text = String::new();
    for found in finished.objects() {
        for fault in found["faults"].as_array().into_iter().flatten() {
            text += &format!("{} {} {}\n", found["function"], fault["pass"], fault["cause"]);
        }
    }
    Some(text.replace('"', ""))
}

#[test]
fn the_examples_of_the_manual_are_named() {
    let path = repository().join("crates/theriac/tests/known-faults.ll");
    let flags = ["-passes=gvn,instcombine", "--reduce-timeout=0.01", path.to_str().unwrap()];
    let Some(found) = causes(&flags, "") else { return };
    expect![[r#"
        undef_twice instcombine A value that may be undef is read twice
        short_copy instcombine A short `memcpy` becomes a load and a store
        store_of_undef instcombine A store of undef is removed
        minnum instcombine A select becomes `minnum`
        narrow_load gvn A narrow load is taken from a wider one
        pointer_as_integer instcombine A pointer is stored as an integer
        denormal gvn Multiplying by one ignores the denormal mode
        nan_twice gvn A NaN or a zero is chosen twice
        early_fabs instcombine `fabs` moves before a conversion
        known_sign gvn The sign or payload of a float is taken as known
        other_lanes instcombine A fast-math flag reaches other lanes
        lost_poison instcombine An operation that can be undefined loses its poison
        bad_alignment instcombine An allocation with a bad alignment succeeds
        remainder gvn `frem` of undef is undef
        undef_lanes gvn Undef lanes become another vector's
    "#]]
    .assert_eq(&found);
}

#[test]
fn a_known_fault_hides_no_other_in_the_same_change_or_a_later_one() {
    let narrow = "%w = load i16, ptr %out\n%b = load i8, ptr %out\nstore i16 %w, ptr %out\nstore volatile i8 %b, ptr %to";
    let module = function("same", &[COPY, SIGN]) + &function("later", &[COPY, narrow]);
    let flags = ["-passes=instcombine,gvn", "--reduce-timeout=60", "-"];
    let Some(found) = causes(&flags, &module) else { return };
    expect![[r#"
        same instcombine `fabs` moves before a conversion
        later instcombine A short `memcpy` becomes a load and a store
        later gvn A narrow load is taken from a wider one
    "#]]
    .assert_eq(&found);
}

#[test]
fn a_known_fault_is_named_though_the_rest_of_the_change_is_not_proven() {
    let beyond = "%block = call ptr @get(i64 %align, i64 8)\nstore ptr %block, ptr %out";
    let module = function("f", &[COPY, beyond]).replace("float noundef %x", "i64 %align")
        + "declare noalias ptr @get(i64 allocalign, i64) allockind(\"alloc,aligned\") allocsize(1)";
    let flags = ["-passes=instcombine", "--reduce-timeout=0.001", "-"];
    let Some(found) = causes(&flags, &module) else { return };
    assert_eq!(found, "f instcombine A short `memcpy` becomes a load and a store\n");
}

#[test]
fn a_baseline_accepts_what_it_has_seen_wherever_that_moves() {
    let (Some(opt), folder) = (llvm_tool("opt"), tempfile::tempdir().unwrap()) else { return };
    let path = folder.path().join("known.json");
    let run = |flag: &str, module: &str| {
        blame(
            &opt,
            &["-passes=instcombine", "--reduce-timeout=0.01", flag, path.to_str().unwrap(), "-"],
            module,
        )
    };
    assert_eq!(run("--write-baseline", &function("f", &[COPY])).status, Some(0));
    expect![[r#"
        {
          "version": 1,
          "faults": [
            {
              "pass": "instcombine",
              "cause": "A short `memcpy` becomes a load and a store"
            }
          ]
        }
    "#]]
    .assert_eq(&std::fs::read_to_string(&path).unwrap());
    let edited = function("g", &["store i8 0, ptr %out", COPY]);
    assert_eq!(run("--baseline", &edited).status, Some(0));
    assert_eq!(run("--baseline", &function("f", &[COPY, SIGN])).status, Some(1));

    for (text, cause) in [
        ("{\"version\": 2, \"faults\": []}", "is a baseline of version 2"),
        ("{\"version\": 1, \"faults\": [{}]}", "lacks the \"pass\" or the \"cause\" of fault 1"),
        ("[]", "is not a baseline"),
        ("\u{feff}{\r\n oops", "known.json:2:2: error:"),
    ] {
        std::fs::write(&path, text).unwrap();
        let refused = run("--baseline", &edited);
        assert!(refused.status == Some(2) && refused.stderr.contains(cause), "{}", refused.stderr);
    }
}

#[cfg(unix)]
#[test]
fn a_new_fault_is_described_by_its_operations_and_accepted_by_them() {
    let folder = tempfile::tempdir().unwrap();
    // This opt's one pass takes a signed remainder for an unsigned one.
    let text = "case $* in *print-pipeline*) echo 'function(dce)';; *passes=*) sed s/srem/urem/;; *) cat;; esac";
    let (opt, path) = (crate::blame::script(folder.path(), text), folder.path().join("known.json"));
    let run = |flag, module: &str| {
        blame(
            &opt,
            &["-passes=dce", "--reduce-timeout=60", flag, path.to_str().unwrap(), "-"],
            module,
        )
    };
    let first = run("--write-baseline", "define i8 @f(i8 %0) {\n%2 = srem i8 %0, 3\nret i8 %2\n}");
    assert_eq!(first.objects()[0]["faults"][0]["cause"], "srem => urem");
    let moved =
        "define i16 @g(i16 %a, i16 %b) {\n%c = xor i16 %a, %b\n%r = srem i16 %c, 5\nret i16 %r\n}";
    assert_eq!(run("--baseline", moved).status, Some(0));
    std::fs::write(&path, std::fs::read_to_string(&path).unwrap().replace("srem", "sdiv")).unwrap();
    assert_eq!(run("--baseline", moved).status, Some(1));
}
