//! Values that depend on `undef`. Each is kept as the way to compute it, and computed at each use.

use std::sync::Arc;

use theriac_base::ApInt;
use theriac_ir::{Type, Value};
use theriac_semantics::{Choice, x86};

use crate::attributes::Promise;
use crate::bytes::Bytes;
use crate::compute::Pure;
use crate::machine::{Flow, Machine};
use crate::{Birth, Byte, Memory, Object, Pointer, Provenance, Undefined, Val, Why};

/// Sampling and dropping a recipe recurse this deep.
const MAX_DEPTH: u32 = 100;
const FEW_BITS: u32 = 8;

#[derive(PartialEq, Debug)]
pub struct Stored {
    pub(crate) val: Val,
    pub(crate) ty: Type,
}

#[derive(Debug)]
pub struct Recipe {
    source: Source,
    depth: u32,
}

/// Recipes are compared by identity, since comparing their structure could take exponential time.
impl PartialEq for Recipe {
    fn eq(&self, other: &Recipe) -> bool {
        std::ptr::eq(self, other)
    }
}

#[derive(Debug)]
pub(crate) enum Source {
    PartlyUndef { bits: ApInt, undef: ApInt },
    Computed { pure: Pure, operands: Box<[Val]> },
    X86 { intrinsic: x86::Intrinsic, operands: Box<[Val]>, types: Box<[Type]> },
    Loaded { bytes: Box<[Byte]>, ty: Type },
    Promised { val: Val, ty: Type, promise: Promise, birth: Birth },
}

impl Val {
    /// An integer or a float in which the bits of the mask `undef` are undef.
    pub fn partly_undef(bits: ApInt, undef: ApInt) -> Val {
        if undef.is_zero() {
            Val::Bits(bits)
        } else if undef.is_all_ones() {
            Val::Undef
        } else {
            let source = Source::PartlyUndef { bits: bits & !&undef, undef };
            Val::Varying(Arc::new(Recipe { source, depth: 1 }))
        }
    }

    /// The bits and the mask of a value that has both defined and undef bits.
    pub fn as_partly_undef(&self) -> Option<(&ApInt, &ApInt)> {
        let Val::Varying(recipe) = self else { return None };
        let Source::PartlyUndef { bits, undef } = &recipe.source else { return None };
        Some((bits, undef))
    }
}

impl Byte {
    /// A byte in which the bits of the mask `undef` are undef.
    pub fn partly_undef(bits: u8, undef: u8) -> Byte {
        let [wide_bits, wide_undef] = [bits, undef].map(|byte| ApInt::from_u64(8, byte.into()));
        match Val::partly_undef(wide_bits, wide_undef) {
            Val::Undef => Byte::Undef,
            Val::Bits(_) => Byte::Bits(bits),
            val => Byte::Varying(Arc::new(Stored { val, ty: Type::I8 }), 0),
        }
    }

    /// The bits and the mask of a byte that has both defined and undef bits.
    pub fn as_partly_undef(&self) -> Option<(u8, u8)> {
        let Byte::Varying(stored, 0) = self else { return None };
        let (bits, undef) = stored.val.as_partly_undef().filter(|_| stored.ty == Type::I8)?;
        Some((bits.low_u64() as u8, undef.low_u64() as u8))
    }
}

