//! The records of variables, functions, aliases, ifuncs and comdats.

use super::container::Container;
use super::types::{Types, pointer};
use super::upgrade;
use super::values::ValueTable;
use crate::bitstream::Record;
use crate::codes::call::MAX_CONVENTION;
use crate::codes::enumerations::{
    CODE_MODELS, COMDAT_KINDS, DLL_STORAGES, LINKAGES, SANITIZERS, THREAD_LOCAL_MODELS,
    UNNAMED_ADDRS, VISIBILITIES, decode_align,
};
use crate::codes::module as code;
use crate::error::{Read, entry, fail, require};
use rustc_hash::FxHashSet;
use theriac_ir::{
    Attachment, AttrList, Comdat, Context, FunctionHeader, Global, GlobalKind, Symbol, Type, Value,
    Variable, Visibility, is_storable,
};

/// The constants that a global names, each as one more than its id, and 0 where there is none.
/// They are an initializer, an aliasee or a resolver, or a function's prologue, prefix and
/// personality.
pub type Operands = [u64; 3];

pub struct GlobalReader<'r, 'a> {
    cx: &'r mut Context,
    container: Container<'a>,
    types: &'r Types,
    attributes: &'r [AttrList],
    sections: Vec<Option<Symbol>>,
    collectors: Vec<Option<Symbol>>,
    comdat_names: FxHashSet<&'a [u8]>,
    /// The operands of each global, which [`complete`] fills in once the constants are read.
    pub operands: Vec<Operands>,
}

impl<'r, 'a> GlobalReader<'r, 'a> {
    pub fn new(
        cx: &'r mut Context,
        container: Container<'a>,
        types: &'r Types,
        attributes: &'r [AttrList],
    ) -> Self {
        // Sections and collectors are numbered from 1.
        let (sections, collectors) = (vec![None], vec![None]);
        let (comdat_names, operands) = Default::default();
        GlobalReader {
            cx,
            container,
            types,
            attributes,
            sections,
            collectors,
            comdat_names,
            operands,
        }
    }

    /// Reads a record of the module, unless it is one of the module's settings.
    pub fn record(&mut self, code: u32, mut record: Record) -> Read<()> {
        match code {
            code::SECTION_NAME => self.sections.push(self.symbol(&record.text())),
            code::GC_NAME => self.collectors.push(self.symbol(&record.text())),
            code::COMDAT => {
                let name = self.container.string(&mut record)?;
                require!(self.comdat_names.insert(name), "two comdats have the same name");
                let kind = COMDAT_KINDS.decode(record.take()?)?;
                self.cx.comdats.push(Comdat { name: name.into(), kind });
            }
            code::VARIABLE | code::FUNCTION | code::ALIAS | code::IFUNC => {
                self.global(code, &mut record)?;
            }
            code::VERSION | code::TRIPLE | code::DATA_LAYOUT | code::ASM => return Ok(()),
            code::SOURCE_FILENAME | code::NAMES_OFFSET | code::HASH => return Ok(()),
            _ => fail!("LLVM 22 has no record of a module with the code {code}"),
        }
        record.finish()
    }

    /// The empty string means that there is none.
    fn symbol(&self, text: &[u8]) -> Option<Symbol> {
        (!text.is_empty()).then(|| self.cx.symbol(text))
    }

    fn global(&mut self, code: u32, record: &mut Record) -> Read<()> {
        let name = self.container.string(record)?;
        require!(!name.contains(&0), "the name of a global has a NUL byte");
        require!(
            self.cx.global_named(name).is_none(),
            "redefinition of global '@{}'",
            name.escape_ascii()
        );
        let mut global = Global::new(name, self.types.take(record)?, GlobalKind::Removed);
        let operands = match code {
            code::VARIABLE => self.variable(&mut global, record)?,
            code::FUNCTION => self.function(&mut global, record)?,
            _ => self.alias(code, &mut global, record)?,
        };
        if global.linkage.is_local() {
            (global.visibility, global.dll_storage) = (Visibility::Default, None);
        }
        global.dso_local |= global.is_implicitly_local();
        self.operands.push(operands);
        self.cx.add_global(global);
        Ok(())
    }

    fn placement(&self, global: &mut Global, record: &mut Record) -> Read<()> {
        global.align = decode_align(record.take()?)?;
        global.section = *entry(&self.sections, record.take()?, "section")?;
        global.visibility = VISIBILITIES.decode(record.or_zero())?;
        Ok(())
    }

    fn comdat(&self, record: &mut Record) -> Read<Option<u32>> {
        let index = record.or_zero().checked_sub(1);
        index
            .map(|index| entry(&self.cx.comdats, index, "comdat").map(|_| index as u32))
            .transpose()
    }

    fn partition(&self, record: &mut Record) -> Read<Option<Symbol>> {
        if record.is_empty() {
            return Ok(None);
        }
        Ok(self.symbol(self.container.string(record)?))
    }

