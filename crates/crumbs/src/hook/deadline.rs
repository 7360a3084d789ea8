//! Ends a hook that takes too long, with exit code 0.

use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::time::Duration;

/// A watchdog thread. Dropping this stops it.
pub struct Deadline(Sender<Duration>);

impl Deadline {
    /// Calls `on_timeout` and exits the process once `timeout` has passed.
    pub fn start(mut timeout: Duration, on_timeout: impl FnOnce() + Send + 'static) -> Self {
        let (sender, extensions) = mpsc::channel();
        let watch = move || loop {
            match extensions.recv_timeout(timeout) {
                Ok(extension) => timeout = extension,
                Err(RecvTimeoutError::Disconnected) => return,
                Err(RecvTimeoutError::Timeout) => {
                    on_timeout();
                    std::process::exit(0)
                }
            }
        };
        // If no thread can be started, the hook still runs, under the agent's own timeout.
        let _ = std::thread::Builder::new().spawn(watch);
        Self(sender)
    }

    /// Moves the deadline to `timeout` from now.
    pub fn extend(&self, timeout: Duration) {
        let _ = self.0.send(timeout);
    }
}
