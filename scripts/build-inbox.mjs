// Builds the inbox page into dist/inbox/, which the daemon serves as it is.
import { build } from "esbuild";

export const buildInbox = () =>
  build({
    metafile: true,
    entryPoints: [
      { in: "src/inbox/main.tsx", out: "app" },
      { in: "src/inbox/styles/index.css", out: "app" },
      { in: "src/inbox/index.html", out: "index" },
    ],
    loader: { ".html": "copy" },
    outdir: "dist/inbox",
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome111", "firefox115", "safari16.4"],
    logLevel: "warning",
  });
