//! Claude Code's permission to call our tools without asking each time.

use jsonc_parser::cst::{CstArray, CstNode};

use super::{Entry, Installed, Part};
use crate::install::Problem;
use crate::install::format::json::{self, Document};

const RULE: &str = "mcp__crumbtrail";

pub struct AllowRule;

impl Entry for AllowRule {
    fn part(&self) -> Part {
        Part::Mcp
    }

    fn title(&self) -> String {
        format!("permission {RULE}")
    }

    fn detail(&self) -> String {
        "our tools allowed without a prompt".to_owned()
    }

    fn add(&self, text: &str) -> Result<String, Problem> {
        let document = Document::parse(text)?;
        let allowed = json::list_or_new(&document.section("permissions")?, "allow")?;
        if find(&allowed).is_none() {
            allowed.append(RULE.into());
        }
        Ok(document.render())
    }

    fn remove(&self, text: &str, before: &str) -> Result<String, Problem> {
        let before = json::value_of(before);
        let document = Document::parse(text)?;
        if let Some(permissions) = document.object(&["permissions"])?
            && let Some(allowed) = json::list(&permissions, "allow")?
            && let Some(rule) = find(&allowed)
            && !before["permissions"]["allow"]
                .as_array()
                .is_some_and(|it| it.contains(&RULE.into()))
        {
            rule.remove();
            json::prune(allowed, &before);
            json::prune(permissions, &before);
        }
        Ok(document.render())
    }

    /// Everything works without the rule, so there is nothing to report.
    fn inspect(&self, _: &str, _: &mut Installed) -> Result<(), Problem> {
        Ok(())
    }
}

fn find(allowed: &CstArray) -> Option<CstNode> {
    allowed
        .elements()
        .into_iter()
        .find(|rule| rule.to_serde_value().is_some_and(|it| it == RULE))
}
