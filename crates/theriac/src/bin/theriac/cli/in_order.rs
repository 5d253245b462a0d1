//! Printing the results of parallel work in order, under a progress bar.

use std::collections::BTreeMap;
use std::io::IsTerminal;
use std::sync::Mutex;

use indicatif::{ProgressBar, ProgressDrawTarget};

use super::{Failure, output};

pub struct InOrder {
    progress: Option<ProgressBar>,
    /// The texts that wait for earlier ones, and how many are out.
    state: Mutex<(BTreeMap<usize, String>, usize)>,
}

impl InOrder {
    pub fn new(count: usize) -> InOrder {
        let bar =
            || ProgressBar::with_draw_target(Some(count as u64), ProgressDrawTarget::stderr());
        let progress = (count > 1 && std::io::stderr().is_terminal()).then(bar);
        InOrder { progress, state: Mutex::default() }
    }

    /// Prints the text as soon as all those with a lower `index` are out.
    pub fn print(&self, index: usize, text: String) -> Result<(), Failure> {
        let (waiting, printed) = &mut *self.state.lock().expect("no thread panics while it prints");
        waiting.insert(index, text);
        while let Some(text) = waiting.remove(printed) {
            *printed += 1;
            match &self.progress {
                Some(bar) => bar.suspend(|| output::to_stdout(text))?,
                None => output::to_stdout(text)?,
            }
        }
        self.progress.iter().for_each(|bar| bar.inc(1));
        Ok(())
    }
}

impl Drop for InOrder {
    fn drop(&mut self) {
        self.progress.iter().for_each(ProgressBar::finish_and_clear);
    }
}
