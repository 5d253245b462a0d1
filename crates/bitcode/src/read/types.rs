//! The type table.

use super::outline::Outline;
use crate::bitstream::Record;
use crate::codes::enumerations::{FLOAT_TYPES, PLAIN_TYPES};
use crate::codes::{block, types as code};
use crate::error::{Fault, Read, entry, fail, require};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;
use theriac_ir::{Context, StructBody, Type, TypeData, TypeDepths, is_storable, limits};

/// A type can double its spelling with each record, so that has a limit, counted in types.
const MAX_SPELT_SIZE: u32 = 1 << 22;
/// A handle has room for this many types, with some to spare for those that passes make.
const MAX_TYPES: usize = 1 << 23;

#[derive(Default)]
pub struct Types {
    table: Vec<Type>,
    /// Whether the file is from before opaque pointers.
    pub has_typed_pointers: bool,
}

impl Types {
    #[inline]
    pub fn take(&self, record: &mut Record) -> Read<Type> {
        self.get(record.take()?)
    }

    #[inline]
    pub fn get(&self, id: u64) -> Read<Type> {
        entry(&self.table, id, "type").copied()
    }

    /// Takes a type that an instruction's result or a constant can have.
    #[inline]
    pub fn take_value_type(&self, record: &mut Record) -> Read<Type> {
        let ty = self.take(record)?;
        require!(is_storable(ty) || ty == Type::TOKEN, "a value has a type that has no values");
        Ok(ty)
    }

    pub fn read(cx: &Context, outline: &Outline) -> Read<Types> {
        let mut reader = TypeReader::new(cx, identified_structs(cx, outline)?);
        outline.for_each_record(block::TYPES, |code, record| reader.record(code, record))?;
        let mut depths = TypeDepths::default();
        reader.types.table.iter().try_for_each(|&ty| depths.check(cx, ty)).map_err(Fault::new)?;
        Ok(reader.types)
    }
}

/// Returns the struct, if any, that each type id names. Only these can be used before their record.
fn identified_structs(cx: &Context, outline: &Outline) -> Read<Vec<Option<Type>>> {
    let (mut structs, mut seen, mut name) = (Vec::new(), FxHashSet::default(), Vec::new());
    outline.for_each_record(block::TYPES, |code, record| {
        match code {
            code::COUNT => {}
            code::NAME => name = record.text(),
            code::NAMED_STRUCT | code::OPAQUE => {
                let numbered = name.is_empty();
                let number = || structs.len().to_string().into_bytes();
                let name = if numbered { number() } else { std::mem::take(&mut name) };
                require!(!name.contains(&0), "the name of a struct has a NUL byte");
                let ty = cx.intern_type(TypeData::Named { name: name.into(), numbered });
                require!(seen.insert(ty), "two structs have the same name");
                structs.push(Some(ty));
            }
            _ => {
                name.clear();
                structs.push(None);
            }
        }
        require!(structs.len() <= MAX_TYPES, "there are more types than the limit of {MAX_TYPES}");
        record.rest();
        Ok(())
    })?;
    Ok(structs)
}

struct TypeReader<'a> {
    cx: &'a Context,
    types: Types,
    structs: Vec<Option<Type>>,
    /// For each type, how many types its spelling has. A struct's name counts as one.
    spelt_sizes: Vec<u32>,
    /// The same for the type that is being read.
    spelt_size: u32,
    name: Vec<u8>,
}

impl<'a> TypeReader<'a> {
    fn new(cx: &'a Context, structs: Vec<Option<Type>>) -> Self {
        let (types, spelt_sizes, name) = Default::default();
        TypeReader { cx, types, structs, spelt_sizes, spelt_size: 0, name }
    }

    fn record(&mut self, code: u32, record: &mut Record) -> Read<()> {
        match code {
            code::COUNT => drop(record.take()?),
            code::NAME => self.name = record.text(),
            _ => {
                self.spelt_size = 1;
                let ty = self.ty(code, record)?;
                require!(
                    self.spelt_size <= MAX_SPELT_SIZE,
                    "a type is made of more types than the limit of {MAX_SPELT_SIZE}"
                );
                self.types.table.push(ty);
                self.spelt_sizes.push(self.spelt_size);
            }
        }
        Ok(())
    }

