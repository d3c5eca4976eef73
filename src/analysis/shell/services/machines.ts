// Commands that change another host, a database, this machine's packages or its processes.
import type { Destruction } from "../../../model/effect.js";
import { abridge } from "../../../model/text.js";
import { possibly, valueMark } from "../../../programs/destruction.js";
import { type GivenOption, hasOption, type Invocation, optionsNamed, valuesOf } from "../../../programs/invocation.js";
import { dataLossesIn, UNSEEN_STATEMENTS } from "../../../programs/readers/data-loss.js";
import { HOLDS_CREDENTIALS, oddSettingOf } from "../../../programs/readers/sql.js";
import { optionText, type Resolver, type Text, UNKNOWN } from "./surroundings.js";

/** Settings of ssh that choose no other host, and hand nothing over. */
const PLAIN_SETTING =
  /^(?:BatchMode|Connect\w+|ServerAlive\w+|StrictHostKeyChecking|LogLevel|IdentitiesOnly|IdentityFile|Port|PasswordAuthentication|PreferredAuthentications|RequestTTY|UserKnownHostsFile[= ]\/dev\/null$)\b/i;

export const resolveLogin: Resolver = (call) => {
  const isShell = call.program.reader === "ssh";
  const remotes = isShell ? call.operands.slice(0, 1) : call.operands.filter(({ text }) => /^[^/]*:/.test(text));
  const forwards = isShell && hasOption(call, "-A", "-D", "-L", "-R", "-W", "-w", "-X", "-Y", "-I");
  const settings = call.argv[0]?.text === "rsync" ? [] : valuesOf(call, "-o");
  const isPlain =
    !forwards &&
    !call.hiddenOption &&
    !hasOption(call, "-F", "-J", "-S", "--rsh", "--rsync-path") &&
    settings.every((word) => word.kind === "known" && PLAIN_SETTING.test(word.text));
  const changes = remotes.map((word) => {
    const address = word.kind === "unknown" ? (/^[^/]*:/.exec(word.prefix)?.[0] ?? "") : word.text;
    const [, user = isShell ? optionText(call, "-l") : "", host] =
      /^(?:ssh:\/\/)?(?:([^@/]+)@)?([\w.-]+)(?::|$)/.exec(address) ?? [];
    if (!isPlain || host === undefined || user === UNKNOWN) return {};
    const action = isShell ? (call.operands.length > 1 ? "Run a command on" : "Log in to") : "Copy files to or from";
    return { name: [`${user === "root" ? "root@" : ""}${host.toLowerCase()}`], says: `${action} ${host}` };
  });
  return { changes };
};

export const lossesInText = (text: Text): Destruction[] =>
  text === UNKNOWN
    ? [possibly(UNSEEN_STATEMENTS)]
    : dataLossesIn(text ?? "").map(({ loses }) => ({ loses, marks: [] }));

