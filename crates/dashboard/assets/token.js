// The token that admits this browser. It is kept in localStorage, which belongs to this port alone.

const KEY = "crumbs-token";

let token = "";

function readToken() {
  try {
    token = localStorage.getItem(KEY) ?? token;
  } catch {
    // Storage is switched off, so the token lasts as long as the page.
  }
}

readToken();
addEventListener("storage", readToken);

export const hasToken = () => token !== "";

/** Keeps the token with which this page was let in. */
export function keepToken() {
  token = new URLSearchParams(location.search).get("token") ?? token;
  try {
    localStorage.setItem(KEY, token);
  } catch {
    // As above.
  }
}

/** @param {string | URL} href */
export function withToken(href) {
  const url = new URL(href, location.href);
  url.searchParams.set("token", token);
  return url;
}
