"""Testing heads by changing them: ablation, patching, paths and circuits."""
