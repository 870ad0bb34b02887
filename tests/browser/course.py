"""A small course with no packages, which builds and starts quickly."""

from tests.course.labs import write_lab

LESSON = """\
---
level: beginner
minutes: 5
seconds: 2
---
# Sums

## In 60 seconds

Add things up.

## Names {#names NameError}

A name must be given a value first. Then comes [adding](#output).

```python run
print(2 + 3)
```

## Adding {#output test_total}

The sum is $\\sum_i x_i$.

## Your task

1. Set `total` to the sum.
2. Set `largest` to the maximum.

## You are done when

- `total` is right. {test_total}
- `largest` is right. {test_largest}
- You can explain it.

## Hints

- There is a built-in function for sums. {test_total}
- There is one for the maximum too. {test_largest}
- Read the task again.

## Hard questions

### What is the sum of nothing?

It is zero.

## Quiz

### What is 1 + 1? {#two}

- [ ] 1
- [x] 2

One and one make two.

### What is 1 + 2? {#three}

- [x] 3
- [ ] 4

One and two make three.

## Written answers

### Why add? {#why points=2}
"""
PERSIAN = """\
---
checks:
  test_total: "total برابر مجموع است"
  test_secret: "PRIVATE-TITLE-FA"
advice:
  "Add up all the numbers.": "همهٔ عددها را جمع کنید."
  "PRIVATE-ADVICE": "PRIVATE-ADVICE-FA"
---
# جمع

## در ۶۰ ثانیه

با `fit(X, y)` کاری نداریم.

## نام‌ها

هر نام اول باید مقدار بگیرد.

```python run
```

## جمع کردن

مجموع برابر $\\sum_i x_i$ است.

## تمرین شما

1. مجموع را در `total` بگذارید.
2. بیشینه را در `largest` بگذارید.

## کارتان وقتی تمام است که

- مقدار `total` درست باشد.
- مقدار `largest` درست باشد.
- بتوانید آن را توضیح دهید.

## راهنمایی‌ها

- برای جمع یک تابع آماده هست.
- برای بیشینه هم همین‌طور.
- تمرین را دوباره بخوانید.

## پرسش‌های دشوار

### مجموع هیچ چند است؟

صفر است.

## آزمونک

### یک به‌علاوهٔ یک؟

- [ ] 1
- [ ] 2

دو می‌شود.

### یک به‌علاوهٔ دو؟

- [ ] 3
- [ ] 4

سه می‌شود.

## پاسخ‌های نوشتاری

### چرا جمع کنیم؟
"""
SOLUTION = """\
numbers = [int(word) for word in open("data/numbers.txt").read().split()]

# Your turn.
# BEGIN SOLUTION
SOLUTION_total = sum(numbers)
total, largest = SOLUTION_total, max(numbers)
# END SOLUTION
# STARTER: total = largest = None
"""
CHECKS = '''\
import pytest


def test_total(student):
    """total is the sum"""
    assert student.total == 6, "Add up all the numbers."


@pytest.mark.hidden
def test_largest(student):
    """largest is the maximum"""
    assert student.largest == 3, "Find the largest."
'''
PRIVATE = '''\
import pytest


@pytest.mark.points(3)
def test_secret(student):
    """PRIVATE-TITLE"""
    assert student.total > 0, "PRIVATE-ADVICE"
'''
ANSWER = "total = 6\nlargest = 3\n"


def write_course(folder, solution=SOLUTION, lesson=LESSON):
    files = {
        "solution.py": solution,
        "checks.py": CHECKS,
        "lab.fa.md": PERSIAN,
        "data/numbers.txt": "3 1 2\n",
        "private/checks.py": PRIVATE,
        "private/holdout.csv": "HOLDOUT-ROWS\n",
        "mistakes/wrong.py": "# fails: test_total\ntotal = len('MISTAKE-TEXT')\n",
    }
    write_lab(folder / "a-sums", files, lesson)
    write_lab(folder / "b-more", lesson="# More sums\n")
    return folder
