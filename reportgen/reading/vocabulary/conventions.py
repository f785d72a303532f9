"""The conventional names of columns and values. A layout that needs more than a name is in tools/.

Names are compared normalized: in lower case, without spaces or punctuation.
"""

import re
from enum import IntEnum


def normalize_name(name: str) -> str:
    """Return a name in lower case, without spaces or punctuation."""
    return re.sub(r"[\W_]", "", name.casefold())


def words_in(name: str) -> list[str]:
    """Split a name into lower-case words, at punctuation, spaces and camelCase boundaries."""
    return [word.casefold() for word in re.split(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name) if word]


def _names(text: str) -> frozenset[str]:
    """Return the whitespace-separated names in a text, normalized."""
    return frozenset(map(normalize_name, text.split()))


ACTUAL = _names("""
    y_true true_y y_test y_val y_valid y_actual y_obs actual actuals actual_label actual_class actual_value true
    true_label true_labels true_class true_value label_true class_true truth ground_truth ground_truth_label gt
    gt_label gold gold_label gold_standard observed obs reference references label_ids expected expected_label
    correct_label correct_answer gold_answer true_answer expected_answer groundtruth_answer reference_answer
    groundtruth_class gt_answer gt_class true_labels gold_labels actual_labels _FROM_
""")
# These may also be a feature, or a model's answer, so they count only where no name above is present.
LIKELY_ACTUAL = _names("target targets target_label y outcome class label labels")
# Less likely still: a code beside the label's text, or a word that is as often the model's.
POSSIBLY_ACTUAL = _names(
    "label_num label_id label_idx label_text label_name class_id answer answers answer_key diagnosis"
)
# Next to another truth column, these hold the model's answer.
ANSWER_BESIDE_TRUTH = _names("label labels answer response")
ANSWER_OR_FEATURE = _names("answer response")  # of those, what a model may also have been given
_AFFIX = "true|actual|gold|truth|gt|ground_?truth"
ACTUAL_AFFIX = re.compile(rf"(?i:(?:{_AFFIX})[\W_]+.+|.+[\W_]+(?:{_AFFIX}))")
# Single words of a name. They say less than a whole name does, and count only together with a column's values.
TRUTH_WORDS = _names("true truth actual gold gt ground human manual expert expected annotated annotation observed real")
CLASS_WORDS = _names("label labels class category target outcome y sentiment intent topic emotion stance tag")
MODEL_NAME = re.compile(
    r"(?:\w*(?:bert|gpt|net|boost|lstm|llama)|roberta|deberta|electra|claude|gemini|gemma|mi[sx]tral|qwen|deepseek|llm|"
    r"svm|svc|rf|forest|tree|knn|nb|bayes|lr|logreg|logistic|xgb|lgbm|lightgbm|mlp|cnn|rnn|nn|vgg|vit|vader|model|"
    r"baseline|classifier|ensemble|guess|hat)(?:\d\w*)?"
)
# After `prediction`, these say something about an answer, and name no model.
PREDICTION_METADATA_WORDS = _names("""
    time timestamp date datetime at latency ms seconds reason reasoning rationale explanation correct error source
    version tokens box bbox boxes embedding vector mask span spans
""")


class OutputKind(IntEnum):
    """The kind of model output that a column's name announces. Of several scores, the earlier kind is used."""

    PROBABILITY = 0
    PREDICTION = 1  # a label, or a score if its values are fractions
    CONFIDENCE = 2
    SCORE = 3
    LOGIT = 4
    LOG_PROBABILITY = 5


