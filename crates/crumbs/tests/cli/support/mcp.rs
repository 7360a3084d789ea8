//! An MCP client that speaks to `crumbs mcp` line by line.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use super::{CRUMBS, TestRepo};

pub struct Mcp {
    child: Child,
    replies: BufReader<ChildStdout>,
    pub initialised: Value,
}

impl TestRepo {
    pub fn mcp(&self) -> Mcp {
        self.mcp_with(&[])
    }

    pub fn mcp_with(&self, arguments: &[&str]) -> Mcp {
        let mut command = self.command(CRUMBS);
        let mut child = command
            .arg("mcp")
            .args(arguments)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let replies = BufReader::new(child.stdout.take().unwrap());
        let mut mcp = Mcp {
            child,
            replies,
            initialised: Value::Null,
        };
        let client = json!({"name": "test", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        mcp.initialised = mcp.request("initialize", hello);
        mcp.send(&json!({"jsonrpc": "2.0", "method": "notifications/initialized"}));
        mcp
    }
}

impl Mcp {
    fn send(&mut self, message: &Value) {
        writeln!(self.child.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.send(&json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}));
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        let mut reply: Value = serde_json::from_str(&line).unwrap();
        assert!(reply["error"].is_null(), "{reply}");
        reply["result"].take()
    }

    /// The answer's text, as `Err` for a tool error.
    #[track_caller]
    pub fn call_with(
        &mut self,
        tool: &str,
        arguments: Value,
        meta: Value,
    ) -> Result<String, String> {
        let result = self.request(
            "tools/call",
            json!({"name": tool, "arguments": arguments, "_meta": meta}),
        );
        assert!(
            result["structuredContent"].is_null(),
            "it would hide the text from the model"
        );
        let text = result["content"][0]["text"].as_str().unwrap().to_owned();
        if result["isError"] == true {
            Err(text)
        } else {
            Ok(text)
        }
    }

    #[track_caller]
    pub fn call(&mut self, tool: &str, arguments: Value) -> Result<String, String> {
        self.call_with(tool, arguments, json!({}))
    }
}

impl Drop for Mcp {
    fn drop(&mut self) {
        drop(self.child.stdin.take());
        let exit = self.child.wait().unwrap();
        assert!(exit.success() || std::thread::panicking(), "{exit}");
    }
}
