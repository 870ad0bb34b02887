import { splitCode, splitPlaceholders, substitute } from "../page/ui/template.ts";
import { equal, fc } from "./support.ts";

Deno.test("placeholders are filled in any order, and unknown ones are left", () => {
  equal(substitute("{max} {points} {max}", { points: 0, max: 2 }), "2 0 2");
  equal(substitute("{other} {constructor} {}", { name: "x" }), "{other} {constructor} {}");
  equal(splitPlaceholders("Line {line}.", { line: 3 }, (line) => [line]), ["Line ", [3], "."]);
});

Deno.test("a value is never read as a template", () => {
  const value = fc.string({ unit: fc.constantFrom("{name}", "{", "}", "$&", "`", "x") });
  fc.assert(fc.property(value, (name) => equal(substitute("<{name}>", { name }), `<${name}>`)));
});

Deno.test("a pair of backticks marks code, and no text is lost", () => {
  equal(splitCode("Set `k` to `"), [
    { text: "Set ", isCode: false },
    { text: "k", isCode: true },
    { text: " to `", isCode: false },
  ]);
  fc.assert(fc.property(fc.string({ unit: fc.constantFrom("`", "a", " ") }), (template) => {
    const parts = splitCode(template).map(({ text, isCode }) => isCode ? `\`${text}\`` : text);
    equal(parts.join(""), template);
  }));
});
