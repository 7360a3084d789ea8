//! A git process whose answer is on its way.

use std::io::{Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Instant;

/// Dropping it ends the process.
#[derive(Debug)]
pub struct Answer {
    child: Child,
    output: mpsc::Receiver<Option<Vec<u8>>>,
    deadline: Instant,
}

impl Answer {
    pub(super) fn of(mut git: Command, input: &[u8], deadline: Instant) -> Option<Self> {
        deadline.checked_duration_since(Instant::now())?;
        git.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = git.stderr(Stdio::null()).spawn().ok()?;
        let (stdin, stdout, input) = (child.stdin.take(), child.stdout.take(), input.to_vec());
        let (send, output) = mpsc::channel();
        let talk = move || {
            stdin?.write_all(&input).ok();
            let mut output = Vec::new();
            stdout?.read_to_end(&mut output).ok()?;
            Some(output)
        };
        let answer = Self {
            child,
            output,
            deadline,
        };
        let thread = std::thread::Builder::new().spawn(move || drop(send.send(talk())));
        thread.ok().map(|_| answer)
    }

    /// `None` if git failed, or has not finished by the deadline.
    pub(super) fn wait(mut self) -> Option<Vec<u8>> {
        let patience = self.deadline.saturating_duration_since(Instant::now());
        let output = self.output.recv_timeout(patience).ok()??;
        self.child.wait().ok()?.success().then_some(output)
    }
}

impl Drop for Answer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
