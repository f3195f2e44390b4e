"""A wide network as a scikit-learn classifier, and as the kernel of a support vector machine."""

from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from tangentia import Network
from tangentia.sklearn import Kernel, TangentClassifier

x, y = load_wine(return_X_y=True)
net = Network(depth=3)
for model in (TangentClassifier(net), SVC(kernel=Kernel(net))):
    scores = cross_val_score(make_pipeline(StandardScaler(), model), x, y)
    print(f"{type(model).__name__} {scores.mean():.3f}")
