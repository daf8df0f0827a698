---- MODULE Reals ----
\* Lets specs that mention real numbers load. Evaluating any of these is an error.
EXTENDS Integers

Real == CHOOSE reals : Int \subseteq reals
a / b == CHOOSE quotient \in Real : a = b * quotient
Infinity == CHOOSE top : top \notin Real /\ \A r \in Real : r < top
====
