---- MODULE Integers ----
EXTENDS Naturals

Int == NATIVE
-. a == NATIVE
====