    fn inner(&mut self, id: u64, holder: &str, is_allowed: impl Fn(Type) -> bool) -> Read<Type> {
        let ty = match *entry(&self.structs, id, "type")? {
            Some(named) => named,
            None => self.types.get(id)?,
        };
        require!(is_allowed(ty), "{holder} cannot contain the type with the number {id}");
        let size = self.spelt_sizes.get(id as usize).copied().unwrap_or(1);
        self.spelt_size = self.spelt_size.saturating_add(size);
        Ok(ty)
    }

    fn ty(&mut self, code: u32, record: &mut Record) -> Read<Type> {
        let cx = self.cx;
        Ok(match code {
            code::INTEGER => {
                let width = record.narrow()?;
                require!(
                    (1..=limits::INT_WIDTH).contains(&width),
                    "the width of an integer must be from 1 to the limit of {} bits",
                    limits::INT_WIDTH
                );
                Type::int(width)
            }
            code::POINTER => pointer(record.take()?)?,
            code::TYPED_POINTER => {
                self.types.has_typed_pointers = true;
                let _pointee = record.take()?;
                pointer(record.or_zero())?
            }
            code::ARRAY => {
                let len = record.take()?;
                let is_allowed = |ty| is_storable(ty) && ty != Type::X86_AMX;
                cx.array_type(self.inner(record.take()?, "an array", is_allowed)?, len)
            }
            code::VECTOR => self.vector(record)?,
            code::X86_MMX => cx.vector_type(Type::I64, 1),
            code::LITERAL_STRUCT => cx.intern_type(TypeData::Struct(self.struct_body(record)?)),
            code::NAMED_STRUCT | code::OPAQUE => {
                let ty = self.structs[self.types.table.len()].expect("it was named before");
                let body = self.struct_body(record)?;
                if code == code::NAMED_STRUCT {
                    cx.set_struct_body(ty, body);
                }
                self.spelt_size = 1;
                ty
            }
            code::FUNCTION => self.function(record)?,
            code::TARGET => self.target(record)?,
            _ => match FLOAT_TYPES.find(code.into()) {
                Some(kind) => Type::float(kind),
                None => PLAIN_TYPES.decode(code.into())?,
            },
        })
    }

    fn vector(&mut self, record: &mut Record) -> Read<Type> {
        let lanes = record.narrow()?;
        require!(
            (1..=limits::LANES).contains(&lanes),
            "a vector must have from 1 to the limit of {} lanes",
            limits::LANES
        );
        let is_lane = |ty: Type| ty.is_int() || ty.is_float() || ty.is_pointer();
        let element = self.inner(record.take()?, "a vector", is_lane)?;
        let scalable = record.or_zero() != 0;
        Ok(self.cx.intern_type(TypeData::Vector { element, lanes, scalable }))
    }

    fn struct_body(&mut self, record: &mut Record) -> Read<StructBody> {
        let packed = record.take()? != 0;
        let fields = record.rest().iter().map(|&id| self.inner(id, "a struct", is_storable));
        Ok(StructBody { fields: fields.collect::<Read<_>>()?, packed })
    }

    fn function(&mut self, record: &mut Record) -> Read<Type> {
        let variadic = record.take()? != 0;
        let is_passed = |ty: Type| !ty.is_function() && ty != Type::LABEL;
        let result =
            self.inner(record.take()?, "a function", |ty| is_passed(ty) && ty != Type::METADATA)?;
        let params = record.rest().iter();
        let params: SmallVec<[Type; 8]> = params
            .map(|&id| self.inner(id, "a function", |ty| is_passed(ty) && ty != Type::VOID))
            .collect::<Read<_>>()?;
        Ok(self.cx.function_type(result, &params, variadic))
    }

    fn target(&mut self, record: &mut Record) -> Read<Type> {
        let count = record.take()?;
        let types = record.slice(count)?.iter().map(|&id| self.inner(id, "a type", |_| true));
        let types = types.collect::<Read<_>>()?;
        let ints = (0..record.0.len()).map(|_| record.narrow()).collect::<Read<_>>()?;
        let name = std::mem::take(&mut self.name).into();
        Ok(self.cx.intern_type(TypeData::Target { name, types, ints }))
    }
}

pub fn pointer(address_space: u64) -> Read<Type> {
    if address_space > Type::MAX_ADDRESS_SPACE.into() {
        fail!("the address space {address_space} has more than 24 bits");
    }
    Ok(Type::pointer(address_space as u32))
}
