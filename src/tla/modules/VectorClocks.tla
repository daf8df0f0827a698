---- MODULE VectorClocks ----
\* A vector clock maps nodes to natural numbers. A node that it leaves out counts as 0.
EXTENDS Naturals, Sequences, Functions

LOCAL IsAhead(clock, other) == \E n \in DOMAIN clock : clock[n] > IF n \in DOMAIN other THEN other[n] ELSE 0

\* No entry repeats the clock of an earlier one, or happened before it.
IsCausalOrder(log, Clock(_)) == \A i \in 1..Len(log) : \A j \in 1..(i - 1) : IsAhead(Clock(log[i]), Clock(log[j]))

\* Sorts the log so. Node(entry) tells who wrote an entry, and Nodes(clock) whom a clock mentions.
CausalOrder(log, Clock(_), Node(_), Nodes(_)) == NATIVE
====
