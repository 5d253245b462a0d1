//! What a transform may do with everything that the IR says beside its operations.
//!
//! The rows are in `classes/table.txt`. What has no row has no class, and the checker refuses it.

use crate::{AtomicOrdering, Attr};
use rustc_hash::FxHashMap;
use std::sync::LazyLock;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Class {
    /// The checker encodes its meaning, on both sides.
    Modelled,
    /// A guarantee that is not modelled: it may be dropped, and never added or changed.
    Promise,
    /// Part of the interface: it must stay the same.
    Interface,
    /// A constraint on transforms: it must stay, and the operations that it guards must match, in
    /// order and under the same conditions.
    Constraint,
    /// It has no bearing on behaviour.
    Hint,
}

/// The sections of the table.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Subject {
    Attribute,
    StringAttribute,
    Metadata,
    Bundle,
    Ordering,
    Global,
    ModuleFlag,
    NamedMetadata,
}

#[derive(Clone, Copy, Debug)]
pub struct Row {
    pub subject: Subject,
    /// The name, with `_` for each space.
    pub name: &'static str,
    pub class: Class,
    pub reason: Option<&'static str>,
}

/// Returns every row, in the order of the table.
pub fn rows() -> Vec<Row> {
    let (mut rows, mut subject) = (Vec::<Row>::new(), Subject::Attribute);
    let (mut class, mut start) = (Class::Modelled, 0);
    for line in include_str!("classes/table.txt").lines().filter(|line| !line.starts_with('#')) {
        if line.starts_with('[') {
            subject = parse_subject(line);
            continue;
        }
        let (names, reason) = line.split_once(" ; ").map_or((line, None), |(a, b)| (a, Some(b)));
        let mut names = names.split_whitespace();
        if !line.is_empty() && !line.starts_with(' ') {
            (class, start) = (parse_class(names.next().unwrap_or_default()), rows.len());
        }
        rows.extend(names.map(|name| Row { subject, name, class, reason: None }));
        rows[start..].iter_mut().for_each(|row| row.reason = row.reason.or(reason));
    }
    rows
}

fn parse_subject(heading: &str) -> Subject {
    match heading {
        "[attribute]" => Subject::Attribute,
        "[string attribute]" => Subject::StringAttribute,
        "[metadata]" => Subject::Metadata,
        "[bundle]" => Subject::Bundle,
        "[ordering]" => Subject::Ordering,
        "[global]" => Subject::Global,
        "[module flag]" => Subject::ModuleFlag,
        "[named metadata]" => Subject::NamedMetadata,
        _ => unreachable!("the table of classes has no section {heading}"),
    }
}

fn parse_class(word: &str) -> Class {
    match word {
        "modelled" => Class::Modelled,
        "promise" => Class::Promise,
        "interface" => Class::Interface,
        "constraint" => Class::Constraint,
        "hint" => Class::Hint,
        _ => unreachable!("the table of classes has no class '{word}'"),
    }
}

struct Table {
    exact: FxHashMap<(Subject, &'static [u8]), Class>,
    /// The rows that match by prefix, longest first.
    prefixes: Vec<(Subject, &'static [u8], Class)>,
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table { exact: FxHashMap::default(), prefixes: Vec::new() };
    for Row { subject, name, class, .. } in rows() {
        match name.strip_suffix('*') {
            Some(prefix) => table.prefixes.push((subject, prefix.as_bytes(), class)),
            None => drop(table.exact.insert((subject, name.as_bytes()), class)),
        }
    }
    table.prefixes.sort_by_key(|row| std::cmp::Reverse(row.1.len()));
    table
});

impl Class {
    pub fn of(subject: Subject, name: &[u8]) -> Option<Class> {
        if subject == Subject::ModuleFlag && name.contains(&b' ') {
            let joined: Vec<u8> = name.iter().map(|&x| if x == b' ' { b'_' } else { x }).collect();
            return Class::of(subject, &joined);
        }
        let exact: &FxHashMap<(Subject, &[u8]), Class> = &TABLE.exact;
        exact.get(&(subject, name)).copied().or_else(|| {
            let fits = |row: &&(Subject, &[u8], Class)| row.0 == subject && name.starts_with(row.1);
            TABLE.prefixes.iter().find(fits).map(|row| row.2)
        })
    }

    pub fn of_attribute(attr: &Attr) -> Option<Class> {
        match attr {
            Attr::String(key, _) => Class::of(Subject::StringAttribute, key),
            _ => Class::of(Subject::Attribute, attr.kind()?.name().as_bytes()),
        }
    }

    pub fn of_ordering(ordering: AtomicOrdering) -> Option<Class> {
        Class::of(Subject::Ordering, ordering.name().as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{AttrKind, KNOWN_BUNDLES, MetadataKind, UnnamedAddr};

    #[test]
    fn everything_that_the_parser_knows_has_one_row_of_its_own() {
        let attributes = AttrKind::ALL.iter().map(|kind| (Subject::Attribute, kind.name()));
        let metadata = MetadataKind::FIXED_NAMES.iter().map(|&name| (Subject::Metadata, name));
        let bundles = KNOWN_BUNDLES.iter().map(|&name| (Subject::Bundle, name));
        let orderings = AtomicOrdering::ALL[1..].iter().map(|x| (Subject::Ordering, x.name()));
        let addresses = UnnamedAddr::ALL.iter().map(|x| (Subject::Global, x.name()));
        let rows = rows();
        for wanted in attributes.chain(metadata).chain(bundles).chain(orderings).chain(addresses) {
            let count = rows.iter().filter(|row| (row.subject, row.name) == wanted).count();
            assert_eq!(count, 1, "{wanted:?}");
        }
    }

    #[test]
    fn every_keyword_in_the_table_exists_and_every_hint_has_a_reason() {
        for row in rows() {
            let is_keyword = row.subject == Subject::Attribute;
            assert!(!is_keyword || AttrKind::from_name(row.name).is_some(), "{row:?}");
            assert!(row.class != Class::Hint || row.reason.is_some(), "{row:?}");
        }
    }

    #[test]
    fn a_name_takes_its_own_row_or_else_the_longest_prefix() {
        let of = |name: &str| Class::of(Subject::StringAttribute, name.as_bytes());
        assert_eq!(of("tune-cpu"), Some(Class::Hint));
        assert_eq!(of("no-builtin-memset"), Some(Class::Constraint));
        assert_eq!(of("made-up"), Some(Class::Interface));
        assert_eq!(Class::of(Subject::ModuleFlag, b"Debug Info Version"), Some(Class::Hint));
        assert_eq!(Class::of(Subject::Attribute, b"made_up"), None);
    }
}
