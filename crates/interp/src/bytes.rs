//! Values as bytes, and back.

use std::sync::Arc;

use smallvec::SmallVec;
use theriac_base::ApInt;
use theriac_ir::Type;
use theriac_semantics::Choice;

use crate::machine::{Flow, Machine};
use crate::undef::{Source, Stored};
use crate::{Byte, Cause, Pointer, Provenance, Val, Why};

pub(crate) type Bytes = SmallVec<[Byte; 8]>;

impl Machine<'_> {
    /// Whether the lanes of a vector or the one lane of a scalar do not each fill whole bytes.
    fn is_packed(&self, ty: Type) -> bool {
        self.cx.scalar_width(ty).is_some_and(|width| width % 8 != 0)
    }

    /// Between memory order and order of significance.
    fn reorder<T>(&self, items: &mut [T]) {
        if self.cx.layout().big_endian {
            items.reverse();
        }
    }

    pub fn encode(&mut self, val: &Val, ty: Type) -> Flow<Bytes> {
        let size = self.store_size(ty)? as usize;
        let mut bytes: Bytes = match val {
            Val::Poison(birth) => return Ok(SmallVec::from_elem(Byte::Poison(*birth), size)),
            Val::List(fields) if ty.is_aggregate() => return self.encode_fields(fields, ty, size),
            _ if val.elements().iter().all(|lane| *lane == Val::Undef) => {
                return Ok(SmallVec::from_elem(Byte::Undef, size));
            }
            Val::List(lanes) if !self.is_packed(ty) => {
                let mut bytes = Bytes::new();
                for lane in lanes.iter() {
                    bytes.extend(self.encode(lane, self.cx.scalar_type(ty))?);
                }
                return Ok(bytes);
            }
            _ if !val.is_fixed() => {
                let stored = Arc::new(Stored { val: val.clone(), ty });
                return Ok((0..size as u32)
                    .map(|index| Byte::Varying(stored.clone(), index))
                    .collect());
            }
            Val::Pointer(pointer) => {
                self.width(ty)?;
                (0..size as u8).map(|index| Byte::Pointer { pointer: *pointer, index }).collect()
            }
            Val::Bits(bits) if !self.is_packed(ty) => (0..size as u32)
                .map(|index| Byte::Bits(bits.extract(8 * index, 8).low_u64() as u8))
                .collect(),
            _ => self.pack(val.elements(), self.width(self.cx.scalar_type(ty))?, size),
        };
        self.reorder(&mut bytes);
        Ok(bytes)
    }

    fn encode_fields(&mut self, fields: &[Val], ty: Type, size: usize) -> Flow<Bytes> {
        let mut bytes = Bytes::new();
        for (index, val) in (0..).zip(fields) {
            let (field, offset) = self.field(ty, index)?;
            self.pad(&mut bytes, offset as usize);
            bytes.extend(self.encode(val, field)?);
        }
        self.pad(&mut bytes, size);
        Ok(bytes)
    }

    fn pad(&mut self, bytes: &mut Bytes, size: usize) {
        if bytes.len() < size {
            let padding =
                if self.harshly() { Byte::Poison(self.birth(Cause::Padding)) } else { Byte::Undef };
            bytes.resize(size, padding);
        }
    }

    /// Least significant byte first.
    fn pack(&mut self, lanes: &[Val], width: u32, size: usize) -> Bytes {
        let mut lanes: Vec<&Val> = lanes.iter().collect();
        self.reorder(&mut lanes);
        // The LangRef leaves the padding unspecified, so only the mild reading keeps it defined.
        let (used, is_mild) =
            (lanes.len() * width as usize, !self.options.harsh && !self.options.whole_program);
        let padding = (is_mild && used < 8 * size)
            .then(|| self.choose_bits(Why::Value(Choice::Unspecified), (8 * size - used) as u32));
        let byte = |index: usize| {
            let (mut bits, mut poison) = (0, 0);
            for bit in 0..8 {
                let position = 8 * index + bit;
                let found = match lanes.get(position / width as usize) {
                    Some(lane) => lane.as_bits().map(|lane| lane.bit(position as u32 % width)),
                    None => padding.as_ref().map(|padding| padding.bit((position - used) as u32)),
                };
                match found {
                    Some(is_set) => bits |= u8::from(is_set) << bit,
                    None => poison |= 1 << bit,
                }
            }
            if poison == 0 { Byte::Bits(bits) } else { Byte::Partial { bits, poison } }
        };
        (0..size).map(byte).collect()
    }

    fn decode_fields(&mut self, bytes: &[Byte], ty: Type) -> Flow<Val> {
        let mut fields = Vec::new();
        for index in 0..self.count(ty).unwrap_or(0) {
            let (field, offset) = self.field(ty, index)?;
            let own = &bytes[offset as usize..][..self.store_size(field)? as usize];
            // The fields that one stored value spans come from one use of it.
            if offset > 0 && matches!(own.first(), Some(Byte::Varying(_, 1..))) {
                return self.defer(Source::Loaded { bytes: bytes.into(), ty });
            }
            fields.push(self.decode(own, field)?);
        }
        Ok(Val::list(fields))
    }

    pub fn decode(&mut self, bytes: &[Byte], ty: Type) -> Flow<Val> {
        if ty.is_aggregate() {
            return self.decode_fields(bytes, ty);
        }
        if let Some(Byte::Varying(first, 0)) = bytes.first()
            && first.ty == ty
            && (0..).zip(bytes).all(|(index, byte)| {
                matches!(byte, Byte::Varying(stored, at) if *at == index && Arc::ptr_eq(stored, first))
            })
        {
            return Ok(first.val.clone());
        }
        let scalar = self.cx.scalar_type(ty);
        let width = self.width(scalar)?;
        if ty.is_vector() && !self.is_packed(ty) {
            // The lanes that one stored value spans come from one use of it.
            let is_continued = |lane: &[Byte]| matches!(lane[0], Byte::Varying(_, 1..));
            if bytes.chunks(width as usize / 8).skip(1).any(is_continued) {
                return self.defer(Source::Loaded { bytes: bytes.into(), ty });
            }
            let lanes = bytes.chunks(width as usize / 8).map(|lane| self.decode(lane, scalar));
            return Ok(Val::List(lanes.collect::<Flow<_>>()?));
        }
        if bytes.iter().all(|byte| *byte == Byte::Undef) {
            return self.splat(ty, &Val::Undef);
        }
        if !ty.is_vector()
            && let Some(Byte::Poison(birth)) =
                bytes.iter().find(|byte| matches!(byte, Byte::Poison(_)))
        {
            return Ok(Val::Poison(*birth));
        }
        if bytes.iter().any(|byte| matches!(byte, Byte::Undef | Byte::Varying(..))) {
            return self.defer(Source::Loaded { bytes: bytes.into(), ty });
        }
        let mut ordered: SmallVec<[&Byte; 16]> = bytes.iter().collect();
        self.reorder(&mut ordered);
        if ty.is_pointer()
            && let Byte::Pointer { pointer, .. } = *ordered[0]
            && (0..).zip(&ordered).all(|(index, byte)| **byte == Byte::Pointer { pointer, index })
        {
            return Ok(Val::Pointer(pointer));
        }
        self.unpack(&ordered, ty, width)
    }

    /// `bytes` are fixed, and the least significant comes first.
    fn unpack(&mut self, bytes: &[&Byte], ty: Type, width: u32) -> Flow<Val> {
        let (mut values, mut masks) = (SmallVec::<[u8; 16]>::new(), SmallVec::<[u8; 16]>::new());
        let mut birth = self.birth(Cause::Padding);
        for byte in bytes {
            let (bits, poison) = match **byte {
                Byte::Bits(bits) => (bits, 0),
                Byte::Partial { bits, poison } => (bits, poison),
                Byte::Pointer { pointer, .. } if pointer == Pointer::NULL => (0, 0),
                Byte::Pointer { .. } if self.harshly() => {
                    birth = self.birth(Cause::Punning);
                    (0, 0xff)
                }
                Byte::Pointer { pointer, index } => {
                    self.expose(pointer);
                    (pointer.address.unbounded_shr(8 * u32::from(index)) as u8, 0)
                }
                Byte::Poison(born) => {
                    birth = born;
                    (0, 0xff)
                }
                Byte::Undef | Byte::Varying(..) => unreachable!("the bytes are fixed"),
            };
            values.push(bits);
            masks.push(poison);
        }
        let [values, masks] =
            [values, masks].map(|bytes| ApInt::from_le_bytes(8 * bytes.len() as u32, &bytes));
        let lane = |index: u32| match masks.extract(index * width, width).is_zero() {
            true => Val::Bits(values.extract(index * width, width)),
            false => Val::Poison(birth),
        };
        if let Some(count) = self.count(ty) {
            let mut lanes: Vec<Val> = (0..count as u32).map(lane).collect();
            self.reorder(&mut lanes);
            return Ok(Val::list(lanes));
        }
        Ok(match lane(0) {
            Val::Bits(address) if ty.is_pointer() && address.is_zero() => {
                Val::Pointer(self.null(ty))
            }
            Val::Bits(address) if ty.is_pointer() => {
                let provenance = if self.harshly() { Provenance::None } else { Provenance::Wild };
                Val::Pointer(Pointer::new(address.low_u64(), provenance))
            }
            other => other,
        })
    }
}
