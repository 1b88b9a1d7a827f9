"""Attention Lab: `streamlit run streamlit_app.py`."""

from attention_core.ui.app import main

main()
