marks = [4, 8, 15, 16, 23, 42]


def mean(values):
    # BEGIN SOLUTION
    return sum(values) / len(values)
    # END SOLUTION


def median(values):
    # BEGIN SOLUTION
    ordered = sorted(values)
    middle = len(ordered) // 2
    return (ordered[middle] + ordered[~middle]) / 2
    # END SOLUTION


print(mean(marks), median(marks))
