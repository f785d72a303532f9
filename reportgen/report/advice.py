"""The few sentences under the headline that say what to do and why. A report and a suite share them."""

from collections.abc import Iterator, Mapping

from msgspec import Struct

from reportgen.decision.caveats import ACCURACY_METRICS
from reportgen.decision.inputs import CloseCall, DecisionInputs, Standing
from reportgen.decision.recommend import closest_to_qualifying
from reportgen.formatting import TIE_TOLERANCE, count, counted, exact, listing, percent, round_up_roughly
from reportgen.report import mistakes
from reportgen.report.caveats import class_phrase, describe_caveat, describe_drop
from reportgen.report.checks import CheckWording, limit_in_words
from reportgen.report.fact_advice import SERIOUS_CAVEATS, FactAdvice
from reportgen.report.first_screen import MAX_SENTENCES
from reportgen.results import decision as kinds
from reportgen.results.decision import Caveat, CheckResult, Decision, Rule
from reportgen.results.records import Estimate, Figures
from reportgen.tasks import task_of

MAX_NAMES = 4


class Advice(Struct, frozen=True):
    """Puts one decision into words: which model to use, and the evidence for it."""

    inputs: DecisionInputs
    decision: Decision
    close_call: CloseCall  # between the advised model and its equals
    estimates: Mapping[str, Estimate]  # each model's, on the deciding metric
    report: Figures | None = None  # None for a suite, which has `sets` instead
    sets: Mapping[str, Figures] = {}
    won_sets_sentences: list[
        str
    ] = []  # the sentence on the sets where a candidate that is not advised beats the baseline

    @property
    def standing(self) -> Standing:
        """The models' ranking and their pairwise comparisons."""
        return self.inputs.standing

    @property
    def is_picked_by_fact(self) -> bool:
        """Whether the advised model comes first because it costs less."""
        return self.decision.pick is not None and self.decision.pick.reason == "costs_less"

    @property
    def _fact_advice(self) -> FactAdvice:
        assert self.decision.model
        return FactAdvice(self.inputs, self.decision, self.decision.model, self.close_call.largest_gap)

    def figures_of(self, test_set: str | None) -> Figures:
        """Return the report's figures, or in a suite those of the named test set, by default the first."""
        return self.report or self.sets[test_set or next(iter(self.sets))]

    def caveat_sentence(self, caveat: Caveat) -> str:
        """Return a caveat as a sentence."""
        figures = self.figures_of(caveat.test_set)
        return describe_caveat(caveat, figures, figures.baseline if caveat.test_set else self.standing.baseline)

    def is_worse_than_baseline(self, name: str) -> bool:
        """Return whether there is a baseline, and the model is significantly worse than it on the deciding metric."""
        baseline = self.standing.baseline
        return baseline is not None and self.standing.beats(baseline, name)

    def sentences(self, extra_sentences: list[str]) -> tuple[list[str], list[str]]:
        """Return the sentences on what to do, where the headline does not say, and those of the evidence.

        `extra_sentences` follow the evidence if there is room.
        """
        advice = [self._choice()] if self.decision.action == "either" else []
        evidence = {
            "none": self._evidence_for_no_model,
            "unknown": self._evidence_for_no_verdict,
            "keep": self._evidence_to_keep,
            "take": self._evidence_to_take,
            "either": self._evidence_for_either,
        }[self.decision.action]()
        sentences, room = [*evidence, *extra_sentences], MAX_SENTENCES - len(advice)
        if self.inputs.costs and self.decision.model:
            # A reader will ask why the fact did not decide. That takes the last place, unless graver news needs it.
            has_graver_news = self.standing.leader in self.decision.disqualified or self.decision.regressions[1:]
            place = room if has_graver_news or self.won_sets_sentences or self.is_picked_by_fact else room - 1
            sentences[place:place] = list(self._fact_advice.unused())[:1]
        return advice, sentences[:room]

    def _evidence_to_take(self) -> Iterator[str]:
        """Yield the evidence for taking one model."""
        decision, standing, name = self.decision, self.standing, self.decision.subject
        if decision.reason == "alone":
            yield from self._evidence_on_single_model()
            return
        is_beaten = decision.reason in ("beats_baseline", "beats_rivals")
        rival = (standing.baseline or standing.qualified[1]) if is_beaten else self._nearest_rival()
        disqualified = list(self._disqualified(decision.disqualified))
        # Why a better model is not advised comes before all else.
        is_passed_over = standing.leader in decision.disqualified or decision.reason == "baseline_disqualified"
        yield from disqualified if is_passed_over else ()
        if rival in standing.ranking:
            yield self._comparison_sentence(name, rival)
        if decision.reason == "beats_baseline" and not standing.beats(name, rival):
            surer = next(other for other in standing.qualified if standing.beats(other, rival))
            yield f"{surer} does clearly beat {rival}, and is no better than {name} on these cases."
        elif self.is_picked_by_fact:
            yield f"{self._standing_of_dearer_models()}; {name} comes first because {self._why_picked()}."
        elif decision.equals:
            yield f"{_they_are(decision.equals)} not clearly worse; {name} comes first because {self._why_picked()}."
        yield from () if is_passed_over else disqualified
        if behind := [other for other in standing.qualified if other != rival and standing.beats(name, other)]:
            yield f"{name} also clearly beats {listing(behind, MAX_NAMES)}."
        yield from self._discordant_cases(name, rival)

    def _standing_of_dearer_models(self) -> str:
        """Say how the best models stand against the one that is advised for costing less."""
        standing, name = self.standing, self.decision.subject
        if ahead := [other for other in standing.qualified if standing.beats(other, name)]:
            return f"{_they_are(ahead)} clearly better, but {name} is within the allowed drop from {standing.baseline}"
        return f"{_they_are(self.decision.equals)} not clearly {'worse' if name == standing.qualified[0] else 'better'}"

    def _nearest_rival(self) -> str:
        """Return the baseline, or else the best model, that is not the subject."""
        others = (self.standing.baseline, *self.standing.names)
        return next(name for name in others if name and name != self.decision.subject)

    def _evidence_on_single_model(self) -> Iterator[str]:
        """Yield the evidence on a model that has no rival, starting with its confidence interval."""
        standing, name = self.standing, self.decision.subject
        estimate = self.estimates[name]
        style = standing.metric.style.distinguishing([estimate.low, estimate.high])
        limits = f"likely between {style(estimate.low)} and {style(estimate.high)}"
        if self.report:
            yield f"These cases are only a sample: the true figure is {limits}."
            if checks := self.decision.checks:
                one, several = f"requirement “{self._check_words(checks[0]).rule}”", counted(len(checks), "requirement")
                yield f"It meets the {several} that were checked." if checks[1:] else f"It meets the {one}."
            recall, precision = (standing.values.get(key, {}).get(name) for key in ("recall", "precision"))
            if task_of(self.report).has_positive_class and recall is not None and precision is not None:
                recall_clause = f"It finds {percent(recall)} of the positive cases"
                yield f"{recall_clause}, and {percent(precision)} of those it calls positive really are."
        else:
            yield f"On average over these {len(self.sets)} test sets, its true {standing.metric.name} is {limits}."

    def _evidence_to_keep(self) -> Iterator[str]:
        """Yield the evidence for keeping the baseline."""
        standing, name, baseline = self.standing, self.decision.subject, self.standing.baseline
        assert baseline
        regressions = self._regression_sentences()
        others = [other for other in standing.names if other not in (name, baseline)]
        disqualified = [other for other in others if other in standing.disqualified]
        behind = self._clearly_behind([other for other in others if other not in disqualified])
        unstated = [check for check in self.unpassed_checks(name) if not self._is_already_stated(check)]
        reasons = (
            [f"{name} {listing([self._check_words(check).failure() for check in unstated[:2]])}."] if unstated else []
        )
        if self.is_worse_than_baseline(name):
            yield self._comparison_sentence(name, baseline)
            yield from [*(regressions or self._largest_loss())[:1], *reasons, *self.won_sets_sentences]
            yield from [*self._disqualified(disqualified), *behind]
        elif regressions:
            yield from [regressions[0], *reasons, *self.won_sets_sentences, *self._overall_comparison(name, baseline)]
            yield from [*self._disqualified(disqualified), *behind]
        else:
            yield from reasons if reasons and not disqualified else self._disqualified([name, *disqualified])
            yield from [*self._overall_comparison(name, baseline), *self.won_sets_sentences, *behind]
        yield from regressions[1:]

    def _overall_comparison(self, name: str, baseline: str) -> list[str]:
        """Say how a model stands against the baseline overall, if its deciding metric is defined."""
        if name in self.standing.unjudged:
            return []
        return [
            ("Overall, " if self.report and self.decision.regressions else "")
            + self._comparison_sentence(name, baseline)
        ]

    def _regression_sentences(self) -> list[str]:
        return [self.caveat_sentence(regression) for regression in self.decision.regressions]

    def _is_already_stated(self, check: CheckResult) -> bool:
        """Return whether the sentences on the subject's lead or its regressions already state this failed check."""
        if check.outcome != "failed" or check.counted_wrong or check.rule.kind in ("require", "max_drop"):
            return False
        if check.is_overall and self.is_worse_than_baseline(check.model):
            return True
        in_part = kinds.ClassRegressed if check.column is None else kinds.SliceRegressed
        kind = kinds.SetRegressed if check.is_overall else in_part
        return any(isinstance(caveat, kind) for caveat in self.decision.regressions)

    def _largest_loss(self) -> list[str]:
        """Name the class that lost most, for a candidate that is worse overall and on no single class clearly."""
        figures, baseline = self.report, self.standing.baseline
        if not (figures and baseline and (drop := mistakes.largest_loss(figures, self.decision.subject, baseline))):
            return []
        task = task_of(figures)
        return [
            f"It loses most on {class_phrase(drop.where, task)}: "
            f"{describe_drop(drop, task.class_metrics()[drop.metric])}."
        ]

    def _choice(self) -> str:
        """Say which model to pick among those that are not significantly different, or that they are identical."""
        decision, name = self.decision, self.decision.model
        assert name
        if decision.reason == "identical" and not self.is_picked_by_fact:
            return self._identical(name)
        if decision.regressions:
            return f"Keep {name}: {self._regression_sentences()[0]}"
        verb = "keep" if name == self.standing.baseline else "take"
        if self.is_picked_by_fact and self._fact_advice.is_safe:
            return f"{verb.capitalize()} {name}: {self._why_picked()}."
        return f"If you must choose, {verb} {name}: {self._why_picked()}."

    def _identical(self, name: str) -> str:
        """Say which models make the same predictions as this one."""
        identical = self.decision.equals
        who = listing(identical, MAX_NAMES)
        if not self.report:
            verb = "do" if identical[1:] else "does"
            return f"On each of these {len(self.sets)} test sets, {who} {verb} just as {name} does."
        models = [self.report.model(model) for model in (name, *identical)]
        available = {
            "answers": all(model.total_cases for model in models),
            "scores": all(model.curves for model in models),
        }
        same = listing([what for what, is_available in available.items() if is_available]) or "predictions"
        left = " that is left" if any(model.unanswered for model in models) else ""
        return f"{who} {'give' if identical[1:] else 'gives'} the same {same} as {name} on every case{left}."

    def _why_picked(self) -> str:
        """Return the tie-break that favoured the advised model, as a clause that can follow "because"."""
        decision, standing, name = self.decision, self.standing, self.decision.model
        assert name
        reason, rival = (decision.pick.reason, decision.pick.runner_up) if decision.pick else ("", decision.equals[0])
        if reason == "costs_less":
            return self._fact_advice.reason()
        if reason == "ranks_better":
            style = standing.metrics["auc"].style.distinguishing(
                standing.value(model, "auc") for model in (name, rival)
            )
            both = f"{style(standing.value(name, 'auc'))} against {style(standing.value(rival, 'auc'))}"
            return f"its scores rank the cases clearly better than those of {rival} (AUC {both})"
        if reason == "fewer_caveats":
            kind = next(type(caveat) for caveat in self.inputs.caveats[rival] if type(caveat) in SERIOUS_CAVEATS)
            return f"{rival} {SERIOUS_CAVEATS[kind].format(baseline=standing.baseline)}"
        if reason == "tie" and name == standing.baseline:
            return "it is already in use"
        if reason == "tie":
            return f"it ties with {rival}, and is first by name"
        if standing.ranking.index(rival) < standing.ranking.index(name):
            return f"its lead over {standing.baseline} is surer than that of {rival}"
        in_cases = self.report and mistakes.describe_advantage(self.report, name, rival, standing.metric)
        return in_cases or f"it has the best {standing.metric.name} on these {'cases' if self.report else 'sets'}"

    def _evidence_for_either(self) -> Iterator[str]:
        """Yield the evidence that the best models cannot be told apart."""
        decision, standing, close_call = self.decision, self.standing, self.close_call
        tied = [name for name in standing.ranking if name == decision.model or name in decision.equals]
        behind = [name for name in standing.qualified if name not in tied]
        others = [*self._disqualified(decision.disqualified), *self._clearly_behind(behind)]
        if decision.reason == "within_margin":
            yield from self._evidence_within_margin()
            yield from others
            return
        if decision.reason == "identical":
            yield from [self._identical(decision.subject)] if self.is_picked_by_fact else []
            if close_call.largest_gap and self.report and not all(self.report.model(name).curves for name in tied):
                gap = f"{standing.metric.style.amount(close_call.largest_gap)} in {standing.metric.name}"
                yield f"If they differ on other cases, a gap of up to {gap} could have gone unseen."
            yield from others
            return
        yield self._comparison_sentence(*self._closest_pair(tied), self._how_close(len(tied)))
        yield from [*self.won_sets_sentences, *others[:1]]
        if close_call.growth and self.report and not (self.is_picked_by_fact and self._fact_advice.is_safe):
            needed = self._evidence_needed(self.report, tied, close_call.growth)
            yield f"If the lead holds, about {needed} would settle it."
        yield from others[1:]

    def _closest_pair(self, tied: list[str]) -> tuple[str, str]:
        """Return the two of these level models that the evidence compares."""
        decision, standing = self.decision, self.standing
        if standing.baseline:
            return next(name for name in (decision.subject, *tied) if name != standing.baseline), standing.baseline
        if self.is_picked_by_fact and decision.pick:
            return decision.subject, decision.pick.runner_up
        return tied[0], next(name for name in tied[1:] if not standing.are_identical(tied[0], name))

    def _evidence_within_margin(self) -> Iterator[str]:
        """Yield the evidence on a model that is clearly behind the best, but close enough to the baseline."""
        standing, name, baseline = self.standing, self.decision.subject, self.standing.baseline
        assert baseline
        yield self._comparison_sentence(name, baseline)
        if ahead := [other for other in standing.qualified if other != baseline and standing.beats(other, name)]:
            yield f"{_they_are(ahead)} clearly better than {name}, but not than {baseline}."

    def _how_close(self, model_count: int) -> str:
        """Return a clause on the largest difference that the confidence intervals allow among this many models."""
        gap, metric = self.close_call.largest_gap, self.standing.metric
        if gap == metric.span:
            return "; there is too little evidence to rule out a gap of any size"
        among = (
            f" among {'the best' if model_count < len(self.standing.names) else 'all'} {model_count}"
            if model_count > 2
            else ""
        )
        return f"; any true gap{among} is likely at most {metric.style.amount(gap)}" if gap else ""

    @staticmethod
    def _evidence_needed(figures: Figures, names: list[str], growth: float) -> str:
        """Return the sample size that would settle a close call: the cases, and each model's runs, times `growth`."""
        needed = counted(
            round_up_roughly((figures.groups or figures.rows) * growth), "group" if figures.groups else "case"
        )
        runs = {name: round_up_roughly(number * growth) for name in names if (number := len(figures.model(name).runs))}
        if len(runs) == len(names) and len(set(runs.values())) == 1:
            return f"{needed} and {count(runs[names[0]])} runs of each"
        return listing([needed, *(f"{count(number)} runs of {name}" for name, number in runs.items())], MAX_NAMES + 1)

    def _evidence_for_no_verdict(self) -> Iterator[str]:
        """Yield the reasons why there is no verdict."""
        decision, standing = self.decision, self.standing
        if decision.reason == "undefined_metric":
            for name in [name for name in standing.unjudged if name in standing.qualified][:2]:
                yield f"{name} cannot be judged on {standing.metric.name}, because {self.estimates[name].reason}."
        if decision.reason == "leave_one_out":
            yield (
                "With so few cases to a fold, as in leave-one-out, a real gap cannot be told from the luck of "
                "training; run it again with five or ten folds."
            )
        if decision.reason == "missing_models":
            yield f"Only {standing.names[0]} is in every set, so there is nothing to compare it with."
        if decision.reason == "missing_answers":
            name, rival = next(pair for pair in decision.unproven if set(pair) <= set(standing.qualified))
            yield self._comparison_sentence(name, rival)
            if self.report and self.report.model(name).unanswered:
                yield f"With the cases that it leaves out counted against it, {name} does not clearly beat {rival}."
            elif self.report:
                yield f"On the cases that both were tested on, {name} does not clearly beat {rival}."
            else:
                where = listing(
                    [key for key, figures in self.sets.items() if figures.model(name).unanswered], MAX_NAMES
                )
                yield from [f"{name} leaves cases unanswered on {where}."] if where else []
        elif len(standing.ranking) > 1:
            yield self._comparison_sentence(*standing.ranking[:2])
        yield from self._disqualified(decision.disqualified)

    def _evidence_for_no_model(self) -> Iterator[str]:
        """Yield the evidence that no model qualifies: the requirements that the closest misses, with every figure."""
        decision, closest = self.decision, closest_to_qualifying(self.inputs)
        closing = [*self._regression_sentences()[:1], *self._qualifying_threshold()]
        missed: dict[tuple[Rule, str | None], list[CheckResult]] = {}  # a suite has a check for each set
        for check in self.unpassed_checks(closest):
            if not check.rule.needs_baseline:
                missed.setdefault((check.rule, check.column), []).append(check)
        explained: set[str] = set()
        for index, checks in enumerate(list(missed.values())[: MAX_SENTENCES - len(closing)]):
            # One sentence has room for one model on several sets, or for several models on one.
            shown = (
                checks
                if checks[1:]
                else [other for other in decision.checks if _check_key(other) == _check_key(checks[0])]
            )
            explained |= {check.model for check in shown if check.outcome != "passed"}
            yield self._requirement(shown, closest, is_first=not index and len(self.standing.names) > 1)
        if len(missed) + len(closing) < MAX_SENTENCES:
            yield from self._disqualified([name for name in decision.disqualified if name not in explained])
        yield from closing

    def _requirement(self, checks: list[CheckResult], closest: str, is_first: bool) -> str:
        """State one requirement, with the figures of these checks."""
        check, metric = checks[0], self._check_words(checks[0]).metric
        what = f"{closest} comes closest: {metric.name}" if is_first else metric.label
        where = f" for each {check.column}" if check.column is not None else ""
        if len({set_check.test_set for set_check in checks}) > 1:
            by_set = [
                f"{self._check_words(set_check).figure_without_interval or 'not known'} on {set_check.test_set}"
                for set_check in checks
            ]
            figures = listing(by_set, MAX_NAMES)
        else:
            where += f" on {check.test_set}" if check.test_set else ""
            figures = self._figures(checks, closest)
        verb = "that end is" if check.rule.end else "is"
        return f"{what} must be {limit_in_words(check.rule, metric)}{where}, and {verb} {figures}."

    def _figures(self, checks: list[CheckResult], first: str) -> str:
        """List the models' figures on one requirement, best first. The baseline's is always among them."""

        def sort_key(check: CheckResult) -> tuple[bool, bool, float]:
            value = check.worst_held
            return check.model != first, value is None, (value or 0) * (-1 if check.rule.is_floor else 1)

        ordered = sorted(checks, key=sort_key)
        limit = MAX_NAMES if len(ordered) > MAX_NAMES + 2 else len(ordered)
        shown = [check for index, check in enumerate(ordered) if index < limit or check.model == self.standing.baseline]
        figures = {check.model: self._check_words(check).figure_without_interval or "not known" for check in shown}
        if len(self.standing.names) == 1:
            return figures[first]
        rest = f"; {count(len(ordered) - len(shown))} more do no better" if len(ordered) > len(shown) else ""
        if all(check.column is None and not check.other_rows for check in shown):
            return listing([f"{figure} for {name}" for name, figure in figures.items()]) + rest
        return "; ".join(f"for {name} {figure}" for name, figure in figures.items()) + rest

    def _qualifying_threshold(self) -> Iterator[str]:
        """Name the threshold at which a model would meet the requirements, if there is one."""
        if cut_off := self.decision.cut_off:
            metrics = self.standing.metrics

            def figure(key: str) -> str:
                style = metrics[key].style
                ends = [f"{end} end {style(value)}" for of_key, end, value in cut_off.ends if of_key == key]
                return f"{style(cut_off.metrics[key])} {metrics[key].name}" + (f" ({', '.join(ends)})" if ends else "")

            recall, precision, *others = map(figure, cut_off.metrics)
            also = f", with {listing(others)}" if others else ""
            yield (
                f"At a cut-off of {exact(cut_off.threshold)}, {cut_off.model} reaches {recall} at {precision}{also}; "
                "confirm that on other cases."
            )

    # Sentences that several actions share

    def _comparison_sentence(self, name: str, rival: str, ending: str = "") -> str:
        """Say how a model stands against a rival on the deciding metric."""
        standing, metric = self.standing, self.standing.metric
        value, other = standing.value(name), standing.value(rival)
        opening = "" if self.report else f"On average over these {len(self.sets)} test sets, "
        if abs(value - other) <= TIE_TOLERANCE:
            return f"{opening}{name} and {rival} are level on {metric.name} ({metric.style(value)}){ending}."
        ahead, behind = (name, rival) if metric.is_gain(value - other) else (rival, name)
        significance = (
            ", and the gap is unlikely to be chance" if standing.beats(ahead, behind) else ", but that could be chance"
        )
        if self.inputs.obstruction:
            significance = ""
        elif standing.beats(ahead, behind) and (ahead, behind) in self.inputs.unproven:
            significance = ", but that may come from missing answers"
        style = metric.style.distinguishing([value, other])
        both = f"{style(value)} against {style(other)} for {rival}"
        side = "ahead" if ahead == name else "behind"
        return f"{opening}{name} is {side} on {metric.name} ({both}){significance}{ending}."

    def _discordant_cases(self, name: str, rival: str) -> Iterator[str]:
        """Count the discordant cases: those that just one of two models gets right.

        That can be done only between single runs.
        """
        figures = self.report
        if not (figures and self.standing.metric.key in ACCURACY_METRICS and task_of(figures).has_equal_mistakes):
            return
        is_counted = not figures.weighted and not any(
            mistakes.has_mean_counts(model, figures) for model in figures.models
        )
        if is_counted and self.standing.beats(name, rival) and (hits := figures.discordant_counts(name, rival)):
            gained, lost = counted(hits[0], "case"), count(hits[1])
            yield f"{name} gets {gained} right that {rival} misses, and misses {lost} that {rival} gets right."

    @staticmethod
    def _clearly_behind(names: list[str]) -> list[str]:
        """Say that these models are clearly behind, if there are any."""
        return [f"{_they_are(names)} clearly behind."] if names else []

    def unpassed_checks(self, name: str) -> list[CheckResult]:
        """Return a model's checks that did not pass, the failed ones before the inconclusive."""
        checks = [check for check in self.decision.checks if check.model == name and check.outcome != "passed"]
        return sorted(checks, key=lambda check: check.outcome != "failed")

    def _check_words(self, check: CheckResult) -> CheckWording:
        return CheckWording.from_check(check, self.figures_of(check.test_set))

    def _disqualified(self, names: list[str]) -> Iterator[str]:
        """Say in one sentence why these models do not qualify, each by its first unmet rule."""
        by_rule: dict[object, list[CheckResult]] = {}
        for name in sorted(names, key=lambda name: name != self.standing.baseline):
            for check in self.unpassed_checks(name)[:1]:
                by_rule.setdefault((_check_key(check), check.outcome), []).append(check)
        groups, clauses = list(by_rule.values())[:2], []
        for checks in groups:
            words = [self._check_words(check) for check in checks]
            if len(checks) == 1:
                clauses.append(f"{checks[0].model} {words[0].failure()}{self._in_more_sets(checks[0])}")
                continue
            is_brief = len(checks) <= MAX_NAMES - 1 and all(wording.figure_without_interval for wording in words)
            who = [
                f"{wording.check.model} ({wording.figure_without_interval})" if is_brief else wording.check.model
                for wording in words
            ]
            clauses.append(f"{listing(who, MAX_NAMES)} {words[0].failure(is_plural=True)}")
        if rest := [name for name in names if all(name != check.model for checks in groups for check in checks)]:
            clauses.append(f"{listing(rest, MAX_NAMES)} {'do' if rest[1:] else 'does'} not pass every rule")
        if clauses:
            yield "; ".join(clauses) + "."

    def _in_more_sets(self, check: CheckResult) -> str:
        """Count the other sets of a suite on which the model has the same outcome."""
        alike = (check.rule, check.column, check.outcome)
        more = (
            sum((other.rule, other.column, other.outcome) == alike for other in self.unpassed_checks(check.model)) - 1
        )
        return f" and on {counted(more, 'more set')}" if more else ""


def _check_key(check: CheckResult) -> tuple[Rule, str | None, str | None]:
    """Return what identifies a check across models: its rule, slice column and test set."""
    return check.rule, check.column, check.test_set


def _they_are(names: list[str]) -> str:
    """Return the names followed by "is" or "are"."""
    return f"{listing(names, MAX_NAMES)} {'is' if len(names) == 1 else 'are'}"
