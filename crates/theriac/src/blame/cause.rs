//! Naming the cause of a wrong change.
//!
//! One change is often many rewrites. The faults that opt makes all the time are therefore known by
//! experiment: each is taken out of the pair, and whatever is then still wrong has another cause.

mod shape;

use std::fmt;

use theriac_base::Op;
use theriac_ir::{Access, Align, Attr, AttrKind, Editor, Function, Position, Type, Value};
use theriac_verify::{Options, Side, Verdict, verify};

/// What several wrong changes have in common.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
#[non_exhaustive]
pub enum Cause {
    /// A fault that `docs/differences.md` describes, by its heading there.
    Known(&'static str),
    /// The operations that the reduced pair removes, adds and keeps, such as `sdiv => ashr`.
    Other(String),
}

impl fmt::Display for Cause {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Cause::Known(heading) => heading,
            Cause::Other(operations) => operations,
        })
    }
}

/// A pair that is right for all concrete and poison inputs can only fail on undef by letting two
/// reads of it disagree.
const UNDEF_READ_TWICE: &str = "A value that may be undef is read twice";

/// Each makes an unsound rewrite of opt's on one instruction, or returns `None`.
type Rewrite = fn(&mut Editor, Value) -> Option<()>;
const REWRITES: [(&str, Rewrite); 2] = [
    ("A short `memcpy` becomes a load and a store", copy_as_integer),
    ("A store of undef is removed", remove_store_of_undef),
];

/// The copy stays between the load and the store, since the pass may have relied on its promises.
fn copy_as_integer(editor: &mut Editor, inst: Value) -> Option<()> {
    let &[to, from, length, Value::FALSE] = editor.operands(inst) else { return None };
    matches!(editor.op(inst), Op::Memcpy | Op::MemcpyInline | Op::Memmove).then_some(())?;
    let size = editor.cx.unsigned_value(length).filter(|size| [1, 2, 4, 8].contains(size))?;
    let [written, read] = [0, 1].map(|index| {
        let align = match editor.view().param_attr(inst, index, AttrKind::Align) {
            Some(&Attr::Int(_, bytes)) => Align::from_bytes(bytes),
            _ => None,
        };
        Access::simple(align.unwrap_or(Align::ONE))
    });
    let value = editor.before(inst).load(Type::int(8 * size as u32), from, read);
    editor.at(Position::After(inst)).store(value, to, written);
    Some(())
}

fn remove_store_of_undef(editor: &mut Editor, inst: Value) -> Option<()> {
    let is_plain = editor.op(inst) == Op::Store && !editor.view().is_volatile(inst);
    (is_plain && editor.cx.is_undef(editor.operand(inst, 0))).then(|| editor.erase(inst))
}

pub(super) enum Diagnosis {
    Known(Cause),
    /// The pair is still wrong without the known faults.
    Other(Box<Remainder>),
}

/// A pair, less the known faults that have been taken out of it.
pub(super) struct Remainder {
    functions: [Function; 2],
    pub options: Options,
    /// Its mismatch, if it has been checked.
    pub reason: Option<String>,
}

impl Remainder {
    pub fn sides<'s>(&'s self, originals: [Side<'s>; 2]) -> [Side<'s>; 2] {
        [0, 1].map(|side| Side { function: &self.functions[side], ..originals[side] })
    }

    /// Rewrites both functions alike, and returns whether that changed the source.
    fn rewrite(&mut self, originals: [Side; 2], rewrite: Rewrite) -> bool {
        let [in_source, _] = [0, 1].map(|side| {
            let editor =
                &mut Editor::new(&originals[side].module.context, &mut self.functions[side]);
            let insts: Vec<Value> = editor.all_insts().collect();
            insts.into_iter().filter_map(|inst| rewrite(editor, inst)).count()
        });
        in_source > 0
    }

    fn is_still_wrong(&mut self, originals: [Side; 2]) -> bool {
        let [source, target] = self.sides(originals);
        let report = verify(source, target, &self.options);
        self.reason = Some(report.reason);
        report.verdict == Verdict::Wrong
    }
}

/// A known fault is the cause if the pair can no longer be refuted without it. The rest of a hard
/// change may then be unproven, as it would be if it had no known fault.
pub(super) fn diagnose(sides: [Side; 2], options: &Options) -> Diagnosis {
    let functions = sides.map(|side| side.function.clone());
    let mut rest = Remainder { functions, options: options.clone(), reason: None };
    for (heading, rewrite) in REWRITES {
        if rest.rewrite(sides, rewrite) && !rest.is_still_wrong(sides) {
            return Diagnosis::Known(Cause::Known(heading));
        }
    }
    if std::mem::take(&mut rest.options.undef_inputs) && !rest.is_still_wrong(sides) {
        return Diagnosis::Known(Cause::Known(UNDEF_READ_TWICE));
    }
    Diagnosis::Other(Box::new(rest))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_known_cause_is_a_heading_in_the_manual() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/differences.md");
        let manual = std::fs::read_to_string(path).unwrap();
        let by_experiment = REWRITES.map(|row| row.0).into_iter().chain([UNDEF_READ_TWICE]);
        for heading in by_experiment.chain(shape::KNOWN.iter().map(|row| row.0)) {
            assert!(manual.contains(&format!("\n### {heading} (")), "{heading}");
        }
    }
}
