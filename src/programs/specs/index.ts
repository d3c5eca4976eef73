import type { ProgramSpec } from "../spec.js";
import { administration } from "./administration.js";
import { archives } from "./archives.js";
import { cloud } from "./cloud/index.js";
import { containers } from "./containers.js";
import { credentials } from "./credentials.js";
import { data } from "./data.js";
import { disks } from "./disks.js";
import { files } from "./files.js";
import { forges } from "./forges.js";
import { git } from "./git.js";
import { interpreters } from "./interpreters.js";
import { javascript } from "./javascript.js";
import { jj } from "./jj.js";
import { listing } from "./listing.js";
import { machine } from "./machine.js";
import { macos } from "./macos.js";
import { network } from "./network.js";
import { processes } from "./processes.js";
import { python } from "./python.js";
import { searching } from "./searching.js";
import { text } from "./text.js";
import { toolchains } from "./toolchains.js";
import { wrappers } from "./wrappers.js";

/** The commonest first, since a look-up scans them in order. */
export const families: readonly (readonly ProgramSpec[])[] = [
  git,
  text,
  searching,
  files,
  listing,
  wrappers,
  javascript,
  forges,
  jj,
  network,
  toolchains,
  interpreters,
  python,
  machine,
  processes,
  archives,
  containers,
  cloud,
  data,
  credentials,
  disks,
  administration,
  macos,
];
