---- MODULE Naturals ----
\* The numbers 0, 1, 2 and so on, without an upper limit.
Nat == NATIVE
a + b == NATIVE
a - b == NATIVE
a * b == NATIVE
a ^ b == NATIVE
a < b == NATIVE
a > b == NATIVE
a \leq b == NATIVE
a \geq b == NATIVE
a % b == NATIVE
a \div b == NATIVE
a .. b == NATIVE
====
