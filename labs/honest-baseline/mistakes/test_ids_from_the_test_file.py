# fails: test_sealed

# BEGIN SOLUTION split
ids, year = register["loan_id"], pd.to_datetime(register["date"]).dt.year
split = {
    "sha256": hashlib.sha256(Path("data/loans.csv").read_bytes()).hexdigest(),
    "seed": SEED,
    "train": ids[year < 2023].tolist(),
    "validation": ids[year == 2023].tolist(),
    "test": pd.read_csv("data/test.csv")["loan_id"].tolist(),
}
Path("split.json").write_text(json.dumps(split))
train = loans[loans["loan_id"].isin(split["train"])]
validation = loans[loans["loan_id"].isin(split["validation"])]
# END SOLUTION
