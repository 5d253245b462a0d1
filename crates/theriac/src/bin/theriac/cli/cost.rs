//! `theriac cost`: what each function costs, and how that changed between two modules.

use super::threads::Threads;
use super::{Failure, input, output};
use serde_json::json;
use std::collections::HashMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use theriac::{Cost, CostKind, CostModel, ParseOptions};

/// Estimate what each function costs on an x86-64 CPU, or compare two modules
#[derive(clap::Args)]
#[command(after_help = "\
A function's cost is the sum over its instructions, each counted once, in LLVM's units.

Example:
  theriac cost -mcpu=znver4 before.ll after.ll")]
pub struct Options {
    /// The module to price; - is standard input
    before: PathBuf,
    /// A later version of it, to compare function by function
    after: Option<PathBuf>,
    /// Use this target triple [default: the module's, or else x86_64--]
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// Price every function for this CPU, whatever CPU and features it names
    #[arg(long, value_name = "CPU")]
    mcpu: Option<String>,
    /// Features to add or remove, as in +popcnt,-avx
    #[arg(long, value_name = "FEATURES", value_delimiter = ',', allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// Which cost the table shows
    #[arg(long, value_name = "KIND", default_value = "all", value_parser = kind_names())]
    cost_kind: String,
    /// Print one JSON object, with every kind of cost
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    threads: Threads,
}

/// The values of `-cost-kind`.
pub fn kind_names() -> [&'static str; 5] {
    let [first, second, third, fourth] = CostKind::ALL.map(CostKind::name);
    [first, second, third, fourth, "all"]
}

/// A function, with its total in each module that defines it.
struct Line {
    name: String,
    totals: [Option<Cost>; 2],
}

impl Options {
    pub fn run(self) -> Result<u8, Failure> {
        self.threads.start(false)?;
        let before = self.price(&self.before)?.into_iter();
        let mut lines: Vec<Line> =
            before.map(|(name, total)| Line { name, totals: [Some(total), None] }).collect();
        if let Some(path) = &self.after {
            let places: HashMap<String, usize> =
                lines.iter().map(|line| line.name.clone()).zip(0..).collect();
            for (name, total) in self.price(path)? {
                match places.get(&name) {
                    Some(&index) => lines[index].totals[1] = Some(total),
                    None => lines.push(Line { name, totals: [None, Some(total)] }),
                }
            }
        }
        let sum = |side: usize| Some(lines.iter().filter_map(|line| line.totals[side]).sum());
        let all = Line { name: "total".into(), totals: [sum(0), sum(1)] };
        let text = if self.json { self.as_json(&lines, &all) } else { self.as_table(&lines, &all) };
        output::to_stdout(text.as_bytes()).map(|()| 0)
    }

    fn price(&self, path: &Path) -> Result<Vec<(String, Cost)>, Failure> {
        let mut parsing = ParseOptions::default();
        parsing.triple = self.mtriple.clone();
        let mut model = CostModel::new().features(&self.mattr.join(","));
        if let Some(cpu) = &self.mcpu {
            model = model.cpu(cpu);
        }
        Ok(model.function_costs(&input::parse(&input::read(path)?, &parsing)?)?)
    }

    fn as_json(&self, lines: &[Line], all: &Line) -> String {
        let by_kind = |cost: &dyn Fn(CostKind) -> i64| -> serde_json::Value {
            CostKind::ALL.iter().map(|&kind| (kind.name(), cost(kind))).collect()
        };
        let side = |total: Option<Cost>| {
            total.map(|total| {
                let mut object = by_kind(&|kind| total.get(kind));
                object["unpriced"] = total.unpriced().into();
                object
            })
        };
        let entry = |line: &Line| match (&self.after, line.totals) {
            (None, [only, _]) => json!({ "name": line.name, "cost": side(only) }),
            (_, [before, after]) => json!({
                "name": line.name, "before": side(before), "after": side(after), "change": by_kind(&|kind| line.change(kind)),
            }),
        };
        format!(
            "{:#}\n",
            json!({ "functions": lines.iter().map(entry).collect::<Vec<_>>(), "total": entry(all) })
        )
    }

    fn as_table(&self, lines: &[Line], all: &Line) -> String {
        let kinds =
            CostKind::from_name(&self.cost_kind).map_or(CostKind::ALL.to_vec(), |kind| vec![kind]);
        let compares = self.after.is_some();
        let is_shown = |line: &&Line| {
            !compares
                || CostKind::ALL.iter().any(|&kind| line.change(kind) != 0)
                || line.totals.iter().any(Option::is_none)
        };
        let shown: Vec<&Line> = lines.iter().filter(is_shown).collect();
        let heading = kinds.iter().map(|kind| kind.name().to_owned()).chain(["function".into()]);
        let mut rows: Vec<Vec<String>> = vec![heading.collect()];
        for line in shown.iter().chain([&all]) {
            rows.push(
                kinds
                    .iter()
                    .map(|&kind| line.cell(kind, compares))
                    .chain([line.name.clone()])
                    .collect(),
            );
        }
        let width = |column: usize| rows.iter().map(|row| row[column].len()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..kinds.len()).map(width).collect();
        let mut text = String::new();
        for row in &rows {
            for (cell, width) in row.iter().zip(&widths) {
                let _ = write!(text, "{cell:>width$}  ");
            }
            let _ = writeln!(text, "{}", row[kinds.len()]);
        }
        if compares {
            let _ = writeln!(text, "{} of {} functions changed", shown.len(), lines.len());
        }
        let unpriced: usize = all.totals.iter().flatten().map(|total| total.unpriced()).sum();
        if unpriced > 0 {
            let _ = writeln!(
                text,
                "instructions that have no cost on x86, and are left out: {unpriced}"
            );
        }
        text
    }
}

impl Line {
    fn change(&self, kind: CostKind) -> i64 {
        let [before, after] = self.totals.map(|total| total.unwrap_or_default().get(kind));
        after.saturating_sub(before)
    }

    fn cell(&self, kind: CostKind, compares: bool) -> String {
        let [before, after] = self
            .totals
            .map(|total| total.map_or("none".into(), |total| total.get(kind).to_string()));
        if compares { format!("{before} -> {after} ({:+})", self.change(kind)) } else { before }
    }
}
