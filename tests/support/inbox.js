import { execFileSync } from "node:child_process";
import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";
import { startDaemon } from "./daemon.js";
import { makeScratch } from "./scratch.js";

export const PHONE = { viewport: { width: 375, height: 740 }, isMobile: true, hasTouch: true };
export const SMALL_PHONE = { ...PHONE, viewport: { width: 320, height: 640 } };
export const DESKTOP = { viewport: { width: 1200, height: 900 } };
export const PATIENT = { timeout: 60_000 };

export const button = (within, name) => within.getByRole("button", { name, exact: true });
export const region = (page, name) => page.getByRole("region", { name, exact: true });
/** Whether anything reaches past the screen, or past the panel, card or bar that it is in. */
export const overflows = (page) =>
  page.evaluate(
    () =>
      document.documentElement.scrollWidth > screen.width ||
      [...document.querySelectorAll(":is(.panel, .card, nav) :is(a, button, dt, h2, input, select)")].some(
        (each) =>
          each.getBoundingClientRect().right > each.closest(".panel, .card, nav").getBoundingClientRect().right + 1,
      ),
  );
export const show = (page, view) => page.getByRole("link", { name: view, exact: true }).click();

/** Resolves once a button takes clicks, without giving it one. */
export const armed = (locator) => expect.poll(() => locator.isEnabled(), PATIENT).toBe(true);

/** Starts a browser for a test file. Returns how a test gets a daemon of its own, and a page that is signed in to it. */
export async function inboxOpener() {
  const browser = await chromium.launch({
    executablePath: execFileSync("sh", ["-c", "command -v chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  });
  afterAll(() => browser.close());

  /** `scratch` is one that the test has made and removes. `cwd` is where the daemon starts. */
  return async (device = DESKTOP, { scratch: given, args = [], cwd } = {}) => {
    const scratch = given ?? makeScratch();
    const daemon = await startDaemon({ ...scratch, project: cwd?.(scratch) ?? scratch.project }, args);
    const context = await browser.newContext(device);
    context.setDefaultTimeout(PATIENT.timeout);
    const faults = [];
    const page = await context.newPage();
    page.on("pageerror", ({ message }) => faults.push(message));
    page.on("console", (line) => /Content.Security.Policy|Trusted/i.test(line.text()) && faults.push(line.text()));
    page.on("request", (request) => request.url().startsWith(daemon.url) || faults.push(request.url()));
    onTestFinished(async () => {
      await context.close();
      await daemon.stop();
      if (!given) scratch.remove();
      expect(faults).toEqual([]);
    });
    await page.goto(daemon.signInUrl);
    await page.getByText("Nothing is waiting").waitFor();
    const submit = (...actions) => daemon.agent("proposal.submit", { session: "s", actions });
    const submitAndWait = (...actions) => daemon.agent("proposal.submit", { session: "s", actions, waitMs: 100_000 });
    return { scratch, daemon, page, cards: page.getByRole("article"), submit, submitAndWait };
  };
}
