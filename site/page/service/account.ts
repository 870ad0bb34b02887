// Signing in and out. Work belongs to whoever was signed in, so on a shared device it is stashed
// when they sign out, and restored when they sign in again.
import { orUndefined } from "../storage/json.ts";
import { storageKeys, WorkStore } from "../storage/store.ts";
import { page } from "../ui/page-data.ts";
import { ApiError, asApiError, Client } from "./client.ts";
import { read, remove, write } from "./storage.ts";

export interface Account {
  token: string;
  student: string;
  name: string;
}

export const ACCOUNT = "account";
/** The student whose work is on this device. Unlike the account, it outlasts a revoked token. */
const OWNER = "owner";

export const signedIn = () => read<Account>(ACCOUNT);

/** Takes a token, or a whole link, as pasted. */
export async function identify(pasted: string): Promise<Account | ApiError> {
  const token = pasted.match(/fl[0-9a-f]{40}/i)?.[0];
  if (!token) return new ApiError(401, "bad_token");
  return await new Client(token).json<Account>("me").then((me) => ({ ...me, token }), asApiError);
}

/** Whether signing in would hand this device's work to a new account, or sign someone else out. */
export function needsConsent({ student }: Account): boolean {
  const owner = read<string>(OWNER);
  return owner ? owner !== student : page.labs.some((slug) => new WorkStore(slug).work.savedAt);
}

/** Returns whether any work was moved, in which case the page must be loaded again. */
export function signIn(account: Account): boolean {
  const owner = read<string>(OWNER);
  const ownerChanges = owner !== undefined && owner !== account.student;
  // First, so that no other tab sends the next person's work to the last one's account.
  remove(ACCOUNT);
  if (ownerChanges) stashWork(owner);
  const restored = page.labs.filter((slug) => restoreWork(account.student, slug));
  write(OWNER, account.student);
  write(ACCOUNT, account);
  return ownerChanges || restored.length > 0;
}

export function signOut({ student }: Account): void {
  stashWork(student);
  remove(OWNER);
  remove(ACCOUNT);
}

const stashKey = (student: string, key: string) =>
  `foldlab:shelf:${JSON.stringify([student, key])}`;

function stashWork(student: string): void {
  for (const key of page.labs.flatMap(storageKeys)) move(key, stashKey(student, key));
}

function restoreWork(student: string, slug: string): boolean {
  const { work, versions } = new WorkStore(slug);
  const moved = storageKeys(slug).filter((key) => move(stashKey(student, key), key)).length > 0;
  if (moved && work.savedAt) new WorkStore(slug).importWork(work, versions);
  return moved;
}

function move(from: string, to: string): boolean {
  const text = orUndefined(() => localStorage.getItem(from));
  if (!text) return false;
  // Removing first lets the move succeed when storage is nearly full.
  localStorage.removeItem(from);
  try {
    localStorage.setItem(to, text);
  } catch (error) {
    localStorage.setItem(from, text);
    throw error;
  }
  return true;
}
