//! Reads an instruction by recognizing it.
//!
//! Compilers repeat themselves: but for the names in it, nineteen instructions in twenty are
//! spelt like an earlier one. A *template* is what the parser made of such a line, with a *hole*
//! for each name. The grammar is not here. A line is only learnt if the parser itself reported
//! each hole as an operand, so a wrong guess about a `%` costs time and nothing else.
//!
//! A line might also go on after its line break. What follows then is no instruction, and the
//! error has the whole file read again without templates.

use hashbrown::HashTable;
use theriac_base::Op;
use theriac_ir::{Attachment, Block, Detail, TailKind, Type, Value};

use super::body::{Body, Shape};
use super::cursor::{Cursor, Name};
use super::node_graph::MISSING;
use crate::error::Parsed;
use crate::spelling::name_length;

/// Lines of more words than this are rarely repeated.
const MAX_WORDS: usize = 64;
const MAX_HOLES: usize = 16;
/// Bounds the memory that a file of lines that are all different can take.
const MAX_TEMPLATES: usize = 1 << 14;
/// Follows the sigil of a hole. No word of text has two line breaks: it ends at the first.
const HOLE_MARK: u64 = 0x0a0a;
/// How `invoke` and `landingpad` go on.
const CONTINUATION: &[u8] = b"\n          ";
const LOCATION: &[u8] = b"!dbg !";

/// A name in a line: `%x`, `@g`, or the `!7` of a debug location.
#[derive(Clone, Copy, Default)]
struct Mention {
    at: usize,
    end: usize,
    number: Option<u32>,
}

/// The text of an instruction, without its names.
struct Line {
    words: [u64; MAX_WORDS],
    word_count: usize,
    mentions: [Mention; MAX_HOLES],
    mention_count: usize,
    hash: u64,
    start: usize,
    end: usize,
}

#[derive(Clone, Copy)]
enum Hole {
    Local { operand: u32, ty: Type },
    Global { operand: u32, ty: Type },
    Location,
}

struct Template {
    hash: u64,
    words: Box<[u64]>,
    shape: Shape,
    operands: Box<[Value]>,
    holes: Box<[Hole]>,
    attachments: Box<[Attachment]>,
    /// A `ret` only fits a function with this result.
    result_type: Option<Type>,
}

pub struct Templates {
    table: HashTable<Template>,
    line: Line,
    /// Whether `line` is the instruction being read, and has no template yet.
    is_new: bool,
}

impl Default for Templates {
    fn default() -> Self {
        let (words, mentions) = ([0; MAX_WORDS], [Mention::default(); MAX_HOLES]);
        let line =
            Line { words, word_count: 0, mentions, mention_count: 0, hash: 0, start: 0, end: 0 };
        Templates { table: HashTable::new(), line, is_new: false }
    }
}

/// Has its lowest set bit in the first byte that is `%`, `!`, `@` or a line break.
#[inline(always)]
fn special_bytes(word: u64) -> u64 {
    const ONES: u64 = u64::MAX / 0xff;
    let equal = |word: u64, byte: u8| {
        let difference = word ^ (ONES * u64::from(byte));
        difference.wrapping_sub(ONES) & !difference
    };
    // `!` and `%` differ in one bit.
    (equal(word | (ONES * 4), b'%') | equal(word, b'@') | equal(word, b'\n')) & (ONES << 7)
}

/// The digits that start at `at`, after the sigil before it.
#[inline(always)]
fn number_at(text: &[u8], at: usize) -> Option<Mention> {
    let mut number = 0;
    for (length, &byte) in text.get(at..)?.first_chunk::<9>()?.iter().enumerate() {
        match byte.wrapping_sub(b'0') {
            digit @ 0..10 => number = number * 10 + u32::from(digit),
            _ => {
                return (length > 0).then_some(Mention {
                    at: at - 1,
                    end: at + length,
                    number: Some(number),
                });
            }
        }
    }
    None
}

/// The name after the sigil at `at`, unless it looks like a type's or an intrinsic's.
#[inline(always)]
fn mention_at(text: &[u8], at: usize) -> Option<Mention> {
    let length = match &text[at..] {
        [b'!', rest @ ..] => {
            return rest
                .starts_with(&LOCATION[1..])
                .then(|| number_at(text, at + LOCATION.len()))
                .flatten();
        }
        [_, b'0'..=b'9', ..] => return number_at(text, at + 1),
        [b'@', b'"', rest @ ..] => {
            let length = memchr::memchr3(b'"', b'\\', b'\n', rest)?;
            (rest[length] == b'"' && !rest.starts_with(b"llvm.")).then_some(length + 2)?
        }
        [b'@', b'l', b'l', b'v', b'm', b'.', ..]
        | [b'%', b's', b't', b'r', b'u', b'c', b't', b'.', ..]
        | [b'%', b'c', b'l', b'a', b's', b's', b'.', ..]
        | [b'%', b'u', b'n', b'i', b'o', b'n', b'.', ..] => 0,
        rest => name_length(&rest[1..]),
    };
    (length > 0).then_some(Mention { at, end: at + 1 + length, number: None })
}

