//! CPUs and the features that change costs.

use std::fmt;
use theriac_ir::{Arch, View};

macro_rules! features {
    ($($feature:ident = $name:literal $(: $($implied:ident)+)?,)*) => {
        #[derive(Clone, Copy, PartialEq, Eq, Debug)]
        pub enum Feature { $($feature),* }

        /// Each feature with its name in `-mattr`, and the features that it implies directly.
        const FEATURES: &[(Feature, &str, &[Feature])] =
            &[$((Feature::$feature, $name, &[$($(Feature::$implied),+)?])),*];
    };
}

features! {
    Sse2 = "sse2",
    Sse3 = "sse3": Sse2,
    Ssse3 = "ssse3": Sse3,
    Sse41 = "sse4.1": Ssse3,
    Sse42 = "sse4.2": Sse41,
    Avx = "avx": Sse42,
    Avx2 = "avx2": Avx,
    Fma = "fma": Avx,
    F16c = "f16c": Avx,
    Avx512 = "avx512f": Avx2 Fma F16c,
    Avx512Vl = "avx512vl": Avx512,
    Avx512Bw = "avx512bw": Avx512,
    Avx512Dq = "avx512dq": Avx512,
    Avx512Cd = "avx512cd": Avx512,
    Avx512Vbmi = "avx512vbmi": Avx512Bw,
    Avx512Vbmi2 = "avx512vbmi2": Avx512Bw,
    Avx512Bitalg = "avx512bitalg": Avx512Bw,
    Avx512Vpopcntdq = "avx512vpopcntdq": Avx512,
    Avx512Bf16 = "avx512bf16": Avx512Bw,
    Avx512Fp16 = "avx512fp16": Avx512Bw,
    Avx10 = "avx10.1": Avx512Vl Avx512Dq Avx512Cd Avx512Vbmi Avx512Vbmi2 Avx512Bitalg
        Avx512Vpopcntdq Avx512Bf16 Avx512Fp16,
    Avx10v2 = "avx10.2": Avx10,
    Gfni = "gfni",
    Popcnt = "popcnt",
    Lzcnt = "lzcnt",
    Bmi = "bmi",
    Movbe = "movbe",
    FastGather = "fast-gather",
    FastMovbe = "fast-movbe",
    SlowUnaligned32 = "slow-unaligned-mem-32",
    Prefer256 = "prefer-256-bit",
    SilvermontCosts = "use-slm-arith-costs",
    GoldmontCosts = "use-glm-div-sqrt-costs",
    NoZmm = "no-zmm",
}

/// What every x86-64 processor has, besides SSE2.
const BASELINE: [&str; 6] = ["cmov", "cx8", "fxsr", "mmx", "sse", "x87"];

/// A set of features that is closed under implication.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Features(u64);

impl Features {
    const TUNINGS: u64 = u64::MAX << Feature::FastGather as u32;

    pub fn has(self, feature: Feature) -> bool {
        self.0 >> feature as u32 & 1 != 0
    }

    pub fn contains(self, other: Features) -> bool {
        self.0 & other.0 == other.0
    }

    pub fn with(self, feature: Feature) -> Features {
        let own = Features(self.0 | 1 << feature as u32);
        FEATURES[feature as usize].2.iter().fold(own, |all, &implied| all.with(implied))
    }

    /// Removes `feature` and all features that imply it.
    fn without(self, feature: Feature) -> Features {
        let needing = FEATURES.iter().filter(|row| Features(0).with(row.0).has(feature));
        Features(needing.fold(self.0, |left, row| left & !(1 << row.0 as u32)))
    }

    /// Parses features and CPUs that are separated by spaces. Returns `None` if one is unknown.
    pub fn parse(names: &str) -> Option<Features> {
        names.split_ascii_whitespace().try_fold(Features(0), |all, name| match named(name) {
            Some(feature) => Some(all.with(feature)),
            None => Some(Features(all.0 | Features::of_cpu(name)?.0)),
        })
    }

    fn of_cpu(cpu: &str) -> Option<Features> {
        let is_it = |(names, _): &(&str, &str)| names.split(' ').any(|name| name == cpu);
        Features::parse(cpu_lines().find(is_it)?.1)
    }
}

fn named(name: &str) -> Option<Feature> {
    FEATURES.iter().find(|row| row.1 == name).map(|row| row.0)
}

