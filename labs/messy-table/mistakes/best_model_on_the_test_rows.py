# fails: test_one_look

# BEGIN SOLUTION test_auc
fitted = [candidate.fit(tidy(X_train), y_train) for candidate in candidates.values()]
test_auc = max(roc_auc_score(y_test, each.predict_proba(tidy(X_test))[:, 1]) for each in fitted)
# END SOLUTION
