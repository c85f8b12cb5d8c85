"""The pipeline for colour and near-infrared cameras."""
