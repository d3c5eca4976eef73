// Masks the output of a job that has outlived its command. Descriptor 3 says what to mask.
import { readFileSync } from "node:fs";
import { writeAll } from "../platform/write-all.js";
import { passMasked } from "./outputs.js";

const masked = JSON.parse(readFileSync(3, "utf8"));
passMasked(
  process.stdin,
  () => masked,
  (bytes) => writeAll(1, bytes) || process.exit(),
);
