//! A running `crumbs dashboard`, and as much HTTP as it takes to ask it for a page.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};

pub struct Dashboard {
    pub child: Child,
    /// The first line that it printed.
    pub url: String,
    pub port: u16,
    pub token: String,
}

pub struct Answer {
    pub status: u16,
    pub head: String,
    pub body: String,
}

impl Dashboard {
    /// `crumbs` is the command, without arguments.
    pub fn start(crumbs: Command, arguments: &[&str]) -> Self {
        Self::start_with(crumbs, &[&["--no-open"], arguments].concat())
    }

    pub fn start_with(mut crumbs: Command, arguments: &[&str]) -> Self {
        crumbs.arg("dashboard").args(arguments);
        let mut child = crumbs
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut lines = BufReader::new(child.stdout.take().unwrap()).lines();
        let url = lines.next().unwrap().unwrap();
        let (port, _) = url["http://127.0.0.1:".len()..].split_once('/').unwrap();
        Self {
            port: port.parse().unwrap(),
            token: url.split_once("token=").unwrap().1.to_owned(),
            url,
            child,
        }
    }

    /// Sends a request with exactly these header lines.
    pub fn send(&self, method: &str, target: &str, headers: &[&str]) -> TcpStream {
        let mut stream = TcpStream::connect(("127.0.0.1", self.port)).unwrap();
        let headers: String = headers.iter().flat_map(|line| [line, "\r\n"]).collect();
        let request = format!("{method} {target} HTTP/1.1\r\n{headers}Connection: close\r\n\r\n");
        stream.write_all(request.as_bytes()).unwrap();
        stream
    }

    pub fn ask(&self, method: &str, target: &str, headers: &[&str]) -> Answer {
        let mut text = String::new();
        self.send(method, target, headers)
            .read_to_string(&mut text)
            .unwrap();
        let (head, body) = text.split_once("\r\n\r\n").unwrap();
        Answer {
            status: head[9..12].parse().unwrap(),
            head: head.to_owned(),
            body: body.to_owned(),
        }
    }

    pub fn host(&self) -> String {
        format!("Host: 127.0.0.1:{}", self.port)
    }

    /// The page with this query.
    #[track_caller]
    pub fn page(&self, query: &str) -> String {
        let target = format!("/?{query}&token={}", self.token);
        let answer = self.ask("GET", &target, &[&self.host()]);
        assert_eq!(answer.status, 200, "{}", answer.body);
        answer.body
    }

    /// The query that names the project which it was started in.
    pub fn project(&self) -> &str {
        let (_, query) = self.url.split_once('?').unwrap();
        query.split_once("&token=").unwrap().0
    }
}

impl Drop for Dashboard {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
