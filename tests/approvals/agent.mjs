// An application with one gate, which a test drives over IPC. It has a process of its own, so that it can have a terminal.
import { createGate } from "../../dist/index.js";

const { approver, timeoutMs, policy } = JSON.parse(process.argv[2]);
let answer;
let abort;

function callback(request, { signal }) {
  process.send({ shown: JSON.stringify(request) });
  signal.addEventListener("abort", () => process.send({ shown: null }));
  return new Promise((resolve) => {
    answer = resolve;
  });
}

const gate = await createGate({
  approver: approver === "callback" ? callback : approver,
  approvalTimeoutMs: timeoutMs,
  policy,
});
gate.register({ name: "deploy", tier: "full-access", run: () => "deployed" });
gate.register({ name: "note", tier: "read-only", run: () => "noted" });
gate.register({ name: "wipe", run: () => "wiped" });

process.on("message", async (message) => {
  if (message.answer) answer(message.answer);
  if (message.cancel) abort.abort();
  if (message.close) await gate.close();
  if (!message.call) return;
  abort = new AbortController();
  process.send({ result: await gate.execute(message.call, { signal: abort.signal, waitMs: timeoutMs }) });
});
process.send({ ready: true });
