//! The integration tests of the rule language.

mod language;
