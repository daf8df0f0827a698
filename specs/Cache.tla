------------------------------- MODULE Cache -------------------------------
(* A cache beside a database. A reader that misses fetches the value and   *)
(* then fills the cache; a writer updates the database and evicts the key. *)
(*                                                                         *)
(* This has a race. With Leases = TRUE, an eviction also cancels the fills *)
(* that are under way, which removes it.                                   *)
EXTENDS Naturals

CONSTANTS Readers, Keys, MaxVersion, Leases, None

VARIABLES db, cache, fetched

Init == /\ db = [k \in Keys |-> 0]
        /\ cache = [k \in Keys |-> None]
        /\ fetched = [r \in Readers |-> None]

Fetch(r, k) ==
    /\ cache[k] = None
    /\ fetched[r] = None
    /\ fetched' = [fetched EXCEPT ![r] = [key |-> k, version |-> db[k]]]
    /\ UNCHANGED <<db, cache>>

Fill(r) ==
    /\ fetched[r] # None
    /\ cache' = [cache EXCEPT ![fetched[r].key] = fetched[r].version]
    /\ fetched' = [fetched EXCEPT ![r] = None]
    /\ UNCHANGED db

Cancelled(fill, k) == Leases /\ fill # None /\ fill.key = k

Write(k) ==
    /\ db[k] < MaxVersion
    /\ db' = [db EXCEPT ![k] = @ + 1]
    /\ cache' = [cache EXCEPT ![k] = None]
    /\ fetched' = [r \in Readers |-> IF Cancelled(fetched[r], k) THEN None ELSE fetched[r]]

Expire(k) ==
    /\ cache[k] # None
    /\ cache' = [cache EXCEPT ![k] = None]
    /\ UNCHANGED <<db, fetched>>

Next == \/ \E r \in Readers, k \in Keys : Fetch(r, k)
        \/ \E r \in Readers : Fill(r)
        \/ \E k \in Keys : Write(k) \/ Expire(k)

Fresh == \A k \in Keys : cache[k] \in {None, db[k]}
=============================================================================
