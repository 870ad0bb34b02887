# fails: test_original_units

# BEGIN SOLUTION original_units
scaler, regression = pipeline[0], pipeline[-1]
weights = regression.coef_ / scaler.scale_
return regression.intercept_, weights
# END SOLUTION
