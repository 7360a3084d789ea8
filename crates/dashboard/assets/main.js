// Keeps the page equal to what the server would render for its address, and handles clicks and keys.

import { fit, settle, wantedColumns, zoomBy } from "./map.js";
import { patch } from "./patch.js";
import { bindDialog, mark, personalise, save, settings } from "./settings.js";
import { keepToken, withToken } from "./token.js";

/** "3 min ago" grows old, and agents fall silent, without any file changing. */
const AGEING_MS = 30_000;

const app = /** @type {HTMLElement} */ (document.getElementById("app"));
const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("settings"));

/** The page as the server last rendered it. */
let rendered = /** @type {HTMLElement} */ (app.cloneNode(true));
/** What is on screen, apart from the details: while it stays the same, so do scroll and zoom. */
let scene = "";
/** @type {EventSource | undefined} */
let changes;
/** @type {AbortController | undefined} */
let loading;
let isStale = false;

const address = () => new URLSearchParams(location.search);

/** @param {number} [columns] what the map was asked to have */
function draw(columns) {
  const fresh = /** @type {HTMLElement} */ (rendered.cloneNode(true));
  const shown = new URL(fresh.dataset.address ?? "/", location.href).searchParams;
  personalise(fresh, shown);
  patch(app, fresh);
  const before = scene;
  scene = ["project", "worktree", "page", "goal", "view", "q"].map((name) => shown.get(name)).join();
  if (scene !== before) {
    for (const box of app.querySelectorAll("#main, #checklist")) box.scrollTo(0, 0);
    const [list, here] = ["#checklist", "#checklist > :is(.current, .open)"].map((part) => app.querySelector(part));
    if (list && here) {
      const [frame, row] = [list.getBoundingClientRect(), here.getBoundingClientRect()];
      if (row.bottom > frame.bottom) list.scrollBy(0, row.top - frame.top - frame.height / 2);
    }
    if (document.activeElement !== recallBox()) recallBox()?.form?.reset();
  }
  settle(scene !== before, columns);
}

function recallBox() {
  const box = document.getElementById("recall");
  return box instanceof HTMLInputElement ? box : null;
}

/**
 * A goal's address with the reader's usual view, where it names none.
 * @param {string} href
 */
function completed(href) {
  const url = new URL(href, location.href);
  const query = url.searchParams;
  if (query.has("project") && !query.has("page")) {
    if (!query.has("view")) query.set("view", settings.view || (innerWidth < 800 ? "down" : "across"));
    if (!query.has("detours") && settings.detours === "hidden") query.set("detours", "hidden");
  }
  return url;
}

/** Fetches the page at the present address. A later call wins. */
async function load() {
  loading?.abort();
  const own = new AbortController();
  [loading, isStale] = [own, false];
  try {
    const [url, columns] = [withToken(location.href), wantedColumns()];
    url.searchParams.set("columns", String(columns));
    const response = await fetch(url, { signal: own.signal });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = page.getElementById("app");
    // Refused, or served by another release: this script is no longer the right one.
    if (!fresh || fresh.dataset.version !== app.dataset.version) return location.reload();
    history.replaceState(null, "", fresh.dataset.address);
    document.title = page.title;
    rendered = fresh;
    draw(columns);
  } catch (error) {
    // The server is gone, or the reader has moved on. The stream speaks up when it is back.
    if (!(error instanceof TypeError || own.signal.aborted)) throw error;
  } finally {
    if (loading === own) loading = undefined;
  }
  if (isStale) refresh();
}

/** Loads again, but never cuts a load short: a slow page under a busy agent would never arrive. */
function refresh() {
  if (loading) isStale = true;
  else if (!document.hidden) load();
}

addEventListener("reflow", refresh);

/** A browser has few connections for each server, so a tab out of sight gives up its own. */
function listen() {
  const watched = withToken("/changes");
  for (const [name, value] of address()) {
    if (name === "project" || name === "worktree" || (name === "page" && value === "notes")) {
      watched.searchParams.set(name, value);
    }
  }
  if (!document.hidden && changes?.url === watched.href && changes.readyState !== EventSource.CLOSED) return;
  changes?.close();
  if (document.hidden) return;
  changes = new EventSource(watched);
  changes.onmessage = refresh;
  changes.onopen = () => document.body.classList.remove("is-offline");
  changes.onerror = () => document.body.classList.add("is-offline");
}

/** @param {string} href */
async function go(href) {
  const closing = document.querySelector(".chosen");
  const hadDetails = address().has("item");
  history.pushState(null, "", completed(href));
  toggleMenu(false);
  document.getElementById("switcher")?.removeAttribute("open");
  listen();
  await load();
  document.getElementById("details")?.scrollTo(0, 0);
  const focus = address().has("item") ? document.getElementById("details") : hadDetails && closing;
  if (focus instanceof HTMLElement || focus instanceof SVGElement) focus.focus({ preventScroll: true });
}

