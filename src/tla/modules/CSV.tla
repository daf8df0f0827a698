---- MODULE CSV ----
\* These append a line. In the template, %s stands for the next value and %2$s for the second.
CSVWrite(template, values, file) == NATIVE
CSVWriteRecord(record, delimiter, withHeader, file) == NATIVE

\* A record of strings for each line, and the number of lines. A missing file has none.
CSVRead(columns, delimiter, file) == NATIVE
CSVRecords(file) == NATIVE
====
