# fails: test_bootstrap

# BEGIN SOLUTION gap
baseline_losses = -np.log(np.where(truth, baseline_chances, 1 - baseline_chances))
model_losses = -np.log(np.where(truth, model_chances, 1 - model_chances))
row_gaps = baseline_losses - model_losses
gap = row_gaps.mean()
rng, shape = np.random.default_rng(SEED), (2000, len(row_gaps))
resampled_gaps = (rng.choice(baseline_losses, shape) - rng.choice(model_losses, shape)).mean(axis=1)
gap_interval = np.percentile(resampled_gaps, [2.5, 97.5]).tolist()
# END SOLUTION
