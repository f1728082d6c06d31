"""Tables to scores. These modules import narwhals, so they wait for the first call."""
