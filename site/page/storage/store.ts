// Saves a lab's work. localStorage is synchronous, so a keystroke is stored before a tab can die.
import { page, root } from "../ui/page-data.ts";
import { asList, asObject, asText, orUndefined, parseJson } from "./json.ts";
import { combineWork, mergeAnswers } from "./merge.ts";
import { pruneVersions, readVersions, type Version } from "./versions.ts";
import { FORMAT, readWork, type Work } from "./work.ts";

const PREFIX = "foldlab:work:";

export const keysWithPrefix = (prefix: string) =>
  orUndefined(() => Object.keys(localStorage).filter((key) => key.startsWith(prefix))) ?? [];

export function storageKeys(slug: string): [work: string, versions: string] {
  // Course ids are often the same by default, so the site's path is part of the key.
  const place = JSON.stringify([page.course, root.pathname, slug]);
  return [PREFIX + place, `foldlab:versions:${place}`];
}

/** Sends "change" after any change, and "conflict" when another tab's code became a version. */
export class WorkStore extends EventTarget {
  work = readWork({});
  /** Whether the browser refused the last read or write. The work is then only in memory. */
  storageFailed = false;

  readonly #key: string;
  readonly #versionsKey: string;
  #lastStored: string | null = null;
  #unsaved: Partial<Work> = {};
  #unsavedVersions: Version[] = [];
  #typedHere = false;

  constructor(readonly slug: string) {
    super();
    [this.#key, this.#versionsKey] = storageKeys(slug);
    this.#tryStorage(() => this.#readStored());
  }

  /** Follow other tabs' changes, and write `probe` to learn now whether there is room to save. */
  watch(probe: string): void {
    const refresh = () => {
      if (!this.storageFailed) this.#tryStorage(() => this.#readStored());
      this.dispatchEvent(new Event("change"));
    };
    addEventListener("storage", ({ key }) => key === this.#key && refresh());
    addEventListener("pageshow", refresh);
    this.#tryStorage(() => {
      localStorage.setItem("foldlab:probe", probe);
      localStorage.removeItem("foldlab:probe");
    });
  }

  /** Call `show` now and after each change. */
  subscribe(show: (work: Work) => void): void {
    this.addEventListener("change", () => show(this.work));
    show(this.work);
  }

  get hasUnsavedWork(): boolean {
    return Object.keys(this.#unsaved).length > 0;
  }

  update(patch: Partial<Work>): void {
    this.#unsaved = { ...this.#unsaved, ...patch, savedAt: Date.now() };
    this.work = { ...this.work, ...this.#unsaved };
    this.#typedHere ||= "code" in patch;
    this.#tryStorage(() => {
      this.#readStored();
      const text = JSON.stringify({ format: FORMAT, ...this.work });
      localStorage.setItem(this.#key, text);
      this.#lastStored = text;
      this.#unsaved = {};
      this.#writeVersions();
    });
    this.dispatchEvent(new Event("change"));
  }

  get versions(): Version[] {
    const stored = orUndefined(() => JSON.parse(localStorage.getItem(this.#versionsKey)!).versions);
    return pruneVersions([...this.#unsavedVersions, ...readVersions(stored)]);
  }

  saveVersion(reason: Version["reason"], code = this.work.code): void {
    if (!code?.trim()) return;
    const version = { at: Date.now(), reason, code };
    this.#unsavedVersions = pruneVersions([version, ...this.#unsavedVersions]);
    try {
      this.#writeVersions();
    } catch {
      this.storageFailed = true;
      this.dispatchEvent(new Event("change"));
    }
  }

  /** Take in work from a file or another device. The code that it replaces becomes a version. */
  importWork(theirs: Work, versions: Version[] = []): void {
    this.#unsavedVersions.push(...versions);
    this.saveVersion("import", theirs.code);
    this.saveVersion("replaced");
    this.update(combineWork(this.work, theirs));
  }

  /** The newest work on this lab under another path or course id, as after a site has moved. */
  findWorkAtOtherPath(): { path: string; work: Work } | undefined {
    const found = keysWithPrefix(PREFIX).flatMap((key) => {
      const [course, path, slug] = asList(parseJson(key.slice(PREFIX.length))).map(asText);
      if (slug !== this.slug || (course === page.course) === (path === root.pathname)) return [];
      return [{ path: path!, work: readWork(parseJson(localStorage.getItem(key)!)) }];
    });
    return found.filter(({ work }) => work.code).sort((a, b) => b.work.savedAt - a.work.savedAt)[0];
  }

  /** Read what another tab may have stored, and apply this tab's unsaved changes on top. */
  #readStored(): void {
    const text = localStorage.getItem(this.#key);
    if (text === null || text === this.#lastStored) return;
    const stored = asObject(parseJson(text));
    if (stored.format !== FORMAT) {
      this.saveVersion("unreadable", text);
    } else {
      const theirs = readWork(stored);
      if (theirs.code !== this.work.code && theirs.code !== null) {
        if ("code" in this.#unsaved) {
          this.saveVersion("tab", theirs.code);
          this.dispatchEvent(new Event("conflict"));
        } else if (this.#typedHere) {
          this.saveVersion("tab");
          this.#typedHere = false;
        }
      }
      if (this.#unsaved.answers) {
        const base = readWork(parseJson(this.#lastStored ?? "")).answers;
        this.#unsaved.answers = mergeAnswers(this.#unsaved.answers, theirs.answers, base);
      }
      this.work = { ...theirs, ...this.#unsaved };
    }
    this.#lastStored = text;
  }

  #writeVersions(): void {
    if (!this.#unsavedVersions.length) return;
    const text = JSON.stringify({ format: FORMAT, versions: this.versions });
    localStorage.setItem(this.#versionsKey, text);
    this.#unsavedVersions = [];
  }

  #tryStorage(access: () => void): void {
    try {
      access();
      this.storageFailed = false;
    } catch {
      this.storageFailed = true;
    }
  }
}
