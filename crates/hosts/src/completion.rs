//! One answer from an agent's model, with that agent's own login, and with no tools, hooks or MCP servers.

use std::io::Write;
use std::path::Path;
use std::process::{Command, Stdio};
use std::{fs, io, thread};

use crumbtrail_model::excerpt;
use serde_json::Value;

/// The others take the text only on their command line, or cannot switch their tools off.
pub const AGENTS: [&str; 5] = ["claude", "codex", "gemini", "copilot", "opencode"];

/// `agent` is one of [`AGENTS`]. It runs in the empty folder `scratch`, and reads `prompt` from standard input.
pub fn complete(
    agent: &str,
    model: Option<&str>,
    prompt: &str,
    scratch: &Path,
) -> io::Result<String> {
    let program = which::which(agent).map_err(|_| io::Error::other("it is not on the PATH"))?;
    let start = || {
        let mut command = Command::new(&program);
        command
            .current_dir(scratch)
            .env("CRUMBS_OFF", "1")
            .env_remove("CLAUDECODE");
        command
    };
    let mut command = start();
    let words = |text: &'static str| text.split_whitespace();
    match agent {
        "claude" => command
            .args(words("-p --safe-mode --strict-mcp-config --no-session-persistence --tools="))
            .args(["--system-prompt", "Answer as the message asks."]),
        "codex" => command.args(words(CODEX)).args(without_servers(start())?),
        "gemini" => {
            let (settings, policy) = (scratch.join("settings.json"), scratch.join("deny.toml"));
            fs::write(&settings, r#"{"hooksConfig": {"enabled": false}}"#)?;
            fs::write(&policy, "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n")?;
            // The folder that it is to trust is our own, and holds only these two files.
            command.env("GEMINI_CLI_SYSTEM_SETTINGS_PATH", settings).env("GEMINI_CLI_TRUST_WORKSPACE", "true");
            command.args(words("-e none --allowed-mcp-server-names none --prompt=Answer. --policy")).arg(policy)
        }
        "copilot" => command.args(words(
            "-s --available-tools=none --disable-builtin-mcps --disable-mcp-server crumbtrail --no-custom-instructions",
        )),
        _ => command
            .env("OPENCODE_DB", ":memory:")
            .env("OPENCODE_CONFIG_CONTENT", r#"{"permission":{"*":"deny"},"mcp":{"crumbtrail":{"enabled":false}}}"#)
            .args(words("run --pure --title crumbs")),
    };
    command.args(model.map(|model| format!("--model={model}")));
    output_of(command, prompt)
}

/// What is left is a script runner with nothing to call, in a read-only sandbox.
const CODEX: &str = r#"exec --ephemeral --skip-git-repo-check -s read-only --disable hooks --disable shell_tool
    --disable apps --disable plugins --disable goals --disable view_image --disable image_generation
    --disable sleep_tool --disable tool_suggest -c web_search="disabled" -c agents.enabled=false
    -c project_doc_max_bytes=0 -c skills.include_instructions=false
    -c tools.experimental_request_user_input.enabled=false"#;

/// Codex has no one switch for its MCP servers.
fn without_servers(mut codex: Command) -> io::Result<Vec<String>> {
    codex.args(["--disable", "plugins", "mcp", "list", "--json"]);
    let servers: Vec<Value> = serde_json::from_str(&output_of(codex, "")?)?;
    let names = servers.iter().filter_map(|server| server["name"].as_str());
    Ok(names
        .map(|name| format!("--config=mcp_servers.{name}.enabled=false"))
        .collect())
}

fn output_of(mut command: Command, input: &str) -> io::Result<String> {
    let piped = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let mut child = piped.spawn()?;
    let stdin = child.stdin.take();
    let output = thread::scope(|scope| {
        // If it exits before it has read all, its exit code says why.
        scope.spawn(|| stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
        child.wait_with_output()
    })?;
    let [answer, errors] =
        [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it).into_owned());
    if output.status.success() {
        return Ok(answer);
    }
    let said = excerpt::ends(&excerpt::message(&(errors + &answer)), 400);
    Err(io::Error::other(format!("{}: {said}", output.status)))
}
