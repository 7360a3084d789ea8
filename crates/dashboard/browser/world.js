// A scratch home with projects in it, and the processes and the browser that look at them.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { chromium, firefox } from "playwright-core";

/** @typedef {import("node:child_process").ChildProcessWithoutNullStreams} Child */

const BINARY = path.resolve(
  process.env.CRUMBS_BINARY ?? path.join(import.meta.dirname, "../../../target/debug/crumbs"),
);

/** @typedef {"Chromium" | "Firefox"} Engine */

/**
 * The program that `variable` names, or the first of `names` on the path.
 * @param {string} variable
 * @param {string[]} names
 */
function installed(variable, names) {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const candidates = names.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const program = process.env[variable] ?? candidates.find((file) => fs.existsSync(file));
  if (!program) throw new Error(`no ${names[0]} found; set ${variable}`);
  return program;
}

/** @param {Engine} engine */
export function launchBrowser(engine = "Chromium") {
  if (engine === "Firefox") {
    // This channel drives an ordinary Firefox over WebDriver BiDi, and not Playwright's own build.
    // Playwright 1.66 sends it a command that Firefox ESR 153 lacks, so package.json names an earlier one.
    const executablePath = installed("FIREFOX", ["firefox", "firefox-esr"]);
    return firefox.launch({ channel: "moz-firefox", executablePath });
  }
  const executablePath = installed("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]);
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}

export class World {
  home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "crumbs-")));
  /** @type {Record<string, string | undefined>} */
  env = {
    PATH: process.env.PATH,
    HOME: this.home,
    CRUMBS_HOME: path.join(this.home, "data"),
    CRUMBS_MODELS: path.join(this.home, "models"),
    GIT_CONFIG_NOSYSTEM: "1",
  };
  /** @type {Child[]} */
  #children = [];

  constructor() {
    fs.writeFileSync(path.join(this.home, ".gitconfig"), "[user]\nname = Dev\nemail = dev@example.com\n");
  }

  /**
   * A repository with a shared shelf and these files, all committed.
   * @param {string} name
   * @param {Record<string, string>} files
   */
  project(name, files = {}) {
    const project = new Project(this, path.join(this.home, "code", name));
    for (const [file, text] of Object.entries({ "README.md": `# ${name}\n`, ...files })) project.write(file, text);
    project.git("init", "-qb", "main");
    project.crumbs("init");
    project.commit("Start");
    return project;
  }

  /** @param {string[]} args */
  spawn(...args) {
    const child = spawn(BINARY, args, { cwd: this.home, env: this.env });
    this.#children.push(child);
    return child;
  }

  /** Starts `crumbs dashboard`. `url` is the address that it prints. */
  async dashboard() {
    const child = this.spawn("dashboard", "--no-open");
    return { child, url: await firstLine(child) };
  }

  async close() {
    await Promise.all(this.#children.map(stop));
    fs.rmSync(this.home, { recursive: true });
  }
}

/** @param {Child} child */
export async function firstLine(child) {
  for await (const line of readline.createInterface(child.stdout)) return line;
  throw new Error(`crumbs printed nothing: ${child.stderr.read()}`);
}

/** @param {Child} child */
export async function stop(child) {
  if (child.exitCode === null && child.signalCode === null && child.kill("SIGKILL")) await once(child, "exit");
}

export class Project {
  /**
   * @param {World} world
   * @param {string} root
   * @param {string} [session]
   */
  constructor(world, root, session) {
    this.world = world;
    this.root = root;
    this.session = session;
  }

  /**
   * @param {string} program
   * @param {string[]} args
   */
  run(program, args, input = "") {
    const env = { ...this.world.env, CRUMBS_SESSION: this.session };
    return execFileSync(program, args, { cwd: this.root, env, input, encoding: "utf8", stdio: "pipe" });
  }

  /** @param {string[]} args */
  crumbs(...args) {
    return this.run(BINARY, args);
  }

  /** @param {string[]} args */
  json(...args) {
    return JSON.parse(this.crumbs("--json", ...args));
  }

  /** @param {string[]} args */
  git(...args) {
    return this.run("git", args);
  }

  /**
   * Runs a copied command as a user would, in a shell somewhere else.
   * @param {string} command
   */
  paste(command) {
    return this.run("sh", ["-c", `cd / && crumbs() { "$0" "$@"; } && ${command}`, BINARY]);
  }

  /** @param {string} message */
  commit(message) {
    this.git("add", "-A");
    this.git("commit", "-qm", message);
  }

  /**
   * @param {string} file
   * @param {string} text
   */
  write(file, text) {
    fs.mkdirSync(path.dirname(path.resolve(this.root, file)), { recursive: true });
    fs.writeFileSync(path.resolve(this.root, file), text);
  }

