// Projects worth looking at, made through the command line and the hooks as real ones are.

/** @import { Project, World } from "./world.js" */

const CALLBACK = `export function callback(request: Request) {
  const state = request.cookies.get("state");
  if (state !== request.query.state) {
    throw new Error("state mismatch");
  }
  return exchange(request.query.code);
}
`;

/**
 * @param {Project} agent
 * @param {string[]} files
 */
function finishTask(agent, ...files) {
  agent.crumbs("task", "start");
  agent.crumbs("task", "done", ...files.flatMap((file) => ["--file", file]));
}

/**
 * A shop in the middle of adding OAuth: a detour of each ending, a usage limit, a change of agent.
 * @param {World} world
 */
export function storefront(world) {
  const shop = world.project("storefront", {
    "src/auth/callback.ts": CALLBACK,
    "src/auth/provider.ts": "export const SCOPES = ['openid', 'email'];\n",
    "src/money.ts":
      "export function total(lines: Line[]) {\n  return lines.reduce((sum, line) => sum + line.cents, 0);\n}\n",
  });
  shop.git("switch", "-qc", "feature/oauth");
  const finished = shop.goal("Move prices to integer cents", ["Migrate the column"]);
  finishTask(shop, "src/money.ts");
  shop.crumbs("goal", "done");
  shop.crumbs("rule", "add", "Ask before adding a dependency");
  shop.crumbs("rule", "add", "Run `npm test` before every commit");
  shop.crumbs("idea", "add", "Offer passkeys once OAuth has shipped");

  const claude = shop.agent("claude", "7f3c9a12", "Add sign-in with GitHub and Google");
  const tasks = [
    "Register the OAuth apps",
    "Write the provider client",
    "Keep tokens in local storage",
    "Refresh them in the browser",
  ];
  const outcome = "Customers sign in with GitHub or Google, and stay signed in across subdomains.";
  const goal = claude.goal("Ship OAuth login", tasks, "--outcome", outcome);
  claude.crumbs("goal", "claim", goal);
  finishTask(claude, ".env.example");
  claude.crumbs("task", "start");
  claude.crumbs("detour", "start", "Fix the flaky clock in tests", "--reason", "Token expiry tests fail at random");
  claude.crumbs("detour", "end", "merge");
  claude.crumbs("task", "done", "--file", "src/auth/provider.ts", "--file", "src/auth/pkce.ts");
  claude.crumbs("task", "start");
  claude.crumbs(
    "detour",
    "start",
    "Any script could read the tokens",
    "--reason",
    "The checkout loads third-party scripts",
  );
  const replacements = ["Store sessions on the server", "Handle the callback", "Link accounts by verified email"];
  claude.crumbs("detour", "end", "recalibrate", ...replacements.flatMap((task) => ["--task", task]));
  claude.crumbs("decision", "add", "Sessions live in Postgres", "--reason", "One store fewer to run than with Redis");
  finishTask(claude, "src/auth/session.ts", "db/sessions.sql");
  claude.crumbs(
    "checkpoint",
    "--done",
    "Provider client with PKCE",
    "--done",
    "Session table",
    "--next",
    "Handle the callback",
  );
  claude.fire("StopFailure", { error: "rate_limit" });

  const codex = shop.agent("codex", "01a2ac66", "Carry on, and keep the old /login route working");
  codex.crumbs("task", "start");
  codex.crumbs(
    "task",
    "edit",
    "Handle the callback",
    "--file",
    "src/auth/callback.ts",
    "--summary",
    "Check the state, exchange the code, start a session.",
  );
  codex.crumbs("detour", "start", "Old /login links break", "--reason", "Order emails still point there");
  codex.crumbs(
    "detour",
    "end",
    "return",
    "--task",
    "Redirect the old /login route",
    "--task",
    "Roll out behind a flag",
  );
  codex.crumbs("task", "done");
  codex.crumbs("task", "start");
  codex.crumbs("task", "edit", "Link accounts", "--file", "src/auth/link.ts");
  codex.crumbs(
    ...["checkpoint", "--done", "Callback with a state check", "--direction", "Match on verified emails only"],
    ...["--next", "Refuse to link when the provider has not verified the email"],
    ...["--question", "Do subdomains share one session?"],
    ...["--rejected", "`SameSite=None` on the state cookie", "Safari drops it on localhost"],
  );
  shop.crumbs("note", "add", "src/money.ts#total", "Amounts are integer cents; never divide before summing");
  shop.crumbs(
    "note",
    "add",
    "src/auth/provider.ts",
    "Google refuses any scope that is not registered",
    "--severity",
    "info",
  );
  shop.crumbs(
    "note",
    "add",
    "src/auth/callback.ts#callback",
    "Compare the state before anything else, or login CSRF is back",
  );
  shop.edit("src/auth/callback.ts", "state !== request.query.state", "!safeEqual(state, request.query.state)");
  shop.goal("Speed up product search", ["Profile the slow queries", "Add a trigram index", "Cache facets"]);
  shop.goal("Translate the checkout", ["Extract the strings", "Add Japanese"], "--waits-on", goal);
  return { shop, goal, finished, codex };
}

