# fails: test_test_auc

# BEGIN SOLUTION test_auc
complete = X_test.dropna()
test_auc = roc_auc_score(y_test[complete.index], chance_of_cancelling(complete))
# END SOLUTION
