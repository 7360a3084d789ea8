// What this browser remembers, and how that changes a page.

const KEY = "crumbs";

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
    return { ...DEFAULTS, ...JSON.parse(localStorage.getItem(KEY) ?? "{}") };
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
    if (link instanceof HTMLAnchorElement) link.href = editorUrl(link.dataset);
  }
  for (const link of app.querySelectorAll("[data-item]")) {
    const item = new URL(link.getAttribute("href") ?? "", location.href).searchParams.get("item");
    if (item && item === address.get("item")) link.classList.add("chosen");
  }
  sortGoals(app, address.get("project") ?? "");
}

/** @param {DOMStringMap} file */
function editorUrl(file) {
  const chosen = settings.editor === "custom" ? settings.template.trim() : settings.editor;
  const template = /^[a-z][\w+.-]*:/i.test(chosen) ? chosen : form.editor.dataset.default;
  /** @type {(whole: string, slash: string, name: string) => string} */
  const fill = (_, slash, name) => {
    // Slashes and a drive's colon are part of a path's shape.
    const value = encodeURIComponent(file[name] ?? "").replace(/%2F|%3A/g, decodeURIComponent);
    return value.startsWith("/") ? value : slash + value;
  };
  return template.replace(/(\/?)\{(path|relPath|project|line)\}/g, fill);
}

/**
 * A finished goal stays on the roadmap, marked, until it has been opened.
 * @param {Element} app
 * @param {string} project
 */
function sortGoals(app, project) {
  for (const entry of app.querySelectorAll("#roadmap > li")) {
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
