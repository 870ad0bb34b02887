# fails: test_no_leak

# BEGIN SOLUTION cv_auc
typical = X.median(numeric_only=True)


def tidy(rows):
    return rows.fillna(typical)


encoder = OneHotEncoder(handle_unknown="ignore")
prepare = make_column_transformer(
    (StandardScaler(), list(typical.index)), (encoder, ["channel", "deposit"])
)
model = make_pipeline(prepare, LogisticRegression())
cv_auc = cross_val_score(model, tidy(X_train), y_train, cv=3, scoring="roc_auc").mean()
model.fit(tidy(X_train), y_train)
# END SOLUTION
