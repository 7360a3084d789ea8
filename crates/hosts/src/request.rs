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

/// How the prompts begin that a host writes all by itself.
const HOST_PROMPTS: &[&str] = &[
    "# AGENTS.md instructions for ",
    "Continue if you have next steps, or stop and ask",
    "Stop hook feedback:",
    "System: Please continue.",
    "Your claude.ai usage limit has reset.",
    "[IMPORTANT: Background process ",
    "[Request interrupted by user",
    "[SYSTEM NOTIFICATION",
    "[SYSTEM: ",
];

/// Codex's editor extension and app put open tabs and attachments first, each under a heading.
const PREAMBLE_HEADINGS: &[&str] = &["## My request for Codex:", "## My request:"];

/// Claude Code ends a plan that it sends to a new session with this advice to the model.
const PLAN_POSTSCRIPT: &str = "\nIf you need specific details from before exiting plan mode";

/// What the user wrote of `prompt`. Empty if a program wrote all of it.
pub(crate) fn own_words(prompt: &str) -> String {
    let prompt = without_notice(prompt.trim_start());
    let words = markup::without_elements(prompt, ADDED_ELEMENTS);
    if HOST_PROMPTS.iter().any(|start| words.starts_with(start)) {
        return String::new();
    }
    let words = words.split(PLAN_POSTSCRIPT).next().unwrap_or_default();
    let words = markup::inside(after_preamble(words), "user_query");
    words.trim().to_owned()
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
            &format!("Add refunds\n{NOTICE}"),
            &format!("{NOTICE}\nRead b1.output\n\nAdd refunds"),
        ] {
            assert_eq!(own_words(prompt), "Add refunds", "{prompt}");
        }
    }

    #[test]
    fn a_user_may_write_about_the_wrappings() {
        for prompt in [
            "Why does <task-notification> show up in the log?",
            "Parse the heading ## My request: too",
            "<task>\nAdd refunds\n</task>",
        ] {
            assert_eq!(own_words(prompt), prompt);
        }
    }
}
