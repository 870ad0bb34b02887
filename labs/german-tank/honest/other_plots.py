# A generator seeded in simulate, a rounded triangle and a shaded band.

# BEGIN SOLUTION capture
return rng.permutation(np.arange(1, N + 1))[:k]
# END SOLUTION

# BEGIN SOLUTION simulate
global rng
rows, rng = [], np.random.default_rng(5)
for _ in range(count):
    N = rng.integers(100, 301)
    k = rng.integers(50, min(150, N) + 1)
    rows.append({"N": N, "k": k, **summarise(capture(N, k))})
return pd.DataFrame(rows)
# END SOLUTION

# BEGIN SOLUTION 5
sns.heatmap(
    scenarios.corr(method="spearman").round(2),
    mask=np.triu(np.ones((14, 14))),
    vmin=-1,
    vmax=1,
    cmap="vlag",
)
plt.title("Spearman correlation")
plt.show()

figure, panels = plt.subplots(1, 3, sharey=True, figsize=(8, 3))
for panel, name in zip(panels, ["min", "mean", "max"], strict=True):
    sns.scatterplot(ax=panel, x=scenarios[name], y=scenarios["N"], s=4)
    panel.set_xlabel(name)
panels[0].set_ylabel("N")
plt.show()
# END SOLUTION

# BEGIN SOLUTION 8
plt.scatter(scenarios["N"], by_formula, s=4)
ends = np.array([100, 300])
plt.fill_between(ends, 0.9 * ends, 1.1 * ends, label="10% too high or too low")

plt.xlabel("true N")
plt.ylabel("predicted N")
plt.legend(loc="upper left")
plt.show()
# END SOLUTION
