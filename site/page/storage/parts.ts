// Work as a set of parts, each of which is edited and merged by itself: "code", "answers/why", ...
import { ancestry, type Edit, follows, hashOf, idOf } from "./edits.ts";
import { asObject, asText, isText } from "./json.ts";
import { readWork, type Work } from "./work.ts";

const SINGLES = [
  "code",
  "starter",
  "student",
  "markedQuiz",
  "passingQuiz",
  "ticks",
  "passed",
  "failures",
  "best",
] as const;
const GROUPS = ["files", "fileStarters", "answers", "examples", "quiz"] as const;

/** Each part's newest edits, with their values. The first is the one that is shown. */
export type Parts = Map<string, Edit[]>;

export const splitPart = (part: string) => part.split(/\/(.*)/s, 2) as [field: string, id?: string];

export const isProgram = (part: string) => ["code", "files"].includes(splitPart(part)[0]);
/** Whether the learner types it, so that a rival must not be dropped without asking. */
export const isTyped = (part: string) => isProgram(part) || /^(answers|examples)\//.test(part);

export const isBlank = (value: unknown) => ["null", '""', "[]"].includes(JSON.stringify(value));

export function hashOfPart(part: string, value: unknown): string {
  // An emptied editor is not an untouched one.
  if (isProgram(part) || part.startsWith("examples/")) return hashOf(value);
  const carried = isText(value) ? value.trim() : value; // as by a notebook
  return hashOf(isBlank(carried) ? null : carried);
}

export function valuesOf(work: Work): Map<string, unknown> {
  return new Map<string, unknown>([
    ...SINGLES.map((field) => [field, work[field]] as const),
    ...GROUPS.flatMap((field) =>
      Object.entries(work[field]).map(([id, value]) => [`${field}/${id}`, value] as const)
    ),
  ]);
}

const outsideRun = (hash: string, base?: Edit) => `h${hashOf([hash, base && idOf(base)])}`;

/**
 * Whether both came in notebooks that went on from one download, `base`, and `earlier` has not been
 * touched since. Jupyter records no edits, so the later upload is taken for the later save, unless
 * its file is the older one, or it only lacks some of the text.
 */
export function isLaterSave(later: Edit, earlier: Edit, base?: Edit): boolean {
  const isUploaded = ({ at, run, hash }: Edit) => !at && run === outsideRun(hash, base);
  return isUploaded(later) && isUploaded(earlier) && !follows(earlier, later) &&
    (later.saved ?? Infinity) >= (earlier.saved ?? 0) &&
    !asText(earlier.value).includes(asText(later.value));
}

export function partsOf(work: Work): Parts {
  const values = valuesOf(work), recorded = new Map(Object.entries(work.edits));
  const parts: Parts = new Map();
  for (const part of new Set([...values.keys(), ...recorded.keys()])) {
    const value = values.get(part) ?? null, hash = hashOfPart(part, value);
    const [shown, ...rivals] = recorded.get(part) ?? [];
    if (shown?.hash === hash) parts.set(part, [{ ...shown, value }, ...rivals]);
    else if (!isBlank(value)) {
      // Saved by the first release, or changed outside the page. Every device gives it this id.
      const run = outsideRun(hash, shown), after = ancestry(shown ? [shown] : []);
      parts.set(part, [{ run, count: 1, after, at: work.savedAt, hash, value }, ...rivals]);
    } else if (rivals.length) parts.set(part, rivals);
  }
  return parts;
}

export function workOf(parts: Parts, rest: Partial<Pick<Work, "savedAt" | "hints">> = {}): Work {
  const fields = new Map<string, unknown>(), edits = new Map<string, Edit[]>();
  for (const [part, [shown, ...rivals]] of parts) {
    const { value, ...record } = shown!, [field, id] = splitPart(part);
    fields.set(field, id === undefined ? value : { ...asObject(fields.get(field)), [id]: value });
    edits.set(part, [record, ...rivals]);
  }
  const { savedAt, hints } = rest;
  const work = { ...Object.fromEntries(fields), edits: Object.fromEntries(edits), savedAt, hints };
  return readWork(work);
}
