"""What a run leaves behind: its folder, figures, `result.json` and TensorBoard events."""
