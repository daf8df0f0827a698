---- MODULE Bags ----
\* A bag is a function from its elements to their positive numbers of copies.
EXTENDS TLC
LOCAL INSTANCE Naturals

IsABag(B) == NATIVE
EmptyBag == <<>>
BagToSet(B) == DOMAIN B
SetToBag(S) == [x \in S |-> 1]
CopiesIn(x, B) == IF x \in DOMAIN B THEN B[x] ELSE 0
BagIn(x, B) == x \in DOMAIN B /\ B[x] > 0
BagCardinality(B) == NATIVE

A \oplus B == NATIVE
A \ominus B == NATIVE
BagUnion(bags) == NATIVE
A \sqsubseteq B == \A x \in DOMAIN A : A[x] <= CopiesIn(x, B)
SubBag(B) == NATIVE
BagOfAll(f(_), B) == NATIVE
====
