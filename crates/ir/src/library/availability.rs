//! Says which targets have each group of library functions. As in opt, a module that names no
//! system has what every hosted system has.

use crate::{Arch, Os, Triple};

/// Whether a target has a function, given its name.
pub(super) type Availability = fn(&Triple, &str) -> bool;

pub(super) fn of_group(group: &str) -> Availability {
    match group {
        "c" => |_, _| true,
        "math" => has_math,
        "c99-math" => |target, name| has_math(target, name) && !is_before_c99(target),
        "complex" => |target, _| target.os() != Os::PlayStation && !target.is_native_windows(),
        "c23-math" => |target, _| {
            !matches!(target.os(), Os::FreeBsd | Os::PlayStation) && !target.is_native_windows()
        },
        "hosted" => |target, _| target.os() != Os::PlayStation && !is_before_c99(target),
        "posix" | "itanium-c++" => {
            |target, _| target.os() != Os::PlayStation && !target.is_native_windows()
        }
        "glibc" => |target, _| is_linux_with(target, &["gnu"]),
        "bcmp" => |target, _| {
            is_linux_with(target, &["gnu", "musl"])
                || matches!(target.os(), Os::FreeBsd | Os::Solaris)
        },
        "memalign" => |target, _| {
            is_linux_with(target, &["gnu", "musl", "android"]) || target.os() == Os::FreeBsd
        },
        "memrchr" => {
            |target, _| !matches!(target.os(), Os::Darwin | Os::Aix | Os::PlayStation | Os::Windows)
        }
        "ffsl" => |target, _| matches!(target.os(), Os::Linux | Os::Darwin | Os::FreeBsd),
        "freebsd" => |target, _| target.os() == Os::FreeBsd,
        "darwin" => {
            |target, _| is_since(target, "macosx", [10, 9]) || is_since(target, "ios", [7, 0])
        }
        "integer-printf" => {
            |target, _| target.arch() == Arch::XCore || target.os() == Os::Emscripten
        }
        _ => unreachable!("the table of library functions has no group '{group}'"),
    }
}

fn is_linux_with(target: &Triple, libraries: &[&str]) -> bool {
    target.os() == Os::Linux && libraries.iter().any(|name| target.environment().starts_with(name))
}

/// Microsoft's headers define the `long double` functions inline, and a few `float` ones. On
/// 32-bit x86 they do so for most `float` ones.
fn has_math(target: &Triple, name: &str) -> bool {
    if !target.is_native_windows() {
        return true;
    }
    let is_float = name.ends_with('f') && !matches!(name, "modf" | "erf");
    let is_long = name.ends_with('l') && name != "ceil";
    let is_inline =
        is_long || matches!(name, "fabsf" | "frexpf") || is_float && target.arch() == Arch::X86;
    name != "ldexpf" && (!is_inline || target.environment().starts_with("gnu"))
}

fn is_before_c99(target: &Triple) -> bool {
    version(target.environment(), "msvc").is_some_and(|[major, _]| (1..19).contains(&major))
}

fn is_since(target: &Triple, system: &str, first: [u32; 2]) -> bool {
    version(target.os_name(), system).is_some_and(|version| version >= first)
}

/// Returns the major and minor numbers after a name; zero where there is none.
fn version(part: &str, name: &str) -> Option<[u32; 2]> {
    let mut numbers = part.strip_prefix(name)?.split('.');
    Some([(); 2].map(|()| numbers.next().and_then(|number| number.parse().ok()).unwrap_or(0)))
}
