"""The pipeline for thermal sensors."""
