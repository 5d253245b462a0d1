//! `print<cost-model>`, `theriac cost`, and how `x86-prepare` bears on costs.

use crate::support::{finish, llvm_tool, repository, theriac};
use expect_test::expect;
use std::process::Command;

const PRINT: [&str; 3] = ["-passes=print<cost-model>", "-disable-output", "-mtriple=x86_64--"];
const COUNT: &str =
    "define i32 @count(i32 %x) {\n%n = call i32 @llvm.ctpop(i32 %x)\nret i32 %n\n}\n";

fn listing(flags: &[&str], module: &str) -> String {
    let finished = theriac(&[&["opt"], &PRINT[..], flags].concat(), module);
    assert_eq!(finished.status, Some(0), "{}", finished.stderr);
    finished.stderr
}

#[test]
fn the_listing_follows_the_kind_and_the_cpu() {
    let own_cpu = COUNT.replace("%x) {", "%x) \"target-cpu\"=\"znver2\" {");
    let scalable = "define void @f() {\nadd <vscale x 2 x i8> poison, poison\nret void\n}";
    let all = [
        listing(&[], COUNT),
        listing(&["-cost-kind=code-size", "-mattr=+popcnt"], COUNT),
        listing(&["-cost-kind=all", "-mcpu=core2"], &own_cpu),
        listing(&[], scalable),
    ];
    expect![[r#"
        Printing analysis 'Cost Model Analysis' for function 'count':
        Cost Model: Found an estimated cost of 8 for instruction:   %n = call i32 @llvm.ctpop.i32(i32 %x)
        Cost Model: Found an estimated cost of 0 for instruction:   ret i32 %n
        Printing analysis 'Cost Model Analysis' for function 'count':
        Cost Model: Found an estimated cost of 1 for instruction:   %n = call i32 @llvm.ctpop.i32(i32 %x)
        Cost Model: Found an estimated cost of 1 for instruction:   ret i32 %n
        Printing analysis 'Cost Model Analysis' for function 'count':
        Cost Model: Found costs of 1 for:   %n = call i32 @llvm.ctpop.i32(i32 %x)
        Cost Model: Found costs of RThru:0 CodeSize:1 Lat:1 SizeLat:1 for:   ret i32 %n
        Printing analysis 'Cost Model Analysis' for function 'f':
        Cost Model: Invalid cost for instruction:   %1 = add <vscale x 2 x i8> poison, poison
        Cost Model: Found an estimated cost of 0 for instruction:   ret void
    "#]].assert_eq(&all.concat());
}

#[test]
fn a_target_that_is_not_modelled_is_an_error() {
    for (flag, cause) in [
        ("-mcpu=z80", "does not know the CPU 'z80'; it knows x86-64, "),
        ("-mtriple=aarch64--", "knows only x86-64, and the target is 'aarch64-unknown-unknown'"),
    ] {
        let finished = theriac(&[&["opt"], &PRINT[..], &[flag]].concat(), COUNT);
        assert_eq!(finished.status, Some(1));
        assert!(finished.stderr.contains(cause), "{}", finished.stderr);
    }
}

/// None of these types has a row of its own: they are odd, or wider than any that was measured.
#[test]
fn unmeasured_types_cost_what_opt_says() {
    let Some(opt) = llvm_tool("opt") else { return };
    let operations = [
        "add $T %a, %b",
        "mul $T %a, %b",
        "ashr $T %a, %b",
        "icmp ule $T %a, %b",
        "load $T, ptr %p, align 1",
        "call $T @llvm.ctpop($T %a)",
        "call $T @llvm.cttz($T %a, i1 false)",
        "call $T @llvm.umin($T %a, $T %b)",
        "call $T @llvm.uadd.sat($T %a, $T %b)",
    ];
    let types = ["i24", "i48", "i256", "<3 x i32>", "<12 x i16>", "<64 x i64>", "<512 x i8>"];
    let function = |(index, ty): (usize, &&str)| {
        let body = operations.join("\n");
        format!("define void @f{index}($T %a, $T %b, ptr %p) {{\n{body}\nret void\n}}\n")
            .replace("$T", ty)
    };
    let module: String = types.iter().enumerate().map(function).collect();
    for cpu in ["x86-64", "nehalem", "sandybridge", "znver2", "skylake-avx512", "icelake-server"] {
        let flags = ["-cost-kind=all", &format!("-mcpu={cpu}")];
        let wanted = finish(Command::new(&opt).args(PRINT).args(flags), &module).stderr;
        let got = listing(&flags, &module);
        assert_eq!(got.lines().count(), wanted.lines().count());
        got.lines().zip(wanted.lines()).for_each(|(got, wanted)| assert_eq!(got, wanted, "{cpu}"));
    }
}

#[test]
fn two_modules_are_compared_function_by_function() {
    let folder = tempfile::tempdir().unwrap();
    let same = "define void @same() {\nret void\n}\n";
    let after = folder.path().join("after.ll");
    let cheaper = COUNT.replace("call i32 @llvm.ctpop(i32 %x)", "and i32 %x, 1");
    std::fs::write(&after, format!("{cheaper}{same}{}", same.replace("same", "new"))).unwrap();
    let (before, after) = (format!("{COUNT}{same}"), after.to_str().unwrap());
    let cost = |flags: &[&str]| theriac(&[&["cost", "-"], flags].concat(), &before).success();
    let tables =
        [cost(&[]), cost(&[after, "-cost-kind=code-size"]), cost(&[after, "-mcpu=haswell"])];
    expect![[r#"
        throughput  code-size  latency  size-latency  function
                 8         16        8            16  @count
                 0          1        1             1  @same
                 8         17        9            17  total

             code-size  function
         16 -> 2 (-14)  @count
        none -> 1 (+1)  @new
         17 -> 4 (-13)  total
        2 of 3 functions changed

            throughput       code-size         latency    size-latency  function
        none -> 0 (+0)  none -> 1 (+1)  none -> 1 (+1)  none -> 1 (+1)  @new
           1 -> 1 (+0)     3 -> 4 (+1)     3 -> 4 (+1)     3 -> 4 (+1)  total
        1 of 3 functions changed
    "#]]
    .assert_eq(&tables.join("\n"));
    let json: serde_json::Value = serde_json::from_str(&cost(&[after, "--json"])).unwrap();
    assert_eq!(json["functions"][0]["after"]["throughput"], 1);
    assert_eq!(json["functions"][2]["before"], serde_json::Value::Null);
    assert_eq!(json["total"]["change"]["throughput"], -7);
}

/// The table in the docs must be what the model says of each instruction and of its rewritten form.
#[test]
fn prepared_instructions_cost_what_the_docs_list() {
    let page = std::fs::read_to_string(repository().join("docs/costs.md")).unwrap();
    let rules = std::fs::read_to_string(repository().join("rules/x86.rules")).unwrap();
    let types = ["i8", "i16", "i32"];
    assert_eq!(rules.lines().filter(|line| line.starts_with("rule ")).count(), types.len());
    let total = |module: &str| {
        let json = theriac(&["cost", "-", "--json"], module).success();
        let json: serde_json::Value = serde_json::from_str(&json).unwrap();
        // Without the `ret`, which costs 1 but no throughput.
        let kinds = [("throughput", 0), ("code-size", 1), ("latency", 1), ("size-latency", 1)];
        kinds
            .map(|(kind, ret)| (json["total"]["cost"][kind].as_i64().unwrap() - ret).to_string())
            .join(", ")
    };
    for ty in types {
        let module =
            "define $T @f($T %x) {\n%n = call $T @llvm.cttz($T %x, i1 false)\nret $T %n\n}"
                .replace("$T", ty);
        let prepared =
            theriac(&["opt", "-S", "-mtriple=x86_64--", "-passes=x86-prepare"], &module).success();
        assert!(prepared.contains("i1 true"), "{prepared}");
        let row = format!("| `cttz.{ty}(x, false)` | {} | {} |", total(&module), total(&prepared));
        assert!(page.contains(&row), "docs/costs.md lacks the row\n{row}");
    }
}
