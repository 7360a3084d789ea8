//! An HTTP server on loopback that plays a list of replies and records what it was asked.

use std::collections::HashMap;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::mpsc::{self, Receiver};
use std::thread;

use crumbtrail_embed::{Endpoint, Network};
use serde_json::Value;

pub enum Reply {
    Bytes(Vec<u8>),
    /// Says nothing until the client hangs up.
    Silence,
}

impl Reply {
    pub fn new(status: u16, headers: &[&str], body: impl AsRef<[u8]>) -> Self {
        let body = body.as_ref();
        let headers: String = headers.iter().map(|line| format!("{line}\r\n")).collect();
        let head = format!(
            "HTTP/1.1 {status} Status\r\nconnection: close\r\ncontent-length: {}\r\n{headers}\r\n",
            body.len()
        );
        Self::Bytes([head.as_bytes(), body].concat())
    }

    pub fn json(body: &Value) -> Self {
        Self::new(200, &["content-type: application/json"], body.to_string())
    }
}

pub struct Request {
    pub path: String,
    pub headers: HashMap<String, String>,
    pub body: Value,
}

pub struct StandIn {
    pub url: String,
    requests: Receiver<Request>,
}

impl StandIn {
    pub fn playing(replies: impl IntoIterator<Item = Reply>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = mpsc::channel();
        let mut replies = Vec::from_iter(replies).into_iter();
        thread::spawn(move || {
            for mut stream in listener.incoming().map(Result::unwrap) {
                // A client may have given up already, and a test may not care what it sent.
                let _ = sender.send(read(&stream));
                let surplus = || Reply::new(418, &[], "one request too many");
                let _ = match replies.next().unwrap_or_else(surplus) {
                    Reply::Bytes(bytes) => stream.write_all(&bytes),
                    Reply::Silence => io::copy(&mut stream, &mut io::sink()).map(drop),
                };
            }
        });
        Self { url, requests }
    }

    pub fn endpoint(&self, path: &str) -> Endpoint {
        Endpoint::new(&format!("{}{path}", self.url), mask, &Network::default()).unwrap()
    }

    /// The requests since the last call.
    pub fn requests(&self) -> Vec<Request> {
        self.requests.try_iter().collect()
    }
}

pub fn mask(text: &str) -> String {
    text.replace("hunter2", "[masked]")
}

fn read(stream: &TcpStream) -> Request {
    let mut reader = BufReader::new(stream);
    let mut lines = reader.by_ref().lines().map(Result::unwrap);
    let path = lines.next().unwrap().split(' ').nth(1).unwrap().to_owned();
    let headers: HashMap<String, String> = lines
        .map_while(|line| {
            let (name, value) = line.split_once(": ")?;
            Some((name.to_lowercase(), value.to_owned()))
        })
        .collect();
    let mut body = vec![
        0;
        headers
            .get("content-length")
            .map_or(0, |n| n.parse().unwrap())
    ];
    reader.read_exact(&mut body).unwrap();
    let body = serde_json::from_slice(&body).unwrap_or_default();
    Request {
        path,
        headers,
        body,
    }
}
