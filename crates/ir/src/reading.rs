//! What the readers of text and of bitcode share.

use crate::{Context, Function, Type};

/// The limits past which a reader refuses input, so that nothing after it can overflow a stack or
/// a table.
pub mod limits {
    /// The width of an integer. It is LLVM's own limit.
    pub const INT_WIDTH: u32 = crate::Type::MAX_INT_WIDTH;
    /// The number of lanes in a vector.
    pub const LANES: u32 = 1 << 20;
    /// The depth of nested brackets in types, constants and metadata.
    pub const NESTING: u32 = 256;
    /// The depth of nested types, including those behind the names of structs.
    pub const TYPE_DEPTH: u32 = 1024;
    /// The number of types that a name for a non-struct type expands to.
    pub const ALIAS_SIZE: u32 = 4096;
    /// The size of a file, in bytes.
    pub const FILE_SIZE: usize = (1 << 31) - 1;
}

/// What one thread does with each batch of bodies that a reader hands over.
pub trait BodyEditor: Send {
    /// Verifies the bodies, and returns whether they are well formed. The globals are already
    /// verified.
    fn accepts(&mut self, cx: &Context, bodies: &[Function]) -> bool;

    /// Edits bodies that are neighbours in the module, in any order. Returns false to give up.
    fn edit(&mut self, cx: &Context, bodies: &mut [Function]) -> bool;
}

/// Returns whether a value in memory or in an aggregate can have this type.
pub fn is_storable(ty: Type) -> bool {
    !matches!(ty, Type::VOID | Type::LABEL | Type::METADATA | Type::TOKEN) && !ty.is_function()
}

/// The depth of each type that has been checked.
#[derive(Default)]
pub struct TypeDepths(Vec<u32>);

impl TypeDepths {
    const UNKNOWN: u32 = 0;
    const OPEN: u32 = u32::MAX;

    /// Refuses a type that holds itself, or that is deeper than the limit.
    pub fn check(&mut self, cx: &Context, root: Type) -> Result<(), String> {
        let depths = &mut self.0;
        depths.resize(cx.type_count(), Self::UNKNOWN);
        let mut pending = vec![(root, false)];
        while let Some((ty, is_leaving)) = pending.pop() {
            let Some(index) = ty.table_index() else { continue };
            if is_leaving {
                let inner = cx.inner_types(ty).filter_map(Type::table_index);
                depths[index] = 1 + inner.map(|inner| depths[inner]).max().unwrap_or(0);
                if depths[index] > limits::TYPE_DEPTH {
                    return Err(format!(
                        "this type is nested deeper than the limit of {} levels",
                        limits::TYPE_DEPTH
                    ));
                }
            } else if depths[index] == Self::OPEN {
                return Err("this type is recursive: a struct cannot contain itself".into());
            } else if depths[index] == Self::UNKNOWN {
                depths[index] = Self::OPEN;
                pending.push((ty, true));
                pending.extend(cx.inner_types(ty).map(|inner| (inner, false)));
            }
        }
        Ok(())
    }
}
