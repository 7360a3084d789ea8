// A goal's page, the timeline and the conversations.

import assert from "node:assert/strict";
import { test } from "node:test";
import { arrival, assertLacks, assertSays, filter, follow, inBoth, isInView, recall, serve, toCopy } from "./rig.js";

/** @import { Project } from "./world.js" */

const { world, visitProject } = await serve();

/**
 * @param {Project} project
 * @param {number} tasks
 */
function finish(project, tasks) {
  for (let done = 0; done < tasks; done++) for (const step of ["start", "done"]) project.crumbs("task", step);
}

inBoth("a next action that the plan has overtaken is marked as the brief marks it", async (t, own) => {
  const project = world.project(`overtaken-${own}`);
  project.goal("Import", ["One", "Two", "Three", "Four"]);
  project.crumbs("checkpoint", "--next", "Read the header");
  const page = await visitProject(t, `overtaken-${own}`);
  const banner = page.locator(".banner");
  await assertSays(banner, "NextRead the header");
  finish(project, 3);
  await banner.getByText("Four").waitFor();
  await assertSays(banner, "Earlier next action", "Read the header", "perhaps done");
  await assertLacks(banner, "Next");
  await follow(page, "h1", "Import");
  assert.match(await toCopy(page.locator("#details")), /^Next: Four$/m);
  await follow(page, "#sidebar", "Resume");
  await assertSays(page.getByRole("region", { name: "Work state" }), "Earlier next action");
});

inBoth("the halo, the banner and the checklist agree on the next task", async (t, own) => {
  const project = world.project(`waiting-${own}`);
  const goal = project.goal("Order", ["One", "Two", "Three"]);
  finish(project, 1);
  project.crumbs("task", "edit", "Two", "--waits-on", "Three");
  const page = await visitProject(t, `waiting-${own}`);
  await assertSays(page.locator(".banner .what"), "Three");
  await assertSays(page.locator("#map .here"), "Three");
  assert.match(project.crumbs("map", goal), /class="stop pending here"><title>Three/);
  await follow(page, "main", "Checklist");
  await assertSays(page.locator('#checklist [aria-current="step"]'), "Three", "up next");
});

for (const view of ["Down", "Checklist"]) {
  inBoth(
    `the view "${view}" opens at the next task, and follows the work unless the reader has left it`,
    async (t, own) => {
      const project = world.project(`long-${view}-${own}`);
      const plan = (/** @type {number} */ done) => {
        const tasks = Array.from({ length: 90 }, (_, n) => `- [${n < done ? "x" : " "}] Step ${n}\n`);
        project.write(".crumbs/goals/long.md", `# Long\n\n${tasks.join("")}`);
      };
      plan(30);
      const page = await visitProject(t, `long-${view}-${own}`);
      await follow(page, "main", view);
      const here = (/** @type {number} */ n) => page.locator("main .here", { hasText: `Step ${n}` });
      assert.ok(await isInView(here(30)));
      plan(60);
      assert.ok(await isInView(here(60)));
      await page.locator("main [data-scrolls]").evaluate((box) => box.scrollTo(0, 0));
      plan(80);
      assert.ok(!(await isInView(here(80))));
    },
  );
}

inBoth("a session is dated by its cut-off, and earlier events can be asked for", async (t, own) => {
  const project = world.project(`dated-${own}`);
  const [long, brief] = [
    project.agent("claude", `long-${own}`, "Port the parser"),
    project.agent("codex", `brief-${own}`, "What is this?"),
  ];
  brief.answers("A parser.");
  brief.age(60);
  long.age(166);
  long.writes("parser.rs", "");
  long.fire("SessionEnd");
  long.age(14);
  const page = await visitProject(t, `dated-${own}`);
  const first = page.locator(".timeline li").first();
  await assertSays(first, "Port the parser", "cut off", "began 3 h ago");
  assert.match((await first.locator("time").first().textContent()) ?? "", /^1[45] min ago$/);
  assert.match((await first.locator("time").first().getAttribute("title")) ?? "", /\b20\d\d\b.*\d:\d\d/);
  assert.equal(await page.locator("#more").count(), 0);

  for (let save = 1; save <= 20; save++) project.crumbs("checkpoint", "--intent", "Docs", "--next", `Page ${save}`);
  await first.getByText("Page 20").waitFor();
  await assertLacks(page.locator(".timeline"), "Port the parser");
  await follow(page, "main", "Show earlier events");
  await assertSays(page.locator(".timeline"), "Port the parser");
});

inBoth("an earlier checkpoint opens as it was saved", async (t, own) => {
  const project = world.project(`saves-${own}`);
  project.crumbs("checkpoint", "--intent", "Tax", "--next", "Find the rate", "--blocker", "No source");
  project.crumbs("checkpoint", "--next", "Round it", "--done", "Found the rate", "--blocker", "");
  const page = await visitProject(t, `saves-${own}`);
  await follow(page, "#sidebar", "Resume");
  await page.locator(".timeline li", { hasText: "Next: Find the rate" }).getByRole("link").click();
  await assertSays(page.locator("#details"), "earlier save", "Find the rate", "No source");
  await assertLacks(page.locator("#details"), "Round it", "Found the rate");
  assert.equal(await page.locator(".timeline .chosen").count(), 1);
});

