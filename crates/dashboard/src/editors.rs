//! The editors that a link can open, and which of them the environment suggests.

/// An editor, as a URL with `{path}`, `{relPath}`, `{project}`, `{line}` and `{line0}` for the script to fill.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Editor {
    pub(crate) name: &'static str,
    pub(crate) template: String,
}

/// A URL scheme or JetBrains product, its name, and what its program is called if that differs.
type Known = (&'static str, &'static str, &'static str);

const BY_SCHEME: [Known; 6] = [
    ("vscode", "VS Code", "code"),
    ("vscode-insiders", "VS Code Insiders", "code-insiders"),
    ("vscodium", "VSCodium", "codium"),
    ("cursor", "Cursor", "cursor"),
    ("windsurf", "Windsurf", "windsurf"),
    ("zed", "Zed", "zeditor"),
];

const JETBRAINS: [Known; 9] = [
    ("idea", "IntelliJ IDEA", "idea"),
    ("pycharm", "PyCharm", "charm"),
    ("web-storm", "WebStorm", "webstorm"),
    ("php-storm", "PhpStorm", "phpstorm"),
    ("goland", "GoLand", "goland"),
    ("rustrover", "RustRover", "rustrover"),
    ("clion", "CLion", "clion"),
    ("rubymine", "RubyMine", "mine"),
    ("rd", "Rider", "rider"),
];

fn known() -> impl Iterator<Item = (Known, Editor)> {
    let by_scheme = BY_SCHEME.map(|known| (known, format!("{}://file/{{path}}:{{line}}", known.0)));
    let jetbrains = JETBRAINS.map(|known| {
        // These IDEs count lines from 0. They take an absolute path too, which `{relPath}` is
        // for a file outside the project.
        let query = "project={project}&path={relPath}:{line0}";
        let template = format!("jetbrains://{}/navigate/reference?{query}", known.0);
        (known, template)
    });
    let all = by_scheme.into_iter().chain(jetbrains);
    all.map(|(known, template)| {
        let name = known.1;
        (known, Editor { name, template })
    })
}

impl Editor {
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        known().map(|(_, editor)| editor)
    }

    /// `CRUMBS_EDITOR`, a name or a template; else `VISUAL`, `EDITOR`, or the editor whose terminal
    /// this is; else VS Code.
    pub fn from_environment(var: &dyn Fn(&str) -> Option<String>) -> Self {
        // The page says so if this is no URL either.
        let is_template = |value: &String| value.contains("://") || Self::named_in(value).is_none();
        if let Some(template) = var("CRUMBS_EDITOR").filter(|it| !it.is_empty() && is_template(it))
        {
            let name = "CRUMBS_EDITOR";
            return Self { name, template };
        }
        // Cursor's terminal calls itself `vscode`.
        let cursor = var("CURSOR_TRACE_ID").map(|_| "cursor".to_owned());
        let chosen = ["CRUMBS_EDITOR", "VISUAL", "EDITOR"].map(var).into_iter();
        let mut hints = chosen.chain([cursor, var("TERM_PROGRAM")]).flatten();
        hints
            .find_map(|hint| Self::named_in(&hint))
            .or_else(|| Self::all().next())
            .expect("the list of editors is not empty")
    }

    /// `command` may have a folder, with spaces in it, an extension and arguments.
    fn named_in(command: &str) -> Option<Self> {
        let program = command.split(" -").next()?.rsplit(['/', '\\']).next()?;
        let program = program.split(['.', '"', '\'']).next()?.to_lowercase();
        known().find_map(|((id, _, alias), editor)| {
            [id, alias].contains(&program.trim()).then_some(editor)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_environment_suggests_an_editor() {
        let cases: [(&[(&str, &str)], &str); 7] = [
            (&[], "VS Code"),
            (&[("EDITOR", "vim"), ("TERM_PROGRAM", "zed")], "Zed"),
            (&[("VISUAL", "/usr/bin/codium --wait")], "VSCodium"),
            (&[("EDITOR", r#""C:\My Apps\Cursor.exe" -w"#)], "Cursor"),
            (
                &[("TERM_PROGRAM", "vscode"), ("CURSOR_TRACE_ID", "1")],
                "Cursor",
            ),
            (
                &[("CRUMBS_EDITOR", "webstorm"), ("EDITOR", "zed")],
                "WebStorm",
            ),
            (
                &[("CRUMBS_EDITOR", "txmt://open?url={path}")],
                "CRUMBS_EDITOR",
            ),
        ];
        for (vars, name) in cases {
            let var = |wanted: &str| Some(vars.iter().find(|var| var.0 == wanted)?.1.to_owned());
            assert_eq!(Editor::from_environment(&var).name, name, "{vars:?}");
        }
    }
}
