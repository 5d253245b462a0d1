//! The tools that lead from a wrong pair to its cause: `reduce`, `verify --suggest`,
//! `verify --widths` and `opt --verify`.

use std::path::Path;

use expect_test::{Expect, expect};
use serde_json::Value;

use crate::support::theriac;

fn pair(signature: &str, source: &str, target: &str) -> String {
    let (result, parameters) = signature.split_at(signature.find('(').unwrap());
    let function = |name, body: &str| {
        format!("define {result}@{name}{parameters} {{\n  {}\n}}\n", body.replace("; ", "\n  "))
    };
    function("src", source) + &function("tgt", target)
}

fn status_of(module: &Value) -> Option<i32> {
    theriac(&["verify"], module.as_str().unwrap()).status
}

#[test]
fn reduce_strips_what_the_sides_share() {
    let body = |middle| {
        format!(
            "%v = load <4 x i32>, ptr %p; %a = mul <4 x i32> %v, %x; br i1 %c, label %then, label %end; then:; \
             store <4 x i32> %a, ptr %p; br label %end; end:; %b = xor <4 x i32> %a, %y; %m = {middle}; \
             %r = add <4 x i32> %m, %x; ret <4 x i32> %r"
        )
    };
    let wrong = pair(
        "<4 x i32> (ptr %p, i1 %c, <4 x i32> %x, <4 x i32> %y)",
        &body("sdiv <4 x i32> %b, splat (i32 2)"),
        &body("ashr <4 x i32> %b, splat (i32 1)"),
    );
    let reduced = theriac(&["reduce"], wrong).success();
    expect![[r#"
        define i8 @src(i8 %b) {
        end:
          %m = sdiv i8 %b, 2
          ret i8 %m
        }

        define i8 @tgt(i8 %b) {
        end:
          %m = ashr i8 %b, 1
          ret i8 %m
        }
    "#]]
    .assert_eq(&reduced);
    assert!(theriac(&["verify"], reduced).stdout.contains("Value mismatch"));
}

#[test]
fn reduce_keeps_the_fault_where_the_sides_share_little() {
    let wrong = pair(
        "void (ptr %p, ptr noalias %q, i8 %x)",
        "%zero = icmp eq i8 %x, 0; br i1 %zero, label %end, label %copy; copy:; \
         %a = getelementptr { i32, i16 }, ptr %p, i32 0, i32 1; store i8 1, ptr %a; \
         %b = getelementptr i8, ptr %a, i64 1; store i8 1, ptr %b; \
         call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 2, i1 false); br label %end; end:; ret void",
        "%some = icmp ne i8 %x, 0; br i1 %some, label %copy, label %end; copy:; \
         %v = load i16, ptr %q, align 1; store i16 %v, ptr %p, align 1; \
         %both = getelementptr i8, ptr %p, i64 4; store i16 257, ptr %both, align 1; br label %end; end:; ret void",
    );
    expect![[r#"
        define void @src(ptr %p, ptr %q) {
        copy:
          call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 2, i1 false)
          ret void
        }

        define void @tgt(ptr %p, ptr %q) {
        copy:
          %v = load i16, ptr %q, align 1
          store i16 %v, ptr %p, align 1
          ret void
        }

        declare void @llvm.memcpy.p0.p0.i64(ptr noalias writeonly captures(none), ptr noalias readonly captures(none), i64, i1 immarg) #0

        attributes #0 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
    "#]].assert_eq(&theriac(&["reduce"], wrong).success());
}

#[test]
fn reduce_joins_two_modules_whose_numbers_clash() {
    let folder = tempfile::tempdir().unwrap();
    let [before, after] = [(4, "nounwind"), (2, "nounwind cold")].map(|(bound, attributes)| {
        let path = folder.path().join(format!("{bound}.ll"));
        let text = format!(
            "@g = global i8 0\ndefine i8 @f() #0 {{\n  %x = load i8, ptr @g, !range !0\n  ret i8 %x\n}}\n\
             attributes #0 = {{ {attributes} }}\n!0 = !{{i8 0, i8 {bound}}}\n"
        );
        std::fs::write(&path, text).unwrap();
        path
    });
    expect![[r#"
        @g = global i8 0

        define i8 @src() {
          %x = load i8, ptr @g, align 1, !range !0
          ret i8 %x
        }

        define i8 @tgt() #0 {
          %x = load i8, ptr @g, align 1, !range !1
          ret i8 %x
        }

        attributes #0 = { cold }

        !0 = !{i8 0, i8 4}
        !1 = !{i8 0, i8 2}
    "#]]
    .assert_eq(&theriac(&[Path::new("reduce"), &before, &after], "").success());
}

#[test]
fn reduce_takes_a_large_pair_in_batches() {
    let body = |shift: &str| {
        let step = |index: usize| {
            let (op, next) = (if index == 100 { shift } else { "xor" }, index + 1);
            format!(
                "%c{index} = icmp ult i32 %k, {index}; br i1 %c{index}, label %t{index}, label %j{index}; \
                 t{index}:; store i32 %k, ptr %p; br label %j{index}; \
                 j{index}:; %v{next} = {op} i32 %v{index}, 1; "
            )
        };
        (0..150).map(step).collect::<String>() + "ret i32 %v150"
    };
    let wrong = pair("i32 (i32 noundef %v0, i32 noundef %k, ptr %p)", &body("lshr"), &body("ashr"));
    let finished = theriac(&["reduce", "--timeout=300"], wrong);
    assert!(finished.stderr.ends_with(" instructions to 4\n"), "{}", finished.stderr);
    assert!(finished.success().contains("ashr i8 %v100, 1"));
}

#[test]
fn reduce_refuses_a_right_pair() {
    let finished =
        theriac(&["reduce"], pair("i8 (i8 %x)", "%r = add i8 %x, 0; ret i8 %r", "ret i8 %x"));
    assert_eq!((finished.status, &*finished.stdout), (Some(2), ""));
    assert!(finished.stderr.contains("nothing to reduce"));
}

/// Also checks that each suggested pair is right.
#[track_caller]
fn suggests(module: String, status: i32, expected: Expect) {
    let finished = theriac(&["verify", "--suggest", "--json"], module);
    assert_eq!(finished.status, Some(status), "{}", finished.stderr);
    let mut changes = String::new();
    for suggestion in finished.objects()[0]["suggestions"].as_array().unwrap() {
        assert_eq!(status_of(&suggestion["module"]), Some(0));
        changes += &format!("{}\n", suggestion["change"].as_str().unwrap());
    }
    expected.assert_eq(&changes);
}

#[test]
fn suggest_drops_only_the_promise_at_fault() {
    suggests(
        pair(
            "i8 (i8 %x)",
            "%r = mul nuw i8 %x, 4; ret i8 %r",
            "%r = shl nuw nsw i8 %x, 2; ret i8 %r",
        ),
        1,
        expect![[r#"
            drop `nsw` from %r
        "#]],
    );
    let (source, target) = (
        "%r = load i8, ptr %p, align 2; ret i8 %r",
        "%w = load <1 x i8>, ptr %p, align 8; %r = bitcast <1 x i8> %w to i8; ret i8 %r",
    );
    suggests(
        pair("i8 (ptr %p)", source, target),
        1,
        expect![[r#"
        lower the alignment of %w to 2
    "#]],
    );
}

#[test]
fn suggest_freezes_before_it_narrows_the_source() {
    suggests(
        pair("i8 (i8 %x)", "%r = mul i8 %x, 2; ret i8 %r", "%r = add i8 %x, %x; ret i8 %r"),
        1,
        expect![[r#"
            freeze %x
            require `noundef` of %x
        "#]],
    );
}

#[test]
fn suggest_corrects_one_token() {
    suggests(
        pair("i8 (i8 %x)", "%r = udiv i8 %x, 4; ret i8 %r", "%r = ashr i8 %x, 2; ret i8 %r"),
        1,
        expect![[r#"
            use `lshr` for %r
        "#]],
    );
}

#[test]
fn suggest_falls_back_on_the_weakest_bound() {
    suggests(
        pair("i8 (i8 %x)", "%r = urem i8 %x, 200; ret i8 %r", "ret i8 %x"),
        1,
        expect![[r#"
        assume `icmp ule %x, 199`, which excludes 21.88% of the values, and poison and undef
    "#]],
    );
}

#[test]
fn suggest_improves_a_right_pair() {
    let target = "%f = freeze i8 %x; %r = shl i8 %f, 1; ret i8 %r";
    suggests(
        pair("i8 (i8 %x)", "%r = mul nsw i8 %x, 2; ret i8 %r", target),
        0,
        expect![[r#"
        remove the freeze %f; add `nsw` to %r
    "#]],
    );
}

#[test]
fn suggest_prints_a_diff_and_the_pair() {
    let printed = theriac(
        &["verify", "--suggest"],
        pair("i8 (i8 %x)", "%r = mul i8 %x, 2; ret i8 %r", "%r = shl nsw i8 %x, 1; ret i8 %r"),
    )
    .stdout;
    expect![[r#"
        Suggestion 1 (proven): drop `nsw` from %r
        @@
 
         define i8 @tgt(i8 %x) {
        -  %r = shl nsw i8 %x, 1
        +  %r = shl i8 %x, 1
           ret i8 %r
         }

        With it:
        define i8 @src(i8 %x) {
          %r = mul i8 %x, 2
          ret i8 %r
        }

        define i8 @tgt(i8 %x) {
          %r = shl i8 %x, 1
          ret i8 %r
        }

    "#]]
    .assert_eq(&printed[printed.find("Suggestion 1").unwrap()..printed.find("Summary").unwrap()]);
}

fn at_widths(list: &str, module: String) -> (Option<i32>, String) {
    let finished = theriac(&["verify", "--json", "--widths", list], module);
    let verdict =
        |entry: &Value| format!("{} {}", entry["width"], entry["verdict"].as_str().unwrap());
    (
        finished.status,
        finished.objects()[0]["widths"]
            .as_array()
            .unwrap()
            .iter()
            .map(verdict)
            .collect::<Vec<_>>()
            .join(", "),
    )
}

#[test]
fn widths_finds_the_one_width_that_is_wrong() {
    let doubling =
        pair("i32 (i32 %x)", "%r = add i32 %x, %x; ret i32 %r", "%r = shl i32 %x, 1; ret i32 %r");
    assert_eq!(
        at_widths("1-3,64", doubling),
        (Some(1), "1 wrong, 2 correct, 3 correct, 64 correct".into())
    );
}

#[test]
fn widths_scales_the_constants_that_stand_for_the_width() {
    let source =
        "%a = and i32 %x, -2147483648; %c = icmp ne i32 %a, 0; %r = zext i1 %c to i32; ret i32 %r";
    let sign = pair("i32 (i32 %x)", source, "%r = lshr i32 %x, 31; ret i32 %r");
    assert_eq!(
        at_widths("1,5,100", sign),
        (Some(0), "1 inapplicable, 5 correct, 100 correct".into())
    );
}

#[test]
fn widths_refuses_a_bad_list() {
    for list in ["0", "8-4", "x", "1-5000"] {
        assert_eq!(theriac(&["verify", "--widths", list], "").status, Some(2), "{list}");
    }
}

const HALVING: &str = "define i32 @half(i32 %x, i32 %y) {\n  %a = add i32 %x, 0\n  %unused = xor i32 %x, %y\n  %b = mul i32 %a, %y\n  \
    %c = sdiv i32 %b, 2\n  %d = sub i32 %c, 1\n  ret i32 %d\n}\ndefine void @idle() {\n  ret void\n}\n";

#[test]
fn opt_verify_counts_what_it_proves_and_changes_nothing_else() {
    let arguments = ["opt", "-S", "-passes=instsimplify,dce"];
    let finished =
        theriac(&[&arguments[..], &["--verify", "--verify-timeout=60"]].concat(), HALVING);
    expect![[r#"
        Changes by pass  correct  bounded  unknown  unsupported  not_checked  wrong
          instsimplify         1        0        0            0            0      0
          all                  1        0        0            0            0      0
        changed functions: 1 proven, 0 bounded, 0 unknown, 0 unsupported, 0 wrong
    "#]]
    .assert_eq(&finished.stderr);
    assert_eq!(finished.success(), theriac(&arguments, HALVING).success());
}

#[test]
fn opt_verify_names_a_wrong_rule_and_writes_no_output() {
    let folder = tempfile::tempdir().unwrap();
    let [rules, output, pair] = ["bad.rules", "out.ll", "pair.ll"]
        .map(|name| folder.path().join(name).display().to_string());
    std::fs::write(
        &rules,
        "version 1\nrule halve-by-shifting canonical:\n  sdiv(x, 2) => ashr(x, 1)\n",
    )
    .unwrap();
    let flags = [
        "--unsafe-rules",
        &rules,
        "-o",
        &output,
        "--verify",
        "--verify-pair",
        &pair,
        "--verify-timeout=60",
    ];
    let finished =
        theriac(&[&["opt", "-S", "-passes=dce,instcombine"][..], &flags].concat(), HALVING);
    assert_eq!(finished.status, Some(1));
    assert!(
        finished.stderr.starts_with("instcombine breaks @half: Value mismatch\n"),
        "{}",
        finished.stderr
    );
    assert!(finished.stderr.contains("%c = sdiv: rule halve-by-shifting"), "{}", finished.stderr);
    assert!(!Path::new(&output).exists());
    expect![[r#"
        define i8 @src(i8 %b) {
          %c = sdiv i8 %b, 2
          ret i8 %c
        }

        define i8 @tgt(i8 %b) {
          %c = ashr i8 %b, 1
          ret i8 %c
        }
    "#]]
    .assert_eq(&std::fs::read_to_string(pair).unwrap());
}

#[test]
fn opt_verify_proves_what_passes_across_functions_do() {
    let module = "define internal i8 @twice(i8 %x) {\n  %r = mul i8 %x, 2\n  ret i8 %r\n}\n\
        define i8 @f(i8 %x) {\n  %r = call i8 @twice(i8 %x)\n  ret i8 %r\n}\n";
    let passes = "-passes=cgscc(inline,function(instcombine),function-attrs),globaldce";
    let finished = theriac(&["opt", "-S", passes, "--verify", "--verify-timeout=60"], module);
    expect![[r#"
        Changes by pass   correct  bounded  unknown  unsupported  not_checked  wrong
          function-attrs        2        0        0            0            0      0
          inline                1        0        0            0            0      0
          instcombine           1        0        0            0            0      0
          all                   4        0        0            0            0      0
        changed functions: 2 proven, 0 bounded, 0 unknown, 0 unsupported, 0 wrong
    "#]]
    .assert_eq(&finished.stderr);
    assert_eq!(finished.success(), theriac(&["opt", "-S", passes], module).success());
}
