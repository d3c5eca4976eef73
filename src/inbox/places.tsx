import { createContext, type JSX } from "preact";
import { useContext } from "preact/hooks";
import { visible } from "../model/text.js";
import { Text } from "./text.js";

/** The repositories that the page knows of. */
export const PlacesContext = createContext<readonly string[]>([]);

/** The shortest end of a path that none of the others has. */
function nameAmong(paths: readonly string[], path: string): string {
  const parts = path.split("/");
  for (let count = 1; count < parts.length; count++) {
    const end = parts.slice(-count).join("/");
    if (end && !paths.some((other) => other !== path && other.endsWith(`/${end}`))) return end;
  }
  return path;
}

/** A repository, by a name that tells it from the others. */
export const Place = ({ path }: { path: string }): JSX.Element => (
  <Text text={nameAmong(useContext(PlacesContext), path)} title={path} />
);

interface PickerProps {
  readonly label: string;
  readonly value?: string;
  readonly choices: readonly string[];
  /** What choosing none is called, where that may be done. */
  readonly none?: string;
  nameOf?(choice: string): string;
  onPick(choice: string): void;
}

export const Picker = ({ label, value = "", choices, none, nameOf = String, onPick }: PickerProps): JSX.Element => (
  <label class="field">
    {label}
    <select value={value} onChange={(event) => onPick(event.currentTarget.value)}>
      {none && <option value="">{none}</option>}
      {[...new Set([...choices, value])].filter(Boolean).map((choice) => (
        <option key={choice} value={choice}>
          {visible(nameOf(choice))}
        </option>
      ))}
    </select>
  </label>
);

export function PlacePicker(props: Pick<PickerProps, "value" | "none" | "onPick">): JSX.Element {
  const paths = useContext(PlacesContext);
  return <Picker label="Repository" choices={paths} nameOf={(path) => nameAmong(paths, path)} {...props} />;
}