fn cpu_lines() -> impl Iterator<Item = (&'static str, &'static str)> {
    let lines = include_str!("cpus.txt").lines().filter(|line| !line.starts_with('#'));
    lines.filter_map(|line| line.split_once(" : "))
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum TargetError {
    NoTriple,
    OtherArchitecture(String),
    UnknownCpu(String),
}

impl fmt::Display for TargetError {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TargetError::NoTriple => {
                write!(out, "the cost model needs a target: pass -mtriple=x86_64--")
            }
            TargetError::OtherArchitecture(triple) => {
                write!(out, "the cost model knows only x86-64, and the target is '{triple}'")
            }
            TargetError::UnknownCpu(cpu) => {
                let names = cpu_lines().flat_map(|(names, _)| names.split(' '));
                let known: Vec<&str> = names.filter(|name| !name.contains('_')).collect();
                write!(out, "the cost model does not know the CPU '{cpu}'; it knows ")?;
                out.write_str(&known.join(", "))
            }
        }
    }
}

impl std::error::Error for TargetError {}

/// An x86-64 processor, as one function may use it.
#[doc(alias = "X86Subtarget")]
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Target {
    pub features: Features,
}

impl Target {
    /// Makes a target. `attributes` is written as for `-mattr`, and features that change no cost
    /// are ignored.
    pub fn new(cpu: &str, tune_cpu: Option<&str>, attributes: &str) -> Result<Target, TargetError> {
        let cpu = if cpu.is_empty() { "x86-64" } else { cpu };
        let mut features =
            Features::of_cpu(cpu).ok_or_else(|| TargetError::UnknownCpu(cpu.to_owned()))?;
        if let Some(tuned) = tune_cpu.and_then(Features::of_cpu) {
            features.0 = features.0 & !Features::TUNINGS | tuned.0 & Features::TUNINGS;
        }
        for attribute in attributes.split(',') {
            match named(attribute.trim_start_matches(['+', '-'])) {
                Some(feature) if attribute.starts_with('-') => features = features.without(feature),
                Some(feature) => features = features.with(feature),
                None => {}
            }
        }
        Ok(Target { features: features.with(Feature::Sse2) })
    }

    /// Reads the target from the module's triple and the function's attributes.
    pub fn of_function(view: View<'_>) -> Result<Target, TargetError> {
        Target::overriding(view, None, "")
    }

    /// Works like [`Target::of_function`], but `cpu` replaces the function's own CPU, tuning and
    /// features, and `attributes` apply last.
    pub fn overriding(
        view: View<'_>,
        cpu: Option<&str>,
        attributes: &str,
    ) -> Result<Target, TargetError> {
        let triple = &view.cx.triple;
        match triple.arch() {
            Arch::X86_64 => {}
            _ if triple.is_empty() => return Err(TargetError::NoTriple),
            _ => return Err(TargetError::OtherArchitecture(triple.to_string())),
        }
        let attrs = view.function_attrs();
        let text = |key| attrs.string(key).map(String::from_utf8_lossy);
        let number = |key| text(key)?.parse::<u32>().ok();
        let mut target = match cpu {
            Some(cpu) => Target::new(cpu, None, attributes)?,
            None => Target::new(
                &text("target-cpu").unwrap_or_default(),
                text("tune-cpu").as_deref(),
                &[&text("target-features").unwrap_or_default(), attributes].join(","),
            )?,
        };
        let prefers_narrow = number("prefer-vector-width")
            .map_or(target.has(Feature::Prefer256), |width| width < 512);
        let needs_wide = number("min-legal-vector-width").is_none_or(|width| width > 256);
        if prefers_narrow && !needs_wide && target.has(Feature::Avx512Vl) {
            target.features = target.features.with(Feature::NoZmm);
        }
        Ok(target)
    }

    pub fn has(self, feature: Feature) -> bool {
        self.features.has(feature)
    }

    /// Returns whether the target is known to have the feature with this name in `-mattr`.
    pub fn has_named(self, name: &str) -> bool {
        BASELINE.contains(&name) || named(name).is_some_and(|feature| self.has(feature))
    }

    /// Returns the width of the widest vector registers in use.
    pub fn vector_bits(self) -> u32 {
        match (self.has(Feature::Avx512) && !self.has(Feature::NoZmm), self.has(Feature::Avx)) {
            (true, _) => 512,
            (_, true) => 256,
            _ => 128,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_listed_cpu_has_known_features() {
        for (names, features) in cpu_lines() {
            assert!(Features::parse(features).is_some_and(|all| all.has(Feature::Sse2)), "{names}");
        }
    }

    #[test]
    fn attributes_add_what_they_imply_and_remove_what_needs_them() {
        let target = |cpu, attributes| Target::new(cpu, None, attributes).unwrap();
        assert!(target("", "+avx512bw").has(Feature::Ssse3));
        let stripped = target("x86-64-v4", "-avx2,+unheard-of");
        assert!(stripped.has(Feature::Avx) && stripped.has(Feature::Bmi));
        assert_eq!(stripped.vector_bits(), 256);
        assert_eq!(Target::new("z80", None, ""), Err(TargetError::UnknownCpu("z80".into())));
    }
}
