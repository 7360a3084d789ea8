//! Files as people and their programs really save them.

use std::fs;

use regex_lite::Regex;
use serde_json::Value;

use super::text;
use crate::support::{TestRepo, assert_says, files_below};

const SOURCES: [&str; 3] = ["project-progress", ".progressor", ".breadcrumbs.json"];

/// The records that three tools' files give, after `change` has saved each of them anew.
fn records_after(change: impl Fn(&str) -> Vec<u8>) -> Vec<Value> {
    let repo = TestRepo::holding("progress-folder/shop")
        .with_sample("breadcrumbs-json/shop")
        .with_sample("progressor/later");
    for path in SOURCES
        .iter()
        .flat_map(|source| files_below(repo.root.join(source)))
    {
        repo.write(&path, change(&repo.read(&path)));
        let file = fs::File::options().write(true).open(path).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1_798_000_000))
            .unwrap();
    }
    repo.imported().records()
}

fn utf16(text: &str, pair: fn(u16) -> [u8; 2]) -> Vec<u8> {
    format!("\u{feff}{text}")
        .encode_utf16()
        .flat_map(pair)
        .collect()
}

fn replaced(text: &str, pattern: &str, new: &str) -> Vec<u8> {
    Regex::new(pattern)
        .unwrap()
        .replace_all(text, new)
        .as_bytes()
        .into()
}

#[test]
fn other_ways_to_save_a_file_give_the_same_records() {
    type Change = fn(&str) -> Vec<u8>;
    let variants: [(&str, Change); 11] = [
        ("no-break spaces", |text| {
            text.replace(
                "- [ ] End-to-end test\n",
                "-\u{a0}[\u{a0}]\u{a0}End-to-end\u{a0}test\n",
            )
            .replace("## Goals", "##\u{a0}Goals")
            .into()
        }),
        ("whole numbers with a point", |text| {
            replaced(text, r#"("(version|start|end)": \d+)"#, "$1.0")
        }),
        ("byte order mark", |text| format!("\u{feff}{text}").into()),
        ("CRLF", |text| text.replace('\n', "\r\n").into()),
        ("PowerShell", |text| {
            utf16(&text.replace('\n', "\r\n"), u16::to_le_bytes)
        }),
        ("big-endian", |text| utf16(text, u16::to_be_bytes)),
        ("stray lines and blanks", |text| {
            format!("\n\n{}\n\n", text.replace("\n\n", " \n\n\n")).into()
        }),
        ("trailing commas", |text| {
            replaced(text, r#"(["\d}])(\n *[}\]])"#, "$1,$2")
        }),
        ("comments", |text| {
            replaced(text, r#"("version": 2,)"#, "$1 // see the wiki")
        }),
        ("letter case", |text| {
            text.replace("## Next Action", "## NEXT ACTION")
                .replace("## Goals", "## goals")
                .replace("\"added_at\"", "\"AddedAt\"")
                .replace("status: blocked", "Status: Blocked")
                .into()
        }),
        ("dates", |text| {
            let text = text
                .replace("2026-12-25T08:41:00Z", "12/25/2026 8:41:00 AM")
                .replace("updated: 2026-12-25", "updated: 25.12.2026");
            let text = text
                .replace("## 2026-12-25:", "## Dec 25, 2026:")
                .replace("2099-01-01T00:00:00.000Z", "2099/01/01");
            text.replace(
                "2026-11-10T08:05:00.000Z",
                "Tue, 10 Nov 2026 09:05:00 +0100",
            )
            .replace("2026-12-25T08:40:13.590Z", r"\/Date(1798188013590)\/")
            .into()
        }),
    ];
    let clean = records_after(|text| text.into());
    for (name, change) in variants {
        let records = records_after(change);
        assert_eq!(records.len(), clean.len(), "{name}");
        for (record, clean) in records.iter().zip(&clean) {
            assert_eq!(text(&record["text"]), text(&clean["text"]), "{name}");
            assert_eq!(record, clean, "{name}");
        }
    }
}

#[test]
fn what_cannot_be_read_for_sure_is_named_with_its_cause() {
    let said = |file: &str, bytes: fn(String) -> Vec<u8>| {
        let repo = TestRepo::holding("progress-folder/shop").with_sample("breadcrumbs-json/shop");
        repo.write(file, bytes(repo.read(file)));
        repo.crumbs(["import", "--dry-run"]).stdout
    };
    let main = "project-progress/Progress.md";
    let windows_1252 = |text: String| {
        text.chars()
            .map(|c| u8::try_from(c).unwrap_or(0x80))
            .collect()
    };
    assert_says(
        &said(main, windows_1252),
        &["Progress.md:86: not valid UTF-8"],
        &[],
    );
    let doubtful = |text: String| {
        text.replace("updated: 2026-12-25", "updated: 03/04/2026")
            .into()
    };
    assert_says(
        &said(main, doubtful),
        &["`03/04/2026` could be 2026-04-03 or 2026-03-04"],
        &[],
    );
    assert_says(
        &said(main, |text| text.repeat(1000).into()),
        &["over the limit of 4 MiB"],
        &[],
    );
    assert_says(
        &said(".breadcrumbs.json", |_| Vec::new()),
        &["the file is empty"],
        &[],
    );
    let unmarked = |text: String| {
        text.replace(|c: char| !c.is_ascii(), "")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect()
    };
    assert_says(
        &said(".breadcrumbs.json", unmarked),
        &["UTF-16 without a byte order mark"],
        &[],
    );
}
