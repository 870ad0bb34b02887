import { combineWork, mergeAnswers, mergeWork } from "../page/storage/merge.ts";
import { anyAnswers, anyWork, equal, fc, ok, work } from "./support.ts";

Deno.test("an answer that one side extended or reworded is taken, and rivals are both kept", () => {
  equal(mergeAnswers({ why: "It is" }, { why: "It is so." }), { why: "It is so." });
  equal(mergeAnswers({ why: "Old" }, { why: "New" }, { why: "Old" }), { why: "New" });
  equal(mergeAnswers({ why: "New" }, { why: "Old" }, { why: "Old" }), { why: "New" });
  equal(mergeAnswers({ why: "Mine" }, { why: "Theirs" }), { why: "Theirs\n\nMine" });
});

Deno.test("a question may have any id", () => {
  equal(mergeAnswers({}, { constructor: "Text" }), { constructor: "Text" });
});

Deno.test("merging answers loses no text, and merging again adds none", () => {
  fc.assert(fc.property(anyAnswers, anyAnswers, (mine, theirs) => {
    const merged = mergeAnswers(mine, theirs);
    for (const [id, text] of [mine, theirs].flatMap((side) => Object.entries(side))) {
      ok(merged[id]!.includes(text));
    }
    equal(mergeAnswers(merged, theirs), merged);
  }));
});

Deno.test("imported work takes the editor, and no progress is lost", () => {
  fc.assert(fc.property(anyWork, anyWork, (mine, theirs) => {
    const both = combineWork(mine, theirs);
    equal(both.code, theirs.code ?? mine.code);
    for (const side of [mine, theirs]) {
      ok(side.hints.every((hint) => both.hints.includes(hint)));
      ok(side.ticks.every((tick) => both.ticks.includes(tick)));
      ok(Object.keys(side.quiz).every((id) => id in both.quiz));
      ok(both.quizPassed || !side.quizPassed);
      ok((both.best?.score ?? -1) >= (side.best?.score ?? -1));
    }
  }));
});

Deno.test("when only one device changed the work, its copy is the result", () => {
  fc.assert(fc.property(anyWork, anyWork, (base, changed) => {
    equal(mergeWork(base, changed, base), changed);
    equal(mergeWork(base, base, changed), changed);
  }));
});

Deno.test("two devices keep their own changes, and the later one's code", () => {
  const base = work({ code: "old", answers: { a: "A", b: "B" } });
  const earlier = work({ code: "earlier", answers: { a: "Mine", b: "B" }, savedAt: 1 });
  const later = work({ code: "later", answers: { a: "A", b: "Theirs" }, savedAt: 2 });
  const expected = work({ code: "later", answers: { a: "Mine", b: "Theirs" }, savedAt: 2 });
  equal(mergeWork(base, earlier, later), expected);
  equal(mergeWork(base, later, earlier), expected);
});
