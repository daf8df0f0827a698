// Every test here passes, in Quint's own evaluator too. The module `language` is also a small model.
module counter {
  const Limit: int
  const bump: int => int
  var n: int
  action init = n' = 0
  action tick = n' = bump(n) % Limit
  action keep = n' = n
}

module shapes {
  type Option[a] = Some(a) | None
  type Light = Red | Amber | Green
  type Named[rest] = { name: str | rest }

  pure def orElse(option: Option[a], other: a): a = match option { Some(value) => value | None => other }
  pure def after(light) = match light { Red => Green | Green => Amber | _ => Red }
  pure def nameOf(thing: { name: str | rest }): str = thing.name
}

module language {
  import shapes.*
  import counter(Limit = 2, bump = i => i + 1) as A
  import counter(Limit = 3, bump = i => i + 2) as B

  var light: Light
  var seen: Light -> Option[(int, List[bool])]

  action init = all { A::init, B::init, light' = Red, seen' = Map() }

  action note(flag: bool): bool = all {
    // The second disjunct would divide by zero.
    A::n == 0 or 1 / A::n == 1,
    light' = light.after(),
    seen' = seen.put(light, if (flag) Some((A::n, [flag])) else None),
    A::keep, B::keep,
  }

  action step = any {
    all { A::tick, B::tick, light' = light, seen' = seen },
    nondet flag = Bool.oneOf()
    note(flag),
  }

  invariant bounded = A::n < 2 and seen.keys().forall(key => seen.get(key).orElse((0, []))._1 < 2)
  temporal ticks = step.weakFair((A::n, B::n, light, seen)) implies always(eventually(A::n == 0 or light == Red))

  run arithmeticTest = and {
    [7 / 2, -7 / 2, 7 / -2, -7 / -2] == [3, -3, -3, 3],
    [7 % 2, -7 % 2, 7 % -2, -7 % -2] == [1, -1, 1, -1],
    -2 ^ 2 == -4 and 2 ^ 3 ^ 2 == 512 and 10 - 3 - 2 == 5,
    0xff_ff + 1_000 == 66535,
    not(false implies false implies false),
  }

  run bigTest = 2 ^ 100 / 2 ^ 98 == 4

  run listsTest = and {
    range(2, 5) == [2, 3, 4] and range(2, 2) == [],
    [1, 2, 3].replaceAt(0, 9).slice(0, 2) == [9, 2] and [1].slice(1, 1) == [],
    [4, 5].indices() == Set(0, 1) and [4, 5][1] == 5,
    [1, 2, 3].foldl([], (all_, each) => [each].concat(all_)) == [3, 2, 1],
    [1, 2, 3].foldr([], (each, all_) => all_.append(each)) == [3, 2, 1],
    [1, 2, 3].select(each => each != 2) == [1, 3],
    Set(1).allListsUpTo(2) == Set([], [1], [1, 1]),
  }

  run mapsTest = and {
    Map(1 -> 2, 1 -> 3).get(1) == 3,
    Map(2 -> 0).put(1, 5).setBy(1, old => old + 1).set(2, 7) == Map(1 -> 6, 2 -> 7),
    Set(("a", 1), ("b", 2)).setToMap() == Set("a", "b").mapBy(key => if (key == "a") 1 else 2),
    tuples(Set(1, 2), Set(3)).map(((a, b)) => a * b).fold(0, (sum, each) => sum + each) == 9,
  }

  run recordsTest =
    val base = { name: "x", size_: 1 }
    val { size_ } = { ...base, size_: base.size_ + 1 }
    val (_, second) = (base, base.nameOf())
    (size_, second, base.fieldNames()) == (2, "x", Set("name", "size_"))

  run variantsTest = Some(1).orElse(2) == 1 and None.orElse(2) == 2 and Set(Red, Red.after().after().after()).size() == 1

  pure def twice(f, x) = f(f(x))
  pure def negated(x) =
    pure val y = x;
    -y
  pure def both(p, q) =
    pure val r = p;
    and(r, q)
  run operatorsTest = twice(negated, 3) == 3 and twice(s => s.union(Set(s.size())), Set()) == Set(0, 1) and both(true, true)

  run instancesTest = init.then(all { A::tick, B::tick, light' = light, seen' = seen }).expect((A::n, B::n) == (1, 2))

  run noteThenExpect(before) = note(true).expect(light == before.after())
  run argumentsAreValuesTest = init.then(noteThenExpect(light))

  run localValueIsKeptTest = init.then({
    val before = light
    all { before == Red, note(true) }.expect(before == Red and light == Green)
  })

  run choiceIsRetriedTest = init.then({
    nondet n = 1.to(50).oneOf()
    all { n == 37, note(false) }
  })

  run disabledTest = init.then(all { light == Green, note(true) }.fail())
}
