#!/usr/bin/env node
// Starts the native binary from the package for this platform. Agents never come through here:
// `crumbs setup` wires them to the binary itself.

import { spawnSync } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";

const name = `crumbtrail-${process.platform}-${process.arch}`;

/** @returns {string | undefined} */
function locate() {
  try {
    return createRequire(import.meta.url).resolve(`${name}/crumbs${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    return undefined;
  }
}

/** @returns {number} */
function main() {
  const binary = locate();
  if (!binary) {
    console.error(`error: the package ${name}, which holds the program, is not installed`);
    console.error("hint: install with optional dependencies, or use `cargo install crumbtrail` on another platform");
    return 1;
  }
  // Ctrl-C reaches the child too, which decides what to do about it.
  process.on("SIGINT", () => {});
  const { status, signal, error } = spawnSync(binary, process.argv.slice(2), { stdio: "inherit" });
  if (error) console.error(`error: cannot start ${binary}: ${error.message}`);
  return status ?? (signal ? 128 + constants.signals[signal] : 1);
}

process.exitCode = main();
