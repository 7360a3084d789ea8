// The maps, live updates, settings and escaping.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { test } from "node:test";
import { pathToFileURL } from "node:url";
import axe from "axe-core";
import { neighbours, storefront, stressGoal, troubles } from "./demo.js";
import { arrival, assertSays, boxOf, follow, inAddress, inBoth, recall, serve, stopOf, stopTimers } from "./rig.js";
import { firstLine, stop, World } from "./world.js";

/** @import { Page } from "playwright-core" */

const { world, url, visit, visitProject } = await serve({ VISUAL: "zed --wait" });
const { shop, goal } = storefront(world);
neighbours(world);
troubles(world);
const monolith = world.project("monolith");
stressGoal(monolith);

/**
 * Zoom and scroll.
 * @param {Page} page
 */
function camera(page) {
  return page
    .locator("#viewport")
    .evaluate((box) => [box.firstElementChild?.clientWidth, box.scrollLeft, box.scrollTop]);
}

test("the home page tells each project's status, next action, blockers and agents", async (t) => {
  const page = await visit(t);
  assert.equal(inAddress(page, "token"), null);
  const card = (/** @type {string} */ name) => page.locator(".project", { hasText: name });
  await assertSays(card("storefront"), "active", "Ship OAuth login", "Refuse to link", "Codex");
  await assertSays(card("billing-api"), "blocked", "Staging has no sandbox key");
  await assertSays(card("dotfiles"), "idle", "No open work");
});

test("a goal has three views, each with an address of its own", async (t) => {
  const page = await visitProject(t, "storefront");
  assert.equal(`crumb://${inAddress(page, "goal")}`, goal);
  await assertSays(page.locator(".banner"), "task 5 of 7", "Link accounts by verified email");
  const offset = async () => {
    const [first, second] = [await boxOf(stopOf(page, "Register")), await boxOf(stopOf(page, "Write"))];
    return [Math.sign(Math.round(second.x - first.x)), Math.sign(Math.round(second.y - first.y))];
  };
  assert.deepEqual(await offset(), [1, 0]);
  await assertSays(page.locator("#map"), "merged back", "recalibrated", "returned", "provider.ts");
  assert.equal(await page.locator("#map .stop.dropped").count(), 2);

  await follow(page, "main", "Down");
  assert.deepEqual(await offset(), [0, 1]);
  await follow(page, "main", "Checklist");
  await page.reload();
  assert.equal(await page.locator("#checklist li").count(), 12);
  await follow(page, "main", "Hide detours");
  assert.equal(await page.locator("#checklist li").count(), 9);
  await page.goBack();
  await page.goBack();
  await page.locator("#map").waitFor();
  assert.equal(inAddress(page, "view"), "down");
});

test("the map zooms, pans and fits, and a dragged stop springs back", async (t) => {
  const page = await visitProject(t, "storefront");
  const stop = stopOf(page, "Link accounts");
  const home = await boxOf(stop);
  await stop.hover();
  await page.mouse.down();
  await page.mouse.move(home.x + 120, home.y - 90, { steps: 3 });
  assert.ok((await boxOf(stop)).x > home.x + 80);
  await page.mouse.up();
  await page.locator(".tether").waitFor({ state: "detached" });
  assert.deepEqual(await boxOf(stop), home);
  assert.equal(inAddress(page, "item"), null);

  const [map, viewport] = [page.locator("#map"), await boxOf(page.locator("#viewport"))];
  for (let times = 0; times < 3; times++) await page.getByRole("button", { name: "Zoom in" }).click();
  const zoomed = await boxOf(map);
  assert.ok(zoomed.width > 1.5 * viewport.width);
  await page.mouse.move(viewport.x + 10, viewport.y + viewport.height / 2);
  await page.mouse.down();
  await page.mouse.move(viewport.x + 110, viewport.y + viewport.height / 2);
  await page.mouse.up();
  assert.equal(Math.round((await boxOf(map)).x - zoomed.x), 100);
  await page.getByRole("button", { name: "Fit" }).click();
  const fitted = await boxOf(map);
  assert.ok(fitted.width <= viewport.width && fitted.height <= viewport.height);
});

test("fitting a plan of 200 tasks shows its width, at a size that can be read", async (t) => {
  const page = await visitProject(t, "monolith");
  const [map, viewport] = [page.locator("#map"), await boxOf(page.locator("#viewport"))];
  for (let times = 0; times < 3; times++) await page.getByRole("button", { name: "Zoom in" }).click();
  assert.ok((await boxOf(map)).width > viewport.width);
  await page.getByRole("button", { name: "Fit" }).click();
  const { width } = await boxOf(map);
  const drawn = Number((await map.getAttribute("viewBox"))?.split(" ")[2]);
  assert.ok(width <= viewport.width && width / drawn >= 0.5, `${width} of ${drawn}`);
});

