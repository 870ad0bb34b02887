# fails: test_no_leak

# BEGIN SOLUTION cv_score
vectoriser = TfidfVectorizer().fit(tickets["text"])
known = vectoriser.transform(texts_train)
classifier = LogisticRegression(class_weight="balanced")
cv_score = cross_val_score(classifier, known, teams_train, scoring="balanced_accuracy").mean()
classifier.fit(known, teams_train)
# END SOLUTION

# BEGIN SOLUTION route
return classifier.predict(vectoriser.transform(texts))
# END SOLUTION
