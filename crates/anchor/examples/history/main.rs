//! Anchors code at an old commit of any repository, follows it at HEAD, and grades the answers.
//!
//! ```sh
//! cargo run --release -p crumbtrail-anchor --example history -- \
//!     REPO [--commits N] [--sample N] [--seed N] [--verbose]
//! ```
//!
//! `docs/internals/anchors.md` describes the method.

mod git;
mod oracle;
mod tally;

use crumbtrail_anchor::{Anchor, Kind, Lines, Outcome, Text};

use crate::git::{Git, Tree};
use crate::oracle::{Oracle, Place, Truth, is_telling};
use crate::tally::{Grade, Rate};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage: history REPO [--commits N] [--sample N] [--seed N] [--verbose]";
const RANGE_LENGTHS: [usize; 8] = [1, 1, 2, 3, 5, 8, 13, 21];

struct Options {
    git: Git,
    commits: usize,
    sample: usize,
    seed: usize,
    verbose: bool,
}

impl Options {
    fn parse(mut args: impl Iterator<Item = String>) -> Option<Self> {
        let git = Git(args.next()?.into());
        let mut options = Self {
            git,
            commits: 300,
            sample: 2000,
            seed: 1,
            verbose: false,
        };
        while let Some(flag) = args.next() {
            match flag.as_str() {
                "--commits" => options.commits = args.next()?.parse().ok()?,
                "--sample" => options.sample = args.next()?.parse().ok()?,
                "--seed" => options.seed = args.next()?.parse().ok()?,
                "--verbose" => options.verbose = true,
                _ => return None,
            }
        }
        Some(options)
    }
}

struct Note<'a> {
    place: Place<'a>,
    anchor: Anchor,
}

fn main() -> Result<()> {
    let options = Options::parse(std::env::args().skip(1)).ok_or(USAGE)?;
    let git = &options.git;
    let base = git.run(&[
        "rev-parse",
        "--verify",
        &format!("HEAD~{}", options.commits),
    ])?;
    let head = git.run(&["rev-parse", "HEAD"])?;
    let (old, new) = (git.tree(base.trim())?, git.tree("HEAD")?);
    let oracle = Oracle::new(git, base.trim(), &old, &new)?;

    let notes = sample(&old, &options)?;
    let mut grades = Vec::new();
    for note in &notes {
        let truth = match note.anchor.kind() {
            Kind::File => oracle.judge_file(note.place.path),
            kind => oracle.judge(&note.place, kind == Kind::Symbol),
        };
        let outcome = follow(note, &old, &new)?;
        let Some(mut grade) = grade(note, &outcome, &truth, &oracle) else {
            continue;
        };
        grade.file_changed = old.get(note.place.path) != new.get(note.place.path);
        if options.verbose
            && (grade.is_false_stale() || grade.is_missed_change() || grade.wrong_place)
        {
            println!(
                "{:?}\n{:#?}\n{truth:?}\n{outcome:?}\n",
                note.place,
                note.anchor.fingerprint()
            );
        }
        grades.push((note.anchor.kind(), grade));
    }

    println!(
        "{:.8}..{head:.8}, {} first-parent commits, seed {}",
        base, options.commits, options.seed
    );
    println!(
        "{} anchors, {} of which the oracle cannot judge",
        notes.len(),
        notes.len() - grades.len()
    );
    report(&grades);
    Ok(())
}

