// The hand-in notebook, and reading a file that the learner uploads.
import { lab } from "../ui/page-data.ts";
import { UnusableFile } from "../ui/files.ts";
import { language, rich } from "../ui/text.ts";
import { asObject, parseJson, readWork, type Work } from "../storage/work.ts";

// `grader/marking/intake/work.py` joins cells with this, so the grader sees the editor's line numbers.
const CELL_BREAK = "\n# %%\n";
const ANSWER_MARK = /^<!-- answer: (\S+) -->\n?/;
const MAX_CHARACTERS = 200_000;

export function buildNotebook(work: Work): string {
  const markdown = (source: string, metadata = {}) => ({ cell_type: "markdown", metadata, source });
  const code = (source: string) => (
    { cell_type: "code", execution_count: null, metadata: {}, outputs: [], source }
  );
  const cells = [
    markdown(`# ${lab.title}`),
    ...(work.code ?? lab.starter).split(CELL_BREAK).map(code),
    ...lab.written.flatMap(({ id, text }) => [
      markdown(`### ${text}`),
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
      },
    },
    nbformat: 4,
    nbformat_minor: 5,
  };
  return `${JSON.stringify(notebook, null, 1)}\n`;
}

export interface Upload {
  /** Only the code, and what a hand-in carries besides. */
  work: Work & { code: string };
  lab?: string;
}

/** Goes by the content, since browsers and learners rename files. */
export function readUpload(name: string, text: string): Upload {
  if (text.includes("\0") || text.startsWith("%PDF-")) {
    throw new UnusableFile(rich("file_not_text", { name }));
  }
  const upload = text.trimStart().startsWith("{")
    ? readNotebook(name, text)
    : { work: { ...readWork({}), code: unixLines(text) } };
  if (!upload.work.code.trim()) throw new UnusableFile(rich("file_no_code", { name }));
  if (upload.work.code.length > MAX_CHARACTERS) {
    throw new UnusableFile(rich("code_too_long", { name, limit: MAX_CHARACTERS }));
  }
  return upload;
}

const unixLines = (text: string) => text.replace(/\r\n?/g, "\n");

function readNotebook(name: string, text: string): Upload {
  const { cells, metadata } = asObject(parseJson(text));
  if (!Array.isArray(cells)) throw new UnusableFile(rich("file_damaged", { name }));
  const sources: string[] = [];
  const answers: Record<string, string> = {};
  for (const cell of cells.map(asObject)) {
    const source = unixLines([cell.source].flat().join(""));
    const mark = source.match(ANSWER_MARK);
    if (cell.cell_type === "code") sources.push(source);
    else if (mark) answers[mark[1]!] = source.slice(mark[0].length);
  }
  const { lab, student, quiz } = asObject(asObject(metadata).foldlab);
  const code = sources.filter((source) => source.trim()).join(CELL_BREAK);
  return {
    work: { ...readWork({ student, quiz, answers }), code },
    lab: typeof lab === "string" ? lab : undefined,
  };
}
