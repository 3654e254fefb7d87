"""`Fits`: what `fit` found, and which agent explains the subjects best."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from gridrobot_env.render.cards import card
from gridrobot_env.support.files import write
from gridrobot_lab.fitting.habits import HABITS, LAPSE
from gridrobot_lab.fitting.problem import COLUMNS
from gridrobot_lab.report.phrases import counted, listed, p_value
from gridrobot_lab.results.reader import guarded
from gridrobot_lab.results.significance import BETTER, TOO_FEW, WORSE, compare
from gridrobot_lab.results.statistics import LIVES_FOR_A_VERDICT

TOO_FEW_SUBJECTS = "too few subjects"


class Fits:
    """Agents that were fitted to subjects, as polars data frames.

    They are `table`, `overall`, `comparisons` and `pairs`.

    Attributes:
        table: a row for each subject and agent. `log_likelihood` and the parameters are those of
            the fit to all choices, and `held_out` is the sum of each half under the other's fit.
        baseline: the label of `random`, with which every agent is compared.
        folder: where the tables and the report are.
    """

    def __init__(
        self, rows: Sequence[Mapping[str, Any]], baseline: str, habits: bool, folder: Path
    ) -> None:
        shared = [*(HABITS if habits else ()), *LAPSE]
        own = dict.fromkeys(name for row in rows for name in row if name not in (*COLUMNS, *shared))
        self.table = pl.DataFrame(rows, COLUMNS | dict.fromkeys((*own, *shared), pl.Float64))
        self.baseline, self.habits, self.folder = baseline, habits, folder
        self.agents: list[str] = self.table["agent"].unique(maintain_order=True).to_list()
        self._compared = self.table.drop_nulls("held_out")

    @property
    def subjects(self) -> list[str]:
        """Those that have two halves, and so count in the comparisons."""
        return self._compared.filter(agent=self.baseline)["subject"].to_list()

    def losses(self, agent: str) -> NDArray[np.float64]:
        """For each of `subjects`, the held-out nats a choice."""
        own = self._compared.filter(agent=agent)
        return (-own["held_out"] / own["choices"]).to_numpy()

    @cached_property
    def overall(self) -> pl.DataFrame:
        """A row for each agent, the best first.

        `loss` is the held-out nats a choice over all subjects' choices, and `gain` what that is
        below the baseline's. `wins` counts the subjects for which no agent is better.
        """
        wins = pl.col("held_out") == pl.col("held_out").max().over("subject")
        choices = pl.col("choices").filter(pl.col("held_out").is_not_null()).sum()
        sums = (
            self.table.with_columns(wins=wins)
            .group_by("agent", maintain_order=True)
            .agg(
                loss=(-pl.col("held_out").sum() / choices).fill_nan(None),
                wins=pl.sum("wins"),
                at_bound=pl.count("at_bound"),
                not_converged=(~pl.col("converged")).sum(),
            )
        )
        gain = pl.col("loss").filter(agent=self.baseline).first() - pl.col("loss")
        ranked = sums.sort("loss", maintain_order=True)
        return ranked.select("agent", "loss", gain.alias("gain"), pl.exclude("agent", "loss"))

    @property
    def ranking(self) -> list[str]:
        return self.overall["agent"].to_list()

    @cached_property
    def comparisons(self) -> pl.DataFrame:
        """Each agent against the baseline. The columns are those of `pairs`."""
        return self._verdicts([(a, self.baseline) for a in self.ranking if a != self.baseline])

    @cached_property
    def pairs(self) -> pl.DataFrame:
        """`difference` is the mean over subjects of how much `agent`'s loss is above `other`'s."""
        return self._verdicts(list(combinations(self.ranking, 2)))

    def _verdicts(self, pairs: Sequence[tuple[str, str]]) -> pl.DataFrame:
        """Both agents meet the same subjects, so each subject's lead is tested against none."""
        differences = [self.losses(agent) - self.losses(other) for agent, other in pairs]
        signs = np.array([1 if each.sum() > 0 else -1 for each in differences])
        leads = [sign * each for sign, each in zip(signs, differences, strict=True)]
        indices = [(index, len(pairs)) for index in range(len(pairs))]
        found = compare([*leads, np.zeros(len(self.subjects))], indices, higher_is_better=True)
        verdicts = [
            {BETTER: WORSE if sign > 0 else BETTER, TOO_FEW: TOO_FEW_SUBJECTS}.get(each, each)
            for sign, each in zip(signs, found["verdict"], strict=True)
        ]
        return pl.DataFrame(
            pairs, dict.fromkeys(("agent", "other"), pl.String), orient="row"
        ).hstack(
            [
                (found["difference"] * pl.Series(-signs, dtype=pl.Float64)).fill_nan(None),
                found["p_value"],
                pl.Series("verdict", verdicts, pl.String),
                found["doubt"].str.replace("lives", "subjects"),
            ]
        )

    def finding(self) -> tuple[str, str]:
        """The answer, and its grounds."""
        base = "habits alone" if self.habits else "a random walk"
        if not self.subjects:
            return "The agents cannot be compared.", "A held-out half needs at least two runs."
        rows = {row["agent"]: row for row in self.overall.to_dicts()}
        floor = f"{rows[self.baseline]['loss']:.3f}"
        if self.comparisons.is_empty():
            return f"Only the baseline was fitted: {base}.", f"It loses {floor} nats a choice."
        against = self.comparisons.row(0, named=True)
        best, count = against["agent"], counted(len(self.subjects), "subject")
        gain, helped = rows[best]["gain"], (self.losses(best) < self.losses(self.baseline)).sum()
        grounds = (
            f"On held-out choices {best} loses {rows[best]['loss']:.3f} nats a choice, which is "
            f"{abs(gain):.3f} {'less' if gain > 0 else 'more'} than the {floor} of {base}. It is "
            f"ahead of that baseline in {helped} of {count}."
        )
        if gain * against["difference"] > 0:
            grounds += " The mean over subjects points the other way than that over all choices."
            return f"The subjects disagree on whether {best} is better than {base}.", grounds
        if gain <= 0:
            return f"No agent explains the choices better than {base}.", grounds
        if against["verdict"] == TOO_FEW_SUBJECTS:
            needs = f" A verdict needs {LIVES_FOR_A_VERDICT} subjects."
            return f"{best} is ahead, in too few subjects for a verdict.", grounds + needs
        if against["verdict"] != BETTER:
            doubt = f", but {against['doubt']}" if against["doubt"] else ""
            grounds += f" The p-value is {p_value(against['p_value'])}{doubt}."
            return f"{best} is ahead, but not clearly better than {base}.", grounds
        close = self.pairs.filter(
            pl.col("verdict") != BETTER, pl.col("other") != self.baseline, agent=best
        )
        if len(close):
            grounds += f" It is not clearly better than {listed(close['other'], last='or')}."
        return f"{best} explains the choices best.", grounds

    def caveats(self) -> list[str]:
        table, lines = self.table, []
        if left_out := table["subject"].n_unique() - len(self.subjects):
            lines.append(
                f"The comparison leaves out {counted(left_out, 'subject')} without two runs."
            )
        if unsettled := (~table["converged"]).sum():
            lines.append(f"Of {counted(len(table), 'fit')}, {unsettled:,} did not converge.")
        if bounded := table["at_bound"].count():
            lines.append(
                f"In {bounded:,} of {counted(len(table), 'fit')} a parameter is at a bound, where "
                "its value is a limit and no estimate."
            )
        return lines

    def ranked_rows(self) -> tuple[list[str], list[list[str]]]:
        """A header, and a row of text for each agent."""
        verdicts = dict(self.comparisons.select("agent", "verdict").iter_rows())
        rows = [
            [agent, f"{loss:.4f}", f"{gain:+.4f}", f"{wins:,}", verdicts.get(agent, "the baseline")]
            for agent, loss, gain, wins, *_ in self.overall.drop_nulls("loss").iter_rows()
        ]
        return ["agent", "loss", "gain", "best in", "against the baseline"], rows

    def write_tables(self) -> None:
        for name, table in (("fits", self.table), ("overall", self.overall), ("pairs", self.pairs)):
            write(self.folder / f"{name}.csv", guarded(table).write_csv().encode())

    def __repr__(self) -> str:
        return f"<Fits of {listed(self.agents)}, in {self.folder}>"

    def _repr_html_(self) -> str:
        answer, grounds = self.finding()
        lines = [grounds, *self.caveats(), f"The files are in {self.folder}."]
        return card(answer, lines, *self.ranked_rows())
