"""Fitting the boosted trees.

The booster is our own. scikit-learn's takes several times as long on tables of this size, cannot
start from another model's logits, and keeps its trees private. LightGBM and XGBoost need an OpenMP
library that pip does not install.
"""
