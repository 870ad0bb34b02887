// Merges two copies of the work on a lab, from two tabs, two devices or an export.
import { asText } from "./json.ts";
import { readWork, type Work } from "./work.ts";

type Answers = Work["answers"];

export const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);

/** Written answers have no versions, so where both sides have changed one, both texts are kept. */
export function mergeAnswers(mine: Answers, theirs: Answers, base: Answers = {}): Answers {
  const answers = { ...mine };
  for (const [id, text] of Object.entries(theirs)) {
    const own = asText(mine[id]);
    if (text === base[id]) continue;
    if (own === base[id] || text.includes(own)) answers[id] = text;
    else if (!own.includes(text)) answers[id] = `${text}\n\n${own}`;
  }
  return answers;
}

/** Their code replaces mine. Answers and progress from both sides are kept. */
export function combineWork(mine: Work, theirs: Work): Work {
  return {
    ...theirs.code === null ? mine : theirs, // the code, its starter and the checks that it passed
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

/** Each field from the side that changed it, or from `both`. */
function pick<T extends object>(base: T, mine: T, theirs: T, both: T): T {
  const entries = (Object.keys(both) as (keyof T)[]).map((key) => {
    const source = same(mine[key], base[key]) ? theirs : same(theirs[key], base[key]) ? mine : both;
    return [key, source[key]];
  });
  return Object.fromEntries(entries);
}

/** A three-way merge. Where both sides changed the code, the later save wins. */
export function mergeWork(base: Work, mine: Work, theirs: Work): Work {
  const both = theirs.savedAt > mine.savedAt
    ? combineWork(mine, theirs)
    : combineWork(theirs, mine);
  return readWork({
    ...pick(base, mine, theirs, both),
    answers: pick(base.answers, mine.answers, theirs.answers, both.answers),
    quiz: pick(base.quiz, mine.quiz, theirs.quiz, both.quiz),
    examples: pick(base.examples, mine.examples, theirs.examples, both.examples),
  });
}
