/** Each site on an origin has an offline copy of its own. */
export const cacheName = (root: string) => `foldlab-1 ${root}`;
