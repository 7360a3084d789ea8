// What this browser remembers, and how that changes a page.

const KEY = "crumbs";

const IN_FULL = new Intl.DateTimeFormat(undefined, { dateStyle: "full", timeStyle: "short" });
const TIME_OF_DAY = new Intl.DateTimeFormat(undefined, { weekday: "short", hour: "numeric", minute: "2-digit" });

const DEFAULTS = {
  theme: "system",
  /** A URL template, "custom" for `template`, or empty for the server's default. */
  editor: "",
  template: "",
  shortcuts: true,
  view: "",
  detours: "",
  /** Finished goals that have been opened, each as `project/goal`. */
  opened: /** @type {string[]} */ ([]),
  hidden: /** @type {string[]} */ ([]),
};

export let settings = load();

/** @returns {typeof DEFAULTS} */
function load() {
  try {
    const kept = { ...DEFAULTS, ...JSON.parse(localStorage.getItem(KEY) ?? "{}") };
    // The first release kept a JetBrains IDE as a template that counted lines from 1.
    return { ...kept, editor: kept.editor.replace(/^(jetbrains:.*)\{line\}$/, "$1{line0}") };
  } catch {
    return DEFAULTS;
  }
}

/** @param {Partial<typeof DEFAULTS>} changes */
export function save(changes) {
  settings = { ...settings, ...changes };
  try {
    localStorage.setItem(KEY, JSON.stringify(settings));
  } catch {
    // Storage is switched off or full: the change lasts as long as the page.
  }
}

/**
 * @param {"opened" | "hidden"} list
 * @param {string} goal
 * @param {boolean} isListed
 */
export function mark(list, goal, isListed) {
  if (settings[list].includes(goal) === isListed) return;
  const others = settings[list].filter((other) => other !== goal);
  save({ [list]: isListed ? [...others, goal] : others });
}

const form = /** @type {HTMLFormElement} */ (document.querySelector("#settings form"));

/**
 * Ties the dialog to the settings, in this tab and the others.
 * @param {() => void} changed
 */
export function bindDialog(changed) {
  const show = () => {
    for (const name of /** @type {const} */ (["theme", "editor", "template"])) form[name].value = settings[name];
    form.shortcuts.checked = settings.shortcuts;
    form.querySelector("#custom")?.toggleAttribute("hidden", settings.editor !== "custom");
    const template = editorTemplate();
    form.querySelector("#bad-template")?.toggleAttribute("hidden", isUrl(template));
    form.querySelector("#bad-template code")?.replaceChildren(template || "an empty template");
    document.documentElement.dataset.theme = settings.theme;
  };
  form.addEventListener("input", () => {
    const { theme, editor, template, shortcuts } = form;
    save({ theme: theme.value, editor: editor.value, template: template.value, shortcuts: shortcuts.checked });
    show();
    changed();
  });
  addEventListener("storage", () => {
    settings = load();
    show();
    changed();
  });
  show();
}

/**
 * Adds to a page, as the server rendered it, what only this browser knows.
 * @param {Element} app
 * @param {URLSearchParams} address
 */
export function personalise(app, address) {
  for (const link of app.querySelectorAll("a[data-path]")) {
    if (!(link instanceof HTMLAnchorElement)) continue;
    // Without a usable template the link leads to the settings, which say what is wrong.
    if (isUrl(editorTemplate())) link.href = editorUrl(link.dataset);
    else [link.href, link.dataset.action] = ["#settings", "settings"];
  }
  for (const time of app.querySelectorAll("time")) {
    const date = new Date(time.dateTime);
    time.title = IN_FULL.format(date);
    if (time.matches(".clock")) time.textContent = TIME_OF_DAY.format(date);
  }
  for (const link of app.querySelectorAll("[data-item]")) {
    const own = new URL(link.getAttribute("href") ?? "", location.href).searchParams;
    const isSame = (/** @type {string} */ name) => own.get(name) === address.get(name);
    if (own.has("item") && ["item", "kind", "version"].every(isSame)) link.classList.add("chosen");
  }
  sortGoals(app, address.get("project") ?? "");
}

/** @returns {string} */
function editorTemplate() {
  return settings.editor === "custom" ? settings.template.trim() : settings.editor || form.editor.dataset.default;
}

/**
 * One letter and a colon is a drive, and no scheme.
 * @param {string} template
 */
const isUrl = (template) => /^[a-z][\w+.-]+:.*\{(path|relPath)\}/i.test(template);

/** @param {DOMStringMap} place */
function editorUrl(place) {
  /** @type {DOMStringMap} */
  const file = { ...place, line0: String(Number(place.line) - 1) };
  /** @type {(whole: string, slash: string, name: string) => string} */
  const fill = (_, slash, name) => {
    // Slashes and a drive's colon are part of a path's shape.
    const value = encodeURIComponent(file[name] ?? "").replace(/%2F|%3A/g, decodeURIComponent);
    return value.startsWith("/") ? value : slash + value;
  };
  return editorTemplate().replace(/(\/?)\{(path|relPath|project|line0?)\}/g, fill);
}

/**
 * A finished goal stays on the roadmap, marked, until it has been opened.
 * @param {Element} app
 * @param {string} project
 */
function sortGoals(app, project) {
  const filter = document.getElementById("goal-filter");
  const words = filter instanceof HTMLInputElement ? filter.value.toLowerCase().split(/\s+/) : [];
  for (const entry of app.querySelectorAll("#roadmap > li")) {
    const text = entry.textContent.toLowerCase();
    if (app.querySelector("#goal-filter") && !words.every((word) => text.includes(word))) {
      entry.remove();
      continue;
    }
    const goal = `${project}/${entry.getAttribute("data-goal")}`;
    const stage = entry.getAttribute("data-stage");
    const isCurrent = entry.querySelector("[aria-current]") !== null;
    if (stage === "open" || isCurrent) mark("opened", goal, stage === "finished");
    const isHidden = settings.hidden.includes(goal);
    entry.querySelector("button")?.setAttribute("aria-pressed", String(isHidden));
    if (!isHidden && stage !== "closed" && !settings.opened.includes(goal)) continue;
    const group = app.querySelector(isHidden ? "#hidden-goals" : "#done-goals");
    group?.querySelector("ul")?.append(entry);
    group?.querySelector(".count")?.replaceChildren(String(group.querySelectorAll("li").length));
    group?.removeAttribute("hidden");
    if (isCurrent) group?.setAttribute("open", "");
  }
}
