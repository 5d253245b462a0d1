//! Parses the items of a file, and expands each family into its members.

use super::lexer::{Token, tokenize};
use super::terms::Parser;
use super::{Definition, Items, Member, RuleText};
use crate::error::{Checked, Problem, Span};
use crate::{FORMAT_VERSION, MAX_INSTANCES, Marks};

const MAX_FILE_BYTES: usize = 16 << 20;

/// `for (a, b) in [(1, 2), (3, 4)]`: each row gives the tokens that replace each variable.
struct Family<'t, 'a> {
    variables: Vec<&'a str>,
    rows: Vec<Vec<&'t [Token<'a>]>>,
}

/// Adds what the file defines to `items`. An error spoils only the item that it is in.
pub(crate) fn parse_file<'a>(
    text: &'a str,
    source: u32,
    items: &mut Items<'a>,
    problems: &mut Vec<Problem>,
) {
    let top = Span { source, start: 0, end: 0 };
    if text.len() > MAX_FILE_BYTES {
        return problems.push(top.problem("a rule file may have at most 16 MiB"));
    }
    let tokens = match tokenize(text, source) {
        Ok(tokens) => tokens,
        Err(problem) => return problems.push(problem),
    };
    let mut parser = Parser::new(&tokens, top);
    if let Err(problem) = version(&mut parser) {
        return problems.push(problem);
    }
    for item in parser.rest().chunk_by(|_, next| !starts_item(next)) {
        let mut parser = Parser::new(&item[1..], item[0].span);
        let parsed = match item[0].text {
            "rule" => rule(&mut parser, item[0].line).map(|rule| items.rules.push(rule)),
            keyword @ ("pattern" | "def") => definition(&mut parser, keyword == "pattern")
                .map(|definition| items.definitions.push(definition)),
            _ => Parser::new(item, top).expected("`rule`, `pattern` or `def`"),
        };
        problems.extend(parsed.err());
    }
}

fn starts_item(token: &Token) -> bool {
    matches!(token.text, "rule" | "pattern" | "def")
}

/// The offset at which the rule with this name ends, and where one more clause can go.
pub fn end_of_rule(text: &str, name: &str) -> Option<usize> {
    let tokens = tokenize(text, 0).ok()?;
    let mut items = tokens.chunk_by(|_, next| !starts_item(next));
    let is_wanted =
        |item: &&[Token]| item.iter().map(|token| token.text).take(2).eq(["rule", name]);
    Some(items.find(is_wanted)?.last()?.span.end as usize)
}

fn version(parser: &mut Parser) -> Checked<()> {
    if !parser.eat("version") {
        return parser.expected(&format!("`version {FORMAT_VERSION}` at the top of the file"));
    }
    if !parser.eat(&FORMAT_VERSION.to_string()) {
        return parser.expected(&format!("{FORMAT_VERSION}, the only version of the format"));
    }
    Ok(())
}

fn definition<'a>(parser: &mut Parser<'_, 'a>, is_pattern: bool) -> Checked<Definition<'a>> {
    let (name, span) = (parser.word("a name")?, parser.last());
    let mut parameters = Vec::new();
    if parser.eat("(") {
        parameters = parser.list(")", |parser| parser.word("a parameter"))?;
    }
    parser.expect("=")?;
    let (body, clauses) = (parser.term()?, parser.clauses()?);
    if let Some((condition, _)) = clauses.conditions.first().filter(|_| !is_pattern) {
        return condition.span.fail("a `def` cannot have conditions; a `pattern` can");
    }
    Ok(Definition { name, span, is_pattern, parameters, body, clauses })
}

fn rule<'a>(parser: &mut Parser<'_, 'a>, line: u32) -> Checked<RuleText<'a>> {
    let (name, span) = (parser.word("the rule's name")?, parser.last());
    let (mut marks, mut set, mut families) = (Marks::default(), "", Vec::new());
    while !parser.eat(":") {
        let mark = match parser.peek() {
            "grows" => &mut marks.grows,
            "canonical" => &mut marks.canonical,
            "combine" => &mut marks.combine,
            "late" => &mut marks.late,
            "rereads" => &mut marks.rereads,
            _ if parser.eat("in") => {
                set = parser.word("the name of a rule set")?;
                continue;
            }
            _ if parser.eat("for") => {
                families.push(family(parser)?);
                continue;
            }
            _ => return parser.expected("`:`, `for`, `in` or a mark such as `canonical`"),
        };
        *mark = true;
        parser.next();
    }
    let count = families.iter().fold(1, |count, family| family.rows.len().saturating_mul(count));
    if count == 0 || count > MAX_INSTANCES {
        return span.fail(format!("a family must have between 1 and {MAX_INSTANCES} members"));
    }
    let members = (0..count).map(|index| member(parser, &families, index));
    Ok(RuleText { name, span, line, set, marks, members: members.collect::<Checked<_>>()? })
}

fn family<'t, 'a>(parser: &mut Parser<'t, 'a>) -> Checked<Family<'t, 'a>> {
    let is_tuple = parser.eat("(");
    let variables = match is_tuple {
        true => parser.list(")", |parser| parser.word("a name"))?,
        false => vec![parser.word("a name")?],
    };
    if variables.is_empty() {
        return parser.last().fail("a family needs a variable");
    }
    parser.expect("in")?;
    parser.expect("[")?;
    let rows = parser.list("]", |parser| {
        if !is_tuple {
            return Ok(vec![replacement(parser)?]);
        }
        parser.expect("(")?;
        let row = parser.list(")", replacement)?;
        if row.len() != variables.len() {
            return parser.last().fail(format!("expected {} entries", variables.len()));
        }
        Ok(row)
    })?;
    Ok(Family { variables, rows })
}

/// The tokens up to the next comma or closing bracket outside brackets.
fn replacement<'t, 'a>(parser: &mut Parser<'t, 'a>) -> Checked<&'t [Token<'a>]> {
    let (tokens, mut open) = (parser.rest(), 0usize);
    loop {
        match parser.peek() {
            "" => return parser.expected("`]`"),
            "," | ")" | "]" if open == 0 => break,
            "(" | "[" => open += 1,
            ")" | "]" => open -= 1,
            _ => {}
        }
        parser.next();
    }
    match tokens.len() - parser.rest().len() {
        0 => parser.expected("an entry"),
        length => Ok(&tokens[..length]),
    }
}

fn member<'a>(
    body: &Parser<'_, 'a>,
    families: &[Family<'_, 'a>],
    mut index: usize,
) -> Checked<Member<'a>> {
    let (mut tokens, mut labels) = (body.rest().to_vec(), Vec::new());
    // The last family goes first, so that its entries can use the variables of those before it.
    for family in families.iter().rev() {
        let row = &family.rows[index % family.rows.len()];
        index /= family.rows.len();
        let mut replaced = Vec::with_capacity(tokens.len());
        for token in tokens {
            match family.variables.iter().position(|&variable| variable == token.text) {
                Some(at) => replaced
                    .extend(row[at].iter().map(|entry| Token { span: token.span, ..*entry })),
                None => replaced.push(token),
            }
        }
        if replaced.len() > 1 << 16 {
            return body.last().fail("this family makes its rule too long");
        }
        tokens = replaced;
        let entry: String = row[0].iter().map(|token| token.text).collect();
        labels.push(format!("{}={entry}", family.variables[0]));
    }
    labels.reverse();
    let mut parser = Parser::new(&tokens, body.last());
    let pattern = parser.term()?;
    parser.expect("=>")?;
    let (result, clauses) = (parser.term()?, parser.clauses()?);
    Ok(Member { label: labels.join(" "), pattern, result, clauses })
}
