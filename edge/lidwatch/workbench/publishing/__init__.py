"""Makes and signs the static repository that devices take their bundles from."""
