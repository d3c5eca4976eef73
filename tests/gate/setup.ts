import { afterEach, beforeEach } from "vitest";
import { createGate } from "../../src/index.js";
import { makeScratch } from "../support/scratch.js";

export const bash = (command, rest = {}) => ({ tool: "Bash", input: { command, ...rest } });
export const read = (file_path) => ({ tool: "Read", input: { file_path } });
export const write = (file_path, content = "text\n") => ({ tool: "Write", input: { file_path, content } });
export const deploy = (target = "staging") => ({ tool: "deploy", input: { target } });
export const note = (text = "hello") => ({ tool: "note", input: { text } });
export const get = (url) => ({ tool: "get", input: { url } });

/** A fresh scratch project for each test, and gates in it whose tools only log that they ran. */
export function useGates() {
  const world = { scratch: undefined, ran: [], open, ledger };
  let gates = [];

  async function open(options = {}) {
    const { project, stateDir, env } = world.scratch;
    const gate = await createGate({ cwd: project, home: stateDir, env, sandbox: "off", ...options });
    const run = (input) => {
      world.ran.push(input);
      return "ok";
    };
    gate.register({ name: "deploy", tier: "full-access", run });
    gate.register({ name: "note", tier: "read-only", run });
    gate.register({ name: "get", effects: ({ url }) => [{ kind: "fetch", url }], run });
    gates.push(gate);
    return gate;
  }

  function ledger() {
    const lines = world.scratch.sallyport(["log", "--json"]).stdout.split("\n");
    return lines.filter(Boolean).map((line) => JSON.parse(line));
  }

  beforeEach(() => {
    world.scratch = makeScratch();
    world.ran = [];
  });
  afterEach(async () => {
    await Promise.all(gates.map((gate) => gate.close()));
    gates = [];
    world.scratch.remove();
  });
  return world;
}

/** An approver that gives these answers in turn, and keeps what it was asked. */
export function scripted(...answers) {
  const asked = [];
  const approver = async (request) => answers[Math.min(asked.push(request), answers.length) - 1];
  return Object.assign(approver, { asked });
}

/** An approver whose questions stay open until the test answers them. */
export function manual() {
  const questions = [];
  const approver = (request, { signal }) => new Promise((answer) => questions.push({ request, signal, answer }));
  return Object.assign(approver, { questions });
}

export const PATIENT = { timeout: 60_000, interval: 10 };
