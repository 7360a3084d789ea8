//! What really became of some lines, according to `git blame` and a plain comparison.
//!
//! The oracle has the whole history, which the crate has not, and uses none of its code.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use crate::Result;
use crate::git::{Git, Tree};

/// A path and a line, counted from 1.
type Line<'a> = (&'a str, usize);

#[derive(Debug, Clone)]
pub struct Place<'a> {
    pub path: &'a str,
    pub lines: RangeInclusive<usize>,
}

impl Place<'_> {
    pub fn overlaps(&self, other: &Place) -> bool {
        self.path == other.path
            && self.lines.start() <= other.lines.end()
            && other.lines.start() <= self.lines.end()
    }
}

#[derive(Debug)]
pub enum Truth<'a> {
    /// The same but for white space, at any of these places.
    Unchanged(Vec<Place<'a>>),
    /// Edited or deleted. Whatever is left of it is within these places.
    Changed(Vec<Place<'a>>),
    /// It differs only in punctuation that may be a formatter's, or git lost track of it while the
    /// same text appeared elsewhere.
    Unknown,
}

pub struct Oracle<'a> {
    old: HashMap<&'a str, Vec<&'a str>>,
    new: HashMap<&'a str, Vec<&'a str>>,
    successors: HashMap<Line<'a>, Vec<Line<'a>>>,
    origins: HashMap<Line<'a>, Line<'a>>,
    renames: HashMap<&'a str, &'a str>,
}

