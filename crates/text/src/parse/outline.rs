//! Finds where each top-level entity starts, so that they can be parsed in any order.

use std::ops::Range;

use memchr::memmem::Finder;

use super::cursor::Cursor;
use theriac_ir::parallel;

use crate::error::Parsed;
use crate::source;

const BYTES_PER_PIECE: usize = 256 << 10;
/// The pieces are few, because each may have to search to the end of the file for its start.
const MAX_PIECES: usize = 8;

/// The text from an entity's first token to the next entity's.
pub type Span = Range<usize>;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Setting,
    Type,
    Comdat,
    AttributeGroup,
    /// A variable, alias, ifunc or function declaration.
    Global,
    Definition,
    Node,
    NamedMetadata,
    UseListOrder,
    Summary,
}

/// The entities of a module by kind, each list in the order of the file.
#[derive(Default)]
pub struct Outline {
    pub is_guess: bool,
    /// Whether the file ends inside a bracket.
    pub ends_open: bool,
    /// The source file name, the target, and module-level assembly.
    pub settings: Vec<Span>,
    pub types: Vec<Span>,
    pub comdats: Vec<Span>,
    pub attribute_groups: Vec<Span>,
    /// Variables, aliases, ifuncs and functions.
    pub globals: Vec<Span>,
    pub nodes: Vec<Span>,
    pub named_metadata: Vec<Span>,
    pub use_list_orders: Vec<Span>,
    pub summaries: Vec<Span>,
}

impl Outline {
    /// Guesses the outline from LLVM's own layout: one entity on each line, and a function's `}` in
    /// the first column. A wrong guess shows when an entity does not end where the next one starts.
    pub fn guess(text: &[u8]) -> Option<Outline> {
        let count = text.len().div_ceil(BYTES_PER_PIECE).min(MAX_PIECES);
        let boundary = |piece: usize| match piece {
            0 => 0,
            _ => entity_after(text, text.len().div_ceil(count) * piece),
        };
        let guess_piece =
            |_: &mut (), piece| guess_entities(text, boundary(piece)..boundary(piece + 1));
        let mut outline = Outline { is_guess: true, ..Outline::default() };
        for piece in parallel::map_tasks(count, || (), guess_piece) {
            piece?.into_iter().for_each(|(kind, span)| outline.add(kind, span));
        }
        Some(outline)
    }

    /// Looks at every token, and so handles any layout.
    pub fn scan(text: &[u8]) -> Parsed<Outline> {
        let mut outline = Outline::default();
        let mut cursor = Cursor::new(text, 0);
        while !cursor.is_at_end() {
            let start = cursor.at;
            let Some(kind) = kind_by_first_token(&cursor) else {
                return Err(cursor.expected(TOP_LEVEL));
            };
            let mut depth = 0usize;
            loop {
                match cursor.peek() {
                    b'(' | b'[' | b'{' => depth += 1,
                    b')' | b']' | b'}' => depth = depth.saturating_sub(1),
                    b'`' | b'~' if source::is_fence_at(text, cursor.at) => {
                        return Err(cursor.expected("LLVM IR"));
                    }
                    _ => {}
                }
                skip_token(&mut cursor)?;
                // A missing bracket must not hide the functions after it.
                let is_function = cursor.is_at("define") || cursor.is_at("declare");
                if cursor.is_at_end() || is_function || depth == 0 && starts_entity(cursor) {
                    break;
                }
            }
            outline.ends_open = depth > 0;
            outline.add(kind, start..cursor.at);
        }
        Ok(outline)
    }

    fn add(&mut self, kind: Kind, span: Span) {
        let list = match kind {
            Kind::Setting => &mut self.settings,
            Kind::Type => &mut self.types,
            Kind::Comdat => &mut self.comdats,
            Kind::AttributeGroup => &mut self.attribute_groups,
            Kind::Global | Kind::Definition => &mut self.globals,
            Kind::Node => &mut self.nodes,
            Kind::NamedMetadata => &mut self.named_metadata,
            Kind::UseListOrder => &mut self.use_list_orders,
            Kind::Summary => &mut self.summaries,
        };
        list.push(span);
    }
}

/// Returns the start of the first line past `at` that looks like a definition's or a node's.
fn entity_after(text: &[u8], at: usize) -> usize {
    let lines = memchr::memchr_iter(b'\n', text.get(at..).unwrap_or_default());
    let is_entity = |&start: &usize| {
        text[start..].starts_with(b"define ") || matches!(text[start..], [b'!', b'0'..=b'9', ..])
    };
    lines.map(|end| at + end + 1).find(is_entity).unwrap_or(text.len())
}

/// Guesses the entities in a piece. Returns `None` unless the last one ends where the piece does.
fn guess_entities(text: &[u8], piece: Span) -> Option<Vec<(Kind, Span)>> {
    let closing_brace = Finder::new(b"\n}");
    let (mut cursor, mut entities) = (Cursor::new(text, piece.start), Vec::new());
    while cursor.at < piece.end {
        let (start, rest) = (cursor.at, cursor.rest());
        let kind = kind_by_first_token(&cursor)?;
        let length = match kind {
            Kind::Definition => closing_brace.find(rest)? + 2,
            _ => memchr::memchr(b'\n', rest).unwrap_or(rest.len()),
        };
        cursor.next_line(start + length);
        entities.push((kind, start..cursor.at));
    }
    (cursor.at == piece.end).then_some(entities)
}

pub const TOP_LEVEL: &str = "a top-level entity, such as 'define', 'declare' or a global";

fn kind_by_first_token(cursor: &Cursor) -> Option<Kind> {
    Some(match cursor.peek() {
        b'!' if cursor.ahead(1).is_ascii_digit() => Kind::Node,
        b'!' => Kind::NamedMetadata,
        b'%' => Kind::Type,
        b'$' => Kind::Comdat,
        b'@' => Kind::Global,
        b'^' => Kind::Summary,
        _ => match cursor.keyword() {
            b"define" => Kind::Definition,
            b"declare" => Kind::Global,
            b"attributes" => Kind::AttributeGroup,
            b"source_filename" | b"target" | b"module" => Kind::Setting,
            b"uselistorder" | b"uselistorder_bb" => Kind::UseListOrder,
            _ => return None,
        },
    })
}

/// Passes a token, taking a sigil together with its name.
fn skip_token(cursor: &mut Cursor) -> Parsed<()> {
    match (cursor.peek(), cursor.ahead(1)) {
        (b'!', next) if next == b'\\' || next.is_ascii_alphabetic() => {
            cursor.metadata_name().map(drop)
        }
        (b'%' | b'@' | b'$' | b'!' | b'^', next)
            if next == b'"' || crate::spelling::is_name_byte(next) =>
        {
            cursor.at += 1;
            cursor.skip_token()
        }
        _ => cursor.skip_token(),
    }
}

fn starts_entity(mut cursor: Cursor) -> bool {
    if kind_by_first_token(&cursor).is_none() {
        return false;
    }
    let has_sigil = !cursor.peek().is_ascii_alphabetic();
    // `target("name")` is a type.
    skip_token(&mut cursor).is_ok()
        && if has_sigil { cursor.peek() == b'=' } else { cursor.peek() != b'(' }
}
