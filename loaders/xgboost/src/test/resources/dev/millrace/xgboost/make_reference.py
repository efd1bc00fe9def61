"""Writes wine.csv: scikit-learn's wine table (Aeberhard and Forina, UCI, CC BY 4.0), and what Python XGBoost predicts for it."""
from pathlib import Path

import numpy as np
import xgboost
from sklearn.datasets import load_wine

x, _ = load_wine(return_X_y=True)
alcohol, features = x[:, 0], x[:, 1:]
matrix = xgboost.QuantileDMatrix(features, alcohol)
model = xgboost.train({"max_depth": 3, "eta": 0.3, "base_score": 13, "tree_method": "hist"}, matrix, 20)
np.savetxt(Path(__file__).with_name("wine.csv"), np.column_stack([alcohol, model.predict(matrix), features]), "%.8g", ",",
           header=f"alcohol, its prediction by XGBoost {xgboost.__version__}, and 12 features")
