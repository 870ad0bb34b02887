// Keeps a lab's work the same on each of a learner's devices. A device stores the copy that it last
// synced, as the base of a three-way merge with the server's copy.
import { asObject } from "../storage/json.ts";
import { mergeWork, same } from "../storage/merge.ts";
import type { WorkStore } from "../storage/store.ts";
import { FORMAT, readWork, type Work } from "../storage/work.ts";
import { signedIn } from "./account.ts";
import { asApiError, type Client, labPath } from "./client.ts";
import { read, withLock, write, writeToMemory } from "./storage.ts";

interface ServerCopy {
  revision: number;
  work: unknown;
}

/** "updated": code came from another device. "conflict": both had changed it. */
export type SyncEvent = "updated" | "conflict";

const MAX_TRIES = 4;

const content = (work: Work) => ({ ...readWork(work), savedAt: 0 });

export class Sync {
  readonly #name: string;
  readonly #path: string;

  /** With no `onEvent`, a conflict is left for the lab's own page, where it can be explained. */
  constructor(
    readonly client: Client,
    student: string,
    readonly store: WorkStore,
    readonly onEvent?: (event: SyncEvent) => void,
  ) {
    this.#name = `shared:${JSON.stringify([student, store.slug])}`;
    this.#path = labPath(store.slug, "work");
  }

  get hasUnsentChanges(): boolean {
    return !same(content(this.store.work), content(this.#lastSynced.work));
  }

  /** Send this device's changes. With `fetchFirst`, fetch the server's first. Throws an ApiError. */
  exchange(fetchFirst: boolean): Promise<void> {
    return withLock(this.#name, async () => {
      for (let tries = 0; tries < MAX_TRIES; tries++) {
        if (
          (fetchFirst || tries) && !this.#receive(await this.client.json<ServerCopy>(this.#path))
        ) return;
        if (!this.#isCurrent || !this.hasUnsentChanges || await this.#send()) return;
      }
    });
  }

  /** False once someone else has signed in, in any tab: the store then holds their work. */
  get #isCurrent(): boolean {
    return signedIn()?.token === this.client.token;
  }

  get #lastSynced(): { revision: number; work: Work } {
    const copy = read<ServerCopy>(this.#name);
    // If the local work was wiped, start with no base, or the wipe would sync as a deletion.
    if (!copy || !this.store.work.savedAt) return { revision: 0, work: readWork({}) };
    return { revision: copy.revision, work: readWork(copy.work) };
  }

  #markSynced(copy: ServerCopy): void {
    // If this were stored and the work were not, the next visit would send old work as a change.
    (this.store.storageFailed ? writeToMemory : write)(this.#name, copy);
  }

  async #send(): Promise<boolean> {
    const work = { format: FORMAT, ...this.store.work };
    const body = JSON.stringify({ revision: this.#lastSynced.revision, work });
    try {
      const { revision } = await this.client.json<ServerCopy>(this.#path, { method: "PUT", body });
      this.#markSynced({ revision, work });
      return true;
    } catch (error) {
      if (asApiError(error).code === "newer_copy") return false;
      throw error;
    }
  }

  #receive(copy: ServerCopy): boolean {
    if (!this.#isCurrent || (copy.work && asObject(copy.work).format !== FORMAT)) return false;
    const { store } = this, shared = this.#lastSynced;
    const mine = store.work, theirs = readWork(copy.work);
    if (copy.revision === shared.revision && same(theirs, shared.work)) return true;
    // A server restored from a backup has an older revision. With no base, no local edit is undone.
    const base = copy.revision > shared.revision ? shared.work : readWork({});
    const merged = mergeWork(base, mine, theirs);
    const conflict = [mine.code, theirs.code].some((code) =>
      ![null, base.code, merged.code].includes(code)
    );
    if (conflict && !this.onEvent) return false;
    if (conflict) store.saveVersion("import", theirs.code);
    if (merged.code !== mine.code) store.saveVersion("replaced");
    if (!same(content(merged), content(mine))) store.update(merged);
    this.#markSynced(copy);
    if (conflict) this.onEvent?.("conflict");
    else if (mine.code !== null && merged.code !== mine.code) this.onEvent?.("updated");
    return true;
  }
}
