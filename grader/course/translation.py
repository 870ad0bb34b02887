"""Joins a translation's words to the original's code, ids and answer keys."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from grader.course.lesson import ReadLesson
from grader.course.model import Example, Lesson, Prose, Quiz, QuizQuestion, Section, WrittenQuestion
from grader.course.parts import NO_ANSWER

T = TypeVar("T")


@dataclass(frozen=True)
class Translation:
    translated: ReadLesson
    original: ReadLesson

    def lesson(self) -> Lesson:
        ours, theirs = self.translated.lesson, self.original.lesson
        self._pair("task", "steps", ours.task.steps, theirs.task.steps)
        done = self._pair("done", "items", ours.done_when, theirs.done_when)
        hints = self._pair("hints", "hints", ours.hints, theirs.hints)
        written = self._pair("written", "questions", ours.written, theirs.written)
        sections = tuple(map(self._section, ours.sections))
        if len(sections) < len(theirs.sections):
            problem = f"The text that opens {self._name}, above its first heading, is missing."
            self._report("", problem, "Translate it too.")
        return replace(
            ours,
            sections=sections,
            done_when=tuple(replace(item, html=words.html) for words, item in done),
            hints=tuple(replace(hint, html=words.html) for words, hint in hints),
            quiz=self._quiz(),
            written=tuple(self._written(*pair) for pair in written),
            markdown=self._with_code(ours.markdown, sections),
        )

    def _report(self, anchor: str, problem: str, fix: str) -> None:
        self.translated.source.report(self.translated.lines.get(anchor), problem, fix)

    @property
    def _name(self) -> str:
        return self.original.source.path.name

    def _pair(
        self, anchor: str, what: str, ours: Sequence[T], theirs: Sequence[T]
    ) -> list[tuple[T, T]]:
        if len(ours) == len(theirs):
            return list(zip(ours, theirs, strict=True))
        problem = f"The number of {what} is {len(ours)} here and {len(theirs)} in {self._name}."
        self._report(anchor, problem, "Translate each one, in the same order.")
        return []

    def _section(self, section: Section) -> Section:
        sections = {each.anchor: each for each in self.original.lesson.sections}
        model = sections.get(section.anchor, replace(section, topics=(), blocks=()))
        pairs = dict(self._pair(section.anchor, "examples", _examples(section), _examples(model)))
        for copy, example in pairs.items():
            if copy.code.strip() not in ("", example.code.strip()):
                self.translated.source.report(
                    self.translated.example_lines[copy.id],
                    f"The example differs from the one in {self._name}, which is the one shown.",
                    "Leave the block empty.",
                )
        blocks: Iterator[Prose | Example] = (
            pairs.get(block, block) if isinstance(block, Example) else block
            for block in section.blocks
        )
        return replace(section, topics=model.topics, blocks=tuple(blocks))

    def _quiz(self) -> Quiz | None:
        ours, theirs = self.translated.lesson.quiz, self.original.lesson.quiz
        pairs = self._pair(
            "quiz", "questions", ours.questions if ours else (), theirs.questions if theirs else ()
        )
        return theirs and replace(theirs, questions=tuple(self._question(*pair) for pair in pairs))

    def _question(self, words: QuizQuestion, model: QuizQuestion) -> QuizQuestion:
        self._same_id("quiz", words.id, model.id)
        self._pair("quiz", f"options of {model.id}", words.options, model.options)
        if words.answer not in (NO_ANSWER, model.answer):
            problem = f"In {model.id} the tick is not on the same option as in {self._name}."
            self._report("quiz", problem, "Keep the options in the same order.")
        return replace(words, id=model.id, answer=model.answer)

    def _written(self, words: WrittenQuestion, model: WrittenQuestion) -> WrittenQuestion:
        self._same_id("written", words.id, model.id)
        return replace(words, id=model.id, points=model.points)

    def _same_id(self, anchor: str, ours: str, theirs: str) -> None:
        if ours not in ("", theirs):
            problem = f"The question {ours} stands where {self._name} has {theirs}."
            self._report(anchor, problem, "Keep the questions in the same order.")

    def _with_code(self, markdown: str, sections: Sequence[Section]) -> str:
        """Fill the empty example blocks."""
        filled = [example for section in sections for example in _examples(section)]
        typed = [each for section in self.translated.lesson.sections for each in _examples(section)]
        codes = (new.code for new, old in zip(filled, typed, strict=True) if not old.code.strip())
        empty_block = re.compile(r"^(```+|~~~+)python\n\s*\1$", re.MULTILINE)
        return empty_block.sub(lambda old: f"{old[1]}python\n{next(codes, '')}{old[1]}", markdown)


def _examples(section: Section) -> list[Example]:
    return [block for block in section.blocks if isinstance(block, Example)]
