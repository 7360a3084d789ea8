// The first page: what needs the user, and the work in each worktree.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { assertLacks, assertSays, filter, follow, inAddress, inBoth, serve, toCopy } from "./rig.js";

/** @import { Page } from "playwright-core" */

const { world, visit } = await serve();

/** @type {(page: Page, project: string) => import("playwright-core").Locator} */
const rowsOf = (page, project) => page.locator(".project", { has: page.getByRole("link", { name: project }) });
/** @type {(page: Page, text: string) => import("playwright-core").Locator} */
const needsOf = (page, text) => page.locator(".need", { hasText: text });

inBoth("a goal that is blocked in a worktree shows with its blocker, and leads to that worktree", async (t, own) => {
  const main = world.project(`cards ${own}'s`);
  const goal = main.goal("Gift cards", ["Schema"]);
  main.commit("Plan");
  const linked = main.worktree("redeem");
  linked.crumbs("checkpoint", "--goal", goal, "--blocker", "No sandbox key");
  linked.crumbs("goal", "edit", goal, "--status", "blocked", "--reason", "Legal has not answered");
  const page = await visit(t);
  const [need, row] = [needsOf(page, `cards ${own}`), rowsOf(page, `cards ${own}`)];
  await assertSays(need, "blocked", "Gift cards", "No sandbox key", "Legal has not answered", "redeem");
  await assertSays(row, "blocked", "No sandbox key", "redeem");
  const command = await toCopy(need);
  await need.getByRole("link").click();
  await assertSays(page.locator(".banner.blocked"), "No sandbox key", "Legal has not answered");
  assert.ok(inAddress(page, "worktree"));

  await page.locator("#switcher summary").click();
  await follow(page, "#switcher", "main");
  await assertSays(page.getByRole("region", { name: "On another branch" }), "redeem", "blocked", "No sandbox key");
  await follow(page, "main", "Open it there");

  main.paste(command);
  await page.locator(".banner.blocked").waitFor({ state: "detached" });
  await assertLacks(page.locator("main"), "No sandbox key", "Legal");
  await follow(page, "#sidebar", "Crumbtrail");
  assert.equal(await need.count(), 0);
  await assertSays(row, "active");
});

test("a block that a worktree has lifted is not reported from main's older copy", async (t) => {
  const main = world.project("lifted");
  const goal = main.goal("Refunds", ["Schema"], "--status", "blocked", "--reason", "No key");
  main.commit("Plan");
  main.worktree("refunds").crumbs("goal", "edit", goal, "--status", "active");
  const page = await visit(t);
  assert.equal(await needsOf(page, "lifted").count(), 0);
  await assertSays(rowsOf(page, "lifted"), "active", "refunds");
});

inBoth("a blocked goal stays in sight beside the live one, and each leads to itself", async (t, own) => {
  const project = world.project(`pair-${own}`);
  const [blocked, live] = [project.goal("Goal B", ["b"]), project.goal("Goal A", ["a"])];
  project.crumbs("goal", "edit", blocked, "--status", "blocked", "--reason", "Waits for DNS");
  const agent = project.agent("claude", `pair-${own}`, "Work on goal A");
  agent.crumbs("goal", "claim", live);
  project.crumbs("goal", "edit", blocked, "--reason", "Still waits for DNS");
  const page = await visit(t);
  await assertSays(needsOf(page, `pair-${own}`), "Goal B", "Still waits for DNS");
  await needsOf(page, `pair-${own}`).getByRole("link").click();
  await page.getByRole("heading", { name: "Goal B" }).waitFor();
  await page.goBack();
  await assertSays(rowsOf(page, `pair-${own}`), "blocked");
  const named = (await rowsOf(page, `pair-${own}`).locator(".work").textContent()) ?? "";
  await follow(page, "#work", `pair-${own}`);
  await assertSays(page.locator("h1"), named);
  assert.ok(project.crumbs("resume").includes(`"${named}"`));
});

test("a blocker stays in sight when its agent turns to another goal", async (t) => {
  const project = world.project("stuck");
  const [first, second] = [project.goal("First", ["a"]), project.goal("Second", ["b"])];
  const agent = project.agent("claude", "stuck", "Work down the roadmap");
  agent.crumbs("goal", "claim", first);
  agent.crumbs("checkpoint", "--blocker", "No test card");
  agent.crumbs("goal", "claim", second);
  const page = await visit(t);
  await assertSays(needsOf(page, "stuck"), "has a blocker", "First", "No test card");
  await assertSays(rowsOf(page, "stuck"), "Second", "another goal has a blocker");
});

