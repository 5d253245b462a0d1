//! Adds to a data layout what later releases have added to the target's own. A back end refuses a
//! module whose layout is not exactly its own.

use theriac_ir::{Arch, Os, Triple};

const POINTER_SIZE_SPACES: [&str; 3] = ["p270:32:32", "p271:32:32", "p272:64:64"];
const WIDE_INT: &str = "i128:128";

/// The parts of a layout between its dashes.
struct Parts<'a>(Vec<&'a str>);

pub fn upgrade(layout: String, triple: &Triple) -> String {
    let mut parts = Parts(layout.split('-').filter(|_| !layout.is_empty()).collect());
    let name = triple.split('-').next().unwrap_or_default();
    let is = |prefixes: &[&str]| prefixes.iter().any(|prefix| name.starts_with(prefix));
    match triple.arch() {
        Arch::X86 | Arch::X86_64 => parts.x86(triple),
        Arch::AArch64 if !layout.is_empty() => {
            parts.append_if_missing("Fn32", "Fn32");
            parts.add_pointer_size_spaces();
        }
        _ if is(&["amdgcn", "r600"]) => parts.amd_gpu(name == "amdgcn"),
        _ if matches!(name, "spir" | "spir64") || is(&["spirv32", "spirv64"]) => {
            parts.append_if_missing("G", "G1");
        }
        _ if is(&["riscv64", "loongarch64"]) => parts.replace_inner("n64", "n32:64"),
        _ if is(&["sparc", "wasm", "ppc64", "powerpc64"])
            || is(&["mips64", "mipsisa64", "mipsn32"]) && !parts.has("m:m") =>
        {
            if let Some(index) = parts.find("i64:64").filter(|_| !parts.has(WIDE_INT)) {
                parts.0.insert(index + 1, WIDE_INT);
            }
        }
        _ => {}
    }
    if triple.os() == Os::Aix
        && is(&["ppc", "powerpc"])
        && !layout.is_empty()
        && !parts.has("f64:32:64")
    {
        parts.0.insert(parts.find("S128").unwrap_or(parts.0.len()), "f64:32:64");
    }
    parts.0.join("-")
}

impl<'a> Parts<'a> {
    fn find(&self, prefix: &str) -> Option<usize> {
        self.0.iter().position(|part| part.starts_with(prefix))
    }

    fn has(&self, prefix: &str) -> bool {
        self.find(prefix).is_some()
    }

    fn append_if_missing(&mut self, prefix: &str, part: &'a str) {
        if !self.has(prefix) {
            self.0.push(part);
        }
    }

    /// Replaces a part that is neither the first nor the last.
    fn replace_inner(&mut self, old: &str, new: &'a str) {
        if let [_, inner @ .., _] = &mut self.0[..]
            && let Some(part) = inner.iter_mut().find(|part| **part == old)
        {
            *part = new;
        }
    }

    /// These follow the byte order, the mangling and the size of a 32-bit pointer.
    fn add_pointer_size_spaces(&mut self) {
        let is_mangling = |part: &str| matches!(part.as_bytes(), [b'm', b':', b'a'..=b'z']);
        let place = match self.0[..] {
            ["e" | "E", mangling, "p:32:32", _, ..] if is_mangling(mangling) => 3,
            ["e" | "E", mangling, _, ..] if is_mangling(mangling) => 2,
            _ => return,
        };
        if !self.0.windows(3).any(|parts| parts == POINTER_SIZE_SPACES) {
            self.0.splice(place..place, POINTER_SIZE_SPACES);
        }
    }

    fn x86(&mut self, triple: &Triple) {
        self.add_pointer_size_spaces();
        // The new integer goes last among the mangling, pointers and integers, if those lead.
        let is_leading = |part: &&&str| part.starts_with(['m', 'p', 'i']);
        let end = 1 + self.0.iter().skip(1).take_while(is_leading).count();
        if self.0.first() == Some(&"e")
            && !self.0[end..].iter().any(|part| is_leading(&part))
            && !self.has(WIDE_INT)
            && triple.os_name() != "elfiamcu"
        {
            self.0.insert(end, WIDE_INT);
        }
        let environment = triple.environment();
        let is_msvc = matches!(environment, "" | "unknown") || environment.starts_with("msvc");
        if triple.os() == Os::Windows && is_msvc && triple.arch() == Arch::X86 {
            self.replace_inner("f80:32", "f80:128");
        }
    }

    fn amd_gpu(&mut self, is_gcn: bool) {
        let last = self.0.len().wrapping_sub(1);
        self.append_if_missing("G", "G1");
        if is_gcn {
            if let Some(&("ni:7" | "ni:7:8")) = self.0.get(last) {
                self.0[last] = "ni:7:8:9";
            }
            self.append_if_missing("ni", "ni:7:8:9");
            self.replace_inner("p8:128:128", "p8:128:128:128:48");
            self.append_if_missing("p7", "p7:160:256:256:32");
            self.append_if_missing("p8", "p8:128:128:128:48");
            self.append_if_missing("p9", "p9:192:256:256:32");
        }
        if !self.has("m:e") {
            self.0.insert(0, "m:e");
        }
    }
}
