// The stream on which the server says that something has changed, and what the page shows without it.

import { withToken } from "./token.js";

/** Another process takes over sooner than this, which is not worth a banner. */
const GRACE_MS = 1500;
const RETRY_MS = 1000;

/** @type {EventSource | undefined} */
let changes;
let bannerTimer = 0;
let isRefused = false;

/** @param {"stopped" | "refused" | null} cause */
function showBanner(cause) {
  for (const banner of document.querySelectorAll("#outage > p")) {
    banner.toggleAttribute("hidden", !banner.matches(`.is-${cause}`));
  }
}

/** @param {"stopped" | "refused" | null} cause */
export function setOutage(cause) {
  isRefused = cause === "refused";
  document.body.classList.toggle("is-offline", cause !== null);
  if (cause === "stopped") {
    bannerTimer ||= window.setTimeout(() => showBanner(cause), GRACE_MS);
    return;
  }
  clearTimeout(bannerTimer);
  bannerTimer = 0;
  showBanner(cause);
}

/** Dispatches `stale` on the window whenever the page should be loaded again. */
export function listen() {
  const watched = withToken("/changes");
  for (const [name, value] of new URLSearchParams(location.search)) {
    if (["project", "worktree", "page"].includes(name)) watched.searchParams.set(name, value);
  }
  if (!document.hidden && changes?.url === watched.href && changes.readyState !== EventSource.CLOSED) return;
  changes?.close();
  // A browser has few connections for each server, so a tab out of sight gives up its own.
  if (document.hidden) return;
  const own = new EventSource(watched);
  changes = own;
  own.onmessage = () => dispatchEvent(new Event("stale"));
  own.onopen = () => setOutage(null);
  own.onerror = () => {
    if (!isRefused) setOutage("stopped");
    if (own.readyState !== EventSource.CLOSED) return;
    // The browser has given up, and does not say why. Loading the page tells whether the token was refused.
    dispatchEvent(new Event("stale"));
    setTimeout(() => isRefused || listen(), RETRY_MS);
  };
}

document.addEventListener("visibilitychange", listen);
// Another tab may have come in with a new token.
addEventListener("storage", listen);
