//! Rules that are read and checked, but not yet proven.

use std::ffi::OsStr;
use std::path::Path;

use theriac_combine::{BUILTIN_SOURCES, ONLY_TESTED};
use theriac_prove::families;
use theriac_rules::{Rule, Source};

use crate::Error;

/// The text of a file of rules.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct RuleFile {
    /// The path, for messages.
    pub name: String,
    /// The contents.
    pub text: String,
    /// Whether its folder holds a [`RuleFile::PRELUDE`]. If it also has the name of a built-in
    /// file, it is taken for an edited copy of that, and sees the other built-in files.
    pub is_beside_prelude: bool,
}

fn file_name(path: &str) -> Option<&OsStr> {
    Path::new(path).file_name()
}

impl RuleFile {
    /// The name of the built-in file whose definitions all others see.
    pub const PRELUDE: &str = "prelude.rules";

    /// A user's own file.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> RuleFile {
        RuleFile { name: name.into(), text: text.into(), is_beside_prelude: false }
    }

    fn is_copy_of(&self, builtin: &Source) -> bool {
        self.is_beside_prelude && file_name(&self.name) == file_name(builtin.name)
    }

    pub(super) fn is_builtin_copy(&self) -> bool {
        BUILTIN_SOURCES.iter().any(|source| self.is_copy_of(source))
    }
}

/// Rules that are well typed, but not yet proven.
#[derive(Clone, Debug)]
pub struct RuleSet {
    pub(crate) rules: Vec<Rule>,
    /// The names of the files that are no copies of built-in ones.
    users_files: Vec<String>,
}

impl RuleSet {
    /// The rules of `files`, or the built-in ones if there are no files.
    pub fn parse(files: &[RuleFile]) -> Result<RuleSet, Error> {
        let is_edited = |source: &Source| files.iter().any(|file| file.is_copy_of(source));
        let sees_builtins = files.is_empty() || files.iter().any(RuleFile::is_builtin_copy);
        let builtin = if sees_builtins { BUILTIN_SOURCES } else { &BUILTIN_SOURCES[..1] };
        let mut sources: Vec<Source> = builtin.iter().copied().filter(|x| !is_edited(x)).collect();
        for file in files {
            // The prelude goes first, even if it is an edited one.
            let at = if file.is_copy_of(&BUILTIN_SOURCES[0]) { 0 } else { sources.len() };
            sources.insert(at, Source { name: &file.name, text: &file.text });
        }
        let mut rules = crate::rules::check(&sources)?;
        rules.retain(|rule| files.is_empty() || files.iter().any(|file| file.name == rule.file));
        let users_files = files.iter().filter(|file| !file.is_builtin_copy());
        Ok(RuleSet { rules, users_files: users_files.map(|file| file.name.clone()).collect() })
    }

    /// The name of each rule.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        families(&self.rules).map(|family| &*family[0].name)
    }

    /// Keeps only the rules whose names pass the test.
    pub fn retain(&mut self, mut is_kept: impl FnMut(&str) -> bool) {
        self.rules.retain(|rule| is_kept(&rule.name));
    }

    /// Whether it is one of the few built-in rules that fire at the usual types without a proof.
    pub(super) fn may_be_only_tested(&self, rule: &Rule) -> bool {
        !self.users_files.contains(&rule.file) && ONLY_TESTED.contains(&rule.name.as_str())
    }
}
