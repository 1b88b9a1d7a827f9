"""The interactive views. They take weights and labels, and know neither a model nor Streamlit."""
