import type { ComponentChildren, JSX } from "preact";
import { useId } from "preact/hooks";

interface Props {
  readonly verb: string;
  readonly children: ComponentChildren;
  /** Resolves to whether the row will go. */
  onRemove(): Promise<boolean>;
}

/** A row of a list, with a button that takes it back. */
export function Removable({ verb, children, onRemove }: Props): JSX.Element {
  const id = useId();

  async function remove({ detail, currentTarget }: MouseEvent & { currentTarget: Element }): Promise<void> {
    // The second half of a double click would land on the next row, which has moved up.
    if (detail > 1) return;
    const heading = currentTarget.closest("section")?.querySelector("h2");
    if (await onRemove()) heading?.focus({ preventScroll: true });
  }

  return (
    <li>
      <div class="grow" id={id}>
        {children}
      </div>
      <button type="button" aria-describedby={id} onClick={remove}>
        {verb}
      </button>
    </li>
  );
}
