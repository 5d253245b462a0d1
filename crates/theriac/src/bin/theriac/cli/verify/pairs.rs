//! Which functions are compared.

use theriac_ir::{Function, Module};
use theriac_text::{constant_to_string, type_to_string};
use theriac_verify::{Side, same_signatures};

use crate::cli::Failure;
use crate::cli::failure::to_stderr;

#[derive(clap::Args)]
pub struct Selection {
    /// Check only this function; may be repeated
    #[arg(long, value_name = "NAME", action = clap::ArgAction::Append)]
    func: Vec<String>,
    /// The name of the source function [default: src]
    #[arg(long, value_name = "NAME")]
    src_fn: Option<String>,
    /// The name of the target function [default: tgt]
    #[arg(long, value_name = "NAME")]
    tgt_fn: Option<String>,
}

#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub source: Side<'a>,
    pub target: Side<'a>,
}

/// As the IR spells it: `@f`, `@"a b"` or `@0`.
pub fn spelled(side: Side) -> String {
    constant_to_string(&side.module.context, side.function.id().into())
}

pub fn name(side: Side<'_>) -> &[u8] {
    &side.view().global().name
}

fn sides(module: &Module) -> impl Iterator<Item = Side<'_>> {
    module.functions.iter().map(move |function: &Function| Side { module, function })
}

fn named<'a>(module: &'a Module, name: &[u8]) -> Option<Side<'a>> {
    let found = module.function_named(name).map(|function| Side { module, function });
    let is_number = name.iter().all(u8::is_ascii_digit);
    found.or_else(|| is_number.then(|| sides(module).find(|&side| has_number(side, name)))?)
}

/// Whether it is an unnamed function, such as `@0`, with these digits.
fn has_number(side: Side, digits: &[u8]) -> bool {
    name(side).is_empty() && spelled(side).as_bytes()[1..] == *digits
}

fn missing(module: &Module, name: &[u8], why: &str) -> Failure {
    let defined: Vec<String> = sides(module).take(8).map(spelled).collect();
    let listed = match module.functions.len() {
        0 => "no function".to_owned(),
        1..=8 => defined.join(", "),
        _ => defined.join(", ") + " and more",
    };
    let (file, name) = (&module.context.identifier, String::from_utf8_lossy(name));
    Failure::new(format_args!("'{file}' has no definition of @{name}{why}; it defines {listed}"))
}

fn plain(name: &str) -> &[u8] {
    name.strip_prefix('@').unwrap_or(name).as_bytes()
}

impl Selection {
    /// At least one pair, each of two functions of one type.
    pub fn find<'a>(
        &self,
        first: &'a Module,
        second: Option<&'a Module>,
    ) -> Result<Vec<Pair<'a>>, Failure> {
        if let Some(name) = self.func.iter().find(|name| named(first, plain(name)).is_none()) {
            return Err(missing(first, plain(name), ", which -func names"));
        }
        let pairs = match second {
            _ if self.src_fn.is_some() || self.tgt_fn.is_some() => {
                let side = |module, given: &Option<String>, usual| {
                    let name = plain(given.as_deref().unwrap_or(usual));
                    named(module, name).ok_or_else(|| missing(module, name, ""))
                };
                vec![Pair {
                    source: side(first, &self.src_fn, "src")?,
                    target: side(second.unwrap_or(first), &self.tgt_fn, "tgt")?,
                }]
            }
            Some(second) => self.by_name(first, second)?,
            None => self.by_prefix(first)?,
        };
        if pairs.is_empty() {
            let hint = match second {
                Some(_) => "no function is defined in both modules",
                None => "no function is called @src; give @src and @tgt, two files, or -passes",
            };
            return Err(Failure::new(format_args!(
                "nothing to check in '{}': {hint}",
                first.context.identifier
            )));
        }
        match pairs.iter().find(|pair| !same_signatures(pair.source, pair.target)) {
            Some(pair) => {
                let [source, target] = [pair.source, pair.target].map(|side| {
                    format!(
                        "{} is {}",
                        spelled(side),
                        type_to_string(side.view().cx, side.view().global().value_type)
                    )
                });
                Err(Failure::new(format_args!("the signatures differ: {source}, but {target}")))
            }
            None => Ok(pairs),
        }
    }

    /// Whether no flag names a function.
    pub fn takes_all(&self) -> bool {
        self.func.is_empty() && self.src_fn.is_none() && self.tgt_fn.is_none()
    }

    fn wants(&self, side: Side) -> bool {
        let is_meant = |wanted| wanted == name(side) || has_number(side, wanted);
        self.func.is_empty() || self.func.iter().map(|wanted| plain(wanted)).any(is_meant)
    }

    fn by_name<'a>(&self, first: &'a Module, second: &'a Module) -> Result<Vec<Pair<'a>>, Failure> {
        let mut unnamed = sides(second).filter(|&side| name(side).is_empty());
        let (mut pairs, mut alone) = (Vec::new(), Vec::new());
        for source in sides(first) {
            match if name(source).is_empty() { unnamed.next() } else { named(second, name(source)) }
            {
                _ if !self.wants(source) => {}
                Some(target) => pairs.push(Pair { source, target }),
                None if self.func.is_empty() => alone.push(source),
                None => return Err(missing(second, name(source), ", which -func names")),
            }
        }
        if let (true, Some(source), Some(target)) =
            (pairs.is_empty(), named(first, b"src"), named(second, b"tgt"))
        {
            return Ok(vec![Pair { source, target }]);
        }
        for source in alone {
            let (function, file) = (spelled(source), &second.context.identifier);
            to_stderr(&format!(
                "theriac: warning: {function} is not checked: '{file}' does not define it\n"
            ));
        }
        Ok(pairs)
    }

    fn by_prefix<'a>(&self, module: &'a Module) -> Result<Vec<Pair<'a>>, Failure> {
        let mut pairs = Vec::new();
        for (own, other) in [("src", "tgt"), ("tgt", "src")] {
            for side in sides(module).filter(|&side| self.wants(side)) {
                let Some(suffix) = name(side).strip_prefix(own.as_bytes()) else { continue };
                let partner = [other.as_bytes(), suffix].concat();
                match named(module, &partner) {
                    Some(target) if own == "src" => pairs.push(Pair { source: side, target }),
                    None if suffix.first().is_none_or(|first| !first.is_ascii_alphabetic()) => {
                        return Err(missing(
                            module,
                            &partner,
                            &format!(" to go with {}", spelled(side)),
                        ));
                    }
                    _ => {}
                }
            }
        }
        Ok(pairs)
    }
}
