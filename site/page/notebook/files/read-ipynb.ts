// Reads an uploaded notebook, which must work before Python has started. It follows the grader's
// reader, `grader/marking/intake/work.py`, and `tests/page/test_notebooks.py` compares the two.
import { asList, asObject, asText, parseJson } from "../../storage/json.ts";
import { readWork } from "../../storage/work.ts";
import { CODE_MARK, commented, isMark, TEXT_MARK } from "../cells/cells.ts";

const ANSWER_MARK = /^\s*<!--\s*answer:\s*(\S+?)\s*-->/;
const WRITES_FILE = /^\s*%%(?:writefile|file) +["']?(?:\.\/)?([\w.]+)["']?[ \t]*(?:\n|$)/;
const OTTER_QUESTION_MARK = /<!-- (BEGIN|END) QUESTION -->/;
/** The cells that `grader/course/notebooks/starter_notebook.py` adds. */
const SET_UP = /^(%pip install |%load_ext autoreload|def _unpack\(|assert __import__\("os"\))/m;
const PASTED_IMAGE = /data:image\/[^()\s]*/g;
const NBGRADER_STUB = /YOUR ANSWER HERE|# YOUR CODE HERE\s+raise NotImplementedError\(\)/g;

type Cell = ReturnType<typeof readCell>;

const words = (value: unknown) => asText(value).match(/\S+/g) ?? [];

/** Python's JSON has NaN and Infinity, which a plot's saved output may hold. Strings are skipped. */
const withoutNaN = (json: string) =>
  json.replace(/("[^"\\]*(?:\\.[^"\\]*)*"?)|NaN|-?Infinity/g, (_, string) => string ?? "null");

/** The code, and the lab and work that a hand-in carries. Undefined if the text is no notebook. */
export function readNotebook(text: string, helpers: string[] = []) {
  const notebook = asObject(parseJson(text) ?? parseJson(withoutNaN(text)));
  const sheets = asList(notebook.worksheets ?? [notebook]).map(asObject); // formats 2 and 3
  if (!sheets.some(({ cells }) => Array.isArray(cells))) return undefined;
  const cells = sheets.flatMap((sheet) => asList(sheet.cells)).map(readCell);
  assignReplies(cells);
  const { lab, student, quiz, edits } = asObject(asObject(notebook.metadata).foldlab);
  const files: Record<string, string> = {};
  const program = cells.filter(({ text, isCode, isMarked }) => {
    const [line = "", name = ""] = isCode && !isMarked && text.match(WRITES_FILE) || [];
    if (helpers.includes(name)) files[name] = text.slice(line.length);
    return !helpers.includes(name);
  });
  const notes = notesAmong(program, Boolean(lab));
  const parts = program.flatMap((cell) => markedText(cell, notes.has(cell)));
  const code = parts.map(([mark, text], index) => {
    return mark === undefined ? (index ? `${CODE_MARK}\n${text}` : text) : `${mark}\n${text}`;
  }).join("\n");
  return {
    ...readWork({ student, quiz, edits, files, answers: readAnswers(cells) }),
    code,
    lab: asText(lab),
    withoutSetUp: program.filter(({ isCode, isSetUp }) => isCode && !isSetUp)
      .map(({ text }) => text).join("\n"),
  };
}

function readCell(value: unknown) {
  const { cell_type, input, source = input, metadata } = asObject(value);
  const { foldlab, jupyter, nbgrader, otter, tags } = asObject(metadata);
  const lines = [source].flat().map(asText);
  // Format 2 stores lines without their ends.
  const text = lines.join(lines.some((line) => line.includes("\n")) ? "" : "\n")
    .replace(/\r\n?/g, "\n");
  const { given, mark, blanks, answer } = asObject(foldlab);
  const isCode = cell_type === "code", isGiven = !isCode && asText(given) !== "";
  return {
    text: isGiven ? addedText(text, asText(given)) : text,
    isCode,
    isGiven,
    isSetUp: asObject(jupyter).source_hidden === true && SET_UP.test(text),
    ignored: asObject(otter).ignore === true || asList(tags).includes("otter_ignore"),
    otterTests: asList(asObject(otter).tests).flatMap(words).join(" "),
    nbgrader: asObject(nbgrader),
    mark: asText(mark),
    isMarked: typeof mark === "string",
    blanks: asList(blanks).filter((line) => typeof line === "string"),
    question: asText(answer),
  };
}

/** As `added_text` in `grader/course/notebooks/given_text.py` has it. */
function addedText(text: string, given: string): string {
  const known = new Set(given.split("\n").map((line) => line.trim()).filter(Boolean));
  const isAdded = (line: string) => !known.has(line.replace(PASTED_IMAGE, "").trim());
  return text.split("\n").filter(isAdded).join("\n").trim();
}

/** Text above or below an answer's cell is a part of the answer. */
function assignReplies(cells: Cell[]): void {
  let asked = "";
  for (const cell of cells) {
    const mark = cell.text.match(ANSWER_MARK);
    if (cell.isCode || cell.isMarked) asked = "";
    else if (cell.isGiven || cell.question || mark) {
      asked = cell.question && (mark?.[1] ?? cell.question);
    } else cell.question = asked;
  }
}

/**
 * Text that the learner wrote elsewhere, which the grader has no use for. In nbgrader's and Otter's
 * notebooks all text is the assignment's. If ours has lost its cells' metadata, the lesson and the
 * questions go by their headings.
 */
function notesAmong(cells: Cell[], isOurs: boolean): Set<Cell> {
  const isAnswer = (cell?: Cell) => cell && (cell.question || ANSWER_MARK.test(cell.text));
  const isImported = cells.some(({ nbgrader, otterTests, text }) =>
    nbgrader.grade_id || otterTests || OTTER_QUESTION_MARK.test(text)
  );
  const isBare = !cells.some(({ isGiven }) => isGiven);
  const lesson = isOurs && cells.find(({ isCode, text }) => !isCode && text.startsWith("# "));
  return new Set(cells.filter((cell, index) => {
    const isQuestion = cell.text.startsWith("### ") && isAnswer(cells[index + 1]);
    const isGiven = isImported || (isBare && (cell === lesson || isQuestion));
    return !cell.isCode && !isGiven && !isAnswer(cell) && cell.text.trim();
  }));
}

/** A cell's mark carries its title, or the nbgrader id or Otter tests that an imported lab needs. */
function markedText(cell: Cell, isNote: boolean): [mark: string | undefined, text: string][] {
  const { text, isCode, ignored, otterTests, nbgrader, mark, blanks } = cell;
  const runs = isCode && !ignored;
  const [gradeId] = words(nbgrader.grade_id);
  if (runs && gradeId) return [[`# %% nbgrader ${gradeId}`, text]];
  if (otterTests) return [[`# %% otter ${otterTests}`, runs ? text : ""]];
  if (ignored) return [];
  const [first = "", ...rest] = text.split("\n");
  if (isCode && isMark(first)) return [[first, rest.join("\n")]];
  if (isMark(mark) && !/[\r\n]/.test(mark)) {
    return [[mark, isCode ? text : commented(text, blanks)]];
  }
  if (isNote) return [[TEXT_MARK, commented(text.replace(PASTED_IMAGE, ""))]];
  return isCode && text.trim() ? [[undefined, text]] : [];
}

/** A question's cell may have been copied or split, so its parts are joined. */
function readAnswers(cells: Cell[]): Record<string, string> {
  const parts = new Map<string, string[]>();
  const add = (id: string, text: string) => parts.set(id, [...parts.get(id) ?? [], text.trim()]);
  for (const [id, text] of importedAnswers(cells)) add(id, text.replace(NBGRADER_STUB, ""));
  for (const { text, question } of cells.filter(({ isCode }) => !isCode)) {
    const id = text.match(ANSWER_MARK)?.[1] ?? question;
    if (id) add(id, text.replace(ANSWER_MARK, ""));
  }
  return Object.fromEntries([...parts].map(([id, texts]) => [id, texts.join("\n\n").trim()]));
}

/** nbgrader names a manually graded cell. Otter's questions have no names, and are numbered. */
function* importedAnswers(cells: Cell[]): Generator<[id: string, text: string]> {
  let count = 0, inside = false;
  for (const { text, isCode, nbgrader } of cells) {
    if (nbgrader.solution && (nbgrader.grade || !isCode)) {
      const id = asText(nbgrader.grade_id).replace(/[^A-Za-z0-9]{2,}|[^\w-]/g, "-");
      yield [id.replace(/^[_-]+|[_-]+$/g, "") || "answer", text];
    }
    for (const [index, piece] of (isCode ? [text] : text.split(OTTER_QUESTION_MARK)).entries()) {
      if (index % 2) {
        inside = piece === "BEGIN";
        if (inside) count++;
      } else if (inside) yield [`question-${count}`, piece];
    }
  }
}
