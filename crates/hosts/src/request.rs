//! Tells the user's own words from what hosts, editors and apps send in the user's name.
//!
//! One list serves every host, since an app that drives several wraps their prompts alike.

use crate::markup;

#[rustfmt::skip]
const ADDED_ELEMENTS: &[&str] = &[
    // The reason for holding a stop comes back as a prompt in some hosts.
    "crumbtrail", "crumbtrail_reminder", "hook_context", "hook_prompt", "user-prompt-submit-hook",
    // Context that a host, an editor or an app attaches.
    "additional_data", "attached_files", "codex_internal_context", "current_datetime",
    "environment_context", "goal_context", "ide_diagnostics", "ide_opened_file", "ide_selection",
    "in-app-browser-context", "INSTRUCTIONS", "session_context", "system-instruction",
    "system-reminder", "system_instruction", "system_reminder", "user_instructions",
    // Commands that the host runs itself.
    "bash-input", "bash-stderr", "bash-stdout", "command-args", "command-message", "command-name",
    "local-command-caveat", "local-command-stderr", "local-command-stdout", "user_shell_command",
    // News from elsewhere.
    "cross-session-message", "subagent_notification", "system_notification", "task-notification",
    "teammate-message", "turn_aborted",
];

/// How the prompts begin that a host, or `crumbs handoff`, writes all by itself.
const HOST_PROMPTS: &[&str] = &[
    crate::start::HANDOVER_PROMPT,
    // Claude Code
    "Stop hook feedback:",
    "Your claude.ai usage limit has reset.",
    "[Request interrupted by user",
    "[SYSTEM NOTIFICATION",
    "<<autonomous-loop",
    // Codex
    "# AGENTS.md instructions for ",
    // Cursor
    "Briefly inform the user about the task result",
    "Perform any necessary follow-up actions",
    // Gemini CLI
    "Background execution update:\n",
    "System: Please continue.",
    // Hermes
    "[ASYNC DELEGATION ",
    "[Continuing toward ",
    "[IMPORTANT: Background process ",
    "[IMPORTANT: MCP servers have been reloaded.",
    "[IMPORTANT: Watch patterns disabled for process ",
    "[IMPORTANT: Watch-pattern ",
    "[SYSTEM: ",
    "[System: ",
    // OpenCode
    "Continue if you have next steps, or stop and ask",
];

/// Codex's editor extension and app put open tabs and attachments first, each under a heading.
const PREAMBLE_HEADINGS: &[&str] = &["## My request for Codex:", "## My request:"];

/// How the notes in brackets begin that Hermes puts before a prompt, or sends in place of one.
const NOTES: &[&str] = &[
    "[IMPORTANT: You are running as a scheduled cron job.",
    "[Note: model was just switched from ",
    "[System note: ",
];

/// Claude Code ends a plan that it sends to a new session with this advice to the model.
const PLAN_POSTSCRIPT: &str = "\nIf you need specific details from before exiting plan mode";

/// What Cursor sends, after the plan's title, when the user has it build a plan.
pub(crate) const CURSOR_PLAN_APPROVAL: &str =
    "Implement the plan as specified, it is attached for your reference.";

/// What the user wrote of `prompt`. Empty if a program wrote all of it.
pub(crate) fn own_words(prompt: &str) -> String {
    let prompt = without_notes(without_notice(prompt.trim_start()));
    if let Some(command) = skill_command(prompt) {
        return command;
    }
    let words = markup::without_elements(prompt, ADDED_ELEMENTS);
    let words = markup::inside(&words, "user_query").trim_start();
    if HOST_PROMPTS.iter().any(|start| words.starts_with(start)) {
        return String::new();
    }
    let words = steering_hint(words).unwrap_or(words);
    // Copilot CLI marks a prompt in plan mode.
    let words = words.strip_prefix("[[PLAN]] ").unwrap_or(words);
    after_preamble(without_postscript(words)).trim().to_owned()
}

fn without_notes(mut prompt: &str) -> &str {
    while NOTES.iter().any(|start| prompt.starts_with(start)) {
        prompt = prompt
            .split_once("]\n")
            .map_or("", |(_, rest)| rest.trim_start());
    }
    prompt
}

/// Hermes sends a skill's whole text in place of the command that the user typed.
fn skill_command(prompt: &str) -> Option<String> {
    let rest = prompt.strip_prefix("[IMPORTANT: The user has invoked the \"")?;
    let (name, rest) = rest.split_once('"')?;
    let words = if rest.starts_with(" skill, ") {
        let words = rest.rsplit_once("instruction alongside the skill invocation: ");
        words.and_then(|(_, words)| words.split("\n\n[Runtime note:").next())
    } else {
        let words = rest.split_once("\nUser instruction: ");
        words.and_then(|(_, words)| words.split("\n\n[Loaded as part of the ").next())
    };
    let (name, words) = (name.trim_start_matches('/'), words.unwrap_or_default());
    Some(format!("/{name} {words}").trim_end().to_owned())
}

