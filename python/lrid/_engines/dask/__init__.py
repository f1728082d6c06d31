"""The same calls on Dask. Nothing here is imported until a Dask object or address is passed."""
