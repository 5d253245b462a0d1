//! The four kinds of cost, carried together.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, AddAssign, Mul, Sub};

#[doc(alias = "TargetCostKind")]
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum CostKind {
    /// Reciprocal throughput.
    #[default]
    Throughput,
    CodeSize,
    Latency,
    SizeLatency,
}

impl CostKind {
    pub const ALL: [CostKind; 4] =
        [CostKind::Throughput, CostKind::CodeSize, CostKind::Latency, CostKind::SizeLatency];

    /// Returns the name as `-cost-kind` spells it.
    pub fn name(self) -> &'static str {
        ["throughput", "code-size", "latency", "size-latency"][self as usize]
    }

    pub fn from_name(name: &str) -> Option<CostKind> {
        CostKind::ALL.into_iter().find(|kind| kind.name() == name)
    }
}

/// A number for each of [`CostKind::ALL`]. It displays as `-cost-kind=all` prints it.
#[doc(alias = "InstructionCost")]
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Cost(pub [i64; 4]);

impl Cost {
    pub const FREE: Cost = Cost::flat(0);
    pub const BASIC: Cost = Cost::flat(1);

    pub const fn flat(all: i64) -> Cost {
        Cost([all; 4])
    }

    pub fn get(self, kind: CostKind) -> i64 {
        self.0[kind as usize]
    }

    pub fn with(mut self, kind: CostKind, value: i64) -> Cost {
        self.0[kind as usize] = value;
        self
    }

    /// Returns the one number, if all four kinds agree.
    pub fn as_flat(self) -> Option<i64> {
        (self == Cost::flat(self.0[0])).then_some(self.0[0])
    }

    /// Replaces the throughput by that of `other`.
    pub(crate) fn at_throughput_of(self, other: Cost) -> Cost {
        self.with(CostKind::Throughput, other.get(CostKind::Throughput))
    }

    fn zip(self, other: Cost, combine: fn(i64, i64) -> i64) -> Cost {
        Cost(std::array::from_fn(|index| combine(self.0[index], other.0[index])))
    }
}

impl Add for Cost {
    type Output = Cost;
    fn add(self, other: Cost) -> Cost {
        self.zip(other, i64::saturating_add)
    }
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Cost) {
        *self = *self + other;
    }
}

impl Sub for Cost {
    type Output = Cost;
    fn sub(self, other: Cost) -> Cost {
        self.zip(other, i64::saturating_sub)
    }
}

impl Mul<u32> for Cost {
    type Output = Cost;
    fn mul(self, times: u32) -> Cost {
        self.zip(Cost::flat(times.into()), i64::saturating_mul)
    }
}

impl Sum for Cost {
    fn sum<I: Iterator<Item = Cost>>(costs: I) -> Cost {
        costs.fold(Cost::FREE, Add::add)
    }
}

impl fmt::Display for Cost {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [throughput, size, latency, both] = self.0;
        match self.as_flat() {
            Some(all) => write!(out, "{all}"),
            None => write!(out, "RThru:{throughput} CodeSize:{size} Lat:{latency} SizeLat:{both}"),
        }
    }
}
