# fails: test_genes
import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

genes = pd.read_csv("data/genes.csv")
y = genes.pop("responds")
X_best = SelectKBest(k=20).fit_transform(genes, y)
genes_score = cross_val_score(make_pipeline(SelectKBest(k=20), GaussianNB()), X_best, y).mean()
