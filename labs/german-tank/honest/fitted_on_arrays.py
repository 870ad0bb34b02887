# NumPy's global randomness, an extra column and a model fitted on arrays.

# BEGIN SOLUTION capture
return np.random.choice(N, size=k, replace=False) + 1
# END SOLUTION

# BEGIN SOLUTION summarise
serials = np.sort(serials).tolist()
low, high, mean = serials[0], serials[-1], statistics.fmean(serials)
q1, median, q3 = np.percentile(serials, [25, 50, 75])
variance = statistics.fmean([(serial - mean) ** 2 for serial in serials])
return {
    "min": low,
    "q1": q1,
    "median": median,
    "q3": q3,
    "max": high,
    "mean": mean,
    "sum": sum(serials),
    "std": variance**0.5,
    "var": variance,
    "range": high - low,
    "iqr": q3 - q1,
    "midrange": (low + high) / 2,
}
# END SOLUTION

# BEGIN SOLUTION formula_report
by_formula = scenarios["formula"] = scenarios["max"] + scenarios["max"] / scenarios["k"] - 1
formula_report = regression_report(scenarios["N"], by_formula)
# END SOLUTION

# BEGIN SOLUTION model
train, test = train_test_split(scenarios, test_size=0.2, random_state=0)
model = make_pipeline(StandardScaler(), LinearRegression()).fit(
    train[FEATURES].to_numpy(), train["N"]
)
# END SOLUTION

# BEGIN SOLUTION comparison
comparison = {
    "formula": regression_report(test["N"], by_formula[test.index]),
    "model": regression_report(test["N"], model.predict(test[FEATURES].to_numpy())),
    "small_model": regression_report(test["N"], small_model.predict(test[kept])),
}
print(pd.DataFrame(comparison).round(4))
# END SOLUTION
