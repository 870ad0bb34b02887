# Out-of-fold predictions, as the lesson advises, and the mean of the recalls by hand.

# BEGIN SOLUTION cv_score
from sklearn.model_selection import cross_val_predict

model = make_pipeline(CountVectorizer(binary=True), MultinomialNB(alpha=0.3))
routed = cross_val_predict(model, texts_train, teams_train, cv=3)
print(texts_train[routed != teams_train].head())
cv_score = balanced_accuracy_score(teams_train, routed)
model.fit(texts_train, teams_train)
# END SOLUTION

# BEGIN SOLUTION test_score
test_score = (route(texts_test) == teams_test).groupby(teams_test).mean().mean()
# END SOLUTION
