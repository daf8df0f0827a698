---- MODULE Bags ----
\* Multisets. A bag maps each of its members to a positive count.
EXTENDS TLC
LOCAL INSTANCE Naturals

RECURSIVE Total(_, _)
LOCAL Total(counts, keys) ==
  IF keys = {} THEN 0 ELSE LET key == CHOOSE k \in keys : TRUE IN counts[key] + Total(counts, keys \ {key})

LOCAL Positive(counts) == [e \in {k \in DOMAIN counts : counts[k] > 0} |-> counts[e]]

IsABag(B) == \A e \in DOMAIN B : B[e] \in Nat /\ B[e] > 0
BagToSet(B) == DOMAIN B
SetToBag(S) == [e \in S |-> 1]
BagIn(e, B) == e \in DOMAIN B
EmptyBag == <<>>
CopiesIn(e, B) == IF e \in DOMAIN B THEN B[e] ELSE 0
BagCardinality(B) == Total(B, DOMAIN B)

A \oplus B == [e \in DOMAIN A \union DOMAIN B |-> CopiesIn(e, A) + CopiesIn(e, B)]
A \ominus B == [e \in {k \in DOMAIN A : A[k] > CopiesIn(k, B)} |-> A[e] - CopiesIn(e, B)]
A \sqsubseteq B == \A e \in DOMAIN A : A[e] \leq CopiesIn(e, B)

BagUnion(S) == [e \in UNION {DOMAIN B : B \in S} |-> Total([B \in S |-> CopiesIn(e, B)], S)]
BagOfAll(F(_), B) == [image \in {F(e) : e \in DOMAIN B} |-> Total(B, {e \in DOMAIN B : F(e) = image})]

SubBag(B) ==
  LET RECURSIVE Counts(_)
      Counts(keys) ==
        IF keys = {} THEN {<<>>}
        ELSE LET key == CHOOSE k \in keys : TRUE
             IN {(key :> n) @@ rest : n \in 0..B[key], rest \in Counts(keys \ {key})}
  IN {Positive(counts) : counts \in Counts(DOMAIN B)}
====
