import { isMadeKey } from "../analysis/files/made-keys.js";
import { isPublic } from "../analysis/files/secret-files.js";
import { resolveExisting } from "../analysis/site.js";
import type { Environment } from "../model/site.js";
import { satisfies } from "../model/tier.js";
import { entryAt } from "../platform/files.js";
import { isRuledOut } from "../policy/judge.js";
import type { Terms } from "../policy/profile.js";
import { type Profile, profileOf } from "../policy/profile.js";
import { type NetworkProfile, networkProfileOf } from "../policy/reach.js";
import { isSecret } from "../policy/secrets.js";
import { registriesOf } from "./network/registries.js";
import { grantedVariables } from "./secrets/variables.js";
import { authorityFilesOf, pathsNamed, readSettings, type SettingsFile } from "./settings.js";
import { findToolbox, makeCaches } from "./toolbox.js";

/** A call's terms, applied to this machine. Every back end starts from this. */
export interface Grounds {
  readonly profile: Profile;
  readonly network: NetworkProfile;
  /** The user's settings files, less those that a rule keeps from code. */
  readonly settings: readonly SettingsFile[];
  /** Hidden settings files, of which the sandbox gets harmless copies. */
  readonly copied: readonly SettingsFile[];
  /** The user's own files of certificate authorities. */
  readonly authorityFiles: readonly string[];
  readonly variables: ReadonlySet<string>;
}

/** Touching a directory, or changing its mode, is no reason to open all that is in it. */
function withoutBareDirectories(terms: Terms): Terms {
  const findings = terms.findings.filter(({ effect }) => {
    const isBare = (effect.kind === "read" || (effect.kind === "write" && effect.how !== "history")) && !effect.tree;
    return !isBare || !entryAt(effect.path)?.isDirectory();
  });
  return { ...terms, findings };
}

/** `commandEnv` is the command's own environment. A hook starts without NODE_EXTRA_CA_CERTS, so the terms lack it. */
export function groundsOf(terms: Terms, commandEnv: Environment = {}): Grounds {
  const { site, policy } = terms;
  const env = { ...terms.env, NODE_EXTRA_CA_CERTS: terms.env.NODE_EXTRA_CA_CERTS || commandEnv.NODE_EXTRA_CA_CERTS };
  if (satisfies(policy.tier, "workspace-write")) makeCaches(site, env);
  const settings = readSettings(site, env);
  const found = findToolbox(site, env);
  // Hidden hooks would be skipped without a word.
  const hooks = pathsNamed(site, settings, "hooksPath").filter((path) => entryAt(`${path}/`) && path !== site.home);
  const toolbox = { ...found, toolchains: [...found.toolchains, ...hooks.map(resolveExisting)] };
  const profile = profileOf(
    withoutBareDirectories(terms),
    toolbox,
    (path) => isPublic(site, path, env),
    (path) => isMadeKey(site, path),
  );

  const usable = settings.filter(({ path }) => !isRuledOut(policy, site, "read", path));
  const hidden = settings.filter(({ path }) => profile.accessTo(path) === "hidden");
  const opened = settings.filter((setting) => !hidden.includes(setting) && isSecret(site, setting.path));
  return {
    profile,
    network: networkProfileOf(terms, registriesOf(settings, env)),
    settings: usable,
    copied: hidden.filter((setting) => usable.includes(setting)),
    authorityFiles: authorityFilesOf(site, settings, env),
    variables: grantedVariables(
      terms,
      opened.map(({ text }) => text),
    ),
  };
}
