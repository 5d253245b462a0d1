//! Parses an instruction by matching it against earlier ones.
//!
//! Apart from its names, nineteen instructions in twenty are spelt like an earlier one. A
//! *template* is what the parser made of such a line, with a *hole* for each name. This module has
//! no grammar. A line becomes a template only if the parser itself reported each hole as an
//! operand, so a wrong guess about a `%` only costs time.
//!
//! An instruction might also continue after its line break. What follows is then not an
//! instruction, and that error makes the whole file be read again without templates.

use hashbrown::HashTable;
use smallvec::SmallVec;
use theriac_base::{Op, prefetch};
use theriac_ir::node_graph::MISSING;
use theriac_ir::upgrade::is_current_tbaa_tag;
use theriac_ir::{
    Attachment, Block, Detail, MetadataKind, TailKind, Type, Value, is_checked_by_form,
};

use super::body::{Body, Shape};
use super::cursor::{Cursor, Name};
use crate::bytes::{CHUNK, first_where, run_length, short_number};
use crate::error::Parsed;
use crate::spelling::name_length;

/// Lines of more words than this are rarely repeated. A word is up to sixteen bytes, and ends after
/// the first sigil or line break.
const MAX_WORDS: usize = 32;
/// Bounds the memory that a file of lines that are all different can take.
const MAX_TEMPLATES: usize = 1 << 15;
/// How many bytes ahead to prefetch, since the hardware prefetcher stops at each page.
const READ_AHEAD: usize = 1024;
/// The text with which `invoke` and `landingpad` continue on the next line.
const CONTINUATION: &[u8] = b"\n          ";
const LOCATION: &[u8] = b"!dbg !";
const ACCESS_TAG: &[u8] = b"!tbaa ";

/// For each length of a word without its last byte, the mask of the bits that it takes up.
const WORD_MASKS: [u128; CHUNK + 1] = {
    let (mut masks, mut length) = ([u128::MAX; CHUNK + 1], 0);
    while length < CHUNK {
        masks[length] >>= 8 * (CHUNK - 1 - length);
        length += 1;
    }
    masks
};

/// A name in a line: `%x`, `@g`, or the `!7` of a debug location or an access tag.
#[derive(Clone, Copy, Default)]
struct Mention {
    at: usize,
    end: usize,
    number: Option<u32>,
}

/// The text of an instruction, without its names.
#[derive(Default)]
struct Line {
    words: [u128; MAX_WORDS],
    word_count: usize,
    mentions: [Mention; MAX_WORDS],
    mention_count: usize,
    /// A bit for each word that a name follows.
    mention_places: u32,
    hash: u64,
    start: usize,
    end: usize,
}

/// Where an operand comes from: the template, or one of the line's mentions.
#[derive(Clone, Copy)]
enum Source {
    Fixed(Value),
    Local { mention: u8, ty: Type },
    Global { mention: u8, ty: Type },
}

/// What the mentions of a line stand for, other than operands.
#[derive(Clone, Copy, Default)]
struct Annotations {
    location: Option<u8>,
    /// The index of the `!tbaa` mention, and of the attachment that it fills.
    access_tag: Option<(u8, u8)>,
}

/// A run of items in an arena.
#[derive(Clone, Copy)]
struct Run(u32);

impl Run {
    const MAX_LENGTH: usize = 255;

    fn push<T: Copy>(arena: &mut Vec<T>, items: &[T]) -> Run {
        let run = Run((arena.len() << 8 | items.len()) as u32);
        arena.extend_from_slice(items);
        run
    }

    #[inline(always)]
    fn of<T>(self, arena: &[T]) -> &[T] {
        &arena[self.0 as usize >> 8..][..self.0 as usize & Run::MAX_LENGTH]
    }
}

const _: () = assert!(MAX_TEMPLATES * Run::MAX_LENGTH < 1 << 24);

struct Template {
    hash: u64,
    words: Run,
    mention_places: u32,
    shape: Shape,
    sources: Run,
    annotations: Annotations,
    attachments: Run,
    /// The function's result type, since a `ret` only fits a function with the same one.
    result_type: Type,
    /// Whether verifying the line that it was learnt from also verifies every line that matches it.
    is_verified: bool,
}

