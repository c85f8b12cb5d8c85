"""The methods of four papers, as finders, trackers and judges. Loaded only when one is chosen."""
