# fails: test_cv_accuracy

# BEGIN SOLUTION cv_accuracy
cv_accuracy = model.fit(X_train, y_train).score(X_train, y_train)
# END SOLUTION
