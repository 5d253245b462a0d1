//! Metadata: references, tuples, expressions and attachments.

use smallvec::SmallVec;
use theriac_ir::node_graph::{MISSING, is_temporary, temporary};
use theriac_ir::{Attachment, DebugKind, Metadata, MetadataKind, MetadataNode, Type, dwarf_names};

use super::cursor::as_str;
use super::parser::{Filtered, Parser};
use crate::error::{Parsed, fail};

impl Parser<'_, '_> {
    /// Reads a node, a string or a constant. It is [`MISSING`] if it needs a node that is not
    /// defined.
    #[inline]
    pub fn metadata(&mut self) -> Parsed<Metadata> {
        match (self.peek(), self.ahead(1)) {
            (b'!', b'0'..=b'9') => self.numbered_node(),
            (b'!', _) => self.inline_metadata(),
            _ => self.constant_metadata(),
        }
    }

    fn constant_metadata(&mut self) -> Parsed<Metadata> {
        let (at, ty) = (self.at, self.ty()?);
        if ty == Type::METADATA {
            fail!(at, "metadata has no type inside other metadata: remove the word 'metadata'");
        }
        Ok(self.cx.metadata.intern_constant(self.constant(ty)?))
    }

    #[inline]
    pub fn node(&mut self) -> Parsed<Metadata> {
        if self.peek() != b'!' || self.ahead(1) == b'"' {
            return Err(self.expected("a metadata node, such as '!0'"));
        }
        self.metadata()
    }

    #[inline]
    fn numbered_node(&mut self) -> Parsed<Metadata> {
        let at = self.at;
        self.at += 1;
        let number = self.unsigned32()?;
        Ok(self.symbols.nodes.get(number).unwrap_or_else(|| {
            self.note_filtered(at, Filtered::Metadata, &number);
            MISSING
        }))
    }

    fn inline_metadata(&mut self) -> Parsed<Metadata> {
        let mut after = self.cursor;
        after.advance(1);
        match after.peek() {
            b'"' => {
                self.cursor = after;
                Ok(self.cx.metadata.intern_string(&self.string()?))
            }
            _ => {
                let node = self.nested(|parser| parser.node_body(false))?;
                Ok(self.build_inline(node))
            }
        }
    }

    pub fn build_inline(&self, mut node: MetadataNode) -> Metadata {
        let (mut has_temporaries, mut has_missing) = (false, false);
        node.map_operands(|operand| {
            has_temporaries |= is_temporary(operand);
            has_missing |= operand == MISSING;
            operand
        });
        if has_missing {
            return MISSING;
        }
        if !has_temporaries {
            return self.cx.metadata.intern(node);
        }
        let temporaries = &mut self.symbols.notes().inline_temporaries;
        temporaries.push(node);
        temporary(self.symbols.node_count + temporaries.len() - 1)
    }

    /// Reads `!{…}` or `!DI…(…)`.
    pub fn node_body(&mut self, is_distinct: bool) -> Parsed<MetadataNode> {
        if let Some(location) = self.usual_location() {
            return Ok(MetadataNode::Location(location));
        }
        let at = self.at;
        if self.peek() != b'!' {
            return Err(self.expected("a metadata node, such as '!{}'"));
        }
        self.advance(1);
        if self.peek() == b'{' {
            return self.tuple();
        }
        let word = self.word();
        let kind = match word {
            b"DILocation" => Some(DebugKind::Location),
            b"DIExpression" => None,
            b"DIArgList" => fail!(at, "a !DIArgList can only be an operand inside a function"),
            _ => match DebugKind::from_name(as_str(word)) {
                None => return Err(self.expected("'{' or the kind of a metadata node")),
                kind => kind,
            },
        };
        self.advance(word.len());
        self.expect(b'(')?;
        match kind {
            Some(kind) => self.debug_node(at, kind, is_distinct),
            None => Ok(MetadataNode::Expression(
                self.list::<_, Vec<_>>(b')', Self::expression_element)?.into(),
            )),
        }
    }

    /// Reads `{…}`.
    pub fn tuple(&mut self) -> Parsed<MetadataNode> {
        self.expect(b'{')?;
        let operands: SmallVec<[_; 16]> = self.list(b'}', Self::optional_metadata)?;
        Ok(MetadataNode::Tuple(operands[..].into()))
    }

    #[inline]
    pub fn optional_metadata(&mut self) -> Parsed<Option<Metadata>> {
        if self.eat_keyword("null") { Ok(None) } else { self.metadata().map(Some) }
    }

    fn expression_element(&mut self) -> Parsed<u64> {
        if self.peek() != b'D' {
            return self.unsigned();
        }
        self.expect_one_of("a DWARF operation", |word| {
            dwarf_names::OPERATIONS.value(word).or_else(|| dwarf_names::ENCODINGS.value(word))
        })
    }

    /// Reads `!kind !0`. Returns `None` if the node is not defined.
    #[inline]
    pub fn attachment(&mut self) -> Parsed<Option<Attachment>> {
        let at = self.at;
        let kind = if self.eat_keyword("!dbg") {
            MetadataKind::DBG
        } else {
            self.cx.metadata.kind(&self.metadata_name()?, at)
        };
        let node = self.node()?;
        Ok((node != MISSING).then_some(Attachment { kind, node }))
    }
}
