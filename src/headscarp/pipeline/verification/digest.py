"""The tables of Lai and Tsai (2019), from the rows of a comparison."""

from dataclasses import dataclass

import pandas as pd

from headscarp.pipeline.verification.splits import OWN_THIRD, POOLED


@dataclass(frozen=True)
class CostChoices:
    """For one model and ratio, the mean measures: with no cost; that chosen in training; that which the test would pick."""

    model: str
    ratio: float
    none: pd.Series
    honest: pd.Series
    picked: pd.Series


@dataclass(frozen=True)
class EventPair:
    """One event against another: the row that the test would pick, the honest one, and those of the baselines."""

    picked: pd.Series
    honest: pd.Series
    baselines: pd.DataFrame


@dataclass(frozen=True)
class Digest:
    """`main` is the sternest verification that was made, which costs are judged by; `first_model` is the one detailed."""

    means: pd.DataFrame
    main: str
    first_model: str
    costs: list[CostChoices]
    later_periods: pd.DataFrame
    event_pairs: list[EventPair]

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Digest":
        """Digest the rows of comparison.csv."""
        table = table.assign(balanced=(table["producers_accuracy_landslide"] + table["producers_accuracy_other"]) / 2)
        means, first_model = _means(table), table["model"].iloc[0]
        main = next(name for name in ("time", "space", "random", "event") if (means["verification"] == name).any())
        is_baseline, is_single_period = table["cost"].isna(), _is_single_period(table)
        ladders = table[(table["verification"] == main) & ~is_baseline & ~is_single_period]
        is_honest = table["cost_chosen_in_training"] | is_baseline
        events = table[table["verification"] == "event"]
        return cls(
            means=means,
            main=main,
            first_model=first_model,
            costs=[_cost_choices(rows) for _, rows in ladders.groupby(["model", "ratio"], sort=False)],
            later_periods=table[is_single_period & is_honest & (table["ratio"] == table["ratio"].min())],
            event_pairs=[_event_pair(rows, first_model) for _, rows in events.groupby(["train", "test"], sort=False)],
        )

    @property
    def without_cost(self) -> pd.DataFrame:
        """The means of the models without a cost, and of the baselines."""
        return self.means[self.means["cost"] <= 1]


def _is_single_period(table: pd.DataFrame) -> pd.Series:
    return (table["verification"] == "time") & (table["test"] != POOLED)


def _means(table: pd.DataFrame) -> pd.DataFrame:
    """Over folds and pairs of events, for each verification, model, ratio and cost (0 for the baselines)."""
    rows = table[(table["test"] != OWN_THIRD) & ~_is_single_period(table)].fillna({"cost": 0})
    return rows.groupby(["verification", "model", "ratio", "cost"], sort=False).mean(numeric_only=True).reset_index()


def _cost_choices(rows: pd.DataFrame) -> CostChoices:
    def mean_where(is_wanted: pd.Series) -> pd.Series:
        mean = rows[is_wanted].mean(numeric_only=True).astype(object)
        mean["cost"] = "/".join(f"{cost:,g}" for cost in sorted(set(rows["cost"][is_wanted])))  # folds may differ
        return mean

    best_cost = rows.groupby("cost")["balanced"].mean().idxmax()
    return CostChoices(
        model=rows["model"].iloc[0],
        ratio=rows["ratio"].iloc[0],
        none=mean_where(rows["cost"] == 1),
        honest=mean_where(rows["cost_chosen_in_training"]),
        picked=mean_where(rows["cost"] == best_cost),
    )


def _event_pair(rows: pd.DataFrame, first_model: str) -> EventPair:
    at_least_ratio = rows[rows["ratio"] == rows["ratio"].min()]
    is_honest = (at_least_ratio["model"] == first_model) & at_least_ratio["cost_chosen_in_training"]
    return EventPair(
        picked=rows[rows["cost"].notna()].nlargest(1, "balanced").iloc[0],
        honest=at_least_ratio[is_honest].iloc[0],
        baselines=at_least_ratio[at_least_ratio["cost"].isna()],
    )
