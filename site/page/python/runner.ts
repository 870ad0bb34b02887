// Runs an editor's code and shows the outcome beneath it.
import { Stopped } from "../../host/interpreter.ts";
import type { ProgramError } from "../../host/protocol.ts";
import { codeBlock } from "../ui/dom.ts";
import type { Editor } from "../ui/editor.ts";
import { t } from "../ui/text.ts";
import { OutputView } from "./output.ts";
import type { Python, Run } from "./python.ts";

export class Runner {
  readonly view: OutputView;
  onBusy = (_busy: boolean) => {};
  onResult = (_error: ProgramError | null, _code: string) => {};
  #current?: Run;

  constructor(private readonly python: Python, private readonly editor: Editor, log: HTMLElement) {
    this.view = new OutputView(log, ({ line }) => editor.goTo(line));
  }

  start(): void {
    const { code } = this.editor;
    if (this.#current?.code === code) return;
    // The learner has edited the program since it started, perhaps to mend an endless loop.
    if (this.#current) this.python.stop();
    this.#perform({ code, seed: Math.floor(Math.random() * 2 ** 31), inputs: [] });
  }

  /** Show the end of a program: its error, if any, and the line at fault. */
  conclude(error: ProgramError | null, code: string): void {
    if (error) this.view.error(error);
    if (code === this.editor.code) this.editor.mark(error?.location?.line ?? null);
  }

  fail(cause: unknown): void {
    if (cause instanceof Stopped) return this.view.note(t("stopped"));
    this.view.note(t("python_fault"));
    this.view.log.append(codeBlock("stderr", String(cause)));
  }

  async #perform(run: Run): Promise<void> {
    const { view } = this;
    this.#current = run;
    this.onBusy(true);
    this.editor.mark(null);
    view.clear();
    // A Check that was ahead in the queue may have filled the view since.
    let begun = false;
    const begin = () => {
      if (!begun) view.clear();
      begun = true;
    };
    try {
      const { error, prompt, written } = await this.python.run(
        run,
        (output) => (begin(), view.add(output)),
        () => view.clear(),
      );
      begin();
      if (prompt !== null) {
        // Python cannot wait for the page, so the program is run again with one more answer.
        return view.ask(prompt, (answer) => {
          view.log.focus({ preventScroll: true });
          this.#perform({ ...run, inputs: [...run.inputs, answer] });
        });
      }
      this.conclude(error, run.code);
      view.files(written);
      if (!view.log.hasChildNodes()) view.note(t("output_none"));
      this.onResult(error, run.code);
    } catch (cause) {
      if (this.#current === run) this.fail(cause);
    } finally {
      if (this.#current === run) {
        this.#current = undefined;
        this.onBusy(false);
      }
    }
  }
}
