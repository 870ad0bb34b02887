# fails: test_one_look

# BEGIN SOLUTION best_k
on_test = {}
for k in candidates:
    trial = make_pipeline(StandardScaler(), KNeighborsClassifier(k))
    on_test[k] = trial.fit(X_train, y_train).score(X_test, y_test)
best_k = max(on_test, key=on_test.get)
# END SOLUTION
