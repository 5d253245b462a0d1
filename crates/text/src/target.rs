//! The data layout that `opt` gives a module that names a target but no layout.

/// `None` for an architecture that is not listed.
pub fn default_data_layout(triple: &str) -> Option<String> {
    let mut parts = triple.split('-');
    let architecture = parts.next()?;
    // The parts are not normalized, so each is known by its position alone.
    let [_vendor, system, environment] = [(); 3].map(|()| parts.next().unwrap_or_default());
    let system_is = |names: &[&str]| names.iter().any(|name| system.starts_with(name));
    let apple = system_is(&["darwin", "macos", "ios", "tvos", "watchos", "xros", "driverkit"])
        || triple.ends_with("macho");
    let windows = system_is(&["windows", "win32", "uefi"]) && !triple.ends_with("elf");
    let mangling = if apple {
        'o'
    } else if windows {
        'w'
    } else {
        'e'
    };
    let spaces = "p270:32:32-p271:32:32-p272:64:64";
    let fixed = match architecture {
        "x86_64" | "x86_64h" | "amd64" => {
            let pointer = if environment.ends_with("x32") { "-p:32:32" } else { "" };
            return Some(format!(
                "e-m:{mangling}{pointer}-{spaces}-i64:64-i128:128-f80:128-n8:16:32:64-S128"
            ));
        }
        "i386" | "i486" | "i586" | "i686" => {
            let msvc = windows && (environment.is_empty() || environment.starts_with("msvc"));
            let f80 = if apple || msvc { 128 } else { 32 };
            return Some(if windows {
                format!("e-m:x-p:32:32-{spaces}-i64:64-i128:128-f80:{f80}-n8:16:32-a:0:32-S32")
            } else {
                format!(
                    "e-m:{mangling}-p:32:32-{spaces}-i128:128-f64:32:64-f80:{f80}-n8:16:32-S128"
                )
            });
        }
        "aarch64" | "aarch64_be" | "arm64" | "arm64e" | "arm64ec" | "arm64_32" => {
            let endian = if architecture == "aarch64_be" { 'E' } else { 'e' };
            let pointer = if architecture == "arm64_32" { "-p:32:32" } else { "" };
            let small = match mangling {
                'o' => "",
                'w' => "-p:64:64-i32:32",
                _ => "-i8:8:32-i16:16:32",
            };
            return Some(format!(
                "{endian}-m:{mangling}{pointer}-{spaces}{small}-i64:64-i128:128-n32:64-S128-Fn32"
            ));
        }
        _ if architecture.starts_with("arm") || architecture.starts_with("thumb") => {
            let endian = if architecture.contains("eb") { 'E' } else { 'e' };
            let rest = if apple && architecture.ends_with("v7k") {
                "i64:64-a:0:32-n32-S128"
            } else if apple && !architecture.ends_with('m') {
                "f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32"
            } else {
                "i64:64-v128:64:128-a:0:32-n32-S64"
            };
            return Some(format!("{endian}-m:{mangling}-p:32:32-Fi8-{rest}"));
        }
        "powerpc64le" | "ppc64le" | "powerpc64" | "ppc64" if system != "aix" => {
            let little = architecture.ends_with("le");
            let (endian, functions) = if little { ('e', 'n') } else { ('E', 'i') };
            let bits = if little { 32 } else { 64 };
            let linux = if system == "linux" { "-S128-v256:256:256-v512:512:512" } else { "" };
            return Some(format!("{endian}-m:e-F{functions}{bits}-i64:64-i128:128-n32:64{linux}"));
        }
        "wasm32" | "wasm64" => {
            let bits = &architecture[4..];
            let f128 = if system == "emscripten" { "-f128:64" } else { "" };
            return Some(format!(
                "e-m:e-p:{bits}:{bits}-p10:8:8-p20:8:8-i64:64-i128:128{f128}-n32:64-S128-ni:1:10:20"
            ));
        }
        "powerpc" | "ppc" if system != "aix" => {
            return Some(format!("E-m:{mangling}-p:32:32-Fn32-i64:64-n32"));
        }
        "riscv32" | "loongarch32" => "e-m:e-p:32:32-i64:64-n32-S128",
        "riscv64" | "loongarch64" | "bpf" | "bpfel" => "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
        "bpfeb" => "E-m:e-p:64:64-i64:64-i128:128-n32:64-S128",
        "s390x" | "systemz" if system != "zos" => {
            "E-m:e-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64"
        }
        "nvptx64" => "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        "nvptx" => "e-p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64",
        "amdgcn" => {
            "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32\
             -p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128\
             -v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
        }
        "mips" => "E-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64",
        "mipsel" => "e-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64",
        "mips64" => "E-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128",
        "mips64el" => "e-m:e-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128",
        "sparc" => "E-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64",
        "sparcv9" | "sparc64" => "E-m:e-i64:64-i128:128-n32:64-S128",
        "avr" => "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
        "msp430" => "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16",
        "xcore" => "e-m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i64:32-f64:32-a:0:32-n32",
        "m68k" => "E-m:e-p:32:16:32-i8:8:8-i16:16:16-i32:16:32-n8:16:32-a:0:16-S16",
        "hexagon" => {
            "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64\
             -v32:32:32-v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048"
        }
        "spir64" | "spirv64" => {
            "e-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024\
             -n8:16:32:64-G1"
        }
        _ => return None,
    };
    Some(fixed.to_owned())
}
