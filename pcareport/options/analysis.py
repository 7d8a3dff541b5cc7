"""The options of an analysis."""

from typing import Annotated, Literal

from msgspec import Meta

from pcareport.options.fields import Count, Names, doc
from pcareport.options.reading import ReadOptions

Method = Literal["correlation", "covariance"]
Rule = Literal["first", "either", "eigenvalue", "cumulative", "parallel"]
Rotation = Literal["varimax", "promax"]
MOST_SEGMENTS = 20


class Options(ReadOptions, frozen=True, kw_only=True):
    """What to analyse, and how."""

    columns: Annotated[Names, doc("Analyse this column; by default, every measurement.", "column")] = ()
    exclude: Annotated[Names, doc("Leave this column out.")] = ()
    label: Annotated[str | None, doc("Column that names the rows; '' for none.")] = None
    group: Annotated[str | None, doc("Column that groups the rows; '' for none.")] = None
    supplementary: Annotated[
        Names, doc("Project this column without letting it shape the axes; '' for none.")
    ] = ()
    method: Annotated[Method, doc("Matrix to decompose.")] = "correlation"
    rule: Annotated[Rule, doc("How to choose the number of components.")] = "first"
    components: Annotated[Count | None, doc("Keep this many components, whatever the rule.")] = None
    min_eigenvalue: Annotated[
        float, Meta(gt=0, le=1e6), doc("Eigenvalue rule: threshold, in mean eigenvalues.")
    ] = 1.0
    min_cumulative: Annotated[
        float, Meta(gt=0, le=1), doc("Cumulative rule: threshold, as a fraction such as 0.8.")
    ] = 0.8
    rotate: Annotated[Rotation | None, doc("Rotate the kept components, and report those.")] = None
    missing: Annotated[
        Literal["auto", "drop", "impute", "error"], doc("What to do with a row that has a blank.")
    ] = "auto"
    log: Annotated[Names, doc("Analyse this column's logarithm.")] = ()
    transform: Annotated[
        Literal["none", "auto", "log", "change"], doc("Analyse logarithms, or changes from row to row.")
    ] = "none"
    categories: Annotated[
        Literal["describe", "analyse"], doc("Whether category columns also shape the components.")
    ] = "describe"
    segments: Annotated[
        Annotated[int, Meta(ge=2, le=MOST_SEGMENTS)] | Literal["auto"] | None,
        doc("Cluster the rows into this many segments, or into as many as there are: auto."),
    ] = None
    names: Annotated[Names, doc("Your name for the first component; repeat for the next.", "name")] = ()
    seed: Annotated[int, Meta(ge=0), doc("Seed for samples and simulations.")] = 0
