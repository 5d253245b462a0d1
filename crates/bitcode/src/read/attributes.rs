//! Groups of attributes, and the lists that functions and calls name.

use super::outline::Outline;
use super::types::Types;
use super::{constants, upgrade};
use crate::bitstream::{Record, unrotate_sign};
use crate::codes::{attributes as code, block};
use crate::error::{Read, fail, require};
use rustc_hash::FxHashMap;
use theriac_ir::AttrKind::{self, *};
use theriac_ir::{Attr, AttrList, AttrSet, CallAttrs, Context, MemoryEffects, MemoryKind, ModRef};

/// A list has an entry for each parameter up to its last with attributes.
const MAX_PARAMETERS: u64 = 1 << 16;

/// Returns the lists by their ids, of which 0 is the empty list.
pub fn read(cx: &Context, outline: &Outline, types: &Types) -> Read<Vec<AttrList>> {
    let mut groups = FxHashMap::default();
    outline.for_each_record(block::ATTRIBUTE_GROUPS, |code, record| {
        require!(code == code::GROUP, "the attribute groups have an unknown record");
        let (id, slot) = (record.take()?, record.take()?);
        require!(
            slot <= MAX_PARAMETERS || slot == code::FUNCTION_SLOT,
            "attributes are on a parameter past the limit of {MAX_PARAMETERS}"
        );
        groups.insert(id, (slot, group(cx, types, record, slot == code::FUNCTION_SLOT)?));
        Ok(())
    })?;
    let mut lists = vec![AttrList::EMPTY];
    outline.for_each_record(block::ATTRIBUTE_LISTS, |code, record| {
        require!(code == code::LIST, "the attribute lists have an unknown record");
        let mut list = CallAttrs::default();
        for id in record.rest() {
            let Some(&(slot, set)) = groups.get(id) else {
                fail!("there is no attribute group with the number {id}");
            };
            let earlier = match slot {
                code::FUNCTION_SLOT => std::mem::replace(&mut list.function, set),
                0 => std::mem::replace(&mut list.result, set),
                _ => {
                    let earlier = list.param(slot as usize - 1);
                    list.set_param(slot as usize - 1, set);
                    earlier
                }
            };
            require!(earlier == AttrSet::EMPTY, "a list has two attribute groups for one place");
        }
        lists.push(cx.attr_list(list));
        Ok(())
    })?;
    Ok(lists)
}

fn group(cx: &Context, types: &Types, record: &mut Record, is_function: bool) -> Read<AttrSet> {
    let (mut attrs, mut old_effects) = (Vec::new(), MemoryEffects::ANY);
    while let Some(form) = record.optional() {
        if let code::KEY | code::KEY_AND_VALUE = form {
            let key = terminated_text(record)?;
            let value = if form == code::KEY { Box::default() } else { terminated_text(record)? };
            attrs.push(Attr::String(key, value));
            continue;
        }
        let number = record.take()?;
        match old_memory_attribute(number).filter(|_| is_function && form == code::FLAG) {
            Some(effects) => old_effects = old_effects.intersect(effects),
            None => attrs.extend(attribute(types, form, number, record)?),
        }
    }
    if old_effects != MemoryEffects::ANY {
        attrs.push(Attr::Int(Memory, old_effects.0.into()));
    }
    upgrade::attributes::replace_old_strings(&mut attrs);
    Ok(cx.attr_set(attrs))
}

fn terminated_text(record: &mut Record) -> Read<Box<[u8]>> {
    let length = record.0.iter().take_while(|&&byte| byte != 0).count();
    let text = Record(record.slice(length as u64)?).text();
    record.take().map(|_| text.into())
}

fn old_memory_attribute(number: u64) -> Option<MemoryEffects> {
    let only = |kind| MemoryEffects::only(kind, ModRef::READ_WRITE);
    Some(match (number, code::KINDS.find(number)) {
        (_, Some(ReadNone)) => MemoryEffects::NONE,
        (_, Some(ReadOnly)) => MemoryEffects::everywhere(ModRef::READ),
        (_, Some(WriteOnly)) => MemoryEffects::everywhere(ModRef::WRITE),
        (code::ARGUMENT_MEMORY_ONLY, _) => only(MemoryKind::Argument),
        (code::INACCESSIBLE_MEMORY_ONLY, _) => only(MemoryKind::Inaccessible),
        (code::INACCESSIBLE_OR_ARGUMENT_MEMORY_ONLY, _) => {
            only(MemoryKind::Argument).union(only(MemoryKind::Inaccessible))
        }
        _ => return None,
    })
}

