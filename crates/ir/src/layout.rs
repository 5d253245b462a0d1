//! The `target datalayout` string, decoded.

mod defaults;

pub use defaults::default_data_layout;

use crate::Align;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct PointerSpec {
    pub address_space: u32,
    pub bits: u32,
    pub index_bits: u32,
    pub abi: Align,
    pub preferred: Align,
    /// Whether the pointer is unstable or more than its integer value, so that it must not be
    /// rebuilt from one.
    pub non_integral: bool,
}

/// A width in bits, with its ABI and preferred alignments.
type AlignSpec = (u32, Align, Align);

#[derive(Clone, PartialEq, Eq, Debug)]
pub struct DataLayout {
    /// The layout string as it was written.
    pub text: String,
    pub big_endian: bool,
    pub program_address_space: u32,
    pub globals_address_space: u32,
    pub alloca_address_space: u32,
    pub stack_align: Option<Align>,
    pub function_pointer_align: Option<Align>,
    /// Whether function pointers are also as aligned as the function says.
    pub function_pointer_follows_function: bool,
    pub native_widths: Vec<u32>,
    pub(crate) aggregate: (Align, Align),
    pointers: Vec<PointerSpec>,
    ints: Vec<AlignSpec>,
    floats: Vec<AlignSpec>,
    vectors: Vec<AlignSpec>,
}

impl Default for DataLayout {
    fn default() -> Self {
        let spec =
            |bits: u32, abi, preferred| (bits, Align::from_log2(abi), Align::from_log2(preferred));
        let eight = Align::from_log2(3);
        DataLayout {
            text: String::new(),
            big_endian: false,
            program_address_space: 0,
            globals_address_space: 0,
            alloca_address_space: 0,
            stack_align: None,
            function_pointer_align: None,
            function_pointer_follows_function: false,
            native_widths: Vec::new(),
            aggregate: (Align::ONE, eight),
            pointers: vec![PointerSpec {
                address_space: 0,
                bits: 64,
                index_bits: 64,
                abi: eight,
                preferred: eight,
                non_integral: false,
            }],
            ints: vec![spec(8, 0, 0), spec(16, 1, 1), spec(32, 2, 2), spec(64, 2, 3)],
            floats: vec![spec(16, 1, 1), spec(32, 2, 2), spec(64, 3, 3), spec(128, 4, 4)],
            vectors: vec![spec(64, 3, 3), spec(128, 4, 4)],
        }
    }
}

fn number(text: &str, what: &str) -> Result<u32, String> {
    let digits = text.bytes().all(|byte| byte.is_ascii_digit());
    let value = text.parse().ok().filter(|&value| digits && value < 1 << 24);
    value.ok_or_else(|| format!("{what} must be a 24-bit integer"))
}

fn width(text: &str, what: &str) -> Result<u32, String> {
    let bits = number(text, what)?;
    if bits == 0 { Err(format!("{what} must not be zero")) } else { Ok(bits) }
}

fn alignment(text: &str) -> Result<Align, String> {
    let bits = number(text, "an alignment")?;
    Align::from_bytes(u64::from(bits / 8))
        .filter(|_| bits.is_multiple_of(8) && bits < 1 << 16)
        .ok_or_else(|| "an alignment must be a power of two times 8 bits".to_owned())
}

fn alignments(abi: Align, preferred: Option<&&str>) -> Result<(Align, Align), String> {
    let preferred = preferred.map_or(Ok(abi), |text| alignment(text))?;
    if preferred < abi {
        return Err("the preferred alignment cannot be less than the ABI alignment".to_owned());
    }
    Ok((abi, preferred))
}

impl DataLayout {
    pub fn parse(text: &str) -> Result<DataLayout, String> {
        let mut layout = DataLayout { text: text.to_owned(), ..DataLayout::default() };
        let mut non_integral = Vec::new();
        for spec in text.split('-').filter(|_| !text.is_empty()) {
            let parsed = match spec.strip_prefix("ni:") {
                Some(spaces) => spaces.split(':').try_for_each(|space| {
                    non_integral.push(width(space, "a non-integral address space")?);
                    Ok(())
                }),
                None => layout.apply(spec),
            };
            parsed.map_err(|cause| format!("in the data layout's '{spec}': {cause}"))?;
        }
        for address_space in non_integral {
            let spec = layout.pointer(address_space);
            layout.set_pointer(PointerSpec { address_space, non_integral: true, ..spec });
        }
        Ok(layout)
    }

    #[inline]
    pub fn has_non_integral_pointers(&self) -> bool {
        self.pointers.iter().any(|spec| spec.non_integral)
    }

