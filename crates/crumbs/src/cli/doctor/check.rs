//! What `doctor` found, and how it is shown.

use crumbtrail_model::text;
use serde::Serialize;

use crate::view::{BAD, FAINT, GOOD, NOTICE, PLAIN, Page, View};

#[derive(Serialize)]
pub struct Diagnosis {
    pub ok: bool,
    checks: Vec<Check>,
}

#[derive(Serialize)]
pub struct Check {
    subject: String,
    status: Status,
    detail: String,
    hint: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
enum Status {
    Ok,
    Warning,
    Failed,
}

impl Check {
    pub fn ok(detail: impl Into<String>) -> Self {
        Self {
            subject: String::new(),
            status: Status::Ok,
            detail: detail.into(),
            hint: None,
        }
    }

    pub fn warning(detail: impl Into<String>) -> Self {
        Self {
            status: Status::Warning,
            ..Self::ok(detail)
        }
    }

    pub fn failed(detail: impl Into<String>) -> Self {
        Self {
            status: Status::Failed,
            ..Self::ok(detail)
        }
    }

    pub fn hint(self, hint: impl Into<String>) -> Self {
        Self {
            hint: Some(hint.into()),
            ..self
        }
    }

    pub fn of(self, subject: impl Into<String>) -> Self {
        Self {
            subject: subject.into(),
            ..self
        }
    }
}

impl Diagnosis {
    pub fn new(checks: Vec<Check>) -> Self {
        Self {
            ok: checks.iter().all(|check| check.status != Status::Failed),
            checks,
        }
    }
}

impl View for Diagnosis {
    fn write(&self, page: &mut Page) {
        let mut rows = Vec::new();
        for check in &self.checks {
            let (style, status) = match check.status {
                Status::Ok => (GOOD, "ok"),
                Status::Warning => (NOTICE, "warning"),
                Status::Failed => (BAD, "failed"),
            };
            let (subject, detail) = (check.subject.clone(), check.detail.clone());
            rows.push(vec![
                (style, status.to_owned()),
                (PLAIN, subject),
                (PLAIN, detail),
            ]);
            if let Some(hint) = &check.hint {
                let blank = (PLAIN, String::new());
                rows.push(vec![blank.clone(), blank, (FAINT, format!("hint: {hint}"))]);
            }
        }
        page.table("", rows);
        let failed = self
            .checks
            .iter()
            .filter(|check| check.status == Status::Failed)
            .count();
        if failed > 0 {
            page.message(format!("{} failed.", text::count(failed, "check")));
        }
    }
}
