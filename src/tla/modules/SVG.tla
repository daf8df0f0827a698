---- MODULE SVG ----
\* Pictures as records. Attributes are records of strings; "_" in their names is written as "-".
LOCAL INSTANCE Integers
LOCAL INSTANCE Sequences
LOCAL INSTANCE TLC

SVGElem(tag, attributes, elements, text) == [name |-> tag, attrs |-> attributes, children |-> elements, innerText |-> text]
SVGElemToString(element) == NATIVE

LOCAL Shape(tag, numbers, attributes, text) ==
    SVGElem(tag, [key \in DOMAIN numbers |-> ToString(numbers[key])] @@ attributes, <<>>, text)

Line(fromX, fromY, toX, toY, attributes) ==
    Shape("line", [x1 |-> fromX, y1 |-> fromY, x2 |-> toX, y2 |-> toY], attributes, "")
Circle(x, y, radius, attributes) == Shape("circle", [cx |-> x, cy |-> y, r |-> radius], attributes, "")
Rect(left, top, w, h, attributes) == Shape("rect", [x |-> left, y |-> top, width |-> w, height |-> h], attributes, "")
Text(left, bottom, text, attributes) == Shape("text", [x |-> left, y |-> bottom], attributes, text)
Image(left, top, w, h, link, attributes) ==
    Shape("image", [x |-> left, y |-> top, width |-> w, height |-> h], ("xlink:href" :> link) @@ attributes, "")

Group(elements, attributes) == SVGElem("g", attributes, elements, "")
Svg(elements, attributes) == SVGElem("svg", attributes, elements, "")
SVGDoc(element, left, top, w, h, attributes) ==
    LET box == ToString(left) \o " " \o ToString(top) \o " " \o ToString(w) \o " " \o ToString(h)
        spaces == ("xmlns:xlink" :> "http://www.w3.org/1999/xlink") @@ ("xmlns" :> "http://www.w3.org/2000/svg")
    IN  Svg(<<element>>, spaces @@ ("viewBox" :> box) @@ attributes)

\* Points are records [x, y]. Number n of `count` points around a circle:
NodeOfRingNetwork(x, y, radius, n, count) == NATIVE
\* One n-th of the way from one point to another:
PointOnLine(from, to, n) == NATIVE
\* A point for each node, in layers within options.view_width by options.view_height:
NodesOfDirectedMultiGraph(nodes, edges, options) == NATIVE

\* Writes the file <prefix><number>.svg.
SVGSerialize(element, prefix, number) ==
    LET Files == INSTANCE IOUtils
    IN  Files!Serialize(SVGElemToString(element), prefix \o Files!zeroPadN(number, 3) \o ".svg",
            [format |-> "TXT", charset |-> "UTF-8", openOptions |-> <<"CREATE", "TRUNCATE_EXISTING">>])
====
