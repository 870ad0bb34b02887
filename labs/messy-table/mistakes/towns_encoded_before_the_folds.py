# fails: test_cv_auc

# BEGIN SOLUTION cv_auc
shares = y_train.groupby(X_train["town"]).mean()


def tidy(rows):
    return rows[["lead_days"]].assign(town=rows["town"].map(shares))


model = make_pipeline(SimpleImputer(), StandardScaler(), LogisticRegression())
cv_auc = cross_val_score(model, tidy(X_train), y_train, cv=3, scoring="roc_auc").mean()
model.fit(tidy(X_train), y_train)
# END SOLUTION
