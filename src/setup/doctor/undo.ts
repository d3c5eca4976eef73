import { UNSAVED_BECAUSE } from "../../analysis/files/unsavable.js";
import { type Problem, warning } from "../../hosts/inspection.js";
import { messageOf } from "../../model/errors.js";
import type { Site } from "../../model/site.js";
import { shortPath } from "../../policy/places.js";
import { checkUndo } from "../../undo/health.js";

const MAX_NAMED = 5;

export interface UndoReport {
  readonly points: number;
  readonly bytes: number;
  readonly problems: readonly Problem[];
}

export function reportUndo(site: Site): UndoReport {
  try {
    const { points, bytes, isDamaged, mendedAt, unsaved } = checkUndo(site);
    const older = isDamaged ? "Some earlier points lack content, which undo names." : "No point lacks content.";
    const mended =
      mendedAt &&
      warning(
        `The undo store was damaged, and mended itself at ${mendedAt}. ${older}`,
        "None is needed: new points are whole.",
      );
    const unsavable = unsaved
      .slice(0, MAX_NAMED)
      .map(({ path, why }) =>
        warning(
          `Undo cannot save ${shortPath(site, path)}, since ${UNSAVED_BECAUSE[why]}. Contained code cannot change it.`,
          why === "full"
            ? "Free some space."
            : "Move it out of the workspace, or allow a write_file rule that names it, to go without a copy.",
        ),
      );
    return { points, bytes, problems: [...(mended ? [mended] : []), ...unsavable] };
  } catch (error) {
    const fix = `Make ${site.stateDir}/undo a directory that you can write. Until then nothing is deleted or overwritten unasked.`;
    return { points: 0, bytes: 0, problems: [warning(`The undo store cannot be used: ${messageOf(error)}`, fix)] };
  }
}
