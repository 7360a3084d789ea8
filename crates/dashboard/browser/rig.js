// What the browser tests share. Any console error fails the test in which it happens.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchBrowser, World } from "./world.js";

/** @import { Browser, BrowserContextOptions, Locator, Page } from "playwright-core" */
/** @import { TestContext } from "node:test" */
/** @import { Engine } from "./world.js" */
/** @typedef {BrowserContextOptions & { entrance?: string, expected?: RegExp }} Options */

export const PHONE = { viewport: { width: 380, height: 760 } };

/**
 * Each is started when a test first needs it.
 * @type {Partial<Record<Engine, Browser>>}
 */
const browsers = {};
/** @type {World[]} */
const worlds = [];
after(async () => {
  for (const started of [...Object.values(browsers), ...worlds]) await started.close();
});

/** @type {WeakSet<TestContext>} */
const inFirefox = new WeakSet();

/**
 * A test that runs in Firefox as well as in Chromium. The two runs share a world, so it is given a
 * word with which to keep its names apart.
 * @param {string} name
 * @param {(t: TestContext, own: string) => Promise<void>} body
 */
export function inBoth(name, body) {
  test(name, (t) => body(t, "chromium"));
  test(`${name}, in Firefox`, (t) => {
    inFirefox.add(t);
    return body(t, "firefox");
  });
}

/**
 * A page in a browser of its own, which has come in with the token.
 * @param {TestContext} t
 * @param {Options & { entrance: string }} options
 */
async function open(t, { entrance, expected, ...options }) {
  const engine = inFirefox.has(t) ? "Firefox" : "Chromium";
  browsers[engine] ??= await launchBrowser(engine);
  const permissions = engine === "Chromium" ? ["clipboard-read", "clipboard-write"] : undefined;
  const context = await browsers[engine].newContext({
    viewport: { width: 1440, height: 860 },
    permissions,
    ...options,
  });
  context.setDefaultTimeout(20_000);
  const page = await context.newPage();
  /** @type {string[]} */
  const errors = [];
  // A reload sends no token, and is refused. The page that says so then tries the one that the browser has kept.
  const withoutToken = new Set();
  page.on("request", (request) => {
    if (request.isNavigationRequest() && !request.url().includes("token=")) withoutToken.add(request.url());
  });
  page.on("console", (message) => {
    const isFirstTry = message.text().includes("401") && withoutToken.has(message.location().url.split("#")[0]);
    if (message.type() === "error" && !isFirstTry) errors.push(message.text());
  });
  page.on("pageerror", (error) => errors.push(String(error)));
  t.after(async () => {
    await context.close();
    assert.deepEqual(
      errors.filter((error) => !expected?.test(error)),
      [],
    );
  });
  await page.goto(entrance);
  return page;
}

/**
 * A world with its dashboard, for all the tests of a file, or for one that looks at the whole of it or stops it.
 * @param {Record<string, string>} [env]
 */
export async function serve(env) {
  const world = new World();
  Object.assign(world.env, env);
  worlds.push(world);
  const { url, child } = await world.dashboard();
  /** @type {(t: TestContext, options?: Options) => Promise<Page>} */
  const visit = (t, options) => open(t, { entrance: url, ...options });
  /** @type {(t: TestContext, project: string, options?: Options) => Promise<Page>} */
  const visitProject = async (t, project, options) => {
    const page = await visit(t, options);
    await follow(page, "#work", project);
    return page;
  };
  return { world, url, child, visit, visitProject };
}

/**
 * Follows a link, and waits for the page that it leads to.
 * @param {Page} page
 * @param {string} within
 * @param {string | RegExp} name
 */
export async function follow(page, within, name) {
  await page.locator(within).getByRole("link", { name }).first().click();
  await arrival(page);
}

/** @param {Page} page */
export async function arrival(page) {
  // Not `waitForFunction`, which the content security policy would refuse.
  await page.evaluate(async () => {
    const isThere = () =>
      document.getElementById("app")?.dataset.address === location.pathname + location.search &&
      !document.body.matches(".is-busy");
    while (!isThere()) await new Promise(requestAnimationFrame);
  });
}

/** @type {(page: Page, name: string) => string | null} */
export const inAddress = (page, name) => new URL(page.url()).searchParams.get(name);

/** @param {Locator} locator */
export async function boxOf(locator) {
  return (await locator.boundingBox()) ?? assert.fail(`${locator} is not visible`);
}

/** @type {(locator: Locator, ...parts: string[]) => Promise<void>} */
export async function assertSays(locator, ...parts) {
  const text = (await locator.textContent()) ?? "";
  for (const part of parts) assert.ok(text.includes(part), `"${part}" is missing from: ${text}`);
}

/** @type {(page: Page, title: string) => Locator} */
export const stopOf = (page, title) => page.locator("#map a", { hasText: new RegExp(`^${title}`) }).locator(".body");

/**
 * After this, only the server's word can make the page look again.
 * @param {Page} page
 */
export function stopTimers(page) {
  return page.evaluate(() => {
    for (let timer = window.setTimeout(() => {}); timer > 0; timer--) clearInterval(timer);
  });
}

/** @type {(page: Page, query: string) => Promise<void>} */
export async function recall(page, query) {
  await page.keyboard.press("/");
  await page.keyboard.type(`${query}\n`);
  await arrival(page);
}

/** @type {(locator: Locator, ...parts: string[]) => Promise<void>} */
export async function assertLacks(locator, ...parts) {
  const text = (await locator.textContent()) ?? "";
  for (const part of parts) assert.ok(!text.includes(part), `"${part}" should not be in: ${text}`);
}

/**
 * Whether it can be seen without scrolling the box that it is in.
 * @param {Locator} locator
 */
export function isInView(locator) {
  return locator.evaluate((element) => {
    const [own, frame] = [element, element.closest("[data-scrolls]")].map((it) => it?.getBoundingClientRect());
    return own && frame && own.top >= frame.top - 1 && own.bottom <= frame.bottom + 1;
  });
}

/**
 * Types into a list's filter, and waits for the list.
 * @param {Page} page
 * @param {string} words
 */
export async function filter(page, words) {
  await page.locator("#filter").fill(words);
  await page.locator(`#filter[value="${words}"]`).waitFor();
}

/** @type {(locator: Locator) => Promise<string>} */
export const toCopy = async (locator) => (await locator.locator("[data-copy]").first().getAttribute("data-copy")) ?? "";