/// What the user typed while Gemini CLI was at work.
fn steering_hint(words: &str) -> Option<&str> {
    markup::content(words.strip_prefix("User steering update:\n")?, "user_input")
}

fn without_postscript(words: &str) -> &str {
    match words.find(&format!("{CURSOR_PLAN_APPROVAL} Do NOT edit the plan file")) {
        Some(start) => &words[..start + CURSOR_PLAN_APPROVAL.len()],
        None => words.split(PLAN_POSTSCRIPT).next().unwrap_or_default(),
    }
}

/// A notification can end with a line outside its element, which says where to read more.
fn without_notice(prompt: &str) -> &str {
    let after = prompt.rsplit_once("</task-notification>");
    match after {
        Some((_, after)) if prompt.starts_with("<task-notification>") => {
            after.split_once("\n\n").map_or("", |(_, rest)| rest)
        }
        _ => prompt,
    }
}

fn after_preamble(words: &str) -> &str {
    let mut requests = (PREAMBLE_HEADINGS.iter()).filter_map(|heading| words.split_once(heading));
    match requests.next() {
        Some((preamble, request)) if preamble.is_empty() || preamble.starts_with('#') => request,
        _ => words,
    }
}

#[cfg(test)]
mod tests {
    use super::own_words;

    const NOTICE: &str = "<task-notification>\n<task-id>b1</task-id>\n</task-notification>";

    #[test]
    fn what_a_program_wrote_is_no_request() {
        for prompt in [
            NOTICE,
            &format!("{NOTICE}\nRead the output file to see what it printed: b1.output"),
            &format!("[SYSTEM NOTIFICATION - NOT USER INPUT]\nA job has ended.\n\n{NOTICE}"),
            &format!("<system-reminder>\nA job has ended.\n{NOTICE}\n</system-reminder>"),
            "Your claude.ai usage limit has reset. Continue the task you were working on.",
            "[Request interrupted by user for tool use]",
            "<system_notification>\nA job has ended.\n</system_notification>\n<user_query>Briefly inform the user about the task result.</user_query>",
            "Background execution update:\n<background_output>\nok\n</background_output>\n\nA job has ended.",
            "[ASYNC DELEGATION COMPLETE — d1]\nThe rate is in cart.py",
            "[Continuing toward your standing goal]\nGoal: Add refunds",
            "[System note: The user has disconnected the browser tools.]",
            "# AGENTS.md instructions for /srv/shop\n\n<INSTRUCTIONS>\nBe brief\n</INSTRUCTIONS>",
        ] {
            assert_eq!(own_words(prompt), "", "{prompt}");
        }
    }

    #[test]
    fn a_request_comes_out_of_its_wrapping() {
        for prompt in [
            "<system_instruction>\nKeep to this folder.\n</system_instruction>\n\nAdd refunds",
            "# Context from my IDE setup:\n\n## Open tabs:\n- a.py\n\n## My request for Codex:\nAdd refunds\n",
            "\n# Files mentioned by the user:\n\n## a.py: /srv/a.py\n\n## My request:\nAdd refunds",
            "<user_query>\nAdd refunds\n</user_query>",
            "[[PLAN]] Add refunds",
            "User steering update:\n<user_input>\nAdd refunds\n</user_input>\nInternal instruction: go on.",
            "[System note: A new message has arrived.]\n\n[Note: model was just switched from a to b.]\n\nAdd refunds",
            "[IMPORTANT: You are running as a scheduled cron job. Or say [SILENT] alone.]\n\nAdd refunds",
            &format!("Add refunds\n{NOTICE}"),
            &format!("{NOTICE}\nRead b1.output\n\nAdd refunds"),
        ] {
            assert_eq!(own_words(prompt), "Add refunds", "{prompt}");
        }
    }

    #[test]
    fn a_skill_in_hermes_is_the_command_that_was_typed() {
        let start = "[IMPORTANT: The user has invoked the \"review\" skill";
        let one = format!("{start}, to be followed.]\n\nRead every line.");
        let words =
            "The user has provided the following instruction alongside the skill invocation:";
        assert_eq!(own_words(&one), "/review");
        for prompt in [
            format!("{one}\n\n{words} the refunds\n\n[Runtime note: none]"),
            format!(
                "{start} bundle, of two.]\nUser instruction: the refunds\n\n[Loaded as part of the bundle]"
            ),
        ] {
            assert_eq!(own_words(&prompt), "/review the refunds", "{prompt}");
        }
    }

    #[test]
    fn a_user_may_write_about_the_wrappings() {
        for prompt in [
            "Why does <task-notification> show up in the log?",
            "Parse the heading ## My request: too",
            "<task>\nAdd refunds\n</task>",
            "[IMPORTANT: keep the old route] Add refunds",
        ] {
            assert_eq!(own_words(prompt), prompt);
        }
    }
}
