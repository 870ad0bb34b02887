# fails: test_heat_map

# BEGIN SOLUTION 5
sns.heatmap(scenarios.corr(), vmin=-1, vmax=1, cmap="vlag")
plt.title("Spearman correlation")
plt.show()

figure, panels = plt.subplots(1, 3, sharey=True, figsize=(8, 3))
for panel, name in zip(panels, ["min", "mean", "max"], strict=True):
    panel.scatter(scenarios[name], scenarios["N"], s=4)
    panel.set_xlabel(name)
panels[0].set_ylabel("N")
plt.show()
# END SOLUTION