fn depth(val: &Val) -> u32 {
    match val {
        Val::Varying(recipe) => recipe.depth,
        Val::List(elements) => elements.iter().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

impl Machine<'_> {
    pub fn defer(&mut self, source: Source) -> Flow<Val> {
        let below = match &source {
            Source::PartlyUndef { .. } => None,
            Source::Computed { operands, .. } | Source::X86 { operands, .. } => {
                operands.iter().map(depth).max()
            }
            Source::Promised { val, .. } => Some(depth(val)),
            Source::Loaded { bytes, .. } => bytes
                .iter()
                .map(
                    |byte| if let Byte::Varying(stored, _) = byte { depth(&stored.val) } else { 0 },
                )
                .max(),
        };
        let depth = below.unwrap_or(0) + 1;
        if depth > MAX_DEPTH {
            return self.unsupported(format!("a chain of over {MAX_DEPTH} operations on undef"));
        }
        Ok(Val::Varying(Arc::new(Recipe { source, depth })))
    }

    fn any_bits(&mut self, width: u32) -> ApInt {
        let bits = self.choose_bits(Why::Value(Choice::Undef), width);
        if self.second_use { !bits } else { bits }
    }

    /// Any number within a mask. A few bits are chosen as a narrow number, so that a search can try
    /// them all.
    fn any_bits_of(&mut self, mask: &ApInt) -> ApInt {
        if mask.count_ones() > FEW_BITS {
            return self.any_bits(mask.width()) & mask;
        }
        let chosen = self.any_bits(mask.count_ones());
        let places = (0..).zip((0..mask.width()).filter(|&place| mask.bit(place)));
        places.fold(ApInt::zero(mask.width()), |all, (i, place)| all.with_bit(place, chosen.bit(i)))
    }

    /// One use of a value.
    pub fn sample(&mut self, val: &Val, ty: Type) -> Flow<Val> {
        self.sample_lanes(val, ty, true)
    }

    /// A value as the outcome shows it.
    pub fn publish(&mut self, val: &Val, ty: Type) -> Flow<Val> {
        self.sample_lanes(val, ty, self.options.resolve_undef)
    }

    fn sample_lanes(&mut self, val: &Val, ty: Type, resolve_undef: bool) -> Flow<Val> {
        match val {
            Val::Undef if resolve_undef => {
                let bits = self.any_bits(self.width(ty)?);
                Ok(if ty.is_pointer() {
                    Val::Pointer(Pointer::new(bits.low_u64(), Provenance::None))
                } else {
                    Val::Bits(bits)
                })
            }
            Val::List(elements) if !val.is_fixed() => {
                let sample = |(index, element)| {
                    self.sample_lanes(element, self.element_type(ty, index), resolve_undef)
                };
                Ok(Val::List(elements.iter().enumerate().map(sample).collect::<Flow<_>>()?))
            }
            Val::Varying(recipe) => self.follow(recipe),
            _ => Ok(val.clone()),
        }
    }

    fn follow(&mut self, recipe: &Recipe) -> Flow<Val> {
        self.spend(1)?;
        match &recipe.source {
            Source::PartlyUndef { bits, undef } => Ok(Val::Bits(self.any_bits_of(undef) | bits)),
            Source::Computed { pure, operands } => self.compute_once(pure, operands),
            Source::X86 { intrinsic, operands, types } => {
                self.x86_once(*intrinsic, operands, types)
            }
            Source::Loaded { bytes, ty } => {
                let bytes = self.sample_bytes(bytes.iter(), true)?;
                self.decode(&bytes, *ty)
            }
            Source::Promised { val, ty, promise, birth } => {
                let val = self.sample(val, *ty)?;
                self.keep_promise(val, *ty, promise, *birth)
            }
        }
    }

    /// Bytes of one stored value come from one use of it.
    pub fn sample_bytes<'b>(
        &mut self,
        bytes: impl Iterator<Item = &'b Byte>,
        resolve_undef: bool,
    ) -> Flow<Bytes> {
        let mut last: Option<(&Arc<Stored>, u32, Bytes)> = None;
        let mut sampled = Bytes::new();
        for byte in bytes {
            let byte = match byte {
                Byte::Varying(stored, index) => {
                    let encoded = match last.take() {
                        Some((same, before, encoded))
                            if Arc::ptr_eq(same, stored) && before < *index =>
                        {
                            encoded
                        }
                        _ => {
                            let val = self.sample(&stored.val, stored.ty)?;
                            self.encode(&val, stored.ty)?
                        }
                    };
                    last.insert((stored, *index, encoded)).2[*index as usize].clone()
                }
                other => other.clone(),
            };
            let open = resolve_undef && byte == Byte::Undef;
            sampled.push(if open { Byte::Bits(self.any_bits(8).low_u64() as u8) } else { byte });
        }
        Ok(sampled)
    }

    /// The memory as the outcome shows it. Objects that are not `visible` are left as they are.
    pub fn publish_memory(&mut self, visible: impl Fn(&Object) -> bool) -> Flow<Memory> {
        let (mut memory, resolve_undef) = (self.memory.clone(), self.options.resolve_undef);
        let is_open = |byte: &Byte| {
            matches!(byte, Byte::Varying(..)) || resolve_undef && *byte == Byte::Undef
        };
        for (_, object) in memory.objects_mut().filter(|(_, object)| visible(object)) {
            let (offsets, open): (Vec<u64>, Vec<Byte>) = object
                .written()
                .filter(|(_, byte)| is_open(byte))
                .map(|(offset, byte)| (offset, byte.clone()))
                .unzip();
            object.varies = !open.is_empty();
            for (offset, byte) in
                offsets.into_iter().zip(self.sample_bytes(open.iter(), resolve_undef)?)
            {
                object.write(offset, [byte]);
            }
        }
        Ok(memory)
    }

    /// The value, which must be neither poison nor vary. `role` says what it is needed for.
    pub fn well_defined(&mut self, val: &Val, ty: Type, role: &'static str) -> Flow<Val> {
        if let Some(birth) = val.poison() {
            return self.undefined(Undefined::Poison(role, birth));
        }
        if val.is_fixed() {
            return Ok(val.clone());
        }
        let has_undef = val.find_leaf(&mut |leaf| (*leaf == Val::Undef).then_some(())).is_some();
        self.require(!has_undef, Undefined::Undef(role))?;
        let first = self.sample(val, ty)?;
        self.second_use = !self.second_use;
        let second = self.sample(val, ty);
        self.second_use = !self.second_use;
        let second = second?;
        if let Some(birth) = first.poison().or(second.poison()) {
            return self.undefined(Undefined::Poison(role, birth));
        }
        self.require(first == second, Undefined::Undef(role))?;
        Ok(first)
    }

    pub fn integer(&mut self, val: &Val, ty: Type, role: &'static str) -> Flow<ApInt> {
        match self.well_defined(val, ty, role)? {
            Val::Bits(bits) => Ok(bits),
            _ => self.unsupported(format!("{role}, which is not an integer")),
        }
    }

    pub fn pointer(&mut self, val: &Val, ty: Type, role: &'static str) -> Flow<Pointer> {
        match self.well_defined(val, ty, role)? {
            Val::Pointer(pointer) => Ok(pointer),
            _ => self.unsupported(format!("{role}, which is not a pointer")),
        }
    }

    pub fn integer_operand(&mut self, value: Value, role: &'static str) -> Flow<ApInt> {
        let val = self.operand(value)?;
        self.integer(&val, self.view().ty(value), role)
    }

    pub fn pointer_operand(&mut self, value: Value, role: &'static str) -> Flow<Pointer> {
        let val = self.operand(value)?;
        self.pointer(&val, self.view().ty(value), role)
    }
}
