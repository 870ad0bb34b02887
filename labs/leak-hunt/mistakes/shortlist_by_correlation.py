# fails: test_genes
import pandas as pd
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import cross_val_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline

genes = pd.read_csv("data/genes.csv")
y = genes.pop("responds")
shortlist = genes.corrwith(y).abs().nlargest(25).index
model = make_pipeline(SelectKBest(k=20), GaussianNB())
genes_score = cross_val_score(model, genes[shortlist], y).mean()
