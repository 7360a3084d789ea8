//! Links `crumbs` so that it starts quickly on Linux, where loading it is half of what a hook costs.
//! `docs/performance.md` has the figures and the price.

use std::env;
use std::path::Path;
use std::process::Command;

fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    println!("cargo:rerun-if-env-changed=CRUMBS_PLAIN_LINK");
    let var = |name| env::var(name).unwrap_or_default();
    // For another machine, or a static build, whoever builds it has chosen the linker's options.
    if !var("TARGET").ends_with("-linux-gnu")
        || var("TARGET") != var("HOST")
        || var("CARGO_CFG_TARGET_FEATURE").contains("crt-static")
        || !var("CRUMBS_PLAIN_LINK").is_empty()
    {
        return;
    }
    // At a fixed address, the loader need not copy and patch a hundred pages of pointers.
    println!("cargo:rustc-link-arg-bins=-no-pie");
    // With the unwinder inside, there is one library less to load.
    let asked = Command::new("cc")
        .arg("-print-file-name=libgcc_eh.a")
        .output();
    let unwinder = asked.map(|answer| String::from_utf8_lossy(&answer.stdout).trim().to_owned());
    if unwinder.is_ok_and(|file| Path::new(&file).is_absolute()) {
        println!("cargo:rustc-link-lib=static:-bundle=gcc_eh");
    }
}
