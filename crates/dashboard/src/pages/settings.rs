//! The settings dialog. The script keeps its values in the browser.

use maud::{Markup, html};

use super::Icon;
use crate::Editor;

const KEYS: [(&str, &str); 10] = [
    ("/", "Recall"),
    ("h", "All projects"),
    ("1 2 3", "Switch the view"),
    ("j k", "Next and previous item"),
    ("+ - 0", "Zoom in, out, to fit"),
    ("d", "Show or hide detours"),
    ("c", "Copy as prompt"),
    ("e", "Open in editor"),
    ("Esc", "Close the details"),
    ("?", "Settings"),
];

pub fn dialog(default: &Editor) -> Markup {
    html! {
        dialog #settings aria-labelledby="settings-title" {
            form method="dialog" {
                header {
                    h2 #settings-title { "Settings" }
                    button.plain aria-label="Close the settings" { (Icon::Close) }
                }
                label for="theme" { "Theme" }
                select #theme name="theme" {
                    option value="system" { "System" }
                    option value="light" { "Light" }
                    option value="dark" { "Dark" }
                }
                label for="editor" { "Editor" }
                select #editor name="editor" data-default=(default.template) {
                    option value="" { "Default (" (default.name) ")" }
                    @for editor in Editor::all() { option value=(editor.template) { (editor.name) } }
                    option value="custom" { "A URL template…" }
                }
                div #custom hidden {
                    label for="template" { "URL template" }
                    input #template name="template" type="text" spellcheck="false"
                        placeholder="myeditor://open?file={path}&line={line}";
                    p.faint { "It may use {path}, {relPath}, {project}, {line}, and {line0} for a line counted from 0." }
                }
                p #bad-template .problem role="alert" hidden {
                    "Files cannot be opened: " code {} " is not a URL with {path} or {relPath} in it."
                }
                label.switch { input #shortcuts name="shortcuts" type="checkbox"; "Keyboard shortcuts" }
                dl.keys {
                    @for (keys, action) in KEYS {
                        div { dt { @for key in keys.split(' ') { kbd { (key) } } } dd { (action) } }
                    }
                }
            }
        }
    }
}
