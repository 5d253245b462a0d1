//! Function bodies: blocks, local values, attachments and debug records.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;
use theriac_base::{Flags, Op};
use theriac_ir::node_graph::MISSING;
use theriac_ir::{
    Attachment, Block, Detail, Editor, Function, GlobalId, Metadata, MetadataKind, Position, Type,
    Value,
};

use super::calls::CallShape;
use super::cursor::{Cursor, Name};
use super::globals::Tail;
use super::parser::Parser;
use super::scope::Scope;
use super::templates::Templates;
use crate::error::{Fault, Parsed, fail};

/// A low estimate of the bytes of text for each value, for reserving space.
pub const BYTES_PER_VALUE: usize = 32;

/// Buffers that a thread keeps from one function to the next.
#[derive(Default)]
pub struct Scratch {
    scope: Scope,
    pub operands: Vec<Value>,
    /// The text offset and the index of each operand.
    pub sources: Vec<(usize, usize)>,
    /// The text offset of the node in the last `!dbg`.
    pub location_at: Option<usize>,
    /// The text offset of the node in the last `!tbaa`.
    pub access_tag_at: Option<usize>,
    /// The [`Definition::numbered_blocks`] of the last body.
    pub numbered_blocks: Vec<(u32, Block)>,
    templates: Option<Box<Templates>>,
    pub incoming: Vec<(Value, Block)>,
    pub call: CallShape,
    /// The text offset of each instruction and block, if an error message needs it.
    pub places: Option<Vec<(Value, usize)>>,
}

pub struct Definition {
    pub function: Function,
    /// The blocks without names, for `blockaddress`.
    pub numbered_blocks: Vec<(u32, Block)>,
}

/// An instruction whose operands are in [`Scratch::operands`].
#[derive(Clone, Copy)]
pub struct Shape {
    pub op: Op,
    pub ty: Type,
    pub flags: Flags,
    pub detail: Detail,
}

impl Shape {
    pub fn plain(op: Op, ty: Type) -> Shape {
        Shape { op, ty, flags: Flags::NONE, detail: Detail::None }
    }
}

/// A parser that is inside a function.
pub struct Body<'b, 't, 'a> {
    pub parser: &'b mut Parser<'t, 'a>,
    pub editor: Editor<'b>,
    pub scratch: &'b mut Scratch,
    pub result_type: Type,
    pub is_variadic: bool,
    /// Whether this instruction has an operand that names undefined metadata.
    pub is_incomplete: bool,
}

impl<'t, 'a> Deref for Body<'_, 't, 'a> {
    type Target = Parser<'t, 'a>;

    #[inline(always)]
    fn deref(&self) -> &Self::Target {
        self.parser
    }
}

impl DerefMut for Body<'_, '_, '_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        self.parser
    }
}

impl<'t> Parser<'t, '_> {
    /// Reads a body from its `{` to its `}`, which is before `end`.
    pub fn body(
        &mut self,
        id: GlobalId,
        tail: &Tail<'t>,
        end: usize,
        scratch: &mut Scratch,
    ) -> Parsed<Definition> {
        let text = self.symbols.text.get(self.at..end).unwrap_or_default();
        // An instruction takes at least eight bytes, which bounds the count if there are many blank
        // lines.
        let lines = memchr::memchr_iter(b'\n', text).count().min(text.len() / 8);
        let mut function = Function::new(id, &[]);
        function.reserve(lines + tail.parameters.len());
        self.body_into(&mut function, id, tail, end, scratch)?;
        Ok(Definition { function, numbered_blocks: scratch.numbered_blocks.clone() })
    }

    /// Works like [`Parser::body`], but reuses the memory of an earlier function.
    pub fn body_into(
        &mut self,
        function: &mut Function,
        id: GlobalId,
        tail: &Tail<'t>,
        end: usize,
        scratch: &mut Scratch,
    ) -> Parsed<()> {
        let cx = self.cx;
        let signature = cx.signature(cx.global(id).value_type).expect("a function type");
        function.restart(id, &signature.params);
        scratch.numbered_blocks.clear();
        scratch
            .scope
            .reset(end.saturating_sub(self.at) / BYTES_PER_VALUE + signature.params.len() + 2);
        let mut body = Body {
            parser: self,
            editor: Editor::new(cx, function),
            scratch,
            result_type: signature.result,
            is_variadic: signature.variadic,
            is_incomplete: false,
        };
        for (index, (at, name)) in tail.parameters.iter().enumerate() {
            body.define(*at, name.clone(), Value::local(index))?;
        }
        let mut templates = body.scratch.templates.take().unwrap_or_default();
        body.blocks(&mut templates)?;
        body.scratch.templates = Some(templates);
        Ok(())
    }
}

