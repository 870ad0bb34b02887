// The syntax of translatable text: `{name}` is a placeholder, and backticks mark code.

export type Args<Value = string | number> = Record<string, Value>;

/** The template's own text, with `wrap(value)` for each placeholder that `args` has. */
export function splitPlaceholders<V, T>(template: string, args: Args<V>, wrap: (value: V) => T) {
  return template.split(/\{([^{}]+)\}/).map((part, index) => {
    if (index % 2 === 0) return part;
    return Object.hasOwn(args, part) ? wrap(args[part]!) : `{${part}}`;
  });
}

export const substitute = (template: string, args: Args) =>
  splitPlaceholders(template, args, String).join("");

export const splitCode = (template: string) =>
  template.split(/`([^`]+)`/).map((text, index) => ({ text, isCode: index % 2 === 1 }));
