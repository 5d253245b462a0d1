//! The syntax that LLVM 23 added, other than its floats. It is read as what LLVM 22 would write, or
//! refused by name.

use theriac_ir::{Attr, FunctionHeader};

use super::cursor::{Cursor, as_str};
use super::parser::Parser;
use crate::error::{Fault, Parsed, fail};
use crate::keywords::value_of;

/// The modes of `denormal_fpenv`, and their names in `"denormal-fp-math"`.
const DENORMAL_MODES: &[(&str, &str)] = &[
    ("ieee", "ieee"),
    ("preservesign", "preserve-sign"),
    ("positivezero", "positive-zero"),
    ("dynamic", "dynamic"),
];

const DEFAULT_DENORMALS: &str = "ieee,ieee";

fn string_attribute(key: &str, value: &str) -> Attr {
    Attr::String(key.as_bytes().into(), value.as_bytes().into())
}

#[cold]
fn refusal(at: usize, what: &str) -> Fault {
    Fault::new(at, format!("{what} is new in LLVM 23, and Theriac cannot represent it"))
}

/// Replaces the error of a cursor that stands on the byte type or on a new form of `atomicrmw`.
#[cold]
pub fn explain(cursor: &Cursor, fault: Fault) -> Fault {
    match cursor.keyword() {
        word @ [b'b', width @ ..] if !width.is_empty() && width.iter().all(u8::is_ascii_digit) => {
            refusal(cursor.at, &format!("the byte type '{}'", as_str(word)))
        }
        word @ (b"elementwise" | b"fmaximumnum" | b"fminimumnum") => {
            refusal(cursor.at, &format!("'{}' on an atomic operation", as_str(word)))
        }
        _ => fault,
    }
}

/// Replaces the error of a conversion from an integer whose cursor stands on a fast-math flag.
#[cold]
pub fn explain_conversion(cursor: &Cursor, fault: Fault) -> Fault {
    match cursor.keyword() {
        b"fast" | b"nnan" | b"ninf" | b"nsz" | b"arcp" | b"contract" | b"afn" | b"reassoc" => {
            refusal(cursor.at, "a fast-math flag on 'sitofp' or 'uitofp'")
        }
        _ => fault,
    }
}

/// Refuses a data layout that gives the bits of a null pointer, as `pz` and `po3` do.
pub fn check_layout(at: usize, layout: &str) -> Parsed<()> {
    let gives_null = |spec: &&str| {
        let flags = spec.strip_prefix('p').unwrap_or_default().trim_start_matches(['u', 'e']);
        flags.starts_with(['z', 'o'])
    };
    match layout.split('-').find(gives_null) {
        Some(spec) => Err(refusal(at, &format!("the null pointer flag in the layout's '{spec}'"))),
        None => Ok(()),
    }
}

impl Parser<'_, '_> {
    /// Reads a new keyword attribute as a string attribute of that name. That is LLVM 22's own
    /// `"nooutline"`; the others are hints or promises, which LLVM may ignore.
    pub fn new_attribute(&mut self) -> Parsed<Option<Attr>> {
        let word = self.keyword();
        match word {
            b"flatten" | b"nofreeobj" | b"nooutline" => {
                self.advance(word.len());
                Ok(Some(string_attribute(as_str(word), "")))
            }
            b"noipa" => Err(refusal(self.at, "the attribute 'noipa'")),
            _ => Ok(None),
        }
    }

    /// Reads the size after `dead_on_return`. Without it, the attribute would promise more.
    pub fn sized_dead_on_return(&mut self) -> Parsed<Attr> {
        let size = self.parenthesized(|parser| parser.unsigned())?;
        Ok(string_attribute("dead_on_return", &size.to_string()))
    }

    /// Reads a function's `prefalign(16)`, if it is here.
    pub fn preferred_alignment(&mut self, header: &mut FunctionHeader) -> Parsed<bool> {
        if !self.eat_keyword("prefalign") {
            return Ok(false);
        }
        let bytes = self.parenthesized(Self::alignment_value)?.bytes().to_string();
        let mut list = self.cx.call_attrs(header.attributes).clone();
        list.function = self.cx.with_attr(list.function, string_attribute("prefalign", &bytes));
        header.attributes = self.cx.attr_list(list);
        Ok(true)
    }

    /// Reads the `dynamic, float: preservesign|ieee` of a `denormal_fpenv`.
    pub fn denormal_environment(&mut self, attrs: &mut Vec<Attr>) -> Parsed<()> {
        let has_general = !self.rest().starts_with(b"float");
        let general = if has_general { self.denormals()? } else { DEFAULT_DENORMALS.to_owned() };
        if general != DEFAULT_DENORMALS {
            attrs.push(string_attribute("denormal-fp-math", &general));
        }
        if !has_general || self.eat(b',') {
            if self.eat_prefix(&[("float", ())])?.is_none() {
                return Err(self.expected("'float:'"));
            }
            let single = self.denormals()?;
            if single != general {
                attrs.push(string_attribute("denormal-fp-math-f32", &single));
            }
        }
        Ok(())
    }

    /// Reads the mode of results, and that of operands if it is another.
    fn denormals(&mut self) -> Parsed<String> {
        let mode = |parser: &mut Self| {
            let what = "'ieee', 'preservesign', 'positivezero' or 'dynamic'";
            parser.expect_one_of(what, |word| value_of(DENORMAL_MODES, word))
        };
        let output = mode(self)?;
        let input = if self.eat(b'|') { mode(self)? } else { output };
        Ok(format!("{output},{input}"))
    }
}

/// Passes the `(target_cpu: "x86-64")` after `module asm`, and returns the warning for it.
pub fn skip_assembly_properties(cursor: &mut Cursor) -> Parsed<Option<Fault>> {
    let at = cursor.at;
    if !cursor.eat(b'(') {
        return Ok(None);
    }
    let mut is_first = true;
    while cursor.next_item(std::mem::take(&mut is_first), b')')? {
        let name = cursor.word();
        if !matches!(name, b"target_features" | b"target_cpu") {
            fail!(cursor.at, "the properties of 'module asm' are target_features and target_cpu");
        }
        cursor.advance(name.len());
        cursor.expect(b':')?;
        cursor.string()?;
    }
    Ok(Some(Fault::new(at, "the properties of 'module asm' are new in LLVM 23, and are left out")))
}
