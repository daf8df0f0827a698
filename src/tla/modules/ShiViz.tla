---- MODULE ShiViz ----
\* Which process took each step of an explored trace, judged by `pc`, and a vector clock that counts those steps.
LOCAL INSTANCE Integers
LOCAL INSTANCE FiniteSets
LOCAL INSTANCE Json
INSTANCE Toolbox

LOCAL HostAt(position) ==
    LET Movers(i) == {p \in DOMAIN _TETrace[i].pc : _TETrace[i].pc[p] # _TETrace[i - 1].pc[p]}
        moves == {i \in 2..position : Movers(i) # {}}
    IN  IF moves = {} THEN "--" ELSE CHOOSE p \in Movers(CHOOSE i \in moves : \A j \in moves : j <= i) : TRUE

Host == HostAt(_TEPosition)
Clock == ToJsonObject([p \in DOMAIN _TETrace[1].pc |-> Cardinality({i \in 2.._TEPosition : HostAt(i) = p})])
====
