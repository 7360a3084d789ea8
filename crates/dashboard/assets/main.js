// Keeps the page equal to what the server would render for its address, and handles clicks and keys.

import { listen, setOutage } from "./live.js";
import { fit, settle, wantedColumns, zoomBy } from "./map.js";
import { patch } from "./patch.js";
import { changeEntry, focus, following, here, restorePlace, reveal } from "./place.js";
import { bindDialog, mark, personalise, save, settings } from "./settings.js";
import { keepToken, withToken } from "./token.js";

/** "3 min ago" grows old, and agents fall silent, without any file changing. */
const AGEING_MS = 30_000;
/** How long a filter waits for the next key. */
const TYPING_MS = 120;
const DOUBLE_CLICK_MS = 900;
/** The parts of an address that make another page of it. The others change a view, a list or the details. */
const PAGE = ["project", "worktree", "page", "goal", "q", "session", "at", "part", "why"];

const app = /** @type {HTMLElement} */ (document.getElementById("app"));
const dialog = /** @type {HTMLDialogElement} */ (document.getElementById("settings"));

/** The page as the server last rendered it. */
let rendered = /** @type {HTMLElement} */ (app.cloneNode(true));
/** What is on screen: while these stay the same, so do scroll and zoom. */
let [page, view] = ["", ""];
/** @type {AbortController | undefined} */
let loading;
let isStale = false;

const address = () => new URLSearchParams(location.search);

/** @param {number} [columns] what the map was asked to have */
function draw(columns) {
  const fresh = /** @type {HTMLElement} */ (rendered.cloneNode(true));
  const shown = new URL(fresh.dataset.address ?? "/", location.href).searchParams;
  personalise(fresh, shown);
  const before = { page, view };
  [page, view] = [PAGE.map((name) => shown.get(name)).join(), shown.get("view") ?? ""];
  const isNew = page !== before.page || view !== before.view;
  following(() => {
    patch(app, fresh);
    settle(isNew, columns);
  });
  if (page !== before.page) {
    document.getElementById("main")?.scrollTo(0, 0);
    resetBoxes();
  }
  if (isNew && !app.querySelector("#map")) {
    app.querySelector("#main [data-scrolls]")?.scrollTo(0, 0);
    reveal(here());
  }
}

/** Makes the text boxes say what the address says. */
function resetBoxes() {
  for (const box of app.querySelectorAll("#recall, #why, #filter")) {
    if (box instanceof HTMLInputElement) box.value = box.defaultValue;
  }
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

/** Fetches the page at the present address, and tells whether it was drawn. A later call wins. */
async function load() {
  loading?.abort();
  const own = new AbortController();
  [loading, isStale] = [own, false];
  try {
    const [url, columns] = [withToken(location.href), wantedColumns()];
    url.searchParams.set("columns", String(columns));
    const response = await fetch(url, { signal: own.signal });
    if (response.status === 401) {
      setOutage("refused");
      return false;
    }
    const answer = new DOMParser().parseFromString(await response.text(), "text/html");
    const fresh = answer.getElementById("app");
    // Served by another release: this script is no longer the right one.
    if (!fresh || fresh.dataset.version !== app.dataset.version) {
      location.reload();
      return false;
    }
    history.replaceState(history.state, "", fresh.dataset.address);
    document.title = answer.title;
    rendered = fresh;
    draw(columns);
    return true;
  } catch (error) {
    // The server is gone, or the reader has moved on. The stream speaks up when it is back.
    if (!(error instanceof TypeError || own.signal.aborted)) throw error;
    return false;
  } finally {
    if (loading === own) {
      loading = undefined;
      setBusy(false);
      if (isStale) refresh();
    }
  }
}

/**
 * Shows that the reader's own request is under way. A search may have to load its model first.
 * @param {boolean} isBusy
 */
function setBusy(isBusy) {
  document.body.classList.toggle("is-busy", isBusy);
  const isSearch = isBusy && address().get("page") === "recall" && !address().has("item");
  document.getElementById("progress")?.replaceChildren(isSearch ? "Searching…" : "");
}

/** Loads again, but never cuts a load short: a slow page under a busy agent would never arrive. */
function refresh() {
  if (loading) isStale = true;
  else if (!document.hidden) load();
}

let typingTimer = 0;

/** Loads the history entry that has just become the present one. */
function arrive() {
  clearTimeout(typingTimer);
  changeEntry();
  toggleMenu(false);
  document.getElementById("switcher")?.removeAttribute("open");
  listen();
  setBusy(true);
  return load();
}

/** @param {string} href */
async function go(href) {
  const [left, closing] = [page, address().has("item") ? document.querySelector(".chosen") : null];
  history.pushState(null, "", completed(href));
  if (!(await arrive())) return;
  const details = document.getElementById("details");
  details?.scrollTo(0, 0);
  if (details) focus(details);
  else if (page === left && closing?.isConnected) focus(closing);
  else if (page !== left || document.activeElement === document.body) focusPage();
}

/** On the box that scrolls, so that the arrow keys do. */
function focusPage() {
  focus(document.getElementById("turns") ?? document.getElementById("main"));
}

/** @param {string} words */
function filterBy(words) {
  const url = new URL(location.href);
  url.searchParams.delete("limit");
  if (words.trim()) url.searchParams.set("filter", words);
  else url.searchParams.delete("filter");
  history.replaceState(history.state, "", url);
  load();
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
    const [entry, list] = [button.closest("li"), button.closest("ul")];
    const neighbour = (entry?.nextElementSibling ?? entry?.previousElementSibling)?.id;
    const group = list?.id === "roadmap" ? "#hidden-goals summary" : `#${CSS.escape(entry?.id ?? "")} button`;
    mark("hidden", goal, !settings.hidden.includes(goal));
    draw();
    focus(app.querySelector(neighbour ? `#${CSS.escape(neighbour)} button` : group));
    if (document.activeElement === document.body) focusPage();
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

/** @type {MouseEvent | undefined} */
let hiding;

/** @param {MouseEvent} click */
function onClick(click) {
  if (!(click.target instanceof Element) || click.defaultPrevented) return;
  // The second half of a double click would hit whatever has moved into the hidden goal's place.
  // It is told by its place and time, since not every browser counts it in `detail`.
  const isEcho = (/** @type {MouseEvent} */ first) =>
    click.timeStamp - first.timeStamp < DOUBLE_CLICK_MS && Math.hypot(click.x - first.x, click.y - first.y) < 8;
  if (hiding && click.detail > 0 && isEcho(hiding)) return click.preventDefault();
  hiding = click.target.closest('[data-action="hide"]') ? click : undefined;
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
app.addEventListener("input", ({ target }) => {
  if (!(target instanceof HTMLInputElement)) return;
  if (target.id === "goal-filter") draw();
  if (target.id !== "filter") return;
  clearTimeout(typingTimer);
  typingTimer = window.setTimeout(() => filterBy(target.value), TYPING_MS);
});
addEventListener("popstate", async () => {
  if (!(await arrive())) return;
  resetBoxes();
  restorePlace();
  if (document.activeElement === document.body) focusPage();
});
addEventListener("stale", refresh);
setInterval(refresh, AGEING_MS);

keepToken();
// This also takes the token out of the address. The stream's first word then loads the usual view.
history.replaceState(null, "", completed(app.dataset.address ?? "/"));
changeEntry();
bindDialog(draw);
draw();
listen();
