# fails: test_comparison

# BEGIN SOLUTION comparison
comparison = {
    "formula": formula_report,
    "model": regression_report(test["N"], model.predict(test[FEATURES])),
    "small_model": regression_report(test["N"], small_model.predict(test[kept])),
}
print(pd.DataFrame(comparison).round(4))
# END SOLUTION
