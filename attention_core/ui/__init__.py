"""The dashboard: the only part of the package that imports Streamlit."""

from attention_core.settings import assume_limits

# Here, because a link to a fresh server runs its page without the entry script. The command has said otherwise by now.
assume_limits("server")