/// The parts of templates are in arenas, so that those in use share few cache lines.
#[derive(Default)]
pub struct Templates {
    table: HashTable<Template>,
    words: Vec<u128>,
    sources: Vec<Source>,
    /// For each metadata node, whether it was found to be a `!tbaa` tag that needs no upgrade.
    is_access_tag: Vec<bool>,
    attachments: Vec<Attachment>,
    /// A buffer that is large enough for the operands of any template.
    operands: Vec<Value>,
    line: Line,
    /// Whether `line` is the instruction being read, and has no template yet.
    is_new: bool,
}

#[inline(always)]
fn mix(hash: u64, bits: u64) -> u64 {
    (hash ^ bits).wrapping_mul(0xf135_7aea_2e62_a9c5).rotate_left(26)
}

/// Returns the digits that start at `at`, after the sigil before it.
#[inline(always)]
fn number_at(text: &[u8], at: usize) -> Option<Mention> {
    let (number, length) = short_number(text.get(at..)?)?;
    Some(Mention { at: at - 1, end: at + length, number: Some(number) })
}

/// Returns the name after the sigil at `at`, unless it looks like a type's or an intrinsic's.
#[inline(always)]
fn mention_at(text: &[u8], at: usize) -> Option<Mention> {
    let length = match &text[at..] {
        [b'!', b'0'..=b'9', ..] => {
            return text[..at].ends_with(ACCESS_TAG).then(|| number_at(text, at + 1)).flatten();
        }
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
    /// Splits a line into words and names. Returns `None` if it is too long, or too near the end of
    /// the file.
    #[inline(never)]
    fn scan(&mut self, text: &[u8], start: usize) -> Option<()> {
        let (mut at, mut mention_count, mut places, mut hash) = (start, 0, 0, 0u64);
        for index in 0..MAX_WORDS {
            let chunk = text.get(at..)?.first_chunk()?;
            // `!` and `%` differ in one bit.
            let length =
                first_where(chunk, |byte| (byte | 4 == b'%') | (byte == b'@') | (byte == b'\n'));
            let word = u128::from_le_bytes(*chunk) & WORD_MASKS[length];
            self.words[index] = word;
            hash = mix(hash, word as u64 ^ ((word >> 64) as u64).rotate_left(29));
            at += length;
            match chunk.get(length) {
                None => {}
                Some(b'\n') if text[at..].starts_with(CONTINUATION) => at += CONTINUATION.len(),
                Some(b'\n') => {
                    (self.word_count, self.mention_count) = (index + 1, mention_count);
                    (self.mention_places, self.hash) = (places, hash);
                    (self.start, self.end) = (start, at);
                    return Some(());
                }
                Some(_) => match mention_at(text, at) {
                    Some(mention) => {
                        self.mentions[mention_count] = mention;
                        (at, mention_count) = (mention.end, mention_count + 1);
                        places |= 1 << index;
                    }
                    None => at += 1,
                },
            }
        }
        None
    }

    #[inline(always)]
    fn matches(&self, words: &[u128], template: &Template) -> bool {
        let difference =
            words.iter().zip(&self.words).fold(0, |all, (known, word)| all | known ^ word);
        (words.len(), template.mention_places, difference)
            == (self.word_count, self.mention_places, 0)
    }

    #[inline(always)]
    fn mention(&self, index: u8) -> Mention {
        self.mentions[usize::from(index) % MAX_WORDS]
    }

    fn mentions(&self) -> &[Mention] {
        &self.mentions[..self.mention_count]
    }
}

impl<'t> Body<'_, 't, '_> {
    /// Reads the `%name =` that starts an instruction.
    #[inline(always)]
    pub fn result_name(&mut self) -> Parsed<Name<'t>> {
        let text = self.parser.symbols.text;
        if let Some(mention) = mention_at(text, self.at)
            && let [b' ', b'=', b' ', b'a'..=b'z', ..] = text[mention.end..]
        {
            self.at = mention.end + 3;
            return Ok(mention.name(text));
        }
        let name = self.name()?;
        self.expect(b'=').map(|()| name)
    }

    /// Appends the instruction here, with its attachments, if there is a template for it.
    #[inline(always)]
    pub fn recognize(
        &mut self,
        block: Block,
        templates: &mut Templates,
    ) -> Parsed<Option<(Value, Op, Type)>> {
        let symbols = self.parser.symbols;
        templates.is_new = false;
        prefetch(symbols.text.as_ptr().wrapping_add(self.at + READ_AHEAD));
        if !symbols.uses_templates || templates.line.scan(symbols.text, self.at).is_none() {
            return Ok(None);
        }
        let Templates { table, words, line, is_access_tag, .. } = templates;
        let is_same = |known: &Template| line.matches(known.words.of(words), known);
        let Some(template) = table.find(line.hash, is_same) else {
            templates.is_new = table.len() < MAX_TEMPLATES;
            return Ok(None);
        };
        if template.shape.op == Op::Ret && template.result_type != self.result_type {
            return Ok(None);
        }
        let sources = template.sources.of(&templates.sources);
        let operands = &mut templates.operands[..sources.len()];
        for (operand, &source) in operands.iter_mut().zip(sources) {
            *operand = match source {
                Source::Fixed(value) => value,
                Source::Local { mention, ty } => {
                    let mention = line.mention(mention);
                    match mention.number.and_then(|number| self.numbered_local(number, ty)) {
                        Some(local) => local,
                        None => self.local_named(mention.at, &mention.name(symbols.text), ty)?,
                    }
                }
                Source::Global { mention, ty } => {
                    match self.find_global(&line.mention(mention).name(symbols.text)) {
                        Some(id) if symbols.uses[id.0 as usize].is_ordinary(ty) => id.into(),
                        _ => return Ok(None),
                    }
                }
            };
        }
        let node = |number: Option<u32>| symbols.nodes.get(number?).filter(|&node| node != MISSING);
        let (mut location, mut access_tag) = (None, None);
        if let Some(mention) = template.annotations.location {
            let Some(node) = node(line.mention(mention).number) else { return Ok(None) };
            location = Some(node);
        }
        if let Some((mention, attachment)) = template.annotations.access_tag {
            let Some(tag) = node(line.mention(mention).number) else { return Ok(None) };
            if is_access_tag.get(tag.index()) != Some(&true) {
                if !is_current_tbaa_tag(self.cx, tag) {
                    return Ok(None);
                }
                is_access_tag.resize(is_access_tag.len().max(tag.index() + 1), false);
                is_access_tag[tag.index()] = true;
            }
            access_tag = Some((attachment, tag));
        }
        let Shape { op, ty, flags, detail } = template.shape;
        let inst = self.editor.append(block, op, ty, flags, detail, operands);
        if location.is_some() {
            self.editor.set_debug_location(inst, location);
        }
        let attachments = template.attachments.of(&templates.attachments);
        if !attachments.is_empty() {
            let attachments = self.editor.append_attachments(inst, attachments);
            if let Some((index, tag)) = access_tag {
                attachments[usize::from(index)].node = tag;
            }
        }
        if template.is_verified {
            self.editor.mark_verified(inst);
        }
        self.parser.cursor.next_line(line.end);
        Ok(Some((inst, op, ty)))
    }

    /// Makes a template of the instruction that the parser has just read, if that is safe.
    pub fn learn(&self, inst: Value, shape: Shape, templates: &mut Templates) {
        let Templates { table, line, .. } = templates;
        let (operands, attachments) = (&self.scratch.operands, self.editor.attachments(inst));
        if templates.is_new
            && operands.len().max(attachments.len()) <= Run::MAX_LENGTH
            && self.stands_alone(line, shape)
            && let Some((sources, annotations)) = self.holes(inst, line)
        {
            templates.operands.resize(Run::MAX_LENGTH, Value::FALSE);
            let template = Template {
                hash: line.hash,
                words: Run::push(&mut templates.words, &line.words[..line.word_count]),
                mention_places: line.mention_places,
                shape,
                sources: Run::push(&mut templates.sources, &sources),
                annotations,
                attachments: Run::push(&mut templates.attachments, attachments),
                result_type: self.result_type,
                is_verified: is_checked_by_form(self.editor.view(), inst),
            };
            table.insert_unique(line.hash, template, |known| known.hash);
        }
    }

    /// Returns whether the line is the whole instruction, and means the same in any function.
    fn stands_alone(&self, line: &Line, shape: Shape) -> bool {
        let text = &self.symbols.text[line.start..line.end];
        // A comment or a string might hide where the line really ends.
        let first = run_length(&self.symbols.text[line.start..], |byte| {
            (byte != b'"') & (byte != b';') & (byte != b'/') & (byte != b'\n')
        });
        let rest = &text[first.min(text.len())..];
        let is_plain = memchr::memchr2(b';', b'/', rest).is_none()
            && memchr::memchr_iter(b'"', rest).count().is_multiple_of(2);
        let forwards = matches!(shape.detail, Detail::Call(site) if self.cx.call_site(site).tail == TailKind::MustTail);
        is_plain
            && !forwards
            && shape.op != Op::Phi
            && !self.is_incomplete
            && Cursor::new(self.symbols.text, line.end).at == self.at
    }

    /// Matches the line's mentions with the instruction's operands. Returns `None` unless each
    /// mention is used, and each local and location has a mention.
    fn holes(&self, inst: Value, line: &Line) -> Option<(SmallVec<[Source; 8]>, Annotations)> {
        let (text, operands) = (self.symbols.text, &self.scratch.operands);
        let mut sources: SmallVec<[Source; 8]> =
            operands.iter().copied().map(Source::Fixed).collect();
        let mut annotations = Annotations::default();
        for (&Mention { at, .. }, mention) in line.mentions().iter().zip(0..) {
            if self.scratch.access_tag_at == Some(at) {
                let is_tag = |found: &Attachment| found.kind == MetadataKind::TBAA;
                let attachment = self.editor.attachments(inst).iter().position(is_tag)? as u8;
                annotations.access_tag = Some((mention, attachment));
            } else if text[at] == b'!' {
                (self.scratch.location_at == Some(at)).then_some(())?;
                annotations.location = Some(mention);
            } else {
                let &(_, operand) = self.scratch.sources.iter().find(|source| source.0 == at)?;
                let ty = self.editor.ty(operands[operand]);
                sources[operand] = match operands[operand].as_global() {
                    Some(id) => (self.symbols.uses[id.0 as usize].is_ordinary(ty))
                        .then_some(Source::Global { mention, ty }),
                    None => (text[at] == b'%').then_some(Source::Local { mention, ty }),
                }?;
            }
        }
        let is_unfilled = |source: &Source| match source {
            Source::Fixed(value) => value.is_local() || value.as_block().is_some(),
            _ => false,
        };
        (!sources.iter().any(is_unfilled)
            && annotations.location.is_some() == self.editor.debug_location(inst).is_some()
            // The handlers of a `catchswitch` move once its unwind destination is read.
            && self.editor.op(inst) != Op::CatchSwitch)
            .then_some((sources, annotations))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scanned(text: &str) -> ((Vec<u128>, u32), Vec<String>) {
        let (mut line, text) = (Line::default(), format!("{text}\n}}\n; sixteen bytes more"));
        line.scan(text.as_bytes(), 0).unwrap();
        let names = line.mentions().iter().map(|mention| mention.name(text.as_bytes()).to_string());
        ((line.words[..line.word_count].to_vec(), line.mention_places), names.collect())
    }

    #[test]
    fn lines_that_differ_only_in_names_scan_alike() {
        let first = scanned("call void @f(ptr %1, ptr byval(%struct.s) %x), !dbg !70, !tbaa !3");
        let second = scanned(
            "call void @\"a b\"(ptr %long.name, ptr byval(%struct.s) %22), !dbg !8, !tbaa !4",
        );
        assert_eq!(first.0, second.0);
        assert_eq!(first.1, ["f", "1", "x", "70", "3"]);
        assert_eq!(second.1, ["\"a b\"", "long.name", "22", "8", "4"]);
    }

    #[test]
    fn anything_else_tells_lines_apart() {
        let lines = [
            "ret %\"a\"",
            "ret %5\"a\"",
            "ret @5\"a\"",
            "ret !dbg !5",
            "ret !dbg !x",
            "ret !tbaa !5",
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
