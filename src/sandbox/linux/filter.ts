// The system-call filter, as the classic BPF program that seccomp runs.
import { constants } from "node:os";

type Call = "add_key" | "request_key" | "keyctl" | "ioctl" | "socket" | "clone" | "clone3" | "io_uring_setup";

/** A way of calling the kernel: its `AUDIT_ARCH_` value, and its numbers for the calls. */
type Abi = { readonly arch: number } & Readonly<Record<Call, number>>;

const NEWER = { clone3: 435, io_uring_setup: 425 };

/** By processor. The 32-bit programs that it also runs are filtered alike. */
// biome-ignore format: a table
const ABIS: Partial<Record<NodeJS.Architecture, readonly Abi[]>> = {
  x64: [
    { arch: 0xc000003e, add_key: 248, request_key: 249, keyctl: 250, ioctl: 16, socket: 41, clone: 56, ...NEWER },
    { arch: 0x40000003, add_key: 286, request_key: 287, keyctl: 288, ioctl: 54, socket: 359, clone: 120, ...NEWER },
  ],
  arm64: [
    { arch: 0xc00000b7, add_key: 217, request_key: 218, keyctl: 219, ioctl: 29, socket: 198, clone: 220, ...NEWER },
    { arch: 0x40000028, add_key: 309, request_key: 310, keyctl: 311, ioctl: 54, socket: 281, clone: 120, ...NEWER },
  ],
};

const [LOAD, JUMP_IF_EQUAL, JUMP_IF_AT_LEAST, JUMP_IF_ANY_BIT, RETURN] = [0x20, 0x15, 0x35, 0x45, 0x06];
const [ALLOW, FAIL] = [0x7fff0000, 0x00050000];
/** Offsets in `seccomp_data`. An argument's low half comes first, and is all that the kernel reads of these. */
const [NUMBER, ARCH, FIRST_ARGUMENT, SECOND_ARGUMENT] = [0, 4, 16, 24];
const X32_CALLS = 0x40000000;
const [TIOCSTI, TIOCLINUX, AF_VSOCK, CLONE_PARENT] = [0x5412, 0x541c, 40, 0x8000];
const { ENOSYS, EPERM } = constants.errno;

/** Programs fall back from a call that the kernel seems to lack. The last two take arguments that no filter can read. */
const ABSENT: readonly Call[] = ["add_key", "request_key", "keyctl", "clone3", "io_uring_setup"];

const REFUSED: readonly { call: Call; argument: number; test: number; values: readonly number[] }[] = [
  // Typing into a terminal.
  { call: "ioctl", argument: SECOND_ARGUMENT, test: JUMP_IF_EQUAL, values: [TIOCSTI, TIOCLINUX] },
  // A virtual machine's line to its host, which no network namespace closes.
  { call: "socket", argument: FIRST_ARGUMENT, test: JUMP_IF_EQUAL, values: [AF_VSOCK] },
  // A child of the process outside the sandbox, where the helper would not look for it.
  { call: "clone", argument: FIRST_ARGUMENT, test: JUMP_IF_ANY_BIT, values: [CLONE_PARENT] },
];

type Instruction = readonly [code: number, skipIfTrue: number, skipIfFalse: number, operand: number];

const load = (offset: number): Instruction => [LOAD, 0, 0, offset];
const answer = (result: number): Instruction => [RETURN, 0, 0, result];
const when = (test: number, value: number, then: readonly Instruction[]): Instruction[] => [
  [test, 0, then.length, value],
  ...then,
];

const checksFor = (abi: Abi): Instruction[] => [
  load(NUMBER),
  ...when(JUMP_IF_AT_LEAST, X32_CALLS, [answer(FAIL | ENOSYS)]),
  ...ABSENT.flatMap((call) => when(JUMP_IF_EQUAL, abi[call], [answer(FAIL | ENOSYS)])),
  ...REFUSED.flatMap(({ call, argument, test, values }) =>
    when(JUMP_IF_EQUAL, abi[call], [
      load(argument),
      ...values.flatMap((value) => when(test, value, [answer(FAIL | EPERM)])),
      answer(ALLOW),
    ]),
  ),
  answer(ALLOW),
];

/** Undefined on a processor whose call numbers are not listed. */
export function systemCallFilter(): Buffer | undefined {
  const abis = ABIS[process.arch];
  if (!abis) return undefined;
  const program = [
    load(ARCH),
    ...abis.flatMap((abi) => when(JUMP_IF_EQUAL, abi.arch, checksFor(abi))),
    answer(FAIL | ENOSYS),
  ];
  const bytes = Buffer.alloc(program.length * 8);
  for (const [index, [code, skipIfTrue, skipIfFalse, operand]] of program.entries()) {
    bytes.writeUInt16LE(code, index * 8);
    bytes.set([skipIfTrue, skipIfFalse], index * 8 + 2);
    bytes.writeUInt32LE(operand, index * 8 + 4);
  }
  return bytes;
}
