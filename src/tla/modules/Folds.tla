---- MODULE Folds ----
\* op(f(x1), op(f(x2), ... base)), where `choose` picks x1 from S, x2 from the rest, and so on.
MapThenFoldSet(op(_, _), base, f(_), choose(_), S) ==
    LET RECURSIVE Over(_)
        Over(rest) == IF rest = {} THEN base ELSE LET first == choose(rest) IN op(f(first), Over(rest \ {first}))
    IN  Over(S)
====
