// Where the reader is on a page: kept for Back, and moved along with the work.

/** @typedef {{ scrolls: [string, number][], link: string | null }} Place */

/**
 * By the key in each history entry's state.
 * @type {Map<number, Place>}
 */
const places = new Map();
/** The key of the entry that is on screen. */
let shown = 0;

/** Notes the place in the entry that is being left, and gives the present one a key. */
export function changeEntry() {
  // The map opens anew at a zoom of its own, so its old position would mean nothing.
  const boxes = [...document.querySelectorAll("[data-scrolls]:not(#viewport)")];
  const link = document.activeElement?.closest("#main a")?.getAttribute("href") ?? null;
  places.set(shown, { scrolls: boxes.map((box) => [box.id, box.scrollTop]), link });
  shown = history.state?.key ?? Math.random();
  history.replaceState({ key: shown }, "");
}

/** Goes back to where the reader was in the present entry. */
export function restorePlace() {
  const { scrolls = [], link = null } = places.get(shown) ?? {};
  for (const [id, top] of scrolls) document.getElementById(id)?.scrollTo(0, top);
  focus([...document.querySelectorAll("#main a")].find((other) => link && other.getAttribute("href") === link));
}

/** @param {Element | null | undefined} element */
export function focus(element) {
  if (element instanceof HTMLElement || element instanceof SVGElement) element.focus({ preventScroll: true });
}

/** The task, stop or turn at which the work is. */
export const here = () => document.querySelector("#main .here");

/**
 * Scrolls the box around `element`, and nothing outside that, until `element` is in view.
 * @param {Element | null} element
 */
export function reveal(element) {
  const box = element?.closest("[data-scrolls]");
  if (!element || !box) return;
  const [own, frame] = [element.getBoundingClientRect(), box.getBoundingClientRect()];
  /** @type {(start: number, end: number, from: number, to: number) => number} */
  const toCentre = (start, end, from, to) =>
    start < from || end > to ? Math.min((start + end - from - to) / 2, start - from - 16) : 0;
  box.scrollBy(
    toCentre(own.left, own.right, frame.left, frame.right),
    toCentre(own.top, own.bottom, frame.top, frame.bottom),
  );
}

/** @param {Element} element */
function isInView(element) {
  const [own, frame] = [element, element.closest("[data-scrolls]") ?? element].map((it) => it.getBoundingClientRect());
  if (!own || !frame) return false;
  return own.bottom > frame.top && own.top < frame.bottom && own.right > frame.left && own.left < frame.right;
}

/**
 * Runs `update`, and follows the work if that moves it. A reader who has scrolled away is left in peace.
 * @param {() => void} update
 */
export function following(update) {
  const before = here();
  const [id, wasWatched] = [before?.id, !before || isInView(before)];
  update();
  if (wasWatched && here()?.id !== id) reveal(here());
}
