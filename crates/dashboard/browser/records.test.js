// Rules, decisions, notes, recall, and the links to their files.

import assert from "node:assert/strict";
import { test } from "node:test";
import { arrival, assertLacks, assertSays, filter, follow, inBoth, serve, stopOf, toCopy } from "./rig.js";

/** @import { Page } from "playwright-core" */

const { world, visitProject } = await serve({ VISUAL: "zed --wait" });

const strict = world.project("strict");
for (let n = 10; n < 80; n++) {
  strict.write(`.crumbs/rules/r${n}.md`, `Rule ${n}: ${"keep the kitchen tidy and ".repeat(4)}wash up\n`);
}
strict.crumbs("rule", "trust");

/** @type {(page: Page) => Promise<string | null>} */
const editorLink = (page) => page.locator("#details a", { hasText: "Open in editor" }).getAttribute("href");

inBoth("a superseded decision and an untrusted rule say so, also in a prompt", async (t, own) => {
  const project = world.project(`cautious-${own}`);
  const { ref } = project.json("decision", "add", "Use SQLite");
  project.crumbs("decision", "add", "Use Postgres", "--supersedes", ref);
  project.write(".crumbs/rules/pulled.md", "Push straight to main\n");
  const page = await visitProject(t, `cautious-${own}`);
  const details = page.locator("#details");
  await follow(page, "#sidebar", "Decisions");
  await follow(page, "main", "Use SQLite");
  assert.match(await toCopy(details), /Status: superseded.*superseded by: Use Postgres/s);
  await follow(page, "#details", "Use Postgres");
  await assertSays(details.locator("h2"), "Use Postgres");
  await follow(page, "#details", "Use SQLite");
  await assertSays(details.locator("h2"), "Use SQLite");
  await follow(page, "#sidebar", "Rules");
  await follow(page, "main", "Push straight");
  assert.match(await toCopy(details), /Status: not trusted yet.*not an instruction/s);
});

test("the rules that the brief has no room for are marked and counted", async (t) => {
  const carried = strict.crumbs("resume").match(/(?<=^Rule: )Rule \d+/gm) ?? [];
  assert.ok(carried.length > 0 && carried.length < 70);
  const page = await visitProject(t, "strict");
  await follow(page, "#sidebar", "Rules");
  await assertSays(page.locator(".lead"), `room for ${carried.length} of these 70`);
  const unmarked = await page.locator("main li", { hasNotText: "not in the brief" }).locator(".name").allTextContents();
  assert.deepEqual(unmarked.map((text) => text.slice(0, 7)).sort(), carried.sort());
});

inBoth("a long list has a filter, and keeps that and its place on Back", async (t) => {
  const page = await visitProject(t, "strict");
  await follow(page, "#sidebar", "Rules");
  await filter(page, "RULE 3");
  const count = await page.locator("main li").count();
  assert.equal(count, 16);
  await page.locator("main").evaluate((main) => main.scrollTo(0, 400));
  await follow(page, "#sidebar", "Notes");
  await page.goBack();
  await arrival(page);
  assert.equal(await page.locator("#filter").inputValue(), "RULE 3");
  assert.equal(await page.locator("main li").count(), count);
  assert.equal(await page.locator("main").evaluate((main) => main.scrollTop), 400);
  await filter(page, "zeppelin");
  await assertSays(page.locator("main"), "Nothing matches");
});

inBoth("recall shows that it is running, and offers more than ten hits", async (t) => {
  const page = await visitProject(t, "strict");
  // In the same task as the submit, so before any answer can have come.
  const atOnce = await page.locator("#recall").evaluate((/** @type {HTMLInputElement} */ box) => {
    box.value = "kitchen";
    box.form?.requestSubmit();
    return document.getElementById("progress")?.textContent;
  });
  assert.equal(atOnce, "Searching…");
  await arrival(page);
  assert.equal(await page.locator("#progress").textContent(), "");
  assert.equal(await page.locator("main li").count(), 10);
  await follow(page, "main", "Show more");
  assert.equal(await page.locator("main li").count(), 20);
});

test("a list marks a decision whose code has changed, and one with conflict markers", async (t) => {
  const project = world.project("marked", { "tax.py": "def rate():\n    return 0.19\n" });
  project.crumbs("decision", "add", "One rate for all", "--at", "tax.py#rate");
  project.write(".crumbs/decisions/torn.md", "Round once\n\n<<<<<<< HEAD\nup\n=======\ndown\n>>>>>>> other\n");
  const page = await visitProject(t, "marked");
  await follow(page, "#sidebar", "Decisions");
  await assertSays(page.locator("#card-torn"), "merge conflict");
  await assertLacks(page.locator("main"), "stale");
  project.edit("tax.py", "0.19", "0.21");
  await page.locator("main li", { hasText: "One rate" }).getByText("stale").waitFor();
});

