//! Measured costs of operations on one register, by feature level. `x86.txt` has the format.

use crate::{Cost, Features, Shape};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::collections::BTreeMap;
use std::fmt;
use std::sync::LazyLock;

const LINE_WIDTH: usize = 100;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Row {
    pub first: Cost,
    /// The cost of each register after the first, when the type is split.
    pub further: Cost,
}

impl Row {
    pub(crate) fn for_parts(self, parts: u32) -> Cost {
        self.first + self.further * (parts - 1)
    }

    fn parse(text: &str) -> Option<Row> {
        let cost = |text: &str| {
            let numbers = text.split(',').map(|number| number.parse().ok());
            match *numbers.collect::<Option<SmallVec<[i64; 4]>>>()? {
                [all] => Some(Cost::flat(all)),
                ref four => four.try_into().ok().map(Cost),
            }
        };
        let (first, further) = text.split_once('+').unwrap_or((text, text));
        Some(Row { first: cost(first)?, further: cost(further)? })
    }
}

impl fmt::Display for Row {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = |cost: Cost| match cost.as_flat() {
            Some(all) => all.to_string(),
            None => cost.0.map(|number| number.to_string()).join(","),
        };
        out.write_str(&text(self.first))?;
        if self.further == self.first { Ok(()) } else { write!(out, "+{}", text(self.further)) }
    }
}

struct Section {
    title: String,
    needs: Features,
}

struct Entry {
    shape: Shape,
    section: usize,
    row: Row,
}

#[derive(Default)]
pub struct Table {
    sections: Vec<Section>,
    /// The entries of each operation, in the order of their sections.
    entries: FxHashMap<String, Vec<Entry>>,
}

impl Table {
    pub fn x86() -> &'static Table {
        static X86: LazyLock<Table> =
            LazyLock::new(|| Table::parse(include_str!("x86.txt")).expect("a well-formed table"));
        &X86
    }

    fn parse(text: &str) -> Option<Table> {
        let mut table = Table::default();
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')) {
            if let Some(title) = line.strip_prefix('[') {
                table.open_section(title.strip_suffix(']')?)?;
                continue;
            }
            let (operation, cells) = line.split_once(' ')?;
            for cell in cells.split(' ') {
                let (shape, row) = cell.split_once('=')?;
                table.insert(operation, Shape::parse(shape)?, Row::parse(row)?);
            }
        }
        Some(table)
    }

    /// Starts a section for the targets that have all the features which `title` lists.
    pub fn open_section(&mut self, title: &str) -> Option<Features> {
        let needs = Features::parse(title)?;
        self.sections.push(Section { title: title.to_owned(), needs });
        Some(needs)
    }

    /// Sets a row of the last section.
    pub fn insert(&mut self, operation: &str, shape: Shape, row: Row) {
        let section = self.sections.len() - 1;
        let entries = self.entries.entry(operation.to_owned()).or_default();
        match entries.iter_mut().rfind(|entry| (entry.section, entry.shape) == (section, shape)) {
            Some(entry) => entry.row = row,
            None => entries.push(Entry { shape, section, row }),
        }
    }

    /// Returns the row from the last section that has one for `operation`, or for it with fewer of
    /// its `/variant`s. Within a section, more variants and then earlier shapes come first.
    pub(crate) fn find(
        &self,
        features: Features,
        operation: &str,
        shapes: &[Shape],
    ) -> Option<Row> {
        let names = std::iter::successors(Some(operation), |name| Some(name.rsplit_once('/')?.0));
        let candidates = names.filter_map(|name| self.entries.get(name)).flat_map(|entries| {
            shapes.iter().filter_map(move |&shape| {
                entries.iter().rfind(|entry| {
                    entry.shape == shape && features.contains(self.sections[entry.section].needs)
                })
            })
        });
        candidates.min_by_key(|entry| std::cmp::Reverse(entry.section)).map(|entry| entry.row)
    }
}

impl fmt::Display for Table {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let by_name: BTreeMap<_, _> = self.entries.iter().collect();
        for (index, section) in self.sections.iter().enumerate() {
            writeln!(out, "\n[{}]", section.title)?;
            for (&operation, entries) in &by_name {
                let own = entries.iter().filter(|entry| entry.section == index);
                let rows: BTreeMap<_, _> = own.map(|entry| (entry.shape, entry.row)).collect();
                let mut cells =
                    rows.iter().map(|(shape, row)| format!(" {shape}={row}")).peekable();
                while let Some(first) = cells.next() {
                    let mut line = format!("{operation}{first}");
                    while let Some(cell) =
                        cells.next_if(|cell| line.len() + cell.len() <= LINE_WIDTH)
                    {
                        line += &cell;
                    }
                    writeln!(out, "{line}")?;
                }
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const TEXT: &str = "\n[sse2]\nshl v4i32=5\nshl/const v4i32=2,3,4,5+1\n\n[avx2]\nshl v4i32=1\n";

    #[test]
    fn later_sections_win_and_then_variants() {
        let table = Table::parse(TEXT).unwrap();
        let cost = |features, operation| {
            let shapes = [Shape::parse("v4i32").unwrap()];
            table
                .find(Features::parse(features).unwrap(), operation, &shapes)
                .map(|row| row.for_parts(3))
        };
        assert_eq!(cost("avx", "shl"), Some(Cost::flat(15)));
        assert_eq!(cost("avx", "shl/const/splat"), Some(Cost([4, 5, 6, 7])));
        assert_eq!(cost("avx512f", "shl/const"), Some(Cost::flat(3)));
        assert_eq!(cost("avx512f", "lshr"), None);
        assert_eq!(table.to_string(), TEXT);
    }
}
