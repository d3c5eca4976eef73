import type { JSX } from "preact";
import { useContext } from "preact/hooks";
import type { Permissions as Listed } from "../../daemon/protocol.js";
import { useQuery } from "../daemon.js";
import { Loaded, Problem } from "../parts.js";
import { PlacePicker, PlacesContext } from "../places.js";
import type { Route } from "../route.js";
import { Text } from "../text.js";
import { Grants, Rejections } from "./grants.js";
import { Suggestions } from "./suggestions.js";
import { Tiers } from "./tiers.js";
import { Tools } from "./tools.js";
import { TryCommand } from "./try-command.js";

function reachText({ reach, repository, machine }: Listed): string {
  switch (reach) {
    case "agents":
      return `For agents started in ${repository} on this machine. Other repositories and joined machines have their own.`;
    case "daemon":
      return `For calls made through this daemon in ${repository}, under its own policy, role or store. Hooks and joined machines may be judged otherwise.`;
    case "none":
      return `What is set for ${repository} here holds for no agent's repository. Choose the one that an agent works in.`;
    case "machine":
      return `On the machine "${machine}". Grants reach it. Its tier is worked out there, under the team's policy and its token.`;
  }
}

function Repository({ listed, route: { params, amend } }: { listed: Listed; route: Route }): JSX.Element {
  const { repository, reach, problem, grants, tiers } = listed;
  const others = [...grants, ...tiers].flatMap((each) => each.repository || []);
  const places = [...new Set([...useContext(PlacesContext), ...others, repository])];
  const isJudged = (reach === "agents" || reach === "daemon") && !problem;
  return (
    <PlacesContext.Provider value={places}>
      <div class="panel stack">
        <PlacePicker value={repository} onPick={(repository) => amend({ repository, rule: undefined })} />
        <p class="muted small">
          <Text text={reachText(listed)} />
        </p>
        {problem && <Problem text={`Every call there is refused until its policy is mended. ${problem}`} />}
      </div>
      {isJudged && <TryCommand key={`try ${repository}`} repository={repository} />}
      <Grants {...listed} offered={params.rule} />
      {isJudged && (
        <Suggestions key={`suggest ${repository}`} repository={repository} again={`${grants.length} ${listed.tier}`} />
      )}
      <Rejections {...listed} />
      <Tiers {...listed} isJudged={isJudged} />
    </PlacesContext.Provider>
  );
}

export function Permissions(route: Route): JSX.Element {
  const query = useQuery("permission.list", { repository: route.params.repository });
  return (
    <>
      <Loaded query={query}>{(listed) => <Repository listed={listed} route={route} />}</Loaded>
      {(query.data || query.problem) && <Tools />}
    </>
  );
}
