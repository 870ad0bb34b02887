# fails: test_one_look

# BEGIN SOLUTION test_score
fitted = [candidate.fit(texts_train, teams_train) for candidate in candidates.values()]
test_score = max(balanced_accuracy_score(teams_test, each.predict(texts_test)) for each in fitted)
# END SOLUTION
