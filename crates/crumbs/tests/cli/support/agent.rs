//! Plays Claude Code's side of the hooks. The real clients are driven by the suite in `e2e/`.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use super::{CRUMBS, Output, TestRepo};

static CALLS: AtomicUsize = AtomicUsize::new(0);

pub struct Agent {
    /// Its shell: commands run here act as this session.
    pub shell: TestRepo,
    pub id: String,
}

impl TestRepo {
    pub fn agent(&self, id: &str) -> Agent {
        Agent {
            shell: self.session(id),
            id: id.to_owned(),
        }
    }

    pub fn hook(&self, agent: &str, payload: &[u8]) -> Output {
        self.run(
            self.command(CRUMBS).args(["hook", "--agent", agent]),
            payload,
        )
        .success()
    }
}

impl Agent {
    pub fn transcript(&self) -> PathBuf {
        self.shell.home.join(format!("{}.jsonl", self.id))
    }

    /// Adds a record to its transcript, as of now.
    pub fn log(&self, mut record: Value) {
        record["timestamp"] = json!(jiff::Timestamp::now());
        let mut options = std::fs::File::options();
        let mut file = options
            .create(true)
            .append(true)
            .open(self.transcript())
            .unwrap();
        std::io::Write::write_all(&mut file, format!("{record}\n").as_bytes()).unwrap();
    }

    /// The user sends a prompt, which reaches the hook first and then the transcript.
    pub fn hears(&self, prompt: &str) {
        self.prompt(prompt);
        self.log(json!({"type": "user", "cwd": self.shell.root, "message": {"content": prompt}}));
    }

    /// Says something in mid-turn, which only the transcript gets.
    pub fn says(&self, text: &str) {
        self.log(
            json!({"type": "assistant", "message": {"content": [{"type": "text", "text": text}]}}),
        );
    }

    pub fn answers(&self, text: &str) {
        self.says(text);
        self.stop(text);
    }

    pub fn payload(&self, event: &str, mut fields: Value) -> Vec<u8> {
        fields["hook_event_name"] = event.into();
        fields["session_id"] = self.id.as_str().into();
        fields["cwd"] = json!(self.shell.root);
        fields["transcript_path"] = json!(self.transcript());
        fields["prompt_id"] = CALLS.fetch_add(1, Ordering::Relaxed).to_string().into();
        serde_json::to_vec(&fields).unwrap()
    }

    /// Fires a hook, and returns what it tells the model.
    #[track_caller]
    pub fn fire(&self, event: &str, fields: Value) -> String {
        let output = self.shell.hook("claude", &self.payload(event, fields));
        let failures = std::fs::read_to_string(self.shell.data().join("hook-failures.jsonl"));
        assert_eq!(
            (failures.unwrap_or_default(), &output.stderr),
            (String::new(), &String::new())
        );
        if output.stdout.is_empty() {
            return String::new();
        }
        let answer = output.json();
        let context = answer["hookSpecificOutput"]["additionalContext"].as_str();
        context.or(answer["reason"].as_str()).unwrap().to_owned()
    }

    #[track_caller]
    pub fn start(&self) -> String {
        self.fire("SessionStart", json!({"source": "startup"}))
    }

    #[track_caller]
    pub fn prompt(&self, text: &str) -> String {
        self.fire("UserPromptSubmit", json!({"prompt": text}))
    }

    /// Starts, and is asked something.
    #[track_caller]
    pub fn asked(self, text: &str) -> Self {
        self.start();
        self.prompt(text);
        self
    }

    /// A tool call with `effect` between its two hooks. Returns what both told the model.
    #[track_caller]
    pub fn tool(
        &self,
        name: &str,
        input: Value,
        effect: impl FnOnce() -> (&'static str, Value),
    ) -> String {
        let id = format!("toolu_{}", CALLS.fetch_add(1, Ordering::Relaxed));
        let mut call = json!({
            "tool_name": name, "tool_input": input, "tool_use_id": id,
            "model": "claude-opus-5-6", "effort": {"level": "high"},
        });
        let before = self.fire("PreToolUse", call.clone());
        let (event, result) = effect();
        call[if event == "PostToolUse" {
            "tool_response"
        } else {
            "error"
        }] = result;
        before + &self.fire(event, call)
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        self.tool(
            "Read",
            json!({"file_path": self.shell.root.join(path)}),
            || ("PostToolUse", json!({})),
        )
    }

    #[track_caller]
    pub fn write(&self, path: &str, content: &str) -> String {
        self.tool(
            "Write",
            json!({"file_path": self.shell.root.join(path)}),
            || {
                self.shell.write(path, content);
                ("PostToolUse", json!({}))
            },
        )
    }

    /// Reports `command` as run, with the exit code and output that `effect` gives.
    #[track_caller]
    pub fn run(&self, command: &str, effect: impl FnOnce(&TestRepo) -> (i32, String)) -> String {
        self.tool("Bash", json!({"command": command}), || {
            match effect(&self.shell) {
                (0, output) => ("PostToolUse", json!({"stdout": output, "stderr": ""})),
                (code, output) => (
                    "PostToolUseFailure",
                    format!("Exit code {code}\n{output}").into(),
                ),
            }
        })
    }

    #[track_caller]
    pub fn commit(&self, message: &str) {
        self.run(
            &format!("git add -A && git commit -qm '{message}'"),
            |repo| {
                repo.commit(message);
                (0, String::new())
            },
        );
    }

    #[track_caller]
    pub fn stop(&self, last_words: &str) -> String {
        self.fire(
            "Stop",
            json!({"last_assistant_message": last_words, "stop_hook_active": false}),
        )
    }

    #[track_caller]
    pub fn end(&self) {
        assert_eq!(self.fire("SessionEnd", json!({"reason": "other"})), "");
    }

    #[track_caller]
    pub fn hit_limit(&self) {
        assert_eq!(self.fire("StopFailure", json!({"error": "rate_limit"})), "");
    }

    /// Returns the brief that follows.
    #[track_caller]
    pub fn compact(&self) -> String {
        assert_eq!(self.fire("PreCompact", json!({"trigger": "auto"})), "");
        self.fire("SessionStart", json!({"source": "compact"}))
    }
}
