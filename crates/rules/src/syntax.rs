//! Rule files as they are written. Patterns, results and conditions share one grammar of terms.

mod items;
mod lexer;
mod terms;

pub use items::end_of_rule;
pub(crate) use items::parse_file;

use crate::Marks;
use crate::error::Span;

#[derive(Debug)]
pub(crate) struct Term<'a> {
    pub kind: TermKind<'a>,
    pub span: Span,
}

#[derive(Debug)]
pub(crate) enum TermKind<'a> {
    Int(i64),
    Float(f64),
    /// Words joined by dots.
    Name(Vec<&'a str>),
    Call(Call<'a>),
    /// `name @ term`
    Bind(&'a str, Box<Term<'a>>),
    /// `term: type`
    Typed(Box<Term<'a>>, &'a str),
    Prefix(&'a str, Box<Term<'a>>),
    Infix(&'a str, Box<Term<'a>>, Box<Term<'a>>),
}

#[derive(Debug)]
pub(crate) struct Call<'a> {
    pub path: Vec<&'a str>,
    /// The entries in square brackets: `nsw: condition`, or nodes whose flags are copied.
    pub flags: Vec<(Option<&'a str>, Term<'a>)>,
    pub arguments: Vec<Term<'a>>,
}

#[derive(Debug, Default)]
pub(crate) struct Clauses<'a> {
    /// Each condition comes with whether it follows `if` rather than `when`.
    pub conditions: Vec<(Term<'a>, bool)>,
    pub bindings: Vec<(&'a str, Term<'a>)>,
}

/// A `pattern`, which may have several alternatives, or a `def`.
#[derive(Debug)]
pub(crate) struct Definition<'a> {
    pub name: &'a str,
    pub span: Span,
    pub is_pattern: bool,
    pub parameters: Vec<&'a str>,
    pub body: Term<'a>,
    pub clauses: Clauses<'a>,
}

#[derive(Debug)]
pub(crate) struct RuleText<'a> {
    pub name: &'a str,
    pub span: Span,
    pub line: u32,
    pub set: &'a str,
    pub marks: Marks,
    pub members: Vec<Member<'a>>,
}

/// A rule's body for one choice of its family's variables.
#[derive(Debug)]
pub(crate) struct Member<'a> {
    pub label: String,
    pub pattern: Term<'a>,
    pub result: Term<'a>,
    pub clauses: Clauses<'a>,
}

#[derive(Debug, Default)]
pub(crate) struct Items<'a> {
    pub definitions: Vec<Definition<'a>>,
    pub rules: Vec<RuleText<'a>>,
}
