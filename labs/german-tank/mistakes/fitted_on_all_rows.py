# fails: test_model

# BEGIN SOLUTION model
train, test = train_test_split(scenarios, test_size=0.2, random_state=0)
model = make_pipeline(StandardScaler(), LinearRegression())
model.fit(scenarios[FEATURES], scenarios["N"])
# END SOLUTION
