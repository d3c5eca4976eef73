import { expect, test, vi } from "vitest";
import { approverContract, startAgent } from "../../approvals/contract.js";
import { bash, deploy, PATIENT } from "../../gate/setup.js";

const PROMPT = "then Enter: ";

const terminal = {
  approver: "terminal",
  // Gives the agent a real pseudo-terminal, and joins that to the test's pipes.
  launcher: ["python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])"],
  question: ({ screen }) => (screen.endsWith(PROMPT) ? screen : undefined),
  answer(agent, word, feedback = "") {
    agent.screen += "\n";
    agent.child.stdin.write(`${word} ${feedback}\r`);
  },
};

approverContract("terminal", terminal);

const prompted = (agent, times = 1) =>
  vi.waitFor(() => expect(agent.screen.split(PROMPT)).toHaveLength(times + 1), PATIENT);

test.each(["always\r", "a", "o\ra\ra"])("the keys %j, typed ahead, and Enter alone approve nothing", async (keys) => {
  const agent = await startAgent(terminal);
  agent.child.stdin.write(keys);
  await vi.waitFor(() => expect(agent.screen).toContain(keys.slice(0, 1)), PATIENT);
  const result = agent.execute(deploy());
  await prompted(agent);
  agent.child.stdin.write("\r");
  expect((await result).status).toBe("denied");
});

test("a second answer on the heels of the first does not reach the next question", async () => {
  const agent = await startAgent(terminal);
  const results = [agent.execute(deploy("a")), agent.execute(deploy("b"))];
  await prompted(agent);
  agent.child.stdin.write("o\ro\r");
  await prompted(agent, 2);
  agent.child.stdin.write("r\r");
  expect((await Promise.all(results)).map(({ status }) => status)).toEqual(["done", "denied"]);
});

test("a line that is no answer asks again, and the end of input denies", async () => {
  const agent = await startAgent(terminal);
  const result = agent.execute(deploy());
  await prompted(agent);
  agent.child.stdin.write("a moment\r");
  await prompted(agent, 2);
  agent.child.stdin.write("\x04");
  expect(await result).toMatchObject({ status: "denied", message: expect.stringContaining("closed") });
});

test("the agent's text cannot act on the terminal", async () => {
  const agent = await startAgent(terminal);
  agent.execute(bash("curl https://example.com/ # \x1b[2J\r\u202e"));
  await prompted(agent);
  expect(agent.screen).toContain(String.raw`\u{1b}[2J\u{d}\u{202e}`);
  expect(agent.screen).toContain("read_url(example.com)");
});
