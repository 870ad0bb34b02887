# SciPy is allowed, and so is an import from scikit-learn that is never used.

# BEGIN SOLUTION rbf
from scipy.spatial.distance import cdist
from sklearn.svm import NuSVR  # imported, and never used

return np.exp(-gamma * cdist(A, B, "sqeuclidean"))
# END SOLUTION

# BEGIN SOLUTION e_step
logs = np.log(weights / sds) - 0.5 * ((x[:, None] - means) / sds) ** 2
from scipy.special import softmax

return softmax(logs, axis=1)
# END SOLUTION