/** @param {boolean} [isOpen] */
function toggleMenu(isOpen) {
  document.body.classList.toggle("has-menu", isOpen);
}

let toastTimer = 0;

/** @param {string} text */
async function copy(text) {
  const toast = /** @type {HTMLElement} */ (document.getElementById("toast"));
  toast.textContent = await navigator.clipboard.writeText(text).then(
    () => "Copied",
    () => "The browser did not allow copying",
  );
  clearTimeout(toastTimer);
  toastTimer = window.setTimeout(() => toast.replaceChildren(), 2000);
}

/** @type {Record<string, (button: Element) => void>} */
const ACTIONS = {
  copy: (button) => copy(button.getAttribute("data-copy") ?? ""),
  fit,
  hide(button) {
    const goal = `${address().get("project")}/${button.parentElement?.dataset.goal}`;
    mark("hidden", goal, !settings.hidden.includes(goal));
    draw();
  },
  menu: () => toggleMenu(),
  settings: () => dialog.showModal(),
  "zoom-in": () => zoomBy(1.25),
  "zoom-out": () => zoomBy(0.8),
};

/**
 * Returns whether the control was one of ours.
 * @param {Element} control
 */
function activate(control) {
  const [action, href] = [control.getAttribute("data-action"), control.getAttribute("href")];
  if (action) ACTIONS[action]?.(control);
  else if (href?.startsWith("/")) {
    const query = new URL(href, location.href).searchParams;
    if (control.hasAttribute("data-remember"))
      save({ view: query.get("view") ?? "", detours: query.get("detours") ?? "" });
    go(href);
  } else return false;
  return true;
}

/** @param {number} by */
function step(by) {
  const items = [...app.querySelectorAll("#main [data-item]")];
  const focused = items.findIndex((item) => item.matches(":focus"));
  const at = focused >= 0 ? focused : items.findIndex((item) => item.matches(".chosen"));
  const next = items[Math.max(0, at + by)];
  if (next instanceof HTMLElement || next instanceof SVGElement) next.focus();
}

/**
 * Keys without a control of their own. The others name theirs in `data-key`.
 * @type {Record<string, () => void>}
 */
const KEYS = {
  "/"() {
    toggleMenu(true);
    recallBox()?.select();
  },
  "=": () => zoomBy(1.25),
  "?": () => dialog.showModal(),
  e: () => /** @type {HTMLElement | null} */ (app.querySelector("#details .actions a"))?.click(),
  h: () => go("/"),
  j: () => step(1),
  k: () => step(-1),
};

/** @param {KeyboardEvent} press */
function onKey(press) {
  if (press.ctrlKey || press.metaKey || press.altKey || dialog.open) return;
  if (press.key === "Escape") {
    toggleMenu(false);
    recallBox()?.blur();
    document.getElementById("switcher")?.removeAttribute("open");
  } else if (!settings.shortcuts || press.target instanceof HTMLInputElement) return;
  const control = app.querySelector(`[data-key="${CSS.escape(press.key)}"]`);
  if (control) activate(control);
  else if (Object.hasOwn(KEYS, press.key)) KEYS[press.key]?.();
  else return;
  press.preventDefault();
}

/** @param {MouseEvent} click */
function onClick(click) {
  if (!(click.target instanceof Element) || click.defaultPrevented) return;
  if (!click.target.closest("#switcher")) document.getElementById("switcher")?.removeAttribute("open");
  if (!click.target.closest("#sidebar, .topbar")) toggleMenu(false);
  const control = click.target.closest("a, [data-action]");
  const wantsNewTab = click.ctrlKey || click.metaKey || click.shiftKey;
  if (control && !wantsNewTab && activate(control)) click.preventDefault();
}

addEventListener("click", onClick);
addEventListener("keydown", onKey);
app.addEventListener("submit", (submit) => {
  submit.preventDefault();
  const fields = [...new FormData(/** @type {HTMLFormElement} */ (submit.target))];
  go(`/?${new URLSearchParams(fields.map(([name, value]) => [name, String(value)]))}`);
});
addEventListener("popstate", () => {
  listen();
  load();
});
document.addEventListener("visibilitychange", listen);
setInterval(refresh, AGEING_MS);

keepToken();
// This also takes the token out of the address. The stream's first word then loads the usual view.
history.replaceState(null, "", completed(app.dataset.address ?? "/"));
bindDialog(draw);
draw();
listen();
