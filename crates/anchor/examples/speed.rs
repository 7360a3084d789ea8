//! Times what a hook does after an edit, on anchors all over one source file.
//!
//! ```sh
//! cargo run --release -p crumbtrail-anchor --example speed -- FILE
//! ```

use std::hint::black_box;
use std::time::{Duration, Instant};

use crumbtrail_anchor::{Anchor, Fingerprint, Lines, Text, Unreadable};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args().nth(1).ok_or("usage: speed FILE")?;
    let code = std::fs::read_to_string(&path)?;
    let text = Text::new(&path, code.as_bytes());
    let count = code.lines().count();
    let ranges = (1..count)
        .step_by(10)
        .filter_map(|start| Anchor::on_lines(&text, Lines::new(start, start + 4)).ok());
    let symbols = text
        .symbols()?
        .iter()
        .filter_map(|symbol| Anchor::on_symbol(&text, &symbol.name).ok());

    println!(
        "{count} lines, {} bytes; median and 90th percentile",
        code.len()
    );
    let shifted = format!("\n\n{code}");
    let prepared = Text::new(&path, shifted.as_bytes());
    for (kind, anchors) in [
        ("lines", ranges.collect::<Vec<_>>()),
        ("symbols", symbols.collect()),
    ] {
        let (mut first, mut further, mut edited) = (Vec::new(), Vec::new(), Vec::new());
        for anchor in anchors {
            let stored = anchor.fingerprint();
            first.push(time(&stored, &Text::new(&path, shifted.as_bytes()))?);
            further.push(time(&stored, &prepared)?);
            let end = anchor
                .follow(&text)
                .found()
                .ok_or("lost in its own text")?
                .lines
                .end;
            let mut lines: Vec<_> = code.lines().map(str::to_owned).collect();
            lines[end - 1].insert_str(0, "edited ");
            edited.push(time(
                &stored,
                &Text::new(&path, lines.join("\n").as_bytes()),
            )?);
        }
        for (case, mut times) in [
            ("first anchor", first),
            ("each further one", further),
            ("code edited", edited),
        ] {
            times.sort();
            let micros = |percent: usize| {
                times
                    .get(times.len() * percent / 100)
                    .map_or(0, Duration::as_micros)
            };
            println!(
                "{kind:<9}{case:<18}{:>7} µs{:>7} µs",
                micros(50),
                micros(90)
            );
        }
    }
    Ok(())
}

fn time(stored: &Fingerprint, text: &Text) -> Result<Duration, Unreadable> {
    let start = Instant::now();
    black_box(Anchor::from_fingerprint(stored)?.follow(text));
    Ok(start.elapsed())
}
