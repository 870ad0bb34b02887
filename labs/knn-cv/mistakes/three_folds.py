# fails: test_cv_scores

# BEGIN SOLUTION cv_scores
for k in candidates:
    contender = make_pipeline(StandardScaler(), KNeighborsClassifier(n_neighbors=k))
    cv_scores[k] = cross_val_score(contender, X_train, y_train, cv=3).mean()
# END SOLUTION
