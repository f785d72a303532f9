"""Write the logs in this folder, by running Inspect AI and lm-evaluation-harness on made-up tasks with mock models.

    pip install inspect-ai==0.3.299 lm-eval==0.4.13
    HF_HUB_OFFLINE=1 HF_DATASETS_OFFLINE=1 python make.py

reported.json holds the accuracy that each tool gave for each log, with the truth and the mock's answers.
"""

import contextlib
import gzip
import json
import random
import re
import shutil
import tempfile
from pathlib import Path

import datasets
import inspect_ai
import lm_eval
from inspect_ai import scorer, solver
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from lm_eval.loggers import EvaluationTracker
from lm_eval.models.dummy import DummyLM

HERE = Path(__file__).resolve().parent
MOODS = ["negative", "neutral", "positive"]
RANDOM = random.Random(0)
TRUTH = [RANDOM.randrange(3) for _ in range(24)]
ANSWERS = [truth if RANDOM.random() < 0.6 else RANDOM.randrange(3) for truth in TRUTH]
REPORTED = {"truth": TRUTH, "answers": ANSWERS}


def case_in(prompt):
    return int(prompt.rpartition("Case ")[2].partition(".")[0])


def keep(path, name):
    if name.endswith(".eval"):
        shutil.copy(path, HERE / name)
    else:
        # A traceback holds the folders of the machine that made it.
        text = re.sub(rb'("traceback(?:_ansi)?": ").*("[,\s]*)$', rb"\1\2", Path(path).read_bytes(), flags=re.M)
        (HERE / f"{name}.gz").write_bytes(gzip.compress(text, mtime=0))


def run_inspect(name, target, reply, choices=None, epochs=1, **task):
    def respond(messages, *_):
        output = ModelOutput.from_content("mockllm", reply(case_in(messages[-1].text)))
        output.usage = ModelUsage()
        return output

    samples = [
        Sample(f"Case {case}.", choices, target(case), metadata={"topic": "ab"[case % 2], "score": case / 24})
        for case in range(len(TRUTH))
    ]
    (log,) = inspect_ai.eval(
        inspect_ai.Task(samples, epochs=epochs, fail_on_error=False, **task),
        get_model("mockllm/model", custom_outputs=respond, memoize=False),
        log_dir="logs",
        log_format=name.rpartition(".")[2],
        display="none",
    )
    REPORTED[name] = {score.name: score.metrics["accuracy"].value for score in log.results.scores}
    keep(log.location, name)


def letter(case):
    return "I cannot say." if case == 5 else f"ANSWER: {'ABC'[ANSWERS[case]]}"


def fails_once(case):
    if case == 7:
        return None  # the mock raises, and the sample is logged with an error and no score
    return f"Mood: {MOODS[ANSWERS[case]].upper()}"


def inspect_logs():
    choice = {"choices": MOODS, "solver": solver.multiple_choice(), "scorer": scorer.choice()}
    for name in ("choice.json", "choice.eval"):
        run_inspect(name, lambda case: "ABC"[TRUTH[case]], letter, **choice)
    run_inspect("epochs.eval", lambda case: "ABC"[TRUTH[case]], letter, epochs=2, **choice)
    scorers = [scorer.pattern(r"Mood: (\w+)"), scorer.includes()]
    run_inspect("words.json", lambda case: MOODS[TRUTH[case]], fails_once, scorer=scorers)
    run_inspect("sums.json", lambda case: str(case * 37), lambda case: "74", scorer=scorer.match(numeric=True))


class Mock(DummyLM):
    def loglikelihood(self, requests, **_):
        return [(-1.0 - (r.idx != ANSWERS[r.doc["case"]]) - RANDOM.random(), False) for r in requests]

    def generate_until(self, requests, **_):
        return [f"Mood: {MOODS[ANSWERS[r.doc['case']]].title()}. #### 74" for r in requests]


def run_harness(name, kind, target, metrics, **task):
    docs = [
        {"case": case, "label": truth, "mood": MOODS[truth], "aliases": [f"Town {case}", f"City {case}"]}
        for case, truth in enumerate(TRUTH)
    ]
    task |= {"task": name, "output_type": kind, "doc_to_target": target, "test_split": "test"}
    task |= {"custom_dataset": lambda **_: {"test": datasets.Dataset.from_list(docs)}, "metric_list": metrics}
    tracker = EvaluationTracker(output_path=name)
    results = lm_eval.simple_evaluate(
        Mock(), tasks=[{"doc_to_text": "Case {{case}}."} | task], evaluation_tracker=tracker, bootstrap_iters=0
    )
    samples = results.pop("samples")
    REPORTED[f"{name}.jsonl"] = {k: v for k, v in results["results"][name].items() if "," in k and "stderr" not in k}
    tracker.save_results_aggregated(results=results, samples=samples)
    tracker.save_results_samples(task_name=name, samples=samples[name])
    keep(next(Path(name).rglob("samples_*.jsonl")), f"{name}.jsonl")


def regex(name, pattern):
    return {"name": name, "filter": [{"function": "regex", "regex_pattern": pattern}, {"function": "take_first"}]}


def harness_logs():
    exact = [{"metric": "exact_match", "aggregation": "mean", "higher_is_better": True, "ignore_case": True}]
    choice = [{"metric": name} for name in ("acc", "acc_norm", "acc_mutual_info", "brier_score")]
    filters = [regex("strict", r"Mood: (N\w+)"), regex("flexible", r"Mood: (\w+)")]
    run_harness("mutual_info", "multiple_choice", "label", choice, doc_to_choice=MOODS)
    run_harness("filters", "generate_until", "mood", exact, filter_list=filters)
    run_harness("indexed", "generate_until", "label", exact, filter_list=filters[1:], doc_to_choice=MOODS)
    numbers = [regex("strict", r"#### (\d+)"), regex("flexible", r"(\d+)")]
    run_harness("worked", "generate_until", "It is {{case}} times 37.\n#### {{case * 37}}", exact, filter_list=numbers)
    run_harness("aliases", "generate_until", "aliases", exact)
    run_harness("last_word", "loglikelihood", "mood", [{"metric": "acc"}])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        inspect_logs()
        harness_logs()
    (HERE / "reported.json").write_text(json.dumps(REPORTED) + "\n")
