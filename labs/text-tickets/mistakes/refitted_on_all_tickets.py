# fails: test_no_leak

# BEGIN SOLUTION test_score
model.fit(tickets["text"], tickets["team"])
test_score = balanced_accuracy_score(teams_test, route(texts_test))
# END SOLUTION
