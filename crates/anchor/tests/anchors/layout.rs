//! What counts as a change, and what as layout.

use crate::{assert_cases, follow, summary};

/// Anchors all of `old` between two other lines, and judges `new` in its place.
fn judge(path: &str, old: &str, new: &str) -> String {
    let frame = |code| format!("first_statement()\n{code}\nlast_statement()\n");
    let target = format!("2-{}", old.lines().count() + 1);
    summary(&follow(path, &frame(old), &target, &frame(new)))
}

fn assert_all(verdict: &str, cases: &[(&str, &str, &str)]) {
    let expected: Vec<_> = cases
        .iter()
        .map(|(_, _, new)| match new.lines().count() {
            1 => format!("{verdict} 2"),
            count => format!("{verdict} 2-{}", count + 1),
        })
        .collect();
    assert_cases(
        cases
            .iter()
            .zip(&expected)
            .map(|(&(path, old, new), expected)| (new, judge(path, old, new), &expected[..])),
    );
}

#[test]
fn reformatted_code_is_fresh() {
    assert_all(
        "fresh",
        &[
            ("a.rs", "add(a, b);", "add(\n    a,\n    b,\n);"),
            ("a.rs", "add(\n    only,\n);", "add(only);"),
            (
                "a.rs",
                "fn f<'a>(x: &'a str, y: &'a str) {}",
                "fn f<'a>(\n  x: &'a str,\n  y: &'a str,\n) {}",
            ),
            (
                "a.rs",
                "// one two three\n// four",
                "// one two\n// three four",
            ),
            (
                "a.js",
                "greet('it\\'s', {a: 1})",
                "greet(\"it's\", { a: 1, });",
            ),
            (
                "a.jsx",
                "return <Cart items={items} />;",
                "return (\n  <Cart items={items} />\n);",
            ),
            (
                "a.java",
                "/** One two\n * three. */",
                "/** One\n * two three.\n */",
            ),
            ("a.go", "x := []int{1, 2}", "x := []int{\n\t1,\n\t2,\n}"),
            ("a.c", "if (x) {\n  y();\n}", "if (x)\n{\n\ty();\n}"),
            ("a.rb", "puts 'plain'", "puts \"plain\""),
            ("a.py", "if a:\n  b()\nc()", "if a:\n        b()\n\nc()"),
            (
                "a.py",
                "x = call(a, 'b')",
                "x = call(\n    a,\n    \"b\",\n)",
            ),
            (
                "a.py",
                "total = price + tax",
                "total = (\n    price\n    + tax\n)",
            ),
            ("a.py", "total = price + \\\n  tax", "total = price + tax"),
            (
                "a.py",
                "from money import cents, euros",
                "from money import (\n    cents,\n    euros,\n)",
            ),
            (
                "a.py",
                "def f():\n  '''One.\n\n  Two.\n  '''",
                "def f():\n    \"\"\"One.\n\n    Two.\n    \"\"\"",
            ),
            (
                "a.md",
                "It's one thing, and\nit's another.",
                "It's one thing, and it's\nanother.",
            ),
            ("a.yml", "a:\n  b: 'c'", "a:\n    b: \"c\""),
        ],
    );
}

#[test]
fn small_changes_of_meaning_are_stale() {
    assert_all(
        "stale",
        &[
            ("a.rs", "split(\"a b\");", "split(\"a  b\");"),
            ("a.rs", "split(' ');", "split('\t');"),
            ("a.rs", "{ compute() }", "{ compute(); }"),
            ("a.rs", "let x = (one,);", "let x = (one);"),
            ("a.rs", "check(user);", "// check(user);"),
            ("a.rs", "check(user);", "check(user); // or not"),
            ("a.rs", "open();\nclose();", "open();\nflush();\nclose();"),
            ("a.js", "join(', ')", "join(',')"),
            ("a.js", "x = `a ${b}`", "x = `a  ${b}`"),
            ("a.js", "x = (a + b) * c", "x = a + b * c"),
            ("a.js", "// skip\nrun()", "// skip run()"),
            ("a.c", "put('a');", "put(\"a\");"),
            ("a.c", "x = a - -b;", "x = a--b;"),
            ("a.rb", "puts '#{name}'", "puts \"#{name}\""),
            ("a.sh", "echo '$HOME'", "echo \"$HOME\""),
            ("a.py", "x = (one,)", "x = (one)"),
            ("a.py", "x = one,", "x = one"),
            ("a.py", "x = a == (b or c)", "x = a == b or c"),
            ("a.py", "if a:\n    b()\n    c()", "if a:\n    b()\nc()"),
            ("a.yml", "a:\n  b: 1\n  c: 2", "a:\n  b: 1\nc: 2"),
            ("a.txt", "retry 3 times", "something else entirely"),
        ],
    );
}

#[test]
fn two_apostrophes_around_a_line_break_are_no_character() {
    assert_eq!(
        summary(&follow("a.rs", "'\n'", "1-2", "'\r\n'")),
        "fresh 1-2"
    );
}
