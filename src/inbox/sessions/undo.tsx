import type { JSX } from "preact";
import { useEffect, useId, useRef, useState } from "preact/hooks";
import type { RepairLine, SessionName, UndoChoice } from "../../daemon/protocol.js";
import { messageOf } from "../../model/errors.js";
import { useDaemon, useQuery } from "../daemon.js";
import { Folded, Loaded, Problem } from "../parts.js";
import { Code, Text } from "../text.js";

export type Undoing = Pick<UndoChoice, "command" | "path"> & { readonly title: string };
export type Offer = (undoing: Undoing) => void;

const MAX_LINES = 50;

const ACTIONS: Readonly<Record<RepairLine["action"], { readonly word: string; readonly tone?: string }>> = {
  keep: { word: "Stays", tone: "asked" },
  restore: { word: "Restore", tone: "allowed" },
  revert: { word: "Revert", tone: "contained" },
  remove: { word: "Remove", tone: "denied" },
  leave: { word: "Leave" },
  rebuild: { word: "Rebuild" },
};

const Repairs = ({ lines, isDone }: { lines: readonly RepairLine[]; isDone?: boolean }): JSX.Element => (
  <Folded items={lines} limit={MAX_LINES} noun="lines">
    {(shown) => (
      <ul class="list repairs">
        {shown.map(({ action, what, why, copy }) => (
          <li key={`${action} ${what}`}>
            <span class={`tag ${ACTIONS[action].tone ?? ""}`}>{ACTIONS[action].word}</span>
            <div class="grow">
              <Code text={what} />
              <p class="muted small">
                <Text text={`${why ?? ""}${isDone && copy ? `. Its earlier version is in ${copy}` : ""}`} />
              </p>
            </div>
          </li>
        ))}
      </ul>
    )}
  </Folded>
);

interface Props extends Undoing {
  readonly name: SessionName;
  onClose(): void;
}

/** The preview does not follow the files, so the button carries out what the person has read, or is refused. */
export function UndoDialog({ name, title, command, path, onClose }: Props): JSX.Element {
  const { connection, notify } = useDaemon();
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  const [force, setForce] = useState(false);
  const [result, setResult] = useState<{ isRunning?: boolean; problem?: string; kept?: readonly RepairLine[] }>({});
  const choice = { ...name, command, path, force };
  const query = useQuery("undo.preview", choice, { live: false });
  const { preview, count = 0, isDisputed } = query.data ?? {};
  const isReady = count > 0 && !query.loading && !query.problem && !result.isRunning && !result.problem;
  useEffect(() => dialog.current?.showModal(), []);

  async function apply(): Promise<void> {
    if (!isReady || preview === undefined) return;
    setResult({ isRunning: true });
    try {
      // With a signal, so that a large undo has no time limit.
      const { kept } = await connection.call("undo.apply", { ...choice, preview }, new AbortController().signal);
      if (kept.length > 0) setResult({ kept });
      else {
        notify({ kind: "done", text: 'Undone. "sallyport undo" takes that back.' });
        dialog.current?.close();
      }
    } catch (error) {
      setResult({ problem: messageOf(error) });
    }
    connection.refresh();
  }

  function lookAgain(): void {
    setResult({});
    query.reload();
  }

  return (
    <dialog ref={dialog} class="panel stack" aria-labelledby={id} onClose={onClose}>
      <h2 id={id} tabIndex={-1} autofocus>
        {result.kept ? "Some of it could not be undone" : "Undo this?"}
      </h2>
      <Code text={title} />
      {result.kept ? (
        <Repairs lines={result.kept} isDone />
      ) : (
        <Loaded query={query}>
          {({ lines }) => (lines.length > 0 ? <Repairs lines={lines} /> : <p>Nothing of it is left to take back.</p>)}
        </Loaded>
      )}
      {result.problem && (
        <Problem text={result.problem}>
          <button type="button" onClick={lookAgain}>
            Preview again
          </button>
        </Problem>
      )}
      {(isDisputed || force) && !result.kept && (
        <label class="check">
          <input type="checkbox" checked={force} onChange={() => setForce(!force)} />
          Also take back what someone else has changed
        </label>
      )}
      <div class="row">
        {!result.kept && (
          <button
            type="button"
            class="primary"
            aria-disabled={!isReady}
            onClick={({ detail }) => detail > 1 || apply()}
          >
            {result.isRunning ? "Undoing…" : "Undo"}
          </button>
        )}
        <button type="button" onClick={() => dialog.current?.close()}>
          Close
        </button>
      </div>
    </dialog>
  );
}
