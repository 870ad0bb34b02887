# fails: test_final_model

# BEGIN SOLUTION final_model
final_model = make_pipeline(StandardScaler(), KNeighborsClassifier(n_neighbors=best_k))
final_model.fit(X, y)
# END SOLUTION