impl Mention {
    #[inline(always)]
    fn name(self, text: &[u8]) -> Name<'_> {
        match (self.number, &text[self.at + 1..self.end]) {
            (Some(number), _) => Name::Number(number),
            (None, [b'"', name @ .., _] | name) => Name::Text(name.into()),
        }
    }
}

impl Line {
    /// `None` for a line that is too long, or too near the end of the file.
    #[inline(always)]
    fn scan(&mut self, text: &[u8], start: usize) -> Option<()> {
        let (mut at, mut count, mut mention_count, mut hash) = (start, 0, 0, 0u64);
        let mut push = |word: u64| {
            *self.words.get_mut(count)? = word;
            count += 1;
            hash = (hash ^ word).wrapping_mul(0xf135_7aea_2e62_a9c5).rotate_left(26);
            Some(())
        };
        loop {
            let word = u64::from_le_bytes(*text.get(at..)?.first_chunk()?);
            let special = special_bytes(word);
            push(word & (special ^ special.wrapping_sub(1)))?;
            if special == 0 {
                at += 8;
                continue;
            }
            at += special.trailing_zeros() as usize / 8;
            if text[at] == b'\n' {
                if !text[at..].starts_with(CONTINUATION) {
                    break;
                }
                at += CONTINUATION.len();
            } else if let Some(mention) = mention_at(text, at) {
                push(HOLE_MARK)?;
                *self.mentions.get_mut(mention_count)? = mention;
                (at, mention_count) = (mention.end, mention_count + 1);
            } else {
                at += 1;
            }
        }
        (self.word_count, self.mention_count, self.hash) = (count, mention_count, hash);
        (self.start, self.end) = (start, at);
        Some(())
    }

    #[inline(always)]
    fn matches(&self, template: &Template) -> bool {
        let difference = |all, (first, second)| all | (first ^ second);
        template.words.len() == self.word_count
            && template.words.iter().zip(&self.words).fold(0u64, difference) == 0
    }

    fn mentions(&self) -> &[Mention] {
        &self.mentions[..self.mention_count]
    }
}