    fn variable(&self, global: &mut Global, record: &mut Record) -> Read<Operands> {
        let (bits, initializer) = (record.take()?, record.take()?);
        require!(
            bits & code::EXPLICIT_TYPE != 0
                && is_storable(global.value_type)
                && global.value_type != Type::X86_AMX,
            "a global variable cannot have this type"
        );
        let mut variable = Variable { is_constant: bits & 1 != 0, ..Variable::default() };
        global.address_space = address_space(bits >> 2)?;
        global.linkage = LINKAGES.decode(record.take()?)?;
        self.placement(global, record)?;
        global.thread_local = THREAD_LOCAL_MODELS.decode(record.or_zero())?;
        global.unnamed_addr = UNNAMED_ADDRS.decode(record.or_zero())?;
        variable.externally_initialized = record.or_zero() != 0;
        global.dll_storage = DLL_STORAGES.decode(record.or_zero())?;
        global.comdat = self.comdat(record)?;
        let attributes = *entry(self.attributes, record.or_zero(), "attribute list")?;
        variable.attributes = self.cx.call_attrs(attributes).function;
        global.dso_local = record.or_zero() != 0;
        global.partition = self.partition(record)?;
        let sanitizers = record.or_zero();
        let bits = (0..64).map(|bit| sanitizers & 1 << bit).filter(|&bit| bit != 0);
        variable.sanitizers = bits.map(|bit| SANITIZERS.decode(bit)).collect::<Read<_>>()?;
        if let model @ 1.. = record.or_zero() {
            variable.code_model = self.symbol(CODE_MODELS.decode(model)?);
        }
        global.kind = GlobalKind::Variable(variable);
        Ok([initializer, 0, 0])
    }

    fn function(&self, global: &mut Global, record: &mut Record) -> Read<Operands> {
        require!(global.value_type.is_function(), "a function does not have a function type");
        let mut header = FunctionHeader {
            calling_convention: calling_convention(record.take()?)?,
            has_body: record.take()? == 0,
            ..FunctionHeader::default()
        };
        global.linkage = LINKAGES.decode(record.take()?)?;
        header.attributes = *entry(self.attributes, record.take()?, "attribute list")?;
        self.placement(global, record)?;
        header.gc = *entry(&self.collectors, record.or_zero(), "garbage collector")?;
        global.unnamed_addr = UNNAMED_ADDRS.decode(record.or_zero())?;
        let prologue = record.or_zero();
        global.dll_storage = DLL_STORAGES.decode(record.or_zero())?;
        global.comdat = self.comdat(record)?;
        let (prefix, personality) = (record.or_zero(), record.or_zero());
        global.dso_local = record.or_zero() != 0;
        let default_space = self.cx.layout().program_address_space.into();
        global.address_space = address_space(record.optional().unwrap_or(default_space))?;
        global.partition = self.partition(record)?;
        upgrade::attributes::upgrade_function(self.cx, global, &mut header);
        global.kind = GlobalKind::Function(header);
        Ok([prologue, prefix, personality])
    }

    fn alias(&self, code: u32, global: &mut Global, record: &mut Record) -> Read<Operands> {
        let ty = global.value_type;
        require!(is_storable(ty) || ty.is_function(), "an alias or ifunc cannot have this type");
        global.address_space = address_space(record.take()?)?;
        let target = record.take()?.saturating_add(1);
        global.linkage = LINKAGES.decode(record.take()?)?;
        global.visibility = VISIBILITIES.decode(record.or_zero())?;
        let unknown = self.cx.poison(Type::PTR);
        global.kind = GlobalKind::IFunc { resolver: unknown };
        if code == code::ALIAS {
            global.kind = GlobalKind::Alias { aliasee: unknown };
            global.dll_storage = DLL_STORAGES.decode(record.or_zero())?;
            global.thread_local = THREAD_LOCAL_MODELS.decode(record.or_zero())?;
            global.unnamed_addr = UNNAMED_ADDRS.decode(record.or_zero())?;
        }
        global.dso_local = record.or_zero() != 0;
        global.partition = self.partition(record)?;
        Ok([target, 0, 0])
    }
}

fn address_space(number: u64) -> Read<u32> {
    pointer(number).map(|_| number as u32)
}

pub fn calling_convention(number: u64) -> Read<u16> {
    require!(number <= MAX_CONVENTION, "there is no calling convention with the number {number}");
    Ok(number as u16)
}

/// Gives a global the constants that it names.
pub fn complete(global: &mut Global, operands: Operands, values: &ValueTable) -> Read<()> {
    let operand = |index: usize| -> Read<Option<Value>> {
        operands[index].checked_sub(1).map(|id| values.constant(id)).transpose()
    };
    match &mut global.kind {
        GlobalKind::Variable(variable) => variable.initializer = operand(0)?,
        GlobalKind::Function(header) => {
            (header.prologue, header.prefix) = (operand(0)?, operand(1)?);
            header.personality = operand(2)?;
        }
        GlobalKind::Alias { aliasee: target } | GlobalKind::IFunc { resolver: target } => {
            *target = operand(0)?.expect("the record has a target");
            let ty = values.slots[operands[0] as usize - 1].ty;
            require!(ty.is_pointer(), "an alias or ifunc must name a pointer");
        }
        GlobalKind::Removed => {}
    }
    Ok(())
}

pub fn attach(global: &mut Global, attachments: &[Attachment]) {
    global.attachments.extend_from_slice(attachments);
    global.attachments.sort_by_key(|attachment| attachment.kind);
}
