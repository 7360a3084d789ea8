// Written by `crumbs setup` (format 1), which replaces any change. `crumbs uninstall` removes it.
//
// Passes OpenCode's events to `crumbs hook`, and its answers to the model.

import { execFile } from "node:child_process";

const PROGRAM = "crumbs";
const TIMEOUT_MS = 10_000;

/**
 * @typedef {object} Session
 * @property {string} [parent] The session that started this one as a subagent.
 * @property {boolean} [isNew]
 * @property {boolean} [started]
 * @property {boolean} [answering]
 * @property {string} [lastWords]
 * @property {string} [summaryID] The message in which the model writes a compaction's summary.
 * @property {string} [undone] The first message that the user has undone, and can still redo.
 * @property {string} [held] What to say with the next prompt, since no stop can be held.
 * @property {Promise<string | undefined>} [brief] The brief since the last compaction.
 *
 * @typedef {{additionalContext?: string, permissionDecisionReason?: string, reason?: string}} Answer
 */

/**
 * Never fails: without the program, or without an answer, OpenCode just goes on.
 * @param {object} payload
 * @returns {Promise<Answer>}
 */
function callHook(payload) {
  const env = { ...process.env, CRUMBS_HOST_PID: String(process.pid) };
  const options = { env, timeout: TIMEOUT_MS, windowsHide: true };
  return new Promise((resolve) => {
    const child = execFile(PROGRAM, ["hook", "--agent", "opencode"], options, (_, output) => resolve(output));
    child.stdin?.on("error", () => {});
    child.stdin?.end(JSON.stringify(payload));
  })
    .then(JSON.parse)
    .then((answer) => answer.hookSpecificOutput ?? answer)
    .catch(() => ({}));
}

/** @type {import("@opencode-ai/plugin").Plugin} */
export const Crumbtrail = async ({ directory }) => {
  // The user's copy of this file and a project's run in one process, and one is enough.
  const turn = Symbol.for(`crumbtrail ${directory}`);
  if (Reflect.has(globalThis, turn)) return {};
  Reflect.set(globalThis, turn, true);

  /** @type {Map<string, Session>} */
  const sessions = new Map();
  /** OpenCode does not wait for `event`, so this keeps the calls in order. */
  let queue = Promise.resolve(/** @type {Answer} */ ({}));

  /** @param {string} id */
  function session(id) {
    const known = sessions.get(id) ?? {};
    sessions.set(id, known);
    return known;
  }

  /** @type {(id: string) => string} */
  const root = (id) => {
    const { parent } = session(id);
    return parent ? root(parent) : id;
  };

  /** @type {(event: string, id: string, fields?: object) => Promise<Answer>} */
  const send = (event, id, fields) => {
    const who = { session_id: root(id), agent_id: session(id).parent && id };
    const payload = { hook_event_name: event, ...who, cwd: directory, ...fields };
    queue = queue.then(() => callHook(payload));
    return queue;
  };

  /** @type {(id: string, event: string | null, fields?: object) => Promise<void>} */
  const endTurn = async (id, event, fields) => {
    const state = session(id);
    if (!state.answering) return;
    state.answering = false;
    if (event) state.held = (await send(event, id, fields)).reason;
  };

  return {
    async "chat.message"({ sessionID: id }, { message, parts }) {
      const state = session(id);
      const { providerID: provider, modelID: model } = message.model;
      const said = [];
      if (!state.started) {
        state.started = true;
        const event = state.parent ? "SubagentStart" : "SessionStart";
        const source = state.isNew ? "startup" : "resume";
        said.push((await send(event, id, { source })).additionalContext);
      }
      if (!state.parent) {
        const typed = parts.flatMap((part) => (part.type === "text" && !part.synthetic ? part.text : []));
        const prompt = { prompt: typed.join("\n"), message_id: message.id, provider, model };
        const answer = await send("UserPromptSubmit", id, prompt);
        said.push(state.held, answer.additionalContext);
        Object.assign(state, { answering: true, held: undefined, lastWords: undefined });
      }
      const text = said.filter(Boolean).join("\n");
      const last = parts.at(-1);
      if (text && last) {
        // Parts are kept in the order of their ids.
        const place = { id: `${last.id}c`, sessionID: id, messageID: message.id };
        parts.push({ ...place, type: "text", text, synthetic: true });
      }
    },

    async "experimental.chat.system.transform"({ sessionID: id }, { system }) {
      const brief = id && (await session(id).brief);
      // Some providers take only one system message.
      if (brief) system.push([system.pop(), brief].filter(Boolean).join("\n\n"));
    },

    async "tool.execute.before"({ tool, sessionID: id, callID }, { args }) {
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
      const refusal = (await send("PreToolUse", id, call)).permissionDecisionReason;
      if (refusal) throw new Error(refusal);
      // Nothing else tells the MCP server which session is calling.
      if (tool.startsWith("crumbtrail_")) args.session = root(id);
    },

    async "tool.execute.after"({ tool, sessionID: id, callID, args }, result) {
      const call = { tool_name: tool, tool_input: args, tool_use_id: callID };
      const outcome = { exit: result?.metadata?.exit, output: result?.output, answers: result?.metadata?.answers };
      const answer = await send("PostToolUse", id, { ...call, tool_response: outcome });
      if (answer.additionalContext) result.output += `\n\n${answer.additionalContext}`;
    },

    async "shell.env"({ sessionID: id }, { env }) {
      if (id) env.OPENCODE_SESSION_ID = root(id);
    },

    async "experimental.text.complete"({ sessionID: id, messageID }, { text }) {
      const state = session(id);
      const role = messageID === state.summaryID ? "summary" : "assistant";
      if (role === "assistant") state.lastWords = text;
      if (!state.parent) await send("Message", id, { role, text });
    },

    async event({ event: { type, properties } }) {
      if (type === "session.created") {
        Object.assign(session(properties.info.id), { isNew: true, parent: properties.info.parentID });
      } else if (type === "session.updated") {
        session(properties.info.id).undone = properties.info.revert?.messageID;
      } else if (type === "message.removed" && properties.messageID === session(properties.sessionID).undone) {
        await send("Rewind", properties.sessionID, { message_id: properties.messageID });
      } else if (type === "message.updated" && properties.info.summary === true) {
        session(properties.info.sessionID).summaryID = properties.info.id;
      } else if (type === "session.compacted") {
        const answer = send("SessionStart", properties.sessionID, { source: "compact" });
        const brief = answer.then(({ additionalContext }) => additionalContext);
        Object.assign(session(properties.sessionID), { brief, started: true, lastWords: undefined });
      } else if (type === "session.idle") {
        const { lastWords, parent } = session(properties.sessionID);
        if (parent) await send("Message", parent, { role: "subagent", text: lastWords });
        await endTurn(properties.sessionID, "Stop", { last_assistant_message: lastWords });
      } else if (type === "session.error" && properties.sessionID && properties.error) {
        const { name, data } = properties.error;
        // After an overflow, OpenCode compacts and goes on.
        if (String(name) === "ContextOverflowError") return;
        const status = "statusCode" in data ? data.statusCode : undefined;
        const event = name === "MessageAbortedError" ? null : "StopFailure";
        await endTurn(properties.sessionID, event, { status });
      }
    },

    async dispose() {
      Reflect.deleteProperty(globalThis, turn);
      for (const [id, { started, parent }] of sessions) {
        if (started && !parent) send("SessionEnd", id);
      }
      await queue;
    },
  };
};
