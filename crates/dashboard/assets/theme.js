// Runs before the first paint, so that a chosen theme does not flash the other one.
try {
  document.documentElement.dataset.theme = JSON.parse(localStorage.getItem("crumbs") ?? "{}").theme ?? "system";
} catch {
  // Storage is switched off or damaged: the system's theme stays.
}
