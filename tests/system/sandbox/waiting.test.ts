import { expect, test } from "vitest";
import { shellQuote } from "../../../src/model/text.js";
import { BIN } from "../../support/scratch.js";
import { hooked, node, PATIENT } from "../hooked.js";
import { server, workplace } from "./harness.js";

/** Counts its own starts, and fetches twice. */
const client = (url) =>
  node(`fs.appendFileSync("starts", "x");
    const get = () => fetch("${url}").then((r) => r.text(), () => "refused").then(console.log);
    get().then(get)`);

const inInbox = () => hooked(undefined, { init: ["--ask", "inbox"] });

async function question(place) {
  const pending = async () =>
    (await place.sallyport(["pending", "--json"])).stdout.trim().split("\n").filter(Boolean).flatMap(JSON.parse);
  await expect.poll(pending, PATIENT).toHaveLength(1);
  return { ...(await pending())[0], pending };
}

test("a connection to a local port waits for the inbox, and once is for that command alone", async () => {
  const place = await inInbox();
  const { url, port, counts } = await server();
  const running = await place.startBash(client(url));
  const asked = await question(place);
  expect(asked).toMatchObject({ session: "session-1", rules: [`write_url(localhost:${port})`] });
  expect(counts.connections).toBe(0);
  await place.sallyport(["approve", asked.asking]);
  expect(await running.done).toMatchObject({ status: 0, stdout: "hello\nhello\n", stderr: "", context: undefined });
  expect(place.read("starts")).toBe("x");

  const again = await place.startBash(client(url));
  await place.sallyport(["reject", (await question(place)).asking]);
  expect(await again.done).toMatchObject({
    stdout: "refused\nrefused\n",
    context: expect.stringContaining(`write_url(localhost:${port})`),
  });
});

test("a request to a new host waits, and always saves its rule", async () => {
  const place = await inInbox();
  // The user's own proxy stands in for the rest of the network.
  const upstream = await server();
  const options = { env: { http_proxy: upstream.url } };
  const running = await place.startBash(client("http://api.test/"), options);
  const asked = await question(place);
  expect([asked.rules, upstream.requests]).toEqual([["read_url(api.test)"], []]);
  await place.sallyport(["approve", "--scope", "always", asked.asking]);
  expect((await running.done).stdout).toBe("hello\nhello\n");
  expect((await place.bash(client("http://api.test/"), options)).stdout).toBe("hello\nhello\n");
});

test("a denied port is put to nobody, and a question goes when its command does", async () => {
  const place = await inInbox();
  const [denied, other] = [await server(), await server()];
  place.policy({ rules: { deny: [`write_url(localhost:${denied.port})`] } });
  expect((await place.bash(client(denied.url))).stdout).toBe("refused\nrefused\n");
  const running = await place.startBash(
    node(`net.connect(${other.port}, "127.0.0.1"); setInterval(() => fs.existsSync("stop") && process.exit(), 50)`),
  );
  const { pending } = await question(place);
  place.write({ stop: "" });
  expect((await running.done).context).toContain(`write_url(localhost:${other.port})`);
  expect([await pending(), denied.counts, other.counts]).toEqual([[], { connections: 0 }, { connections: 0 }]);
});

test("sallyport run asks at its terminal, and the connection goes on", async () => {
  const place = workplace();
  const command = `node ${BIN} run -- ${shellQuote(client((await server()).url))}`;
  const { child, seen, done } = place.launch(["script", "-qec", command, "/dev/null"], { keepsInput: true });
  await expect.poll(() => seen.stdout, PATIENT).toContain("[o]nce");
  child.stdin.write("o\n");
  expect((await done).stdout).toMatch(/hello\s+hello/);
  expect(place.read("starts")).toBe("x");
});
