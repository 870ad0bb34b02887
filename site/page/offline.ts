// Keeps this page, its translations and all that they need, for `entries/service-worker.ts`.
import { cacheName } from "./cache-name.ts";
import { dataOf, fetchFile, page, type PageData, root, siteUrl } from "./data.ts";

/** Resolves to whether the copy is complete. Without one, the site simply needs a connection. */
export async function keepOffline(): Promise<boolean> {
  try {
    await navigator.serviceWorker.register(siteUrl("service-worker.js"));
    // Otherwise one tab could clear away the files that another is still gathering.
    await navigator.locks.request(cacheName(root.href), refresh);
    await navigator.serviceWorker.ready;
    return true;
  } catch {
    return false;
  }
}

async function refresh(): Promise<void> {
  const cache = await caches.open(cacheName(root.href));
  const held = new Set((await cache.keys()).map(({ url }) => url));

  async function keepFile(path: string): Promise<void> {
    if (held.has(siteUrl(path))) return;
    // These files never change, so what this visit has downloaded is not fetched again.
    const response = await fetchFile(path, { cache: "force-cache", priority: "low" });
    await cache.put(siteUrl(path), response);
    held.add(siteUrl(path));
  }

  async function filesOf({ needs, runtime }: PageData): Promise<string[]> {
    if (!runtime) return needs;
    await keepFile(runtime);
    return [...needs, runtime, ...await (await cache.match(siteUrl(runtime)))!.json()];
  }

  const read = (html: string) => dataOf(new DOMParser().parseFromString(html, "text/html"));

  for (const path of page.related) {
    const html = await (await fetchFile(path, { cache: "no-cache" })).text();
    const waiting = (await filesOf(read(html))).values();
    const gather = async () => {
      for (const file of waiting) await keepFile(file);
    };
    await Promise.all([gather(), gather(), gather()]);
    // A page replaces its older copy only once everything that it needs is here.
    const headers = { "Content-Type": "text/html; charset=utf-8" };
    await cache.put(siteUrl(path), new Response(html, { headers }));
    held.add(siteUrl(path));
  }

  const wanted = new Set((await filesOf(page)).map(siteUrl));
  for (const url of [...held].filter((url) => url.endsWith("/index.html"))) {
    const data = read(await (await cache.match(url))!.text());
    for (const path of [url, ...await filesOf(data)]) wanted.add(siteUrl(path));
  }
  await Promise.all([...held].filter((url) => !wanted.has(url)).map((url) => cache.delete(url)));
}
