//! A stored list of faults that have been seen before.

use std::collections::BTreeSet;
use std::fmt;

use serde_json::{Value, json};

use super::{Cause, Fault};
use crate::Error;

const VERSION: u64 = 1;

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Debug)]
struct Entry {
    pass: String,
    cause: String,
    /// The function and the kind of mismatch, for a cause that is not a known one. How such a cause
    /// is described depends on how far its pair was reduced, which may vary from run to run.
    place: Option<[String; 2]>,
}

impl Entry {
    fn of(fault: &Fault) -> Entry {
        let place = matches!(fault.cause, Cause::Other(_))
            .then(|| [fault.function.clone(), fault.reason.clone()]);
        Entry { pass: fault.pass.clone(), cause: fault.cause.to_string(), place }
    }

    fn read(object: &Value) -> Option<Entry> {
        let text = |key| object[key].as_str().map(String::from);
        let place = text("function").zip(text("reason")).map(Into::into);
        Some(Entry { pass: text("pass")?, cause: text("cause")?, place })
    }
}

/// The faults that a project has accepted. It displays as the JSON that it is read from.
///
/// A fault is accepted if an entry has its pass and its cause. Edits elsewhere, new names or
/// numbers of values, and more places with the same fault therefore make no difference.
#[derive(Clone, Default, Debug)]
pub struct Baseline(BTreeSet<Entry>);

impl Baseline {
    /// `name` is the file's, for messages.
    pub fn parse(name: &str, text: &str) -> Result<Baseline, Error> {
        let file: Value =
            serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
                let (line, column) = (error.line(), error.column());
                Error::new(
                    format_args!("{name}:{line}:{column}: error: {error}"),
                    Some((line, column)),
                )
            })?;
        let refusal = |why: &str| Error::new(format_args!("'{name}' {why}"), None);
        let Some((version, faults)) = file["version"].as_u64().zip(file["faults"].as_array())
        else {
            return Err(refusal(
                "is not a baseline, which has a \"version\" and a list of \"faults\"",
            ));
        };
        if version != VERSION {
            return Err(refusal(&format!(
                "is a baseline of version {version}; this Theriac reads {VERSION}"
            )));
        }
        let entry = |(object, number): (&Value, usize)| {
            let why = || refusal(&format!("lacks the \"pass\" or the \"cause\" of fault {number}"));
            Entry::read(object).ok_or_else(why)
        };
        faults.iter().zip(1..).map(entry).collect::<Result<_, _>>().map(Baseline)
    }

    /// Accepts this fault from now on.
    pub fn add(&mut self, fault: &Fault) {
        self.0.insert(Entry::of(fault));
    }

    /// Whether this fault has been seen before.
    pub fn accepts(&self, fault: &Fault) -> bool {
        let new = Entry::of(fault);
        let mut of_pass = self.0.iter().filter(|old| old.pass == new.pass);
        of_pass.any(|old| old.cause == new.cause || old.place.is_some() && old.place == new.place)
    }
}

impl fmt::Display for Baseline {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let object = |Entry { pass, cause, place }: &Entry| match place {
            Some([function, reason]) => {
                json!({"pass": pass, "cause": cause, "function": function, "reason": reason})
            }
            None => json!({"pass": pass, "cause": cause}),
        };
        let faults: Vec<Value> = self.0.iter().map(object).collect();
        writeln!(out, "{:#}", json!({"version": VERSION, "faults": faults}))
    }
}
