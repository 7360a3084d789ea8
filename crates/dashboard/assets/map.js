// Zooming, panning and pulling at the map. It sits in an ordinary scrolling box, so wheels, touch and
// arrow keys pan it without help; zooming only changes its width.

import { here, reveal } from "./place.js";

const [MIN_ZOOM, MAX_ZOOM] = [0.05, 3];
/** A map opens no smaller than can be read, and is never blown up to fill a large screen. */
const [READABLE, LARGEST_FIT] = [0.72, 1.15];
/** Below this zoom a title is a smudge. */
const LEGIBLE = 0.5;
/** Pixels that a press must move to be a drag and not a click. */
const SLACK = 4;

/** The width of a stop's stretch of the line, that of the margins and turns, and the most in a row. */
const [CELL, EDGES, COLUMNS] = [164, 144, 6];

let zoom = 1;
/** How many stops in a row the map on screen was asked to have at most. */
let columns = COLUMNS;
let isReflowed = false;
/** Until the reader zooms, the map follows the size of its box. */
let isAutomatic = true;

function parts() {
  const [box, map] = [document.getElementById("viewport"), document.getElementById("map")];
  return box && map instanceof SVGSVGElement ? { box, map, size: map.viewBox.baseVal } : null;
}

/**
 * Keeps the point under `x` and `y`, by default the middle, where it is.
 * @param {number} wanted
 * @param {number} [x]
 * @param {number} [y]
 */
function setZoom(wanted, x, y) {
  const found = parts();
  if (!found) return;
  const { box, map, size } = found;
  const [frame, before] = [box.getBoundingClientRect(), map.getBoundingClientRect()];
  x ??= frame.left + frame.width / 2;
  y ??= frame.top + frame.height / 2;
  zoom = Math.min(MAX_ZOOM, Math.max(MIN_ZOOM, wanted));
  map.style.width = `${Math.floor(size.width * zoom)}px`;
  const after = map.getBoundingClientRect();
  const growth = after.width / before.width;
  box.scrollBy(after.left + (x - before.left) * growth - x, after.top + (y - before.top) * growth - y);
}

/** The zoom at which the map's width, and all of it, would fill the box. */
function fits() {
  const found = parts();
  if (!found) return { width: 1, whole: 1 };
  const width = Math.min(LARGEST_FIT, found.box.clientWidth / found.size.width);
  return { width, whole: Math.min(width, (found.box.clientHeight - 1) / found.size.height) };
}

function comfortable() {
  const { width, whole } = fits();
  return whole >= READABLE ? whole : Math.max(READABLE, Math.min(1, width));
}

/**
 * @param {number} factor
 * @param {WheelEvent} [around]
 */
export function zoomBy(factor, around) {
  isAutomatic = false;
  setZoom(zoom * factor, around?.clientX, around?.clientY);
}

/** The whole map, or the width of one that is too long to be read whole. */
export function fit() {
  const { width, whole } = fits();
  zoomBy((whole >= LEGIBLE ? whole : Math.min(width, READABLE)) / zoom);
}

/** The most stops in a row, for the next request. */
export const wantedColumns = () => columns;

const resizes = new ResizeObserver(() => {
  const box = parts()?.box;
  if (!isAutomatic || !box) return;
  // A frame later: zooming can bring a scroll bar, which is a resize itself.
  requestAnimationFrame(() => setZoom(comfortable()));
  const fitting = Math.max(2, Math.min(COLUMNS, Math.floor((box.offsetWidth / READABLE - EDGES) / CELL)));
  if (fitting === columns) return;
  [columns, isReflowed] = [fitting, true];
  dispatchEvent(new Event("stale"));
});

/**
 * Called after every patch. A new map opens where the work is; one that only changed stays put.
 * @param {boolean} isNew
 * @param {number} [drawnFor] the columns that were asked for
 */
