//! Notes: the commands, following the code, and reaching the agent.

mod commands;
mod compatible;
mod delivery;
mod edits;
mod following;
mod review;
mod slips;

use serde_json::Value;

use crate::support::TestRepo;

const MONEY: &str = "\
export function format(cents) {
  return (cents / 100).toFixed(2);
}

// Tax office ruling of March.
export function vat(cents, permille) {
  const exactAmount = (cents * permille) / 1000;
  return Math.ceil(exactAmount);
}
";

const ROUNDING: &str = "VAT rounds up on purpose.";

/// An initialised repository with `src/money.js`.
fn shop() -> TestRepo {
    let repo = TestRepo::initialised();
    repo.write("src/money.js", MONEY);
    repo.commit("Add money");
    repo
}

/// As [`shop`], with a committed warning on `vat`.
fn shop_with_warning() -> TestRepo {
    let repo = shop();
    repo.add(["note", "add", "src/money.js#vat", ROUNDING]);
    repo.commit("Add a note");
    repo
}

/// The code of `vat`, with the comment above it.
fn vat() -> &'static str {
    &MONEY[MONEY.find("// Tax").unwrap()..]
}

/// Where each note on `path` is said to be, and in what state.
#[track_caller]
fn places(repo: &TestRepo, path: &str) -> Vec<String> {
    let checked = repo.crumbs(["note", "check", path, "--json"]).json();
    let place = |note: &Value| {
        let [path, staleness] = ["path", "staleness"].map(|key| note[key].as_str().unwrap());
        match note["line"]["start"].as_u64() {
            Some(line) => format!("{path}:{line} {staleness}"),
            None => format!("{path} {staleness}"),
        }
    };
    checked["breadcrumbs"]
        .as_array()
        .unwrap()
        .iter()
        .map(place)
        .collect()
}
