---- MODULE Text ----
EXTENDS Integers, TLC, TLCExt, Json, SVG, HTML, IOUtils

ASSUME ToJson([ka |-> {2, 1}, kb |-> (0 :> "\"" @@ 5 :> TLCModelValue("m"))]) = "{\"ka\":[1,2],\"kb\":{\"0\":\"\\\"\",\"5\":\"m\"}}"
ASSUME ToJsonArray(<<TRUE, <<>> >>) = "[true,[]]"
ASSUME atoi("-12") = -12 /\ zeroPadN(7, 3) = "007" /\ zeroPadN(1234, 3) = "1234"

ASSUME SVGElemToString(Group(<<SVGElem("text", <<>>, <<>>, "<<1>>")>>, [stroke_width |-> "2"]))
       = "<g stroke-width='2'><text>&lt;&lt;1&gt;&gt;</text></g>"
ASSUME Rect(1, 2, 3, 4, [x |-> "9", fill |-> "red"]).attrs = [x |-> "1", y |-> "2", width |-> "3", height |-> "4", fill |-> "red"]
ASSUME NodeOfRingNetwork(10, 10, 5, 0, 4) = [x |-> 15, y |-> 10]
ASSUME PointOnLine([x |-> 9, y |-> 0], [x |-> 0, y |-> 9], 2) = [x |-> 4, y |-> 4]

ASSUME HTMLCircle("c", <<"k">>, HTMLSize("1", "2"), <<HTMLText("t", "hi")>>)
       = "<div id=\"c\" class=\"default_box default_circle k\" style=\"width: 1; height: 2;\">\n<span id=\"t\">\nhi\n</span>\n</div>"
ASSUME HTMLDocument(HTMLLink("a", "b"), HTMLBody(""), <<HTMLScriptFile("s")>>)
       = "<!DOCTYPE html>\n<html>\n<link href=\"a\" rel=\"b\"/>\n<body>\n\n</body>\n<script src=\"s\"></script>\n</html>"
ASSUME HTMLJSLineDash("a", "b", "red", "2")
       = "new LeaderLine(document.getElementById(\"a\"), document.getElementById(\"b\"),  {color: 'red', size: 2, dash: true})"

Seven == 3 + 4
ASSUME TLCEvalDefinition("Seven") = 7 /\ TLCFP({1, 2}) = TLCFP(1..2) /\ TLCFP({1, 2}) # TLCFP({1, 3})
ASSUME TLCGetOrDefault(3, 5) = 5 /\ TLCGetAndSet(3, +, 2, 5) = 5 /\ TLCGet(3) = 7
ASSUME TLCSet("s:name", 1) /\ TLCGet("s:name") = 1 /\ TLCGetOrDefault("s:other", 2) = 2
ASSUME ~AssertError("", TRUE) /\ CounterExample = [state |-> {}, action |-> {}] /\ ToTrace(CounterExample) = <<>>
====
