---- MODULE Combinatorics ----
EXTENDS Naturals

LOCAL Factorial(n) == NATIVE
factorial[n \in Nat] == Factorial(n)
\* The binomial coefficient.
choose(n, k) == NATIVE
====
