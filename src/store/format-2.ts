// Format 1 kept one request for each call and session. Format 2 gives each asking an id.
import { sha256 } from "../platform/hash.js";
import type { Conversion } from "./database.js";
import { listOf, type Outline, outlineKey, runsIn } from "./outlines.js";
import { keyText } from "./records.js";
import { INSERT_REQUEST, REQUEST_LIFETIME_MS, type Request, rowOf } from "./requests.js";

/** Format 1 let any session repeat a held call, so each of its requests becomes `transient`. */
export const convertRequests: Conversion = {
  read: `SELECT '' AS key, body FROM old_requests
    UNION ALL SELECT key, body FROM records WHERE substr(key, 1, 8) = 'outline:'`,
  write(rows) {
    const outlines = new Map(rows.map(({ key, body }) => [key, body]));
    const requests = rows.filter(({ key }) => key === "").map(({ body }): Request => JSON.parse(body));
    return requests.flatMap((old, position) => {
      const { fingerprint, session, proposal, created } = old;
      const asking = `q${sha256(JSON.stringify([session, proposal ?? fingerprint])).slice(0, 12)}`;
      const stored = proposal && outlines.get(keyText(["outline", sha256(proposal)]));
      const outline: Outline = stored ? JSON.parse(stored).steps : [];
      const expires = created + REQUEST_LIFETIME_MS;
      // A team's outline has the team's fingerprints, from which the machine's own list cannot be made.
      const list = old.localFingerprint ? undefined : listOf(outline.map((step) => step.fingerprint));
      const request = { ...old, asking, list, transient: true, runs: runsIn(outline, fingerprint) || 1, expires };
      const steps = [keyText(outlineKey(asking)), expires, JSON.stringify(outline)];
      return [
        [INSERT_REQUEST, rowOf(request, position)],
        ["INSERT INTO records (key, expires, body) VALUES (?, ?, ?) ON CONFLICT (key) DO NOTHING", steps],
      ];
    });
  },
};
