// What is around every page: the connection, the menu, the roadmap and the focus.

import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { arrival, assertSays, boxOf, inBoth, PHONE, serve } from "./rig.js";
import { stop } from "./world.js";

const { world, visit, visitProject } = await serve();
const roadmap = world.project("roadmap");
for (let n = 0; n < 12; n++) roadmap.goal(`Goal ${n}`, ["One", "Two"], "--outcome", "A long outcome. ".repeat(20));

/** The browsers themselves log a broken or refused connection. */
const expected = /net::ERR_|connection to|status of 401/;

inBoth("a phone shows that the server has stopped, and that it is back", async (t) => {
  const { world, child, visit } = await serve();
  const page = await visit(t, { expected, ...PHONE });
  const banner = page.getByText("The dashboard has stopped");
  assert.ok(await banner.isHidden());
  await stop(child);
  await banner.waitFor();
  await world.dashboard();
  await banner.waitFor({ state: "hidden" });
});

inBoth("a changed token is named as the cause, and a new one from another tab mends the page", async (t) => {
  const { world, url, child, visit } = await serve();
  const page = await visit(t, { expected });
  await stop(child);
  fs.rmSync(`${world.home}/data/dashboard/token`);
  const renewed = await world.dashboard();
  const banner = page.getByText("token has changed");
  await banner.waitFor();
  const other = await page.context().newPage();
  await other.goto(url);
  await other.getByRole("heading", { name: "token has changed" }).waitFor();
  await other.goto(renewed.url);
  await other.close();
  await banner.waitFor({ state: "hidden" });
});

inBoth("on a phone the menu button fits a finger, and a change of view does not scroll", async (t) => {
  const page = await visitProject(t, "roadmap", { viewport: { ...PHONE.viewport, height: 560 } });
  const { width, height } = await boxOf(page.getByRole("button", { name: "Menu" }));
  assert.ok(width >= 44 && height >= 44);
  await page.locator("main").evaluate((main) => main.scrollTo(0, 40));
  assert.equal(await page.locator("main").evaluate((main) => main.scrollTop), 40);
  // With the mouse itself, since Playwright scrolls to a link before it clicks that.
  const link = await boxOf(page.getByRole("link", { name: "Checklist" }));
  await page.mouse.click(link.x + 20, link.y + 10);
  await page.locator("#checklist").waitFor();
  assert.equal(await page.locator("main").evaluate((main) => main.scrollTop), 40);
});

inBoth("the focus moves to a project that is opened, and to the neighbour of a goal that is hidden", async (t) => {
  const page = await visit(t);
  await page.locator("#work").getByRole("link", { name: "roadmap" }).press("Enter");
  await arrival(page);
  await assertSays(page.locator("main:focus"), "Goal 0");
  await page.getByRole("button", { name: "Hide Goal 3" }).press("Enter");
  assert.equal(await page.locator(":focus").getAttribute("aria-label"), "Hide Goal 4");
});

inBoth("a double click hides one goal", async (t) => {
  const page = await visitProject(t, "roadmap");
  await page.getByRole("button", { name: "Hide Goal 2" }).dblclick();
  assert.deepEqual(await page.locator("#hidden-goals .title").allTextContents(), ["Goal 2"]);
});

test("a long roadmap has a filter", async (t) => {
  const page = await visitProject(t, "roadmap");
  await page.getByRole("searchbox", { name: "Filter the goals" }).fill("goal 7");
  assert.deepEqual(await page.locator("#roadmap .title").allTextContents(), ["Goal 7"]);
});
