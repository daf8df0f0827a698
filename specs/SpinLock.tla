------------------------------ MODULE SpinLock ------------------------------
(* Threads that compete for a test-and-set lock. Weak fairness lets one    *)
(* starve, for the lock is never free for good; strong fairness does not.  *)
EXTENDS FiniteSets, Naturals

CONSTANT Threads

VARIABLES locked, at
vars == <<locked, at>>

Init == locked = FALSE /\ at = [t \in Threads |-> "idle"]

Move(t, from, to) == at[t] = from /\ at' = [at EXCEPT ![t] = to]

Request(t) == Move(t, "idle", "waiting") /\ UNCHANGED locked
Acquire(t) == ~locked /\ Move(t, "waiting", "inside") /\ locked' = TRUE
Release(t) == Move(t, "inside", "idle") /\ locked' = FALSE

Next == \E t \in Threads : Request(t) \/ Acquire(t) \/ Release(t)

WeakSpec == /\ Init /\ [][Next]_vars
            /\ \A t \in Threads : WF_vars(Acquire(t)) /\ WF_vars(Release(t))

Spec == WeakSpec /\ \A t \in Threads : SF_vars(Acquire(t))

Exclusion == Cardinality({t \in Threads : at[t] = "inside"}) <= 1

NoStarvation == \A t \in Threads : at[t] = "waiting" ~> at[t] = "inside"
=============================================================================
