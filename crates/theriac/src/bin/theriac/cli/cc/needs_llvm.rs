//! The compiles that only LLVM's own pipeline can do, as far as their flags tell.

use super::Compile;
use std::collections::HashSet;
use std::ffi::{OsStr, OsString};

/// The starts of flags of `clang -cc1`, and what they ask for.
const FLAGS: &[(&str, &str)] = &[
    ("-Rpass", "optimization remarks"),
    ("-coverage-data-file", "coverage"),
    ("-coverage-notes-file", "coverage"),
    ("-fdebug-info-for-profiling", "profiles"),
    ("-fembed-bitcode=", "embedded bitcode"),
    ("-fembed-offload-object", "offloading"),
    ("-fenable-matrix", "matrix types"),
    ("-fexperimental-sanitize", "sanitizers"),
    ("-finstrument-function", "instrumentation"),
    ("-flto", "LTO"),
    ("-fmemory-profile", "profiles"),
    ("-fopenmp-is-target-device", "offloading"),
    ("-fpass-plugin", "pass plugins"),
    ("-fprofile-instrument", "profiles"),
    ("-fprofile-sample-use", "profiles"),
    ("-fpseudo-probe-for-profiling", "profiles"),
    ("-fsanitize-coverage", "sanitizers"),
    ("-fsanitize=", "sanitizers"),
    ("-fthinlto-index", "LTO"),
    ("-opt-record-file", "optimization remarks"),
];

/// The driver writes a compilation database or statistics only when it runs the jobs itself.
const DRIVER_FLAGS: [&str; 3] = ["-MJ", "-fproc-stat-report", "-gen-cdb-fragment-path"];

/// Targets whose back ends rely on passes that they add to LLVM's mid-end.
const TARGETS: [&str; 6] = ["amdgcn", "bpf", "dxil", "nvptx", "r600", "spir"];

const LANGUAGES: [&str; 7] =
    ["c", "c++", "c++-cpp-output", "c++-module", "cpp-output", "ir", "pcm"];

fn starts_with(argument: &OsStr, start: &str) -> bool {
    argument.as_encoded_bytes().starts_with(start.as_bytes())
}

/// Why the command has to go to clang whole, if it has to.
pub fn cause<'a>(
    arguments: &HashSet<OsString>,
    mut compiles: impl Iterator<Item = &'a Compile<'a>>,
) -> Option<String> {
    let is_given = |flag: &&str| arguments.iter().any(|argument| starts_with(argument, flag));
    let for_driver = DRIVER_FLAGS.into_iter().find(is_given);
    (for_driver.map(|flag| format!("only clang's driver can do {flag}"))).or_else(|| {
        compiles.find_map(feature).map(|what| format!("LLVM's passes are needed for {what}"))
    })
}

fn feature(Compile { job, .. }: &Compile) -> Option<String> {
    let is_given = |flag| job.arguments.iter().any(|argument| starts_with(argument, flag));
    if let Some((_, what)) = FLAGS.iter().find(|(flag, _)| is_given(flag)) {
        return Some(what.to_string());
    }
    let (target, language) = (job.value_of("-triple")?, job.value_of("-x")?);
    if TARGETS.iter().any(|start| starts_with(target, start)) {
        return Some(format!("the target {}", target.display()));
    }
    let is_known = LANGUAGES.iter().any(|known| language == *known);
    (!is_known).then(|| format!("the language {}", language.display()))
}
