import type { ProgramSpec } from "../spec.js";
import { archives } from "./archives.js";
import { cloud } from "./cloud.js";
import { containers } from "./containers.js";
import { credentials } from "./credentials.js";
import { data } from "./data.js";
import { disks } from "./disks.js";
import { files } from "./files.js";
import { forges } from "./forges.js";
import { git } from "./git.js";
import { javascript } from "./javascript.js";
import { jj } from "./jj.js";
import { machine } from "./machine.js";
import { network } from "./network.js";
import { python } from "./python.js";
import { text } from "./text.js";
import { toolchains } from "./toolchains.js";
import { wrappers } from "./wrappers.js";

/** The commonest first, since a look-up scans them in order. */
export const families: readonly (readonly ProgramSpec[])[] = [
  git,
  text,
  files,
  wrappers,
  javascript,
  forges,
  jj,
  network,
  toolchains,
  python,
  machine,
  archives,
  containers,
  cloud,
  data,
  credentials,
  disks,
];
