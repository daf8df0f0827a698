---- MODULE DyadicRationals ----
\* Fractions [num |-> n, den |-> d] in lowest terms, where d is a power of two.
LOCAL INSTANCE Integers
LOCAL INSTANCE Sequences
LOCAL INSTANCE TLC

LOCAL GCD(m, n) == NATIVE
LOCAL Fraction(n, d) == LET common == GCD(n, d) IN [num |-> n \div common, den |-> d \div common]

IsDyadicRational(p) == LET RECURSIVE IsPower(_)
                           IsPower(d) == d = 1 \/ (d > 1 /\ d % 2 = 0 /\ IsPower(d \div 2))
                       IN  IsPower(p.den)
Zero == [num |-> 0, den |-> 1]
One == [num |-> 1, den |-> 1]
Add(p, q) == IF p = Zero THEN q ELSE Fraction(p.num * q.den + q.num * p.den, p.den * q.den)
Half(p) == Fraction(p.num, 2 * p.den)
PrettyPrint(p) == ToString(p.num) \o (IF p \in {Zero, One} THEN "" ELSE "/" \o ToString(p.den))
====
