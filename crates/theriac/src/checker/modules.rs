//! Two versions of a module, judged by what can be seen from outside.

use super::{Difference, Outcome, Pair};

/// What [`Checker::compare`](super::Checker::compare) has found out about two modules. The target
/// can stand in for the source if each pair of functions is correct, and nothing else differs.
///
/// ```
/// use theriac::{Checker, Module, Selection, Verdict};
///
/// let before = Module::parse("a.ll", "
///     @limit = internal global i8 7
///     define i8 @get() {
///       %v = load i8, ptr @limit
///       ret i8 %v
///     }")?;
/// let after = Module::parse("b.ll", "define i8 @get() {\n  ret i8 7\n}")?;
/// let modules = Checker::new().compare(&before, &after);
/// for pair in Selection::default().find(&before, Some(&after), drop)? {
///     assert_eq!(modules.check_pair(pair).verdict, Verdict::Correct);
/// }
/// assert!(modules.outside_differences().is_empty());
/// # Ok::<(), theriac::Error>(())
/// ```
pub struct ModulePair<'a>(pub(super) theriac_verify::ModulePair<'a>);

impl ModulePair<'_> {
    /// Checks a function of the source against one of the target.
    pub fn check_pair(&self, pair: Pair) -> Outcome {
        Outcome::new(pair, self.0.verify(pair.source, pair.target), false)
    }

    /// What differs outside the bodies of the functions, and is not justified.
    pub fn outside_differences(&self) -> Vec<Difference> {
        let found = self.0.outside_differences().into_iter();
        found.map(|found| Difference { global: found.global, reason: found.reason }).collect()
    }
}

impl std::fmt::Debug for ModulePair<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.debug_struct("ModulePair").finish_non_exhaustive()
    }
}
