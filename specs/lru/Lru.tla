-------------------------------- MODULE Lru --------------------------------
(* A cache of at most Capacity keys, which evicts the least recently used. *)
EXTENDS Integers, Sequences

CONSTANTS Keys, Capacity

VARIABLES order,    \* the cached keys, the least recently used first
          evicted   \* the keys that the last step pushed out

Has(k) == \E i \in DOMAIN order : order[i] = k
Touched(k) == Append(SelectSeq(order, LAMBDA other : other # k), k)

Init == order = <<>> /\ evicted = {}

Hit(k) == Has(k) /\ order' = Touched(k) /\ evicted' = {}

Miss(k) == ~Has(k) /\ order' = order /\ evicted' = {}

Put(k) == IF Has(k) \/ Len(order) < Capacity
          THEN order' = Touched(k) /\ evicted' = {}
          ELSE order' = Tail(Touched(k)) /\ evicted' = {Head(order)}

Next == \E k \in Keys : Hit(k) \/ Miss(k) \/ Put(k)

Bounded == Len(order) <= Capacity
=============================================================================
