// A scratch home with projects in it, and the processes and the browser that look at them.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { chromium } from "playwright-core";

/** @typedef {import("node:child_process").ChildProcessWithoutNullStreams} Child */

const BINARY = path.resolve(
  process.env.CRUMBS_BINARY ?? path.join(import.meta.dirname, "../../../target/debug/crumbs"),
);

/** Starts the Chromium that `CHROMIUM` names, or the first one on the path. */
export function launchBrowser() {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const names = ["chromium", "chromium-browser", "google-chrome"];
  const candidates = names.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? candidates.find((file) => fs.existsSync(file));
  if (!executablePath) throw new Error("no Chromium found; set CHROMIUM");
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
   * Plays an agent's side of the hooks, from its start to its first request.
   * @param {"claude" | "codex"} host
   * @param {string} session
   * @param {string} prompt
   */
  agent(host, session, prompt) {
    const shell = new Project(this.world, this.root, session);
    /** @type {(event: string, fields?: object) => string} */
    const fire = (event, fields) => {
      const payload = { hook_event_name: event, session_id: session, cwd: this.root, ...fields };
      return shell.run(BINARY, ["hook", "--agent", host], JSON.stringify(payload));
    };
    const started = fire("SessionStart", { source: "startup" });
    fire("UserPromptSubmit", { prompt });
    /** @type {string} */
    const brief = started && JSON.parse(started).hookSpecificOutput.additionalContext;
    return Object.assign(shell, { fire, brief });
  }
}
