---- MODULE HTML ----
\* Builds pages out of strings. Arguments are markup, and are used as they stand.
LOCAL INSTANCE Sequences
LOCAL INSTANCE SequencesExt

LOCAL Join(parts, between) == FoldLeft(LAMBDA text, part : IF text = "" THEN part ELSE text \o between \o part, "", parts)
LOCAL Lines(parts) == Join(parts, "\n")
LOCAL Quoted(text) == "\"" \o text \o "\""
LOCAL Opening(tag, attributes) ==
    FoldLeft(LAMBDA text, pair : text \o " " \o pair[1] \o "=" \o Quoted(pair[2]), "<" \o tag, attributes) \o ">"
LOCAL Element(tag, attributes, lines) == Lines(<<Opening(tag, attributes)>> \o lines \o <<"</" \o tag \o ">">>)

\* Replaces the first occurrence of each pair's first string by its second.
HTMLFill(template, pairs) == FoldLeft(LAMBDA text, pair : ReplaceFirstSubSeq(pair[2], pair[1], text), template, pairs)

HTMLAttribute(name, value) == name \o ": " \o value \o ";"
HTMLClass(selector, attributes) == Lines(<<selector \o " {", Lines(attributes), "}">>)
HTMLSize(width, height) == HTMLAttribute("width", width) \o " " \o HTMLAttribute("height", height)
HTMLFlexCenterAttributes == "display: flex;\nalign-items: center;\njustify-content: center;"
HTMLDefaultStyle ==
    ".default_grid {\ndisplay: grid;\n}\n.default_box {\nborder: 1px solid black;\n}\n"
        \o ".default_circle {\nborder-radius: 50%;\n}"
HTMLStyleSheet(classes) == Element("style", << <<"type", "text/css">> >>, <<HTMLDefaultStyle, Lines(classes)>>)

HTMLScript(lines) == Element("script", <<>>, <<Lines(lines)>>)
HTMLScriptFile(file) == Opening("script", << <<"src", file>> >>) \o "</script>"
HTMLLink(file, relation) == "<link href=" \o Quoted(file) \o " rel=" \o Quoted(relation) \o "/>"
HTMLHeader(title, links, classes) ==
    Element("head", <<>>,
        <<"<meta charset=\"UTF-8\">", "<title>" \o title \o "</title>", Lines(links), HTMLStyleSheet(classes)>>)
HTMLBody(content) == Element("body", <<>>, <<content>>)
HTMLDocument(head, body, scripts) == "<!DOCTYPE html>\n" \o Element("html", <<>>, <<head, body, Lines(scripts)>>)

HTMLNewLine == "<br>"
HTMLText(id, text) == Element("span", << <<"id", id>> >>, <<text>>)
HTMLFrame(id, children) == Element("div", << <<"id", id>> >>, <<Lines(children)>>)
HTMLGridContainer(id, classes, children) ==
    Element("div", << <<"id", id>>, <<"class", "default_grid " \o Join(classes, " ")>> >>, <<Lines(children)>>)
HTMLBox(id, classes, size, children) ==
    Element("div", << <<"id", id>>, <<"class", "default_box " \o Join(classes, " ")>>, <<"style", size>> >>,
        <<Lines(children)>>)
HTMLCircle(id, classes, size, children) == HTMLBox(id, Cons("default_circle", classes), size, children)
HTMLSVG(id, viewBox, size, content) ==
    Element("svg", << <<"id", id>>, <<"viewBox", viewBox>>, <<"style", size>> >>, <<content>>)

\* Lines between elements, for the LeaderLine library.
LOCAL ById(id) == "document.getElementById(" \o Quoted(id) \o ")"
HTMLJSLineElems(from, to) == ById(from) \o ", " \o ById(to)
LOCAL Leader(from, to, gap, color, size, more) ==
    "new LeaderLine(" \o HTMLJSLineElems(from, to) \o gap \o "{color: '" \o color \o "', size: " \o size \o more \o "})"
HTMLJSLine(from, to, color, size) == Leader(from, to, ", ", color, size, "")
HTMLJSLineDash(from, to, color, size) == Leader(from, to, ",  ", color, size, ", dash: true")

HTMLJSKeyListener(handlers) ==
    Lines(<<"window.onkeyup = function(event) {\nlet key = event.key.toUpperCase();", Lines(handlers), "}">>)
HTMLJSNavigationKey(key, file) == "if(key == '" \o key \o "'){\nwindow.location.replace(" \o Quoted(file) \o ");\n}"
====
