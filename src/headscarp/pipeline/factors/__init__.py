"""Conditioning factors on one grid. Each kind is a `FactorSpec`."""