impl Body<'_, '_, '_> {
    /// Appends the instruction here, with its attachments, if there is a template for it.
    #[inline(always)]
    pub fn recognize(
        &mut self,
        block: Block,
        templates: &mut Templates,
    ) -> Parsed<Option<(Value, Op, Type)>> {
        let Templates { table, line, is_new } = templates;
        let symbols = self.parser.symbols;
        *is_new = false;
        if !symbols.may_guess || line.scan(symbols.text, self.at).is_none() {
            return Ok(None);
        }
        let Some(template) = table.find(line.hash, |template| line.matches(template)) else {
            *is_new = table.len() < MAX_TEMPLATES;
            return Ok(None);
        };
        if template.result_type.is_some_and(|ty| ty != self.result_type) {
            return Ok(None);
        }
        let mut location = None;
        self.scratch.operands.clear();
        self.scratch.operands.extend(template.operands.iter().copied());
        for (&hole, &mention) in template.holes.iter().zip(&line.mentions) {
            let name = mention.name(symbols.text);
            match hole {
                Hole::Local { operand, ty } => {
                    self.scratch.operands[operand as usize] =
                        self.local_named(mention.at, &name, ty)?;
                }
                Hole::Global { operand, ty } => match self.find_global(&name) {
                    Some(id) if symbols.uses[id.0 as usize].is_ordinary(ty) => {
                        self.scratch.operands[operand as usize] = id.into();
                    }
                    _ => return Ok(None),
                },
                Hole::Location => match mention.number.and_then(|number| symbols.nodes.get(number))
                {
                    Some(node) if node != MISSING => location = Some(node),
                    _ => return Ok(None),
                },
            }
        }
        let Shape { op, ty, flags, detail } = template.shape;
        let inst = self.editor.append(block, op, ty, flags, detail, &self.scratch.operands);
        if location.is_some() {
            self.editor.set_debug_location(inst, location);
        }
        if !template.attachments.is_empty() {
            self.editor.set_attachments(inst, &template.attachments);
        }
        self.parser.cursor.next_line(line.end);
        Ok(Some((inst, op, ty)))
    }

    /// Makes a template of the instruction that the parser has just read, if that is safe.
    pub fn learn(&self, inst: Value, shape: Shape, templates: &mut Templates) {
        let Templates { table, line, is_new } = templates;
        if *is_new
            && self.stands_alone(line, shape)
            && let Some(holes) = self.holes(inst, line)
        {
            let template = Template {
                hash: line.hash,
                words: line.words[..line.word_count].into(),
                shape,
                operands: self.scratch.operands[..].into(),
                holes,
                attachments: self.editor.attachments(inst).into(),
                result_type: (shape.op == Op::Ret).then_some(self.result_type),
            };
            table.insert_unique(line.hash, template, |template| template.hash);
        }
    }

    /// Whether the line is the whole instruction, and means the same in any function.
    fn stands_alone(&self, line: &Line, shape: Shape) -> bool {
        let text = &self.symbols.text[line.start..line.end];
        // A comment or a string might hide where the line really ends.
        let is_plain = memchr::memchr2(b';', b'/', text).is_none()
            && memchr::memchr_iter(b'"', text).count().is_multiple_of(2);
        let forwards = matches!(shape.detail, Detail::Call(site) if self.cx.call_site(site).tail == TailKind::MustTail);
        is_plain
            && !forwards
            && shape.op != Op::Phi
            && !self.is_incomplete
            && Cursor::new(self.symbols.text, line.end).at == self.at
    }

    fn holes(&self, inst: Value, line: &Line) -> Option<Box<[Hole]>> {
        let (text, operands) = (self.symbols.text, &self.scratch.operands);
        let hole = |mention: &Mention| {
            if text[mention.at] == b'!' {
                return (self.scratch.location_at == Some(mention.at)).then_some(Hole::Location);
            }
            let &(_, operand) =
                self.scratch.sources.iter().find(|source| source.0 == mention.at)?;
            let (value, operand) = (operands[operand], operand as u32);
            let ty = self.editor.ty(value);
            match value.as_global() {
                Some(id) => self.symbols.uses[id.0 as usize]
                    .is_ordinary(ty)
                    .then_some(Hole::Global { operand, ty }),
                None => (text[mention.at] == b'%').then_some(Hole::Local { operand, ty }),
            }
        };
        let holes: Box<[Hole]> = line.mentions().iter().map(hole).collect::<Option<_>>()?;
        let count = |is_kind: fn(&Hole) -> bool| holes.iter().filter(|hole| is_kind(hole)).count();
        let locals =
            operands.iter().filter(|operand| operand.is_local() || operand.as_block().is_some());
        let has_all_locals = count(|hole| matches!(hole, Hole::Local { .. })) == locals.count();
        let has_location = count(|hole| matches!(hole, Hole::Location))
            == usize::from(self.editor.debug_location(inst).is_some());
        // The handlers of a `catchswitch` move once its unwind destination is read.
        (has_all_locals && has_location && self.editor.op(inst) != Op::CatchSwitch).then_some(holes)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scanned(text: &str) -> (Vec<u64>, Vec<String>) {
        let (mut line, text) = (Templates::default().line, format!("{text}\n}}\n; padding"));
        line.scan(text.as_bytes(), 0).unwrap();
        let names = line.mentions().iter().map(|mention| mention.name(text.as_bytes()).to_string());
        (line.words[..line.word_count].to_vec(), names.collect())
    }

    #[test]
    fn lines_that_differ_only_in_names_scan_alike() {
        let first = scanned("call void @f(ptr %1, ptr byval(%struct.s) %x), !dbg !70, !tbaa !3");
        let second = scanned(
            "call void @\"a b\"(ptr %long.name, ptr byval(%struct.s) %22), !dbg !8, !tbaa !3",
        );
        assert_eq!(first.0, second.0);
        assert_eq!(first.1, ["f", "1", "x", "70"]);
        assert_eq!(second.1, ["\"a b\"", "long.name", "22", "8"]);
    }

    #[test]
    fn anything_else_tells_lines_apart() {
        let lines = [
            "ret %\"a\"",
            "ret %5\"a\"",
            "ret @5\"a\"",
            "ret !dbg !5",
            "ret !dbg !x",
            "ret !5",
            "ret !6",
            "ret @llvm.a",
            "ret @a",
        ];
        let words: std::collections::BTreeSet<_> =
            lines.iter().map(|line| scanned(line).0).collect();
        assert_eq!(words.len(), lines.len());
    }
}
