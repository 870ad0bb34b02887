// Requests to the interpreter, and the line that tells the learner what it is doing.
import { type Interpreter, Stopped } from "../../host/interpreter.ts";
import type { CheckRequest, Completion, Output, Report, RunReply } from "../../host/protocol.ts";
import { DEFAULT_ENTRY, type Program } from "../../host/protocol.ts";
import { byId, onClick } from "../ui/dom.ts";
import { fetchFile, lab } from "../ui/page-data.ts";
import { addTranslations, t } from "../ui/text.ts";

const singleFile = (code: string) => ({ files: { [DEFAULT_ENTRY]: code }, entry: DEFAULT_ENTRY });

export interface Run {
  code: string;
  seed: number;
  inputs: string[];
}

const COMPLETION_TIMEOUT_MS = 1500;

/** Sends "change" when the interpreter's state or its work changes. */
export class Python extends EventTarget {
  #jobs: { kind: "run" | "check" }[] = [];
  #stopped = Promise.withResolvers<never>();
  #checkRequest: Promise<CheckRequest>;
  #retryDownload?: () => void;
  #completing = false;

  constructor(private readonly interpreter: Interpreter) {
    super();
    this.#checkRequest = this.#downloadLab();
    interpreter.onState = () => this.#show();
    this.#show();
    onClick("retry", () => {
      byId("run").focus();
      this.#retry();
    });
    addEventListener("online", () => this.#retry());
  }

  get ready(): boolean {
    return this.interpreter.state.phase === "ready";
  }

  get idle(): boolean {
    return this.ready && !this.#jobs.length;
  }

  run(run: Run, onOutput: (output: Output) => void, onRestart: () => void): Promise<RunReply> {
    const { code, seed, inputs } = run;
    return this.#perform("run", ({ files }) => {
      const request = { kind: "run", program: singleFile(code), files, seed, inputs } as const;
      return this.interpreter.request(request, onOutput, onRestart);
    });
  }

  check(code: string): Promise<Report> {
    const program = singleFile(code);
    return this.#perform("check", (request) => this.interpreter.request({ ...request, program }));
  }

  /** For the `to_audit` of a Check's report. */
  audit(program: Program): Promise<Report> {
    return this.#perform(
      "check",
      (request) => this.interpreter.request({ ...request, program, checks: [], check_files: {} }),
    );
  }

  async complete(before: string): Promise<Completion[]> {
    if (!this.idle || this.#completing) return [];
    this.#completing = true;
    const options = this.interpreter.request({ kind: "complete", before })
      .then((reply) => reply.options, () => [])
      .finally(() => this.#completing = false);
    const late = new Promise<[]>((resolve) => setTimeout(resolve, COMPLETION_TIMEOUT_MS, []));
    return await Promise.race([options, late]);
  }

  stop(): void {
    if (this.#jobs.length) {
      this.#stopped.reject(new Stopped());
      this.#stopped = Promise.withResolvers();
    }
    this.interpreter.stop();
  }

  async #perform<T>(kind: "run" | "check", send: (request: CheckRequest) => Promise<T>) {
    const job = { kind };
    this.#jobs.push(job);
    this.#retry();
    try {
      return await send(await Promise.race([this.#stopped.promise, this.#checkRequest]));
    } finally {
      this.#jobs = this.#jobs.filter((other) => other !== job);
      this.#show();
    }
  }

  #retry(): void {
    this.#retryDownload?.();
    this.#retryDownload = undefined;
    if (this.interpreter.state.phase === "failed") this.interpreter.retry();
    this.#show();
  }

  async #downloadLab(): Promise<CheckRequest> {
    const json = async (path: string) => (await fetchFile(path)).json();
    for (;;) {
      try {
        const [request, messages, ...files] = await Promise.all([
          json(lab.request),
          json(lab.messages),
          ...Object.entries(lab.files).map(async ([path, file]) => [path, await base64(file)]),
        ]);
        addTranslations({ ...messages, ...lab.advice });
        return { ...request, files: Object.fromEntries(files) };
      } catch {
        await new Promise<void>((resolve) => {
          this.#retryDownload = resolve;
          this.#show();
        });
      }
    }
  }

  #show(): void {
    const { state } = this.interpreter;
    const job = this.#jobs[0];
    const failed = state.phase === "failed" || this.#retryDownload !== undefined;
    let text = t("python_ready");
    if (failed) text = t("python_failed");
    else if (!this.ready) text = job ? t("python_queued") : t("python_loading");
    else if (job) text = job.kind === "run" ? t("python_running") : t("python_checking");

    const line = byId("python-state");
    if (line.textContent !== text) line.textContent = text;
    line.title = state.phase === "failed" ? state.detail : "";
    line.dataset.state = failed ? "failed" : this.idle ? "ready" : "busy";
    byId("retry").hidden = !failed;
    byId("stop").classList.toggle("quiet", !job);
    const bar = byId<HTMLProgressElement>("python-progress");
    bar.hidden = failed || this.ready;
    if (state.phase === "loading" && state.total) bar.value = state.loaded / state.total;
    this.dispatchEvent(new Event("change"));
  }
}

async function base64(path: string): Promise<string> {
  const blob = await (await fetchFile(path)).blob();
  const reader = new FileReader();
  reader.readAsDataURL(blob);
  await new Promise((onload, onerror) => Object.assign(reader, { onload, onerror }));
  const url = reader.result as string;
  return blob.size ? url.slice(url.lastIndexOf(",") + 1) : "";
}
