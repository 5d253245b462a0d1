//! The outside of a program that is run: it can print, and it can exit.

use std::io::{self, Write};

use theriac_interp::{
    Answer, Byte, Call, Callee, Layout, OuterObject, Reply, Sandbox, Val, Wanted, World,
};
use theriac_ir::Constant;

/// The most that a program may print, and the widest field.
const MAX_OUTPUT: usize = 1 << 28;
const MAX_FIELD: usize = 4096;

#[derive(Default)]
pub struct Console<'a> {
    globals: Sandbox,
    /// Where text goes at once. Without it, text is held.
    live: Option<&'a mut dyn Write>,
    is_mid_line: bool,
    held: Vec<u8>,
    bytes_printed: usize,
    error: Option<io::Error>,
}

impl<'a> Console<'a> {
    /// One that prints at once, so that nothing is lost if the run is cut short.
    pub fn live(out: &'a mut dyn Write) -> Console<'a> {
        Console { live: Some(out), ..Console::default() }
    }

    /// What is left to print of the program's output, up to the end of its last line.
    pub fn finish(mut self) -> io::Result<Vec<u8>> {
        self.held.extend(self.is_mid_line.then_some(b'\n'));
        self.error.map_or(Ok(self.held), Err)
    }

    /// Returns whether there was room for the text.
    fn print(&mut self, text: &[u8]) -> bool {
        self.bytes_printed += text.len();
        if self.bytes_printed > MAX_OUTPUT {
            return false;
        }
        self.is_mid_line = text.last().map_or(self.is_mid_line, |&last| last != b'\n');
        match &mut self.live {
            Some(out) => self.error = out.write_all(text).err(),
            None => self.held.extend(text),
        }
        self.error.is_none()
    }
}

/// The C string that an argument points to, up to `limit` bytes.
fn string(call: &Call, argument: &Val, limit: usize) -> Option<Vec<u8>> {
    let pointer = argument.as_pointer()?;
    let object = call.memory.object(pointer.object()?).filter(|object| object.alive)?;
    let initializer = object
        .global
        .and_then(|id| call.view.cx.constant(call.view.cx.global(id).as_variable()?.initializer?));
    let mut text = Vec::new();
    for offset in pointer.address.wrapping_sub(object.address)..object.size {
        let byte = match (object.byte(offset), initializer) {
            _ if text.len() == limit => 0,
            (Some(Byte::Bits(byte)), _) => *byte,
            (None, Some(Constant::Bytes(bytes))) => bytes[offset as usize],
            (None, Some(Constant::Zero)) => 0,
            _ => return None,
        };
        if byte == 0 {
            return Some(text);
        }
        text.push(byte);
    }
    (text.len() == limit).then_some(text)
}

/// `printf` with the conversions `diuxXcsf%`, a width, the flags `-` and `0`, and a precision for
/// `s` and `f`.
fn formatted(call: &Call) -> Option<Vec<u8>> {
    let (format, mut arguments) =
        (string(call, call.arguments.first()?, usize::MAX)?, call.arguments[1..].iter());
    let (mut text, mut rest) = (Vec::new(), &format[..]);
    while let Some(start) = rest.iter().position(|&byte| byte == b'%') {
        text.extend(&rest[..start]);
        let end = start
            + 1
            + rest[start + 1..].iter().position(|byte| !b"0123456789-.lzjt".contains(byte))?;
        let options =
            std::str::from_utf8(&rest[start + 1..end]).ok()?.trim_end_matches(['l', 'z', 'j', 't']);
        let (width, precision) = options
            .split_once('.')
            .map_or((options, None), |(width, digits)| (width, Some(digits)));
        let number = |digits: &str| {
            if digits.is_empty() {
                Some(0)
            } else {
                digits.parse().ok().filter(|&n| n <= MAX_FIELD)
            }
        };
        let precision = precision.map_or(Some(None), |digits| number(digits).map(Some))?;
        let mut field: Vec<u8> = match (rest[end], precision) {
            (b'%', _) => "%".into(),
            (b's', _) => string(call, arguments.next()?, precision.unwrap_or(usize::MAX))?,
            (b'f', _) => {
                let value = f64::from_bits(
                    arguments.next()?.as_bits().filter(|bits| bits.width() == 64)?.low_u64(),
                );
                format!("{value:.*}", precision.unwrap_or(6)).to_lowercase().into()
            }
            (conversion, None) => {
                let bits = arguments.next()?.as_bits()?;
                match conversion {
                    b'd' | b'i' => bits.to_signed_string().into(),
                    b'u' => bits.to_unsigned_string().into(),
                    b'x' => format!("{:x}", bits.low_u64()).into(),
                    b'X' => format!("{:X}", bits.low_u64()).into(),
                    b'c' => vec![bits.low_u64() as u8],
                    _ => return None,
                }
            }
            _ => return None,
        };
        let (position, filler) = match width.bytes().next() {
            Some(b'-') => (field.len(), b' '),
            Some(b'0') => (usize::from(field.starts_with(b"-")), b'0'),
            _ => (0, b' '),
        };
        let missing = number(width.trim_start_matches('-'))?.saturating_sub(field.len());
        field.splice(position..position, std::iter::repeat_n(filler, missing));
        text.extend(field);
        rest = &rest[end + 1..];
    }
    Some([&text, rest].concat())
}

impl World for Console<'_> {
    fn global(&mut self, name: &[u8], layout: Layout) -> u32 {
        self.globals.global(name, layout)
    }

    fn object(&mut self, object: u32) -> OuterObject {
        self.globals.object(object)
    }

    fn object_at(&mut self, address: u64) -> Option<u32> {
        self.globals.object_at(address)
    }

    /// The contents of a variable that is only declared are not known.
    fn initial_byte(&mut self, _: u32, _: u64, _: Wanted) -> Byte {
        Byte::Undef
    }

    fn call(&mut self, call: &Call) -> Answer {
        let Callee::Named(name) = call.callee else { return self.globals.call(call) };
        let printed = match (&**name, call.arguments) {
            (
                b"exit" | b"_exit" | b"abort" | b"__assert_fail" | b"llvm.trap" | b"llvm.ubsantrap",
                _,
            ) => return Reply::Exit.into(),
            (b"putchar", [byte]) => byte.as_bits().map(|bits| vec![bits.low_u64() as u8]),
            (b"puts", [line]) => {
                string(call, line, usize::MAX).map(|line| [&line[..], b"\n"].concat())
            }
            (b"printf", _) => formatted(call),
            _ => return self.globals.call(call),
        };
        let Some(printed) = printed.filter(|printed| self.print(printed)) else {
            return Reply::Refuse(
                "printing this: an unknown format, an undefined value, or too much".into(),
            )
            .into();
        };
        let result = if &**name == b"putchar" { printed[0].into() } else { printed.len() as u64 };
        Reply::Return(
            call.result_type.int_width().map_or(Val::void(), |width| Val::int(width, result)),
        )
        .into()
    }
}
