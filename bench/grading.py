"""`foldlab grade` against nbgrader and Otter, on the same KNN programs and the same cores.

python -m bench.grading [--rounds N] [--sizes FOLDLAB NBGRADER OTTER] [--large N]
"""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from bench import peers
from bench.class_sizes import class_programs, measure
from grader.course.load import load_lab
from grader.files import cache_dir

LAB = Path(__file__).parent.parent / "labs" / "knn-cv"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--sizes", type=int, nargs=3, default=[100, 100, 100])
    parser.add_argument("--large", type=int, default=1000, help="a last, larger class; 0 for none")
    parser.add_argument("--peers", type=Path, default=cache_dir() / "bench-peers")
    args = parser.parse_args()
    peers.install(args.peers)
    lab, jobs = load_lab(LAB), os.cpu_count() or 1
    size = args.sizes[0]
    measure(lab, 12, jobs)  # fills the caches of the runtime and the draw

    costs = []
    timers = {"nbgrader": peers.time_nbgrader, "Otter": peers.time_otter}
    each: dict[str, list[float]] = {name: [] for name in ["foldlab", *timers]}
    for _ in range(args.rounds):
        costs.append(measure(lab, size, jobs)[0])
        each["foldlab"].append(costs[-1].seconds / size)
        for (name, timer), count in zip(timers.items(), args.sizes[1:], strict=True):
            with tempfile.TemporaryDirectory() as scratch:
                seconds = timer(args.peers, Path(scratch), class_programs(lab, count), jobs)
            each[name].append(seconds / count)
        print({name: round(values[-1], 3) for name, values in each.items()}, flush=True)

    ours = statistics.median(each["foldlab"])
    print(f"seconds for each submission on {jobs} cores, median of {args.rounds}")
    for name, values in each.items():
        print(f"{name:10}{statistics.median(values):7.2f}{statistics.median(values) / ours:7.1f}x")
    if args.large:
        large = measure(lab, args.large, jobs)[0]
        memory = statistics.median(cost.all_bytes for cost in costs)
        print(
            f"{args.large} against {size}: {large.seconds / args.large / ours:.2f}x the time each, "
            f"{large.all_bytes / memory:.2f}x the memory ({large.all_bytes / 1e6:.0f} MB)"
        )


if __name__ == "__main__":
    main()
