//! Servers that start at once, are killed, are stopped, and meet conflicts.

use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread;

use serde_json::json;

use super::rig::{Api, Process, Site, decision, sql, wait_until, with_ana};
use crate::support::{CRUMBS, assert_says};

/// Two writers push the same batches, each starting at another server and turning to the other
/// after a failure, before, during and after `disrupt`. Each batch that a server acknowledges is
/// not sent again by that writer. Returns how many tries failed.
pub fn push_through(site: &Site, servers: [&Api; 2], disrupt: impl FnOnce()) -> usize {
    const BATCH: usize = 4;
    let token = &site.writer("shop", "ana");
    let (last, failures) = (&AtomicUsize::new(usize::MAX), &AtomicUsize::new(0));
    let acknowledged = &[AtomicUsize::new(0), AtomicUsize::new(0)];
    let write = |writer: usize| {
        let mut tries = writer;
        while let nth = acknowledged[writer].load(Ordering::SeqCst)
            && nth < last.load(Ordering::SeqCst)
        {
            // Half of each batch is this writer's alone, so that the other cannot hide its loss.
            let ids =
                (0..BATCH).map(|n| format!("{nth}-{n}-{}", if n % 2 == 0 { 2 } else { writer }));
            let batch =
                json!({"memories": ids.map(|id| decision(&id, "Keep it")).collect::<Vec<_>>()});
            wait_until("a batch is acknowledged", || {
                let answer = servers[tries % 2].try_post("/api/push", token, &batch);
                let is_stored = answer.is_some_and(|answer| answer.status == 200);
                tries += usize::from(!is_stored);
                is_stored
            });
            acknowledged[writer].fetch_add(1, Ordering::SeqCst);
        }
        failures.fetch_add(tries - writer, Ordering::SeqCst);
    };
    thread::scope(|scope| {
        for writer in 0..2 {
            scope.spawn(move || write(writer));
        }
        let counts = || {
            acknowledged
                .iter()
                .map(|count| count.load(Ordering::SeqCst))
        };
        let disrupted = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
            wait_until("both are under way", || counts().all(|count| count >= 3));
            disrupt();
        }));
        last.store(counts().max().unwrap() + 4, Ordering::SeqCst);
        disrupted.unwrap();
    });
    let expected = last.load(Ordering::SeqCst) * (BATCH / 2) * 3;
    assert_eq!(
        (site.count("crumbs_memories"), site.count("crumbs_records")),
        (expected, expected)
    );
    site.assert_whole();
    failures.load(Ordering::SeqCst)
}

/// Makes a trigger raise `code` the first `times` times that a vector is written, which is after
/// the rest of its memory is.
fn fail_writes(site: &Site, code: &str, times: u32) {
    let function = format!(
        "CREATE FUNCTION collide() RETURNS TRIGGER LANGUAGE plpgsql AS $$ BEGIN
           IF nextval('tries') <= {times} THEN RAISE EXCEPTION USING ERRCODE = '{code}', MESSAGE = 'forced'; END IF;
           RETURN NEW;
         END $$"
    );
    let trigger = "CREATE TRIGGER collide BEFORE INSERT ON crumbs_vectors FOR EACH ROW EXECUTE FUNCTION collide()";
    sql(&site.url, &["CREATE SEQUENCE tries", &function, trigger]);
}

#[test]
#[ignore = "needs a database"]
fn killing_one_of_two_servers_in_mid_push_loses_and_duplicates_nothing() {
    let site = Site::new();
    let (mut first, second) = (site.serve(), site.serve());
    let failures = push_through(&site, [&first.api, &second.api], || first.process.kill());
    assert!(failures > 0);
}

#[test]
#[ignore = "needs a database"]
fn a_push_that_was_cut_off_goes_on_at_another_server() {
    let (site, mut served, ana, token) = with_ana();
    for n in 0..160 {
        ana.write(format!(".crumbs/ideas/{n}.md"), format!("Idea number {n}"));
    }
    let mut push = ana.command(CRUMBS);
    let mut push = Process::start(push.args(["push", "--yes"]).stderr(Stdio::piped()));
    wait_until("a batch is in", || served.log().contains("/api/push"));
    site.holding_writers(|| served.process.kill());
    let said = std::io::read_to_string(push.0.stderr.take().unwrap()).unwrap();
    assert_says(&said, &["of 160 records are known to be stored"], &[]);
    let stored = site.count("crumbs_memories");
    assert!((16..160).contains(&stored), "{stored}");

    let other = site.serve();
    other.api.log_in(&ana, &token).success();
    assert_eq!(ana.json(["push", "--yes"])["unchanged"], stored);
    assert_eq!(
        other.log().matches("/api/push").count(),
        (160 - stored) / 16
    );
    assert_eq!(site.count("crumbs_memories"), 160);
    site.assert_whole();
}

