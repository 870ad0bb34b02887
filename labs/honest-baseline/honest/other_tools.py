# SciPy's bootstrap, a dropped category and a solver that shuffles.

# BEGIN SOLUTION model
for_numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
for_categories = make_pipeline(
    SimpleImputer(strategy="constant", fill_value="unknown"),
    OneHotEncoder(handle_unknown="ignore", drop="first"),
)
prepare = ColumnTransformer([("num", for_numbers, NUMERIC), ("cat", for_categories, CATEGORICAL)])
model = make_pipeline(prepare, LogisticRegression(solver="saga", random_state=SEED)).fit(
    train[FEATURES], train["defaulted"]
)
model_chances = model.predict_proba(validation[FEATURES])[:, 1]
model_scores = scores_of(model_chances)
# END SOLUTION

# BEGIN SOLUTION gap
from scipy.stats import bootstrap

baseline_losses = -np.log(np.where(truth, baseline_chances, 1 - baseline_chances))
model_losses = -np.log(np.where(truth, model_chances, 1 - model_chances))
row_gaps = baseline_losses - model_losses
gap = row_gaps.mean()
resampled_gaps = bootstrap([row_gaps], np.mean, n_resamples=2000, rng=SEED).bootstrap_distribution
gap_interval = np.percentile(resampled_gaps, [2.5, 97.5]).tolist()
# END SOLUTION
