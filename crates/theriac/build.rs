//! Links the C++ runtime into the binary where an archive of it is installed: loading it as a shared
//! library is a third of the time that a small file takes. Programs that use the library are not
//! affected.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Where the compiler that drives the linker finds an archive, if it does.
fn installed(archive: &str) -> Option<String> {
    let driver = env::var_os("RUSTC_LINKER").unwrap_or_else(|| "cc".into());
    let output = Command::new(driver).arg(format!("-print-file-name={archive}")).output().ok()?;
    let path = String::from_utf8(output.stdout).ok()?.trim_end().to_owned();
    (Path::new(&path).is_absolute() && Path::new(&path).is_file()).then_some(path)
}

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-env-changed=CXX");
    println!("cargo::rerun-if-env-changed=CXXSTDLIB");
    let setting = |name| env::var(name).unwrap_or_default();
    let is_native_gnu =
        setting("TARGET") == setting("HOST") && setting("TARGET").ends_with("-linux-gnu");
    // Another C++ compiler's code may need a newer runtime than the linker's archive.
    let has_usual_compiler = setting("CXX").is_empty() && setting("CXXSTDLIB").is_empty();
    if !is_native_gnu || !has_usual_compiler || setting("CARGO_FEATURE_VERIFY").is_empty() {
        return;
    }
    let [Some(runtime), Some(unwinder), Some(helpers)] =
        ["libstdc++.a", "libgcc_eh.a", "libgcc.a"].map(installed)
    else {
        return;
    };
    // Other crates ask for `-lstdc++` and `-lgcc_s`. The linker takes each from the first folder
    // that has any form of it, and in this one it finds scripts that name the archives.
    let folder = PathBuf::from(setting("OUT_DIR"));
    let scripts = [
        ("libstdc++.a", format!("GROUP(\"{runtime}\")")),
        ("libgcc_s.a", format!("GROUP(\"{unwinder}\" \"{helpers}\")")),
    ];
    if scripts.iter().all(|(name, script)| fs::write(folder.join(name), script).is_ok()) {
        println!("cargo::rustc-link-arg-bins=-L{}", folder.display());
    }
}
