import type { JSX } from "preact";
import { useQuery } from "../daemon.js";
import { Loaded } from "../parts.js";
import { Grants, Rejections } from "./grants.js";
import { Tiers } from "./tiers.js";
import { Tools } from "./tools.js";
import { TryCommand } from "./try-command.js";

export function Permissions(): JSX.Element {
  const query = useQuery("permission.list", {});
  return (
    <>
      <Loaded query={query}>
        {(permissions) => (
          <>
            <TryCommand repository={permissions.repository} />
            <Grants {...permissions} />
            <Rejections {...permissions} />
            <Tiers {...permissions} />
          </>
        )}
      </Loaded>
      {!query.loading && <Tools />}
    </>
  );
}