/// Returns the form in which LLVM 22 stores an attribute.
fn form_of(kind: AttrKind) -> u64 {
    match kind {
        ByRef | ByVal | ElementType | InAlloca | Preallocated | StructRet => code::TYPE,
        Align | AlignStack | AllocKind | AllocSize | Captures | Dereferenceable => code::INT,
        DereferenceableOrNull | Memory | NoFPClass | UWTable | VScaleRange => code::INT,
        Range => code::RANGE,
        Initializes => code::RANGE_LIST,
        _ => code::FLAG,
    }
}

/// Reads what follows an attribute's number. Returns `None` for one that says nothing.
fn attribute(types: &Types, form: u64, number: u64, record: &mut Record) -> Read<Option<Attr>> {
    if (form, number) == (code::FLAG, code::NO_CAPTURE) {
        return Ok(Some(Attr::Int(Captures, 0)));
    }
    let kind = code::KINDS.decode(number)?;
    if (form, kind) == (code::FLAG, UWTable) {
        const ASYNCHRONOUS: u64 = 2;
        return Ok(Some(Attr::Int(kind, ASYNCHRONOUS)));
    }
    require!(form == form_of(kind), "the attribute '{}' has the wrong form", kind.name());
    Ok(Some(match form {
        code::FLAG => Attr::Flag(kind),
        code::INT => return Ok(int_value(kind, record.take()?)?.map(|int| Attr::Int(kind, int))),
        code::TYPE => Attr::Type(kind, types.take(record)?),
        code::RANGE => {
            let (lower, upper) = constants::range(record)?;
            require!(lower != upper || lower.is_zero(), "the bounds of a 'range' are equal");
            Attr::Range(lower, upper)
        }
        _ => initializes(record)?,
    }))
}

fn int_value(kind: AttrKind, value: u64) -> Read<Option<u64>> {
    let is_valid = match kind {
        Memory => return memory_effects(value).map(|effects| Some(effects.0.into())),
        Captures => return captures(value).map(|captures| Some(captures.0.into())),
        _ if value == 0 => return Ok(None),
        Align | AlignStack => value.is_power_of_two() && value <= theriac_ir::Align::MAX.bytes(),
        AllocKind => value < 64,
        NoFPClass => value < 1024,
        UWTable => value <= 2,
        _ => true,
    };
    require!(is_valid, "the attribute '{}' cannot have the value {value}", kind.name());
    Ok(Some(value))
}

/// As in LLVM, memory that the writer had no kind for is not accessed, except `errnomem`, which was
/// part of all other memory.
fn memory_effects(value: u64) -> Read<MemoryEffects> {
    let bits = value % code::MEMORY_VERSION;
    match value / code::MEMORY_VERSION {
        0 if bits < 1 << 6 => {
            let effects = MemoryEffects(bits as u16);
            Ok(effects.with(MemoryKind::Other, effects.get(MemoryKind::Errno)))
        }
        1 if bits <= MemoryEffects::ANY.0.into() => Ok(MemoryEffects(bits as u16)),
        _ => fail!("the attribute 'memory' names memory that LLVM 22 does not know"),
    }
}

fn captures(value: u64) -> Read<theriac_ir::Captures> {
    // In each pair of bits, the higher component includes the lower.
    let is_valid = value <= 0xff && value >> 1 & !value & 0x55 == 0;
    require!(is_valid, "the attribute 'captures' cannot have the value {value}");
    Ok(theriac_ir::Captures::new(value as u8 >> 4, value as u8 & 15))
}

fn initializes(record: &mut Record) -> Read<Attr> {
    let count = record.take()?;
    require!(record.take()? == 64, "the ranges of 'initializes' must have 64 bits");
    let bounds = record.slice(count.saturating_mul(2))?.iter().map(|&bound| unrotate_sign(bound));
    let bounds: Vec<i64> = bounds.collect();
    require!(
        count > 0 && bounds.is_sorted_by(|first, second| first < second),
        "the ranges of 'initializes' must be in order, not empty, and apart"
    );
    Ok(Attr::Initializes(bounds.as_chunks().0.iter().map(|&[start, end]| (start, end)).collect()))
}
