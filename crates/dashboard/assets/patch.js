// Makes a live element equal to a freshly rendered one, touching only what differs. Focus, scroll,
// selection and half-typed text survive because their nodes do.

/** Attributes that belong to the reader, not to the server. */
const KEPT = new Set(["open", "style"]);

/**
 * @param {Element} live
 * @param {Element} fresh
 */
export function patch(live, fresh) {
  for (const name of live.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && !KEPT.has(name)) live.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (live.getAttribute(name) !== value) live.setAttribute(name, value);
  }
  const wanted = new Set(Array.from(fresh.children, (child) => child.id));
  /** @type {Map<string, Element>} */
  const named = new Map();
  for (const child of [...live.children].filter((child) => child.id)) {
    if (wanted.has(child.id)) named.set(child.id, child);
    else child.remove();
  }
  let next = live.firstChild;
  for (const child of [...fresh.childNodes]) {
    const match = idOf(child) ? named.get(idOf(child)) : next?.nodeName === child.nodeName && !idOf(next) && next;
    if (match && match === next) next = next.nextSibling;
    else live.insertBefore(match || child, next);
    if (match instanceof Element && child instanceof Element) patch(match, child);
    else if (match && match.nodeValue !== child.nodeValue) match.nodeValue = child.nodeValue;
  }
  while (next) {
    const stale = next;
    next = next.nextSibling;
    stale.remove();
  }
}

/** @param {Node} node */
function idOf(node) {
  return node instanceof Element ? node.id : "";
}
