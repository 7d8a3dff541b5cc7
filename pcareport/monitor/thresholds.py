"""Every tuned number of the monitor. docs/comparison.md has the equations that use them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Thresholds:
    opening: int = 13
    """The first periods, which settle each measure's scale and whether rows are transactions."""
    sharpness: float = 10.0
    """A forecast's weight is its error to the minus this power. On 20 real histories, 10 beat 6 by 3%."""
    prior_periods: float = 6.0
    """What other series' experience is worth beside a series' own, in periods."""
    outlying: float = 3.0
    """Standard deviations beyond which a value is winsorized, and a seasonal bump is marked."""
    trim: float = 1.75
    """Standard deviations, by the median, at which earlier misses are winsorized to give their spread."""
    visible: float = 1.0
    """Standard deviations that a measure must be off by itself, to be blamed in the light of others."""
    tails: tuple[float, ...] = (6, 8, 12, 20, 40)
    """The degrees of freedom of Student's t, among which the earlier misses choose."""
    main_tail: float = 10
    """The fewest for the main measure. Real histories fit 6, which hid many of the falls planted in them."""
    grain: float = 0.6
    """The least standard deviation of a count, in its steps; a Poisson count of mean 0.36 has this one."""
    uneven: float = 0.25
    """Subjects follow a shared miss unevenly, by about this share of it."""
    shared_noise: tuple[float, float] = (0.45, 0.05)
    """Until it is measured, the noise that all share, as a share of one subject's or of one row's."""
    linked: float = 0.3
    """Measures whose misses correlate this much are one change."""
    shares: tuple[float, float, float, float] = (0.45, 0.12, 0.38, 0.05)
    """Of the budget: the whole business, groups, subjects and correlations. Half goes to the main measure."""
    early_share: float = 0.6
    """Of the budget, in the first 26 periods. With all of it, 8% of heavy-tailed quiet weeks alarmed."""
    smallest_change: tuple[float, float, float] = (0.02, 0.03, 0.04)
    """Of what was expected of the whole business, a group and a subject; doubled for a lesser measure."""
    smallest_part: float = 0.05
    """Of the average subject's total: a subject's smaller miss is not news."""
    settling: float = 0.02
    """A steady step is the new level after a period for each such part of it; a baseline at most."""
    collapsed: float = 0.4
    """A figure under this share of its level before stays open for a year; one half as deep, for half."""
    lesser: float = 0.1
    """What a change in another measure counts for, beside as large a one in the main measure."""
    explained: float = 0.7
    """The share of a change that its listed parts must make up to be reported in its place."""
    smallest_correlation_change: float = 0.3
    fewest_peers: int = 5
    """Subjects or rows that a median or a spread across them needs; a correlation needs twice as many."""
    regular: float = 0.9
    """A subject, or its number of rows, is regular if it is the same in this share of the earlier periods."""
    incomplete: float = 0.05
    """The share of the business that must be absent, or blank, for the data to be doubted."""
    big_move: float = 0.15
    """A move this large is mentioned even where it is within the usual range."""


THRESHOLDS = Thresholds()
