use crumbtrail_app::checkpoint;
use crumbtrail_core::{Error, Result};
use crumbtrail_model::Text;
use crumbtrail_model::checkpoint::{Rejection, Update};
use crumbtrail_work::{Save, SaveTo};

use super::{Call, Tool, answer};
use crate::mcp::schema::{List, flag, given, list, object, parameters, text};

pub const TOOL: Tool = Tool {
    name: "checkpoint",
    description: "Save progress. Omitted fields stay; \"\" clears",
    read_only: false,
    schema: || {
        let rejection = object(
            [("approach", text()), ("reason", text())],
            &["approach", "reason"],
        );
        let properties = [
            ("next", text(), "Next action"),
            ("done", list(text()), "Adds done items"),
            ("undone", list(text()), "Takes some back"),
            ("rejected", list(rejection), "Adds dead ends"),
            ("intent", text(), "Aim of the work"),
            ("explored", list(text()), "Adds findings"),
            ("direction", text(), "Current approach"),
            ("question", text(), "Still open"),
            ("blockers", list(text()), "Replaces all"),
            ("goal", text(), "Default: yours"),
            ("new", flag(), "Start a goal titled by intent"),
            ("private", flag(), "Keep out of git"),
        ];
        parameters(properties, &[])
    },
    run,
};

#[derive(Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Arguments {
    next: Option<Text>,
    done: List<Text>,
    undone: List<Text>,
    rejected: List<Rejection>,
    intent: Option<Text>,
    explored: List<Text>,
    direction: Option<Text>,
    question: Option<Text>,
    blockers: Option<List<Text>>,
    goal: Option<String>,
    new: bool,
    private: bool,
}

fn run(mut call: Call) -> Result<String> {
    let arguments: Arguments = call.arguments()?;
    let goal = arguments.goal.filter(|goal| !goal.is_empty());
    if goal.is_some() && arguments.new {
        return Err(Error::Invalid(
            "pass either `goal` or `new`, not both".into(),
        ));
    }
    let save = Save {
        to: SaveTo::of(goal, arguments.new),
        private: arguments.private,
        update: Update {
            intent: arguments.intent,
            next: arguments.next,
            blockers: given(arguments.blockers),
            direction: arguments.direction,
            question: arguments.question,
            done: arguments.done.0,
            undone: arguments.undone.0,
            explored: arguments.explored.0,
            rejected: arguments.rejected.0,
        },
        ..Save::default()
    };
    answer(&checkpoint(&call.project, &save)?)
}
