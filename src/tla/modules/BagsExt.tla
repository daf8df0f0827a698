---- MODULE BagsExt ----
LOCAL INSTANCE Bags
LOCAL INSTANCE Integers
LOCAL INSTANCE Folds

BagAdd(B, x) == IF x \in DOMAIN B THEN [B EXCEPT ![x] = @ + 1] ELSE B @@ (x :> 1)
BagRemoveAll(B, x) == [y \in DOMAIN B \ {x} |-> B[y]]
BagRemove(B, x) == IF x \notin DOMAIN B THEN B ELSE IF B[x] = 1 THEN BagRemoveAll(B, x) ELSE [B EXCEPT ![x] = @ - 1]

\* op(... op(base, x1), xn), with the elements in ascending order and each as often as it has copies.
FoldBag(op(_, _), base, B) == NATIVE
SumBag(B) == NATIVE
ProductBag(B) == NATIVE

\* Folds the copies of each element from `base`, and then those results. The order does not depend on `choose`.
MapThenFoldBag(op(_, _), base, f(_), choose(_), B) ==
    LET Copies(x) == FoldBag(op, base, f(x) :> B[x])
    IN  MapThenFoldSet(op, base, Copies, LAMBDA rest : CHOOSE x \in rest : TRUE, DOMAIN B)
====
