//! The attributes that the standards promise for a library function.

use super::{LibFunc, abi};
use crate::{
    Attr, AttrKind, CallAttrs, Captures, Context, GlobalId, MemoryEffects, MemoryKind, ModRef, Type,
};
use AttrKind::*;

/// It runs none of the program's code, frees nothing, and returns.
const LEAF: &[AttrKind] = &[NoCallback, NoFree, NoUnwind, WillReturn];
const ALLOCATOR: &[AttrKind] = &[NoFree, NoUnwind, WillReturn];

/// The bits of `allockind`.
const ALLOC: u64 = 1;
const REALLOC: u64 = 2;
const FREE: u64 = 4;
const UNINITIALIZED: u64 = 8;
const ZEROED: u64 = 16;
const ALIGNED: u64 = 32;

/// What a word of the table stands for.
#[derive(Default)]
struct Behaviour {
    function: Vec<Attr>,
    returns_new_object: bool,
    /// Whether its arguments and its result are `noundef`.
    is_well_defined: bool,
}

impl Behaviour {
    fn named(word: &str) -> Behaviour {
        let arguments = |access| MemoryEffects::only(MemoryKind::Argument, access);
        let errno = MemoryEffects::only(MemoryKind::Errno, ModRef::WRITE);
        // Unlike opt, we say that an allocator sets `errno` when it fails.
        let heap = errno.with(MemoryKind::Inaccessible, ModRef::READ_WRITE);
        let heap_and_arguments = heap.union(arguments(ModRef::READ_WRITE));
        let size = |argument: u64| Some(argument << 32 | u64::from(u32::MAX));
        let new = |kinds: &[AttrKind]| Behaviour {
            function: kinds.iter().copied().map(Attr::Flag).collect(),
            ..Behaviour::default()
        };
        let checked = |kinds| Behaviour { is_well_defined: true, ..new(kinds) };
        let creates = |kinds| Behaviour { returns_new_object: true, ..checked(kinds) };
        match word {
            "pure" => new(LEAF).accessing(MemoryEffects::NONE),
            "math" => new(LEAF).accessing(errno),
            "stores" => new(LEAF).accessing(errno.union(arguments(ModRef::WRITE))),
            "scans" => new(LEAF).accessing(arguments(ModRef::READ)),
            "copies" => new(LEAF).accessing(arguments(ModRef::READ_WRITE)),
            "reads" => new(LEAF).accessing(MemoryEffects::everywhere(ModRef::READ)),
            "leaf" => new(LEAF),
            "io" => checked(&[NoFree, NoUnwind]),
            "opens" => creates(&[NoFree, NoUnwind]),
            "closes" => checked(&[NoUnwind]),
            // A thread that is cancelled while it waits unwinds.
            "waits" => checked(&[NoFree]),
            "abort" => new(&[Cold, NoReturn, NoUnwind]),
            "malloc" => creates(ALLOCATOR).accessing(heap).of_kind(ALLOC | UNINITIALIZED, size(0)),
            "calloc" => creates(ALLOCATOR).accessing(heap).of_kind(ALLOC | ZEROED, Some(1)),
            "memalign" => {
                creates(ALLOCATOR).accessing(heap).of_kind(ALLOC | UNINITIALIZED | ALIGNED, size(1))
            }
            "strdup" => creates(ALLOCATOR).accessing(heap_and_arguments),
            "realloc" => creates(&[NoUnwind, WillReturn])
                .accessing(heap_and_arguments)
                .of_kind(REALLOC, size(1)),
            "free" => checked(&[NoUnwind, WillReturn])
                .accessing(heap_and_arguments.with(MemoryKind::Errno, ModRef::NONE))
                .of_kind(FREE, None),
            _ => unreachable!("the table of library functions has no behaviour '{word}'"),
        }
    }

    fn accessing(mut self, effects: MemoryEffects) -> Behaviour {
        self.function.push(Attr::Int(Memory, effects.0.into()));
        self
    }

    fn of_kind(mut self, kind: u64, size: Option<u64>) -> Behaviour {
        self.function.push(Attr::Int(AllocKind, kind));
        self.function.push(Attr::String(b"alloc-family"[..].into(), b"malloc"[..].into()));
        self.function.extend(size.map(|positions| Attr::Int(AllocSize, positions)));
        self
    }
}

fn parameter_attribute(letter: char) -> Option<Attr> {
    Some(match letter {
        'n' => Attr::Int(AttrKind::Captures, Captures::NONE.0.into()),
        'r' => Attr::Flag(ReadOnly),
        'w' => Attr::Flag(WriteOnly),
        'a' => Attr::Flag(NoAlias),
        '=' => Attr::Flag(Returned),
        'f' => Attr::Flag(AllocPtr),
        'g' => Attr::Flag(AllocAlign),
        '-' => return None,
        _ => unreachable!("the table of library functions has no attribute '{letter}'"),
    })
}

impl LibFunc {
    fn promised_attributes(&self, cx: &Context, function_type: Type) -> Option<CallAttrs> {
        let signature = cx.signature(function_type)?;
        let mut words = self.promises.split_whitespace();
        let behaviour = Behaviour::named(words.next()?);
        let noundef = |ty: Type| {
            (behaviour.is_well_defined && ty != Type::VOID).then_some(Attr::Flag(NoUndef))
        };
        let param = |&ty: &Type| {
            let letters = words.next().unwrap_or_default().chars();
            let mut attrs: Vec<Attr> = letters.filter_map(parameter_attribute).collect();
            attrs.retain(|attr| attr.kind() != Some(Returned) || ty == signature.result);
            attrs.extend(noundef(ty));
            cx.attr_set(attrs)
        };
        let params = signature.params.iter().map(param).collect();
        let noalias = behaviour.returns_new_object.then_some(Attr::Flag(NoAlias));
        let result = cx.attr_set(noalias.into_iter().chain(noundef(signature.result)).collect());
        Some(CallAttrs { function: cx.attr_set(behaviour.function), result, params })
    }
}

impl Context {
    /// Returns the attributes that hold for a declaration because it is a library function.
    #[doc(alias = "inferNonMandatoryLibFuncAttrs")]
    pub fn library_attributes(&self, id: GlobalId) -> Option<CallAttrs> {
        let (function, global) = (self.library_row(id)?, self.global(id));
        let header = global.as_function().filter(|header| !header.has_body)?;
        let declared = self.list_entry(header.attributes);
        let fits = function.is_available(self)
            && function.has_type(self, global.value_type)
            && function.accepts_convention(self, header.calling_convention)
            && !declared.function_has(NoBuiltin)
            && !function.is_forbidden_by(self.attrs(declared.attrs.function))
            && !abi::OTHER_PASSING.iter().any(|&kind| declared.any_value_has(kind));
        fits.then(|| function.promised_attributes(self, global.value_type))?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_pointer_parameters_have_the_attributes_of_pointers() {
        for function in LibFunc::all().filter(|function| !function.promises.is_empty()) {
            let mut words = function.promises.split(' ');
            let behaviour = Behaviour::named(words.next().unwrap());
            let mut types = function.prototypes[0].chars();
            assert!(types.next() == Some('p') || !behaviour.returns_new_object);
            for word in words {
                let is_pointer = types.next().unwrap() == 'p';
                let mut attrs = word.chars().filter_map(parameter_attribute);
                let fits = |attr: Attr| is_pointer != (attr.kind() == Some(AllocAlign));
                assert!(attrs.all(fits), "{}", function.name());
            }
        }
    }
}
