//! The lines in which opt says which pass it runs, and on what.

/// How `-print-pass-numbers` starts a line.
pub const RUNNING: &str = " Running pass ";

/// What a pass worked on.
#[derive(PartialEq, Debug)]
pub enum Unit {
    /// One function, or a loop of it.
    Function(String),
    EachFunction,
    /// The module, or a component of its call graph.
    Module,
    /// The module, which may be as it was.
    PerhapsModule,
}

impl Unit {
    /// The unit that opt's log calls this.
    pub fn named(unit: &str) -> Unit {
        let of_loop = unit.strip_prefix("loop %").and_then(|rest| rest.split_once(" in function "));
        match unit.starts_with(['[', '(']) {
            true => Unit::Module,
            false => Unit::Function(of_loop.map_or(unit, |(_, function)| function).into()),
        }
    }
}

pub struct PassRun<'l> {
    pub number: u64,
    pub class: &'l str,
    pub unit: &'l str,
}

/// The run that a line of `-print-pass-numbers` announces.
pub fn pass_run(banner: &str) -> Option<PassRun<'_>> {
    let (number, rest) = banner.strip_prefix(RUNNING)?.split_once(' ')?;
    let (class, unit) = rest.split_once(" on ")?;
    Some(PassRun { number: number.parse().ok()?, class, unit })
}

/// The first line of a piece of opt's log, and the rest.
pub fn split_banner(piece: &[u8]) -> (String, &[u8]) {
    let end = piece.iter().position(|&byte| byte == b'\n').unwrap_or(piece.len());
    (String::from_utf8_lossy(&piece[..end]).into_owned(), &piece[end..])
}

/// The class of the pass and its unit, if the banner announces the IR after a change.
pub fn announced(banner: &str) -> Option<(&str, Unit)> {
    let text = banner.trim_start_matches("; ").strip_prefix("*** IR Dump After ")?;
    let text = text.strip_suffix(" ***").filter(|text| !text.ends_with(" because no change"))?;
    let (class, unit) = text.trim_end_matches(" (invalidated)").split_once(" on ")?;
    let class = class.trim_start_matches(|x: char| x.is_ascii_digit()).trim_start_matches('-');
    Some((class, Unit::named(unit)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn banners_name_a_class_and_a_unit() {
        let function = |name: &str| Unit::Function(name.into());
        for (banner, expected) in [
            ("*** IR Dump After A on [module] ***", Some(("A", Unit::Module))),
            ("; *** IR Dump After 12-A on (f, g) ***", Some(("A", Unit::Module))),
            ("; *** IR Dump After 3-A on f on g ***", Some(("A", function("f on g")))),
            (
                "; *** IR Dump After A on loop %l in function f (invalidated) ***",
                Some(("A", function("f"))),
            ),
            ("*** IR Dump After A on f omitted because no change ***", None),
            ("*** IR Dump At Start ***", None),
        ] {
            assert_eq!(announced(banner), expected, "{banner}");
        }
    }
}
