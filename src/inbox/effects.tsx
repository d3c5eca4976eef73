import type { JSX } from "preact";
import type { CardEffect } from "../daemon/protocol.js";
import { counted } from "./format.js";
import { Folded } from "./parts.js";
import { Code, Sentence } from "./text.js";

const MAX_FILES = 12;

function LostFiles({ files }: { files: readonly string[] }): JSX.Element {
  return (
    <div class="lost-files">
      <strong>{`Work in ${counted(files.length, "file")} would be lost`}</strong>
      <Folded items={files} limit={MAX_FILES} noun="files">
        {(shown) => (
          <ul>
            {shown.map((file) => (
              <li key={file}>
                <Code text={file} />
              </li>
            ))}
          </ul>
        )}
      </Folded>
    </div>
  );
}

/** Never folded: the last effect may be the one that matters. */
export const Effects = ({ effects }: { effects: readonly CardEffect[] }): JSX.Element => (
  <ul class="points">
    {effects.map(({ text, files = [] }) => (
      <li key={text + files.join()}>
        <Sentence text={text} />
        {files.length > 0 && <LostFiles files={files} />}
      </li>
    ))}
  </ul>
);

export const Reasons = ({ reasons }: { reasons: readonly string[] }): JSX.Element => (
  <ul class="points">
    {[...new Set(reasons)].map((reason) => (
      <li key={reason}>
        <Sentence text={reason} />
      </li>
    ))}
  </ul>
);
