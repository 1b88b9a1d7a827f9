"""The least that a Streamlit app can do in answer to an input: the yardstick for every page."""

import streamlit as st

st.title("Empty")
st.text("Got: " + st.text_area("Text"))