CONFIDENCE_KINDS = (
    OutputKind.CONFIDENCE,
    OutputKind.LOG_PROBABILITY,
)  # a lone one is usually for the answer that was given
# Each word is a whole column name, or joins with a model or a class: `proba`, `proba_cat`, `rf_proba`.
OUTPUT_WORDS = {
    OutputKind.PROBABILITY: """
        probability probabilities proba probas prob probs p ip y_prob y_probs y_proba y_pred_proba y_pred_prob
        pred_proba pred_prob pred_probs pred_probability predict_proba predicted_proba predicted_prob
        predicted_probability predicted_probabilities prediction_proba prediction_prob prediction_probability
        scored_probabilities class_probabilities softmax p_hat em_eventprobability
    """,
    OutputKind.PREDICTION: """
        y_pred y_preds y_predicted y_predict y_hat pred preds predict predicted prediction predictions pred_label
        pred_labels predicted_label predicted_labels prediction_label pred_class predicted_class prediction_class
        predicted_value label_pred class_pred scored_labels assigned model_answer predicted_answer pred_answer
        extracted_answer parsed_answer model_prediction _INTO_ em_classification
    """,
    OutputKind.CONFIDENCE: "confidence conf confidence_score prediction_score max_prob max_probability em_probability",
    OutputKind.SCORE: """
        score scores y_score y_scores pred_score predicted_score decision_function decision_score raw_score
        raw_prediction decision_value decision_values margins
    """,
    OutputKind.LOGIT: "logit logits",
    OutputKind.LOG_PROBABILITY: "log_prob log_probs log_proba log_probability log_likelihood",
}
# Scores for each class that lie outside 0 to 1 are logits, unless their name says otherwise.
MARGIN = re.compile("(?i)margin|decision|raw")
# Too short to mean anything unless a class follows: `p0` and `P_yes`, but not `p_value`.
NEEDS_A_CLASS = _names("p ip")
# What may stand between the word and the class, besides the name of the truth column: `prob_class_0`, `P(y=1)`.
CLASS_FILLERS = ("class", "label", "cls", "y", "x")

ID = _names("id row_id sample_id case_id record_id example_id instance_id instance uid uuid guid")
LIKELY_ID = re.compile(
    r"(?i:.+[\W_]id|id[\W_].+|idx|key|file|file_?name|file_?path|path|image|image_?name)|.*[a-z]I[dD]"
)
NEVER_ID = _names(
    "rank class_id label_id category_id target_id model_id run_id fold_id batch_id experiment_id split_id"
)
# A frame's index: a position where it counts up from 0 or 1, and otherwise an id.
INDEX = _names("index unnamed_0 __index_level_0__ level_0 rowname row_index row_ids test_index test_idx val_idx") | {""}
MODEL = _names("""
    model model_name model_id classifier clf algorithm algo estimator learner arm system method wflow_id llm checkpoint
    ckpt
""")
MODEL_OR_SETTING = MODEL | _names(".config config variant")
COUNT = _names(
    "n count counts freq frequency cases n_cases num_cases n_rows rows total size cnt nb anzahl count_1 support"
)
RUN = _names("seed random_seed random_state run run_id run_number run_idx repeat repetition rep replicate sample_idx")
FOLD = _names("""
    fold kfold cv_fold fold_id fold_idx fold_index fold_number fold_num fold_no fold_nr outer_fold test_fold val_fold
    valid_fold validation_fold resample
""")

MISSING = frozenset({"", "na", "nan", "null", "?", "n/a", "<na>", "#n/a"})
MISSING_AMONG_NUMBERS = "."  # among numbers only: among words it may be a class
MISSING_NUMBERS = MISSING | {"none", MISSING_AMONG_NUMBERS, "-", "-nan"}
# Marks for a case with no label. Each may be a class too, which the models then answer.
UNLABELLED = frozenset({
    *("-1", "-2", "-9", "-99", "-100", "-999", "-9999", "99", "255", "999", "9999", "-", "--", "---", "_", "–", "—"),
    *("unlabeled", "unlabelled", "ignore", "missing", "unknown", "pad", "unk", "tbd", "todo", "hidden"),
    *("not labeled", "not labelled", "no label", "unannotated", "not annotated", "undefined", "\\n", "(null)"),
})  # fmt: skip
UNLABELLED_FORM = re.compile(r"\?+|#[A-Z][A-Z/0_]+[!?]|Err:\d{3}")  # the last two are a spreadsheet's errors
PADDING = "-100"  # PyTorch's mark, which batching also puts among the answers
UNKNOWN_FLAGS = frozenset({"-1", "-1.0", PADDING, "-100.0"})  # in every label's column, or filling up a list of indices
TOTALS = _names("total totals grand_total sum gesamt summe totaal totale mean average accuracy")
# Negative class, then positive class.
CONVENTIONAL_PAIRS = (
    ("0", "1"),
    ("-1", "1"),
    ("no", "yes"),
    ("negative", "positive"),
    ("neg", "pos"),
    ("n", "y"),
    ("f", "t"),
)
