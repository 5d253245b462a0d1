//! Packs a few bits into the handle of an attribute list or call site, so that the commonest
//! questions need no table lookup.

use super::AttrKind;

const INDEX_BITS: u32 = 27;

/// An index into a table, with a digest of the entry in the high bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub(crate) struct Handle(u32);

/// This bit is shared by operand bundles and by attributes that are often asked about but seldom
/// present.
const RARE: u32 = 16 << INDEX_BITS;

/// Returns the bit for `kind`, or zero if digests do not cover it.
#[inline(always)]
const fn bit(kind: AttrKind) -> u32 {
    use AttrKind::*;
    match kind {
        NoUnwind => 1 << INDEX_BITS,
        WillReturn => 2 << INDEX_BITS,
        NoReturn => 4 << INDEX_BITS,
        Memory => 8 << INDEX_BITS,
        Convergent | NoBuiltin | NoDuplicate | NoMerge | NullPointerIsValid | OptForFuzzing
        | OptNone | PresplitCoroutine | Returned | StrictFP => RARE,
        _ => 0,
    }
}

impl Handle {
    pub const FIRST: Handle = Handle(0);

    fn new(index: u32, digest: u32) -> Handle {
        assert!(index >> INDEX_BITS == 0, "more than 2^27 lists of attributes");
        Handle(index | digest)
    }

    /// Makes the handle of a list. `kinds` has bit `kind as u32` set for each kind anywhere in it.
    pub fn of_list(index: u32, mut kinds: u128) -> Handle {
        let mut digest = 0;
        while let Some(&kind) = AttrKind::ALL.get(kinds.trailing_zeros() as usize) {
            (digest, kinds) = (digest | bit(kind), kinds & (kinds - 1));
        }
        Handle::new(index, digest)
    }

    pub fn of_call_site(index: u32, list: Handle, has_bundles: bool) -> Handle {
        Handle::new(index, (list.0 ^ list.index()) | (RARE * u32::from(has_bundles)))
    }

    #[inline(always)]
    pub fn index(self) -> u32 {
        self.0 & ((1 << INDEX_BITS) - 1)
    }

    /// Returns false only if no set in the list has `kind`.
    #[inline(always)]
    pub fn may_have(self, kind: AttrKind) -> bool {
        self.0 & bit(kind) == bit(kind)
    }

    #[inline(always)]
    pub fn may_have_bundles(self) -> bool {
        self.0 & RARE != 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_digest_never_hides_an_attribute_or_changes_the_index() {
        let last = (1 << INDEX_BITS) - 1;
        for &kind in AttrKind::ALL {
            let list = Handle::of_list(last, 1 << kind as u32);
            let site = Handle::of_call_site(5, list, false);
            assert!(list.may_have(kind) && site.may_have(kind), "{kind:?}");
            assert_eq!((list.index(), site.index()), (last, 5));
            assert_eq!(site.may_have(AttrKind::NoUnwind), kind == AttrKind::NoUnwind);
        }
        assert!(Handle::of_call_site(0, Handle::FIRST, true).may_have_bundles());
        assert_eq!(Handle::of_call_site(0, Handle::FIRST, false), Handle::FIRST);
    }
}
