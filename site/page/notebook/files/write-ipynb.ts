// Writes the hand-in notebook.
import { checksum } from "../../storage/edits.ts";
import type { Conflict } from "../../storage/merge.ts";
import { strayAnswers, type Work } from "../../storage/work.ts";
import type { LabData } from "../../ui/page-data.ts";
import { CODE_MARK, isBlank, parseCells, uncommented } from "../cells/cells.ts";

const markdown = (source: string, metadata = {}) => ({ cell_type: "markdown", metadata, source });
const code = (source: string, metadata = {}) => (
  { cell_type: "code", execution_count: null, metadata, outputs: [], source }
);
/** The cell records our text, so that what the learner adds to it elsewhere can be told apart. */
const given = (text: string, answer?: string) =>
  markdown(text, { foldlab: { given: text, answer } });

/** Each `# %%` line can be restored, so that the grader's line numbers are the editor's. */
function programCells(program: string) {
  return parseCells(program).map(({ from, to, mark, body, isText }) => {
    const metadata = { foldlab: { mark } };
    const blanks = body.split("\n").filter(isBlank);
    if (isText) return markdown(uncommented(body), { foldlab: { mark, blanks } });
    // Jupyter takes a cell magic only on the first line. The metadata also tells the program's own
    // `%%writefile` from a helper file's cell.
    if (body.trimStart().startsWith("%%")) return code(body, metadata);
    if (!mark || (from > 0 && mark === CODE_MARK && body.trim())) return code(body);
    return mark === CODE_MARK ? code(body, metadata) : code(program.slice(from, to));
  });
}

export function writeNotebook(
  lab: LabData,
  language: string,
  work: Work & { code: string },
  conflicts: Conflict[] = [],
): string {
  // A question's id may have changed since, and the grader then finds the answer by its old one.
  const strays = strayAnswers(work, lab.written.map(({ id }) => id)).map((id) => ({
    id,
    text: id,
  }));
  const cells = [
    given(`# ${lab.title}`),
    ...Object.entries(work.files).map(([name, text]) => code(`%%writefile ${name}\n${text}`)),
    ...programCells(work.code),
    ...[...lab.written, ...strays].flatMap(({ id, text }) => [
      given(`### ${text}`, id),
      markdown(`<!-- answer: ${id} -->\n${work.answers[id] ?? ""}`, { foldlab: { answer: id } }),
    ]),
  ];
  const notebook = {
    cells: cells.map((cell, index) => ({ id: `cell-${index + 1}`, ...cell })),
    metadata: {
      kernelspec: { display_name: "Python 3", language: "python", name: "python3" },
      language_info: { name: "python" },
      foldlab: {
        format: 1,
        lab: lab.slug,
        version: lab.version,
        language,
        student: work.student.trim(),
        quiz: work.quiz,
        edits: work.edits,
        // The file holds one text of each, so the grader must be told that there were others.
        ...conflicts.length > 0 && {
          conflicts: Object.fromEntries(conflicts.map(({ part, rivals }) => [part, rivals.length])),
        },
        // Shows the grader whether the work went on in Jupyter, which records no edits.
        checksum: checksum(cells.map(({ source }) => source).join("")),
      },
    },
    nbformat: 4,
    nbformat_minor: 5,
  };
  return `${JSON.stringify(notebook, null, 1)}\n`;
}