#[test]
#[ignore = "needs a database"]
fn a_transaction_that_fails_with_40001_is_repeated_whole() {
    let site = Site::new();
    let (served, token) = (site.serve(), site.writer("shop", "ana"));
    fail_writes(&site, "40001", 3);
    let batch = json!({"memories": [decision("a", "One"), decision("b", "Two")]});
    assert_eq!(
        served.api.ok("/api/push", &token, batch)["outcomes"],
        json!(["stored", "stored"])
    );
    // Three that failed, the two that were written, and this one.
    assert_eq!(sql(&site.url, &["SELECT nextval('tries')::TEXT"]), ["6"]);
    assert_eq!(site.count("crumbs_memories"), 2);
    site.assert_whole();
}

#[test]
#[ignore = "needs a database"]
fn endless_conflicts_and_other_errors_end_in_503_with_nothing_stored() {
    for (code, tries) in [("40001", 10), ("53100", 1)] {
        let site = Site::new();
        let (served, token) = (site.serve(), site.writer("shop", "ana"));
        fail_writes(&site, code, 1000);
        let answer = served.api.post(
            "/api/push",
            &token,
            json!({"memories": [decision("a", "One")]}),
        );
        assert_eq!((answer.status, site.count("crumbs_memories")), (503, 0));
        assert_eq!(
            sql(&site.url, &["SELECT (nextval('tries') - 1)::TEXT"]),
            [tries.to_string()]
        );
        assert_says(&served.log(), &[&format!("SQLSTATE {code}")], &[]);
    }
}

#[test]
#[ignore = "needs a database"]
fn writers_that_really_conflict_under_serializable_isolation_all_get_through() {
    let site = Site::new();
    let name = &sql(&site.url, &["SELECT current_database()::TEXT"])[0];
    sql(
        &site.url,
        &[&format!(
            "ALTER DATABASE {name} SET default_transaction_isolation = 'serializable'"
        )],
    );
    let (first, second) = (site.serve(), site.serve());
    assert_eq!(push_through(&site, [&first.api, &second.api], || ()), 0);
}

#[test]
#[ignore = "needs a database"]
fn servers_that_start_at_once_migrate_once_and_refuse_newer_tables() {
    let site = Site::new();
    thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| assert_eq!(site.serve().api.health().status, 200));
            scope.spawn(|| site.writer("shop", "ana"));
        }
    });
    assert_eq!(
        (site.count("crumbs_migrations"), site.count("crumbs_tokens")),
        (2, 4)
    );
    sql(
        &site.url,
        &["INSERT INTO crumbs_migrations (version) VALUES (99)"],
    );
    assert_says(
        &site.admin(["token", "ls"]).exits(1).stderr,
        &["needs a newer release"],
        &[],
    );
}

#[cfg(unix)]
#[test]
#[ignore = "needs a database"]
fn a_server_that_is_told_to_stop_finishes_the_requests_that_it_has() {
    use std::io::{Read, Write};
    let site = Site::new();
    let (mut served, token) = (site.serve(), site.writer("shop", "ana"));
    let body = json!({"memories": [decision("a", "One")]}).to_string();
    let mut stream = std::net::TcpStream::connect(&served.api.0["http://".len()..]).unwrap();
    let head = format!(
        "authorization: Bearer {token}\r\nexpect: 100-continue\r\ncontent-length: {}",
        body.len()
    );
    write!(
        stream,
        "POST /api/push HTTP/1.1\r\nhost: x\r\n{head}\r\n\r\n"
    )
    .unwrap();
    // It asks for the body once the request has been admitted.
    stream
        .read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()])
        .unwrap();

    let signal = format!("kill -TERM {}", served.process.0.id());
    site.operator
        .run(site.operator.command("sh").args(["-c", &signal]), b"")
        .success();
    wait_until("it is stopping", || served.log().contains("stopping"));
    stream.write_all(body.as_bytes()).unwrap();
    assert_says(
        &std::io::read_to_string(stream).unwrap(),
        &["200 OK", "stored"],
        &[],
    );
    assert!(served.process.0.wait().unwrap().success());
}
