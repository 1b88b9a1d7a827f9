"""The parts of Ablation."""
