//! A program that is spoken to in lines of JSON, and that cannot make `doctor` hang.

use std::io::{self, BufRead, BufReader, Read, Seek, Write};
use std::process::{self, ChildStdin, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fs, thread};

use crumbtrail_model::excerpt;
use serde_json::Value;

const TIMEOUT: Duration = Duration::from_secs(20);
/// How long a program may take to notice that its input has ended.
const GRACE: Duration = Duration::from_secs(2);

/// Errors are worded to follow the name of the program.
pub struct Child {
    process: process::Child,
    stdin: Option<ChildStdin>,
    lines: Receiver<String>,
    /// A file, since a pipe that nobody reads would fill up and stall the program.
    stderr: fs::File,
    deadline: Instant,
}

impl Child {
    pub fn start(command: &mut Command) -> Result<Self, String> {
        Self::spawn(command).map_err(|error| format!("cannot be started: {error}"))
    }

    fn spawn(command: &mut Command) -> io::Result<Self> {
        let stderr = tempfile::tempfile()?;
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(stderr.try_clone()?);
        let mut process = command.spawn()?;
        let stdout = BufReader::new(process.stdout.take().ok_or(io::ErrorKind::BrokenPipe)?);
        let (sender, lines) = mpsc::sync_channel(0);
        thread::spawn(move || {
            stdout
                .lines()
                .map_while(Result::ok)
                .try_for_each(|line| sender.send(line))
        });
        let stdin = process.stdin.take();
        Ok(Self {
            process,
            stdin,
            lines,
            stderr,
            deadline: Instant::now() + TIMEOUT,
        })
    }

    /// Sends JSON-RPC messages, awaiting the answer to each request. Returns the last result.
    pub fn converse(mut self, messages: &[Value]) -> Result<Value, String> {
        let mut result = Value::Null;
        for message in messages {
            self.send(message);
            if let Some(id) = message.get("id") {
                result = self.answer_to(id)?;
            }
        }
        Ok(result)
    }

    /// Sends one value, and returns all that the program prints before it succeeds.
    pub fn output_for(mut self, input: &Value) -> Result<String, String> {
        self.send(input);
        self.stdin = None;
        let mut output = String::new();
        while let Some(line) = self.next_line()? {
            output += &line;
        }
        match self.finish() {
            Some(status) if status.success() => Ok(output),
            _ => Err(self.last_words()),
        }
    }

    fn send(&mut self, message: &Value) {
        if let Some(stdin) = &mut self.stdin {
            // If it has already exited, its exit code and message tell more than "broken pipe".
            let _ = stdin.write_all(format!("{message}\n").as_bytes());
        }
    }

    fn answer_to(&mut self, id: &Value) -> Result<Value, String> {
        while let Some(line) = self.next_line()? {
            let Ok(mut message) = serde_json::from_str::<Value>(&line) else {
                continue;
            };
            if message.get("id") == Some(id) {
                let result = message.get_mut("result").map(Value::take);
                return result.ok_or_else(|| format!("refused: {}", excerpt::line(&line, 200)));
            }
        }
        Err(self.last_words())
    }

    fn next_line(&self) -> Result<Option<String>, String> {
        let left = self.deadline.checked_duration_since(Instant::now());
        match left.map(|left| self.lines.recv_timeout(left)) {
            Some(Ok(line)) => Ok(Some(line)),
            Some(Err(RecvTimeoutError::Disconnected)) => Ok(None),
            _ => Err(format!(
                "did not answer within {} seconds",
                TIMEOUT.as_secs()
            )),
        }
    }

    /// Closing its input comes first, because killing a launcher would orphan the real program.
    fn finish(&mut self) -> Option<ExitStatus> {
        self.stdin = None;
        let deadline = Instant::now() + GRACE;
        while matches!(self.process.try_wait(), Ok(None)) && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
        }
        let _ = self.process.kill();
        self.process.wait().ok()
    }

    fn last_words(&mut self) -> String {
        let code = self.finish().and_then(|status| status.code());
        let mut words = code.map_or("was killed".to_owned(), |code| {
            format!("exited with {code}")
        });
        let mut said = Vec::new();
        let _ = self
            .stderr
            .rewind()
            .and_then(|()| (&self.stderr).take(4096).read_to_end(&mut said));
        if !said.trim_ascii().is_empty() {
            words += &format!(": {}", excerpt::line(&String::from_utf8_lossy(&said), 200));
        }
        words
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.finish();
    }
}
