//! Ctrl-C, for a command that has results to give before it ends.
#![cfg_attr(not(feature = "verify"), allow(dead_code))]

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};

/// The exit status that shells give a command which Ctrl-C ends.
pub const STATUS: u8 = 130;

static FLAG: OnceLock<Arc<AtomicBool>> = OnceLock::new();

/// From now on Ctrl-C only sets this flag. A second one ends the process.
pub fn catch() -> Arc<AtomicBool> {
    let register = || {
        let flag = Arc::new(AtomicBool::new(false));
        // If either fails, Ctrl-C ends the process as it usually does.
        #[cfg(unix)]
        {
            use signal_hook::{consts::SIGINT, flag};
            let _ = flag::register_conditional_default(SIGINT, flag.clone());
            let _ = flag::register(SIGINT, flag.clone());
        }
        flag
    };
    FLAG.get_or_init(register).clone()
}

/// Whether the command has called [`catch`].
pub fn is_caught() -> bool {
    FLAG.get().is_some()
}

pub fn has_come() -> bool {
    FLAG.get().is_some_and(|flag| flag.load(Relaxed))
}

/// Stops the work as Ctrl-C would.
pub fn pretend() {
    FLAG.get().inspect(|flag| flag.store(true, Relaxed));
}
