//! The order of a goal's stops, and the branches that leave its line.

use std::ops::RangeInclusive;

use crumbtrail_model::brief::Focus;
use crumbtrail_model::doc::Mark;
use crumbtrail_model::goal::{Detour, Ending, Task};
use crumbtrail_model::{Goal, Ref};

#[derive(Clone, Copy, Debug)]
pub enum Stop<'g> {
    /// With its number among the tasks that were not dropped.
    Task(&'g Task, Option<usize>),
    Detour(&'g Detour),
}

/// A detour's track. It leaves the line before its first stop and is back after its last.
#[derive(Clone, Debug)]
pub struct Branch<'g> {
    pub detour: &'g Detour,
    /// Its own stop and, if it recalibrated, the old line that it passes by.
    pub stops: RangeInclusive<usize>,
    /// How far out it runs, from 1. Branches side by side are in different lanes.
    pub lane: usize,
}

#[derive(Debug)]
pub struct Route<'g> {
    pub goal: &'g Goal,
    pub stops: Vec<Stop<'g>>,
    pub branches: Vec<Branch<'g>>,
    /// The task to start next, which need not be the first that is still to do.
    next: Option<&'g Ref>,
}

impl<'g> Stop<'g> {
    pub fn reference(self) -> &'g Ref {
        match self {
            Self::Task(task, _) => &task.reference,
            Self::Detour(detour) => &detour.reference,
        }
    }

    pub fn title(self) -> &'g str {
        match self {
            Self::Task(task, _) => &task.title,
            Self::Detour(detour) => &detour.title,
        }
    }

    /// The class that colours it.
    pub fn state(self) -> &'static str {
        match self {
            Self::Task(task, _) => match task.status {
                Mark::Pending => "pending",
                Mark::InProgress => "current",
                Mark::Done => "done",
                Mark::Dropped => "dropped",
            },
            Self::Detour(detour) => detour.ending.map_or("open", Ending::word),
        }
    }

    /// Its state, for people.
    pub fn words(self) -> &'static str {
        match self {
            Self::Task(task, _) => match task.status {
                Mark::Pending => "to do",
                Mark::InProgress => "in progress",
                Mark::Done => "done",
                Mark::Dropped if task.dropped_by.is_some() => "replaced",
                Mark::Dropped => "dropped",
            },
            Self::Detour(detour) => match detour.ending {
                None => "open detour",
                Some(Ending::Merge) => "merged back",
                Some(Ending::Return) => "returned",
                Some(Ending::Recalibrate) => "recalibrated",
            },
        }
    }
}

impl<'g> Route<'g> {
    pub fn of(goal: &'g Goal, hide_detours: bool) -> Self {
        let detours = if hide_detours { &[] } else { &goal.detours[..] }.iter();
        let mut detours: Vec<_> = detours.map(|d| (tasks_before(goal, d), d)).collect();
        detours.sort_by_key(|&(before, _)| before);
        let mut detours = detours.into_iter().peekable();
        let (mut stops, mut numbers) = (Vec::new(), 1..);
        for passed in 0..=goal.tasks.len() {
            while let Some((_, detour)) = detours.next_if(|&(before, _)| before == passed) {
                stops.push(Stop::Detour(detour));
            }
            if let Some(task) = goal.tasks.get(passed) {
                let number = (task.status != Mark::Dropped).then(|| numbers.next());
                stops.push(Stop::Task(task, number.flatten()));
            }
        }
        let branches = branches(&stops);
        Self {
            goal,
            stops,
            branches,
            next: None,
        }
    }

    /// With the next task as the brief has it.
    pub fn of_focus(focus: &'g Focus, hide_detours: bool) -> Self {
        Self {
            next: focus.next_task.as_ref().map(|task| &task.reference),
            ..Self::of(&focus.goal, hide_detours)
        }
    }

    /// The lane of the stop at `index`; 0 is the line itself.
    pub fn lane(&self, index: usize) -> usize {
        let own = self.branches.iter().find(|b| *b.stops.start() == index);
        own.map_or(0, |branch| branch.lane)
    }

    /// The outermost lane in use beside any of `stops`.
    pub fn width_at(&self, stops: RangeInclusive<usize>) -> usize {
        let beside = self.branches.iter().filter(|b| overlap(&b.stops, &stops));
        beside.map(|branch| branch.lane).max().unwrap_or(0)
    }

    /// The stop at which work is going on: an open detour, else the task in progress, else the next.
    pub fn here(&self) -> Option<usize> {
        let first = |state| self.stops.iter().position(|stop| stop.state() == state);
        let next = || (self.stops.iter()).position(|stop| Some(stop.reference()) == self.next);
        let here = first("open").or_else(|| first("current")).or_else(next);
        here.filter(|_| self.goal.status.is_open())
    }
}

/// How many tasks come before a detour. One that names no task, or a task that is gone, leaves
/// before what it dropped or added; failing that, from as far as the work has come.
fn tasks_before(goal: &Goal, detour: &Detour) -> usize {
    let tasks = || goal.tasks.iter();
    let own = Some(&detour.id);
    let from = tasks().position(|task| detour.from.as_ref() == Some(&task.id));
    let dropped = || tasks().position(|task| task.dropped_by.as_ref() == own);
    let begun = tasks().rposition(|task| matches!(task.status, Mark::Done | Mark::InProgress));
    let begun = begun.map_or(0, |last| last + 1);
    let added = || tasks().position(|task| task.added_by.as_ref() == own);
    (from.map(|from| from + 1).or_else(dropped))
        .unwrap_or_else(|| added().map_or(begun, |added| added.min(begun)))
}

fn branches<'g>(stops: &[Stop<'g>]) -> Vec<Branch<'g>> {
    let spans = stops.iter().enumerate().filter_map(|(first, stop)| {
        let Stop::Detour(detour) = *stop else {
            return None;
        };
        let dropped = |stop: &Stop| {
            matches!(stop, Stop::Task(task, _)
                if task.status == Mark::Dropped && task.dropped_by.as_ref() == Some(&detour.id))
        };
        let last = if detour.ending.is_some() {
            stops.iter().rposition(dropped)
        } else {
            None
        };
        Some((detour, first..=last.unwrap_or(first).max(first)))
    });
    // The short ones choose first, so a long one arches over them.
    let mut spans: Vec<_> = spans.collect();
    spans.sort_by_key(|(_, stops)| stops.end() - stops.start());
    let mut branches: Vec<Branch> = Vec::new();
    for (detour, stops) in spans {
        let beside = branches
            .iter()
            .filter(|other| overlap(&other.stops, &stops));
        let lane = beside.map(|other| other.lane).max().unwrap_or(0) + 1;
        branches.push(Branch {
            detour,
            stops,
            lane,
        });
    }
    branches
}

fn overlap(a: &RangeInclusive<usize>, b: &RangeInclusive<usize>) -> bool {
    a.start() <= b.end() && b.start() <= a.end()
}
