// Quint's built-in operators. One without a body is lowered to an operation of the IR, and one without a type has a
// typing rule of its own. Names that start with `ir::` are visible only here.
module builtins {
  pure def Set
  pure def List
  pure def Map
  pure def Tup
  pure def Rec
  pure def tuples
  pure def item
  pure def field
  pure def fieldNames
  pure def with
  pure def variant
  pure def matchVariant
  pure def and
  pure def or
  action actionAll
  action actionAny

  pure val Bool: Set[bool]
  pure val Int: Set[int]
  pure val Nat: Set[int]

  pure def eq(a: t, b: t): bool
  pure def neq(a: t, b: t): bool
  pure def not(p: bool): bool
  pure def iff(p: bool, q: bool): bool
  pure def implies(p: bool, q: bool): bool
  pure def ite(condition: bool, a: t, b: t): t

  // An error, whose message has a value in the place of each `{}`.
  pure def ir::undefined(message: str, values: v): t

  pure def iadd(a: int, b: int): int
  pure def isub(a: int, b: int): int
  pure def imul(a: int, b: int): int
  pure def ipow(a: int, b: int): int
  pure def iuminus(a: int): int
  pure def ilt(a: int, b: int): bool
  pure def igt(a: int, b: int): bool
  pure def ilte(a: int, b: int): bool
  pure def igte(a: int, b: int): bool
  pure def to(low: int, high: int): Set[int]

  // These round down, and Quint's towards zero.
  pure def ir::quotient(a: int, b: int): int
  pure def ir::remainder(a: int, b: int): int

  pure def idiv(a: int, b: int): int =
    if (b >= 0) (if (a >= 0) ir::quotient(a, b) else -ir::quotient(-a, b))
    else (if (a >= 0) -ir::quotient(a, -b) else ir::quotient(-a, -b))

  pure def imod(a: int, b: int): int =
    if (b > 0) (if (a >= 0) ir::remainder(a, b) else -ir::remainder(-a, b))
    else a - b * (a / b)

  pure def exists(s: Set[t], p: t => bool): bool
  pure def forall(s: Set[t], p: t => bool): bool
  pure def in(member: t, s: Set[t]): bool
  pure def contains(s: Set[t], member: t): bool
  pure def union(a: Set[t], b: Set[t]): Set[t]
  pure def intersect(a: Set[t], b: Set[t]): Set[t]
  pure def exclude(a: Set[t], b: Set[t]): Set[t]
  pure def subseteq(a: Set[t], b: Set[t]): bool
  pure def filter(s: Set[t], p: t => bool): Set[t]
  pure def map(s: Set[t], f: t => u): Set[u]
  pure def fold(s: Set[t], base: u, f: (u, t) => u): u
  pure def powerset(s: Set[t]): Set[Set[t]]
  pure def flatten(s: Set[Set[t]]): Set[t]
  pure def allLists(s: Set[t]): Set[List[t]]
  pure def chooseSome(s: Set[t]): t
  pure def isFinite(s: Set[t]): bool
  pure def size(s: Set[t]): int

  pure def getOnlyElement(s: Set[t]): t =
    if (s.size() == 1) s.chooseSome() else ir::undefined("the set has {} elements, not one", Tup(s.size()))

  // A list is a map from positions, which count from 1.
  pure def ir::asList(positions: int -> t): List[t]
  pure def ir::asLists(maps: Set[int -> t]): Set[List[t]]

  pure def allListsUpTo(s: Set[t], most: int): Set[List[t]] =
    0.to(if (most > 0) most else 0).map(n => 1.to(n).setOfMaps(s).ir::asLists()).flatten()

  pure def get(m: k -> v, key: k): v
  pure def keys(m: k -> v): Set[k]
  pure def mapBy(s: Set[k], f: k => v): k -> v
  pure def setToMap(pairs: Set[(k, v)]): k -> v
  pure def setOfMaps(from: Set[k], into: Set[v]): Set[k -> v]
  pure def put(m: k -> v, key: k, value: v): k -> v
  pure def set(m: k -> v, key: k, value: v): k -> v
  pure def setBy(m: k -> v, key: k, f: v => v): k -> v

  pure def append(l: List[t], last: t): List[t]
  pure def concat(a: List[t], b: List[t]): List[t]
  pure def head(l: List[t]): t
  pure def tail(l: List[t]): List[t]
  pure def length(l: List[t]): int
  pure def nth(l: List[t], index: int): t
  pure def replaceAt(l: List[t], index: int, value: t): List[t]
  pure def select(l: List[t], p: t => bool): List[t]
  pure def foldl(l: List[t], base: u, f: (u, t) => u): u
  pure def foldr(l: List[t], base: u, f: (t, u) => u): u
  pure def ir::subSeq(l: List[t], first: int, last: int): List[t]

  pure def indices(l: List[t]): Set[int] = 0.to(l.length() - 1)

  pure def range(start: int, end: int): List[int] = 1.to(end - start).mapBy(i => start + i - 1).ir::asList()

  pure def slice(l: List[t], start: int, end: int): List[t] =
    if (0 <= start and start <= end and end <= l.length()) l.ir::subSeq(start + 1, end)
    else ir::undefined("a list of length {} has no slice from {} to {}", (l.length(), start, end))

  action assign(variable: t, value: t): bool
  action oneOf(s: Set[t]): t
  action apalache::generate(bound: int): t
  action assert(p: bool): bool
  pure def q::debug(message: str, value: t): t

  run then(first: bool, second: bool): bool
  run reps(count: int, step: int => bool): bool
  run expect(step: bool, p: bool): bool
  run fail(step: bool): bool

  temporal always(p: bool): bool
  temporal eventually(p: bool): bool
  temporal leadsTo(p: bool, q: bool): bool
  temporal next(value: t): t
  temporal enabled(step: bool): bool
  temporal orKeep(step: bool, variables: t): bool
  temporal mustChange(step: bool, variables: t): bool
  temporal weakFair(step: bool, variables: t): bool
  temporal strongFair(step: bool, variables: t): bool
}
