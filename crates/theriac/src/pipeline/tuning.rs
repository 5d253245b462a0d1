//! What opt's flags change about a pipeline once it is parsed.

use super::Pipeline;
use crate::Error;

/// The alias analyses of opt that have no switch here. What `basic-aa` finds is always used.
const OTHER_ALIAS_ANALYSES: [&str; 4] = ["basic-aa", "globals-aa", "objc-arc-aa", "scev-aa"];

impl Pipeline {
    /// Gives every run of `pass` a parameter, in place of any value that it had.
    ///
    /// ```
    /// let pipeline: theriac::Pipeline = "gvn<pre>,dce".parse()?;
    /// let tuned = pipeline.with_parameter("gvn", "no-pre")?.without_pass("dce")?;
    /// assert_eq!(tuned.to_string(), "function(gvn<pre;no-pre>)");
    /// # Ok::<(), theriac::Error>(())
    /// ```
    pub fn with_parameter(self, pass: &str, parameter: &str) -> Result<Pipeline, Error> {
        self.edited(|passes| passes.add_param(pass, parameter, true))
    }

    /// As [`Pipeline::with_parameter`], but a value that a run of `pass` already has wins.
    pub fn with_default_parameter(self, pass: &str, parameter: &str) -> Result<Pipeline, Error> {
        self.edited(|passes| passes.add_param(pass, parameter, false))
    }

    /// Takes every run of `pass` out of the pipeline.
    pub fn without_pass(self, pass: &str) -> Result<Pipeline, Error> {
        self.edited(|passes| passes.remove_pass(pass))
    }

    fn edited(
        mut self,
        edit: impl FnOnce(&mut theriac_passes::Pipeline) -> Result<(), String>,
    ) -> Result<Pipeline, Error> {
        edit(&mut self.passes).map_err(|cause| Error::new(cause, None))?;
        Ok(self)
    }

    /// As `-strip-debug`: before the passes run on a whole module, its debug info is removed.
    pub fn without_debug_info(mut self) -> Pipeline {
        self.strips_debug_info = true;
        self
    }

    /// As `-disable-builtin`: no pass takes a function of this name for the C library's, or adds a
    /// call to it.
    pub fn without_builtin(mut self, name: &str) -> Pipeline {
        self.target.opt_outs.builtins.push(name.to_owned());
        self
    }

    /// As `-disable-simplify-libcalls`: [`Pipeline::without_builtin`] for every function.
    pub fn without_builtins(mut self) -> Pipeline {
        self.target.opt_outs.all_builtins = true;
        self
    }

    /// As `-aa-pipeline`: unless the list is `default`, the passes rely on `!tbaa` only if it has
    /// `tbaa`, and on alias scopes only if it has `scoped-noalias-aa`.
    pub fn with_alias_analyses(mut self, list: &str) -> Result<Pipeline, Error> {
        let (mut has_types, mut has_scopes) = (false, false);
        for name in list.split(',').filter(|name| !name.is_empty()) {
            match name {
                "default" => (has_types, has_scopes) = (true, true),
                "tbaa" => has_types = true,
                "scoped-noalias-aa" => has_scopes = true,
                _ if OTHER_ALIAS_ANALYSES.contains(&name) => {}
                _ => return Err(Error::new(format_args!("unknown alias analysis '{name}'"), None)),
            }
        }
        self.target.opt_outs.type_based_aliasing = !has_types;
        self.target.opt_outs.scoped_aliasing = !has_scopes;
        Ok(self)
    }
}
