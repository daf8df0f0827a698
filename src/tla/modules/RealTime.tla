---- MODULE RealTime ----
\* Bounds on when actions happen, in continuous time. These formulas load, but cannot be model-checked.
EXTENDS Reals

VARIABLE now

\* An <<A>>_v step needs to have been enabled for at least D, and is never left waiting for more than E.
RTBound(A, v, D, E) ==
  \EE waited :
    /\ waited = 0
    /\ [][waited' = IF (ENABLED <<A>>_v)' /\ ~<<A>>_v THEN waited + (now' - now) ELSE 0]_<<waited, v, now>>
    /\ [](waited \leq E)
    /\ [][A => waited \geq D]_v

\* Time grows without bound, in steps that leave v alone.
RTnow(v) ==
  LET Tick == now' \in {later \in Real : later > now} /\ UNCHANGED v
  IN now \in Real /\ [][Tick]_now /\ \A moment \in Real : WF_now(Tick /\ now' > moment)
====
