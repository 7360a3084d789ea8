//! What needs the PostgreSQL that `with-postgres` starts, and no other test running beside it.

use std::process::Command;

use super::faults::push_through;
use super::rig::{Site, var};
use crate::support::assert_says;

#[test]
#[ignore = "needs a database that it may restart"]
fn a_database_that_crashes_in_mid_push_loses_and_duplicates_nothing() {
    let control = |action| {
        let status = Command::new(var("CRUMBS_TEST_CONTROL"))
            .arg(action)
            .status();
        assert!(status.unwrap().success());
    };
    let site = Site::new();
    let (first, second) = (site.serve(), site.serve());
    push_through(&site, [&first.api, &second.api], || {
        control("crash");
        let health = first.api.health();
        control("start");
        assert_eq!(
            (health.status, health.body["cockroach"].as_str()),
            (503, Some("error"))
        );
    });
    assert_eq!(
        [first.api.health().status, second.api.health().status],
        [200, 200]
    );
}

#[test]
#[ignore = "needs a database with a known certificate"]
fn tls_to_the_database_is_verified_in_every_mode_that_uses_it() {
    let (site, authority) = (Site::new(), var("CRUMBS_TEST_AUTHORITY"));
    let list = |host, query: &str| {
        let url = site.url.replace("127.0.0.1", host) + query;
        site.admin(["token", "ls", "--database", &url])
    };
    let trusting = format!("sslmode=verify-full&sslrootcert={authority}");
    list("localhost", &trusting).success();
    assert_says(
        &list("127.0.0.1", &trusting).exits(1).stderr,
        &["not valid for name"],
        &[],
    );
    for mode in ["require", "verify-ca", "verify-full"] {
        let refused = list("localhost", &format!("sslmode={mode}")).exits(1);
        assert_says(&refused.stderr, &["invalid peer certificate"], &[]);
    }
}