for (const isCommitted of [false, true]) {
  test(`a blocker outlasts a switch of branch, ${isCommitted ? "" : "un"}committed`, async (t) => {
    const name = `switched-${isCommitted}`;
    const project = world.project(name);
    project.git("switch", "-qc", "feature");
    project.crumbs("checkpoint", "--intent", "Export", "--blocker", "The vendor is down");
    if (isCommitted) project.commit("Save");
    project.git("switch", "-q", "main");
    const page = await visit(t);
    await assertSays(needsOf(page, name), "Export", "The vendor is down", "feature");
    await assertSays(rowsOf(page, name), "The vendor is down");
    project.paste(await toCopy(needsOf(page, name)));
    if (isCommitted) assert.equal(project.git("branch", "--show-current"), "feature\n");
    else await needsOf(page, name).waitFor({ state: "detached" });
  });
}

inBoth("an agent that waits for an answer is listed until it has one", async (t, own) => {
  const project = world.project(`asking-${own}`);
  const agent = project.agent("claude", `ask-${own}`, "Drop the old table");
  agent.answers("It has 12 rows.\n\nShall I back them up first?");
  const page = await visit(t);
  const need = needsOf(page, `asking-${own}`);
  await assertSays(need, "waits for an answer", "Drop the old table", "Shall I back them up first?");
  assert.match(project.paste(await toCopy(need)), /It has 12 rows/);
  agent.fire("UserPromptSubmit", { prompt: "yes" });
  await need.waitFor({ state: "detached" });

  const questions = [{ question: "Which format?", options: [{ label: "CSV" }, { label: "SQL" }] }];
  agent.transcribe("assistant", [{ type: "tool_use", id: "q", name: "AskUserQuestion", input: { questions } }]);
  agent.fire("PreToolUse", { tool_name: "AskUserQuestion", tool_input: { questions } });
  await assertSays(need, "Which format?", "CSV");
  agent.fire("SessionEnd");
  await need.getByText("cut off before it answered").waitFor();
});

inBoth("a limit and the work that it cut off come with the command that hands it over", async (t) => {
  const { world, visit } = await serve();
  const project = world.project("limited");
  project.agent("codex", "earlier", "What is this?").answers("A shop.");
  const claude = project.agent("claude", "cut", "Add a dark mode");
  claude.writes("theme.css", "body {}\n");
  const resets = new Date(Date.now() + 2 * 3_600_000);
  claude.hitsLimit(resets);
  const page = await visit(t, { locale: "en-GB", timezoneId: "Asia/Tokyo" });
  const clock = resets.toLocaleTimeString("en-GB", { timeZone: "Asia/Tokyo", hour: "numeric", minute: "2-digit" });
  await assertSays(needsOf(page, "at its limit"), "Claude Code", clock, "in 2 h", "crumbs handoff codex");
  const cutOff = needsOf(page, "Add a dark mode");
  await assertSays(cutOff, "unsaved", "cut off by a usage limit", "1 file");
  assert.equal(await toCopy(cutOff), "crumbs -C ~/code/limited handoff codex");
  project.agent("codex", "next", "go on").writes("theme.css", "body { color: white }\n");
  await cutOff.waitFor({ state: "detached" });
});

test("each worktree that has work gets a row, and a planned goal only one", async (t) => {
  const main = world.project("trees");
  main.goal("Some day", ["Think"]);
  main.commit("Plan");
  main.worktree("spare");
  main.worktree("left").crumbs("checkpoint", "--new", "--intent", "Left work", "--next", "turn left");
  main
    .worktree("right")
    .agent("codex", "right", "Rewrite the footer")
    .crumbs("goal", "add", "Right work", "--status", "active");
  const rows = await rowsOf(await visit(t), "trees")
    .locator(".work")
    .allTextContents();
  assert.deepEqual(rows.sort(), ["Left work", "Right work", "Some day"]);
});

test("two projects of one name are told apart, and a long list has a filter", async (t) => {
  const { world, visit } = await serve();
  for (const name of ["work/api", "home/api", ..."bcdefghi"]) world.project(name);
  const page = await visit(t);
  await filter(page, "api");
  assert.deepEqual((await page.locator(".project h3").allTextContents()).sort(), ["api (home)", "api (work)"]);
  await follow(page, "#sidebar", "api (work)");
  assert.match(await page.title(), /api \(work\)/);
});

test("a link to a project that is not shown says why", async (t) => {
  const project = world.project("fresh");
  const page = await visit(t);
  await follow(page, "#work", "fresh");
  fs.rmSync(`${world.home}/data/projects/${inAddress(page, "project")}`, { recursive: true });
  await page.goto(new URL(`/?project=${inAddress(page, "project")}`, page.url()).href);
  await page.getByRole("heading", { name: "Nothing is recorded here yet" }).waitFor();
  project.goal("First goal", []);
  await page.getByRole("heading", { name: "First goal" }).waitFor();
  project.crumbs("off");
  await page.getByRole("heading", { name: "switched off" }).waitFor();
  fs.rmSync(project.root, { recursive: true });
  await page.reload();
  await page.getByRole("heading", { name: "folder is gone" }).waitFor();
});