/**
 * More projects, for the home page.
 * @param {World} world
 */
export function neighbours(world) {
  const billing = world.project("billing-api");
  billing.goal("Retry failed webhooks", ["Add an outbox table", "Back off exponentially"]);
  finishTask(billing);
  billing.crumbs(
    "checkpoint",
    "--next",
    "Replay last week's failures on staging",
    "--blocker",
    "Staging has no sandbox key",
  );
  billing.crumbs("goal", "edit", "--status", "blocked");
  billing.crumbs("goal", "release");
  world.project("docs-site").agent("claude", "5be01d77", "Find out why the search index is empty after a deploy");
  world.project("mobile-app").goal("Work offline", ["Queue writes while offline"]);
  world.project("dotfiles");
}

/**
 * A goal typed by hand with 200 tasks, 20 detours, and long and CJK titles. Returns its id.
 * @param {Project} project
 */
export function stressGoal(project) {
  const titles = [
    "Port the parser",
    "Replace every hand-written retry loop in the importer with the shared back-off helper, and make sure that its jitter is seeded in tests",
    "结账页面的标题在窄屏幕上被截断，需要重新设计整个布局并通知所有团队",
    "Rename AbstractSingletonProxyFactoryBeanConfigurationWWWMMM",
    "決済フローのエラーメッセージを日本語に翻訳する",
    "결제 페이지 접근성 개선 🚀 and Überprüfung",
    "WWW MMM WWW MMM WWW MMM",
  ];
  const files = [
    "src/a.rs",
    "crates/importer/src/a_very_long_file_name_for_one_small_chip.rs",
    "文档/结账.md",
    "b.ts",
    "c.ts",
  ];
  /** @type {(prefix: string, n: number) => string} */
  const id = (prefix, n) => prefix + String(n).padStart(5, "0");
  const endings = ["merge", "return", "recalibrate"];
  const tasks = Array.from({ length: 200 }, (_, n) => {
    const detour = Math.floor(n / 7);
    const isReplaced = detour < 19 && detour % 3 === 2 && n % 7 < 5;
    const mark = isReplaced ? "-" : n < 133 ? "x" : n === 133 ? "/" : " ";
    const named = files.slice(0, n % 6).map((file) => `\`${file}\``);
    const dropped = isReplaced ? `  - dropped by: ${id("d", detour)}\n` : "";
    return `- [${mark}] ${titles[n % titles.length]} ${n} ^${id("t", n)}\n  - files: ${named.join(", ")}\n${dropped}`;
  });
  const detours = Array.from({ length: 20 }, (_, n) => {
    // One leaves from the middle of a stretch that another passes by.
    const from = n === 3 ? 16 : n * 7;
    const ending = n < 19 ? `  - ending: ${endings[n % 3]}\n` : "";
    return `- [${n < 19 ? "x" : "/"}] ${titles[(n + 1) % titles.length]} ^${id("d", n)}\n  - from: ${id("t", from)}\n${ending}`;
  });
  const text = `# ${titles[1]} ${titles[2]}\n\n## Tasks\n\n${tasks.join("\n")}\n## Detours\n\n${detours.join("\n")}`;
  project.write(".crumbs/goals/stress.md", text);
  return "stress";
}

/**
 * Projects that need the user: a question, and work that a usage limit cut off in a worktree.
 * @param {World} world
 */
export function troubles(world) {
  const search = world.project("search-service", { "src/index.py": "def build():\n    pass\n" });
  const claude = search.agent("claude", "c41d9e20", "Rebuild the index without downtime");
  claude.writes("src/index.py", "def build(alias):\n    swap(alias)\n");
  claude.runs("git commit -qam 'Swap the index behind an alias'");
  claude.answers(
    "The index is now built under a new name, and `swap` moves the alias:\n\n```py\ndef build(alias):\n    swap(alias)\n```\n\nShould I delete the old index at once, or keep it for a day?",
  );
  search.agent("codex", "0b5e77aa", "What does the build do?").answers("It writes the index.");
  const ranking = search.worktree("ranking").agent("claude", "9a77b3f1", "Boost recent documents in the ranking");
  ranking.writes("src/rank.py", "HALF_LIFE = 30\n");
  ranking.hitsLimit(new Date(Date.now() + 2 * 3_600_000));
}