    fn apply(&mut self, spec: &str) -> Result<(), String> {
        let mut characters = spec.chars();
        let letter = characters.next().ok_or("an empty specification is not allowed")?;
        let rest = characters.as_str();
        let parts: Vec<&str> = rest.split(':').collect();
        match (letter, parts.as_slice()) {
            ('e' | 'E', [""]) => self.big_endian = letter == 'E',
            ('S', [bits]) => self.stack_align = Some(alignment(bits)?),
            ('P', [space]) => self.program_address_space = number(space, "an address space")?,
            ('G', [space]) => self.globals_address_space = number(space, "an address space")?,
            ('A', [space]) => self.alloca_address_space = number(space, "an address space")?,
            ('m', ["", "e" | "l" | "m" | "o" | "x" | "w" | "a"]) | ('s', _) => {}
            ('F', [_]) if rest.starts_with(['i', 'n']) => {
                self.function_pointer_follows_function = rest.starts_with('n');
                self.function_pointer_align = Some(alignment(&rest[1..])?);
            }
            ('n', widths) => {
                for bits in widths {
                    self.native_widths.push(width(bits, "a size")?);
                }
            }
            ('a', ["" | "0", abi, preferred @ ..]) if preferred.len() <= 1 => {
                let abi = if *abi == "0" { Align::ONE } else { alignment(abi)? };
                self.aggregate = alignments(abi, preferred.first())?;
            }
            ('i' | 'f' | 'v', [bits, abi, preferred @ ..]) if preferred.len() <= 1 => {
                let bits = width(bits, "a size")?;
                let (abi, preferred) = alignments(alignment(abi)?, preferred.first())?;
                let specs = match letter {
                    'i' if bits == 8 && abi != Align::ONE => Err("i8 must be 8-bit aligned")?,
                    'i' => &mut self.ints,
                    'f' => &mut self.floats,
                    _ => &mut self.vectors,
                };
                specs.retain(|spec| spec.0 != bits);
                specs.push((bits, abi, preferred));
                specs.sort_unstable();
            }
            ('p', [head, bits, abi, optional @ ..]) if optional.len() <= 2 => {
                let unnamed = head.split('(').next().unwrap_or(head);
                let space = unnamed.trim_start_matches(['u', 'e']);
                let bits = width(bits, "a pointer size")?;
                let (abi, preferred) = alignments(alignment(abi)?, optional.first())?;
                let index_bits =
                    optional.get(1).map_or(Ok(bits), |text| width(text, "an index size"))?;
                if index_bits > bits {
                    return Err("the index size cannot be larger than the pointer size".to_owned());
                }
                let address_space =
                    if space.is_empty() { 0 } else { number(space, "an address space")? };
                let non_integral = space.len() != unnamed.len();
                self.set_pointer(PointerSpec {
                    address_space,
                    bits,
                    index_bits,
                    abi,
                    preferred,
                    non_integral,
                });
            }
            _ => return Err("unknown or malformed specification".to_owned()),
        }
        Ok(())
    }

    fn set_pointer(&mut self, spec: PointerSpec) {
        match self.pointers.iter_mut().find(|known| known.address_space == spec.address_space) {
            Some(known) => *known = spec,
            None => self.pointers.push(spec),
        }
    }

    /// Returns the layout of a pointer. An address space that is not listed is laid out as address
    /// space 0.
    #[inline]
    pub fn pointer(&self, address_space: u32) -> PointerSpec {
        let listed = self.pointers.iter().find(|spec| spec.address_space == address_space);
        *listed.unwrap_or(&self.pointers[0])
    }

    pub fn is_legal_integer(&self, width: u32) -> bool {
        self.native_widths.contains(&width)
    }

    /// Returns an integer's ABI and preferred alignments. A width that is not listed takes those of
    /// the next larger one, or of the largest.
    pub(crate) fn int_alignments(&self, bits: u32) -> (Align, Align) {
        let spec = self.ints.iter().find(|spec| spec.0 >= bits).or(self.ints.last());
        spec.map_or((Align::ONE, Align::ONE), |spec| (spec.1, spec.2))
    }

    pub(crate) fn float_alignments(&self, bits: u32) -> (Align, Align) {
        exact_or_natural(&self.floats, bits.into())
    }

    pub(crate) fn vector_alignments(&self, bits: u64) -> (Align, Align) {
        exact_or_natural(&self.vectors, bits)
    }
}

fn exact_or_natural(specs: &[AlignSpec], bits: u64) -> (Align, Align) {
    let natural = Align::from_log2(bits.div_ceil(8).next_power_of_two().trailing_zeros() as u8);
    let exact = specs.iter().find(|spec| u64::from(spec.0) == bits);
    exact.map_or((natural, natural), |spec| (spec.1, spec.2))
}
