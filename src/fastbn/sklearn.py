"""A scikit-learn classifier and regressor. They need the extra: `pip install "fastbn[sklearn]"`."""

try:
    from fastbn._estimators.classifier import NetworkClassifier
    from fastbn._estimators.regressor import NetworkRegressor
except ModuleNotFoundError as _error:
    if (_error.name or "").partition(".")[0] != "sklearn":
        raise
    raise ModuleNotFoundError(
        'fastbn.sklearn needs scikit-learn: pip install "fastbn[sklearn]"', name="sklearn"
    ) from None

__all__ = ["NetworkClassifier", "NetworkRegressor"]
