"""English words that carry grammar and no topic."""

ENGLISH = tuple(
    sorted(
        """
        a an the this that these those some any each all both other such no not
        i me my we us our you your he him his she her it its they them their 's
        who whom whose which what when where why how there here
        am is are was were be been being do does did has have had
        can could may might must shall should will would
        and or but nor if because while although so than then as also only very more most
        of in on at to for from by with about into onto over under between through during
        before after up down out off
        """.split()
    )
)

WITH_CONTRACTIONS = frozenset(
    (
        *ENGLISH,
        *(word + ending for word in ENGLISH for ending in ("n't", "'d", "'ll", "'m", "'re", "'ve")),
        *("can't", "cannot", "won't", "ain't"),
    )
)
"""What tasks leave out of their results. ``ENGLISH`` itself is a setting of saved models."""
