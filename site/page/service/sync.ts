// Keeps a lab's work the same on each of a learner's devices. Each remembers the last copy that it
// shared with the server, which tells whose change a difference is.
import type { WorkStore } from "../storage/store.ts";
import { combine, fields, FORMAT, readWork, type Work } from "../storage/work.ts";
import { signedIn } from "./account.ts";
import { type Client, failure, labPath } from "./client.ts";
import { inTurn, read, remember, write } from "./storage.ts";

interface Copy {
  revision: number;
  work: unknown;
}

/** "updated": code came from another device. "conflict": both had changed it. */
export type News = "updated" | "conflict";

const MOST_TRIES = 4;

const same = (a: unknown, b: unknown) => JSON.stringify(a) === JSON.stringify(b);
const content = (work: Work) => ({ ...readWork(work), savedAt: 0 });

/** Each field from the side that changed it, or from `both`. */
function pick<T extends object>(base: T, mine: T, theirs: T, both: T): T {
  const entries = (Object.keys(both) as (keyof T)[]).map((key) => {
    const source = same(mine[key], base[key]) ? theirs : same(theirs[key], base[key]) ? mine : both;
    return [key, source[key]];
  });
  return Object.fromEntries(entries);
}

function merge(base: Work, mine: Work, theirs: Work): Work {
  const both = theirs.savedAt > mine.savedAt ? combine(mine, theirs) : combine(theirs, mine);
  return readWork({
    ...pick(base, mine, theirs, both),
    answers: pick(base.answers, mine.answers, theirs.answers, both.answers),
    quiz: pick(base.quiz, mine.quiz, theirs.quiz, both.quiz),
    examples: pick(base.examples, mine.examples, theirs.examples, both.examples),
  });
}

export class Sync {
  readonly #name: string;
  readonly #path: string;

  /** With no `tell`, a conflict is left for the lab's own page, where it can be explained. */
  constructor(
    readonly client: Client,
    student: string,
    readonly store: WorkStore,
    readonly tell?: (news: News) => void,
  ) {
    this.#name = `shared:${JSON.stringify([student, store.slug])}`;
    this.#path = labPath(store.slug, "work");
  }

  get isAhead(): boolean {
    return !same(content(this.store.work), content(this.#shared.work));
  }

  /** Send this device's changes. With `ask`, first look for another's. Throws a Failure. */
  exchange(ask: boolean): Promise<void> {
    return inTurn(this.#name, async () => {
      for (let tries = 0; tries < MOST_TRIES; tries++) {
        if ((ask || tries) && !this.#takeIn(await this.client.json<Copy>(this.#path))) return;
        if (!this.#isCurrent || !this.isAhead || await this.#send()) return;
      }
    });
  }

  /** Once someone else has signed in, in any tab, the store holds their work. */
  get #isCurrent(): boolean {
    return signedIn()?.token === this.client.token;
  }

  get #shared(): { revision: number; work: Work } {
    const copy = read<Copy>(this.#name);
    // A device whose own copy is gone has not deleted anything: it starts afresh.
    if (!copy || !this.store.work.savedAt) return { revision: 0, work: readWork({}) };
    return { revision: copy.revision, work: readWork(copy.work) };
  }

  #share(copy: Copy): void {
    // If this were stored and the work were not, the next visit would send old work as a change.
    (this.store.failing ? remember : write)(this.#name, copy);
  }

  async #send(): Promise<boolean> {
    const work = { format: FORMAT, ...this.store.work };
    const body = JSON.stringify({ revision: this.#shared.revision, work });
    try {
      const { revision } = await this.client.json<Copy>(this.#path, { method: "PUT", body });
      this.#share({ revision, work });
      return true;
    } catch (error) {
      if (failure(error).code === "newer_copy") return false;
      throw error;
    }
  }

  #takeIn(copy: Copy): boolean {
    if (!this.#isCurrent || (copy.work && fields(copy.work).format !== FORMAT)) return false;
    const { store } = this, shared = this.#shared;
    const mine = store.work, theirs = readWork(copy.work);
    if (copy.revision === shared.revision && same(theirs, shared.work)) return true;
    // After a restore from a backup the server is behind, and has undone nothing.
    const base = copy.revision > shared.revision ? shared.work : readWork({});
    const merged = merge(base, mine, theirs);
    const conflict = [mine.code, theirs.code].some((code) =>
      ![null, base.code, merged.code].includes(code)
    );
    if (conflict && !this.tell) return false;
    if (conflict) store.keep("import", theirs.code);
    if (merged.code !== mine.code) store.keep("replaced");
    if (!same(content(merged), content(mine))) store.update(merged);
    this.#share(copy);
    if (conflict) this.tell?.("conflict");
    else if (mine.code !== null && merged.code !== mine.code) this.tell?.("updated");
    return true;
  }
}
