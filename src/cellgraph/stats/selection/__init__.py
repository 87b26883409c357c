"""Feature selectors: `selectors` serves the validation loop, and `estimators` scikit-learn."""
