---- MODULE IOUtils ----
LOCAL INSTANCE Integers
LOCAL INSTANCE Sequences
LOCAL INSTANCE TLC

\* Any value, in a binary format.
IOSerialize(value, file, isCompressed) == NATIVE
IODeserialize(file, isCompressed) == NATIVE

\* Text, with options [format |-> "TXT", charset |-> "UTF-8", openOptions |-> <<"CREATE", "APPEND">>].
\* These and the commands below give [exitValue |-> 0 for success, stdout |-> ..., stderr |-> ...].
Serialize(text, file, options) == NATIVE
Deserialize(file, options) == NATIVE

\* A command is a sequence of strings, run without a shell. In a template, %s stands for a parameter.
IOEnvExecTemplate(environment, template, parameters) == NATIVE
IOEnvExec(environment, command) == NATIVE
IOExecTemplate(template, parameters) == IOEnvExecTemplate(<<>>, template, parameters)
IOExec(command) == IOEnvExec(<<>>, command)

\* The environment variables, as a record.
IOEnv == NATIVE

atoi(text) == NATIVE
zeroPadN(n, width) ==
    LET RECURSIVE Padded(_)
        Padded(text) == IF Len(text) < width THEN Padded("0" \o text) ELSE text
    IN  Padded(ToString(n))
====
