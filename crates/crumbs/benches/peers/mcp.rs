//! From starting an MCP server until it has listed its tools.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::data;
use crate::race::{Field, PEERS_UP_TO, Runner, Schedule, race};
use crate::support::Scratch;

const SCHEDULE: Schedule = Schedule {
    rounds: 7,
    turns: 5,
};

fn list_tools(scratch: &Scratch, program: &str, arguments: &[&str]) -> Duration {
    let mut command = scratch.command(program);
    command.args(arguments).stderr(Stdio::null());
    command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let start = Instant::now();
    let mut server = command.spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut send = |mut message: Value| {
        message["jsonrpc"] = "2.0".into();
        input.write_all(format!("{message}\n").as_bytes()).unwrap();
    };
    let mut answer = |id: u8| {
        let parse = |line: std::io::Result<String>| serde_json::from_str::<Value>(&line.unwrap());
        let mut messages = lines.by_ref().map(|line| parse(line).unwrap());
        messages.find(|message| message["id"] == id).unwrap()
    };
    let client = json!({"name": "bench", "version": "1"});
    let hello = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client});
    send(json!({"id": 1, "method": "initialize", "params": hello}));
    answer(1);
    send(json!({"method": "notifications/initialized"}));
    send(json!({"id": 2, "method": "tools/list"}));
    let list = answer(2);
    let took = start.elapsed();
    assert!(list["result"]["tools"][3]["name"].is_string(), "{list}");
    drop(input);
    server.wait().unwrap();
    took
}

pub fn run(field: &Field) {
    for &count in &field.sizes {
        let scratch = &data::with_records(field, count);
        let ours = field.ours("mcp", |crumbs, _| list_tools(scratch, crumbs, &["mcp"]));
        let peers = (count <= PEERS_UP_TO).then(|| {
            let (saves, tasks) = (data::checkpoints(field, count), data::backlog(field, count));
            let peers = &field.peers;
            vec![
                Runner::new("agent-checkpoint-mcp", move |_| {
                    list_tools(&saves, &peers.checkpoint, &[])
                }),
                Runner::new("backlog mcp start", move |_| {
                    list_tools(&tasks, &peers.backlog, &["mcp", "start"])
                }),
            ]
        });
        let title = format!("MCP start to tools/list, {count} records");
        field.faster(
            &race(&title, scratch, SCHEDULE, ours, peers.unwrap_or_default()),
            30.0,
        );
    }
}
