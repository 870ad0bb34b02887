// A learner's work on one lab, as it is stored, exported and synced.
import { asList, asObject, asText, isNumber, isText, isTime, recordOf } from "./json.ts";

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

/** Keeps the parts of a stored or imported value that have the right type. */
export function readWork(value: unknown): Work {
  const work = asObject(value);
  const { score, max } = asObject(work.best);
  return {
    code: isText(work.code) ? work.code : null,
    starter: asText(work.starter),
    savedAt: isTime(work.savedAt) ? work.savedAt : 0,
    student: asText(work.student),
    quiz: recordOf(work.quiz, isNumber),
    quizMarked: work.quizMarked === true,
    quizPassed: work.quizPassed === true,
    answers: recordOf(work.answers, isText),
    examples: recordOf(work.examples, isText),
    hints: asList(work.hints).filter(isNumber),
    ticks: asList(work.ticks).filter(isNumber),
    passed: asList(work.passed).filter(isText),
    best: isNumber(score) && isNumber(max) ? { score, max } : null,
  };
}