test("the agent has changed only if one went on with another's work", async (t) => {
  const project = world.project("aside");
  const claude = project.agent("claude", "worker", "Add a CSV export");
  claude.writes("export.py", "");
  project.agent("codex", "asker", "What does the export do?").answers("It writes one row for each order in the shop.");
  claude.writes("export.py", "import csv\n");
  const page = await visitProject(t, "aside");
  await assertSays(page.locator(".timeline"), "Codex");
  await assertLacks(page.locator(".timeline"), "Agent changed");
  claude.fire("SessionEnd");
  project.agent("codex", "heir", "go on").writes("export.py", "import csv, sys\n");
  await page.locator("#session-heir").getByText("Agent changed: Claude Code → Codex").waitFor();
});

inBoth("a conversation has its tool calls folded, and a commit leads to its request", async (t, own) => {
  const project = world.project(`talk-${own}`);
  const agent = project.agent("claude", `talk-${own}`, "Explain <b>rounding</b>");
  agent.answers("It rounds here:\n\n```py\ndef vat():\n    return 1\n```");
  agent.fire("UserPromptSubmit", { prompt: "Make the VAT round up" });
  agent.writes("vat.py", "UP = True\n");
  agent.runs("git add -A && git commit -qm 'Round up'");
  agent.answers("It rounds up now.");
  const page = await visitProject(t, `talk-${own}`);
  await follow(page, "#sidebar", "Sessions");
  await page.locator("#why").fill("HEAD");
  await page.keyboard.press("Enter");
  await arrival(page);
  await assertSays(page.locator("main section"), "Round up", "Make the VAT round up", "It rounds up now.");
  await follow(page, "main", "Read the conversation");
  await assertSays(page.locator(".found"), "Make the VAT round up");
  await assertSays(page.locator("#turns"), "Explain <b>rounding</b>");
  assert.equal(await page.locator("code.block").innerText(), "def vat():\n    return 1");

  const edit = page.locator("#turns").getByRole("link", { name: "vat.py" });
  assert.ok(!(await edit.isVisible()));
  await page.getByText("1 edit, 1 command, 1 commit").click();
  agent.fire("UserPromptSubmit", { prompt: "Thanks, and the tests?" });
  await page.getByText("Thanks, and the tests?").waitFor();
  assert.ok(await edit.isVisible());
  await follow(page, "#turns", project.git("rev-parse", "--short=7", "HEAD").trim());
  await assertSays(page.locator("main section"), "Make the VAT round up");
});

const marathon = world.project("marathon").agent("claude", "marathon", "Start the migration");
const begun = new Date().toISOString();
/** @type {(microseconds: number) => object} */
const at = (microseconds) => {
  const millisecond = new Date(Date.parse(begun) + Math.floor(microseconds / 1000)).toISOString();
  return { timestamp: millisecond.replace("Z", `${String(microseconds % 1000).padStart(3, "0")}Z`) };
};
for (let turn = 0; turn < 5000; turn++) {
  marathon.transcribe("user", turn === 1234 ? "Why is the zeppelin table locked?" : `Move table ${turn}`, at(2 * turn));
  marathon.transcribe("assistant", [{ type: "text", text: `Table ${turn} is moved.` }], at(2 * turn + 1));
}
marathon.fire("Stop");

inBoth("a session of 5,000 turns opens at its end, and pages lead through all of it", async (t) => {
  const page = await visitProject(t, "marathon");
  await follow(page, "#sidebar", "Sessions");
  await follow(page, "main", "Start the migration");
  const turns = page.locator("#turns > li");
  await assertSays(turns.last(), "Table 4999 is moved.");
  assert.ok(await isInView(turns.last()));
  assert.ok((await turns.count()) < 500);
  const numberIn = async (/** @type {typeof turns} */ turn) =>
    Number((await turn.locator(".text").textContent())?.match(/\d+/));
  const first = await numberIn(turns.first());
  await follow(page, "main", "Earlier");
  assert.ok([first - 1, first].includes(await numberIn(page.locator(".found"))));
  await follow(page, "main", "Beginning");
  await assertSays(page.locator("#turns"), "Move table 0");
  await follow(page, "main", "Read on");
  await assertSays(page.locator(".position"), "Page 2 of");
});

test("a search leads to the passage", async (t) => {
  const page = await visitProject(t, "marathon");
  await recall(page, "zeppelin locked");
  await page.locator("main li a").first().click();
  await assertSays(page.locator(".found"), "zeppelin");
  assert.ok(await isInView(page.locator(".found")));
});

test("the sessions' filter also finds those beyond the first screenful", async (t) => {
  const project = world.project("many");
  for (let n = 0; n < 22; n++) project.agent("codex", `many-${n}`, n ? `Chore ${n}` : "Fix the boiler");
  const page = await visitProject(t, "many");
  await follow(page, "#sidebar", "Sessions");
  await assertLacks(page.locator("main"), "boiler");
  await filter(page, "boiler");
  assert.deepEqual(await page.locator("main .name").allTextContents(), ["Fix the boiler"]);
});
