# Redoes this analysis in R, from the data that olslab loaded. In this folder, run:
#   Rscript analysis.R
{% if packages %}
# Some steps need the {{ "package" if packages | length == 1 else "packages" }} {{ packages | join(", ") }}, and are skipped without {{ "it" if packages | length == 1 else "them" }}.
{% endif %}

{{ r_code.saved_data }}
