//! Counts agreements with the oracle.

use std::fmt;

/// How one answer compares with the truth.
#[derive(Debug, Clone, Copy, Default)]
pub struct Grade {
    pub changed: bool,
    pub called_fresh: bool,
    pub placed: bool,
    pub wrong_place: bool,
    /// Placed on code that git holds to be new, away from the old place.
    pub unconfirmed_place: bool,
    pub moved: bool,
    pub file_changed: bool,
    /// Git still sees some of the changed code.
    pub survives: bool,
}

impl Grade {
    pub fn is_false_stale(&self) -> bool {
        !self.changed && !self.called_fresh
    }

    pub fn is_missed_change(&self) -> bool {
        self.changed && self.called_fresh
    }

    /// The answer of a hash of the whole file at the old path.
    pub fn baseline(self) -> Self {
        Self {
            changed: self.changed,
            called_fresh: !self.file_changed,
            placed: !self.file_changed,
            ..Self::default()
        }
    }
}

pub struct Rate(usize, usize);

impl Rate {
    pub fn of(grades: &[Grade], among: fn(&Grade) -> bool, counted: fn(&Grade) -> bool) -> Self {
        let population = || grades.iter().filter(|grade| among(grade));
        Self(
            population().filter(|grade| counted(grade)).count(),
            population().count(),
        )
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(count, total) = *self;
        f.pad(&format!(
            "{:.2}% ({count}/{total})",
            100.0 * count as f64 / total.max(1) as f64
        ))
    }
}

pub fn print_header() {
    println!(
        "{:<18}{:>22}{:>20}{:>20}",
        "", "false stale", "missed changes", "wrong places"
    );
}

pub fn print_row(label: &str, grades: impl Iterator<Item = Grade>) {
    let grades: Vec<_> = grades.collect();
    println!(
        "{label:<18}{:>22}{:>20}{:>20}",
        Rate::of(&grades, |grade| !grade.changed, Grade::is_false_stale),
        Rate::of(&grades, |grade| grade.changed, Grade::is_missed_change),
        Rate::of(&grades, |grade| grade.placed, |grade| grade.wrong_place),
    );
}
