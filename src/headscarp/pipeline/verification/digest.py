"""The tables of Lai and Tsai (2019), from the rows of a comparison."""

from dataclasses import dataclass

import pandas as pd

from headscarp.pipeline.verification.splits import OWN_THIRD, POOLED


@dataclass(frozen=True)
class CostChoices:
    """How one model at one ratio does under three ways of choosing the cost of a miss.

    Each series has the mean of every numeric column of comparison.csv over the folds. Its "cost" is text, such as
    "5/10", since folds may choose differently.

    Attributes
    ----------
    model : str
        The model's name.
    ratio : float
        Non-landslide samples for each landslide sample.
    none : pandas.Series
        With a cost of 1, so that a miss counts the same as a false alarm.
    honest : pandas.Series
        With the cost that was chosen inside the training data.
    picked : pandas.Series
        With the cost that has the best balanced accuracy on the test itself. This is optimistic.
    """

    model: str
    ratio: float
    none: pd.Series
    honest: pd.Series
    picked: pd.Series


@dataclass(frozen=True)
class EventPair:
    """The rows of comparison.csv for models that were trained on one event and tested on one.

    Attributes
    ----------
    picked : pandas.Series
        The model, ratio and cost with the best balanced accuracy on the test itself. This is optimistic.
    honest : pandas.Series
        The first model, at the lowest ratio and with the cost that was chosen in training.
    baselines : pandas.DataFrame
        The default recipe and slope alone, at the lowest ratio.
    """

    picked: pd.Series
    honest: pd.Series
    baselines: pd.DataFrame


@dataclass(frozen=True)
class Digest:
    """The tables of a comparison's report.

    Their rows gain the column "balanced": balanced accuracy, the mean of the producer's accuracies of the two classes.

    Attributes
    ----------
    means : pandas.DataFrame
        For each verification, model, ratio and cost (0 for the baselines), the mean measures over folds and pairs of
        events. It leaves out tests on single later periods, and on an event's own third.
    main : str
        The sternest verification that was made, which costs are judged by: the first of "time", "space", "random" and
        "event".
    first_model : str
        The model that is shown in detail.
    costs : list of CostChoices
        One for each model and ratio, in the `main` verification.
    later_periods : pandas.DataFrame
        The tests on each single later period, at the lowest ratio: of the baselines, and of each model with the cost
        that was chosen in training.
    event_pairs : list of EventPair
        One for each training event and each of its tests.

    References
    ----------
    Lai, J.-S. and Tsai, F. (2019). Sensors 19(17), 3717. doi:10.3390/s19173717
    """

    means: pd.DataFrame
    main: str
    first_model: str
    costs: list[CostChoices]
    later_periods: pd.DataFrame
    event_pairs: list[EventPair]

    @classmethod
    def of(cls, table: pd.DataFrame) -> "Digest":
        """Digest the rows of a comparison.

        Parameters
        ----------
        table : pandas.DataFrame
            The rows of comparison.csv.

        Returns
        -------
        Digest
        """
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
