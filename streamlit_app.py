"""Attention Lab: `streamlit run streamlit_app.py`."""

from attention_core.ui.app import main
from attention_core.ui.visit.serving import warm_up

main()
warm_up()
