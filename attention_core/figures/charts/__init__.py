"""Charts as plain functions from data to Altair. Nothing here imports Streamlit."""
