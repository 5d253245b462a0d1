//! Which `def` or `pattern` a name stands for in each file.

use rustc_hash::FxHashMap;

use crate::error::{Problem, Span};
use crate::syntax::Definition;

/// The index of the prelude among the sources.
const PRELUDE: u32 = 0;

/// The alternatives of a pattern, or one `def`. All are in one file.
type Alternatives<'a> = Vec<&'a Definition<'a>>;

#[derive(Default)]
pub(crate) struct Definitions<'a>(FxHashMap<&'a str, Vec<Alternatives<'a>>>);

impl<'a> Definitions<'a> {
    pub fn new(all: &'a [Definition<'a>], problems: &mut Vec<Problem>) -> Definitions<'a> {
        let mut definitions = Definitions::default();
        for new in all {
            let files = definitions.0.entry(new.name).or_default();
            match files.iter_mut().find(|file| file[0].span.source == new.span.source) {
                None => files.push(vec![new]),
                Some(file)
                    if file[0].is_pattern
                        && new.is_pattern
                        && file[0].parameters.len() == new.parameters.len() =>
                {
                    file.push(new)
                }
                Some(_) => {
                    problems.push(new.span.problem(format!("`{}` is already defined", new.name)))
                }
            }
        }
        definitions
    }

    /// What a name means where it is written: the file's own definition, or else the prelude's, or
    /// else that of the one other file that has it. The prelude sees only its own.
    pub fn get(&self, name: &str, at: Span) -> Option<&[&'a Definition<'a>]> {
        let files = self.0.get(name)?;
        let of = |source| files.iter().find(|file| file[0].span.source == source);
        let other = || files.first().filter(|_| files.len() == 1 && at.source != PRELUDE);
        of(at.source).or_else(|| of(PRELUDE)).or_else(other).map(Vec::as_slice)
    }
}
