---- MODULE GraphViz ----
\* A directed graph in the DOT language, with a label for each node and each edge.
DotDiGraph(G, NodeLabel(_), EdgeLabel(_)) == NATIVE
====
