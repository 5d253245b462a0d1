//! A pair as one small module with `@src` and `@tgt`, wherever its two functions came from.

use std::collections::HashSet;

use theriac_explore::{PairModule, isolate};
use theriac_ir::Module;
use theriac_text::{constant_to_string, type_to_string};
use theriac_verify::Side;

/// The text of a module, without the lines that name its file.
pub fn module_text(module: &Module) -> String {
    let is_kept = |line: &&str| {
        !["; ModuleID", "source_filename", "; Function Attrs"]
            .iter()
            .any(|start| line.starts_with(start))
    };
    theriac_text::to_string(module)
        .split_inclusive('\n')
        .filter(is_kept)
        .collect::<String>()
        .trim_start()
        .to_owned()
}

pub fn text(joined: &PairModule) -> String {
    module_text(&joined.finished())
}

/// One function with what it needs, under a new name. Calls of itself keep the old one.
fn renamed(side: Side, name: &str) -> String {
    let mut module = isolate(side.module, &[side.function.id()]);
    module.functions[0].make_names_unique();
    module.declare_missing();
    let cx = &module.context;
    let old = constant_to_string(cx, side.function.id().into());
    let text = module_text(&module);
    let Some(start) = text
        .match_indices("define ")
        .map(|found| found.0)
        .find(|&at| at == 0 || text[..at].ends_with('\n'))
    else {
        return text;
    };
    let mut text =
        [&text[..start], &text[start..].replacen(&format!("{old}("), &format!("@{name}("), 1)]
            .concat();
    let is_mentioned = text
        .match_indices(&old)
        .any(|(at, _)| !text[at + old.len()..].starts_with(is_name_character));
    if is_mentioned && old != format!("@{name}") {
        let signature = cx.signature(side.view().global().value_type).expect("a function type");
        let mut parameters: Vec<String> =
            signature.params.iter().map(|&ty| type_to_string(cx, ty)).collect();
        parameters.extend(signature.variadic.then(|| "...".into()));
        text += &format!(
            "declare {} {old}({})\n",
            type_to_string(cx, signature.result),
            parameters.join(", ")
        );
    }
    text
}

fn is_name_character(character: char) -> bool {
    character.is_ascii_alphanumeric() || "$._-".contains(character)
}

/// Puts a digit before the number of each attribute group and metadata node, so that those of two
/// modules cannot clash.
fn renumbered(text: &str, digit: char) -> String {
    let (mut result, mut is_quoted) = (String::with_capacity(text.len()), false);
    for (at, character) in text.char_indices() {
        result.push(character);
        is_quoted ^= character == '"';
        if !is_quoted
            && matches!(character, '#' | '!')
            && text[at + 1..].starts_with(|next: char| next.is_ascii_digit())
        {
            result.push(digit);
        }
    }
    result
}

/// What a top-level line declares, if the other module may declare it too.
fn declared(line: &str) -> Option<&str> {
    match line.strip_prefix("declare ") {
        Some(rest) => {
            let name = &rest[rest.find('@')?..];
            let end = if let Some(quoted) = name.strip_prefix("@\"") {
                quoted.find('"')? + 3
            } else {
                name.find('(')?
            };
            Some(&name[..end])
        }
        None if line.starts_with(['@', '%']) || line.starts_with("target ") => {
            line.split(" = ").next()
        }
        None => None,
    }
}

/// `None` if the two cannot share a module. Where both declare a name, the source's declaration
/// counts, so the result may not be wrong where the original is: check it.
pub fn of(source: Side, target: Side) -> Option<PairModule> {
    let text = if std::ptr::eq(source.module, target.module) {
        text(&PairModule::new(source.module, source.function.id(), target.function.id()))
    } else {
        let (first, second) =
            (renumbered(&renamed(source, "src"), '1'), renumbered(&renamed(target, "tgt"), '2'));
        let known: HashSet<&str> = first.lines().filter_map(declared).collect();
        let rest = second
            .split_inclusive('\n')
            .filter(|line| declared(line).is_none_or(|name| !known.contains(name)));
        std::iter::once(&*first).chain(rest).collect()
    };
    // Reading it anew leaves behind the tables of a large module, which every copy would carry.
    let module = theriac_text::parse("pair", text.as_bytes()).ok()?;
    let names: [&[u8]; 2] = match std::ptr::eq(source.module, target.module) {
        true => [&source.view().global().name, &target.view().global().name],
        false => [b"src", b"tgt"],
    };
    let [source, target] = names.map(|name| module.context.global_named(name));
    Some(PairModule { source: source?, target: target?, module })
}

/// The lines that differ, with `-` and `+`, among two lines of context.
pub fn diff(before: &str, after: &str) -> String {
    let patch = similar::TextDiff::from_lines(before, after);
    let lines = patch.unified_diff().context_radius(2).to_string();
    lines
        .split_inclusive('\n')
        .map(|line| match line {
            " \n" => "\n",
            _ if line.starts_with("@@") => "@@\n",
            _ => line,
        })
        .collect()
}
