---- MODULE Statistics ----
EXTENDS Naturals

\* Does Pearson's test accept the observed counts as a sample of the expected ones? `alpha` is a string such as "0.05".
ChiSquare(expected, observed, alpha) == NATIVE
====