inBoth("a command and a hand edit show at once, keeping scroll and zoom", async (t, own) => {
  const page = await visitProject(t, "monolith");
  await stopTimers(page);
  await page.getByRole("button", { name: "Zoom in" }).click();
  const before = await camera(page);
  assert.ok(before.every((value) => Number(value) > 0));
  monolith.crumbs("task", "add", `Added in ${own}`);
  await stopOf(page, `Added in ${own}`).waitFor({ state: "attached" });
  monolith.edit(".crumbs/goals/stress.md", `Added in ${own}`, `Changed in ${own}`);
  await stopOf(page, `Changed in ${own}`).waitFor({ state: "attached" });
  assert.deepEqual(await camera(page), before);

  await page.keyboard.press("h");
  world.project(`newcomer-${own}`).agent("claude", `n-${own}`, `Greet ${own}`);
  await page
    .locator(".project", { hasText: `Greet ${own}` })
    .getByText("Claude Code")
    .waitFor();
});

test("an item's details copy it as a prompt", async (t) => {
  const page = await visitProject(t, "storefront");
  await stopOf(page, "Handle the callback").click();
  await page.getByRole("button", { name: "Copy as prompt" }).click();
  await page.getByRole("status").getByText("Copied").waitFor();
  const { ref, file, line } = shop.json("show", "Handle the callback");
  const expected = [
    "About this task: Handle the callback",
    "Status: done",
    `Ref: ${ref}`,
    `Recorded in: ${file}:${line}`,
    `Goal: Ship OAuth login (${goal})`,
    "Summary: Check the state, exchange the code, start a session.",
    "Files: src/auth/callback.ts",
    "Before it: Store sessions on the server (done)",
    "After it: Link accounts by verified email (in progress)",
  ];
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), `${expected.join("\n")}\n`);
});

test("the theme and the view are kept in the browser", async (t) => {
  const page = await visitProject(t, "storefront", { colorScheme: "dark" });
  const ground = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await ground();
  await follow(page, "main", "Checklist");
  await page.getByRole("button", { name: "Settings" }).click();
  await page.locator("#theme").selectOption("light");
  await page.goto(new URL("/", url).href);
  assert.notEqual(await ground(), dark);
  await follow(page, "#work", "billing-api");
  assert.equal(await page.locator("#checklist li").count(), 2);
  await page.getByRole("button", { name: "Settings" }).click();
  await page.locator("#theme").selectOption("system");
  assert.equal(await ground(), dark);
});

test("a finished goal is marked until it is opened, and any goal can be hidden", async (t) => {
  const page = await visitProject(t, "storefront");
  await assertSays(page.locator("#roadmap li").first(), "Move prices", "finished");
  await follow(page, "#roadmap", /Move prices/);
  await page.getByRole("button", { name: "Hide Translate the checkout" }).click();
  await page.reload();
  const titles = (/** @type {string} */ list) => page.locator(`${list} .title`).allTextContents();
  assert.deepEqual(await titles("#roadmap"), ["Ship OAuth login", "Speed up product search"]);
  assert.deepEqual(await titles("#done-goals"), ["Move prices to integer cents"]);
  await page.locator("#hidden-goals summary").click();
  await page.getByRole("button", { name: "Hide Translate the checkout" }).click();
  assert.equal((await titles("#roadmap")).length, 3);
});

test("the resume page has the work state, the timeline, and the brief that the next agent gets", async (t) => {
  const page = await visitProject(t, "storefront");
  await follow(page, "#sidebar", "Resume");
  await assertSays(page.getByRole("region", { name: "Work state" }), "Safari drops it", "Do subdomains share");
  await assertSays(page.locator(".timeline"), "cut off by a usage limit", "Claude Code → Codex", "Session table");

  const project = world.project("handover");
  project.crumbs("checkpoint", "--intent", "Say <b>héllo</b>", "--next", "wave", "--rejected", "shouting", "rude");
  await page.keyboard.press("h");
  await follow(page, "main", "handover");
  await follow(page, "#sidebar", "Resume");
  const [size, shown] = await page.locator("#brief-size, #brief").allTextContents();
  const { brief } = project.agent("claude", "next", "go on");
  // A minute may turn between the two.
  const timeless = (text = "") => text.replace(/just now|\d+ min ago/g, "");
  assert.equal(timeless(shown), timeless(brief));
  assert.equal(size, `${Buffer.byteLength(shown ?? "")} of 6000 bytes`);
});

