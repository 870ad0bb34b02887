// A learner's work on one lab, as it is stored, exported and synced.
import { type Edit, follows, idOf, readEdit } from "./edits.ts";
import { asList, asObject, asText, isNumber, isText, isTime, recordOf } from "./json.ts";

export const FORMAT = 1;

export type Choices = Record<string, number>;

export interface Work {
  /** Null until the learner first edits the starter. */
  code: string | null;
  /** The starter that `code` was edited from, or the last update that the learner turned down. */
  starter: string;
  /** The helper files that the learner has edited, by name, and the starter of each. */
  files: Record<string, string>;
  fileStarters: Record<string, string>;
  savedAt: number;
  student: string;
  quiz: Choices;
  /** The choices when the quiz was last marked. */
  markedQuiz: Choices | null;
  /** The latest choices that pass, once the quiz has been passed. These are handed in. */
  passingQuiz: Choices | null;
  readonly quizPassed: boolean;
  answers: Record<string, string>;
  examples: Record<string, string>;
  /** Indexes of the hints seen, and of the goals that the learner ticked by hand. */
  hints: number[];
  ticks: number[];
  /** The checks that passed last time. */
  passed: string[];
  /** Those that failed last time, and in how many Checks in a row. Staff see who is stuck by it. */
  failures: Record<string, number> | null;
  best: { score: number; max: number } | null;
  /** Where each part's value came from, and its rivals. See `parts.ts`. */
  edits: Record<string, Edit[]>;
}

/** Keeps the parts of a stored or imported value that have the right type. */
export function readWork(value: unknown): Work {
  const work = asObject(value);
  const { score, max } = asObject(work.best);
  const quiz = recordOf(work.quiz, isNumber);
  // The first release stored only whether the quiz had been marked, and passed.
  const choices = (stored: unknown, flag: unknown) =>
    stored ? recordOf(stored, isNumber) : stored === undefined && flag === true ? quiz : null;
  const passingQuiz = choices(work.passingQuiz, work.quizPassed);
  const edits = Object.entries(asObject(work.edits))
    .map(([part, stored]) => [part, asList(stored).flatMap(readEdit)]);
  return {
    code: isText(work.code) ? work.code : null,
    starter: asText(work.starter),
    files: recordOf(work.files, isText),
    fileStarters: recordOf(work.fileStarters, isText),
    savedAt: isTime(work.savedAt) ? work.savedAt : 0,
    student: asText(work.student),
    quiz,
    markedQuiz: choices(work.markedQuiz, work.quizMarked),
    passingQuiz,
    quizPassed: passingQuiz !== null,
    answers: recordOf(work.answers, isText),
    examples: recordOf(work.examples, isText),
    hints: asList(work.hints).filter(isNumber),
    ticks: asList(work.ticks).filter(isNumber),
    passed: asList(work.passed).filter(isText),
    failures: work.failures ? recordOf(work.failures, isNumber) : null,
    best: isNumber(score) && isNumber(max) ? { score, max } : null,
    edits: Object.fromEntries(edits),
  };
}

/** The ids of the answers to questions that the lab no longer asks, unless they went on in one. */
export function strayAnswers({ answers, edits }: Work, asked: string[]): string[] {
  const editsOf = (id: string) => edits[`answers/${id}`] ?? [];
  const hasMoved = ([old]: Edit[]) =>
    old && asked.flatMap(editsOf).some((edit) => idOf(edit) === idOf(old) || follows(edit, old));
  return Object.keys(answers)
    .filter((id) => answers[id]!.trim() && !asked.includes(id) && !hasMoved(editsOf(id)));
}
