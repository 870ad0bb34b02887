// Tells which of two texts is newer without trusting a clock: each edit names those that it was made
// from. `grader/marking/intake/edits.py` reads the same records in a hand-in.
import { asObject, isNumber, isText, isTime, recordOf } from "./json.ts";

/** Forgetting an old run can only make an old text look like a rival. It never loses one. */
const MAX_RUNS = 60;

export interface Edit {
  /** A run is an unbroken series of edits to one part, in one tab. `count` is the place in it. */
  run: string;
  count: number;
  /** The earlier runs that led to this edit, each with its last count. */
  after: Record<string, number>;
  /** Only decides which of two rivals is shown until the learner chooses. */
  at: number;
  /** Of the value, to notice a change made elsewhere, such as in Jupyter. */
  hash: string;
  /** For the Undo of an import: the id of the edit that it took back, which may replace it again. */
  undid?: string;
  /** The same id, which later edits inherit: that text may be their rival, but not replace them. */
  without?: string;
  /** For a choice between rivals: the id of the one whose text it kept. */
  kept?: string;
  /** For text that was changed in Jupyter: when its file was saved. */
  saved?: number;
  /** Not stored for the edit that is shown, whose value is in the work's own field. */
  value?: unknown;
}

export const idOf = ({ run, count }: Edit) => `${run}:${count}`;

export function readEdit(stored: unknown): Edit[] {
  const { run, count, after, at, hash, undid, without, kept, saved, value } = asObject(stored);
  if (!isText(run) || !isNumber(count) || !isTime(at) || !isText(hash)) return [];
  const edit: Edit = { run, count, after: recordOf(after, isNumber), at, hash };
  const links = {
    ...isText(undid) && { undid },
    ...isText(without) && { without },
    ...isText(kept) && { kept },
    ...isTime(saved) && { saved },
  };
  return [{ ...edit, ...links, ...value !== undefined && { value } }];
}

/** FNV-1a. It guards against accidents only. */
export function checksum(text: string): number {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x1000193);
  return hash >>> 0;
}

export function hashOf(value: unknown): string {
  const text = JSON.stringify(value);
  return `${checksum(text).toString(36)}-${text.length.toString(36)}`;
}

export const newRun = () => `r${crypto.getRandomValues(new Uint32Array(1))[0]!.toString(36)}`;

/** Begins when an upload, an earlier version or the starter takes a text's place. The server reads it. */
export const newSwapRun = () => `swap-${newRun()}`;

export function follows(later: Edit, earlier: Pick<Edit, "run" | "count">): boolean {
  if (later.run === earlier.run) return later.count > earlier.count;
  return (later.after[earlier.run] ?? 0) >= earlier.count;
}

/** The `after` of an edit that replaces all of these. */
export function ancestry(parents: Edit[]): Edit["after"] {
  const runs = new Map<string, number>();
  const all = [
    ...parents.flatMap(({ after }) => Object.entries(after)),
    ...parents.map(({ run, count }) => [run, count] as const),
  ];
  for (const [run, count] of all) runs.set(run, Math.max(count, runs.get(run) ?? 0));
  return Object.fromEntries([...runs].slice(-MAX_RUNS));
}

/**
 * Whether it only kept a text on which work has gone on elsewhere, unaware of the choice. It is then
 * no rival, but stays so that the texts that it turned down do not come back.
 */
export function isOvertaken({ kept, after }: Edit, edits: Edit[]): boolean {
  if (!kept) return false;
  const [run, count] = kept.split(":") as [string, string];
  return edits.some((other) =>
    !other.kept && follows(other, { run, count: Number(count) }) &&
    Object.entries(after).some(([run, count]) => !follows(other, { run, count }))
  );
}

/** Those that no other one replaces, latest first. More than one are rivals. */
export function newest(edits: Edit[]): Edit[] {
  const byId = new Map<string, Edit>();
  for (const edit of edits) {
    const known = byId.get(idOf(edit)) ?? edit;
    const after = { ...edit.after, ...known.after };
    const saved = Math.max(known.saved ?? 0, edit.saved ?? 0);
    const at = Math.min(known.at, edit.at);
    byId.set(idOf(edit), { ...known, after, at, ...saved && { saved } });
  }
  const all = [...byId.values()];
  const left = all.filter((edit) =>
    !all.some((other) => follows(other, edit) && !follows(edit, other))
  );
  const rank = (edit: Edit) => Number(isOvertaken(edit, left));
  return left.toSorted((a, b) =>
    rank(a) - rank(b) || b.at - a.at || (b.saved ?? 0) - (a.saved ?? 0) ||
    (idOf(a) < idOf(b) ? -1 : 1)
  );
}