impl<'a> Oracle<'a> {
    pub fn new(git: &Git, base: &str, old: &'a Tree, new: &'a Tree) -> Result<Self> {
        let split = |tree: &'a Tree| {
            tree.iter()
                .map(|(path, text)| (&path[..], text.lines().collect()))
                .collect()
        };
        let mut oracle = Self {
            old: split(old),
            new: split(new),
            successors: HashMap::new(),
            origins: HashMap::new(),
            renames: HashMap::new(),
        };
        let range = format!("{base}..HEAD");
        for (path, text) in new {
            if old.get(path) == Some(text) {
                (1..=text.lines().count()).for_each(|line| oracle.link((path, line), (path, line)));
                continue;
            }
            let blame = git.run(&[
                "blame",
                "--first-parent",
                "-w",
                "-M",
                "-C",
                "--line-porcelain",
                &range,
                "--",
                path,
            ])?;
            let mut header = None;
            for row in blame.lines() {
                if let Some(rest) = row.strip_prefix(base) {
                    let mut numbers = rest.split_whitespace().map_while(|word| word.parse().ok());
                    header = numbers.next().zip(numbers.next());
                } else if let Some(origin) = row.strip_prefix("filename ")
                    && let Some((from, to)) = header.take()
                    && let Some((origin, _)) = old.get_key_value(origin)
                {
                    oracle.link((origin, from), (path, to));
                }
            }
        }
        for row in git
            .run(&[
                "diff",
                "-M",
                "-l0",
                "--name-status",
                "--diff-filter=R",
                base,
                "HEAD",
            ])?
            .lines()
        {
            if let [_, from, to] = row.split('\t').collect::<Vec<_>>()[..]
                && let (Some((from, _)), Some((to, _))) =
                    (old.get_key_value(from), new.get_key_value(to))
            {
                oracle.renames.insert(from, to);
            }
        }
        Ok(oracle)
    }

    fn link(&mut self, from: Line<'a>, to: Line<'a>) {
        self.successors.entry(from).or_default().push(to);
        self.origins.insert(to, from);
    }

    /// The path at HEAD of an old file.
    fn heir(&self, path: &str) -> Option<&'a str> {
        self.new
            .get_key_value(path)
            .map(|(path, _)| *path)
            .or_else(|| self.renames.get(path).copied())
    }

    pub fn judge_file(&self, path: &str) -> Truth<'a> {
        let Some(heir) = self.heir(path) else {
            return Truth::Changed(Vec::new());
        };
        let (old, new) = (squeeze(&self.old[path]), squeeze(&self.new[heir]));
        let places = vec![Place {
            path: heir,
            lines: 1..=self.new[heir].len().max(1),
        }];
        if old == new {
            Truth::Unchanged(places)
        } else if unpunctuated(&old) == unpunctuated(&new) {
            Truth::Unknown
        } else {
            Truth::Changed(places)
        }
    }

    pub fn judge(&self, anchor: &Place<'a>, is_symbol: bool) -> Truth<'a> {
        let code = squeeze(&self.old[anchor.path][anchor.lines.start() - 1..*anchor.lines.end()]);
        let areas = self.areas(anchor);
        let matches = |areas: &[Place<'a>], clean: fn(&str) -> String| -> Vec<_> {
            let code = clean(&code);
            let all = areas
                .iter()
                .flat_map(|area| self.occurrences(&code, area, clean));
            all.filter(|place| !self.is_other_code(anchor, place))
                .collect()
        };

        let mut same = matches(&areas, str::to_owned);
        if !same.is_empty() {
            let grown: Vec<_> = same
                .extract_if(.., |place| is_symbol && self.has_grown(anchor, place))
                .collect();
            return if same.is_empty() {
                Truth::Changed(grown)
            } else {
                Truth::Unchanged(same)
            };
        }
        let whole = |(&path, lines): (&&'a str, &Vec<_>)| Place {
            path,
            lines: 1..=lines.len(),
        };
        let touched = self
            .new
            .iter()
            .filter(|(path, lines)| self.old.get(*path) != Some(lines));
        let anywhere: Vec<_> = touched.map(whole).collect();
        if matches(&areas, unpunctuated).is_empty() && matches(&anywhere, str::to_owned).is_empty()
        {
            Truth::Changed(areas)
        } else {
            Truth::Unknown
        }
    }

    /// Whether git finds most of an anchor's telling lines at HEAD.
    pub fn mostly_survives(&self, anchor: &Place<'a>) -> bool {
        let old = &self.old[anchor.path];
        let telling = anchor
            .lines
            .clone()
            .filter(|&line| old.get(line - 1).is_some_and(|text| is_telling(text)));
        let kept = telling
            .clone()
            .filter(|&line| self.successors.contains_key(&(anchor.path, line)));
        2 * kept.count() > telling.count()
    }

    /// Whether most of a place's telling lines descend from lines outside the anchor.
    pub fn is_other_code(&self, anchor: &Place, place: &Place) -> bool {
        let lines = &self.new[place.path];
        let telling: Vec<_> = place
            .lines
            .clone()
            .filter(|&line| lines.get(line - 1).is_some_and(|text| is_telling(text)))
            .collect();
        let is_foreign = |&&line: &&usize| {
            let origin = self.origins.get(&(place.path, line));
            origin.is_some_and(|&(path, line)| path != anchor.path || !anchor.lines.contains(&line))
        };
        2 * telling.iter().filter(is_foreign).count() > telling.len()
    }

    /// Around each surviving line of the anchor, and between its nearest surviving neighbours.
    fn areas(&self, anchor: &Place<'a>) -> Vec<Place<'a>> {
        let old = &self.old[anchor.path];
        let (start, end) = (*anchor.lines.start(), *anchor.lines.end());
        let successors = |line: usize| {
            let all = self
                .successors
                .get(&(anchor.path, line))
                .filter(|_| is_telling(old[line - 1]));
            all.into_iter().flatten().copied()
        };
        let mut areas: Vec<Place> = Vec::new();
        for line in anchor.lines.clone() {
            for (path, now) in successors(line) {
                let lines = now.saturating_sub(line - start).max(1)..=now + (end - line);
                let area = Place { path, lines };
                match areas.iter_mut().find(|known| known.overlaps(&area)) {
                    Some(known) => {
                        known.lines = *known.lines.start().min(area.lines.start())
                            ..=*known.lines.end().max(area.lines.end());
                    }
                    None => areas.push(area),
                }
            }
        }
        if let Some(path) = self.heir(anchor.path) {
            let here = |line| successors(line).find(|now| now.0 == path).map(|now| now.1);
            let above = (1..start).rev().find_map(here).unwrap_or(0);
            let below = (end + 1..=old.len())
                .find_map(here)
                .unwrap_or(self.new[path].len() + 1);
            if above + 1 < below {
                areas.push(Place {
                    path,
                    lines: above + 1..=below - 1,
                });
            }
        }
        areas
    }

    /// The runs of whole lines in an area that spell `code`.
    fn occurrences(
        &self,
        code: &str,
        area: &Place<'a>,
        clean: fn(&str) -> String,
    ) -> Vec<Place<'a>> {
        let lines = self.new[area.path]
            .iter()
            .take(*area.lines.end())
            .skip(area.lines.start() - 1);
        let lines: Vec<_> = lines.map(|line| clean(&squeeze(&[line]))).collect();
        let spells = |first: usize| {
            let mut rest = code;
            for (index, line) in lines.iter().enumerate().skip(first) {
                rest = rest.strip_prefix(line.as_str())?;
                if rest.is_empty() {
                    let offset = area.lines.start();
                    return Some(Place {
                        path: area.path,
                        lines: offset + first..=offset + index,
                    });
                }
            }
            None
        };
        (0..lines.len())
            .filter(|&first| !lines[first].is_empty())
            .filter_map(spells)
            .collect()
    }

    /// Whether a definition gained a decorator above it, or an indented line below.
    fn has_grown(&self, anchor: &Place, place: &Place) -> bool {
        let outgrows = |lines: &[&str], range: &RangeInclusive<usize>| {
            let indent = |line: &str| line.len() - line.trim_start().len();
            let above = lines[..range.start() - 1]
                .last()
                .map_or("", |line| line.trim_start());
            let below = lines[*range.end()..]
                .iter()
                .find(|line| !line.trim().is_empty());
            above.starts_with('@')
                || above.starts_with("#[")
                || below.is_some_and(|line| indent(line) > indent(lines[range.start() - 1]))
        };
        outgrows(&self.new[place.path], &place.lines)
            && !outgrows(&self.old[anchor.path], &anchor.lines)
    }
}

/// Blame pairs lines such as `}` at random, so only lines with a word are believed.
pub fn is_telling(line: &str) -> bool {
    line.chars().filter(|c| c.is_alphanumeric()).count() >= 3
}

fn squeeze(lines: &[&str]) -> String {
    lines
        .iter()
        .flat_map(|line| line.split_whitespace())
        .collect()
}

fn unpunctuated(code: &str) -> String {
    code.replace([',', ';', '\'', '"', '(', ')'], "")
}
