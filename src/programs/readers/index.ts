import type { ReaderName } from "../spec.js";
import type { Reader } from "./addition.js";
import { readApi } from "./api.js";
import { readCompressor, readTar, readUnzip, readZip } from "./archive.js";
import { readAwk } from "./awk.js";
import { readAws, readAzure, readBucketCopy, readInspect } from "./cloud.js";
import { readContainer, readKubernetes } from "./containers.js";
import { readChmod, readDate, readPrintenv, readTest } from "./coreutils.js";
import { readDatabaseShell, readRedis } from "./data-loss.js";
import { readDd, readDevice } from "./devices.js";
import { readFind } from "./find.js";
import { readYq } from "./jq.js";
import { readCurl, readLookup, readSocket, readSsh, readWget } from "./network.js";
import { readKill, readPs, readTmux } from "./processes.js";
import { readFd, readGrep, readRipgrep } from "./search.js";
import { readSed } from "./sed.js";
import { readSqlClient, readSqlite } from "./sql.js";
import { readCopy, readLink, readMove, readRemoteCopy } from "./transfer.js";
import {
  readAfterDashes,
  readEnv,
  readInterpreter,
  readPackageRunner,
  readShell,
  readSudo,
  readWorkspace,
  readXargs,
} from "./wrappers.js";

export const readers: Readonly<Record<ReaderName, Reader>> = {
  "after-dashes": readAfterDashes,
  api: readApi,
  awk: readAwk,
  aws: readAws,
  azure: readAzure,
  "bucket-copy": readBucketCopy,
  chmod: readChmod,
  compressor: readCompressor,
  container: readContainer,
  "database-shell": readDatabaseShell,
  kubernetes: readKubernetes,
  redis: readRedis,
  copy: readCopy,
  curl: readCurl,
  date: readDate,
  dd: readDd,
  device: readDevice,
  env: readEnv,
  fd: readFd,
  find: readFind,
  grep: readGrep,
  inspect: readInspect,
  interpreter: readInterpreter,
  kill: readKill,
  link: readLink,
  lookup: readLookup,
  move: readMove,
  "package-runner": readPackageRunner,
  printenv: readPrintenv,
  ps: readPs,
  "remote-copy": readRemoteCopy,
  ripgrep: readRipgrep,
  sed: readSed,
  shell: readShell,
  socket: readSocket,
  "sql-client": readSqlClient,
  sqlite: readSqlite,
  ssh: readSsh,
  sudo: readSudo,
  tar: readTar,
  test: readTest,
  tmux: readTmux,
  unzip: readUnzip,
  wget: readWget,
  workspace: readWorkspace,
  xargs: readXargs,
  yq: readYq,
  zip: readZip,
};
