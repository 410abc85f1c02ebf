"""The estimators behind `fastbn.sklearn`."""
