// Runs on the page for a browser without the token, and tries the one that it has kept.

import { hasToken, withToken } from "./token.js";

const wasRefused = new URLSearchParams(location.search).has("token");
if (hasToken() && !wasRefused) location.replace(withToken(location.href));
else document.querySelector("main")?.removeAttribute("hidden");