test("rules, decisions, dead ends and ideas are listed, or say how to add one", async (t) => {
  const page = await visitProject(t, "storefront");
  const cards = {
    Rules: "Ask before",
    Decisions: "Sessions live",
    "Dead ends": "SameSite=None",
    Ideas: "Offer passkeys",
  };
  for (const [name, text] of Object.entries(cards)) {
    await follow(page, "#sidebar", name);
    await follow(page, "main", text);
    await assertSays(page.locator("#details h2"), text);
  }
  await page.locator("#switcher summary").click();
  await follow(page, "#switcher", "dotfiles");
  await assertSays(page.locator("main"), "Nothing to resume");
  await follow(page, "#sidebar", "Ideas");
  await assertSays(page.locator("main"), "No ideas yet", "crumbs idea add");
});

test("a note goes stale, with a diff, as soon as its code is edited", async (t) => {
  const project = world.project("taxes", { "src/tax.py": "import os\n\ndef rate():\n    return 0.19\n" });
  project.crumbs("note", "add", "src/tax.py#rate", "Set by law");
  const page = await visitProject(t, "taxes");
  await follow(page, "#sidebar", "Notes");
  await stopTimers(page);
  await assertSays(page.locator("main section"), "src/tax.py", "Set by law", "verified");
  assert.equal(await page.locator("main a.chip").getAttribute("href"), `zed://file${project.root}/src/tax.py:3`);
  project.edit("src/tax.py", "0.19", "0.21");
  await assertSays(page.locator(".diff ins"), "return 0.21");
  await assertSays(page.locator(".diff del"), "return 0.19");
  await assertSays(page.locator("main .badge").first(), "stale");
});

test("the recall box finds earlier work, and says why", async (t) => {
  const page = await visitProject(t, "storefront");
  await recall(page, "safari cookie");
  assert.equal(inAddress(page, "q"), "safari cookie");
  const hit = page.locator("main li", { has: page.getByRole("link", { name: "SameSite=None" }) });
  await hit.getByText("Why this recall").click();
  await assertSays(hit.locator("details[open] .chips"), "safari", "cookie");
  await follow(page, "main", "SameSite=None");
  await assertSays(page.locator("#details"), "Safari drops it on localhost");
  await recall(page, "zeppelin");
  await assertSays(page.locator("main"), "Nothing relevant is remembered");
});

test("the keyboard alone gets to a stop, its details and back", async (t) => {
  const page = await visitProject(t, "storefront");
  await page.keyboard.press("2");
  await arrival(page);
  assert.equal(inAddress(page, "view"), "down");
  for (const key of ["j", "j", "j", "j", "k", "Enter"]) await page.keyboard.press(key);
  await assertSays(page.locator("#details:focus h2"), "Register the OAuth apps");
  await page.keyboard.press("Escape");
  await assertSays(page.locator("#map a:focus"), "Register the OAuth apps");
  assert.equal(await page.locator("#details").count(), 0);
});

test("a narrow window has a menu, and no page is wider than it", async (t) => {
  const page = await visitProject(t, "storefront", { viewport: { width: 380, height: 760 } });
  assert.equal(inAddress(page, "view"), "down");
  for (const name of ["Resume", "Sessions", "Notes", "Dead ends", /Speed up/]) {
    await page.getByRole("button", { name: "Menu" }).click();
    await follow(page, "#sidebar", name);
    assert.equal(await page.locator("main").evaluate((main) => main.scrollWidth), 380);
  }
});

test("the map turns earlier in a window that has no room for a whole row", async (t) => {
  const page = await visitProject(t, "storefront");
  await page.setViewportSize({ width: 683, height: 900 });
  await page.evaluate(async () => {
    const isNarrow = () => Number(document.getElementById("map")?.getAttribute("width")) < 900;
    while (!isNarrow()) await new Promise(requestAnimationFrame);
  });
  assert.equal(inAddress(page, "view"), "across");
  assert.ok(await page.locator("#viewport").evaluate((box) => box.scrollWidth <= box.clientWidth));
});

test("a goal without a plan shows its checkpoint", async (t) => {
  const thesis = world.project("thesis");
  thesis.crumbs("checkpoint", "--intent", "Write", "--direction", "Cases first", "--rejected", "By year", "dull");
  const page = await visitProject(t, "thesis");
  assert.match(await page.locator("#work-state").innerText(), /Cases first.*By year/s);
});

