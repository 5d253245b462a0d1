//! When two instructions merge, the survivor may promise only what both did. Every pair of
//! annotations goes through every pass that merges, and `theriac verify` is the judge.

use crate::support::theriac;

/// An instruction with `{}` where an annotation goes, its result type, and the annotations.
const INSTRUCTIONS: [(&str, &str, &[&str]); 14] = [
    ("add {} i8 %x, %y", "i8", &["", "nuw", "nsw", "nuw nsw"]),
    ("lshr {} i8 %x, %y", "i8", &["", "exact"]),
    ("or {} i8 %x, %y", "i8", &["", "disjoint"]),
    ("zext {} i8 %x to i16", "i16", &["", "nneg"]),
    ("trunc {} i8 %x to i4", "i4", &["", "nuw", "nsw"]),
    ("icmp {} ult i8 %x, %y", "i1", &["", "samesign"]),
    ("getelementptr {} i8, ptr %p, i8 %x", "ptr", &["", "nusw", "nuw", "inbounds"]),
    ("fneg {} half %h", "half", &["", "nnan", "ninf", "nsz"]),
    (
        "call {} i8 @llvm.ctpop.i8(i8 %x)",
        "i8",
        &["", "range(i8 1, 9)", "range(i8 0, 3)", "range(i8 7, 2)", "noundef range(i8 2, 4)"],
    ),
    (
        "call i8 @llvm.umin.i8(i8 {} %x, i8 %y)",
        "i8",
        &["", "range(i8 1, 9)", "range(i8 20, 30)", "noundef"],
    ),
    (
        "call {} half @llvm.fabs.f16(half %h)",
        "half",
        &["", "nofpclass(nan)", "nofpclass(nan inf)", "nnan"],
    ),
    (
        "call {} ptr @pure(i8 %x)",
        "ptr",
        &["", "nonnull", "align 4", "align 16", "noundef", "dereferenceable(2)"],
    ),
    (
        "load i8, ptr %p{}",
        "i8",
        &[
            "",
            ", align 4",
            ", !range !{i8 1, i8 9}",
            ", !range !{i8 0, i8 2, i8 30, i8 40}",
            ", !noundef !{}, !range !{i8 5, i8 6}",
        ],
    ),
    (
        "load ptr, ptr %p{}",
        "ptr",
        &[
            "",
            ", !nonnull !{}",
            ", !align !{i64 8}",
            ", !noundef !{}",
            ", !dereferenceable !{i64 4}",
        ],
    ),
];

/// The first result is seen only if `%c` holds, so its promises must not reach the second.
const IN_SEQUENCE: &str =
    "%a = FIRST\n%b = SECOND\n%r = select i1 %c, TYPE %a, TYPE %b\nret TYPE %r";
const PARTLY_REDUNDANT: &str = "br i1 %c, label %then, label %join\nthen:\n%a = FIRST\nbr label %join\njoin:\n%b = SECOND\nret TYPE %b";
const TO_HOIST: &str = "br i1 %c, label %then, label %else\nthen:\n%a = FIRST\nstore volatile i8 1, ptr @g\nret TYPE %a\n\
                        else:\n%b = SECOND\nret TYPE %b";
const TO_SINK: &str = "br i1 %c, label %then, label %else\nthen:\nstore volatile i8 1, ptr @g\n%a = FIRST\nbr label %join\n\
                       else:\n%b = SECOND\nbr label %join\njoin:\n%r = phi TYPE [%a, %then], [%b, %else]\nret TYPE %r";

fn check(pass: &str, shape: &str) {
    let mut module =
        String::from("@g = global i8 0\ndeclare ptr @pure(i8) memory(none) nounwind willreturn\n");
    let mut count = 0;
    for (instruction, ty, annotations) in INSTRUCTIONS {
        for (first, second) in
            annotations.iter().flat_map(|a| annotations.iter().map(move |b| (a, b)))
        {
            let [first, second] =
                [first, second].map(|annotation| instruction.replacen("{}", annotation, 1));
            let body =
                shape.replace("TYPE", ty).replace("FIRST", &first).replace("SECOND", &second);
            let parameters =
                "i1 noundef %c, i8 noundef %x, i8 noundef %y, half noundef %h, ptr noundef %p";
            module += &format!("define {ty} @f{count}({parameters}) {{\n{body}\n}}\n");
            count += 1;
        }
    }
    let verdicts = theriac(&["verify", "--json", &format!("-passes={pass}"), "-"], &module);
    let doubted: Vec<&str> =
        verdicts.stdout.lines().filter(|line| !line.contains(r#""verdict":"correct""#)).collect();
    assert_eq!((doubted, verdicts.stdout.lines().count()), (vec![], count), "{}", verdicts.stderr);

    let optimized = theriac(&["opt", "-S", &format!("-passes={pass}")], &module).success();
    let unmerged = optimized
        .split("define ")
        .filter(|function| function.contains("%a = ") && function.contains("%b = "));
    assert!(unmerged.count() < count / 2, "most pairs should have merged:\n{optimized}");
}

#[test]
fn in_early_cse() {
    check("early-cse", IN_SEQUENCE);
}

#[test]
fn in_gvn() {
    check("gvn", IN_SEQUENCE);
}

#[test]
fn in_partial_redundancy_elimination() {
    check("gvn", PARTLY_REDUNDANT);
}

#[test]
fn in_hoisting() {
    check("simplifycfg<hoist-common-insts>", TO_HOIST);
}

#[test]
fn in_sinking() {
    check("simplifycfg<sink-common-insts>", TO_SINK);
}
