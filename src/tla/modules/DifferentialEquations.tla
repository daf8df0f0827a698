---- MODULE DifferentialEquations ----
\* The values at b of the solution of D = 0 and of its derivatives, given those at a. Real numbers cannot be evaluated.
Integrate(D, a, b, initial) == NATIVE
====
