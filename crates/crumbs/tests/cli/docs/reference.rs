//! Makes `docs/reference/commands.md` from `--help`, with each list of options as a table.

use crate::support::TestRepo;

/// A list in a help text: each name with its description.
fn entries(help: &str, heading: &str) -> Vec<(String, String)> {
    let below = help.lines().skip_while(|line| *line != heading).skip(1);
    let mut entries: Vec<(String, String)> = Vec::new();
    for line in below.take_while(|line| line.is_empty() || line.starts_with(' ')) {
        let mut words = line.trim();
        // Further lines of a description are indented more than any name.
        if !words.is_empty() && !line.starts_with("       ") {
            let (name, rest) = words.split_once("  ").unwrap_or((words, ""));
            entries.push((name.to_owned(), String::new()));
            words = rest;
        }
        let (_, description) = entries.last_mut().unwrap();
        *description = format!("{description} {}", words.trim()).trim().to_owned();
    }
    // The usage line has all that there is to say of a bare `<REF>`.
    entries.retain(|(name, description)| name.starts_with('-') || !description.is_empty());
    entries.retain(|(name, _)| !["help", "-h, --help"].contains(&name.as_str()));
    entries
}

/// Help text, of which Markdown should take only the code spans for markup.
fn escaped(text: &str) -> String {
    let spans = text
        .split('`')
        .enumerate()
        .map(|(nth, span)| match nth % 2 {
            0 => span.replace('<', "\\<").replace('*', "\\*"),
            _ => span.to_owned(),
        });
    spans.collect::<Vec<_>>().join("`")
}

fn table(heading: &str, rows: impl IntoIterator<Item = (String, String)>) -> String {
    let row = |(name, text): (String, String)| {
        let [name, text] = [name, escaped(&text)].map(|cell| cell.replace('|', "\\|"));
        format!("| {name} | {text} |\n")
    };
    match rows.into_iter().map(row).collect::<String>() {
        rows if rows.is_empty() => rows,
        rows => format!("\n| {heading} | |\n| --- | --- |\n{rows}"),
    }
}

fn section(repo: &TestRepo, command: &[&str]) -> String {
    let output = repo.crumbs(command.iter().chain(&["--help"])).success();
    let help = output.stdout;
    let (about, usage) = help.split_once("Usage: ").unwrap();
    let usage = usage.split("\n\n").next().unwrap().lines();
    let usage: Vec<_> = usage.map(|line| format!("`{}`", line.trim())).collect();
    let mut text = format!(
        "\n{} `{}`\n\n{}\n\n{}\n",
        "#".repeat(command.len().max(1) + 1),
        [&["crumbs"], command].concat().join(" "),
        escaped(about.trim()),
        usage.join(" or "),
    );
    let options = |headings: &[&str]| {
        let all = headings.iter().flat_map(|heading| entries(&help, heading));
        Vec::from_iter(all.map(|(name, text)| (format!("`{name}`"), text)))
    };
    text += &table("Argument", options(&["Arguments:", "Options:"]));
    let mut commands = entries(&help, "Commands:");
    if command.is_empty() {
        let headings = help
            .lines()
            .filter(|it| it.ends_with(':') && !it.starts_with(' '));
        for heading in headings.filter(|it| *it != "Options:") {
            let group = entries(&help, heading);
            let link = |(name, text): &(String, String)| {
                let about = text.split(" $ ").next().unwrap().to_owned();
                (format!("[`{name}`](#crumbs-{name})"), about)
            };
            text += &table(heading.trim_end_matches(':'), group.iter().map(link));
            commands.extend(group);
        }
    } else {
        let (_, closing) = help.split_once("Answer in JSON\n").unwrap();
        if !closing.trim().is_empty() {
            let lines: Vec<_> = closing.trim().lines().map(str::trim_end).collect();
            text += &format!("\n```text\n{}\n```\n", lines.join("\n"));
        }
    }
    for (name, _) in &commands {
        text += &section(repo, &[command, &[name]].concat());
    }
    text
}

pub fn page() -> String {
    let top = "# Commands\n\nThis page is made from `--help`, and a test keeps it so.\n";
    top.to_owned() + &section(&TestRepo::plain(), &[])
}
