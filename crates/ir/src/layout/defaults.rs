//! The data layout that `opt` gives a module that names a target but no layout.

const X86_SPACES: &str = "p270:32:32-p271:32:32-p272:64:64";
const GPU_VECTORS: &str =
    "i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";

/// Architectures whose layout depends on nothing else.
#[rustfmt::skip]
const FIXED: &[(&str, &str)] = &[
    ("arc", "e-m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i32:32:32-f32:32:32-i64:32-f64:32-a:0:32-n32"),
    ("avr", "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8"),
    ("bpfeb", "E-m:e-p:64:64-i64:64-i128:128-n32:64-S128"),
    ("bpf bpfel loongarch64 riscv64", "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"),
    ("csky", "e-m:e-S32-p:32:32-i32:32:32-i64:32:32-f32:32:32-f64:32:32-v64:32:32-v128:32:32-a:0:32-Fi32-n32"),
    ("dxil", "e-m:e-p:32:32-i1:32-i8:8-i16:16-i32:32-i64:64-f16:16-f32:32-f64:64-n8:16:32:64-v48:16:16-v96:32:32-v192:64:64"),
    ("hexagon", "e-m:e-p:32:32:32-a:0-n16:32-i64:64:64-i32:32:32-i16:16:16-i1:8:8-f32:32:32-f64:64:64\
      -v32:32:32-v64:64:64-v512:512:512-v1024:1024:1024-v2048:2048:2048"),
    ("lanai", "E-m:e-p:32:32-i64:64-a:0:32-n32-S64"),
    ("loongarch32 riscv32", "e-m:e-p:32:32-i64:64-n32-S128"),
    ("m68k", "E-m:e-p:32:16:32-i8:8:8-i16:16:16-i32:16:32-n8:16:32-a:0:16-S16"),
    ("mips mipsisa32r6", "E-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64"),
    ("mipsel mipsisa32r6el", "e-m:m-p:32:32-i8:8:32-i16:16:32-i64:64-n32-S64"),
    ("msp430", "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16"),
    ("nvptx", "e-p:32:32-p6:32:32-p7:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"),
    ("nvptx64", "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64"),
    ("sparc", "E-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64"),
    ("sparcel", "e-m:e-p:32:32-i64:64-i128:128-f128:64-n32-S64"),
    ("sparcv9 sparc64", "E-m:e-i64:64-i128:128-n32:64-S128"),
    ("ve", "e-m:e-i64:64-n32:64-S128-v64:64:64-v128:64:64-v256:64:64-v512:64:64-v1024:64:64\
      -v2048:64:64-v4096:64:64-v8192:64:64-v16384:64:64"),
    ("xcore", "e-m:e-p:32:32-i1:8:32-i8:8:32-i16:16:32-i64:32-f64:32-a:0:32-n32"),
    ("xtensa", "e-m:e-p:32:32-i8:8:32-i16:16:32-i64:64-n32"),
];

/// The components of a triple, known by position alone. opt and llc normalize `-mtriple` before
/// they pick a layout, but not a module's own triple.
struct Components<'a> {
    architecture: &'a str,
    vendor: &'a str,
    system: &'a str,
    environment: &'a str,
}

/// Returns a target's default layout, or `None` for an unknown target. A triple without an
/// architecture has the empty layout.
#[doc(alias = "computeDataLayout")]
pub fn default_data_layout(triple: &str) -> Option<String> {
    let mut parts = triple.splitn(4, '-');
    let [architecture, vendor, system, environment] =
        [(); 4].map(|()| parts.next().unwrap_or_default());
    let triple = Components { architecture, vendor, system, environment };
    Some(match architecture {
        "" | "unknown" => String::new(),
        "x86_64" | "x86_64h" | "amd64" => triple.x86_64(),
        "i386" | "i486" | "i586" | "i686" => triple.x86(),
        "aarch64" | "aarch64_be" | "aarch64_32" | "arm64" | "arm64e" | "arm64ec" | "arm64_32" => {
            triple.aarch64()
        }
        _ if architecture.starts_with("arm") || architecture.starts_with("thumb") => triple.arm(),
        _ if architecture.starts_with("powerpc") || architecture.starts_with("ppc") => {
            triple.powerpc()
        }
        "mips64" | "mips64el" | "mipsisa64r6" | "mipsisa64r6el" => {
            let endian = endian(!architecture.ends_with("el"));
            let pointer = when(environment.contains("abin32"), "-p:32:32");
            format!("{endian}-m:e{pointer}-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128")
        }
        "wasm32" | "wasm64" => {
            let (bits, f128) = (&architecture[4..], when(system == "emscripten", "-f128:64"));
            format!(
                "e-m:e-p:{bits}:{bits}-p10:8:8-p20:8:8-i64:64-i128:128{f128}-n32:64-S128-ni:1:10:20"
            )
        }
        "s390x" | "systemz" => {
            let mangling = if system == "zos" { "l-p1:32:32" } else { "e" };
            format!("E-m:{mangling}-i1:8:16-i8:8:16-i64:64-f128:64-v128:64-a:8:16-n32:64")
        }
        "amdgcn" => format!(
            "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32\
             -p8:128:128:128:48-p9:192:256:256:32-{GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
        ),
        "r600" => format!("e-m:e-p:32:32-{GPU_VECTORS}-v2048:2048-n32:64-S32-A5-G1"),
        "spirv32" => format!("e-p:32:32-{GPU_VECTORS}-n8:16:32:64-G1"),
        "spirv" => format!("e-{GPU_VECTORS}-n8:16:32:64-G10"),
        "spirv64" if triple.vendor == "amd" => format!("e-{GPU_VECTORS}-n32:64-S32-G1-P4-A0"),
        "spirv64" if triple.vendor == "intel" => format!("e-{GPU_VECTORS}-n8:16:32:64-G1-P9-A0"),
        "spir" | "spir64" | "spirv64" => format!("e-{GPU_VECTORS}-n8:16:32:64-G1"),
        _ => FIXED.iter().find(|row| row.0.split(' ').any(|name| name == architecture))?.1.into(),
    })
}

