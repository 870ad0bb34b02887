// A learner's work on one lab, as it is stored, exported and synced.

export const FORMAT = 1;

export interface Work {
  /** Null until the learner first edits the starter. */
  code: string | null;
  /** The starter that `code` was edited from, or the last update that the learner turned down. */
  starter: string;
  savedAt: number;
  student: string;
  quiz: Record<string, number>;
  quizMarked: boolean;
  quizPassed: boolean;
  answers: Record<string, string>;
  examples: Record<string, string>;
  /** Indexes of the hints seen, and of the goals that the learner ticked by hand. */
  hints: number[];
  ticks: number[];
  /** The checks that passed last time. */
  passed: string[];
  best: { score: number; max: number } | null;
}

const REASONS = ["edit", "run", "replaced", "tab", "import", "unreadable"] as const;

export interface Version {
  at: number;
  reason: typeof REASONS[number];
  code: string;
}

type JsonObject = Record<string, unknown>;

export const asObject = (value: unknown): JsonObject =>
  typeof value === "object" ? { ...value } : {};
const isText = (value: unknown) => typeof value === "string";
const isNumber = (value: unknown): value is number => Number.isFinite(value);
const isTime = (value: unknown): value is number => isNumber(value) && !isNaN(+new Date(value));

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

function listOf<T>(value: unknown, fits: (item: unknown) => item is T): T[] {
  return Array.isArray(value) ? value.filter(fits) : [];
}

function recordOf<T>(value: unknown, fits: (item: unknown) => item is T): Record<string, T> {
  const entries = Object.entries(asObject(value)).filter(([, item]) => fits(item));
  return Object.fromEntries(entries) as Record<string, T>;
}

/** Keeps the parts of a stored or imported value that have the right type. */
export function readWork(value: unknown): Work {
  const work = asObject(value);
  const { score, max } = asObject(work.best);
  return {
    code: isText(work.code) ? work.code : null,
    starter: isText(work.starter) ? work.starter : "",
    savedAt: isTime(work.savedAt) ? work.savedAt : 0,
    student: isText(work.student) ? work.student : "",
    quiz: recordOf(work.quiz, isNumber),
    quizMarked: work.quizMarked === true,
    quizPassed: work.quizPassed === true,
    answers: recordOf(work.answers, isText),
    examples: recordOf(work.examples, isText),
    hints: listOf(work.hints, isNumber),
    ticks: listOf(work.ticks, isNumber),
    passed: listOf(work.passed, isText),
    best: isNumber(score) && isNumber(max) ? { score, max } : null,
  };
}

export function readVersions(value: unknown): Version[] {
  return listOf(value, (item): item is Version => {
    const { at, reason, code } = asObject(item);
    return isTime(at) && isText(code) && REASONS.some((known) => known === reason);
  });
}

type Answers = Work["answers"];

/** Written answers have no versions, so where both sides have changed one, both texts are kept. */
export function mergeAnswers(mine: Answers, theirs: Answers, base: Answers = {}): Answers {
  const answers = { ...mine };
  for (const [id, text] of Object.entries(theirs)) {
    const own = mine[id] ?? "";
    if (text === base[id]) continue;
    if (own === base[id] || text.includes(own)) answers[id] = text;
    else if (!own.includes(text)) answers[id] = `${text}\n\n${own}`;
  }
  return answers;
}

/** Their code replaces mine. Answers and progress from both sides are kept. */
export function combineWork(mine: Work, theirs: Work): Work {
  const { code, starter, passed } = theirs.code === null ? mine : theirs;
  return {
    code,
    starter,
    passed,
    answers: mergeAnswers(mine.answers, theirs.answers),
    savedAt: Math.max(mine.savedAt, theirs.savedAt),
    student: theirs.student || mine.student,
    quiz: { ...mine.quiz, ...theirs.quiz },
    quizMarked: mine.quizMarked || theirs.quizMarked,
    quizPassed: mine.quizPassed || theirs.quizPassed,
    examples: { ...mine.examples, ...theirs.examples },
    hints: [...new Set([...mine.hints, ...theirs.hints])],
    ticks: [...new Set([...mine.ticks, ...theirs.ticks])],
    best: (theirs.best?.score ?? -1) > (mine.best?.score ?? -1) ? theirs.best : mine.best,
  };
}

const MAX_VERSIONS = 40;
const MAX_CHARACTERS = 250_000;
const MIN_VERSIONS = 3;

/** Newest first, cut to the limits. Automatic versions that are close in time are dropped first. */
export function pruneVersions(versions: Version[]): Version[] {
  const newestFirst = versions.toSorted((a, b) => b.at - a.at);
  const seen = new Set<string>();
  const kept = newestFirst.filter(({ code }) => !seen.has(code) && seen.add(code));
  kept.length = Math.min(kept.length, 10 * MAX_VERSIONS);
  const size = () => kept.reduce((sum, { code }) => sum + code.length, 0);
  while (kept.length > MAX_VERSIONS || (kept.length > MIN_VERSIONS && size() > MAX_CHARACTERS)) {
    const worth = kept.map(({ at, reason }, index) => {
      if (index < MIN_VERSIONS) return Infinity;
      const routine = reason === "edit" || reason === "run";
      return (kept[index - 1]!.at - at + 1) * (routine ? 1 : 1000) / index;
    });
    kept.splice(worth.lastIndexOf(Math.min(...worth)), 1);
  }
  return kept;
}