export function settle(isNew, drawnFor) {
  const found = parts();
  if (!found) return;
  if (isReflowed && drawnFor === columns) [isNew, isReflowed] = [isNew || isAutomatic, false];
  const { box, map, size } = found;
  if (!isNew && map.style.width) {
    map.style.width = `${Math.floor(size.width * zoom)}px`;
    return;
  }
  isAutomatic = true;
  resizes.disconnect();
  resizes.observe(box, { box: "border-box" });
  setZoom(comfortable());
  box.scrollTo(0, 0);
  reveal(map.querySelector(".chosen") ?? here());
}

/**
 * Lets `stop` be pulled away from its place, on a tether.
 * @param {SVGElement} stop
 */
function grab(stop) {
  const tether = document.createElementNS("http://www.w3.org/2000/svg", "path");
  tether.setAttribute("class", "tether");
  tether.setAttribute("transform", stop.querySelector(".marker")?.getAttribute("transform") ?? "");
  stop.prepend(tether);
  let [x, y] = [0, 0];
  /** @param {number} share */
  const draw = (share) => {
    stop.style.translate = `${x * share}px ${y * share}px`;
    tether.setAttribute("d", `M0 0L${-x * share} ${-y * share}`);
  };
  return {
    /** @type {(dx: number, dy: number) => void} */
    move(dx, dy) {
      [x, y] = [x + dx / zoom, y + dy / zoom];
      draw(1);
    },
    release() {
      const start = performance.now();
      const seconds = matchMedia("(prefers-reduced-motion)").matches ? 0 : 0.7;
      const swing = () => {
        const time = (performance.now() - start) / 1000;
        if (time < seconds) {
          draw(Math.exp(-8 * time) * Math.cos(22 * time));
          requestAnimationFrame(swing);
        } else {
          stop.style.translate = "";
          tether.remove();
        }
      };
      swing();
    },
  };
}

/** @param {PointerEvent} press */
function drag(press) {
  const box = press.target instanceof Element && press.target.closest("#viewport");
  if (!box || press.button !== 0 || press.pointerType === "touch") return;
  // A press on a scroll bar is the browser's.
  if (press.target === box && (press.offsetX >= box.clientWidth || press.offsetY >= box.clientHeight)) return;
  const stop = /** @type {Element} */ (press.target).closest(".stop");
  const pan = { move: (/** @type {number} */ dx, /** @type {number} */ dy) => box.scrollBy(-dx, -dy), release() {} };
  const over = new AbortController();
  let last = press;
  /** @type {typeof pan | undefined} */
  let held;
  /** @param {PointerEvent} now */
  const move = (now) => {
    const [dx, dy] = [now.clientX - last.clientX, now.clientY - last.clientY];
    if (!held && Math.hypot(dx, dy) < SLACK) return;
    held ??= stop instanceof SVGElement ? grab(stop) : pan;
    held.move(dx, dy);
    last = now;
  };
  const release = () => {
    held?.release();
    // The click that ends a drag comes right after this, and must not open anything.
    if (held) addEventListener("click", (click) => click.preventDefault(), { capture: true, signal: over.signal });
    removeEventListener("pointermove", move);
    setTimeout(() => over.abort());
  };
  addEventListener("pointermove", move);
  for (const end of ["pointerup", "pointercancel"]) addEventListener(end, release, { signal: over.signal });
}

/** @param {Event} event */
const isOnMap = (event) => event.target instanceof Element && event.target.closest("#viewport") !== null;

addEventListener("pointerdown", drag);
addEventListener("dragstart", (event) => isOnMap(event) && event.preventDefault());
addEventListener(
  "wheel",
  (wheel) => {
    // A pinch on a touchpad arrives as a wheel with the control key.
    if (!isOnMap(wheel) || !(wheel.ctrlKey || wheel.metaKey)) return;
    wheel.preventDefault();
    zoomBy(Math.exp(-Math.max(-30, Math.min(30, wheel.deltaY)) / 150), wheel);
  },
  { passive: false },
);