fn when(condition: bool, text: &str) -> &str {
    if condition { text } else { "" }
}

fn endian(is_big: bool) -> char {
    if is_big { 'E' } else { 'e' }
}

impl Components<'_> {
    fn runs_on(&self, systems: &[&str]) -> bool {
        systems.iter().any(|system| self.system.starts_with(system))
    }

    /// Returns the letter of its object format: Mach-O, COFF or ELF.
    fn mangling(&self) -> char {
        match self.environment {
            format if format.ends_with("macho") => 'o',
            format if format.ends_with("elf") => 'e',
            _ if self.runs_on(&[
                "darwin",
                "macos",
                "ios",
                "tvos",
                "watchos",
                "xros",
                "driverkit",
            ]) =>
            {
                'o'
            }
            _ if self.runs_on(&["windows", "win32", "uefi"]) => 'w',
            _ => 'e',
        }
    }

    fn x86_64(&self) -> String {
        let (mangling, pointer) =
            (self.mangling(), when(self.environment.contains("x32"), "-p:32:32"));
        format!("e-m:{mangling}{pointer}-{X86_SPACES}-i64:64-i128:128-f80:128-n8:16:32:64-S128")
    }

    fn x86(&self) -> String {
        let mangling = if self.mangling() == 'w' { 'x' } else { self.mangling() };
        let rest = if self.runs_on(&["windows", "win32"]) {
            let is_msvc =
                !["gnu", "itanium", "cygnus"].iter().any(|name| self.environment.starts_with(name));
            format!("i64:64-i128:128-f80:{}-n8:16:32-a:0:32-S32", if is_msvc { 128 } else { 32 })
        } else if self.system == "elfiamcu" {
            "i64:32-f64:32-f128:32-n8:16:32-a:0:32-S32".into()
        } else {
            format!(
                "i128:128-f64:32:64-f80:{}-n8:16:32-S128",
                if mangling == 'o' { 128 } else { 32 }
            )
        };
        format!("e-m:{mangling}-p:32:32-{X86_SPACES}-{rest}")
    }

    fn aarch64(&self) -> String {
        let (endian, mangling) = (endian(self.architecture.ends_with("_be")), self.mangling());
        let is_narrow = self.architecture.ends_with("_32") || self.environment.contains("ilp32");
        let small = match mangling {
            'o' => "",
            'w' => "-p:64:64-i32:32",
            _ => "-i8:8:32-i16:16:32",
        };
        let pointer = when(is_narrow, "-p:32:32");
        format!(
            "{endian}-m:{mangling}{pointer}-{X86_SPACES}{small}-i64:64-i128:128-n32:64-S128-Fn32"
        )
    }

    fn arm(&self) -> String {
        let (endian, mangling) = (endian(self.architecture.contains("eb")), self.mangling());
        let has_eabi = match mangling {
            'o' => self.environment.split('-').next() == Some("eabi"),
            _ => self.environment.contains("eabi"),
        };
        let is_embedded = self.architecture.contains('v') && self.architecture.ends_with('m')
            || has_eabi
            || self.runs_on(&["none", "unknown"]);
        let rest = if mangling == 'o' && self.architecture.ends_with("v7k") {
            "i64:64-a:0:32-n32-S128"
        } else if !is_embedded && (mangling == 'o' || self.runs_on(&["netbsd"])) {
            "f64:32:64-v64:32:64-v128:32:128-a:0:32-n32-S32"
        } else {
            "i64:64-v128:64:128-a:0:32-n32-S64"
        };
        format!("{endian}-m:{mangling}-p:32:32-Fi8-{rest}")
    }

    fn powerpc(&self) -> String {
        let (is_wide, is_big) =
            (self.architecture.contains("64"), !self.architecture.ends_with("le"));
        let is_aix = self.runs_on(&["aix"]);
        let has_second_abi = !is_big
            || self.runs_on(&["freebsd", "openbsd"])
            || self.environment.starts_with("musl");
        let functions = match (is_wide, is_aix) {
            (true, _) if !has_second_abi => "i64",
            (false, true) => "i32",
            _ => "n32",
        };
        let (endian, mangling) = (endian(is_big), if is_aix { 'a' } else { self.mangling() });
        let pointer = when(!is_wide || self.system == "lv2", "-p:32:32");
        let integers = if is_wide { "i128:128-n32:64" } else { "n32" };
        let vectors =
            when(is_wide && self.runs_on(&["linux", "aix"]), "-S128-v256:256:256-v512:512:512");
        format!(
            "{endian}-m:{mangling}{pointer}-F{functions}-i64:64-{integers}{}{vectors}",
            when(is_aix, "-f64:32:64")
        )
    }
}
