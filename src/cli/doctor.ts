import type { Problem } from "../hosts/inspection.js";
import { hostNamed } from "../hosts/list.js";
import { counted, visible } from "../model/text.js";
import type { ToolReport } from "../setup/doctor/gate.js";
import type { HostReport, PolicyReport, Report } from "../setup/doctor/report.js";
import { paint } from "./terminal.js";

const good = (text: string): string => paint("green", text);
const bad = (text: string): string => paint("bold", paint("red", text));
const heading = (name: string, state: string): string => `${paint("bold", `${name}:`)} ${state}`;
const detail = (text: string): string => `  ${visible(text)}`;

export const problemLines = (problems: readonly Problem[]): string[] =>
  problems.flatMap(({ severity, problem, fix }) => [
    `  ${severity === "warning" ? paint("yellow", "Warning:") : bad("Problem:")} ${problem.split("\n").map(visible).join("\n    ")}`,
    `  Fix: ${visible(fix)}`,
  ]);

function hostLines({ host, status, untested, file, asks, code, unenforced, gaps, problems }: HostReport): string[] {
  const state = status === "active" ? good(status) : bad(status === "blocking" ? "blocking every call" : status);
  const enforced = [
    `Hook: ${file}`,
    `Questions: ${asks}`,
    `Code that cannot be read: ${code}`,
    ...(unenforced.length > 0
      ? ["Not enforced on code in that sandbox:", ...unenforced.map((each) => `  ${each}`)]
      : []),
    ...(gaps.length > 0 ? [`Never seen by the hook: ${gaps.join("; ")}`] : []),
  ];
  return [
    heading(hostNamed(host).title, `${state}${untested ? " (untested: written from its documentation)" : ""}`),
    ...problemLines(problems),
    ...(status === "active" ? enforced.map(detail) : []),
  ];
}

function policyLines({ ok, tier, mode, unattended, reviewer, layers, problems }: PolicyReport): string[] {
  const listed = layers.map(({ name, standing, rules }) => `${name} (${standing}, ${counted(rules, "rule")})`);
  return [
    heading(
      "Policy",
      ok
        ? `tier ${tier}, mode ${mode}, unattended ${unattended}, reviewer ${reviewer ?? "person"}`
        : bad("cannot be read"),
    ),
    ...(ok ? ["built-in defaults", ...listed].map(detail) : []),
    ...problemLines(problems),
  ];
}

const COLOURS = { allowed: "green", contained: "cyan", asks: "yellow", denied: "red" } as const;

function toolLines(tools: readonly ToolReport[]): string[] {
  if (tools.length === 0) return [];
  const width = Math.max(...tools.map(({ tool }) => visible(tool).length));
  return [
    heading("Tools", "what each would get now"),
    ...tools.map(
      ({ tool, example, outcome }) =>
        `${detail(tool).padEnd(width + 4)}${paint(COLOURS[outcome], outcome.padEnd(11))}${example}`,
    ),
  ];
}

const noWorkspaceLines = (directory: string): string[] => [
  heading("Workspace", paint("yellow", "none")),
  detail(`${directory} is never a workspace: the home directory and / hold everything else too.`),
  detail("An agent started here is asked about the files that it reads and writes, as the tools below show."),
  detail("Start your agent in a project's folder, and run `sallyport doctor` there."),
];

export function reportLines({
  ok,
  workspace,
  isWorkspace,
  hosts,
  sandbox,
  undo,
  ledger,
  policy,
  tools,
}: Report): string[] {
  const unguarded = hosts.filter(({ status }) => status === "INACTIVE").map(({ host }) => hostNamed(host).title);
  const failure =
    unguarded.length > 0 ? `INACTIVE: Sallyport does not guard ${unguarded.join(", ")}.` : "Sallyport needs mending.";
  const sections = [
    isWorkspace ? [heading("Workspace", visible(workspace))] : noWorkspaceLines(workspace),
    ...hosts.map(hostLines),
    [
      heading("Sandbox", sandbox.available ? good("works") : paint("yellow", "not available")),
      ...problemLines(sandbox.problems),
    ],
    undo
      ? [
          heading("Undo", `${counted(undo.points, "point")}, ${Math.ceil(undo.bytes / 2 ** 20)} MiB`),
          ...problemLines(undo.problems),
        ]
      : [],
    [
      heading("Ledger", ledger.ok ? `${good("verifies")}, ${ledger.entries} entries` : bad("does not verify")),
      ...problemLines(ledger.problems),
    ],
    policyLines(policy),
    toolLines(tools),
    [ok ? good("Every host that was checked is guarded.") : bad(`${failure} The fixes are above.`)],
  ];
  return sections.filter((lines) => lines.length > 0).flatMap((lines, index) => (index === 0 ? lines : ["", ...lines]));
}
