# fails: test_scenarios_are_fair

# BEGIN SOLUTION simulate
rows = []
for _ in range(count):
    N = rng.integers(100, 300)
    k = rng.integers(50, min(150, N) + 1)
    rows.append({"N": N, "k": k, **summarise(capture(N, k))})
return pd.DataFrame(rows)
# END SOLUTION
