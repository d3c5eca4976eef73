import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { startDaemon } from "../support/daemon.js";
import { makeScratch } from "../support/scratch.js";

test("a machine joins over TLS, and only where it believes the certificate", async () => {
  const [server, laptop] = [makeScratch(), makeScratch()];
  const [cert, key] = [join(server.root, "cert.pem"), join(server.root, "key.pem")];
  const subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"];
  execFileSync("openssl", ["req", "-x509", "-newkey", "ed25519", "-nodes", "-out", cert, "-keyout", key, ...subject], {
    stdio: "pipe",
  });
  const daemon = await startDaemon(server, ["--tls-cert", cert, "--tls-key", key]);
  onTestFinished(async () => {
    await daemon.stop();
    await vi.waitUntil(() => !existsSync(join(laptop.stateDir, "courier.lock")), 20_000);
    server.remove();
    laptop.remove();
  });

  const joining = ["join", daemon.url, "--token", daemon.agentToken];
  expect(daemon.url).toMatch(/^https:/);
  expect(laptop.sallyport(joining).stderr).toMatch(/self.signed/);
  expect(laptop.sallyport([...joining, "--ca", cert]).status).toBe(0);
  expect(laptop.sallyport(["check", "--", "touch new.txt"]).status).toBe(0);
  expect(laptop.sallyport(["leave"]).status).toBe(0);
});
