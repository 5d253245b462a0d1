//! What must hold of the text of the built-in rule files.

use theriac_builtin_rules::BUILTIN_SOURCES;

/// In a pattern, a name that nothing defines is a variable. A new definition without parameters
/// would turn that of a user's rule into a constant, so it needs a new version of the format.
#[test]
fn the_prelude_gains_no_bare_names() {
    let words = BUILTIN_SOURCES[0].text.lines().map(|line| line.split(' '));
    let bare = words.filter_map(|words| match words.take(3).collect::<Vec<_>>()[..] {
        ["def" | "pattern", name, "="] if !name.contains('(') => Some(name),
        _ => None,
    });
    assert_eq!(
        bare.collect::<Vec<_>>().join(" "),
        "int_max nans infinities zeros minus_zero below_zero negatives positives any_class infinity"
    );
}

#[test]
fn lines_fit_in_100_columns() {
    let mut too_long = Vec::new();
    for source in BUILTIN_SOURCES {
        let long = (1..).zip(source.text.lines()).filter(|(_, line)| line.chars().count() > 100);
        too_long.extend(long.map(|(number, _)| format!("{}:{number}", source.name)));
    }
    assert!(too_long.is_empty(), "break these lines, best after `=>`: {too_long:#?}");
}
