//! Prints `src/x86.txt`: asks opt for the costs of small probes at each feature level, and keeps
//! a row wherever the model, with the rows so far, would say something else.
//!
//! Usage: `cargo run -p theriac-cost --example measure -- PATH_TO_OPT > table.txt`

mod probes;

use probes::{Fit, Probe};
use std::collections::HashMap;
use std::error::Error;
use std::io::Write;
use std::process::{Command, Stdio};
use theriac_cost::{Cost, Model, Row, Table, Target};
use theriac_ir::View;

const HEADER: &str = "\
# Costs measured from opt 22 by examples/measure, kept where the model cannot derive them.
#
# [FEATURES] starts the rows for targets with all of those; later sections override earlier ones.
# A line is OPERATION SHAPE=COST..., and OPERATION/VARIANT falls back to OPERATION.
# A cost is throughput,code-size,latency,size-latency, or one number for all four.
# FIRST+FURTHER prices the second and later registers of a split type differently.
# A conversion is named OPERATION.SOURCE, and listed under the shape of its result.
";

/// Each section is measured with only its own features, so it must come after those that it
/// implies.
const SECTIONS: &[&str] = &[
    "sse2",
    "ssse3",
    "sse4.1",
    "sse4.2",
    "sse4.2 use-glm-div-sqrt-costs",
    "sse4.2 use-slm-arith-costs",
    "avx",
    "f16c",
    "fma",
    "avx2",
    "avx2 fast-gather",
    "avx512f",
    "avx512dq",
    "avx512bw",
    "avx512vl avx512bw avx512dq",
    "avx512vl avx512bw avx512dq no-zmm",
    "avx512vl avx512bw avx512dq fast-gather",
    "avx512cd",
    "avx512cd avx512bw",
    "avx512vbmi",
    "avx512vbmi2",
    "avx512vpopcntdq",
    "avx512bitalg",
    "avx512fp16 avx512vl avx512dq",
    "gfni sse4.2",
    "gfni avx2",
    "gfni avx512vl avx512bw avx512dq avx512vbmi2",
    "popcnt",
    "lzcnt",
    "bmi",
];

fn main() -> Result<(), Box<dyn Error>> {
    let opt = std::env::args().nth(1).ok_or("usage: measure PATH_TO_OPT")?;
    let probes = probes::all();
    let mut table = Table::default();
    for title in SECTIONS {
        table.open_section(title).ok_or("unknown feature")?;
        let text = module_text(title, &probes);
        let module = theriac_text::parse("probes", text.as_bytes())?;
        let wanted = ask_opt(&opt, &text)?;
        assert_eq!(wanted.len(), probes.len(), "opt prices every probe");
        let mut measured = HashMap::new();
        for ((probe, function), wanted) in probes.iter().zip(&module.functions).zip(wanted) {
            measured.insert((&probe.name, probe.shape), wanted);
            let view = View::new(&module.context, function);
            let target = Target::of_function(view)?;
            let inst = view.previous_inst(view.terminator(view.entry())).ok_or("an empty probe")?;
            if Model::with_table(&table, target).instruction(view, inst) == Some(wanted) {
                continue;
            }
            let legal = probe.shape.legalize(target);
            match (probe.fit, legal.parts, measured.get(&(&probe.name, legal.part))) {
                (Fit::Exact, ..) | (_, 1, _) => {
                    table.insert(&probe.name, probe.shape, Row { first: wanted, further: wanted });
                }
                (Fit::Split, 2, Some(&first)) => {
                    table.insert(&probe.name, legal.part, Row { first, further: wanted - first });
                }
                _ => {}
            }
        }
    }
    Ok(write!(std::io::stdout(), "{HEADER}{table}")?)
}

fn module_text(title: &str, probes: &[Probe]) -> String {
    let features = title.split(' ').filter(|&name| name != "no-zmm").map(|name| format!("+{name}"));
    let features = features.collect::<Vec<_>>().join(",");
    let width = if title.ends_with("no-zmm") { 256 } else { 512 };
    let mut text = String::from("target triple = \"x86_64--\"\n");
    for (index, probe) in probes.iter().enumerate() {
        text += &format!(
            "define void @f{index}({}) #0 {{\n{}\nret void\n}}\n",
            probe.params, probe.body
        );
    }
    text + &format!(
        "attributes #0 = {{ \"target-cpu\"=\"x86-64\" \"target-features\"=\"{features}\" \
         \"prefer-vector-width\"=\"{width}\" \"min-legal-vector-width\"=\"{width}\" }}\n"
    )
}

/// Returns the cost of the instruction before each `ret`.
fn ask_opt(opt: &str, text: &str) -> Result<Vec<Cost>, Box<dyn Error>> {
    let mut child = Command::new(opt)
        .args(["-passes=print<cost-model>", "-cost-kind=all", "-disable-output"])
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    child.stdin.take().ok_or("no pipe")?.write_all(text.as_bytes())?;
    let report = String::from_utf8(child.wait_with_output()?.stderr)?;
    let lines: Vec<&str> = report.lines().collect();
    let probed = lines.windows(2).filter(|pair| pair[1].ends_with("ret void")).map(|pair| pair[0]);
    probed
        .map(|line| parse_cost(line).ok_or_else(|| format!("no cost in: {line}").into()))
        .collect()
}

fn parse_cost(line: &str) -> Option<Cost> {
    let words = line.split_once("costs of ")?.1.split_once(" for:")?.0.split(' ');
    let numbers = words.map(|word| word.rsplit(':').next()?.parse().ok());
    match *numbers.collect::<Option<Vec<i64>>>()? {
        [all] => Some(Cost::flat(all)),
        ref four => four.try_into().ok().map(Cost),
    }
}
