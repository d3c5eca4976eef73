import { isCode, type Part } from "../model/effect.js";
import { SallyportError } from "../model/errors.js";
import { shellQuote } from "../model/text.js";
import type { Finding } from "../model/verdict.js";
import { awaitsFetch } from "../policy/confinement.js";
import { isGitCommand } from "../policy/git-directory.js";
import type { Launch, Running } from "./backend.js";
import { entryCommand, makeDesk, type PartLine, removeDesk, writeScript } from "./git/line.js";
import type { Order } from "./order.js";
import { issueTicket, withdrawTicket, wrapperCommand } from "./tickets.js";
import { startUnconfined } from "./unconfined.js";

/** A part waits for those before it, however long they take. */
const PART_LIFETIME_MS = 24 * 60 * 60_000;
const BACKGROUND = /(?<![&|<>])&(?![&>])/;

/** A part is widened by its own effects and those asked for by `--with`, and by no other part's. */
const findingsOf = ({ findings }: Order, index: number): Finding[] =>
  findings.filter(({ effect }) => (effect.part ?? index) === index);

/** Code can swap a file for a link, or plant settings that a service's client obeys. Git is judged again anyway. */
const turnsOnDisk = ({ effect }: Finding): boolean =>
  /^(?:read|write|service-read|service-change)$/.test(effect.kind) && !isGitCommand(effect.command);

/** Whether what it leaves on disk could not be foreseen. */
const isUnforeseen = ({ effect }: Finding): boolean => isCode(effect) || awaitsFetch(effect);

function ticketFor(order: Order, { text }: Part, index: number): string {
  const part: Order = {
    ...order,
    script: text,
    confinement: { kind: "whole" },
    parts: undefined,
    findings: findingsOf(order, index),
  };
  return issueTicket({ order: part, inheritsDirectory: true }, PART_LIFETIME_MS);
}

/** Joins the parts of a line in a plain shell, where each contained part is a call to the wrapper. */
export async function startSplit(order: Order, launch: Launch): Promise<Running> {
  const { confinement, parts } = order;
  if (confinement.kind !== "split") throw new SallyportError("sandbox-failed", "The line has no parts.");
  const tickets: string[] = [];
  const desks: string[] = [];
  /** Bash that judges the part again, and puts our own `git` first on its `PATH`, where each is needed. */
  const prelude = (index: number): string => {
    const findings = findingsOf(order, index);
    const isStale = order.findings.some((finding) => (finding.effect.part ?? index) < index && isUnforeseen(finding));
    const text = isStale && findings.some(turnsOnDisk) ? parts?.[index]?.text : undefined;
    const isAttended = confinement.attended.includes(index);
    if (text === undefined && !isAttended) return "";
    const desk = makeDesk<PartLine>({ order: { ...order, findings }, text });
    desks.push(desk);
    writeScript(`${desk}/git`, `${entryCommand("attend", desk)} "$@"`);
    const check = text === undefined ? "" : `${entryCommand("part", desk)} || exit; `;
    return check + (isAttended ? `PATH=${shellQuote(desk)}:$PATH; ` : "");
  };
  const commands = parts?.map((part, index) => {
    if (part.changesDirectory) return `eval ${shellQuote(part.text)} ${part.operator}`;
    if (confinement.outside.includes(index)) return `(${prelude(index)}eval ${shellQuote(part.text)}) ${part.operator}`;
    const ticket = ticketFor(order, part, index);
    tickets.push(ticket);
    return `${wrapperCommand(order, ticket)} ${part.operator}`;
  });
  const running = await startUnconfined(
    { ...order, script: commands?.join("\n") ?? prelude(0) + order.script },
    launch,
  );
  const withdrawUnused = (): void => {
    if (!BACKGROUND.test(order.script)) desks.forEach(removeDesk);
    if (!parts?.some(({ operator }) => operator === "&")) tickets.forEach(withdrawTicket);
  };
  return { signal: running.signal, ending: running.ending.finally(withdrawUnused) };
}
