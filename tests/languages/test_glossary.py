import pytest

from attention_core import languages
from attention_core.views import glossary


@pytest.mark.parametrize("code", languages.codes())
def test_each_way_to_write_a_term_leads_to_one_plain_meaning(code):
    terms = glossary.terms(code)
    forms = [form.lower() for term in terms for form in term["forms"] + term["lookalikes"]]
    assert len(forms) == len(set(forms))
    assert not [term["title"] for term in terms if set("*`$\n") & set(term["meaning"])]  # it is shown as plain text
    assert {"Query", "Key", "Value"} <= {term["english"] for term in terms}
