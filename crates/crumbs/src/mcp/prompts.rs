//! Prompts, which hosts offer to the user as commands.

use rmcp::ErrorData;
use rmcp::model::{
    GetPromptRequestParams, GetPromptResult, Prompt, PromptArgument, PromptMessage, Role,
};

/// Name, description, and what the model is asked.
const PROMPTS: [(&str, &str, &str); 4] = [
    (
        "status",
        "Say where the work stands",
        "Call crumbtrail's `resume`. Tell me in a few lines: the goal, the task or detour in progress, \
         the next action, and anything that blocks it or has drifted. Change nothing.",
    ),
    (
        "plan",
        "Turn a piece of work into a goal with tasks",
        "Plan this work. Call crumbtrail's `show` first, in case the goal exists, and read enough code \
         to be concrete. Propose an outcome, completion criteria, and small tasks in order, each with \
         its files. Once I agree, create it all with one `plan` call. Do not start on it yet.",
    ),
    (
        "next",
        "Do the next task",
        "Call crumbtrail's `resume` and do the next action, mindful of the rules and of the dead \
         ends. Start the task with `plan`; when it is done and tested, finish it and save a \
         `checkpoint`. Then stop, and tell me what comes after it.",
    ),
    (
        "review",
        "Check the plan against the code",
        "Call crumbtrail's `resume`, then `show` for the goal. Check each finished task and each \
         completion criterion against the code and its tests. Tell me what is ticked but not done, \
         what is done but not ticked, and what the plan lacks. Change the plan only once I agree.",
    ),
];

pub fn list() -> Vec<Prompt> {
    let about = PromptArgument::new("about").with_description("The goal or work that it is about");
    let prompt = |(name, description, _)| {
        Prompt::new(
            name,
            Some(description),
            Some(vec![about.clone().with_required(false)]),
        )
    };
    PROMPTS.map(prompt).into()
}

pub fn get(request: &GetPromptRequestParams) -> Result<GetPromptResult, ErrorData> {
    let known = PROMPTS.into_iter().find(|(name, ..)| *name == request.name);
    let (_, description, text) = known.ok_or_else(|| {
        ErrorData::invalid_params(format!("there is no prompt `{}`", request.name), None)
    })?;
    let about = request
        .arguments
        .as_ref()
        .and_then(|arguments| arguments.get("about")?.as_str());
    let about = about
        .filter(|about| !about.is_empty())
        .map(|about| format!("\n\nThis is about: {about}"));
    let message =
        PromptMessage::new_text(Role::User, format!("{text}{}", about.unwrap_or_default()));
    Ok(GetPromptResult::new(vec![message]).with_description(description))
}
