//! Links `crumbs` so that it starts quickly on Linux, where loading it is half of what a hook costs.
//! `docs/performance.md` has the reasons and the price.

use std::env;
use std::path::Path;
use std::process::{Command, Stdio};

fn var(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// Whether an empty program links with this flag, by the user's own linker and options.
fn links_with(flag: &str) -> bool {
    let source = Path::new(&var("OUT_DIR")).join("probe.rs");
    let (own_flags, linker) = (var("CARGO_ENCODED_RUSTFLAGS"), var("RUSTC_LINKER"));
    let mut rustc = Command::new(var("RUSTC"));
    rustc.arg(&source).args([
        "--target",
        &var("TARGET"),
        "--out-dir",
        &var("OUT_DIR"),
        flag,
    ]);
    rustc.args(own_flags.split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args((!linker.is_empty()).then(|| format!("-Clinker={linker}")));
    std::fs::write(&source, "fn main() {}").is_ok()
        && (rustc.stderr(Stdio::null()).status()).is_ok_and(|status| status.success())
}

fn main() {
    println!("cargo:rerun-if-changed=hook-order.ld");
    println!("cargo:rerun-if-env-changed=CRUMBS_PLAIN_LINK");
    if !var("TARGET").ends_with("-linux-gnu") || !var("CRUMBS_PLAIN_LINK").is_empty() {
        return;
    }
    let mut arguments = Vec::new();
    // Only optimised code has the names that the script lists.
    if var("PROFILE") == "release" {
        arguments.push(format!("-T{}/hook-order.ld", var("CARGO_MANIFEST_DIR")));
    }
    if !var("CARGO_CFG_TARGET_FEATURE").contains("crt-static") {
        // At a fixed address, the loader need not copy and patch a hundred pages of pointers.
        arguments.push("-no-pie".to_owned());
        // With the unwinder inside, there is one library less to load.
        const UNWINDER: &str = "static:-bundle=gcc_eh";
        if links_with(&format!("-l{UNWINDER}")) {
            println!("cargo:rustc-link-lib={UNWINDER}");
        }
    }
    for argument in arguments
        .iter()
        .filter(|it| links_with(&format!("-Clink-arg={it}")))
    {
        println!("cargo:rustc-link-arg-bins={argument}");
    }
}
