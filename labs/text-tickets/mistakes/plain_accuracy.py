# fails: test_test_score

# BEGIN SOLUTION test_score
test_score = model.score(texts_test, teams_test)
# END SOLUTION