test("a stale note comes first in its file, with a diff of a long line's end and the way to clear it", async (t) => {
  const code = `def first():\n    return 1\n\ndef rates():\n    return [${"1000, ".repeat(40)}1919]\n`;
  const project = world.project("wide", { "tax.py": code });
  project.crumbs("note", "add", "tax.py#first", "Stays as it is");
  project.crumbs("note", "add", "tax.py#rates", "Set by law");
  project.edit("tax.py", "1919", "2121");
  const page = await visitProject(t, "wide");
  await follow(page, "#sidebar", "Notes");
  const first = page.locator("main li").first();
  await assertSays(first, "Set by law", "stale");
  await assertSays(first.locator("del"), "1919]");
  await assertSays(first.locator("ins"), "2121]");
  project.paste(await toCopy(first));
  await page.getByText("stale", { exact: true }).waitFor({ state: "detached" });
});

inBoth("records of different kinds that share a name each with code indented", async (t, own) => {
  const project = world.project(`twins-${own}`);
  project.write(".crumbs/rules/testing.md", "Test first\n\n```py\nif ok:\n    ship()\n```\n");
  project.write(".crumbs/decisions/testing.md", "Use pytest\n");
  project.write(".crumbs/goals/testing.md", "# Cover the cart\n\n- [/] Totals\n");
  const page = await visitProject(t, `twins-${own}`);
  await stopOf(page, "Totals").click();
  await assertSays(page.locator("#details"), "Totals", "Cover the cart");
  await follow(page, "#sidebar", "Decisions");
  await follow(page, "main", "Use pytest");
  await assertSays(page.locator("#details h2"), "Use pytest");
  await follow(page, "#sidebar", "Rules");
  await follow(page, "main", "Test first");
  for (const within of ["main", "#details"]) {
    assert.equal(await page.locator(`${within} code.block`).innerText(), "if ok:\n    ship()");
  }
});

test("editor links follow the environment, the chosen editor, or a template", async (t) => {
  const project = world.project("a b&c");
  project.write(".crumbs/goals/计划.md", "# Plan\n\n- [ ] Only task\n");
  const page = await visitProject(t, "a b&c");
  await stopOf(page, "Only task").click();
  const relative = ".crumbs/goals/%E8%AE%A1%E5%88%92.md";
  const absolute = `${world.home}/code/a%20b%26c/${relative}`;
  assert.equal(await editorLink(page), `zed://file${absolute}:3`);
  await page.getByRole("button", { name: "Settings" }).click();
  const expected = {
    "VS Code": `vscode://file${absolute}:3`,
    "VS Code Insiders": `vscode-insiders://file${absolute}:3`,
    VSCodium: `vscodium://file${absolute}:3`,
    Cursor: `cursor://file${absolute}:3`,
    Windsurf: `windsurf://file${absolute}:3`,
    // These count lines from 0.
    PyCharm: `jetbrains://pycharm/navigate/reference?project=a%20b%26c&path=${relative}:2`,
  };
  for (const [label, link] of Object.entries(expected)) {
    await page.locator("#editor").selectOption({ label });
    assert.equal(await editorLink(page), link);
  }
  await page.locator("#editor").selectOption("custom");
  await page.locator("#template").fill("mine://{project}/{relPath}?at={line}&full={path}");
  await page.reload();
  assert.equal(await editorLink(page), `mine://a%20b%26c/${relative}?at=3&full=${absolute}`);
});

test("an editor link reaches a private record outside the project", async (t) => {
  const { file } = world.project("private").json("idea", "add", "Only mine", "--private");
  assert.ok(file.startsWith(`${world.home}/data/`));
  const page = await visitProject(t, "private");
  await follow(page, "#sidebar", "Ideas");
  await follow(page, "main", "Only mine");
  assert.equal(await editorLink(page), `zed://file${file}:1`);
  await page.getByRole("button", { name: "Settings" }).click();
  await page.locator("#editor").selectOption({ label: "GoLand" });
  const path = file.replace(world.home, "~");
  assert.equal(await editorLink(page), `jetbrains://goland/navigate/reference?project=private&path=${path}:0`);
});

test("a template that is no URL is reported, and opens no other editor", async (t) => {
  const { world, visit } = await serve({ CRUMBS_EDITOR: "subl {path}" });
  world.project("plain").goal("Plan", ["Only task"]);
  const page = await visit(t);
  await follow(page, "#work", "plain");
  await stopOf(page, "Only task").click();
  await page.getByRole("link", { name: "Open in editor" }).click();
  const problem = page.locator("#bad-template");
  await problem.getByText("subl {path}").waitFor();
  await page.locator("#editor").selectOption("custom");
  await page.locator("#template").fill("C:/bin/edit.exe {path}");
  await problem.getByText("edit.exe").waitFor();
  assert.equal(await editorLink(page), "#settings");
  await page.locator("#template").fill("subl://open?url={path}");
  assert.ok(await problem.isHidden());
});
