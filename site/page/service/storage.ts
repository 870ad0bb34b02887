// What the service keeps on this device. It is all in localStorage, which no worker can reach, and
// so neither can a learner's program. Where the browser refuses that, it lasts until the tab closes.
import { page, root } from "../ui/page-data.ts";
import { parseJson } from "../storage/work.ts";

const PREFIX = `foldlab:service:1:${JSON.stringify([page.course, root.pathname])}:`;
const unstored = new Map<string, string>();

export function read<T>(name: string): T | undefined {
  try {
    return parseJson(unstored.get(name) ?? localStorage.getItem(PREFIX + name) ?? "") as T;
  } catch {
    return undefined;
  }
}

export function write(name: string, value: unknown): void {
  try {
    localStorage.setItem(PREFIX + name, JSON.stringify(value));
    unstored.delete(name);
  } catch {
    remember(name, value);
  }
}

/** For this tab alone. */
export function remember(name: string, value: unknown): void {
  unstored.set(name, JSON.stringify(value));
}

export function forget(name: string): void {
  unstored.delete(name);
  try {
    localStorage.removeItem(PREFIX + name);
  } catch { /* then it was never there */ }
}

export const lasts = (name: string) => !unstored.has(name);

export function namesFrom(start: string): string[] {
  const names = new Set(unstored.keys());
  try {
    for (const key of Object.keys(localStorage)) {
      if (key.startsWith(PREFIX)) names.add(key.slice(PREFIX.length));
    }
  } catch { /* then they are all in memory */ }
  return [...names].filter((name) => name.startsWith(start));
}

export function onOtherTab(start: string, action: () => void): void {
  addEventListener("storage", ({ key }) => key?.startsWith(PREFIX + start) && action());
}

const turns = new Map<string, Promise<unknown>>();

/** One at a time among this site's tabs or, on plain HTTP, which has no locks, within this one. */
export function inTurn<T>(name: string, task: () => Promise<T>): Promise<T> {
  const run = () => navigator.locks?.request(PREFIX + name, task).catch(retryUnlocked) ?? task();
  const retryUnlocked = (error: unknown) => {
    // Blocking a site's storage also denies it locks.
    if (error instanceof DOMException && error.name === "SecurityError") return task();
    throw error;
  };
  const turn = (turns.get(name) ?? Promise.resolve()).then(run, run);
  turns.set(name, turn);
  return turn;
}
