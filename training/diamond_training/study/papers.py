"""The figures that were published.

Kigo, "Assessing Predictive Performance of Supervised Machine Learning Algorithms: An Alternative Model for
Diamond Pricing", MSc thesis, Strathmore University, 2022; and the journal paper that followed, "Assessing
predictive performance of supervised machine learning algorithms for a diamond pricing model".
"""

# By protocol and task: RMSE in dollars, or accuracy in percent.
DIAMONDS: dict[tuple[str, str], dict[str, float]] = {
    ("thesis", "price"): {
        "xgboost": 647,
        "random-forest": 705,
        "boosted-trees": 707,
        "linear": 1070,
        "svm": 1165,
        "knn": 1504,
    },
    ("thesis", "cut"): {
        "xgboost": 74.3,
        "boosted-trees": 74.1,
        "random-forest": 72.6,
        "svm": 67.0,
        "lda": 64.7,
        "knn": 55.8,
    },
    ("paper", "price"): {
        "random-forest": 523.5,
        "mlp": 564,
        "xgboost": 613,
        "boosted-trees": 711,
        "knn": 1347,
        "linear": 1395,
        "svm": 3044,
    },
}
# R² or accuracy, both in percent.
SIDE_STUDIES: dict[tuple[str, str], dict[str, float]] = {
    ("simulated", "price"): {
        "linear": 99.89,
        "svm": 99.86,
        "boosted-trees": 99.56,
        "xgboost": 99.33,
        "random-forest": 98.40,
        "knn": 93.15,
    },
    ("simulated", "cut"): {
        "xgboost": 31.17,
        "svm": 29.60,
        "knn": 29.10,
        "lda": 28.6,
        "random-forest": 25.08,
        "boosted-trees": 24.25,
    },
    ("iris", "price"): {
        "mlp": 93.3,
        "linear": 88.77,
        "random-forest": 86.62,
        "boosted-trees": 86.04,
        "xgboost": 81.28,
        "svm": 80.96,
        "knn": 80.44,
    },
    ("iris", "cut"): {
        "lda": 100,
        "knn": 96.67,
        "random-forest": 93.33,
        "svm": 93.33,
        "xgboost": 93.33,
        "mlp": 92.31,
        "boosted-trees": 90,
    },
}


def outcome(task: str, published: float, reproduced: float) -> str:
    """Within 3% of an RMSE, or 1.5 points of an accuracy, is a match."""
    gain = (1 - reproduced / published) / 0.03 if task == "price" else (reproduced - published) / 1.5
    return "beaten" if gain > 1 else "matched" if gain >= -1 else "missed"
