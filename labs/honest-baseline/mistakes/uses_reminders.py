# fails: test_pipeline

# BEGIN SOLUTION model
NUMERIC.append("reminders")
FEATURES.append("reminders")
for_numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
for_categories = make_pipeline(
    SimpleImputer(strategy="constant", fill_value="unknown"),
    OneHotEncoder(handle_unknown="ignore"),
)
prepare = ColumnTransformer([("num", for_numbers, NUMERIC), ("cat", for_categories, CATEGORICAL)])
model = make_pipeline(prepare, LogisticRegression()).fit(train[FEATURES], train["defaulted"])
model_chances = model.predict_proba(validation[FEATURES])[:, 1]
model_scores = scores_of(model_chances)
# END SOLUTION
