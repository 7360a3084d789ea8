//! The packaged function behind cargo-lambda's stand-in for a Function URL, on loopback.

use std::net::{TcpListener, TcpStream};
use std::path::Path;
use std::process::Stdio;

use serde_json::json;

use super::rig::{
    Api, PARTIAL_CONTEXT, Process, REJECTED, Site, save_header_work, var, wait_until,
};
use crate::support::{TestRepo, assert_says};

const FUNCTION: &str = "crumbtrail-lambda";
const NO_AWS: [(&str, &str); 4] = [
    ("AWS_ACCESS_KEY_ID", "dummy"),
    ("AWS_SECRET_ACCESS_KEY", "dummy"),
    ("AWS_REGION", "us-east-1"),
    ("AWS_EC2_METADATA_DISABLED", "true"),
];

#[test]
#[ignore = "needs a database, cargo-lambda and the function's package"]
fn the_same_push_and_recall_work_through_a_function_url() {
    let (site, machine) = (Site::new(), TestRepo::plain());
    let address = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    // It asks cargo which functions there are, and builds none.
    machine.write(
        "Cargo.toml",
        format!("[package]\nname = '{FUNCTION}'\nedition = '2024'\n[workspace]"),
    );
    machine.write("src/main.rs", "fn main() {}");
    let mut watch = machine.command(var("CRUMBS_TEST_CARGO_LAMBDA"));
    watch.args([
        "lambda",
        "watch",
        "--only-lambda-apis",
        "--disable-cors",
        "-A",
        "127.0.0.1",
        "-P",
    ]);
    watch
        .arg(address.port().to_string())
        .envs(NO_AWS)
        .env("CARGO", env!("CARGO"));
    watch.envs(std::env::vars().filter(|(name, _)| name.starts_with("RUSTUP_")));
    let _watch = Process::start(watch.stdout(Stdio::null()));
    wait_until("cargo-lambda listens", || {
        TcpStream::connect(address).is_ok()
    });

    // It is told of no model, so it has to find the one in its package.
    let mut function = machine.command(Path::new(&var("CRUMBS_TEST_PACKAGE")).join("bootstrap"));
    function.envs(NO_AWS).stderr(Stdio::null()).envs([
        (
            "AWS_LAMBDA_RUNTIME_API",
            &*format!("http://{address}/.rt/{FUNCTION}"),
        ),
        ("AWS_LAMBDA_FUNCTION_NAME", FUNCTION),
        ("AWS_LAMBDA_FUNCTION_VERSION", "1"),
        ("AWS_LAMBDA_FUNCTION_MEMORY_SIZE", "2048"),
        ("CRUMBS_DATABASE_URL", &site.url),
    ]);
    let _function = Process::start(&mut function);
    let api = Api(format!("http://{address}/lambda-url/{FUNCTION}"));

    let (ana, bo, token) = (
        TestRepo::initialised(),
        TestRepo::plain(),
        site.reader("shop", "bo"),
    );
    api.log_in(&ana, &site.writer("shop", "ana")).success();
    ana.save("Speed up the nightly build", "Cache the linker");
    save_header_work(&ana);
    ana.crumbs(["push", "--yes"]).success();
    api.log_in(&bo, &token).success();
    assert_says(
        &bo.crumbs(["resume", "--team", PARTIAL_CONTEXT])
            .success()
            .stdout,
        &REJECTED,
        &[],
    );

    let query = json!({"projectId": "shop", "context": PARTIAL_CONTEXT});
    let recalled = api.ok("/api/recall", &token, query.clone());
    assert_eq!(
        recalled["reconstructedWorkState"]["rejected_directions"],
        json!(REJECTED)
    );
    assert_eq!(
        (
            api.post("/api/recall", "wrong", query).status,
            api.health().status
        ),
        (401, 200)
    );
    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "open_questions"}});
    assert_says(
        &api.ok("/mcp", &token, call).to_string(),
        &["Should the cart link stay?"],
        &[],
    );
}
