//! Parses terms and clauses.

use super::lexer::{Token, TokenKind};
use super::{Call, Clauses, Term, TermKind};
use crate::error::{Checked, Span};

const MAX_DEPTH: u32 = 64;

pub(super) struct Parser<'t, 'a> {
    tokens: &'t [Token<'a>],
    /// The token read last.
    last: Span,
    depth: u32,
}

fn precedence(operator: &str) -> Option<u8> {
    Some(match operator {
        "||" => 1,
        "&&" => 2,
        "==" | "!=" | "<u" | "<s" | ">u" | ">s" | "<=u" | "<=s" | ">=u" | ">=s" => 3,
        "|" => 4,
        "^" => 5,
        "&" => 6,
        "<<" | ">>u" | ">>s" => 7,
        "+" | "-" => 8,
        "*" | "/u" | "/s" | "%u" | "%s" => 9,
        _ => return None,
    })
}

impl<'t, 'a> Parser<'t, 'a> {
    pub fn new(tokens: &'t [Token<'a>], before: Span) -> Self {
        Parser { tokens, last: before, depth: 0 }
    }

    pub fn rest(&self) -> &'t [Token<'a>] {
        self.tokens
    }

    pub fn last(&self) -> Span {
        self.last
    }

    /// The text of the next token, or nothing at the end.
    pub fn peek(&self) -> &'a str {
        self.tokens.first().map_or("", |token| token.text)
    }

    pub fn next(&mut self) -> Option<Token<'a>> {
        let (&token, rest) = self.tokens.split_first()?;
        (self.tokens, self.last) = (rest, token.span);
        Some(token)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.peek() == text && self.next().is_some()
    }

    pub fn expected<T>(&self, what: &str) -> Checked<T> {
        match self.tokens.first() {
            Some(token) => token.span.fail(format!("expected {what}, found `{}`", token.text)),
            None => Span { start: self.last.end, ..self.last }.fail(format!("expected {what}")),
        }
    }

    pub fn expect(&mut self, text: &str) -> Checked<()> {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    pub fn word(&mut self, what: &str) -> Checked<&'a str> {
        match self.tokens.first() {
            Some(token) if token.kind == TokenKind::Word => {
                self.next();
                Ok(token.text)
            }
            _ => self.expected(what),
        }
    }

    /// Items between commas, up to and including `close`.
    pub fn list<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Checked<T>,
    ) -> Checked<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.eat(",") && self.peek() != close {
                return self.expected(&format!("`,` or `{close}`"));
            }
        }
        Ok(items)
    }

    /// The `if`, `when` and `with` clauses that end an item.
    pub fn clauses(&mut self) -> Checked<Clauses<'a>> {
        let mut clauses = Clauses::default();
        while !self.tokens.is_empty() {
            let keyword = self.peek();
            if !matches!(keyword, "if" | "when" | "with") {
                return self.expected("`if`, `when`, `with` or the next rule");
            }
            self.next();
            loop {
                if keyword == "with" {
                    let name = self.word("a name")?;
                    self.expect("=")?;
                    clauses.bindings.push((name, self.term()?));
                } else {
                    clauses.conditions.push((self.term()?, keyword == "if"));
                }
                if !self.eat(",") {
                    break;
                }
            }
        }
        Ok(clauses)
    }

    pub fn term(&mut self) -> Checked<Term<'a>> {
        self.infix(1)
    }

    fn descend(&mut self) -> Checked<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return self.last.fail(format!("terms nest more than {MAX_DEPTH} deep"));
        }
        Ok(())
    }

    fn infix(&mut self, weakest: u8) -> Checked<Term<'a>> {
        let depth = self.depth;
        let mut left = self.prefix()?;
        while let Some(strength) = precedence(self.peek()).filter(|&found| found >= weakest) {
            let operator = self.peek();
            self.next();
            self.descend()?;
            let right = self.infix(strength + 1)?;
            let span = left.span.to(self.last);
            left = Term { kind: TermKind::Infix(operator, left.into(), right.into()), span };
        }
        self.depth = depth;
        Ok(left)
    }

    fn prefix(&mut self) -> Checked<Term<'a>> {
        self.descend()?;
        let operator = self.peek();
        let term = if matches!(operator, "-" | "~" | "!") {
            self.next();
            let start = self.last;
            let operand = self.prefix()?;
            let kind = match operand.kind {
                TermKind::Int(value) if operator == "-" => TermKind::Int(-value),
                TermKind::Float(value) if operator == "-" => TermKind::Float(-value),
                _ => TermKind::Prefix(operator, operand.into()),
            };
            Term { kind, span: start.to(self.last) }
        } else {
            let atom = self.atom()?;
            if self.eat(":") {
                let (start, name) = (atom.span, self.word("a type")?);
                Term { kind: TermKind::Typed(atom.into(), name), span: start.to(self.last) }
            } else {
                atom
            }
        };
        self.depth -= 1;
        Ok(term)
    }

    fn atom(&mut self) -> Checked<Term<'a>> {
        let Some(&first) = self.tokens.first() else { return self.expected("a term") };
        let kind = if self.eat("(") {
            let inner = self.term()?;
            self.expect(")")?;
            inner.kind
        } else if first.kind == TokenKind::Number {
            self.next();
            number(first)?
        } else {
            self.word("a term")?;
            self.named(first.text)?
        };
        Ok(Term { kind, span: first.span.to(self.last) })
    }

    fn named(&mut self, first: &'a str) -> Checked<TermKind<'a>> {
        if self.eat("@") {
            return Ok(TermKind::Bind(first, self.prefix()?.into()));
        }
        let mut path = vec![first];
        while self.eat(".") {
            // `_` lets a member of a family have no flag where the others have one.
            path.extend(Some(self.word("a flag or a predicate")?).filter(|&word| word != "_"));
        }
        let flags = if self.eat("[") { self.list("]", Self::flag_entry)? } else { Vec::new() };
        if flags.is_empty() && self.peek() != "(" {
            return Ok(TermKind::Name(path));
        }
        self.expect("(")?;
        Ok(TermKind::Call(Call { path, flags, arguments: self.list(")", Self::term)? }))
    }

    fn flag_entry(&mut self) -> Checked<(Option<&'a str>, Term<'a>)> {
        let mut flag = None;
        if self.tokens.get(1).is_some_and(|token| token.text == ":") {
            flag = Some(self.word("a flag")?);
            self.next();
        }
        Ok((flag, self.term()?))
    }
}

fn number<'a>(token: Token) -> Checked<TermKind<'a>> {
    let parsed = match token.text.strip_prefix("0x") {
        Some(digits) => i64::from_str_radix(digits, 16).ok().map(TermKind::Int),
        None if token.text.contains('.') => token.text.parse().ok().map(TermKind::Float),
        None => token.text.parse().ok().map(TermKind::Int),
    };
    parsed.ok_or_else(|| token.span.problem("not a float or a number below 2^63"))
}
