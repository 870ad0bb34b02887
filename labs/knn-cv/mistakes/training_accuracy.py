# fails: test_final_test_acc

# BEGIN SOLUTION final_test_acc
final_test_acc = final_model.score(X_train, y_train)
# END SOLUTION
