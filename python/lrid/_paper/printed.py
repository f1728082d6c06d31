"""The values printed in Zhu et al. (2018). They are shown for comparison, and used for no more."""

SEPARABILITY = {"well separated": 1.00, "overlapped": 0.59, "extremely overlapped": 0.41}

# Columns: IR, ID_TV, ID_HE, ID*_TV, ID*_HE, LRID.
Correlations = dict[tuple[str, ...], tuple[float, ...]]

TABLE_1: Correlations = {
    ("lda", "well separated", "spearman"): (-0.91, -0.33, -0.33, -0.87, -0.89, -0.84),
    ("lda", "well separated", "pearson"): (-0.61, -0.35, -0.34, -0.59, -0.67, -0.58),
    ("lda", "overlapped", "spearman"): (-0.88, -0.41, -0.41, -0.77, -0.83, -0.90),
    ("lda", "overlapped", "pearson"): (-0.66, -0.51, -0.50, -0.70, -0.76, -0.80),
    ("lda", "extremely overlapped", "spearman"): (-0.83, -0.56, -0.56, -0.69, -0.81, -0.95),
    ("lda", "extremely overlapped", "pearson"): (-0.47, -0.65, -0.64, -0.69, -0.75, -0.89),
    ("svm", "well separated", "spearman"): (-0.92, -0.21, -0.21, -0.91, -0.90, -0.76),
    ("svm", "well separated", "pearson"): (-0.79, -0.26, -0.26, -0.58, -0.66, -0.55),
    ("svm", "overlapped", "spearman"): (-0.90, -0.40, -0.40, -0.83, -0.87, -0.90),
    ("svm", "overlapped", "pearson"): (-0.77, -0.50, -0.49, -0.72, -0.78, -0.83),
    ("svm", "extremely overlapped", "spearman"): (-0.78, -0.61, -0.61, -0.62, -0.73, -0.94),
    ("svm", "extremely overlapped", "pearson"): (-0.74, -0.68, -0.67, -0.55, -0.64, -0.96),
}

TABLE_3: Correlations = {
    ("lda", "spearman"): (-0.49, -0.14, -0.14, -0.32, -0.30, -0.60),
    ("lda", "pearson"): (-0.28, -0.28, -0.27, 0.04, 0.11, -0.34),
    ("svm", "spearman"): (-0.44, -0.11, -0.12, -0.25, -0.25, -0.45),
    ("svm", "pearson"): (-0.16, -0.34, -0.33, 0.09, 0.15, -0.23),
}