/** A client's own commands, and SQL that reaches files or programs. */
const LEAVES_DATABASE =
  /\\(?![dlx]\w*\+?(?:\s|$)|[nt'"\\])|^\s*(?:system|source|tee|pager|use|connect)\b|\b(?:program|outfile|dumpfile|infile|load_file|pg_read_\w+|lo_(?:im|ex)port|dblink|alter\s+system)\b/im;

export const resolveDatabase: Resolver = (call, here) => {
  const [program = ""] = call.argv.map(({ text }) => text);
  const files = optionsNamed(call, "--file").map((option): { option: GivenOption; text: Text } => ({
    option,
    text: option.value && here.file(option.value),
  }));
  const given = valuesOf(call, "--command", "--execute", "--query", "--eval").map(({ text }) => text);
  const input = given.length + files.length > 0 ? undefined : here.input;
  const destroys = [
    ...lossesInText(input),
    ...files.flatMap(({ option, text }) =>
      lossesInText(text).map((loss) => (loss.unsure ? loss : { ...loss, marks: [valueMark(option)] })),
    ),
  ];
  const texts = [...given, input, ...files.map(({ text }) => text)].filter((text) => typeof text === "string");
  const isPlain = texts.every(
    (text) => !LEAVES_DATABASE.test(text) && !(/^\s*select/i.test(text) && HOLDS_CREDENTIALS.test(text.toLowerCase())),
  );
  const address = databaseOf(call, (name) => here.variable(name));
  const says = address && `Run ${program} on the database ${address}`;
  const isKnown =
    address !== undefined &&
    isPlain &&
    !oddSettingOf(call) &&
    !call.hiddenOption &&
    call.options.every(({ unlisted }) => !unlisted);
  return { changes: [{ name: isKnown ? [program, address] : undefined, says }], destroys };
};

/** `host:port/name`, with what the client would take for the parts that are not given. */
function databaseOf(call: Invocation, variable: (name: string) => Text): string | undefined {
  const isRedis = call.program.reader === "redis";
  if (!isRedis && call.program.reader !== "sql-client") return undefined;
  const fromEnvironment = (name: string): Text => (call.argv[0]?.text === "psql" ? variable(name) : undefined);
  const operand = isRedis ? undefined : call.operands[0];
  const name =
    optionText(call, "--dbname", "--database", ...(isRedis ? ["-u", "-n"] : [])) ??
    (operand && (operand.kind === "known" ? operand.text : UNKNOWN)) ??
    fromEnvironment("PGDATABASE") ??
    "default";
  const host = optionText(call, "-h") ?? fromEnvironment("PGHOST") ?? "localhost";
  const port = optionText(call, isRedis ? "-p" : "--port") ?? fromEnvironment("PGPORT");
  if (name === UNKNOWN || host === UNKNOWN || port === UNKNOWN || /=|\?/.test(name.replace(/\?sslmode=[\w-]+$/, "")))
    return undefined;
  const url = /^\w+:\/\/(?:.*@)?([^?]*)/.exec(name)?.[1];
  return (url ?? `${host}${port === undefined ? "" : `:${port}`}/${name}`).replace(/^127\.0\.0\.1\b/, "localhost");
}

const INSTALLS = /^(?:install|add|update|reinstall)$/;

/** Named packages from the configured sources. A file, an address or a setting could be any code, run as root. */
export const resolvePackages: Resolver = (call) => {
  const program = call.argv[0]?.text.replace(/^apt(?:-get|itude)$/, "apt") ?? "";
  const words = [...call.subcommand, ...call.operands.map(({ text }) => text)];
  const isPacman = program === "pacman" && hasOption(call, "-S", "--sync");
  if (!isPacman && !INSTALLS.test(words[0] ?? "")) return undefined;
  const packages = isPacman ? words : words.slice(1);
  const isPlain =
    call.operands.every(({ kind }) => kind === "known") &&
    packages.every((name) => /^\w[\w@+.:=~*-]*(?<!-|\.deb|\.rpm|\.apk|\.snap|\.rb|\.json)$/.test(name)) &&
    call.options.every(({ names }) =>
      names.some((name) =>
        /^(?:-[yqSu]|-qq|--(?:yes|assume-yes|quiet|no-install-\w+|no-cache|noconfirm|needed|cask|formula))$/.test(name),
      ),
    );
  const says =
    packages.length > 0 ? `Install ${packages.join(", ")} on this machine` : "Update this machine's list of packages";
  return { changes: [isPlain ? { name: [program, "install"], says } : {}] };
};

const MAX_NAMED_PROCESSES = 8;

/** A process id never comes again, so no rule is made of it. */
export const resolveKill: Resolver = ({ operands }) => {
  const ids = operands.map(({ text }) => text);
  if (ids.length === 0 || ids.length > MAX_NAMED_PROCESSES || !ids.every((id) => /^\d+$/.test(id)))
    return { changes: [{}] };
  const { stdout } = process
    .getBuiltinModule("node:child_process")
    .spawnSync("/bin/ps", ["-o", "pid=", "-o", "args=", "-p", ids.join(",")], {
      encoding: "utf8",
      timeout: 1000,
      env: {},
    });
  const names = ids.map((id) => {
    const line = new RegExp(`^ *${id} +(.+)`, "m").exec(stdout ?? "")?.[1];
    const words = line
      ?.split(" ")
      .filter((word, index, all) => !all.slice(0, index + 1).some((each) => /^-|[=:]/.test(each)) && word);
    return words?.length ? `${id} (${abridge(words.slice(0, 3).join(" "), 80)})` : id;
  });
  return { changes: [{ says: `Signal the process${ids.length > 1 ? "es" : ""} ${names.join(", ")}` }] };
};
