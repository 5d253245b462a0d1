//! The module to run, with a function added that calls the chosen one on the user's arguments.

use theriac_base::Float;
use theriac_interp::{Val, show_constant};
use theriac_ir::{Context, Function, Module, Type, View};
use theriac_text::{constant_to_string, type_to_string};

use crate::Error;

const ENTRY: &str = "theriac run";

/// A module, with a function of it and the arguments to call that with.
#[derive(Clone)]
pub struct Program {
    pub(super) module: Module,
}

fn refusal(why: String) -> Error {
    Error::new(why, None)
}

fn chosen<'m>(module: &'m Module, file: &str, name: Option<&str>) -> Result<&'m Function, Error> {
    let found = match (name, &module.functions[..]) {
        (None, [only]) => Some(only),
        _ => module.function_named(name.unwrap_or("main").trim_start_matches('@').as_bytes()),
    };
    found.ok_or_else(|| {
        let spell = |function: &Function| constant_to_string(&module.context, function.id().into());
        let mut defined: Vec<String> = module.functions.iter().take(10).map(spell).collect();
        defined.extend((module.functions.len() > 10).then(|| "...".into()));
        let defined = if defined.is_empty() { "none".into() } else { defined.join(", ") };
        refusal(match name {
            Some(name) => {
                format!("'{file}' does not define a function '{name}'; it defines {defined}")
            }
            None => format!("name a function of '{file}' with --func; it defines {defined}"),
        })
    })
}

/// LLVM reads only floats that are exact, and silently wraps integers that are too large.
fn spell_argument(cx: &Context, ty: Type, text: &str) -> Result<String, String> {
    if let Some(float) = ty
        .float_kind()
        .filter(|_| !text.starts_with("0x"))
        .and_then(|kind| Float::parse(kind, text))
    {
        return Ok(show_constant(
            cx,
            &Val::Bits(float.to_apint()),
            ty,
            &|_| String::new(),
            &|_| String::new(),
        ));
    }
    if let Some(width) = ty.int_width().filter(|&width| width < 127)
        && let Ok(number) = text.parse::<i128>()
        && !(-(1 << (width - 1))..1 << width).contains(&number)
    {
        return Err(format!("it does not fit in {width} bits"));
    }
    Ok(text.into())
}

impl Program {
    /// Reads the IR in `text`, which may be bitcode; `file` is for messages. Without a `name`, the
    /// function is `main` or the only one.
    ///
    /// Each argument is an LLVM constant without its type, or `&TYPE VALUE` for a
    /// pointer to a new object.
    pub fn new(
        file: &str,
        text: impl AsRef<[u8]>,
        name: Option<&str>,
        arguments: &[&str],
    ) -> Result<Program, Error> {
        let module = crate::Module::parse(file, &text)?.ir;
        // The call is added as text.
        let is_bitcode = theriac_bitcode::is_bitcode(text.as_ref());
        let printed = is_bitcode.then(|| theriac_text::to_string(&module));
        let source = printed.as_ref().map_or(text.as_ref(), String::as_bytes);
        let view = View::new(&module.context, chosen(&module, file, name)?);
        let (cx, callee) = (view.cx, constant_to_string(view.cx, view.id().into()));
        let types: Vec<Type> = view.arguments().map(|argument| view.ty(argument)).collect();
        if types.len() != arguments.len() {
            let listed: Vec<String> = types.iter().map(|&ty| type_to_string(cx, ty)).collect();
            let (listed, given) = (listed.join(", "), arguments.len());
            return Err(refusal(format!(
                "{callee} takes ({listed}), but the number of arguments is {given}"
            )));
        }
        let refuse = |index: usize, why: &str| {
            let ty = type_to_string(cx, types[index]);
            refusal(format!(
                "argument {}, '{}', is not a constant of type {ty}: {why}",
                index + 1,
                arguments[index]
            ))
        };
        // For each argument, what it adds to the module and how the call spells it.
        let mut parts = Vec::new();
        for (index, (&ty, text)) in types.iter().zip(arguments).enumerate() {
            let name = format!("@argument.{}", index + 1);
            let (object, value) = match text.strip_prefix('&') {
                Some(contents) => (format!("{name} = global {contents}, align 64\n"), name),
                None => (
                    String::new(),
                    spell_argument(cx, ty, text).map_err(|why| refuse(index, &why))?,
                ),
            };
            parts.push((object, format!("{} {value}", type_to_string(cx, ty))));
        }
        let with = |addition: String| {
            theriac_text::parse(file, &[source, &b"\n"[..], addition.as_bytes()].concat())
        };
        let objects: String = parts.iter().map(|part| &*part.0).collect();
        let values: Vec<&str> = parts.iter().map(|part| &*part.1).collect();
        let (result, signature) =
            (type_to_string(cx, view.result_type()), type_to_string(cx, view.global().value_type));
        let (name, returned) =
            if view.result_type() == Type::VOID { ("", "") } else { ("%result = ", " %result") };
        let call = format!(
            "call cc {} {signature} {callee}({})",
            view.header().calling_convention,
            values.join(", ")
        );
        let whole = with(format!(
            "{objects}define {result} @\"{ENTRY}\"() {{\n{name}{call}\nret {result}{returned}\n}}\n"
        ));
        whole.map(|module| Program { module }).map_err(|error| {
            let alone = parts.iter().enumerate().find_map(|(index, (object, value))| {
                let error = with(format!(
                    "{object}define void @\"{ENTRY}\"() {{\nfreeze {value}\nret void\n}}\n"
                ))
                .err()?;
                Some(refuse(index, &error.message))
            });
            alone
                .unwrap_or_else(|| refusal(format!("{callee} cannot be called: {}", error.message)))
        })
    }

    pub(super) fn entry(&self) -> &Function {
        self.module.function_named(ENTRY.as_bytes()).expect("it was added")
    }
}
