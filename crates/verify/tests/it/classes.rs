//! Changes one attribute, ordering or metadata node of a valid function at random, and holds the
//! verdict to the class of its row.

use std::collections::BTreeSet;

use fastrand::Rng;
use theriac_ir::classes::{Class, Row, Subject, rows};
use theriac_verify::{Options, Verdict, verify};

use crate::support::{patient, side};

/// Each `<kind>` is a place where something may be written. Nothing here keeps a promise by
/// accident: the pointers escape, and the callee and the memory are unknown.
const FUNCTION: &str = "
    define <result> ptr @f(ptr <parameter> %p, i8 <parameter> %n, float <parameter> %x, ptr %q, ptr %s) <function> {
      %v = load ptr, ptr %q <metadata>
      %w = load i8, ptr %s <metadata>
      %y = fdiv float %x, 3.0 <metadata>
      store ptr %v, ptr %s <metadata>
      %old = atomicrmw add ptr %q, i8 %w <ordering>
      fence <ordering>
      %r = call <result> ptr @g(ptr <parameter> %p, i8 <parameter> %n, float <parameter> %y) <function> <metadata>
      store i8 %old, ptr %q
      ret ptr %r
    }
    declare ptr @g(ptr, i8, float)
    !0 = !{!1, !1, i64 0}\n!1 = !{!\"word\", !2, i64 0}\n!2 = !{!\"types\"}\n!3 = distinct !{}";

const FIRST_LOAD: usize = 5;

/// Ways to write what a row names. Those that are not valid in a place are skipped.
fn spellings(row: &Row) -> Vec<String> {
    let name = row.name.replace('*', "homemade");
    let after = |endings: &[&str]| endings.iter().map(|ending| format!("{name}{ending}")).collect();
    match row.subject {
        Subject::Attribute if name == "align" => after(&["(8)"]),
        Subject::Attribute => after(&[
            "",
            "(1)",
            "(8)",
            "(i64)",
            "(none)",
            "(nan)",
            "(i8 1, 5)",
            "((0, 1))",
            "(\"alloc\")",
        ]),
        Subject::StringAttribute => {
            ["true", "all", "ieee", "8"].map(|value| format!("\"{name}\"=\"{value}\"")).into()
        }
        Subject::Metadata => {
            let nodes = [
                "{}",
                "{i32 1}",
                "{i64 8}",
                "{i8 1, i8 5}",
                "{float 2.5}",
                "{!\"address\"}",
                "0",
                "3",
            ];
            nodes.map(|node| format!(", !{name} !{node}")).into()
        }
        Subject::Ordering => vec![name],
        _ => Vec::new(),
    }
}

fn fits(row: &Row, (place, kind): (usize, &str)) -> bool {
    match row.subject {
        // After a function's parameters, the word states the alignment of its code.
        Subject::Attribute if row.name == "align" => kind == "parameter",
        // These may be written on any instruction, but say something only of a load.
        Subject::Metadata if matches!(row.name, "invariant.load" | "noundef") => {
            place == FIRST_LOAD
        }
        Subject::Attribute => matches!(kind, "function" | "parameter" | "result"),
        Subject::StringAttribute => kind == "function",
        Subject::Metadata => kind == "metadata",
        _ => kind == "ordering",
    }
}

fn places() -> impl Iterator<Item = &'static str> {
    FUNCTION.split(['<', '>']).skip(1).step_by(2)
}

/// The function with `text` in one place, and the usual in all others.
fn function(place: usize, text: &str) -> Option<theriac_ir::Module> {
    let part = |(index, part): (usize, &'static str)| match index % 2 {
        0 => part,
        _ if index / 2 == place => text,
        _ if part == "ordering" => "seq_cst",
        _ => "",
    };
    let whole: String = FUNCTION.split(['<', '>']).enumerate().map(part).collect();
    theriac_text::parse("changed.ll", whole.as_bytes()).ok()
}

/// Whether adding it, and dropping it, must be proven. `None` where its meaning decides.
fn expectations(row: &Row) -> [Option<bool>; 2] {
    match row.class {
        Class::Hint => [Some(true), Some(true)],
        Class::Promise => [Some(false), Some(true)],
        Class::Interface | Class::Constraint => [Some(false), Some(false)],
        // A promise about the outside holds only by accident, but these say nothing here.
        Class::Modelled => {
            let is_idle =
                ["mustprogress", "llvm.loop", "alias.scope", "noalias", "tbaa.struct", "callees"];
            let is_idle = is_idle.contains(&row.name) || row.name.starts_with("denormal");
            [(!is_idle).then_some(false), None]
        }
    }
}

#[test]
fn each_change_gets_the_verdict_of_its_class() {
    let (mut random, mut failures, mut tried) = (Rng::with_seed(13), Vec::new(), BTreeSet::new());
    let options = Options { runs_first: false, undef_inputs: false, ..patient() };
    let plain = function(usize::MAX, "").expect("the function is valid");
    for row in rows().iter().filter(|row| row.name != "seq_cst") {
        let kinds = places().enumerate().filter(|place| fits(row, *place));
        let mut changes: Vec<(usize, String)> = kinds
            .flat_map(|(place, _)| spellings(row).into_iter().map(move |x| (place, x)))
            .collect();
        random.shuffle(&mut changes);
        let valid =
            changes.into_iter().find_map(|(at, text)| Some((function(at, &text)?, at, text)));
        let Some((changed, place, text)) = valid else { continue };
        tried.insert(format!("{:?} {}", row.subject, row.name));
        for (sides, expected) in
            [[&plain, &changed], [&changed, &plain]].into_iter().zip(expectations(row))
        {
            let Some(expected) = expected else { continue };
            let report = verify(side(sides[0], "f"), side(sides[1], "f"), &options);
            if (report.verdict == Verdict::Correct) != expected {
                let how = if std::ptr::eq(sides[0], &plain) { "added" } else { "dropped" };
                failures.push(format!(
                    "{text} {how} at {place}: {:?} {}",
                    report.verdict, report.reason
                ));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(tried.len() > 160, "only {} rows could be written", tried.len());
}
