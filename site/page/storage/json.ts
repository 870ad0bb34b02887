// Reads JSON that may be damaged or foreign. A part of the wrong type counts as empty.

/** Undefined if `action` throws, as parsing bad JSON and any use of blocked storage do. */
export function orUndefined<T>(action: () => T): T | undefined {
  try {
    return action();
  } catch {
    return undefined;
  }
}

export const parseJson = (text: string): unknown => orUndefined(() => JSON.parse(text));

export const isText = (value: unknown) => typeof value === "string";
export const isNumber = (value: unknown): value is number => Number.isFinite(value);
export const isTime = (value: unknown): value is number =>
  isNumber(value) && !isNaN(+new Date(value));

export const asText = (value: unknown) => isText(value) ? value : "";
export const asList = (value: unknown): unknown[] => Array.isArray(value) ? value : [];
export const asObject = (value: unknown): Record<string, unknown> =>
  typeof value === "object" ? { ...value } : {};

export function recordOf<T>(value: unknown, fits: (item: unknown) => item is T): Record<string, T> {
  const entries = Object.entries(asObject(value)).filter(([, item]) => fits(item));
  return Object.fromEntries(entries) as Record<string, T>;
}
