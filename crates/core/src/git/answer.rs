//! A git process whose answer is on its way.

use std::io::{self, Read, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Instant;

use crumbtrail_model::excerpt;

/// Why git gave no answer, in words for the user.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct GitError(String);

impl GitError {
    /// Most callers can do without an answer, so the cause is logged here for all of them.
    fn new(command: &str, cause: &str) -> Self {
        let message = format!("`git {command}` {cause}");
        log::debug!("{message}");
        Self(message)
    }
}

impl From<GitError> for crate::error::Error {
    fn from(error: GitError) -> Self {
        Self::Refused(error.0)
    }
}

struct Output {
    stdout: Vec<u8>,
    stderr: Vec<u8>,
}

/// Dropping it ends the process.
#[derive(Debug)]
pub struct Answer {
    /// The subcommand, for messages.
    name: String,
    child: Child,
    output: mpsc::Receiver<io::Result<Output>>,
    deadline: Instant,
}

impl Answer {
    pub(super) fn start(
        mut git: Command,
        name: &str,
        input: &[u8],
        deadline: Instant,
    ) -> Result<Self, GitError> {
        if Instant::now() >= deadline {
            return Err(GitError::new(name, "was skipped for lack of time"));
        }
        let not_started = |error| GitError::new(name, &format!("could not be started: {error}"));
        git.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = git.stderr(Stdio::piped()).spawn().map_err(not_started)?;
        let (stdin, stdout, stderr) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (input, (send, output)) = (input.to_vec(), mpsc::channel());
        let talk = move || {
            // A pipe that nobody reads fills up, and git would wait on it.
            let errors = thread::Builder::new().spawn(|| read_all(stderr))?;
            if let Some(mut stdin) = stdin.filter(|_| !input.is_empty()) {
                // Git may exit before it has read everything, and its exit code then says why.
                thread::Builder::new().spawn(move || drop(stdin.write_all(&input)))?;
            }
            Ok(Output {
                stdout: read_all(stdout)?,
                stderr: errors.join().unwrap_or(Ok(Vec::new()))?,
            })
        };
        let answer = Self {
            name: name.to_owned(),
            child,
            output,
            deadline,
        };
        let thread = thread::Builder::new().spawn(move || drop(send.send(talk())));
        thread.map(|_| answer).map_err(not_started)
    }

    /// Git's standard output, if it succeeds by the deadline.
    pub(super) fn wait(mut self) -> Result<Vec<u8>, GitError> {
        let timeout = self.deadline.saturating_duration_since(Instant::now());
        let Ok(output) = self.output.recv_timeout(timeout) else {
            return Err(GitError::new(&self.name, "took too long"));
        };
        let cause = match output.and_then(|output| Ok((self.child.wait()?, output))) {
            Ok((exit, output)) if exit.success() => return Ok(output.stdout),
            Ok((exit, Output { stderr, .. })) if stderr.is_empty() => exit.to_string(),
            Ok((_, Output { stderr, .. })) => excerpt::line(&String::from_utf8_lossy(&stderr), 300),
            Err(error) => error.to_string(),
        };
        Err(GitError::new(&self.name, &format!("failed: {cause}")))
    }
}

impl Drop for Answer {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

fn read_all(pipe: Option<impl Read>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if let Some(mut pipe) = pipe {
        pipe.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
