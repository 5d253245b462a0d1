//! LLVM modules and functions as data.
//!
//! A [`Module`] is a shared [`Context`] (types, constants, attributes, metadata, globals) and a
//! list of [`Function`] bodies that own their instructions. The context interns through `&self`,
//! so threads can parse or optimize different functions at once.
//!
//! Read a function through a [`View`], change it through an [`Editor`]. The numeric order of
//! interned handles depends on thread timing: never let it reach the output.
//!
//! This crate never reads or writes text, and never decides what an operation computes.

// An edit that panics halfway leaves the arenas out of step, and a client may catch the panic.
#![forbid(unsafe_code)]

mod attributes;
mod builder;
pub mod classes;
mod cloning;
mod constant;
pub mod constant_fold;
mod constraints;
mod debug;
mod detail;
mod dominators;
mod editor;
mod effects;
mod function;
mod global;
mod global_uses;
mod intern;
mod interposition;
pub mod intrinsics;
mod layout;
mod library;
mod loops;
mod merge;
mod metadata;
mod module;
mod opt_outs;
pub mod parallel;
mod reading;
mod size;
mod triple;
mod types;
pub mod upgrade;
mod value;
mod verifier;
mod view;

pub use attributes::*;
pub use builder::Builder;
pub use cloning::{Remapper, ValueMap};
pub use constant::{Constant, ConstantExpr, InlineAsm};
pub use constraints::{ConvergenceControl, is_float_operation};
pub use debug::dwarf;
pub use detail::*;
pub use dominators::{DominatorCache, DominatorTree};
pub use editor::{Editor, Position};
pub use function::{Fixpoint, Function, Use};
pub use global::*;
pub use global_uses::GlobalUses;
pub use layout::{DataLayout, PointerSpec, default_data_layout};
pub use library::LibFunc;
pub use loops::{Loop, LoopForest};
pub use metadata::*;
pub use module::{Context, Module, Symbol};
pub use opt_outs::OptOuts;
pub use reading::{BodyEditor, TypeDepths, is_storable, limits};
pub use size::{GepOffsets, StructLayout};
pub use triple::{Arch, Os, Triple};
pub use types::{FunctionType, StructBody, Type, TypeData};
pub use value::{Block, GlobalId, Value, ValueKind};
pub use verifier::*;
pub use view::View;
