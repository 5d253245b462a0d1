//! Finding LLVM's programs, and reading their flags.

use std::path::PathBuf;

use super::Failure;

/// The one version whose bitcode we both read and write.
pub const VERSION: &str = "22";

fn all_in_path(name: &str) -> impl Iterator<Item = PathBuf> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let paths: Vec<PathBuf> =
        std::env::split_paths(&folders).map(|folder| folder.join(name)).collect();
    paths.into_iter().filter(|path| path.is_file())
}

fn chosen_by(variable: &str) -> Option<PathBuf> {
    std::env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from)
}

pub fn clang() -> Result<PathBuf, Failure> {
    let usual = || all_in_path(&format!("clang-{VERSION}")).chain(all_in_path("clang")).next();
    chosen_by("THERIAC_CLANG").or_else(usual).ok_or_else(|| {
        Failure::new(format_args!(
            "neither clang-{VERSION} nor clang is in PATH; install one, or set THERIAC_CLANG"
        ))
    })
}

/// Whether an opt is from before LLVM 15, and so cannot read `ptr`.
#[cfg(feature = "verify")]
fn is_too_old(opt: &std::path::Path) -> bool {
    let answer = std::process::Command::new(opt).arg("--version").output();
    let text = answer.map(|answer| String::from_utf8_lossy(&answer.stdout).into_owned());
    let major =
        text.ok().and_then(|x| x.split_once("LLVM version ")?.1.split('.').next()?.parse().ok());
    major.is_some_and(|major: u32| major < 15)
}

/// This program may itself be installed as `opt`, and is then passed over.
#[cfg(feature = "verify")]
pub fn opt() -> Result<PathBuf, Failure> {
    let own = std::env::current_exe().and_then(|path| path.canonicalize()).ok();
    let find = |name: &str| all_in_path(name).find(|path| path.canonicalize().ok() != own);
    let usual = || match (find("opt"), find(&format!("opt-{VERSION}"))) {
        (Some(plain), Some(versioned)) if is_too_old(&plain) => Some(versioned),
        (plain, versioned) => plain.or(versioned),
    };
    chosen_by("THERIAC_OPT").or_else(usual).ok_or_else(|| {
        Failure::new("LLVM's opt is not in PATH; name it with --opt, or set THERIAC_OPT")
    })
}

/// The level that one of clang's flags asks for, as in `O2`.
pub fn level(flag: &str) -> Option<&'static str> {
    Some(match flag.strip_prefix("-O")? {
        "0" => "O0",
        "" | "1" | "g" => "O1",
        "2" => "O2",
        "s" => "Os",
        "z" => "Oz",
        "fast" => "O3",
        higher => higher.parse::<u32>().ok().map(|_| "O3")?,
    })
}
