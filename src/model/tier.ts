export const TIERS = ["read-only", "workspace-write", "full-access"] as const;
export type Tier = (typeof TIERS)[number];

/** What an effect needs: a tier, or a person where no tier is enough. */
export type Requirement = Tier | "person";

const RANK: Readonly<Record<Requirement, number>> = {
  "read-only": 10,
  "workspace-write": 20,
  "full-access": 30,
  person: 40,
};

/** The only comparison of tiers. */
export const satisfies = (granted: Requirement, required: Requirement): boolean => RANK[granted] >= RANK[required];

export const lowerTier = (a: Tier, b: Tier): Tier => (satisfies(a, b) ? b : a);
export const higherRequirement = (a: Requirement, b: Requirement): Requirement => (satisfies(a, b) ? a : b);

/** Modes say how questions are treated. They are never ranked. */
export const MODES = ["auto", "prompt", "allow"] as const;
export type Mode = (typeof MODES)[number];

/** What an ask becomes when nobody can answer. */
export const UNATTENDED = ["deny", "risk-based", "allow"] as const;
export type Unattended = (typeof UNATTENDED)[number];
