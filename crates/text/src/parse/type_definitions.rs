//! Reads definitions of the form `%name = type …`.

use theriac_ir::{Context, Type, TypeData, TypeDepths};

use super::cursor::Name;
use super::outline::Span;
use super::parser::{Parser, Symbols};
use crate::error::{Fault, Parsed, fail};
use crate::limits;

pub fn read(cx: &Context, symbols: &mut Symbols<'_>, spans: &[Span]) -> Parsed<()> {
    // Structs are named first, since anything may refer to a later one.
    let (mut structs, mut aliases) = (Vec::new(), Vec::new());
    symbols.types.reserve(spans.len());
    for span in spans {
        let mut parser = Parser::new(cx, symbols, span.start);
        let name = parser.name()?;
        parser.expect(b'=')?;
        if !parser.eat_keyword("type") {
            return Err(parser.expected("'type' (an instruction must be inside a 'define')"));
        }
        let body = parser.at;
        if parser.open_struct().is_none() && !parser.is_at("opaque") {
            aliases.push((span, name, body));
            continue;
        }
        let ty = cx.intern_type(match &name {
            Name::Text(text) => TypeData::Named { name: text[..].into(), numbered: false },
            Name::Number(_) => {
                TypeData::Named { name: name.to_string().as_bytes().into(), numbered: true }
            }
        });
        define(symbols, span, name, ty)?;
        structs.push((span, ty, body));
    }
    let (mut defined, mut alias_depths) = (Vec::new(), TypeDepths::default());
    for (span, name, body) in aliases {
        let mut parser = Parser::new(cx, symbols, body);
        let ty = parser.ty()?;
        parser.finish(span)?;
        define(symbols, span, name, ty)?;
        // The depth is checked at once, since a message that names the type recurses through it.
        alias_depths.check(cx, ty).map_err(|cause| Fault::new(span.start, cause))?;
        check_spelt_size(cx, span.start, ty)?;
        defined.push((span.start, ty));
    }
    let mut parser = Parser::new(cx, symbols, 0);
    for (span, ty, body) in structs {
        parser.at = body;
        match parser.struct_body()? {
            Some(body) => drop(cx.set_struct_body(ty, body)),
            None => parser.expect_keyword("opaque")?,
        }
        parser.finish(span)?;
        defined.push((span.start, ty));
    }
    symbols.has_all_types = true;
    let mut depths = TypeDepths::default();
    defined
        .into_iter()
        .try_for_each(|(at, ty)| depths.check(cx, ty).map_err(|cause| Fault::new(at, cause)))
}

fn define<'t>(symbols: &mut Symbols<'t>, span: &Span, name: Name<'t>, ty: Type) -> Parsed<()> {
    if symbols.types.insert(name.clone(), ty).is_some() {
        fail!(span.start, "redefinition of type '%{name}'");
    }
    Ok(())
}

/// Limits the expanded size of a name for a non-struct type, which can double with each definition.
fn check_spelt_size(cx: &Context, at: usize, ty: Type) -> Parsed<()> {
    let mut pending = vec![ty];
    for _ in 0..limits::ALIAS_SIZE {
        let Some(ty) = pending.pop() else { return Ok(()) };
        pending.extend(cx.inner_types(ty));
    }
    fail!(at, "this name stands for more types than the limit of {}", limits::ALIAS_SIZE)
}
