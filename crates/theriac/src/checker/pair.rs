//! Which functions are compared.

use std::fmt;

use theriac_ir::{Function, Module};
use theriac_text::{constant_to_string, function_to_string, type_to_string};
use theriac_verify::{Side, same_signatures};

use crate::Error;

/// Picks the pairs in one module or two, as `theriac verify` does.
///
/// ```
/// use theriac::{Checker, Module, Selection, Verdict};
///
/// let before = Module::parse("a.ll", "define i8 @f(i8 %x) {\n  %r = mul i8 %x, 2\n  ret i8 %r\n}")?;
/// let after = Module::parse("b.ll", "define i8 @f(i8 %x) {\n  %r = shl i8 %x, 1\n  ret i8 %r\n}")?;
/// let pairs = Selection::default().find(&before, Some(&after), |warning| eprintln!("{warning}"))?;
/// assert_eq!(pairs[0].names(), ["@f", "@f"]);
/// assert_eq!(Checker::new().check_pair(pairs[0]).verdict, Verdict::Correct);
/// # Ok::<(), theriac::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Selection {
    /// As `-func`: only these functions, unless there are none.
    pub functions: Vec<String>,
    /// As `-src-fn`: the name of the one source.
    pub source: Option<String>,
    /// As `-tgt-fn`: the name of the one target.
    pub target: Option<String>,
}

/// A source and a target function. It displays as the two, with `=>` between them.
#[derive(Clone, Copy)]
pub struct Pair<'a> {
    pub(crate) source: Side<'a>,
    pub(crate) target: Side<'a>,
}

impl<'a> Pair<'a> {
    /// Each side is a module and the name of a function in it. It is an error if one is not
    /// defined, or if their signatures differ, unless they are two versions of a local function.
    pub fn new(
        source: (&'a crate::Module, &str),
        target: (&'a crate::Module, &str),
    ) -> Result<Pair<'a>, Error> {
        let side = |(module, name): (&'a crate::Module, &str)| {
            named(&module.ir, name.as_bytes())
                .ok_or_else(|| missing(&module.ir, name.as_bytes(), ""))
        };
        Pair { source: side(source)?, target: side(target)? }.comparable()
    }

    /// The source and the target as the IR spells them, such as `@f`.
    pub fn names(&self) -> [String; 2] {
        [self.source, self.target].map(spelled)
    }

    /// Whether the two have one name, or neither has any.
    pub fn has_one_name(&self) -> bool {
        name(self.source) == name(self.target)
    }

    fn comparable(self) -> Result<Pair<'a>, Error> {
        // An optimizer may change the signature of a local function, and that pair gets a verdict.
        let is_local = |side: Side| side.view().global().linkage.is_local();
        if same_signatures(self.source, self.target)
            || self.has_one_name() && is_local(self.source) && is_local(self.target)
        {
            return Ok(self);
        }
        let [source, target] = [self.source, self.target].map(|side| {
            let ty = type_to_string(side.view().cx, side.view().global().value_type);
            format!("{} is {ty}", spelled(side))
        });
        Err(Error::new(format_args!("the signatures differ: {source}, but {target}"), None))
    }
}

impl fmt::Display for Pair<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [source, target] = [self.source, self.target].map(|x| function_to_string(x.view()));
        write!(out, "{}=>\n{}", source.trim_start(), target.trim_start())
    }
}

impl fmt::Debug for Pair<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_tuple("Pair").field(&self.names()).finish()
    }
}

/// As the IR spells it: `@f`, `@"a b"` or `@0`.
pub(crate) fn spelled(side: Side) -> String {
    constant_to_string(&side.module.context, side.function.id().into())
}

pub(crate) fn name(side: Side<'_>) -> &[u8] {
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

fn missing(module: &Module, name: &[u8], why: &str) -> Error {
    let defined: Vec<String> = sides(module).take(8).map(spelled).collect();
    let listed = match module.functions.len() {
        0 => "no function".to_owned(),
        1..=8 => defined.join(", "),
        _ => defined.join(", ") + " and more",
    };
    let (file, name) = (&module.context.identifier, String::from_utf8_lossy(name));
    Error::new(
        format_args!("'{file}' has no definition of @{name}{why}; it defines {listed}"),
        None,
    )
}

fn plain(name: &str) -> &[u8] {
    name.strip_prefix('@').unwrap_or(name).as_bytes()
}

impl Selection {
    /// Finds at least one pair: `@src` and `@tgt` in one module, or the functions of one name in
    /// two. `warn` is told of each function that only the first defines.
    pub fn find<'a>(
        &self,
        first: &'a crate::Module,
        second: Option<&'a crate::Module>,
        warn: impl FnMut(String),
    ) -> Result<Vec<Pair<'a>>, Error> {
        let (first, second) = (&first.ir, second.map(|module| &module.ir));
        if let Some(name) = self.functions.iter().find(|name| named(first, plain(name)).is_none()) {
            return Err(missing(first, plain(name), ", which -func names"));
        }
        let pairs = match second {
            _ if self.source.is_some() || self.target.is_some() => {
                let side = |module, given: &Option<String>, usual| {
                    let name = plain(given.as_deref().unwrap_or(usual));
                    named(module, name).ok_or_else(|| missing(module, name, ""))
                };
                vec![Pair {
                    source: side(first, &self.source, "src")?,
                    target: side(second.unwrap_or(first), &self.target, "tgt")?,
                }]
            }
            Some(second) => self.by_name(first, second, warn)?,
            None => self.by_prefix(first)?,
        };
        if pairs.is_empty() {
            let hint = match second {
                Some(_) => "no function is defined in both modules",
                None => "no function is called @src; give @src and @tgt, two files, or -passes",
            };
            return Err(Error::new(
                format_args!("nothing to check in '{}': {hint}", first.context.identifier),
                None,
            ));
        }
        pairs.into_iter().map(Pair::comparable).collect()
    }

    /// Whether it names no function.
    pub fn takes_all(&self) -> bool {
        self.functions.is_empty() && self.source.is_none() && self.target.is_none()
    }

    fn wants(&self, side: Side) -> bool {
        let is_meant = |wanted| wanted == name(side) || has_number(side, wanted);
        self.functions.is_empty() || self.functions.iter().map(|wanted| plain(wanted)).any(is_meant)
    }

    fn by_name<'a>(
        &self,
        first: &'a Module,
        second: &'a Module,
        mut warn: impl FnMut(String),
    ) -> Result<Vec<Pair<'a>>, Error> {
        let mut unnamed = sides(second).filter(|&side| name(side).is_empty());
        let (mut pairs, mut alone) = (Vec::new(), Vec::new());
        for source in sides(first) {
            match if name(source).is_empty() { unnamed.next() } else { named(second, name(source)) }
            {
                _ if !self.wants(source) => {}
                Some(target) => pairs.push(Pair { source, target }),
                None if self.functions.is_empty() => alone.push(source),
                None => return Err(missing(second, name(source), ", which -func names")),
            }
        }
        if let (true, Some(source), Some(target)) =
            (pairs.is_empty(), named(first, b"src"), named(second, b"tgt"))
        {
            return Ok(vec![Pair { source, target }]);
        }
        // A function that no other module can need is checked where it was expanded.
        alone.retain(|side| !side.view().global().linkage.is_discardable_if_unused());
        for source in alone {
            let (function, file) = (spelled(source), &second.context.identifier);
            warn(format!("{function} is not checked: '{file}' does not define it"));
        }
        Ok(pairs)
    }

    fn by_prefix<'a>(&self, module: &'a Module) -> Result<Vec<Pair<'a>>, Error> {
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
