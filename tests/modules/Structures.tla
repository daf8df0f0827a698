---- MODULE Structures ----
EXTENDS Graphs, TLC

U == INSTANCE UndirectedGraphs
V == INSTANCE VectorClocks
Q == INSTANCE Quorum

Ends(paths) == {<<p[1], p[Len(p)]>> : p \in paths}

ASSUME \A G \in Graphs(1..3) :
    LET paths == {p \in SeqOf(G.node, 3) : p \in Path(G) /\ IsInjective(p)}
        connected == Ends(paths)
    IN  /\ SimplePath(G) = paths
        /\ \A m, n \in G.node : AreConnectedIn(m, n, G) = (<<m, n>> \in connected)
        /\ ConnectionsIn(G) = [pair \in G.node \X G.node |-> pair \in connected]
        /\ IsStronglyConnected(G) <=> Cardinality(connected) = 9
        /\ HasCycle(G) <=> \E e \in G.edge : <<e[2], e[1]>> \in connected
        /\ Descendants(G, 1) = {n \in G.node : \E m \in Successors(G, 1) : <<m, n>> \in connected}
ASSUME Cardinality({G \in Graphs(1..3) : IsTreeWithRoot(G, 1)}) = 3 /\ Cardinality({G \in Graphs(1..3) : IsDag(G)}) = 25
ASSUME Cardinality(DirectedSubgraph([node |-> 1..2, edge |-> {<<1, 2>>}])) = 5

ASSUME \A G \in U!UndirectedGraphs(1..3) :
    /\ U!SimplePath(G) = {p \in SeqOf(G.node, 3) : p \in U!Path(G) /\ IsInjective(p)}
    /\ U!ConnectedComponents(G) = {{n \in G.node : U!AreConnectedIn(m, n, G)} : m \in G.node}
    /\ U!IsStronglyConnected(G) <=> Cardinality(Ends(U!SimplePath(G))) = 9

Relations == [(1..2) \X (1..2) -> BOOLEAN]
ASSUME Cardinality({R \in Relations : IsTransitive(R, 1..2)}) = 13
ASSUME Cardinality({R \in Relations : IsStrictlyPartiallyOrdered(R, 1..2)}) = 3
ASSUME \A R \in Relations : IsTransitive(R, 1..2) <=> TransitiveClosure(R, 1..2) = R
ASSUME IsTotallyOrderedUnder(<=, 1..3) /\ ~IsTotallyOrderedUnder(<, 1..3) /\ IsStrictlyTotallyOrderedUnder(<, 1..3)

ASSUME Cardinality(Q!QuorumSystem(1..2)) = 3

ASSUME LET log == << [by |-> "p", at |-> [p |-> 1]], [by |-> "q", at |-> [p |-> 1, q |-> 1]],
                     [by |-> "p", at |-> [p |-> 2, q |-> 1]] >>
           Clock(entry) == entry.at
       IN  \A s \in SetToSeqs(Range(log)) :
               /\ V!CausalOrder(s, Clock, LAMBDA entry : entry.by, LAMBDA clock : DOMAIN clock) = log
               /\ V!IsCausalOrder(s, Clock) <=> s = log
====
