"""What the page calls each measure, and a line that explains it."""

from typing import NamedTuple


class Meaning(NamedTuple):
    label: str
    line: str


_DISTANCES = {
    "tv": ("TV", "total variation"),
    "hellinger": ("Hellinger", "the Hellinger distance"),
    "euclidean": ("Euclidean", "the Euclidean distance"),
    "chebyshev": ("Chebyshev", "the Chebyshev distance"),
    "kl": ("KL", "the Kullback–Leibler divergence"),
    "chi2": ("χ²", "the chi-square distance"),
}
_TEXTS = {
    "n_items": ("Items", "The rows, files or pictures."),
    "n_samples": ("Samples", "The labels that were counted: of rows, files, objects or pixels."),
    "n_classes": ("Classes", "The classes, with those that have no sample here."),
    "n_minority": ("Minority classes", "The classes that have less than an equal share."),
    "n_empty": ("Empty classes", "The classes that have no sample here."),
    "min_count": ("Smallest class", "The samples of the smallest class: 0 if a class is empty."),
    "n_missing": ("Missing labels", "The samples that have no label, and were not counted."),
    "ir": (
        "Imbalance ratio",
        "The largest class over the smallest: 1 is balanced, and ∞ means that a class is empty.",
    ),
    "mean_ir": ("Mean ratio", "The largest class over each class, on average: 1 is balanced."),
    "cv_ir": ("Ratio spread", "How much the classes' ratios vary, relative to their mean."),
    "lrid": (
        "LRID",
        "The likelihood-ratio imbalance degree: evidence against balance, which grows with size.",
    ),
    "lrid_normalized": (
        "Normalised LRID",
        "Imbalance at any size: 0 is balanced, and 1 is all in one class. 90 : 10 gives 0.53.",
    ),
    "lrid_normalized_low": (
        "Normalised LRID, low",
        "The lower end of its interval: the imbalance that so many samples can vouch for.",
    ),
    "lrid_normalized_high": (
        "Normalised LRID, high",
        "The upper end of its interval: the most imbalance that these samples leave plausible.",
    ),
    "p_value": (
        "p-value",
        "The chance of such imbalance in a draw from equal classes.",
    ),
    "p_value_corrected": (
        "Corrected p-value",
        "The chance of such imbalance in a draw from equal classes, from its exact moments.",
    ),
    "shift": ("Shift (G)", "Evidence that the shares are not the reference's. It grows with size."),
    "shift_p_value": (
        "Shift p-value",
        "The chance of such a shift, if the reference's shares are known exactly.",
    ),
    "shift_tv": (
        "Shift (TV)",
        "The share of samples that would have to change class to match the reference.",
    ),
    "shift_hellinger": (
        "Shift (Hellinger)",
        "The Hellinger distance from the reference: 0 is the same shares, 1 no class in common.",
    ),
    "shift_js": (
        "Shift (JS)",
        "The Jensen–Shannon distance from the reference: 0 is the same shares, 1 no class in "
        "common.",
    ),
    "shift_psi": (
        "Shift (PSI)",
        "The population stability index: 0 is the reference's shares, ∞ a class on one side only.",
    ),
    "n_unseen": ("Unseen classes", "The classes with samples here, and none in the reference."),
    "two_sample_p_value": (
        "Two-sample p-value",
        "The chance of such a difference from the reference, if both are of one population.",
    ),
    "difficulty": (
        "Difficulty",
        "The share of a sample's 5 nearest neighbours that are of other classes, with each class "
        "counting the same: 0 is well apart, and two classes mixed at random give 0.5.",
    ),
    "overlap": (
        "Overlap",
        "The difficulty that is left once the votes allow for the classes' sizes.",
    ),
    "imbalance_cost": (
        "Imbalance cost",
        "Difficulty less overlap. It does not promise a gain from class weights.",
    ),
}
for _name, (_short, _long) in _DISTANCES.items():
    _TEXTS[f"id_{_name}"] = (
        f"ID ({_short})",
        f"The imbalance degree by {_long}: from 0 to 1 with one minority class, and 1 more for "
        "each other.",
    )
    _TEXTS[f"id_star_{_name}"] = (
        f"ID* ({_short})",
        f"How far from balance by {_long}: from 0 to 1, the most for so many minority classes.",
    )

MEANINGS = {name: Meaning(*texts) for name, texts in _TEXTS.items()}
