//! The words that LLVM 22 knows in each part of a triple.

use super::{Arch, Os};

#[rustfmt::skip]
const ARCHITECTURES: &[(Arch, &str)] = &[
    (Arch::X86_64, "x86_64 x86_64h amd64"),
    (Arch::X86, "i386 i486 i586 i686 i786 i886 i986"),
    (Arch::AArch64, "aarch64 aarch64_be aarch64_32 aarch64_lfi arm64 arm64e arm64ec arm64_32"),
    (Arch::Arm, "arm armeb thumb thumbeb xscale xscaleeb"),
    (Arch::Avr, "avr"),
    (Arch::Gpu, "amdgcn r600 spir spir64 amdil amdil64 hsail hsail64"),
    (Arch::LoongArch, "loongarch32 loongarch64"),
    (Arch::Mips, "mips mipseb mipsel mipsallegrex mipsallegrexel mipsisa32r6 mipsisa32r6el mipsr6 \
        mipsr6el mips64 mips64eb mips64el mipsn32 mipsn32el mipsisa64r6 mipsisa64r6el mips64r6 \
        mips64r6el mipsn32r6 mipsn32r6el"),
    (Arch::Msp430, "msp430"),
    (Arch::Nvptx, "nvptx nvptx64"),
    (Arch::PowerPc64, "powerpc64 powerpc64le ppc64 ppc64le ppu"),
    (Arch::RiscV64, "riscv64 riscv64be"),
    (Arch::Sparc64, "sparc64 sparcv9"),
    (Arch::SystemZ, "s390x systemz"),
    (Arch::XCore, "xcore"),
    (Arch::Other, "arc bpf bpfeb bpfel bpf_be bpf_le csky hexagon lanai m68k powerpc powerpcle \
        powerpcspe ppc ppc32 ppcle ppc32le renderscript32 renderscript64 riscv32 riscv32be shave \
        sparc sparcel tce tcele ve wasm32 wasm64 xtensa"),
];

/// These names are followed by a version.
const ARCHITECTURE_FAMILIES: &[(Arch, &str)] = &[
    (Arch::Arm, "armv armebv thumbv thumbebv"),
    (Arch::Gpu, "spirv dxil"),
    (Arch::Other, "kalimba"),
];

const VENDORS: &str = "amd apple csr fsl ibm img intel mesa meta mti nvidia oe pc scei sie suse";

#[rustfmt::skip]
const SYSTEMS: &[(Os, &str)] = &[
    (Os::Linux, "linux"),
    (Os::Darwin, "darwin macos ios tvos watchos xros visionos bridgeos driverkit"),
    (Os::Windows, "windows win32 mingw cygwin msys"),
    (Os::Aix, "aix"),
    (Os::Emscripten, "emscripten"),
    (Os::FreeBsd, "freebsd"),
    (Os::PlayStation, "ps4 ps5"),
    (Os::Solaris, "solaris"),
    (Os::Uefi, "uefi"),
    (Os::Other, "amdhsa amdpal cheriotrtos chipstar cuda dragonfly elfiamcu firmware fuchsia haiku \
        hermit hurd kfreebsd liteos lv2 managarm mesa3d netbsd nvcl openbsd opencl rtems serenity \
        shadermodel vulkan wasi zos"),
];

const ENVIRONMENTS: &str = "eabi gnu code16 android musl msvc itanium cygnus coreclr simulator \
    macabi ohos llvm mlibc mtia pauthtest pixel vertex geometry hull domain compute library \
    raygeneration intersection anyhit closesthit miss callable mesh amplification rootsignature";

fn starts_with_any(part: &str, words: &str) -> bool {
    words.split(' ').any(|word| part.starts_with(word))
}

pub(super) fn arch(part: &str) -> Option<Arch> {
    let exact = ARCHITECTURES.iter().find(|row| row.1.split(' ').any(|name| name == part));
    let versioned = || ARCHITECTURE_FAMILIES.iter().find(|row| starts_with_any(part, row.1));
    exact.or_else(versioned).map(|row| row.0)
}

pub(super) fn is_vendor(part: &str) -> bool {
    VENDORS.split(' ').any(|name| name == part)
}

pub(super) fn os(part: &str) -> Option<Os> {
    SYSTEMS.iter().find(|row| starts_with_any(part, row.1)).map(|row| row.0)
}

pub(super) fn is_environment(part: &str) -> bool {
    starts_with_any(part, ENVIRONMENTS)
}

pub(super) fn object_format(part: &str) -> Option<&'static str> {
    let formats = ["xcoff", "coff", "elf", "goff", "macho", "wasm", "spirv"];
    formats.into_iter().find(|format| part.ends_with(format))
}
