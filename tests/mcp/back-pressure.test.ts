import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { BIN, makeScratch } from "../support/scratch.js";
import { eventually } from "./harness.js";

const TOTAL = 800;

test.each(["stdio", "http"])(
  "a server on %s is read no faster than the client reads, and nothing is lost",
  async (kind) => {
    const scratch = makeScratch();
    onTestFinished(scratch.remove);
    function start(args) {
      const child = spawn(process.execPath, args, { cwd: scratch.project, env: scratch.env });
      onTestFinished(() => void child.kill("SIGKILL"));
      return child;
    }
    const countFile = join(scratch.root, "count");
    const server = [join(import.meta.dirname, "servers/flood.mjs"), countFile, String(TOTAL), kind];
    const target =
      kind === "http"
        ? ["--url", ...(await once(createInterface(start(server).stdout), "line"))]
        : ["--", process.execPath, ...server];
    const proxy = start([BIN, "mcp", "--name", "flood", ...target]);
    proxy.stdin.write('{"jsonrpc":"2.0","id":1,"method":"ping"}\n');

    const sent = () => Number(readFileSync(countFile, "utf8"));
    await eventually(async () => {
      const before = sent();
      await sleep(500);
      expect(sent()).toBe(before || 1);
    });
    expect(sent()).toBeLessThan(TOTAL / 2);

    let count = 0;
    for await (const line of createInterface(proxy.stdout)) {
      const { params, result } = JSON.parse(line);
      if (result) break;
      expect(params.count).toBe(++count);
    }
    expect(count).toBe(TOTAL);
  },
);