  /**
   * Changes a file as a person would in an editor.
   * @param {string} file
   * @param {string} old
   * @param {string} text
   */
  edit(file, old, text) {
    const before = fs.readFileSync(path.resolve(this.root, file), "utf8");
    if (!before.includes(old)) throw new Error(`${file} lacks ${old}`);
    this.write(file, before.replace(old, text));
  }

  /**
   * Adds a goal, and returns its ref.
   * @param {string} title
   * @param {string[]} tasks
   * @param {string[]} more
   * @returns {string}
   */
  goal(title, tasks, ...more) {
    return this.json("goal", "add", title, ...tasks.flatMap((task) => ["--task", task]), ...more).ref;
  }

  /**
   * A second worktree, on a new branch.
   * @param {string} branch
   */
  worktree(branch) {
    const root = `${this.root}-${branch}`;
    this.git("worktree", "add", "-qb", branch, root);
    return new Project(this.world, root);
  }

  /**
   * Plays an agent's side of the hooks, from its start to its first request.
   * @param {"claude" | "codex"} host
   * @param {string} session
   * @param {string} prompt
   */
  agent(host, session, prompt) {
    return new Agent(this, host, session).start(prompt);
  }
}

/** A session. Its commands run in its own shell, and its transcript is in Claude Code's format. */
export class Agent extends Project {
  /** What it was told at its start. */
  brief = "";

  /**
   * @param {Project} project
   * @param {string} host
   * @param {string} session
   */
  constructor(project, host, session) {
    super(project.world, project.root, session);
    this.host = host;
    this.transcript = path.join(project.world.home, `${session}.jsonl`);
  }

  /** @param {string} prompt */
  start(prompt) {
    const started = this.fire("SessionStart", { source: "startup" });
    this.brief = started && JSON.parse(started).hookSpecificOutput.additionalContext;
    this.fire("UserPromptSubmit", { prompt });
    return this;
  }

  /**
   * @param {string} event
   * @param {object} [fields]
   */
  fire(event, fields) {
    const session = { session_id: this.session, cwd: this.root, transcript_path: this.transcript };
    const payload = JSON.stringify({ hook_event_name: event, ...session, ...fields });
    return this.run(BINARY, ["hook", "--agent", this.host], payload);
  }

  /**
   * Adds a record to the transcript.
   * @param {"user" | "assistant"} type
   * @param {string | object[]} content
   * @param {object} [fields]
   */
  transcribe(type, content, fields) {
    const record = { type, timestamp: new Date().toISOString(), message: { role: type, content }, ...fields };
    fs.appendFileSync(this.transcript, `${JSON.stringify(record)}\n`);
  }

  /**
   * @param {string} file
   * @param {string} text
   */
  writes(file, text) {
    this.write(file, text);
    const patch = `*** Begin Patch\n*** Update File: ${file}\n*** End Patch`;
    const call =
      this.host === "codex"
        ? { tool_name: "apply_patch", tool_input: { command: patch }, tool_response: "Exit code: 0\n" }
        : { tool_name: "Write", tool_input: { file_path: path.join(this.root, file) } };
    this.fire("PostToolUse", call);
  }

  /**
   * Runs a command for real, between its two hooks.
   * @param {string} command
   */
  runs(command) {
    const call = { tool_name: "Bash", tool_input: { command } };
    this.fire("PreToolUse", call);
    this.fire("PostToolUse", { ...call, tool_response: { stdout: this.run("sh", ["-c", command]), stderr: "" } });
  }

  /** @param {string} text */
  answers(text) {
    this.fire("Stop", { last_assistant_message: text });
  }

  /** @param {Date} resets */
  hitsLimit(resets) {
    const quotaLimits = { resetsAt: Math.floor(resets.getTime() / 1000) };
    this.transcribe("assistant", "Limit reached", { isApiErrorMessage: true, error: "rate_limit", quotaLimits });
    this.fire("StopFailure", { error: "rate_limit" });
  }

  /**
   * Moves all that it has done so far into the past.
   * @param {number} minutes
   */
  age(minutes) {
    const projects = path.join(this.world.home, "data/projects");
    const trails = fs.readdirSync(projects).map((id) => path.join(projects, id, "trails", `${this.session}.jsonl`));
    const trail = trails.find((file) => fs.existsSync(file)) ?? "";
    const earlier = (/** @type {string | Date} */ time) => new Date(new Date(time).getTime() - minutes * 60_000);
    const heartbeat = earlier(fs.statSync(trail).mtime);
    const moved = fs.readFileSync(trail, "utf8").replace(/(?<="at":")[^"]+/g, (at) => earlier(at).toISOString());
    fs.writeFileSync(trail, moved);
    fs.utimesSync(trail, heartbeat, heartbeat);
  }
}
