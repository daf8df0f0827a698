---- MODULE Toolbox ----
\* For the trace explorer, whose configuration replaces _TETrace by a sequence of states.
LOCAL INSTANCE Naturals
LOCAL INSTANCE FiniteSets
LOCAL INSTANCE TLC

_TETrace == NATIVE
_TEPosition ==
    LET last == Cardinality(DOMAIN _TETrace)
        level == TLCGet("level")
    IN  IF level > last THEN last ELSE IF level < 1 THEN 1 ELSE level
====