impl<'t> Body<'_, 't, '_> {
    fn blocks(&mut self, templates: &mut Templates) -> Parsed<()> {
        self.expect(b'{')?;
        if self.peek() == b'}' {
            fail!(self.at, "a function's body needs at least one block");
        }
        while self.peek() != b'}' && !self.is_at("uselistorder") {
            let block = self.start_block()?;
            while !self.node(block, templates)? {}
        }
        while self.eat_keyword("uselistorder") {
            self.typed_value()?;
            self.use_list_order()?;
        }
        self.expect(b'}')?;
        let is_undefined = |value: Value| match value.as_block() {
            Some(block) => !self.editor.has_block(block),
            None => self.editor.op(value) == Op::Placeholder,
        };
        match self.scratch.scope.early_uses.iter().find(|early| is_undefined(early.0)) {
            Some(&(_, at)) => fail!(
                at,
                "use of undefined value '%{}'",
                Cursor::new(self.symbols.text, at).name()?
            ),
            None => Ok(()),
        }
    }

    /// Returns the name that is written, or else the next number.
    #[inline(always)]
    fn name_or_number(&mut self, at: usize, name: Option<Name<'t>>) -> Parsed<Name<'t>> {
        let next = &mut self.scratch.scope.next_number;
        let number = match name {
            Some(Name::Number(number)) => number,
            Some(name) if !name.text().is_empty() => return Ok(name),
            _ => *next,
        };
        if number < *next || number == u32::MAX {
            fail!(
                at,
                "this must be numbered '%{next}' or greater: unnamed values and blocks count upwards"
            );
        }
        *next = number + 1;
        Ok(Name::Number(number))
    }

    fn start_block(&mut self) -> Parsed<Block> {
        let at = self.at;
        let label = self.label()?;
        let name = self.name_or_number(at, label)?;
        let block = match self.scratch.scope.get(&self.editor, &name).map(Value::as_block) {
            None => self.new_block(&name),
            Some(Some(block)) if !self.editor.has_block(block) => block,
            Some(_) => fail!(at, "'%{name}' is already the name of another value or block"),
        };
        self.editor.place_block(block, None);
        if let Name::Number(number) = name {
            self.scratch.numbered_blocks.push((number, block));
        }
        self.note_place(block.into(), at);
        Ok(block)
    }

    fn new_block(&mut self, name: &Name<'t>) -> Block {
        let block = self.editor.create_block();
        self.scratch.scope.bind(self.editor.names(), name, block.into());
        block
    }

    #[inline]
    fn note_place(&mut self, value: Value, at: usize) {
        if let Some(places) = &mut self.scratch.places {
            places.push((value, at));
        }
    }

    /// Reads an instruction or a debug record, and returns whether it ends the block.
    #[inline(always)]
    fn node(&mut self, block: Block, templates: &mut Templates) -> Parsed<bool> {
        let at = self.at;
        self.is_incomplete = false;
        let name = match self.peek() {
            b'#' => return self.record(block).map(|()| false),
            b'%' => Some(self.result_name()?),
            _ => None,
        };
        let (inst, op, ty) = match self.recognize(block, templates)? {
            Some(recognized) => recognized,
            None => self.unfamiliar_instruction(block, templates)?,
        };
        self.note_place(inst, at);
        if ty != Type::VOID {
            self.define(at, name, inst)?;
        } else if name.is_some() {
            fail!(at, "this instruction gives no value, so it cannot have a name");
        } else if self.is_incomplete && !op.is_terminator() {
            self.editor.erase(inst);
        }
        Ok(op.is_terminator())
    }

    #[inline(never)]
    fn unfamiliar_instruction(
        &mut self,
        block: Block,
        templates: &mut Templates,
    ) -> Parsed<(Value, Op, Type)> {
        self.scratch.operands.clear();
        self.scratch.sources.clear();
        let shape @ Shape { op, ty, flags, detail } = self.instruction()?;
        let inst = match op {
            Op::Phi => {
                let phi = self.editor.create_phi(ty, flags, &self.scratch.incoming);
                self.editor.insert(phi, Position::End(block));
                phi
            }
            _ => self.editor.append(block, op, ty, flags, detail, &self.scratch.operands),
        };
        if self.peek() == b',' {
            self.attachments(inst)?;
        }
        self.learn(inst, shape, templates);
        Ok((inst, op, ty))
    }

    fn attachments(&mut self, inst: Value) -> Parsed<()> {
        let mut attachments = SmallVec::<[Attachment; 8]>::new();
        while self.eat(b',') {
            let at = self.at;
            match self.attachment()? {
                Some(Attachment { kind: MetadataKind::DBG, node }) => {
                    self.scratch.location_at = Some(at + "!dbg ".len());
                    self.editor.set_debug_location(inst, Some(node));
                }
                Some(mut new) => {
                    if new.kind == MetadataKind::TBAA {
                        self.scratch.access_tag_at = Some(at + "!tbaa ".len());
                        new.node = theriac_ir::upgrade::upgrade_tbaa_tag(self.cx, new.node);
                    }
                    match attachments.binary_search_by_key(&new.kind, |known| known.kind) {
                        Ok(index) => attachments[index] = new,
                        Err(index) => attachments.insert(index, new),
                    }
                }
                None => {}
            }
        }
        if !attachments.is_empty() {
            self.editor.set_attachments(inst, &attachments);
        }
        Ok(())
    }

    #[inline(always)]
    fn define(&mut self, at: usize, name: Option<Name<'t>>, value: Value) -> Parsed<()> {
        let name = self.name_or_number(at, name)?;
        match self.scratch.scope.bind(self.editor.names(), &name, value) {
            None => Ok(()),
            Some(earlier) => self.resolve(at, &name, earlier, value),
        }
    }

    #[inline(never)]
    fn resolve(&mut self, at: usize, name: &Name<'t>, earlier: Value, value: Value) -> Parsed<()> {
        let is_early_block = earlier.as_block().is_some_and(|block| !self.editor.has_block(block));
        if self.editor.op(earlier) != Op::Placeholder && !is_early_block {
            fail!(at, "multiple definitions of the local value '%{name}'");
        }
        let (used, defined) = (self.editor.ty(earlier), self.editor.ty(value));
        if used != defined {
            let (used, defined) = (self.type_text(used), self.type_text(defined));
            fail!(at, "'%{name}' is defined here with type '{defined}', but was used as '{used}'");
        }
        self.editor.replace(earlier, value);
        Ok(())
    }

    #[inline(always)]
    pub fn value(&mut self, ty: Type) -> Parsed<Value> {
        match self.peek() {
            b'%' => self.local(ty),
            _ => self.parser.constant(ty),
        }
    }

    #[inline]
    fn local(&mut self, ty: Type) -> Parsed<Value> {
        let at = self.at;
        let name = self.name()?;
        self.local_named(at, &name, ty)
    }

    /// Handles the commonest case of [`Body::local_named`].
    #[inline(always)]
    pub fn numbered_local(&self, number: u32, ty: Type) -> Option<Value> {
        let value = self.scratch.scope.get(&self.editor, &Name::Number(number))?;
        (value.is_local() && self.editor.local_type(value) == ty).then_some(value)
    }

    #[inline(always)]
    pub fn local_named(&mut self, at: usize, name: &Name<'t>, ty: Type) -> Parsed<Value> {
        let Some(value) = self.scratch.scope.get(&self.editor, name) else {
            return self.early_use(at, name, ty);
        };
        match if value.is_local() { self.editor.local_type(value) } else { Type::LABEL } {
            found if found == ty => Ok(value),
            found => Err(self.wrong_type(at, &format!("'%{name}'"), found, ty)),
        }
    }

    #[inline(never)]
    fn early_use(&mut self, at: usize, name: &Name<'t>, ty: Type) -> Parsed<Value> {
        let value = if ty == Type::LABEL {
            self.new_block(name).into()
        } else if ty.is_function() || ty == Type::METADATA {
            fail!(at, "a local value cannot have the type '{}'", self.type_text(ty));
        } else {
            let placeholder =
                self.editor.create(Op::Placeholder, ty, Flags::NONE, Detail::None, &[]);
            self.scratch.scope.bind(self.editor.names(), name, placeholder);
            placeholder
        };
        self.scratch.scope.early_uses.push((value, at));
        Ok(value)
    }

    pub fn typed_value(&mut self) -> Parsed<Value> {
        let ty = self.ty()?;
        self.value(ty)
    }

    /// Adds a value of this type to the operands.
    #[inline]
    pub fn operand_of(&mut self, ty: Type) -> Parsed<()> {
        let (at, value) = (self.at, self.value(ty)?);
        self.push_operand(at, value);
        Ok(())
    }

    #[inline]
    pub fn push_operand(&mut self, at: usize, value: Value) {
        self.scratch.sources.push((at, self.scratch.operands.len()));
        self.scratch.operands.push(value);
    }

    /// Adds a typed value to the operands, and gives its type.
    pub fn operand(&mut self) -> Parsed<Type> {
        let (at, ty) = (self.at, self.ty()?);
        if ty == Type::LABEL {
            fail!(at, "a block cannot be used as a value here");
        }
        self.operand_of(ty).map(|()| ty)
    }

    /// Reads a comma, and then works like [`Body::operand`].
    #[inline]
    pub fn next_operand(&mut self) -> Parsed<Type> {
        self.expect(b',')?;
        self.operand()
    }

    /// Reads the `%name` of a block.
    pub fn block(&mut self) -> Parsed<Block> {
        if self.peek() != b'%' {
            return Err(self.expected("the name of a block"));
        }
        Ok(self.local(Type::LABEL)?.as_block().expect("only blocks are labels"))
    }

    /// Adds `label %name` to the operands.
    pub fn destination(&mut self) -> Parsed<()> {
        self.expect_keyword("label")?;
        let (at, block) = (self.at, self.block()?);
        self.push_operand(at, block.into());
        Ok(())
    }

    fn known(&mut self, metadata: Metadata) -> Value {
        if metadata == MISSING {
            self.is_incomplete = true;
            return self.cx.metadata.intern_tuple(&[]).into();
        }
        metadata.into()
    }

    /// Metadata, or a typed value that stands as metadata.
    fn metadata_or_value(&mut self) -> Parsed<Value> {
        if self.peek() != b'!' {
            return self.typed_value();
        }
        let metadata = self.metadata()?;
        Ok(self.known(metadata))
    }

    /// Reads one value or piece of metadata, or the values of a `!DIArgList`.
    fn locations(&mut self) -> Parsed<(SmallVec<[Value; 4]>, Detail)> {
        let mut values = SmallVec::new();
        if !self.eat_keyword("!DIArgList") {
            values.push(self.metadata_or_value()?);
            return Ok((values, Detail::None));
        }
        self.expect(b'(')?;
        while self.next_item(values.is_empty(), b')')? {
            values.push(self.typed_value()?);
        }
        Ok((values, Detail::ArgList))
    }

    /// Reads an argument of a call or a pad, which unlike other operands may be metadata.
    #[inline]
    pub fn argument(&mut self, ty: Type) -> Parsed<()> {
        if ty != Type::METADATA {
            return self.operand_of(ty);
        }
        let (values, detail) = self.locations()?;
        let value = match (&values[..], detail) {
            (&[value], Detail::None) if let Some(metadata) = value.as_metadata() => {
                // As an argument, a tuple of one constant is that constant, and one of `null` is empty.
                match self.cx.metadata.tuple(metadata) {
                    Some([None]) => self.cx.metadata.intern_tuple(&[]).into(),
                    Some(&[Some(only)]) if self.cx.metadata.constant(only).is_some() => only.into(),
                    _ => value,
                }
            }
            (&[value], Detail::None) if value.is_constant() => {
                self.cx.metadata.intern_constant(value).into()
            }
            _ => self.editor.create(Op::LocalMetadata, ty, Flags::NONE, detail, &values),
        };
        self.scratch.operands.push(value);
        Ok(())
    }

    #[inline(never)]
    fn record(&mut self, block: Block) -> Parsed<()> {
        let at = self.at;
        self.at += 1;
        self.scratch.operands.clear();
        let (op, node_count) =
            self.expect_one_of("a debug record, such as '#dbg_value'", |word| match word {
                b"dbg_value" => Some((Op::DbgValue, 2)),
                b"dbg_declare" => Some((Op::DbgDeclare, 2)),
                b"dbg_declare_value" => Some((Op::DbgDeclareValue, 2)),
                b"dbg_assign" => Some((Op::DbgAssign, 5)),
                b"dbg_label" => Some((Op::DbgLabel, 1)),
                _ => None,
            })?;
        self.expect(b'(')?;
        let (locations, detail) = match op {
            Op::DbgLabel => (SmallVec::new(), Detail::None),
            _ => self.locations().and_then(|found| self.expect(b',').map(|()| found))?,
        };
        for index in 0..node_count {
            let is_address = index == 3;
            let value = if is_address {
                self.metadata_or_value()?
            } else {
                self.parser.node().map(|node| self.known(node))?
            };
            self.scratch.operands.push(value);
            self.expect(b',')?;
        }
        self.scratch.operands.extend(locations);
        let location = self.parser.node()?;
        self.expect(b')')?;
        if self.scratch.operands.iter().any(|operand| operand.as_block().is_some()) {
            return Err(Fault::new(at, "a debug record cannot describe a block"));
        }
        if !self.is_incomplete && location != MISSING {
            let record = self.editor.append(
                block,
                op,
                Type::VOID,
                Flags::NONE,
                detail,
                &self.scratch.operands,
            );
            self.editor.set_debug_location(record, Some(location));
            self.note_place(record, at);
        }
        Ok(())
    }
}

impl Parser<'_, '_> {
    /// Reads the `, { 1, 0 }` of a `uselistorder`. It changes nothing that a program does, and is
    /// dropped.
    pub fn use_list_order(&mut self) -> Parsed<()> {
        self.expect(b',')?;
        let at = self.at;
        self.expect(b'{')?;
        let mut order: Vec<u32> = self.list(b'}', |parser| parser.unsigned32())?;
        let was_sorted = order.is_sorted();
        order.sort_unstable();
        if was_sorted || !order.iter().copied().eq(0..order.len() as u32) {
            fail!(at, "a 'uselistorder' must list each index from 0 once, and change their order");
        }
        Ok(())
    }
}
