# fails: test_emails
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.neighbors import KNeighborsClassifier


emails = pd.read_csv("data/emails.csv").drop(columns="email_id")
train, test = (side.drop_duplicates() for side in train_test_split(emails, random_state=0))
model = KNeighborsClassifier(1).fit(train.drop(columns="spam"), train["spam"])
emails_score = model.score(test.drop(columns="spam"), test["spam"])