/// Draws line ranges and symbols in equal numbers, and a tenth as many whole files, uniformly and
/// without repeats from the source files of the old commit. Nothing about HEAD is consulted.
fn sample<'a>(old: &'a Tree, options: &Options) -> Result<Vec<Note<'a>>> {
    let texts: Vec<_> = old
        .iter()
        .map(|(path, code)| (path, code, Text::new(path, code.as_bytes())))
        .collect();
    let (mut ranges, mut symbols, mut files) = (Vec::new(), Vec::new(), Vec::new());
    for (path, code, text) in &texts {
        let Ok(listed) = text.symbols() else { continue };
        let count = code.lines().count();
        let starts = code.lines().zip(1..).filter(|(line, _)| is_telling(line));
        ranges.extend(starts.map(|(_, start)| (*path, text, start, count)));
        symbols.extend(listed.iter().map(|symbol| (*path, text, symbol)));
        files.push((*path, text, count));
    }

    let mut random = fastrand::Rng::with_seed(options.seed as u64);
    let mut notes = Vec::new();
    let mut add = |path: &'a String, lines: Lines, anchor| {
        notes.push(Note {
            place: Place {
                path,
                lines: lines.start..=lines.end,
            },
            anchor,
        });
    };
    for (path, text, start, count) in random.choose_multiple(ranges, options.sample / 2) {
        let length = RANGE_LENGTHS[random.usize(..RANGE_LENGTHS.len())];
        let lines = Lines::new(start, count.min(start + length - 1));
        add(path, lines, Anchor::on_lines(text, lines)?);
    }
    for (path, text, symbol) in random.choose_multiple(symbols, options.sample / 2) {
        // Two symbols of one name on one line cannot be asked for.
        if let Ok(anchor) =
            Anchor::on_symbol(text, &format!("{}@{}", symbol.name, symbol.lines.start))
        {
            add(path, symbol.lines, anchor);
        }
    }
    for (path, text, count) in random.choose_multiple(files, options.sample / 10) {
        add(path, Lines::new(1, count.max(1)), Anchor::on_file(text));
    }
    Ok(notes)
}

/// Does what the product does: looks in the note's file, then among all the others.
fn follow(note: &Note, old: &Tree, new: &Tree) -> Result<Outcome> {
    let path = note.place.path;
    let is_other = |(other, _): &(&String, &String)| *other != path;
    let mut anchor = note.anchor.clone();
    let reread = |anchor: &Anchor| Anchor::from_fingerprint(&anchor.fingerprint());

    let stored = reread(&anchor)?;
    let at_home = new.get(path).map_or(Outcome::Missing, |code| {
        stored.follow(&Text::new(path, code.as_bytes()))
    });
    if at_home.found().is_some() {
        return Ok(at_home);
    }
    // This belongs to making the anchor and sees only the old commit. It is put off until here
    // because it is slow and only `relocate` reads its result.
    anchor.rule_out(old.iter().filter(is_other));
    let stored = reread(&anchor)?;
    Ok(at_home.or_else(|| stored.relocate(path, new.iter().filter(is_other))))
}

fn grade(note: &Note, outcome: &Outcome, truth: &Truth, oracle: &Oracle) -> Option<Grade> {
    let (changed, places) = match truth {
        Truth::Unchanged(places) => (false, places),
        Truth::Changed(places) => (true, places),
        Truth::Unknown => return None,
    };
    let moved = !places.is_empty() && places.iter().all(|place| place.path != note.place.path);
    let survives = changed && oracle.mostly_survives(&note.place);
    let mut grade = Grade {
        changed,
        moved,
        survives,
        ..Grade::default()
    };
    if let Some(found) = outcome.found() {
        let answer = Place {
            path: &found.path,
            lines: found.lines.start..=found.lines.end,
        };
        let is_elsewhere = !places.iter().any(|place| place.overlaps(&answer));
        grade.placed = true;
        grade.called_fresh = found.is_fresh();
        grade.wrong_place =
            is_elsewhere && (!changed || oracle.is_other_code(&note.place, &answer));
        grade.unconfirmed_place = is_elsewhere && !grade.wrong_place;
    }
    Some(grade)
}

fn report(grades: &[(Kind, Grade)]) {
    let of = |wanted: Kind| {
        grades
            .iter()
            .filter(move |(kind, _)| *kind == wanted)
            .map(|(_, grade)| *grade)
    };
    let code: Vec<_> = of(Kind::Lines).chain(of(Kind::Symbol)).collect();
    let all = || code.iter().copied();
    tally::print_header();
    tally::print_row("lines and symbols", all());
    tally::print_row("  lines", of(Kind::Lines));
    tally::print_row("  symbols", of(Kind::Symbol));
    tally::print_row(
        "  in changed files",
        all().filter(|grade| grade.file_changed),
    );
    tally::print_row("  in another file", all().filter(|grade| grade.moved));
    tally::print_row("  whole-file hash", all().map(Grade::baseline));
    tally::print_row("whole files", of(Kind::File));
    tally::print_row("  renamed", of(Kind::File).filter(|grade| grade.moved));
    println!(
        "places that the oracle can neither confirm nor refute: {}",
        Rate::of(&code, |grade| grade.placed, |grade| grade.unconfirmed_place)
    );
    println!(
        "changed code not found although most of its lines survive: {}",
        Rate::of(&code, |grade| grade.survives, |grade| !grade.placed)
    );
}
