---- MODULE Variants ----
\* A variant is a record with one field, its tag. So variants with different tags can always be compared.
UNIT == "U_OF_UNIT"

Variant(tag, value) == [field \in {tag} |-> value]
VariantTag(variant) == CHOOSE tag \in DOMAIN variant : TRUE
VariantGetUnsafe(tag, variant) == variant[tag]
VariantGetOrElse(tag, variant, default) == IF tag \in DOMAIN variant THEN variant[tag] ELSE default
VariantFilter(tag, variants) == {variant[tag] : variant \in {other \in variants : tag \in DOMAIN other}}
====
