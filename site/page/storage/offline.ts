// Caches this page, its translations and their files, for `entries/service-worker.ts` to serve.
import { dataOf, fetchFile, page, type PageData, root, siteUrl } from "../ui/page-data.ts";
import { cacheName } from "./cache-name.ts";

/** Resolves to whether the copy is complete. Without one, the site simply needs a connection. */
export async function cacheForOffline(): Promise<boolean> {
  try {
    await navigator.serviceWorker.register(siteUrl("service-worker.js"));
    // Otherwise one tab could delete the files that another is still downloading.
    await navigator.locks.request(cacheName(root.href), refresh);
    await navigator.serviceWorker.ready;
    return true;
  } catch {
    return false;
  }
}

async function refresh(): Promise<void> {
  const cache = await caches.open(cacheName(root.href));
  const cached = new Set((await cache.keys()).map(({ url }) => url));

  async function cacheFile(path: string): Promise<void> {
    if (cached.has(siteUrl(path))) return;
    // These files never change, so what this visit has downloaded is not fetched again.
    const response = await fetchFile(path, { cache: "force-cache", priority: "low" });
    await cache.put(siteUrl(path), response);
    cached.add(siteUrl(path));
  }

  async function cacheFiles(paths: string[]): Promise<void> {
    const waiting = paths.values();
    const fetchNext = async () => {
      for (const path of waiting) await cacheFile(path);
    };
    await Promise.all([fetchNext(), fetchNext(), fetchNext()]);
  }

  /** With "first", the files that the lab's own task needs; with "all", whatever it may import. */
  async function filesOf({ needs, runtime }: PageData, part: "first" | "all"): Promise<string[]> {
    if (!runtime) return needs;
    await cacheFile(runtime);
    const lists = await (await cache.match(siteUrl(runtime)))!.json();
    return [...needs, runtime, ...lists[part]];
  }

  const read = (html: string) => dataOf(new DOMParser().parseFromString(html, "text/html"));

  const rest: string[] = [];
  for (const path of page.related) {
    const html = await (await fetchFile(path, { cache: "no-cache" })).text();
    const data = read(html);
    await cacheFiles(await filesOf(data, "first"));
    // A page replaces its older copy only once it can start without the network.
    const headers = { "Content-Type": "text/html; charset=utf-8" };
    await cache.put(siteUrl(path), new Response(html, { headers }));
    cached.add(siteUrl(path));
    rest.push(...await filesOf(data, "all"));
  }
  const { connection } = navigator as { connection?: { saveData: boolean } };
  if (!connection?.saveData) await cacheFiles(rest);

  const wanted = new Set((await filesOf(page, "all")).map(siteUrl));
  for (const url of [...cached].filter((url) => url.endsWith("/index.html"))) {
    const data = read(await (await cache.match(url))!.text());
    for (const path of [url, ...await filesOf(data, "all")]) wanted.add(siteUrl(path));
  }
  await Promise.all([...cached].filter((url) => !wanted.has(url)).map((url) => cache.delete(url)));
}
