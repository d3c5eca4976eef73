// The address holds the view and its filters, so that Back, a reload and a link all return to them.
import { useEffect, useState } from "preact/hooks";
import { focusHeading } from "./parts.js";

export const VIEWS = ["Waiting", "Sessions", "History", "Permissions"] as const;
export type View = (typeof VIEWS)[number];
export type Params = Readonly<Record<string, string | undefined>>;

export interface Route {
  readonly view: View;
  readonly params: Params;
  /** Changes some parameters, and adds no step for Back. */
  amend(changes: Params): void;
}

export function hrefOf(view: View, params: Params = {}): string {
  const query = String(
    new URLSearchParams(Object.entries(params).flatMap(([name, value]) => (value ? [[name, value]] : []))),
  );
  return `#${view.toLowerCase()}${query && `?${query}`}`;
}

function inAddress(): Omit<Route, "amend"> {
  const [name, query] = location.hash.split("?");
  const view = VIEWS.find((each) => hrefOf(each) === name) ?? "Waiting";
  return { view, params: Object.fromEntries(new URLSearchParams(query)) };
}

export function useRoute(): Route {
  const [place, setPlace] = useState(inAddress);
  useEffect(() => {
    function follow(): void {
      setPlace(inAddress());
      scrollTo(0, 0);
      focusHeading();
    }
    addEventListener("hashchange", follow);
    return () => removeEventListener("hashchange", follow);
  }, []);
  return {
    ...place,
    amend(changes) {
      const { view, params } = inAddress();
      history.replaceState(null, "", hrefOf(view, { ...params, ...changes }));
      setPlace(inAddress());
    },
  };
}
