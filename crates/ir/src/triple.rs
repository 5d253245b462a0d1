//! Target triples, in whatever order and spelling people write their parts.

mod names;

use std::fmt;
use std::ops::Deref;

/// Architectures, told apart only as far as some decision needs it.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Arch {
    #[default]
    Unknown,
    AArch64,
    Arm,
    Avr,
    /// AMDGPU, SPIR, SPIR-V and DXIL.
    Gpu,
    LoongArch,
    Mips,
    Msp430,
    Nvptx,
    PowerPc64,
    RiscV64,
    Sparc64,
    SystemZ,
    X86,
    X86_64,
    XCore,
    Other,
}

/// Operating systems, told apart only as far as some decision needs it.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Os {
    #[default]
    Unknown,
    Aix,
    /// Any of Apple's systems.
    Darwin,
    Emscripten,
    FreeBsd,
    Linux,
    PlayStation,
    Solaris,
    Uefi,
    Windows,
    Other,
}

/// A triple dereferences to its text as it was written. Its methods read its normal form.
#[derive(Clone, PartialEq, Eq, Debug, Default)]
pub struct Triple {
    text: String,
    /// Architecture, vendor, system, environment and the rest.
    parts: Vec<String>,
    arch: Arch,
    os: Os,
}

impl From<&str> for Triple {
    fn from(text: &str) -> Triple {
        let parts = if text.is_empty() { Vec::new() } else { normalize(text) };
        let arch = parts.first().and_then(|name| names::arch(name)).unwrap_or_default();
        let os = parts.get(SYSTEM).and_then(|name| names::os(name)).unwrap_or_default();
        Triple { text: text.into(), parts, arch, os }
    }
}

impl Deref for Triple {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text
    }
}

impl fmt::Display for Triple {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.text)
    }
}

impl Triple {
    /// Moves each component to its place, as `opt -mtriple` does.
    pub fn normalized(&self) -> Triple {
        Triple { text: self.parts.join("-"), ..self.clone() }
    }

    #[inline]
    pub fn arch(&self) -> Arch {
        self.arch
    }

    #[inline]
    pub fn os(&self) -> Os {
        self.os
    }

    /// Returns the system's name with its version, as in `macosx14.0`.
    pub fn os_name(&self) -> &str {
        self.parts.get(SYSTEM).map_or("", String::as_str)
    }

    /// Returns the environment with its version, as in `gnueabihf` or `android21`.
    pub fn environment(&self) -> &str {
        self.parts.get(ENVIRONMENT).map_or("", String::as_str)
    }

    /// Returns whether the system is Windows with its own C library, and not Cygwin's.
    pub fn is_native_windows(&self) -> bool {
        self.os == Os::Windows && self.environment() != "cygnus"
    }

    /// Returns the width of C's `int`.
    pub fn int_width(&self) -> u32 {
        if matches!(self.arch, Arch::Avr | Arch::Msp430) { 16 } else { 32 }
    }
}

const VENDOR: usize = 1;
const SYSTEM: usize = 2;
const ENVIRONMENT: usize = 3;

fn belongs_at(place: usize, part: &str) -> bool {
    match place {
        0 => names::arch(part).is_some(),
        VENDOR => names::is_vendor(part),
        SYSTEM => names::os(part).is_some(),
        _ => names::is_environment(part) || names::object_format(part).is_some(),
    }
}

/// Puts each part that is recognized in its place. The others keep their order.
fn arrange(text: &str) -> Vec<&str> {
    let mut parts: Vec<&str> = text.split('-').collect();
    // An object format gives way to an environment.
    let stays = |&place: &usize| {
        belongs_at(place, parts[place])
            && (place != ENVIRONMENT || names::is_environment(parts[place]))
    };
    let mut placed: Vec<usize> = (0..parts.len().min(4)).filter(stays).collect();
    for place in 0..4 {
        let is_candidate = |at: &usize| !placed.contains(at) && belongs_at(place, parts[*at]);
        let from = (0..parts.len()).find(is_candidate);
        let Some(from) = from.filter(|_| !placed.contains(&place)) else { continue };
        if from > place {
            let part = std::mem::take(&mut parts[from]);
            insert(&mut parts, &placed, place, part);
        }
        for at in (from..place).filter(|at| !placed.contains(at)) {
            let part = std::mem::take(&mut parts[at]);
            insert(&mut parts, &placed, at + 1, part);
        }
        placed.push(place);
    }
    // In `arm-none-eabi`, it is the system that is absent.
    if placed.contains(&0) && placed.contains(&ENVIRONMENT) && parts[1..3] == ["none", ""] {
        parts.swap(VENDOR, SYSTEM);
    }
    parts
}

/// Inserts a component, shifting those that are not yet placed to the right as far as the next gap.
fn insert<'a>(parts: &mut Vec<&'a str>, placed: &[usize], start: usize, mut carried: &'a str) {
    for at in (start..parts.len()).filter(|at| !placed.contains(at)) {
        carried = std::mem::replace(&mut parts[at], carried);
        if carried.is_empty() {
            return;
        }
    }
    parts.push(carried);
}

fn normalize(text: &str) -> Vec<String> {
    let mut parts = arrange(text);
    let part = |place: usize| parts.get(place).copied().unwrap_or_default();
    let (vendor, system, environment) = (part(VENDOR), part(SYSTEM), part(ENVIRONMENT));
    let android = environment.strip_prefix("androideabi").map(|level| format!("android{level}"));
    if let Some(android) = &android {
        parts[ENVIRONMENT] = android;
    } else if (vendor, environment) == ("suse", "gnueabi") {
        parts[ENVIRONMENT] = "gnueabihf";
    }
    if names::os(system) == Some(Os::Windows) {
        let written = text.split('-').nth(ENVIRONMENT + 1).unwrap_or(environment);
        let format = names::object_format(written);
        let format = format.filter(|&format| format != "coff");
        parts.resize(4, "");
        parts[SYSTEM] = "windows";
        if system.starts_with("mingw") {
            parts[ENVIRONMENT] = "gnu";
        } else if !system.starts_with("win") {
            parts[ENVIRONMENT] = "cygnus";
        } else if !names::is_environment(environment) {
            parts[ENVIRONMENT] = format.unwrap_or("msvc");
        }
        parts.extend(format.filter(|_| names::is_environment(parts[ENVIRONMENT])));
    }
    parts.into_iter().map(|part| if part.is_empty() { "unknown" } else { part }.into()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn parts_are_found_wherever_they_are_written() {
        for (written, normal, arch, os) in [
            ("", "", Arch::Unknown, Os::Unknown),
            ("x86_64--", "x86_64-unknown-unknown", Arch::X86_64, Os::Unknown),
            ("amd64-linux-gnux32", "amd64-unknown-linux-gnux32", Arch::X86_64, Os::Linux),
            ("i686-w64-mingw32", "i686-w64-windows-gnu", Arch::X86, Os::Windows),
            ("x86_64-win32", "x86_64-unknown-windows-msvc", Arch::X86_64, Os::Windows),
            ("thumbv7em-none-eabi", "thumbv7em-unknown-none-eabi", Arch::Arm, Os::Unknown),
            ("linux-s390x", "s390x-unknown-linux", Arch::SystemZ, Os::Linux),
            ("nvidia-cuda-nvptx64", "nvptx64-nvidia-cuda", Arch::Nvptx, Os::Other),
        ] {
            let triple = Triple::from(written);
            assert_eq!((&*triple, &*triple.normalized()), (written, normal));
            assert_eq!((triple.arch(), triple.os()), (arch, os), "{written}");
        }
    }
}
