---- MODULE UndirectedGraphs ----
\* An undirected graph is a record [node |-> a set, edge |-> a set of sets of one or two nodes].
LOCAL INSTANCE Naturals
LOCAL INSTANCE Sequences
LOCAL INSTANCE FiniteSets

UndirectedGraphs(S) == [node : {S}, edge : SUBSET {{m, n} : m, n \in S}]

LOCAL HasEdgesOfSize(G, sizes) ==
    DOMAIN G = {"node", "edge"} /\ \A ends \in G.edge : ends \subseteq G.node /\ Cardinality(ends) \in sizes
IsUndirectedGraph(G) == HasEdgesOfSize(G, {1, 2})
IsLoopFreeUndirectedGraph(G) == HasEdgesOfSize(G, {2})

UndirectedSubgraph(G) ==
    UNION {[node : {S}, edge : SUBSET {ends \in G.edge : ends \subseteq S /\ Cardinality(ends) \in {1, 2}}] :
        S \in SUBSET G.node}

Path(G) == {p \in Seq(G.node) : Len(p) > 0 /\ \A i \in 2..Len(p) : {p[i - 1], p[i]} \in G.edge}
SimplePath(G) == NATIVE
AreConnectedIn(m, n, G) == NATIVE
ConnectedComponents(G) == NATIVE
IsStronglyConnected(G) == Cardinality(ConnectedComponents(G)) = 1
====
