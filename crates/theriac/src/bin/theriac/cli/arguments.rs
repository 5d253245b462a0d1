//! LLVM's tools take `-flag`, `--flag` and `-flag=true` alike. This rewrites them for clap.

use clap::{Arg, Command};
use std::ffi::OsString;
use std::path::Path;

/// An amount of memory. A plain number is MiB.
pub fn bytes(text: &str) -> Result<usize, &'static str> {
    let (digits, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit()).unwrap_or(text.len()));
    let shift = match unit.to_ascii_lowercase().as_str() {
        "k" | "kb" | "kib" => Some(10),
        "" | "m" | "mb" | "mib" => Some(20),
        "g" | "gb" | "gib" => Some(30),
        _ => None,
    };
    let size = digits
        .parse::<usize>()
        .ok()
        .zip(shift)
        .and_then(|(count, shift)| count.checked_mul(1 << shift));
    size.filter(|&size| size > 0).ok_or("expected a size such as 512M or 4G")
}

/// The command that the binary acts as under another tool's name, as in `opt` or `opt-22`.
fn impersonated(program: &OsString) -> Option<&'static [&'static str]> {
    let name = Path::new(program).file_stem()?.to_str()?;
    match name.trim_end_matches(|c: char| c.is_ascii_digit()).trim_end_matches('-') {
        "opt" => Some(&["theriac", "opt"]),
        "alive-tv" => Some(&["theriac", "verify", "--llvm-passes"]),
        _ => None,
    }
}

fn find_option<'a>(command: &'a Command, name: &str) -> Option<&'a Arg> {
    command.get_arguments().find(|option| {
        let is_short = option.get_short().is_some_and(|short| name.chars().eq([short]));
        is_short
            || option.get_long() == Some(name)
            || option.get_all_aliases().is_some_and(|all| all.contains(&name))
    })
}

pub fn in_clap_style(grammar: &Command, mut arguments: Vec<OsString>) -> Vec<OsString> {
    if let Some(words) = arguments.first().and_then(impersonated) {
        arguments.splice(..1, words.iter().map(OsString::from));
    }
    let subcommand = arguments.get(1).and_then(|name| grammar.find_subcommand(name));
    let command = subcommand.unwrap_or(grammar);
    if matches!(command.get_name(), "cc" | "c++") {
        // All that follows is clang's to read.
        arguments.insert(2, "--".into());
        return arguments;
    }
    let mut rest = arguments.into_iter();
    let mut rewritten: Vec<OsString> = rest.next().into_iter().collect();
    while let Some(argument) = rest.next() {
        if argument == "--" {
            rewritten.extend([argument].into_iter().chain(rest));
            break;
        }
        let flag =
            argument.to_str().and_then(|text| text.strip_prefix("--").or(text.strip_prefix('-')));
        let Some(flag) = flag.filter(|flag| flag.starts_with(|c: char| c.is_ascii_alphabetic()))
        else {
            rewritten.push(argument);
            continue;
        };
        let (name, value) =
            flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
        let Some(option) = find_option(command, name) else {
            // `-j4`, `-Os` and `-h` are clap's to read. With two dashes it reports the rest by name.
            let is_short =
                matches!(name, "Os" | "Oz") || name[1..].bytes().all(|byte| byte.is_ascii_digit());
            rewritten.push(format!("{}{flag}", if is_short { "-" } else { "--" }).into());
            continue;
        };
        let mut spelling = OsString::from(
            option.get_long().map_or(format!("-{name}"), |long| format!("--{long}")),
        );
        let takes_value = option.get_action().takes_values();
        let value = match value {
            Some("false" | "False" | "FALSE" | "0") if !takes_value => continue,
            Some("true" | "True" | "TRUE" | "1") if !takes_value => None,
            // Joined to its flag, a value may start with a dash: `-mattr -popcnt`.
            None if takes_value && !option.is_require_equals_set() => rest.next(),
            value => value.map(OsString::from),
        };
        if let Some(value) = value {
            spelling.extend(["=".as_ref(), value.as_os_str()]);
        }
        rewritten.push(spelling);
    }
    rewritten
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::ArgAction;

    fn rewrite(line: &str) -> String {
        let opt = Command::new("opt")
            .arg(Arg::new("text").short('S').action(ArgAction::SetTrue))
            .arg(Arg::new("stats").long("stats").action(ArgAction::SetTrue))
            .arg(Arg::new("passes").long("passes").short('p'))
            .arg(Arg::new("mattr").long("mattr"))
            .arg(Arg::new("jobs").short('j'));
        let words = in_clap_style(
            &Command::new("theriac").subcommand(opt),
            line.split(' ').map(OsString::from).collect(),
        );
        words.iter().map(|word| word.to_string_lossy()).collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn one_dash_or_two() {
        assert_eq!(
            rewrite("theriac opt --S -passes=dce -p gvn -j1 - -5"),
            "theriac opt -S --passes=dce --passes=gvn -j1 - -5"
        );
        assert_eq!(
            rewrite("theriac opt -mattr -popcnt -nonsense -- -stats"),
            "theriac opt --mattr=-popcnt --nonsense -- -stats"
        );
        assert_eq!(rewrite("theriac opt -stats=false -stats=1"), "theriac opt --stats");
    }

    #[test]
    fn the_programs_name_picks_the_subcommand() {
        assert_eq!(rewrite("/bin/opt-22 -stats"), "theriac opt --stats");
        assert_eq!(rewrite("alive-tv pair.ll"), "theriac verify --llvm-passes pair.ll");
    }
}
