# fails: test_no_leak
# A wrong answer. `foldlab verify` confirms that the check named above catches it.

# BEGIN SOLUTION test_accuracy
usual = X[numbers].mean()
model.fit(X_train.fillna(usual), y_train)
test_accuracy = model.score(X_test.fillna(usual), y_test)
# END SOLUTION