/** What is wrong with the text of the map in this document, as the browser has really set it. */
function faultsOfMap() {
  const map = /** @type {Element} */ (document.querySelector("svg.map[width]"));
  const frame = map.getBoundingClientRect();
  /** @type {(a: DOMRect, b: DOMRect) => boolean} */
  const meet = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  /** @type {(a: DOMRect, b: DOMRect) => boolean} */
  const isInside = (a, b) => a.left >= b.left && a.right <= b.right && a.top >= b.top && a.bottom <= b.bottom;
  const parts = [...map.querySelectorAll(".caption, .body, .heading")].map((part) => ({
    name: part.parentElement?.textContent,
    box: part.getBoundingClientRect(),
  }));
  const faults = parts.flatMap(({ name, box }, at) => [
    ...(isInside(box, frame) ? [] : [`${name} is clipped`]),
    ...parts.slice(0, at).flatMap((other) => (meet(box, other.box) ? [`${name} meets ${other.name}`] : [])),
  ]);
  for (const chip of map.querySelectorAll("rect.file")) {
    const text = /** @type {Element} */ (chip.nextElementSibling);
    if (text.getBoundingClientRect().width > chip.getBoundingClientRect().width)
      faults.push(`${text.textContent} spills`);
  }
  return { faults, isLarge: parts.length >= 440 };
}

test("with 200 tasks, 20 detours and long and CJK titles nothing overlaps or is clipped", async (t) => {
  const page = await visitProject(t, "monolith");
  for (const view of ["Across", "Down"]) {
    await follow(page, "main", view);
    assert.deepEqual(await page.evaluate(faultsOfMap), { faults: [], isLarge: true });
  }
  const file = path.join(world.home, "map.svg");
  fs.writeFileSync(file, monolith.crumbs("map", "stress"));
  await page.goto(pathToFileURL(file).href);
  assert.deepEqual(await page.evaluate(faultsOfMap), { faults: [], isLarge: true });
});

test("a script in a title is shown and not run, and a browser without the token is refused", async (t) => {
  const title = '<script>document.title = "ran"</script><img src=x onerror=alert(1)>';
  world.project("markup").goal(title, [title]);
  const page = await visitProject(t, "markup", { expected: /status of 401/ });
  assert.equal(await page.locator("h1").textContent(), title);
  assert.equal(await page.locator("main script, main img").count(), 0);
  assert.deepEqual(await page.context().cookies(), []);
  await page.reload();
  await assertSays(page.locator("h1"), title);
  await page.evaluate(() => localStorage.clear());
  assert.equal((await page.reload())?.status(), 401);
  await assertSays(page.locator("main"), "crumbs dashboard");
});

test("when its owner is killed an MCP server takes over, and an open page carries on", async (t) => {
  const own = new World();
  t.after(() => own.close());
  const project = own.project("relay");
  project.goal("Keep going", ["Before"]);
  const owner = await own.dashboard();
  const server = own.spawn("mcp");
  const params = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  server.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params })}\n`);
  assert.equal(JSON.parse(await firstLine(server)).id, 1);
  // The browser itself logs the broken connection.
  const page = await visitProject(t, "relay", { entrance: owner.url, expected: /net::ERR_|connection to/ });
  await stop(owner.child);
  project.crumbs("task", "add", "After");
  await stopOf(page, "After").waitFor({ timeout: 20_000 });
  await page.locator(".online").waitFor();
  // Serving does not keep it alive once its host has gone.
  server.stdin.end();
  await page.locator(".offline").waitFor();
});

for (const colorScheme of /** @type {const} */ (["light", "dark"])) {
  test(`axe finds nothing serious in the ${colorScheme} theme`, async (t) => {
    const page = await visit(t, { colorScheme });
    await page.evaluate(axe.source);
    const audit = async () => {
      /** @type {axe.AxeResults} */
      const { violations } = await page.evaluate("axe.run({ resultTypes: ['violations'], preload: false })");
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      const found = serious.flatMap(({ id, nodes }) =>
        nodes.map((node) => `${id}: ${node.html} ${node.failureSummary}`),
      );
      assert.deepEqual(found, [], page.url());
    };
    await audit();
    const inMain = ["Link accounts", "Down", "Checklist"].map((name) => ["main", name]);
    const inSidebar = ["Resume", "Notes", "Rules", "Dead ends", "Sessions"].map((name) => ["#sidebar", name]);
    const route = [["#work", "storefront"], ...inMain, ...inSidebar, ["main", "Add sign-in"]];
    for (const [within = "", name = ""] of route) {
      await follow(page, within, name);
      await audit();
    }
    await recall(page, "safari cookie");
    await page.getByText("Why this recall").first().click();
    await audit();
    await page.getByRole("button", { name: "Settings" }).click();
    await audit();
  });
}
