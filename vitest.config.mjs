import { availableParallelism } from "node:os";
import { defineConfig } from "vitest/config";
import { MAC_BIN } from "./tests/support/mac/setup.js";

const slow = { testTimeout: 120_000, hookTimeout: 120_000 };

export default defineConfig({
  test: {
    // Tests mostly wait for the processes that they start, so no core needs to be kept free.
    maxWorkers: availableParallelism(),
    projects: [
      // Needs only Node, bash and git.
      {
        test: {
          name: "unit",
          include: ["tests/**/*.test.ts"],
          exclude: ["tests/{long,system,workflows,e2e}/**"],
          // The source is loaded once for each worker, and not again for each file.
          isolate: false,
          unstubEnvs: true,
          ...slow,
        },
      },
      // The same needs, and minutes of time: differential runs, large inputs and races.
      { test: { name: "long", include: ["tests/long/**/*.test.ts"], testTimeout: 600_000, hookTimeout: 120_000 } },
      // Needs bubblewrap, PostgreSQL, Chromium and a few toolchains.
      { test: { name: "system", include: ["tests/system/**/*.test.ts"], exclude: ["tests/system/macos/**"], ...slow } },
      // The same needs. It runs a copy of the package that takes this machine for a Mac, on Linux's tests too.
      {
        test: {
          name: "macos",
          include: ["tests/system/macos/*.test.ts", "tests/system/sandbox/{clients,git-tools}.test.ts"],
          globalSetup: "tests/support/mac/setup.js",
          env: { SALLYPORT_TEST_BIN: MAC_BIN },
          ...slow,
        },
      },
      // Plays real projects with and without Sallyport. Needs their toolchains, and the npm registry.
      {
        test: { name: "workflows", include: ["tests/workflows/*.test.ts"], testTimeout: 900_000, hookTimeout: 120_000 },
      },
      // Drives the real agent CLIs against mock models.
      { test: { name: "e2e", include: ["tests/e2e/*.test.ts"], ...slow } },
    ],
  },
});
