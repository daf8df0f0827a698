---- MODULE Graphs ----
\* A directed graph is a record [node |-> a set, edge |-> a set of pairs of nodes].
EXTENDS Naturals, Sequences, FiniteSets, SequencesExt, Relation

EmptyGraph == [node |-> {}, edge |-> {}]
Graphs(S) == [node : {S}, edge : SUBSET (S \X S)]
IsDirectedGraph(G) == DOMAIN G = {"node", "edge"} /\ G.edge \subseteq G.node \X G.node
Transpose(G) == [node |-> G.node, edge |-> {<<to, from>> : <<from, to>> \in G.edge}]
IsUndirectedGraph(G) == IsDirectedGraph(G) /\ G = Transpose(G)
GraphUnion(G, H) == [node |-> G.node \cup H.node, edge |-> G.edge \cup H.edge]

DirectedSubgraph(G) == UNION {[node : {S}, edge : SUBSET (G.edge \cap (S \X S))] : S \in SUBSET G.node}
UndirectedSubgraph(G) == {H \in DirectedSubgraph(G) : IsUndirectedGraph(H)}

Successors(G, n) == {to \in G.node : <<n, to>> \in G.edge}
Predecessors(G, n) == {from \in G.node : <<from, n>> \in G.edge}
AllSuccessors(G, S) == UNION {Successors(G, n) : n \in S}
AllPredecessors(G, S) == UNION {Predecessors(G, n) : n \in S}
OutDegree(G, n) == Cardinality(Successors(G, n))
InDegree(G, n) == Cardinality(Predecessors(G, n))
Leaves(G) == {n \in G.node : OutDegree(G, n) = 0}
Roots(G) == {n \in G.node : InDegree(G, n) = 0}

\* What one or more edges lead to, or come from.
Descendants(G, n) == NATIVE
Ancestors(G, n) == Descendants(Transpose(G), n)

Path(G) == {p \in Seq(G.node) : Len(p) > 0 /\ \A i \in 2..Len(p) : <<p[i - 1], p[i]>> \in G.edge}
SimplePath(G) == NATIVE
AreConnectedIn(from, to, G) == NATIVE
ConnectionsIn(G) == ReflexiveTransitiveClosure([from, to \in G.node |-> <<from, to>> \in G.edge], G.node)
IsStronglyConnected(G) == NATIVE
HasCycle(G) == NATIVE
IsDag(G) == IsDirectedGraph(G) /\ ~HasCycle(G)

\* The edges point towards the root.
IsTreeWithRoot(G, root) ==
    /\ IsDirectedGraph(G)
    /\ root \in G.node
    /\ \A n \in G.node : OutDegree(G, n) = IF n = root THEN 0 ELSE 1
    /\ Ancestors(G, root) \cup {root} = G.node

IsBipartiteWithPartitions(G, left, right) ==
    /\ left \cap right = {}
    /\ G.node \subseteq left \cup right
    /\ G.edge \subseteq (left \X right) \cup (right \X left)
====
